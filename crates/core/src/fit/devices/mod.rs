//! `DynamicResources`: whether a pod's claims can be met on a node.

mod allocator;

use std::cell::Cell;
use std::sync::Arc;

use self::allocator::{Allocator, Pending, Pick};
use super::{Misfit, suits};
use crate::model::{
    ClaimSpec, Cluster, DeviceClaim, DeviceRequest, Grant, Host, Inventory, Kind, Needs, Node, ObjectKey, Pin,
    Placement, Pod, PodClaim, Reach, Role, SelectorFault, Shared, Slot, Text, TrialClaim, Unmodelled, WhatIf,
};

/// The most pods that may use one claim.
const MAX_RESERVATIONS: usize = 256;
/// After so many searches have been too long, no more are made for the pod.
const MAX_LONG_SEARCHES: u32 = 16;
/// An estimate tells no more replicas apart on one node.
const MAX_REPLICAS: i64 = 128;

/// A claim that other pods may share.
struct Named {
    key: ObjectKey,
    /// Where it can be used, or else its place among those that are still to be allocated.
    state: Result<Pin, usize>,
    reservations: usize,
}

/// What one pod needs of devices.
pub(super) struct Wanted {
    named: Vec<Named>,
    pending: Vec<Pending>,
    long_searches: Cell<u32>,
}

impl Wanted {
    /// `None` if it needs none.
    pub fn resolve(cluster: &Cluster, pod: &Pod) -> Result<Option<Box<Self>>, Misfit> {
        let (needs, devices, objects) = (&pod.needs, &cluster.devices, cluster.objects());
        if !uses_devices(needs, cluster) {
            return Ok(None);
        }
        let mut wanted = Self { named: Vec::new(), pending: Vec::new(), long_searches: Cell::new(0) };
        for claim in &needs.device_claims {
            let (PodClaim::Named(name) | PodClaim::Own { entry: name, .. }) = claim;
            let spec = devices.spec_of(claim, &pod.key.namespace, objects);
            let spec = spec.ok_or_else(|| Misfit::DeviceClaimNotReady(name.clone()))?;
            if let PodClaim::Named(_) = claim {
                let named = Named::resolve(pod.beside(name), wanted.pending.len(), cluster, pod)?;
                let is_settled = named.state.is_ok() || wanted.named.iter().any(|other| other.key == named.key);
                wanted.named.push(named);
                if is_settled {
                    continue;
                }
            }
            wanted.pending.push(Pending::new(spec, None, cluster)?);
        }
        for (resource, class) in devices.served.iter().filter(|(name, _)| needs.requests.get(name) > 0) {
            let count = Some(needs.requests.get(resource).try_into().unwrap_or(u32::MAX));
            let requests = vec![vec![DeviceRequest { class: class.clone(), count, ..DeviceRequest::default() }]];
            let spec = Shared::new(ClaimSpec { requests, ..ClaimSpec::default() });
            wanted.pending.push(Pending::new(&spec, Some(resource.clone()), cluster)?);
        }
        Ok(Some(wanted.into()))
    }

    /// Two pods that agree in this get the same verdict on any node.
    pub fn likeness(&self) -> impl Eq + std::hash::Hash {
        (Vec::from_iter(self.named.iter().map(|it| &it.key)), Vec::from_iter(self.pending.iter().map(Pending::asks)))
    }

    pub fn check(&self, cluster: &Cluster, slot: Option<Slot>, host: &Host) -> Result<(), Misfit> {
        for Named { key, state, .. } in &self.named {
            let is_in_reach = match state {
                Ok(Pin::Host(pinned)) => slot == Some(*pinned),
                Ok(Pin::Nodes(reaches)) => reaches.iter().all(|reach| reach.includes(&host.node)),
                Err(_) => true,
            };
            is_in_reach.then_some(()).ok_or_else(|| Misfit::DevicesElsewhere(key.name.clone()))?;
        }
        self.allocate(&mut Inventory::of(host, cluster), &host.node, cluster).map(drop)
    }

    /// The scheduler may try any device of a new node, and a selector that fails there keeps the pod off every node.
    pub fn check_selectors(&self, cluster: &Cluster, host: &Host) -> Result<(), Misfit> {
        let mut pools = cluster.devices.pools_of(host).filter(|pool| pool.is_local());
        let matchers = || self.pending.iter().filter(|it| it.applies_to(&host.node)).flat_map(Pending::matchers);
        pools.find_map(|pool| matchers().find_map(|it| pool.first_fault(it))).map_or(Ok(()), |it| Err(it.into()))
    }

