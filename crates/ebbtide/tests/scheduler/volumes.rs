//! Volumes on nodes that do not exist yet.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::{App, Lab, PODS, until};
use serde_json::{Value, json};

use crate::{EBBTIDE, NO_SHRINKING, growable_lab, has_event};

const DRIVER: &str = "disk.example.com";
/// The driver puts this on a node once it runs there, so no provider's template has it.
const DRIVER_ZONE: &str = "topology.disk.example.com/zone";
const STATUS_MAP: &str = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";

/// Creates a small pod of the app `db`, with a bound volume of its own.
async fn create_pod_with_volume(lab: &Lab, name: &str, zone: Option<&str>) -> Result<()> {
    let within = |zone| json!({"matchExpressions": [{"key": DRIVER_ZONE, "operator": "In", "values": [zone]}]});
    let volume = json!({"metadata": {"name": name}, "spec": {
        "capacity": {"storage": "1Gi"},
        "accessModes": ["ReadWriteOnce"],
        "csi": {"driver": DRIVER, "volumeHandle": name},
        "nodeAffinity": zone.map(|zone| json!({"required": {"nodeSelectorTerms": [within(zone)]}})),
    }});
    let claim = json!({
        "metadata": {"name": name, "annotations": {"pv.kubernetes.io/bind-completed": "yes"}},
        "spec": {"volumeName": name, "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}},
    });
    let mut pod = App::new("db", 10)
        .spec("volumes", json!([{"name": "data", "persistentVolumeClaim": {"claimName": name}}]))
        .pod();
    pod["metadata"]["name"] = name.into();
    lab.api().post("/api/v1/persistentvolumes", volume).await?;
    lab.api().post("/api/v1/namespaces/default/persistentvolumeclaims", claim).await?;
    lab.api().post(PODS, pod).await.map(drop)
}

#[tokio::test]
async fn sixty_volumes_at_twenty_five_a_node_need_three_nodes() -> Result<()> {
    let lab = Lab::start([Group::new("a")]).await?;
    let [full] = lab.cloud.add("a").await?;
    lab.pin(&full, 4000).await?;
    // The scheduler must find the limit on the new nodes from their first moment.
    for node in (1..=4).map(|serial| format!("a-{serial}")) {
        let drivers = json!([{"name": DRIVER, "nodeID": node, "allocatable": {"count": 25}}]);
        let limits = json!({"metadata": {"name": node}, "spec": {"drivers": drivers}});
        lab.api().post("/apis/storage.k8s.io/v1/csinodes", limits).await?;
    }
    for serial in 0..60 {
        create_pod_with_volume(&lab, &format!("db-{serial}"), None).await?;
    }
    until("the pods are refused", async || lab.view.unschedulable("db") == 60).await?;

    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING])?;
    ebbtide.until("the group grows", async || lab.cloud.journal().bought("a") > 0).await?;
    assert_eq!(lab.cloud.journal().bought("a"), 3, "one order holds all the nodes");
    ebbtide.until("every pod runs", async || lab.view.running("db") == 60).await?;
    lab.for_scans(2, "nothing more is bought", async || lab.cloud.journal().bought("a") == 3).await?;
    lab.audit().await
}

#[tokio::test]
async fn a_zonal_volume_wakes_an_empty_group_only_if_its_label_was_seen() -> Result<()> {
    let lab = growable_lab(["a", "b", "unseen"].map(Group::new)).await?;
    let bought = || ["a", "b", "unseen"].map(|group| lab.cloud.journal().bought(group));
    for zone in ["a", "b"] {
        lab.cloud.add::<1>(zone).await?;
        label_as_the_driver(&lab, &format!("{zone}-1"), zone).await?;
    }
    let first = lab.run(EBBTIDE, &[])?;
    first.until("the groups are empty", async || lab.view.node_names() == ["system-1"]).await?;
    wake(&lab, "a").await?;
    assert_eq!(bought(), [1, 0, 0]);

    let is_remembered = |map: Value| map["data"].to_string().contains(DRIVER_ZONE);
    first.until("the label is stored", async || lab.api().get(STATUS_MAP).await.is_ok_and(is_remembered)).await?;
    first.kill()?;
    let second = lab.run(EBBTIDE, &[])?;
    wake(&lab, "b").await?;

    create_pod_with_volume(&lab, "in-c", Some("c")).await?;
    second
        .until("an event names the label", async || has_event(&lab, "in-c", "NotTriggerScaleUp", DRIVER_ZONE).await)
        .await?;
    lab.for_scans(2, "nothing more is bought", async || bought() == [1, 1, 0]).await?;
    lab.audit().await
}

/// Gives a pod a volume in the zone that is named like a group, and waits until it runs on that group's second node.
async fn wake(lab: &Lab, zone: &str) -> Result<()> {
    let node = format!("{zone}-2");
    create_pod_with_volume(lab, &format!("in-{zone}"), Some(zone)).await?;
    until("the group has a new node", async || lab.view.node(&node).is_some()).await?;
    // A driver takes a moment to start, and the node must count as arriving until it has.
    lab.for_scans(2, "the group grew once", async || lab.cloud.journal().bought(zone) == 1).await?;
    label_as_the_driver(lab, &node, zone).await?;
    until("the pod runs there", async || lab.view.hosts("db").contains(&node)).await
}

async fn label_as_the_driver(lab: &Lab, node: &str, zone: &str) -> Result<()> {
    lab.api()
        .patch(&format!("/api/v1/nodes/{node}"), json!({"metadata": {"labels": {DRIVER_ZONE: zone}}}))
        .await
        .map(drop)
}
