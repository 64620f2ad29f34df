//! As much of an API server as the engine needs: Nodes, pods that are never evicted, and the ledger.

use std::collections::BTreeMap;

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;

#[derive(Default)]
pub struct Cluster {
    pub nodes: BTreeMap<String, Node>,
    pods: BTreeMap<String, Pod>,
    ledger: StoredLedger,
    revision: u64,
    /// What the watches have yet to deliver.
    pub news: Vec<(Kind, Change)>,
}

impl Cluster {
    pub fn put_node(&mut self, mut node: Node) {
        node.revision = self.next_revision();
        self.nodes.insert(node.name.to_string(), node.clone());
        self.news.push((Kind::Node, Change::Put(ObjectKey::global(node.name.as_str()), Object::Node(node.into()))));
    }

    pub fn edit_node(&mut self, name: &str, edit: impl FnOnce(&mut Node)) {
        let mut node = self.nodes[name].clone();
        edit(&mut node);
        self.put_node(node);
    }

    pub fn delete_node(&mut self, name: &str) {
        if self.nodes.remove(name).is_some() {
            self.news.push((Kind::Node, Change::Removed(ObjectKey::global(name))));
        }
    }

    /// A pod that takes most of a node, and that nothing would recreate.
    pub fn put_pod(&mut self, name: &str, placement: Placement) {
        let (key, uid) = (ObjectKey::new("default", name), name.into());
        let needs = Needs { requests: Resources::new(3000, 0, 1), ..Needs::default() }.into();
        let pod = Pod { key: key.clone(), uid, placement, needs, ..Pod::default() };
        self.pods.insert(name.into(), pod.clone());
        self.news.push((Kind::Pod, Change::Put(key, Object::Pod(pod.into()))));
    }

    pub fn waiting_pods(&self) -> Vec<String> {
        let waiting = self.pods.iter().filter(|(_, pod)| pod.placement == Placement::Unschedulable);
        waiting.map(|(name, _)| name.clone()).collect()
    }

    /// Whether a Node exists and keeps pods off.
    pub fn is_fenced(&self, name: &str) -> bool {
        self.nodes.get(name).is_some_and(|node| node.cordoned || node.taints.iter().any(Taint::is_hard))
    }

    /// Whether a Node exists, and has no mark of a removal.
    pub fn is_in_service(&self, name: &str) -> bool {
        let is_unrecorded = |node: &Node| node.annotations.get(marks::REMOVAL_RECORD).is_none();
        self.nodes.get(name).is_some_and(is_unrecorded) && !self.is_fenced(name)
    }

    /// Starts the watches again, as for a new process.
    pub fn relist(&mut self) {
        let nodes = self.nodes.iter().map(|(name, node)| {
            (Kind::Node, Change::Put(ObjectKey::global(name.as_str()), Object::Node(node.clone().into())))
        });
        let pods =
            self.pods.values().map(|pod| (Kind::Pod, Change::Put(pod.key.clone(), Object::Pod(pod.clone().into()))));
        let (begun, ended) =
            (Kind::ALL.map(|kind| (kind, Change::Listing)), Kind::ALL.map(|kind| (kind, Change::Synced)));
        self.news = begun
            .into_iter()
            .chain(nodes)
            .chain(pods)
            .chain(ended)
            .chain(Kind::STORAGE.map(|kind| (kind, Change::Unavailable)))
            .collect();
    }

    pub fn serve(&mut self, request: ClusterRequest) -> Reply {
        match request {
            ClusterRequest::UpdateNode { node, revision, edit } => Reply::Node(Ok(self.update(&node, revision, edit))),
            ClusterRequest::DeleteNode(node) => {
                if self.find(&node).is_some() {
                    self.delete_node(node.name.as_str());
                }
                Reply::Done(Ok(()))
            }
            ClusterRequest::ListPods(node, _) => {
                let bound = self.pods.values().filter(|pod| pod.placement == Placement::Bound(node.name.clone()));
                Reply::Pods(Ok(bound.cloned().collect()))
            }
            ClusterRequest::ListFlaps => Reply::Flaps(Ok(Vec::new())),
            ClusterRequest::ListNodes => Reply::Nodes(Ok(self.nodes.values().cloned().collect())),
            ClusterRequest::Evict { pod, .. } => panic!("{} has no controller, and was evicted", pod.key),
            ClusterRequest::Storage(request) => panic!("there is no storage layer, and it got {request:?}"),
            ClusterRequest::WriteStatus(_) | ClusterRequest::ReadTemplate(..) => panic!("nothing asks for room"),
            ClusterRequest::ReadControls => Reply::Controls(Ok(Default::default())),
            ClusterRequest::DryRunEviction(_) => Reply::Done(Ok(())),
            ClusterRequest::Reparent { pod, .. } | ClusterRequest::RestoreParent(pod, _) => {
                panic!("{} has no Deployment", pod.key)
            }
            ClusterRequest::ReadLedger => Reply::Ledger(Ok(self.ledger.clone())),
            ClusterRequest::WriteLedger { expected, .. } if expected != self.ledger.revision => {
                Reply::LedgerWritten(Err(ApiError::Conflict))
            }
            ClusterRequest::WriteLedger { text, .. } => {
                let revision = self.next_revision();
                self.ledger = StoredLedger { revision: Some(revision), text: Some(text) };
                Reply::LedgerWritten(Ok(revision))
            }
        }
    }

    pub fn find(&self, node: &NodeRef) -> Option<&Node> {
        self.nodes.get(node.name.as_str()).filter(|held| held.uid == node.uid)
    }

    fn update(&mut self, node: &NodeRef, revision: Revision, edit: NodeEdit) -> NodeUpdate {
        let Some(held) = self.find(node) else { return NodeUpdate::Gone };
        if held.revision != revision {
            return NodeUpdate::Outdated(held.clone().into());
        }
        self.edit_node(node.name.as_str(), |node| edit.apply(node));
        NodeUpdate::Written(self.nodes[node.name.as_str()].clone().into())
    }

    fn next_revision(&mut self) -> Revision {
        self.revision += 1;
        Revision(self.revision)
    }
}
