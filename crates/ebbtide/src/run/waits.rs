//! How long each pod waits, from our first sight of it as pending to the first request to the cloud for its sake.
//!
//! The pod's own timestamps would not do: they are whole seconds, on another machine's clock.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use ebbtide_core::model::{Change, Object, ObjectKey, Placement, Text};

pub const PENDING_TO_REQUEST: &str = "ebbtide_pending_to_request_seconds";

/// `None` is a pod whose wait has been counted.
type Since = HashMap<ObjectKey, Option<Instant>>;

/// Holds pending pods only.
#[derive(Default)]
pub struct Waits {
    bypassed_schedulers: Vec<Text>,
    since: Since,
    /// Those that a list under way has yet to show. It reports no deletions.
    unconfirmed: Since,
}

impl Waits {
    pub fn new(bypassed_schedulers: Vec<Text>) -> Self {
        Self { bypassed_schedulers, ..Self::default() }
    }

    /// Takes in a change to the pods.
    pub fn see(&mut self, change: &Change, now: impl FnOnce() -> Instant) {
        match change {
            Change::Put(key, Object::Pod(pod))
                if pod.placement == Placement::Unschedulable
                    || (pod.placement == Placement::Unjudged
                        && self.bypassed_schedulers.contains(&pod.policy.scheduler)) =>
            {
                self.since.entry(key.clone()).or_insert_with(|| self.unconfirmed.remove(key).unwrap_or(Some(now())));
            }
            Change::Put(key, _) | Change::Removed(key) => drop(self.since.remove(key)),
            Change::Listing => self.unconfirmed.extend(std::mem::take(&mut self.since)),
            Change::Synced => self.unconfirmed = Since::new(),
            _ => {}
        }
    }

    /// Ends a pod's wait, unless an earlier request did.
    pub fn end(&mut self, pod: &ObjectKey, now: Instant) -> Option<Duration> {
        self.since.get_mut(pod)?.take().map(|since| now - since)
    }
}

#[cfg(test)]
mod tests {
    use ebbtide_core::model::Pod;

    use super::*;

    #[test]
    fn a_wait_survives_rewrites_and_lists_and_is_counted_once() {
        let (mut waits, start) = (Waits::default(), Instant::now());
        let (key, at) = (|name| ObjectKey::new("default", name), |second| start + Duration::from_secs(second));
        let put = |name, placement| Change::Put(key(name), Object::Pod(Box::new(Pod { placement, ..Pod::default() })));
        let pending = |name| put(name, Placement::Unschedulable);
        let changes = [
            put("web", Placement::Unjudged),
            pending("web"),
            pending("web"),
            pending("deleted-unseen"),
            Change::Listing,
            pending("web"),
            Change::Synced,
            pending("bound"),
            put("bound", Placement::Bound("a".into())),
            pending("deleted"),
            Change::Removed(key("deleted")),
        ];
        (0..).zip(&changes).for_each(|(second, change)| waits.see(change, || at(second)));
        assert_eq!((waits.since.len(), waits.unconfirmed.len()), (1, 0));
        assert_eq!(waits.end(&key("web"), at(20)), Some(Duration::from_secs(19)));
        waits.see(&pending("web"), || at(21));
        assert_eq!(waits.end(&key("web"), at(22)), None);
    }
}
