//! What reads prove about a delete. A pure function of the facts, and the only place that says "gone" or "alive".

mod gone;
#[cfg(test)]
mod tests;

use std::time::Duration;

pub(crate) use self::gone::{NodeIs, Unlisted};
use crate::protocol::{Holdup, StepReport};
use crate::reason::Stuck;
use crate::store::record::Call;

/// A decrement is taken to have fallen on another machine once a group that lists states has agreed for this many windows.
const ABSORBED_WINDOWS: u32 = 3;

/// How the group lists the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Listed {
    /// Not as being deleted. For this long, the group's size has left room for it.
    Living {
        with_room_for: Option<Duration>,
    },
    Deleting,
    /// In a state that says nothing of whether it will live.
    Aside,
    /// Its id is listed, with another machine's serial.
    Namesake,
    /// Not in this many readings in a row, which span this long.
    Not {
        readings: u32,
        span: Duration,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Facts {
    pub call: Call,
    pub accepted: bool,
    pub vouched: bool,
    /// The reads began after the settling window, so they show the call if it ever lands.
    pub window_is_over: bool,
    pub listed: Listed,
    pub node: NodeIs,
    /// The Node has registered since the delete, and may be a namesake's.
    pub node_is_in_doubt: bool,
    /// The empty places that we added too late for that Node's machine to be one that fills them.
    pub places_too_new: i64,
    /// The listing's serial shows that this is the very machine.
    pub has_same_serial: bool,
    /// The reading contradicts our own last write, or may not yet list the machines that it asked for.
    pub may_be_stale: bool,
    pub target: u32,
    /// Of this reading and those that were judged before it.
    pub lowest_target: u32,
    /// The target less the living members, this machine among them if it is listed so.
    pub gap: i64,
    /// How many other machines are listed as living though their delete was accepted.
    pub awaiting_pick: i64,
    /// No other write to the group is under way, or too recent for reads to show.
    pub group_is_still: bool,
    pub lists_states: bool,
    pub lists_all: bool,
    pub delete_is_final: bool,
    /// The listing leaves out another member whose Node is Ready, so it cannot be whole.
    pub omits_ready_nodes: bool,
    pub was_short_lately: bool,
    /// A delete of another machine of the group was given up, and might explain a decrement just as well.
    pub has_rival: bool,
    pub evidence: StepReport,
    pub window: Duration,
    /// How long the group's machines may take to appear.
    pub provision_time: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// Nothing is proven yet. This is what to report if it stays so.
    Open(Stuck),
    Accepted,
    Gone,
    /// No delete landed.
    NotApplied,
    /// The size was lowered, and the machine lives all the same.
    Absorbed,
    /// The machine is gone, and its Node may serve the one that has its id now.
    Succeeded,
}

impl Facts {
    /// Whether the size leaves room for the machine.
    pub fn has_room(&self) -> bool {
        if self.lists_states {
            // Room that two deletes both count on would leave the cloud to pick a victim once both are withdrawn.
            self.gap >= self.awaiting_pick && !self.omits_ready_nodes
        } else {
            // Spare room may be machines that are being built unlisted, so only an exact match counts.
            // Other deleted machines may have been succeeded by namesakes too, and then have places of their own.
            let gaps = [self.gap, self.gap - self.awaiting_pick];
            gaps.contains(&self.call.gap_before.max(0)) || (!self.vouched && self.gap == 0)
        }
    }

    /// Whether this reading shows that the size was lowered, or the machine is being deleted.
    pub fn shows_decrement(&self) -> bool {
        self.listed == Listed::Deleting
            || self.evidence.committed == Some(true)
            || (self.vouched && self.target_fell() == Some(true))
            || (matches!(self.listed, Listed::Living { .. }) && self.gap < 0 && self.looks_decremented())
    }

    /// Whether a listed machine with a new Node is another than the one that was deleted.
    pub fn shows_successor(&self) -> bool {
        // Unless the size was raised again in time for that Node, places that were spare before the call may be so still.
        let timely_size = i64::from(self.target) - self.places_too_new;
        let was_raised = self.call.size_before.is_some_and(|before| timely_size >= before.into());
        let spare = if self.lists_states || was_raised { 0 } else { self.call.gap_before.max(0) };
        match self.listed {
            Listed::Namesake => true,
            Listed::Living { .. } if self.has_same_serial || self.may_be_stale || self.omits_ready_nodes => false,
            Listed::Living { .. } => self.accepted && self.gap - self.places_too_new >= spare,
            Listed::Deleting | Listed::Aside | Listed::Not { .. } => false,
        }
    }

    fn unlisted(&self, readings: u32, span: Duration) -> Unlisted {
        let is_lasting = span >= self.window;
        let stays_unlisted = is_lasting && !self.omits_ready_nodes;
        // A short listing widens the gap. The gap before the call may have come from one too, so it needs the decrement.
        let is_as_before = self.vouched && self.gap <= self.call.gap_before;
        let size_agrees =
            self.gap <= 0 || (is_as_before && self.call.decrement_seen) || (self.lists_all && self.accepted);
        let has_taken_effect = self.lists_all || self.call.decrement_seen || self.shows_decrement();
        // Other dying machines can make up the numbers of a short listing.
        let may_be_short = self.omits_ready_nodes || self.was_short_lately || (self.has_rival && !self.accepted);
        let is_borne_out = match self.node {
            NodeIs::Ready => size_agrees && has_taken_effect && (is_lasting || !may_be_short),
            NodeIs::NotReady => size_agrees,
            // There is no Node to delete, so only the watch on the machine ends.
            NodeIs::Missing => size_agrees || is_as_before || stays_unlisted,
        };
        Unlisted {
            exists: self.evidence.exists,
            is_borne_out: is_borne_out && readings >= 2 && self.window_is_over,
            // A surplus that a mere record took for its decrement may have been another machine's.
            was_deleted: !self.node_is_in_doubt
                && (self.accepted || (self.call.decrement_seen && (self.vouched || stays_unlisted))),
            node: self.node,
        }
    }

    fn target_fell(&self) -> Option<bool> {
        self.call.size_before.map(|before| self.target < before)
    }

    /// The group has less room for its members than before the call, and its size may have fallen.
    fn looks_decremented(&self) -> bool {
        self.gap < self.call.gap_before && self.target_fell() != Some(false)
    }

    fn unknowable(&self) -> Verdict {
        Verdict::Open(Stuck::Unknowable { size_before: self.call.size_before.filter(|_| self.vouched) })
    }
}

pub(super) fn verdict(facts: &Facts) -> Verdict {
    if facts.listed == Listed::Namesake {
        return match facts.node {
            _ if !facts.window_is_over => Verdict::Open(Stuck::StillListed),
            NodeIs::Missing => Verdict::Gone,
            NodeIs::Ready | NodeIs::NotReady => Verdict::Succeeded,
        };
    }
    if facts.evidence.exists == Some(false) {
        return Verdict::Gone;
    }
    if let Some(Holdup::Failed(message)) = &facts.evidence.holdup {
        return Verdict::Open(Stuck::DeleteFailed(message.clone()));
    }
    if !facts.accepted && (facts.listed == Listed::Deleting || facts.evidence.committed == Some(true)) {
        return Verdict::Accepted;
    }
    // A machine that runs outside its group is beyond the reach of the group's delete.
    let is_spared = facts.evidence.committed == Some(false) || facts.evidence.holdup == Some(Holdup::Stray);
    if !facts.accepted && facts.window_is_over && is_spared {
        return Verdict::NotApplied;
    }
    match facts.listed {
        Listed::Deleting | Listed::Namesake => Verdict::Open(Stuck::StillListed),
        Listed::Aside if facts.accepted => Verdict::Open(Stuck::StillListed),
        Listed::Aside if facts.window_is_over && facts.target_fell() != Some(true) => Verdict::NotApplied,
        Listed::Aside => facts.unknowable(),
        Listed::Not { readings, span } if facts.unlisted(readings, span).is_gone() => Verdict::Gone,
        Listed::Not { .. } if facts.evidence.holdup == Some(Holdup::Stray) => Verdict::Open(Stuck::Stray),
        Listed::Not { .. } => Verdict::Open(Stuck::Unlisted),
        Listed::Living { with_room_for } if facts.accepted => survivor(facts, with_room_for),
        Listed::Living { with_room_for } if facts.window_is_over => in_doubt(facts, with_room_for),
        Listed::Living { .. } => facts.unknowable(),
    }
}

/// For a machine that is listed as living after its delete was accepted.
fn survivor(facts: &Facts, with_room_for: Option<Duration>) -> Verdict {
    let enough = facts.window.saturating_mul(ABSORBED_WINDOWS);
    let enough = if facts.lists_states { enough } else { enough.max(facts.provision_time) };
    if facts.call.decrement_seen && with_room_for >= Some(enough) && facts.group_is_still && !facts.delete_is_final {
        Verdict::Absorbed
    } else {
        Verdict::Open(Stuck::StillListed)
    }
}

/// For a machine that is listed as living after the window of a call with no clear answer.
fn in_doubt(facts: &Facts, with_room_for: Option<Duration>) -> Verdict {
    let looks_decremented = facts.looks_decremented();
    if facts.delete_is_final && facts.call.was_accepted {
        return Verdict::Accepted;
    }
    let size_before = facts.call.size_before.filter(|_| facts.vouched);
    let fell_by_one = size_before.is_some_and(|before| before.checked_sub(1) == Some(facts.target));
    let has_been_lower = Some(facts.lowest_target) < facts.call.size_before;
    let untouched = match size_before {
        _ if facts.lists_states => !looks_decremented,
        Some(before) => facts.target == before && facts.gap >= 0 && !facts.call.decrement_seen,
        // Growth since then may hide the decrement, with a machine that is not listed yet, and so may a short listing.
        None => facts.gap >= 0 && !looks_decremented && !facts.call.was_accepted && !has_been_lower,
    };
    if untouched || with_room_for >= Some(facts.provision_time.max(facts.window)) {
        Verdict::NotApplied
    } else if looks_decremented && fell_by_one && !facts.has_rival {
        Verdict::Accepted
    } else {
        facts.unknowable()
    }
}
