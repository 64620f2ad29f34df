//! The bookkeeping that the cloud's faults and the proxy's share.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::watch;

use crate::lock;

/// A handle on an injected fault. The fault stays until it is lifted; dropping the handle does not lift it.
#[derive(Clone, Default)]
pub struct Injected {
    hits: Arc<AtomicUsize>,
    lifted: watch::Sender<bool>,
}

impl Injected {
    /// Whether the fault has struck.
    pub fn has_struck(&self) -> bool {
        self.hits() > 0
    }

    /// How often the fault has struck.
    pub fn hits(&self) -> usize {
        self.hits.load(Ordering::SeqCst)
    }

    /// Ends the fault, and lets go of whatever it holds.
    pub fn lift(&self) {
        self.lifted.send_replace(true);
    }

    pub(crate) fn strike(&self) {
        self.hits.fetch_add(1, Ordering::SeqCst);
    }

    pub(crate) async fn lifted(&self) {
        // The sender is ours, so the channel cannot close.
        let _ = self.lifted.subscribe().wait_for(|lifted| *lifted).await;
    }

    fn is_lifted(&self) -> bool {
        *self.lifted.borrow()
    }
}

/// Which of the matching calls a fault strikes, counted from 1.
pub(crate) type Turns = Range<usize>;
pub(crate) const EVERY_TURN: Turns = 1..usize::MAX;

struct Rule<Target, Effect> {
    target: Target,
    effect: Effect,
    turns: Turns,
    matched: usize,
    handle: Injected,
}

pub(crate) struct Rules<Target, Effect>(Mutex<Vec<Rule<Target, Effect>>>);

impl<Target, Effect: Clone> Rules<Target, Effect> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn add(&self, target: Target, turns: Turns, effect: Effect) -> Injected {
        let handle = Injected::default();
        lock(&self.0).push(Rule { target, effect, turns, matched: 0, handle: handle.clone() });
        handle
    }

    /// Counts a call against every rule that it matches, and returns the oldest one whose turn it is.
    pub fn select(&self, mut matches: impl FnMut(&mut Target) -> bool) -> Option<(Effect, Injected)> {
        let mut selected = None;
        for rule in lock(&self.0).iter_mut().filter(|rule| !rule.handle.is_lifted()) {
            if matches(&mut rule.target) {
                rule.matched += 1;
                if selected.is_none() && rule.turns.contains(&rule.matched) {
                    selected = Some((rule.effect.clone(), rule.handle.clone()));
                }
            }
        }
        selected
    }

    /// Whether a fault that has not been lifted has such a target.
    pub fn any(&self, wanted: impl Fn(&Target) -> bool) -> bool {
        lock(&self.0).iter().any(|rule| !rule.handle.is_lifted() && wanted(&rule.target))
    }

    pub fn lift_all(&self) {
        lock(&self.0).drain(..).for_each(|rule| rule.handle.lift());
    }
}
