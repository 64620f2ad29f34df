//! After a delete was, or may have been, accepted: keep the node shut and read until the facts are in.

use std::time::Duration;

use super::case::Case;
use super::end::Cleaning;
use super::verdict::{Facts, Listed, NodeIs, Verdict, verdict};
use super::{Context, Next, Stage};
use crate::model::{Group, MachineState, Reading, Timestamp};
use crate::notice::Notice;
use crate::protocol::{Holdup, Step, StepReport};
use crate::reason::{Cause, Phase, Stuck, Undone};

/// The pause between the two readings that must both leave a machine out.
const SECOND_LOOK: Duration = Duration::from_secs(1);
/// How long past its window a delete may show no sign of landing before a person is called.
const DOUBT_PATIENCE: Duration = Duration::from_secs(60);
/// How long a machine may take to go once its delete shows.
const TERMINATION_PATIENCE: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug)]
pub(super) struct Vigil {
    window_ends: Timestamp,
    /// Only a reading as of this moment or later is news.
    news_from: Timestamp,
    /// The reading that the provider's own evidence, now being fetched, is at least as new as.
    observing: Option<Timestamp>,
    window_is_over: bool,
    /// Since when the machine has been unlisted, and in how many readings.
    unlisted: Option<(Timestamp, u32)>,
    room_since: Option<Timestamp>,
    /// Another Node has appeared with the machine's id.
    has_successor: bool,
    /// Only the size can tell what happened, and it does not.
    size_is_unknowable: bool,
    /// The provider has yet to pick the marked machine. Until then, growth would cancel the cut.
    pick_due: Option<Timestamp>,
    /// The cloud says that it waits on purpose.
    wait_is_intended: bool,
    /// When it last said so.
    patient_from: Timestamp,
    /// The machine has left its group and runs on, so it is being destroyed by its id.
    is_pursuing: bool,
    /// Listings would show the delete, and the last one does not.
    is_untouched: bool,
    concern: Stuck,
    error: Option<String>,
}

impl Vigil {
    pub fn new(now: Timestamp, window_ends: Timestamp, error: Option<String>) -> Self {
        Self {
            window_ends,
            news_from: now,
            observing: None,
            window_is_over: false,
            unlisted: None,
            room_since: None,
            has_successor: false,
            size_is_unknowable: false,
            pick_due: None,
            wait_is_intended: false,
            patient_from: Timestamp::default(),
            is_pursuing: false,
            is_untouched: false,
            concern: Stuck::StillListed,
            error,
        }
    }

    /// For a delete that was accepted just now.
    pub fn awaiting_pick(self, cx: &Context) -> Self {
        Self { pick_due: (!cx.manners.leaves_no_marks).then(|| cx.now + cx.settings.settling_window), ..self }
    }

    /// Whether a write to the group now would spoil the evidence.
    pub fn holds_group(&self, case: &Case) -> bool {
        let is_open = case.progress.phase == Phase::Sending && (!self.window_is_over || self.size_is_unknowable);
        is_open || self.pick_due.is_some()
    }

    pub fn size_is_unknowable(&self, case: &Case) -> bool {
        case.progress.phase == Phase::Sending && self.size_is_unknowable
    }

    /// Whether a reading from after the call has been judged.
    pub fn has_read(&self) -> bool {
        self.window_is_over
    }

    pub fn is_within_window(&self, now: Timestamp) -> bool {
        now < self.window_ends
    }

    pub fn extend_window(&mut self, until: Timestamp) {
        (self.window_ends, self.window_is_over) = (self.window_ends.max(until), false);
    }

    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        case.keep_shut(cx);
        self.pick_due.take_if(|due| cx.out.reached(*due));
        let node_is_gone = case.node(cx.cluster).is_none();
        if !self.has_successor && node_is_gone && cx.cluster.nodes_of(&case.progress.machine).next().is_some() {
            (self.has_successor, self.news_from) = (true, cx.now + Duration::from_millis(1));
        }
        let group = cx.fleet.groups.get_mut(&case.progress.group).filter(|group| group.selected);
        let fault = group.as_ref().map_or(Some("it is no longer selected".into()), |group| group.fault.clone());
        match group {
            Some(group) => {
                note_cut(group, case);
                self.ask_for_reading(group, case);
            }
            // Nothing is left to read or to keep shut. The wait rides out a list of groups that was merely wrong.
            None if node_is_gone && cx.out.reached(self.window_ends + DOUBT_PATIENCE) => {
                return Next::Go(Stage::Cleaning(Cleaning::new(cx.now)));
            }
            None => {}
        }
        if self.is_pursuing && case.take_step(Step::Destroy, cx).is_some() {
            (self.is_pursuing, case.provider_error) = (false, None);
        }
        let facts = if self.is_pursuing { None } else { self.observe(case, cx) };
        let next = facts.map_or(Next::Stay, |facts| self.conclude(facts, case, cx));

