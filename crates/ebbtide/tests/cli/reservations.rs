//! Claims, requests, buffers and quotas, as `plan` reads them from kubectl's output and from a snapshot of that.

use anyhow::Result;
use serde_json::{Value, json};

use crate::saved::{Shell, list, node, pod};

const FLAGS: &str = "--enable-provisioning-requests --capacity-buffer-controller-enabled \
                     --capacity-buffer-pod-injection-enabled --capacity-quotas-enabled";
const DEVICES: &str = "resource.k8s.io/v1";

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    let mut metadata = json!({"name": name, "uid": name, "creationTimestamp": "2026-01-01T23:59:00Z"});
    if !["DeviceClass", "ResourceSlice", "CapacityQuota"].contains(&kind) {
        metadata["namespace"] = "ml".into();
    }
    json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "spec": spec})
}

/// One empty node with two GPUs, a request for `requested` pods of one GPU, and a buffer for one more.
fn cluster(requested: u32, most_nodes: u32) -> String {
    let gpu = |name| json!({"name": name, "attributes": {"model": {"string": "h100"}}});
    let pool = json!({"name": "gpu-1", "generation": 1, "resourceSliceCount": 1});
    let slice =
        json!({"driver": "gpu.example.com", "nodeName": "gpu-1", "pool": pool, "devices": [gpu("a"), gpu("b")]});
    let class = json!({"selectors": [{"cel": {"expression": "device.attributes['gpu.example.com'].model == 'h100'"}}]});
    let claim = json!({"spec": {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "h100"}}]}}});
    let mut template = object("v1", "PodTemplate", "train", Value::Null);
    template["template"]["spec"] = pod("ml", "train", "100m", "")["spec"].take();
    template["template"]["spec"]["resourceClaims"] = json!([{"name": "gpu", "resourceClaimTemplateName": "one"}]);
    let request = json!({
        "provisioningClassName": "best-effort-atomic-scale-up.autoscaling.x-k8s.io",
        "podSets": [{"podTemplateRef": {"name": "train"}, "count": requested}],
    });
    let buffer = json!({"podTemplateRef": {"name": "train"}, "replicas": 1});
    let quota = json!({"limits": {"resources": {"nodes": most_nodes}}});
    list(&[
        node("gpu-1", "gpu"),
        pod("web", "web", "100m", "gpu-1"),
        object(DEVICES, "ResourceSlice", "gpu-1", slice),
        object(DEVICES, "DeviceClass", "h100", class),
        object(DEVICES, "ResourceClaimTemplate", "one", claim),
        template,
        object("autoscaling.x-k8s.io/v1", "ProvisioningRequest", "job", request),
        object("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "spare", buffer),
        object("autoscaling.x-k8s.io/v1alpha1", "CapacityQuota", "few", quota),
    ])
    .to_string()
}

#[test]
fn a_request_for_devices_is_planned_whole_and_a_snapshot_gives_the_same_plan() -> Result<()> {
    for (most_nodes, added, states) in [(9, 3, ["arriving", "arriving"]), (2, 0, ["short", "held"])] {
        let (shell, saved) = (Shell::new()?, cluster(6, most_nodes));
        let snapshot = shell.pipe(&saved, "snapshot - --from -")?.exits(0).stdout;
        assert!(!snapshot.contains("hunter2"), "{snapshot}");
        for input in [saved, snapshot] {
            let plan = shell.pipe(&input, &format!("plan --from - --output=json {FLAGS}"))?.exits(0).json()?;
            let reservations = plan["reservations"].as_array().into_iter().flatten();
            assert_eq!(Vec::from_iter(reservations.map(|it| &it["state"])), states, "{plan}");
            assert_eq!(plan["added"]["nodes"], added, "{plan}");
        }
    }
    Ok(())
}
