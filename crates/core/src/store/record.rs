//! A removal as it is stored: on its Node, and in the ledger.

use serde::{Deserialize, Serialize};

use super::{Illegible, VERSION, from_value, upgraded, v1};
use crate::model::{
    Aftermath, Fleet, Group, GroupId, Identity, InstanceId, Launch, LaunchId, LaunchState, MachineId, Node, NodeRef,
    NodeUid, OwnerId, Purpose, ReapClass, RemovalId, Replacement, ReplacementStage, Serial, StorageRef, Text,
    Timestamp, marks,
};
use crate::reason::{Cause, Phase};
use crate::view::Reason;

/// How far a removal has come, and what it has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredRemoval {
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
    pub recorded_class: Option<ReapClass>,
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
    #[serde(rename = "cutSeen")]
    pub decrement_seen: bool,
    /// A leader has known it to be accepted. This outlasts the phase, which a successor with no ledger must doubt.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_accepted: bool,
}

/// The annotation on the Node. Anything may have written it, so it authorises nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    version: u32,
    pub node_uid: NodeUid,
    pub owner: OwnerId,
    /// The process that wrote it, so that a call by another leader is noticed.
    pub writer: InstanceId,
    #[serde(flatten)]
    pub progress: StoredRemoval,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replacement: Option<RecordedReplacement>,
}

/// As much of a machine's replacement as a successor with no ledger needs, so that it launches one machine in all.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum RecordedReplacement {
    NewFirst { since: Timestamp, launch: RecordedLaunch },
    OldFirst { base_size: u32 },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RecordedLaunch {
    pub id: LaunchId,
    pub after: Timestamp,
    /// The size that its call starts from, until that is settled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_from: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<MachineId>,
}

impl Record {
    pub fn new(node: &Node, progress: StoredRemoval, replacement: Option<RecordedReplacement>, us: &Identity) -> Self {
        let (owner, writer) = (us.owner.clone(), us.instance.clone());
        Self { version: VERSION, node_uid: node.uid.clone(), owner, writer, progress, replacement }
    }

    pub fn parse(text: &str) -> Result<Self, Illegible> {
        from_value(upgraded(text, v1::record)?)
    }
}

impl RecordedReplacement {
    pub fn of(replacement: &Replacement, fleet: &Fleet) -> Option<Self> {
        use ReplacementStage::{Refilling, RemovingFirst};
        if let RemovingFirst { base_size } | Refilling { base_size } = replacement.stage {
            return Some(Self::OldFirst { base_size });
        }
        let (group, launch) = fleet.launches_of(replacement).next()?;
        Some(Self::NewFirst { since: replacement.since, launch: RecordedLaunch::of(launch, group)? })
    }
}

impl RecordedLaunch {
    /// `None` while nothing can have been sent.
    pub(super) fn of(Launch { id, state, after, .. }: &Launch, group: &Group) -> Option<Self> {
        let sent_from = group.resize.map(|resize| resize.from).filter(|_| *state == LaunchState::Sent);
        let launch = || Self { id: id.clone(), after: *after, sent_from, machine: state.machine().cloned() };
        (state.is_in_size() || sent_from.is_some()).then(launch)
    }

    /// Its timers start again.
    pub fn into_launch(self, purpose: Purpose, group: &Group) -> Launch {
        let since = group.memory.watched;
        let state = match (self.sent_from, self.machine) {
            (Some(_), _) => LaunchState::Sent,
            (_, Some(machine)) => LaunchState::Bound { machine, since },
            (None, None) => LaunchState::Open { since },
        };
        Launch { id: self.id, purpose, state, after: self.after }
    }
}

/// The launch that the Node's record tells of.
pub(crate) fn launch_on(node: &Node) -> Option<RecordedLaunch> {
    match Record::parse(node.annotations.get(marks::REMOVAL_RECORD)?).ok()?.replacement? {
        RecordedReplacement::NewFirst { launch, .. } => Some(launch),
        RecordedReplacement::OldFirst { .. } => None,
    }
}

/// A removal in the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pub node: Option<NodeRef>,
    /// A leader decided it, or saw it in the cloud. Otherwise it was only found on a Node.
    pub vouched: bool,
    #[serde(flatten)]
    pub progress: StoredRemoval,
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::store::print;
    use crate::testing::{assert_same_json, damaged, seeded};

    const VERSION_1: &str = include_str!("../../tests/formats/record-v1.json");
    const VERSION_2: &str = include_str!("../../tests/formats/record-v2.json");

    #[test]
    fn version_2_keeps_every_field() {
        assert_same_json(&print(&Record::parse(VERSION_2).unwrap()), VERSION_2);
    }

    #[test]
    fn version_1_keeps_every_field_and_what_its_reap_owes() {
        let mut expected: serde_json::Value = serde_json::from_str(VERSION_1).unwrap();
        expected.as_object_mut().unwrap().remove("spare");
        (expected["version"], expected["replacement"]) = (2.into(), serde_json::json!({"oldFirst": {"baseSize": 2}}));
        assert_same_json(&print(&Record::parse(VERSION_1).unwrap()), &expected.to_string());
    }

    #[test]
    fn a_later_version_is_recognised_whatever_its_shape() {
        assert_eq!(Record::parse(r#"{"version": 3, "phase": {"new": true}}"#), Err(Illegible::Later(3)));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_record_is_refused_or_round_trips(text in prop_oneof![damaged(VERSION_1), damaged(VERSION_2), "\\PC*"]) {
            if let Ok(record) = Record::parse(&text) {
                prop_assert_eq!(Record::parse(&print(&record)), Ok(record));
            }
        }
    }
}
