//! What is particular to a reap on the path that every removal takes: how it begins, is judged again, and ends.

use std::time::Duration;

use super::case::Case;
use super::end::Cleaning;
use super::raise::Asked;
use super::record::Progress;
use super::renew::{Renewal, without_spare};
use super::{Context, Removal, Removals, Stage};
use crate::model::{Aftermath, Class, GroupId, Node, NodeUid, Raise, Spare, Timestamp, Timing, UnusedSpare, marks};
use crate::notice::{Leaver, Notice};
use crate::outbox::Outbox;
use crate::plan::reap::{Exam, NotedSpare, Reaping, Standing, brake_on, has_unused_spare, lasting_size, noted_spare};
use crate::reason::{Keep, Phase, Spared, Undone};
use crate::settings::Settings;

/// How long a single pass waits for the cloud before it leaves a removal to the next.
pub(super) const PASS_PATIENCE: Duration = Duration::from_secs(180);
/// How long a size is tried to be restored. With no ledger, the dead Node must stay meanwhile, so it is less.
const REFILL_PATIENCE: [Duration; 2] = [Duration::from_secs(120), Duration::from_secs(3600)];

impl Context<'_> {
    pub(super) fn exam(&self) -> Exam<'_> {
        Exam { now: self.now, settings: self.settings, fleet: self.fleet, vitals: self.vitals }
    }
}

impl Removals {
    /// Begins a reap that the planner has decided, or the clearing of a Node whose machine is proven gone.
    pub(crate) fn begin_reap(&mut self, leaver: Leaver, cx: &mut Context) {
        let Some(class) = leaver.cause.class() else { return };
        let (phase, stage, (aftermath, spare)) = match class {
            Class::Ghost => (Phase::Cleaning, Stage::Cleaning(Cleaning::new(cx.now)), Default::default()),
            _ => (
                Phase::Preparing,
                Stage::Renewing(Renewal::new(class, true, cx.now)),
                renewal(class, &leaver.group, cx),
            ),
        };
        let progress = Progress { aftermath, spare, ..self.progress(&leaver, phase, cx) };
        let mut case = Case::new(progress, leaver.node.clone(), true, cx.now);
        if let Some(left) = LeftSpare::find(&leaver.group, cx).filter(|_| class != Class::Ghost) {
            case.take_spare(left, cx.now);
        }
        cx.out.tell(Notice::RemovalBegan { leaver, phase, resumed: false });
        self.add(case, stage, cx);
    }

    pub(crate) fn has_reaps(&self) -> bool {
        self.all.iter().any(|removal| removal.case.progress.cause.class().is_some())
    }

    /// Whether a single pass may leave every removal to the next.
    pub(crate) fn may_be_handed_on(&self, out: &Outbox) -> bool {
        self.all.iter().all(|Removal { case, stage }| {
            let waits =
                matches!(stage, Stage::Renewing(_) | Stage::Preparing(_) | Stage::Watching(_) | Stage::Cleaning(_));
            let is_parked = case.stuck.is_some() || (waits && out.now >= case.phase_since + PASS_PATIENCE);
            is_parked && !case.raising.is_calling(out)
        })
    }
}

/// How the group keeps its size. One at its minimum must grow first, since a provider may refuse to go below that.
fn renewal(class: Class, id: &GroupId, cx: &Context) -> (Aftermath, Option<Spare>) {
    let Some(group) = cx.fleet.groups.get(id) else { return without_spare(cx) };
    let is_at_minimum = lasting_size(group, cx.underway) <= group.spec.min;
    if !class.is_drained() && (cx.manners.replaces_afresh() || !is_at_minimum) {
        return without_spare(cx);
    }
    (Aftermath::Shrink, Some(Spare::owed(Timing::BeforeTheCut)))
}

/// The machine that was added for a reap which was undone.
pub(super) struct LeftSpare {
    /// The group's size with it.
    size: u32,
    least_size: Option<u32>,
    noted_on: Vec<NodeUid>,
}

impl LeftSpare {
    /// Of several, the last to be added. The size that its cut leaves still shows the others.
    pub fn find(id: &GroupId, cx: &Context) -> Option<Self> {
        let group = cx.fleet.groups.get(id)?;
        let free = |node: &Node| match noted_spare(node, cx.fleet, cx.underway)? {
            NotedSpare::Free(size) if cx.fleet.group_of(node) == Some(id) => Some((size, node.uid.clone())),
            _ => None,
        };
        let notes: Vec<_> = cx.cluster.hosts().filter_map(|(_, host)| free(&host.node)).collect();
        let unused = group.unused_spare.filter(|_| has_unused_spare(group, cx.now, cx.underway));
        let size = notes.iter().map(|(size, _)| *size).max().or(unused.map(|spare| spare.size))?;
        let least_size = notes.iter().map(|(size, _)| *size).min().filter(|least| *least < size);
        Some(Self {
            size,
            least_size,
            noted_on: notes.into_iter().filter(|note| note.0 == size).map(|(_, uid)| uid).collect(),
        })
    }
}

