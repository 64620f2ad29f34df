//! Controllers, disruption budgets, namespaces and the priority expander's ConfigMap.

use std::collections::BTreeMap;

use ebbtide_core::model::{Budget, DaemonSet, Object, PodIdentity, TaintEffect, Toleration};

use super::meta::{Meta, Wire};
use super::needs::{PodSpec, Stage};
use super::pod::PodStatus;
use super::selector::{self, LabelSelector};
use super::{Decoded, Malformed, mirror, requests};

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

mirror! {
    struct DaemonSetSpec {
        template: Wire<PodSpec>,
    }

    struct ReplicatedSpec {
        replicas: Option<u32>,
    }

    struct BudgetSpec {
        selector: Option<LabelSelector>,
    }

    struct BudgetStatus {
        observed_generation: i64,
        disruptions_allowed: i32,
    }

    struct PriorityMap {
        metadata: Meta,
        data: PriorityData,
    }

    struct PriorityData {
        priorities: String,
    }
}

pub(super) fn daemon_set(json: &[u8]) -> Decoded {
    let wire: Wire<DaemonSetSpec> = serde_json::from_slice(json)?;
    let Wire { metadata, mut spec, .. } = wire.spec.template;
    let identity = PodIdentity { namespace: wire.metadata.namespace.clone(), labels: metadata.labels };
    requests::default_from_limits(&mut spec);
    let mut needs = spec.needs(&PodStatus::default(), &identity, Stage::Template);
    let added = DAEMON_TOLERATIONS.into_iter().chain(spec.host_network.then_some(HOST_NETWORK_TOLERATION));
    needs.tolerations.extend(added.map(|(key, effect)| Toleration {
        key: Some(key.into()),
        value: None,
        effect: Some(effect),
    }));
    Ok((wire.metadata.key(), Object::DaemonSet(DaemonSet { identity: identity.into(), needs: needs.into() })))
}

pub(super) fn replicated(json: &[u8]) -> Decoded {
    let wire: Wire<ReplicatedSpec> = serde_json::from_slice(json)?;
    Ok((wire.metadata.key(), Object::Controller { replicas: wire.spec.replicas }))
}

pub(super) fn controller(json: &[u8]) -> Decoded {
    let wire: Wire = serde_json::from_slice(json)?;
    Ok((wire.metadata.key(), Object::Controller { replicas: None }))
}

pub(super) fn budget(json: &[u8]) -> Decoded {
    let Wire::<BudgetSpec, BudgetStatus> { metadata, spec, status } = serde_json::from_slice(json)?;
    let is_current = status.observed_generation >= metadata.generation;
    let budget = Budget {
        selector: selector::or_nothing(spec.selector.as_ref()),
        disruptions_allowed: if is_current { status.disruptions_allowed.try_into().unwrap_or(0) } else { 0 },
    };
    Ok((metadata.key(), Object::Budget(budget)))
}

pub(super) fn namespace(json: &[u8]) -> Decoded {
    let wire: Wire = serde_json::from_slice(json)?;
    Ok((wire.metadata.key(), Object::Namespace(wire.metadata.labels)))
}

pub(super) fn priority_config(json: &[u8]) -> Decoded {
    const SHAPE: &str = "the key `priorities` must hold a YAML map from whole numbers to lists of patterns";
    let map: PriorityMap = serde_json::from_slice(json)?;
    let rules: BTreeMap<i64, Vec<String>> = serde_saphyr::from_str(&map.data.priorities).map_err(|error| {
        Malformed(error.location().map_or_else(|| SHAPE.into(), |at| format!("{SHAPE}; see its line {}", at.line())))
    })?;
    if rules.is_empty() {
        return Err(Malformed(SHAPE.into()));
    }
    Ok((map.metadata.key(), Object::PriorityConfig(rules.into_iter().collect())))
}
