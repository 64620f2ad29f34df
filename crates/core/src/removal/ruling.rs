//! Ends a removal that reads cannot settle, on a person's word. Neither way sends anything to the cloud's delete.

use super::case::Case;
use super::end::Cleaning;
use super::{Context, Next, Stage};
use crate::model::{MachineState, Ruling};
use crate::notice::Notice;
use crate::reason::{Stuck, Undone};

/// A verdict counts only once the removal is stuck: until then, evidence is on its way and a call may still land.
pub(super) fn follow(case: &mut Case, cx: &mut Context) -> Option<Next> {
    case.stuck.as_ref().filter(|why| Stuck::awaits_a_verdict(why))?;
    let ruling = cx.fleet.requests.ruling(&case.progress.id, case.node.as_ref())?;
    // The last reading counts even if later ones fail: the delete may have landed since the person looked.
    let reading = cx.fleet.groups.get(&case.progress.group).and_then(|group| group.reading.as_ref());
    let state = reading.and_then(|reading| reading.members.get(&case.progress.machine));
    let host = case.node.as_ref().and_then(|node| cx.cluster.find(node));
    let is_belied = match ruling {
        Ruling::Alive => state == Some(&MachineState::Deleting),
        Ruling::Gone => host.is_some_and(|(_, host)| host.node.conditions.ready),
    };
    if is_belied || !cx.instructions.are_recent(cx.now, cx.cluster) {
        return None;
    }
    cx.out.tell(Notice::Resolved { leaver: case.leaver(), is_gone: ruling == Ruling::Gone });
    if let Some(memory) = cx.fleet.groups.get_mut(&case.progress.group).map(|group| &mut group.memory) {
        // A surplus that the person has explained must not be taken for this delete landing late.
        memory.abandoned.remove(&case.progress.machine);
        // Listed with no Node, it would pass for a machine that never joined.
        memory.written_off.extend((ruling == Ruling::Gone).then(|| case.progress.machine.clone()));
    }
    Some(match ruling {
        Ruling::Gone => Next::Go(Stage::Cleaning(Cleaning::new(cx.now))),
        Ruling::Alive => {
            case.restore_size(cx);
            Next::Undo(Undone::RuledAlive)
        }
    })
}
