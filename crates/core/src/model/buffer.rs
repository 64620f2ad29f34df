//! What asks for spare room, and what limits room.

use std::collections::BTreeMap;

use super::{Kind, Pod, Resources, Revision, Selector, StatusConditions, Text};

/// A PodTemplate, or the template of a workload.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PodTemplate {
    /// The pod that it would make, with no name.
    pub pod: Pod,
    /// The generation of its object.
    pub generation: i64,
}

/// The workload that a buffer takes its shape and its size from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scalable {
    /// Its kind, if that is one of Kubernetes' own.
    pub kind: Option<Kind>,
    /// Its name, in the buffer's namespace.
    pub name: Text,
}

/// What a buffer's controller has made of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BufferStatus {
    /// The PodTemplate that gives its shape, with that template's generation.
    pub template: Option<(Text, i64)>,
    /// For how many such pods it keeps room.
    pub replicas: Option<u32>,
}

/// A CapacityBuffer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CapacityBuffer {
    /// The version that this value was read from.
    pub revision: Revision,
    /// `provisioningStrategy`.
    pub strategy: Text,
    /// `podTemplateRef`.
    pub template: Option<Text>,
    /// `scalableRef`.
    pub scalable: Option<Scalable>,
    /// `replicas`.
    pub replicas: Option<u32>,
    /// `percentage`, of the scalable's replicas.
    pub percent: Option<u32>,
    /// The most that all of its pods may request. A zero counts.
    pub limits: BTreeMap<Text, i64>,
    /// Its status.
    pub status: BufferStatus,
    /// Its conditions.
    pub conditions: StatusConditions,
}

#[allow(missing_docs, reason = "the names are upstream's own")]
impl CapacityBuffer {
    pub const ACTIVE_CAPACITY: &str = "buffer.x-k8s.io/active-capacity";
    pub const READY: &str = "ReadyForProvisioning";
    pub const PROVISIONING: &str = "Provisioning";
    pub const LIMITED_BY_QUOTAS: &str = "LimitedByQuotas";
}

/// A CapacityQuota.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CapacityQuota {
    /// The nodes that it counts.
    pub selector: Selector,
    /// The most that they may have of each resource, and of `nodes`, in the units of [`Resources`].
    pub limits: BTreeMap<Text, i64>,
}

/// What is left of a ResourceQuota with no scopes, by the name of the resource that a pod requests.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourceQuota(pub BTreeMap<Text, i64>);

/// How many times the request fits within the limits, if they name any resource of it.
pub(crate) fn times_within(limits: &BTreeMap<Text, i64>, request: &Resources) -> Option<u32> {
    let times = limits.iter().filter_map(|(name, limit)| limit.max(&0).checked_div(request.get(name)));
    times.min().map(|times| times.try_into().unwrap_or(u32::MAX))
}
