//! Judges a run against the guarantees. It sees the world's truth and the engine's requests, never its reasoning.

mod brake;
mod budgets;
mod claims;
mod deadlines;
mod debts;
mod demand;
mod effects;
mod evictions;
mod interruptions;
mod launches;
mod ledger;
mod moves;
mod people;
mod purchases;
mod quotas;
mod reap_debts;
mod reaping;
mod requests;
mod reservations;
mod rolls;
mod sizes;
mod storage;
mod surges;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use ebbtide_core::model::{Node, RemovalId, Revision, RollId, Text, Timestamp, marks};
use ebbtide_core::notice::Notice;
use serde::Serialize;

use self::debts::Debt;
use crate::world::{MachineKey, World};

/// A promise that a run is held to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[allow(missing_docs, reason = "`name` gives each")]
pub enum Guarantee {
    G1,
    G2,
    G3,
    G4,
    G5,
    G6,
    G7,
    G8,
    G9,
    Reaping,
    Budgets,
    Moves,
    Reservations,
    Progress,
}

impl Guarantee {
    /// Every one.
    pub const ALL: [Self; 14] = {
        use Guarantee::*;
        [G1, G2, G3, G4, G5, G6, G7, G8, G9, Reaping, Budgets, Moves, Reservations, Progress]
    };

    /// What it promises, in a few words.
    pub fn name(self) -> &'static str {
        match self {
            Self::G1 => "exact identity",
            Self::G2 => "own marks only",
            Self::G3 => "the chosen machine, once",
            Self::G4 => "evidence, not status codes",
            Self::G5 => "a doomed node stays fenced",
            Self::G6 => "nothing is stranded",
            Self::G7 => "faults stay local",
            Self::G8 => "workloads come first",
            Self::G9 => "every launch is accounted for",
            Self::Reaping => "the right nodes are reaped, with care",
            Self::Budgets => "budgets and windows hold",
            Self::Moves => "moves save, put new before old, and stop",
            Self::Reservations => "reserved room is real, whole and within quotas",
            Self::Progress => "pods get room, idle nodes go",
        }
    }
}

/// A guarantee that did not hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Violation {
    /// Which one.
    pub guarantee: Guarantee,
    /// When, from the start of the run.
    pub at_millis: u64,
    /// What was seen.
    pub what: String,
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} ({}) is violated: {}", self.guarantee, self.guarantee.name(), self.what)
    }
}

/// What has been done to a machine's present Node.
#[derive(Clone, Default)]
struct NodeStory {
    /// When the autoscaler last put its fence up, and when it took that down.
    fenced_at: Option<Timestamp>,
    reopened_at: Option<Timestamp>,
    our_taint: bool,
    our_cordon: bool,
    /// Its kubelet has been silent, and so could unmount nothing.
    fell_silent: bool,
    /// Another drainer had it before the fence went up.
    claimed_before: bool,
    /// The taints that had warned of its machine before our cordon.
    warnings_before: Vec<Text>,
    /// It was protected when the autoscaler last wrote to it, and so knew.
    known_protected: bool,
    stripped: bool,
    erased: bool,
    /// It was declared faulty while it was fenced, by something that may rely on the cordon.
    declared_faulty: bool,
    /// Its record is a forgery.
    forged: bool,
    /// For each process, its last list of the node's pods since the delete was written down.
    listed: BTreeMap<usize, Revision>,
}

/// What has been done to a machine.
#[derive(Clone, Default)]
struct Story {
    node: NodeStory,
    /// For each process, its last list of the pods of any Node of this machine.
    pods_listed: BTreeMap<usize, Revision>,
    /// A timely call of the autoscaler's destroys it.
    doomed_by_us: bool,
    /// When it went, it had a Node that the autoscaler could have tied to it.
    had_visible_node: bool,
    /// A commit for it landed past the window.
    landed_late: bool,
    /// When a commit for it landed past the window, after the autoscaler had given that up.
    overrun_at: Option<Timestamp>,
    warned_at: Option<Timestamp>,
    /// Its latest removal has been reported as stuck. That excuses nothing by itself.
    reported_stuck: bool,
    /// Someone has taken marks of ours off its Node.
    was_meddled_with: bool,
    /// An event says that it was reaped, which the next pass reads.
    reported_reaped: bool,
    /// The autoscaler has said why its storage record stays.
    record_left: bool,
    attempt: Option<claims::Attempt>,
    /// When it last registered a Node during the run.
    joined_at: Timestamp,
    /// When the machine or its Node last went.
    last_seen: Timestamp,
    /// Its Node was there, with its id, for long enough to be seen beside a listing of the machine.
    was_tied: bool,
}

/// Where a group stands once one of its decrements has taken the wrong machine.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Halt {
    Owed,
    Announced,
}

