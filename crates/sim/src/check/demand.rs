//! What reservations ask for just now, and bounds on the room that could be found for them.

use ebbtide_core::model::{ProvisioningRequest, Text};

use crate::scenario::{Group, Quota, RequestClass, States};
use crate::world::{GROUP_LABEL, MachineKey, World, ZONE_LABEL};

/// Pods of one workload that need room all at once.
#[derive(Clone, Copy)]
pub struct Batch {
    pub pods: u32,
    pub may_buy: bool,
}

pub fn has_condition(request: &ProvisioningRequest, name: &str) -> bool {
    request.conditions.0.iter().any(|condition| condition.name == name && condition.holds)
}

fn size_of(request: &ProvisioningRequest) -> u32 {
    request.pod_sets.iter().map(|(_, count)| count).sum()
}

/// The workload's request that has no answer yet, or else its gang that cannot start.
pub fn batch(world: &World, workload: usize) -> Option<Batch> {
    let is_open = |it: &&ProvisioningRequest| {
        !has_condition(it, ProvisioningRequest::PROVISIONED) && !has_condition(it, ProvisioningRequest::FAILED)
    };
    if let Some(request) = world.request_of(workload).map(|(_, it)| it).filter(is_open) {
        let may_buy = world.scenario.workloads[workload].request.as_ref()?.class == RequestClass::Atomic;
        return Some(Batch { pods: size_of(request), may_buy });
    }
    let (pods, waiting) = world.gang_shortfall(workload)?;
    (waiting >= pods).then_some(Batch { pods, may_buy: true })
}

/// If its request has a booking, for how many pods that have no node yet.
pub fn booking(world: &World, workload: usize) -> Option<u32> {
    let (key, request) = world.request_of(workload)?;
    let is_booked = has_condition(request, ProvisioningRequest::PROVISIONED)
        && !has_condition(request, ProvisioningRequest::BOOKING_EXPIRED);
    let bound =
        world.store.pods.values().filter(|it| !it.is_pending() && it.pod.policy.consumes.as_ref() == Some(&key.name));
    is_booked.then(|| size_of(request).saturating_sub(bound.count() as u32))
}

/// Whether the machine's node has room for something that is held, which may not all fit on the others.
pub fn holds_reserved_room(world: &World, machine: MachineKey) -> bool {
    let held = |(at, it): (usize, &crate::scenario::Workload)| (at, it.spare() + booking(world, at).unwrap_or(0));
    let held = Vec::from_iter(world.scenario.workloads.iter().enumerate().map(held).filter(|(_, pods)| *pods > 0));
    let rooms = Vec::from_iter(held.iter().map(|(workload, _)| world.usable_room(*workload)));
    let (mut is_of_use, mut elsewhere) = (false, 0);
    for (at, entry) in world.store.nodes.values().enumerate() {
        let room = rooms.iter().map(|room| room[at]);
        if entry.machine == machine {
            is_of_use = room.max() > Some(0);
        } else {
            // It takes that many in any mix of shapes.
            elsewhere += room.min().unwrap_or(0);
        }
    }
    is_of_use && elsewhere < held.iter().map(|(_, pods)| pods).sum()
}

/// One limit of a quota.
#[derive(Clone, Copy)]
pub struct Limit<'a> {
    pub quota: &'a Quota,
    pub most: i64,
    counts_cpu: bool,
}

impl Limit<'_> {
    pub fn all(world: &World) -> impl Iterator<Item = Limit<'_>> {
        world.scenario.quotas.iter().flat_map(|quota| {
            let nodes = quota.nodes.map(|most| Limit { quota, most: most.into(), counts_cpu: false });
            nodes.into_iter().chain(quota.cpu.map(|most| Limit { quota, most: most.0, counts_cpu: true }))
        })
    }

    /// What one node of the group takes of it.
    pub fn share(self, group: &Group) -> i64 {
        let label = |key: &Text| match key.as_str() {
            GROUP_LABEL => Some(&group.name.0),
            ZONE_LABEL => Some(&group.zone.0),
            _ => group.labels.get(key),
        };
        let is_counted = self.quota.selector.iter().all(|(key, value)| label(key) == Some(value));
        i64::from(is_counted) * if self.counts_cpu { group.cpu.0 } else { 1 }
    }

    /// What is left of it, with so many nodes in each group.
    pub fn left(self, world: &World, nodes: impl Fn(usize) -> u32) -> i64 {
        let groups = world.scenario.groups.iter().enumerate();
        self.most - groups.map(|(at, group)| self.share(group) * i64::from(nodes(at))).sum::<i64>()
    }
}

