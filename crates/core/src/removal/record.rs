//! A removal as it is stored: on its Node, and in the ledger.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub(crate) use crate::model::stored::{Illegible, print};
use crate::model::{
    Aftermath, Class, GroupId, InstanceId, MachineId, NodeRef, NodeUid, OwnerId, RemovalId, Serial, Spare, StorageRef,
    Text, Timestamp, stored,
};
use crate::reason::{Cause, Phase};
use crate::view::Reason;

/// The version of the record and of the ledger that this release writes.
pub(crate) const VERSION: u32 = 1;

/// What nobody has written for this long vouches for nothing: something else has run the cluster meanwhile.
pub(crate) const SHELF_LIFE: Duration = Duration::from_secs(3600);

/// How far a removal has come, and what it has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Progress {
    pub id: RemovalId,
    pub group: GroupId,
    pub machine: MachineId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub serial: Option<Serial>,
    #[serde(default, skip_serializing_if = "Aftermath::shrinks")]
    pub aftermath: Aftermath,
    pub cause: Cause,
    /// What it was reaped for, if it has since been found by its record alone. That can only make other reaps wait.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_class: Option<Class>,
    pub phase: Phase,
    pub started_at: Timestamp,
    /// The value of our leaving taint. Other autoscalers use the same key, so the value tells ours from theirs.
    pub taint: Text,
    /// The cordon is ours.
    pub cordoned: bool,
    /// The taints and drainers' annotations that others had set before our cordon.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_marks: Vec<Text>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<Call>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider_state: Option<String>,
    /// The node's record in the storage layer. What we changed there is written on that record itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storage_node: Option<StorageRef>,
    /// Siblings in service at the call, whose Nodes a match by substring could take for this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub lookalikes: Vec<MachineId>,
    /// The raise that makes up for a reap's cut.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spare: Option<Spare>,
}

impl Progress {
    /// The size that our own call leaves its group.
    pub fn size_after(&self) -> Option<u32> {
        Some(self.call?.size_before?.saturating_sub(self.aftermath.shrinks().into()))
    }
}

/// A delete that was written down, with what a successor needs to judge it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Call {
    pub at: Timestamp,
    /// The group's size just before, if the call was ours.
    pub size_before: Option<u32>,
    /// The group's size less its living members, just before.
    pub gap_before: i64,
    /// A read has shown the lower size, or the machine being deleted.
    pub cut_seen: bool,
    /// A leader has known it to be accepted. This outlasts the phase, which a successor with no ledger must doubt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_accepted: bool,
}

/// The annotation on the Node. Anything may have written it, so it authorises nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub version: u32,
    pub node_uid: NodeUid,
    pub owner: OwnerId,
    /// The process that wrote it, so that a call by another leader is noticed.
    pub writer: InstanceId,
    #[serde(flatten)]
    pub progress: Progress,
}

/// A removal in the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pub node: Option<NodeRef>,
    /// A leader decided it, or saw it in the cloud. Otherwise it was only found on a Node.
    pub vouched: bool,
    #[serde(flatten)]
    pub progress: Progress,
    #[serde(flatten)]
    pub trouble: Trouble,
}

/// What a leader knew of a removal's difficulties. It is stored for people, and no successor goes by it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Trouble {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub last_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stuck: Option<Reason>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub awaits_verdict: bool,
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Illegible> {
    stored::parse(text, VERSION)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{assert_same_json, damaged, seeded};

    const VERSION_1: &str = include_str!("../../tests/formats/record-v1.json");

    #[test]
    fn version_1_keeps_every_field() {
        assert_same_json(&print(&parse::<Record>(VERSION_1).unwrap()), VERSION_1);
    }

    #[test]
    fn a_later_version_is_recognised_whatever_its_shape() {
        assert_eq!(parse::<Record>(r#"{"version": 2, "phase": {"new": true}}"#), Err(Illegible::Later(2)));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_record_is_refused_or_round_trips(text in prop_oneof![9 => damaged(VERSION_1), 1 => "\\PC*"]) {
            if let Ok(record) = parse::<Record>(&text) {
                prop_assert_eq!(parse(&print(&record)), Ok(record));
            }
        }
    }
}
