//! Emptying a chosen node.

use std::time::Duration;

use super::minutes;
use crate::model::Pod;

/// Emptying a chosen node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DrainSettings {
    /// `--cordon-node-before-terminating`.
    pub cordon: bool,
    /// `--node-delete-delay-after-taint`.
    pub delay_after_taint: Duration,
    /// `--max-graceful-termination-sec`. `None` lifts the cap.
    pub max_grace: Option<Duration>,
    /// `--drain-priority-config`, which takes the place of that cap. The lowest priority comes first.
    pub bands: Vec<PriorityBand>,
    /// `--max-pod-eviction-time`.
    pub max_eviction_time: Duration,
    /// `--daemonset-eviction-for-empty-nodes`.
    pub evict_daemons_when_empty: bool,
    /// `--daemonset-eviction-for-occupied-nodes`.
    pub evict_daemons_when_occupied: bool,
    /// `--node-deletion-delay-timeout`.
    pub max_deletion_delay: Duration,
    /// `--longhorn-rebuild-timeout`.
    pub max_copy_move_time: Duration,
}

impl Default for DrainSettings {
    fn default() -> Self {
        Self {
            cordon: true,
            delay_after_taint: Duration::from_secs(5),
            max_grace: Some(minutes(10)),
            bands: Vec::new(),
            max_eviction_time: minutes(2),
            evict_daemons_when_empty: false,
            evict_daemons_when_occupied: true,
            max_deletion_delay: minutes(2),
            max_copy_move_time: minutes(60),
        }
    }
}

/// The pods from one priority up to the next band's. They are evicted once those of lower bands have gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PriorityBand {
    /// Its lowest priority. The first band has every lower one too.
    pub priority: i32,
    /// The longest that its pods get to stop.
    pub max_grace: Duration,
}

impl DrainSettings {
    /// The place of the pod's band, which is 0 where there are none.
    pub(crate) fn band_of(&self, pod: &Pod) -> usize {
        self.bands.partition_point(|band| band.priority <= pod.policy.priority.unwrap_or(0)).saturating_sub(1)
    }

    pub(crate) fn max_grace_of(&self, pod: &Pod) -> Option<Duration> {
        self.bands.get(self.band_of(pod)).map(|band| band.max_grace).or(self.max_grace)
    }
}
