//! Deciding: what to add, what to remove and what to repair, each with its reasons. Nothing here acts, or changes
//! the fleet. The cluster is lent mutably only for a [what-if](crate::model::WhatIf), which undoes itself.

mod allowance;
mod balance;
mod census;
mod commitments;
mod delivery;
mod demand;
mod devices;
mod drains;
mod estimate;
mod eviction;
mod expander;
mod floors;
mod grow;
mod hints;
mod identity;
mod market;
mod mover;
pub(crate) mod moves;
mod obstacles;
mod packer;
mod pools;
mod prices;
mod purchase;
mod quotas;
mod ranking;
pub(crate) mod reap;
mod repair;
pub(crate) mod reservations;
mod results;
mod roll_hold;
mod rolls;
mod schedule;
mod shrink;
mod slice;
mod storage;
mod template;
mod trickle;
mod underway;
mod utilization;
mod watches;

pub(crate) use allowance::{Allowance, closed_window, unknown_groups};
pub(crate) use census::{Census, GroupCensus, Lessons, is_ready};
pub(crate) use delivery::{Delivery, Unused, arriving, delivery, is_fit, unused_nodes};
pub(crate) use demand::{counts_from, is_movable, is_stranded, returns};
pub(crate) use devices::gpu_of;
pub(crate) use drains::drain_objection;
pub use eviction::eviction_refusal;
pub(crate) use eviction::{Fate, Judge, STOP_MARGIN, Way, budgets_over};
pub(crate) use floors::staying;
pub(crate) use grow::{GrowthMemory, Promises, Unhelped, grow};
pub(crate) use hints::Hints;
pub(crate) use identity::{Strangers, machine_objection, node_objection};
pub(crate) use market::Headroom;
pub(crate) use mover::{has_room_elsewhere, has_successor, recheck, room_for};
pub(crate) use obstacles::obstacles;
pub(crate) use pools::{Shortlist, details as pool_details, pool_objection};
pub(crate) use repair::{can_give_back, repair};
pub(crate) use reservations::Outcome;
pub(crate) use roll_hold::roll_hold;
pub(crate) use rolls::rolls;
pub(crate) use schedule::{cooldown_end, in_cooldown, schedule};
pub(crate) use shrink::{Rechecks, shrink};
pub(crate) use storage::Guard;
pub(crate) use template::SETTLED_AGE;
pub(crate) use underway::{Delete, Handover, Place, RemovalSummary, Slot, Tenancy, Underway};
pub(crate) use utilization::percent_in_use;

use crate::model::{BatchId, Group, SizeChange, Timestamp};
use crate::reason::GrowCause;
use crate::settings::Settings;

/// What every part of a plan is given.
#[derive(Clone, Copy)]
pub(crate) struct Situation<'a> {
    pub now: Timestamp,
    pub settings: &'a Settings,
    pub underway: &'a Underway,
}

/// A decision to change a group's size.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Order {
    pub change: SizeChange,
    /// `None` gives back capacity that never came.
    pub cause: Option<GrowCause>,
    /// The purchase that it is a part of, if that is all or nothing.
    pub batch: Option<BatchId>,
}

impl Order {
    fn new(group: &Group, to: u32, cause: Option<GrowCause>) -> Self {
        Self { change: group.change(group.size(), to), cause, batch: None }
    }

    /// Overdue launches are tried again for pods, and so are not counted in the size that they start from.
    fn for_pods(group: &Group, nodes: u32, pods: u32) -> Self {
        let from = group.size().saturating_sub(group.launches.overdue());
        Self { change: group.change(from, from.saturating_add(nodes)), cause: Some(GrowCause::Pods(pods)), batch: None }
    }
}
