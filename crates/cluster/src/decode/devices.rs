//! The kinds of dynamic resource allocation.

use std::collections::BTreeMap;

use ebbtide_core::model::{
    Allocation, Attribute, ClaimSpec, Counter, Device, DeviceCapacity, DeviceClaim, DeviceClass, DeviceConstraint,
    DeviceRequest, DeviceTaintRule, Grant, NodeName, Object, ObjectKey, PodRef, PodUid, PoolKey, Quantity, Reach,
    RequestPolicy, ResourceSlice, Taint, TaintEffect, Text,
};

use super::meta::{Meta, Skip, Wire};
use super::needs::WireToleration;
use super::selector::NodeSelector;
use super::{Decoded, Sifted, mirror, present};

mirror! {
    struct SliceSpec {
        driver: Text,
        pool: Pool,
        node_name: Text,
        node_selector: Option<NodeSelector>,
        per_device_node_selection: bool,
        devices: Option<Vec<WireDevice>>,
        shared_counters: Vec<CounterSet>,
    }

    struct Pool {
        name: Text,
        generation: i64,
        resource_slice_count: usize,
    }

    struct WireDevice {
        name: Text,
        attributes: BTreeMap<Text, WireAttribute>,
        capacity: BTreeMap<Text, Amount>,
        consumes_counters: Vec<CounterSet>,
        node_name: Text,
        node_selector: Option<NodeSelector>,
        taints: Vec<WireTaint>,
        binds_to_node: bool,
        allow_multiple_allocations: bool,
        #[serde(alias = "nodeAllocatableResourceMappings")]
        node_allocatable_resources: Option<Skip>,
    }

    struct WireAttribute {
        int: Option<i64>,
        bool: Option<bool>,
        string: Option<Text>,
        version: Option<Text>,
    }

    struct Amount {
        value: Quantity,
        request_policy: Option<Box<RequestPolicy>>,
    }

    struct CounterSet {
        #[serde(alias = "counterSet")]
        name: Text,
        counters: BTreeMap<Text, Amount>,
    }

    struct WireTaint {
        key: Text,
        value: Text,
        effect: Text,
    }

    struct ClassSpec {
        selectors: Vec<WireSelector>,
        extended_resource_name: Text,
    }

    struct WireSelector {
        cel: Cel,
    }

    struct Cel {
        expression: Text,
    }

    struct RuleSpec {
        device_selector: Option<RuleSelector>,
        taint: WireTaint,
    }

    struct RuleSelector {
        driver: Option<Text>,
        pool: Option<Text>,
        device: Option<Text>,
    }

    struct TemplateSpec {
        spec: WireClaimSpec,
    }

    struct WireClaimSpec {
        devices: Devices,
    }

    struct Devices {
        requests: Option<Vec<Request>>,
        constraints: Vec<Constraint>,
    }

    struct Request {
        name: Text,
        exactly: Option<Alternative>,
        first_available: Vec<Alternative>,
    }

    struct Alternative {
        name: Text,
        device_class_name: Text,
        selectors: Vec<WireSelector>,
        allocation_mode: Text,
        count: Option<u32>,
        admin_access: bool,
        tolerations: Vec<WireToleration>,
        capacity: CapacityRequests,
    }

    struct CapacityRequests {
        requests: BTreeMap<Text, Quantity>,
    }

    struct Constraint {
        requests: Vec<Text>,
        match_attribute: Option<Text>,
        distinct_attribute: Option<Text>,
    }

    struct ClaimStatus {
        allocation: Option<WireAllocation>,
        reserved_for: Vec<Consumer>,
    }

    struct WireAllocation {
        devices: Results,
        node_selector: Option<NodeSelector>,
    }

    struct Results {
        results: Vec<WireResult>,
    }

    struct WireResult {
        driver: Text,
        pool: Text,
        device: Text,
        admin_access: bool,
        #[serde(rename = "shareID")]
        share_id: Option<Skip>,
        consumed_capacity: BTreeMap<Text, Quantity>,
    }

    struct Consumer {
        resource: Text,
        name: Text,
        uid: Text,
    }

    struct ClaimNotes {
        #[serde(rename = "resource.kubernetes.io/pod-claim-name")]
        entry: Text,
    }
}

