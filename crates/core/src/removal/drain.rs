//! Draining: fence the node, judge it again, and evict its workloads. Every eviction follows a fresh list.

use std::sync::Arc;
use std::time::Duration;

use super::case::Case;
use super::drain_plan::DrainPlan;
use super::evictions::{Evictions, grace};
use super::quiesce::Quiesce;
use super::surge::Surging;
use super::{Context, Next, Stage};
use crate::model::{Pod, Role, Timestamp};
use crate::outbox::RetriedRequest;
use crate::plan::{Judge, STOP_MARGIN, Situation, Way, drain_objection, recheck};
use crate::protocol::{ClusterRequest, Freshness};
use crate::reason::{Keep, Undone};

/// How often pods are listed, and refused evictions tried again, while the watch shows no progress.
const RELIST: Duration = Duration::from_secs(5);
/// The shortest pause between lists, in case the watch is ahead of the list or behind it.
const QUICKEST_RELIST: Duration = Duration::from_millis(500);
/// How long the API server may keep the node from being fenced, or its pods from being listed.
pub(super) const API_PATIENCE: Duration = Duration::from_secs(120);
/// How long a drain keeps its slot while an earlier delete of its group is in doubt.
const DOUBT_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(super) struct Drain {
    began_at: Timestamp,
    /// When the drain began, or the pods were last listed.
    heard_at: Timestamp,
    /// The write of the ledger that tells of a reap's drain, by which a successor counts it against the kill limit.
    entry: Option<u64>,
    listing: RetriedRequest,
    list_error: Option<String>,
    /// When the cause was confirmed, and evictions began.
    confirmed_at: Option<Timestamp>,
    evictions: Evictions,
    surging: Surging,
    /// When it was last getting on, or the move that it is a part of.
    progressed_at: Option<Timestamp>,
    /// Since when no pod has been left that must be waited for by its own deadline.
    emptied_at: Option<Timestamp>,
}

