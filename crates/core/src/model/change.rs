//! What the watches tell the engine.

use std::sync::Arc;

use super::{
    AttachLimits, Attachment, BaseImage, Budget, CapacityBuffer, CapacityQuota, Claim, ClaimSpec, Controller, Controls,
    CsiDriver, Deployment, DeviceClaim, DeviceClass, DeviceTaintRule, Labels, Needs, Node, NodeName, ObjectKey, Pod,
    PodGroup, PodIdentity, PodTemplate, ProvisioningRequest, ReplicatedVolume, ResourceQuota, ResourceSlice, Shared,
    StorageCapacity, StorageClass, StorageNode, StorageRule, Text, Volume, VolumeCopy,
};

/// A kind of object that the engine follows. It decides nothing until Nodes and pods are synced, and waits a short
/// while for the others. Only removals wait for the storage layer's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs, reason = "the variants are Kubernetes' own names, or those of the types")]
pub enum Kind {
    Node,
    Pod,
    DaemonSet,
    ReplicaSet,
    ReplicationController,
    StatefulSet,
    Job,
    PodDisruptionBudget,
    Namespace,
    PersistentVolumeClaim,
    PersistentVolume,
    StorageClass,
    CsiNode,
    CsiDriver,
    CsiStorageCapacity,
    VolumeAttachment,
    /// The priority expander's ConfigMap alone.
    PriorityConfig,
    /// The control ConfigMap alone.
    Control,
    StorageNode,
    VolumeCopy,
    ReplicatedVolume,
    StorageRule,
    BaseImage,
    /// Watched only for `--surge`.
    Deployment,
    ResourceSlice,
    ResourceClaim,
    ResourceClaimTemplate,
    DeviceClass,
    DeviceTaintRule,
    PodGroup,
    PodTemplate,
    ProvisioningRequest,
    CapacityBuffer,
    CapacityQuota,
    ResourceQuota,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 35] = [
        Self::Node,
        Self::Pod,
        Self::DaemonSet,
        Self::ReplicaSet,
        Self::ReplicationController,
        Self::StatefulSet,
        Self::Job,
        Self::PodDisruptionBudget,
        Self::Namespace,
        Self::PersistentVolumeClaim,
        Self::PersistentVolume,
        Self::StorageClass,
        Self::CsiNode,
        Self::CsiDriver,
        Self::CsiStorageCapacity,
        Self::VolumeAttachment,
        Self::PriorityConfig,
        Self::Control,
        Self::StorageNode,
        Self::VolumeCopy,
        Self::ReplicatedVolume,
        Self::StorageRule,
        Self::BaseImage,
        Self::Deployment,
        Self::ResourceSlice,
        Self::ResourceClaim,
        Self::ResourceClaimTemplate,
        Self::DeviceClass,
        Self::DeviceTaintRule,
        Self::PodGroup,
        Self::PodTemplate,
        Self::ProvisioningRequest,
        Self::CapacityBuffer,
        Self::CapacityQuota,
        Self::ResourceQuota,
    ];

    /// The kinds without which the storage layer cannot be judged.
    pub const STORAGE: [Self; 4] = [Self::StorageNode, Self::VolumeCopy, Self::ReplicatedVolume, Self::StorageRule];

    /// The kinds that say what a node's volumes take of its attach limits.
    pub(crate) const MOUNTS: [Self; 5] = [
        Self::PersistentVolumeClaim,
        Self::PersistentVolume,
        Self::StorageClass,
        Self::CsiNode,
        Self::VolumeAttachment,
    ];

    /// The kinds without which no device can be allocated.
    pub const DEVICES: [Self; 3] = [Self::ResourceSlice, Self::ResourceClaim, Self::DeviceClass];

    /// The kinds that ask for room ahead of pods.
    pub const RESERVATIONS: [Self; 3] = [Self::ProvisioningRequest, Self::CapacityBuffer, Self::PodTemplate];

    /// Whether it belongs to dynamic resource allocation.
    pub fn is_of_devices(self) -> bool {
        Self::DEVICES.contains(&self) || matches!(self, Self::ResourceClaimTemplate | Self::DeviceTaintRule)
    }

    /// Whether it belongs to the storage layer.
    pub fn is_storage(self) -> bool {
        Self::STORAGE.contains(&self) || self == Self::BaseImage
    }

    /// Whether nothing can be decided without it. Any other kind may be reported [`Change::Unavailable`].
    pub fn is_essential(self) -> bool {
        matches!(self, Self::Node | Self::Pod)
    }
}

