//! After a delete was, or may have been, accepted: keep the node fenced and read until the facts are in.

use std::time::Duration;

use super::case::Case;
use super::end::Cleaning;
use super::verdict::{Facts, Listed, NodeIs, Verdict, verdict};
use super::{Context, Next, Stage, bystander, outcome};
use crate::model::{Group, MachineState, Reading, Timestamp};
use crate::plan::Underway;
use crate::protocol::{Holdup, Step, StepReport};
use crate::reason::{Phase, Stuck, Undone};

/// The pause between the two readings that must both leave a machine out.
const SECOND_LOOK: Duration = Duration::from_secs(1);
/// How long past its window a delete may show no sign of landing before a person is called.
const DOUBT_PATIENCE: Duration = Duration::from_secs(60);
/// How long a machine may take to go once its delete shows.
pub(super) const TERMINATION_PATIENCE: Duration = Duration::from_secs(15 * 60);

/// How long a new Node with the machine's id stays open while reads might show that it is another machine's.
const SUCCESSOR_PATIENCE: Duration = Duration::from_secs(5);

/// A Node that has appeared with the machine's id: the same machine has registered again, or its name has passed on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Successor {
    None,
    /// It appeared at this time, and stays open for a moment in which a reading may come.
    Open(Timestamp),
    /// It appeared at this time and was fenced to be safe, and no reading has yet shown whose it is.
    Suspected(Timestamp),
}

#[derive(Clone, Debug)]
pub(super) struct AwaitTermination {
    window_ends: Timestamp,
    /// Only a reading as of this moment or later is news.
    news_from: Timestamp,
    /// The reading that the provider's own evidence, now being fetched, is at least as new as.
    observing: Option<Timestamp>,
    window_is_over: bool,
    /// Since when the machine has been unlisted, and in how many readings.
    unlisted: Option<(Timestamp, u32)>,
    room_since: Option<Timestamp>,
    lowest_target: u32,
    successor: Successor,
    /// Only the size can tell what happened, and it does not.
    size_is_unknowable: bool,
    /// The provider has yet to pick the marked machine. Until then, growth would cancel the decrement.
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

impl AwaitTermination {
    pub fn new(now: Timestamp, window_ends: Timestamp, error: Option<String>) -> Self {
        Self {
            window_ends,
            news_from: now,
            observing: None,
            window_is_over: false,
            unlisted: None,
            room_since: None,
            lowest_target: u32::MAX,
            successor: Successor::None,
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
        Self { pick_due: (!cx.capabilities.leaves_no_marks).then(|| cx.now + cx.settings.settling_window), ..self }
    }

    /// Whether a write to the group now would spoil the evidence.
    pub fn holds_group(&self, case: &Case) -> bool {
        let is_open = case.progress.phase() == Phase::Sending && (!self.window_is_over || self.size_is_unknowable);
        is_open || self.pick_due.is_some()
    }

    pub fn size_is_unknowable(&self, case: &Case) -> bool {
        case.progress.phase() == Phase::Sending && self.size_is_unknowable
    }

    /// Whether a reading from after the call has been judged.
    pub fn has_read(&self) -> bool {
        self.window_is_over
    }

    /// What the delete was answered with, if that was unclear.
    pub fn call_error(&self) -> Option<&str> {
        self.error.as_deref()
    }

    pub fn is_within_window(&self, now: Timestamp) -> bool {
        now < self.window_ends
    }

    pub fn extend_window(&mut self, until: Timestamp) {
        (self.window_ends, self.window_is_over) = (self.window_ends.max(until), false);
    }

    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        case.keep_fenced(cx);
        bystander::watch_lookalikes(case, cx);
        self.pick_due.take_if(|due| cx.out.reached(*due));
        let node_is_gone = case.node(cx.cluster).is_none();
        match (self.successor, node_is_gone && cx.cluster.has_node_of(&case.progress.machine)) {
            (Successor::Open(_), false) => self.successor = Successor::None,
            (_, false) => {}
            _ if cx.capabilities.ids_are_unique => return self.follow(Successor::None, case, cx),
            (Successor::Open(at), _) if cx.out.reached(at + SUCCESSOR_PATIENCE) => {
                return self.follow(Successor::Suspected(at), case, cx);
            }
            (Successor::Open(_), _) => {}
            _ => {
                (self.successor, self.news_from) = (Successor::Open(cx.now), cx.now + Duration::from_millis(1));
                cx.out.reached(cx.now + SUCCESSOR_PATIENCE);
            }
        }
        let group = cx.fleet.groups.get_mut(&case.progress.group).filter(|group| group.selected);
        let fault = group.as_ref().map_or(Some("it is no longer selected".into()), |group| group.fault.clone());
        match group {
            Some(group) => {
                outcome::note(group, case);
                // A listing that is not judged in full still breaks a run of omissions.
                let is_listed = group.current().is_some_and(|it| it.members.contains_key(&case.progress.machine));
                if self.unlisted.take_if(|_| is_listed).is_some() {
                    group.was_short_at = Some(cx.now);
                }
                self.ask_for_reading(group, case);
            }
            // Nothing is left to read or to keep fenced. The wait rides out a list of groups that was merely wrong.
            None if node_is_gone && cx.out.reached(self.window_ends + DOUBT_PATIENCE) => {
                return Next::Go(Stage::Cleaning(Cleaning::new(cx.now)));
            }
            None => {}
        }
        if self.is_pursuing && case.take_step(Step::Destroy, cx).is_some() {
            (self.is_pursuing, case.provider.error) = (false, None);
        }
        let facts = if self.is_pursuing { None } else { self.observe(case, cx) };
        let next = facts.map_or(Next::Stay, |facts| self.conclude(facts, case, cx));

        let unwritable = case.fence.writer.error.clone().filter(|_| !node_is_gone).map(Stuck::NodeUnwritable);
        let unreadable = fault.or(case.provider.error.clone()).map(Stuck::GroupUnreadable);
        let why = unwritable.or(unreadable).unwrap_or_else(|| self.concern.clone());
        let going =
            case.progress.call().filter(|call| call.decrement_seen && why == Stuck::StillListed && !self.is_untouched);
        if self.wait_is_intended && matches!(why, Stuck::StillListed | Stuck::Unlisted) {
            (self.patient_from, case.stuck) = (cx.now, None);
        } else if matches!(next, Next::Stay) {
            // A slow delete that has only just dropped out of the listing is about to be proven.
            let unlisted_since = self.unlisted.filter(|_| why == Stuck::Unlisted).map(|(since, _)| since);
            // Counted from the call, so that restarts do not put the alarm off.
            let is_dated = case.vouched || cx.settings.conduct().is_brief();
            // A call that nothing dates counts from the takeover, as it does for the kill limit and the budgets.
            let called_at = going
                .filter(|_| self.window_is_over)
                .and_then(|call| if is_dated { Some(call.at) } else { case.inherited_at });
            let began = called_at.map_or(self.window_ends, |at| at.min(self.window_ends));
            let since = began.max(self.patient_from).max(unlisted_since.unwrap_or_default());
            case.raise_alarm(since, if going.is_some() { TERMINATION_PATIENCE } else { DOUBT_PATIENCE }, why, cx);
        }
        next
    }

