//! When to plan.

use std::time::Duration;

use crate::model::{Cluster, ObjectKey, Timestamp};
use crate::outbox::Outbox;

/// A burst of pods is planned once it has been quiet for this long...
const QUIET: Duration = Duration::from_millis(100);
/// ...or has gone on for this long.
const LONGEST_BATCH: Duration = Duration::from_secs(1);
/// A burst that leaves so many pods waiting gets these times instead. Bought in pieces, it would pack badly.
const LARGE_BURST: usize = 10;
const MAX_PODS_NOTED: usize = 200;
const QUIET_IF_LARGE: Duration = Duration::from_millis(400);
const LONGEST_LARGE_BATCH: Duration = Duration::from_secs(5);

/// A step that takes longer could make a call miss the time by which it must start.
pub(super) const SLOW_STEP: Duration = Duration::from_secs(1);
/// After such a step, the longest that the next plan waits for calls to go out.
const WRITES_FIRST: Duration = Duration::from_secs(10);
/// Slow plans for growth put a scan off by at most this many times their own length.
const LONGEST_REST: u32 = 4;

/// How much of a plan is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scope {
    /// Growth and repair, which a new pod or a new reading calls for.
    Growth,
    /// Shrinking too.
    Everything,
}

/// Pods that are refused one soon after another.
#[derive(Clone, Debug)]
struct Burst {
    first: Timestamp,
    last: Timestamp,
    pods: Vec<ObjectKey>,
}

impl Burst {
    /// When it counts as over, and when it is planned even if it is not.
    fn ends(&self, cluster: &Cluster) -> (Timestamp, Timestamp) {
        let mut waiting = self.pods.iter().rev().filter(|key| cluster.pod(key).is_some_and(|pod| pod.node().is_none()));
        let is_large = waiting.nth(LARGE_BURST - 1).is_some();
        let (quiet, longest) = if is_large { (QUIET_IF_LARGE, LONGEST_LARGE_BATCH) } else { (QUIET, LONGEST_BATCH) };
        (self.last + quiet, self.first + longest)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Agenda {
    burst: Option<Burst>,
    growth_at: Option<Timestamp>,
    everything_at: Option<Timestamp>,
    /// What the current step has planned.
    planned: Option<Scope>,
    /// That plan has cut into a burst that had gone on for too long.
    pub has_cut_a_burst: bool,
    /// When the last step ended, if it was so long that the pods which came meanwhile have had their pause.
    long_step_ended: Option<Timestamp>,
    /// The last scan was that long. It then gives way to pods, for a while.
    scans_are_long: bool,
    slow_step_ended: Option<Timestamp>,
    scan_ended: Timestamp,
    /// After a slow step, a scan waits for as long as that step took.
    no_scan_before: Timestamp,
}

impl Agenda {
    pub fn pod_is_stranded(&mut self, pod: ObjectKey, now: Timestamp) {
        let has_waited = self.long_step_ended.is_some_and(|ended| now.since(ended) < QUIET / 10);
        let now = if has_waited { Timestamp(now.0 - QUIET.as_millis() as i64) } else { now };
        let burst = self.burst.get_or_insert(Burst { first: now, last: now, pods: Vec::new() });
        burst.last = now;
        burst.pods.extend((burst.pods.len() < MAX_PODS_NOTED).then_some(pod));
    }

    pub fn plan_at(&mut self, scope: Scope, at: Timestamp) {
        let due = if scope == Scope::Growth { &mut self.growth_at } else { &mut self.everything_at };
        *due = Some(due.map_or(at, |earlier| earlier.min(at)));
    }

    /// Asks for a plan shortly, so that a run of changes shares one.
    pub fn plan_soon(&mut self, scope: Scope, now: Timestamp) {
        self.plan_at(scope, now + QUIET);
    }

    pub fn note_step(&mut self, ended: Timestamp, took: Duration) {
        if self.planned.take() == Some(Scope::Everything) {
            (self.scan_ended, self.scans_are_long) = (ended, took >= QUIET);
        }
        self.long_step_ended = (took >= QUIET).then_some(ended);
        if took > SLOW_STEP {
            self.slow_step_ended = Some(ended);
            self.no_scan_before = (ended + took).min(self.scan_ended + took * LONGEST_REST);
        }
    }

    /// Asks to be woken for whatever is not due yet.
    pub fn keep_waking(&self, out: &mut Outbox) {
        for at in self.growth_at.into_iter().chain(self.everything_at) {
            out.reached(at);
        }
    }

    /// What is due now. No plan cuts into a burst, or the burst would be bought in pieces.
    ///
    /// Slow plans would leave no time for anything else, so calls go first, and scans take at most half of the time.
    pub fn take_due(&mut self, cluster: &Cluster, is_writing: impl Fn() -> bool, out: &mut Outbox) -> Option<Scope> {
        if self
            .slow_step_ended
            .is_some_and(|ended| out.now < ended + WRITES_FIRST && is_writing() && !out.reached(ended + WRITES_FIRST))
        {
            return None;
        }
        self.everything_at = self.everything_at.map(|at| at.max(self.no_scan_before));
        let ends = self.burst.as_ref().map(|burst| burst.ends(cluster));
        if ends.is_some_and(|(quiet, latest)| !out.reached(quiet.min(latest))) {
            return None;
        }
        self.has_cut_a_burst = ends.is_some_and(|(quiet, _)| out.now < quiet);
        let gives_way = self.scans_are_long && (self.burst.is_some() || is_writing());
        let patience = if gives_way { LONGEST_BATCH } else { Duration::ZERO };
        let everything = self.everything_at.take_if(|at| out.reached(*at + patience)).is_some();
        let growth = self.burst.take().is_some() || self.growth_at.is_some_and(|at| out.reached(at));
        self.growth_at.take_if(|_| everything || growth);
        self.planned = if everything { Some(Scope::Everything) } else { growth.then_some(Scope::Growth) };
        self.planned
    }
}
