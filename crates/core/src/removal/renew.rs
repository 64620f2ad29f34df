//! A reap's preparation: the node is fenced, protected pods get their time, and a replacement comes up.

use std::collections::BTreeSet;
use std::time::Duration;

use super::case::Case;
use super::drain::API_PATIENCE;
use super::muster::Muster;
use super::raise::Asked;
use super::reap::{LeftSpare, PASS_PATIENCE};
use super::{Context, Next, Stage, prepare};
use crate::model::{Aftermath, Class, Fill, Group, Raise, Spare, Timestamp, Timing};
use crate::notice::Notice;
use crate::plan::closed_window;
use crate::plan::reap::{Standing, is_awaited, lasting_size};
use crate::protocol::CloudError;
use crate::reason::{Keep, Undone};

/// How long a provider may put off the raise, or fail it in ways that prove nothing.
const RAISE_PATIENCE: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
pub(super) struct Renewal {
    class: Class,
    since: Timestamp,
    /// Since when it has counted against the kill limit and the throttles. Not while it waits for pods.
    admitted_at: Option<Timestamp>,
    /// When the node was last seen shut.
    in_step_at: Timestamp,
    /// A single pass has waited long enough for the spare, and has given the kill to others.
    is_parked: bool,
}

impl Renewal {
    pub fn new(class: Class, is_admitted: bool, now: Timestamp) -> Self {
        Self { class, since: now, admitted_at: is_admitted.then_some(now), in_step_at: now, is_parked: false }
    }

