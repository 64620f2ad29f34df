//! The parts that every object has.

use ebbtide_core::model::{Labels, ObjectKey, Revision, Text, Timestamp};
use k8s_openapi::jiff;
use serde::de::{Error, IgnoredAny};
use serde::{Deserialize, Deserializer};

use super::{Malformed, mirror};

/// A part that is not read.
pub(super) type Skip = IgnoredAny;

mirror! {
    /// An object, with mirrors of its spec, status and annotations.
    pub(super) struct Wire<Spec: Default = Skip, Status: Default = Skip, Notes: Default = Skip> {
        pub metadata: Meta<Notes>,
        pub spec: Spec,
        pub status: Status,
    }

    pub(super) struct Meta<Notes: Default = Skip> {
        pub name: Text,
        pub namespace: Text,
        pub uid: Text,
        pub resource_version: Text,
        pub generation: i64,
        pub creation_timestamp: Option<Time>,
        pub deletion_timestamp: Option<Time>,
        pub labels: Labels,
        pub annotations: Notes,
        pub owner_references: Vec<OwnerReference>,
    }

    pub(super) struct OwnerReference {
        pub api_version: Text,
        pub kind: Text,
        pub name: Text,
        pub uid: Text,
        pub controller: bool,
    }

    pub(super) struct Condition {
        pub r#type: Text,
        pub status: Text,
        pub reason: Text,
    }

    pub(super) struct TimedCondition {
        pub r#type: Text,
        pub status: Text,
        pub last_transition_time: Option<Time>,
    }

    /// What names an object, which can be read even when the rest cannot.
    pub(crate) struct Head {
        name: Text,
        namespace: Text,
        pub uid: Text,
        pub resource_version: Text,
    }
}

impl OwnerReference {
    pub fn is_of_apps(&self, kind: &str) -> bool {
        self.kind == kind && self.api_version.starts_with("apps/")
    }
}

impl<Notes: Default> Meta<Notes> {
    /// A controller that is being deleted makes no more pods.
    pub fn unless_deleted(&self, pods: u32) -> u32 {
        if self.deletion_timestamp.is_some() { 0 } else { pods }
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(self.namespace.clone(), self.name.clone())
    }

    pub fn created(&self) -> Timestamp {
        self.creation_timestamp.map(|time| time.0).unwrap_or_default()
    }

    pub fn revision(&self) -> Result<Revision, Malformed> {
        revision(&self.resource_version)
    }
}

fn revision(text: &str) -> Result<Revision, Malformed> {
    text.parse().map(Revision).map_err(|_| Malformed("expected a number as resourceVersion".into()))
}

impl Head {
    /// Empty if not even this much can be read.
    pub fn of(json: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Outer {
            metadata: Head,
        }
        serde_json::from_slice::<Outer>(json).map(|outer| outer.metadata).unwrap_or_default()
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(self.namespace.clone(), self.name.clone())
    }

    pub fn revision(&self) -> Result<Revision, Malformed> {
        revision(&self.resource_version)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Time(pub Timestamp);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time: jiff::Timestamp =
            Text::deserialize(deserializer)?.parse().map_err(|_| D::Error::custom("expected an RFC 3339 time"))?;
        Ok(Self(Timestamp(time.as_millisecond())))
    }
}
