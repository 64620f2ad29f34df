//! Rolling updates between upstream and Ebbtide, under upstream's role.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::proxy::Proxy;
use ebbtide_lab::{
    Autoscaler, LEASE_SECONDS, Lab, NodeFacts, Permission, QUICK_ELECTION, TERMINATING, TO_BE_DELETED, User, until,
};
use serde_json::{Value, json};

use crate::{EBBTIDE, KEPT, LEASE, STATUS_MAP, THIN, for_renewals, leads, shrinkable_lab};

/// Null while there is no such key, or no ConfigMap.
pub async fn stored(lab: &Lab, key: &str) -> Value {
    lab.api().get(STATUS_MAP).await.map(|mut map| map["data"][key].take()).unwrap_or_default()
}

/// The lab names Ebbtide's host, and so the start of its identity.
pub async fn upstream_leads(lab: &Lab) -> bool {
    let lease = lab.api().get(LEASE).await.unwrap_or_default();
    lease["spec"]["holderIdentity"].as_str().is_some_and(|it| !it.is_empty() && !it.starts_with("autoscaler-"))
}

fn phase(lab: &Lab, node: &str) -> Option<String> {
    lab.view.node(node)?.removal_phase()
}

async fn start_standby(lab: &Lab, proxy: &Proxy) -> Result<Autoscaler> {
    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &QUICK_ELECTION)?;
    ebbtide.until("Ebbtide stands by", async || ebbtide.log().contains("standing by")).await?;
    Ok(ebbtide)
}

#[tokio::test]
async fn the_lead_passes_to_and_from_upstream_in_the_middle_of_removals() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.plane.grant(&Permission::upstream_chart()).await?;
    lab.kubelets.set_stop_time(Duration::MAX);
    lab.cloud.edit("a", |fleet| fleet.group.linger_time = Duration::MAX)?;
    let proxy = Proxy::start(&lab.plane, User::Restricted).await?;

    let ebbtide = take_over_a_drain_from_upstream(&lab, &proxy).await?;
    let doomed = doom_a_node_while_the_status_is_meddled_with(&lab, &ebbtide).await?;

    let upstream = lab.run_upstream(None).await?;
    for_renewals(&lab, LEASE_SECONDS + 2, &ebbtide).await?;
    assert!(leads(&ebbtide).await && lab.view.node(THIN).is_some_and(|node| node.has_taint(TO_BE_DELETED)));
    assert_eq!(ebbtide.terminate().await?.code(), Some(0));
    let (status, ledger) = (stored(&lab, "status").await, stored(&lab, "ledger").await);
    until("upstream reopens the draining node", async || lab.view.node(THIN).is_some_and(|it| !it.is_fenced())).await?;
    until("it strips the doomed one", async || lab.view.node(&doomed).is_some_and(|it| !it.is_cordoned())).await?;
    until("it rewrites the status", async || stored(&lab, "status").await != status).await?;
    assert!(upstream_leads(&lab).await && lab.view.node(&doomed).is_some_and(|node| node.has_taint(TERMINATING)));
    assert_eq!(stored(&lab, "ledger").await, ledger);

    let ebbtide = start_standby(&lab, &proxy).await?;
    upstream.terminate().await?;
    let is_fenced_again = async || lab.view.node(&doomed).is_some_and(|it| it.has_taint(TO_BE_DELETED));
    ebbtide.until("the doomed node has its marks back, with no ledger", is_fenced_again).await?;
    lab.kubelets.set_stop_time(Duration::ZERO);
    lab.cloud.heal()?;
    ebbtide.until("both nodes are gone", async || lab.view.node_names() == [KEPT]).await?;
    assert_eq!((lab.cloud.journal().asked_to_delete(), lab.cloud.target("a")), (vec![doomed, THIN.into()], Some(1)));
    lab.audit().await
}

async fn take_over_a_drain_from_upstream(lab: &Lab, proxy: &Proxy) -> Result<Autoscaler> {
    let upstream = lab.run_upstream(Some(THIN)).await?;
    until("upstream drains the thin node", async || !lab.kubelets.asked_to_stop().is_empty()).await?;
    let ebbtide = start_standby(lab, proxy).await?;
    for_renewals(lab, 3, &ebbtide).await?;
    assert!(upstream_leads(lab).await && proxy.writes().is_empty(), "a standby wrote {:?}", proxy.writes());

    upstream.terminate().await?;
    assert_eq!(stored(lab, "status").await, Value::Null);
    ebbtide.until("upstream's cordon is reported", async || ebbtide.log().contains("stays cordoned")).await?;
    ebbtide.until("Ebbtide drains the node", async || phase(lab, THIN).as_deref() == Some("draining")).await?;
    Ok(ebbtide)
}

/// An upstream that runs without an election does this to the ConfigMap whoever leads.
async fn doom_a_node_while_the_status_is_meddled_with(lab: &Lab, ebbtide: &Autoscaler) -> Result<String> {
    lab.api().delete(STATUS_MAP).await?;
    let [doomed] = lab.cloud.add("a").await?;
    ebbtide.until("the ConfigMap is back", async || stored(lab, "ledger").await.is_string()).await?;
    lab.api().patch(STATUS_MAP, json!({"data": {"status": "upstream's"}})).await?;
    ebbtide.until("a delete is accepted", async || phase(lab, &doomed).as_deref() == Some("terminating")).await?;
    let is_entered = async || stored(lab, "ledger").await.as_str().is_some_and(|text| text.contains("terminating"));
    ebbtide.until("the ledger has it", is_entered).await?;
    ebbtide.until("the status is ours again", async || stored(lab, "status").await != "upstream's").await?;
    Ok(doomed)
}
