//! Notices that a removal has hit another machine than the one that it named, and halts its group.

use super::Context;
use super::case::Case;
use crate::model::{Halt, MachineId, MachineState};
use crate::notice::Notice;

/// Bounds the record. A name is part of many others in a large group, and the shortest are the likeliest to be taken.
const MAX_LOOKALIKES: usize = 16;

/// The other members whose Nodes are Ready, and have a name that holds this one's or is part of it.
pub(super) fn lookalikes(case: &Case, cx: &Context) -> Vec<MachineId> {
    let reading = cx.fleet.groups.get(&case.progress.group).and_then(|group| group.current());
    let Some((reading, ours)) = reading.zip(case.node.as_ref()).filter(|_| cx.capabilities.may_confuse_names) else {
        return Vec::new();
    };
    let ours = ours.name.as_str();
    let others = reading.members.keys().filter(|it| **it != case.progress.machine && !cx.underway.is_doomed(it));
    let named = others.flat_map(|machine| {
        let ready = cx.cluster.nodes_of(machine).filter(|node| node.conditions.ready);
        ready.map(move |node| (node.name.as_str(), machine))
    });
    let mut alike: Vec<_> = named.filter(|(name, _)| name.contains(ours) || ours.contains(name)).collect();
    alike.sort_by_key(|(name, _)| name.len());
    alike.into_iter().take(MAX_LOOKALIKES).map(|(_, machine)| machine.clone()).collect()
}

/// Halts the group if a lookalike has lost its Node and runs on.
pub(super) fn watch_lookalikes(case: &mut Case, cx: &mut Context) {
    let Some(reading) = cx.fleet.groups.get(&case.progress.group).and_then(|group| group.current()) else { return };
    // One that we have deleted ourselves may lose its Node at any time, and a namesake may follow it.
    case.progress.lookalikes.retain(|machine| {
        reading.members.get(machine) == Some(&MachineState::Running) && !cx.underway.is_doomed(machine)
    });
    let mut uncalled = case.progress.lookalikes.iter().filter(|machine| !cx.underway.is_called(machine));
    let taken = uncalled.find(|machine| !cx.cluster.has_node_of(machine));
    if let Some(taken) = taken.cloned() {
        halt(taken, case, cx);
    }
}

pub(super) fn halt(taken: MachineId, case: &mut Case, cx: &mut Context) {
    let Some(group) = cx.fleet.groups.get_mut(&case.progress.group) else { return };
    if !std::mem::replace(&mut case.has_halted, true) {
        let halt = Halt { removal: case.progress.id.clone(), meant: case.progress.machine.clone(), taken };
        let halt = group.memory.halt.get_or_insert(halt).clone();
        cx.out.remind(Notice::RemovalsHalted { group: group.spec.id.clone(), halt });
        cx.ledger.touch();
    }
}
