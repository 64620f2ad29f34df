//! Which Machine a decrement falls on.

use std::time::Duration;

use ebbtide_core::model::marks::SCALE_DOWN_DISABLED;
use ebbtide_core::model::{MachineId, MachineState};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::stand_in::machines::ClusterApi;
use ebbtide_lab::stand_in::machines::cluster_api::{DELETE_MACHINE, Release};
use ebbtide_lab::stand_in::{Class, End, Life, Outside, StandIn};
use ebbtide_providers::Setup;
use http::Method;
use serde_json::{Value, json};

use super::{A, Capi, annotations, condition, connect_with, patch, scan};
use crate::bench::{Bench, is_resize, is_step, setup};

const UPSTREAMS_MARK: &str = "2026-03-01 09:30:12.482913 +0000 UTC m=+8123.402";

async fn with_mark_on_busy_node(value: &str, clears_upstreams: bool) -> Bench<Capi> {
    let mut bench = Bench::on(ClusterApi::default()).await;
    bench.provider = connect_with(&Setup { clear_upstream_marks: clears_upstreams, ..setup(&bench.cloud) });
    bench.cloud.annotate("machines", "a-1", DELETE_MACHINE, Some(value)).await.unwrap();
    bench
}

#[tokio::test]
async fn a_leftover_mark_on_a_busy_machine_is_cleared_and_the_idle_one_goes() {
    for (mark, clears_upstreams) in [("ebbtide/long-forgotten", false), (UPSTREAMS_MARK, true)] {
        let mut bench = with_mark_on_busy_node(mark, clears_upstreams).await;
        bench.expect_removed("a-2", 1).await;
        assert!(annotations(&bench.cloud, "machines", "a-1").await[DELETE_MACHINE].is_null());
        assert!(bench.was_told(|it| matches!(it, Notice::StaleMarkCleared { what, .. } if what.contains("a-1"))));
    }
}

#[tokio::test]
async fn a_foreign_mark_stays_and_holds_its_siblings() {
    for (mark, clears_upstreams) in [(UPSTREAMS_MARK, false), ("yes", true), ("", true)] {
        let mut bench = with_mark_on_busy_node(mark, clears_upstreams).await;
        bench.expect_idle_node_kept("Machine a-1 has the annotation cluster.x-k8s.io/delete-machine").await;
        assert_eq!(annotations(&bench.cloud, "machines", "a-1").await[DELETE_MACHINE], mark);

        bench.cloud.annotate("machines", "a-1", DELETE_MACHINE, None).await.unwrap();
        bench.expect_removed("a-2", 1).await;
    }
}

#[tokio::test]
async fn a_foreign_mark_that_comes_just_before_the_decrement_stops_it() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    bench.cloud.annotate("machines", "a-2", DELETE_MACHINE, Some("mine")).await.unwrap();
    bench.run_to(is_step(Step::Commit)).await;
    bench.cloud.annotate("machines", "a-1", DELETE_MACHINE, Some("yes")).await.unwrap();
    bench.expect_rest_at(2).await;
    assert_eq!(bench.calls(Class::Destroy), 0);
    assert_eq!(annotations(&bench.cloud, "machines", "a-2").await, json!({DELETE_MACHINE: "mine"}));
}

#[tokio::test]
async fn an_unhealthy_sibling_holds_a_removal_only_where_it_may_tie_with_the_mark() {
    for (version, release, policy, shows_release) in [
        ("v1beta1", Release::V1_6, "Oldest", false),
        ("v1beta1", Release::V1_8, "Random", false),
        ("v1beta1", Release::V1_14, "Newest", true),
        ("v1beta2", Release::V1_14, "Random", false),
    ] {
        let mut bench = Bench::on(ClusterApi { version, release, policy, lone_sets: &[] }).await;
        if shows_release {
            patch(&bench.cloud, "machinesets", "a-set1", json!({"status": {"v1beta2": {"conditions": []}}})).await;
        }
        patch(&bench.cloud, "machines", "a-1", condition("NodeHealthy", "False")).await;
        if release != Release::V1_14 {
            bench.expect_idle_node_kept("Machine a-1 is not healthy").await;
            patch(&bench.cloud, "machines", "a-1", condition("NodeHealthy", "True")).await;
        }
        bench.expect_removed("a-2", 1).await;
    }
}

#[tokio::test]
async fn failed_machines_leave_an_old_release_in_the_order_that_it_takes_them() {
    let old = ClusterApi { version: "v1beta1", release: Release::V1_8, ..ClusterApi::default() };
    let mut bench = Bench::on(old).await;
    bench.pin("a-2");
    bench.meddle(Outside::RunOut("a".into())).await;
    bench.meddle(Outside::Resize { group: "a".into(), size: 4 }).await;
    bench.run_until("both are gone", |bench| bench.truth.members("a").count() == 2).await;
    assert_eq!((bench.truth.ended(End::Asked), bench.size("a")), (vec!["a-3", "a-4"], 2));
}

