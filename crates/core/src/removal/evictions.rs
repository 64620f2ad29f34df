//! A drain's evictions. Those that may fail go first, so that their neighbours are not evicted for nothing.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::Context;
use super::case::Case;
use super::drain_plan::DrainPlan;
use crate::model::{Pod, PodUid, Timestamp};
use crate::notice::Notice;
use crate::plan::{Judge, budgets_over, returns};
use crate::protocol::{ApiError, ClusterRequest, Ticket};
use crate::reason::Undone;
use crate::settings::DrainSettings;

#[derive(Clone, Debug, Default)]
pub(super) struct Evictions {
    /// The pods that the drain set out to evict. `None` until it has seen them.
    tenants: Option<BTreeSet<PodUid>>,
    dry_runs: Vec<(Ticket, Arc<Pod>)>,
    unanswered: Vec<(Ticket, Arc<Pod>)>,
    pub sent: BTreeSet<PodUid>,
    /// The pods whose eviction has been refused, in earnest or in a dry run.
    refused: BTreeSet<PodUid>,
    last_refusal: Option<(Arc<Pod>, String)>,
    pub last_accepted: Option<Timestamp>,
    /// When the last of the tenants was evicted. Pods that keep arriving are no progress.
    last_progress: Option<Timestamp>,
}

impl Evictions {
    pub fn are_out(&self) -> bool {
        !self.dry_runs.is_empty() || !self.unanswered.is_empty()
    }

    pub fn last_error(&self) -> Option<&str> {
        self.last_refusal.as_ref().map(|(_, error)| error.as_str())
    }

    fn is_tenant(&self, pod: &Pod) -> bool {
        self.tenants.as_ref().is_some_and(|tenants| tenants.contains(&pod.uid))
    }

    pub fn collect(&mut self, case: &mut Case, cx: &mut Context) {
        self.dry_runs.retain(|(ticket, pod)| {
            match cx.out.claim(*ticket).map(|reply| reply.done()) {
                Some(Ok(())) => drop(self.refused.remove(&pod.uid)),
                Some(Err(error)) => {
                    self.refused.insert(pod.uid.clone());
                    self.last_refusal = Some((pod.clone(), error.to_string()));
                }
                None => {}
            }
            cx.out.is_outstanding(*ticket)
        });
        for (ticket, pod) in std::mem::take(&mut self.unanswered) {
            let answer = cx.out.claim(ticket).map(|reply| reply.done());
            // An answer that came while the cluster could not be seen is lost, and may have been a yes.
            let is_lost = answer.is_none() && !cx.out.is_outstanding(ticket);
            if is_lost || matches!(answer, Some(Ok(()) | Err(ApiError::Failed(_)))) {
                case.evicted.insert(pod.workload());
            }
            match answer {
                Some(Ok(())) => {
                    self.last_accepted = Some(cx.now);
                    self.last_progress = self.is_tenant(&pod).then_some(cx.now).or(self.last_progress);
                    cx.out.notices.extend(case.node.clone().map(|node| Notice::Evicted { pod: pod.reference(), node }));
                }
                Some(Err(error)) => {
                    self.refused.insert(pod.uid.clone());
                    self.last_refusal = Some((pod, error.to_string()));
                }
                None if cx.out.is_outstanding(ticket) => self.unanswered.push((ticket, pod)),
                None => {}
            }
        }
    }

    /// Takes the evictions that have had no answer for made, since none will be heard.
    pub fn abandon(&self, case: &mut Case) {
        case.evicted.extend(self.unanswered.iter().map(|(_, pod)| pod.workload()));
    }

    /// Asks the API server, once, which evictions it would refuse. Only it knows what its webhooks say.
    pub fn rehearse(&mut self, pods: &[Arc<Pod>], cx: &mut Context) {
        if self.tenants.is_none() {
            self.tenants = Some(pods.iter().map(|pod| pod.uid.clone()).collect());
            self.ask(pods.iter().filter(|_| pods.len() > 1), cx);
        }
    }

