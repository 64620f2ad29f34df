//! What holds a group's drains back after removals that evicted pods, or would have, for nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Backoff, Text, Timestamp};

const HOUR: Duration = Duration::from_secs(3600);
/// The pause after a second failure. It doubles with each further one.
pub(crate) const LONG_PAUSE: Duration = Duration::from_secs(1800);
const LONGEST_STOP: Duration = HOUR.saturating_mul(4);
const LONGEST_REST: Duration = HOUR.saturating_mul(24);
/// Keeps a provider's error from filling the ledger.
const MAX_MESSAGE_BYTES: usize = 500;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct DrainBackoff {
    /// The deletes that have failed since one was last accepted.
    deletes: Option<Backoff>,
    /// The workloads whose pods were evicted from nodes that then stayed.
    workloads: BTreeMap<Text, Backoff>,
}

/// One failure may be chance, so only the second earns a long pause.
fn after(earlier: u32, now: Timestamp, first: Duration, longest: Duration) -> Backoff {
    let long = |doublings| LONG_PAUSE.saturating_mul(2u32.saturating_pow(doublings)).min(longest);
    let pause = earlier.checked_sub(1).map_or(first, |doublings| long(doublings).max(first));
    Backoff { failures: earlier.saturating_add(1), ..Backoff::after(None, now, pause, pause) }
}

impl DrainBackoff {
    pub fn is_empty(&self) -> bool {
        self.deletes.is_none() && self.workloads.is_empty()
    }

    /// The failure for which no node of the group is drained now.
    pub fn stop(&self, now: Timestamp) -> Option<&Backoff> {
        self.deletes.as_ref().filter(|stop| now < stop.until)
    }

    /// The failure that a person should know of, which outlasts a short stop.
    pub fn alarm(&self, now: Timestamp) -> Option<&Backoff> {
        self.deletes.as_ref().filter(|stop| now < stop.until.max(stop.failed_at + HOUR))
    }

    pub fn has_rests(&self) -> bool {
        !self.workloads.is_empty()
    }

    /// Until when the workload's pods are left alone.
    pub fn rest(&self, workload: &Text, now: Timestamp) -> Option<Timestamp> {
        self.workloads.get(workload).map(|rest| rest.until).filter(|until| now < *until)
    }

    /// A repeat that cost no pod stops nothing, or one machine that is never deleted would hold its whole group.
    pub fn delete_failed(&mut self, error: &str, is_free_repeat: bool, first_pause: Duration, now: Timestamp) {
        let earlier = self.deletes.as_ref().map_or(0, |stop| stop.failures);
        // Deletes that fail together prolong the stop only once.
        if !is_free_repeat && (earlier < 2 || self.stop(now).is_none()) {
            self.deletes = Some(after(earlier, now, first_pause, LONGEST_STOP));
        }
        if let Some(stop) = &mut self.deletes {
            (stop.failed_at, stop.message) = (now, error[..error.floor_char_boundary(MAX_MESSAGE_BYTES)].into());
        }
    }

    pub fn delete_accepted(&mut self, evicted: &BTreeSet<Text>) {
        self.deletes = None;
        self.workloads.retain(|workload, _| !evicted.contains(workload));
    }

    /// If the failure `will_recur`, there is no second chance before the long pause.
    pub fn evicted_in_vain(&mut self, workload: &Text, will_recur: bool, now: Timestamp) {
        let earlier = self.workloads.get(workload).map_or(0, |rest| rest.failures).max(will_recur.into());
        self.workloads.insert(workload.clone(), after(earlier, now, Duration::ZERO, LONGEST_REST));
    }

    pub fn forget_old(&mut self, now: Timestamp) {
        self.deletes.take_if(|stop| now.since(stop.until.max(stop.failed_at)) > LONGEST_STOP);
        self.workloads.retain(|_, rest| now.since(rest.until) < LONGEST_REST);
    }

    pub fn forget_workloads(&mut self) {
        self.workloads.clear();
    }

    pub fn pauses(&mut self) -> impl Iterator<Item = &mut Backoff> {
        self.deletes.iter_mut().chain(self.workloads.values_mut())
    }
}
