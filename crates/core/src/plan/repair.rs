//! What to do about capacity that never came, machines that never joined, and groups below their minimum.

use super::census::Census;
use super::identity::{Strangers, machine_objection};
use super::{Order, Situation};
use crate::model::{
    Capabilities, Cluster, Fleet, Group, LaunchState, MachineId, MachineState, ReplacementStage, Timestamp, Watched,
};
use crate::notice::{Leaver, Notice};
use crate::reason::{Cause, GrowCause, Keep};

#[derive(Debug, Default)]
pub(crate) struct Repairs {
    pub orders: Vec<Order>,
    /// The machines with no Node to remove. One that its group's minimum needs comes with how it is replaced.
    pub unregistered: Vec<(Leaver, Option<ReplacementStage>)>,
    /// What is wrong for as long as it is repeated.
    pub standing: Vec<Notice>,
}

pub(crate) fn repair(
    cluster: &Cluster,
    fleet: &Fleet,
    census: &Census,
    capabilities: Capabilities,
    at: Situation,
) -> Repairs {
    let mut repairs = Repairs::default();
    let strangers = Strangers::among(cluster, census.unlisted.iter().copied(), fleet);
    for (id, group) in census.groups.keys().filter_map(|id| Some((id, fleet.groups.get(id)?))) {
        repairs.standing.extend(alarms(group, at.now));
        let Some(reading) = group.current() else { continue };
        let mut order = propose_unregistered(group, fleet, &strangers, capabilities, at, &mut repairs)
            .or_else(|| reach_minimum(group, at))
            .or_else(|| give_back(group, capabilities, at.now, &mut repairs));
        if let Some(rollout) = reading.rollout.clone()
            && order.take().is_some()
        {
            repairs.standing.push(Notice::RepairWaits { group: id.clone(), rollout });
        }
        let is_free = !group.is_resizing() && !group.is_frozen() && !group.is_busy(at.now);
        repairs.orders.extend(order.filter(|_| is_free && !at.underway.size_is_unknowable(id)));
    }
    repairs
}

/// Why the group's removals have stopped.
fn alarms(group: &Group, now: Timestamp) -> impl Iterator<Item = Notice> {
    let (id, memory) = (|| group.spec.id.clone(), &group.memory);
    let halted = memory.halt.clone().map(|halt| Notice::RemovalsHalted { group: id(), halt });
    let stopped =
        memory.drains.stop(now).map(|stop| Notice::DrainsStopped { group: id(), error: stop.message.clone() });
    halted.into_iter().chain(stopped)
}

/// Proposes the removal of machines that were given up. At the group's minimum, it may order a replacement first.
fn propose_unregistered(
    group: &Group,
    fleet: &Fleet,
    strangers: &Strangers,
    capabilities: Capabilities,
    Situation { now, settings, underway }: Situation,
    repairs: &mut Repairs,
) -> Option<Order> {
    let (id, reading) = (&group.spec.id, group.current()?);
    let mut above_minimum = underway.lasting_size(group).saturating_sub(group.spec.min);
    let mut replacements = 0;
    let is_free = |machine: &MachineId| !underway.has(machine) && !group.is_held(machine, now);
    for launch in group.launches.iter() {
        let LaunchState::Failed { machine, since } = &launch.state else { continue };
        // With no ledger from a predecessor, a delete of a machine that was there from the start may still be in flight.
        let is_inherited =
            *since == Watched::default() && group.memory.watched.since(*since) <= settings.inherited_window();
        if is_inherited || !is_free(machine) {
            continue;
        }
        if let Some(why) = machine_objection(group, machine) {
            repairs.standing.push(match why {
                Keep::Rollout(rollout) => Notice::RepairWaits { group: id.clone(), rollout },
                why => Notice::RemovalsWait { group: id.clone(), why },
            });
            continue;
        }
        let failed = matches!(reading.members.get(machine), Some(MachineState::Failed(_)));
        if !failed && strangers.may_be(machine) {
            repairs.standing.push(Notice::UnregisteredInDoubt { group: id.clone(), machine: machine.clone() });
            continue;
        }
        let forced = settings.grow.replace_unjoined_at_minimum && may_replace(group, now);
        let cause = if failed { Cause::LaunchFailed } else { Cause::NeverJoined };
        let leaver = Leaver { group: id.clone(), machine: machine.clone(), node: None, cause };
        if above_minimum > 0 {
            above_minimum -= 1;
            repairs.unregistered.push((leaver, None));
        } else if forced && capabilities.can_replace && !failed {
            repairs.unregistered.push((leaver, Some(ReplacementStage::InPlace)));
        } else if forced && group.size() >= group.spec.max {
            repairs
                .unregistered
                .push((leaver, Some(ReplacementStage::RemovingFirst { base_size: fleet.base_size(group) })));
        } else if forced {
            replacements += 1;
        } else if !settings.grow.replace_unjoined_at_minimum {
            repairs.standing.push(Notice::UnregisteredAtMinimum { group: id.clone(), machine: machine.clone() });
        }
    }
    let to = group.size().saturating_add(replacements).min(group.spec.max);
    (to > group.size()).then(|| Order::new(group, to, Some(GrowCause::Replacement)))
}

/// The first machine that never joins is replaced at once. Later ones wait out the group's backoff.
fn may_replace(group: &Group, now: Timestamp) -> bool {
    group.active_backoff(now).is_none_or(|backoff| backoff.failures == 1 && backoff.code == "timeout")
}

fn reach_minimum(group: &Group, Situation { now, settings, .. }: Situation) -> Option<Order> {
    let to = group.spec.min.min(group.spec.max);
    let is_due = settings.grow.enforce_minimum && group.active_backoff(now).is_none() && group.size() < to;
    is_due.then(|| Order::new(group, to, Some(GrowCause::Minimum)))
}

/// Whether a lower size cannot cost a working machine: the provider promises that, or the group has none to lose.
pub(crate) fn can_give_back(group: &Group, capabilities: Capabilities) -> bool {
    let is_empty = || group.current().is_some_and(|it| !it.members.values().any(MachineState::fills_a_place));
    capabilities.cancels_safely || (capabilities.lists_all && is_empty())
}

fn give_back(group: &Group, capabilities: Capabilities, now: Timestamp, repairs: &mut Repairs) -> Option<Order> {
    let to = group.size().saturating_sub(group.launches.overdue()).max(group.spec.min);
    if to >= group.size() {
        return None;
    }
    if !can_give_back(group, capabilities) {
        let why =
            "a lower size could make the cloud destroy a working machine, if another arrives meanwhile".to_owned();
        repairs.standing.push(Notice::CapacityNotReturned { group: group.spec.id.clone(), why });
        return None;
    }
    let is_resting = group.memory.give_back_pause.as_ref().is_some_and(|pause| now < pause.until);
    (!is_resting).then(|| Order::new(group, to, None))
}
