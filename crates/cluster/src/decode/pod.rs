//! Pods.

use std::time::Duration;

use ebbtide_core::model::{
    NodeName, Owner, OwnerKind, Placement, Pod, PodHealth, PodIdentity, PodPolicy, PodUid, Role, SafeToEvict, Text,
    Timestamp, parse_duration,
};

use super::meta::{Condition, Meta, OwnerReference, Skip, Time, Wire};
use super::migration::Source;
use super::needs::{Admission, PodSpec};
use super::requests::ContainerStatus;
use super::{Malformed, mirror, present};
use crate::surge::Record;

const DEFAULT_GRACE_SECONDS: i64 = 30;

mirror! {
    pub(super) struct PodStatus {
        phase: Text,
        reason: Text,
        nominated_node_name: Text,
        start_time: Option<Time>,
        conditions: Vec<Condition>,
        pub container_statuses: Vec<ContainerStatus>,
        pub init_container_statuses: Vec<ContainerStatus>,
    }

    pub(super) struct Notes {
        #[serde(rename = "kubernetes.io/config.mirror")]
        mirror: Option<Skip>,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/daemonset-pod")]
        daemon: Text,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict")]
        safe_to_evict: Text,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes")]
        safe_volumes: Text,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/enable-ds-eviction")]
        daemon_eviction: Option<Text>,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/pod-scale-up-delay")]
        scale_up_delay: Option<Text>,
        #[serde(rename = "karpenter.sh/do-not-disrupt")]
        do_not_disrupt: Text,
        #[serde(rename = "batch.kubernetes.io/job-index-failure-count")]
        index_failures: Text,
        #[serde(rename = "ebbtide.dev/surge-record")]
        surge_record: Text,
        #[serde(rename = "autoscaling.x-k8s.io/consume-provisioning-request")]
        consumes: Text,
        #[serde(rename = "cluster-autoscaler.kubernetes.io/consume-provisioning-request")]
        consumes_by_old_key: Text,
    }
}

/// A field that is added anywhere in it needs its number in `protobuf/schema.rs`.
pub(super) type WirePod = Wire<PodSpec, PodStatus, Notes>;

impl PodStatus {
    pub fn condition(&self, name: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.r#type == name)
    }
}

/// `None` is a pod that has finished.
pub(crate) fn pod(json: &[u8]) -> Result<Option<Pod>, Malformed> {
    let WirePod { mut metadata, spec, status } = serde_json::from_slice(json)?;
    if matches!(status.phase.as_str(), "Succeeded" | "Failed") {
        return Ok(None);
    }
    let identity = PodIdentity { namespace: metadata.namespace.clone(), labels: std::mem::take(&mut metadata.labels) };
    let policy = policy(&metadata, &spec, &status);
    let mut needs = spec.needs(&status, &identity, Admission::Admitted);
    // The controller pins each pod to its node by name. Without that pin, a DaemonSet's pods share one value.
    if !spec.node_name.is_empty() && policy.owner.as_ref().is_some_and(|owner| owner.kind.is_daemon_set()) {
        needs.node_affinity = None;
    }
    let placement = placement(&spec, &status);
    Ok(Some(Pod {
        read_identity: None,
        key: metadata.key(),
        refusal: (placement == Placement::Unschedulable)
            .then(|| metadata.revision().ok())
            .flatten()
            .unwrap_or_default(),
        placement,
        health: health(&status),
        created: metadata.created(),
        deleted_at: metadata.deletion_timestamp.map(|time| time.0),
        identity: identity.into(),
        needs: needs.into(),
        policy: policy.into(),
        claims: spec.volumes.iter().filter_map(|volume| claim_name(&metadata.name, volume)).collect(),
        uid: PodUid::new(metadata.uid),
    }))
}

fn placement(spec: &PodSpec, status: &PodStatus) -> Placement {
    if !spec.node_name.is_empty() {
        return Placement::Bound(NodeName::new(spec.node_name.clone()));
    }
    if !status.nominated_node_name.is_empty() {
        return Placement::Nominated(NodeName::new(status.nominated_node_name.clone()));
    }
    match status.condition("PodScheduled").map(|condition| (condition.status.as_str(), condition.reason.as_str())) {
        None | Some(("False", "")) => Placement::Unjudged,
        Some(("False", "Unschedulable")) => Placement::Unschedulable,
        Some(_) => Placement::Held,
    }
}

