//! What asks for room for many pods at once, or for none of them.

use super::{BatchId, BufferStatus, Kind, Labels, ObjectKey, Revision, Text, Timestamp};

/// One entry of an object's `status.conditions`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatusCondition {
    /// Its type.
    pub name: Text,
    /// Whether its status is `True`.
    pub holds: bool,
    /// Its reason.
    pub reason: Text,
    /// Its message.
    pub message: String,
    /// Its last transition.
    pub since: Timestamp,
}

/// An object's conditions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatusConditions(pub Vec<StatusCondition>);

impl StatusConditions {
    /// The condition of this type.
    pub fn get(&self, name: &str) -> Option<&StatusCondition> {
        self.0.iter().find(|condition| condition.name == name)
    }

    /// Since when the condition of this type has been true, if it is.
    pub fn true_since(&self, name: &str) -> Option<Timestamp> {
        self.get(name).filter(|condition| condition.holds).map(|condition| condition.since)
    }

    /// Whether it has this condition already, whatever its time.
    pub(crate) fn shows(&self, wanted: &StatusCondition) -> bool {
        self.get(&wanted.name)
            .is_some_and(|it| (it.holds, &it.reason, &it.message) == (wanted.holds, &wanted.reason, &wanted.message))
    }
}

/// A ProvisioningRequest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ProvisioningRequest {
    /// Its identity.
    pub uid: BatchId,
    /// The version that this value was read from.
    pub revision: Revision,
    /// When it was created.
    pub created: Timestamp,
    /// `provisioningClassName`.
    pub class: Text,
    /// Its parameters.
    pub parameters: Labels,
    /// The name of each PodTemplate, with how many such pods.
    pub pod_sets: Vec<(Text, u32)>,
    /// Its conditions.
    pub conditions: StatusConditions,
}

#[allow(missing_docs, reason = "the names are upstream's own")]
impl ProvisioningRequest {
    pub const CHECK_CAPACITY: &str = "check-capacity.autoscaling.x-k8s.io";
    pub const ATOMIC_SCALE_UP: &str = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";
    pub const ACCEPTED: &str = "Accepted";
    pub const PROVISIONED: &str = "Provisioned";
    pub const BOOKING_EXPIRED: &str = "BookingExpired";
    pub const FAILED: &str = "Failed";
}

/// A PodGroup.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodGroup {
    /// Its identity.
    pub uid: BatchId,
    /// When it was created.
    pub created: Timestamp,
    /// If it is a gang, how many of its pods must be able to run before any may.
    pub min_count: Option<u32>,
    /// Its pods are disrupted all together or not at all.
    pub goes_whole: bool,
    /// It has a topology, claims or a parent, which Ebbtide does not model.
    pub is_unmodelled: bool,
}

/// A change of an object's status, which is made only if the object is still at this revision.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StatusEdit {
    /// The object's kind.
    pub kind: Kind,
    /// Its name.
    pub key: ObjectKey,
    /// The version that the edit was decided on.
    pub revision: Revision,
    /// Conditions to set. Others stay, and so does the time of one whose status does not change.
    pub conditions: Vec<StatusCondition>,
    /// The rest of a buffer's status.
    pub buffer: Option<BufferStatus>,
}

impl StatusCondition {
    pub(crate) fn new(name: &str, holds: bool, reason: &str, message: impl Into<String>, now: Timestamp) -> Self {
        Self { name: name.into(), holds, reason: reason.into(), message: message.into(), since: now }
    }
}
