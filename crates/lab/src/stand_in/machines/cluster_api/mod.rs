//! Cluster API's objects, and the order in which each line of its releases picks victims.

mod manager;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::manager::CoreManager;
use super::world::name;
use super::{NAMESPACE, Platform, is_deleting, merge, replicas};
use crate::cloud::{GROUP_LABEL, Group};
use crate::stand_in::{Access, Class, Life};
use crate::{ControlPlane, Crd, Permission};

/// The name of the Cluster.
pub const CLUSTER: &str = "shop";
/// The annotation that puts a Machine first in its set's order.
pub const DELETE_MACHINE: &str = "cluster.x-k8s.io/delete-machine";
/// The annotation that stops an object's controller.
pub const PAUSED: &str = "cluster.x-k8s.io/paused";
/// The infrastructure provider's API version.
pub const INFRASTRUCTURE: &str = "infrastructure.cluster.x-k8s.io/v1alpha1";

const GROUP: &str = "cluster.x-k8s.io";
const INFRASTRUCTURE_GROUP: &str = "infrastructure.cluster.x-k8s.io";
const CONTROL_PLANE_GROUP: &str = "controlplane.cluster.x-k8s.io";
const KINDS: [&str; 5] = ["Cluster", "MachineDeployment", "MachineSet", "MachinePool", "Machine"];

/// A line of releases that choose Machines alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// v1.6.0: under `Oldest` and `Newest`, deleting, marked and unhealthy Machines all tie.
    V1_6,
    /// Through v1.8: under `Random`, marked and unhealthy Machines tie.
    V1_8,
    /// v1.9 to v1.14: a mark outranks everything but a deletion.
    V1_14,
}

/// The platform of `--cloud-provider=clusterapi`. The parameter only chooses the default.
#[derive(Clone, Copy, Debug)]
pub struct ClusterApi<const IS_OLD: bool = false> {
    /// `v1beta1` or `v1beta2`.
    pub version: &'static str,
    /// Whose order the stand-in controllers follow.
    pub release: Release,
    /// `Random`, `Oldest` or `Newest`.
    pub policy: &'static str,
    /// The groups that are MachineSets with no deployment.
    pub lone_sets: &'static [&'static str],
}

/// By default v1.8, which serves v1beta1, with group `a` a MachineSet.
pub type OldClusterApi = ClusterApi<true>;

impl<const IS_OLD: bool> Default for ClusterApi<IS_OLD> {
    fn default() -> Self {
        if IS_OLD {
            Self { version: "v1beta1", release: Release::V1_8, policy: "Random", lone_sets: &["a"] }
        } else {
            Self { version: "v1beta2", release: Release::V1_14, policy: "Random", lone_sets: &[] }
        }
    }
}

fn plural(kind: &str) -> String {
    kind.to_lowercase() + "s"
}

fn collection(api_version: &str, kind: &str) -> String {
    format!("/apis/{api_version}/namespaces/{NAMESPACE}/{}", plural(kind))
}

fn has_annotation(object: &Value, key: &str) -> bool {
    object["metadata"]["annotations"][key].is_string()
}

fn is_healthy(machine: &Value) -> bool {
    let status = &machine["status"];
    let is_bad =
        |it: &Value| it["status"] == "False" && (it["type"] == "NodeHealthy" || it["type"] == "HealthCheckSucceeded");
    status["nodeRef"].is_object() && !status["conditions"].as_array().into_iter().flatten().any(is_bad)
}

impl<const IS_OLD: bool> ClusterApi<IS_OLD> {
    /// Installs its kinds and the infrastructure provider's, and grants what upstream's chart does, and templates.
    pub async fn install(&self, plane: &ControlPlane) -> Result<()> {
        let versions: &[&str] = if self.is_v1beta1() { &["v1beta1"] } else { &["v1beta2", "v1beta1"] };
        plane
            .install_crds("cluster-api", &KINDS.map(|kind| Crd { group: GROUP, kind, versions, has_status: true }))
            .await?;
        let outside = [
            (INFRASTRUCTURE_GROUP, "LabMachineTemplate"),
            (INFRASTRUCTURE_GROUP, "LabMachine"),
            (CONTROL_PLANE_GROUP, "LabControlPlane"),
        ];
        plane
            .install_own_crds(&outside.map(|(group, kind)| Crd {
                group,
                kind,
                versions: &["v1alpha1"],
                has_status: false,
            }))
            .await?;
        for (group, kind) in outside {
            let contract = json!({"metadata": {"labels": {"cluster.x-k8s.io/v1beta2": "v1alpha1"}}});
            plane.api().patch(&definition_path(group, kind), contract).await?;
        }
        for kind in KINDS {
            // With no conversion webhook, storing in another version would drop the fields that it lacks.
            edit_definition(plane, kind, |spec| store_in(spec, self.version)).await?;
        }
        plane
            .grant(&[
                Permission::new(GROUP, "machinedeployments machinepools machines machinesets", "get list update watch"),
                Permission::new(INFRASTRUCTURE_GROUP, "labmachinetemplates", "list get watch"),
            ])
            .await
    }

