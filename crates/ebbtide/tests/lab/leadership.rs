//! Several replicas and one Lease.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{Group, Rpc};
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{Autoscaler, LEASE_SECONDS, Lab, QUICK_ELECTION, User, throughout, until};
use serde_json::json;

use crate::{
    EBBTIDE, THIN, finish_with_thin_node_removed, growable_lab, last_look_before_a_delete, leads, shrinkable_lab, web,
};

const LEASES: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";

async fn start_standby(lab: &Lab) -> Result<Autoscaler> {
    let standby = lab.run(EBBTIDE, &QUICK_ELECTION)?;
    standby.until("the replica stands by", async || standby.metric("ebbtide_leader").await == Some(0.0)).await?;
    Ok(standby)
}

#[tokio::test]
async fn a_standby_waits_for_a_living_holder_and_takes_over_from_a_dead_one() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
    lab.deploy(&web(), 4).await?;
    let spec = json!({"holderIdentity": "another", "leaseDurationSeconds": LEASE_SECONDS});
    lab.api().post(LEASES, json!({"metadata": {"name": "cluster-autoscaler"}, "spec": spec})).await?;
    let lease = format!("{LEASES}/cluster-autoscaler");

    let ebbtide = start_standby(&lab).await?;
    for second in 0..LEASE_SECONDS + 3 {
        // The holder's clock is years behind; only the changes show that it lives.
        let renewal = json!({"spec": {"renewTime": format!("2001-01-01T00:00:{second:02}.000000Z")}});
        assert_eq!(lab.api().patch(&lease, renewal).await?["spec"]["holderIdentity"], "another");
        let is_idle = async || lab.cloud.journal().calls(Rpc::IncreaseSize).is_empty();
        throughout(Duration::from_secs(1), "the standby buys nothing", is_idle).await?;
    }
    assert!(ebbtide.is_healthy().await);

    ebbtide.until("the pods run", async || lab.view.running("web") == 4).await?;
    assert!(leads(&ebbtide).await);
    assert_ne!(lab.api().get(&lease).await?["spec"]["holderIdentity"], "another");
    lab.audit().await
}

/// Both ways of giving up the lead are right: ending, and standing by.
async fn until_deposed(replica: &Autoscaler) -> Result<()> {
    until("the old leader gives up", async || {
        replica.exit_status().is_some() || replica.metric("ebbtide_leader").await == Some(0.0)
    })
    .await
}

#[tokio::test]
async fn a_leader_that_froze_just_before_its_delete_sends_nothing_when_it_wakes() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.cloud.edit("a", |fleet| fleet.group.linger_time = Duration::MAX)?;
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let sending = proxy.inject(last_look_before_a_delete(), Interference::HoldReply);
    let old = lab.run_with(EBBTIDE, proxy.kubeconfig(), &QUICK_ELECTION)?;
    old.until("the call is written down", async || sending.has_struck()).await?;
    old.freeze()?;
    sending.lift();

    let new = lab.run(EBBTIDE, &QUICK_ELECTION)?;
    new.until("the new leader deletes the machine", async || lab.cloud.journal().deleted() == [THIN]).await?;
    old.thaw()?;
    until_deposed(&old).await?;

    lab.cloud.heal()?;
    finish_with_thin_node_removed(&lab, &new).await
}

#[tokio::test]
async fn the_late_writes_of_a_leader_that_was_cut_off_in_mid_drain_do_no_harm() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.cloud.edit("a", |fleet| fleet.group.linger_time = Duration::MAX)?;
    lab.kubelets.set_stop_time(Duration::MAX);
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let old = lab.run_with(EBBTIDE, proxy.kubeconfig(), &QUICK_ELECTION)?;
    old.until("the drain begins", async || !lab.kubelets.asked_to_stop().is_empty()).await?;
    let new = start_standby(&lab).await?;

    let stall = proxy.inject(Requests::writes(|_| true), Interference::Hold);
    lab.kubelets.set_stop_time(Duration::ZERO);
    new.until("the standby leads", async || leads(&new).await).await?;
    new.until("the machine is deleted", async || lab.cloud.journal().deleted() == [THIN]).await?;
    assert!(stall.has_struck());
    stall.lift();
    until_deposed(&old).await?;

    lab.cloud.heal()?;
    finish_with_thin_node_removed(&lab, &new).await
}
