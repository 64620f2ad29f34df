//! What the engine asks of the storage layer, through the API server. Every request is safe to repeat.

use super::{ClusterRequest, Request};
use crate::model::{Change, Kind, MissingRights, Revision, StorageNode, StorageRef, Text};

/// A request to the storage layer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StorageRequest {
    /// Asks which writes the role allows. Answered by [`StorageReply::Rights`].
    Rights {
        /// Where the layer keeps its objects.
        namespace: Text,
    },
    /// Lists every Node, storage record, copy and image, from the server and not a cache. Answered by [`StorageReply::Survey`].
    Survey,
    /// Edits a record in one write, only if it still has this UID and revision. An edit that changes nothing only reads.
    /// Answered by [`StorageReply::Written`], [`StorageReply::Outdated`] or [`StorageReply::Gone`].
    Update {
        /// The record.
        node: StorageRef,
        /// The version that the edit was decided on.
        revision: Revision,
        /// The edit.
        edit: StorageEdit,
    },
    /// Deletes a copy with its UID as a precondition. Answered by [`StorageReply::Gone`].
    DeleteCopy(StorageRef),
    /// Deletes a record with its UID as a precondition. Answered by [`StorageReply::Gone`].
    DeleteNode(StorageRef),
}

impl StorageRequest {
    pub(crate) fn update(record: &StorageNode, edit: StorageEdit) -> Self {
        Self::Update { node: record.reference.clone(), revision: record.revision, edit }
    }
}

impl From<StorageRequest> for Request {
    fn from(request: StorageRequest) -> Self {
        Self::Cluster(ClusterRequest::Storage(request))
    }
}

/// New values for the parts of a [`StorageNode`] that a removal may change.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the field of that name")]
pub struct StorageEdit {
    pub open: bool,
    pub evacuating: bool,
    pub mark: Option<Text>,
}

impl StorageEdit {
    /// The edit that leaves the record as it is.
    pub fn none(record: &StorageNode) -> Self {
        Self { open: record.open, evacuating: record.evacuating, mark: record.mark.clone() }
    }
}

/// The answer to a [`StorageRequest`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StorageReply {
    /// What the role does not allow.
    Rights(MissingRights),
    /// Each object, as a watch would give it.
    Survey(Vec<(Kind, Change)>),
    /// The record is now this.
    Written(Box<StorageNode>),
    /// It was not written, because the record has changed to this.
    Outdated(Box<StorageNode>),
    /// No object has that name and UID, or its deletion has begun.
    Gone,
}
