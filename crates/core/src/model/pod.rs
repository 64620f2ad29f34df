//! A pod, reduced to what decisions need. Replicas share everything but their name, place and times.

use std::time::Duration;

use super::{Kind, Labels, Needs, NodeName, ObjectKey, PodRef, PodUid, Revision, Shared, SurgeMark, Text, Timestamp};

/// A pod that has not finished. Succeeded and Failed pods never enter the model.
///
/// 150,000 pods of about 200 bytes, with 80 more on the heap for the name and UID, come to 42 MB.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pod {
    /// Its namespace and name.
    pub key: ObjectKey,
    /// Its identity.
    pub uid: PodUid,
    /// Where it stands with the scheduler.
    pub placement: Placement,
    /// Its version while it is unschedulable, which tells its place in the scheduler's queue. Otherwise zero.
    pub refusal: Revision,
    /// Where it stands with its kubelet.
    pub health: PodHealth,
    /// When it was created.
    pub created: Timestamp,
    /// `deletionTimestamp`: the end of its grace period.
    pub deleted_at: Option<Timestamp>,
    /// What selectors see of it.
    pub identity: Shared<PodIdentity>,
    /// That, less the labels that no scheduling rule reads. The cluster model sets it as it takes the pod in.
    pub read_identity: Option<Shared<PodIdentity>>,
    /// What it asks of a node.
    pub needs: Shared<Needs>,
    /// How it may be treated.
    pub policy: Shared<PodPolicy>,
    /// The claims that it mounts, in its own namespace, those of generic ephemeral volumes included.
    pub claims: Box<[Text]>,
}

impl Pod {
    /// Its name and UID.
    pub fn reference(&self) -> PodRef {
        PodRef { key: self.key.clone(), uid: self.uid.clone() }
    }

    /// The node whose room it takes: the one it is bound to, or nominated for.
    pub fn node(&self) -> Option<&NodeName> {
        match &self.placement {
            Placement::Bound(node) | Placement::Nominated(node) => Some(node),
            Placement::Unjudged | Placement::Unschedulable | Placement::Held => None,
        }
    }

    pub(crate) fn scheduling_identity(&self) -> &Shared<PodIdentity> {
        self.read_identity.as_ref().unwrap_or(&self.identity)
    }

    pub(crate) fn class(&self) -> PodClass {
        self.class_as(self.scheduling_identity())
    }

    /// The scheduler may treat workloads apart for reasons that nothing shows, so each has classes of its own.
    pub(super) fn class_as(&self, identity: &Shared<PodIdentity>) -> PodClass {
        let owner = self.policy.owner.as_ref().map(|owner| owner.name.clone());
        PodClass {
            identity: if owner.is_some() { identity } else { &self.identity }.clone(),
            owner,
            needs: self.needs.clone(),
            claims: self.claims.clone(),
            priority: self.policy.priority,
        }
    }

    /// The key of an object in its namespace.
    pub(crate) fn beside(&self, name: &Text) -> ObjectKey {
        ObjectKey::new(self.key.namespace.clone(), name.clone())
    }

    /// Whether it has been told to stop.
    pub fn is_terminating(&self) -> bool {
        self.deleted_at.is_some()
    }
}

/// What the pods of one workload have in common that the scheduler cannot tell apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PodClass {
    identity: Shared<PodIdentity>,
    owner: Option<Text>,
    needs: Shared<Needs>,
    claims: Box<[Text]>,
    priority: Option<i32>,
}

/// Where a pod stands with the scheduler.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Placement {
    /// No `PodScheduled` condition yet, or `False` with no reason.
    #[default]
    Unjudged,
    /// `PodScheduled=False` with reason `Unschedulable`.
    Unschedulable,
    /// Not bound for some other reason, such as a scheduling gate.
    Held,
    /// Not bound, but `status.nominatedNodeName` says that room is being made for it.
    Nominated(NodeName),
    /// `spec.nodeName` is set.
    Bound(NodeName),
}

/// Where a pod stands with its kubelet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PodHealth {
    /// Its phase is `Pending`.
    Pending,
    /// It has started, and its `Ready` condition is not `True`.
    #[default]
    Unready,
    /// That condition is `True`.
    Ready,
    /// It was Ready when its node was lost.
    Lost,
}