fn health(status: &PodStatus) -> PodHealth {
    match status.condition("Ready").is_some_and(|ready| ready.status == "True") {
        _ if status.phase == "Pending" => PodHealth::Pending,
        false => PodHealth::Unready,
        true if status.reason == "NodeLost" => PodHealth::Lost,
        true => PodHealth::Ready,
    }
}

fn claim_name(pod: &str, volume: &Source) -> Option<Text> {
    match &volume.persistent_volume_claim {
        Some(source) => Some(source.claim_name.clone()),
        None => volume.ephemeral.map(|_| format!("{pod}-{}", volume.name).into()),
    }
}

fn policy(metadata: &Meta<Notes>, spec: &PodSpec, status: &PodStatus) -> PodPolicy {
    let notes = &metadata.annotations;
    let controller = metadata.owner_references.iter().find(|reference| reference.controller);
    let surge = controller.filter(|it| it.is_of_apps("Deployment")).and_then(|_| Record::read(&notes.surge_record));
    let parent = surge.as_ref().map(|record| Owner { kind: OwnerKind::ReplicaSet, name: record.replica_set() });
    let owner = parent.or_else(|| controller.map(owner));
    let role = if notes.mirror.is_some() {
        Role::Mirror
    } else if notes.daemon == "true" || owner.as_ref().is_some_and(|owner| owner.kind.is_daemon_set()) {
        Role::Daemon
    } else {
        Role::Workload
    };
    let grace_seconds = spec.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS);
    let is_exempt = |volume: &Source| notes.safe_volumes.split(',').any(|name| name == volume.name);
    PodPolicy {
        role,
        serves_storage: metadata.owner_references.iter().any(is_instance_manager),
        owner,
        surge: surge.map(|record| record.mark.into()),
        group: present(spec.scheduling_group.pod_group_name.clone()),
        consumes: present(notes.consumes.clone()).or_else(|| present(notes.consumes_by_old_key.clone())),
        priority: spec.priority,
        scheduler: spec.scheduler_name.clone(),
        // Kubernetes reads a negative period as one second.
        grace: Duration::from_secs(grace_seconds.try_into().unwrap_or(1)),
        can_finish: matches!(spec.restart_policy.as_str(), "Never" | "OnFailure"),
        index_failures: notes.index_failures.parse().unwrap_or(0),
        safe_to_evict: match notes.safe_to_evict.as_str() {
            "true" => SafeToEvict::Yes,
            "false" => SafeToEvict::No,
            "on-completion" => SafeToEvict::OnCompletion,
            _ => SafeToEvict::Unstated,
        },
        undisrupted_until: undisrupted_until(&notes.do_not_disrupt, status),
        local_storage: spec.volumes.iter().any(|volume| is_local(volume) && !is_exempt(volume)),
        daemon_eviction: notes.daemon_eviction.as_ref().map(|value| value == "true"),
        scale_up_delay: notes.scale_up_delay.as_ref().and_then(|text| parse_duration(text).ok()),
    }
}

/// The annotation is `true`, or a duration from the pod's start. One that has not started has all of it before it.
fn undisrupted_until(value: &str, status: &PodStatus) -> Option<Timestamp> {
    const ALWAYS: Timestamp = Timestamp(i64::MAX);
    match value {
        "" => None,
        "true" => Some(ALWAYS),
        _ => {
            let span = parse_duration(value).ok().filter(|span| !span.is_zero())?;
            Some(status.start_time.as_ref().map_or(ALWAYS, |start| start.0 + span))
        }
    }
}

fn is_instance_manager(reference: &OwnerReference) -> bool {
    reference.kind == "InstanceManager" && reference.api_version.starts_with("longhorn.io/")
}

fn is_local(volume: &Source) -> bool {
    volume.host_path.is_some() || volume.empty_dir.as_ref().is_some_and(|dir| dir.medium != "Memory")
}

fn owner(reference: &OwnerReference) -> Owner {
    let group = reference.api_version.split_once('/').map_or("", |(group, _)| group);
    let kind = match (group, reference.kind.as_str()) {
        (_, "ReplicationController") => OwnerKind::ReplicationController,
        (_, "ReplicaSet") => OwnerKind::ReplicaSet,
        (_, "Job") => OwnerKind::Job,
        ("apps", "StatefulSet") => OwnerKind::StatefulSet,
        ("apps", "DaemonSet") => OwnerKind::DaemonSet,
        (_, "StatefulSet") => OwnerKind::CustomStatefulSet,
        (_, "DaemonSet") => OwnerKind::CustomDaemonSet,
        _ => OwnerKind::Other,
    };
    Owner { kind, name: reference.name.clone() }
}