        let unwritable = case.node_error.clone().filter(|_| !node_is_gone).map(Stuck::NodeUnwritable);
        let unreadable = fault.or(case.provider_error.clone()).map(Stuck::GroupUnreadable);
        let why = unwritable.or(unreadable).unwrap_or_else(|| self.concern.clone());
        let going = case.progress.call.filter(|call| call.cut_seen && why == Stuck::StillListed && !self.is_untouched);
        if self.wait_is_intended && matches!(why, Stuck::StillListed | Stuck::Unlisted) {
            (self.patient_from, case.stuck) = (cx.now, None);
        } else if matches!(next, Next::Stay) {
            // A slow delete that has only just dropped out of the listing is about to be proven.
            let unlisted_since = self.unlisted.filter(|_| why == Stuck::Unlisted).map(|(since, _)| since);
            // Counted from the call, so that restarts do not put the alarm off.
            let began = going.filter(|_| self.window_is_over && case.vouched).map_or(self.window_ends, |call| call.at);
            let since = began.max(self.patient_from).max(unlisted_since.unwrap_or_default());
            case.raise_alarm(since, if going.is_some() { TERMINATION_PATIENCE } else { DOUBT_PATIENCE }, why, cx);
        }
        next
    }

    /// The scan's own readings serve, but for the moments when one more settles the matter.
    fn ask_for_reading(&self, group: &mut Group, case: &Case) {
        let window_matters = case.progress.phase == Phase::Sending || self.unlisted.is_some();
        let awaits_news = (self.has_successor || self.pick_due.is_some()) && self.unlisted.is_none();
        if awaits_news || self.unlisted.is_some_and(|(_, readings)| readings == 1) {
            group.reading_as_of(self.news_from);
        } else if window_matters && !self.window_is_over {
            group.reading_as_of(self.window_ends.max(self.news_from));
        }
    }

    /// Pairs each new reading with the provider's own evidence.
    fn observe(&mut self, case: &mut Case, cx: &mut Context) -> Option<Facts> {
        let as_of = cx.fleet.groups.get(&case.progress.group)?.current()?.as_of;
        if as_of < self.news_from {
            return None;
        }
        let observed_as_of = *self.observing.get_or_insert(as_of);
        let evidence = case.take_step(Step::Observe, cx)?.ok()?;
        self.observing = None;
        self.news_from = as_of + SECOND_LOOK;
        self.window_is_over = observed_as_of >= self.window_ends;
        let group = cx.fleet.groups.get(&case.progress.group)?;
        Some(self.facts(group, group.current()?, evidence, case, cx))
    }

    fn facts(
        &mut self,
        group: &Group,
        reading: &Reading,
        evidence: StepReport,
        case: &mut Case,
        cx: &Context,
    ) -> Facts {
        let (machine, as_of) = (&case.progress.machine, reading.as_of);
        let state = reading.members.get(machine);
        self.unlisted = state.is_none().then(|| self.unlisted.map_or((as_of, 1), |(since, count)| (since, count + 1)));
        let gap = reading.gap(|other| other != machine && cx.underway.is_cut(other));
        let mut facts = Facts {
            call: case.progress.call.unwrap_or_default(),
            accepted: case.progress.phase == Phase::Terminating,
            vouched: case.vouched,
            window_is_over: self.window_is_over,
            listed: match self.unlisted {
                Some((since, readings)) => Listed::Not { readings, span: as_of.since(since) },
                None if state == Some(&MachineState::Deleting) => Listed::Deleting,
                None if reading.shows_namesake(machine, case.progress.serial.as_ref()) => Listed::Namesake,
                None => Listed::Living { with_room_for: None },
            },
            node: case
                .node(cx.cluster)
                .map_or(NodeIs::Missing, |node| if node.conditions.ready { NodeIs::Ready } else { NodeIs::NotReady }),
            target: reading.target,
            gap,
            awaiting_pick: gap - reading.gap(|_| false),
            group_is_still: cx.turn_is_free && group.memory.expected.is_none() && group.memory.resize.is_none(),
            lists_states: group.memory.lists_states,
            delete_is_final: cx.manners.delete_is_final,
            omits_ready_nodes: state != Some(&MachineState::Deleting)
                && cx.omitted_nodes(&group.spec.id, &cx.underway.machines) > 0,
            has_rival: group.memory.abandoned.keys().any(|other| other != machine),
            evidence,
            window: cx.settings.settling_window,
            provision_time: group.options(&cx.settings.group_defaults).max_provision_time,
        };
        let has_room = matches!(facts.listed, Listed::Living { .. }) && facts.has_room();
        self.room_since = has_room.then(|| self.room_since.unwrap_or(as_of));
        if let Listed::Living { with_room_for } = &mut facts.listed {
            *with_room_for = self.room_since.map(|since| as_of.since(since));
        }
        facts.call.cut_seen |= facts.shows_cut();
        case.progress.call = Some(facts.call);
        facts
    }

    fn conclude(&mut self, facts: Facts, case: &mut Case, cx: &mut Context) -> Next {
        let is_listed = !matches!(facts.listed, Listed::Not { .. });
        let is_picked = facts.listed == Listed::Deleting || facts.evidence.exists == Some(false);
        self.pick_due.take_if(|_| is_picked);
        self.is_untouched = cx.manners.lists_states && matches!(facts.listed, Listed::Living { .. });
        self.wait_is_intended = facts.evidence.holdup == Some(Holdup::Intended);
        if let Some(node) =
            cx.cluster.nodes_of(&case.progress.machine).next().filter(|_| self.has_successor && is_listed)
        {
            // The same machine has registered again, or its name has passed to a new one and it is gone.
            if facts.shows_successor() {
                return Next::Go(Stage::Cleaning(Cleaning::new(cx.now)));
            }
            case.move_to(node);
            cx.ledger.touch();
            return Next::Go(Stage::Watching(Self::new(
                cx.now,
                cx.now + cx.settings.settling_window,
                self.error.take(),
            )));
        }
        self.has_successor &= cx.cluster.nodes_of(&case.progress.machine).next().is_some();
        match verdict(&facts) {
            Verdict::Open(concern) => {
                self.size_is_unknowable =
                    facts.window_is_over && is_listed && !facts.lists_states && (facts.vouched || facts.gap < 0);
                let is_our_delete = facts.accepted && facts.vouched && facts.call.size_before.is_some();
                self.is_pursuing = concern == Stuck::Stray && is_our_delete;
                self.concern = concern;
                Next::Go(Stage::Watching(self.clone()))
            }
            Verdict::Accepted => {
                accept(case, (!facts.window_is_over).then_some(cx.now + facts.window), cx);
                let vigil = Self { concern: Stuck::StillListed, ..self.clone() };
                Next::Go(Stage::Watching(if is_picked || facts.window_is_over {
                    vigil
                } else {
                    vigil.awaiting_pick(cx)
                }))
            }
            Verdict::Gone => {
                if !facts.accepted {
                    accept(case, None, cx);
                }
                Next::Go(Stage::Cleaning(Cleaning::new(cx.now)))
            }
            Verdict::NotApplied => {
                let has_left = !is_listed && (cx.manners.lists_all || facts.evidence.holdup == Some(Holdup::Stray));
                match cx.fleet.groups.get_mut(&case.progress.group) {
                    // A late landing shows as the machine leaving the listing, which this one has done already.
                    Some(group) if has_left => drop(group.memory.abandoned.remove(&case.progress.machine)),
                    Some(group) if facts.call.size_before.is_some() => {
                        group.memory.abandoned.insert(case.progress.machine.clone(), cx.now);
                        let earlier = group.failed_deletes.map_or(0, |(count, _)| count);
                        group.failed_deletes = Some((earlier + u32::from(case.vouched), cx.now));
                    }
                    _ => {}
                }
                Next::Undo(Undone::NotApplied(self.error.take()))
            }
            Verdict::Absorbed => Next::Undo(Undone::Absorbed),
            Verdict::Succeeded => Next::Undo(Undone::Namesake),
        }
    }
}

