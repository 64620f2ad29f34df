//! Whether the nodes that were bought for a class of pods were of any use to it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use crate::fit::{Misfit, Probe, could_ever_hold, suits};
use crate::model::{Cluster, Definition, DevicePool, Fleet, GroupId, Host, Labels, Node, Pod, Role, Timestamp};
use crate::plan::Situation;
use crate::plan::census::{Census, NodeState};
use crate::plan::template::published;

/// How many of a group's newest nodes are looked at.
const MAX_DELIVERED: usize = 8;
/// How long agents get to label a new node, or to publish its storage, before another group is tried.
const AGENT_PATIENCE: Duration = Duration::from_secs(30);
/// Once the scheduler has declined the new nodes of so many groups, the fault is not in the choice of group.
pub(super) const MAX_DECLINED_GROUPS: usize = 3;

/// A node in service, and the same with none of its workloads.
struct Delivered<'a> {
    host: &'a Host,
    emptied: Host,
    joined_at: Timestamp,
}

/// The newest nodes in service of each group that has been asked about.
pub(super) struct Deliveries<'a> {
    cluster: &'a Cluster,
    fleet: &'a Fleet,
    census: &'a Census,
    newest: HashMap<GroupId, Vec<Delivered<'a>>>,
    /// The newest of those that are not in service: when each joined, and the labels that it will have.
    unready: HashMap<GroupId, Vec<(Timestamp, Node)>>,
    newest_started: HashMap<GroupId, Option<Timestamp>>,
}

impl<'a> Deliveries<'a> {
    pub fn new(cluster: &'a Cluster, fleet: &'a Fleet, census: &'a Census) -> Self {
        Self { cluster, fleet, census, newest: HashMap::new(), unready: HashMap::new(), newest_started: HashMap::new() }
    }

    /// Those that registered after this time, the newest first.
    fn after(&mut self, id: &GroupId, time: Option<Timestamp>) -> &[Delivered<'a>] {
        let newest = self.newest.entry(id.clone()).or_insert_with(|| {
            let nodes = self.census.groups.get(id).into_iter().flat_map(|entry| &entry.nodes);
            let ready = nodes.filter(|(_, state)| *state == NodeState::Ready);
            let mut hosts = Vec::from_iter(ready.filter_map(|(slot, _)| self.cluster.host(*slot)));
            // Machines of an earlier definition say nothing of those that the group launches now.
            let outdated = self.fleet.groups.get(id).and_then(|group| group.memory.learned.as_ref()?.outdated.as_ref());
            hosts.retain(|host| outdated.is_none_or(|it| !it.includes(&host.node)));
            let joined_at = |host: &Host| self.fleet.joined_at(&host.node);
            hosts.sort_by_cached_key(|host| Reverse(joined_at(host)));
            let delivered = |host| Delivered { host, emptied: emptied(host, self.cluster), joined_at: joined_at(host) };
            hosts.into_iter().take(MAX_DELIVERED).map(delivered).collect()
        });
        &newest[..newest.partition_point(|it| Some(it.joined_at) > time)]
    }

    pub fn hosts_after(&mut self, id: &GroupId, time: Option<Timestamp>) -> impl Iterator<Item = &'a Host> + Clone {
        self.after(id, time).iter().map(|it| it.host)
    }

    /// Why the pod cannot use the nodes that have registered since, if their labels show that before they are Ready.
    fn wrong_label(&mut self, id: &GroupId, time: Option<Timestamp>, pod: &Pod) -> Option<Misfit> {
        let (cluster, fleet, census) = (self.cluster, self.fleet, self.census);
        let entry = census.groups.get(id)?;
        let promised = &entry.template.as_ref()?.labels;
        let unready = self.unready.entry(id.clone()).or_insert_with(|| {
            let slots = entry.nodes.iter().filter(|it| matches!(it.1, NodeState::Starting { .. } | NodeState::Unready));
            let mut nodes = Vec::from_iter(slots.filter_map(|(slot, _)| Some(&cluster.host(*slot)?.node)));
            let outdated = fleet.groups.get(id).and_then(|group| group.memory.learned.as_ref()?.outdated.as_ref());
            nodes.retain(|node| outdated.is_none_or(|it| !it.includes(node)));
            nodes.sort_by_cached_key(|node| Reverse(fleet.joined_at(node)));
            let newest = nodes.into_iter().take(MAX_DELIVERED);
            newest.map(|node| (fleet.joined_at(node), labelled(promised, &node.labels))).collect()
        });
        let since = unready.iter().filter(|(joined_at, _)| Some(*joined_at) > time);
        let misfits: Option<Vec<_>> = since.map(|(_, node)| suits(&pod.needs, node).err()).collect();
        // A label that only the template lacks may still come.
        misfits?.pop().filter(|_| suits(&pod.needs, &labelled(promised, promised)).is_ok())
    }

    /// One that is leaving or unready counts, or it would pass for a new node when it is back in service.
    pub fn newest_started(&mut self, id: &GroupId) -> Option<Timestamp> {
        *self.newest_started.entry(id.clone()).or_insert_with(|| {
            let nodes = self.census.groups.get(id).into_iter().flat_map(|entry| &entry.nodes);
            let started = nodes.filter(|(_, state)| !matches!(state, NodeState::Starting { .. }));
            started.filter_map(|(slot, _)| Some(self.fleet.joined_at(&self.cluster.host(*slot)?.node))).max()
        })
    }

    fn definition(&self, id: &GroupId) -> Option<&'a Definition> {
        self.fleet.groups.get(id)?.memory.learned.as_ref()?.declared.as_ref()
    }
}

