//! The reaper's part of a plan, and the end of a single pass.

use std::time::Duration;

use hashbrown::HashSet;

use super::Engine;
use super::agenda::Scope;
use super::flaps::Flaps;
use super::ghosts::Ghosts;
use crate::model::{Aftermath, Class, GroupId, MachineId, PastReap, Timestamp, marks};
use crate::notice::{Leaver, Notice};
use crate::outbox::Outbox;
use crate::plan::reap::{self, Exam, NotedSpare, PROBATION, Vitals};
use crate::plan::{Census, Situation, has_successor};
use crate::protocol::{ClusterRequest, NodeEdit, Ticket};
use crate::reason::{Brake, Keep};
use crate::settings::Mode;

/// How long a single pass waits for a group that cannot be read.
const READ_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub(super) struct Reaper {
    pub vitals: Vitals,
    pub flaps: Flaps,
    /// A Node or a reading has changed since the brakes were judged.
    pub is_stale: bool,
    /// So a reap that was undone may have left the note of a spare.
    has_worked: bool,
    ghosts: Ghosts,
    /// Writes that clear the note of a spare which is there no more.
    erasures: Vec<Ticket>,
    /// A single pass tries each once, so that one which fails cannot keep it from ending.
    erased: HashSet<MachineId>,
}

impl Reaper {
    pub fn new(now: Timestamp) -> Self {
        Self {
            vitals: Vitals { since: now, flaps_are_awaited: true, ..Vitals::default() },
            is_stale: true,
            ..Self::default()
        }
    }
}

impl Engine {
    /// Tells a single pass, before its first step, of a reap by an earlier one. Throttles and the brake go by it.
    pub fn recall_reap(&mut self, group: GroupId, class: Class, began_at: Timestamp, killed_at: Timestamp) {
        let killed_at = killed_at.min(self.reaper.vitals.since);
        let state = self.fleet.groups.entry(group.clone()).or_default();
        state.spec.id = group;
        state.memory.reaps.push(PastReap { class, began_at, killed_at });
    }

    /// Takes in the reaper's replies, and keeps the brakes current for the reaps in flight.
    pub(super) fn tend_reaper(&mut self) {
        let Self { reaper, out, .. } = self;
        let has_flaps = self.settings.reap.flappy && reaper.flaps.advance(out);
        if reaper.ghosts.collect(out) || has_flaps {
            self.agenda.plan_soon(Scope::Everything, out.now);
            reaper.is_stale = true;
        }
        if reaper.is_stale && self.removals.has_reaps() {
            self.take_vitals();
        }
    }

