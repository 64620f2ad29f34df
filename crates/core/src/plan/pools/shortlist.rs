//! Picks from each pool's catalogue the offerings that are worth a place in a plan.
//!
//! An offering is not, if pods could use another in the same zone that costs no more and has at least as much of all
//! that they ask for, once its daemons have had theirs, and uses as much of the pool's limits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::{Shortages, label, passes};
use crate::fit::uses_devices;
use crate::model::{
    Cluster, Fleet, Group, GroupId, InstanceOffering, Needs, Node, NodeFilter, NodePool, Pod, Pool, PoolName, Price,
    Resources, Selector, Shared, Text, marks,
};
use crate::plan::Situation;
use crate::plan::commitments::covers;
use crate::plan::devices::gpu_count;
use crate::plan::prices::{notional, of_offering};
use crate::plan::quotas::amount;
use crate::settings::{Commitment, Settings};

/// More filters than this are forgotten, and tried again when they are needed.
const MAX_FILTERS: usize = 8192;
/// Pods that spread over a label of the type make every offering the best of its domain.
const MAX_FOR_ONE_WANT: usize = 600;

/// Offerings by their place in their pool, the cheapest first.
type Places = Shared<Vec<u32>>;

/// What some pods want of a catalogue.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Want {
    accepted: Places,
    /// They need a choice in each domain of these labels. A volume may tie any pod to a zone.
    topology_keys: BTreeSet<Text>,
    /// What they ask for beside CPU, memory and a pod's slot.
    resources: Vec<Text>,
}

#[derive(Clone, Debug)]
struct Catalogue {
    pool: Arc<NodePool>,
    by_price: Vec<u32>,
    accepted: HashMap<NodeFilter, Places>,
    lists: Pool<Vec<u32>>,
    /// What could not be bought when `best` was worked out.
    unavailable: (BTreeSet<GroupId>, Shortages),
    /// What was bought only as a last resort then.
    reclaimed: BTreeSet<GroupId>,
    /// The DaemonSets that run on only some offerings, with what each asks for.
    daemons: Vec<(Places, Resources)>,
    /// The selectors of the CapacityQuotas.
    quotas: Vec<Selector>,
    best: HashMap<Want, Vec<u32>>,
}

/// It remembers its answers for as long as they hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Shortlist(BTreeMap<PoolName, Catalogue>);

impl Shortlist {
    /// The groups of the offerings to consider for these pods.
    pub fn for_pods<'p>(
        &mut self,
        pods: impl Iterator<Item = &'p Arc<Pod>>,
        cluster: &Cluster,
        fleet: &Fleet,
        situation: Situation,
    ) -> BTreeSet<GroupId> {
        self.0.retain(|name, held| fleet.pools.get(name) == Some(&held.pool));
        let needs = HashSet::<_>::from_iter(pods.map(|pod| &pod.needs));
        let mut chosen = BTreeSet::new();
        for pool in fleet.pools.values().filter(|pool| pool.stopped.is_none() && !needs.is_empty()) {
            let catalogue = self.0.entry(pool.name.clone()).or_insert_with(|| Catalogue::new(pool, situation));
            catalogue.note_availability(fleet, situation);
            let tainted = Node { taints: pool.taints.clone(), ..Node::default() };
            let daemons = cluster.objects().daemon_sets().map(|(_, set)| &*set.needs);
            catalogue.note_daemons(daemons.filter(|it| it.repelled_by(&tainted).is_none()));
            catalogue.note_quotas(cluster, situation.settings);
            let tolerant = needs.iter().filter(|it| it.repelled_by(&tainted).is_none());
            let claiming = tolerant.clone().filter(|it| uses_devices(it, cluster));
            let claiming = HashSet::<_>::from_iter(claiming.map(|it| catalogue.want(it).accepted));
            let wants = HashSet::<_>::from_iter(tolerant.map(|it| catalogue.want(it)));
            // With one offering in every plan, a pod that the pool cannot help is told why.
            let mut places = HashSet::<_>::from_iter(catalogue.by_price.first().copied());
            wants.into_iter().for_each(|want| places.extend(catalogue.best(want, &situation.settings.commitments)));
            claiming
                .iter()
                .for_each(|accepted| places.extend(catalogue.with_devices(accepted, fleet, situation.settings)));
            chosen.extend(places.into_iter().map(|at| pool.offerings[at as usize].group.clone()));
        }
        chosen
    }
}

impl Catalogue {
    fn new(pool: &Arc<NodePool>, Situation { settings, .. }: Situation) -> Self {
        let mut by_price = Vec::from_iter(0..pool.offerings.len() as u32);
        by_price.sort_by_cached_key(|at| {
            let offering @ InstanceOffering { instance_type: it, .. } = &pool.offerings[*at as usize];
            let (price, size) =
                (of_offering(pool, offering, &settings.prices), notional(&it.capacity, gpu_count(&it.allocatable)));
            (price.unwrap_or(Price::ANY), size.filter(|_| price.is_none()), std::cmp::Reverse(size))
        });
        let (accepted, lists, unavailable, reclaimed, daemons, quotas, best) = Default::default();
        Self { pool: pool.clone(), by_price, accepted, lists, unavailable, reclaimed, daemons, quotas, best }
    }

    fn note_availability(&mut self, fleet: &Fleet, Situation { now, .. }: Situation) {
        let is_out = |group: &&Group| {
            group.pool.as_ref().is_some_and(|pool| pool.name == self.pool.name)
                && (group.active_backoff(now).is_some() || group.size() >= group.spec.max || group.is_frozen())
        };
        let groups = fleet.groups.values().filter(is_out).map(|group| group.spec.id.clone());
        let unavailable = (groups.collect(), Shortages::find(fleet, now));
        let reclaimed =
            fleet.groups.values().filter(|it| it.was_reclaimed_lately(now)).map(|it| it.spec.id.clone()).collect();
        if unavailable != self.unavailable || reclaimed != self.reclaimed || self.accepted.len() > MAX_FILTERS {
            (self.unavailable, self.reclaimed, self.best) = (unavailable, reclaimed, HashMap::new());
        }
        if self.accepted.len() > MAX_FILTERS {
            self.accepted.clear();
        }
    }

