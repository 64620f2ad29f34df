//! Follows what was asked for until it joins, and deals with what never does.

use std::time::Duration;

use super::census::Census;
use super::identity::{Strangers, machine_objection};
use super::{Order, Situation, Underway};
use crate::model::{
    Absentee, Aftermath, Backoff, Cluster, Fleet, Group, LaunchError, MachineId, MachineState, Manners, Span, Text,
    Timestamp, Unfilled, Watched,
};
use crate::notice::{Leaver, Notice};
use crate::reason::{Cause, GrowCause, Keep};
use crate::settings::GrowSettings;

/// Upstream's bound on a message in the status ConfigMap.
const MAX_MESSAGE_BYTES: usize = 500;
/// How long a delete that was given up is watched for, and a spent hold is remembered so that it can double.
const MEMORY: Duration = Duration::from_secs(3 * 3600);

#[derive(Debug, Default)]
pub(crate) struct Repairs {
    pub orders: Vec<Order>,
    pub duds: Vec<(Leaver, Aftermath)>,
    /// What just happened.
    pub notices: Vec<Notice>,
    /// What is wrong for as long as it is repeated.
    pub standing: Vec<Notice>,
}

/// Advances each group's timers, fills in what the census awaits, and proposes repairs.
pub(crate) fn repair(
    cluster: &Cluster,
    fleet: &mut Fleet,
    census: &mut Census,
    manners: Manners,
    situation: Situation,
) -> Repairs {
    let mut repairs = Repairs::default();
    let strangers = Strangers::among(cluster, census.unlisted.iter().copied(), fleet);
    for (id, entry) in &mut census.groups {
        let Some(group) = fleet.groups.get_mut(id) else { continue };
        forget_old(group, situation);
        follow_alarms(group, situation.now, &mut repairs);
        if group.current().is_some() {
            // A listing may leave out a machine that is plainly there. That is not capacity to wait for, or to give back.
            let omitted = entry.nodes.iter().filter_map(|(slot, _)| cluster.host(*slot)).filter(|host| {
                let followed = host.node.machine.as_ref().is_some_and(|id| situation.underway.doomed.contains(id));
                host.node.conditions.ready && !followed && group.memory.departed.contains(&host.node.uid)
            });
            let omitted = if manners.lists_all { 0 } else { omitted.count() as i64 };
            if let Some(node) = entry.failed_start.as_ref().filter(|_| group.raised_at().is_some()) {
                let message = format!("node {node} joined and did not become usable");
                repairs.notices.push(back_off(group, situation.now, &situation.settings.grow, "timeout", &message, 1));
            }
            follow_absentees(group, cluster, situation, &mut repairs);
            follow_unfilled(group, omitted, situation, &mut repairs);
            let mut order = propose_duds(group, &strangers, manners, situation, &mut repairs)
                .or_else(|| reach_minimum(group, situation))
                .or_else(|| give_back(group, manners, situation, &mut repairs));
            if let Some(rollout) = group.current().and_then(|reading| reading.rollout.clone())
                && order.take().is_some()
            {
                repairs.standing.push(Notice::RepairWaits { group: id.clone(), rollout });
            }
            let is_free = group.memory.resize.is_none() && !group.is_frozen() && group.busy_until <= situation.now;
            repairs.orders.extend(order.filter(|_| is_free && !situation.underway.unsettled.contains(id)));
        }
        let given_up = group.memory.absentees.values().filter(|absentee| absentee.given_up).count() as u32;
        entry.counts.long_unregistered = given_up;
        entry.counts.unregistered = group.memory.absentees.len() as u32 - given_up;
        census.counts.long_unregistered += entry.counts.long_unregistered;
        census.counts.unregistered += entry.counts.unregistered;
        entry.awaited = awaited(group, entry.counts.unregistered, situation);
    }
    repairs
}

fn awaited(group: &Group, unregistered: u32, situation: Situation) -> u32 {
    // The timers of a group that cannot be read stand still, so its promises are bounded here.
    let patience = group.options(&situation.settings.group_defaults).max_provision_time;
    let last_word = group.reading.as_ref().map(|reading| reading.as_of).or(group.raised_at());
    let credible = group.current().is_some() || last_word.is_some_and(|at| situation.now.since(at) <= patience);
    let unfilled = group.memory.unfilled.iter().filter(|batch| !batch.given_up).map(|batch| batch.count);
    let ordered = match (&group.reading, &group.memory.resize) {
        (None, Some(resize)) => resize.to.saturating_sub(resize.from),
        _ => group.size() - group.settled_size(),
    };
    if credible { unfilled.fold(unregistered.saturating_add(ordered), u32::saturating_add) } else { 0 }
}

