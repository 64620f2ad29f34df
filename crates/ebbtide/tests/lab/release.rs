//! `ebbtide release`, under upstream's role.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{Calls, Fault, Rpc};
use ebbtide_lab::{DELETION_CANDIDATE, NodeFacts, Permission, User, until};

use crate::handover::{stored, upstream_leads};
use crate::{EBBTIDE, LEASE, STATUS_MAP, THIN, shrinkable_lab};

#[tokio::test]
async fn it_restores_a_draining_node_waits_for_a_doomed_one_and_leaves_no_mark() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.plane.grant(&Permission::upstream_chart()).await?;
    lab.kubelets.set_stop_time(Duration::MAX);
    lab.cloud.edit("a", |fleet| fleet.group.linger_time = Duration::MAX)?;
    let [doomed] = lab.cloud.add("a").await?;
    let accepted = lab.cloud.inject(Calls::to(Rpc::DeleteNodes), Fault::HoldReply);
    let daemon = lab.run(EBBTIDE, &["--leader-elect"])?;
    let is_midway = async || accepted.has_struck() && !lab.kubelets.asked_to_stop().is_empty();
    daemon.until("one node drains, and another's delete is unanswered", is_midway).await?;
    daemon.terminate().await?;
    accepted.lift();

    let release = lab.run_command(EBBTIDE, "release", &lab.plane.kubeconfig(User::Restricted), &["--leader-elect"])?;
    release.until("the draining node serves again", async || lab.view.is_in_service(THIN)).await?;
    lab.for_scans(6, "the doomed node is shut", async || lab.view.node(&doomed).is_some_and(|it| it.is_fenced()))
        .await?;
    lab.kubelets.set_stop_time(Duration::ZERO);
    lab.cloud.heal()?;

    assert_eq!(release.ended().await?.code(), Some(0), "{}", release.log());
    assert_eq!(lab.cloud.journal().asked_to_delete(), [doomed]);
    assert!(lab.api().nodes().await?.iter().all(|node| !node.has_taint(DELETION_CANDIDATE) && !node.is_fenced()));
    let ledger = lab.api().get(STATUS_MAP).await?["data"]["ledger"].take();
    assert!(ledger.as_str().is_some_and(|text| text.contains(r#""removals":[]"#)), "{ledger}");
    let lease = lab.api().get(LEASE).await?;
    assert_eq!(lease["spec"]["holderIdentity"].as_str().unwrap_or_default(), "", "the Lease is free for the next");

    let (status, _upstream) = (stored(&lab, "status").await, lab.run_upstream(None).await?);
    until("upstream has taken over", async || upstream_leads(&lab).await && stored(&lab, "status").await != status)
        .await?;
    lab.audit().await
}
