//! When an unneeded node goes: timers, cooldowns, budgets and parallelism.

use std::collections::BTreeMap;
use std::time::Duration;

use hashbrown::HashSet;

use super::Situation;
use super::allowance::Allowance;
use super::census::Census;
use super::shrink::{Shrinkage, Unneeded};
use super::storage::Turns;
use crate::model::{Fleet, Group, GroupId, Replacement, Timestamp};
use crate::notice::Leaver;
use crate::reason::{Blocker, Cause, Keep};
use crate::settings::Settings;

#[derive(Debug, Default)]
pub(crate) struct Schedule {
    /// The removals to begin now.
    pub due: Vec<Leaver>,
    /// The time until the next timer runs out.
    pub next_in: Option<Duration>,
}

/// Picks the unneeded nodes that go now. The others join `shrinkage.kept`.
pub(crate) fn schedule(shrinkage: &mut Shrinkage, fleet: &Fleet, census: &Census, situation: Situation) -> Schedule {
    let Situation { settings, underway, .. } = situation;
    let cooling: HashSet<&GroupId> =
        fleet.groups.iter().filter(|(_, group)| in_cooldown(group, fleet, situation)).map(|(id, _)| id).collect();
    let mut allowance = Allowance::new(census, situation);
    let mut verdicts = Vec::new();
    let mut due_by_group: BTreeMap<&GroupId, u32> = BTreeMap::new();
    for unneeded in &shrinkage.unneeded {
        let Some(group) = fleet.groups.get(&unneeded.leaver.group) else { continue };
        let is_cooling = cooling.contains(&group.spec.id) && !unneeded.leaver.cause.is_requested();
        let is_surplus =
            !unneeded.needs_drain && unneeded.awaits.is_none() && group.launches.is_surplus(&unneeded.leaver.machine);
        let delay = timer(unneeded, group, situation).or(is_cooling.then_some(Keep::Cooldown)).filter(|_| !is_surplus);
        // Asked here too, so that a group which goes whole does not begin to while a budget keeps a part of it.
        let delay = delay.or_else(|| allowance.objection(&group.spec.id, unneeded.leaver.cause));
        *due_by_group.entry(&group.spec.id).or_default() += u32::from(delay.is_none());
        verdicts.push((unneeded, group, delay));
    }

    // Groups and machines whose removals have failed go last, or one that always fails could take every slot in turn.
    verdicts.sort_by_key(|(unneeded, Group { memory, .. }, _)| {
        (!memory.holds.is_empty(), memory.holds.get(&unneeded.leaver.machine).map(|hold| hold.failures))
    });

    let mut schedule = Schedule::default();
    let mut slots = settings.shrink.max_removals.saturating_sub(underway.active());
    let mut drain_slots = settings.shrink.max_drains.saturating_sub(underway.draining());
    let mut turns = Turns::new(underway);
    for (unneeded, group, delay) in verdicts {
        let id = &group.spec.id;
        let staying = census.groups.get(id).map_or(0, |entry| entry.counts.registered() - entry.counts.leaving);
        let torn = group.options(&settings.group_defaults).all_or_nothing && due_by_group.get(id) != Some(&staying);
        let held_up = underway.held_up(id);
        let may_drain = drain_slots > 0 && !underway.has_delete_in_doubt(id);
        let crowded = slots <= held_up || (unneeded.needs_drain && !may_drain);
        let delay = delay.or_else(|| allowance.objection(id, unneeded.leaver.cause));
        let delay = delay.or_else(|| turns.objection(unneeded.stake).map(Keep::Storage));
        match delay.or(torn.then_some(Keep::RestOfGroup)).or(crowded.then_some(Keep::Parallelism)) {
            Some(keep) => {
                if let Keep::Waiting { left, .. } = keep {
                    schedule.next_in = Some(schedule.next_in.map_or(left, |next| next.min(left)));
                }
                shrinkage
                    .withheld
                    .extend(matches!(keep, Keep::Budget(..) | Keep::GroupBusy(_)).then(|| (id.clone(), keep.clone())));
                shrinkage.kept.insert(unneeded.node.name.clone(), keep);
            }
            None => {
                slots -= 1;
                allowance.take(id, unneeded.leaver.cause);
                turns.take(&unneeded.node.name, unneeded.stake);
                drain_slots -= u32::from(unneeded.needs_drain);
                schedule.due.push(unneeded.leaver.clone());
            }
        }
    }
    schedule
}

fn timer(unneeded: &Unneeded, group: &Group, situation: Situation) -> Option<Keep> {
    let options = group.options(&situation.settings.group_defaults);
    let ready = unneeded.leaver.cause != Cause::Unready;
    let idle_for = group.memory.idle.get(&unneeded.node.uid).map(|since| group.memory.watched.since(*since));
    let left =
        (if ready { options.unneeded_time } else { options.unready_time }).saturating_sub(idle_for.unwrap_or_default());
    let left = if ready { left.max(unneeded.settling_time) } else { left };
    if !left.is_zero() && !unneeded.leaver.cause.is_requested() {
        return Some(Keep::Waiting { left, ready });
    }
    unneeded.awaits.clone().map(|pod| Keep::Blocked(pod, Blocker::RunsToCompletion))
}

/// Whether recent scaling holds back removals from the group. A failed removal holds back only its own node.
pub(crate) fn in_cooldown(group: &Group, fleet: &Fleet, Situation { now, settings, underway }: Situation) -> bool {
    // A replacement's new node looks idle until the old one's pods have moved.
    let is_going_on = |it: &&Replacement| underway.replaced_by(&it.id).is_some_and(|removal| !removal.lingers);
    if fleet.replacements.in_group(&group.spec.id).filter(is_going_on).any(|it| fleet.has_launched_for(it)) {
        return true;
    }
    cooldown_end(group, fleet, settings).is_some_and(|end| now < end)
}

/// When the last scaling action that bears on the group stops holding its removals back. A pool has no such pause.
pub(crate) fn cooldown_end(group: &Group, fleet: &Fleet, settings: &Settings) -> Option<Timestamp> {
    group.pool.is_none().then_some(())?;
    let shrink = &settings.shrink;
    let end = |Group { memory, .. }: &Group| {
        memory
            .grew_at
            .map(|at| at + shrink.delay_after_add)
            .max(memory.shrank_at.map(|at| at + shrink.delay_after_delete))
    };
    if shrink.delays_are_local { end(group) } else { fleet.groups.values().filter_map(end).max() }
}