impl Drain {
    pub fn new(now: Timestamp) -> Self {
        Self {
            began_at: now,
            heard_at: now,
            entry: None,
            listing: RetriedRequest::default(),
            list_error: None,
            confirmed_at: None,
            evictions: Evictions::default(),
            surging: Surging::default(),
            progressed_at: None,
            emptied_at: None,
        }
    }

    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        self.evictions.collect(case, cx);
        let next = self.step(case, cx);
        if matches!(next, Next::Undo(_)) {
            self.abandon(case, cx);
        }
        next
    }

    /// Leaves its surges to another stage.
    pub fn take_surges(&mut self) -> Surging {
        std::mem::take(&mut self.surging)
    }

    pub fn abandon(&mut self, case: &mut Case, cx: &mut Context) {
        self.evictions.abandon(case);
        self.surging.abandon(cx);
    }

    fn step(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        if let Some(why) = case.objection(cx).or_else(|| self.surging.advance(cx).err()) {
            return Next::Undo(why);
        }
        let delay = cx.settings.drain.delay_after_taint;
        let is_readable = cx.fleet.groups.get(&case.progress.group).is_some_and(|group| group.current().is_some());
        let can_confirm = is_readable || self.confirmed_at.is_some();
        if cx.out.reached(self.heard_at + delay + API_PATIENCE) {
            let error =
                case.fence.writer.error.clone().or(self.list_error.take()).unwrap_or("no answer came in time".into());
            return Next::Undo(if can_confirm {
                Undone::ApiFailed(error)
            } else {
                Undone::Needed(Keep::GroupUnreadable)
            });
        }
        let (is_fenced, withdrawn) = (case.keep_fenced(cx), case.withdraw(cx));
        let entry = case.progress.cause.class().map(|_| *self.entry.get_or_insert_with(|| cx.ledger.enter()));
        let may_begin = self.confirmed_at.is_some()
            || (case.fellows_are_fenced(cx)
                && case.has_heard_instructions(cx)
                && entry.is_none_or(|it| cx.ledger.has(it)));
        if !(is_fenced && withdrawn && can_confirm && case.has_been_fenced(cx) && may_begin) {
            return Next::Stay;
        }
        match self.list(case, cx).map(|pods| self.act_on(&pods, case, cx)) {
            Some(Ok(next)) => next,
            Some(Err(why)) => Next::Undo(why),
            None => Next::Stay,
        }
    }

    pub fn last_error(&self) -> Option<&str> {
        self.list_error.as_deref().or(self.evictions.last_error())
    }

    fn list(&mut self, case: &Case, cx: &mut Context) -> Option<Vec<Arc<Pod>>> {
        let (_, host) = cx.cluster.find(case.node.as_ref()?)?;
        let looks_empty = !host.pods.iter().any(|pod| pod.policy.role == Role::Workload && !pod.policy.serves_storage);
        let pause = if looks_empty || self.surging.has_news(cx.now) { QUICKEST_RELIST } else { RELIST };
        if self.evictions.are_out() || (self.confirmed_at.is_some() && !cx.out.reached(self.heard_at + pause)) {
            return None;
        }
        match self.listing.run(cx.out, || ClusterRequest::ListPods(host.node.reference(), Freshness::Recent))?.pods() {
            Ok(pods) => {
                self.listing.succeeded();
                self.heard_at = cx.now;
                cx.out.reached(cx.now + pause);
                Some(pods.into_iter().map(Arc::new).collect())
            }
            Err(error) => {
                self.listing.failed(cx.out);
                self.list_error = Some(error.to_string());
                None
            }
        }
    }

    fn act_on(&mut self, pods: &[Arc<Pod>], case: &mut Case, cx: &mut Context) -> Result<Next, Undone> {
        let drain_plan = DrainPlan::of(pods, &self.evictions.sent, case, cx)?;
        if let Some(pod) = self.evictions.returned(&drain_plan.to_evict, case) {
            return Err(Undone::PodReturned(pod.key.clone()));
        }
        if self.confirmed_at.is_none() && !self.may_begin(pods, &drain_plan, case, cx)? {
            return Ok(Next::Stay);
        }
        let confirmed_at = *self.confirmed_at.get_or_insert(cx.now);
        let Some(slowest) = drain_plan.workload() else {
            if !self.stragglers_had_their_grace(&drain_plan, case, cx) {
                return Ok(Next::Stay);
            }
            self.surging.abandon(cx);
            let was_occupied = !self.evictions.sent.is_empty();
            return Ok(Next::Go(Stage::Quiescing(Quiesce::new(drain_plan, was_occupied, cx.now))));
        };
        let settings = &cx.settings.drain;
        if drain_plan.to_evict.is_empty() {
            let grace_ends = match drain_plan.stopping.iter().map(|pod| settings.max_grace_of(pod)).max().flatten() {
                Some(grace) => self.evictions.last_accepted.unwrap_or(confirmed_at) + grace,
                None => drain_plan.stopping.iter().filter_map(|pod| pod.deleted_at).max().unwrap_or(confirmed_at),
            };
            let overdue = cx.now > grace_ends + STOP_MARGIN;
            return if overdue { Err(Undone::PodLingered(slowest.key.clone())) } else { Ok(Next::Stay) };
        }
        if cx.now > self.deadline(confirmed_at, &drain_plan, case, cx) {
            return Err(self.evictions.refusal(&drain_plan.to_evict, cx).unwrap_or_else(|| {
                match drain_plan.stopping.first() {
                    _ if let Way::NotYet(blocker) = Judge::new(cx.now, cx.settings).way(cx.cluster, slowest) => {
                        Undone::Needed(Keep::Blocked(slowest.key.clone(), blocker))
                    }
                    _ if case.is_for_a_move() => Undone::MoveCalledOff,
                    Some(pod) => Undone::PodLingered(pod.key.clone()),
                    None => Undone::PodArrived(slowest.key.clone()),
                }
            }));
        }
        if self.evictions.awaits_later_band(&drain_plan, cx) {
            return Ok(Next::Stay);
        }
        // A surged pod's successor has its room already.
        let (mut wave, others): (Vec<_>, Vec<_>) = drain_plan
            .in_turn(&cx.settings.drain)
            .cloned()
            .partition(|pod| pod.policy.surge.is_some() || self.surging.has(pod));
        if !others.is_empty() {
            wave.extend(case.wave(&others, cx)?);
        }
        let wave = self.surging.sift(self.evictions.next(wave, &drain_plan, cx), case, cx)?;
        if wave.iter().any(|pod| !self.evictions.sent.contains(&pod.uid)) {
            case.note_wave(cx);
        }
        self.evictions.send(wave, case, cx);
        Ok(Next::Stay)
    }

    /// Whether the first eviction may follow this list. If not, another is made as soon as it may.
    fn may_begin(
        &mut self,
        pods: &[Arc<Pod>],
        drain_plan: &DrainPlan,
        case: &Case,
        cx: &mut Context,
    ) -> Result<bool, Undone> {
        confirm(pods, &drain_plan.to_evict, case, cx).map_err(Undone::Needed)?;
        if !drain_plan.to_evict.is_empty() && cx.underway.has_delete_in_doubt(&case.progress.group) {
            self.listing.rest(cx.out, RELIST);
            let is_overdue = cx.now >= self.began_at + cx.settings.drain.delay_after_taint + DOUBT_PATIENCE;
            return if is_overdue { Err(Undone::Needed(Keep::Parallelism)) } else { Ok(false) };
        }
        self.evictions.rehearse(&drain_plan.to_evict, cx);
        Ok(!self.evictions.are_out())
    }

    /// Until when pods may be left to evict. A reap has one time for all of them.
    fn deadline(&mut self, confirmed_at: Timestamp, drain_plan: &DrainPlan, case: &Case, cx: &Context) -> Timestamp {
        let confirmed_at = self.surging.waited_at.map_or(confirmed_at, |at| at.max(confirmed_at));
        if case.progress.cause.class().is_some() {
            return confirmed_at + cx.settings.reap.drain_timeout;
        }
        let of_move = case.move_is_busy_until(cx).map(|until| until.min(cx.now));
        self.progressed_at = self.progressed_at.max(of_move).max(self.evictions.progressed_at(drain_plan, cx.now));
        self.progressed_at.map_or(confirmed_at, |at| at.max(confirmed_at)) + cx.settings.drain.max_eviction_time
    }

    /// A pod that looks overdue may only look so because our clock is ahead, so it gets its grace by our clock too.
    fn stragglers_had_their_grace(&mut self, drain_plan: &DrainPlan, case: &Case, cx: &mut Context) -> bool {
        let is_alive = case.node(cx.cluster).is_some_and(|node| node.conditions.ready);
        let stragglers =
            drain_plan.residents.iter().filter(|pod| pod.policy.role == Role::Workload && pod.is_terminating());
        let longest = stragglers.map(|pod| grace(pod, &cx.settings.drain)).max().filter(|_| is_alive);
        let emptied_at = *self.emptied_at.get_or_insert(cx.now);
        longest.is_none_or(|longest| cx.out.reached(emptied_at + longest))
    }
}

/// Judges the cause afresh before the first eviction: the decision may be a predecessor's, or rest on a lagging watch.
fn confirm(pods: &[Arc<Pod>], to_evict: &[Arc<Pod>], case: &Case, cx: &mut Context) -> Result<(), Keep> {
    let group = cx.fleet.groups.get(&case.progress.group);
    let backoff = group.and_then(|group| drain_objection(group, to_evict, cx.now));
    if let Some(keep) = backoff.filter(|keep| !case.progress.cause.is_requested() || keep.binds_people()) {
        return Err(keep);
    }
    // The reaper's causes are part of every objection, and a reaped node's pods have a replacement to go to.
    if case.progress.cause.is_reapers() {
        return Ok(());
    }
    if group.is_none_or(|group| group.settled_size() <= group.spec.min) || case.breaches_minimum(cx) {
        return Err(Keep::GroupMinimum);
    }
    // How much of its node is used does not matter to a move, and each of its waves looks for room.
    if case.is_for_a_move() {
        return Ok(());
    }
    let situation = Situation { now: cx.now, settings: cx.settings, underway: cx.underway };
    recheck(cx.cluster, cx.fleet, &case.leaver(), pods, situation)
}
