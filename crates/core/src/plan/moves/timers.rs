//! When a move that was found may begin.

use std::time::Duration;

use hashbrown::HashSet;

use super::Prospects;
use crate::model::{Fleet, Placed, Swap};
use crate::plan::{Situation, closed_window, in_cooldown};
use crate::reason::{Cause, Keep};

/// Starts the timers of the nodes that some move would replace, and drops the others.
pub(crate) fn run_timers(prospects: &Prospects, fleet: &mut Fleet) {
    let leavers = || prospects.offers.values().flat_map(|swap| &swap.leavers);
    // A successor's first round has yet to reach the nodes whose timers it has inherited.
    let uids: HashSet<_> = leavers().chain(&prospects.queue).map(|leaver| &leaver.node.uid).collect();
    for group in fleet.groups.values_mut().filter(|group| group.current().is_some()) {
        group.memory.movable.retain(|uid, _| uids.contains(uid));
    }
    for Placed { group, node } in leavers() {
        if let Some(memory) = fleet.groups.get_mut(group).map(|group| &mut group.memory) {
            memory.movable.entry(node.uid.clone()).or_insert(memory.watched);
        }
    }
}

/// What the move waits for, if only time stands in its way.
pub(crate) fn delay(swap: &Swap, fleet: &Fleet, situation: Situation) -> Option<Keep> {
    let groups = || swap.leavers.iter().filter_map(|it| Some((fleet.groups.get(&it.group)?, &it.node.uid)));
    let left = groups().map(|(group, uid)| {
        let since = group.memory.movable.get(uid).map(|since| group.memory.watched.since(*since));
        group.options(&situation.settings.group_defaults).unneeded_time.saturating_sub(since.unwrap_or_default())
    });
    let waiting = left.max().filter(|left| *left > Duration::ZERO).map(|left| Keep::Waiting { left, ready: true });
    let Situation { now, settings, .. } = situation;
    let closed = groups().find_map(|(group, _)| closed_window(settings, &group.spec.id, Cause::Consolidated, now));
    closed
        .or(waiting)
        .or_else(|| groups().any(|(group, _)| in_cooldown(group, fleet, situation)).then_some(Keep::Cooldown))
}
