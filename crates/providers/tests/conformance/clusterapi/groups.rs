//! Settings, discovery and bounds.

use std::sync::Arc;

use ebbtide_core::model::Text;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::Platform;
use ebbtide_lab::stand_in::{Calls, Fault, Rebuff, StandIn};
use ebbtide_providers::{Provider, Setup};
use serde_json::json;

use super::{A, Capi, connect_with, one_group, patch, scan};
use crate::bench::{connect, setup};

const MIN: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size";
const MAX: &str = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size";

async fn ids(provider: &Arc<dyn Provider>) -> Vec<String> {
    provider.list_groups().await.unwrap().groups.iter().map(|group| group.id.to_string()).collect()
}

fn discovering(cloud: &Capi, rules: &[&str]) -> Setup {
    Setup { discovery: rules.iter().copied().map(Text::from).collect(), ..setup(cloud) }
}

fn with_variable(cloud: &Capi, name: &str, value: &str) -> Setup {
    Setup { env: [(name, value)].into_iter().collect(), ..setup(cloud) }
}

/// Deployment `a`, and in another namespace and cluster, pool `far`.
async fn two_clusters() -> Capi {
    let cloud = one_group().await;
    let (pools, mut pool) = cloud.platform().group("MachinePool", &Group::new("far"));
    pool["spec"]["clusterName"] = "depot".into();
    cloud.api().post(&pools.replace("/machines/", "/elsewhere/"), pool).await.unwrap();
    cloud
}

/// Adds a Machine of no group to a Cluster, as of its control plane, whose Node is in the workload cluster.
async fn give_a_node(cloud: &Capi, namespace: &str, cluster: &str) {
    let (metadata, id) = (json!({"name": cluster}), format!("lab:///zone/{cluster}"));
    let machine = json!({"metadata": metadata, "spec": {"clusterName": cluster, "providerID": id}});
    let machines = format!("/apis/{}/namespaces/{namespace}/machines", cloud.platform().api_version());
    cloud.api().post(&machines, machine).await.unwrap();
    cloud.api().post("/api/v1/nodes", json!({"metadata": metadata, "spec": {"providerID": id}})).await.unwrap();
}

#[tokio::test]
async fn of_several_clusters_only_the_one_with_our_nodes_is_scaled() {
    let cloud = two_clusters().await;
    let error = scan(&connect(&cloud), A).await.unwrap_err().to_string();
    assert!(error.contains("clusterName"), "{error}");

    give_a_node(&cloud, "machines", "shop").await;
    let provider = connect(&cloud);
    assert_eq!(ids(&provider).await, [A]);
    scan(&provider, A).await.unwrap();
    assert_eq!(cloud.gate().count(&Calls::named("list nodes")), 2, "each provider lists the Nodes once");
}

#[tokio::test]
async fn an_empty_cluster_is_not_ours_if_our_nodes_name_another() {
    let cloud = one_group().await;
    let names = json!({"cluster.x-k8s.io/cluster-namespace": "elsewhere", "cluster.x-k8s.io/cluster-name": "depot"});
    cloud.api().post("/api/v1/nodes", json!({"metadata": {"name": "n", "annotations": names}})).await.unwrap();
    assert!(scan(&connect(&cloud), A).await.unwrap_err().to_string().contains("no Node here"));
}

#[tokio::test]
async fn all_terms_of_any_one_rule_select_a_group() {
    let (cloud, far) = (two_clusters().await, "MachinePool/elsewhere/far");
    let cases: [(&[&str], &[&str]); 8] = [
        (&[], &[A, far]),
        (&["clusterapi:"], &[A, far]),
        (&["clusterapi:namespace=machines"], &[A]),
        (&["clusterapi:clusterName=depot"], &[far]),
        (&["clusterapi:group=a,clusterName=shop"], &[A]),
        (&["clusterapi:namespace=machines,clusterName=depot", "clusterapi:group=fa"], &[]),
        (&["clusterapi:namespace=machines", "clusterapi:namespace=elsewhere"], &[far, A]),
        (&["clusterapi:namespace=machines", "clusterapi:group=a"], &[A]),
    ];
    for (rules, expected) in cases {
        assert_eq!(ids(&connect_with(&discovering(&cloud, rules))).await, expected, "{rules:?}");
    }
}

