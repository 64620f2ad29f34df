//! What one plan for growth tells the next about each waiting pod.

use std::time::Duration;

use hashbrown::HashMap;

use crate::model::{GroupId, Pod, PodUid, Timestamp};

/// The scheduler's longest pause, by default, before it tries a pod again.
const SCHEDULER_BACKOFF: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
struct Hint {
    group: GroupId,
    /// Since when plans have had the pod on no arriving node.
    lapsed: Option<Timestamp>,
}

/// The group that each waiting pod was last planned onto. Trying it first keeps a new plan from undoing a good packing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Hints(HashMap<PodUid, Hint>);

impl Hints {
    pub fn groups(&self) -> impl Iterator<Item = &GroupId> {
        self.0.values().map(|hint| &hint.group)
    }

    pub fn group(&self, pod: &Pod) -> Option<&GroupId> {
        self.0.get(&pod.uid).map(|hint| &hint.group)
    }

    pub(super) fn note(&mut self, pod: &Pod, group: GroupId) {
        self.0.insert(pod.uid.clone(), Hint { group, lapsed: None });
    }

    pub(super) fn extend(&mut self, more: Self) {
        self.0.extend(more.0);
    }

    /// Keeps the earlier hint of a pod that is on no arriving node, for as long as the scheduler may take to try it
    /// again. Returns whether there is one to keep.
    pub(super) fn carry_over(&mut self, earlier: &Self, pod: &Pod, now: Timestamp) -> bool {
        let Some(hint) = earlier.0.get(&pod.uid) else { return false };
        let lapsed = hint.lapsed.unwrap_or(now);
        let is_fresh = now < lapsed + SCHEDULER_BACKOFF;
        if is_fresh {
            self.0.insert(pod.uid.clone(), Hint { lapsed: Some(lapsed), ..hint.clone() });
        }
        is_fresh
    }
}