    /// An empty group of any of the three kinds, with its collection's path. Its label `pool` is an annotation's.
    pub fn group(&self, kind: &str, group: &Group) -> (String, Value) {
        let mut labels = json!({"cluster.x-k8s.io/cluster-name": CLUSTER, "group": group.name});
        let selector = json!({"matchLabels": labels});
        if kind == "MachineDeployment" {
            labels["cluster.x-k8s.io/deployment-name"] = group.name.as_str().into();
        }
        let node_labels = [(GROUP_LABEL, group.name.as_str())].into_iter().chain(group.labels.iter().copied());
        let annotations = json!({
            "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size": group.min.to_string(),
            "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size": group.max.to_string(),
            "capacity.cluster-autoscaler.kubernetes.io/labels":
                node_labels.map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(","),
        });
        let machine = json!({
            "clusterName": CLUSTER,
            "bootstrap": {"dataSecretName": "bootstrap"},
            "infrastructureRef": self.reference(INFRASTRUCTURE_GROUP, "LabMachineTemplate", &group.name),
        });
        let mut spec = json!({"clusterName": CLUSTER, "replicas": 0, "template": {"metadata": {"labels": labels}, "spec": machine}});
        let particular = match kind {
            "MachinePool" => json!({}),
            _ if !self.is_v1beta1() => json!({"selector": selector, "deletion": {"order": self.policy}}),
            "MachineSet" => json!({"selector": selector, "deletePolicy": self.policy}),
            _ => json!({"selector": selector, "strategy": {"rollingUpdate": {"deletePolicy": self.policy}}}),
        };
        merge(&mut spec, particular);
        let metadata = json!({"name": group.name, "labels": labels, "annotations": annotations});
        let object = json!({"apiVersion": self.api_version(), "kind": kind, "metadata": metadata, "spec": spec});
        (collection(&self.api_version(), kind), object)
    }

    /// The infrastructure template that gives a group's capacity, with its collection's path.
    pub fn template(&self, group: &Group) -> (String, Value) {
        let template = json!({
            "apiVersion": INFRASTRUCTURE,
            "kind": "LabMachineTemplate",
            "metadata": {"name": group.name},
            "spec": {"template": {"spec": {"size": "large"}}},
            "status": {"capacity": {"cpu": group.cores, "memory": format!("{}Gi", group.memory_gib)}},
        });
        (collection(INFRASTRUCTURE, "LabMachineTemplate"), template)
    }

    fn is_v1beta1(&self) -> bool {
        self.version == "v1beta1"
    }

    fn reference(&self, group: &str, kind: &str, name: &str) -> Value {
        if self.is_v1beta1() {
            json!({"apiVersion": format!("{group}/v1alpha1"), "kind": kind, "name": name})
        } else {
            json!({"apiGroup": group, "kind": kind, "name": name})
        }
    }

    /// Lower goes first.
    fn rank(&self, machine: &Value) -> u8 {
        let [marked, unhealthy] = match (self.release, self.policy) {
            (Release::V1_6 | Release::V1_8, "Random") => [1, 1],
            (Release::V1_6, _) => [0, 0],
            _ => [1, 2],
        };
        match machine {
            _ if is_deleting(machine) => 0,
            _ if has_annotation(machine, DELETE_MACHINE) => marked,
            _ if !is_healthy(machine) => unhealthy,
            _ => 3,
        }
    }
}

fn definition_path(group: &str, kind: &str) -> String {
    format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{}.{group}", plural(kind))
}

fn store_in(definition_spec: &mut Value, stored: &str) {
    for version in definition_spec["versions"].as_array_mut().into_iter().flatten() {
        version["storage"] = (version["name"] == stored).into();
    }
}

