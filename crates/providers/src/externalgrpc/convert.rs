//! Between the protocol's messages and the model.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use ebbtide_core::model::{
    GroupId, GroupOptions, GroupReading, GroupSpec, Labels, LaunchError, MachineId, MachineState, Resources, Taint,
    TaintEffect, Template,
};
use ebbtide_core::protocol::{CloudError, RemovalTarget};

use super::wire;
use crate::Answer;

const FAKE_NODE_REASON: &str = "k8s.io/cluster-autoscaler/fake-node-reason";
const HOUR: Duration = Duration::from_secs(3600);

pub fn id(group: &GroupId) -> wire::GroupRequest {
    wire::GroupRequest { id: group.to_string() }
}

pub fn group(wire::NodeGroup { id, min_size, max_size }: wire::NodeGroup) -> Answer<GroupSpec> {
    match (u32::try_from(min_size), u32::try_from(max_size)) {
        (Ok(min), Ok(max)) if min <= max && !id.is_empty() => Ok(GroupSpec { id: GroupId::new(id), min, max }),
        _ => Err(CloudError::Unknown(format!(
            "NodeGroups lists {id:?} with sizes {min_size} to {max_size}: a group needs an id, and 0 <= minSize <= maxSize"
        ))),
    }
}

pub fn reading(wire::TargetSize { target_size }: wire::TargetSize, listed: wire::Instances) -> Answer<GroupReading> {
    let negative = |_| CloudError::Unknown(format!("NodeGroupTargetSize gives the negative size {target_size}"));
    let named = listed.instances.into_iter().filter(|instance| !instance.id.is_empty());
    Ok(GroupReading {
        target: target_size.try_into().map_err(negative)?,
        members: named
            .map(|instance| (MachineId::new(instance.id), state(instance.status.unwrap_or_default())))
            .collect(),
        ..GroupReading::default()
    })
}

fn state(status: wire::InstanceStatus) -> MachineState {
    match (status.state, status.error.filter(|error| !error.code.is_empty())) {
        (wire::CREATING, Some(error)) => {
            MachineState::Failed(LaunchError { code: error.code.into(), message: error.message })
        }
        (wire::CREATING, None) => MachineState::Creating,
        (wire::DELETING, _) => MachineState::Deleting,
        _ => MachineState::Running,
    }
}

pub fn template(node: wire::Node) -> Answer<Template> {
    let status = node.status.unwrap_or_default();
    let capacity = resources(&status.capacity)?;
    let labels = node.metadata.unwrap_or_default().labels.into_iter();
    Ok(Template {
        // Claudie sends its keys as escaped for a JSON patch. No valid key has a tilde.
        labels: labels.map(|(key, value)| (key.replace("~1", "/"), value)).collect(),
        taints: node.spec.unwrap_or_default().taints.into_iter().map(taint).collect::<Answer<_>>()?,
        // The API server does the same for a Node that states none.
        allocatable: if status.allocatable.is_empty() { capacity.clone() } else { resources(&status.allocatable)? },
        capacity,
        ..Template::default()
    })
}

fn resources(list: &BTreeMap<String, wire::Quantity>) -> Answer<Resources> {
    Resources::parse(list.iter().map(|(name, quantity)| (name, &quantity.text)))
        .map_err(|error| CloudError::Unknown(format!("in the group's template, {error}")))
}

fn taint(wire::Taint { key, value, effect }: wire::Taint) -> Answer<Taint> {
    let effect = match effect.as_str() {
        "NoSchedule" => TaintEffect::NoSchedule,
        "PreferNoSchedule" => TaintEffect::PreferNoSchedule,
        "NoExecute" => TaintEffect::NoExecute,
        _ => {
            return Err(CloudError::Unknown(format!(
                "in the group's template, taint {key:?} has the unknown effect {effect:?}"
            )));
        }
    };
    Ok(Taint::new(key, value, effect))
}

fn seconds(duration: Duration) -> Option<wire::Seconds> {
    Some(wire::Seconds {
        seconds: duration.as_secs().try_into().ok()?,
        nanos: duration.subsec_nanos().try_into().ok()?,
    })
}

