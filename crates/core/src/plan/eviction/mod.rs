//! What becomes of each pod if its node goes: upstream's rules first, then whether the eviction has a prospect.

mod budgets;
mod jobs;
mod ordinals;
mod successor;
mod surge;

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use self::budgets::Budgets;
pub(crate) use self::budgets::budgets_over;
pub use self::budgets::eviction_refusal;
use self::jobs::SpentRetries;
use self::ordinals::Ordinals;
pub(crate) use self::successor::is_tied;
pub(crate) use self::surge::Way;
use super::storage::sets_agents_aside;
use crate::fit::unmodelled;
use crate::model::{
    Cluster, Controller, Kind, Node, Object, ObjectKey, OwnerKind, Pod, PodHealth, PodIdentity, PodPolicy, Retries,
    Role, SafeToEvict, Shared, Timestamp,
};
use crate::reason::Blocker;
use crate::settings::{RemovalPolicy, Settings};

/// How long past its grace a pod may take before it is taken never to stop.
pub(crate) const STOP_MARGIN: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// It goes down with the node: a mirror, an expendable pod, one long past its grace, or one that came back to a
    /// dead node.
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

/// Whether its annotation `do-not-disrupt` holds. Upstream does not read that, so it counts only beside node pools.
pub(super) fn forbids_disruption(pod: &Pod, settings: &Settings, now: Timestamp) -> bool {
    settings.has_node_pools && pod.policy.undisrupted_until.is_some_and(|until| now < until)
}

/// The loss of one pod stops the work of the whole group.
pub(super) fn gang_objection(pod: &Pod, cluster: &Cluster) -> Option<Blocker> {
    let name = pod.policy.group.as_ref().filter(|_| !pod.is_terminating())?;
    let is_gang = match cluster.objects().pod_group(&pod.beside(name)) {
        Some(group) => group.goes_whole || group.min_count > Some(1),
        None => !cluster.views.is_available(Kind::PodGroup),
    };
    is_gang.then(|| Blocker::Gang(name.clone()))
}

type Replicas = (Shared<PodIdentity>, Shared<PodPolicy>);

/// What is known of a pod's controller.
#[derive(Clone, Default)]
struct Ownership {
    controller: Controller,
    is_missing: bool,
}

/// Applies the rules, and keeps count of the disruptions and retries that earlier nodes of the same plan have used.
pub(crate) struct Judge<'a> {
    now: Timestamp,
    settings: &'a Settings,
    budgets: Budgets,
    retries: SpentRetries,
    ordinals: Ordinals,
    /// What has been looked up, which is the same for every replica. A judge does not outlive a watch event.
    owners: RefCell<HashMap<Replicas, Ownership>>,
}

impl<'a> Judge<'a> {
    pub fn new(now: Timestamp, settings: &'a Settings) -> Self {
        let (budgets, retries, ordinals, owners) = Default::default();
        Self { now, settings, budgets, retries, ordinals, owners }
    }

    /// The pod's fate, leaving disruption budgets aside.
    pub fn fate(&self, cluster: &Cluster, pod: &Pod) -> Fate {
        if pod.policy.role == Role::Mirror || cluster.is_expendable(pod) || is_overdue(pod, self.now) {
            return Fate::Ignored;
        }
        if pod.policy.serves_storage
            && pod.policy.safe_to_evict != SafeToEvict::No
            && sets_agents_aside(cluster, self.settings.shrink.storage)
        {
            return Fate::Agent;
        }
        let ownership = self.ownership(cluster, pod);
        if let Some(blocker) = self.owner_objection(&ownership).filter(|_| !pod.is_terminating()) {
            return Fate::Blocks(blocker);
        }
        if pod.policy.role == Role::Daemon {
            return Fate::Daemon;
        }
        match (self.protection(cluster, pod), pod.is_terminating()) {
            (Some(blocker), _) => Fate::Blocks(blocker),
            (None, true) => Fate::Stopping,
            (None, false) => self.prospect(cluster, pod, &ownership.controller),
        }
    }