    fn note_daemons<'n>(&mut self, daemons: impl Iterator<Item = &'n Needs>) {
        let mut daemons = Vec::from_iter(daemons.map(|it| (self.want(it).accepted, it.requests.clone())));
        daemons.retain(|(places, _)| (1..self.by_price.len()).contains(&places.len()));
        if daemons != self.daemons {
            (self.daemons, self.best) = (daemons, HashMap::new());
        }
    }

    fn note_quotas(&mut self, cluster: &Cluster, settings: &Settings) {
        let quotas = cluster.objects().capacity_quotas().filter(|_| settings.limits.has_quotas);
        let quotas = Vec::from_iter(quotas.map(|(_, quota)| quota.selector.clone()));
        if quotas != self.quotas {
            (self.quotas, self.best) = (quotas, HashMap::new());
        }
    }

    /// Sizes say nothing of devices, so every offering is worth a place whose type has shown some or is declared to.
    fn with_devices(&self, accepted: &[u32], fleet: &Fleet, settings: &Settings) -> Vec<u32> {
        let ours = fleet.groups.values().filter(|it| it.pool.as_ref().is_some_and(|pool| pool.name == self.pool.name));
        let shown = ours.filter(|group| group.has_shown_devices());
        let shown = HashSet::<_>::from_iter(
            shown.filter_map(|it| it.declared_template()?.labels.get(marks::INSTANCE_TYPE_LABEL)),
        );
        let has_devices = |at: &u32| {
            let offering = &self.pool.offerings[*at as usize];
            shown.contains(&offering.instance_type.name)
                || settings.devices.iter().any(|it| it.covers(&offering.group, |key| label(&self.pool, offering, key)))
        };
        accepted.iter().copied().filter(has_devices).take(MAX_FOR_ONE_WANT).collect()
    }

    fn want(&mut self, needs: &Needs) -> Want {
        let Self { pool, by_price, accepted, lists, .. } = self;
        let accepted = accepted.entry(NodeFilter::default().with_affinity(needs)).or_insert_with_key(|filter| {
            let passing = by_price.iter().filter(|at| passes(filter, pool, &pool.offerings[**at as usize]));
            let mut places = Places::new(passing.copied().collect());
            lists.intern(&mut places);
            places
        });
        let terms = needs.affinity.iter().chain(&needs.anti_affinity).map(|term| &term.topology_key);
        let keys = terms.chain(needs.spread.iter().map(|rule| &rule.topology_key));
        Want {
            accepted: accepted.clone(),
            topology_keys: keys
                .filter(|key| *key != marks::HOSTNAME_LABEL && *key != marks::ZONE_LABEL)
                .cloned()
                .collect(),
            resources: needs.requests.others().map(|(name, _)| name.into()).collect(),
        }
    }

    fn best(&mut self, want: Want, commitments: &[Commitment]) -> &[u32] {
        let Self { pool, unavailable: (groups, shortages), reclaimed, daemons, quotas, best, .. } = self;
        best.entry(want).or_insert_with_key(|Want { accepted, topology_keys, resources }| {
            let mut rooms_by_domain = HashMap::<_, Vec<Resources>>::new();
            let mut overheads = vec![Resources::default(); if daemons.is_empty() { 0 } else { pool.offerings.len() }];
            for (places, requests) in daemons.iter() {
                places.iter().for_each(|at| overheads[*at as usize].add(requests));
            }
            let is_best = |at: &u32| {
                let offering = &pool.offerings[*at as usize];
                let all = &offering.instance_type.allocatable;
                let mut room = Resources::new(all.cpu_millis, all.memory_bytes, all.pods);
                resources.iter().for_each(|name| room.set(name, all.get(name)));
                let is_out = groups.contains(&offering.group) || shortages.include(&pool.name, &offering.labels);
                if is_out || offering.most == Some(0) || room.others().count() < resources.len() {
                    return false;
                }
                if let Some(overhead) = overheads.get(*at as usize) {
                    room.cpu_millis -= overhead.cpu_millis;
                    room.memory_bytes -= overhead.memory_bytes;
                    room.pods -= overhead.pods;
                }
                let counted = Vec::from_iter(pool.limits.keys().map(|it| amount(it, &offering.instance_type.capacity)));
                let keys = [marks::ZONE_LABEL].into_iter().chain(topology_keys.iter().map(Text::as_str));
                let label = |key: &str| label(pool, offering, key);
                // One that a commitment pays for is beaten only by another of the same commitments.
                let mut payers = Vec::from_iter(commitments.iter().map(|it| covers(it, label)));
                // Nor by one under a quota that it is not under, since that may be spent.
                payers.extend(quotas.iter().map(|quota| quota.0.iter().all(|it| it.test.passes(label(&it.key)))));
                let cheaper = rooms_by_domain.entry((Vec::from_iter(keys.map(label)), payers, counted)).or_default();
                let is_best = cheaper.iter().rev().all(|other| other.shortage(&room).is_some());
                // One that can run out within a plan, or is avoided, stands in for no other.
                let is_sure = offering.most.is_none() && !reclaimed.contains(&offering.group);
                cheaper.extend((is_best && is_sure).then_some(room));
                is_best
            };
            accepted.iter().copied().filter(is_best).take(MAX_FOR_ONE_WANT).collect()
        })
    }
}
