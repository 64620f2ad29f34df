//! How long the engine's stages take, under the names of the parts of upstream's loop that do the same.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use ebbtide_core::status::Stage;
use metrics::histogram;

pub const FUNCTION_DURATION: &str = "cluster_autoscaler_function_duration_seconds";

pub fn time(function: &'static str, took: Duration) {
    histogram!(FUNCTION_DURATION, "function" => function).record(took);
    histogram!("cluster_autoscaler_function_duration_quantile_seconds", "function" => function).record(took);
}

/// Times one turn.
pub struct Stopwatch {
    began: Instant,
    current: (Stage, Instant),
    spent: BTreeMap<Stage, Duration>,
}

impl Stopwatch {
    pub fn start() -> Self {
        let began = Instant::now();
        Self { began, current: (Stage::Other, began), spent: BTreeMap::new() }
    }

    pub fn enter(&mut self, stage: Stage) {
        let now = Instant::now();
        let (ended, since) = std::mem::replace(&mut self.current, (stage, now));
        *self.spent.entry(ended).or_default() += now - since;
    }

    /// Records a turn that made a plan. The others only take in a change, and would drown those.
    pub fn record(self, last_plan_ended: &mut Option<Instant>) {
        if !self.spent.contains_key(&Stage::Census) {
            return;
        }
        time("main", self.began.elapsed());
        if let Some(ended) = last_plan_ended.replace(Instant::now()) {
            time("loopWait", self.began - ended);
        }
        let pods_waited = self.spent.contains_key(&Stage::Fitting);
        for (stage, took) in self.spent {
            let function = match stage {
                Stage::Census => "updateClusterState",
                Stage::Fitting => "filterOutSchedulable",
                Stage::Growing if pods_waited => "scaleUp",
                Stage::Judging => "findUnneeded",
                Stage::Shrinking => "scaleDown",
                Stage::Marking => "scaleDown:softTaintUnneeded",
                Stage::Growing | Stage::Other => continue,
            };
            time(function, took);
        }
    }
}
