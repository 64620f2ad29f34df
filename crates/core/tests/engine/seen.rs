//! What a test can see of a run.

use ebbtide_core::model::marks;
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{GrowCause, Keep, Phase, Stuck, Undone};

use crate::bench::Bench;

impl Bench {
    pub fn status(&self) -> &ebbtide_core::status::Status {
        self.engine.as_ref().unwrap().status()
    }

    pub fn kept(&self, node: &str) -> Option<Keep> {
        self.status().kept.get(&node.into()).cloned()
    }

    pub fn phases(&self) -> Vec<Phase> {
        self.status().removals.iter().map(|removal| removal.phase).collect()
    }

    pub fn stuck(&self) -> Option<Stuck> {
        self.status().removals.iter().find_map(|removal| removal.stuck.clone())
    }

    /// How many requests have passed the test.
    pub fn count(&self, test: fn(&Request) -> bool) -> usize {
        self.requests.iter().filter(|(_, request)| test(request)).count()
    }

    /// Every resize that was asked for, as `a 0->3`.
    pub fn resizes(&self) -> Vec<String> {
        let resizes = self.requests.iter().filter_map(|(_, request)| match request {
            Request::Cloud(CloudRequest::Resize { group, from, to, .. }) => Some(format!("{group} {from}->{to}")),
            _ => None,
        });
        resizes.collect()
    }

    pub fn growth_causes(&self) -> Vec<GrowCause> {
        let causes = self.notices.iter().filter_map(|notice| match notice {
            Notice::Growing { cause, .. } => Some(*cause),
            _ => None,
        });
        causes.collect()
    }

    /// Every time that this step was asked for, as `a-2@65`.
    pub fn steps(&self, wanted: Step) -> Vec<String> {
        let steps = self.requests.iter().filter_map(|(second, request)| match request {
            Request::Cloud(CloudRequest::Remove { step, target, .. }) if *step == wanted => {
                Some(format!("{}@{second}", target.machine))
            }
            _ => None,
        });
        steps.collect()
    }

    /// What each such step was about.
    pub fn targets(&self, wanted: Step) -> Vec<RemovalTarget> {
        let targets = self.requests.iter().filter_map(|(_, request)| match request {
            Request::Cloud(CloudRequest::Remove { step, target, .. }) if *step == wanted => Some((**target).clone()),
            _ => None,
        });
        targets.collect()
    }

    pub fn deletes(&self) -> Vec<String> {
        self.steps(Step::Commit)
    }

    /// Every eviction that was asked for, as `web@65`.
    pub fn evictions(&self) -> Vec<String> {
        let evictions = self.requests.iter().filter_map(|(second, request)| match request {
            Request::Cluster(ClusterRequest::Evict { pod, .. }) => Some(format!("{}@{second}", pod.key.name)),
            _ => None,
        });
        evictions.collect()
    }

    pub fn undone(&self) -> Vec<Undone> {
        let reasons = self.notices.iter().filter_map(|notice| match notice {
            Notice::Restored { why, .. } => Some(why.clone()),
            _ => None,
        });
        reasons.collect()
    }

    /// The wording of every notice with this name.
    pub fn told(&self, name: &str) -> Vec<String> {
        self.notices.iter().filter(|notice| notice.name() == name).map(Notice::to_string).collect()
    }

    /// Which of the marks of a removal the node has, as `leaving terminating cordon record`.
    pub fn marks(&self, name: &str) -> String {
        let node = &self.nodes[name];
        let all = [
            ("leaving", node.has_taint(marks::LEAVING_TAINT)),
            ("terminating", node.has_taint(marks::TERMINATING_TAINT)),
            ("cordon", node.cordoned),
            ("record", node.annotations.get(marks::REMOVAL_RECORD).is_some()),
        ];
        all.iter().filter(|(_, has)| *has).map(|(name, _)| *name).collect::<Vec<_>>().join(" ")
    }
}

pub const DRAINING: &str = "leaving cordon record";
pub const DOOMED: &str = "leaving terminating cordon record";
pub const NONE: [&str; 0] = [];
