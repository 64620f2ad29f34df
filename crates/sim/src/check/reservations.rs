//! Judges what is promised and bought for requests, gangs and spare room.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use ebbtide_core::model::{ProvisioningRequest, ReapClass, Revision, StatusEdit, Timestamp};
use ebbtide_core::notice::Notice;
use ebbtide_core::reason::{Cause, GrowCause};

use super::Guarantee::Reservations;
use super::deadlines::Deadlines;
use super::debts::{Debt, can_grow, is_forgetful};
use super::demand::{self, batch, booking};
use super::reaping::blind_spot;
use super::requests::holds_node;
use super::{Checker, is_fenced};
use crate::agenda::seconds;
use crate::scenario::{Action, Workload};
use crate::world::{MachineKey, PodEntry, World};

/// How long a request's room is held.
const BOOKING: Duration = seconds(600);
/// How long a purchase may be short before it is given up.
const PATIENCE: Duration = seconds(60);
/// How often spare room may be bought after a removal, while nothing else changes.
const BUY_BACKS: usize = 2;

const LAG_WAIVER: &str = "a watch may have shown room that was gone";

/// Watches that lag by different times can show more room than there was at any one moment.
fn may_lag(world: &World) -> bool {
    world.troubles.struck.contains_key(&Action::LagWatch) && world.now <= world.troubles.calm_at
}

/// When something was last so.
#[derive(Clone, Copy, Default)]
struct Lately {
    holds: bool,
    at: Timestamp,
}

impl Lately {
    fn note(&mut self, holds: bool, now: Timestamp) {
        *self = Self { holds, at: if holds || self.holds { now } else { self.at } };
    }
}

#[derive(Clone, Default)]
pub struct Record {
    /// For each workload, that usable nodes had room for its batch.
    had_room: BTreeMap<usize, Lately>,
    /// That a batch which may buy could have been completed.
    was_completable: Lately,
    /// That a pod which is in no batch needed a place.
    had_homeless: Lately,
    /// For each workload, its request's revision and since when that has been provisioned.
    requests: BTreeMap<usize, (Revision, Option<Timestamp>)>,
    /// When a request last came, went or changed.
    changed_at: Timestamp,
    /// For each group, when it last grew for a batch, and for anything else.
    grew_at: BTreeMap<(usize, bool), Timestamp>,
    /// The machines that were bought for a batch, and have had neither a pod nor a removal.
    unused: BTreeSet<MachineKey>,
    /// When a node was last removed for being of too little use, and whether all spare room was there, until more is bought.
    shrank: Option<(Timestamp, bool)>,
    /// Each of the removals that such a purchase followed.
    bought_back: Vec<(Timestamp, bool)>,
    /// When a machine was last bought or given up.
    active_at: Timestamp,
}

impl Checker {
    /// Takes in the cluster as it is after a change.
    pub fn follow_reservations(&mut self, world: &World) {
        if !world.scenario.has_reservations() {
            return;
        }
        let (record, now, mut is_completable) = (&mut self.reservations, world.now, false);
        for (workload, _) in world.scenario.workloads.iter().enumerate().filter(|(_, it)| it.reserves()) {
            let batch = batch(world, workload);
            let has_room = batch.is_some_and(|it| world.usable_room(workload).iter().sum::<u32>() >= it.pods);
            record.had_room.entry(workload).or_default().note(has_room, now);
            is_completable = is_completable
                || batch
                    .is_some_and(|it| it.may_buy && (has_room || demand::most_conceivable(world, workload) >= it.pods));
            let revision = world.request_of(workload).map(|(_, it)| it.revision).unwrap_or_default();
            let known = record.requests.entry(workload).or_default();
            if known.0 != revision {
                (*known, record.changed_at) =
                    ((revision, booking(world, workload).map(|_| known.1.unwrap_or(now))), now);
            }
        }
        record.was_completable.note(is_completable, now);
        let is_homeless = |entry: &PodEntry| match entry.pod.node().and_then(|name| world.store.nodes.get(name)) {
            Some(host) => {
                is_fenced(&host.node) || self.stories.get(&host.machine).is_some_and(|it| it.attempt.is_some())
            }
            None => world.gang_shortfall(entry.workload).is_none(),
        };
        let pods = world.store.pods.values().filter(|it| holds_node(world, &world.scenario.workloads[it.workload]));
        record.had_homeless.note(pods.clone().any(is_homeless), now);
        record.unused.retain(|key| !pods.clone().any(|entry| entry.pod.node() == Some(&world.machines[*key].name)));
    }

