//! Pauses, rollouts, pools and other clusters: what keeps a node that is not needed.

use std::time::Duration;

use ebbtide_core::protocol::Step;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::ClusterApi;
use ebbtide_lab::stand_in::machines::cluster_api::PAUSED;
use ebbtide_lab::stand_in::{Calls, Class, Fault, Life, Rebuff, StandIn};
use serde_json::{Value, json};

use super::{Capi, condition, patch};
use crate::bench::{Bench, is_step};

const REVISION: &str = "machinedeployment.clusters.x-k8s.io/revision";

fn annotation(key: &str, value: Option<&str>) -> Value {
    json!({"metadata": {"annotations": {key: value}}})
}

/// Each with its object, the patches that begin and end it, and what is said of it.
fn holds() -> Vec<(&'static str, &'static str, [Value; 2], &'static str)> {
    let toggle = |key, value| [Some(value), None].map(|value| annotation(key, value));
    let moves = "in-place-updates.internal.cluster.x-k8s.io/move-machines-to-machineset";
    let control_plane =
        [Some(""), None].map(|it| json!({"metadata": {"labels": {"cluster.x-k8s.io/control-plane": it}}}));
    vec![
        ("machinedeployments", "a", toggle(PAUSED, ""), "MachineDeployment a is paused"),
        ("machinesets", "a-set1", toggle(PAUSED, "false"), "MachineSet a-set1 is paused"),
        ("machines", "a-2", toggle(PAUSED, "true"), "Machine a-2 is paused"),
        ("clusters", "shop", [true, false].map(|it| json!({"spec": {"paused": it}})), "Cluster shop is paused"),
        ("machinedeployments", "a", ["True", "False"].map(|it| condition("Paused", it)), "or its Cluster is"),
        ("machinesets", "a-set1", toggle(moves, "a-set2"), "an update in place"),
        ("machines", "a-2", control_plane, "part of the control plane"),
    ]
}

#[tokio::test]
async fn a_hold_keeps_the_node_and_says_why() {
    for (plural, name, [begin, end], words) in holds() {
        let mut bench = Bench::on(ClusterApi::default()).await;
        patch(&bench.cloud, plural, name, begin).await;
        bench.expect_idle_node_kept(words).await;
        patch(&bench.cloud, plural, name, end).await;
        bench.expect_removed("a-2", 1).await;
    }
}

#[tokio::test]
async fn a_hold_that_begins_just_before_the_decrement_stops_it() {
    for (plural, name, [begin, _], words) in holds() {
        let mut bench = Bench::on(ClusterApi::default()).await;
        bench.run_to(is_step(Step::Commit)).await;
        patch(&bench.cloud, plural, name, begin).await;
        bench.expect_rest_at(2).await;
        assert_eq!(bench.calls(Class::Destroy), 0, "{words}");
    }
}

#[tokio::test]
async fn a_deployment_whose_rollouts_are_paused_still_scales() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    patch(&bench.cloud, "machinedeployments", "a", json!({"spec": {"paused": true}})).await;
    bench.expect_removed("a-2", 1).await;
}

#[tokio::test]
async fn a_paused_group_does_not_grow() {
    let mut bench = Bench::<Capi>::with_full_node().await;
    bench.cloud.annotate("machinedeployments", "a", PAUSED, Some("")).await.unwrap();
    bench.want_node("web");
    bench.run_for(30).await;
    assert!(bench.has_said("MachineDeployment a is paused") && bench.calls(Class::Resize) == 0);
    bench.cloud.annotate("machinedeployments", "a", PAUSED, None).await.unwrap();
    bench.expect_grown_to(2).await;
}

#[tokio::test]
async fn a_role_that_may_not_read_clusters_is_asked_once() {
    let mut bench = Bench::<Capi>::with_full_node().await;
    let denial = bench.cloud.gate().inject(Calls::named("list clusters"), Fault::Rebuff(Rebuff::Deny));
    bench.run_for(60).await;
    assert_eq!(denial.hits(), 1);
}

#[tokio::test]
async fn removals_wait_while_a_newer_set_is_still_empty() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    bench.cloud.halt(true).await.unwrap();
    bench.cloud.annotate("machinesets", "a-set1", REVISION, Some("9")).await.unwrap();
    let mut set = bench.cloud.api().get(&bench.cloud.path("machinesets", "a-set1")).await.unwrap();
    (set["metadata"]["name"], set["spec"]["replicas"]) = ("a-next".into(), 0.into());
    set["metadata"]["annotations"][REVISION] = "10".into();
    bench.cloud.api().post(bench.cloud.path("machinesets", "").trim_end_matches('/'), set).await.unwrap();
    bench.expect_idle_node_kept("a rollout to MachineSet a-next").await;
}

#[tokio::test]
async fn a_pool_grows_and_says_why_it_does_not_shrink() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    // The pool takes over the deployment's machines.
    bench
        .cloud
        .annotate("machinedeployments", "a", "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size", None)
        .await
        .unwrap();
    let (pools, mut pool) = bench.cloud.platform().group("MachinePool", &Group::new("p"));
    (pool["spec"]["replicas"], pool["spec"]["providerIDList"]) =
        (2.into(), json!(["lab:///zone/a-1", "lab:///zone/a-2"]));
    bench.cloud.api().post(&pools, pool).await.unwrap();
    bench.expect_idle_node_kept("pools only grow").await;

    bench.pin("a-2");
    bench.want_node("web");
    bench.run_for(60).await;
    let pool = bench.cloud.api().get(&bench.cloud.path("machinepools", "p")).await.unwrap();
    assert_eq!((pool["spec"]["replicas"].as_u64(), bench.calls(Class::Resize)), (Some(3), 1));
}

#[tokio::test]
async fn a_machine_whose_node_is_in_another_cluster_is_not_taken_for_one_that_never_joined() {
    let mut bench = Bench::on(ClusterApi::default()).await;
    bench.settings.group_defaults.max_provision_time = Duration::from_secs(30);
    bench.cluster.delete_node("a-2");
    bench.run_until("the removal is given up", |bench| bench.has_said("may be in another cluster")).await;
    assert_eq!((bench.life("a-2"), bench.calls(Class::Mark)), (Life::Running, 0));

    let lost = json!({"status": {"conditions": [{"type": "NodeHealthy", "status": "False", "reason": "NodeDeleted"}]}});
    patch(&bench.cloud, "machines", "a-2", lost).await;
    bench.run_until("it goes", |bench| bench.life("a-2") == Life::Gone).await;
}

#[tokio::test]
async fn a_node_that_names_another_machine_or_cluster_is_kept() {
    for key in ["machine", "cluster-namespace", "cluster-name"] {
        let mut bench = Bench::on(ClusterApi::default()).await;
        bench.cluster.edit_node("a-2", |node| node.annotations.insert(&format!("cluster.x-k8s.io/{key}"), "other"));
        bench.expect_no_drain(&format!("{key}=other")).await;
        assert_eq!((bench.life("a-2"), bench.calls(Class::Mark)), (Life::Running, 0));
    }
}
