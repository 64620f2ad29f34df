//! SIGKILL in the middle of a replacement, and an upgrade at that moment.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use ebbtide_lab::cloud::{CloudOptions, Group};
use ebbtide_lab::proxy::{Interference, Proxy};
use ebbtide_lab::{App, Autoscaler, Components, Lab, STATUS_MAP, User};
use serde_json::json;

use crate::crashes::{MOST_WRITES, reaches, writes_of_a_removal};
use crate::person::Person;
use crate::{EBBTIDE, NO_SHRINKING};

const FLAGS: [&str; 2] = [NO_SHRINKING, "--scale-down-delay-after-failure=1s"];
/// Those of a removal, and the launch on the Node and in the ledger.
const FEWEST_WRITES: usize = 7;
const RELEASED: &str = "EBBTIDE_RELEASED";

#[tokio::test]
async fn a_replacement_survives_a_crash_after_each_of_its_writes() -> Result<()> {
    crash_after_each_write(Path::new(EBBTIDE)).await
}

#[tokio::test]
#[ignore = "needs an earlier release's binary in EBBTIDE_RELEASED"]
async fn a_replacement_that_an_earlier_release_began_is_finished_once() -> Result<()> {
    let released = std::env::var_os(RELEASED).with_context(|| format!("set {RELEASED} to the path of a binary"))?;
    crash_after_each_write(Path::new(&released)).await
}

/// Replaces the group's only node again and again, and kills `first` one write later each time.
async fn crash_after_each_write(first: &Path) -> Result<()> {
    let cloud = CloudOptions { deletes_nodes: false, ..CloudOptions::default() };
    let lab = Lab::start_with([Group { min: 1, ..Group::new("a") }], cloud, Components::default()).await?;
    let [node] = lab.cloud.add("a").await?;
    lab.place(&App::new("web", 100), 1, &node).await?;

    for write in 1..=MOST_WRITES {
        let crashed =
            replace_the_node(&lab, first, write).await.with_context(|| format!("with a crash after write {write}"))?;
        if !crashed {
            ensure!(write > FEWEST_WRITES, "only {} writes were recognised", write - 1);
            return Ok(());
        }
    }
    bail!("a replacement took more than {MOST_WRITES} writes")
}

/// Returns whether the replacement got as far as the given write.
async fn replace_the_node(lab: &Lab, first: &Path, write: usize) -> Result<bool> {
    let [node] = &lab.view.node_names()[..] else { bail!("the nodes are {:?}", lab.view.node_names()) };
    // An earlier release leaves a later ledger alone, and would run without one.
    if first != Path::new(EBBTIDE) && write > 1 {
        lab.api().patch(STATUS_MAP, json!({"data": {"ledger": null}})).await?;
    }
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let trap = proxy.inject(writes_of_a_removal().nth(write), Interference::HoldReply);

    let mut ebbtide = lab.run_with(first, proxy.kubeconfig(), &FLAGS)?;
    ask_to_replace(lab, &ebbtide, node).await?;
    let crashed = reaches(&trap, lab, &ebbtide, node).await?;
    if crashed {
        ebbtide.kill()?;
        ebbtide = lab.run(EBBTIDE, &FLAGS)?;
    }
    trap.lift();
    ebbtide.until("the removal ends", async || lab.view.is_gone(node) || lab.view.is_in_service(node)).await?;
    // A request has one try. The next must use the machine that this one has added.
    if !lab.view.is_gone(node) {
        ask_to_replace(lab, &ebbtide, node).await?;
    }
    ebbtide.until("the node is gone", async || lab.view.is_gone(node)).await?;
    ebbtide.until("its pod has moved", async || lab.view.running("web") == 1).await?;
    lab.for_scans(2, "the group has its former size", async || lab.cloud.target("a") == Some(1)).await?;

    let journal = lab.cloud.journal();
    let calls = (journal.bought("a") as usize, journal.asked_to_delete().len());
    ensure!(calls == (write, write), "{write} replacements took {calls:?} launches and deletes");
    lab.audit().await?;
    lab.plane.workdir().keep(crashed);
    Ok(crashed)
}

async fn ask_to_replace(lab: &Lab, ebbtide: &Autoscaler, node: &str) -> Result<()> {
    let has_planned = async || ebbtide.metric("cluster_autoscaler_cluster_safe_to_autoscale").await == Some(1.0);
    ebbtide.until("it has made a plan", has_planned).await?;
    let person = Person::new(lab, User::Admin).asking(ebbtide);
    let is_taken_up =
        async || person.runs(&["remove", node, "--replace"]).await.is_ok_and(|it| it.has("is being removed"));
    ebbtide.until("the request is taken up", is_taken_up).await
}
