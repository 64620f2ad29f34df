//! One node group: what was last read of it, and what is remembered about it across restarts.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    DrainBackoff, Drift, ExpectedNode, GroupDetails, GroupOptions, GroupSpec, Hindsight, LaunchError, LaunchState,
    LaunchToken, Launches, Learned, MachineId, MachineState, NodePool, NodeUid, Pause, ReapClass, RemovalId, Serial,
    SizeChange, Template, Text, Timestamp, Watched,
};

/// The pause before a reading that looks stale is asked for again.
const REREAD: Duration = Duration::from_secs(1);

const OUT_OF_SIGHT: Duration = Duration::from_secs(60);

/// For this long after a listing has proved short, the next may be too. Dying machines can make up the numbers.
const DISTRUST: Duration = Duration::from_secs(180);

/// For this long after the cloud has wanted a machine of a group back, others are preferred.
const SCARCITY: Duration = Duration::from_secs(15 * 60);

/// No machine registers this soon after it was asked for.
const FASTEST_BOOT: Duration = Duration::from_secs(10);

/// How long a delete that was given up is watched for, and a spent hold is remembered so that it can double.
const MEMORY: Duration = Duration::from_secs(3 * 3600);

/// A successful read of a group.
#[derive(Clone, Debug)]
pub(crate) struct Reading {
    /// When the read was asked for: it can show nothing that happened later.
    pub as_of: Timestamp,
    pub target: u32,
    /// Its new members have been bound to launches.
    pub is_reviewed: bool,
    pub members: BTreeMap<MachineId, MachineState>,
    /// The members that are being deleted. They are looked for at every change of a Node.
    pub deleting: Vec<MachineId>,
    pub serials: BTreeMap<MachineId, Serial>,
    pub launch_error: Option<LaunchError>,
    pub rollout: Option<Text>,
    pub deletes_wait: Option<Text>,
    pub kept: BTreeMap<MachineId, Text>,
    pub nodes: BTreeMap<MachineId, ExpectedNode>,
    pub marked: BTreeMap<MachineId, RemovalId>,
    pub drift: Box<Drift>,
    pub hindsight: Box<Hindsight>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Group {
    pub spec: GroupSpec,
    /// The pool of which it is one offering.
    pub pool: Option<Arc<NodePool>>,
    /// The provider's latest list of groups has it.
    pub selected: bool,
    /// Since when it has been seen not to be selected.
    pub deselected_at: Option<Timestamp>,
    pub reading: Option<Reading>,
    /// Why the latest read failed, if it did.
    pub fault: Option<String>,
    /// `None` until the provider has been asked, successfully or not.
    pub details: Option<GroupDetails>,
    /// The provider has answered that at least once.
    pub is_described: bool,
    /// Someone waits for a reading that is no older than this.
    pub wanted_as_of: Option<Timestamp>,
    /// The provider said that it was busy, so the group is passed over for a while.
    pub busy_pause: Option<Backoff>,
    /// Its size at the last plan, with our writes since. A fall below it is the cloud's or a person's doing.
    pub last_size: Option<u32>,
    /// When a listing last showed a machine that the one before had left out.
    pub was_short_at: Option<Timestamp>,
    /// How many deletes in a row have changed nothing, and when the last of them was settled.
    pub failed_deletes: Option<(u32, Timestamp)>,
    /// How many deletes of reaps that were sent since this process began have been accepted.
    pub kills: usize,
    /// When a reap was last undone because no replacement came.
    pub replacement_failed_at: Option<Timestamp>,
    pub launches: Launches,
    pub resize: Option<Resize>,
    /// A ledger that could not be read yet may hold more than `memory` does.
    pub awaits_ledger: bool,
    pub memory: GroupMemory,
}

/// What is remembered of a group across restarts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct GroupMemory {
    /// The clock of every timer that counts against this group's nodes.
    pub watched: Watched,
    /// It has shown a state other than running, so a machine that it lists as running is not being deleted.
    pub lists_states: bool,
    pub expected: Option<Expectation>,
    pub backoff: Option<Backoff>,
    /// The provider refused to take back capacity that never came.
    pub give_back_pause: Option<Backoff>,
    pub grew_at: Option<Timestamp>,
    /// When it last grew for a move, which holds no removal back.
    pub bought_at: Option<Timestamp>,
    pub shrank_at: Option<Timestamp>,
    pub learned: Option<Learned>,
    /// Since when each unneeded node has been so.
    pub idle: BTreeMap<NodeUid, Watched>,
    /// Since when some move would have replaced each node.
    pub movable: BTreeMap<NodeUid, Watched>,
    /// It failed to deliver for a move.
    pub move_rest: Option<Backoff>,
    /// Machines that are left alone after a removal was undone.
    pub holds: BTreeMap<MachineId, Backoff>,
    pub drains: DrainBackoff,
    /// Deletes that reads showed not to have landed, and when. They are watched in case they land late.
    pub abandoned: BTreeMap<MachineId, Timestamp>,
    /// Nodes that were members and that the group no longer lists. They are still ours to write.
    pub departed: BTreeSet<NodeUid>,
    /// Its members' Nodes, kept only for the reaper. A machine may go while no leader looks.
    pub roster: BTreeSet<NodeUid>,
    /// When the cloud last gave word that it wants one of its machines back.
    pub reclaimed_at: Option<Timestamp>,
    pub halt: Option<Halt>,
    /// The reaps that a throttle or the brake may still go by.
    pub reaps: Vec<PastReap>,
    /// Stored, so that it holds for a successor that cannot read the control ConfigMap.
    pub pause: Option<Pause>,
    /// The nodes whose requested removal was undone, each with the time of that request.
    pub failed_requests: BTreeMap<NodeUid, Timestamp>,
    /// Machines that a person has declared gone. While they are still listed, they get no second delete.
    pub written_off: BTreeSet<MachineId>,
}

