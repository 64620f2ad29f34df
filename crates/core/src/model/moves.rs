//! Moves, which replace nodes with cheaper ones, and what is remembered of them across restarts.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Backoff, Bill, GroupId, NodeRef, NodeUid, Pod, Price, Resources, Text, Timestamp};

/// A Node, and the group that it is in.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Placed {
    /// The group.
    pub group: GroupId,
    /// The Node.
    pub node: NodeRef,
}

/// What a move does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Swap {
    /// The nodes that go.
    pub leavers: Vec<Placed>,
    /// How many nodes each group adds first.
    pub purchases: BTreeMap<GroupId, u32>,
    /// What both cost.
    pub bill: Bill,
    /// The pods that it evicts.
    pub evictions: u32,
    /// It goes back to a group of higher priority, whatever that costs.
    pub is_return: bool,
}

impl Swap {
    pub(crate) fn removes(&self, node: &NodeUid) -> bool {
        self.leavers.iter().any(|leaver| leaver.node.uid == *node)
    }

    /// The saving for each disruption. A move that evicts nothing counts as one.
    pub(crate) fn merit(&self) -> f64 {
        f64::from(self.bill.saving()) / f64::from(self.evictions.max(1))
    }
}

impl fmt::Display for Swap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(self.leavers.iter().map(|leaver| leaver.node.name.as_str())).join(", ");
        let new = Vec::from_iter(self.purchases.iter().map(|(group, count)| format!("{count} of group {group}")));
        let (nodes, new) = (if self.leavers.len() == 1 { "node" } else { "nodes" }, new.join(" and "));
        match (new.is_empty(), self.is_return) {
            (true, _) => write!(f, "remove {nodes} {names}"),
            (_, false) => write!(f, "replace {nodes} {names} with {new}"),
            (_, true) => write!(f, "replace {nodes} {names} with {new}, of higher priority"),
        }
    }
}

/// Where a move stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum MovePhase {
    /// Its new nodes are awaited, and the old ones are in service.
    Buying,
    /// Its old nodes are being removed.
    Leaving,
    /// It is called off, and its new nodes go unless pods have come to use them.
    Undoing,
}

/// A move under way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Move {
    #[serde(flatten)]
    pub swap: Swap,
    /// When pods were last evicted for it.
    #[serde(skip)]
    pub last_wave: Option<Timestamp>,
}

/// How moves have fared since the demand last changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Streak {
    /// What the pods asked for when it began.
    pub demand: Resources,
    pub since: Timestamp,
    /// How often moves have not brought what they promised.
    pub setbacks: u32,
    pub aim: Option<Aim>,
}

/// What the cluster was to cost after the last moves, and for which pods.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Aim {
    pub cost: Price,
    pub demand: Resources,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(crate) struct Moves {
    pub streak: Streak,
    /// The workloads that were just moved, each with until when a scale-up for it is the move's fault.
    pub on_probation: BTreeMap<Text, Timestamp>,
    /// The workloads whose move caused a scale-up.
    pub rests: BTreeMap<Text, Backoff>,
}

impl Moves {
    pub fn are_unused(&self) -> bool {
        *self == Self::default()
    }
}

impl Pod {
    /// What it and its successors have in common.
    pub(crate) fn workload(&self) -> Text {
        let name = self.policy.owner.as_ref().map_or(&self.key.name, |owner| &owner.name);
        compact_str::format_compact!("{}/{name}", self.key.namespace)
    }
}
