//! Every object that is neither a node nor a pod.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use hashbrown::HashMap;

use super::selector_index::SelectorIndex;
use super::{
    AttachLimits, Attachment, BaseImage, Budget, ByKind, CapacityBuffer, CapacityQuota, Claim, ClaimSpec, Controller,
    Controls, CsiDriver, DaemonSet, DeviceClaim, DeviceClass, DeviceTaintRule, Kind, Labels, NodeName, Object,
    ObjectKey, PodGroup, PodIdentity, PodTemplate, PriorityRules, ProvisioningRequest, ReplicatedVolume, ResourceQuota,
    ResourceSlice, Selector, Shared, StorageCapacity, StorageClass, StorageNode, StorageRef, StorageRule, Text, Volume,
    VolumeCopy,
};

/// Pods are sought in each of so many namespaces. Past that, looking in all at once is as quick.
const FEW_NAMESPACES: usize = 64;

/// Controllers, budgets, namespaces and storage, by kind and key.
#[derive(Clone, Debug, Default)]
pub struct Objects {
    tables: ByKind<BTreeMap<ObjectKey, Object>>,
    index: HashMap<Heading, BTreeSet<ObjectKey>>,
    budgets: SelectorIndex<ObjectKey>,
}

/// What objects are looked up by, apart from their keys.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Heading {
    AttachmentsOf(NodeName),
    StorageNodeOf(NodeName),
    CopiesOn(NodeName),
    CopiesOf(ObjectKey),
    VolumesServedBy(NodeName),
    VolumesReservedFor(ObjectKey),
    FreeVolumesOf(Text),
    NamespacesWith(Text, Text),
}

impl Heading {
    fn all_of(object: &Object) -> Vec<Self> {
        match object {
            Object::Attachment(attachment) => vec![Self::AttachmentsOf(attachment.node.clone())],
            Object::StorageNode(record) => vec![Self::StorageNodeOf(record.name())],
            Object::VolumeCopy(copy) => vec![Self::CopiesOn(copy.node.clone()), Self::CopiesOf(copy.volume.clone())],
            Object::ReplicatedVolume(volume) => volume.attached_to.iter().cloned().map(Self::VolumesServedBy).collect(),
            Object::Volume(volume) => vec![match &volume.claimed_by {
                Some((claim, _)) => Self::VolumesReservedFor(claim.clone()),
                None => Self::FreeVolumesOf(volume.spec.class.clone()),
            }],
            Object::Namespace(labels) => {
                labels.iter().map(|(key, value)| Self::NamespacesWith(key.clone(), value.clone())).collect()
            }
            _ => Vec::new(),
        }
    }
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
    /// The key must not be taken.
    pub(super) fn insert(&mut self, kind: Kind, key: ObjectKey, object: Object) {
        for heading in Heading::all_of(&object) {
            self.index.entry(heading).or_default().insert(key.clone());
        }
        if let Object::Budget(budget) = &object {
            self.budgets.insert(key.clone(), &budget.selector, Some(std::slice::from_ref(&key.namespace)));
        }
        self.tables[kind].insert(key, object);
    }

    pub(super) fn remove(&mut self, kind: Kind, key: &ObjectKey) -> Option<Object> {
        if kind == Kind::PodDisruptionBudget {
            self.budgets.remove(key);
        }
        let object = self.tables[kind].remove(key)?;
        for heading in Heading::all_of(&object) {
            if self.index.get_mut(&heading).is_some_and(|keys| keys.remove(key) && keys.is_empty()) {
                self.index.remove(&heading);
            }
        }
        Some(object)
    }

