//! What each answer to a delete proves, and deletes that go wrong after they are accepted.

use ebbtide_core::model::Aftermath;
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{CloudError, Holdup, RemovalTarget, Step, StepReport};
use ebbtide_core::reason::Stuck;
use ebbtide_lab::stand_in::oci::{Deletes, InstancePools, NodePools, Oci};
use ebbtide_lab::stand_in::{Calls, Class, Fault, Life, Outside, Rebuff, StandIn};
use serde_json::json;

use super::{error, running, target};
use crate::bench::{Bench, connect, is_step};

fn was_restored<S: StandIn>(bench: &Bench<S>) -> bool {
    bench.was_told(|it| matches!(it, Notice::Restored { .. }))
}

fn was_stuck<S: StandIn>(bench: &Bench<S>) -> bool {
    bench.was_told(|it| matches!(it, Notice::RemovalStuck { .. }))
}

async fn no_error_is_a_delete<const IS_OKE: bool>() {
    let (cloud, _) = running::<IS_OKE>(2).await;
    let (provider, target) = (connect(&cloud), target(&cloud, "a-2").await);
    let answer = async |status, code| {
        cloud.gate().inject(Calls::of(Class::Destroy).first(1), error(status, code));
        match provider.commit(&target).await.unwrap_err() {
            CloudError::Busy(_) => "busy",
            CloudError::Refused(_) => "refused",
            CloudError::Unknown(_) => "unknown",
        }
    };
    for (status, code, expected) in [
        (400, "InvalidParameter", "refused"),
        (403, "NotAllowed", "refused"),
        (404, "NotAuthorizedOrNotFound", "unknown"),
        (409, "IncorrectState", "busy"),
        (409, "InvalidatedRetryToken", "unknown"),
        (412, "NoEtagMatch", "busy"),
        (429, "TooManyRequests", "busy"),
        (500, "InternalServerError", "unknown"),
    ] {
        assert_eq!(answer(status, code).await, expected, "{status} {code}");
    }
    cloud.meddle(Outside::Terminate("a-2".into())).await.unwrap();
    assert_eq!(answer(409, "Conflict").await, "unknown");
}

#[tokio::test]
async fn no_error_is_taken_for_a_delete() {
    no_error_is_a_delete::<true>().await;
    no_error_is_a_delete::<false>().await;
}

async fn a_conflict_with_a_queued_delete<const IS_OKE: bool>() {
    let (cloud, _) = running::<IS_OKE>(2).await;
    let provider = connect(&cloud);
    cloud.name_deleted_instances();
    cloud.set_deletes(Deletes::Queue);
    cloud.accept_delete("a-2").unwrap();
    assert!(matches!(provider.commit(&target(&cloud, "a-1").await).await, Err(CloudError::Busy(_))));
    let doomed = target(&cloud, "a-2").await;
    assert!(matches!(provider.commit(&doomed).await, Err(CloudError::Unknown(_))));
    assert_eq!(provider.observe(&doomed).await.unwrap().committed, Some(true));
}

#[tokio::test]
async fn a_409_for_a_machine_that_is_going_unlisted_is_not_a_busy_pool() {
    a_conflict_with_a_queued_delete::<true>().await;
    a_conflict_with_a_queued_delete::<false>().await;
}

#[tokio::test]
async fn a_node_whose_failed_delete_lowered_the_size_does_not_lower_it_again() {
    let (cloud, _) = running::<true>(3).await;
    let (provider, marked, other) = (connect(&cloud), target(&cloud, "a-1").await, target(&cloud, "a-2").await);
    cloud.name_deleted_instances();
    cloud.set_deletes(Deletes::Fail);
    cloud.accept_delete("a-1").unwrap();
    provider.prepare(&marked).await.unwrap();

    cloud.overlay("a", json!({"nodeConfigDetails": {"size": 2}}));
    assert!(matches!(provider.prepare(&marked).await, Err(CloudError::Busy(_))));
    provider.prepare(&other).await.unwrap();
    hide_work(&cloud);
    assert!(matches!(provider.prepare(&other).await, Err(CloudError::Busy(_))));
}

#[tokio::test]
async fn a_standing_409_ends_in_a_restored_node() {
    let (mut bench, idle) = Bench::<NodePools>::with_idle_node().await;
    let conflict = bench.cloud.gate().inject(Calls::of(Class::Destroy), error(409, "Conflict"));
    bench.run_until("the node is restored", was_restored).await;
    assert!(conflict.hits() > 1 && bench.cluster.is_in_service(&idle));
    assert!(!bench.was_told(|it| matches!(it, Notice::DeleteAccepted(_))));
    assert_eq!((bench.size("a"), bench.calls(Class::Resize)), (2, 0));
}

