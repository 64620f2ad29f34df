//! Everything that keeps one node, by the same checks that a plan stops at the first of.

use super::floors::Floors;
use super::mover::Mover;
use super::schedule::in_cooldown;
use super::shrink::{group_objections, objections};
use super::utilization::Utilization;
use super::{Situation, closed_window, is_movable, is_ready};
use crate::model::{Cluster, Fleet, NodeRef, Resources};
use crate::reason::{Cause, Keep};

/// `capacity` is that of the whole cluster.
pub(crate) fn obstacles(
    node: &NodeRef,
    cluster: &mut Cluster,
    fleet: &Fleet,
    capacity: &Resources,
    situation: Situation,
) -> Vec<Keep> {
    let Some((slot, host)) = cluster.find(node) else { return Vec::new() };
    let Some(group) = fleet.group_of(&host.node).and_then(|id| fleet.groups.get(id)) else {
        return vec![Keep::NotOurs];
    };
    let Situation { now, settings, .. } = situation;
    let (ready, is_asked) =
        (is_ready(&host.node, &settings.health, fleet.gpu_label.as_ref()), fleet.requests.asks_for(&host.node, false));
    let utilization = Utilization::in_group(host, Some(group), cluster, fleet, situation);
    let cause = Cause::of_shrinking(is_asked, ready, host.pods.iter().any(|pod| is_movable(pod)));

    let mut keeps: Vec<Keep> =
        group_objections(group, situation).filter(|keep| !is_asked || keep.binds_people()).collect();
    keeps.extend(objections(host, (ready, utilization), group, cluster, fleet, situation));
    keeps.extend(Floors::new(cluster, fleet, capacity, situation).check(group, &host.node.capacity).err());
    let pods = host.pods.clone();
    keeps.extend(Mover::new(cluster, situation).obstacles(slot, &node.name, &pods));
    keeps.extend(closed_window(settings, group, cause, now));
    let is_timed = !is_asked && group.memory.idle.contains_key(&node.uid);
    keeps.extend((is_timed && in_cooldown(group, fleet, situation)).then_some(Keep::Cooldown));
    keeps
}
