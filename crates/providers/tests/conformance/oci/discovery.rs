//! Finding pools by their tags.

use ebbtide_core::model::GroupSpec;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::oci::{CLUSTER, COMPARTMENT, NodePools, Oci};
use ebbtide_lab::stand_in::{Calls, Class, Fault, Rebuff, StandIn};
use ebbtide_providers::{Provider, Setup};
use serde_json::json;

use super::{discovering, open};
use crate::bench::{Bench, setup};

pub fn search(is_oke: bool, tags: &str) -> String {
    let selector = if is_oke { format!("clusterId:{CLUSTER},nodepoolTags") } else { "instancepoolTags".into() };
    format!("max:5,{selector}:{tags},compartmentId:{COMPARTMENT},min:1")
}

/// Each pool's name and bounds.
async fn found(provider: &dyn Provider) -> Vec<String> {
    let describe = |GroupSpec { id, min, max }| format!("{} {min}-{max}", id.as_str().rsplit('.').next().unwrap());
    provider.list_groups().await.unwrap().groups.into_iter().map(describe).collect()
}

async fn every_tag_must_match_on_any_page<const IS_OKE: bool>() {
    let cloud = Oci::<IS_OKE>::start(&["a", "b", "c", "d", "e", "f"].map(Group::new)).await.unwrap();
    let tag = |group, freeform, state: &str| {
        let fields = json!({"freeformTags": freeform, "definedTags": {"ops": {"tier": "1"}}, "lifecycleState": state});
        cloud.overlay(group, fields);
    };
    let (live, gone) = if IS_OKE { ("ACTIVE", "DELETED") } else { ("RUNNING", "TERMINATED") };
    tag("a", json!({"scale": "on"}), live);
    tag("b", json!({"scale": "only"}), live);
    cloud.overlay("c", json!({"freeformTags": {"scale": "on", "ops.tier": "1"}, "definedTags": null}));
    tag("d", json!({"scale": "on"}), gone);
    tag("e", json!({"scale": "on", "minSize": "9"}), live);
    tag("f", json!({"scale": "on", "minSize": "0", "maxSize": "30"}), live);
    cloud.set_page_size(2);

    let provider = discovering(&cloud, &[search(IS_OKE, "scale=on&ops.tier=1")]);
    assert_eq!(found(&*provider).await, ["a 1-5", "f 0-30"]);
    assert_eq!(cloud.gate().journal().len(), 3);
    tag("a", json!(null), live);
    assert_eq!(found(&*provider).await, ["f 0-30"]);
}

#[tokio::test]
async fn every_tag_of_a_node_pool_must_match_on_any_page() {
    every_tag_must_match_on_any_page::<true>().await;
}

#[tokio::test]
async fn every_tag_of_an_instance_pool_must_match_on_any_page() {
    every_tag_must_match_on_any_page::<false>().await;
}

async fn tagged() -> NodePools {
    let cloud = NodePools::start(&[Group::new("a")]).await.unwrap();
    cloud.overlay("a", json!({"freeformTags": {"scale": "on"}}));
    cloud
}

#[tokio::test]
async fn a_failed_search_keeps_its_pools_and_costs_no_other_search() {
    let cloud = tagged().await;
    let hidden = search(true, "scale=on").replace(COMPARTMENT, "ocid1.compartment.oc1..hidden");
    assert!(discovering(&cloud, std::slice::from_ref(&hidden)).list_groups().await.is_err());

    let provider =
        discovering(&cloud, &[hidden, search(true, "scale=on"), search(true, "scale=on").replace(":5", ":7")]);
    assert_eq!(found(&*provider).await, ["a 1-5"]);
    let denial = cloud.gate().inject(Calls::of(Class::Read), Fault::Rebuff(Rebuff::Deny));
    assert_eq!((found(&*provider).await, denial.hits()), (vec!["a 1-5".into()], 3));
}

#[tokio::test]
async fn a_search_is_made_once_in_a_refresh_interval() {
    let cloud = tagged().await;
    let provider =
        open(&Setup { nodes: Vec::new(), discovery: vec![search(true, "scale=on").into()], ..setup(&cloud) });
    assert_eq!([found(&*provider).await, found(&*provider).await], [["a 1-5"]; 2]);
    assert_eq!(cloud.gate().journal().len(), 1);
}

#[tokio::test]
async fn pages_that_never_end_fail_the_search() {
    let cloud = tagged().await;
    let page = http::Response::builder().header("opc-next-page", "again").body("[]".into()).unwrap();
    cloud.gate().inject(Calls::of(Class::Read), Fault::Answer(page));
    let error = discovering(&cloud, &[search(true, "scale=on")]).list_groups().await.unwrap_err();
    assert!(error.to_string().contains("circle"), "{error}");
}

#[tokio::test]
async fn a_node_pool_of_another_cluster_gets_no_write() {
    let (mut bench, other) = (Bench::<NodePools>::with_neighbour().await, "ocid1.cluster.oc1.phx.other");
    bench.cloud.overlay("b", json!({"clusterId": other}));
    bench.expect_neighbour_left_alone(other).await;
}

#[tokio::test]
async fn a_search_that_hangs_holds_up_no_other() {
    let cloud = NodePools::start(&[Group::new("a")]).await.unwrap();
    cloud.overlay("a", json!({"freeformTags": {"scale": "on"}}));
    let search = format!("clusterId:{CLUSTER},compartmentId:{COMPARTMENT},nodepoolTags:scale=on,min:0,max:5");
    let provider = discovering(&cloud, &[search.clone(), search]);
    provider.list_groups().await.unwrap();
    for _ in 0..2 {
        cloud.gate().inject(Calls::named("ListNodePools").first(1), Fault::Hold);
        let listed = tokio::time::timeout(provider.call_deadline().mul_f64(0.9), provider.list_groups()).await;
        assert_eq!(listed.unwrap().unwrap().groups.len(), 1);
    }
}
