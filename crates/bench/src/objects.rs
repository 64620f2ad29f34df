//! Pods, Nodes and groups like a production cluster's.

use std::time::Duration;

use ebbtide_lab::cloud::Group;
use serde_json::{Map, Value, json};

pub const PODS_PER_NODE: usize = 30;
pub const REPLICAS: usize = 50;
/// The groups that have nodes to begin with.
pub const GROUPS: usize = 20;
pub const LONG_AGO: &str = "2026-01-01T00:00:00Z";
const PROXY_MILLIS: u32 = 10;

/// Its machines never come, so that every purchase stays in view.
pub fn group(index: usize) -> Group {
    let (cores, gib_per_core) = if index < GROUPS { (16, 4) } else { (8 << (index % 4), 2 << (index / 4 % 3)) };
    Group {
        max: 20_000,
        cores,
        memory_gib: cores * gib_per_core,
        zone: ["zone-a", "zone-b", "zone-c"][index % 3],
        boot_time: Duration::MAX,
        ..Group::new(&format!("group-{index}"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Rule {
    Anywhere,
    Apart,
    SpreadOverZones,
    SpreadOverHosts,
    HostPort,
}

/// How an app is labelled and laid out, which decides how many kinds of pod a cluster has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Style {
    /// Its replicas are alike.
    Deployment,
    /// It has a namespace of its own, and the same labels as every other tenant's.
    Tenant,
    /// Its selector begins with a label that every release has.
    Helm,
    /// Each pod has labels of its own.
    StatefulSet,
    /// The same, and a zonal volume.
    Volumes,
}

/// What the replicas of an app ask for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Shape {
    pub cpu_millis: u32,
    pub memory_mib: u32,
    pub rule: Rule,
    pub style: Style,
}

impl Shape {
    /// Two of these never share a node of 16 cores, and one fits on no node that is in use.
    pub const NEEDS_A_NODE: Self = Self::plain(9000);

    /// It fits on no node that is in use, however thinly.
    pub const FILLS_A_NODE: Self = Self::plain(15_000);

    pub const fn plain(cpu_millis: u32) -> Self {
        Self { cpu_millis, memory_mib: 256, rule: Rule::Anywhere, style: Style::Deployment }
    }

    /// One running app in ten keeps its replicas apart, and one spreads them over zones.
    pub fn resident(app: usize, cpu_millis: u32) -> Self {
        let rule = match app % 10 {
            9 => Rule::Apart,
            4 => Rule::SpreadOverZones,
            _ => Rule::Anywhere,
        };
        Self { rule, ..Self::plain(cpu_millis) }
    }

    /// One of 300 shapes, a third of which have anti-affinity or spread.
    pub fn pending(index: usize) -> Self {
        let index = (index % 300) as u32;
        let rule = match index % 12 {
            0 | 6 => Rule::Apart,
            3 => Rule::SpreadOverZones,
            9 => Rule::SpreadOverHosts,
            _ => Rule::Anywhere,
        };
        Self { memory_mib: 256 << (index % 5), rule, ..Self::plain(250 + index * 37 % 2750) }
    }

    /// A pod as its controller submits it: two containers, with probes and an environment.
    pub fn pod(self, app: &str, name: &str, node: Option<&str>) -> Value {
        let container = |name: &str, requests: Value, ports: Value| {
            let setting = |index| json!({"name": format!("SETTING_{index}"), "value": format!("{app}-{index}")});
            json!({
                "name": name, "image": format!("registry.example.com/{app}/{name}:1.2.3"), "ports": ports,
                "env": (0..8).map(setting).collect::<Value>(), "resources": {"requests": requests},
                "readinessProbe": {"httpGet": {"path": "/healthz", "port": 8080}},
            })
        };
        let host_port = if self.rule == Rule::HostPort { 8080 } else { 0 };
        let (cpu, memory) = (format!("{}m", self.cpu_millis - PROXY_MILLIS), format!("{}Mi", self.memory_mib));
        let ports = json!([{"containerPort": 8080, "hostPort": host_port}]);
        let mut spec = json!({"nodeName": node.unwrap_or_default(), "containers": [
            container("main", json!({"cpu": cpu, "memory": memory}), ports),
            container("proxy", json!({"cpu": format!("{PROXY_MILLIS}m")}), json!([])),
        ]});
        let own_kind = json!({"matchLabels": self.style.selected_labels(app)});
        let spread = |key| json!([{"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": own_kind}]);
        match self.rule {
            Rule::Anywhere | Rule::HostPort => {}
            Rule::Apart => {
                spec["affinity"]["podAntiAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"] =
                    json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": own_kind}]);
            }
            Rule::SpreadOverZones => spec["topologySpreadConstraints"] = spread("topology.kubernetes.io/zone"),
            Rule::SpreadOverHosts => spec["topologySpreadConstraints"] = spread("kubernetes.io/hostname"),
        }
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": app, "uid": app, "controller": true});
        let mut labels = self.style.selected_labels(app);
        (labels["app.kubernetes.io/part-of"], labels["pod-template-hash"]) = ("shop".into(), "7d9c5b6f4d".into());
        if matches!(self.style, Style::StatefulSet | Style::Volumes) {
            labels["statefulset.kubernetes.io/pod-name"] = name.into();
        }
        if self.style == Style::Volumes {
            spec["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": name}}]);
        }
        json!({"metadata": {"name": name, "labels": labels, "ownerReferences": [owner]}, "spec": spec})
    }
}