    /// Whether a pod of a later band was refused, which is then asked about again. It cannot go first, as others do.
    pub fn awaits_later_band(&mut self, drain_plan: &DrainPlan, cx: &mut Context) -> bool {
        let settings = &cx.settings.drain;
        let turn = drain_plan.in_turn(settings).next().map(|pod| settings.band_of(pod));
        let is_held =
            |pod: &&Arc<Pod>| self.refused.contains(&pod.uid) && turn.is_some_and(|it| it < settings.band_of(pod));
        let held = Vec::from_iter(drain_plan.to_evict.iter().filter(is_held));
        self.ask(held.iter().copied(), cx);
        !held.is_empty()
    }

    fn ask<'p>(&mut self, pods: impl Iterator<Item = &'p Arc<Pod>>, cx: &mut Context) {
        self.dry_runs
            .extend(pods.map(|pod| (cx.out.send(ClusterRequest::DryRunEviction(pod.reference())), pod.clone())));
    }

    /// A pod that has come in the place of one that was evicted.
    pub fn returned<'p>(&self, pods: &'p [Arc<Pod>], case: &Case) -> Option<&'p Arc<Pod>> {
        let is_new = |pod: &&Arc<Pod>| !self.is_tenant(pod) && !self.sent.contains(&pod.uid);
        pods.iter().filter(is_new).find(|pod| case.evicted.contains(&pod.workload()))
    }

    /// When the drain last got on: a tenant was evicted, or one was still within the time that it has to stop.
    pub fn progressed_at(&self, drain_plan: &DrainPlan, now: Timestamp) -> Option<Timestamp> {
        let stopping = drain_plan.stopping.iter().filter(|pod| self.is_tenant(pod)).filter_map(|pod| pod.deleted_at);
        stopping.max().map(|grace_ends| grace_ends.min(now)).max(self.last_progress)
    }

    /// Which pods to evict now, given that this wave could go.
    pub fn next(&self, wave: Vec<Arc<Pod>>, drain_plan: &DrainPlan, cx: &Context) -> Vec<Arc<Pod>> {
        let judge = Judge::new(cx.now, cx.settings);
        let may_come_back = |pod: &Pod| judge.may_come_back(cx.cluster, pod);
        if wave.is_empty() || drain_plan.stopping.iter().any(|pod| returns(pod) && may_come_back(pod)) {
            return Vec::new();
        }
        let doubtful =
            drain_plan.in_turn(&cx.settings.drain).filter(|pod| self.refused.contains(&pod.uid) || may_come_back(pod));
        let ranks = [doubtful.cloned().collect(), judge.taking_turns(cx.cluster, &wave), wave];
        ranks.into_iter().find(|pods| !pods.is_empty()).unwrap_or_default()
    }

    pub fn send(&mut self, pods: Vec<Arc<Pod>>, case: &mut Case, cx: &mut Context) {
        case.has_evicted |= !pods.is_empty();
        for pod in pods {
            self.sent.insert(pod.uid.clone());
            self.unanswered.push((cx.out.send(eviction(&pod, &cx.settings.drain)), pod));
        }
    }

    /// Names the pod, and its budget, if one of these was refused.
    pub fn refusal(&mut self, left: &[Arc<Pod>], cx: &mut Context) -> Option<Undone> {
        let (pod, error) = self.last_refusal.take().filter(|(pod, _)| left.iter().any(|held| held.uid == pod.uid))?;
        cx.out.tell(Notice::EvictionFailed { pod: pod.reference(), error: error.clone() });
        let budget = budgets_over(cx.cluster, &pod).min_by_key(|(_, budget)| budget.disruptions_allowed);
        Some(Undone::EvictionRefused { pod: pod.key.clone(), budget: budget.map(|(key, _)| key.clone()), error })
    }
}

pub(super) fn eviction(pod: &Pod, settings: &DrainSettings) -> ClusterRequest {
    ClusterRequest::Evict { pod: pod.reference(), grace: grace(pod, settings) }
}

pub(super) fn grace(pod: &Pod, settings: &DrainSettings) -> Duration {
    pod.policy.grace.min(settings.max_grace_of(pod).unwrap_or(Duration::MAX))
}
