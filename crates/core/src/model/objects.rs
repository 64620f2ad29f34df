//! Every object that is neither a node nor a pod.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;

use super::{
    AttachLimits, Attachment, Budget, Claim, DaemonSet, Kind, Labels, NodeName, Object, ObjectKey, PriorityRules,
    StorageCapacity, StorageClass, Text, Volume,
};

/// Controllers, budgets, namespaces and storage, by kind and key.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    tables: [BTreeMap<ObjectKey, Object>; Kind::ALL.len()],
    attachments_by_node: HashMap<NodeName, BTreeSet<ObjectKey>>,
}

/// Narrows an object to the variant that its table holds.
macro_rules! content {
    ($variant:ident) => {
        |object| match object {
            Object::$variant(content) => Some(content),
            _ => None,
        }
    };
}

impl Objects {
    pub(super) fn put(&mut self, kind: Kind, key: ObjectKey, object: Object) {
        self.remove(kind, &key);
        if let Object::Attachment(attachment) = &object {
            self.attachments_by_node.entry(attachment.node.clone()).or_default().insert(key.clone());
        }
        self.tables[kind as usize].insert(key, object);
    }

    pub(super) fn remove(&mut self, kind: Kind, key: &ObjectKey) {
        if let Some(Object::Attachment(attachment)) = self.tables[kind as usize].remove(key)
            && let Some(keys) = self.attachments_by_node.get_mut(&attachment.node)
        {
            keys.remove(key);
            if keys.is_empty() {
                self.attachments_by_node.remove(&attachment.node);
            }
        }
    }

    pub(super) fn keys(&self, kind: Kind) -> impl Iterator<Item = &ObjectKey> {
        self.tables[kind as usize].keys()
    }

    /// One object, whatever its kind.
    pub fn get(&self, kind: Kind, key: &ObjectKey) -> Option<&Object> {
        self.tables[kind as usize].get(key)
    }

    fn named(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.get(kind, &ObjectKey::global(name))
    }

    fn all<'a, T: 'a>(
        &'a self,
        kind: Kind,
        narrow: fn(&'a Object) -> Option<&'a T>,
    ) -> impl Iterator<Item = (&'a ObjectKey, &'a T)> {
        self.tables[kind as usize].iter().filter_map(move |(key, object)| Some((key, narrow(object)?)))
    }

    /// Every DaemonSet.
    pub fn daemon_sets(&self) -> impl Iterator<Item = (&ObjectKey, &DaemonSet)> {
        self.all(Kind::DaemonSet, content!(DaemonSet))
    }

    /// One DaemonSet.
    pub fn daemon_set(&self, key: &ObjectKey) -> Option<&DaemonSet> {
        self.get(Kind::DaemonSet, key).and_then(content!(DaemonSet))
    }

    /// The disruption budgets of one namespace.
    pub fn budgets<'a>(&'a self, namespace: &'a Text) -> impl Iterator<Item = (&'a ObjectKey, &'a Budget)> {
        let from = self.tables[Kind::PodDisruptionBudget as usize].range(ObjectKey::new(namespace.clone(), "")..);
        from.take_while(move |(key, _)| key.namespace == *namespace)
            .filter_map(|(key, object)| Some((key, Some(object).and_then(content!(Budget))?)))
    }

    /// A namespace's labels.
    pub fn namespace(&self, name: &str) -> Option<&Labels> {
        self.named(Kind::Namespace, name).and_then(content!(Namespace))
    }

    /// One claim.
    pub fn claim(&self, key: &ObjectKey) -> Option<&Claim> {
        self.get(Kind::PersistentVolumeClaim, key).and_then(content!(Claim)).map(Box::as_ref)
    }

    /// One volume.
    pub fn volume(&self, name: &str) -> Option<&Volume> {
        self.named(Kind::PersistentVolume, name).and_then(content!(Volume)).map(Box::as_ref)
    }

    /// Every volume, by name.
    pub fn volumes(&self) -> impl Iterator<Item = (&Text, &Volume)> {
        self.all(Kind::PersistentVolume, content!(Volume)).map(|(key, volume)| (&key.name, volume.as_ref()))
    }

    /// One storage class.
    pub fn storage_class(&self, name: &str) -> Option<&StorageClass> {
        self.named(Kind::StorageClass, name).and_then(content!(StorageClass))
    }

    /// Every published storage capacity.
    pub fn storage_capacities(&self) -> impl Iterator<Item = &StorageCapacity> {
        self.all(Kind::CsiStorageCapacity, content!(StorageCapacity)).map(|(_, capacity)| capacity)
    }

    /// Whether a CSI driver publishes its capacity.
    pub fn tracks_capacity(&self, driver: &str) -> bool {
        matches!(self.named(Kind::CsiDriver, driver), Some(Object::CsiDriver { tracks_capacity: true }))
    }

    /// A node's attach limits.
    pub fn attach_limits(&self, node: &NodeName) -> Option<&AttachLimits> {
        self.named(Kind::CsiNode, node.as_str()).and_then(content!(CsiNode))
    }

    /// The volume attachments of one node.
    pub fn attachments(&self, node: &NodeName) -> impl Iterator<Item = &Attachment> {
        let keys = self.attachments_by_node.get(node).into_iter().flatten();
        keys.filter_map(|key| self.get(Kind::VolumeAttachment, key).and_then(content!(Attachment)))
    }

    /// The priority expander's ranking.
    pub fn priority_rules(&self) -> Option<(&ObjectKey, &PriorityRules)> {
        self.all(Kind::PriorityConfig, content!(PriorityConfig)).next()
    }
}
