//! Takes back the machine that was added for a reap which turned out to be needless.

use super::{Exam, brake_on, lasting_size};
use crate::model::{Class, Cluster, Group, Host, Timestamp, marks};
use crate::notice::Leaver;
use crate::plan::census::{Census, NodeState};
use crate::plan::demand::is_movable;
use crate::plan::storage::Stake;
use crate::plan::{Allowance, Guard, Situation, Underway, node_objection};
use crate::reason::Cause;

/// Whether the group still has such a machine, and its time to come up is not over.
pub(crate) fn has_unused_spare(group: &Group, now: Timestamp, underway: &Underway) -> bool {
    group.unused_spare.is_some_and(|spare| now < spare.until && lasting_size(group, underway) >= spare.size)
}

/// For each group that has one, a node that was born since the reap began and has taken no pod.
pub(crate) fn unused_spares(cluster: &Cluster, census: &Census, exam: Exam, situation: Situation) -> Vec<Leaver> {
    let Situation { now, settings, underway } = situation;
    let mut allowance = Allowance::new(census, situation);
    let mut found = Vec::new();
    for (id, entry) in &census.groups {
        let group = exam.fleet.groups.get(id).filter(|group| has_unused_spare(group, now, underway));
        let Some(spare) = group.and_then(|group| group.unused_spare) else { continue };
        let may_go = |host @ Host { node, pods, .. }: &&Host| {
            node.created > spare.born_after
                && !pods.iter().any(|pod| is_movable(pod))
                && node.machine.as_ref().is_some_and(|machine| !underway.machines.contains(machine))
                && !node.has_taint(marks::LEAVING_TAINT)
                && node_objection(node, id, cluster, exam.fleet).is_none()
                && exam.exemption(Class::Tainted, node, pods).is_none()
                && brake_on(&exam.vitals.brakes, id, Some(node)).is_none()
                && Guard { cluster, underway }.screen(host, settings.shrink.storage).is_ok()
                && matches!(Stake::in_node(&node.name, cluster), Stake::Nothing | Stake::Room)
        };
        let ready = entry.nodes.iter().filter(|(_, state)| *state == NodeState::Ready);
        let host = ready.filter_map(|(slot, _)| cluster.host(*slot)).find(may_go);
        let cause = Cause::UnusedSpare;
        let Some(Host { node, .. }) = host.filter(|_| allowance.objection(id, cause).is_none()) else { continue };
        allowance.take(id, cause);
        let leaver = |machine| Leaver { group: id.clone(), machine, node: Some(node.reference()), cause };
        found.extend(node.machine.clone().map(leaver));
    }
    found
}
