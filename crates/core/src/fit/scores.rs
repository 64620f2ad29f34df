//! The scores by which the scheduler chooses among the nodes that allow a pod.

use crate::model::{Host, Pod, Resources, Scoring, has_default_spread};

/// The weight of `PodTopologySpread`, against 1 for each of the two scores for resources.
const SPREAD_WEIGHT: f64 = 2.0;
/// Each default constraint adds its `maxSkew` less one, which is 3 for hosts and 5 for zones.
const SKEW_ALLOWANCE: f64 = 6.0;

/// How many of a pod's fellow replicas are on a node, and in that node's zone.
type Neighbours = (u32, u32);

/// The two scores for resources, added up.
pub(crate) fn by_resources(host: &Host, requests: &Resources, scoring: Scoring) -> f64 {
    let (free, whole) = (&host.free, &host.node.allocatable);
    let cpu = free.cpu_millis.saturating_sub(requests.cpu_millis) as f64 / whole.cpu_millis.max(1) as f64;
    scoring.of(cpu, free.memory_bytes.saturating_sub(requests.memory_bytes) as f64 / whole.memory_bytes.max(1) as f64)
}

/// The soft spread over hosts and zones that replicas get if they have no constraint of their own.
#[derive(Default)]
pub(super) struct Crowding {
    per_host: f64,
    per_zone: f64,
    /// The penalty of the most crowded node, by which the others are scaled.
    worst: f64,
}

impl Crowding {
    pub fn of(pod: &Pod, zones: usize, nodes: impl ExactSizeIterator<Item = Neighbours>) -> Self {
        if !(pod.needs.spread.is_empty() && has_default_spread(pod)) {
            return Self::default();
        }
        let [per_host, per_zone] = [nodes.len(), zones].map(|domains| (domains as f64 + 2.0).ln());
        let weights = Self { per_host, per_zone, worst: 0.0 };
        Self { worst: nodes.map(|it| weights.penalty(it)).fold(0.0, f64::max), ..weights }
    }

    pub fn score(&self, neighbours: Neighbours) -> f64 {
        -SPREAD_WEIGHT * self.penalty(neighbours) / (self.worst + SKEW_ALLOWANCE)
    }

    fn penalty(&self, (on_host, in_zone): Neighbours) -> f64 {
        f64::from(on_host) * self.per_host + f64::from(in_zone) * self.per_zone
    }
}