/// Looks at every reading for the cut of an accepted delete, since growth may hide it from the next one that is judged.
fn note_cut(group: &Group, case: &mut Case) {
    if let (Phase::Terminating, Some(call), Some(reading)) =
        (case.progress.phase, &mut case.progress.call, group.current())
    {
        call.cut_seen |= reading.as_of >= call.at && Some(reading.target) < call.size_before;
    }
}

/// Notes that the delete was accepted. Until `stale_until`, reads may still show the old size.
pub(super) fn accept(case: &mut Case, stale_until: Option<Timestamp>, cx: &mut Context) {
    if let Some(group) = cx.fleet.groups.get_mut(&case.progress.group) {
        let was_abandoned = group.memory.abandoned.remove(&case.progress.machine).is_some();
        if let Some(size) = case.progress.size_after().filter(|_| case.vouched) {
            stale_until.inspect(|until| group.expect_size(size, *until));
            group.failed_deletes = None;
            group.memory.owes_refill |= size < group.spec.min;
            if !matches!(case.progress.cause, Cause::NeverJoined | Cause::LaunchFailed) {
                group.memory.shrank_at = Some(cx.now);
            }
            cx.out.tell(Notice::DeleteAccepted(case.leaver()));
        } else if was_abandoned {
            cx.out.tell(Notice::LateDelete { group: group.spec.id.clone(), machine: case.progress.machine.clone() });
        }
    }
    case.enter(Phase::Terminating, cx);
}
