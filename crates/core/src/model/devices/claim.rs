//! What pods ask of devices, and what they have been given.

use super::{PoolKey, Reach};
use crate::model::{PodRef, Quantity, Shared, Text, Toleration};

/// One entry of a pod's `spec.resourceClaims`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PodClaim {
    /// A claim in its namespace, which other pods may share.
    Named(Text),
    /// A claim that is made for each pod.
    Own {
        /// The entry's name.
        entry: Text,
        /// The template that it is made from.
        template: Text,
        /// What it asks for. The cluster model sets this once it has seen the claim, so alike pods stay alike.
        spec: Option<Shared<ClaimSpec>>,
    },
}

/// What a claim asks for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ClaimSpec {
    /// Each request, as its alternatives in order. Most have one.
    pub requests: Vec<Vec<DeviceRequest>>,
    /// What its devices must have in common, or must not.
    pub constraints: Vec<DeviceConstraint>,
    /// It has a kind of request, selector or constraint that Ebbtide does not know.
    pub is_unmodelled: bool,
}

impl ClaimSpec {
    /// The requests that take devices whichever alternatives are chosen.
    pub(crate) fn firm_requests(&self) -> impl Iterator<Item = &DeviceRequest> {
        self.requests.iter().filter(|alternatives| alternatives.len() == 1).flatten().filter(|it| !it.is_admin)
    }
}

/// A request, or one of its alternatives.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceRequest {
    /// Its name. That of an alternative is `request/alternative`.
    pub name: Text,
    /// The class that its devices are of.
    pub class: Text,
    /// CEL expressions that they must satisfy too.
    pub selectors: Vec<Text>,
    /// How many. `None` is all that match, and at least one.
    pub count: Option<u32>,
    /// `adminAccess`: it may have devices that are in use, and keeps nobody from them.
    pub is_admin: bool,
    /// The taints of devices that it bears.
    pub tolerations: Vec<Toleration>,
    /// What it needs of each device's capacities.
    pub capacity: Vec<(Text, Quantity)>,
}

/// A `matchAttribute` or a `distinctAttribute`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DeviceConstraint {
    /// The attribute, with its domain.
    pub attribute: Text,
    /// The requests that it is about. With none, it is about all.
    pub requests: Vec<Text>,
    /// The values must all differ, and not all be the same.
    pub is_distinct: bool,
}

impl DeviceConstraint {
    pub(crate) fn binds(&self, request: &DeviceRequest) -> bool {
        let parent = request.name.split('/').next();
        self.requests.is_empty() || self.requests.iter().any(|it| *it == request.name || Some(it.as_str()) == parent)
    }
}

/// One device that a claim has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    /// Its pool.
    pub pool: PoolKey,
    /// Its name there.
    pub device: Text,
    /// What the claim has of each capacity, if others may have the rest.
    pub share: Option<Vec<(Text, Quantity)>>,
}

/// A claim's `status.allocation`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Allocation {
    /// Its devices, but for those with administrative access.
    pub grants: Vec<Grant>,
    /// Where they can be used.
    pub reach: Reach,
}

/// A ResourceClaim.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceClaim {
    /// What it asks for.
    pub spec: Shared<ClaimSpec>,
    /// The pod that it was made for, with the name of that pod's entry. A claim for extended resources has no such name.
    pub made_for: Option<(PodRef, Text)>,
    /// What it has been given.
    pub allocation: Option<Allocation>,
    /// What uses it. `None` is something other than a pod.
    pub reserved_for: Vec<Option<PodRef>>,
    /// It is being deleted, so no further pod gets it.
    pub is_deleting: bool,
}
