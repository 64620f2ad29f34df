//! Claims, volumes and the objects that limit where they can be used.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Labels, NodeName, ObjectKey, Selector, Text};

/// A set of access modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct AccessModes(u8);

impl AccessModes {
    const NAMES: [&str; 4] = ["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"];

    /// Reads Kubernetes' names for the modes.
    pub fn parse<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let bit = |name| Self::NAMES.iter().position(|known| *known == name).map_or(0, |at| 1 << at);
        Self(names.into_iter().fold(0, |bits, name| bits | bit(name)))
    }

    /// Whether every mode of `other` is among these.
    pub fn includes(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// Whether pods on two nodes may use the volume at once.
    pub fn is_shared(self) -> bool {
        ["ReadOnlyMany", "ReadWriteMany"].into_iter().any(|mode| self.includes(Self::parse([mode])))
    }

    /// Whether only one pod in the cluster may use the volume.
    pub fn is_single_pod(self) -> bool {
        self.includes(Self::parse(["ReadWriteOncePod"]))
    }
}

/// What a claim asks for and a volume offers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VolumeSpec {
    /// The storage class, from the beta annotation or else the spec. Empty for none.
    pub class: Text,
    /// The size requested or offered.
    pub bytes: i64,
    /// The access modes.
    pub modes: AccessModes,
    /// `volumeMode` is `Block`.
    pub block: bool,
    /// `volumeAttributesClassName`, or empty.
    pub attributes_class: Text,
}

/// A PersistentVolumeClaim.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Claim {
    /// Its UID.
    pub uid: Text,
    /// What it asks for.
    pub spec: VolumeSpec,
    /// `spec.volumeName`.
    pub volume: Option<Text>,
    /// It has the annotation `pv.kubernetes.io/bind-completed`.
    pub bind_completed: bool,
    /// It is being deleted, or its phase is `Lost`.
    pub unusable: bool,
    /// A pod owns it, and takes it along when it goes.
    pub is_ephemeral: bool,
    /// The annotation `volume.kubernetes.io/selected-node`.
    pub selected_node: Option<NodeName>,
    /// `spec.selector`. Absent matches every volume.
    pub selector: Selector,
}

/// A CSI driver, as a volume or a storage class reaches it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Driver {
    /// The CSI driver's name.
    pub name: Text,
    /// The in-tree plugin, such as `kubernetes.io/aws-ebs`, when the driver is reached by migration.
    pub migrated_from: Option<Text>,
}

/// One volume as attach limits count it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Attachable {
    /// Its driver.
    pub driver: Driver,
    /// Its handle, unique within the driver.
    pub handle: Text,
}

/// A PersistentVolume.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Volume {
    /// What it offers.
    pub spec: VolumeSpec,
    /// Its labels, which may name zones.
    pub labels: Labels,
    /// Required node affinity, on labels only: one selector must match. `None` allows every node.
    pub node_affinity: Option<Vec<Selector>>,
    /// For an in-tree volume: what replaces its node affinity on the nodes that have migrated its plugin.
    pub migrated_affinity: Option<Vec<Selector>>,
    /// `spec.claimRef`, with the claim's UID or an empty one.
    pub claimed_by: Option<(ObjectKey, Text)>,
    /// Its phase is `Available`.
    pub available: bool,
    /// It is being deleted.
    pub deleting: bool,
    /// What it counts as against attach limits.
    pub attachable: Option<Attachable>,
}

/// A StorageClass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StorageClass {
    /// The driver of its provisioner. `None` for `kubernetes.io/no-provisioner`.
    pub driver: Option<Driver>,
    /// Its binding mode is `WaitForFirstConsumer`.
    pub waits_for_consumer: bool,
    /// `allowedTopologies`: one selector must match, unless there are none.
    pub topologies: Vec<Selector>,
}

/// A CSIStorageCapacity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StorageCapacity {
    /// The storage class that it is for.
    pub class: Text,
    /// The nodes that can reach it. Absent is [`Selector::nothing`].
    pub nodes: Selector,
    /// `maximumVolumeSize`, or else `capacity`.
    pub largest_bytes: Option<i64>,
}

/// A CSINode: how many volumes each driver can attach to one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AttachLimits {
    /// Limits by driver name. A driver that states none is absent.
    pub limits: BTreeMap<Text, u32>,
    /// The plugins in the annotation `storage.alpha.kubernetes.io/migrated-plugins`.
    pub migrated: Vec<Text>,
    /// The drivers that are there and state no limit.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unlimited: Vec<Text>,
}

impl AttachLimits {
    pub(crate) fn has_driver(&self, driver: &Text) -> bool {
        self.limits.contains_key(driver) || self.unlimited.contains(driver)
    }
}

/// A CSIDriver.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CsiDriver {
    /// `storageCapacity`: it publishes its capacity.
    pub tracks_capacity: bool,
    /// `preventPodSchedulingIfMissing`: its volumes' pods go only to nodes that have it.
    pub is_required: bool,
}

/// A VolumeAttachment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attachment {
    /// The node that the volume is attached to.
    pub node: NodeName,
    /// `spec.attacher`.
    pub driver: Text,
    /// The PersistentVolume, unless the volume is an inline one.
    pub volume: Option<Text>,
}