/// A reap whose delete was accepted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PastReap {
    pub class: ReapClass,
    pub began_at: Timestamp,
    pub killed_at: Timestamp,
}

/// A removal cost another machine than the one that it named, so its group gets no more until a person says so.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Halt {
    /// The removal.
    pub removal: RemovalId,
    /// The machine that it named.
    pub meant: MachineId,
    /// The machine that was hit.
    pub taken: MachineId,
}

/// A change of size that is written down and not settled yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Resize {
    pub from: u32,
    pub to: u32,
    /// Only reads can tell what became of it.
    pub is_in_doubt: bool,
    /// In a pool, what makes its call safe to repeat.
    pub token: Option<u64>,
}

impl Resize {
    pub fn launch_token(self) -> Option<LaunchToken> {
        self.token.map(|number| LaunchToken::new(format!("{number:016x}")))
    }
}

/// The size that our last write led to. For a settling window, a reading that differs is taken to be stale.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Expectation {
    pub size: u32,
    pub until: Timestamp,
    /// A successor cannot trust its predecessor's clock with a delete, so for those it starts the window again.
    #[serde(skip)]
    pub deletes_wait_until: Timestamp,
}

/// A pause that doubles with each failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Backoff {
    pub failed_at: Timestamp,
    pub until: Timestamp,
    pub failures: u32,
    #[serde(default)]
    pub code: Text,
    #[serde(default)]
    pub message: String,
}

impl Backoff {
    /// The pause after one more failure.
    pub fn after(previous: Option<&Self>, now: Timestamp, first: Duration, longest: Duration) -> Self {
        let earlier = previous.map_or(0, |backoff| backoff.failures);
        let pause = first.saturating_mul(2u32.saturating_pow(earlier)).min(longest.max(first));
        let failures = earlier.saturating_add(1);
        Self { failed_at: now, until: now + pause, failures, code: Text::default(), message: String::new() }
    }
}

impl Group {
    /// The latest reading, unless the group has since failed to answer or left the selection.
    pub fn current(&self) -> Option<&Reading> {
        self.reading.as_ref().filter(|_| self.selected && self.fault.is_none())
    }

    /// Whether it is an offering of a pool that has no machine, and none on its way.
    pub fn is_dormant(&self) -> bool {
        self.pool.is_some()
            && self.reading.as_ref().is_none_or(|reading| reading.members.is_empty())
            && self.launches.0.is_empty()
            && self.resize.is_none()
            && self.memory.departed.is_empty()
    }

