//! A storage layer that keeps copies of volumes on the nodes' own disks, so that a machine takes data with it.

use serde::{Deserialize, Serialize};

use super::{NodeName, ObjectKey, Revision, Text};

/// How much of the storage layer can be seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sight<'a> {
    /// It is not installed, or not wanted.
    Absent,
    /// It is installed, and cannot be read for this reason.
    Denied(&'a Text),
    /// A watch has yet to catch up.
    Behind,
    /// Every watch is current.
    Current,
}

/// Exactly one object of the storage layer.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StorageRef {
    /// Its namespace and name.
    #[serde(flatten)]
    pub key: ObjectKey,
    /// Its UID.
    pub uid: Text,
}

/// The storage layer's record of a node. It has the Node's name, and can outlive the Node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StorageNode {
    /// Its name and UID.
    pub reference: StorageRef,
    /// The version that this value was read from.
    pub revision: Revision,
    /// New copies may be placed on it.
    pub open: bool,
    /// Its copies are to be moved off.
    pub evacuating: bool,
    /// The annotation in which a removal says which of those two it has changed.
    pub mark: Option<Text>,
    /// The storage layer runs on it.
    pub ready: bool,
    /// Its zone, or empty.
    pub zone: Text,
    /// What volumes may select it by.
    pub tags: Vec<Text>,
    /// The disks that take new copies while it is open.
    pub disks: Vec<Disk>,
    /// The ids of all its disks.
    pub disk_ids: Vec<Text>,
    /// The ids of the disks that can be read, whether or not they take new copies.
    pub sound_disks: Vec<Text>,
    /// The base images that were placed on it, whether or not they have arrived. Older layers do not say.
    pub images: Vec<ImageCopy>,
}

impl StorageNode {
    /// The name of its Node.
    pub fn name(&self) -> NodeName {
        NodeName::new(self.reference.key.name.clone())
    }
}

/// A disk that takes new copies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Disk {
    /// What volumes may select it by.
    pub tags: Vec<Text>,
    /// Its size, less what is reserved.
    pub usable_bytes: i64,
    /// The full sizes of the copies on it.
    pub promised_bytes: i64,
    /// It is a raw device, and has no file system.
    pub is_block: bool,
}

/// A base image's place on one disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageCopy {
    /// The image.
    pub image: ObjectKey,
    /// The id of the disk.
    pub disk: Text,
}

/// A file that volumes are built on. It is kept on the nodes' disks, apart from the volumes' copies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BaseImage {
    /// The ids of the disks that it was placed on, in whatever state.
    pub placed_on: Vec<Text>,
    /// The ids of the disks that have all of it, and are to keep it.
    pub whole_on: Vec<Text>,
}

/// What a copy is good for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CopyState {
    /// It has no data yet.
    Building,
    /// It has all of the volume's data, whether or not the volume is in use.
    Healthy,
    /// It has failed or been set aside. Its data may still be salvaged.
    Stale,
}

/// One copy of a volume, on one node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VolumeCopy {
    /// Its name and UID.
    pub reference: StorageRef,
    /// Its volume.
    pub volume: ObjectKey,
    /// Its node.
    pub node: NodeName,
    /// The id of its disk. While its volume is not in use, a copy goes on looking healthy after that disk is lost.
    pub disk: Text,
    /// What it is good for.
    pub state: CopyState,
    /// It is being moved off its node or disk.
    pub leaving: bool,
}

/// A volume of the storage layer. Its name is the handle of its PersistentVolume.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ReplicatedVolume {
    /// How many copies it should have.
    pub copies: u32,
    /// Its full size.
    pub bytes: i64,
    /// Its copy cannot be moved.
    pub pinned: bool,
    /// Its copies go on raw devices, where others go on file systems.
    pub needs_block: bool,
    /// The node that serves it to its users.
    pub attached_to: Option<NodeName>,
    /// The tags that a node must have to take a copy.
    pub node_tags: Vec<Text>,
    /// The tags that a disk must have.
    pub disk_tags: Vec<Text>,
    /// Whether two copies may share a node, unless the layer's rule decides.
    pub may_share_node: Option<bool>,
    /// Whether two copies may share a zone, unless the layer's rule decides.
    pub may_share_zone: Option<bool>,
}

/// One setting of the storage layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageRule {
    /// Its owner wants an autoscaler to remove its nodes. By default, not.
    ExpectsAutoscaler(bool),
    /// Two copies of a volume may share a node. By default, not.
    MayShareNode(bool),
    /// Two copies of a volume may share a zone. By default, they may.
    MayShareZone(bool),
    /// How much of a disk may be promised. By default, 100.
    PromisablePercent(u32),
}

/// The writes to the storage layer that the role does not allow, each as a verb and a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct MissingRights {
    /// Those that it takes to edit a [`StorageNode`].
    pub to_edit: Vec<Text>,
    /// Those that it takes to delete one, with its copies.
    pub to_delete: Vec<Text>,
}

impl MissingRights {
    pub(crate) fn may_edit(&self) -> bool {
        self.to_edit.is_empty()
    }

    pub(crate) fn may_delete(&self) -> bool {
        self.to_delete.is_empty()
    }
}
