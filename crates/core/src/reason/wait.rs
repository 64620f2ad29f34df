//! Why a pod has no node yet.

use std::fmt;

use strum::{IntoStaticStr, VariantNames};

use crate::model::{GroupId, NodeName, Source, Timestamp, Unmodelled};

/// Why a pod has no node yet.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Wait {
    /// Something other than a lack of room holds it, such as a scheduling gate.
    Held,
    /// The scheduler has not refused it.
    Unjudged,
    /// Room is being made for it on this node.
    Nominated(NodeName),
    /// Its priority is below the cutoff.
    Expendable,
    /// It belongs to one node, or is stopping.
    Immovable,
    /// It may cause growth only from this moment.
    TooYoung(Timestamp),
    /// It depends on a rule that is not modelled.
    Unmodelled(Unmodelled),
    /// It gets room together with the other pods of this.
    Batch(Source),
    /// Too many nodes are not ready.
    ClusterUnhealthy,
    /// A node of this group is on its way for it.
    Arriving(GroupId),
    /// This group would grow for it, were this no dry run.
    WouldGrow(GroupId),
    /// This node has room for it.
    HasRoom(NodeName),
    /// Every group is ruled out.
    NoGroup,
    /// No plan has found it a place, or ruled one out.
    Unplanned,
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Held => write!(f, "something other than a lack of room holds it, such as a scheduling gate"),
            Self::Unjudged => write!(f, "the scheduler has not refused it yet"),
            Self::Nominated(node) => write!(f, "the scheduler is making room for it on node {node}"),
            Self::Expendable => write!(f, "its priority is too low to cause growth"),
            Self::Immovable => write!(f, "it belongs to one node or is stopping, so a new node would not help"),
            Self::TooYoung(_) => write!(f, "it is too young to cause growth"),
            Self::Unmodelled(rule) => write!(f, "it depends on {rule}"),
            Self::Batch(source) => write!(f, "it gets room together with the other pods of {source}, or not at all"),
            Self::ClusterUnhealthy => write!(f, "too many nodes are not ready, so none is added"),
            Self::Arriving(group) => write!(f, "a node of group {group} is on its way"),
            Self::WouldGrow(group) => write!(f, "group {group} would grow for it"),
            Self::HasRoom(node) => write!(f, "node {node} has room for it, so it waits for the scheduler"),
            Self::NoGroup => write!(f, "no group can add a node for it"),
            Self::Unplanned => write!(f, "it waits for other pods to be placed, or for the next plan"),
        }
    }
}
