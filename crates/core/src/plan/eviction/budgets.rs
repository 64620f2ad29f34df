//! How the API server's eviction handler applies disruption budgets.

use std::cell::RefCell;
use std::sync::Arc;

use hashbrown::HashMap;

use crate::model::{Budget, Cluster, Kind, ObjectKey, Pod, PodHealth, PodIdentity, Shared};
use crate::reason::Blocker;

/// Why the API server would refuse to evict the pod now, by its disruption budgets.
pub fn eviction_refusal(cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
    Budgets::default().objection(cluster, pod)
}

/// The disruption budgets that cover the pod.
pub(crate) fn budgets_over<'c>(
    cluster: &'c Cluster,
    pod: &'c Pod,
) -> impl Iterator<Item = (&'c ObjectKey, &'c Budget)> {
    cluster.objects().budgets_over(&pod.identity)
}

/// The one budget over some pods.
#[derive(Clone)]
struct Cover {
    key: ObjectKey,
    allowed: u32,
    lets_unready_go: bool,
}

/// A budget or none, unless the pods could never be evicted.
type Lookup = Result<Option<Cover>, Blocker>;

/// The budgets, less the disruptions that a plan has used.
#[derive(Default)]
pub(super) struct Budgets {
    spent: HashMap<ObjectKey, u32>,
    covers: RefCell<HashMap<Shared<PodIdentity>, Lookup>>,
}

impl Budgets {
    /// The budget that the pod's eviction takes a disruption from, unless it could never be evicted.
    fn charged(&self, cluster: &Cluster, pod: &Pod) -> Lookup {
        if pod.health == PodHealth::Pending || pod.is_terminating() {
            return Ok(None);
        }
        let cover = self.covers.borrow_mut().entry(pod.identity.clone()).or_insert_with(|| cover(cluster, pod)).clone();
        Ok(cover?.filter(|cover| !(cover.lets_unready_go && pod.health == PodHealth::Unready)))
    }

    pub fn objection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        let is_spent = |cover: &Cover| cover.allowed <= self.spent.get(&cover.key).copied().unwrap_or(0);
        self.charged(cluster, pod).map_or_else(Some, |cover| cover.filter(is_spent).map(|it| Blocker::Budget(it.key)))
    }

    pub fn spend(&mut self, cluster: &Cluster, pod: &Pod) {
        if let Ok(Some(cover)) = self.charged(cluster, pod) {
            *self.spent.entry(cover.key).or_default() += 1;
        }
    }

    pub fn taking_turns(&self, cluster: &Cluster, pods: &[Arc<Pod>]) -> Vec<Arc<Pod>> {
        let charged = Vec::from_iter(pods.iter().filter_map(|pod| Some((pod, self.charged(cluster, pod).ok()??))));
        let sharers = |key: &ObjectKey| charged.iter().filter(|(_, cover)| cover.key == *key).count();
        let waiting = charged.iter().filter(|(_, cover)| sharers(&cover.key) > cover.allowed as usize);
        waiting.map(|(pod, _)| Arc::clone(pod)).collect()
    }
}

fn cover(cluster: &Cluster, pod: &Pod) -> Lookup {
    let may_cover = |(kind, key, _): &(Kind, &ObjectKey, _)| {
        *kind == Kind::PodDisruptionBudget && key.namespace == pod.key.namespace
    };
    if let Some((_, key, _)) = cluster.unreadable().find(may_cover) {
        return Err(Blocker::UnreadableBudget(key.clone()));
    }
    let mut budgets = budgets_over(cluster, pod);
    match (budgets.next(), budgets.next()) {
        (_, Some(_)) => Err(Blocker::SeveralBudgets),
        (only, None) => Ok(only.map(|(key, &Budget { disruptions_allowed: allowed, lets_unready_go, .. })| Cover {
            key: key.clone(),
            allowed,
            lets_unready_go,
        })),
    }
}