#[tokio::test]
async fn a_pool_that_takes_one_work_request_at_a_time_loses_its_nodes_in_turn() {
    let (mut bench, first) = Bench::<NodePools>::with_idle_node().await;
    let others = [bench.add("a").await, bench.add("a").await];
    bench.run_until("all are gone", |it| others.iter().chain([&first]).all(|name| it.life(name) == Life::Gone)).await;
    bench.expect_rest_at(1).await;
    assert!(bench.calls(Class::Destroy) > 3 && !was_restored(&bench), "{:#?}", bench.notices);
}

#[tokio::test]
async fn a_404_for_the_instance_does_not_say_that_it_is_gone() {
    let (cloud, _) = running::<true>(1).await;
    cloud.gate().inject(Calls::named("GetInstance"), Fault::Rebuff(Rebuff::Deny));
    assert_eq!(connect(&cloud).observe(&target(&cloud, "a-1").await).await, Ok(StepReport::default()));
}

#[tokio::test]
async fn a_node_pool_that_changed_after_the_last_checks_loses_no_node() {
    let (cloud, _) = running::<true>(2).await;
    let (provider, target) = (connect(&cloud), target(&cloud, "a-2").await);
    let target = RemovalTarget { state: provider.prepare(&target).await.unwrap().state, ..target };
    cloud.meddle(Outside::Vanish("a-1".into())).await.unwrap();
    assert!(matches!(provider.commit(&target).await, Err(CloudError::Busy(why)) if why.contains("412")));
    assert_eq!(cloud.truth().await.unwrap().sizes["a"], 1);
}

#[tokio::test]
async fn a_detach_keeps_its_retry_token_through_a_restart() {
    let (cloud, _) = running::<false>(3).await;
    let (first, second) = (target(&cloud, "a-1").await, target(&cloud, "a-2").await);
    let receipt = connect(&cloud).commit(&first).await.unwrap();
    assert_eq!(connect(&cloud).commit(&first).await, Ok(receipt.clone()));
    cloud.settle().await.unwrap();
    assert_ne!(connect(&cloud).commit(&second).await.unwrap(), receipt);
    assert_eq!(cloud.truth().await.unwrap().sizes["a"], 1);
}

#[tokio::test]
async fn a_replacement_leaves_the_size_alone() {
    let (cloud, _) = running::<true>(1).await;
    let target = RemovalTarget { aftermath: Aftermath::Replace, ..target(&cloud, "a-1").await };
    connect(&cloud).commit(&target).await.unwrap();
    let truth = cloud.truth().await.unwrap();
    assert_eq!((truth.sizes["a"], truth.machine("a-1").unwrap().life, truth.machines.len()), (1, Life::Dying, 2));
}

/// Runs until a delete has been accepted and has met that fate.
async fn after<const IS_OKE: bool>(deletes: Deletes, fault: Option<(Calls, Fault)>) -> (Bench<Oci<IS_OKE>>, String) {
    let (mut bench, idle) = Bench::<Oci<IS_OKE>>::with_idle_node().await;
    bench.cloud.set_deletes(deletes);
    fault.into_iter().for_each(|(calls, fault)| _ = bench.cloud.gate().inject(calls, fault));
    bench.run_past(is_step(Step::Commit)).await;
    (bench, idle)
}

fn lost_reply() -> Option<(Calls, Fault)> {
    Some((Calls::of(Class::Destroy), Fault::LoseReply))
}

async fn expect_fenced_with_reason<S: StandIn>(bench: &mut Bench<S>, name: &str) {
    bench.run_for(5).await;
    bench.restart();
    bench.run_for(150).await;
    let is_explained = |it: &Notice| matches!(it, Notice::RemovalStuck { why: Stuck::DeleteFailed(why), .. } if why.contains("be terminated"));
    assert!(bench.was_told(is_explained) && !was_restored(bench), "{:#?}", bench.notices);
    assert!(bench.cluster.is_fenced(name) && bench.calls(Class::Destroy) == 1);
}

#[tokio::test]
async fn a_node_whose_work_request_failed_stays_fenced_until_oke_tries_again() {
    for fault in [None, lost_reply()] {
        let (mut bench, idle) = after::<true>(Deletes::Fail, fault).await;
        expect_fenced_with_reason(&mut bench, &idle).await;
        bench.meddle(Outside::Resize { group: "a".into(), size: 1 }).await;
        bench.expect_removed(&idle, 1).await;
    }
}

#[tokio::test]
async fn a_failed_detach_is_reported_with_its_reason() {
    let (mut bench, idle) = after::<false>(Deletes::Fail, None).await;
    expect_fenced_with_reason(&mut bench, &idle).await;
}

#[tokio::test]
async fn a_delete_that_is_slow_to_show_keeps_the_node_fenced() {
    for fault in [None, lost_reply(), Some((Calls::of(Class::Probe), Fault::Rebuff(Rebuff::Deny)))] {
        let (mut bench, idle) = after::<true>(Deletes::Queue, fault).await;
        bench.run_for(150).await;
        assert!(bench.cluster.is_fenced(&idle) && !was_restored(&bench), "{:#?}", bench.notices);
        bench.cloud.set_deletes(Deletes::Work);
        bench.expect_removed(&idle, 1).await;
    }
}