    /// Whether anything is remembered that a group with no machines would miss.
    pub fn has_lasting_memory(&self) -> bool {
        let GroupMemory { backoff, move_rest, expected, drains, abandoned, halt, reaps, .. } = &self.memory;
        self.memory.reclaimed_at.is_some()
            || self.has_shown_devices()
            || (backoff.is_some() || move_rest.is_some() || expected.is_some() || halt.is_some())
            || !(drains.is_empty() && abandoned.is_empty() && reaps.is_empty())
    }

    /// Whether its nodes have published devices, which no provider can tell of.
    pub fn has_shown_devices(&self) -> bool {
        self.memory.learned.as_ref().is_some_and(|learned| !learned.template.devices.is_empty())
    }

    /// Whether it has long been unreadable. Its dead Nodes then cannot be cleared, nor its new ones told for its own.
    pub fn is_out_of_sight(&self, now: Timestamp) -> bool {
        self.fault.is_some() && self.reading.as_ref().is_none_or(|last| now.since(last.as_of) > OUT_OF_SIGHT)
    }

    /// The current reading if it is no older than `as_of`. Otherwise one is asked for.
    pub fn reading_as_of(&mut self, as_of: Timestamp) -> Option<&Reading> {
        if self.current().is_none_or(|reading| reading.as_of < as_of) {
            self.wanted_as_of = Some(self.wanted_as_of.map_or(as_of, |wanted| wanted.min(as_of)));
            return None;
        }
        self.current()
    }

    /// As [`Self::reading_as_of`], but a reading that may be stale moves `as_of` on, and another is asked for.
    pub fn reading_to_write_from(&mut self, as_of: &mut Timestamp, now: Timestamp, lowers: bool) -> Option<&Reading> {
        if self.reading_as_of(*as_of).is_some() && self.reading_is_suspect(lowers) {
            *as_of = now + REREAD;
        }
        self.reading_as_of(*as_of)
    }

    /// Whether the latest reading contradicts our own last write, and so may be stale.
    pub fn reading_is_suspect(&self, for_delete: bool) -> bool {
        let (Some(reading), Some(expected)) = (&self.reading, self.memory.expected) else { return false };
        let until = if for_delete { expected.deletes_wait_until } else { expected.until };
        reading.target != expected.size && reading.as_of < until
    }

    /// From when a reading that still contradicts our last write will be believed.
    pub fn doubt_ends(&self) -> Option<Timestamp> {
        self.current().filter(|_| self.reading_is_suspect(false)).and(self.memory.expected).map(|it| it.until)
    }

    /// The group's size as best known. A resize that is not settled may show in it.
    pub fn settled_size(&self) -> u32 {
        match (&self.reading, self.memory.expected) {
            (_, Some(expected)) if self.reading_is_suspect(false) => expected.size,
            (reading, _) => reading.as_ref().map_or(0, |reading| reading.target),
        }
    }

    /// The same, without that resize.
    pub fn firm_size(&self) -> u32 {
        self.resize.map_or(self.settled_size(), |resize| resize.from)
    }

    /// The size that plans count on: growth that is ordered counts from that moment.
    pub fn size(&self) -> u32 {
        self.settled_size().max(self.resize.map_or(0, |resize| resize.to)).saturating_add(self.launches.wanted())
    }

    /// Whether a change of its size is queued or unsettled.
    pub fn is_resizing(&self) -> bool {
        self.resize.is_some() || self.launches.iter().any(|launch| launch.state == LaunchState::Wanted)
    }

    /// How many machines are asked for, have no Node yet, and have not been given up.
    pub fn awaited(&self, now: Timestamp, defaults: &GroupOptions) -> u32 {
        // The timers of a group that cannot be read stand still, so its promises are bounded here.
        let last_word = self.reading.as_ref().map(|reading| reading.as_of).or(self.increased_at());
        let is_recent = |at| now.since(at) <= self.options(defaults).max_provision_time;
        let is_credible = self.current().is_some() || last_word.is_some_and(is_recent);
        if is_credible { self.launches.count(LaunchState::is_awaited) } else { 0 }
    }