    pub fn standing(&self) -> Standing {
        match self.admitted_at {
            _ if self.is_parked => Standing::Parked,
            Some(_) => Standing::Active,
            None => Standing::Fenced,
        }
    }

    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        let window = closed_window(cx.settings, &case.progress.group, case.progress.cause, cx.now);
        let objection = case.objection(cx).or(window.map(Undone::Needed));
        objection.map_or_else(|| self.prepare(case, cx), Err).unwrap_or_else(Next::Undo)
    }

    fn prepare(&mut self, case: &mut Case, cx: &mut Context) -> Result<Next, Undone> {
        if !case.keep_shut(cx) {
            let error = case.writer.error.clone().unwrap_or_else(|| "no answer came in time".into());
            let is_overdue = cx.out.reached(self.in_step_at + API_PATIENCE);
            return if is_overdue { Err(Undone::ApiFailed(error)) } else { Ok(Next::Stay) };
        }
        self.in_step_at = cx.now;
        // Marks that a predecessor may have left hold the group's turn, and this may wait for hours.
        case.withdraw(cx);
        if self.is_parked {
            return Ok(Next::Stay);
        }
        if !self.pods_may_go(case, cx)? {
            self.admitted_at = None;
            return Ok(Next::Stay);
        }
        let Some(admitted_at) = self.admitted_at else { return Ok(self.seek_admission(case, cx)) };
        let is_first = case.progress.spare.is_some_and(|spare| spare.timing == Timing::BeforeTheCut);
        // Another reap may have been undone since this one began.
        if case.progress.spare.is_some_and(|spare| spare.raise == Raise::Owed)
            && let Some(left) = LeftSpare::find(&case.progress.group, cx)
        {
            if !std::mem::replace(&mut cx.has_admitted, true) {
                case.take_spare(left, cx.now);
                cx.ledger.touch();
            }
            return Ok(Next::Go(Stage::Renewing(self.clone())));
        }
        if is_first && !(case.has_been_shut(cx) && self.spare_is_usable(admitted_at, case, cx)?) {
            let is_parked = cx.settings.mode.is_a_pass() && cx.out.reached(admitted_at + PASS_PATIENCE);
            return Ok(if is_parked {
                Next::Go(Stage::Renewing(Self { is_parked, ..self.clone() }))
            } else {
                Next::Stay
            });
        }
        Ok(Next::Go(prepare::next_stage(case, cx)))
    }

    fn pods_may_go(&self, case: &Case, cx: &mut Context) -> Result<bool, Undone> {
        let Some((_, host)) = case.node.as_ref().and_then(|node| cx.cluster.find(node)) else { return Ok(true) };
        let Err(why) = Muster::of(&host.pods, &BTreeSet::new(), case, cx) else { return Ok(true) };
        let lasting = Vec::from_iter(host.pods.iter().filter(|pod| !is_awaited(pod, cx.settings)).cloned());
        Muster::of(&lasting, &BTreeSet::new(), case, cx)?;
        let may_finish = self.class.is_drained() && matches!(why, Undone::Needed(Keep::Blocked(..)));
        if may_finish && !cx.out.reached(case.protected_until(cx.settings)) { Ok(false) } else { Err(why) }
    }

    fn seek_admission(&self, case: &Case, cx: &mut Context) -> Next {
        let others = cx.underway.reaps.iter().filter(|other| other.standing != Standing::Fenced);
        let delay = cx.exam().pace(self.class, others);
        if let Some((_, Some(until))) = delay {
            cx.out.reached(until);
        }
        // The others are judged as they were when this round began, so it admits only one.
        if delay.is_some() || std::mem::replace(&mut cx.has_admitted, true) || case.is_raising() {
            return Next::Stay;
        }
        Next::Go(Stage::Renewing(Self { admitted_at: Some(cx.now), ..self.clone() }))
    }

    /// Also true once the reap has to do without one.
    fn spare_is_usable(&self, admitted_at: Timestamp, case: &mut Case, cx: &mut Context) -> Result<bool, Undone> {
        let Some((spare, group)) = case.progress.spare.zip(cx.fleet.groups.get(&case.progress.group)) else {
            return Ok(true);
        };
        if let Some(granted_at) = spare.granted_at() {
            return if self.class.is_drained() { self.has_come(spare, granted_at, group, case, cx) } else { Ok(true) };
        }
        // Growth that is not settled takes up room that it may yet give back.
        let is_known = |fill: &Fill| {
            Some(fill.at) >= group.raised_at()
                && (fill.has_room || group.memory.resize.is_none() && fill.size == group.size())
        };
        let has_room = group.fill.filter(is_known).map(|fill| fill.has_room);
        // What a full group awaits is the nearest thing to a spare that it can have. A pass has no time for that.
        let awaits_others = self.class.is_drained()
            && !cx.settings.mode.is_a_pass()
            && group.current().is_some()
            && group.fill.is_some_and(|fill| fill.arriving > 0);
        match (spare.raise, case.raising.failure.clone(), has_room) {
            (Raise::Owed, None, Some(false)) if awaits_others => return Ok(false),
            (Raise::Owed, None, Some(false)) => {}
            (Raise::Owed, Some(CloudError::Refused(why)), _) => {
                cx.out.tell(Notice::NoSpare { leaver: case.leaver(), why });
            }
            (Raise::Owed, ..) if cx.out.reached(admitted_at + RAISE_PATIENCE) => return Err(Undone::NoReplacement),
            // Only a reading can settle the raise, and none may ever come.
            _ if group.current().is_none() && cx.out.reached(admitted_at + RAISE_PATIENCE) => {
                return Err(Undone::NoReplacement);
            }
            (Raise::Owed, _, None) => return Ok(false),
            (Raise::Owed, _, Some(false)) => {}
            _ if case.ask_for_raise(cx) == Asked::AtMaximum => {}
            _ => return Ok(false),
        }
        if cx.fleet.groups.get(&case.progress.group).is_some_and(|group| cx.exam().needs_room(group, cx.underway)) {
            return Err(Undone::Needed(Keep::GroupMinimum));
        }
        (case.progress.aftermath, case.progress.spare) = without_spare(cx);
        case.raising = Default::default();
        Ok(true)
    }

    /// Machines are not told apart, so the spare has come once the group awaits none and no newcomer is unfit.
    fn has_come(&self, spare: Spare, at: Timestamp, group: &Group, case: &Case, cx: &Context) -> Result<bool, Undone> {
        let options = group.options(&cx.settings.group_defaults);
        let startup = options.max_startup_time.unwrap_or(cx.settings.health.max_startup_time);
        let deadline =
            (at + options.max_provision_time + startup.min(options.max_provision_time)).max(self.since + API_PATIENCE);
        let fill =
            group.fill.filter(|fill| fill.at > at.max(self.since) && fill.size >= group.size() && fill.arriving == 0);
        // One that was left over came before this reap began, and need not be the newest node.
        let may_be_the_spare =
            |born: Timestamp| spare.is_left_over && born + options.max_provision_time >= case.progress.started_at;
        let has_failed = group.memory.backoff.as_ref().is_some_and(|backoff| backoff.failed_at >= at);
        let is_usable = fill.is_some_and(|fill| {
            fill.lost <= spare.lost
                && spare.born_after.is_none_or(|born| fill.youngest > born)
                && !fill.newest_is_sick
                && !fill.youngest_sick.is_some_and(may_be_the_spare)
                && fill.youngest_unfit <= Some(case.progress.started_at)
                && lasting_size(group, cx.underway) + 1 >= spare.least_size.unwrap_or(spare.size)
        });
        if !is_usable && (cx.now >= deadline || (has_failed && fill.is_some())) {
            return Err(Undone::NoReplacement);
        }
        Ok(is_usable)
    }
}

/// How a group keeps its size when no machine is added first.
pub(super) fn without_spare(cx: &Context) -> (Aftermath, Option<Spare>) {
    if cx.manners.replaces_afresh() {
        (Aftermath::Replace, None)
    } else {
        (Aftermath::Shrink, Some(Spare::owed(Timing::AfterTheCut)))
    }
}
