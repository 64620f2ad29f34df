//! A Job counts an evicted pod as a failure, and ends for good when it has had too many.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::model::{Cluster, Node, NodeName, Pod, Retries, SafeToEvict, Text, marks};

/// The retries of each Job that a plan has used.
#[derive(Clone, Default)]
pub(super) struct SpentRetries(HashMap<Text, u32>);

impl SpentRetries {
    /// Whether the Job could not bear the loss of all its pods on this pod's node, after those on nodes fenced earlier.
    pub fn are_too_few(&self, retries: Retries, pod: &Pod, cluster: &Cluster) -> bool {
        let Some(host) = pod.node().and_then(|name| cluster.host_named(name)) else { return false };
        let is_sibling = |other: &&Arc<Pod>| {
            other.policy.owner == pod.policy.owner && other.key.namespace == pod.key.namespace && other.uid != pod.uid
        };
        let beside = host.pods.iter().filter(is_sibling).filter(|it| it.node() == pod.node() && !it.is_terminating());
        // Those that are stopping count too, since the Job's status may not show them yet.
        let earlier =
            cluster.marked_nodes().filter(|node| fenced_at(node).is_some_and(|at| goes_before(at, &host.node)));
        let earlier = earlier.filter_map(|node| cluster.host_named(&node.name)).flat_map(|it| &it.pods);
        let others = beside.count() + earlier.filter(is_sibling).count();
        !bears(retries, pod, self.0.get(&pod.workload()).copied().unwrap_or(0).saturating_add(others as u32))
    }

    /// Uses a retry for the pod. Returns whether there was one.
    pub fn take(&mut self, retries: Retries, pod: &Pod) -> bool {
        let spent = self.0.entry(pod.workload()).or_default();
        *spent += 1;
        bears(retries, pod, *spent - 1)
    }
}

/// Whether the pod may be evicted after so many others of its Job.
fn bears(retries: Retries, pod: &Pod, others: u32) -> bool {
    let has_retry = others < retries.left && retries.per_index.is_none_or(|limit| pod.policy.index_failures < limit);
    has_retry || pod.policy.safe_to_evict == SafeToEvict::Yes
}

/// The taint's value is the second in which the removal began.
fn fenced_at(node: &Node) -> Option<(&Text, &NodeName)> {
    node.taints.iter().find(|taint| taint.key == marks::LEAVING_TAINT).map(|taint| (&taint.value, &node.name))
}

fn goes_before(other: (&Text, &NodeName), node: &Node) -> bool {
    fenced_at(node).is_none_or(|own| other < own)
}
