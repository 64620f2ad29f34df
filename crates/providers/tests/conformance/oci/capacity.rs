//! Members' states, failed launches, and giving capacity back.

use ebbtide_core::model::{LaunchError, MachineState};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::CloudError;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::oci::{InstancePools, NodePools, Oci};
use ebbtide_lab::stand_in::{Calls, Class, Fault, Outside, Rebuff, StandIn};
use ebbtide_lab::until;
use serde_json::{Value, json};

use super::running;
use crate::bench::{Bench, connect};

fn node(id: &str, state: &str, has_error: bool) -> Value {
    let id = if id.is_empty() { Value::Null } else { format!("ocid1.instance.oc1.phx.{id}").into() };
    let error = has_error.then(|| json!({"code": "LimitExceeded", "message": "cores"}));
    json!({"id": id, "lifecycleState": state, "nodeError": error})
}

#[tokio::test]
async fn a_node_that_has_joined_is_never_a_failed_launch() {
    let (cloud, pool) = running::<true>(1).await;
    let failed = MachineState::Failed(LaunchError { code: "LimitExceeded".into(), message: "cores".into() });
    let provider = connect(&cloud);
    for (state, has_error, expected) in [
        ("ACTIVE", true, Some(MachineState::Running)),
        ("CREATING", true, Some(failed)),
        ("UPDATING", false, Some(MachineState::Creating)),
        ("INACTIVE", false, Some(MachineState::Running)),
        ("DELETING", true, Some(MachineState::Deleting)),
        ("DELETED", true, None),
        ("HIBERNATING", false, Some(MachineState::Aside)),
    ] {
        cloud.overlay("a", json!({"nodes": [node("x", state, has_error)]}));
        assert_eq!(provider.read_group(&pool).await.unwrap().members.into_values().next(), expected, "{state}");
    }
}

async fn failed_launches_are_given_back_in_one_write<const IS_OKE: bool>() {
    let mut bench = Bench::<Oci<IS_OKE>>::start(&[Group::new("a")]).await;
    fail_two_launches(&mut bench, |it| matches!(it, Notice::CapacityReturned(_))).await;
    assert_eq!((bench.size("a"), bench.calls(Class::Resize), bench.calls(Class::Destroy)), (0, 2, 0));
}

async fn fail_two_launches<S: StandIn>(bench: &mut Bench<S>, is_outcome: impl Fn(&Notice) -> bool) {
    bench.meddle(Outside::RunOut("a".into())).await;
    ["one", "two"].into_iter().for_each(|pod| bench.want_node(pod));
    bench.run_until("the failed places are dealt with", |it| it.was_told(&is_outcome)).await;
    let is_explained = |it: &Notice| matches!(it, Notice::GrowthFailed { message, .. } if message.contains("capacity"));
    assert!(bench.was_told(is_explained), "{:#?}", bench.notices);
}

async fn keeps_its_size<const IS_OKE: bool>() {
    let mut bench = Bench::<Oci<IS_OKE>>::with_full_node().await;
    fail_two_launches(&mut bench, |it| matches!(it, Notice::CapacityNotReturned { .. })).await;
    assert_eq!((bench.size("a"), bench.calls(Class::Resize)), (3, 1));
}

#[tokio::test]
async fn a_pool_with_a_machine_to_lose_keeps_its_size() {
    keeps_its_size::<true>().await;
    keeps_its_size::<false>().await;
}

#[tokio::test]
async fn a_node_pools_failed_launches_are_given_back_in_one_write() {
    failed_launches_are_given_back_in_one_write::<true>().await;
}

#[tokio::test]
async fn an_instance_pools_failed_launches_are_given_back_in_one_write() {
    failed_launches_are_given_back_in_one_write::<false>().await;
}

#[tokio::test]
async fn a_launch_that_may_yet_succeed_is_neither_failed_nor_cancelled() {
    let (cloud, pool) = running::<true>(2).await;
    let provider = connect(&cloud);
    let unlaunched = |has_error| node("", "CREATING", has_error);
    for others in [vec![], vec![unlaunched(true)], vec![unlaunched(true), unlaunched(false)]] {
        cloud.overlay("a", json!({"nodes": others}));
        assert_eq!(provider.read_group(&pool).await.unwrap().launch_error, None);
        assert!(matches!(provider.resize(&pool, 2, 1).await, Err(CloudError::Refused(_))));
    }
    cloud.overlay("a", json!({"nodes": [unlaunched(true), unlaunched(true)]}));
    assert_eq!(provider.read_group(&pool).await.unwrap().launch_error.unwrap().code, "LimitExceeded");
    cloud.begin_cycling("a");
    assert!(matches!(provider.resize(&pool, 2, 0).await, Err(CloudError::Busy(_))));
    assert_eq!(cloud.gate().count(&Calls::of(Class::Resize)), 0);
}

#[tokio::test]
async fn a_failure_from_before_an_increase_says_nothing_of_it() {
    let (cloud, pool) = running::<false>(0).await;
    let provider = connect(&cloud);
    cloud.meddle(Outside::RunOut("a".into())).await.unwrap();
    provider.resize(&pool, 0, 1).await.unwrap();
    let old = json!([{
        "id": "ocid1.coreservicesworkrequest.oc1.phx.w1", "operationType": "LaunchInstancesInPool", "status": "FAILED",
        "timeAccepted": "2020-01-01T00:00:00.000Z",
    }]);
    cloud.gate().inject(Calls::named("ListWorkRequests"), Fault::Answer(http::Response::new(old.to_string().into())));
    assert_eq!(provider.read_group(&pool).await.unwrap().launch_error, None);
    assert_eq!(connect(&cloud).read_group(&pool).await.unwrap().launch_error.unwrap().code, "InternalError");
}

