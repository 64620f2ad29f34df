//! A node group: what its machines look like, and how the cloud treats them.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use serde_json::{Value, json};

/// The label that names a node's group.
pub const GROUP_LABEL: &str = "pool";

/// What the cloud does when a group's target rises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Supply {
    /// Machines boot and join.
    Plenty,
    /// Machines boot and run, but never register a Node.
    NeverJoins,
    /// Machines are listed as creating, with an out-of-resources error.
    StockOut,
    /// The target rises and no machine appears.
    Unfilled,
}

/// A group's own settings, which replace the autoscaler's flags.
#[derive(Clone, Copy, Debug)]
pub struct GroupOptions {
    /// The utilisation below which a node may go.
    pub utilization_threshold: f64,
    /// How long a node must be unneeded.
    pub unneeded_time: Duration,
    /// How long an unready node must be unneeded.
    pub unready_time: Duration,
    /// How long a machine may take to join.
    pub max_provision_time: Duration,
}

/// A node group. Write `Group { min: 1, ..Group::new("a") }`.
#[derive(Clone, Debug)]
pub struct Group {
    /// Its id. Machines are named `NAME-1`, `NAME-2` and so on.
    pub name: String,
    /// The smallest size.
    pub min: i32,
    /// The largest size.
    pub max: i32,
    /// Allocatable cores of a machine.
    pub cores: u32,
    /// Nominal memory of a machine. Its Node has a little less.
    pub memory_gib: u32,
    /// Further resources, such as GPUs.
    pub extra_resources: Vec<(&'static str, u32)>,
    /// What Nodes advertise in place of those, such as slices of the GPUs.
    pub advertised_resources: Option<Vec<(&'static str, u32)>>,
    /// The zone label.
    pub zone: &'static str,
    /// Further labels.
    pub labels: Vec<(&'static str, &'static str)>,
    /// Keys of `NoSchedule` taints.
    pub taints: Vec<&'static str>,
    /// What a rise in the target brings.
    pub supply: Supply,
    /// From launch until the Node registers.
    pub boot_time: Duration,
    /// From an accepted delete until the machine is gone.
    pub linger_time: Duration,
    /// Whether listings give each machine's state.
    pub lists_states: bool,
    /// Whether deleting a machine that is already going lowers the target again.
    pub repeats_cut_again: bool,
    /// Whether the cloud offers a template node.
    pub has_template: bool,
    /// Settings of its own.
    pub options: Option<GroupOptions>,
}

impl Group {
    /// Zero to twenty machines of 4 cores and 16 GiB, which come and go in half a second.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            min: 0,
            max: 20,
            cores: 4,
            memory_gib: 16,
            extra_resources: Vec::new(),
            advertised_resources: None,
            zone: "zone-a",
            labels: Vec::new(),
            taints: Vec::new(),
            supply: Supply::Plenty,
            boot_time: Duration::from_millis(500),
            linger_time: Duration::from_millis(500),
            lists_states: true,
            repeats_cut_again: true,
            has_template: true,
            options: None,
        }
    }

    /// The Node that a machine of this group registers. Like a real one, it is not quite what the cloud declares: it
    /// has less memory, a disk, a device that pods may ask for, and labels of its own.
    pub fn registered_node(&self, name: &str) -> Value {
        let extra_resources = self.advertised_resources.as_ref().unwrap_or(&self.extra_resources).clone();
        let mut node = Self { extra_resources, ..self.clone() }.node(name);
        for (list, percent) in [("capacity", 97), ("allocatable", 94)] {
            let resources = &mut node["status"][list];
            resources["memory"] = format!("{}Mi", self.memory_gib * 1024 * percent / 100).into();
            resources["ephemeral-storage"] = format!("{percent}Gi").into();
            resources["lab.example.com/fuse"] = "20".into();
        }
        let serial = BuildHasherDefault::<DefaultHasher>::default().hash_one(name);
        node["metadata"]["labels"]["lab.example.com/machine"] = name.into();
        node["metadata"]["labels"]["lab.example.com/serial"] = format!("{serial:x}").into();
        node
    }

    /// A Node that is just what the cloud declares.
    pub fn node(&self, name: &str) -> Value {
        let taints: Vec<Value> = self.taints.iter().map(|key| json!({"key": key, "effect": "NoSchedule"})).collect();
        json!({
            "metadata": {"name": name, "labels": self.node_labels(name)},
            "spec": {"providerID": provider_id(name), "taints": taints},
            "status": {"capacity": self.resources(), "allocatable": self.resources()},
        })
    }

    pub(crate) fn node_labels(&self, name: &str) -> BTreeMap<String, String> {
        let standard = [
            ("kubernetes.io/hostname", name),
            ("kubernetes.io/os", "linux"),
            ("kubernetes.io/arch", "amd64"),
            ("topology.kubernetes.io/zone", self.zone),
            (GROUP_LABEL, &self.name),
        ];
        standard.iter().chain(&self.labels).map(|&(key, value)| (key.into(), value.into())).collect()
    }

    pub(super) fn resources(&self) -> BTreeMap<String, String> {
        let counted = [("cpu", self.cores), ("pods", 110)].into_iter().chain(self.extra_resources.iter().copied());
        let counted = counted.map(|(name, count)| (name.into(), count.to_string()));
        counted.chain([("memory".into(), format!("{}Gi", self.memory_gib))]).collect()
    }
}

/// The provider id of a machine.
pub fn provider_id(machine: &str) -> String {
    format!("lab://{machine}")
}

/// The machine that a provider id names. A malformed id gives a name that no machine has.
pub(super) fn machine_name(provider_id: &str) -> String {
    provider_id.strip_prefix("lab://").map_or_else(|| format!("<{provider_id}>"), String::from)
}
