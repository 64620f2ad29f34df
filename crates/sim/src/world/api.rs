//! How the API server answers the autoscaler.

use std::time::Duration;

use ebbtide_core::model::{Node, NodeRef, Pod, PodRef, Revision};
use ebbtide_core::protocol::{ApiError, ClusterRequest, NodeEdit, NodeUpdate, RecordEdit, Reply, StoredLedger};

use super::kubelet::set_cordon;
use super::{Fact, Origin, PodKey, World};
use crate::scenario::Action;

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
            ClusterRequest::ListPods(node, _) => Reply::Pods(self.list_pods(node, origin)),
            ClusterRequest::ListNodes => {
                self.facts.push(Fact::NodesListed(origin));
                Reply::Nodes(Ok(self.store.nodes.values().map(|entry| entry.node.clone()).collect()))
            }
            ClusterRequest::ListFlaps => Reply::Flaps(Ok(self.ready_events())),
            ClusterRequest::Evict { pod, grace } => Reply::Done(self.evict(pod, *grace)),
            ClusterRequest::DryRunEviction(pod) => Reply::Done(self.admit_eviction(pod).map(drop)),
            ClusterRequest::Reparent { pod, mark, .. } => Reply::Done(self.remark(pod, None, Some(mark))),
            ClusterRequest::RestoreParent(pod, mark) => Reply::Done(self.remark(pod, Some(mark), None)),
            ClusterRequest::Storage(request) => Reply::Storage(self.serve_storage(request, origin)),
            ClusterRequest::ReadControls => Reply::Controls(Ok(self.controls())),
            ClusterRequest::WriteStatus(edit) => Reply::Done(self.write_status(edit)),
            ClusterRequest::ReadTemplate(kind, key) => Reply::Template(self.read_template(*kind, key)),
            ClusterRequest::ReadLedger => Reply::Ledger(Ok(self.store.ledger.clone())),
            ClusterRequest::WriteLedger { expected, text } => {
                Reply::LedgerWritten(self.write_ledger(*expected, text, origin))
            }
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
        let touches_taints = !edit.add_taints.is_empty() || !edit.remove_taints.is_empty();
        let group = self.machines[machine].group;
        let edit = match touches_taints && self.troubles.strikes(Action::RevertTaints, group, self.now).is_some() {
            true => &NodeEdit { add_taints: Vec::new(), remove_taints: Vec::new(), ..edit.clone() },
            false => edit,
        };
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

    /// The pod, unless it is gone or stopping already.
    fn admit_eviction(&self, pod: &PodRef) -> Result<Option<PodKey>, ApiError> {
        let found = self.store.find_pod(pod).filter(|(_, entry)| !entry.pod.is_terminating());
        let Some((key, entry)) = found else { return Ok(None) };
        // A pod that is not ready may go as long as the budget is whole without it.
        if self.spare_replicas(entry.workload).is_some_and(|spare| spare < i64::from(entry.ready)) {
            let budget = &self.scenario.workloads[entry.workload].name;
            return Err(ApiError::BudgetSpent(format!("the disruption budget {budget} allows no eviction")));
        }
        Ok(Some(key))
    }

    fn evict(&mut self, pod: &PodRef, grace: Duration) -> Result<(), ApiError> {
        if let Some(key) = self.admit_eviction(pod)? {
            let entry = &self.store.pods[&key];
            let from = entry.pod.node().and_then(|name| self.store.nodes.get(name)).map(|host| host.machine);
            self.facts.push(Fact::Evicted { workload: entry.workload, from });
            self.terminate_pod(key, grace);
        }
        Ok(())
    }

    fn write_ledger(&mut self, expected: Option<Revision>, text: &str, origin: Origin) -> Result<Revision, ApiError> {
        if self.store.ledger.revision != expected {
            return Err(ApiError::Conflict);
        }
        let revision = self.store.next_revision();
        self.facts.push(Fact::LedgerWritten { before: self.store.ledger.text.take(), after: text.to_owned(), origin });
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
