//! Longhorn's own objects, as `plan` judges them.

use anyhow::Result;
use serde_json::{Value, json};

use crate::saved::{Shell, list, node, pod};

const EARLIER: &str = "2026-01-01T00:00:00Z";
const LATER: &str = "2026-01-01T01:00:00Z";

fn longhorn(kind: &str, name: &str, spec: Value, status: Value) -> Value {
    let metadata = json!({"name": name, "namespace": "lh", "uid": name, "resourceVersion": "1"});
    json!({"apiVersion": "longhorn.io/v1beta2", "kind": kind, "metadata": metadata, "spec": spec, "status": status})
}

/// Its one disk has its name as its id.
fn record(name: &str, disk_type: &str, images: Value) -> Value {
    let conditions = json!([{"type": "Ready", "status": "True"}, {"type": "Schedulable", "status": "True"}]);
    let disk =
        json!({"diskUUID": name, "conditions": conditions, "storageMaximum": 100, "scheduledBackingImage": images});
    let spec = json!({"allowScheduling": true, "disks": {"disk": {"allowScheduling": true, "diskType": disk_type}}});
    longhorn("Node", name, spec, json!({"conditions": conditions, "diskStatus": {"disk": disk}}))
}

fn replica(node: &str, last_failed_at: &str) -> Value {
    let spec = json!({
        "nodeID": node, "diskID": node, "volumeName": "v", "active": true,
        "healthyAt": EARLIER, "lastHealthyAt": EARLIER, "lastFailedAt": last_failed_at,
    });
    longhorn("Replica", node, spec, json!({}))
}

fn volume(engine: &str) -> Value {
    longhorn("Volume", "v", json!({"numberOfReplicas": 1, "size": "1", "dataEngine": engine}), json!({}))
}

/// Whether the empty `a-2` would go, beside the busy `a-1`.
fn is_removed(is_alive: bool, objects: impl IntoIterator<Item = Value>) -> Result<bool> {
    let mut empty = node("a-2", "a");
    if !is_alive {
        empty["status"]["conditions"][0]["status"] = "Unknown".into();
    }
    let items = Vec::from_iter([node("a-1", "a"), empty, pod("shop", "big", "3", "a-1")].into_iter().chain(objects));
    let plan = Shell::new()?.pipe(list(&items).to_string(), "plan --from - -o json")?.exits(0).json()?;
    Ok(plan["departures"][0]["node"] == "a-2")
}

#[test]
fn a_salvaged_replica_is_no_twin_until_it_has_been_healthy_again() -> Result<()> {
    for (last_failed_at, goes) in [("2025-01-01T00:00:00Z", true), (LATER, false)] {
        let records = ["a-1", "a-2"].map(|name| record(name, "filesystem", json!({})));
        let data = [volume("v1"), replica("a-1", last_failed_at), replica("a-2", "")];
        assert_eq!(is_removed(false, records.into_iter().chain(data))?, goes, "{last_failed_at}");
    }
    Ok(())
}

#[test]
fn a_replica_is_rebuilt_only_on_a_disk_of_its_data_engine() -> Result<()> {
    for (engine, disk_type, goes) in
        [("v1", "filesystem", true), ("v2", "block", true), ("v1", "block", false), ("v2", "filesystem", false)]
    {
        let records = ["a-1", "a-2"].map(|name| record(name, disk_type, json!({})));
        let data = [volume(engine), replica("a-2", "")];
        assert_eq!(is_removed(true, records.into_iter().chain(data))?, goes, "{engine} on {disk_type}");
    }
    Ok(())
}

#[test]
fn a_dead_node_stays_with_the_only_ready_copy_of_a_backing_image() -> Result<()> {
    let (none, placed) = (json!({}), json!({"ubuntu": 1}));
    for (twin, state, goes) in
        [(&placed, Some("ready"), true), (&placed, None, true), (&placed, Some("failed"), false), (&none, None, false)]
    {
        let records = [record("a-1", "filesystem", twin.clone()), record("a-2", "filesystem", placed.clone())];
        let status = |state| json!({"diskFileStatusMap": {"a-1": {"state": state}, "a-2": {"state": "unknown"}}});
        let image = state.map(|state| longhorn("BackingImage", "ubuntu", json!({}), status(state)));
        assert_eq!(is_removed(false, records.into_iter().chain(image))?, goes, "{twin} {state:?}");
    }
    Ok(())
}

#[test]
fn a_dead_node_stays_where_the_input_shows_longhorn_and_not_its_objects() -> Result<()> {
    let mut manager = pod("lh", "instance-manager", "0", "a-1");
    manager["metadata"]["ownerReferences"] = json!([{"apiVersion": "longhorn.io/v1beta2", "kind": "InstanceManager"}]);
    assert!(is_removed(false, [])? && !is_removed(false, [manager])?);
    Ok(())
}
