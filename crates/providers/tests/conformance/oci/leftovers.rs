//! Upstream's termination taint, on a node that is still there.

use ebbtide_core::model::{Taint, TaintEffect};
use ebbtide_core::notice::Notice;
use ebbtide_lab::stand_in::oci::{Deletes, NodePools};
use ebbtide_lab::stand_in::{Calls, Class, Fault, Rebuff, StandIn};
use serde_json::json;

use super::{running, target};
use crate::bench::{Bench, connect};

const TAINT: &str = "ignore-taint.cluster-autoscaler.kubernetes.io/oke-impending-node-termination";

async fn tainted() -> Bench<NodePools> {
    let mut bench = Bench::<NodePools>::with_full_node().await;
    bench.cluster.edit_node("a-1", |node| node.taints.push(Taint::new(TAINT, "1700000000", TaintEffect::NoSchedule)));
    bench
}

async fn expect_kept(bench: &mut Bench<NodePools>, words: &str) {
    bench.run_for(60).await;
    let is_reported = bench.was_told(|it| matches!(it, Notice::LeftoverKept { why, .. } if why.contains(words)));
    assert!(is_reported && bench.cluster.is_fenced("a-1"), "{:#?}", bench.notices);
}

#[tokio::test]
async fn the_taint_stays_until_the_work_requests_can_be_read() {
    let mut bench = tainted().await;
    let denial = bench.cloud.gate().inject(Calls::named("ListWorkRequests"), Fault::Rebuff(Rebuff::Deny));
    expect_kept(&mut bench, "read cluster-work-requests").await;
    denial.lift();
    bench.run_until("the taint is lifted", |bench| bench.cluster.is_in_service("a-1")).await;
    assert_eq!(bench.calls(Class::Destroy), 0);
}

#[tokio::test]
async fn the_taint_stays_after_a_delete_that_was_accepted_and_failed() {
    let mut bench = tainted().await;
    bench.cloud.set_deletes(Deletes::Fail);
    bench.cloud.accept_delete("a-1").unwrap();
    expect_kept(&mut bench, "does not show").await;
}

/// What the provider says of `a-1` in a pool of two, after the given history.
async fn was_deleted(history: impl AsyncFnOnce(&NodePools)) -> Option<bool> {
    let (cloud, _) = running::<true>(2).await;
    history(&cloud).await;
    cloud.set_page_size(1);
    connect(&cloud).inquire(&target(&cloud, "a-1").await).await.unwrap().committed
}

fn delete(cloud: &NodePools, name: &str, deletes: Deletes) {
    cloud.set_deletes(deletes);
    cloud.accept_delete(name).unwrap();
}

#[tokio::test]
async fn a_work_request_that_may_be_the_delete_leaves_doubt() {
    assert_eq!(was_deleted(async |_| ()).await, Some(false));
    assert_eq!(was_deleted(async |cloud| delete(cloud, "a-1", Deletes::Work)).await, Some(true));
    assert_eq!(was_deleted(async |cloud| delete(cloud, "a-1", Deletes::Queue)).await, None);
    assert_eq!(was_deleted(async |cloud| delete(cloud, "a-2", Deletes::Fail)).await, None);
    let buried = async |cloud: &NodePools| {
        delete(cloud, "a-1", Deletes::Fail);
        delete(cloud, "a-2", Deletes::Work);
        cloud.settle().await.unwrap();
    };
    assert_eq!(was_deleted(buried).await, None);
}

#[tokio::test]
async fn a_work_request_that_names_its_instance_settles_it() {
    for (name, expected) in [("a-1", true), ("a-2", false)] {
        let history = async |cloud: &NodePools| {
            cloud.name_deleted_instances();
            delete(cloud, name, Deletes::Fail);
        };
        assert_eq!(was_deleted(history).await, Some(expected));
    }
}

#[tokio::test]
async fn any_other_sign_of_trouble_leaves_doubt() {
    for (resource, fields) in [
        ("a", json!({"lifecycleState": "NEEDS_ATTENTION"})),
        ("a", json!({"nodeConfigDetails": {"size": 1}})),
        ("a-1", json!({"lifecycleState": "STOPPING"})),
    ] {
        assert_eq!(was_deleted(async |cloud| cloud.overlay(resource, fields.clone())).await, None, "{fields}");
    }
}
