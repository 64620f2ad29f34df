//! What becomes of each pod if its node goes: upstream's rules, first match wins.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use hashbrown::HashMap;

use super::storage::sets_agents_aside;
use crate::fit::unmodelled;
use crate::model::{
    Budget, Cluster, Kind, Object, ObjectKey, Owner, OwnerKind, Pod, PodIdentity, PodPolicy, Role, SafeToEvict, Shared,
    Timestamp,
};
use crate::reason::Blocker;
use crate::settings::ShrinkSettings;

/// How long past its grace a pod may take before it is taken never to stop.
pub(crate) const STOP_MARGIN: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It goes down with the node: a mirror, an expendable pod, or one long past its grace.
    Ignored,
    /// It needs no other place, and is stopped last.
    Daemon,
    /// It serves the storage layer. It needs no other place, and is evicted once the layer lets go of the node.
    Agent,
    /// It is stopping already. Its controller has seen to a successor.
    Stopping,
    /// It is evicted, and needs another place.
    Moves,
    /// It keeps the node. One that runs to completion only delays it.
    Blocks(Blocker),
}

/// Whether the pod should have stopped long ago.
pub(super) fn is_overdue(pod: &Pod, now: Timestamp) -> bool {
    pod.deleted_at.is_some_and(|deleted_at| now > deleted_at + pod.policy.grace + STOP_MARGIN)
}

/// The budgets over some pods, each with the disruptions that it allows.
type Cover = Rc<[(ObjectKey, u32)]>;
type Replicas = (Shared<PodIdentity>, Shared<PodPolicy>);

/// Applies the rules, and keeps count of the disruptions that earlier nodes of the same plan have used.
pub(crate) struct Judge<'a> {
    now: Timestamp,
    settings: &'a ShrinkSettings,
    spent: HashMap<ObjectKey, u32>,
    /// What has been looked up, which is the same for every replica. A judge does not outlive a watch event.
    covers: RefCell<HashMap<Shared<PodIdentity>, Cover>>,
    owner_objections: RefCell<HashMap<Replicas, Option<Blocker>>>,
}

impl<'a> Judge<'a> {
    pub fn new(now: Timestamp, settings: &'a ShrinkSettings) -> Self {
        Self { now, settings, spent: HashMap::new(), covers: RefCell::default(), owner_objections: RefCell::default() }
    }

    /// The pod's fate, leaving disruption budgets aside.
    pub fn fate(&self, cluster: &Cluster, pod: &Pod) -> Fate {
        if pod.policy.role == Role::Mirror || cluster.is_expendable(pod) || is_overdue(pod, self.now) {
            return Fate::Ignored;
        }
        if pod.policy.serves_storage
            && pod.policy.safe_to_evict != SafeToEvict::No
            && sets_agents_aside(cluster, self.settings.storage)
        {
            return Fate::Agent;
        }
        if let Some(blocker) = self.owner_objection(cluster, pod).filter(|_| !pod.is_terminating()) {
            return Fate::Blocks(blocker);
        }
        if pod.policy.role == Role::Daemon {
            return Fate::Daemon;
        }
        match (self.protection(cluster, pod), pod.is_terminating()) {
            (Some(blocker), _) => Fate::Blocks(blocker),
            (None, true) => Fate::Stopping,
            (None, false) => {
                unmodelled(cluster, pod).map_or(Fate::Moves, |rule| Fate::Blocks(Blocker::Unmodelled(rule)))
            }
        }
    }

