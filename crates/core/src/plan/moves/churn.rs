//! Makes moves stop. Each one lowers the cost, or is a setback, and steady demand allows only a few of those.

use std::sync::Arc;
use std::time::Duration;

use crate::model::{Backoff, Cluster, Moves, Pod, Price, Resources, Streak, Timestamp};
use crate::notice::Notice;
use crate::plan::is_movable;

const MAX_SETBACKS: u32 = 3;
/// Demand is steady while it stays within a twentieth of what it was, so that a cron job does not start moves over.
const STEADY: i64 = 20;
/// How long setbacks count, and the longest rest of a workload.
const DAY: Duration = Duration::from_secs(24 * 3600);
const FIRST_REST: Duration = Duration::from_secs(3600);
/// How long after its node was drained a pod's successor may still be on its way.
const PROBATION: Duration = Duration::from_secs(120);

/// What all pods that need a place ask for, whether they have one or not.
pub(crate) fn demand(cluster: &Cluster) -> Resources {
    let mut sum = Resources::default();
    let pods = cluster.hosts().flat_map(|(_, host)| &host.pods).chain(cluster.waiting());
    pods.filter(|pod| is_movable(pod)).for_each(|pod| sum.add(&pod.needs.requests));
    sum
}

impl Moves {
    /// Starts a new streak if the demand has changed. Returns until when moves rest, if they do.
    pub fn rest_until(&mut self, demand: Resources, now: Timestamp) -> Option<Timestamp> {
        let was = &self.streak.demand;
        let is_steady = |before: i64, after: i64| before.abs_diff(after) <= (before / STEADY).unsigned_abs();
        let is_steady =
            is_steady(was.cpu_millis, demand.cpu_millis) && is_steady(was.memory_bytes, demand.memory_bytes);
        if !is_steady || now >= self.streak.since + DAY {
            self.streak = Streak { demand, since: now, ..Streak::default() };
        }
        (self.streak.setbacks >= MAX_SETBACKS).then(|| self.streak.since + DAY)
    }

    /// Holds what the cluster costs against what the last moves promised. Returns whether moves may go on.
    pub fn review(&mut self, cost: Price) -> bool {
        if self.streak.aim.take().is_some_and(|aim| cost > aim) {
            self.note_setback();
        }
        self.streak.setbacks < MAX_SETBACKS
    }

    pub fn note_setback(&mut self) {
        (self.streak.setbacks, self.streak.aim) = (self.streak.setbacks.saturating_add(1), None);
    }

    /// Notes that these pods are about to be evicted.
    pub fn watch<'a>(&mut self, pods: impl Iterator<Item = &'a Arc<Pod>>, now: Timestamp) {
        self.on_probation.extend(pods.map(|pod| (pod.workload(), now + PROBATION)));
    }

    /// Rests the workloads that were just moved, and have pods among these, for which there is no room.
    pub fn blame<'a>(&mut self, stranded: impl Iterator<Item = &'a Arc<Pod>>, now: Timestamp) -> Vec<Notice> {
        self.on_probation.retain(|_, until| now < *until);
        self.rests.retain(|_, rest| now < rest.until + DAY);
        let mut notices = Vec::new();
        for pod in stranded {
            if self.on_probation.is_empty() {
                break;
            }
            let Some((workload, _)) = self.on_probation.remove_entry(&pod.workload()) else { continue };
            if self.rests.get(&workload).is_none_or(|rest| now >= rest.until) {
                let rest = Backoff::after(self.rests.get(&workload), now, FIRST_REST, DAY);
                notices.push(Notice::MoveStranded { pod: pod.reference(), pause: rest.until.since(now) });
                self.rests.insert(workload, rest);
            }
        }
        notices
    }
}
