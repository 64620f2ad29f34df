//! Names and identities, each with its own type so that one cannot stand in for another.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A short string, stored inline when it fits.
pub type Text = compact_str::CompactString;

macro_rules! text_id {
    ($(#[$doc:meta] $name:ident),* $(,)?) => {$(
        #[$doc]
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Text);

        impl $name {
            /// Wraps the text as it is.
            pub fn new(text: impl Into<Text>) -> Self {
                Self(text.into())
            }

            /// The text as it was given.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self::new(text)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    )*};
}

text_id! {
    /// A Node's name. Names are reused, so a name alone never selects anything.
    NodeName,
    /// A Node's UID: its identity.
    NodeUid,
    /// A pod's UID.
    PodUid,
    /// A node group, as its provider names it.
    GroupId,
    /// A node pool.
    PoolName,
    /// What rolls as one: `pool NAME` or `group NAME`.
    RollId,
    /// One call that launches machines. It has at most 64 ASCII letters, digits and hyphens.
    LaunchToken,
    /// A machine, in its provider's canonical form. Ids are only ever compared whole.
    MachineId,
    /// What tells a machine from others that had, or will have, the same [`MachineId`].
    Serial,
    /// One removal, from its first mark to its end. Providers may use it as an idempotency token.
    RemovalId,
    /// One replacement of a machine, or one move.
    ReplacementId,
    /// One run of one process. It must differ between runs, even on the same host.
    InstanceId,
    /// The UID of a ProvisioningRequest or a pod group.
    BatchId,
    /// One installation: its namespace and Lease name, as `namespace/name`.
    OwnerId,
}

/// An object's `resourceVersion`. Later writes to one object have larger ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Revision(pub u64);

/// Where an object lives. The namespace is empty for cluster-wide kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ObjectKey {
    /// The object's namespace.
    pub namespace: Text,
    /// The object's name.
    pub name: Text,
}

impl ObjectKey {
    /// The key of a namespaced object.
    pub fn new(namespace: impl Into<Text>, name: impl Into<Text>) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    /// The key of a cluster-wide object.
    pub fn global(name: impl Into<Text>) -> Self {
        Self::new("", name)
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.namespace.is_empty() { f.write_str(&self.name) } else { write!(f, "{}/{}", self.namespace, self.name) }
    }
}

/// Exactly one Node: the name finds it, and the UID proves it is the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeRef {
    /// The Node's name.
    pub name: NodeName,
    /// The Node's UID.
    pub uid: NodeUid,
}

/// Exactly one pod.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodRef {
    /// The pod's namespace and name.
    pub key: ObjectKey,
    /// The pod's UID.
    pub uid: PodUid,
}

/// Who the engine writes as.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// The installation.
    pub owner: OwnerId,
    /// This run of this process.
    pub instance: InstanceId,
}