    pub(super) fn judge_status(&mut self, world: &World, edit: &StatusEdit) {
        let provisions = edit.conditions.iter().any(|it| it.name == ProvisioningRequest::PROVISIONED && it.holds);
        let is_meant = |at: &usize| {
            world.request_of(*at).is_some_and(|(key, it)| *key == edit.key && it.revision == edit.revision)
        };
        let Some(workload) = (0..world.scenario.workloads.len()).find(is_meant).filter(|_| provisions) else { return };
        self.follow_reservations(world);
        // A write that has failed is sent again until the next plan.
        let retries =
            if world.troubles.struck.is_empty() { Duration::ZERO } else { world.scenario.settings.scan_interval };
        let holds = world.now.since(self.reservations.had_room[&workload].at) <= blind_spot(world) + retries
            || self.waive(may_lag(world), LAG_WAIVER);
        self.require(world, Reservations, holds, || {
            format!("{} is called provisioned, and has no room on usable nodes", edit.key.name)
        });
    }

    pub(super) fn hear_of_reservations(&mut self, world: &World, notice: &Notice) {
        match notice {
            _ if !world.scenario.has_reservations() => {}
            Notice::Growing { change, cause } => {
                let Some(group) = world.scenario.group_named(change.group.as_str()) else { return };
                self.reservations.grew_at.insert((group, *cause == GrowCause::Batch), world.now);
                self.reservations.active_at = world.now;
                self.judge_reason(world, *cause, group);
            }
            Notice::RemovalBegan { leaver, resumed: false, .. } => {
                self.reservations.active_at = world.now;
                self.reservations.unused.retain(|key| world.machines[*key].id != leaver.machine);
                // Any idle node may be the room that a reap counts on.
                self.reservations.unused.retain(|_| leaver.cause.class().is_none());
                if matches!(leaver.cause, Cause::Empty | Cause::Underused | Cause::Consolidated) {
                    let has_room =
                        |(at, it): (usize, &Workload)| world.usable_room(at).iter().sum::<u32>() >= it.spare();
                    let was_there =
                        world.scenario.workloads.iter().enumerate().filter(|(_, it)| it.spare() > 0).all(has_room);
                    self.reservations.shrank = Some((world.now, was_there));
                }
            }
            _ => {}
        }
    }

    fn judge_reason(&mut self, world: &World, cause: GrowCause, group: usize) {
        self.follow_reservations(world);
        let (record, name) = (&mut self.reservations, &world.scenario.groups[group].name);
        // An order waits for its group's turn, and for as long as a fault holds its call up.
        let is_due = |was: Lately| {
            was.at >= world.scenario.start
                && world.now.since(was.at.max(world.troubles.calm_at))
                    <= blind_spot(world) + Deadlines::of(world).reaction
        };
        match cause {
            GrowCause::Batch => {
                let holds = is_due(record.was_completable) || self.waive(may_lag(world), LAG_WAIVER);
                self.require(world, Reservations, holds, || {
                    format!("{name} grows for a batch, though none that may buy can be completed")
                });
            }
            GrowCause::Pods(_) => {
                let holds = is_due(record.had_homeless);
                self.require(world, Reservations, holds, || {
                    format!("{name} grows for pods, though none waits outside a batch")
                });
            }
            GrowCause::Headroom => {
                record.bought_back.extend(record.shrank.take());
                let steady_since = world.troubles.calm_at.max(self.changed_at).max(record.changed_at);
                let steady = || record.bought_back.iter().filter(|(at, _)| *at > steady_since);
                let (count, losses) = (steady().count(), steady().filter(|(_, was_there)| *was_there).count());
                // While room is short, each node may give its place in a full group to an empty one.
                let places: u32 = world.scenario.groups.iter().map(|group| group.max).sum();
                let holds = (losses <= BUY_BACKS && count <= BUY_BACKS + places as usize)
                    || self.waive(
                        world.troubles.any_never_heals(),
                        "spare room was sought in a group whose fault never healed",
                    );
                self.require(world, Reservations, holds, || {
                    format!("spare room was given up and bought back {count} times under steady demand")
                });
            }
            _ => {}
        }
    }