fn reach(node_name: &Text, selector: Option<&NodeSelector>) -> Reach {
    match (present(node_name.clone()), selector) {
        (Some(name), _) => Reach::Node(NodeName::new(name)),
        (None, Some(selector)) => Reach::Selected(selector.terms().into()),
        (None, None) => Reach::All,
    }
}

fn counters(sets: Vec<CounterSet>) -> Vec<Counter> {
    let each = |CounterSet { name: set, counters }| {
        counters.into_iter().map(move |(name, amount): (_, Amount)| Counter {
            set: set.clone(),
            name,
            amount: amount.value,
        })
    };
    sets.into_iter().flat_map(each).collect()
}

impl WireTaint {
    /// Any other effect is only for people to read.
    fn parse(self) -> Option<Taint> {
        let effect = match self.effect.as_str() {
            "NoSchedule" => TaintEffect::NoSchedule,
            "NoExecute" => TaintEffect::NoExecute,
            _ => return None,
        };
        Some(Taint::new(self.key, self.value, effect))
    }
}

impl WireDevice {
    fn parse(self) -> Device {
        let attribute = |(name, it): (Text, WireAttribute)| {
            let number = it.int.map(Attribute::Int).or(it.bool.map(Attribute::Bool));
            Some((name, number.or(it.string.map(Attribute::String)).or(it.version.map(Attribute::Version))?))
        };
        let (stated, capacity) = (self.attributes.len(), |(name, it): (_, Amount)| {
            (name, DeviceCapacity { value: it.value, policy: it.request_policy })
        });
        let mut attributes = Vec::with_capacity(stated);
        attributes.extend(self.attributes.into_iter().filter_map(attribute));
        Device {
            name: self.name,
            is_unmodelled: attributes.len() < stated || self.node_allocatable_resources.is_some(),
            attributes,
            capacity: self.capacity.into_iter().map(capacity).collect(),
            counters: counters(self.consumes_counters),
            is_shareable: self.allow_multiple_allocations,
            binds_to_node: self.binds_to_node,
            taints: self.taints.into_iter().filter_map(WireTaint::parse).collect(),
        }
    }
}

pub(super) fn slice(json: &[u8]) -> Decoded {
    let Wire::<SliceSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let shared = (!spec.per_device_node_selection).then(|| reach(&spec.node_name, spec.node_selector.as_ref()));
    let device = |device: WireDevice| {
        let reach = shared.clone().unwrap_or_else(|| reach(&device.node_name, device.node_selector.as_ref()));
        (device.parse().into(), reach)
    };
    let slice = ResourceSlice {
        pool: PoolKey::new((spec.driver, spec.pool.name)),
        generation: spec.pool.generation,
        slice_count: spec.pool.resource_slice_count,
        devices: spec.devices.into_iter().flatten().map(device).collect(),
        counters: counters(spec.shared_counters),
    };
    Ok((metadata.key(), Object::ResourceSlice(slice.into())))
}

/// A selector of another kind has no expression, and so counts as one that is not modelled.
fn expressions(selectors: Vec<WireSelector>) -> Vec<Text> {
    selectors.into_iter().map(|selector| selector.cel.expression).collect()
}

pub(super) fn class(json: &[u8]) -> Decoded {
    let Wire::<ClassSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let extended_resource = present(spec.extended_resource_name);
    let class = DeviceClass { selectors: expressions(spec.selectors), extended_resource, created: metadata.created() };
    Ok((metadata.key(), Object::DeviceClass(class.into())))
}

