//! The kill limit and the throttles.

use std::time::Duration;

use super::Exam;
use crate::model::{Class, GroupId, NodeRef, PastReap, Timestamp};
use crate::reason::Spared;

/// A reap in flight. Ghosts are none, and nor are reaps that are being undone.
#[derive(Clone, Debug)]
pub(crate) struct Reaping {
    pub group: GroupId,
    pub node: Option<NodeRef>,
    pub class: Class,
    pub standing: Standing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Its node is fenced, and waits for pods to finish. That may take hours, so dead nodes need not wait for it.
    Fenced,
    /// Its spare has not come, and a single pass leaves it to the next.
    Parked,
    /// No delete is known to have been accepted.
    Active,
    /// As that, and it cannot be settled.
    InDoubt,
    Killed,
    /// It does not end, and has spent its kill: its delete was accepted, or was an earlier pass's.
    Lingering,
}

impl Exam<'_> {
    /// Why no reap of this class may go ahead beside these, and until when if time alone is the cause.
    pub fn pace<'r>(
        self,
        class: Class,
        others: impl Iterator<Item = &'r Reaping> + Clone,
    ) -> Option<(Spared, Option<Timestamp>)> {
        let counts = |other: &&Reaping| match (other.standing, self.settings.mode) {
            (Standing::Fenced, _) => class.is_drained(),
            (Standing::Active, _) => true,
            (Standing::InDoubt, mode) => mode.is_a_pass(),
            (Standing::Killed, mode) => !mode.is_a_pass(),
            (Standing::Parked | Standing::Lingering, _) => false,
        };
        if others.clone().filter(counts).count() + self.kills_in_this_pass() >= self.settings.reap.max_kills as usize {
            return Some((Spared::KillLimit, None));
        }
        let unkilled = others.filter(counts).filter(|other| other.standing != Standing::Killed);
        // Either of two reaps may come to its delete first.
        let mut between = unkilled.map(|other| self.pause(other.class, class).max(self.pause(class, other.class)));
        if let Some(pause) = between.find(|pause| !pause.is_zero()) {
            return Some((Spared::Throttled(pause), None));
        }
        let pauses = self.past().map(|past| (past.killed_at, self.pause(past.class, class)));
        let (until, pause) = pauses.filter(|it| !it.1.is_zero()).map(|(at, pause)| (at + pause, pause)).max()?;
        (self.now < until).then_some((Spared::Throttled(pause), Some(until)))
    }

    /// The long pause after a rotation holds back only further rotations, and none holds back a person.
    fn pause(self, earlier: Class, next: Class) -> Duration {
        let reap = &self.settings.reap;
        match (earlier, next) {
            (_, Class::Requested) => Duration::ZERO,
            (Class::Old, Class::Old) => reap.old_throttle,
            (Class::Old, _) => reap.old_throttle.min(reap.throttle),
            _ => reap.throttle,
        }
    }

    pub fn kills_in_this_pass(self) -> usize {
        self.past().filter(|past| self.settings.mode.is_a_pass() && past.killed_at > self.vitals.since).count()
    }

    fn past(self) -> impl Iterator<Item = PastReap> {
        self.fleet.groups.values().flat_map(|group| group.memory.reaps.iter().copied())
    }
}