/// As upstream's policy does.
fn hide_work(cloud: &NodePools) {
    cloud.gate().inject(Calls::named("ListWorkRequests"), Fault::Rebuff(Rebuff::Deny));
}

#[tokio::test]
async fn with_work_hidden_a_lost_reply_keeps_the_node_fenced_while_its_pool_updates() {
    let (mut bench, idle) = after::<true>(Deletes::Queue, lost_reply()).await;
    hide_work(&bench.cloud);
    bench.run_for(150).await;
    assert!(bench.cluster.is_fenced(&idle) && was_stuck(&bench) && !was_restored(&bench), "{:#?}", bench.notices);
    bench.cloud.set_deletes(Deletes::Work);
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn with_work_hidden_a_lost_reply_keeps_the_node_fenced_while_its_pool_needs_attention() {
    let (mut bench, idle) = after::<true>(Deletes::Fail, lost_reply()).await;
    hide_work(&bench.cloud);
    bench.cloud.overlay("a", json!({"lifecycleState": "NEEDS_ATTENTION"}));
    bench.run_for(150).await;
    assert!(bench.cluster.is_fenced(&idle) && was_stuck(&bench) && !was_restored(&bench), "{:#?}", bench.notices);
}

#[tokio::test]
async fn with_work_hidden_a_404_from_an_unchanged_pool_restores_the_node() {
    for state in ["ACTIVE", "NEEDS_ATTENTION"] {
        let (mut bench, idle) = Bench::<NodePools>::with_idle_node().await;
        hide_work(&bench.cloud);
        bench.cloud.overlay("a", json!({"lifecycleState": state}));
        bench.cloud.gate().inject(Calls::of(Class::Destroy), Fault::Rebuff(Rebuff::Deny));
        bench.run_until("the node is restored", was_restored).await;
        assert!(bench.cluster.is_in_service(&idle) && bench.calls(Class::Destroy) == 1);
    }
}

#[tokio::test]
async fn a_pre_termination_wait_raises_no_alarm() {
    let (mut bench, idle) = after::<false>(Deletes::Queue, lost_reply()).await;
    bench.settings.scan_interval *= 6;
    bench.restart();
    bench.run_for(800).await;
    bench.run_for(400).await;
    assert!(bench.cluster.is_fenced(&idle) && !was_stuck(&bench), "{:#?}", bench.notices);
    bench.cloud.set_deletes(Deletes::Work);
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn a_machine_that_is_detached_and_runs_on_is_terminated_by_its_id() {
    let (mut bench, idle) = after::<false>(Deletes::Strand, None).await;
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.cloud.gate().count(&Calls::named("TerminateInstance")), 1);
}

#[tokio::test]
async fn a_detached_machine_is_no_stray_while_its_work_request_runs() {
    let (cloud, _): (InstancePools, _) = running(1).await;
    let (provider, target) = (connect(&cloud), target(&cloud, "a-1").await);
    cloud.set_deletes(Deletes::Queue);
    provider.commit(&target).await.unwrap();
    cloud.meddle(Outside::Detach("a-1".into())).await.unwrap();
    assert_eq!(provider.observe(&target).await, Ok(StepReport { exists: Some(true), ..StepReport::default() }));
}

#[tokio::test]
async fn a_member_of_any_pool_is_never_terminated_by_its_id() {
    let (cloud, _): (InstancePools, _) = running(1).await;
    let (provider, target) = (connect(&cloud), target(&cloud, "a-1").await);
    assert!(matches!(provider.destroy(&target).await, Err(CloudError::Refused(_))));
    cloud.meddle(Outside::Detach("a-1".into())).await.unwrap();
    assert_eq!(provider.observe(&target).await.unwrap().holdup, Some(Holdup::Stray));
    cloud.overlay("a-1", json!({"freeformTags": {"oci:compute:instancepool": "ocid1.instancepool.oc1.phx.b"}}));
    assert!(matches!(provider.destroy(&target).await, Err(CloudError::Refused(_))));
    assert_eq!(cloud.gate().count(&Calls::of(Class::Destroy)), 0);
}

#[tokio::test]
async fn text_from_a_nodes_record_never_reaches_a_path() {
    let (cloud, _) = running::<true>(1).await;
    let (provider, target) = (connect(&cloud), target(&cloud, "a-1").await);
    let state = Some(json!({"workRequest": "ocid1.a.oc1..b/../../odd"}).to_string());
    assert_eq!(provider.observe(&RemovalTarget { state, ..target.clone() }).await.unwrap().committed, None);
    assert!(provider.observe(&RemovalTarget { group: "../odd".into(), ..target }).await.is_err());
    assert!(cloud.gate().journal().iter().all(|call| !call.request.uri().path().contains("odd")));
}
