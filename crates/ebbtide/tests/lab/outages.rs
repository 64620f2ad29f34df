//! The API server or the provider goes away, and comes back.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{Group, Rpc};
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{Autoscaler, Lab, StatusCode, User, throughout};

use crate::{
    EBBTIDE, KEPT, THIN, finish_with_thin_node_removed, growable_lab, last_look_before_a_delete, shrinkable_lab, web,
};

const CLUSTER: &str = "ebbtide_cluster_reachable";
const PROVIDER: &str = "ebbtide_provider_reachable";

async fn until_gauge(ebbtide: &Autoscaler, name: &str, value: f64) -> Result<()> {
    ebbtide.until(&format!("{name} is {value}"), async || ebbtide.metric(name).await == Some(value)).await
}

/// An outage gives no scans to count, so this waits in seconds.
async fn sits_out(lab: &Lab, ebbtide: &Autoscaler, gauge: &str) -> Result<()> {
    until_gauge(ebbtide, gauge, 0.0).await?;
    throughout(Duration::from_secs(4), "the autoscaler lives, shows the outage and writes nothing", async || {
        let journal = lab.cloud.journal();
        let is_idle = journal.calls(Rpc::IncreaseSize).is_empty() && journal.asked_to_delete().is_empty();
        is_idle && ebbtide.metric(gauge).await == Some(0.0)
    })
    .await
}

#[tokio::test]
async fn an_api_server_that_is_down_at_the_start_is_waited_for() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.plane.stop_api_server();

    let ebbtide = lab.run(EBBTIDE, &[])?;
    sits_out(&lab, &ebbtide, CLUSTER).await?;
    lab.plane.start_api_server().await?;

    until_gauge(&ebbtide, CLUSTER, 1.0).await?;
    finish_with_thin_node_removed(&lab, &ebbtide).await
}

#[tokio::test]
async fn a_provider_that_is_down_at_the_start_is_waited_for() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
    lab.deploy(&web(), 4).await?;
    lab.cloud.stop_serving().await?;

    let ebbtide = lab.run(EBBTIDE, &[])?;
    sits_out(&lab, &ebbtide, PROVIDER).await?;
    lab.cloud.serve()?;

    until_gauge(&ebbtide, PROVIDER, 1.0).await?;
    ebbtide.until("the pods run", async || lab.view.running("web") == 4).await?;
    lab.audit().await
}

#[tokio::test]
async fn a_removal_survives_an_api_server_restart() -> Result<()> {
    let lab = shrinkable_lab().await?;
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let sending = proxy.inject(last_look_before_a_delete(), Interference::HoldReply);
    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &[])?;
    ebbtide.until("the call is written down", async || sending.has_struck()).await?;

    lab.plane.stop_api_server();
    sending.lift();
    until_gauge(&ebbtide, CLUSTER, 0.0).await?;
    lab.plane.start_api_server().await?;

    finish_with_thin_node_removed(&lab, &ebbtide).await
}

#[tokio::test]
async fn expired_credentials_are_not_taken_for_dead_nodes() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.pin(THIN, 100).await?;
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let flags = ["--max-node-provision-time=2s", "--scale-down-unready-time=2s"];
    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &flags)?;
    until_gauge(&ebbtide, CLUSTER, 1.0).await?;

    let expired = proxy.inject(Requests::all(), Interference::Fail(StatusCode::UNAUTHORIZED));
    proxy.cut_watches();
    sits_out(&lab, &ebbtide, CLUSTER).await?;
    expired.lift();
    until_gauge(&ebbtide, CLUSTER, 1.0).await?;

    lab.for_scans(4, "no node is marked", async || !lab.view.was_marked(KEPT) && !lab.view.was_marked(THIN)).await?;
    assert!(lab.cloud.journal().asked_to_delete().is_empty());
    lab.audit().await
}
