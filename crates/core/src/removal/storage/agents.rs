//! The layer's own pods leave a drained node last, and by eviction, so that its budgets have the last word.

use std::sync::Arc;

use crate::model::{Pod, Timestamp};
use crate::notice::Notice;
use crate::outbox::RetriedRequest;
use crate::plan::budgets_over;
use crate::reason::{StorageHold, Undone};
use crate::removal::Context;
use crate::removal::case::Case;
use crate::removal::evictions::eviction;

#[derive(Clone, Debug)]
pub(in crate::removal) struct Dismissal {
    since: Timestamp,
    agents: Vec<Agent>,
}

#[derive(Clone, Debug)]
struct Agent {
    pod: Arc<Pod>,
    eviction: RetriedRequest,
    refusal: Option<String>,
}

impl Dismissal {
    pub fn new(pods: &[Arc<Pod>], now: Timestamp) -> Self {
        let agent = |pod: &Arc<Pod>| Agent { pod: pod.clone(), eviction: RetriedRequest::default(), refusal: None };
        Self { since: now, agents: pods.iter().map(agent).collect() }
    }

    /// Returns whether the layer has let the node go.
    pub fn advance(&mut self, case: &Case, cx: &mut Context) -> Result<bool, Undone> {
        // On a dead node nothing runs for a budget to protect, and the layer never lifts it.
        let Some(node) = case.node(cx.cluster).filter(|node| node.conditions.ready) else { return Ok(true) };
        let served = cx.cluster.objects().volumes_served_by(&node.name).next();
        if served.is_none() {
            self.agents.retain_mut(|agent| {
                let reply = agent.eviction.run(cx.out, || eviction(&agent.pod, &cx.settings.drain));
                let Some(result) = reply.map(|reply| reply.done()) else { return true };
                agent.refusal = result.inspect_err(|_| agent.eviction.failed(cx.out)).err().map(|it| it.to_string());
                agent.refusal.is_some()
            });
        }
        let deadline = self.since + cx.settings.drain.max_eviction_time;
        match (served, self.agents.first()) {
            (None, None) => Ok(true),
            _ if !cx.out.reached(deadline) => Ok(false),
            (Some(volume), _) => Err(StorageHold::Attached(volume.clone()).into()),
            (None, Some(Agent { pod, refusal, .. })) => {
                let error = refusal.clone().unwrap_or_else(|| "no answer came in time".into());
                cx.out.tell(Notice::EvictionFailed { pod: pod.reference(), error: error.clone() });
                let budget = budgets_over(cx.cluster, pod).next().map(|(key, _)| key.clone());
                Err(Undone::EvictionRefused { pod: pod.key.clone(), budget, error })
            }
        }
    }
}
