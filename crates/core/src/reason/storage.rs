//! Why the storage layer keeps a machine.

use std::fmt;

use strum::{IntoStaticStr, VariantNames};

use crate::model::{NodeName, ObjectKey};

/// Why the storage layer keeps a machine. Each key is a volume's, unless it says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum StorageHold {
    /// The layer must be consulted, and is forbidden or not installed.
    Unreadable,
    /// A watch on the layer has yet to catch up.
    Behind,
    /// This object cannot be decoded, and may stand for data on any node.
    Undecoded(ObjectKey),
    /// It has data of the volume, and no node that stays has a healthy copy.
    LastCopy(ObjectKey),
    /// It has this base image, and no node that stays is known to have all of it.
    LastImage(ObjectKey),
    /// It has a copy that cannot be moved.
    Pinned(ObjectKey),
    /// It has a copy that no other node could take.
    NowhereToRebuild(ObjectKey),
    /// It has a copy, and the role does not allow us to have that moved.
    ReadOnly(ObjectKey),
    /// It has a copy, and the layer does not run on it.
    Offline(ObjectKey),
    /// It serves the volume to something that a drain would not stop.
    Attached(ObjectKey),
    /// It has a copy that should have been moved off by now.
    CopyRemains(ObjectKey),
    /// Its record in the layer has the mark of another removal.
    Claimed,
    /// It is unneeded, but this storage node goes first.
    Turn(NodeName),
}

impl fmt::Display for StorageHold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unreadable => write!(f, "the storage layer cannot be read"),
            Self::Behind => write!(f, "the view of the storage layer is behind"),
            Self::Undecoded(key) => write!(f, "{key} of the storage layer cannot be decoded"),
            Self::LastCopy(volume) => write!(f, "it may hold the last copy of volume {}", volume.name),
            Self::LastImage(image) => write!(f, "it may hold the last copy of backing image {}", image.name),
            Self::Pinned(volume) => write!(f, "its copy of volume {} cannot be moved", volume.name),
            Self::NowhereToRebuild(volume) => write!(f, "no other node can take its copy of volume {}", volume.name),
            Self::ReadOnly(volume) => write!(f, "the role does not allow moving its copy of volume {}", volume.name),
            Self::Offline(volume) => {
                write!(f, "the storage layer is down on it, and cannot move its copy of volume {}", volume.name)
            }
            Self::Attached(volume) => {
                write!(f, "volume {} is attached to it for something that a drain would not stop", volume.name)
            }
            Self::CopyRemains(volume) => write!(f, "a copy of volume {} is on it", volume.name),
            Self::Claimed => write!(f, "its storage record has the mark of another removal"),
            Self::Turn(node) => write!(f, "storage nodes go one at a time, and {node} is first"),
        }
    }
}
