//! SIGKILL in the middle of a removal.

use std::time::Duration;

use anyhow::{Context, Result};
use ebbtide_lab::cloud::{Calls, CloudOptions, Fault, Group, Rpc};
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{App, Autoscaler, Components, Injected, Lab, NodeFacts, User};
use serde_json::Value;

use crate::{EBBTIDE, KEPT, SCALE_DOWN_DISABLED, THIN, finish_with_thin_node_removed, phase_written, shrinkable_lab};

/// Runs until the thin node's pod has been evicted and is still stopping, then kills the autoscaler.
async fn crash_in_mid_drain(lab: &Lab) -> Result<()> {
    lab.kubelets.set_stop_time(Duration::MAX);
    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the drain begins", async || !lab.kubelets.asked_to_stop().is_empty()).await?;
    ebbtide.kill()
}

#[tokio::test]
async fn a_drain_is_finished_after_a_restart() -> Result<()> {
    let lab = shrinkable_lab().await?;
    crash_in_mid_drain(&lab).await?;

    let successor = lab.run(EBBTIDE, &[])?;
    lab.for_scans(4, "the delete waits for the pod", async || lab.cloud.journal().asked_to_delete().is_empty()).await?;
    lab.kubelets.set_stop_time(Duration::ZERO);

    finish_with_thin_node_removed(&lab, &successor).await
}

#[tokio::test]
async fn a_drain_is_undone_after_a_restart_if_the_node_was_protected_meanwhile() -> Result<()> {
    let lab = shrinkable_lab().await?;
    crash_in_mid_drain(&lab).await?;
    lab.annotate(THIN, SCALE_DOWN_DISABLED, "true").await?;
    lab.kubelets.set_stop_time(Duration::ZERO);
    let [spare] = lab.cloud.add("a").await?;

    let successor = lab.run(EBBTIDE, &[])?;
    successor.until("the protected node serves again", async || lab.view.is_in_service(THIN)).await?;
    successor.until("the spare node is gone", async || lab.view.is_gone(&spare)).await?;

    assert_eq!(lab.cloud.journal().asked_to_delete(), [spare]);
    lab.audit().await
}

#[tokio::test]
async fn a_node_stays_fenced_after_a_crash_between_its_delete_and_the_reply() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.cloud.edit("a", |fleet| fleet.group.linger_time = Duration::MAX)?;
    let accepted = lab.cloud.inject(Calls::to(Rpc::DeleteNodes), Fault::HoldReply);
    let first = lab.run(EBBTIDE, &[])?;
    first.until("the delete is accepted", async || accepted.has_struck()).await?;
    first.kill()?;
    accepted.lift();

    let successor = lab.run(EBBTIDE, &[])?;
    lab.for_scans(10, "the node is shut", async || lab.view.node(THIN).is_some_and(|node| node.is_fenced())).await?;

    lab.cloud.heal()?;
    finish_with_thin_node_removed(&lab, &successor).await
}

/// A removal writes at least a fence, an eviction, the ledger, the call's record and the Node's deletion.
const FEWEST_WRITES: usize = 5;
pub const MOST_WRITES: usize = 40;

/// Removes one node after another, and crashes one write later each time, until a removal runs out of writes.
#[tokio::test]
async fn a_removal_survives_a_crash_after_each_of_its_writes() -> Result<()> {
    let cloud = CloudOptions { deletes_nodes: false, ..CloudOptions::default() };
    let lab = Lab::start_with([Group { min: 1, ..Group::new("a") }], cloud, Components::default()).await?;
    lab.cloud.add_many("a", 1).await?;
    lab.pin(KEPT, 2100).await?;

    for write in 1..=MOST_WRITES {
        let crashed = remove_a_node(&lab, write).await.with_context(|| format!("with a crash after write {write}"))?;
        if !crashed {
            assert!(write > FEWEST_WRITES, "only {} writes were recognised", write - 1);
            return Ok(());
        }
    }
    anyhow::bail!("a removal took more than {MOST_WRITES} writes")
}

/// Returns whether the removal got as far as the given write.
async fn remove_a_node(lab: &Lab, write: usize) -> Result<bool> {
    const FLAGS: [&str; 3] =
        ["--scale-down-unneeded-time=1s", "--scale-down-delay-after-add=0s", "--scale-down-delay-after-failure=1s"];
    let ([node], app) = (lab.cloud.add("a").await?, format!("round-{write}"));
    lab.place(&App::new(&app, 10), 1, &node).await?;
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let trap = proxy.inject(writes_of_a_removal().nth(write), Interference::HoldReply);

    let mut ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &FLAGS)?;
    let crashed = reaches(&trap, lab, &ebbtide, &node).await?;
    if crashed {
        ebbtide.kill()?;
        ebbtide = lab.run(EBBTIDE, &FLAGS)?;
        lab.for_scans(2, "the other node serves", async || lab.view.is_in_service(KEPT)).await?;
    }
    trap.lift();
    ebbtide.until("the node is gone", async || lab.view.is_gone(&node)).await?;
    ebbtide.until("its pod has moved", async || lab.view.hosts(&app) == [KEPT]).await?;

    let deletes = lab.cloud.journal().asked_to_delete().iter().filter(|machine| **machine == node).count();
    anyhow::ensure!(deletes == 1, "{node} got {deletes} deletes");
    anyhow::ensure!(lab.cloud.target("a") == Some(1), "the target is {:?}", lab.cloud.target("a"));
    lab.audit().await?;
    lab.plane.workdir().keep(crashed);
    Ok(crashed)
}

/// Waits until the trap springs or the removal is over. The ledger is written for a little while after the Node goes.
pub async fn reaches(trap: &Injected, lab: &Lab, ebbtide: &Autoscaler, node: &str) -> Result<bool> {
    let scans = || lab.cloud.journal().calls(Rpc::Refresh).len();
    ebbtide.until("the write is made or the node goes", async || trap.has_struck() || lab.view.is_gone(node)).await?;
    let enough = scans() + 3;
    ebbtide.until("the write is made or none follows", async || trap.has_struck() || scans() >= enough).await?;
    Ok(trap.has_struck())
}

/// From the first record on a Node: Node writes, evictions, and changes to the ledger.
pub fn writes_of_a_removal() -> Requests {
    let (mut begun, mut ledger) = (false, Value::Null);
    Requests::writes(move |request| {
        begun |= phase_written(request).is_some();
        let written = &request.body["data"]["ledger"];
        let changes_ledger = written.is_string() && std::mem::replace(&mut ledger, written.clone()) != *written;
        begun && (changes_ledger || request.path.starts_with("/api/v1/nodes/") || request.path.ends_with("/eviction"))
    })
}
