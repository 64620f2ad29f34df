//! When to plan.

use std::time::Duration;

use crate::model::Timestamp;
use crate::outbox::Outbox;

/// A burst of pods is planned once it has been quiet for this long...
const QUIET: Duration = Duration::from_millis(100);
/// ...or has gone on for this long.
const LONGEST_BATCH: Duration = Duration::from_secs(1);

/// A step that takes longer could make a call miss the time by which it must start.
const SLOW_STEP: Duration = Duration::from_secs(1);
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

#[derive(Clone, Debug, Default)]
pub(super) struct Agenda {
    /// The first and the last pod of a burst.
    burst: Option<(Timestamp, Timestamp)>,
    growth_at: Option<Timestamp>,
    everything_at: Option<Timestamp>,
    /// What the current step has planned.
    planned: Option<Scope>,
    slow_step_ended: Option<Timestamp>,
    scan_ended: Timestamp,
    /// After a slow step, a scan waits for as long as that step took.
    no_scan_before: Timestamp,
}

impl Agenda {
    pub fn pod_is_stranded(&mut self, now: Timestamp) {
        self.burst = Some((self.burst.map_or(now, |(first, _)| first), now));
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
            self.scan_ended = ended;
        }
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
    pub fn take_due(&mut self, is_writing: impl FnOnce() -> bool, out: &mut Outbox) -> Option<Scope> {
        if self
            .slow_step_ended
            .is_some_and(|ended| out.now < ended + WRITES_FIRST && is_writing() && !out.reached(ended + WRITES_FIRST))
        {
            return None;
        }
        self.everything_at = self.everything_at.map(|at| at.max(self.no_scan_before));
        if self.burst.is_some_and(|(first, last)| !out.reached((last + QUIET).min(first + LONGEST_BATCH))) {
            return None;
        }
        let everything = self.everything_at.take_if(|at| out.reached(*at)).is_some();
        let growth = self.burst.take().is_some() || self.growth_at.is_some_and(|at| out.reached(at));
        self.growth_at.take_if(|_| everything || growth);
        self.planned = if everything { Some(Scope::Everything) } else { growth.then_some(Scope::Growth) };
        self.planned
    }
}
