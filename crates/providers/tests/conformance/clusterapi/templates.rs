//! Growth from zero, and a group's own options.

use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::model::{Attribute, Device, DeviceSet, GroupDetails, GroupOptions, Resources, Taint, TaintEffect};
use ebbtide_core::notice::Notice;
use ebbtide_core::settings::Settings;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Calls, Class, Fault, Rebuff, StandIn};
use ebbtide_providers::{Provider, Setup};
use serde_json::{Value, json};

use super::{A, Capi, connect_with, one_group, patch};
use crate::bench::{Bench, connect, setup};

const UNNEEDED_TIME: &str = "cluster.x-k8s.io/autoscaling-options-scaledownunneededtime";

async fn describe(provider: &Arc<dyn Provider>) -> GroupDetails {
    provider.list_groups().await.unwrap();
    provider.describe_group(&A.into(), Settings::default().group_defaults, false).await.unwrap()
}

async fn declare(cloud: &Capi, pairs: &[(&str, &str)]) {
    for (key, value) in pairs {
        let key = format!("capacity.cluster-autoscaler.kubernetes.io/{key}");
        cloud.annotate("machinedeployments", "a", &key, Some(value)).await.unwrap();
    }
}

async fn report(cloud: &Capi, status: Value) {
    let (templates, _) = cloud.platform().template(&Group::new("a"));
    cloud.api().patch(&format!("{templates}/a"), json!({"status": status})).await.unwrap();
}

#[tokio::test]
async fn annotations_override_the_infrastructure_template_key_by_key() {
    let cloud = one_group().await;
    report(
        &cloud,
        json!({"capacity": {"amd.com/gpu": "1"}, "nodeInfo": {"architecture": "arm64", "operatingSystem": "windows"}}),
    )
    .await;
    let labels = json!({
        "node-role.kubernetes.io/worker": "",
        "team.node-restriction.kubernetes.io/name": "shop",
        "node.cluster.x-k8s.io/tier": "low",
        "xnode.cluster.x-k8s.io/tier": "not copied",
    });
    let taints = json!([
        {"key": "spot", "value": "old", "effect": "NoSchedule", "propagation": "Always"},
        {"key": "spot", "effect": "NoExecute", "propagation": "Always"},
    ]);
    let machine = json!({"metadata": {"labels": labels}, "spec": {"taints": taints}});
    patch(&cloud, "machinedeployments", "a", json!({"spec": {"template": machine}})).await;
    let amounts = [
        ("cpu", "7500m"),
        ("ephemeral-disk", "100Gi"),
        ("maxPods", "58"),
        ("gpu-type", "nvidia.com/gpu"),
        ("gpu-count", "2"),
        ("dra-driver", "gpu.nvidia.com"),
    ];
    declare(&cloud, &amounts).await;
    let lists = [
        ("labels", "node.cluster.x-k8s.io/tier=high, zone=b"),
        ("taints", "spot=new:NoSchedule"),
        ("csi-driver", "ebs=25,nfs=0"),
    ];
    declare(&cloud, &lists).await;

    let template = describe(&connect(&cloud)).await.template.unwrap();
    let expected = [
        ("cpu", "7500m"),
        ("memory", "16Gi"),
        ("pods", "58"),
        ("ephemeral-storage", "100Gi"),
        ("nvidia.com/gpu", "2"),
        ("amd.com/gpu", "1"),
    ];
    let expected = Resources::parse(expected).unwrap();
    assert_eq!((&template.capacity, &template.allocatable), (&expected, &expected));
    let expected = [
        ("kubernetes.io/arch", "arm64"),
        ("kubernetes.io/os", "windows"),
        ("node-role.kubernetes.io/worker", ""),
        ("team.node-restriction.kubernetes.io/name", "shop"),
        ("node.cluster.x-k8s.io/tier", "high"),
        ("zone", "b"),
    ];
    assert_eq!(template.labels, expected.into_iter().collect());
    assert_eq!(
        template.taints,
        [Taint::new("spot", "", TaintEffect::NoExecute), Taint::new("spot", "new", TaintEffect::NoSchedule)]
    );
    assert_eq!(template.attach_limits.limits, [("ebs".into(), 25)].into());
    let gpu = Device { attributes: vec![("type".into(), Attribute::String("gpu".into()))], ..Device::default() };
    assert_eq!(template.devices, [DeviceSet::of_alike("gpu.nvidia.com", &gpu, 2).into()]);
}

