//! Draining: shut the node, judge it again, and evict its workloads. Every eviction follows a fresh list.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::case::Case;
use super::muster::Muster;
use super::quiesce::Quiesce;
use super::{Context, Next, Stage};
use crate::model::{Pod, PodUid, Role, Timestamp};
use crate::notice::Notice;
use crate::outbox::Errand;
use crate::plan::{Judge, STOP_MARGIN, Situation, closed_window, recheck};
use crate::protocol::{ClusterRequest, Ticket};
use crate::reason::{Keep, Undone};
use crate::settings::DrainSettings;

/// How often pods are listed, and refused evictions tried again, while the watch shows no progress.
const RELIST: Duration = Duration::from_secs(5);
/// The shortest pause between lists, in case the watch is ahead of the list or behind it.
const QUICKEST_RELIST: Duration = Duration::from_millis(500);
/// How long the API server may keep the node from being shut, or its pods from being listed.
pub(super) const API_PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Debug)]
pub(super) struct Drain {
    /// When the drain began, or the pods were last listed.
    heard_at: Timestamp,
    listing: Errand,
    list_error: Option<String>,
    /// When the cause was confirmed, and evictions began.
    confirmed_at: Option<Timestamp>,
    evictions: Vec<(Ticket, Arc<Pod>)>,
    evicted: BTreeSet<PodUid>,
    last_eviction: Option<Timestamp>,
    last_refusal: Option<(Arc<Pod>, String)>,
    /// Since when no pod has been left that must be waited for by its own deadline.
    emptied_at: Option<Timestamp>,
    /// In a move, when that was last getting on, and how many pods were left to evict at this node's last wave.
    wave_at: Option<Timestamp>,
    left_at_wave: usize,
}

