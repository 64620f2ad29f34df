//! What has come of a replacement's launches, and which of its nodes may go again once it is called off.

use super::census::{Census, GroupCensus, NodeState};
use super::floors::Floors;
use super::reap::{ReapContext, brake_on};
use super::shrink::group_objections;
use super::storage::{Stake, Turns};
use super::{Allowance, Guard, Hints, Situation, is_movable, node_objection};
use crate::model::{Cluster, Group, GroupId, Host, LaunchState, Node, ReapClass, Replacement, marks};
use crate::notice::Leaver;
use crate::reason::{Cause, Keep};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Delivery {
    Usable,
    Awaited,
    /// This group has not delivered, and is not expected to.
    Failed(GroupId),
}

pub(crate) fn delivery(
    replacement: &Replacement,
    cluster: &Cluster,
    census: &Census,
    reap_cx: ReapContext,
) -> Delivery {
    let from = |(id, count): (GroupId, u32)| {
        let group = reap_cx.fleet.groups.get(&id).filter(|group| group.selected);
        let launches = group.into_iter().flat_map(|group| group.launches.of(&replacement.id));
        let of_launch = |state: &LaunchState| match state {
            LaunchState::Overdue | LaunchState::Failed { .. } => Delivery::Failed(id.clone()),
            LaunchState::Joined { machine } => match cluster.nodes_of(machine).next() {
                Some(node) if is_fit(node, cluster, census, reap_cx) => Delivery::Usable,
                Some(node) if !is_in_service(state_of(node, cluster, census, reap_cx)) => Delivery::Failed(id.clone()),
                _ => Delivery::Awaited,
            },
            _ => Delivery::Awaited,
        };
        let each = Vec::from_iter(launches.map(|launch| of_launch(&launch.state)));
        if each.len() < count as usize { Some(Delivery::Failed(id)) } else { each.into_iter().max() }
    };
    replacement.purchases().into_iter().filter_map(from).max().unwrap_or(Delivery::Usable)
}

/// Whether pods can use the node, and nothing that the reaper looks for ails it.
pub(crate) fn is_fit(node: &Node, cluster: &Cluster, census: &Census, reap_cx: ReapContext) -> bool {
    let is_sick = reap_cx.is_unhealthy(node) || reap_cx.fits(ReapClass::Tainted, node);
    state_of(node, cluster, census, reap_cx) == Some(NodeState::Ready) && !node.cordoned && !is_sick
}

fn is_in_service(state: Option<NodeState>) -> bool {
    matches!(state, Some(NodeState::Ready | NodeState::Starting { .. }))
}

fn state_of(node: &Node, cluster: &Cluster, census: &Census, reap_cx: ReapContext) -> Option<NodeState> {
    let (slot, entry) = (cluster.find(&node.reference())?.0, census.groups.get(reap_cx.fleet.group_of(node)?)?);
    entry.nodes.iter().find(|(held, _)| *held == slot).map(|(_, state)| *state)
}

/// The group's machines that are asked for and have never been Ready.
pub(crate) fn arriving(group: &Group, entry: &GroupCensus, cluster: &Cluster, reap_cx: ReapContext) -> u32 {
    let nodes = entry.nodes.iter().filter_map(|(slot, _)| cluster.host(*slot));
    group.launches.count(LaunchState::is_awaited) + nodes.filter(|host| reap_cx.is_booting(&host.node)).count() as u32
}

/// The nodes of a replacement that is called off, as far as no pod uses them.
#[derive(Clone, Debug)]
pub(crate) enum Unused {
    MayGo(Leaver),
    /// One has yet to join, or cannot go now.
    Awaited,
    None,
}

pub(crate) fn unused_nodes(
    replacement: &Replacement,
    cluster: &Cluster,
    census: &Census,
    hints: &Hints,
    reap_cx: ReapContext,
    situation: Situation,
) -> Unused {
    let mut unused = Unused::None;
    for (group, launch) in reap_cx.fleet.launches_of(replacement) {
        let id = &group.spec.id;
        let node = launch.state.machine().and_then(|machine| cluster.nodes_of(machine).next());
        let Some((host, machine)) = node.and_then(|node| cluster.host_named(&node.name)).zip(launch.state.machine())
        else {
            unused = if launch.state.is_awaited() { Unused::Awaited } else { unused };
            continue;
        };
        let is_taken = situation.underway.has(machine) || host.node.has_taint(marks::LEAVING_TAINT);
        let is_needed =
            Floors::new(cluster, reap_cx.fleet, &census.capacity, situation).check(group, &host.node.capacity).is_err();
        if is_taken || is_needed || group.is_held(machine, situation.now) || host.pods.iter().any(|pod| is_movable(pod))
        {
            continue;
        }
        // Pods that are waiting, or that a drain has evicted, may be about to use it.
        let is_wanted = hints.groups().any(|hinted| hinted == id) || situation.underway.moving().next().is_some();
        let is_exempt = replacement.old_machine().is_some()
            && (reap_cx.exemption(ReapClass::Tainted, &host.node, &host.pods).is_some()
                || brake_on(&reap_cx.node_health.brakes, id, Some(&host.node)).is_some());
        if !is_wanted && !is_exempt && objection(host, group, cluster, census, reap_cx, situation).is_none() {
            let (node, cause) = (Some(host.node.reference()), Cause::UnusedSpare);
            return Unused::MayGo(Leaver { group: id.clone(), machine: machine.clone(), node, cause });
        }
        unused = Unused::Awaited;
    }
    unused
}

/// We added the node, so it goes again even with scale-down turned off.
fn objection(
    host: &Host,
    group: &Group,
    cluster: &Cluster,
    census: &Census,
    reap_cx: ReapContext,
    at: Situation,
) -> Option<Keep> {
    let (Situation { settings, underway, .. }, id) = (at, &group.spec.id);
    let turn = || Turns::new(underway).objection(Stake::in_node(&host.node.name, cluster));
    (group_objections(group, at).find(|keep| *keep != Keep::ShrinkingOff))
        .or((!census.healthy).then_some(Keep::ClusterUnhealthy))
        .or_else(|| node_objection(&host.node, id, cluster, reap_cx.fleet))
        .or_else(|| {
            Guard { cluster, underway }.screen(host, settings.shrink.storage).err().or_else(turn).map(Keep::Storage)
        })
        .or_else(|| Allowance::new(census, at).objection(id, Cause::UnusedSpare))
        .or((underway.active() >= settings.shrink.max_removals).then_some(Keep::Parallelism))
}
