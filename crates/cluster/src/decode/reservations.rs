//! What asks for room ahead of pods, and what limits room.

use std::collections::BTreeMap;

use ebbtide_core::model::{
    BatchId, BufferStatus, CapacityBuffer, CapacityQuota, Kind, Labels, Object, PodGroup, ProvisioningRequest,
    ResourceQuota, Scalable, Selector, StatusCondition, StatusConditions, Text, parse_millis, parse_units,
};
use serde::Deserialize;
use serde_json::Value;

use super::meta::{Skip, Time, Wire};
use super::selector::LabelSelector;
use super::{Decoded, Malformed, Sifted, mirror};
use crate::kinds::kind_of;

const SCALABLE: [Kind; 5] =
    [Kind::Deployment, Kind::ReplicaSet, Kind::StatefulSet, Kind::ReplicationController, Kind::Job];

mirror! {
    struct Status {
        conditions: Vec<Condition>,
        pod_template_ref: Option<Reference>,
        pod_template_generation: i64,
        replicas: Option<u32>,
    }

    struct Condition {
        r#type: Text,
        status: Text,
        reason: Text,
        message: String,
        last_transition_time: Option<Time>,
    }

    struct Reference {
        api_group: Text,
        kind: Text,
        name: Text,
    }

    struct RequestSpec {
        provisioning_class_name: Text,
        parameters: Labels,
        pod_sets: Vec<PodSet>,
    }

    struct PodSet {
        pod_template_ref: Reference,
        count: u32,
    }

    struct BufferSpec {
        provisioning_strategy: Text,
        pod_template_ref: Option<Reference>,
        scalable_ref: Option<Reference>,
        replicas: Option<u32>,
        percentage: Option<u32>,
        limits: Limits,
    }

    struct QuotaSpec {
        selector: Option<LabelSelector>,
        limits: QuotaLimits,
    }

    struct QuotaLimits {
        resources: Limits,
    }

    struct Scopes {
        scopes: Vec<Skip>,
        scope_selector: Option<Skip>,
    }

    struct Usage {
        hard: Limits,
        used: Limits,
    }

    struct GroupSpec {
        scheduling_policy: Policy,
        scheduling_constraints: GroupConstraints,
        resource_claims: Vec<Skip>,
        parent_composite_pod_group_name: Option<Skip>,
        disruption_mode: Value,
    }

    struct Policy {
        gang: Option<Gang>,
    }

    struct Gang {
        min_count: u32,
    }

    struct GroupConstraints {
        topology: Vec<Skip>,
    }
}

/// Amounts by name, each a number or a quantity. Unlike in a pod's requests, a zero counts.
#[derive(Default, Deserialize)]
struct Limits(BTreeMap<Text, Value>);

impl Limits {
    fn parse(self) -> Result<BTreeMap<Text, i64>, Malformed> {
        let amount = |(name, value): (Text, Value)| {
            let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            let amount = if name == "cpu" || name.ends_with(".cpu") { parse_millis(&text) } else { parse_units(&text) };
            amount.map(|amount| (name, amount)).map_err(|_| Malformed("expected a quantity".into()))
        };
        self.0.into_iter().map(amount).collect()
    }
}

fn conditions(all: Vec<Condition>) -> StatusConditions {
    let parse = |it: Condition| StatusCondition {
        name: it.r#type,
        holds: it.status == "True",
        reason: it.reason,
        message: it.message,
        since: it.last_transition_time.map(|time| time.0).unwrap_or_default(),
    };
    StatusConditions(all.into_iter().map(parse).collect())
}

pub(super) fn request(json: &[u8]) -> Decoded {
    let Wire::<RequestSpec, Status> { metadata, spec, status } = serde_json::from_slice(json)?;
    let request = ProvisioningRequest {
        uid: BatchId::new(if metadata.uid.is_empty() {
            metadata.key().to_string().into()
        } else {
            metadata.uid.clone()
        }),
        // A manifest that is given to `plan` has no version, and nothing is written to it.
        revision: metadata.revision().unwrap_or_default(),
        created: metadata.created(),
        class: spec.provisioning_class_name,
        parameters: spec.parameters,
        pod_sets: spec.pod_sets.into_iter().map(|set| (set.pod_template_ref.name, set.count)).collect(),
        conditions: conditions(status.conditions),
    };
    Ok((metadata.key(), Object::ProvisioningRequest(request.into())))
}

pub(super) fn buffer(json: &[u8]) -> Decoded {
    let Wire::<BufferSpec, Status> { metadata, spec, status } = serde_json::from_slice(json)?;
    let scalable = |Reference { api_group, kind, name }| Scalable {
        kind: kind_of(&format!("{api_group}/v1"), &kind).filter(|kind| SCALABLE.contains(kind)),
        name,
    };
    let buffer = CapacityBuffer {
        revision: metadata.revision().unwrap_or_default(),
        strategy: spec.provisioning_strategy,
        template: spec.pod_template_ref.map(|it| it.name),
        scalable: spec.scalable_ref.map(scalable),
        replicas: spec.replicas,
        percent: spec.percentage,
        limits: spec.limits.parse()?,
        status: BufferStatus {
            template: status.pod_template_ref.map(|it| (it.name, status.pod_template_generation)),
            replicas: status.replicas,
        },
        conditions: conditions(status.conditions),
    };
    Ok((metadata.key(), Object::CapacityBuffer(buffer.into())))
}

pub(super) fn capacity_quota(json: &[u8]) -> Decoded {
    let Wire::<QuotaSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let selector = spec.selector.map_or(Some(Selector::default()), |selector| selector.parse());
    let selector = selector.ok_or_else(|| Malformed("expected a valid selector".into()))?;
    Ok((
        metadata.key(),
        Object::CapacityQuota(CapacityQuota { selector, limits: spec.limits.resources.parse()? }.into()),
    ))
}

/// A pod's limits are at least its requests, so a quota on limits bounds those too.
pub(super) fn resource_quota(json: &[u8]) -> Sifted {
    let Wire::<Scopes, Usage> { metadata, spec, status } = serde_json::from_slice(json)?;
    let (used, mut left) = (status.used.parse()?, BTreeMap::<Text, i64>::new());
    for (name, hard) in status.hard.parse()? {
        let resource = ["requests.", "limits.", "count/"].iter().find_map(|prefix| name.strip_prefix(prefix));
        let rest = hard - used.get(&name).unwrap_or(&0);
        left.entry(resource.unwrap_or(&name).into()).and_modify(|least| *least = rest.min(*least)).or_insert(rest);
    }
    let has_scopes = !spec.scopes.is_empty() || spec.scope_selector.is_some();
    Ok((!has_scopes).then(|| (metadata.key(), Object::ResourceQuota(ResourceQuota(left)))))
}

pub(super) fn pod_group(json: &[u8]) -> Decoded {
    let Wire::<GroupSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let group = PodGroup {
        uid: BatchId::new(metadata.uid.clone()),
        created: metadata.created(),
        min_count: spec.scheduling_policy.gang.map(|gang| gang.min_count),
        // It is a word in the alpha versions, and has one field for each mode from beta on.
        goes_whole: spec.disruption_mode == "PodGroup" || spec.disruption_mode.get("all").is_some(),
        is_unmodelled: !(spec.scheduling_constraints.topology.is_empty() && spec.resource_claims.is_empty())
            || spec.parent_composite_pod_group_name.is_some(),
    };
    Ok((metadata.key(), Object::PodGroup(group.into())))
}