async fn a_change_after_the_last_read_fails_the_resize<const IS_OKE: bool>() {
    let (cloud, pool) = running::<IS_OKE>(1).await;
    let (provider, held) = (connect(&cloud), cloud.gate().inject(Calls::of(Class::Resize), Fault::Hold));
    let overtake = async {
        until("the write is on its way", async || held.has_struck()).await.unwrap();
        cloud.meddle(Outside::Resize { group: "a".into(), size: 5 }).await.unwrap();
        cloud.settle().await.unwrap();
        held.lift();
    };
    let (outcome, ()) = tokio::join!(provider.resize(&pool, 1, 2), overtake);
    assert!(matches!(&outcome, Err(CloudError::Busy(why)) if why.contains("412")), "{outcome:?}");
    assert_eq!(cloud.truth().await.unwrap().sizes["a"], 5);
}

#[tokio::test]
async fn a_change_after_the_last_read_fails_a_resize_by_its_etag() {
    a_change_after_the_last_read_fails_the_resize::<true>().await;
    a_change_after_the_last_read_fails_the_resize::<false>().await;
}

#[tokio::test]
async fn removals_wait_for_node_cycling() {
    let (mut bench, idle) = Bench::<NodePools>::with_idle_node().await;
    bench.is_paused = true;
    bench.cloud.begin_cycling("a");
    bench.run_for(60).await;
    assert!(bench.cluster.is_in_service(&idle) && bench.calls(Class::Destroy) == 0);
    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn a_pool_is_read_even_when_its_work_requests_are_not() {
    let (cloud, pool) = running::<true>(1).await;
    cloud.begin_cycling("a");
    for fault in [Fault::Rebuff(Rebuff::Deny), Fault::LoseRequest] {
        let fault = cloud.gate().inject(Calls::of(Class::Probe).first(1), fault);
        let reading = connect(&cloud).read_group(&pool).await.unwrap();
        assert_eq!((fault.hits(), reading.members.len(), reading.rollout), (1, 1, None));
    }
}

#[tokio::test]
async fn a_stopped_pool_neither_shrinks_nor_grows() {
    let (cloud, pool) = running::<false>(1).await;
    cloud.overlay("a", json!({"lifecycleState": "STOPPED"}));
    assert!(connect(&cloud).read_group(&pool).await.unwrap().rollout.is_some());
    assert!(matches!(connect(&cloud).resize(&pool, 1, 2).await, Err(CloudError::Refused(_))));
}

async fn a_pool_that_is_scaling_begins_no_drain<const IS_OKE: bool>() {
    let (mut bench, idle) = Bench::<Oci<IS_OKE>>::with_idle_node().await;
    bench.is_paused = true;
    bench.meddle(Outside::Resize { group: "a".into(), size: 3 }).await;
    bench.expect_no_drain("its pool is").await;
    bench.is_paused = false;
    bench.pin("a-3");
    bench.expect_removed(&idle, 2).await;
}

#[tokio::test]
async fn no_drain_begins_while_a_pool_would_turn_the_delete_down() {
    a_pool_that_is_scaling_begins_no_drain::<false>().await;
    a_pool_that_is_scaling_begins_no_drain::<true>().await;
}

#[tokio::test]
async fn a_drained_node_waits_for_a_pool_that_is_removing_another() {
    let (mut bench, _) = Bench::<InstancePools>::with_idle_node().await;
    bench.add("a").await;
    bench.expect_rest_at(1).await;
    assert!(!bench.was_told(|it| matches!(it, Notice::Restored { .. })), "{:#?}", bench.notices);
}

#[tokio::test]
async fn a_launch_that_oci_still_retries_has_failed_once_it_lacks_capacity() {
    let (cloud, pool) = running::<false>(0).await;
    cloud.meddle(Outside::RunOut("a".into())).await.unwrap();
    cloud.meddle(Outside::Resize { group: "a".into(), size: 1 }).await.unwrap();
    let answer = |body: Value| Fault::Answer(http::Response::new(body.to_string().into()));
    let id = "ocid1.coreservicesworkrequest.oc1.phx.w1";
    let work = json!([{"id": id, "operationType": "LaunchInstancesInPool", "status": "IN_PROGRESS"}]);
    cloud.gate().inject(Calls::named("ListWorkRequests"), answer(work));
    for (code, message, has_failed) in [
        ("LimitExceeded", "cores", true),
        ("InternalError", "Out of host capacity.", true),
        ("InternalError", "(400, QuotaExceeded, false) cores", true),
        ("TooManyRequests", "slow down", false),
    ] {
        let errors = answer(json!([{"code": code, "message": message}]));
        let errors = cloud.gate().inject(Calls::named("ListWorkRequestErrors"), errors);
        let error = connect(&cloud).read_group(&pool).await.unwrap().launch_error;
        assert_eq!(error.is_some_and(|error| error.message.contains(message)), has_failed, "{message}");
        errors.lift();
    }
}

#[tokio::test]
async fn a_node_with_an_error_that_has_joined_is_removed_like_any_other() {
    let (mut bench, idle) = Bench::<NodePools>::with_idle_node().await;
    bench.cloud.overlay("a", json!({"nodes": [node("a-1x1", "ACTIVE", false), node("a-2x2", "UPDATING", true)]}));
    bench.run_until("its delete is sent", |bench| bench.calls(Class::Destroy) == 1).await;
    bench.cloud.overlay("a", json!({}));
    bench.expect_removed(&idle, 1).await;
}
