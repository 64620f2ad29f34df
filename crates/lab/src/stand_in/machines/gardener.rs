//! Gardener's objects, and the order in which each line of machine-controller-manager's releases picks victims.

use std::path::Path;

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::world::name;
use super::{NAMESPACE, Platform, replicas};
use crate::Crd;
use crate::cloud::{GROUP_LABEL, Group};
use crate::stand_in::{Access, Class, Life};

const GROUP: &str = "machine.sapcloud.io";
const PRIORITY: &str = "machinepriority.machine.sapcloud.io";
const MARK_TIME: &str = "machine.sapcloud.io/marked-for-deletion-time";
/// From the first to go to the last. Any other phase goes before these.
const PHASES: [&str; 6] = ["Failed", "CrashLoopBackOff", "Unknown", "Pending", "Available", "Running"];

/// A line of releases that count and choose Machines alike.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Release {
    /// Up to v0.57.0: failed and terminating Machines are not counted.
    V55,
    /// v0.57.1 to v0.60.2: the same, and priority 1 deletes a Machine by itself.
    V58,
    /// v0.60.3: every Machine is counted.
    V60,
    /// From v0.62: terminating Machines are not counted, preserved ones go last, and mark times break ties.
    #[default]
    V62,
}

/// The platform of `--cloud-provider=mcm`. Each group is a MachineDeployment and a MachineClass of that name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gardener(pub Release);

const fn crd(kind: &'static str, has_status: bool) -> Crd {
    Crd { group: GROUP, kind, versions: &["v1alpha1"], has_status }
}

fn phase(machine: &Value) -> &str {
    machine["status"]["currentStatus"]["phase"].as_str().unwrap_or_default()
}

fn annotation<'a>(machine: &'a Value, key: &str) -> Option<&'a str> {
    machine["metadata"]["annotations"][key].as_str()
}

impl Gardener {
    /// Its kinds.
    pub const CRDS: [Crd; 4] =
        [crd("MachineClass", false), crd("MachineDeployment", true), crd("MachineSet", true), crd("Machine", true)];

    /// A MachineClass for a group's machines.
    pub fn class(&self, name: &str, group: &Group) -> Value {
        let capacity = json!({"cpu": group.cores, "memory": format!("{}Gi", group.memory_gib), "gpu": "0"});
        json!({
            "apiVersion": self.api_version(),
            "kind": "MachineClass",
            "metadata": {"name": name},
            "provider": "lab",
            "providerSpec": {},
            "nodeTemplate": {"capacity": capacity, "instanceType": "lab.large", "region": "lab", "zone": group.zone},
        })
    }

    fn is_preserved(&self, machine: &Value) -> bool {
        let expiry = machine["status"]["currentStatus"]["preserveExpiryTime"].as_str().and_then(|it| it.parse().ok());
        self.0 == Release::V62 && expiry > Some(Timestamp::now())
    }

    fn goes_regardless(&self, machine: &Value) -> bool {
        (phase(machine) == "Failed" && !self.is_preserved(machine))
            || (self.0 == Release::V58 && annotation(machine, PRIORITY) == Some("1"))
    }

    fn rank(&self, machine: &Value) -> impl Ord + use<> {
        let priority = annotation(machine, PRIORITY).and_then(|text| text.parse().ok()).unwrap_or(3i64);
        let marked_at = annotation(machine, MARK_TIME).filter(|_| self.0 == Release::V62).map(String::from);
        let phase = PHASES.iter().position(|known| *known == phase(machine));
        (self.is_preserved(machine), priority, marked_at.is_none(), marked_at, phase)
    }
}

impl Platform for Gardener {
    fn api_version(&self) -> String {
        format!("{GROUP}/v1alpha1")
    }