    /// The fate of a pod that nothing protects, by what its controller and the scheduler would do after an eviction.
    fn prospect(&self, cluster: &Cluster, pod: &Pod, controller: &Controller) -> Fate {
        let comeback = match self.comeback(cluster, pod, controller) {
            // Nothing starts on a dead node, so a successor that lands there loses nothing by going down with it.
            Some(node) if !node.conditions.ready && pod.health == PodHealth::Pending => return Fate::Ignored,
            Some(node) if !node.conditions.ready => None,
            Some(_) if controller.names_a_node => Some(Blocker::TiedToNode),
            Some(_) if pod.policy.safe_to_evict == SafeToEvict::Yes || successor::is_kept_off(pod) => None,
            Some(_) => Some(Blocker::ToleratesDrain),
            None => None,
        };
        // A Job makes no progress on a dead node, and would keep it for ever.
        let is_alive = || pod.node().and_then(|it| cluster.host_named(it)).is_none_or(|it| it.node.conditions.ready);
        let blocker = self.job_objection(cluster, pod).filter(|_| is_alive()).or(comeback);
        blocker.or_else(|| unmodelled(cluster, pod).map(Blocker::Unmodelled)).map_or(Fate::Moves, Fate::Blocks)
    }

    /// The pod's node, if its successor could land there in spite of the fence.
    fn comeback<'c>(&self, cluster: &'c Cluster, pod: &Pod, controller: &Controller) -> Option<&'c Node> {
        let is_able = controller.names_a_node || successor::tolerates_drain(pod, &self.settings.drain);
        let node = &cluster.host_named(pod.node().filter(|_| is_able && pod.policy.owner.is_some())?)?.node;
        (controller.names_a_node || successor::accepts(pod, node)).then_some(node)
    }

    /// Whether the pod's successor could land on the same node in spite of the fence.
    pub fn may_come_back(&self, cluster: &Cluster, pod: &Pod) -> bool {
        self.comeback(cluster, pod, &self.ownership(cluster, pod).controller).is_some()
    }

    pub fn controller(&self, cluster: &Cluster, pod: &Pod) -> Controller {
        self.ownership(cluster, pod).controller
    }

    /// Why to empty the pod's node would fail the pod's Job, or might.
    pub fn job_objection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        pod.policy
            .owner
            .as_ref()
            .filter(|it| it.kind == OwnerKind::Job && pod.policy.safe_to_evict != SafeToEvict::Yes)?;
        // A forecast states what it assumes, and governor's role has no right to list Jobs.
        let conduct = self.settings.conduct();
        if !cluster.views.is_available(Kind::Job)
            && conduct.removals == RemovalPolicy::Proceed
            && !conduct.follows_governor()
        {
            return Some(Blocker::HiddenJob);
        }
        self.retries.are_too_few(self.retries_of(cluster, pod)?, pod, cluster).then_some(Blocker::LastRetry)
    }

    /// The first of these pods, which may be on several nodes, whose eviction after the others would fail its Job.
    pub fn first_to_fail_its_job<'p>(&self, cluster: &Cluster, pods: &'p [Arc<Pod>]) -> Option<&'p Arc<Pod>> {
        let mut spent = self.retries.clone();
        pods.iter().find(|pod| self.retries_of(cluster, pod).is_some_and(|retries| !spent.take(retries, pod)))
    }

    fn retries_of(&self, cluster: &Cluster, pod: &Pod) -> Option<Retries> {
        pod.policy.owner.as_ref().filter(|owner| owner.kind == OwnerKind::Job)?;
        self.ownership(cluster, pod).controller.retries
    }

    /// Why the pod by itself would keep its node, disruption budgets included.
    pub fn objection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        match self.fate(cluster, pod) {
            Fate::Blocks(blocker) => Some(blocker),
            Fate::Moves => self.availability_objection(cluster, pod),
            Fate::Ignored | Fate::Daemon | Fate::Agent | Fate::Stopping => None,
        }
    }

    fn ownership(&self, cluster: &Cluster, pod: &Pod) -> Ownership {
        let look_up = || {
            let owner = pod.policy.owner.as_ref()?;
            let (kind, key) = (owner.kind.watched_as()?, ObjectKey::new(pod.key.namespace.clone(), owner.name.clone()));
            Some(match cluster.objects().get(kind, &key) {
                Some(Object::Controller(controller)) => Ownership { controller: controller.clone(), is_missing: false },
                found => Ownership {
                    is_missing: found.is_none() && cluster.views.is_available(kind),
                    ..Ownership::default()
                },
            })
        };
        let replicas = (pod.identity.clone(), pod.policy.clone());
        self.owners.borrow_mut().entry(replicas).or_insert_with(|| look_up().unwrap_or_default()).clone()
    }

    fn owner_objection(&self, Ownership { controller, is_missing }: &Ownership) -> Option<Blocker> {
        let settings = &self.settings.shrink;
        let is_too_few = controller.replicas.is_some_and(|count| count < settings.min_replicas);
        let blocker =
            is_missing.then_some(Blocker::MissingController).or(is_too_few.then_some(Blocker::TooFewReplicas));
        blocker.filter(|_| settings.custom_controllers_block)
    }

    /// Unlike upstream's, these rules do not let an old system pod override its own protections.
    fn protection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        let (policy, settings) = (&pod.policy, &self.settings.shrink);
        let is_young_system_pod = || {
            pod.key.namespace == "kube-system"
                && self.now.since(pod.created) < settings.system_pod_age
                && budgets_over(cluster, pod).next().is_none()
        };
        Some(match (policy.safe_to_evict, policy.owner.as_ref().map(|owner| owner.kind)) {
            _ if forbids_disruption(pod, self.settings, self.now) => Blocker::DoNotDisrupt,
            (SafeToEvict::Yes, _) => return None,
            (SafeToEvict::No, _) => Blocker::Protected,
            (SafeToEvict::OnCompletion, _) => Blocker::RunsToCompletion,
            _ if let Some(gang) = gang_objection(pod, cluster) => gang,
            (_, None) => Blocker::NoController,
            (_, Some(OwnerKind::Other)) if settings.custom_controllers_block => Blocker::CustomController,
            _ if settings.system_pods_block && is_young_system_pod() => Blocker::SystemPod,
            _ if settings.local_storage_blocks && policy.local_storage => Blocker::LocalStorage,
            _ => return None,
        })
    }

    /// What the pod's owner has asked for, or would lose, whatever the flags say.
    pub fn protection_that_binds(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        use Blocker::{DoNotDisrupt, Gang, NoController, Protected, RunsToCompletion};
        let asked = self
            .protection(cluster, pod)
            .filter(|it| matches!(it, DoNotDisrupt | Gang(_) | NoController | Protected | RunsToCompletion));
        asked.or_else(|| self.job_objection(cluster, pod))
    }

    /// Why the pod's workload cannot spare it now, once the earlier nodes of the plan have gone.
    ///
    /// This is asked only before a drain, whose own evictions spend budgets and leave replicas unready.
    pub fn availability_objection(&self, cluster: &Cluster, pod: &Pod) -> Option<Blocker> {
        match self.way(cluster, pod) {
            Way::Eviction => {}
            Way::Surge(..) => return None,
            Way::NotYet(blocker) => return Some(blocker),
        }
        self.budgets.objection(cluster, pod).or_else(|| {
            pod.policy.owner.as_ref().filter(|owner| owner.kind == OwnerKind::StatefulSet)?;
            let first = self.controller(cluster, pod).ordered_from?;
            self.ordinals.awaited(cluster, pod, first).map(Blocker::EarlierReplicaUnready)
        })
    }

    /// Those of the pods that share a budget which does not allow them all to go at once.
    pub fn taking_turns(&self, cluster: &Cluster, pods: &[Arc<Pod>]) -> Vec<Arc<Pod>> {
        self.budgets.taking_turns(cluster, pods)
    }

    /// Counts the pod's eviction against its budget and its Job.
    pub fn spend(&mut self, cluster: &Cluster, pod: &Pod) {
        self.budgets.spend(cluster, pod);
        self.spend_retry(cluster, pod);
    }

    /// Counts it against its Job alone. A budget fills up again, and a Job's retries do not.
    pub fn spend_retry(&mut self, cluster: &Cluster, pod: &Pod) {
        if let Some(retries) = self.retries_of(cluster, pod) {
            self.retries.take(retries, pod);
        }
    }
}