    fn under(&self, heading: &Heading) -> impl Iterator<Item = &ObjectKey> + use<'_> {
        self.index.get(heading).into_iter().flatten()
    }

    pub(super) fn keys(&self, kind: Kind) -> impl Iterator<Item = &ObjectKey> {
        self.tables[kind].keys()
    }

    /// One object, whatever its kind.
    pub fn get(&self, kind: Kind, key: &ObjectKey) -> Option<&Object> {
        self.tables[kind].get(key)
    }

    fn named(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.get(kind, &ObjectKey::global(name))
    }

    fn all<'a, T: 'a>(
        &'a self,
        kind: Kind,
        narrow: fn(&'a Object) -> Option<&'a T>,
    ) -> impl Iterator<Item = (&'a ObjectKey, &'a T)> {
        self.tables[kind].iter().filter_map(move |(key, object)| Some((key, narrow(object)?)))
    }

    /// Every DaemonSet.
    pub fn daemon_sets(&self) -> impl Iterator<Item = (&ObjectKey, &DaemonSet)> {
        self.all(Kind::DaemonSet, content!(DaemonSet))
    }

    /// One DaemonSet.
    pub fn daemon_set(&self, key: &ObjectKey) -> Option<&DaemonSet> {
        self.get(Kind::DaemonSet, key).and_then(content!(DaemonSet))
    }

    /// The disruption budgets that cover such a pod, by name.
    pub(crate) fn budgets_over(&self, pod: &PodIdentity) -> impl Iterator<Item = (&ObjectKey, &Budget)> + use<'_> {
        let budget = |key| Some((key, self.get(Kind::PodDisruptionBudget, key).and_then(content!(Budget))?));
        let mut budgets = Vec::from_iter(self.budgets.candidates(&pod.namespace, &pod.labels).filter_map(budget));
        budgets.retain(|(key, budget)| key.namespace == pod.namespace && budget.selector.matches(&pod.labels));
        budgets.sort_by_key(|(key, _)| *key);
        budgets.into_iter()
    }

    /// A namespace's labels.
    pub fn namespace(&self, name: &str) -> Option<&Labels> {
        self.named(Kind::Namespace, name).and_then(content!(Namespace))
    }

    /// The namespaces that the selector may match, if one of its labels narrows them to a few.
    pub(super) fn few_namespaces(&self, selector: &Selector) -> Option<Vec<Text>> {
        selector.anchors().find_map(|(key, values)| {
            let found = values.iter().flat_map(|it| self.under(&Heading::NamespacesWith(key.clone(), it.clone())));
            let names = Vec::from_iter(found.take(FEW_NAMESPACES + 1).map(|key| key.name.clone()));
            (names.len() <= FEW_NAMESPACES).then_some(names)
        })
    }

    /// One claim.
    pub fn claim(&self, key: &ObjectKey) -> Option<&Claim> {
        self.get(Kind::PersistentVolumeClaim, key).and_then(content!(Claim)).map(Box::as_ref)
    }

    /// One volume.
    pub fn volume(&self, name: &str) -> Option<&Volume> {
        self.named(Kind::PersistentVolume, name).and_then(content!(Volume)).map(Box::as_ref)
    }

    /// The volumes that name this claim, and then those of the class that name none, each by name.
    pub(crate) fn volumes_for(&self, claim: &ObjectKey, class: &Text) -> impl Iterator<Item = (&Text, &Volume)> {
        let reserved = self.under(&Heading::VolumesReservedFor(claim.clone()));
        let keys = reserved.chain(self.under(&Heading::FreeVolumesOf(class.clone())));
        keys.filter_map(|key| Some((&key.name, self.volume(&key.name)?)))
    }

    /// One storage class.
    pub fn storage_class(&self, name: &str) -> Option<&StorageClass> {
        self.named(Kind::StorageClass, name).and_then(content!(StorageClass))
    }

    /// Every published storage capacity.
    pub fn storage_capacities(&self) -> impl Iterator<Item = &StorageCapacity> {
        self.all(Kind::CsiStorageCapacity, content!(StorageCapacity)).map(|(_, capacity)| capacity)
    }

    /// One CSI driver. One that has no object has every default.
    pub fn csi_driver(&self, driver: &str) -> CsiDriver {
        self.named(Kind::CsiDriver, driver).and_then(content!(CsiDriver)).copied().unwrap_or_default()
    }

    /// A node's attach limits.
    pub fn attach_limits(&self, node: &NodeName) -> Option<&AttachLimits> {
        self.named(Kind::CsiNode, node.as_str()).and_then(content!(CsiNode))
    }

    /// The volume attachments of one node.
    pub fn attachments(&self, node: &NodeName) -> impl Iterator<Item = &Attachment> {
        let keys = self.under(&Heading::AttachmentsOf(node.clone()));
        keys.filter_map(|key| self.get(Kind::VolumeAttachment, key).and_then(content!(Attachment)))
    }

    /// The priority expander's ranking.
    pub fn priority_rules(&self) -> Option<(&ObjectKey, &PriorityRules)> {
        self.all(Kind::PriorityConfig, content!(PriorityConfig)).next()
    }
}