#[tokio::test]
async fn without_its_template_a_group_needs_both_cpu_and_memory_declared() {
    let cloud = one_group().await;
    cloud.gate().inject(Calls::of(Class::Describe), Fault::Rebuff(Rebuff::Deny));
    let env = [("CAPI_SCALE_ZERO_DEFAULT_ARCH", "s390x")].into_iter().collect();
    let provider = connect_with(&Setup { env, ..setup(&cloud) });
    declare(&cloud, &[("cpu", "2")]).await;
    assert_eq!(describe(&provider).await.template, None);

    declare(&cloud, &[("memory", "1Gi")]).await;
    let template = describe(&provider).await.template.unwrap();
    assert_eq!(template.capacity, Resources::new(2000, 1 << 30, 110));
    assert_eq!(template.labels.get("kubernetes.io/arch").unwrap(), "s390x");
}

#[tokio::test]
async fn a_changed_template_is_read_again_and_an_outage_changes_nothing() {
    let cloud = one_group().await;
    let provider = connect(&cloud);
    let cpu = async || describe(&provider).await.template.unwrap().capacity.cpu_millis;
    assert_eq!(cpu().await, 4000);
    report(&cloud, json!({"capacity": {"cpu": "8"}})).await;
    assert_eq!(cpu().await, 8000);
    let outage = cloud.gate().inject(Calls::of(Class::Describe), Fault::LoseRequest);
    assert_eq!((cpu().await, outage.has_struck()), (8000, true));
}

#[tokio::test]
async fn a_bad_annotation_costs_the_template_and_not_the_options() {
    for pair in [("memory", "16 GB"), ("labels", "zone"), ("taints", "spot=yes:Sometimes"), ("csi-driver", "ebs=-1")] {
        let cloud = one_group().await;
        declare(&cloud, &[pair]).await;
        cloud.annotate("machinedeployments", "a", UNNEEDED_TIME, Some("3h")).await.unwrap();
        let details = describe(&connect(&cloud)).await;
        assert_eq!((details.template, details.options.unwrap().unneeded_time.as_secs()), (None, 3 * 3600), "{pair:?}");
    }
}

#[tokio::test]
async fn options_replace_the_flags_unless_they_are_malformed() {
    let cloud = one_group().await;
    for (name, value) in [
        ("scaledownutilizationthreshold", "0.25"),
        ("scaledowngpuutilizationthreshold", "0.75"),
        ("scaledownunneededtime", "soon"),
        ("scaledownunreadytime", "1h"),
        ("maxnodeprovisiontime", "40m"),
    ] {
        let key = format!("cluster.x-k8s.io/autoscaling-options-{name}");
        cloud.annotate("machinedeployments", "a", &key, Some(value)).await.unwrap();
    }
    let expected = GroupOptions {
        utilization_threshold: 0.25,
        gpu_utilization_threshold: 0.75,
        unready_time: Duration::from_secs(3600),
        max_provision_time: Duration::from_secs(2400),
        ..Settings::default().group_defaults
    };
    assert_eq!(describe(&connect(&cloud)).await.options, Some(expected));
}

#[tokio::test]
async fn a_node_that_outlasts_its_groups_startup_time_rests_the_group() {
    let mut bench = Bench::<Capi>::with_full_node().await;
    let key = "cluster.x-k8s.io/autoscaling-options-maxnodestartuptime";
    bench.cloud.annotate("machinedeployments", "a", key, Some("45s")).await.unwrap();
    bench.want_node("web");
    bench.run_until("a node joins", |bench| bench.cluster.nodes.contains_key("a-2")).await;
    bench.cluster.edit_node("a-2", |node| node.conditions.ready = false);
    bench.want_node("web");
    for has_failed in [false, true] {
        bench.run_for(35).await;
        assert_eq!(bench.was_told(|it| matches!(it, Notice::GrowthFailed { .. })), has_failed);
    }
}

#[tokio::test]
async fn an_annotation_declares_a_price() {
    let cloud = one_group().await;
    cloud.annotate("machinedeployments", "a", "ebbtide.dev/hourly-price", Some("0.25")).await.unwrap();
    assert_eq!(describe(&connect(&cloud)).await.declared_price, Some(0.25.into()));
}
