//! Removals that meet a refusal, a lost reply or a late pod.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{Calls, CloudOptions, Fault, Group, Rpc};
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{App, Code, Lab, NodeFacts, TERMINATING, TO_BE_DELETED, User};

use crate::{EBBTIDE, KEPT, THIN, finish_with_thin_node_removed, shrinkable_lab, shrinkable_lab_with};

#[tokio::test]
async fn a_refused_delete_restores_the_node_and_keeps_an_admins_cordon() -> Result<()> {
    let lab = Lab::start([Group::new("a"), Group::new("b")]).await?;
    let ([kept, cordoned], [open]) = (lab.cloud.add("a").await?, lab.cloud.add("b").await?);
    lab.pin(&kept, 100).await?;
    lab.cordon(&cordoned).await?;
    // One real cloud gives this answer when it means that the caller is not authorised.
    lab.cloud.inject(Calls::to(Rpc::DeleteNodes), Fault::Refuse(Code::NotFound, "NotAuthorizedOrNotFound"));

    let ebbtide = lab.run(EBBTIDE, &["--cordon-node-before-terminating", "--scale-down-delay-after-failure=10m"])?;
    ebbtide.until("both deletes are tried", async || lab.cloud.journal().asked_to_delete().len() == 2).await?;
    let is_restored =
        |name| lab.view.was_marked(name) && lab.view.node(name).is_some_and(|it| it.removal_marks().is_empty());
    ebbtide.until("both nodes are restored", async || is_restored(&cordoned) && is_restored(&open)).await?;

    assert!(lab.view.is_in_service(&open));
    assert!(lab.view.history(&cordoned).iter().skip(1).all(|version| version.is_cordoned()));
    lab.audit().await
}

#[tokio::test]
async fn a_lost_reply_from_a_cloud_that_lists_no_states_causes_no_second_delete() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.cloud.edit("a", |fleet| (fleet.group.lists_states, fleet.group.linger_time) = (false, Duration::MAX))?;
    let lost = lab.cloud.inject(Calls::to(Rpc::DeleteNodes).first(1), Fault::LoseReply);

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the reply is lost", async || lost.has_struck()).await?;
    lab.for_scans(10, "the delete was sent once", async || lab.cloud.journal().asked_to_delete() == [THIN]).await?;

    assert!(lab.view.node(THIN).is_some_and(|node| node.has_taint(TERMINATING)));
    lab.cloud.heal()?;
    finish_with_thin_node_removed(&lab, &ebbtide).await
}

#[tokio::test]
async fn an_undeletable_node_holds_up_no_other() -> Result<()> {
    let lab = Lab::start([Group { min: 1, ..Group::new("a") }]).await?;
    let [kept, stuck, third, fourth] = lab.cloud.add("a").await?;
    lab.pin(&kept, 100).await?;
    let calls = Calls::to(Rpc::DeleteNodes).machine(&stuck);
    let refusal = lab.cloud.inject(calls, Fault::Refuse(Code::Unknown, "the instance is not managed"));

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the others are gone", async || lab.view.is_gone(&third) && lab.view.is_gone(&fourth)).await?;
    ebbtide.until("the stuck one was tried", async || refusal.has_struck()).await?;

    assert_eq!(lab.cloud.journal().deleted(), [third, fourth]);
    lab.audit().await
}

#[tokio::test]
async fn the_node_is_deleted_after_its_machine_when_no_cloud_controller_does_it() -> Result<()> {
    let lab = shrinkable_lab_with(CloudOptions { deletes_nodes: false, ..CloudOptions::default() }).await?;
    lab.cloud.edit("a", |fleet| fleet.group.linger_time = Duration::MAX)?;

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the delete is accepted", async || lab.cloud.journal().deleted() == [THIN]).await?;
    lab.for_scans(6, "the Node stays while its machine exists", async || !lab.view.is_gone(THIN)).await?;

    lab.cloud.heal()?;
    finish_with_thin_node_removed(&lab, &ebbtide).await
}

#[tokio::test]
async fn a_protected_pod_that_lands_unseen_just_after_the_taint_undoes_the_removal() -> Result<()> {
    let lab = Lab::start([Group { min: 1, ..Group::new("a") }]).await?;
    lab.cloud.add_many("a", 2).await?;
    lab.pin(KEPT, 100).await?;
    let proxy = Proxy::start(&lab.plane, User::Admin).await?;
    let taints = Requests::writes(|request| request.body["spec"]["taints"].to_string().contains(TO_BE_DELETED));
    let tainted = proxy.inject(taints.nth(1), Interference::HoldReply);

    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &[])?;
    ebbtide.until("the empty node is tainted", async || tainted.has_struck()).await?;
    let blindfold = proxy.hold_watch("pods");
    lab.bind(&App::new("late", 100).protected(), THIN).await?;
    tainted.lift();
    let is_undone = || lab.view.was_marked(THIN) && lab.view.is_in_service(THIN);
    ebbtide.until("the removal ends", async || is_undone() || lab.view.is_gone(THIN)).await?;

    assert!(blindfold.has_struck());
    blindfold.lift();
    lab.for_scans(4, "no delete is sent", async || lab.cloud.journal().asked_to_delete().is_empty()).await?;
    assert_eq!(lab.view.hosts("late"), [THIN]);
    lab.audit().await
}