/// A rule with no selector taints nothing.
pub(super) fn taint_rule(json: &[u8]) -> Sifted {
    let Wire::<RuleSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let rule = |(RuleSelector { driver, pool, device }, taint)| DeviceTaintRule { driver, pool, device, taint };
    Ok(spec
        .device_selector
        .zip(spec.taint.parse())
        .map(|it| (metadata.key(), Object::DeviceTaintRule(rule(it).into()))))
}

impl Alternative {
    fn parse(self, name: Text) -> Option<DeviceRequest> {
        let count = match self.allocation_mode.as_str() {
            "" | "ExactCount" => Some(self.count.unwrap_or(1)),
            "All" => None,
            _ => return None,
        };
        Some(DeviceRequest {
            name,
            class: self.device_class_name,
            selectors: expressions(self.selectors),
            count,
            is_admin: self.admin_access,
            tolerations: self.tolerations.iter().map(WireToleration::parse).collect::<Option<_>>()?,
            capacity: self.capacity.requests.into_iter().collect(),
        })
    }
}

impl WireClaimSpec {
    fn parse(self) -> ClaimSpec {
        let request = |Request { name, exactly, first_available }| {
            let alternative = |it: Alternative| {
                let name = format!("{name}/{}", it.name).into();
                it.parse(name)
            };
            let all: Option<Vec<_>> = exactly
                .map(|it| it.parse(name.clone()))
                .into_iter()
                .chain(first_available.into_iter().map(alternative))
                .collect();
            all.filter(|all| !all.is_empty())
        };
        let constraint = |Constraint { requests, match_attribute, distinct_attribute }| {
            let is_distinct = match_attribute.is_none();
            Some(DeviceConstraint { attribute: match_attribute.or(distinct_attribute)?, requests, is_distinct })
        };
        let requests: Option<_> = self.devices.requests.into_iter().flatten().map(request).collect();
        match requests.zip(self.devices.constraints.into_iter().map(constraint).collect()) {
            Some((requests, constraints)) => ClaimSpec { requests, constraints, is_unmodelled: false },
            None => ClaimSpec { is_unmodelled: true, ..ClaimSpec::default() },
        }
    }
}

pub(super) fn claim_template(json: &[u8]) -> Decoded {
    let Wire::<TemplateSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    Ok((metadata.key(), Object::ClaimTemplate(spec.spec.parse().into())))
}

pub(super) fn claim(json: &[u8]) -> Decoded {
    let Wire::<WireClaimSpec, ClaimStatus, ClaimNotes> { metadata, spec, status } = serde_json::from_slice(json)?;
    let grant = |it: WireResult| Grant {
        pool: PoolKey::new((it.driver, it.pool)),
        device: it.device,
        share: it.share_id.map(|_| it.consumed_capacity.into_iter().collect()),
    };
    let allocation = |it: WireAllocation| Allocation {
        grants: it.devices.results.into_iter().filter(|result| !result.admin_access).map(grant).collect(),
        reach: reach(&Text::default(), it.node_selector.as_ref()),
    };
    let owner = metadata.owner_references.iter().find(|it| it.controller && it.kind == "Pod");
    let claim = DeviceClaim {
        spec: spec.parse().into(),
        made_for: owner.map(|it| (pod(&metadata, &it.name, &it.uid), metadata.annotations.entry.clone())),
        allocation: status.allocation.map(allocation),
        reserved_for: status
            .reserved_for
            .iter()
            .map(|it| (it.resource == "pods").then(|| pod(&metadata, &it.name, &it.uid)))
            .collect(),
        is_deleting: metadata.deletion_timestamp.is_some(),
    };
    Ok((metadata.key(), Object::DeviceClaim(claim.into())))
}

fn pod(claim: &Meta<ClaimNotes>, name: &Text, uid: &Text) -> PodRef {
    PodRef { key: ObjectKey::new(claim.namespace.clone(), name.clone()), uid: PodUid::new(uid.clone()) }
}
