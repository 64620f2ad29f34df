//! Controllers, disruption budgets and namespaces.

use std::collections::BTreeMap;

use ebbtide_core::model::{
    Budget, Controller, DaemonSet, Needs, Object, ObjectKey, Pod, PodIdentity, PodPolicy, PodTemplate, TaintEffect,
    Text, Toleration,
};

use super::meta::{Meta, Skip, Wire};
use super::needs::{Admission, PodSpec};
use super::pod::PodStatus;
use super::selector::{self, LabelSelector};
use super::{Decoded, Malformed, deployment, mirror, requests};

/// What the DaemonSet controller lets every one of its pods tolerate.
const DAEMON_TOLERATIONS: [(&str, TaintEffect); 6] = [
    ("node.kubernetes.io/not-ready", TaintEffect::NoExecute),
    ("node.kubernetes.io/unreachable", TaintEffect::NoExecute),
    ("node.kubernetes.io/disk-pressure", TaintEffect::NoSchedule),
    ("node.kubernetes.io/memory-pressure", TaintEffect::NoSchedule),
    ("node.kubernetes.io/pid-pressure", TaintEffect::NoSchedule),
    ("node.kubernetes.io/unschedulable", TaintEffect::NoSchedule),
];
const HOST_NETWORK_TOLERATION: (&str, TaintEffect) =
    ("node.kubernetes.io/network-unavailable", TaintEffect::NoSchedule);
/// The API server refuses every eviction under a budget with more evictions than this still to be confirmed.
const MAX_DISRUPTED_PODS: usize = 2000;

mirror! {
    struct WorkloadSpec {
        template: Wire<PodSpec>,
    }

    struct TemplateObject {
        metadata: Meta,
        template: Wire<PodSpec>,
    }

    struct ReplicatedSpec {
        replicas: Option<u32>,
        template: Template,
    }

    struct StatefulSetSpec {
        replicas: Option<u32>,
        template: Template,
        pod_management_policy: Text,
        ordinals: Ordinals,
    }

    struct Ordinals {
        start: u32,
    }

    pub(super) struct Template {
        spec: TemplateSpec,
    }

    struct TemplateSpec {
        node_name: Text,
        init_containers: Vec<InitContainer>,
    }

    struct InitContainer {
        name: Text,
        restart_policy: Text,
    }

    struct BudgetSpec {
        selector: Option<LabelSelector>,
        unhealthy_pod_eviction_policy: Text,
    }

    struct BudgetStatus {
        observed_generation: i64,
        disruptions_allowed: i32,
        current_healthy: i32,
        desired_healthy: i32,
        disrupted_pods: BTreeMap<Text, Skip>,
    }
}

impl Template {
    pub fn controller(&self) -> Controller {
        Controller { names_a_node: !self.spec.node_name.is_empty(), ..Controller::default() }
    }

    /// Whether a container of this name has ended by the time that the pod runs.
    pub fn finishes_first(&self, container: &str) -> bool {
        self.spec.init_containers.iter().any(|it| it.name == container && it.restart_policy != "Always")
    }
}

/// What the pods of a template will be like, and its spec.
fn admitted(namespace: &Text, Wire { metadata, mut spec, .. }: Wire<PodSpec>) -> (PodIdentity, Needs, PodSpec) {
    let identity = PodIdentity { namespace: namespace.clone(), labels: metadata.labels };
    requests::default_from_limits(&mut spec);
    let needs = spec.needs(&PodStatus::default(), &identity, Admission::Template);
    (identity, needs, spec)
}

/// The claims of ephemeral volumes are left out, since each pod gets its own.
fn template(owner: &Meta, template: Wire<PodSpec>) -> PodTemplate {
    let (identity, needs, spec) = admitted(&owner.namespace, template);
    let pod = Pod {
        key: ObjectKey::new(owner.namespace.clone(), ""),
        identity: identity.into(),
        needs: needs.into(),
        claims: spec
            .volumes
            .iter()
            .filter_map(|it| Some(it.persistent_volume_claim.as_ref()?.claim_name.clone()))
            .collect(),
        policy: PodPolicy { scheduler: spec.scheduler_name, ..PodPolicy::default() }.into(),
        ..Pod::default()
    };
    PodTemplate { pod, generation: owner.generation }
}

pub(super) fn pod_template(json: &[u8]) -> Decoded {
    let wire: TemplateObject = serde_json::from_slice(json)?;
    Ok((wire.metadata.key(), Object::PodTemplate(template(&wire.metadata, wire.template).into())))
}

pub(crate) fn workload_template(json: &[u8]) -> Result<PodTemplate, Malformed> {
    let wire: Wire<WorkloadSpec> = serde_json::from_slice(json)?;
    Ok(template(&wire.metadata, wire.spec.template))
}

pub(super) fn daemon_set(json: &[u8]) -> Decoded {
    let wire: Wire<WorkloadSpec> = serde_json::from_slice(json)?;
    let (identity, mut needs, spec) = admitted(&wire.metadata.namespace, wire.spec.template);
    let added = DAEMON_TOLERATIONS.into_iter().chain(spec.host_network.then_some(HOST_NETWORK_TOLERATION));
    needs.tolerations.extend(added.map(|(key, effect)| Toleration {
        key: Some(key.into()),
        value: None,
        effect: Some(effect),
    }));
    Ok((wire.metadata.key(), Object::DaemonSet(DaemonSet { identity: identity.into(), needs: needs.into() })))
}

pub(super) fn replicated(json: &[u8]) -> Decoded {
    let wire: Wire<ReplicatedSpec, Skip, deployment::Notes> = serde_json::from_slice(json)?;
    let deployment = deployment::of_replica_set(&wire.metadata);
    let controller = Controller {
        replicas: wire.spec.replicas,
        wanted: wire.metadata.unless_deleted(wire.spec.replicas.unwrap_or(1)),
        deployment,
        ..wire.spec.template.controller()
    };
    Ok((wire.metadata.key(), Object::Controller(controller)))
}

pub(super) fn stateful_set(json: &[u8]) -> Decoded {
    let Wire::<StatefulSetSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let ordered_from = (spec.pod_management_policy != "Parallel").then_some(spec.ordinals.start);
    Ok((
        metadata.key(),
        Object::Controller(Controller {
            ordered_from,
            wanted: metadata.unless_deleted(spec.replicas.unwrap_or(1)),
            ..spec.template.controller()
        }),
    ))
}

pub(super) fn budget(json: &[u8]) -> Decoded {
    let Wire::<BudgetSpec, BudgetStatus> { metadata, spec, status } = serde_json::from_slice(json)?;
    let is_heeded =
        status.observed_generation >= metadata.generation && status.disrupted_pods.len() <= MAX_DISRUPTED_PODS;
    let is_whole = status.current_healthy >= status.desired_healthy && status.desired_healthy > 0;
    let budget = Budget {
        selector: selector::or_nothing(spec.selector.as_ref()),
        disruptions_allowed: if is_heeded { status.disruptions_allowed.try_into().unwrap_or(0) } else { 0 },
        lets_unready_go: is_whole || spec.unhealthy_pod_eviction_policy == "AlwaysAllow",
        is_short: status.current_healthy < status.desired_healthy,
    };
    Ok((metadata.key(), Object::Budget(budget)))
}

pub(super) fn namespace(json: &[u8]) -> Decoded {
    let wire: Wire = serde_json::from_slice(json)?;
    Ok((wire.metadata.key(), Object::Namespace(wire.metadata.labels)))
}
