//! Questions about Nodes and Pods, and the names of the autoscaler's marks.

use k8s_openapi::api::core::v1::{Node, Pod, Taint};
use kube::ResourceExt;
use serde_json::Value;

/// Upstream's taint on a node whose removal has begun.
pub const TO_BE_DELETED: &str = "ToBeDeletedByClusterAutoscaler";
/// Upstream's soft taint on an unneeded node.
pub const DELETION_CANDIDATE: &str = "DeletionCandidateOfClusterAutoscaler";
/// The taint on a node whose delete may have been accepted.
pub const TERMINATING: &str = "status-taint.cluster-autoscaler.kubernetes.io/ebbtide-terminating";
/// The annotation that records a removal.
pub const REMOVAL_RECORD: &str = "ebbtide.dev/removal";

/// What tests ask of a Node.
pub trait NodeFacts {
    /// Its taints.
    fn taints(&self) -> &[Taint];
    /// Whether it has a taint with this key.
    fn has_taint(&self, key: &str) -> bool {
        self.taints().iter().any(|taint| taint.key == key)
    }
    /// Whether it is cordoned.
    fn is_cordoned(&self) -> bool;
    /// Whether a cordon or a removal's taint keeps ordinary pods off it.
    fn is_fenced(&self) -> bool {
        self.is_cordoned() || self.has_taint(TO_BE_DELETED) || self.has_taint(TERMINATING)
    }
    /// Whether its Ready condition is true.
    fn is_ready(&self) -> bool;
    /// The phase in its removal record.
    fn removal_phase(&self) -> Option<String>;
    /// The taints and the record of a removal that it carries. The soft taint is none: it leaves a node in service.
    fn removal_marks(&self) -> Vec<&'static str>;
    /// Its resource version, which on one etcd is a number that only rises.
    fn revision(&self) -> u64;
}

impl NodeFacts for Node {
    fn taints(&self) -> &[Taint] {
        self.spec.as_ref().and_then(|spec| spec.taints.as_deref()).unwrap_or_default()
    }

    fn is_cordoned(&self) -> bool {
        self.spec.as_ref().is_some_and(|spec| spec.unschedulable == Some(true))
    }

    fn is_ready(&self) -> bool {
        let mut conditions = self.status.iter().flat_map(|status| status.conditions.iter().flatten());
        conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
    }

    fn removal_phase(&self) -> Option<String> {
        let record: Value = serde_json::from_str(self.annotations().get(REMOVAL_RECORD)?).ok()?;
        record["phase"].as_str().map(String::from)
    }

    fn removal_marks(&self) -> Vec<&'static str> {
        let taints = [TO_BE_DELETED, TERMINATING].into_iter().filter(|key| self.has_taint(key));
        taints.chain(self.annotations().contains_key(REMOVAL_RECORD).then_some(REMOVAL_RECORD)).collect()
    }

    fn revision(&self) -> u64 {
        self.metadata.resource_version.as_ref().and_then(|version| version.parse().ok()).unwrap_or_default()
    }
}

/// What tests ask of a Pod.
pub trait PodFacts {
    /// The node that it is bound to.
    fn node(&self) -> Option<&str>;
    /// Its `app` label.
    fn app(&self) -> Option<&str>;
    /// Its phase.
    fn phase(&self) -> &str;
    /// Whether its deletion has begun.
    fn is_stopping(&self) -> bool;
    /// Whether the scheduler found no node for it.
    fn is_unschedulable(&self) -> bool;
    /// Whether a drain must move it: it has not finished, and is neither a daemon nor a mirror pod.
    fn is_workload(&self) -> bool;
}

impl PodFacts for Pod {
    fn node(&self) -> Option<&str> {
        self.spec.as_ref()?.node_name.as_deref()
    }

    fn app(&self) -> Option<&str> {
        self.labels().get("app").map(String::as_str)
    }

    fn phase(&self) -> &str {
        self.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or("Pending")
    }

    fn is_stopping(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    fn is_unschedulable(&self) -> bool {
        let mut conditions = self.status.iter().flat_map(|status| status.conditions.iter().flatten());
        self.node().is_none() && conditions.any(|condition| condition.reason.as_deref() == Some("Unschedulable"))
    }

    fn is_workload(&self) -> bool {
        !matches!(self.phase(), "Succeeded" | "Failed")
            && self.owner_references().iter().all(|owner| owner.kind != "DaemonSet")
            && !self.annotations().contains_key("kubernetes.io/config.mirror")
    }
}
