//! What earlier failures have against draining a node.

use std::sync::Arc;

use super::is_movable;
use crate::model::{Cluster, Fleet, Group, GroupId, LONG_PAUSE, Node, Pod, Timestamp, marks};
use crate::reason::Keep;

/// Why these pods are not evicted now. A node without such pods may go all the same, and so shows when deletes work.
pub(crate) fn drain_objection(group: &Group, pods: &[Arc<Pod>], now: Timestamp) -> Option<Keep> {
    let backoff = &group.memory.drains;
    let mut tenants = pods.iter().filter(|pod| is_movable(pod));
    match backoff.stop(now) {
        Some(stop) => tenants.next().map(|_| Keep::DeletesFail(stop.message.as_str().into())),
        None if backoff.has_rests() => tenants.find_map(|pod| {
            let workload = pod.workload();
            backoff.rest(&workload, now).map(|until| Keep::EvictedInVain(workload, until))
        }),
        None => None,
    }
}

/// The groups in which an earlier pass has lately drained a node for a delete that failed.
pub(crate) fn stopped_by_earlier_passes<'f>(cluster: &Cluster, fleet: &'f Fleet, now: Timestamp) -> Vec<&'f GroupId> {
    let is_stamped = |node: &&Node| {
        let at = node.annotations.get(marks::DELETE_FAILED).and_then(|stamp| Timestamp::from_rfc3339(stamp));
        at.is_some_and(|at| now.since(at).max(at.since(now)) < LONG_PAUSE)
    };
    cluster.hosts().map(|(_, host)| &host.node).filter(is_stamped).filter_map(|node| fleet.group_of(node)).collect()
}
