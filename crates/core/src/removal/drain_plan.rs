//! Sorts the pods that a fresh list found on a leaving node.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Context;
use super::case::Case;
use crate::model::{Pod, PodUid, Role};
use crate::plan::{Fate, Judge, reap};
use crate::reason::{Keep, Undone};
use crate::settings::DrainSettings;

#[derive(Clone, Debug, Default)]
pub(super) struct DrainPlan {
    pub to_evict: Vec<Arc<Pod>>,
    pub stopping: Vec<Arc<Pod>>,
    /// Daemons, mirrors and whatever else goes down with the node.
    pub residents: Vec<Arc<Pod>>,
    /// The storage layer's own pods.
    pub agents: Vec<Arc<Pod>>,
}

impl DrainPlan {
    /// Fails if a pod is there that the node must stay for.
    pub fn of(pods: &[Arc<Pod>], evicted: &BTreeSet<PodUid>, case: &Case, cx: &Context) -> Result<Self, Undone> {
        let judge = Judge::new(cx.now, cx.settings);
        let kubelet_is_dead = case.node(cx.cluster).is_some_and(|node| !node.conditions.ready);
        let class = case.progress.cause.class();
        let is_dead = class.is_some_and(|class| !class.is_drained());
        let wait_is_over = cx.now >= case.protected_until(cx);
        if let Some(why) =
            class.zip(case.node(cx.cluster)).and_then(|(class, node)| cx.reap_cx().exemption(class, node, pods))
        {
            return Err(why.into());
        }
        let mut drain_plan = Self::default();
        for pod in pods {
            let fate = match pod.deleted_at {
                // Nothing will ever confirm that it stopped. It is cleared with the Node, once the machine is gone.
                Some(deleted_at) if kubelet_is_dead && cx.now >= deleted_at => Fate::Ignored,
                // However long it takes, a pod that we evicted is waited for until the drain's own deadline.
                Some(_) if evicted.contains(&pod.uid) => Fate::Stopping,
                _ => match class {
                    Some(class) => reap::fate(cx.cluster, pod, class, wait_is_over, cx.reap_cx()),
                    None => judge.fate(cx.cluster, pod),
                },
            };
            match fate {
                Fate::Ignored if is_dead => {}
                Fate::Ignored | Fate::Daemon => drain_plan.residents.push(pod.clone()),
                Fate::Agent => drain_plan.agents.push(pod.clone()),
                Fate::Stopping => drain_plan.stopping.push(pod.clone()),
                Fate::Moves if case.progress.cause.is_for_an_empty_node() => {
                    return Err(Undone::PodArrived(pod.key.clone()));
                }
                Fate::Moves => drain_plan.to_evict.push(pod.clone()),
                Fate::Blocks(blocker) => return Err(Undone::Needed(Keep::Blocked(pod.key.clone(), blocker))),
            }
        }
        Ok(drain_plan)
    }

    /// A pod that must be gone before the machine may be.
    pub fn workload(&self) -> Option<&Arc<Pod>> {
        self.to_evict.first().or(self.stopping.first())
    }

    /// The pods to evict that no pod of a lower band of priority is ahead of.
    pub fn in_turn<'a>(&'a self, settings: &'a DrainSettings) -> impl Iterator<Item = &'a Arc<Pod>> {
        let lowest = self.to_evict.iter().chain(&self.stopping).map(|pod| settings.band_of(pod)).min();
        self.to_evict.iter().filter(move |pod| Some(settings.band_of(pod)) == lowest)
    }

    pub fn daemons(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.residents.iter().filter(|pod| pod.policy.role == Role::Daemon && !pod.is_terminating())
    }
}
