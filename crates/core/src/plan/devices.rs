//! What a node's extended resources say of it, whatever their names.

use crate::model::{Node, Resources, Template, Text};
use crate::status::Gpu;

/// The resources of which one unit is a whole GPU. The others are slices, shares or megabytes.
const WHOLE_GPUS: [&str; 5] =
    ["nvidia.com/gpu", "habana.ai/gaudi", "gpu.intel.com/xe", "amd.com/gpu", "microsoft.com/directx"];
const ACCELERATOR_PREFIXES: [&str; 6] =
    ["nvidia.com/", "amd.com/", "habana.ai/", "microsoft.com/directx", "aws.amazon.com/neuron", "google.com/tpu"];
/// Network plugins count addresses and interfaces as extended resources, on nodes of every kind.
const NETWORK_PREFIXES: [&str; 2] = ["vpc.amazonaws.com/", "networking.gke.io"];

/// Every device among the resources.
pub(super) fn devices(resources: &Resources) -> impl Iterator<Item = &str> {
    resources.devices().filter(|name| !NETWORK_PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
}

pub(super) fn is_accelerator(name: &str) -> bool {
    name.contains("gpu") || is_known_accelerator(name)
}

fn is_known_accelerator(name: &str) -> bool {
    WHOLE_GPUS.contains(&name) || ACCELERATOR_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// The devices that a node is bought for: those of a known accelerator, or all if it has the provider's GPU label.
///
/// Any other GPU may be part of the processor.
pub(super) fn accelerators<'a>(node: &'a Node, gpu_label: Option<&'a Text>) -> impl Iterator<Item = &'a str> {
    devices(&node.allocatable).filter(move |name| is_known_accelerator(name) || is_labelled(node, gpu_label))
}

pub(super) fn is_labelled(node: &Node, gpu_label: Option<&Text>) -> bool {
    gpu_label.is_some_and(|label| node.labels.get(label).is_some())
}

/// Whether its accelerators are in ResourceSlices, or a label such as `cloud.google.com/gke-gpu-dra-driver` says so.
fn has_dra_driver(node: &Node) -> bool {
    node.published_accelerators > 0
        || node
            .labels
            .iter()
            .any(|(key, value)| value == "true" && key.split(['-', '.', '/']).any(|word| word == "dra"))
}

/// Whether the node has the provider's GPU label, and nothing to show for it yet.
pub(super) fn awaits_accelerator(node: &Node, gpu_label: Option<&Text>) -> bool {
    is_labelled(node, gpu_label) && devices(&node.allocatable).next().is_none() && !has_dra_driver(node)
}

/// Whether the node lacks a device of its template.
///
/// A provider knows the hardware and not how it is advertised, so another accelerator may stand in for a declared one.
pub(super) fn lacks_device(
    node: &Node,
    expected: &Template,
    declared: Option<&Template>,
    label: Option<&Text>,
) -> bool {
    let is_other_accelerator =
        |name: &str| (is_accelerator(name) || is_labelled(node, label)) && expected.allocatable.get(name) == 0;
    let has_stand_in = |device: &str| {
        declared.is_some_and(|declared| declared.allocatable.get(device) > 0)
            && (has_dra_driver(node) || devices(&node.allocatable).any(is_other_accelerator))
    };
    expected.allocatable.devices().any(|device| node.allocatable.get(device) == 0 && !has_stand_in(device))
}

/// How many GPUs the resources stand for. Slices and shares come from at least one.
pub(super) fn gpu_count(resources: &Resources) -> i64 {
    let whole = WHOLE_GPUS.iter().map(|name| resources.get(name)).fold(0, i64::saturating_add);
    whole.max(devices(resources).any(is_accelerator).into())
}

/// The same for a machine, which may advertise them both ways.
pub(super) fn gpus_of(allocatable: &Resources, published: u32) -> i64 {
    gpu_count(allocatable).max(published.into())
}

/// What a template says of GPUs, if anything.
pub(crate) fn gpu_of(template: &Template, gpu_label: Option<&Text>) -> Option<Gpu> {
    let model = gpu_label.and_then(|label| template.labels.get(label)).cloned();
    let rank = |name: &&str| (!WHOLE_GPUS.contains(name), !is_accelerator(name));
    let resource = devices(&template.allocatable).min_by_key(rank).filter(|it| is_accelerator(it) || model.is_some());
    (resource.is_some() || model.is_some()).then(|| Gpu { resource: resource.map(Text::from), model })
}