    /// Why the pod by itself would keep its node, disruption budgets included.
    pub fn objection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        match self.fate(cluster, pod) {
            Fate::Blocks(blocker) => Some(blocker),
            Fate::Moves => self.budget_objection(cluster, pod),
            Fate::Ignored | Fate::Daemon | Fate::Agent | Fate::Stopping => None,
        }
    }

    fn owner_objection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        let (mut known, replicas) = (self.owner_objections.borrow_mut(), (pod.identity.clone(), pod.policy.clone()));
        known.entry(replicas).or_insert_with(|| self.look_up_owner(cluster, pod)).clone()
    }

    fn look_up_owner(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        let Owner { kind, name } = pod.policy.owner.as_ref().filter(|_| self.settings.custom_controllers_block)?;
        let kind = match kind {
            OwnerKind::ReplicationController => Kind::ReplicationController,
            OwnerKind::ReplicaSet => Kind::ReplicaSet,
            OwnerKind::Job => Kind::Job,
            OwnerKind::StatefulSet => Kind::StatefulSet,
            OwnerKind::DaemonSet => Kind::DaemonSet,
            OwnerKind::Other => return None,
        };
        match cluster.objects().get(kind, &ObjectKey::new(pod.key.namespace.clone(), name.clone())) {
            None if cluster.is_available(kind) => Some(Blocker::MissingController),
            Some(Object::Controller { replicas: Some(count) }) if *count < self.settings.min_replicas => {
                Some(Blocker::TooFewReplicas)
            }
            _ => None,
        }
    }

    /// Unlike upstream's, these rules do not let an old system pod override its own protections.
    fn protection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        let (policy, settings) = (&pod.policy, self.settings);
        let is_young_system_pod = || {
            pod.key.namespace == "kube-system"
                && self.now.since(pod.created) < settings.system_pod_age
                && Self::budgets(cluster, pod).next().is_none()
        };
        Some(match (policy.safe_to_evict, policy.owner.as_ref().map(|owner| owner.kind)) {
            (SafeToEvict::Yes, _) => return None,
            (SafeToEvict::No, _) => Blocker::Protected,
            (SafeToEvict::OnCompletion, _) => Blocker::RunsToCompletion,
            (_, None) => Blocker::NoController,
            (_, Some(OwnerKind::Other)) if settings.custom_controllers_block => Blocker::CustomController,
            _ if settings.system_pods_block && is_young_system_pod() => Blocker::SystemPod,
            _ if settings.local_storage_blocks && policy.local_storage => Blocker::LocalStorage,
            _ => return None,
        })
    }

    /// The disruption budgets that cover the pod.
    pub fn budgets<'c>(cluster: &'c Cluster, pod: &'c Pod) -> impl Iterator<Item = (&'c ObjectKey, &'c Budget)> {
        cluster
            .objects()
            .budgets(&pod.key.namespace)
            .filter(|(_, budget)| budget.selector.matches(&pod.identity.labels))
    }

    fn cover(&self, cluster: &Cluster, pod: &Pod) -> Cover {
        let look_up = || Self::budgets(cluster, pod).map(|(key, it)| (key.clone(), it.disruptions_allowed)).collect();
        self.covers.borrow_mut().entry(pod.identity.clone()).or_insert_with(look_up).clone()
    }

    /// The budget that has no disruption left for a pod that moves.
    ///
    /// As upstream, `safe-to-evict=true` skips this check. The eviction API still enforces the budget.
    /// A storage agent gets no such pass, since its budget may be all that stands for the last copy of a volume.
    pub fn budget_objection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        if pod.policy.safe_to_evict == SafeToEvict::Yes && !pod.policy.serves_storage {
            return None;
        }
        let may_cover = |(kind, key, _): &(Kind, &ObjectKey, _)| {
            *kind == Kind::PodDisruptionBudget && key.namespace == pod.key.namespace
        };
        if let Some((_, key, _)) = cluster.unreadable().find(may_cover) {
            return Some(Blocker::UnreadableBudget(key.clone()));
        }
        let is_spent = |(key, allowed): &&(ObjectKey, u32)| *allowed <= self.spent.get(key).copied().unwrap_or(0);
        self.cover(cluster, pod).iter().find(is_spent).map(|(key, _)| Blocker::Budget(key.clone()))
    }

    /// Counts the pod's eviction against its budgets.
    pub fn spend(&mut self, cluster: &Cluster, pod: &Pod) {
        self.cover(cluster, pod).iter().for_each(|(key, _)| *self.spent.entry(key.clone()).or_default() += 1);
    }
}
