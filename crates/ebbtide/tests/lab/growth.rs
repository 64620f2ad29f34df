//! Adding nodes. The real scheduler must accept what was bought, and nothing more may be bought.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{Calls, Fault, GROUP_LABEL, Group, Rpc, Supply};
use ebbtide_lab::{App, Code, until};

use crate::{EBBTIDE, NO_SHRINKING, growable_lab, web};

#[tokio::test]
async fn a_group_grows_from_zero_and_shrinks_back() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
    let ebbtide = lab.run(EBBTIDE, &[])?;

    lab.deploy(&web(), 12).await?;
    ebbtide.until("every pod runs", async || lab.view.running("web") == 12).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("the new nodes are gone", async || lab.view.node_names() == ["system-1"]).await?;

    assert_eq!(lab.cloud.journal().bought("a"), 3);
    assert_eq!(lab.cloud.target("a"), Some(0));
    lab.audit().await
}

#[tokio::test]
async fn daemon_overhead_selectors_and_taints_decide_what_is_bought() -> Result<()> {
    let lab = growable_lab([
        Group::new("plain"),
        Group { labels: vec![("disk", "ssd")], cores: 8, ..Group::new("ssd") },
        Group { taints: vec!["reserved"], cores: 2, ..Group::new("reserved") },
    ])
    .await?;
    lab.deploy_daemon(&App::new("agent", 1000).selecting(GROUP_LABEL, "plain")).await?;
    // Two of these would share a node, but for the agent.
    lab.deploy(&App::new("wide", 1600).selecting(GROUP_LABEL, "plain"), 3).await?;
    lab.deploy(&App::new("database", 2000).selecting("disk", "ssd"), 1).await?;
    lab.deploy(&App::new("guest", 2000).selecting(GROUP_LABEL, "reserved").tolerating("reserved"), 1).await?;
    lab.deploy(&App::new("intruder", 2000).selecting(GROUP_LABEL, "reserved"), 1).await?;
    let apps = [("wide", 3), ("database", 1), ("guest", 1)];
    until("the pods are refused", async || apps.iter().all(|(app, n)| lab.view.unschedulable(app) == *n)).await?;
    // Nodes that join late leave time to see the first purchase, before live nodes could correct it.
    lab.cloud.edit("plain", |fleet| fleet.group.boot_time = Duration::MAX)?;

    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING])?;
    ebbtide.until("the plain group grows", async || lab.cloud.journal().bought("plain") > 0).await?;
    assert_eq!(lab.cloud.target("plain"), Some(3));
    lab.cloud.heal()?;
    ebbtide.until("the pods run", async || apps.iter().all(|(app, n)| lab.view.running(app) == *n)).await?;

    let targets = || ["plain", "ssd", "reserved"].map(|group| lab.cloud.target(group));
    lab.for_scans(3, "nothing more is bought", async || targets() == [Some(3), Some(1), Some(1)]).await?;
    assert_eq!(lab.view.unschedulable("intruder"), 1);
    lab.audit().await
}

#[tokio::test]
async fn booting_machines_are_bought_once_despite_a_lost_reply_and_a_restart() -> Result<()> {
    let slow = |name| Group { boot_time: Duration::MAX, ..Group::new(name) };
    let lab = growable_lab([slow("a"), slow("b")]).await?;
    let bought = || lab.cloud.journal().bought("a") + lab.cloud.journal().bought("b");
    lab.cloud.inject(Calls::to(Rpc::IncreaseSize).first(1), Fault::LoseReply);
    lab.deploy(&web(), 8).await?;

    let first = lab.run(EBBTIDE, &[NO_SHRINKING])?;
    first.until("two machines boot", async || bought() >= 2).await?;
    lab.for_scans(6, "two machines were bought", async || bought() == 2).await?;
    first.kill()?;
    let second = lab.run(EBBTIDE, &[NO_SHRINKING])?;
    lab.for_scans(6, "the successor buys nothing", async || bought() == 2).await?;

    lab.cloud.heal()?;
    second.until("every pod runs", async || lab.view.running("web") == 8).await?;
    assert_eq!(bought(), 2);
    lab.audit().await
}

#[tokio::test]
async fn a_stock_out_falls_over_to_another_group() -> Result<()> {
    let snug = Group { supply: Supply::StockOut, ..Group::new("snug") };
    let lab = growable_lab([snug, Group { cores: 16, memory_gib: 64, ..Group::new("roomy") }]).await?;
    lab.deploy(&web(), 4).await?;

    let ebbtide = lab.run(EBBTIDE, &["--expander=least-waste"])?;
    ebbtide.until("the pods run in the other group", async || lab.view.hosts("web") == ["roomy-1"; 4]).await?;
    ebbtide.until("the failed machine is given up", async || lab.cloud.target("snug") == Some(0)).await?;

    assert_eq!(lab.cloud.journal().bought("snug"), 1);
    lab.audit().await
}

#[tokio::test]
async fn an_unreadable_group_gets_no_writes_and_holds_up_no_other() -> Result<()> {
    let lab = growable_lab([Group::new("broken"), Group { cores: 8, ..Group::new("sound") }]).await?;
    lab.cloud.inject(Calls::group_reads().group("broken"), Fault::Refuse(Code::ResourceExhausted, "rate exceeded"));
    lab.deploy(&web(), 4).await?;

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the pods run", async || lab.view.running("web") == 4).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("the sound group shrinks", async || lab.view.is_gone("sound-1")).await?;

    let increases = lab.cloud.journal().calls(Rpc::IncreaseSize);
    assert!(increases.iter().all(|call| call.group.as_deref() == Some("sound")), "{increases:?}");
    lab.audit().await
}

#[tokio::test]
async fn a_node_that_advertises_slices_of_its_declared_gpu_is_in_service_and_goes_when_idle() -> Result<()> {
    let (extra_resources, slices) = (vec![("nvidia.com/gpu", 1)], vec![("nvidia.com/mig-1g.5gb", 7)]);
    let lab = growable_lab([Group { extra_resources, advertised_resources: Some(slices), ..Group::new("a") }]).await?;
    let ebbtide = lab.run(EBBTIDE, &[])?;

    lab.deploy(&web(), 4).await?;
    ebbtide.until("every pod runs", async || lab.view.running("web") == 4).await?;
    let has_started = |(_, text): (_, String)| text.contains("_nodes_count{state=\"ready\"} 2");
    ebbtide.until("it has started", async || ebbtide.get("/metrics").await.is_ok_and(has_started)).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("the new node is gone", async || lab.view.node_names() == ["system-1"]).await?;
    assert_eq!(lab.cloud.journal().bought("a"), 1);
    lab.audit().await
}