#[tokio::test]
async fn a_machine_that_someone_is_deleting_neither_gets_a_decrement_nor_absorbs_one() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    let slow = bench.add("a").await;
    bench.is_paused = true;
    bench.cloud.delete(&slow).await.unwrap();
    bench.run_for(90).await;
    assert!(bench.cluster.is_fenced(&slow));
    assert_eq!((bench.size("a"), bench.calls(Class::Destroy), bench.life("a-2")), (3, 0, Life::Running));
}

#[tokio::test]
async fn on_old_releases_a_second_machine_goes_while_the_first_is_still_being_deleted() {
    for (release, policy) in [(Release::V1_6, "Oldest"), (Release::V1_8, "Random")] {
        Bench::on(ClusterApi { version: "v1beta1", release, policy, lone_sets: &[] }).await.remove_two_at_once().await;
    }
}

#[tokio::test]
async fn no_mark_is_set_where_it_would_delete_a_machine_with_no_decrement() {
    let old = ClusterApi { version: "v1beta1", release: Release::V1_6, policy: "Oldest", lone_sets: &[] };
    let mut bench = Bench::on(old).await;
    let first = bench.add("a").await;
    bench.is_paused = true;
    bench.cluster.edit_node("a-2", |node| node.annotations.insert(SCALE_DOWN_DISABLED, "true"));
    bench.run_until("the higher name is going", |bench| bench.life(&first) == Life::Dying).await;

    bench.cluster.edit_node("a-2", |node| node.annotations.insert(SCALE_DOWN_DISABLED, "false"));
    bench.notices.clear();
    bench.expect_no_drain("would act on a mark at once").await;
    assert_eq!((bench.life("a-2"), bench.size("a")), (Life::Running, 2));

    bench.is_paused = false;
    bench.expect_removed("a-2", 1).await;
}

fn past_failure() -> Value {
    json!({"status": {"deprecated": {"v1beta1": {"failureMessage": "the first try failed"}}}})
}

#[tokio::test]
async fn a_machine_that_overcame_a_failure_gets_its_time_to_join() {
    let bench = Bench::on(ClusterApi::default()).await;
    patch(&bench.cloud, "machines", "a-2", past_failure()).await;
    patch(&bench.cloud, "machines", "a-2", json!({"status": {"nodeRef": null}})).await;
    let members = scan(&bench.provider, A).await.unwrap().members;
    assert_eq!(members[&MachineId::new("lab:///zone/a-2")], MachineState::Creating);
}

#[tokio::test]
async fn a_decrement_that_takes_a_sibling_that_overcame_a_failure_raises_the_alarm() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    patch(&bench.cloud, "machines", "a-1", past_failure()).await;
    bench.may_sacrifice = true;
    bench.cloud.set_lag(Duration::MAX).await.unwrap();
    bench.run_past(is_step(Step::Commit)).await;
    assert_eq!(bench.truth.ended(End::Sacrificed), ["a-1"]);
    bench.run_for(30).await;
    assert!(bench.is_halted());
}

#[tokio::test]
async fn a_remediation_that_absorbs_the_decrement_gives_the_node_back_with_no_alarm() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    patch(&bench.cloud, "machines", "a-1", condition("HealthCheckSucceeded", "False")).await;
    bench.run_to(is_step(Step::Commit)).await;
    bench.cloud.halt(true).await.unwrap();
    bench.step().await;
    bench.cloud.delete("a-1").await.unwrap();
    bench.cloud.halt(false).await.unwrap();
    bench.run_until("the node is restored", |bench| bench.cluster.is_in_service("a-2")).await;
    assert_eq!((bench.size("a"), bench.calls(Class::Destroy), bench.is_halted()), (1, 1, false));
    bench.expect_no_traces().await;
}

#[tokio::test]
async fn every_write_is_a_put_that_keeps_unknown_fields() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    let unknown = json!({"spec": {"fromTheFuture": {"depth": [1, 2]}}});
    patch(&bench.cloud, "machinedeployments", "a", unknown.clone()).await;
    patch(&bench.cloud, "machines", "a-2", unknown.clone()).await;
    bench.expect_removed("a-2", 1).await;
    bench.want_node("web");
    bench.run_past(is_resize).await;

    let writes: Vec<_> =
        bench.cloud.gate().journal().into_iter().filter(|it| it.request.method() != Method::GET).collect();
    assert_eq!(writes.len(), 5, "the intent, the mark, the cut, the receipt's end and the growth");
    for write in writes {
        let body: serde_json::Value = serde_json::from_slice(write.request.body()).unwrap();
        assert_eq!(
            (write.request.method(), &body["spec"]["fromTheFuture"]),
            (&Method::PUT, &unknown["spec"]["fromTheFuture"])
        );
    }
}
