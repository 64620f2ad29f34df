//! Raises a group's size by one for a reap, exactly once: read afresh, write down, call, and settle by reading.
//!
//! It takes the group's turn as a delete does, so no write of ours can hide it or pass for it.

use hashbrown::HashMap;

use super::Context;
use super::case::Case;
use super::marks::{self, Found};
use crate::model::{GroupId, Raise, Timestamp, Timing};
use crate::notice::Notice;
use crate::outbox::{Errand, Outbox};
use crate::protocol::{CloudError, CloudRequest, Ticket};
use crate::reason::{GrowCause, Phase};
use crate::settings::START_GRACE;

#[derive(Clone, Copy, Debug, Default)]
enum Stage {
    #[default]
    Idle,
    /// Waiting for a reading that is no older than this.
    Reading(Timestamp),
    /// Waiting for this write of the ledger, and for the Node's record. The call must start by that time.
    Entering(u64, Timestamp),
    Calling(Ticket),
    /// No clear answer came. Readings as of this time settle it.
    Settling(Timestamp),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Raising {
    stage: Stage,
    retry: Errand,
    /// Why the last try changed nothing.
    pub failure: Option<CloudError>,
}

/// What has come of asking for the raise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asked {
    Pending,
    Granted,
    AtMaximum,
}

impl Raising {
    pub fn is_calling(&self, out: &Outbox) -> bool {
        matches!(self.stage, Stage::Calling(ticket) if out.is_outstanding(ticket))
    }
}

impl Case {
    /// Whether a raise is written down and not settled.
    pub fn is_raising(&self) -> bool {
        self.progress.spare.is_some_and(|spare| matches!(spare.raise, Raise::SentFrom(_)))
    }

    /// While the ledger could not be written, a predecessor's raise went into the Node's record alone.
    pub fn catch_up_with_raise(&mut self, cx: &Context) {
        let Some(Found::Ours(record)) = self.node(cx.cluster).map(|node| marks::read(node, cx.identity)) else {
            return;
        };
        let owed =
            self.progress.spare.filter(|spare| spare.raise == Raise::Owed && record.progress.id == self.progress.id);
        if let Some((_, recorded)) = owed.zip(record.progress.spare).filter(|(owed, it)| owed.timing == it.timing) {
            self.progress.spare = Some(recorded);
        }
    }

    /// Takes the next step towards the call. [`Self::follow_raise`] sees to what comes of it.
    pub fn ask_for_raise(&mut self, cx: &mut Context) -> Asked {
        let Some(spare) = self.progress.spare.filter(|spare| spare.granted_at().is_none()) else {
            return Asked::Granted;
        };
        match (self.raising.stage, spare.raise) {
            (Stage::Idle, Raise::Owed) if self.raising.retry.is_ready(cx.out) => return self.read(cx.now, cx),
            (Stage::Reading(as_of), _) => return self.read(as_of, cx),
            (Stage::Entering(entry, start_by), Raise::SentFrom(from)) => {
                let has_no_record = self.node(cx.cluster).is_none() || self.progress.phase == Phase::Restoring;
                if cx.ledger.has(entry) && (has_no_record || self.keep_shut(cx)) {
                    let (group, to) = (self.progress.group.clone(), from + 1);
                    let change = cx.fleet.groups.get(&group).map(|group| group.change(from, to));
                    cx.out.notices.extend(change.map(|change| Notice::Growing { change, cause: GrowCause::Spare }));
                    self.raising.stage =
                        Stage::Calling(cx.out.send(CloudRequest::Resize { group, from, to, start_by }));
                }
            }
            _ => {}
        }
        Asked::Pending
    }

