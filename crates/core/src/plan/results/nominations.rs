//! How long a pod is taken to be on the node that the scheduler has nominated for it.

use hashbrown::HashMap;

use super::SCHEDULER_PATIENCE;
use crate::fit::suits;
use crate::model::{Cluster, NodeName, PodUid, Timestamp};
use crate::plan::is_movable;

/// Since when each nomination has been seen.
#[derive(Clone, Debug, Default)]
pub(in crate::plan) struct Nominations(HashMap<(PodUid, NodeName), Timestamp>);

impl Nominations {
    /// Has the cluster treat a pod as unschedulable again if its node cannot take it, or has not done so in time.
    pub fn review(&mut self, cluster: &mut Cluster, now: Timestamp) {
        let (earlier, mut void) = (std::mem::take(&mut self.0), Vec::new());
        for pod in cluster.preemption.nominated().filter(|pod| is_movable(pod)) {
            let Some(node) = pod.node() else { continue };
            let key = (pod.uid.clone(), node.clone());
            let since = earlier.get(&key).copied().unwrap_or(now);
            let host = cluster.host_named(node).filter(|host| host.node.conditions.ready);
            if host.is_some_and(|host| suits(&pod.needs, &host.node).is_ok()) && now <= since + SCHEDULER_PATIENCE {
                self.0.insert(key, since);
            } else {
                void.push(pod.key.clone());
            }
        }
        void.iter().for_each(|key| cluster.disbelieve_nomination(key));
    }
}
