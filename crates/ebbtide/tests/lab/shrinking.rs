//! Which nodes go, and which stay.

use anyhow::Result;
use ebbtide_lab::cloud::{Calls, Fault, Group, Rpc, Supply};
use ebbtide_lab::{App, DELETION_CANDIDATE, Lab, TO_BE_DELETED};
use serde_json::json;

use crate::{EBBTIDE, SCALE_DOWN_DISABLED, THIN, finish_with_thin_node_removed, growable_lab, shrinkable_lab};

#[tokio::test]
async fn a_thin_node_is_drained_before_it_is_deleted_and_foreign_nodes_are_never_written() -> Result<()> {
    let lab = shrinkable_lab().await?;
    // The audit fails on any write to these. Their last taint keeps the evicted pod away.
    let theirs = ("theirs", "NoSchedule");
    lab.add_foreign_node("unneeded", &[(DELETION_CANDIDATE, "PreferNoSchedule"), theirs]).await?;
    lab.add_foreign_node("leaving", &[(TO_BE_DELETED, "NoSchedule"), theirs]).await?;
    lab.add_foreign_node("idle", &[theirs]).await?;

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the delete is accepted", async || lab.cloud.journal().deleted() == [THIN]).await?;

    assert_eq!(lab.kubelets.asked_to_stop().len(), 1);
    finish_with_thin_node_removed(&lab, &ebbtide).await
}

#[tokio::test]
async fn blocked_nodes_are_kept() -> Result<()> {
    let lab = Lab::start([Group::new("a")]).await?;
    let [bare, budgeted, protected, scratch, disabled, free] = lab.cloud.add("a").await?;
    lab.pin(&bare, 100).await?;
    lab.place(&App::new("budgeted", 100), 1, &budgeted).await?;
    lab.budget("budgeted", 1).await?;
    lab.place(&App::new("protected", 100).protected(), 1, &protected).await?;
    let volumes = json!([{"name": "scratch", "emptyDir": {}}]);
    lab.place(&App::new("scratch", 100).spec("volumes", volumes), 1, &scratch).await?;
    lab.annotate(&disabled, SCALE_DOWN_DISABLED, "true").await?;

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the free node is gone", async || lab.view.is_gone(&free)).await?;
    let blocked = [bare, budgeted, protected, scratch, disabled];
    lab.for_scans(6, "no blocked node is marked", async || !blocked.iter().any(|node| lab.view.was_marked(node)))
        .await?;

    assert_eq!(lab.cloud.journal().asked_to_delete(), [free]);
    assert!(lab.kubelets.asked_to_stop().is_empty());
    lab.audit().await
}

#[tokio::test]
async fn a_machine_that_never_joins_is_removed() -> Result<()> {
    let lab = growable_lab([Group { supply: Supply::NeverJoins, ..Group::new("a") }]).await?;
    let [dud] = lab.cloud.add("a").await?;

    let ebbtide = lab.run(EBBTIDE, &["--max-node-provision-time=4s"])?;
    ebbtide.until("the dud is deleted", async || !lab.cloud.journal().deleted().is_empty()).await?;
    lab.for_scans(3, "it was deleted once", async || lab.cloud.journal().asked_to_delete() == [dud.as_str()]).await?;

    assert_eq!(lab.cloud.target("a"), Some(0));
    lab.audit().await
}

#[tokio::test]
async fn an_empty_listing_removes_nothing() -> Result<()> {
    let lab = Lab::start([Group { min: 1, ..Group::new("a") }]).await?;
    let nodes = lab.cloud.add_many("a", 2).await?;
    for node in &nodes {
        lab.pin(node, 100).await?;
    }
    let ebbtide = lab.run(EBBTIDE, &["--max-node-provision-time=3s"])?;
    ebbtide.until("the group was listed", async || lab.cloud.journal().calls(Rpc::Nodes).len() >= 2).await?;

    let emptied = lab.cloud.inject(Calls::to(Rpc::Nodes), Fault::Omit(nodes.clone()));
    lab.for_scans(10, "both nodes serve", async || nodes.iter().all(|node| lab.view.is_in_service(node))).await?;

    assert!(emptied.has_struck());
    assert_eq!(lab.cloud.target("a"), Some(2));
    lab.audit().await
}