#[tokio::test]
async fn only_the_named_namespace_and_the_named_clusters_machines_are_listed() {
    let cloud = one_group().await;
    ids(&connect_with(&discovering(&cloud, &["clusterapi:namespace=machines,clusterName=shop"]))).await;
    let lists: Vec<_> = cloud
        .gate()
        .journal()
        .into_iter()
        .filter(|call| call.name.starts_with("list") && call.name != "list nodes")
        .collect();
    assert!(lists.len() == 5 && lists.iter().all(|call| call.request.uri().path().contains("/namespaces/machines/")));
    let query = lists.iter().find(|call| call.name == "list machines").unwrap().request.uri().query().unwrap();
    let selector = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == "labelSelector").unwrap().1;
    assert_eq!(selector, "cluster.x-k8s.io/cluster-name in (shop)");
}

#[tokio::test]
async fn a_namespace_that_fails_keeps_its_groups_and_holds_up_no_other() {
    let cloud = two_clusters().await;
    give_a_node(&cloud, "machines", "shop").await;
    give_a_node(&cloud, "elsewhere", "depot").await;
    let provider =
        connect_with(&discovering(&cloud, &["clusterapi:namespace=machines", "clusterapi:namespace=elsewhere"]));
    let both = ids(&provider).await;
    cloud.gate().inject(Calls::named("list machines").first(1), Fault::Rebuff(Rebuff::Deny));
    assert_eq!(ids(&provider).await, both);
    let [one, other] = [&both[0], &both[1]].map(|id| id.as_str().into());
    assert_ne!(provider.read_group(&one).await.is_ok(), provider.read_group(&other).await.is_ok());
}

#[tokio::test]
async fn a_namespace_that_hangs_holds_up_no_other() {
    let cloud = two_clusters().await;
    give_a_node(&cloud, "machines", "shop").await;
    give_a_node(&cloud, "elsewhere", "depot").await;
    let provider =
        connect_with(&discovering(&cloud, &["clusterapi:namespace=machines", "clusterapi:namespace=elsewhere"]));
    let both = ids(&provider).await;
    cloud.gate().inject(Calls::named("list machines").first(1), Fault::Hold);
    assert_eq!(tokio::time::timeout(provider.call_deadline() * 2, ids(&provider)).await.unwrap(), both);
    let [one, other] = [&both[0], &both[1]].map(|id| id.as_str().into());
    assert_ne!(provider.read_group(&one).await.is_ok(), provider.read_group(&other).await.is_ok());
}

#[tokio::test]
async fn a_role_without_pools_still_scales_deployments() {
    let cloud = two_clusters().await;
    cloud.gate().inject(Calls::named("list machinepools"), Fault::Rebuff(Rebuff::Deny));
    assert_eq!(ids(&connect(&cloud)).await, [A]);
}

#[tokio::test]
async fn a_deployments_set_is_never_a_group_of_its_own() {
    let cloud = one_group().await;
    cloud.halt(true).await.unwrap();
    cloud.annotate("machinesets", "a-set1", MAX, Some("20")).await.unwrap();
    assert_eq!(ids(&connect(&cloud)).await, [A]);
    patch(&cloud, "machinesets", "a-set1", json!({"metadata": {"ownerReferences": null}})).await;
    assert_eq!(ids(&connect(&cloud)).await, [A]);
    cloud.api().delete(&cloud.path("machinedeployments", "a")).await.unwrap();
    assert_eq!(ids(&connect(&cloud)).await, ["MachineSet/machines/a-set1"]);
}

