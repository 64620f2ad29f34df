//! Takes back the nodes that were bought for a move which is called off.

use crate::model::{Cluster, Fleet, Placed, marks};
use crate::plan::census::Census;
use crate::plan::floors::Floors;
use crate::plan::shrink::group_objections;
use crate::plan::storage::{Stake, Turns};
use crate::plan::{Allowance, Guard, Situation, is_movable, node_objection};
use crate::reason::{Cause, Keep};

/// Whether the node may go now. `None` if it is in use, leaving or gone, or its group needs it for its minimum.
pub(crate) fn unused_newcomer(
    newcomer: &Placed,
    cluster: &Cluster,
    fleet: &Fleet,
    census: &Census,
    situation: Situation,
) -> Option<Result<(), Keep>> {
    let (Situation { settings, underway, .. }, id) = (situation, &newcomer.group);
    let (host, group) = (cluster.find(&newcomer.node)?.1, fleet.groups.get(id)?);
    let is_leaving = host.node.machine.as_ref().is_none_or(|machine| underway.machines.contains(machine));
    let is_claimed = host.node.has_taint(marks::LEAVING_TAINT);
    let is_resting = host.node.machine.as_ref().is_some_and(|machine| group.is_held(machine, situation.now));
    if is_leaving || is_claimed || is_resting || host.pods.iter().any(|pod| is_movable(pod)) {
        return None;
    }
    Floors::new(cluster, fleet, &census.capacity, situation).check(group, &host.node.capacity).ok()?;
    let guard = Guard { cluster, underway };
    let turn = || Turns::new(underway).objection(Stake::in_node(&host.node.name, cluster));
    let objection = (group_objections(group, situation).next())
        .or((!census.healthy).then_some(Keep::ClusterUnhealthy))
        .or_else(|| node_objection(&host.node, id, cluster, fleet))
        .or_else(|| guard.screen(host, settings.shrink.storage).err().or_else(turn).map(Keep::Storage))
        .or_else(|| Allowance::new(census, situation).objection(id, Cause::UnusedSpare))
        .or((underway.active >= settings.shrink.max_removals).then_some(Keep::Parallelism));
    Some(objection.map_or(Ok(()), Err))
}