    /// Moves the removal to the machine's new Node.
    fn follow(&mut self, successor: Successor, case: &mut Case, cx: &mut Context) -> Next {
        cx.cluster.nodes_of(&case.progress.machine).next().inspect(|node| case.move_to(node, cx.cluster));
        cx.ledger.touch();
        let watch = Self::new(cx.now, self.window_ends.max(cx.now + cx.settings.settling_window), self.error.take());
        Next::Go(Stage::Watching(Self { successor, ..watch }))
    }

    /// The scan's own readings serve, but for the moments when one more settles the matter.
    fn ask_for_reading(&self, group: &mut Group, case: &Case) {
        let window_matters = case.progress.phase() == Phase::Sending || self.unlisted.is_some();
        let awaits_news = (self.successor != Successor::None || self.pick_due.is_some()) && self.unlisted.is_none();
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
        if let Some(taken) = evidence.bystander.clone() {
            bystander::halt(taken, case, cx);
        }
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
        let gap = reading.gap(|other| other != machine && cx.underway.is_decremented(other));
        let was_just_written = group.memory.expected.is_some_and(|expected| as_of < expected.until);
        self.lowest_target = self.lowest_target.min(reading.target);
        let mut facts = Facts {
            call: case.progress.call().unwrap_or_default(),
            accepted: case.progress.phase() == Phase::Terminating,
            vouched: case.vouched,
            window_is_over: self.window_is_over,
            listed: match self.unlisted {
                Some((since, readings)) => Listed::Not { readings, span: as_of.since(since) },
                None if state == Some(&MachineState::Deleting) => Listed::Deleting,
                None if reading.shows_namesake(machine, case.progress.serial.as_ref()) => Listed::Namesake,
                None if state == Some(&MachineState::Aside) => Listed::Aside,
                None => Listed::Living { with_room_for: None },
            },
            node: case
                .node(cx.cluster)
                .map_or(NodeIs::Missing, |node| if node.conditions.ready { NodeIs::Ready } else { NodeIs::NotReady }),
            node_is_in_doubt: self.successor != Successor::None,
            places_too_new: match self.successor {
                Successor::Open(at) | Successor::Suspected(at) => group.places_too_new_for(at, cx.now).into(),
                Successor::None => 0,
            },
            has_same_serial: case.progress.serial.is_some()
                && reading.serials.get(machine) == case.progress.serial.as_ref(),
            may_be_stale: group.reading_is_suspect(false) || (!group.memory.lists_states && was_just_written),
            target: reading.target,
            lowest_target: self.lowest_target,
            gap,
            awaiting_pick: gap - reading.gap(|_| false),
            group_is_still: cx.turn_is_free && group.memory.expected.is_none() && !group.is_resizing(),
            lists_states: group.memory.lists_states,
            lists_all: cx.capabilities.lists_all,
            delete_is_final: cx.capabilities.delete_is_final,
            omits_ready_nodes: state != Some(&MachineState::Deleting)
                && cx.omitted_nodes(&group.spec.id, Underway::has) > 0,
            was_short_lately: group.was_short_lately(cx.now),
            has_rival: group.memory.abandoned.keys().any(|other| other != machine),
            evidence,
            window: cx.settings.settling_window,
            // No single pass lasts that long, and where a delete would show there is nothing else to wait for.
            provision_time: match cx.settings.conduct().is_brief()
                && cx.capabilities.lists_states
                && cx.capabilities.leaves_no_marks
            {
                true => Duration::ZERO,
                false => group.options(&cx.settings.group_defaults).max_provision_time,
            },
        };
        let has_room = matches!(facts.listed, Listed::Living { .. }) && facts.has_room();
        self.room_since = has_room.then(|| self.room_since.unwrap_or(as_of));
        if let Listed::Living { with_room_for } = &mut facts.listed {
            *with_room_for = self.room_since.map(|since| as_of.since(since));
        }
        facts.call.decrement_seen |= facts.shows_decrement();
        case.progress.open_call().into_iter().for_each(|call| *call = facts.call);
        facts
    }

