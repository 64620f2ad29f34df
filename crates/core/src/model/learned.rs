//! What a group's nodes have shown of it, and which definition of the group they were launched from.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Labels, MachineId, Node, Resources, Taint, Template, Text, Timestamp};

/// A template taken from live nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Learned {
    pub template: Template,
    /// What the provider declared at the time. When that changes, the group has been redefined.
    pub declared: Option<Definition>,
    /// When the node that was copied registered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_created: Option<Timestamp>,
    /// The keys of labels that only a few of the nodes had. One node alone cannot show that.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stray_labels: Vec<Text>,
    /// The keys of taints that were taken for the group's, though no node was seen to register with them.
    /// Version 1 did not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub assumed_taints: Option<Vec<Text>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outdated: Option<Outdated>,
}

/// The capacity, taints and labels that a provider declares for a group.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Definition(pub Resources, pub BTreeSet<Taint>, pub Labels);

impl Definition {
    pub fn of(declared: &Template) -> Self {
        let mut capacity = declared.capacity.clone();
        capacity.raise_to(&declared.allocatable);
        Self(capacity, declared.taints.iter().cloned().collect(), declared.labels.clone())
    }
}

/// The machines that a group had when it was last redefined.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Outdated {
    /// When the newest of their Nodes registered. It is the API server's time, so no clock is compared with ours.
    pub newest: Option<Timestamp>,
    /// Their ids, which hold for a machine that joins later or registers again.
    #[serde(rename = "booting")]
    pub machines: BTreeSet<MachineId>,
    /// How many more had been asked for, and were not listed yet.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unlisted: u32,
    /// What they were launched from, until a node of the present definition has been copied.
    pub definition: Option<Definition>,
}

impl Outdated {
    pub fn includes(&self, node: &Node) -> bool {
        Some(node.created) <= self.newest
            || node.machine.as_ref().is_some_and(|machine| self.machines.contains(machine))
    }
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