    fn exam(&self) -> Exam<'_> {
        Exam { now: self.out.now, settings: &self.settings, fleet: &self.fleet, vitals: &self.reaper.vitals }
    }

    fn take_vitals(&mut self) {
        let has_ledger = self.would_keep_ledger();
        let Reaper { vitals, flaps, is_stale, .. } = &mut self.reaper;
        vitals.flaps = flaps.count(&self.cluster, self.out.now);
        vitals.flaps_are_awaited = self.settings.reap.flappy && flaps.are_awaited();
        vitals.must_cut = !self.manners.replaces_afresh();
        vitals.may_remove_nodeless =
            has_ledger || (self.manners.replaces_afresh() && self.manners.may_repeat(Aftermath::Replace));
        *is_stale = false;
        let underway = self.removals.underway(self.out.now);
        self.reaper.vitals.brakes = reap::brakes(&self.cluster, self.exam(), self.manners, &underway);
    }

    /// With every class off, it works for as long as a person's request for a replacement, or what that left, needs it.
    pub(super) fn has_a_reaper(&self) -> bool {
        self.settings.reap.is_on()
            || self.settings.mode.is_a_pass()
            || self.fleet.wishes.petitions.values().any(|it| it.replace && self.cluster.find(&it.node).is_some())
            || self.removals.has_reaps()
            || self.fleet.groups.values().any(|group| group.unused_spare.is_some())
    }

    pub(super) fn plan_reaps(&mut self, scope: Scope, census: &Census) {
        if !self.has_a_reaper() {
            (self.status.spared, self.status.brakes) = Default::default();
            if self.reaper.has_worked && scope == Scope::Everything {
                self.erase_spent_spares();
            }
        } else {
            self.reaper.has_worked = true;
            self.measure_groups(census);
            if scope == Scope::Everything {
                self.reap(census);
            }
        }
    }

    /// Notes how full each group is, which is what a reap that waits for its spare goes by.
    fn measure_groups(&mut self, census: &Census) {
        let underway = self.removals.underway(self.out.now);
        let situation = Situation { now: self.out.now, settings: &self.settings, underway: &underway };
        for (id, fill) in reap::fills(&self.cluster, census, self.exam(), situation) {
            self.fleet.groups.entry(id).and_modify(|group| group.fill = fill);
        }
    }

    fn reap(&mut self, census: &Census) {
        self.forget_old_reaps();
        self.take_vitals();
        report_brakes(&self.reaper.vitals.brakes, &mut self.status.brakes, &mut self.out);
        let (now, underway) = (self.out.now, self.removals.underway(self.out.now));
        let has_successor = has_successor(&mut self.cluster, self.settings.reap.own_pod.as_ref());
        let Self { settings, fleet, reaper, cluster, .. } = self;
        let exam = Exam { now, settings, fleet, vitals: &reaper.vitals };
        let mut harvest =
            reap::reap(cluster, census, exam, has_successor, Situation { now, settings, underway: &underway });
        let ghosts = reaper.ghosts.find(cluster, exam, self.manners, &underway, &mut self.out);
        harvest.spared.retain(|(leaver, _)| !ghosts.iter().any(|(ghost, _)| ghost.node == leaver.node));
        for (ghost, keep) in ghosts {
            match keep {
                Some(keep) => harvest.spared.push((ghost, keep)),
                None => harvest.due.push(ghost),
            }
        }
        harvest.next_at.inspect(|at| self.agenda.plan_at(Scope::Everything, *at));
        let awaits_throttle = harvest.next_at.is_some() && self.exam().kills_in_this_pass() > 0;
        let is_idle = harvest.due.is_empty() && !awaits_throttle;
        self.report_spared(harvest.spared);
        harvest.due.into_iter().for_each(|leaver| self.begin_reap(leaver));
        let is_idle = !self.remove_unused_spares(census) && is_idle;
        self.erase_spent_spares();
        if is_idle && self.settings.mode.is_a_pass() {
            self.end_pass();
        }
    }

    fn forget_old_reaps(&mut self) {
        let (now, reap) = (self.out.now, &self.settings.reap);
        let memory = PROBATION.max(reap.throttle).max(reap.old_throttle);
        for group in self.fleet.groups.values_mut().filter(|_| !self.settings.mode.is_a_pass()) {
            group.memory.reaps.retain(|past| now < past.killed_at + memory);
        }
    }

    /// Thousands of nodes may wait for one reason, so only the first of them is named.
    fn report_spared(&mut self, spared: Vec<(Leaver, Keep)>) {
        let mut told = HashSet::new();
        for (leaver, why) in spared.iter().filter(|(_, why)| !why.is_queueing() || told.insert(why)) {
            self.out.remind(Notice::ReapWaits { leaver: leaver.clone(), why: why.clone() });
        }
        drop(told);
        self.status.spared = spared;
    }

    fn begin_reap(&mut self, leaver: Leaver) {
        if self.settings.mode.is_a_pass() {
            self.reaper.vitals.tried.insert(leaver.machine.clone(), leaver.cause);
            self.agenda.plan_soon(Scope::Everything, self.out.now);
        }
        match self.settings.mode {
            Mode::DryPass => self.out.tell(Notice::WouldReap(leaver)),
            Mode::Advisory => self.advise_removal(leaver),
            _ => self.with_removals(|removals, cx| removals.begin_reap(leaver, cx)),
        }
    }

    /// Returns whether any is still looked for.
    fn remove_unused_spares(&mut self, census: &Census) -> bool {
        let (now, underway) = (self.out.now, self.removals.underway(self.out.now));
        let situation = Situation { now, settings: &self.settings, underway: &underway };
        for leaver in reap::unused_spares(&self.cluster, census, self.exam(), situation) {
            self.fleet.groups.entry(leaver.group.clone()).and_modify(|group| group.unused_spare = None);
            self.with_removals(|removals, cx| removals.begin(leaver, Aftermath::Shrink, cx));
        }
        // A raise that is not settled yet does not show in the size.
        for group in self.fleet.groups.values_mut().filter(|group| !self.removals.hold_size_of(&group.spec.id)) {
            group.unused_spare = group.unused_spare.filter(|_| reap::has_unused_spare(group, now, &underway));
        }
        self.fleet.groups.values().any(|group| group.unused_spare.is_some_and(|spare| now < spare.until))
    }

    /// Or later growth would pass for the spare.
    pub(super) fn erase_spent_spares(&mut self) {
        self.reaper.erasures.retain(|ticket| self.out.is_outstanding(*ticket));
        if !self.reaper.erasures.is_empty() || self.settings.mode.is_dry() {
            return;
        }
        let underway = self.removals.underway(self.out.now);
        for node in self.cluster.hosts().map(|(_, host)| &host.node) {
            let noted = reap::noted_spare(node, &self.fleet, &underway);
            let is_spent = noted.is_some_and(|it| it == NotedSpare::Spent || self.settings.mode == Mode::Release);
            let is_free = |machine: &&_| !underway.machines.contains(*machine);
            if let Some(machine) = node.machine.as_ref().filter(|_| is_spent).filter(is_free)
                && (!self.settings.mode.is_a_pass() || self.reaper.erased.insert(machine.clone()))
            {
                let edit = NodeEdit { annotate: vec![(marks::SPARE, None)], ..NodeEdit::default() };
                let erasure = ClusterRequest::UpdateNode { node: node.reference(), revision: node.revision, edit };
                self.reaper.erasures.push(self.out.send(erasure));
            }
        }
    }

    fn end_pass(&mut self) {
        let is_unread = self.fleet.groups.values().any(|group| group.selected && group.current().is_none());
        let may_yet_read = is_unread && self.out.now < self.reaper.vitals.since + READ_PATIENCE;
        let is_busy = may_yet_read || self.reaper.vitals.flaps_are_awaited || !self.reaper.erasures.is_empty();
        if !is_busy && self.removals.may_be_handed_on(&self.out) {
            self.status.pass_is_over = true;
            for removal in self.removals.statuses() {
                self.out.tell(Notice::HandedOn { leaver: removal.leaver, phase: removal.phase });
            }
        }
    }
}

/// `told` is what was on at the last plan.
fn report_brakes(on: &[Brake], told: &mut Vec<Brake>, out: &mut Outbox) {
    on.iter().for_each(|brake| out.remind(Notice::BrakeOn(brake.clone())));
    let is_same = |a: &Brake, b: &Brake| a == b || matches!((a, b), (Brake::Cluster { .. }, Brake::Cluster { .. }));
    for brake in std::mem::replace(told, on.to_vec()) {
        if !on.iter().any(|held| is_same(held, &brake)) {
            out.tell(Notice::BrakeOff(brake));
        }
    }
}
