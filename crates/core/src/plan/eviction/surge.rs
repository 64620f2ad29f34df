//! Which pods get their successor before they are evicted.

use super::{Judge, budgets_over};
use crate::model::{Cluster, Deployment, Kind, Object, ObjectKey, Pod, PodHealth};
use crate::reason::Blocker;
use crate::settings::{RemovalPolicy, SurgeMode};

/// How a pod leaves its node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Eviction,
    /// By a surge of this Deployment.
    Surge(ObjectKey, Deployment),
    NotYet(Blocker),
}

impl Judge<'_> {
    pub fn way(&self, cluster: &Cluster, pod: &Pod) -> Way {
        if pod.policy.surge.is_some() {
            return Way::NotYet(Blocker::Surged);
        }
        let may_surge = self.settings.surge.mode != SurgeMode::Off
            && pod.health == PodHealth::Ready
            && cluster.unpatchable.get(&pod.key.namespace).is_none_or(|until| self.now >= *until);
        may_surge.then(|| self.surge(cluster, pod)).flatten().unwrap_or(Way::Eviction)
    }

    fn surge(&self, cluster: &Cluster, pod: &Pod) -> Option<Way> {
        let reference = self.controller(cluster, pod).deployment?;
        let key = ObjectKey::new(pod.key.namespace.clone(), reference.name);
        let as_last_scaled = Deployment {
            allows_surge: reference.allowed_surge,
            asks_for_surge: reference.asked_for_surge,
            ..Deployment::default()
        };
        let deployment = match cluster.objects().get(Kind::Deployment, &key) {
            Some(Object::Deployment(it)) => {
                Deployment { is_settled: it.is_settled && cluster.views.is_available(Kind::Deployment), ..it.clone() }
            }
            _ if self.settings.conduct().removals == RemovalPolicy::Forecast => {
                Deployment { is_settled: true, ..as_last_scaled }
            }
            _ if cluster.views.is_absent(Kind::Deployment) => return None,
            // The watch is behind, and until it has caught up the pod may be one that must not go down.
            _ => as_last_scaled,
        };
        let is_asked = deployment.asks_for_surge;
        let is_opted_in = is_asked.unwrap_or(self.settings.surge.mode == SurgeMode::All);
        (is_opted_in && deployment.allows_surge && !has_exclusive_claim(pod, cluster)).then_some(())?;

        let mut budgets = budgets_over(cluster, pod);
        let has_budget = match (budgets.next(), budgets.next(), self.budgets.objection(cluster, pod)) {
            (Some((_, budget)), None, None | Some(Blocker::Budget(_))) if !budget.is_short => true,
            (None, _, None) => false,
            // One more Ready pod would not let this one be evicted.
            (Some(_), None, Some(blocker @ Blocker::Budget(_))) => return Some(Way::NotYet(blocker)),
            _ => return None,
        };
        // A Deployment surges one pod at a time, so that is slow. It is spared where the owner has allowed a disruption.
        let is_needed = is_asked == Some(true) || cluster.replicas.of(&pod.replica_set()?).ready <= 1;
        let is_allowed = self.budgets.objection(cluster, pod).is_none();
        match (deployment.is_settled, is_needed) {
            (true, _) if is_needed || !has_budget || !is_allowed => Some(Way::Surge(key, deployment)),
            (false, true) => Some(Way::NotYet(Blocker::Unsettled)),
            _ => None,
        }
    }
}

/// Whether it has a volume or devices that its successor could not have on another node meanwhile.
fn has_exclusive_claim(pod: &Pod, cluster: &Cluster) -> bool {
    pod.needs.device_claims.iter().any(|claim| matches!(claim, crate::model::PodClaim::Named(_)))
        || pod.claims.iter().any(|name| {
            let claim = cluster.objects().claim(&ObjectKey::new(pod.key.namespace.clone(), name.clone()));
            claim.is_none_or(|claim| !claim.is_ephemeral && !claim.spec.modes.is_shared())
        })
}
