//! Lists the node pools, and keeps a group in the fleet for each offering that has machines or that plans consider.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use super::Engine;
use super::agenda::Scope;
use crate::model::{
    Cluster, Fleet, Group, GroupId, GroupReading, GroupSpec, MAX_LAUNCHES, NodePool, PoolListing, PoolName, Timestamp,
};
use crate::notice::Notice;
use crate::outbox::{Outbox, RetriedRequest};
use crate::plan::{Shortlist, Situation, is_movable, pool_details};
use crate::protocol::CloudRequest;
use crate::settings::Settings;

/// How long work waits for the first listing.
const WARM_UP: Duration = Duration::from_secs(10);
/// How long what was learned of an offering is kept once nothing needs it.
const MEMORY: Duration = Duration::from_secs(3600);

#[derive(Clone, Debug, Default)]
pub(super) struct Pools {
    listing: RetriedRequest,
    asked_at: Timestamp,
    first_asked_at: Option<Timestamp>,
    is_due: bool,
    /// When the last listing was asked for, unless it failed.
    as_of: Option<Timestamp>,
    /// The pool of every offering, and its place there.
    offerings: HashMap<GroupId, (PoolName, usize)>,
    shortlist: Shortlist,
    /// When each group of a pool was last needed.
    needed_at: BTreeMap<GroupId, Timestamp>,
}

impl Pools {
    pub fn list_soon(&mut self, out: &mut Outbox) {
        self.listing.rest(out, Duration::ZERO);
        self.is_due = true;
    }

    pub fn is_listed(&self) -> bool {
        self.as_of.is_some()
    }

    /// Whether the first listing has returned, or has had its time.
    pub fn is_warm(&self, out: &mut Outbox) -> bool {
        self.is_listed() || self.first_asked_at.is_some_and(|at| out.reached(at + WARM_UP))
    }

    /// One listing reads every group of every pool.
    pub fn ask(&mut self, fleet: &mut Fleet, out: &mut Outbox) {
        for group in fleet.groups.values_mut().filter(|group| group.pool.is_some()) {
            let as_of = group.wanted_as_of.take().into_iter().chain(group.doubt_ends()).min();
            self.is_due |= as_of.is_some_and(|as_of| out.reached(as_of) && self.listing.is_ready(out));
        }
        if self.is_due && self.listing.is_ready(out) {
            (self.is_due, self.asked_at) = (false, out.now);
            self.first_asked_at.get_or_insert(out.now);
            self.listing.send(out, CloudRequest::ListPools);
        }
    }

    /// Takes in a reply. Returns whether anything that plans rest on has changed.
    pub fn collect(&mut self, cluster: &Cluster, fleet: &mut Fleet, settings: &Settings, out: &mut Outbox) -> bool {
        match self.listing.collect(out).map(|reply| reply.pools()) {
            Some(Ok(mut listings)) => {
                if settings.compares() {
                    super::karpenter::list_as_ours(cluster, &mut listings);
                }
                self.listing.succeeded();
                let has_recovered = self.as_of.replace(self.asked_at).is_none();
                self.take_listing(listings, fleet, settings, out) || has_recovered
            }
            Some(Err(error)) => {
                self.listing.failed(out);
                (self.as_of, self.is_due) = (None, true);
                let groups = fleet.groups.values_mut().filter(|group| group.pool.is_some());
                groups.for_each(|group| group.fault = Some(error.to_string()));
                out.remind(Notice::PoolsUnreadable { error: error.to_string() });
                false
            }
            None => false,
        }
    }

    fn take_listing(
        &mut self,
        listings: Vec<PoolListing>,
        fleet: &mut Fleet,
        settings: &Settings,
        out: &mut Outbox,
    ) -> bool {
        let pools = BTreeMap::from_iter(listings.iter().map(|it| (it.pool.name.clone(), it.pool.clone())));
        let mut has_changed = pools != fleet.pools;
        if has_changed {
            let places = |pool: &Arc<NodePool>| {
                Vec::from_iter(
                    pool.offerings.iter().zip(0..).map(|(it, at)| (it.group.clone(), (pool.name.clone(), at))),
                )
            };
            (self.offerings, fleet.pools) = (pools.values().flat_map(places).collect(), pools);
        }
        let mut readings = BTreeMap::new();
        for PoolListing { pool, groups } in listings {
            if let Some(why) = pool.stopped.clone() {
                out.remind(Notice::PoolStopped { pool: pool.name.clone(), why });
            }
            for (id, reading) in groups {
                fleet.groups.entry(id.clone()).or_default().pool.get_or_insert_with(|| pool.clone());
                readings.insert(id, reading);
            }
        }
        let is_pools = |(id, group): &(&GroupId, &Group)| group.pool.is_some() || self.offerings.contains_key(*id);
        for id in Vec::from_iter(fleet.groups.iter().filter(is_pools).map(|(id, _)| id.clone())) {
            if has_changed || fleet.groups.get(&id).is_some_and(|group| !group.selected) {
                self.describe(&id, fleet, settings);
            }
            has_changed |= fleet.record(&id, self.asked_at, readings.remove(&id).unwrap_or_default());
        }
        has_changed
    }