/// Devices.
impl Objects {
    pub(super) fn resource_slice(&self, key: &ObjectKey) -> Option<&ResourceSlice> {
        self.get(Kind::ResourceSlice, key).and_then(content!(ResourceSlice)).map(Box::as_ref)
    }

    pub(crate) fn device_claim(&self, key: &ObjectKey) -> Option<&DeviceClaim> {
        self.get(Kind::ResourceClaim, key).and_then(content!(DeviceClaim)).map(Box::as_ref)
    }

    pub(super) fn claim_template(&self, key: &ObjectKey) -> Option<&Shared<ClaimSpec>> {
        self.get(Kind::ResourceClaimTemplate, key).and_then(content!(ClaimTemplate))
    }

    pub(super) fn device_class(&self, name: &str) -> Option<&DeviceClass> {
        self.named(Kind::DeviceClass, name).and_then(content!(DeviceClass)).map(Box::as_ref)
    }

    pub(crate) fn device_classes(&self) -> impl Iterator<Item = (&ObjectKey, &DeviceClass)> {
        self.all(Kind::DeviceClass, content!(DeviceClass)).map(|(key, class)| (key, class.as_ref()))
    }

    pub(super) fn device_taint_rules(&self) -> impl Iterator<Item = &DeviceTaintRule> {
        self.all(Kind::DeviceTaintRule, content!(DeviceTaintRule)).map(|(_, rule)| rule.as_ref())
    }
}

/// What asks for room ahead of pods, and what limits that.
impl Objects {
    pub(crate) fn controllers(&self, kind: Kind) -> impl Iterator<Item = (&ObjectKey, &Controller)> {
        self.all(kind, content!(Controller))
    }

    pub(crate) fn pod_group(&self, key: &ObjectKey) -> Option<&PodGroup> {
        self.get(Kind::PodGroup, key).and_then(content!(PodGroup)).map(Box::as_ref)
    }

    pub(crate) fn pod_template(&self, key: &ObjectKey) -> Option<&PodTemplate> {
        self.get(Kind::PodTemplate, key).and_then(content!(PodTemplate)).map(Box::as_ref)
    }

    pub(crate) fn provisioning_request(&self, key: &ObjectKey) -> Option<&ProvisioningRequest> {
        self.get(Kind::ProvisioningRequest, key).and_then(content!(ProvisioningRequest)).map(Box::as_ref)
    }

    pub(crate) fn provisioning_requests(&self) -> impl Iterator<Item = (&ObjectKey, &ProvisioningRequest)> {
        self.all(Kind::ProvisioningRequest, content!(ProvisioningRequest)).map(|(key, it)| (key, it.as_ref()))
    }

    pub(crate) fn capacity_buffers(&self) -> impl Iterator<Item = (&ObjectKey, &CapacityBuffer)> {
        self.all(Kind::CapacityBuffer, content!(CapacityBuffer)).map(|(key, it)| (key, it.as_ref()))
    }

    pub(crate) fn capacity_quotas(&self) -> impl Iterator<Item = (&ObjectKey, &CapacityQuota)> {
        self.all(Kind::CapacityQuota, content!(CapacityQuota)).map(|(key, it)| (key, it.as_ref()))
    }

