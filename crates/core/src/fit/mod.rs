//! kube-scheduler's filters: whether a pod may run on a node.
//!
//! A [`Probe`] does the work that is the same for every node once, and serves every replica of the pod.

mod affinity;
mod attach;
mod devices;
mod eligibility;
mod misfit;
mod node;
mod rehearsal;
mod scores;
mod search;
mod spread;
mod volumes;

use std::sync::Arc;

pub(crate) use devices::{grant_to_daemon, replicas_served, uses_devices};
pub(crate) use eligibility::Eligibility;
pub use misfit::Misfit;
pub(crate) use node::suits;
pub(crate) use rehearsal::{Arrival, Performance, Rehearsal};
pub(crate) use scores::by_resources as score;
pub(crate) use search::Search;

use crate::model::{
    Cluster, Host, Kind, Pod, Site, Slot, Text, Timestamp, TopologyIndex, Unmodelled, WhatIf, attachables,
};

/// One pod's rules, prepared against the cluster as it is now.
pub struct Probe {
    pod: Arc<Pod>,
    volumes: Result<volumes::Claims, Misfit>,
    attachments: attach::Wanted,
    devices: Result<Option<Box<devices::Wanted>>, Misfit>,
    neighbours: affinity::Neighbours,
    spread: Vec<spread::Tally>,
    /// The scheduler has declined the nodes that registered up to this time.
    declined_up_to: Option<Timestamp>,
}

impl Probe {
    /// Prepares to judge a pod that is not on any of the cluster's hosts.
    pub fn new(cluster: &Cluster, pod: &Arc<Pod>) -> Self {
        Self::with_topology_index(cluster, &TopologyIndex::default(), pod)
    }

    pub(crate) fn with_topology_index(cluster: &Cluster, topology_index: &TopologyIndex, pod: &Arc<Pod>) -> Self {
        let index = cluster.index_for(pod.needs.pod_selectors());
        Self {
            pod: pod.clone(),
            volumes: match unmodelled(cluster, pod) {
                Some(rule) => Err(Misfit::Unmodelled(rule)),
                None => volumes::Claims::resolve(cluster, pod),
            },
            attachments: attach::Wanted::of(cluster.objects(), pod),
            devices: devices::Wanted::resolve(cluster, pod),
            neighbours: affinity::Neighbours::count(cluster, &index, topology_index, pod),
            spread: spread::Tally::all(cluster, &index, topology_index, pod),
            declined_up_to: (!cluster.declined.is_empty())
                .then(|| cluster.declined.get(&cluster.class_of(pod)).copied())
                .flatten(),
        }
    }

    /// What rules the pod out on every node, if anything does.
    pub fn hopeless(&self) -> Option<&Misfit> {
        self.volumes.as_ref().err().or(self.devices.as_ref().err())
    }

    fn devices(&self) -> Option<&devices::Wanted> {
        self.devices.as_ref().ok()?.as_deref()
    }

    fn eligibility(&self, world: &WhatIf) -> Eligibility {
        let affinities = self.volumes.iter().flat_map(volumes::Claims::affinities);
        Eligibility::new(&self.pod.needs, affinities, self.attachments.drivers().collect(), world)
    }

    pub(crate) fn spread(&self) -> &[spread::Tally] {
        &self.spread
    }

    /// Whether the scheduler would allow the pod on this host. Refusals that more pods could lift come last.
    pub fn check(&self, cluster: &Cluster, host: &Host) -> Result<(), Misfit> {
        self.check_in(cluster, None, host)
    }

    fn check_in(&self, cluster: &Cluster, slot: Option<Slot>, host: &Host) -> Result<(), Misfit> {
        self.check_with(cluster, slot, host, |wanted| wanted.check(cluster, slot, host))
    }

    fn check_with(
        &self,
        cluster: &Cluster,
        slot: Option<Slot>,
        host: &Host,
        has_devices: impl FnOnce(&devices::Wanted) -> Result<(), Misfit>,
    ) -> Result<(), Misfit> {
        let site = Site { slot, node: &host.node };
        let claims = self.volumes.as_ref().map_err(Misfit::clone)?;
        let devices = self.devices.as_ref().map_err(Misfit::clone)?;
        suits(&self.pod.needs, &host.node)?;
        node::has_features(&self.pod.needs, host, cluster)?;
        node::has_room(&self.pod.needs, host)?;
        node::has_room_without_preempting(&self.pod.needs, host, cluster)?;
        if host.planned_limits.is_none() && Some(host.node.created) <= self.declined_up_to {
            return Err(Misfit::Declined);
        }
        claims.check(cluster, host)?;
        self.attachments.check(cluster, host)?;
        self.neighbours.check_repulsion(&self.pod, site)?;
        devices.as_deref().map_or(Ok(()), has_devices)?;
        self.spread.iter().try_for_each(|tally| tally.check(site))?;
        self.neighbours.check_attraction(&self.pod, site)
    }