/// What selectors see of a pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodIdentity {
    /// Its namespace.
    pub namespace: Text,
    /// Its labels.
    pub labels: Labels,
}

/// Whether a pod belongs to its node or merely runs there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Role {
    /// It needs another place when its node goes.
    #[default]
    Workload,
    /// A DaemonSet controls it, or it is annotated `cluster-autoscaler.kubernetes.io/daemonset-pod=true`.
    Daemon,
    /// It mirrors a static pod (annotation `kubernetes.io/config.mirror`).
    Mirror,
}

/// The kind of a pod's controller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants are Kubernetes' own names")]
pub enum OwnerKind {
    ReplicationController,
    ReplicaSet,
    Job,
    /// In the `apps` group only.
    StatefulSet,
    /// In the `apps` group only.
    DaemonSet,
    /// Of another API group, such as OpenKruise's. The object itself is not read.
    CustomStatefulSet,
    /// The same.
    CustomDaemonSet,
    Other,
}

impl OwnerKind {
    /// Whether it makes one pod for each node.
    pub fn is_daemon_set(self) -> bool {
        matches!(self, Self::DaemonSet | Self::CustomDaemonSet)
    }

    /// Whether it makes a pod's successor only once that pod has gone.
    pub fn is_stateful_set(self) -> bool {
        matches!(self, Self::StatefulSet | Self::CustomStatefulSet)
    }

    /// The watch that shows such controllers.
    pub fn watched_as(self) -> Option<Kind> {
        match self {
            Self::ReplicationController => Some(Kind::ReplicationController),
            Self::ReplicaSet => Some(Kind::ReplicaSet),
            Self::Job => Some(Kind::Job),
            Self::StatefulSet => Some(Kind::StatefulSet),
            Self::DaemonSet => Some(Kind::DaemonSet),
            Self::CustomStatefulSet | Self::CustomDaemonSet | Self::Other => None,
        }
    }
}

/// A pod's controller, in the pod's namespace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Owner {
    /// Its kind.
    pub kind: OwnerKind,
    /// Its name.
    pub name: Text,
}

/// The annotation `cluster-autoscaler.kubernetes.io/safe-to-evict`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum SafeToEvict {
    /// Absent, or a value with no meaning.
    #[default]
    Unstated,
    /// `true`.
    Yes,
    /// `false`.
    No,
    /// `on-completion`.
    OnCompletion,
}

/// How a pod may be treated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodPolicy {
    /// Whether it belongs to its node.
    pub role: Role,
    /// It is the storage layer's agent on its node, and serves the copies and volumes there.
    pub serves_storage: bool,
    /// Its controller. In a surge, that is the ReplicaSet which it was taken from.
    pub owner: Option<Owner>,
    /// The mark of that surge.
    pub surge: Option<Box<SurgeMark>>,
    /// Its pod group, in its namespace.
    pub group: Option<Text>,
    /// The ProvisioningRequest whose room it is to take, in its namespace.
    pub consumes: Option<Text>,
    /// `spec.priority`.
    pub priority: Option<i32>,
    /// `spec.schedulerName`.
    pub scheduler: Text,
    /// `terminationGracePeriodSeconds`, which defaults to 30 s.
    pub grace: Duration,
    /// Its `restartPolicy` is `Never` or `OnFailure`, so it ends when its work is done.
    pub can_finish: bool,
    /// In an indexed Job, how often its index has failed before.
    pub index_failures: u32,
    /// Its own word on eviction.
    pub safe_to_evict: SafeToEvict,
    /// Until when its annotation `do-not-disrupt` holds.
    pub undisrupted_until: Option<Timestamp>,
    /// It has a hostPath, or an emptyDir on disk, that `safe-to-evict-local-volumes` does not name.
    pub local_storage: bool,
    /// The annotation `enable-ds-eviction`, if present: whether it is `true`.
    pub daemon_eviction: Option<bool>,
    /// The annotation `pod-scale-up-delay`, if it is well formed.
    pub scale_up_delay: Option<Duration>,
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_pod_stays_small() {
        assert!(size_of::<super::Pod>() <= 200, "{}", size_of::<super::Pod>());
    }
}