    pub(crate) fn resource_quotas(&self) -> impl Iterator<Item = (&ObjectKey, &ResourceQuota)> {
        self.all(Kind::ResourceQuota, content!(ResourceQuota))
    }
}

/// The storage layer.
impl Objects {
    pub(super) fn controls(&self) -> Option<&Arc<Controls>> {
        self.all(Kind::Control, content!(Control)).next().map(|(_, controls)| controls)
    }

    pub(crate) fn storage_nodes(&self) -> impl Iterator<Item = &StorageNode> {
        self.all(Kind::StorageNode, content!(StorageNode)).map(|(_, record)| record.as_ref())
    }

    pub(crate) fn storage_node(&self, node: &NodeName) -> Option<&StorageNode> {
        let key = self.under(&Heading::StorageNodeOf(node.clone())).next()?;
        self.get(Kind::StorageNode, key).and_then(content!(StorageNode)).map(Box::as_ref)
    }

    /// The record that has this name and this UID.
    pub(crate) fn find_storage_node(&self, wanted: &StorageRef) -> Option<&StorageNode> {
        let record = self.get(Kind::StorageNode, &wanted.key).and_then(content!(StorageNode))?;
        (record.reference == *wanted).then_some(record)
    }

    pub(crate) fn copies(&self) -> impl Iterator<Item = &VolumeCopy> {
        self.all(Kind::VolumeCopy, content!(VolumeCopy)).map(|(_, copy)| copy.as_ref())
    }

    pub(crate) fn copies_on(&self, node: &NodeName) -> impl Iterator<Item = &VolumeCopy> + use<'_> {
        self.under(&Heading::CopiesOn(node.clone())).filter_map(|key| self.copy(key))
    }

    /// Whether the node has a copy of a volume or of a base image.
    pub(crate) fn has_data_on(&self, node: &NodeName) -> bool {
        self.copies_on(node).next().is_some()
            || self.storage_node(node).is_some_and(|it| self.images_on(it).next().is_some())
    }

    /// Each base image that was placed on the node, with its disk, by the word of the node or else of the image.
    pub(crate) fn images_on<'a>(&'a self, record: &'a StorageNode) -> impl Iterator<Item = (&'a ObjectKey, &'a Text)> {
        let listed = || record.images.iter().map(|copy| (&copy.image, &copy.disk));
        let placed = self.all(Kind::BaseImage, content!(BaseImage)).flat_map(|(key, image)| {
            record.disk_ids.iter().filter(|disk| image.placed_on.contains(disk)).map(move |disk| (key, disk))
        });
        listed().chain(placed.filter(move |copy| !listed().any(|other| other == *copy)))
    }

    pub(crate) fn copies_of(&self, volume: &ObjectKey) -> impl Iterator<Item = &VolumeCopy> + use<'_> {
        self.under(&Heading::CopiesOf(volume.clone())).filter_map(|key| self.copy(key))
    }

    fn copy(&self, key: &ObjectKey) -> Option<&VolumeCopy> {
        self.get(Kind::VolumeCopy, key).and_then(content!(VolumeCopy)).map(Box::as_ref)
    }

    pub(crate) fn replicated_volume(&self, key: &ObjectKey) -> Option<&ReplicatedVolume> {
        self.get(Kind::ReplicatedVolume, key).and_then(content!(ReplicatedVolume)).map(Box::as_ref)
    }

    pub(crate) fn volumes_served_by(&self, node: &NodeName) -> impl Iterator<Item = &ObjectKey> + use<'_> {
        self.under(&Heading::VolumesServedBy(node.clone()))
    }

    pub(crate) fn base_image(&self, key: &ObjectKey) -> Option<&BaseImage> {
        self.get(Kind::BaseImage, key).and_then(content!(BaseImage))
    }

    pub(crate) fn storage_rules(&self) -> impl Iterator<Item = StorageRule> {
        self.all(Kind::StorageRule, content!(StorageRule)).map(|(_, rule)| *rule)
    }
}
