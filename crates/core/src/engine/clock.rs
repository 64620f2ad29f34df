//! Notices time in which the engine saw nothing, because the process was stopped or the cluster out of view.

use std::time::Duration;

use crate::ledger::Ledger;
use crate::model::Timestamp;
use crate::outbox::Outbox;

/// A step that comes this much later than it was asked for means that the process was stopped.
const STALL: Duration = Duration::from_secs(5);
/// A step that takes longer than this was stopped in the middle.
pub(super) const LONGEST_STEP: Duration = Duration::from_secs(120);
/// After a stall, the watches and the election get this long to catch up.
const CATCH_UP: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, Default)]
pub(super) struct Clock {
    /// When the next step was asked for, once the engine acts.
    due: Option<Timestamp>,
    /// The cluster has been in view since the last step.
    is_watching: bool,
    /// After a stall, nothing is done until this time and this write of the ledger.
    hold: Option<(Timestamp, u64)>,
}

impl Clock {
    /// Moves on to `now`. Returns how much of the time since the last step counts for timers.
    pub fn advance(&mut self, now: Timestamp, ledger: &mut Ledger, out: &mut Outbox) -> Duration {
        let elapsed = now.since(std::mem::replace(&mut out.now, now));
        let has_stalled = self.due.is_some_and(|due| now > due + STALL);
        if has_stalled {
            // Another process may lead by now, and have undone whatever this one was about to go on with.
            self.hold = Some((now + CATCH_UP, ledger.enter()));
        }
        if self.is_watching && !has_stalled { elapsed } else { Duration::ZERO }
    }

    pub fn is_catching_up(&mut self, ledger: &Ledger, out: &mut Outbox) -> bool {
        self.hold.take_if(|(until, entry)| out.reached(*until) && ledger.has(*entry));
        self.hold.is_some()
    }

    pub fn expect_step(&mut self, at: Timestamp, is_watching: bool) {
        (self.due, self.is_watching) = (Some(at), is_watching);
    }

    /// Time that went into a long step is no stall.
    pub fn note_work(&mut self, until: Timestamp) {
        self.due = self.due.map(|due| due.max(until));
    }

    pub fn lose_sight(&mut self) {
        self.is_watching = false;
    }
}