impl Drain {
    pub fn new(now: Timestamp) -> Self {
        Self {
            heard_at: now,
            listing: Errand::default(),
            list_error: None,
            confirmed_at: None,
            evictions: Vec::new(),
            evicted: BTreeSet::new(),
            last_eviction: None,
            last_refusal: None,
            emptied_at: None,
            wave_at: None,
            left_at_wave: usize::MAX,
        }
    }

    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        self.collect_evictions(case, cx);
        if let Some(why) = case.objection(cx) {
            return Next::Undo(why);
        }
        let delay = cx.settings.drain.delay_after_taint;
        let is_readable = cx.fleet.groups.get(&case.progress.group).is_some_and(|group| group.current().is_some());
        let can_confirm = is_readable || self.confirmed_at.is_some();
        if cx.out.reached(self.heard_at + delay + API_PATIENCE) {
            let error = case.node_error.clone().or(self.list_error.take()).unwrap_or("no answer came in time".into());
            return Next::Undo(if can_confirm {
                Undone::ApiFailed(error)
            } else {
                Undone::Needed(Keep::GroupUnreadable)
            });
        }
        let (shut, withdrawn) = (case.keep_shut(cx), case.withdraw(cx));
        let may_begin = self.confirmed_at.is_some() || (case.fellows_are_shut(cx) && case.has_heard_instructions(cx));
        if !(shut && withdrawn && can_confirm && case.has_been_shut(cx) && may_begin) {
            return Next::Stay;
        }
        match self.list(case, cx).map(|pods| self.act_on(&pods, case, cx)) {
            Some(Ok(next)) => next,
            Some(Err(why)) => Next::Undo(why),
            None => Next::Stay,
        }
    }

    pub fn last_error(&self) -> Option<&str> {
        self.list_error.as_deref().or(self.last_refusal.as_ref().map(|(_, error)| error.as_str()))
    }

    fn collect_evictions(&mut self, case: &Case, cx: &mut Context) {
        for (ticket, pod) in std::mem::take(&mut self.evictions) {
            match cx.out.claim(ticket).map(|reply| reply.done()) {
                Some(Ok(())) => {
                    self.last_eviction = Some(cx.now);
                    cx.out.notices.extend(case.node.clone().map(|node| Notice::Evicted { pod: pod.reference(), node }));
                }
                Some(Err(error)) => self.last_refusal = Some((pod, error.to_string())),
                None if cx.out.is_outstanding(ticket) => self.evictions.push((ticket, pod)),
                None => {}
            }
        }
    }

    fn list(&mut self, case: &Case, cx: &mut Context) -> Option<Vec<Arc<Pod>>> {
        let (_, host) = cx.cluster.find(case.node.as_ref()?)?;
        let looks_empty = !host.pods.iter().any(|pod| pod.policy.role == Role::Workload && !pod.policy.serves_storage);
        let pause = if looks_empty { QUICKEST_RELIST } else { RELIST };
        if !self.evictions.is_empty() || (self.confirmed_at.is_some() && !cx.out.reached(self.heard_at + pause)) {
            return None;
        }
        match self.listing.run(cx.out, || ClusterRequest::ListPods(host.node.reference()))?.pods() {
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
        let muster = Muster::of(pods, &self.evicted, case, cx)?;
        let confirmed_at = match self.confirmed_at {
            Some(at) => at,
            None => {
                confirm(pods, case, cx).map_err(Undone::Needed)?;
                *self.confirmed_at.insert(cx.now)
            }
        };
        let Some(slowest) = muster.workload() else {
            if !self.stragglers_had_their_grace(&muster, case, cx) {
                return Ok(Next::Stay);
            }
            let was_occupied = !self.evicted.is_empty();
            return Ok(Next::Go(Stage::Quiescing(Quiesce::new(muster, was_occupied, cx.now))));
        };
        let settings = &cx.settings.drain;
        if muster.to_evict.is_empty() {
            let grace_ends = match settings.max_grace {
                Some(grace) => self.last_eviction.unwrap_or(confirmed_at) + grace,
                None => muster.stopping.iter().filter_map(|pod| pod.deleted_at).max().unwrap_or(confirmed_at),
            };
            let overdue = cx.now > grace_ends + STOP_MARGIN;
            return if overdue { Err(Undone::PodLingered(slowest.key.clone())) } else { Ok(Next::Stay) };
        }
        let is_reap = case.progress.cause.class().is_some();
        let patience = if is_reap { cx.settings.reap.drain_timeout } else { settings.max_eviction_time };
        // Each wave of a move has the whole time.
        self.wave_at = self.wave_at.max(case.move_is_busy_until(cx).map(|until| until.min(cx.now)));
        if cx.now > self.wave_at.map_or(confirmed_at, |at| at.max(confirmed_at)) + patience {
            return Err(self.refusal(&muster.to_evict, slowest, case, cx));
        }
        let wave = case.wave(&muster.to_evict, cx)?;
        // A pod that tolerates the fence may come back again and again, which is no progress.
        if case.is_for_a_move() && !wave.is_empty() && muster.to_evict.len() < self.left_at_wave {
            (self.wave_at, self.left_at_wave) = (Some(cx.now), muster.to_evict.len());
            case.note_wave(cx);
        }
        case.has_evicted |= !wave.is_empty();
        for pod in wave {
            self.evicted.insert(pod.uid.clone());
            self.evictions.push((cx.out.send(eviction(&pod, settings)), pod));
        }
        Ok(Next::Stay)
    }

    /// A pod that looks overdue may only look so because our clock is ahead, so it gets its grace by our clock too.
    fn stragglers_had_their_grace(&mut self, muster: &Muster, case: &Case, cx: &mut Context) -> bool {
        let is_alive = case.node(cx.cluster).is_some_and(|node| node.conditions.ready);
        let stragglers =
            muster.residents.iter().filter(|pod| pod.policy.role == Role::Workload && pod.is_terminating());
        let longest = stragglers.map(|pod| grace(pod, &cx.settings.drain)).max().filter(|_| is_alive);
        let emptied_at = *self.emptied_at.get_or_insert(cx.now);
        longest.is_none_or(|longest| cx.out.reached(emptied_at + longest))
    }

    /// Names the pod, and its budget, that kept the drain from ending.
    fn refusal(&mut self, left: &[Arc<Pod>], first: &Arc<Pod>, case: &Case, cx: &mut Context) -> Undone {
        let Some((pod, error)) =
            self.last_refusal.take().filter(|(pod, _)| left.iter().any(|held| held.uid == pod.uid))
        else {
            return if case.is_for_a_move() { Undone::MoveCalledOff } else { Undone::PodArrived(first.key.clone()) };
        };
        cx.out.tell(Notice::EvictionFailed { pod: pod.reference(), error: error.clone() });
        let budget = Judge::budgets(cx.cluster, &pod).min_by_key(|(_, budget)| budget.disruptions_allowed);
        Undone::EvictionRefused { pod: pod.key.clone(), budget: budget.map(|(key, _)| key.clone()), error }
    }
}

/// Judges the cause afresh before the first eviction: the decision may be a predecessor's, or rest on a lagging watch.
fn confirm(pods: &[Arc<Pod>], case: &Case, cx: &mut Context) -> Result<(), Keep> {
    if let Some(keep) = closed_window(cx.settings, &case.progress.group, case.progress.cause, cx.now) {
        return Err(keep);
    }
    // The reaper's causes are part of every objection, and a reaped node's pods have a replacement to go to.
    if case.progress.cause.is_reapers() {
        return Ok(());
    }
    if cx.fleet.groups.get(&case.progress.group).is_none_or(|group| group.settled_size() <= group.spec.min) {
        return Err(Keep::GroupMinimum);
    }
    // How much of its node is used does not matter to a move, and each of its waves looks for room.
    if case.is_for_a_move() {
        return Ok(());
    }
    let situation = Situation { now: cx.now, settings: cx.settings, underway: cx.underway };
    recheck(cx.cluster, cx.fleet, &case.leaver(), pods, situation)
}

pub(super) fn eviction(pod: &Pod, settings: &DrainSettings) -> ClusterRequest {
    ClusterRequest::Evict { pod: pod.reference(), grace: grace(pod, settings) }
}

pub(super) fn grace(pod: &Pod, settings: &DrainSettings) -> Duration {
    pod.policy.grace.min(settings.max_grace.unwrap_or(Duration::MAX))
}
