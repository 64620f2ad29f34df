//! The API server's objects, and the changes that its watches carry.

use std::collections::BTreeMap;

use ebbtide_core::model::{
    Change, Kind, Node, NodeName, NodeRef, Object, ObjectKey, Pod, PodRef, Revision, Timestamp, Unreadable,
};
use ebbtide_core::protocol::StoredLedger;

use super::MachineKey;

/// Pods are numbered as they are created.
pub type PodKey = u64;

#[derive(Clone)]
pub struct NodeEntry {
    pub node: Node,
    pub machine: MachineKey,
    pub registered: Revision,
    /// How often it has become Ready, and when last.
    pub readied: u32,
    pub readied_at: Timestamp,
    /// When its health or its labels last changed.
    pub changed_at: Timestamp,
}

#[derive(Clone)]
pub struct PodEntry {
    pub pod: Pod,
    pub workload: usize,
    pub bound: Option<Revision>,
    pub ready: bool,
    /// Clients cannot decode it.
    pub garbled: bool,
}

impl PodEntry {
    pub fn is_pending(&self) -> bool {
        self.bound.is_none()
    }

    fn object(&self) -> Object {
        if self.garbled {
            Object::Unreadable(Unreadable {
                node: self.pod.node().cloned(),
                error: "a field has the wrong type".into(),
            })
        } else {
            Object::Pod(Box::new(self.pod.clone()))
        }
    }
}

#[derive(Clone)]
pub struct Attached {
    pub node: NodeName,
    pub since: Timestamp,
    /// When its pod went, if that was within its grace period. Nothing waits for a pod that outstays it.
    pub released: Option<Timestamp>,
}

#[derive(Clone, Default)]
pub struct Store {
    pub revision: Revision,
    pub nodes: BTreeMap<NodeName, NodeEntry>,
    pub pods: BTreeMap<PodKey, PodEntry>,
    /// Each is named for its pod's UID.
    pub attachments: BTreeMap<ObjectKey, Attached>,
    pub ledger: StoredLedger,
    /// What the watches have yet to be told.
    pub changes: Vec<(Kind, Change)>,
    others: BTreeMap<(Kind, ObjectKey), Object>,
}

fn node_change(node: &Node) -> Change {
    Change::Put(ObjectKey::global(node.name.as_str()), Object::Node(Box::new(node.clone())))
}

impl Store {
    pub fn next_revision(&mut self) -> Revision {
        self.revision.0 += 1;
        self.revision
    }

    pub fn find_node(&self, node: &NodeRef) -> Option<&NodeEntry> {
        self.nodes.get(&node.name).filter(|entry| entry.node.uid == node.uid)
    }

    pub fn find_pod(&self, pod: &PodRef) -> Option<(PodKey, &PodEntry)> {
        self.pods.iter().find(|(_, entry)| entry.pod.uid == pod.uid).map(|(key, entry)| (*key, entry))
    }

    pub fn pods_on<'a>(&'a self, node: &'a NodeName) -> impl Iterator<Item = &'a PodEntry> {
        self.pods.values().filter(move |entry| entry.pod.node() == Some(node))
    }

    pub fn pod_keys(&self, wanted: impl Fn(&PodEntry) -> bool) -> Vec<PodKey> {
        self.pods.iter().filter(|(_, entry)| wanted(entry)).map(|(key, _)| *key).collect()
    }

    pub fn add_node(&mut self, mut node: Node, machine: MachineKey) {
        node.revision = self.next_revision();
        self.changes.push((Kind::Node, node_change(&node)));
        let (registered, at) = (node.revision, node.created);
        let entry = NodeEntry { node, machine, registered, readied: 0, readied_at: at, changed_at: at };
        self.nodes.insert(entry.node.name.clone(), entry);
    }

    /// Whether the edit changed anything. One that did not leaves the revision as it was.
    pub fn edit_node(&mut self, name: &NodeName, edit: impl FnOnce(&mut Node)) -> bool {
        let Some(entry) = self.nodes.get_mut(name) else { return false };
        let before = entry.node.clone();
        edit(&mut entry.node);
        let changed = entry.node != before;
        if changed {
            self.revision.0 += 1;
            entry.node.revision = self.revision;
            self.changes.push((Kind::Node, node_change(&entry.node)));
        }
        changed
    }

    pub fn remove_node(&mut self, name: &NodeName) {
        self.nodes.remove(name);
        self.changes.push((Kind::Node, Change::Removed(ObjectKey::global(name.as_str()))));
    }

    pub fn add_pod(&mut self, key: PodKey, entry: PodEntry) {
        self.changes.push((Kind::Pod, Change::Put(entry.pod.key.clone(), entry.object())));
        self.pods.insert(key, entry);
    }

    pub fn edit_pod(&mut self, key: PodKey, edit: impl FnOnce(&mut PodEntry)) {
        if let Some(entry) = self.pods.get_mut(&key) {
            edit(entry);
            self.changes.push((Kind::Pod, Change::Put(entry.pod.key.clone(), entry.object())));
        }
    }

    pub fn remove_pod(&mut self, key: PodKey) -> Option<PodEntry> {
        let entry = self.pods.remove(&key)?;
        self.changes.push((Kind::Pod, Change::Removed(entry.pod.key.clone())));
        Some(entry)
    }

    pub fn get(&self, kind: Kind, key: &ObjectKey) -> Option<&Object> {
        self.others.get(&(kind, key.clone()))
    }

    pub fn put(&mut self, kind: Kind, key: ObjectKey, object: Object) {
        let place = (kind, key);
        if self.others.get(&place) != Some(&object) {
            self.changes.push((kind, Change::Put(place.1.clone(), object.clone())));
            self.others.insert(place, object);
        }
    }

    pub fn remove(&mut self, kind: Kind, key: ObjectKey) {
        self.others.remove(&(kind, key.clone()));
        self.changes.push((kind, Change::Removed(key)));
    }

    pub fn detach(&mut self, attachment: &ObjectKey) {
        if self.attachments.remove(attachment).is_some() {
            self.remove(Kind::VolumeAttachment, attachment.clone());
        }
    }

    /// A full list of one kind, as a watch begins with.
    pub fn list(&self, kind: Kind) -> Vec<Change> {
        let mut list = vec![Change::Listing];
        match kind {
            Kind::Node => list.extend(self.nodes.values().map(|entry| node_change(&entry.node))),
            Kind::Pod => {
                list.extend(self.pods.values().map(|entry| Change::Put(entry.pod.key.clone(), entry.object())))
            }
            _ => {
                let objects = self.others.iter().filter(|((held, _), _)| *held == kind);
                list.extend(objects.map(|((_, key), object)| Change::Put(key.clone(), object.clone())));
            }
        }
        list.push(Change::Synced);
        list
    }
}