impl Style {
    pub fn selected_labels(self, app: &str) -> Value {
        match self {
            Self::Tenant => json!({"app": "web"}),
            Self::Helm => json!({"app.kubernetes.io/component": "server", "app.kubernetes.io/instance": app}),
            Self::Deployment | Self::StatefulSet | Self::Volumes => json!({"app": app}),
        }
    }
}

/// The status that the scheduler gives a pod for which it has no node.
pub fn refused() -> Value {
    json!({"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]})
}

pub fn replica_set(app: &str) -> Value {
    let template = json!({"metadata": {"labels": {"app": app}}, "spec": Shape::plain(100).pod(app, app, None)["spec"]});
    json!({"metadata": {"name": app}, "spec": {
        "replicas": REPLICAS, "selector": {"matchLabels": {"app": app}}, "template": template,
    }})
}

/// Adds what an API server keeps on every object.
pub fn stored(mut object: Value, namespace: &str, uid: &str, version: &str) -> Value {
    let owned = |part| json!({"manager": part, "operation": "Update", "fieldsV1": field_set(&object[part])});
    let more = json!({
        "namespace": namespace, "uid": uid, "resourceVersion": version, "creationTimestamp": LONG_AGO,
        "managedFields": [owned("spec"), owned("status")],
    });
    more.as_object().into_iter().flatten().for_each(|(key, value)| object["metadata"][key] = value.clone());
    object
}

fn field_set(value: &Value) -> Value {
    let fields: Map<_, _> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (format!("f:{key}"), field_set(value))).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(at, it)| (format!("k:{at}"), field_set(it))).collect(),
        _ => Map::new(),
    };
    fields.into()
}

/// Adds what admission and the kubelet add to a pod.
pub fn admitted(mut pod: Value) -> Value {
    let tolerate =
        |what| json!({"key": format!("node.kubernetes.io/{what}"), "operator": "Exists", "effect": "NoExecute"});
    pod["spec"]["tolerations"] = json!([tolerate("not-ready"), tolerate("unreachable")]);
    pod["spec"]["schedulerName"] = json!("default-scheduler");
    let token = json!({"sources": [{"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}}]});
    let own = pod["spec"]["volumes"].as_array().cloned().unwrap_or_default();
    pod["spec"]["volumes"] = own.into_iter().chain([json!({"name": "kube-api-access", "projected": token})]).collect();
    let running = |container: &Value| {
        json!({
            "name": container["name"], "ready": true, "image": container["image"], "resources": container["resources"],
            "allocatedResources": container["resources"]["requests"], "state": {"running": {"startedAt": LONG_AGO}},
            "imageID": format!("sha256:{:064}", 0), "containerID": format!("containerd://{:064}", 0),
        })
    };
    let holds = |name| json!({"type": name, "status": "True", "lastTransitionTime": LONG_AGO});
    let conditions =
        ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"].map(holds);
    let containers: Value = pod["spec"]["containers"].as_array().into_iter().flatten().map(running).collect();
    pod["status"] = match pod["spec"]["nodeName"] == "" {
        true => refused(),
        false => json!({"phase": "Running", "conditions": conditions, "containerStatuses": containers}),
    };
    pod
}

pub fn node_name(digits: &str) -> String {
    format!("ip-{digits}.eu-west-1.compute.internal")
}

/// A Node that has long been in service, with a cloud's labels and a list of images.
pub fn node(index: usize, provider_id: &str) -> Value {
    let mut node = group(index % GROUPS).node(&node_name(&format!("{index:07}")));
    node["spec"]["providerID"] = json!(provider_id);
    for label in 0..12 {
        node["metadata"]["labels"][format!("cloud.example.com/property-{label}")] = json!("some-value");
    }
    node["metadata"]["annotations"] = json!({
        "csi.volume.kubernetes.io/nodeid": format!(r#"{{"disk.csi.example.com":"{provider_id}"}}"#),
        "node.alpha.kubernetes.io/ttl": "0", "volumes.kubernetes.io/controller-managed-attach-detach": "true",
    });
    let condition = |(name, status)| json!({"type": name, "status": status, "lastTransitionTime": LONG_AGO});
    let calm = [("MemoryPressure", "False"), ("DiskPressure", "False"), ("PIDPressure", "False"), ("Ready", "True")];
    node["status"]["conditions"] = calm.map(condition).into();
    let image = |at| json!({"names": [format!("registry.example.com/app-{at}@sha256:{at:064}")], "sizeBytes": 1 << 27});
    node["status"]["images"] = (0..40).map(image).collect();
    stored(node, "", &format!("00000000-0000-4000-8000-{index:012}"), "1")
}