#[derive(Clone, Default)]
pub struct Checker {
    /// The first violation. Later ones would be its echoes.
    pub violation: Option<Violation>,
    /// How often each guarantee was put to the test.
    pub checks: BTreeMap<Guarantee, u64>,
    /// How often a rule was waived, by reason.
    pub waivers: BTreeMap<&'static str, u64>,
    stories: BTreeMap<MachineKey, Story>,
    /// The removals whose delete was sent, and those whose delete has landed.
    commits: BTreeSet<RemovalId>,
    cuts: BTreeSet<RemovalId>,
    /// For each process, its last list of all Nodes.
    nodes_listed: BTreeMap<usize, Revision>,
    /// For each process, its last survey of the storage layer.
    surveys: BTreeMap<usize, storage::Survey>,
    halts: BTreeMap<usize, Halt>,
    leaders: BTreeMap<usize, claims::Leader>,
    /// The process that last wrote over a ledger.
    ledger_writer: Option<usize>,
    kills: Vec<reaping::Kill>,
    sizes: BTreeMap<usize, sizes::Size>,
    moves: moves::Record,
    reservations: reservations::Record,
    /// The groups and pools whose roll has been reported to have stopped.
    stopped_rolls: BTreeSet<RollId>,
    /// The processes that have reported trouble with the ledger.
    without_ledger: BTreeSet<usize>,
    /// Each token that a ledger has held, with its group.
    stored_tokens: BTreeSet<(String, u64)>,
    useless_purchases: Vec<purchases::UselessPurchase>,
    evictions: evictions::Record,
    /// When each debt was first seen.
    debts: BTreeMap<Debt, Timestamp>,
    changed_at: Timestamp,
}

impl Checker {
    fn require(&mut self, world: &World, guarantee: Guarantee, holds: bool, what: impl FnOnce() -> String) {
        *self.checks.entry(guarantee).or_default() += 1;
        if !holds && self.violation.is_none() {
            let at_millis = world.elapsed().as_millis() as u64;
            self.violation = Some(Violation { guarantee, at_millis, what: what() });
        }
    }

    /// Counts a waiver if it `applies`, and passes that on.
    fn waive(&mut self, applies: bool, reason: &'static str) -> bool {
        if applies {
            *self.waivers.entry(reason).or_default() += 1;
        }
        applies
    }

    /// The same for what is looked at again and again, and so is counted once in a run.
    fn waive_once(&mut self, applies: bool, reason: &'static str) -> bool {
        if applies {
            self.waivers.insert(reason, 1);
        }
        applies
    }

    fn story(&mut self, machine: MachineKey) -> &mut Story {
        self.stories.entry(machine).or_default()
    }

    /// The scenario did something, so the cluster needs time to settle again.
    pub fn world_changed(&mut self, now: Timestamp) {
        self.changed_at = now;
    }

    /// Whether the last audit found anything still to be done.
    pub fn is_owed(&self) -> bool {
        !self.debts.is_empty()
    }

    pub fn engine_spins(&mut self, world: &World) {
        self.require(world, Guarantee::Progress, false, || "the engine keeps asking to run again at once".into());
    }

    /// Takes note of what the engine tells its operator.
    pub fn hear(&mut self, world: &World, process: usize, notice: &Notice) {
        self.hear_claim(world, process, notice);
        self.hear_of_size(world, process, notice);
        self.hear_of_roll(notice);
        self.hear_of_move(world, notice);
        self.hear_of_reservations(world, notice);
        self.hear_of_ledger(process, notice);
        self.hear_of_purchase(world, process, notice);
        if let Notice::StorageRecordLeft { node, .. } = notice
            && let Some(record) = world.layer.records.get(node)
        {
            self.story(record.machine).record_left = true;
        }
        if let Notice::RemovalsHalted { group: id, .. } = notice {
            let known =
                world.scenario.group_named(id.as_str()).and_then(|group| self.halts.insert(group, Halt::Announced));
            self.require(world, Guarantee::Progress, known.is_some(), || format!("{id} was halted for no reason"));
        }
        if let Notice::DeleteAccepted(leaver) = notice
            && let Some(machine) = world.machine_with(&leaver.machine)
        {
            self.story(machine).reported_reaped |= leaver.cause.class().is_some();
        }
        let machine = match notice {
            Notice::RemovalStuck { leaver, .. } => world.machine_with(&leaver.machine),
            Notice::LateDelete { machine, .. } => world.machine_with(machine),
            Notice::ForeignMarks { node, .. } => world.store.find_node(node).map(|entry| entry.machine),
            _ => None,
        };
        if let Some(machine) = machine {
            let story = self.story(machine);
            story.warned_at = Some(world.now);
            story.reported_stuck |= matches!(notice, Notice::RemovalStuck { .. });
        }
    }
}

/// Whether one of the autoscaler's taints keeps pods off.
fn is_fenced(node: &Node) -> bool {
    node.has_taint(marks::LEAVING_TAINT) || node.has_taint(marks::TERMINATING_TAINT)
}

pub fn has_record(node: &Node) -> bool {
    node.annotations.get(marks::REMOVAL_RECORD).is_some()
}