    fn objects(&self, group: &Group) -> Vec<(String, Value)> {
        let mut labels = Value::from_iter(group.labels.iter().copied());
        labels[GROUP_LABEL] = group.name.as_str().into();
        let taints = Value::from_iter(group.taints.iter().map(|key| json!({"key": key, "effect": "NoSchedule"})));
        let machine = json!({
            "class": {"kind": "MachineClass", "name": group.name},
            "nodeTemplate": {"metadata": {"labels": labels}, "spec": {"taints": taints}},
        });
        let deployment = json!({
            "apiVersion": self.api_version(),
            "kind": "MachineDeployment",
            "metadata": {"name": group.name},
            "spec": {
                "selector": {"matchLabels": {"name": group.name}},
                "strategy": {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}},
                "template": {"metadata": {"labels": {"name": group.name}}, "spec": machine},
            },
        });
        let collection = |plural| format!("/apis/{}/namespaces/{NAMESPACE}/{plural}", self.api_version());
        vec![
            (collection("machineclasses"), self.class(&group.name, group)),
            (collection("machinedeployments"), deployment),
        ]
    }

    fn access(&self, groups: &[Group], kubeconfig: &Path) -> Access {
        let file = kubeconfig.display().to_string();
        let env = [("CONTROL_NAMESPACE", NAMESPACE), ("CONTROL_KUBECONFIG", &file), ("TARGET_KUBECONFIG", &file)];
        Access {
            provider: "mcm",
            nodes: groups
                .iter()
                .map(|group| format!("{}:{}:{NAMESPACE}.{}", group.min, group.max, group.name))
                .collect(),
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
            ..Access::default()
        }
    }

    fn class_of_read(&self, plural: &str) -> Class {
        match plural {
            "machineclasses" => Class::Describe,
            "deployments" => Class::Probe,
            _ => Class::Read,
        }
    }

    fn set_spec(&self, deployment: &Value) -> Value {
        json!({"selector": deployment["spec"]["selector"], "template": deployment["spec"]["template"]})
    }

    fn is_counted(&self, machine: &Value) -> bool {
        match self.0 {
            Release::V55 | Release::V58 => phase(machine) != "Terminating" && !self.goes_regardless(machine),
            Release::V60 => true,
            Release::V62 => phase(machine) != "Terminating",
        }
    }

    fn victims(&self, set: &Value, machines: Vec<Value>) -> Vec<Value> {
        let mut counted: Vec<&Value> = machines.iter().filter(|machine| self.is_counted(machine)).collect();
        counted.sort_by_key(|machine| self.rank(machine));
        counted.truncate(counted.len().saturating_sub(replicas(set) as usize));
        machines.iter().filter(|machine| counted.contains(machine) || self.goes_regardless(machine)).cloned().collect()
    }

    fn provider_id(&self, machine: &str) -> String {
        format!("lab:///zone/{machine}")
    }

    fn patches(&self, machine: &Value, life: Life) -> [Value; 2] {
        let status =
            |phase, operation| json!({"status": {"currentStatus": {"phase": phase}, "lastOperation": operation}});
        match life {
            Life::Running => {
                // As on AWS, the Machine's provider id has the region where its Node's has the zone.
                let spec = json!({"providerID": format!("lab:///region/{}", name(machine))});
                let priority = annotation(machine, PRIORITY).unwrap_or("3");
                let metadata = json!({"labels": {"node": name(machine)}, "annotations": {PRIORITY: priority}});
                let operation = json!({"type": "Create", "state": "Processing"});
                [json!({"metadata": metadata, "spec": spec}), status("Pending", operation)]
            }
            Life::Failed => {
                let (code, description) = ("ResourceExhausted", "the zone has no capacity");
                let operation =
                    json!({"type": "Create", "state": "Failed", "errorCode": code, "description": description});
                [Value::Null, status("CrashLoopBackOff", operation)]
            }
            _ => [Value::Null, status("Terminating", json!({"type": "Delete", "state": "Processing"}))],
        }
    }

    fn status_with_node(&self, _node: &str) -> Value {
        json!({"status": {"currentStatus": {"phase": "Running"}, "lastOperation": {"state": "Successful"}}})
    }
}