impl Removal {
    /// The reap as the kill limit sees it.
    pub(super) fn reaping(&self, lingers: bool) -> Option<Reaping> {
        let Self { case, stage } = self;
        let class =
            case.progress.cause.class().or(case.progress.recorded_class).filter(|class| *class != Class::Ghost)?;
        let standing = match (stage, case.progress.phase, lingers) {
            (Stage::Restoring(_), ..) => return None,
            (Stage::Renewing(renewal), ..) => renewal.standing(),
            (_, Phase::Terminating | Phase::Cleaning, true) => Standing::Lingering,
            (_, Phase::Terminating | Phase::Cleaning, false) => Standing::Killed,
            (_, _, true) if !case.vouched => Standing::Lingering,
            (_, _, true) => Standing::InDoubt,
            (_, _, false) => Standing::Active,
        };
        Some(Reaping { group: case.progress.group.clone(), node: case.node.clone(), class, standing })
    }
}

impl Case {
    /// Uses the machine in place of a raise of its own.
    pub fn take_spare(&mut self, LeftSpare { size, least_size, noted_on }: LeftSpare, now: Timestamp) {
        let spare = Spare {
            raise: Raise::GrantedAt(now),
            size,
            least_size,
            is_left_over: true,
            ..Spare::owed(Timing::BeforeTheCut)
        };
        (self.progress.aftermath, self.progress.spare) = (Aftermath::Shrink, Some(spare));
        (self.spare_noted_on, self.raising) = (Some(noted_on), Default::default());
    }

    /// Why the machine is no longer to be reaped.
    pub fn reap_objection(&self, class: Class, cx: &Context) -> Option<Undone> {
        let exam = cx.exam();
        let host = self.node.as_ref().and_then(|node| cx.cluster.find(node)).map(|(_, host)| host);
        if let Some(host) = host {
            let is_unknowable = class == Class::Flappy && cx.vitals.flaps_are_awaited;
            if !exam.fits(class, &host.node) && !is_unknowable {
                return Some(Undone::Recovered);
            }
            if let Some(why) = exam.exemption(class, &host.node, &host.pods) {
                return Some(why.into());
            }
        }
        let brake = brake_on(&cx.vitals.brakes, &self.progress.group, host.map(|host| &host.node));
        brake.map(|brake| Spared::Braked(brake.clone()).into())
    }

    /// Why the Node of a ghost must stay after all.
    pub fn ghost_objection(&self, node: &Node, cx: &Context) -> Option<Undone> {
        let is_back = node.conditions.ready || cx.fleet.is_listed(&self.progress.machine);
        let is_paused = cx.fleet.groups.get(&self.progress.group).is_some_and(|group| group.memory.pause.is_some());
        let cancelled = cx.fleet.wishes.cancelled.get(&node.uid).copied().map(Keep::Cancelled);
        (is_back.then_some(Undone::Recovered))
            .or(is_paused.then_some(Keep::Paused).or(cancelled).map(Undone::Needed))
            .or_else(|| cx.exam().exemption(Class::Ghost, node, &[]).map(Undone::from))
    }

    pub fn protected_until(&self, settings: &Settings) -> Timestamp {
        self.progress.started_at + settings.protected_patience()
    }

    /// Whether plans should find other places for its pods. Not while its own replacement is still to be asked for.
    pub fn displaces_pods(&self) -> bool {
        let Progress { cause, phase, spare, call, .. } = &self.progress;
        match (cause.class(), spare) {
            (None, _) => true,
            (_, Some(spare)) if spare.granted_at().is_some() => true,
            (Some(class), _) if class.is_drained() => *phase != Phase::Preparing,
            (_, spare) => spare.is_none() && (*phase == Phase::Cleaning || call.is_some_and(|call| call.cut_seen)),
        }
    }