    /// A group does not say which machine answers which order, so one that has had orders of both kinds is left out.
    pub(super) fn note_purchase(&mut self, world: &World, machine: MachineKey) {
        let (group, record) = (world.machines[machine].group, &mut self.reservations);
        let is_only_for_batches = record.grew_at.contains_key(&(group, true))
            && !record.grew_at.contains_key(&(group, false))
            && world.groups[group].meddled_at.is_none();
        record.unused.extend(is_only_for_batches.then_some(machine));
    }

    /// If the machine was bought for a batch and never used, how long its node may stay idle.
    pub(super) fn time_to_give_back(
        &self,
        world: &World,
        machine: MachineKey,
        deadlines: &Deadlines,
    ) -> Option<Duration> {
        let (scenario, settings) = (&world.scenario, &world.scenario.settings);
        let is_remembered = !is_forgetful(world) && !world.troubles.struck.contains_key(&Action::RefuseLedger);
        let is_due = self.reservations.unused.contains(&machine) && is_remembered && settings.budgets.is_empty();
        let batches = scenario.workloads.iter().filter(|it| it.request.is_some() || it.gang.is_some()).count() as u32;
        let turns = (world.machines.len() as u32).div_ceil(settings.shrink.max_removals.max(1));
        let purchase = settings.group_defaults.max_provision_time * 2 + PATIENCE;
        (is_due && world.node_of(machine).is_some())
            .then(|| purchase * batches + (scenario.cloud.delete_time.0 * 2 + deadlines.reaction) * turns)
    }

    pub(super) fn judge_gang_eviction(&mut self, world: &World, process: usize, machine: MachineKey, pod: &PodEntry) {
        if world.scenario.workloads[pod.workload].gang > Some(1) && !pod.pod.is_terminating() {
            let is_optional = |class| {
                matches!(class, ReapClass::Drifted | ReapClass::Expired | ReapClass::Old | ReapClass::Requested)
            };
            let must_go = self.class(world, process, machine).is_some_and(|class| !is_optional(class));
            // Its PodGroup came before it, but by another watch.
            let holds = must_go
                || self.is_forced(world, process, machine)
                || self.waive(world.now.since(pod.pod.created) < blind_spot(world), "a pod group had yet to be seen");
            self.require(world, Reservations, holds, || format!("{} was evicted from its gang", pod.pod.key.name));
        }
    }

    pub(super) fn reservation_debts(&self, world: &World, excused: &[bool]) -> Vec<Debt> {
        let mut owed = Vec::new();
        for (workload, spec) in world.scenario.workloads.iter().enumerate().filter(|(_, it)| it.reserves()) {
            let room: u32 = world.usable_room(workload).iter().sum();
            let on_sale = || {
                let sells = |at: &usize| {
                    world.scenario.groups[*at].managed
                        && can_grow(world, *at, excused)
                        && world.room_on_new_node(workload, *at) > 0
                };
                demand::least_on_sale(world, workload, &Vec::from_iter((0..world.groups.len()).filter(sells)))
            };
            let is_feasible = |it: demand::Batch| room >= it.pods || (it.may_buy && room + on_sale() >= it.pods);
            owed.extend(batch(world, workload).is_some_and(is_feasible).then_some(Debt::Batch(workload)));
            owed.extend((room < spec.spare() && on_sale() > 0).then_some(Debt::SpareRoom(workload)));
            let since = self.reservations.requests.get(&workload).and_then(|(_, since)| *since);
            let is_old = !self.clocks_differ() && since.is_some_and(|at| world.now.since(at) > BOOKING);
            owed.extend(booking(world, workload).filter(|left| *left == 0 || is_old).map(|_| Debt::Booking(workload)));
        }
        owed
    }

    /// Whether the queue has done all that it will, and any loop of purchases and removals would have shown.
    pub(super) fn reservations_are_at_rest(&self, world: &World, deadlines: &Deadlines) -> bool {
        let (settings, record) = (&world.scenario.settings, &self.reservations);
        let timers = settings.group_defaults.unneeded_time + settings.shrink.delay_after_add;
        let may_loop = world.scenario.workloads.iter().any(|it| it.spare() > 0) && !world.troubles.any_never_heals();
        let is_answered = world.now.since(record.changed_at) > deadlines.reaction;
        !world.queue_is_busy()
            && is_answered
            && (!may_loop || world.now.since(record.active_at) > timers + deadlines.reaction)
    }
}
