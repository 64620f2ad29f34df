//! Makes moves stop. Each one lowers the cost, or is a setback, and steady demand allows only a few of those.

use std::sync::Arc;
use std::time::Duration;

use crate::model::{Backoff, Cluster, Moves, Pod, Price, Resources, Streak, Timestamp};
use crate::notice::Notice;
use crate::plan::is_movable;

/// So many setbacks are allowed, and one more for every so many nodes, since a large cluster needs many moves.
const SETBACKS: u32 = 3;
const NODES_PER_SETBACK: u32 = 10;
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
    /// Holds the cluster against what the last moves promised. Returns until when moves rest, if they do.
    pub fn review(&mut self, demand: &Resources, cost: Price, nodes: u32, now: Timestamp) -> Option<Timestamp> {
        let was = &self.streak.demand;
        let is_near = |before: i64, after: i64| before.abs_diff(after) <= (before / STEADY).unsigned_abs();
        let is_steady = is_near(was.cpu_millis, demand.cpu_millis) && is_near(was.memory_bytes, demand.memory_bytes);
        if !is_steady || now >= self.streak.since + DAY {
            self.streak = Streak { demand: demand.clone(), since: now, ..Streak::default() };
        }
        // Any change of demand may explain a higher cost.
        if self.streak.aim.take().is_some_and(|aim| aim.demand == *demand && cost > aim.cost) {
            self.note_setback();
        }
        (self.streak.setbacks >= SETBACKS + nodes / NODES_PER_SETBACK).then(|| self.streak.since + DAY)
    }

    pub fn note_setback(&mut self) {
        (self.streak.setbacks, self.streak.aim) = (self.streak.setbacks.saturating_add(1), None);
    }

    /// Notes that these pods are about to be evicted. Their successors cause no growth for at least `delay`.
    pub fn watch<'a>(&mut self, pods: impl Iterator<Item = &'a Arc<Pod>>, delay: Duration, now: Timestamp) {
        let until = |pod: &Pod| now + PROBATION + delay.max(pod.policy.scale_up_delay.unwrap_or_default());
        self.on_probation.extend(pods.map(|pod| (pod.workload(), until(pod))));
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
