//! Runs the timers that a node must outlast before it is removed or moved.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use crate::model::{Fleet, GroupId, GroupMemory, NodeUid, Watched};

/// Picks one kind of timer.
type Timers = fn(&mut GroupMemory) -> &mut BTreeMap<NodeUid, Watched>;

pub(super) const UNNEEDED: Timers = |memory| &mut memory.idle;
pub(super) const MOVABLE: Timers = |memory| &mut memory.movable;

/// Starts the timers of `running`, leaves those of `unjudged`, and drops the others. An unreadable group keeps its own.
pub(super) fn run<'a>(
    timers: Timers,
    running: impl Iterator<Item = (&'a GroupId, &'a NodeUid)> + Clone,
    unjudged: impl IntoIterator<Item = &'a NodeUid>,
    fleet: &mut Fleet,
) {
    let kept: HashSet<_> = running.clone().map(|(_, uid)| uid).chain(unjudged).collect();
    for group in fleet.groups.values_mut().filter(|group| group.current().is_some()) {
        timers(&mut group.memory).retain(|uid, _| kept.contains(uid));
    }
    for (id, uid) in running {
        if let Some(group) = fleet.groups.get_mut(id) {
            let now = group.memory.watched;
            timers(&mut group.memory).entry(uid.clone()).or_insert(now);
        }
    }
}
