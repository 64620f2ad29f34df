//! `--dry-run`, alone and then beside an autoscaler that is in charge.

use anyhow::Result;
use ebbtide_lab::cloud::{Entry, Group};
use ebbtide_lab::{Permission, Port, User};

use crate::person::Person;
use crate::{EBBTIDE, growable_lab, web};

#[tokio::test]
async fn a_dry_run_writes_nothing_through_a_burst_and_an_idle_spell_and_sums_up_the_comparison() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
    let [idle] = lab.cloud.add("a").await?;
    let read_only =
        ["", "apps", "batch", "policy", "storage.k8s.io"].map(|group| Permission::new(group, "*", "get list watch"));
    lab.plane.grant(&read_only).await?;
    let flags = ["--dry-run", "--leader-elect", "--reap-unready", "--reap-flappy"];
    let dry = lab.run_with(EBBTIDE, &lab.plane.kubeconfig(User::Restricted), &flags)?;
    let person = Person::new(&lab, User::Admin).asking(&dry);

    let would_remove = format!("would remove node {idle}: it is empty");
    dry.until("it would remove the idle node", async || dry.log().contains(&would_remove)).await?;
    person
        .runs(&["explain", "node", &idle])
        .await?
        .exits(0)
        .says(&format!("Node {idle} would go now, since it is empty."));
    lab.deploy(&web(), 12).await?;
    dry.until("it would add two nodes", async || dry.metric("ebbtide_dry_run_nodes_to_add").await == Some(2.0)).await?;
    lab.for_scans(3, "eight pods wait", async || lab.view.running("web") <= 4).await?;
    person.runs(&["status"]).await?.exits(0).says("A dry run").says("a from 1 to 3, for 8 waiting pods");
    person.runs(&["remove", &idle]).await?.exits(2).says("has no Lease of Ebbtide's");
    let wrote = |entry: &Entry| matches!(entry, Entry::Called(call) if call.rpc.is_write());
    assert!(!lab.cloud.journal().0.iter().any(wrote));

    // Its port is taken, which must not stop it.
    let taken = Port::reserve()?;
    let _holder = std::net::TcpListener::bind(taken.address())?;
    let in_charge =
        lab.run(EBBTIDE, &[&format!("--inspect-address={}", taken.address()), "--scale-down-unneeded-time=6s"])?;
    in_charge.until("the pods run", async || lab.view.running("web") == 12).await?;
    dry.until("the growth is compared", async || dry.log().contains("Ebbtide would have added 2, at least")).await?;
    lab.scale("web", 0).await?;
    in_charge.until("the group is empty", async || lab.view.node_names().len() == 1).await?;
    assert!(in_charge.log().contains("--inspect-address: cannot listen"));

    assert!(dry.terminate().await?.success());
    let log = dry.log();
    assert!(log.contains("growth: 1 agreed, 0 differed") && log.contains("removals: 3 agreed, 0 differed"), "{log}");
    let mut verbs = lab.plane.audited_verbs()?;
    verbs.retain(|verb| verb != "get");
    assert_eq!(Vec::from_iter(verbs), ["list", "watch"]);
    // The audit log does show a write that is tried and refused.
    let restricted = lab.plane.api_as(User::Restricted).await?;
    assert!(restricted.delete("/api/v1/nodes/system-1").await.is_err());
    ebbtide_lab::try_until("it is audited", async || Ok(lab.plane.audited_verbs()?.contains("delete"))).await?;
    lab.audit().await
}
