//! How long the engine's stages take, under the names of the parts of upstream's loop that do the same.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ebbtide_core::status::Activity;
use metrics::histogram;

pub const FUNCTION_DURATION: &str = "cluster_autoscaler_function_duration_seconds";

pub fn time(function: &'static str, took: Duration) {
    histogram!(FUNCTION_DURATION, "function" => function).record(took);
    histogram!("cluster_autoscaler_function_duration_quantile_seconds", "function" => function).record(took);
}

/// Times one turn.
pub struct Stopwatch {
    began: Instant,
    current: (Activity, Instant),
    spent: BTreeMap<Activity, Duration>,
}

impl Stopwatch {
    pub fn start() -> Self {
        let began = Instant::now();
        Self { began, current: (Activity::Other, began), spent: BTreeMap::new() }
    }

    pub fn enter(&mut self, stage: Activity) {
        let now = Instant::now();
        let (ended, since) = std::mem::replace(&mut self.current, (stage, now));
        *self.spent.entry(ended).or_default() += now - since;
    }

    /// Records a turn that made a plan. The others only take in a change, and would drown those.
    pub fn record(self, last_plan_ended: &mut Option<Instant>) {
        if !self.spent.contains_key(&Activity::Census) {
            return;
        }
        time("main", self.began.elapsed());
        if let Some(ended) = last_plan_ended.replace(Instant::now()) {
            time("loopWait", self.began - ended);
        }
        let pods_waited = self.spent.contains_key(&Activity::Fitting);
        for (stage, took) in self.spent {
            let function = match stage {
                Activity::Census => "updateClusterState",
                Activity::Fitting => "filterOutSchedulable",
                Activity::Growing if pods_waited => "scaleUp",
                Activity::Judging => "findUnneeded",
                Activity::Shrinking => "scaleDown",
                Activity::Marking => "scaleDown:softTaintUnneeded",
                Activity::Growing | Activity::Other => continue,
            };
            time(function, took);
        }
    }
}
