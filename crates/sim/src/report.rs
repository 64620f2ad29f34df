//! What a run has to tell.

use std::collections::BTreeMap;
use std::fmt;

use ebbtide_core::model::Timestamp;
use ebbtide_core::notice::Notice;
use serde::Serialize;

use crate::check::{Guarantee, Violation};
use crate::world::{Fact, World, phase};

/// The result of one run.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Report {
    /// The scenario's own description.
    pub about: String,
    /// The seed that replays it.
    pub seed: u64,
    /// Whether it passed.
    pub outcome: Outcome,
    /// Its figures.
    pub summary: Summary,
    /// What it reached.
    pub coverage: Coverage,
    /// What happened, in the detail that was asked for.
    pub timeline: Vec<Entry>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "result", rename_all = "camelCase")]
pub enum Outcome {
    /// Everything settled, every guarantee held and every expectation was met.
    Passed,
    /// A guarantee did not hold.
    Violated(Violation),
    /// The guarantees held, but the scenario expected something else.
    Unmet {
        /// Each expectation, with what was found.
        expectations: Vec<String>,
    },
    /// It was stopped at the bound on a run's work.
    TooLarge,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Passed => f.write_str("passed"),
            Self::Violated(violation) => violation.fmt(f),
            Self::Unmet { expectations } => f.write_str(&expectations.join("; ")),
            Self::TooLarge => f.write_str("the run is too large: shorten its timers and duration, or use fewer pods"),
        }
    }
}

/// The figures of one run. A pod's wait runs from its creation to its binding; daemons are left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the names say it")]
pub struct Summary {
    pub duration_millis: u64,
    pub pods_scheduled: usize,
    pub pods_pending: usize,
    pub median_wait_millis: u64,
    pub p95_wait_millis: u64,
    pub p99_wait_millis: u64,
    pub longest_wait_millis: u64,
    pub node_hours: f64,
    /// From each machine's launch until it is gone, if the groups have prices.
    pub cost: Option<f64>,
    pub final_hourly_cost: Option<f64>,
    pub moves_made: u64,
    pub moves_called_off: u64,
    pub starting_nodes: usize,
    pub peak_nodes: usize,
    pub final_nodes: usize,
    pub machines_launched: usize,
    pub machines_removed: usize,
    pub removals_undone: usize,
    pub pods_evicted: usize,
    pub expectations: usize,
    /// How often each guarantee was put to the test.
    pub checks: BTreeMap<Guarantee, u64>,
}

/// How often runs reached each case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Coverage {
    /// Every fault, with how often it struck.
    pub faults: BTreeMap<&'static str, u64>,
    /// Each change of a removal's phase.
    pub transitions: BTreeMap<String, u64>,
    /// Each class that was reaped, and each brake and kind of budget that held a removal back.
    pub reaping: BTreeMap<String, u64>,
    /// Each shape of move that was made, and each way in which one failed.
    pub moves: BTreeMap<String, u64>,
    /// Each thing that was bought, promised or given back for a reservation.
    pub reservations: BTreeMap<&'static str, u64>,
    /// Each reason for which the checker waived a rule.
    pub waivers: BTreeMap<&'static str, u64>,
}

impl Coverage {
    /// Adds another run's counts.
    pub fn add(&mut self, other: Self) {
        fn merge<K: Ord>(totals: &mut BTreeMap<K, u64>, counts: BTreeMap<K, u64>) {
            counts.into_iter().for_each(|(key, count)| *totals.entry(key).or_default() += count);
        }
        merge(&mut self.faults, other.faults);
        merge(&mut self.transitions, other.transitions);
        merge(&mut self.reaping, other.reaping);
        merge(&mut self.moves, other.moves);
        merge(&mut self.reservations, other.reservations);
        merge(&mut self.waivers, other.waivers);
    }
}

/// How much of a run is written to its timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Nothing.
    Silent,
    /// The scenario's steps, and the autoscaler's decisions and warnings.
    Story,
    /// Also every other notice, change of phase, and coming and going of a machine.
    Full,
    /// Also every request and reply.
    Calls,
}

/// Who a line of the timeline is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Source {
    Scenario,
    Ebbtide,
    Warning,
    Replica,
    Cluster,
    Cloud,
    Call,
    Checker,
}

/// One line of the timeline.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// When, from the start of the run.
    pub at_millis: u64,
    /// Who from.
    pub source: Source,
    /// What happened.
    pub text: String,
}

#[derive(Clone)]
pub(crate) struct Log {
    detail: Detail,
    start: Timestamp,
    pub entries: Vec<Entry>,
}

impl Log {
    pub fn new(detail: Detail, start: Timestamp) -> Self {
        Self { detail, start, entries: Vec::new() }
    }

    pub fn write(&mut self, detail: Detail, now: Timestamp, source: Source, text: impl FnOnce() -> String) {
        if detail <= self.detail {
            self.entries.push(Entry { at_millis: now.since(self.start).as_millis() as u64, source, text: text() });
        }
    }

    pub fn notice(&mut self, now: Timestamp, notice: &Notice) {
        let source = if notice.is_warning() { Source::Warning } else { Source::Ebbtide };
        let detail = match notice.name() {
            "pod_triggered_growth" | "removal_advanced" | "grew" => Detail::Calls,
            "delete_accepted" | "evicted" => Detail::Full,
            _ => Detail::Story,
        };
        self.write(detail, now, source, || notice.to_string());
        // Replicas of one workload all get the same notice at once.
        if matches!(self.entries.as_slice(), [.., earlier, last] if earlier == last) {
            self.entries.pop();
        }
    }

    pub fn fact(&mut self, world: &World, fact: &Fact) {
        if self.detail < Detail::Full {
            return;
        }
        let machine = |key: &usize| format!("{} ({})", world.machines[*key].name, world.machines[*key].id);
        let (source, text) = match fact {
            Fact::Launched(key) => (Source::Cloud, format!("launches {}", machine(key))),
            Fact::Decremented { machine: key, lowers: false, .. } => {
                (Source::Cloud, format!("destroys {}", machine(key)))
            }
            Fact::Decremented { machine: key, .. } => (Source::Cloud, format!("lowers the size for {}", machine(key))),
            Fact::Picked { machine: key, .. } => (Source::Cloud, format!("picks {} to destroy", machine(key))),
            Fact::Vanished(key) => (Source::Cloud, format!("{} is gone", machine(key))),
            Fact::Resized { group, found, .. } | Fact::Ordered { group, found, .. } => {
                let (name, target) = (&world.scenario.groups[*group].name, world.groups[*group].target);
                (Source::Cloud, format!("resizes {name} from {found} to {target}"))
            }
            Fact::Joined(key) => (Source::Cluster, format!("{} joins", machine(key))),
            Fact::NodeDeleted(key) => (Source::Cluster, format!("Node {} is deleted", machine(key))),
            Fact::Edited { before, after, .. } if phase(before) != phase(after) => {
                (Source::Cluster, format!("{} is now {}", after.name, phase(after).as_deref().unwrap_or("in service")))
            }
            _ => return,
        };
        self.write(Detail::Full, world.now, source, || text);
    }
}
