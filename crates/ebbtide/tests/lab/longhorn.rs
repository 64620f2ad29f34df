//! Storage nodes, with a stand-in for Longhorn.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::longhorn::{LONGHORN, Longhorn};
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{Autoscaler, Lab, NodeFacts, Permission, StatusCode, User};
use serde_json::{Value, json};

use crate::{EBBTIDE, SCALE_DOWN_DISABLED, web};

async fn protect(lab: &Lab, node: &str, protected: bool) -> Result<()> {
    let patch = json!({"metadata": {"annotations": {SCALE_DOWN_DISABLED: protected.then_some("true")}}});
    lab.api().patch(&format!("/api/v1/nodes/{node}"), patch).await.map(drop)
}

fn warnings(ebbtide: &Autoscaler) -> Vec<String> {
    ebbtide.log().lines().filter(|line| line.contains("WARN") && line.contains("longhorn")).map(String::from).collect()
}

/// All of a record that is not Longhorn's own to change.
async fn requests(longhorn: &Longhorn, node: &str) -> Option<[Value; 3]> {
    let record = longhorn.node(node).await?;
    Some([&record["metadata"]["uid"], &record["metadata"]["annotations"], &record["spec"]].map(Value::clone))
}

#[tokio::test]
async fn the_only_replica_leaves_pool_10_before_it_goes_and_pool_1_is_untouched() -> Result<()> {
    let lab = Lab::start([Group::new("pool")]).await?;
    for node in lab.cloud.add_many("pool", 11).await?.iter().filter(|node| *node != "pool-10") {
        protect(&lab, node, true).await?;
    }
    lab.place(&web(), 1, "pool-10").await?;
    // With its autoscaler setting off, Longhorn lifts a budget only for a cordon.
    let longhorn = Longhorn::install(&lab, false).await?;
    let flags = ["--longhorn=true", "--cordon-node-before-terminating=false"];
    longhorn.add_volume("lone", &["pool-10"]).await?;
    longhorn.add_volume("bystander", &["pool-1"]).await?;
    longhorn.hold_rebuilds(true);
    let (tenth, first) = (requests(&longhorn, "pool-10").await, longhorn.node("pool-1").await);
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let to_longhorn = || Requests::writes(|request| request.path.starts_with(LONGHORN));
    // The webhook answers so while it syncs a node's disks, and means "try again".
    proxy.inject(to_longhorn().nth(1), Interference::Fail(StatusCode::FORBIDDEN));
    let lost = proxy.inject(to_longhorn().nth(2), Interference::LoseReply);

    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &flags)?;
    ebbtide.until("the eviction is asked for", async || longhorn.is_evicting("pool-10").await).await?;
    let is_open = || lab.view.node("pool-10").is_some_and(|node| !node.is_fenced());
    lab.for_scans(3, "the node serves while its replica is rebuilt", async || is_open()).await?;
    assert!(lost.has_struck() && lab.kubelets.asked_to_stop().is_empty() && warnings(&ebbtide).is_empty());

    ebbtide.kill()?;
    protect(&lab, "pool-10", true).await?;
    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &flags)?;
    ebbtide.until("a successor restores the record", async || requests(&longhorn, "pool-10").await == tenth).await?;

    longhorn.hold_rebuilds(false);
    protect(&lab, "pool-10", false).await?;
    ebbtide.until("the node is gone", async || lab.view.is_gone("pool-10")).await?;
    longhorn.audit().await?;
    assert_eq!(lab.cloud.journal().asked_to_delete(), ["pool-10"]);
    assert_eq!((longhorn.node("pool-10").await, longhorn.node("pool-1").await), (None, first));
    assert_eq!([longhorn.homes("lone").await?, longhorn.homes("bystander").await?], [["pool-9"], ["pool-1"]]);
    assert!(lab.view.is_in_service("pool-1") && !lab.view.was_marked("pool-1"));
    lab.audit().await
}