fn forget_old(group: &mut Group, Situation { now, settings, .. }: Situation) {
    let memory = &mut group.memory;
    // A listing that is short of the size may only have left the machine out.
    if let Some(reading) = group.reading.as_ref().filter(|reading| reading.gap(|_| false) <= 0) {
        memory.written_off.retain(|machine| reading.members.contains_key(machine));
    }
    memory
        .backoff
        .take_if(|backoff| now >= backoff.until && now.since(backoff.failed_at) > settings.grow.backoff_memory);
    memory.drains.forget_old(now);
    memory.holds.retain(|_, hold| now.since(hold.until) < MEMORY);
    memory.abandoned.retain(|_, since| now.since(*since) < MEMORY);
}

/// Repeats the alarms of a group whose removals have stopped.
fn follow_alarms(group: &Group, now: Timestamp, repairs: &mut Repairs) {
    let (id, memory) = (|| group.spec.id.clone(), &group.memory);
    let halted = memory.halt.clone().map(|halt| Notice::RemovalsHalted { group: id(), halt });
    let stopped =
        memory.drains.stop(now).map(|stop| Notice::DrainsStopped { group: id(), error: stop.message.clone() });
    repairs.standing.extend(halted.into_iter().chain(stopped));
}

/// Rests a group that failed to deliver so many machines. A failure during the rest does not prolong it.
pub(crate) fn back_off(
    group: &mut Group,
    now: Timestamp,
    settings: &GrowSettings,
    code: &str,
    message: &str,
    machines: u32,
) -> Notice {
    let code = Text::from(&code[..code.floor_char_boundary(MAX_MESSAGE_BYTES)]);
    if group.active_backoff(now).is_some() {
        return Notice::MoreMachinesFailed { group: group.spec.id.clone(), code, machines };
    }
    let message = message[..message.floor_char_boundary(MAX_MESSAGE_BYTES)].to_owned();
    let backoff = Backoff::after(group.memory.backoff.as_ref(), now, settings.first_backoff, settings.longest_backoff);
    let pause = backoff.until.since(now);
    group.memory.backoff = Some(Backoff { code: code.clone(), message: message.clone(), ..backoff });
    Notice::GrowthFailed { group: group.spec.id.clone(), code, message, machines, pause }
}

/// Times the members that have no Node, and gives up on those that failed or took too long.
fn follow_absentees(group: &mut Group, cluster: &Cluster, situation: Situation, repairs: &mut Repairs) {
    let patience = group.options(&situation.settings.group_defaults).max_provision_time;
    let watched = group.memory.watched;
    let known = std::mem::take(&mut group.memory.absentees);
    let mut failures = Vec::new();
    for (machine, state) in group.reading.iter().flat_map(|reading| &reading.members) {
        let fills_a_place = state.fills_a_place() && !situation.underway.doomed.contains(machine);
        if !fills_a_place || cluster.has_node_of(machine) {
            continue;
        }
        let before = known.get(machine).copied().unwrap_or(Absentee { since: watched, given_up: false });
        let fault = match state {
            MachineState::Failed(error) => Some((error.code.clone(), error.message.clone())),
            _ if watched.since(before.since) > patience => {
                Some(("timeout".into(), format!("machine {machine} did not join within {}", Span(patience))))
            }
            _ => None,
        };
        group.memory.absentees.insert(machine.clone(), Absentee { given_up: fault.is_some(), ..before });
        failures.extend(fault.filter(|_| !before.given_up));
    }
    if let Some((code, message)) = failures.first() {
        let machines = failures.len() as u32;
        repairs.notices.push(back_off(group, situation.now, &situation.settings.grow, code, message, machines));
    }
}

/// Times the capacity that the group aims for and does not list, oldest first.
fn follow_unfilled(group: &mut Group, omitted: i64, situation: Situation, repairs: &mut Repairs) {
    let Some(reading) = &group.reading else { return };
    let launch_error = reading.launch_error.clone().filter(|_| Some(reading.as_of) >= group.raised_at());
    let unseen_change = i64::from(group.settled_size()) - i64::from(reading.target);
    let Underway { uncut, .. } = situation.underway;
    let gap = reading.gap(|machine| situation.underway.is_cut(machine)) + unseen_change - omitted;
    let gap = u32::try_from(gap.max(0)).unwrap_or(u32::MAX);
    let patience = group.options(&situation.settings.group_defaults).max_provision_time;
    let awaited = group
        .memory
        .unfilled
        .iter()
        .filter(|batch| !batch.given_up)
        .map(|batch| batch.count)
        .fold(0, u32::saturating_add);
    let size = group.settled_size();
    let shrank_by_itself = group.last_size.replace(size) > Some(size) && !uncut.contains_key(&group.spec.id);
    if shrank_by_itself && gap < awaited {
        let message = format!("the size went back to {size} before the machines asked for had appeared");
        repairs.notices.push(back_off(
            group,
            situation.now,
            &situation.settings.grow,
            "cloudProviderError",
            &message,
            awaited - gap,
        ));
    }
    let (batches, watched) = (&mut group.memory.unfilled, group.memory.watched);

    let mut unexplained = gap;
    for batch in batches.iter_mut().rev() {
        batch.count = batch.count.min(unexplained);
        unexplained -= batch.count;
    }
    batches.push(Unfilled { count: unexplained, since: watched, given_up: false });
    batches.retain(|batch| batch.count > 0);

    let mut overdue = 0;
    let is_hopeless = |batch: &Unfilled| launch_error.is_some() || watched.since(batch.since) > patience;
    for batch in batches.iter_mut().filter(|batch| !batch.given_up && is_hopeless(batch)) {
        batch.given_up = true;
        overdue += batch.count;
    }
    if overdue > 0 {
        let LaunchError { code, message } = launch_error.unwrap_or_else(|| LaunchError {
            code: "timeout".into(),
            message: format!("{overdue} of the machines asked for did not appear within {}", Span(patience)),
        });
        repairs.notices.push(back_off(group, situation.now, &situation.settings.grow, &code, &message, overdue));
    }
}