    /// Whether it will lower its group's size by a place that the size now has.
    pub fn has_yet_to_cut(&self) -> bool {
        let Progress { cause, phase, spare, aftermath, call, .. } = &self.progress;
        let has_spare = spare.is_some_and(|spare| spare.granted_at().is_some());
        let is_ahead = match phase {
            Phase::Preparing | Phase::Draining => true,
            // One that is settled again for want of a ledger has its cut in the size already.
            Phase::Sending => !call.is_some_and(|call| call.was_accepted),
            Phase::Terminating | Phase::Cleaning | Phase::Restoring => false,
        };
        is_ahead && (cause.class().is_none() || (aftermath.shrinks() && (has_spare || *phase != Phase::Preparing)))
    }

    /// Whether its own call has lowered, or may have lowered, a size that it has yet to restore.
    pub fn owes_refill(&self) -> bool {
        let is_owed = |spare: Spare| spare.timing == Timing::AfterTheCut && spare.granted_at().is_none();
        self.progress.spare.is_some_and(is_owed) && self.progress.size_after().is_some()
    }

    /// Restores the size that the delete lowered. Returns whether nothing more is owed.
    pub fn refill(&mut self, since: Timestamp, cx: &mut Context) -> bool {
        if !self.owes_refill() {
            return !self.is_raising();
        }
        let is_overdue =
            !self.is_raising() && cx.out.reached(since + REFILL_PATIENCE[usize::from(cx.ledger.is_kept())]);
        if is_overdue {
            let why = self.raising.failure.as_ref().map_or("its group cannot be read".into(), ToString::to_string);
            cx.out.tell(Notice::NotRefilled { leaver: self.leaver(), why });
        }
        if is_overdue || self.ask_for_raise(cx) != Asked::Pending {
            self.progress.spare = None;
            cx.ledger.touch();
        }
        self.progress.spare.is_none()
    }

    /// The spare's size was reckoned on cuts that may have been called off since. `uncut` are those still to come.
    pub fn restate_spare(&mut self, uncut: u32, cx: &Context) {
        let Some((spare, group)) = self.raised_spare().zip(cx.fleet.groups.get(&self.progress.group)) else { return };
        let asked = if let Raise::SentFrom(from) = spare.raise { from.saturating_add(1) } else { 0 };
        let size = group.settled_size().max(asked).saturating_sub(uncut).max(spare.size);
        self.progress.spare = Some(Spare { size, ..spare });
    }

    /// Has the planner take back a spare that no pod was moved to, unless the reap is to be tried again.
    pub fn release_spare(&self, why: &Undone, cx: &mut Context) {
        let is_needless = matches!(why, Undone::Recovered | Undone::Withdrawn)
            || matches!(why, Undone::Needed(Keep::Annotated | Keep::Cancelled(_) | Keep::Spared(Spared::Disabled(_))));
        // A Node that has gone cannot carry the note of its spare.
        let is_unused = (is_needless && !self.has_evicted) || *why == Undone::NodeVanished;
        let spare = self.raised_spare().filter(|_| is_unused && self.vouched);
        if let Some((spare, group)) = spare.zip(cx.fleet.groups.get_mut(&self.progress.group)) {
            let provision_time = group.options(&cx.settings.group_defaults).max_provision_time;
            let patience = if cx.settings.mode.is_a_pass() { PASS_PATIENCE } else { provision_time };
            let (born_after, until) = (self.progress.started_at, cx.now + patience);
            group.unused_spare = Some(UnusedSpare { born_after, size: spare.size, until });
        }
    }

    /// The spare that was to come first, if it may have been asked for.
    pub fn raised_spare(&self) -> Option<Spare> {
        self.progress.spare.filter(|spare| spare.timing == Timing::BeforeTheCut && spare.raise != Raise::Owed)
    }

    /// The annotations that outlast a reap which is undone: a spare that the next one can use, and what failed.
    pub fn parting_notes(&self, why: &Undone, cx: &Context) -> Vec<(&'static str, String)> {
        // A cut that fell on something else has used the spare up all the same.
        let is_spent = self.progress.call.is_some_and(|call| call.was_accepted);
        let spare = self.raised_spare().filter(|_| !is_spent).map(|spare| (marks::SPARE, spare.size.to_string()));
        let has_failed = self.progress.cause.class().is_some_and(Class::is_drained) && why.is_failure();
        let was_in_vain = cx.settings.mode.is_a_pass() && !self.evicted.is_empty() && why.delete_error().is_some();
        let stamps = [has_failed.then_some(marks::UNREAPABLE), was_in_vain.then_some(marks::DELETE_FAILED)];
        spare.into_iter().chain(stamps.into_iter().flatten().map(|key| (key, cx.now.to_rfc3339()))).collect()
    }
}