    fn conclude(&mut self, facts: Facts, case: &mut Case, cx: &mut Context) -> Next {
        let is_listed = !matches!(facts.listed, Listed::Not { .. });
        let is_picked = facts.listed == Listed::Deleting || facts.evidence.exists == Some(false);
        self.pick_due.take_if(|_| is_picked);
        self.is_untouched = cx.capabilities.lists_states && matches!(facts.listed, Listed::Living { .. });
        self.wait_is_intended = facts.evidence.holdup == Some(Holdup::Intended);
        match self.successor {
            Successor::Open(_) if facts.shows_successor() => return Next::Go(Stage::Cleaning(Cleaning::new(cx.now))),
            Successor::Open(at) if facts.may_be_stale || facts.omits_ready_nodes || !is_listed => {
                return self.follow(Successor::Suspected(at), case, cx);
            }
            Successor::Open(_) => return self.follow(Successor::None, case, cx),
            Successor::Suspected(_) if facts.shows_successor() => return Next::Undo(Undone::Namesake),
            Successor::Suspected(_) if is_listed && !facts.may_be_stale && !facts.omits_ready_nodes => {
                self.successor = Successor::None
            }
            Successor::Suspected(_) | Successor::None => {}
        }
        match verdict(&facts) {
            Verdict::Open(concern) => {
                self.size_is_unknowable =
                    facts.window_is_over && is_listed && !facts.lists_states && (facts.vouched || facts.gap < 0);
                let is_our_delete = facts.accepted && facts.vouched && facts.call.size_before.is_some();
                self.is_pursuing = concern == Stuck::Stray && is_our_delete && case.may_be_pursued(cx);
                self.concern = concern;
                Next::Go(Stage::Watching(self.clone()))
            }
            Verdict::Accepted => {
                outcome::accept(case, (!facts.window_is_over).then_some(cx.now + facts.window), cx);
                let watch = Self { concern: Stuck::StillListed, ..self.clone() };
                Next::Go(Stage::Watching(if is_picked || facts.window_is_over {
                    watch
                } else {
                    watch.awaiting_pick(cx)
                }))
            }
            Verdict::Gone => {
                if !facts.accepted {
                    outcome::accept(case, (!facts.window_is_over).then_some(cx.now + facts.window), cx);
                }
                Next::Go(Stage::Cleaning(Cleaning::new(cx.now)))
            }
            Verdict::NotApplied => {
                outcome::give_up(&facts, case, cx);
                Next::Undo(Undone::NotApplied(self.error.take()))
            }
            Verdict::Absorbed => Next::Undo(Undone::Absorbed),
            Verdict::Succeeded => Next::Undo(Undone::Namesake),
        }
    }
}