pub fn nodes_in(world: &World, group: usize) -> impl Iterator<Item = MachineKey> {
    world.store.nodes.values().map(|entry| entry.machine).filter(move |key| world.machines[*key].group == group)
}

/// The group's size, and the Nodes that it has besides.
fn most_counted(world: &World, group: usize) -> u32 {
    let is_extra = |key: &MachineKey| world.machines[*key].life.is_doomed() || world.is_detached(*key);
    world.groups[group].target + nodes_in(world, group).filter(is_extra).count() as u32
}

/// Whether every quota has room for one more node of the group.
pub fn quotas_allow(world: &World, group: usize) -> bool {
    Limit::all(world).all(|limit| {
        let share = limit.share(&world.scenario.groups[group]);
        share == 0 || share <= limit.left(world, |at| most_counted(world, at))
    })
}

/// For how many of the workload's pods these groups can add room, in whatever order they are asked.
pub fn least_on_sale(world: &World, workload: usize, groups: &[usize]) -> u32 {
    let (specs, cap) = (&world.scenario.groups, world.scenario.settings.limits.max_nodes);
    let in_all = (0..specs.len()).map(|at| most_counted(world, at)).sum();
    let mut allowed = cap.map_or(u32::MAX, |most| most.saturating_sub(in_all));
    for limit in Limit::all(world) {
        let largest = groups.iter().map(|at| limit.share(&specs[*at])).max().unwrap_or(0);
        let left = limit.left(world, |at| most_counted(world, at)).max(0);
        allowed = left.checked_div(largest).map_or(allowed, |nodes| allowed.min(nodes.try_into().unwrap_or(u32::MAX)));
    }
    let (mut free, mut limited) = (0, Vec::new());
    for at in groups {
        let (nodes, room) =
            (specs[*at].max.saturating_sub(world.groups[*at].target), world.room_on_new_node(workload, *at));
        match cap.is_some() || Limit::all(world).any(|limit| limit.share(&specs[*at]) > 0) {
            true => limited.extend((0..nodes).map(|_| room)),
            false => free += nodes * room,
        }
    }
    limited.sort_unstable();
    free + limited.iter().take(allowed as usize).sum::<u32>()
}

/// For how many of the workload's pods there would be room, if every node were well and every group at its limit.
pub fn most_conceivable(world: &World, workload: usize) -> u32 {
    let staying = |at: usize| {
        nodes_in(world, at).filter(|key| !world.has_fallen_short(*key) && !world.is_detached(*key)).count() as u32
    };
    let on_sale = |(at, group): (usize, &Group)| {
        let by_quotas =
            Limit::all(world).filter_map(|limit| limit.left(world, staying).max(0).checked_div(limit.share(group)));
        let nodes =
            by_quotas.fold(i64::from(group.max.max(world.groups[at].target).saturating_sub(staying(at))), i64::min);
        // A listing that hides states shows a dying machine whose Node has gone as one that has yet to join.
        let members = world.groups[at].members.iter().filter(|_| world.scenario.cloud.states == States::Hidden);
        let seeming = members.filter(|key| world.machines[**key].life.is_doomed() && world.node_of(**key).is_none());
        (nodes as u32 + seeming.count() as u32) * world.room_on_new_node(workload, at)
    };
    world.room_but_for_taints(workload) + world.scenario.groups.iter().enumerate().map(on_sale).sum::<u32>()
}