/// Proposes the removal of machines that were given up. At the group's minimum, it may order a replacement first.
fn propose_duds(
    group: &Group,
    strangers: &Strangers,
    manners: Manners,
    situation: Situation,
    repairs: &mut Repairs,
) -> Option<Order> {
    let Situation { now, settings, underway } = situation;
    let (id, reading) = (&group.spec.id, group.current()?);
    let uncut = underway.uncut.get(id).copied().unwrap_or(0);
    let mut spare = group.settled_size().saturating_sub(uncut).saturating_sub(group.spec.min);
    let mut replacements = 0;
    let is_free = |machine: &MachineId| !underway.machines.contains(machine) && !group.is_held(machine, now);
    for (machine, absentee) in group.memory.absentees.iter().filter(|(id, absentee)| absentee.given_up && is_free(id)) {
        // With no ledger from a predecessor, a delete of a machine that was there from the start may still be in flight.
        let inherited = absentee.since == Watched::default();
        if inherited && group.memory.watched.since(absentee.since) <= settings.inherited_window() {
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
            repairs.standing.push(Notice::DudInDoubt { group: id.clone(), machine: machine.clone() });
            continue;
        }
        let forced = settings.grow.replace_unjoined_at_minimum && may_replace(group, now);
        let cause = if failed { Cause::LaunchFailed } else { Cause::NeverJoined };
        let dud = Leaver { group: id.clone(), machine: machine.clone(), node: None, cause };
        if spare == 0 && forced && manners.can_replace && !failed {
            repairs.duds.push((dud, Aftermath::Replace));
        } else if spare > 0 || (forced && group.size() >= group.spec.max) {
            spare = spare.saturating_sub(1);
            repairs.duds.push((dud, Aftermath::Shrink));
        } else if forced {
            replacements += 1;
        } else if !settings.grow.replace_unjoined_at_minimum {
            repairs.standing.push(Notice::DudAtMinimum { group: id.clone(), machine: machine.clone() });
        }
    }
    let to = group.size().saturating_add(replacements).min(group.spec.max);
    (to > group.size()).then(|| Order::new(group, to, Some(GrowCause::Replacement)))
}

/// The first dud is replaced at once. Later ones wait out the group's backoff.
fn may_replace(group: &Group, now: Timestamp) -> bool {
    group.active_backoff(now).is_none_or(|backoff| backoff.failures == 1 && backoff.code == "timeout")
}

fn reach_minimum(group: &mut Group, Situation { now, settings, .. }: Situation) -> Option<Order> {
    group.memory.owes_refill &= group.settled_size() < group.spec.min;
    let refill = group.memory.owes_refill && may_replace(group, now);
    let enforce = settings.grow.enforce_minimum && group.active_backoff(now).is_none();
    let to = group.spec.min.min(group.spec.max);
    ((refill || enforce) && group.size() < to).then(|| Order::new(group, to, Some(GrowCause::Minimum)))
}

fn give_back(group: &Group, manners: Manners, situation: Situation, repairs: &mut Repairs) -> Option<Order> {
    let overdue: u32 = group.memory.unfilled.iter().filter(|batch| batch.given_up).map(|batch| batch.count).sum();
    let to = group.size().saturating_sub(overdue).max(group.spec.min);
    if to >= group.size() {
        return None;
    }
    if !manners.cancels_safely {
        let why = "a lower size could make the cloud destroy a machine that arrives meanwhile".to_owned();
        repairs.standing.push(Notice::CapacityNotReturned { group: group.spec.id.clone(), why });
        return None;
    }
    let resting = group.memory.give_back_pause.as_ref().is_some_and(|pause| situation.now < pause.until);
    (!resting).then(|| Order::new(group, to, None))
}
