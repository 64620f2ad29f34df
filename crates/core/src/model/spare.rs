//! The machine that is added to a group in place of one that is reaped.

use serde::{Deserialize, Serialize};

use super::Timestamp;

/// The one raise of its group's size that goes with a reap's cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Spare {
    pub timing: Timing,
    pub raise: Raise,
    /// The group's size with the spare, leaving out the cuts that other removals have yet to make.
    pub size: u32,
    /// The places in the group that were given up already, and so are not the spare's failure.
    pub lost: u32,
    /// When the group's youngest node was born, if it listed more machines than its size. Those hide an empty place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub born_after: Option<Timestamp>,
    /// A reap that was undone had added it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_left_over: bool,
    /// The size that it needs, if that is less: other spares were left too, and other reaps may cut those first.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub least_size: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Timing {
    BeforeTheCut,
    AfterTheCut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Raise {
    Owed,
    /// A call from this size is written down, and may have been sent.
    SentFrom(u32),
    GrantedAt(Timestamp),
}

impl Spare {
    pub fn owed(timing: Timing) -> Self {
        Self { timing, raise: Raise::Owed, size: 0, lost: 0, born_after: None, is_left_over: false, least_size: None }
    }

    pub fn granted_at(&self) -> Option<Timestamp> {
        match self.raise {
            Raise::GrantedAt(at) => Some(at),
            Raise::Owed | Raise::SentFrom(_) => None,
        }
    }
}

/// A spare that its reap never used. It is not stored: after a restart, the note on the Node is all that is left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct UnusedSpare {
    pub born_after: Timestamp,
    /// The group's size with it.
    pub size: u32,
    /// When it is no longer looked for.
    pub until: Timestamp,
}

/// How far a group's size was filled with nodes that serve, at the last plan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Fill {
    pub at: Timestamp,
    /// The size that it was measured against. It says nothing of machines that were asked for since.
    pub size: u32,
    /// Machines that are asked for and not Ready yet.
    pub arriving: u32,
    /// Places whose machine failed, or was given up.
    pub lost: u32,
    /// When the youngest node was born.
    pub youngest: Timestamp,
    /// When the youngest node that pods cannot or should not use was born.
    pub youngest_unfit: Option<Timestamp>,
    /// The youngest node that is not leaving is sick. It may be a spare that came before the present reap began.
    pub newest_is_sick: bool,
    /// When the youngest sick node that is not leaving was born.
    pub youngest_sick: Option<Timestamp>,
    /// A Node's note says that the size holds the spare of a reap that was undone.
    pub has_left_spare: bool,
    /// Its own maximum and the cluster's limits allow one more.
    pub has_room: bool,
}
