//! A Node, reduced to what decisions need.

use serde::{Deserialize, Serialize};

use super::{Labels, MachineId, NodeName, NodeRef, NodeUid, Resources, Revision, Text, Timestamp};

/// What a taint does to pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TaintEffect {
    /// Keeps new pods off.
    NoSchedule,
    /// Only lowers the node's score.
    PreferNoSchedule,
    /// Keeps new pods off, and evicts running ones.
    NoExecute,
}

/// A taint on a node.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Taint {
    /// Its key.
    pub key: Text,
    /// Its value, often empty.
    #[serde(default)]
    pub value: Text,
    /// Its effect.
    pub effect: TaintEffect,
}

impl Taint {
    /// A taint from its three parts.
    pub fn new(key: impl Into<Text>, value: impl Into<Text>, effect: TaintEffect) -> Self {
        Self { key: key.into(), value: value.into(), effect }
    }

    /// Whether it keeps pods off, rather than only discouraging them.
    pub fn is_hard(&self) -> bool {
        self.effect != TaintEffect::PreferNoSchedule
    }
}

/// A node's conditions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Conditions {
    /// `Ready` is `True`: the kubelet is alive.
    pub ready: bool,
    /// `Ready` is `Unknown`: the kubelet has fallen silent.
    pub silent: bool,
    /// `DiskPressure` or `NetworkUnavailable` is `True`.
    pub impaired: bool,
    /// `Suspended` is `True`.
    pub suspended: bool,
    /// When `Ready` last changed or, if it does not say, when the Node registered.
    pub since: Timestamp,
}

/// One entry of `status.conditions`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Condition {
    /// Its type.
    pub name: Text,
    /// `True`, `False` or `Unknown`.
    pub status: Text,
    /// Its last transition or, if it gives none, when the Node registered.
    pub since: Timestamp,
}

/// A Node.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Node {
    /// Its name.
    pub name: NodeName,
    /// Its identity.
    pub uid: NodeUid,
    /// The version that this value was read from.
    pub revision: Revision,
    /// When it registered.
    pub created: Timestamp,
    /// `spec.providerID` as written, or empty.
    pub provider_id: Text,
    /// The provider's reading of `provider_id`. `None` if that is empty or in another provider's form.
    pub machine: Option<MachineId>,
    /// Its labels.
    pub labels: Labels,
    /// Its annotations.
    pub annotations: Labels,
    /// Its taints.
    pub taints: Vec<Taint>,
    /// `spec.unschedulable`.
    pub cordoned: bool,
    /// Its conditions.
    pub conditions: Conditions,
    /// Each of its conditions as reported, for `--reap-condition`.
    pub reported: Vec<Condition>,
    /// What the machine has.
    pub capacity: Resources,
    /// What pods may use.
    pub allocatable: Resources,
    /// The names in `status.volumesAttached`, such as `kubernetes.io/csi/DRIVER^HANDLE`.
    pub attached_volumes: Vec<Text>,
    /// Those of its declared features that a pod can need. `None` if it declares nothing at all.
    pub features: Option<Vec<Text>>,
    /// How many GPUs or the like are in its ResourceSlices. The cluster model sets it.
    pub published_accelerators: u32,
}

impl Node {
    /// Its name and UID.
    pub fn reference(&self) -> NodeRef {
        NodeRef { name: self.name.clone(), uid: self.uid.clone() }
    }

    /// Whether it carries a taint with this key.
    pub fn has_taint(&self, key: &str) -> bool {
        self.taints.iter().any(|taint| taint.key == key)
    }
}
