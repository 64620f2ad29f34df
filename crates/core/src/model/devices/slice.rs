//! Devices as their drivers publish them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::model::{Node, NodeName, NodeTerm, Quantity, Shared, Taint, Text, Timestamp};

/// A driver with one of these words in its name serves what a node is bought for.
const ACCELERATOR_WORDS: [&str; 5] = ["gpu", "tpu", "neuron", "gaudi", "accelerator"];

/// A driver and the name of one of its pools.
pub type PoolKey = Shared<(Text, Text)>;

/// The value of a device's attribute.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "the variants are Kubernetes' own names")]
pub enum Attribute {
    Int(i64),
    Bool(bool),
    String(Text),
    Version(Text),
}

impl Attribute {
    /// Whether the API server would store it.
    pub fn is_valid(&self) -> bool {
        !matches!(self, Self::Version(text) if text.parse::<semver::Version>().is_err())
    }
}

/// How much a device has of something.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct DeviceCapacity {
    /// The whole.
    pub value: Quantity,
    /// How requests for a share are rounded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy: Option<Box<RequestPolicy>>,
}

/// The shares of a capacity that may be had.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct RequestPolicy {
    default: Option<Quantity>,
    valid_values: Vec<Quantity>,
    valid_range: Option<ValidRange>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
struct ValidRange {
    min: Quantity,
    max: Option<Quantity>,
    step: Option<Quantity>,
}

impl DeviceCapacity {
    /// What a request takes of it, unless the policy allows no share that large. One that names no amount takes all.
    pub(super) fn taken_by(&self, asked: Option<Quantity>) -> Option<Quantity> {
        let Some(policy) = &self.policy else { return asked.or(Some(self.value)) };
        let Some(asked) = asked else { return policy.default.or(Some(self.value)) };
        match &policy.valid_range {
            Some(ValidRange { min, max, step }) => {
                let step = step.map_or(1, |step| step.0.max(1)).unsigned_abs();
                let above = (asked.0 - min.0).max(0).unsigned_abs().next_multiple_of(step);
                Some(Quantity(min.0 + above.cast_signed())).filter(|taken| max.is_none_or(|max| *taken <= max))
            }
            None if policy.valid_values.is_empty() => Some(asked),
            None => policy.valid_values.iter().copied().find(|valid| asked <= *valid),
        }
    }
}

/// An amount of one counter, by which the partitions of a device exclude one another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counter {
    /// Its set.
    pub set: Text,
    /// Its name there.
    pub name: Text,
    /// How much there is, or is used.
    pub amount: Quantity,
}

/// One device. A name of an attribute or a capacity that has no domain is in its driver's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Device {
    /// Its name in its pool.
    pub name: Text,
    /// Its attributes, by name.
    pub attributes: Vec<(Text, Attribute)>,
    /// Its capacities, by name.
    pub capacity: Vec<(Text, DeviceCapacity)>,
    /// What it uses of its pool's counters.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<Counter>,
    /// `allowMultipleAllocations`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_shareable: bool,
    /// It has a field that bears on scheduling and that Ebbtide does not model.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unmodelled: bool,
    /// A claim that gets it is tied to the node that it was allocated for.
    #[serde(skip)]
    pub binds_to_node: bool,
    /// The taints that keep requests off it. They tell of one device's health, so no template has them.
    #[serde(skip)]
    pub taints: Vec<Taint>,
}

impl Device {
    /// The attribute with this name, which has a domain.
    pub(crate) fn attribute(&self, driver: &str, qualified: &str) -> Option<&Attribute> {
        let bare = qualified.strip_prefix(driver).and_then(|rest| rest.strip_prefix('/'));
        let found = self.attributes.iter().find(|(name, _)| name == qualified || Some(name.as_str()) == bare);
        found.map(|(_, value)| value)
    }
}

/// The nodes that can use a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// This one.
    Node(NodeName),
    /// Those that match one of these terms.
    Selected(Arc<[NodeTerm]>),
    /// Every node.
    All,
}

impl Reach {
    pub(crate) fn includes(&self, node: &Node) -> bool {
        match self {
            Self::Node(name) => *name == node.name,
            Self::Selected(terms) => terms.iter().any(|term| term.matches(node.name.as_str(), &node.labels)),
            Self::All => true,
        }
    }
}

/// A ResourceSlice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ResourceSlice {
    /// The pool that it is a part of.
    pub pool: PoolKey,
    /// Only the newest generation of a pool counts.
    pub generation: i64,
    /// How many slices that generation has.
    pub slice_count: usize,
    /// Its devices.
    pub devices: Vec<(Arc<Device>, Reach)>,
    /// The counters that it declares for its pool.
    pub counters: Vec<Counter>,
}

/// The devices of one pool, apart from any node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceSet {
    /// Their driver.
    pub driver: Text,
    /// The devices.
    pub devices: Vec<Arc<Device>>,
    /// The counters that they share.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counters: Vec<Counter>,
}

impl DeviceSet {
    /// So many devices that differ only in name.
    pub fn of_alike(driver: &str, device: &Device, count: u32) -> Self {
        let numbered = |at| Device { name: format!("device-{at}").into(), ..device.clone() }.into();
        Self { driver: driver.into(), devices: (0..count).map(numbered).collect(), counters: Vec::new() }
    }

    /// How many GPUs or the like it stands for. The partitions of one have a set of counters in common.
    pub(crate) fn accelerators(&self) -> u32 {
        if !self.driver.split(['.', '-']).any(|word| ACCELERATOR_WORDS.contains(&word)) {
            return 0;
        }
        let whole = self.devices.iter().filter(|device| device.counters.is_empty()).count();
        (whole + self.counters.chunk_by(|a, b| a.set == b.set).count()) as u32
    }
}

/// A DeviceClass.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DeviceClass {
    /// CEL expressions, all of which a device must satisfy.
    pub selectors: Vec<Text>,
    /// The extended resource that it serves.
    pub extended_resource: Option<Text>,
    /// When it was created. Of two classes for one resource, the newer serves it.
    pub created: Timestamp,
}

/// A DeviceTaintRule whose taint keeps requests off. What it leaves out matches everything.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are Kubernetes' own")]
pub struct DeviceTaintRule {
    pub driver: Option<Text>,
    pub pool: Option<Text>,
    pub device: Option<Text>,
    pub taint: Taint,
}

impl DeviceTaintRule {
    pub(super) fn covers(&self, (driver, pool): &(Text, Text), device: &Device) -> bool {
        let pairs = [(&self.driver, driver), (&self.pool, pool), (&self.device, &device.name)];
        pairs.into_iter().all(|(wanted, name)| wanted.as_ref().is_none_or(|wanted| wanted == name))
    }
}