    fn allocate(&self, inventory: &mut Inventory, node: &Node, cluster: &Cluster) -> Result<Vec<Pick>, Misfit> {
        if !self.pending.iter().any(|claim| claim.applies_to(node)) {
            return Ok(Vec::new());
        } else if are_hidden(cluster) {
            return Err(Misfit::Unmodelled(Unmodelled::HiddenObjects));
        } else if self.long_searches.get() >= MAX_LONG_SEARCHES {
            return Err(Misfit::Unmodelled(Unmodelled::DeviceRule));
        }
        let mut allocator = Allocator::new(&self.pending, inventory, node);
        let picks = allocator.run();
        self.long_searches.update(|count| count + u32::from(allocator.is_spent()));
        picks
    }

    /// The devices that the pod would get: those of the host, and the others.
    pub fn grants(&self, cluster: &Cluster, host: &Host) -> (Vec<Grant>, Vec<Grant>, Vec<Option<Vec<Reach>>>) {
        let mut inventory = Inventory::of(host, cluster);
        let (mut local, mut remote, mut reaches) = (Vec::new(), Vec::new(), vec![Some(Vec::new()); self.pending.len()]);
        for Pick { claim, spot, share, is_admin, .. } in
            self.allocate(&mut inventory, &host.node, cluster).unwrap_or_default()
        {
            match inventory.reach(spot).filter(|_| !inventory.device(spot).binds_to_node) {
                Some(reach) => reaches[claim].iter_mut().for_each(|all| all.push(reach.clone())),
                None => reaches[claim] = None,
            }
            let grants = if inventory.pool(spot).is_local() { &mut local } else { &mut remote };
            grants.extend((!is_admin).then(|| inventory.grant(spot, share)));
        }
        (local, remote, reaches)
    }

    /// Gives devices to a pod that has just been placed. Returns whether that changes what the next replica needs.
    pub fn seat(&self, world: &mut WhatIf, pod: &Arc<Pod>, slot: Slot) -> bool {
        let Some((local, remote, reaches)) = world.host(slot).map(|host| self.grants(world, host)) else {
            return false;
        };
        world.grant(pod, slot, local, remote);
        for Named { key, state, reservations } in &self.named {
            let reaches = |at: usize| reaches.get(at).cloned().flatten();
            let pin = state.clone().unwrap_or_else(|at| reaches(at).map_or(Pin::Host(slot), Pin::Nodes));
            world.reserve(key.clone(), TrialClaim { pin, reservations: reservations + 1 });
        }
        !self.named.is_empty()
    }
}

impl Named {
    fn resolve(key: ObjectKey, next: usize, cluster: &Cluster, pod: &Pod) -> Result<Self, Misfit> {
        let claim = cluster.objects().device_claim(&key).filter(|claim| !claim.is_deleting);
        let claim = claim.ok_or_else(|| Misfit::DeviceClaimNotReady(key.name.clone()))?;
        let is_there = |it: &&TrialClaim| !matches!(it.pin, Pin::Host(slot) if cluster.host(slot).is_none());
        let (state, reservations) = match (cluster.devices.trial.get(&key).filter(is_there), &claim.allocation) {
            (Some(trial), _) => (Ok(trial.pin.clone()), trial.reservations),
            (None, Some(allocation)) if !leaves_with(claim, pod, cluster) => {
                let others = claim.reserved_for.iter().filter(|it| it.as_ref().is_none_or(|it| it.uid != pod.uid));
                (Ok(Pin::Nodes(vec![allocation.reach.clone()])), others.count())
            }
            _ => (Err(next), 0),
        };
        if reservations >= MAX_RESERVATIONS {
            Err(Misfit::DeviceClaimNotReady(key.name))
        } else {
            Ok(Self { key, state, reservations })
        }
    }
}