/// One value for each kind.
#[derive(Clone, Debug)]
pub(super) struct ByKind<T>([T; Kind::ALL.len()]);

impl<T: Default> Default for ByKind<T> {
    fn default() -> Self {
        Self(std::array::from_fn(|_| T::default()))
    }
}

impl<T> std::ops::Index<Kind> for ByKind<T> {
    type Output = T;

    fn index(&self, kind: Kind) -> &T {
        &self.0[kind as usize]
    }
}

impl<T> std::ops::IndexMut<Kind> for ByKind<T> {
    fn index_mut(&mut self, kind: Kind) -> &mut T {
        &mut self.0[kind as usize]
    }
}

/// The pod that a DaemonSet puts on each node that suits it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DaemonSet {
    /// The labels of its pods.
    pub identity: Shared<PodIdentity>,
    /// What its pods ask for. A container with a limit and no request asks for the limit.
    pub needs: Shared<Needs>,
}

/// The priority expander's ranking: each priority with its patterns over group ids.
pub type PriorityRules = Vec<(i64, Vec<String>)>;

/// An object that could not be decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unreadable {
    /// The node that it is, or that it is bound to, as far as that can be told.
    pub node: Option<NodeName>,
    /// What was wrong with it. Never the object's content, which may hold secrets.
    pub error: String,
}

/// The content of one object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant holds the type of its name")]
pub enum Object {
    Node(Box<Node>),
    Pod(Box<Pod>),
    DaemonSet(DaemonSet),
    Controller(Controller),
    Deployment(Deployment),
    Budget(Budget),
    /// A namespace's labels.
    Namespace(Labels),
    Claim(Box<Claim>),
    Volume(Box<Volume>),
    StorageClass(StorageClass),
    CsiNode(AttachLimits),
    CsiDriver(CsiDriver),
    StorageCapacity(StorageCapacity),
    Attachment(Attachment),
    PriorityConfig(PriorityRules),
    Control(Arc<Controls>),
    StorageNode(Box<StorageNode>),
    VolumeCopy(Box<VolumeCopy>),
    ReplicatedVolume(Box<ReplicatedVolume>),
    StorageRule(StorageRule),
    BaseImage(BaseImage),
    ResourceSlice(Box<ResourceSlice>),
    DeviceClaim(Box<DeviceClaim>),
    ClaimTemplate(Shared<ClaimSpec>),
    DeviceClass(Box<DeviceClass>),
    DeviceTaintRule(Box<DeviceTaintRule>),
    PodGroup(Box<PodGroup>),
    PodTemplate(Box<PodTemplate>),
    ProvisioningRequest(Box<ProvisioningRequest>),
    CapacityBuffer(Box<CapacityBuffer>),
    CapacityQuota(Box<CapacityQuota>),
    ResourceQuota(ResourceQuota),
    Unreadable(Unreadable),
}

/// One event of the watch on one kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// A full list begins. Whatever it does not repeat before [`Change::Synced`] is gone.
    Listing,
    /// An object was listed, added or changed.
    Put(ObjectKey, Object),
    /// An object is gone. A pod that finishes counts as gone.
    Removed(ObjectKey),
    /// The list is complete, or a lost watch has resumed: the view of this kind is current.
    Synced,
    /// The watch broke, so the view of this kind may be behind until [`Change::Synced`].
    Lost,
    /// The kind is forbidden, not served or not wanted. The engine goes on without it.
    Unavailable,
    /// As [`Change::Unavailable`], for the control ConfigMap or a storage layer that is there and cannot be read. This says why.
    Denied(Text),
}
