//! Device claims, with the real scheduler and claim controller. The test plays the driver.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::devices::{API, GPU, Model, asking, class, slice};
use ebbtide_lab::{App, Autoscaler, Lab};
use serde_json::json;

use crate::{EBBTIDE, growable_lab};

async fn publish(lab: &Lab, node: &str) -> Result<()> {
    let slice = slice(GPU, node, (0..2).map(|minor| Model::L4.gpu(node, minor)));
    lab.api().post(&format!("{API}/resourceslices"), slice).await.map(drop)
}

/// Waits for these nodes, requires that no more are bought while they lack their devices, and then publishes those.
async fn deliver(lab: &Lab, ebbtide: &Autoscaler, nodes: &[&str], bought: i32) -> Result<()> {
    ebbtide.until("the nodes have joined", async || nodes.iter().all(|it| lab.view.node(it).is_some())).await?;
    lab.for_scans(3, "nothing is bought twice", async || lab.cloud.journal().bought("gpu") == bought).await?;
    for node in nodes {
        publish(lab, node).await?;
    }
    Ok(())
}

#[tokio::test]
async fn claims_grow_a_group_which_shrinks_to_zero_and_wakes_again_after_a_restart() -> Result<()> {
    let lab = growable_lab([Group::new("gpu"), Group { cores: 2, ..Group::new("plain") }]).await?;
    lab.api().post(&format!("{API}/deviceclasses"), class(GPU, GPU, Some("gpu"))).await?;
    let template = json!({"metadata": {"name": "one-gpu"}, "spec": {"spec": asking(GPU, 1)}});
    lab.api().post(&format!("{API}/namespaces/default/resourceclaimtemplates"), template).await?;
    let [first] = lab.cloud.add("gpu").await?;
    publish(&lab, &first).await?;
    let entries = json!([{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}]);
    lab.deploy(&App::new("train", 200).spec("resourceClaims", entries), 6).await?;

    let ebbtide = lab.run(EBBTIDE, &[])?;
    deliver(&lab, &ebbtide, &["gpu-2", "gpu-3"], 2).await?;
    ebbtide.until("every pod runs", async || lab.view.running("train") == 6).await?;
    lab.scale("train", 0).await?;
    ebbtide.until("the group is empty", async || lab.view.node_names() == ["system-1"]).await?;
    lab.api().delete(&format!("{API}/resourceslices")).await?;
    ebbtide.kill()?;

    let ebbtide = lab.run(EBBTIDE, &[])?;
    lab.scale("train", 3).await?;
    deliver(&lab, &ebbtide, &["gpu-4", "gpu-5"], 4).await?;
    ebbtide.until("the pods run again", async || lab.view.running("train") == 3).await?;
    assert_eq!((lab.cloud.journal().bought("gpu"), lab.cloud.journal().bought("plain")), (4, 0));
    lab.audit().await
}
