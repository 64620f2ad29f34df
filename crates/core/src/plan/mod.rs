//! Deciding: what to add, what to remove and what to repair, each with its reasons. Nothing here acts.

mod allowance;
mod balance;
mod census;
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
mod mover;
pub(crate) mod moves;
mod obstacles;
mod offer;
mod packer;
mod prices;
mod ranking;
pub(crate) mod reap;
mod repair;
mod results;
mod roll_call;
mod schedule;
mod shrink;
mod storage;
mod template;
mod utilization;
mod watches;

use hashbrown::{HashMap, HashSet};

pub(crate) use allowance::{Allowance, Disruption, closed_window, unknown_groups};
pub(crate) use census::{Census, NodeState, is_ready};
pub(crate) use demand::{counts_from, is_movable, is_stranded, returns};
pub(crate) use devices::gpu_of;
pub(crate) use drains::drain_objection;
pub use eviction::eviction_refusal;
pub(crate) use eviction::{Fate, Judge, STOP_MARGIN, budgets_over};
pub(crate) use floors::staying;
pub(crate) use grow::{GrowthMemory, Promises, Unhelped, grow};
pub(crate) use hints::Hints;
pub(crate) use identity::{Strangers, machine_objection, node_objection};
pub(crate) use mover::{has_successor, recheck, room_for};
pub(crate) use moves::unused_newcomer;
pub(crate) use obstacles::obstacles;
pub(crate) use offer::Headroom;
pub(crate) use repair::{back_off, repair};
pub(crate) use schedule::{cooldown_end, in_cooldown, schedule};
pub(crate) use shrink::{Rechecks, shrink};
pub(crate) use storage::Guard;
pub(crate) use utilization::percent_in_use;

use crate::model::{Group, GroupId, MachineId, NodeName, NodeRef, Pod, SizeChange, Timestamp};
use crate::reason::GrowCause;
use crate::settings::Settings;

/// The removals under way, as plans must allow for them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Underway {
    /// The nodes that are leaving. Plans are made as if they had gone.
    pub nodes: Vec<NodeRef>,
    /// Those of them that moves have yet to drain.
    pub moving: Vec<NodeRef>,
    /// The nodes that are about to be back in service, each with whether its cordon is ours to lift.
    pub returning: Vec<(NodeRef, bool)>,
    /// Every machine that has a removal, even one that is being undone.
    pub machines: HashSet<MachineId>,
    /// The machines whose delete is on its way, or may have been accepted.
    pub called: HashSet<MachineId>,
    /// The machines whose delete was accepted, and so is part of their group's size.
    pub doomed: HashSet<MachineId>,
    /// Those of them whose group's size has not been seen to fall. They still fill their place in it.
    pub unheeded: HashSet<MachineId>,
    /// For each group, the removals that have yet to lower its size.
    pub uncut: HashMap<GroupId, u32>,
    /// The groups whose size is unknowable, because a delete cannot be settled.
    pub unsettled: HashSet<GroupId>,
    /// The groups with a delete that has met an obstacle or had no clear answer. Their drains wait for its outcome.
    pub deletes_in_doubt: HashSet<GroupId>,
    /// The removals that count towards `--max-scale-down-parallelism`.
    pub active: u32,
    /// The removals that count towards `--max-drain-parallelism`.
    pub draining: u32,
    /// Removals that their provider holds up. They take a slot from their own group alone.
    pub held_up: HashMap<GroupId, u32>,
    /// The removals that may count against a budget.
    pub disruptions: Vec<Disruption>,
    /// The node with copies of volumes whose delete is still to be sent.
    pub storage_turn: Option<NodeName>,
    /// The reaps that count against the kill limit.
    pub reaps: Vec<reap::Reaping>,
    /// For each group, the reaps that have lowered its size and have yet to restore it.
    pub refills: HashMap<GroupId, u32>,
    /// The same, with those whose delete is still in doubt.
    pub dips: HashMap<GroupId, u32>,
    /// For each group, the spares in its size that reaps have yet to use.
    pub renewing: HashMap<GroupId, u32>,
    pub spares: Vec<reap::TakenSpare>,
}

impl Underway {
    /// What the group's size would be if every reap's cut were made up for, and none had a spare waiting.
    pub fn size_without_reaps(&self, group: &GroupId, size: u32) -> u32 {
        let count = |counts: &HashMap<GroupId, u32>| counts.get(group).copied().unwrap_or(0);
        (size + count(&self.refills)).saturating_sub(count(&self.renewing))
    }

    /// Whether the pod is on a node of a move, which will evict it only if it has room.
    pub fn awaits_its_wave(&self, pod: &Pod) -> bool {
        !pod.is_terminating() && self.moving.iter().any(|node| pod.node() == Some(&node.name))
    }

    /// Whether the machine's group has given up its place.
    pub fn is_cut(&self, machine: &MachineId) -> bool {
        self.doomed.contains(machine) && !self.unheeded.contains(machine)
    }
}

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
}

impl Order {
    fn new(group: &Group, to: u32, cause: Option<GrowCause>) -> Self {
        Self { change: group.change(group.size(), to), cause }
    }
}