    /// Gives the group what a provider would tell of a node group.
    fn describe(&self, id: &GroupId, fleet: &mut Fleet, settings: &Settings) {
        let (place, group) = (self.offerings.get(id), fleet.groups.entry(id.clone()).or_default());
        let Some(name) = place.map(|(name, _)| name).or(group.pool.as_ref().map(|pool| &pool.name)) else { return };
        let gone =
            || NodePool { name: name.clone(), stopped: Some("its NodePool has gone".into()), ..Default::default() };
        let pool = fleet.pools.get(name).cloned().unwrap_or_else(|| gone().into());
        let offering = place.and_then(|(_, at)| pool.offerings.get(*at));
        group.spec =
            GroupSpec { id: id.clone(), min: 0, max: offering.map_or(0, |it| it.most.unwrap_or(MAX_LAUNCHES)) };
        group.details = Some(pool_details(&pool, offering, settings));
        (group.selected, group.deselected_at, group.is_described) = (true, None, true);
        (group.memory.lists_states, group.pool) = (true, Some(pool));
    }

    /// Makes groups of those of these offerings that have none, and so no machines. Returns whether there were any.
    pub fn open(&self, ids: impl Iterator<Item = GroupId>, fleet: &mut Fleet, settings: &Settings) -> bool {
        let Some(as_of) = self.as_of else { return false };
        let is_new = |id: &GroupId| fleet.groups.get(id).is_none_or(|group| !group.selected);
        let new = Vec::from_iter(ids.filter(|id| is_new(id) && self.offerings.contains_key(id)));
        for id in &new {
            self.describe(id, fleet, settings);
            fleet.record(id, as_of, GroupReading::default());
        }
        !new.is_empty()
    }
}

impl Engine {
    /// Brings the offerings into the fleet that this plan should consider. A whole scan also drops the others.
    pub(super) fn shortlist_offerings(&mut self, scope: Scope) {
        let (now, underway) = (self.out.now, self.underway());
        let Self { cluster, fleet, pools: Some(pools), settings, reservations, .. } = self else { return };
        let may_move = scope == Scope::Everything && (fleet.pools.values()).any(|pool| pool.consolidates());
        let movable = cluster.hosts().take_while(|_| may_move);
        let hosts = underway.leaving().filter_map(|node| cluster.find(node)).chain(movable);
        let pods = hosts.flat_map(|(_, host)| &host.pods).chain(cluster.waiting()).filter(|pod| is_movable(pod));
        let pods = pods.chain(reservations.asked.reservations.iter().flat_map(|it| &it.pods));
        let mut wanted =
            pools.shortlist.for_pods(pods, cluster, fleet, Situation { now, settings, underway: &underway });
        // A removal that is taken over from a Node's record may be of a group whose last machine has gone.
        wanted.extend(underway.iter().map(|removal| removal.leaver.group.clone()));
        if pools.open(wanted.iter().cloned(), fleet, settings) {
            self.note_unread_ledger();
            self.pause_new_groups();
        }
        if scope == Scope::Everything {
            let replacing = self.fleet.replacements.0.iter().flat_map(|it| it.purchases()).map(|(id, _)| id);
            let needed = wanted.into_iter().chain(replacing).collect();
            self.drop_offerings(&needed);
        }
    }

    fn drop_offerings(&mut self, needed: &BTreeSet<GroupId>) {
        let (now, Self { fleet, pools: Some(Pools { needed_at, .. }), capacity, .. }) = (self.out.now, self) else {
            return;
        };
        fleet.groups.retain(|id, group| {
            if group.pool.is_none() {
                return true;
            }
            let last = needed_at.entry(id.clone()).or_insert(now);
            if needed.contains(id) || !group.is_dormant() || capacity.is_writing(id) {
                *last = now;
            }
            let is_worth_keeping = group.has_lasting_memory() || group.memory.learned.is_some();
            *last == now || group.has_shown_devices() || (is_worth_keeping && now.since(*last) < MEMORY)
        });
        needed_at.retain(|id, _| fleet.groups.contains_key(id));
    }
}