#[tokio::test]
async fn each_right_that_is_withheld_is_named_once_and_costs_no_data() -> Result<()> {
    let lab = Lab::start([Group::new("a")]).await?;
    let [kept, holder, spare] = lab.cloud.add("a").await?;
    lab.pin(&kept, 100).await?;
    let longhorn = Longhorn::install(&lab, true).await?;
    longhorn.add_volume("lone", &[&holder]).await?;
    lab.plane.grant(&Permission::upstream_chart()).await?;
    let run = |flags| lab.run_with(EBBTIDE, &lab.plane.kubeconfig(User::Restricted), flags);
    let is_told = |ebbtide: &Autoscaler, count: usize, words: [&str; 2]| {
        let warnings = warnings(ebbtide);
        warnings.len() == count && words.iter().all(|word| warnings[count - 1].contains(word))
    };

    let ebbtide = run(&["--longhorn=true"])?;
    lab.for_scans(6, "no node is marked", async || !lab.view.was_marked(&holder) && !lab.view.was_marked(&spare))
        .await?;
    assert!(is_told(&ebbtide, 1, ["does not allow list on", "no node is removed"]), "{}", ebbtide.log());
    ebbtide.kill()?;

    let ebbtide = run(&[])?;
    ebbtide.until("the node with no budget is gone", async || lab.view.is_gone(&spare)).await?;
    assert!(is_told(&ebbtide, 1, ["does not allow list on", "only its own disruption budgets"]), "{}", ebbtide.log());
    lab.plane.grant(&Longhorn::to_read()).await?;
    let words = ["update on nodes.longhorn.io", "delete on replicas.longhorn.io"];
    ebbtide.until("the missing writes are named", async || is_told(&ebbtide, 2, words)).await?;
    lab.for_scans(5, "that is said once", async || is_told(&ebbtide, 2, words)).await?;
    assert!(!lab.view.was_marked(&holder));
    ebbtide.kill()?;

    lab.plane.grant(&Longhorn::to_write()).await?;
    let ebbtide = run(&[])?;
    ebbtide.until("the holder is gone", async || lab.view.is_gone(&holder)).await?;
    longhorn.audit_but_for(&[&spare]).await?;
    assert_eq!((longhorn.homes("lone").await?, warnings(&ebbtide)), (vec![kept], Vec::new()));
    lab.audit().await
}

#[tokio::test]
async fn a_later_install_is_noticed_and_only_nodes_that_longhorn_can_spare_go() -> Result<()> {
    let lab = Lab::start([Group::new("a")]).await?;
    let nodes @ [kept, local, dead, last, empty] = &lab.cloud.add("a").await?;
    for node in nodes {
        protect(&lab, node, true).await?;
    }
    let all_of_longhorn =
        Permission::new("longhorn.io", "nodes replicas volumes settings", "get list watch update delete");
    lab.plane.grant(&[Permission::upstream_chart(), vec![all_of_longhorn]].concat()).await?;
    let flags = ["--scale-down-unready-time=2s", "--max-node-startup-time=0s"];
    let ebbtide = lab.run_with(EBBTIDE, &lab.plane.kubeconfig(User::Restricted), &flags)?;
    lab.for_scans(1, "Longhorn is not found", async || !ebbtide.log().contains("Longhorn is installed")).await?;

    let longhorn = Longhorn::install(&lab, false).await?;
    longhorn.add_local_volume("pinned", local).await?;
    longhorn.add_volume("mirrored", &[kept, dead]).await?;
    longhorn.add_volume("lone", &[last]).await?;
    ebbtide.until("the install is noticed", async || ebbtide.log().contains("Longhorn is installed")).await?;
    protect(&lab, empty, false).await?;
    lab.for_scans(5, "it stays while Longhorn expects no autoscaler", async || !lab.view.was_marked(empty)).await?;

    longhorn.expect_autoscaler(true).await?;
    for node in [dead, last] {
        lab.kubelets.lose(node).await?;
    }
    for node in [local, dead, last] {
        protect(&lab, node, false).await?;
    }
    ebbtide.until("the spare nodes are gone", async || lab.view.is_gone(empty) && lab.view.is_gone(dead)).await?;
    longhorn.audit().await?;
    assert!(!lab.view.was_marked(local) && !lab.view.was_marked(last));
    assert!(ebbtide.log().contains(&format!("node {last} stays although it is not ready: it may hold the last copy")));
    assert_eq!(longhorn.homes("mirrored").await?, [kept.as_str(), local]);
    lab.audit().await
}