/// A node with nothing but labels: its own, and the promised ones that it has yet to get.
fn labelled(promised: &Labels, own: &Labels) -> Node {
    let mut labels = promised.clone();
    own.iter().for_each(|(key, value)| labels.insert(key, value.clone()));
    Node { labels, ..Node::default() }
}

fn emptied(host: &Host, cluster: &Cluster) -> Host {
    let mut emptied = Host::new(host.node.clone());
    emptied.equip(Some(DevicePool::planned(&published(&host.node, cluster))), cluster);
    host.pods.iter().filter(|pod| pod.policy.role != Role::Workload).for_each(|pod| emptied.add(pod.clone()));
    emptied
}

#[derive(Clone, Debug)]
struct Failure {
    at: Timestamp,
    /// Why the pods could not use the node.
    misfit: Misfit,
    /// What the group was at the time.
    definition: Option<Definition>,
}

#[derive(Clone, Debug)]
struct Purchase {
    /// When the newest node registered that the group had in service before.
    after: Option<Timestamp>,
    failure: Option<Failure>,
}

impl Purchase {
    fn was_declined(&self) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.misfit == Misfit::Declined)
    }
}

/// The latest purchase from each group.
#[derive(Clone, Debug, Default)]
pub(super) struct Purchases(BTreeMap<GroupId, Purchase>);

impl Purchases {
    /// A plan counts on a node of the group. `is_new` if that plan adds it.
    pub fn note(&mut self, id: GroupId, is_new: bool, deliveries: &mut Deliveries) {
        // An earlier purchase stands until one of its nodes has been judged.
        let has_served = |it: &Purchase| it.failure.is_none() && !deliveries.after(&id, it.after).is_empty();
        if !self.0.contains_key(&id) || (is_new && self.0.get(&id).is_some_and(has_served)) {
            let after = deliveries.newest_started(&id);
            self.0.insert(id, Purchase { after, failure: None });
        }
    }

    /// Finds the purchases whose nodes could not hold the pod even if they were empty. That stands once they have gone.
    pub fn review(&mut self, pod: &Pod, deliveries: &mut Deliveries, Situation { now, settings, .. }: Situation) {
        self.0.retain(|id, purchase| {
            purchase.failure.as_ref().is_none_or(|failure| {
                now.since(failure.at) <= settings.grow.backoff_memory
                    && failure.definition.as_ref() == deliveries.definition(id)
            })
        });
        for (id, purchase) in self.0.iter_mut().filter(|(_, purchase)| !purchase.was_declined()) {
            let (cluster, definition) = (deliveries.cluster, deliveries.definition(id));
            let delivered = deliveries.after(id, purchase.after).iter();
            let misfits: Option<Vec<_>> =
                delivered.map(|it| could_ever_hold(cluster, &it.emptied, pod).err()).collect();
            match misfits.map(|mut misfits| misfits.pop()) {
                None => purchase.failure = None,
                Some(misfit) if purchase.failure.is_none() => {
                    let misfit = misfit.or_else(|| deliveries.wrong_label(id, purchase.after, pod));
                    purchase.failure =
                        misfit.map(|misfit| Failure { at: now, misfit, definition: definition.cloned() });
                }
                Some(_) => {}
            }
        }
    }

    /// The scheduler has left the pod pending beside the nodes that registered up to this time.
    pub fn room_was_declined(&mut self, pod: &Arc<Pod>, up_to: Timestamp, deliveries: &mut Deliveries, now: Timestamp) {
        let cluster = deliveries.cluster;
        let probe = std::cell::LazyCell::new(|| Probe::new(cluster, pod));
        for (id, purchase) in self.0.iter_mut().filter(|(_, purchase)| purchase.failure.is_none()) {
            let definition = deliveries.definition(id);
            let hosts = deliveries.hosts_after(id, purchase.after);
            let has_helped = hosts.clone().flat_map(|host| &host.pods).any(|other| other.needs == pod.needs);
            let mut offered = hosts.filter(|host| host.node.created <= up_to);
            if !has_helped && offered.any(|host| probe.check(cluster, host).is_ok()) {
                purchase.failure = Some(Failure { at: now, misfit: Misfit::Declined, definition: definition.cloned() });
            }
        }
    }

    /// Unless another group's node explains it, whatever made the scheduler decline is over.
    pub fn pod_was_placed(&mut self) {
        if self.0.values().all(|purchase| purchase.failure.is_some()) {
            self.0.retain(|_, purchase| !purchase.was_declined());
        }
    }

    /// Whether the group must not be asked again.
    pub fn bars(&self) -> impl Fn(&GroupId) -> bool {
        let is_hopeless = self.0.values().filter(|purchase| purchase.was_declined()).count() >= MAX_DECLINED_GROUPS;
        move |id| is_hopeless || self.0.get(id).is_some_and(|purchase| purchase.failure.is_some())
    }

    pub fn has_failures(&self) -> bool {
        self.0.values().any(|purchase| purchase.failure.is_some())
    }

    /// Until when a node that has come may still get the labels or the storage that it lacks.
    pub fn paused_until(&self) -> Option<Timestamp> {
        let failures = self.0.values().filter_map(|purchase| purchase.failure.as_ref());
        let may_mend = |failure: &&Failure| !matches!(failure.misfit, Misfit::Declined | Misfit::Resource(_));
        failures.filter(may_mend).map(|failure| failure.at + AGENT_PATIENCE).max()
    }
}