#[tokio::test]
async fn bad_bounds_are_a_fault_of_that_group_alone() {
    let cloud = Capi::start(&[Group::new("a"), Group::new("b")]).await.unwrap();
    let provider = connect(&cloud);
    for (min, max, words) in
        [("-1", "3", "min-size is \"-1\""), ("1", "many", "max-size is \"many\""), ("4", "3", "is above")]
    {
        patch(&cloud, "machinedeployments", "a", json!({"metadata": {"annotations": {MIN: min, MAX: max}}})).await;
        let error = scan(&provider, A).await.unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
        assert!(scan(&provider, "MachineDeployment/machines/b").await.is_ok());
    }
    for max in [Some("0"), None] {
        cloud.annotate("machinedeployments", "a", MAX, max).await.unwrap();
        assert_eq!(ids(&provider).await, ["MachineDeployment/machines/b"]);
    }
}

#[tokio::test]
async fn bad_settings_are_named() {
    let cloud = one_group().await;
    let rule = |text| discovering(&cloud, &[text]);
    for (setup, words) in [
        (rule("asg:tag=x"), "write it as clusterapi:"),
        (rule("clusterapi:namespace"), "\"namespace\" is not KEY=VALUE"),
        (rule("clusterapi:namespace=../secrets"), "namespace is \"../secrets\""),
        (rule("clusterapi:clusterName=a),b in (c"), "is not KEY=VALUE"),
        (rule("clusterapi:team=a,team=b"), "team is given twice"),
        (Setup { cloud_config: Some("/no/such/file".into()), ..setup(&cloud) }, "--cloud-config /no/such/file"),
        (with_variable(&cloud, "CAPI_GROUP", "a/b"), "CAPI_GROUP=\"a/b\""),
        (with_variable(&cloud, "CAPI_VERSION", "v1?x"), "CAPI_VERSION=\"v1?x\""),
        (with_variable(&cloud, "CAPI_SCALE_ZERO_DEFAULT_ARCH", "z80"), "give one of amd64, arm64"),
    ] {
        let error = ebbtide_providers::connect("clusterapi", &setup).err().unwrap().to_string();
        assert!(error.contains(words), "{error}");
    }
    for (name, value, words) in [("CAPI_GROUP", "other.io", "serve other.io"), ("CAPI_VERSION", "v1beta1", "v1beta1")] {
        let error = connect_with(&with_variable(&cloud, name, value)).list_groups().await.unwrap_err().to_string();
        assert!(error.contains(words) && error.contains(name), "{error}");
    }
}

#[tokio::test]
async fn without_a_cloud_config_the_workload_cluster_is_the_management_cluster() {
    let cloud = one_group().await;
    let setup = Setup { kubeconfig: cloud.access().cloud_config, ..Setup::default() };
    assert_eq!(ids(&connect_with(&setup)).await, [A]);
}

#[tokio::test]
async fn another_api_group_renames_the_annotations_too() {
    let cloud = one_group().await;
    let (ours, theirs) = (cloud.platform().api_version(), "machine.example.io/v1beta2");
    let resources =
        json!({"resources": [{"kind": "MachineSet", "name": "machinesets"}, {"kind": "Machine", "name": "machines"}]});
    let document = ebbtide_lab::stand_in::json_response(http::StatusCode::OK, &resources);
    cloud.gate().inject(Calls::named("discover"), Fault::Answer(document));
    for (name, key) in [("renamed", MAX.replace("cluster.x-k8s.io", "machine.example.io")), ("plain", MAX.into())] {
        let (sets, mut set) = cloud.platform().group("MachineSet", &Group::new(name));
        set["metadata"]["annotations"] = json!({key: "3"});
        cloud.api().post(&sets.replace(&ours, theirs), set).await.unwrap();
    }
    let env = [("CAPI_GROUP", "machine.example.io"), ("CAPI_VERSION", "v1beta2")].into_iter().collect();
    assert_eq!(ids(&connect_with(&Setup { env, ..setup(&cloud) })).await, ["MachineSet/machines/renamed"]);
}
