//! Why a group takes no part in moves, and why a move is called off.

use std::fmt;

use strum::{IntoStaticStr, VariantNames};

use super::Keep;
use crate::model::{GroupId, NodeName};

/// Why a group has no price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Unpriced {
    /// There are prices, and none is its.
    Unlisted,
    /// The provider has yet to say what it declares.
    Undescribed,
    /// It mixes machine types or buys spot capacity, and declares none.
    Mixed,
    /// No group has one, and nothing tells the size of its nodes.
    NoTemplate,
}

impl fmt::Display for Unpriced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unlisted => "nothing gives a price for its name or its instance type",
            Self::Undescribed => "its definition cannot be read",
            Self::Mixed => "it mixes machine types or buys spot capacity, and so has no single price",
            Self::NoTemplate => "nothing tells the size of its nodes",
        })
    }
}

/// Why a move is called off.
#[derive(Clone, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum CalledOff {
    /// This group's new nodes did not become usable.
    NotDelivered(GroupId),
    /// A fresh look found a reason to keep this node.
    Needed(NodeName, Box<Keep>),
    /// This node has gone, or is no longer well.
    Changed(NodeName),
    /// The removal of one of its nodes was undone.
    RemovalUndone,
    /// `--consolidate` is no longer set.
    TurnedOff,
}

impl CalledOff {
    /// That the node stays for this reason.
    pub fn needed(node: &NodeName, keep: Keep) -> Self {
        Self::Needed(node.clone(), Box::new(keep))
    }
}

impl fmt::Display for CalledOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotDelivered(group) => write!(f, "group {group} did not deliver usable nodes"),
            Self::Needed(node, keep) => write!(f, "node {node} stays, since {keep}"),
            Self::Changed(node) => write!(f, "node {node} has gone, is leaving, or is cordoned or not ready"),
            Self::RemovalUndone => write!(f, "the removal of one of its nodes was undone"),
            Self::TurnedOff => write!(f, "--consolidate is turned off"),
        }
    }
}