    /// How many of its empty places we have added too late for their machines to have registered by then.
    pub fn places_too_new_for(&self, registered_at: Timestamp, now: Timestamp) -> u32 {
        let age = now.since(registered_at) + FASTEST_BOOT;
        self.launches.count(|state| match state {
            LaunchState::Open { since } => {
                self.increased_at().is_some_and(|at| now.since(at) < age) && self.memory.watched.since(*since) <= age
            }
            state => *state == LaunchState::Sent,
        })
    }

    pub fn was_short_lately(&self, now: Timestamp) -> bool {
        self.was_short_at.is_some_and(|at| now < at + DISTRUST)
    }

    pub fn was_reclaimed_lately(&self, now: Timestamp) -> bool {
        self.memory.reclaimed_at.is_some_and(|at| now < at + SCARCITY)
    }

    /// Remembers a reap, if any throttle or brake goes by those of its class.
    pub fn note_reap(&mut self, reap: PastReap) {
        self.memory.reaps.extend((!reap.class.is_planned()).then_some(reap));
    }

    pub fn is_busy(&self, now: Timestamp) -> bool {
        self.busy_pause.as_ref().is_some_and(|pause| now < pause.until)
    }

    /// When its size was last raised, for whatever cause.
    pub fn increased_at(&self) -> Option<Timestamp> {
        self.memory.grew_at.max(self.memory.bought_at)
    }

    pub fn change(&self, from: u32, to: u32) -> SizeChange {
        SizeChange { group: self.spec.id.clone(), from, to, max: self.spec.max }
    }

    /// Notes that a write of ours has changed the size by so many.
    pub fn note_own_change(&mut self, by: i64) {
        self.last_size = self.last_size.map(|size| u32::try_from(i64::from(size) + by).unwrap_or(0));
    }

    /// Has readings that show another size taken for stale, until then.
    pub fn expect_size(&mut self, size: u32, until: Timestamp) {
        self.memory.expected = Some(Expectation { size, until, deletes_wait_until: until });
    }

    pub fn options(&self, defaults: &GroupOptions) -> GroupOptions {
        self.details.as_ref().and_then(|details| details.options).unwrap_or(*defaults)
    }

    pub fn declared_template(&self) -> Option<&Template> {
        self.details.as_ref()?.template.as_ref()
    }

    pub fn active_backoff(&self, now: Timestamp) -> Option<&Backoff> {
        self.memory.backoff.as_ref().filter(|backoff| now < backoff.until)
    }

    /// Whether a person has stopped its size from being changed.
    pub fn is_frozen(&self) -> bool {
        self.memory.pause == Some(Pause::Everything)
    }

    /// Forgets what no longer bears on anything.
    pub fn forget_old(&mut self, now: Timestamp, backoff_memory: Duration) {
        let memory = &mut self.memory;
        // A listing that is short of the size may only have left the machine out.
        if let Some(reading) =
            self.reading.as_ref().filter(|it| !memory.written_off.is_empty() && it.gap(|_| false) <= 0)
        {
            memory.written_off.retain(|machine| reading.members.contains_key(machine));
        }
        memory.backoff.take_if(|backoff| now >= backoff.until && now.since(backoff.failed_at) > backoff_memory);
        memory.reclaimed_at.take_if(|at| now >= *at + SCARCITY);
        memory.drains.forget_old(now);
        memory.holds.retain(|_, hold| now.since(hold.until) < MEMORY);
        memory.abandoned.retain(|_, since| now.since(*since) < MEMORY);
    }

    pub fn is_held(&self, machine: &MachineId, now: Timestamp) -> bool {
        self.memory.holds.get(machine).is_some_and(|hold| now < hold.until)
    }
}

impl Reading {
    /// Whether the machine's id has passed to another than the one with that serial.
    pub fn shows_namesake(&self, machine: &MachineId, serial: Option<&Serial>) -> bool {
        self.serials.get(machine).zip(serial).is_some_and(|(listed, meant)| listed != meant)
    }

    /// The target less the members that will stay: above zero is capacity not filled yet, below zero a surplus.
    pub fn gap(&self, is_doomed: impl Fn(&MachineId) -> bool) -> i64 {
        let staying = |(machine, state): &(&MachineId, &MachineState)| state.fills_a_place() && !is_doomed(machine);
        i64::from(self.target) - self.members.iter().filter(staying).count() as i64
    }
}
