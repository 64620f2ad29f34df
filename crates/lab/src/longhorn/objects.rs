//! The objects that Longhorn writes, with the fields that matter to an autoscaler.

use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use super::controller::Volume;

const API_VERSION: &str = "longhorn.io/v1beta2";
pub const AUTOSCALER_SETTING: &str = "kubernetes-cluster-autoscaler-enabled";
pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const DISK_ID: &str = "disk-id";
const GIB: i64 = 1 << 30;

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn autoscaler_setting(value: bool) -> Value {
    json!({"apiVersion": API_VERSION, "kind": "Setting", "metadata": {"name": AUTOSCALER_SETTING}, "value": value.to_string()})
}

pub fn node(name: &str) -> Value {
    let disks = json!({"disk": {"path": "/var/lib/longhorn", "allowScheduling": true, "storageReserved": 10 * GIB}});
    let spec = json!({"name": name, "allowScheduling": true, "evictionRequested": false, "disks": disks});
    json!({"apiVersion": API_VERSION, "kind": "Node", "metadata": {"name": name}, "spec": spec})
}

/// `trouble` is the reason for which it is not ready, or empty.
pub fn node_status(trouble: &str, replicas: usize) -> Value {
    let ready =
        json!({"type": "Ready", "status": if trouble.is_empty() { "True" } else { "False" }, "reason": trouble});
    let disk = json!({
        "conditions": [{"type": "Ready", "status": "True"}, {"type": "Schedulable", "status": "True"}],
        "diskUUID": DISK_ID,
        "storageMaximum": 100 * GIB,
        "storageScheduled": replicas as i64 * GIB,
    });
    json!({"conditions": [ready], "diskStatus": {"disk": disk}})
}

pub fn volume(volume: &Volume) -> Value {
    let locality = if volume.is_strict_local { "strict-local" } else { "disabled" };
    let spec = json!({"numberOfReplicas": volume.replicas, "size": GIB.to_string(), "dataLocality": locality});
    json!({"apiVersion": API_VERSION, "kind": "Volume", "metadata": {"name": volume.name}, "spec": spec})
}

pub fn replica(volume: &str, node: &str, is_healthy: bool) -> Value {
    let healthy_at = if is_healthy { Timestamp::now().to_string() } else { String::new() };
    json!({
        "apiVersion": API_VERSION,
        "kind": "Replica",
        "metadata": {"generateName": format!("{volume}-r-"), "labels": {"longhornnode": node, "longhornvolume": volume}},
        "spec": {
            "volumeName": volume, "nodeID": node, "diskID": DISK_ID,
            "active": true, "healthyAt": healthy_at, "failedAt": "",
        },
    })
}

pub fn manager_name(node: &str) -> String {
    format!("instance-manager-{node}")
}

fn manager_labels(node: &str) -> Value {
    json!({"longhorn.io/component": "instance-manager", "longhorn.io/node": node})
}

/// Its owner's kind is not installed, so the garbage collector leaves it alone.
pub fn manager_pod(node: &str) -> Value {
    let name = manager_name(node);
    let owner = json!({"apiVersion": API_VERSION, "kind": "InstanceManager", "name": name, "uid": name});
    json!({
        "metadata": {"name": name, "labels": manager_labels(node), "ownerReferences": [owner]},
        "spec": {
            "nodeName": node,
            "containers": [{"name": "instance-manager", "image": "none"}],
            "volumes": [{"name": "host", "hostPath": {"path": "/"}}],
        },
    })
}

pub fn manager_budget(node: &str) -> Value {
    let spec = json!({"minAvailable": 1, "selector": {"matchLabels": manager_labels(node)}});
    json!({"metadata": {"name": manager_name(node)}, "spec": spec})
}