/// Whether all that uses the claim is evicted with this pod, so that it is allocated afresh for their successors.
fn leaves_with(claim: &DeviceClaim, pod: &Pod, cluster: &Cluster) -> bool {
    let is_tied_to_its_node = |reach: &Reach| match reach {
        Reach::Selected(terms) => terms.iter().all(|term| !term.name.is_empty()),
        Reach::Node(_) => true,
        Reach::All => false,
    };
    let goes_too = |user: &Arc<Pod>| user.placement == pod.placement && user.policy.role == Role::Workload;
    matches!(pod.placement, Placement::Bound(_))
        && claim.allocation.as_ref().is_some_and(|allocation| is_tied_to_its_node(&allocation.reach))
        && claim
            .reserved_for
            .iter()
            .all(|user| user.as_ref().is_some_and(|it| cluster.pod(&it.key).is_none_or(goes_too)))
}

impl From<SelectorFault> for Misfit {
    fn from(fault: SelectorFault) -> Self {
        match fault {
            SelectorFault::Unmodelled => Self::Unmodelled(Unmodelled::DeviceRule),
            SelectorFault::Fails(error) => Self::AllocationFails(error),
        }
    }
}

/// Whether it has claims, or asks for an extended resource that a class serves.
pub(crate) fn uses_devices(needs: &Needs, cluster: &Cluster) -> bool {
    !needs.device_claims.is_empty() || cluster.devices.served.iter().any(|(name, _)| needs.requests.get(name) > 0)
}

fn are_hidden(cluster: &Cluster) -> bool {
    Kind::DEVICES.iter().any(|kind| !cluster.views.is_available(*kind))
}

/// Gives a daemon of a planned node its devices, if the node has them.
pub(crate) fn grant_to_daemon(cluster: &Cluster, host: &mut Host, pod: &Arc<Pod>) {
    if let Ok(Some(wanted)) = Wanted::resolve(cluster, pod) {
        host.grant(pod, wanted.grants(cluster, host).0);
    }
}

/// How many replicas the host's devices would serve, unless that sets no limit.
pub(crate) fn replicas_served(cluster: &Cluster, host: &Host, pod: &Pod) -> Option<i64> {
    let wanted = Wanted::resolve(cluster, pod).ok().flatten().filter(|_| !pod.needs.device_claims.is_empty())?;
    let mut inventory = Inventory::of(host, cluster);
    let takes_some = |picks: Vec<Pick>| picks.iter().any(|pick| !pick.is_admin);
    let mut one_more = || wanted.allocate(&mut inventory, &host.node, cluster).is_ok_and(takes_some);
    Some((0..MAX_REPLICAS).take_while(|_| one_more()).count() as i64).filter(|count| (1..MAX_REPLICAS).contains(count))
}

/// What cannot be judged of the pod's claims.
pub(super) fn unmodelled(cluster: &Cluster, pod: &Pod) -> Option<Unmodelled> {
    pod.needs.device_claims.first()?;
    let (devices, objects) = (&cluster.devices, cluster.objects());
    let is_garbled =
        |key: &Text| cluster.unreadable().any(|(kind, it, _)| kind == Kind::ResourceClaim && it.namespace == *key);
    let mut specs = pod.needs.device_claims.iter().map(|claim| devices.spec_of(claim, &pod.key.namespace, objects));
    if are_hidden(cluster) {
        return Some(Unmodelled::HiddenObjects);
    }
    // A pod that the scheduler has merely refused has met no error. The successor of one that runs might.
    let may_fail = matches!(pod.placement, Placement::Bound(_) | Placement::Held);
    let is_tried = |node: &Option<_>| {
        node.as_ref().is_none_or(|name| cluster.host_named(name).is_some_and(|it| suits(&pod.needs, &it.node).is_ok()))
    };
    specs.find_map(|spec| {
        let Some(spec) = spec else { return is_garbled(&pod.key.namespace).then_some(Unmodelled::DeviceRule) };
        let mut matchers =
            spec.requests.iter().flatten().filter_map(|it| devices.matcher(&it.class, &it.selectors, objects));
        if spec.is_unmodelled || matchers.any(|matcher| matcher.is_unmodelled()) {
            return Some(Unmodelled::DeviceRule);
        }
        let faults = may_fail.then(|| devices.faults_of(spec, objects))?;
        let tried = faults.iter().filter(|(node, _)| is_tried(node));
        tried
            .map(
                |(_, it)| {
                    if *it == SelectorFault::Unmodelled { Unmodelled::DeviceRule } else { Unmodelled::FailingSelector }
                },
            )
            .max()
    })
}
