//! Nodes with copies go one at a time, and while one does, so does no node that its copies might move to.

use crate::model::{Cluster, NodeName, Sight};
use crate::plan::Underway;
use crate::reason::StorageHold;

/// What the storage layer loses with a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stake {
    Nothing,
    /// A place for copies.
    Room,
    Copies,
    /// The watches are behind.
    Unknown,
}

impl Stake {
    pub fn in_node(node: &NodeName, cluster: &Cluster) -> Self {
        let objects = cluster.objects();
        match cluster.views.storage_sight() {
            Sight::Behind => Self::Unknown,
            Sight::Current if objects.has_data_on(node) => Self::Copies,
            Sight::Current if objects.storage_node(node).is_some_and(|it| it.open && !it.disks.is_empty()) => {
                Self::Room
            }
            Sight::Current | Sight::Absent | Sight::Denied(_) => Self::Nothing,
        }
    }
}

/// The storage nodes that are going, as one plan adds to them.
pub(crate) struct Turns<'a> {
    with_copies: Option<&'a NodeName>,
    /// Chosen by this plan, whose other verdicts may have counted on its room.
    with_room: Option<&'a NodeName>,
}

impl<'a> Turns<'a> {
    pub fn new(underway: &'a Underway) -> Self {
        Self { with_copies: underway.storage_turn(), with_room: None }
    }

    pub fn objection(&self, stake: Stake) -> Option<StorageHold> {
        let first = match stake {
            Stake::Unknown => return Some(StorageHold::Behind),
            Stake::Nothing => None,
            Stake::Room => self.with_copies,
            Stake::Copies => self.with_copies.or(self.with_room),
        };
        first.cloned().map(StorageHold::Turn)
    }

    pub fn take(&mut self, node: &'a NodeName, stake: Stake) {
        match stake {
            Stake::Room => self.with_room = Some(node),
            Stake::Copies => self.with_copies = Some(node),
            Stake::Nothing | Stake::Unknown => {}
        }
    }
}