    /// Follows a pod onto a host with `sign` 1, or off it with -1.
    fn count_pod(&mut self, world: &WhatIf, site: Site, pod: &Pod, sign: i32) {
        self.neighbours.count_pod(world, world.topology_index(), &self.pod, pod, site, sign);
        self.spread.iter_mut().for_each(|tally| tally.count_pod(&self.pod, pod, site, sign));
    }

    /// Follows a host, with its pods, into the cluster or out of it.
    fn count_host(&mut self, world: &WhatIf, host: &Host, sign: i32) {
        let site = Site { slot: None, node: &host.node };
        self.spread.iter_mut().for_each(|tally| tally.count_node(site, sign));
        host.pods.iter().for_each(|pod| self.count_pod(world, site, pod, sign));
    }
}

/// Whether the host has the labels, the size, the devices and the storage for the pod. Taints and neighbours come and go.
pub(crate) fn could_ever_hold(cluster: &Cluster, host: &Host, pod: &Pod) -> Result<(), Misfit> {
    node::is_selected(&pod.needs, &host.node)?;
    node::has_room(&pod.needs, host)?;
    let spread = pod.needs.spread.iter().map(|rule| &rule.topology_key);
    let mut keys = spread.chain(pod.needs.affinity.iter().map(|term| &term.topology_key));
    if let Some(key) = keys.find(|key| host.node.labels.get(key).is_none()) {
        return Err(Misfit::NoTopologyLabel(key.clone()));
    }
    node::has_features(&pod.needs, host, cluster)?;
    if let Ok(Some(wanted)) = devices::Wanted::resolve(cluster, pod) {
        wanted.check(cluster, None, host)?;
    }
    volumes::Claims::resolve(cluster, pod).map_or(Ok(()), |claims| claims.check(cluster, host))
}

/// How many pods on nodes depend on a rule that cannot be judged here.
pub(crate) fn count_unmodelled(cluster: &Cluster) -> usize {
    let mut read = Kind::MOUNTS.into_iter().chain([Kind::CsiDriver, Kind::CsiStorageCapacity, Kind::Namespace]);
    if cluster.index.dependent == 0 && read.all(|kind| cluster.views.is_available(kind)) {
        return cluster.index.unmodelled.unsigned_abs() as usize;
    }
    cluster.hosts().flat_map(|(_, host)| &host.pods).filter(|pod| unmodelled(cluster, pod).is_some()).count()
}

/// The rule, if any, that the pod depends on and that cannot be judged here.
pub fn unmodelled(cluster: &Cluster, pod: &Pod) -> Option<Unmodelled> {
    let hidden = |kinds: &[Kind]| kinds.iter().any(|kind| !cluster.views.is_available(*kind));
    let mut selectors = pod.needs.affinity.iter().chain(&pod.needs.anti_affinity).flat_map(|t| &t.namespace_selector);
    let claim = |name: &Text| cluster.objects().claim(&pod.beside(name));
    let has_unbound_claim = || pod.claims.iter().filter_map(claim).any(|claim| claim.volume.is_none());
    let blind = (!pod.claims.is_empty() && hidden(&[Kind::PersistentVolumeClaim, Kind::PersistentVolume]))
        || (hidden(&[Kind::CsiNode]) && attachables(cluster.objects(), pod).next().is_some())
        || (hidden(&[Kind::StorageClass, Kind::CsiDriver, Kind::CsiStorageCapacity]) && has_unbound_claim())
        || (hidden(&[Kind::Namespace]) && selectors.any(|selector| !selector.0.is_empty()))
        || (pod.policy.group.is_some() && hidden(&[Kind::PodGroup]));
    let group = pod.policy.group.as_ref().and_then(|name| cluster.objects().pod_group(&pod.beside(name)));
    (pod.needs.unmodelled.or(blind.then_some(Unmodelled::HiddenObjects)))
        .or(group.filter(|group| group.is_unmodelled).map(|_| Unmodelled::GroupRule))
        .or_else(|| devices::unmodelled(cluster, pod))
}