/// Both generations' fields are filled: old servers crash without theirs.
pub fn wire_options(options: GroupOptions) -> wire::Options {
    let nanoseconds =
        |duration: Duration| Some(wire::Nanoseconds { count: duration.as_nanos().try_into().unwrap_or(i64::MAX) });
    wire::Options {
        utilization_threshold: options.utilization_threshold,
        gpu_utilization_threshold: options.gpu_utilization_threshold,
        old_unneeded_time: nanoseconds(options.unneeded_time),
        old_unready_time: nanoseconds(options.unready_time),
        old_max_provision_time: nanoseconds(options.max_provision_time),
        zero_or_max: options.all_or_nothing,
        ignore_daemon_utilization: options.ignore_daemon_utilization,
        unneeded_time: seconds(options.unneeded_time),
        unready_time: seconds(options.unready_time),
        max_provision_time: seconds(options.max_provision_time),
    }
}

pub fn options(own: wire::Options, defaults: GroupOptions) -> Answer<GroupOptions> {
    // An old server has no way to state the two switches, so its silence leaves them as they are.
    let is_old = own.unneeded_time.or(own.unready_time).or(own.max_provision_time).is_none()
        && own.old_unneeded_time.or(own.old_unready_time).or(own.old_max_provision_time).is_some();
    Ok(GroupOptions {
        utilization_threshold: threshold(own.utilization_threshold)?,
        gpu_utilization_threshold: threshold(own.gpu_utilization_threshold)?,
        unneeded_time: duration(own.unneeded_time, own.old_unneeded_time, defaults.unneeded_time)?,
        unready_time: duration(own.unready_time, own.old_unready_time, defaults.unready_time)?,
        max_provision_time: duration(own.max_provision_time, own.old_max_provision_time, defaults.max_provision_time)?,
        ignore_daemon_utilization: own.ignore_daemon_utilization || (is_old && defaults.ignore_daemon_utilization),
        all_or_nothing: own.zero_or_max || (is_old && defaults.all_or_nothing),
        max_startup_time: defaults.max_startup_time,
    })
}

fn threshold(share: f64) -> Answer<f64> {
    let is_valid = share.is_finite() && share >= 0.0;
    is_valid
        .then_some(share)
        .ok_or_else(|| CloudError::Unknown(format!("NodeGroupGetOptions gives the threshold {share}")))
}

/// A duration that is missing must not read as zero, which would mean removal at once.
fn duration(new: Option<wire::Seconds>, old: Option<wire::Nanoseconds>, default: Duration) -> Answer<Duration> {
    let nanos = match (new, old) {
        (Some(new), _) => new.seconds.saturating_mul(1_000_000_000).saturating_add(new.nanos.into()),
        (None, Some(old)) => old.count,
        (None, None) => return Ok(default),
    };
    let negative = |_| CloudError::Unknown("NodeGroupGetOptions gives a negative duration".into());
    nanos.try_into().map(Duration::from_nanos).map_err(negative)
}

fn strings(labels: &Labels) -> BTreeMap<String, String> {
    labels.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect()
}

/// Asks for the price of one such machine over the next hour.
pub fn price_request(group: &GroupId, template: &Template, now: SystemTime) -> wire::PriceRequest {
    let since_epoch = now.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let (start, end) = (seconds(since_epoch), seconds(since_epoch + HOUR));
    let node = wire::ExternalNode {
        name: format!("template-node-for-{group}"),
        labels: strings(&template.labels),
        ..Default::default()
    };
    wire::PriceRequest { node: Some(node), old_start: start, old_end: end, start, end }
}

/// A machine with no Node is sent as upstream sends it: under its id, with an annotation that says why.
pub fn doomed_node(target: &RemovalTarget) -> wire::ExternalNode {
    let provider_id = target.machine.to_string();
    let Some(node) = &target.node else {
        let reason = if target.launch_failed { "create-error" } else { "unregistered" };
        let annotations = [(FAKE_NODE_REASON.into(), reason.into())].into();
        return wire::ExternalNode { name: provider_id.clone(), provider_id, labels: BTreeMap::new(), annotations };
    };
    let (labels, annotations) = (strings(&node.labels), strings(&node.annotations));
    wire::ExternalNode { provider_id, name: node.reference.name.to_string(), labels, annotations }
}
