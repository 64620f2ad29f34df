//! Keeps a broken watch on a lesser kind from holding up what does not depend on it.

use std::time::Duration;

use super::Engine;
use super::agenda::Scope;
use crate::model::Kind;

/// How long everything waits for such a watch, while Nodes and pods are current. It outlasts a watch's longest pause.
const PATIENCE: Duration = Duration::from_secs(15);

impl Engine {
    pub(super) fn limit_wait_for_watches(&mut self) {
        let (now, is_waiting) = (self.out.now, self.cluster.views.has_essentials() && !self.cluster.views.is_synced());
        self.awaits_watch_since = is_waiting.then(|| self.awaits_watch_since.unwrap_or(now));
        if self.awaits_watch_since.take_if(|since| self.out.reached(*since + PATIENCE)).is_some() {
            self.cluster.views.stop_waiting();
            self.instructions.poll(now, &self.cluster);
            self.agenda.plan_at(Scope::Everything, now);
        }
    }

    /// What a person should know of them, if there are any.
    pub(super) fn overdue_watches(&self) -> Option<String> {
        let overdue = Kind::ALL.into_iter().filter(|kind| self.cluster.views.is_overdue(*kind));
        let names = overdue.map(|kind| format!("{kind:?}")).reduce(|all, name| format!("{all}, {name}"))?;
        Some(format!("the watch on {names} is behind, so what depends on it waits; the log says why"))
    }
}
