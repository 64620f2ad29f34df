//! One move.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Reason;
use crate::model::{GroupId, MovePhase, NodeName, Price, Swap};

/// A move that is under way, or planned.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct MoveView {
    /// What it does, in words.
    pub action: String,
    /// What it saves, in words.
    pub effect: String,
    /// The nodes that go.
    pub nodes: Vec<NodeName>,
    /// How many nodes each group adds first.
    pub purchases: BTreeMap<GroupId, u32>,
    /// Those of them that have joined.
    pub newcomers: Vec<NodeName>,
    /// The pods that must find another place.
    pub evictions: u32,
    /// What it saves an hour, if the groups have prices. Negative if it costs more.
    pub hourly_saving: Option<Price>,
    /// What it saves of the cost of the nodes that go, with prices or without.
    pub saving_percent: i64,
    /// It goes back to a group of higher priority, whatever that costs.
    pub is_return: bool,
    /// Where it stands, if it has begun.
    pub phase: Option<MovePhase>,
    /// What it waits for, if it has not and could not now.
    pub delay: Option<Reason>,
}

impl From<&Swap> for MoveView {
    fn from(swap: &Swap) -> Self {
        Self {
            action: swap.to_string(),
            effect: swap.bill.to_string(),
            nodes: swap.leavers.iter().map(|leaver| leaver.node.name.clone()).collect(),
            purchases: swap.purchases.clone(),
            evictions: swap.evictions,
            hourly_saving: swap.bill.hourly_saving(),
            saving_percent: swap.bill.percent().round() as i64,
            is_return: swap.is_return,
            ..Self::default()
        }
    }
}