    fn read(&mut self, mut as_of: Timestamp, cx: &mut Context) -> Asked {
        let (Some(group), Some(spare)) = (cx.fleet.groups.get_mut(&self.progress.group), &mut self.progress.spare)
        else {
            return Asked::Pending;
        };
        // A raise would cancel a cut for which the provider has yet to pick its machine.
        let mut members =
            group.current().filter(|_| !cx.manners.leaves_no_marks).into_iter().flat_map(|it| &it.members);
        let awaits_pick = members.any(|(machine, state)| state.fills_a_place() && cx.underway.doomed.contains(machine));
        drop(members);
        if group.memory.resize.is_some() || !cx.turn_is_free || awaits_pick {
            self.raising.stage = Stage::Idle;
            return Asked::Pending;
        }
        let target = group.reading_to_write_from(&mut as_of, cx.now, false).map(|reading| reading.target);
        self.raising.stage = if target.is_some() { Stage::Idle } else { Stage::Reading(as_of) };
        let Some(target) = target else { return Asked::Pending };
        // One raise must not pass both for a spare and for the place of a machine that has gone.
        let count = |counts: &HashMap<GroupId, u32>| counts.get(&group.spec.id).copied().unwrap_or(0);
        let owed = if spare.timing == Timing::BeforeTheCut { count(&cx.underway.refills) } else { 0 };
        if spare.timing == Timing::AfterTheCut && target >= spare.size + count(&cx.underway.renewing) {
            spare.raise = Raise::GrantedAt(cx.now);
            return Asked::Granted;
        } else if target + owed >= group.spec.max {
            return Asked::AtMaximum;
        } else if spare.timing == Timing::BeforeTheCut {
            spare.size = (target + owed + 1).saturating_sub(count(&cx.underway.uncut));
            spare.lost = group.fill.map_or(0, |fill| fill.lost);
            let has_surplus = group.current().is_some_and(|it| it.gap(|machine| cx.underway.is_cut(machine)) < 0);
            spare.born_after = group.fill.filter(|_| has_surplus).map(|fill| fill.youngest);
        }
        spare.raise = Raise::SentFrom(target);
        self.raising.stage = Stage::Entering(cx.ledger.enter(), cx.now + START_GRACE);
        self.ask_for_raise(cx)
    }

    /// Settles a raise that was written down, whatever has become of the removal since.
    pub fn follow_raise(&mut self, cx: &mut Context) {
        let Some(Raise::SentFrom(from)) = self.progress.spare.map(|spare| spare.raise) else { return };
        let size = match self.raising.stage {
            Stage::Entering(_, start_by) if cx.out.reached(start_by) => None,
            Stage::Entering(..) => return,
            Stage::Calling(ticket) if cx.out.is_outstanding(ticket) => return,
            Stage::Calling(ticket) => {
                let answer = cx.out.claim(ticket).map(|reply| reply.resized());
                self.raising.failure = answer.clone().and_then(Result::err);
                match answer {
                    Some(Ok(())) => Some(from + 1),
                    Some(Err(CloudError::Busy(_) | CloudError::Refused(_))) => None,
                    _ => return self.doubt_raise(cx.now + cx.settings.settling_window, cx),
                }
            }
            Stage::Idle | Stage::Reading(_) => return self.doubt_raise(cx.now + cx.settings.inherited_window(), cx),
            Stage::Settling(window_ends) => match cx.fleet.groups.get_mut(&self.progress.group) {
                Some(group) if group.selected => {
                    let window_is_over = group.reading_as_of(window_ends).is_some();
                    let reading = group.current().filter(|_| !group.reading_is_suspect(false));
                    match reading.map(|reading| reading.target) {
                        Some(target) if target > from => Some(target),
                        Some(_) if window_is_over => None,
                        _ => return,
                    }
                }
                _ => None,
            },
        };
        self.conclude_raise(from, size, cx);
    }

    fn doubt_raise(&mut self, window_ends: Timestamp, cx: &mut Context) {
        self.raising.stage = Stage::Settling(window_ends);
        self.follow_raise(cx)
    }

    /// `size` is the group's new size, if the raise has landed.
    fn conclude_raise(&mut self, from: u32, size: Option<u32>, cx: &mut Context) {
        self.raising.stage = Stage::Idle;
        self.progress.spare.iter_mut().for_each(|it| it.raise = size.map_or(Raise::Owed, |_| Raise::GrantedAt(cx.now)));
        cx.ledger.touch();
        let Some((size, group)) = size.zip(cx.fleet.groups.get_mut(&self.progress.group)) else {
            return self.raising.retry.failed(cx.out);
        };
        self.raising.failure = None;
        group.expect_size(size, cx.now + cx.settings.settling_window);
        group.memory.grew_at = Some(cx.now);
        cx.out.tell(Notice::Grew(group.change(from, from + 1)));
    }
}
