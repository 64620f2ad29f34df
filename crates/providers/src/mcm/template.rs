//! A group's template and options, from its MachineDeployment and MachineClass.

use ebbtide_core::model::{GroupOptions, Resources, Template};
use serde_json::Value;

use crate::machines::Object;
use crate::shared::{Blueprint, GPU, parse_taint, with_options};

pub const POOL_LABEL: &str = "worker.gardener.cloud/pool";
pub const NODE_LABELS: &str = "/spec/template/spec/nodeTemplate/metadata/labels";
const INSTANCE_TYPE_LABEL: &str = "node.kubernetes.io/instance-type";
const OPTION_PREFIX: &str = "autoscaler.gardener.cloud/";
const OPTIONS: [&str; 5] = [
    "scale-down-utilization-threshold",
    "scale-down-gpu-utilization-threshold",
    "scale-down-unneeded-time",
    "scale-down-unready-time",
    "max-node-provision-time",
];

/// An error says what is wrong with the class.
pub fn template(deployment: &Object, class: &Object) -> Result<Template, String> {
    if class.at("/nodeTemplate").is_null() {
        return Err("it has no nodeTemplate".into());
    }
    let field =
        |name: &str| class.text(&format!("/nodeTemplate/{name}")).ok_or(format!("nodeTemplate.{name} is missing"));
    let blueprint = Blueprint {
        instance_type: field("instanceType")?,
        region: field("region")?,
        zone: field("zone")?,
        arch: field("architecture").unwrap_or("amd64"),
        os: "linux",
        ..Blueprint::default()
    };
    // Gardener runs kube-proxy as a DaemonSet, and those are counted already.
    let mut template = Template { overhead: Resources::default(), ..blueprint.template() };
    for list in ["capacity", "virtualCapacity"] {
        let amounts = resources(class.at(&format!("/nodeTemplate/{list}")));
        for (name, amount) in amounts.map_err(|error| format!("nodeTemplate.{list}: {error}"))?.iter() {
            if amount > 0 {
                template.capacity.set(if name == "gpu" { GPU } else { name }, amount);
            }
        }
    }
    if template.capacity.cpu_millis == 0 || template.capacity.memory_bytes == 0 {
        return Err("nodeTemplate.capacity lacks cpu or memory".into());
    }
    template.allocatable = template.capacity.clone();
    for (key, value) in deployment.pairs(NODE_LABELS) {
        if template.labels.get(key).is_none() {
            template.labels.insert(key, value);
        }
    }
    for taint in deployment.items("/spec/template/spec/nodeTemplate/spec/taints") {
        let [key, value, effect] = ["key", "value", "effect"].map(|part| taint[part].as_str().unwrap_or_default());
        template.taints.extend(parse_taint(&format!("{key}={value}:{effect}")));
    }
    Ok(template)
}

/// A class tells nothing of what the kubelet reserves, or of the disk. A Node of the same pool in another zone does.
pub fn borrow_allocatable(template: &mut Template, nodes: &[Object]) {
    let is_alike = |node: &&Object| {
        let is_ready = |condition: &Value| condition["type"] == "Ready" && condition["status"] == "True";
        let agrees = |key| template.labels.get(key).is_some_and(|value| node.label(key) == Some(value));
        agrees(POOL_LABEL) && agrees(INSTANCE_TYPE_LABEL) && node.items("/status/conditions").iter().any(is_ready)
    };
    let live = nodes.iter().filter(is_alike).find_map(|node| resources(node.at("/status/allocatable")).ok());
    // A device that the Node has yet to advertise keeps the class's count.
    for (name, amount) in live.iter().flat_map(Resources::iter).filter(|(_, amount)| *amount > 0) {
        template.allocatable.set(name, amount);
    }
}

/// A quantity may be written as a number.
fn resources(list: &Value) -> Result<Resources, String> {
    let entries = list.as_object().into_iter().flatten();
    let texts = entries.map(|(name, amount)| (name, amount.as_str().map_or_else(|| amount.to_string(), String::from)));
    Resources::parse(texts).map_err(|error| error.to_string())
}

/// An annotation that cannot be read keeps its default, and is passed to `reject`.
pub fn options(deployment: &Object, defaults: GroupOptions, mut reject: impl FnMut(&str, &str)) -> GroupOptions {
    OPTIONS.iter().fold(defaults, |options, name| {
        let key = format!("{OPTION_PREFIX}{name}");
        let upstream_name = name.replace('-', "");
        let own = deployment.annotation(&key).map(|value| (upstream_name.as_str(), value));
        with_options(options, own, |_, value| reject(&key, value))
    })
}
