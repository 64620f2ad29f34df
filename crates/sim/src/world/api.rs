//! How the API server answers the autoscaler.

use std::time::Duration;

use ebbtide_core::model::{Node, NodeRef, Pod, PodRef, Revision};
use ebbtide_core::protocol::{ApiError, ClusterRequest, NodeEdit, NodeUpdate, RecordEdit, Reply, StoredLedger};

use super::kubelet::set_cordon;
use super::{Fact, Origin, World};

impl World {
    pub(super) fn serve_api(&mut self, request: &ClusterRequest, origin: Origin) -> Reply {
        match request {
            ClusterRequest::UpdateNode { node, revision, edit } => Reply::Node(self.update_node(node, *revision, edit)),
            ClusterRequest::DeleteNode(node) => {
                if let Some(entry) = self.store.find_node(node) {
                    self.delete_node(entry.machine);
                }
                Reply::Done(Ok(()))
            }
            ClusterRequest::ListPods(node) => Reply::Pods(self.list_pods(node, origin)),
            ClusterRequest::ListNodes => {
                self.facts.push(Fact::NodesListed(origin));
                Reply::Nodes(Ok(self.store.nodes.values().map(|entry| entry.node.clone()).collect()))
            }
            ClusterRequest::ListFlaps => Reply::Flaps(Ok(self.ready_events())),
            ClusterRequest::Evict { pod, grace } => Reply::Done(self.evict(pod, *grace)),
            ClusterRequest::Storage(request) => Reply::Storage(self.serve_storage(request, origin)),
            ClusterRequest::ReadControls => Reply::Controls(Ok(self.controls())),
            ClusterRequest::ReadLedger => Reply::Ledger(Ok(self.store.ledger.clone())),
            ClusterRequest::WriteLedger { expected, text } => Reply::LedgerWritten(self.write_ledger(*expected, text)),
        }
    }

    fn update_node(&mut self, node: &NodeRef, revision: Revision, edit: &NodeEdit) -> Result<NodeUpdate, ApiError> {
        let Some(entry) = self.store.find_node(node) else { return Ok(NodeUpdate::Gone) };
        let (before, machine) = (Box::new(entry.node.clone()), entry.machine);
        if before.revision != revision {
            return Ok(NodeUpdate::Outdated(before));
        }
        let kept = |key: &str| before.has_taint(key) && !edit.remove_taints.contains(&key);
        if edit.add_taints.iter().any(|taint| kept(&taint.key)) {
            return Err(ApiError::Failed("taints must be unique by key and effect".into()));
        }
        if let RecordEdit::Set(record) = &edit.record {
            self.last_record = Some(record.clone());
        }
        self.store.edit_node(&node.name, |node| apply(edit, node));
        let after = Box::new(self.store.nodes[&node.name].node.clone());
        self.facts.push(Fact::Edited { before, after: after.clone(), machine });
        self.stir();
        Ok(NodeUpdate::Written(after))
    }

    fn list_pods(&mut self, node: &NodeRef, origin: Origin) -> Result<Vec<Pod>, ApiError> {
        self.store.find_node(node).ok_or_else(|| ApiError::Failed("the Node is gone".into()))?;
        let node = &node.name;
        if self.store.pods_on(node).any(|entry| entry.garbled) {
            return Err(ApiError::Failed("a pod cannot be decoded".into()));
        }
        self.facts.push(Fact::PodsListed { node: node.clone(), origin });
        Ok(self.store.pods_on(node).map(|entry| entry.pod.clone()).collect())
    }

    fn evict(&mut self, pod: &PodRef, grace: Duration) -> Result<(), ApiError> {
        let Some((key, entry)) = self.store.find_pod(pod) else { return Ok(()) };
        if entry.pod.is_terminating() {
            return Ok(());
        }
        let workload = entry.workload;
        // A pod that is not ready may go as long as the budget is whole without it.
        if self.spare_replicas(workload).is_some_and(|spare| spare < i64::from(entry.ready)) {
            let budget = &self.scenario.workloads[workload].name;
            return Err(ApiError::BudgetSpent(format!("the disruption budget {budget} allows no eviction")));
        }
        self.facts.push(Fact::Evicted { workload });
        self.terminate_pod(key, grace);
        Ok(())
    }

    fn write_ledger(&mut self, expected: Option<Revision>, text: &str) -> Result<Revision, ApiError> {
        if self.store.ledger.revision != expected {
            return Err(ApiError::Conflict);
        }
        let revision = self.store.next_revision();
        let overwritten = self.store.ledger.text.take();
        self.facts.extend(overwritten.map(|before| Fact::LedgerOverwritten { before, after: text.to_owned() }));
        self.store.ledger = StoredLedger { revision: Some(revision), text: Some(text.to_owned()) };
        Ok(revision)
    }
}

fn apply(edit: &NodeEdit, node: &mut Node) {
    edit.apply(node);
    if let Some(cordoned) = edit.cordon {
        set_cordon(node, cordoned);
    }
}
