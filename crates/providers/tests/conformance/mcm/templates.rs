//! Templates and options.

use std::time::Duration;

use ebbtide_core::model::{GroupDetails, GroupOptions, Taint, TaintEffect};
use ebbtide_lab::cloud::Group;
use serde_json::json;

use super::Bench;

const POOL: &str = "worker.gardener.cloud/pool";

async fn describe(bench: &Bench) -> GroupDetails {
    bench.provider.list_groups().await.unwrap();
    bench.provider.describe_group(&"a".into(), bench.settings.group_defaults, false).await.unwrap()
}

#[tokio::test]
async fn a_template_joins_the_class_and_the_deployment() {
    let bench = Bench::start(&[Group { labels: vec![("tier", "gpu")], taints: vec!["only"], ..Group::new("a") }]).await;
    let class = json!({
        "architecture": "arm64",
        "capacity": {"gpu": 2, "ephemeral-storage": "50Gi", "example.com/dongle": "1"},
        "virtualCapacity": {"example.com/dongle": "4"},
    });
    bench.edit("machineclasses", "a", json!({"nodeTemplate": class})).await;

    let template = describe(&bench).await.template.unwrap();
    let resources = ["cpu", "memory", "pods", "nvidia.com/gpu", "gpu", "ephemeral-storage", "example.com/dongle"];
    assert_eq!(resources.map(|name| template.capacity.get(name)), [4000, 16 << 30, 110, 2, 0, 50 << 30, 4]);
    assert_eq!((&template.allocatable, template.overhead.cpu_millis), (&template.capacity, 0));
    let labels = ["tier", "kubernetes.io/arch", "node.kubernetes.io/instance-type", "topology.kubernetes.io/zone"];
    assert_eq!(labels.map(|key| template.labels.get(key).unwrap().as_str()), ["gpu", "arm64", "lab.large", "zone-a"]);
    assert_eq!(template.taints, [Taint::new("only", "", TaintEffect::NoSchedule)]);
}

#[tokio::test]
async fn a_class_that_says_too_little_gives_no_template_and_keeps_the_options() {
    let flaws =
        [json!(null), json!({"zone": ""}), json!({"capacity": {"cpu": null}}), json!({"capacity": {"gpu": "x"}})];
    for flaw in flaws {
        let bench = Bench::start(&[Group::new("a")]).await;
        bench.edit("machineclasses", "a", json!({"nodeTemplate": flaw})).await;
        let details = describe(&bench).await;
        assert!(details.template.is_none() && details.options.is_some(), "{flaw}");
    }
}

#[tokio::test]
async fn an_empty_zone_learns_what_pods_may_use_from_another_zone_of_its_pool() {
    let zone = |name| Group { labels: vec![(POOL, "work")], ..Group::new(name) };
    let mut bench = Bench::start(&["a", "b"].map(zone)).await;
    bench.add("b").await;
    for (name, pool, instance_type, ready, cpu) in [
        ("1", "other", "lab.large", "True", "1"),
        ("2", "work", "lab.small", "True", "2"),
        ("3", "work", "lab.large", "False", "3"),
        ("4", "work", "lab.large", "True", "3920m"),
    ] {
        let labels = json!({POOL: pool, "node.kubernetes.io/instance-type": instance_type});
        let allocatable = json!({"cpu": cpu, "ephemeral-storage": "20Gi"});
        let status = json!({"allocatable": allocatable, "conditions": [{"type": "Ready", "status": ready}]});
        let node = json!({"metadata": {"name": name, "labels": labels}, "status": status});
        bench.cloud.api().post("/api/v1/nodes", node).await.unwrap();
    }
    let template = describe(&bench).await.template.unwrap();
    assert_eq!((template.allocatable.cpu_millis, template.allocatable.get("ephemeral-storage")), (3920, 20 << 30));
    assert_eq!((template.capacity.cpu_millis, template.allocatable.memory_bytes), (4000, 16 << 30));
}

#[tokio::test]
async fn annotations_override_the_options_unless_they_cannot_be_read() {
    let bench = Bench::start(&[Group::new("a")]).await;
    for (name, value) in [
        ("scale-down-utilization-threshold", "0.25"),
        ("scale-down-gpu-utilization-threshold", "0.75"),
        ("scale-down-unneeded-time", "1m30s"),
        ("scale-down-unready-time", "soon"),
        ("max-node-provision-time", "1h"),
    ] {
        let key = format!("autoscaler.gardener.cloud/{name}");
        bench.cloud.annotate("machinedeployments", "a", &key, Some(value)).await.unwrap();
    }
    let expected = GroupOptions {
        utilization_threshold: 0.25,
        gpu_utilization_threshold: 0.75,
        unneeded_time: Duration::from_secs(90),
        max_provision_time: Duration::from_secs(3600),
        ..bench.settings.group_defaults
    };
    assert_eq!(describe(&bench).await.options, Some(expected));
}

#[tokio::test]
async fn an_annotation_declares_a_price() {
    let bench = Bench::start(&[Group::new("a")]).await;
    bench
        .edit("machinedeployments", "a", json!({"metadata": {"annotations": {"ebbtide.dev/hourly-price": "0.25"}}}))
        .await;
    assert_eq!(describe(&bench).await.declared_price, Some(0.25.into()));
}