async fn edit_definition(plane: &ControlPlane, kind: &str, edit: impl FnOnce(&mut Value)) -> Result<()> {
    let path = definition_path(GROUP, kind);
    let before = plane.api().get(&path).await?["spec"].take();
    let mut spec = before.clone();
    edit(&mut spec);
    if spec != before {
        plane.api().patch(&path, json!({"spec": spec})).await?;
    }
    Ok(())
}

impl<const IS_OLD: bool> Platform for ClusterApi<IS_OLD> {
    fn api_version(&self) -> String {
        format!("{GROUP}/{}", self.version)
    }

    fn objects(&self, group: &Group) -> Vec<(String, Value)> {
        let spec = json!({"controlPlaneRef": self.reference(CONTROL_PLANE_GROUP, "LabControlPlane", CLUSTER)});
        let cluster =
            json!({"apiVersion": self.api_version(), "kind": "Cluster", "metadata": {"name": CLUSTER}, "spec": spec});
        let kind = if self.lone_sets.contains(&group.name.as_str()) { "MachineSet" } else { "MachineDeployment" };
        vec![(collection(&self.api_version(), "Cluster"), cluster), self.template(group), self.group(kind, group)]
    }

    fn documents(&self) -> Vec<(String, Value)> {
        let versions = |names: &[&str]| {
            let versions: Vec<_> = names.iter().map(|name| json!({"version": name})).collect();
            json!({"preferredVersion": versions[0], "versions": versions})
        };
        let resources = |kinds: &[&str]| {
            let entries = |kind: &&str| ["/status", ""].map(|part| json!({"kind": kind, "name": plural(kind) + part}));
            json!({"resources": Value::from_iter(kinds.iter().flat_map(entries))})
        };
        vec![
            (format!("/apis/{GROUP}"), versions(&[self.version])),
            (format!("/apis/{}", self.api_version()), resources(&KINDS)),
            // Another provider has moved on to a newer version of the API group that they share.
            (format!("/apis/{INFRASTRUCTURE_GROUP}"), versions(&["v1beta2", "v1alpha1"])),
            (format!("/apis/{INFRASTRUCTURE_GROUP}/v1beta2"), resources(&["OtherMachineTemplate"])),
            (format!("/apis/{INFRASTRUCTURE}"), resources(&["LabMachine", "LabMachineTemplate"])),
        ]
    }

    fn access(&self, _groups: &[Group], kubeconfig: &Path) -> Access {
        let file = Some(kubeconfig.to_owned());
        Access { provider: "clusterapi", cloud_config: file.clone(), kubeconfig: file, ..Access::default() }
    }

    fn class_of_read(&self, plural: &str) -> Class {
        match plural {
            "labmachinetemplates" => Class::Describe,
            "clusters" => Class::Probe,
            _ => Class::Read,
        }
    }

    fn set_spec(&self, deployment: &Value) -> Value {
        let copied = ["clusterName", "selector", "template"].map(|field| (field, deployment["spec"][field].clone()));
        copied.into_iter().chain(self.is_v1beta1().then(|| ("deletePolicy", self.policy.into()))).collect()
    }

    fn is_counted(&self, _machine: &Value) -> bool {
        true
    }

    fn victims(&self, set: &Value, machines: Vec<Value>) -> Vec<Value> {
        let surplus =
            if has_annotation(set, PAUSED) { 0 } else { machines.len().saturating_sub(replicas(set) as usize) };
        let mut ranked: Vec<(i64, Value)> = (0..).zip(machines).collect();
        ranked.sort_by_key(|(birth, machine)| {
            let by_age = match (self.rank(machine), self.policy) {
                (3, "Oldest") => *birth,
                (3, "Newest") => -birth,
                _ => 0,
            };
            (self.rank(machine), by_age, name(machine).to_owned())
        });
        ranked.into_iter().take(surplus).map(|(_, machine)| machine).collect()
    }

    fn provider_id(&self, machine: &str) -> String {
        format!("lab:///zone/{machine}")
    }

    fn patches(&self, machine: &Value, life: Life) -> [Value; 2] {
        let failure = json!({"failureMessage": "the zone has no capacity"});
        match life {
            Life::Running => [json!({"spec": {"providerID": self.provider_id(name(machine))}}), Value::Null],
            Life::Failed if self.is_v1beta1() => [Value::Null, json!({"status": failure})],
            Life::Failed => [Value::Null, json!({"status": {"deprecated": {"v1beta1": failure}}})],
            _ => [Value::Null, json!({"status": {"phase": "Deleting"}})],
        }
    }

    fn status_with_node(&self, node: &str) -> Value {
        json!({"status": {"nodeRef": {"name": node}}})
    }
}
