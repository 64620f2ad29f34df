//! Templates and per-pool options.

use std::time::Duration;

use ebbtide_core::model::{GroupDetails, GroupOptions, Taint, TaintEffect, Template};
use ebbtide_core::settings::Settings;
use ebbtide_lab::stand_in::oci::Oci;
use ebbtide_lab::stand_in::{Calls, Class, Fault, Rebuff, StandIn};
use serde_json::{Value, json};

use super::running;
use crate::bench::connect;

async fn details<const IS_OKE: bool>(cloud: &Oci<IS_OKE>, fields: Value) -> GroupDetails {
    cloud.overlay("a", fields);
    let pool = cloud.pool_id("a").as_str().into();
    connect(cloud).describe_group(&pool, Settings::default().group_defaults, false).await.unwrap()
}

/// Cores, GiB, GPUs and architecture.
fn machine(template: &Template) -> (i64, i64, i64, &str) {
    let (has, arch) = (&template.allocatable, template.labels.get("kubernetes.io/arch").unwrap());
    (has.cpu_millis / 1000, has.memory_bytes >> 30, has.get("nvidia.com/gpu"), arch)
}

#[tokio::test]
async fn a_shape_gives_cores_memory_gpus_and_architecture() {
    let (cloud, _) = running::<true>(0).await;
    cloud.set_page_size(1);
    for (shape, config, expected) in [
        ("VM.Standard.E4.Flex", json!({"ocpus": 3, "memoryInGBs": 20}), (6, 20, 0, "amd64")),
        ("VM.Standard.A1.Flex", json!({"ocpus": 3, "memoryInGBs": null}), (3, 3, 0, "arm64")),
        ("VM.Standard.A2.Flex", json!({"ocpus": 3, "memoryInGBs": 12}), (6, 12, 0, "arm64")),
        ("VM.Standard2.4", json!(null), (8, 60, 0, "amd64")),
        ("BM.Standard.A1.160", json!({}), (160, 1024, 0, "arm64")),
        ("VM.GPU.A10.2", json!({"ocpus": 30, "memoryInGBs": 480}), (60, 480, 2, "amd64")),
    ] {
        let template = details(&cloud, json!({"nodeShape": shape, "nodeShapeConfig": config})).await.template.unwrap();
        assert_eq!(machine(&template), expected, "{shape}");
        let gpu_taint = (expected.2 > 0).then(|| Taint::new("nvidia.com/gpu", "", TaintEffect::NoSchedule));
        assert_eq!(template.taints, Vec::from_iter(gpu_taint));
    }
}

#[tokio::test]
async fn a_node_pool_declares_labels_taints_and_storage() {
    let (cloud, _) = running::<true>(0).await;
    let args = "--max-pods 31 --register-with-taints=db=pg:NoSchedule,junk --node-labels 'tier=1,disk=ssd'";
    let placement = json!({"availabilityDomain": "Uocm:PHX-AD-2", "faultDomains": ["FAULT-DOMAIN-3"]});
    let fields = json!({
        "nodeMetadata": {"kubelet-extra-args": args},
        "nodeConfigDetails": {"size": 0, "placementConfigs": [placement]},
        "freeformTags": {"cluster-autoscaler/node-ephemeral-storage": "40 Gi"},
    });
    let template = details(&cloud, fields).await.template.unwrap();
    for (key, value) in [
        ("pool", "a"),
        ("tier", "1"),
        ("disk", "ssd"),
        ("topology.kubernetes.io/zone", "PHX-AD-2"),
        ("topology.kubernetes.io/region", "phx"),
        ("oci.oraclecloud.com/fault-domain", "FAULT-DOMAIN-3"),
        ("node.kubernetes.io/instance-type", "VM.Standard.E4.Flex"),
    ] {
        assert_eq!(template.labels.get(key).map(|it| it.as_str()), Some(value));
    }
    assert_eq!(template.taints, [Taint::new("db", "pg", TaintEffect::NoSchedule)]);
    assert_eq!((template.allocatable.get("ephemeral-storage"), template.allocatable.pods), (40 << 30, 31));
}

#[tokio::test]
async fn an_instance_pool_is_described_by_its_configuration_and_tags() {
    let (cloud, _) = running::<false>(0).await;
    let launch = json!({"shape": "VM.Standard3.Flex", "shapeConfig": {"vcpus": 6, "memoryInGBs": 9}});
    let fields = json!({
        "instanceDetails": {"instanceType": "instance_options", "options": [{"launchDetails": launch}]},
        "freeformTags": {"cluster-autoscaler/node-taints": "example.com/batch:NoExecute"},
    });
    let template = details(&cloud, fields).await.template.unwrap();
    assert_eq!(machine(&template), (6, 9, 0, "amd64"));
    assert_eq!(template.taints, [Taint::new("example.com/batch", "", TaintEffect::NoExecute)]);
}

#[tokio::test]
async fn shapes_and_configurations_are_read_once() {
    let (cloud, pool) = running::<false>(0).await;
    cloud.overlay("a", json!({"instanceDetails": {"launchDetails": {"shape": "VM.Standard2.4"}}}));
    let provider = connect(&cloud);
    for _ in 0..2 {
        let details = provider.describe_group(&pool, Settings::default().group_defaults, false).await.unwrap();
        assert_eq!(machine(&details.template.unwrap()), (8, 60, 0, "amd64"));
    }
    assert_eq!(cloud.gate().count(&Calls::of(Class::Describe)), 2);
}

#[tokio::test]
async fn options_come_from_tags_even_when_the_template_is_denied() {
    let (cloud, _) = running::<false>(0).await;
    cloud.gate().inject(Calls::of(Class::Describe), Fault::Rebuff(Rebuff::Deny));
    let tags = json!({
        "cluster-autoscaler/autoscaling-options/scaledownunneededtime": "2h",
        "cluster-autoscaler/autoscaling-options/scaledownutilizationthreshold": "much",
    });
    let options = GroupOptions { unneeded_time: Duration::from_secs(7200), ..Settings::default().group_defaults };
    let expected = GroupDetails { options: Some(options), ..GroupDetails::default() };
    assert_eq!(details(&cloud, json!({"freeformTags": tags})).await, expected);
}

#[tokio::test]
async fn a_tag_declares_a_price() {
    for (value, expected) in [("0.25", Some(0.25.into())), ("0,25", None), ("0", None)] {
        let (cloud, _) = running::<false>(0).await;
        let tags = json!({"freeformTags": {"ebbtide-hourly-price": value}});
        assert_eq!(details(&cloud, tags).await.declared_price, expected, "{value}");
    }
}

#[tokio::test]
async fn native_pod_networking_limits_the_pods() {
    let (cloud, _) = running::<true>(0).await;
    let config = json!({
        "size": 0, "placementConfigs": [{"availabilityDomain": "Uocm:PHX-AD-2"}],
        "nodePoolPodNetworkOptionDetails": {"cniType": "OCI_VCN_IP_NATIVE", "maxPodsPerNode": 31},
    });
    let template = details(&cloud, json!({"nodeConfigDetails": config})).await.template.unwrap();
    assert_eq!((template.capacity.pods, template.allocatable.pods), (31, 31));
}

#[tokio::test]
async fn options_come_from_tags_even_while_the_template_cannot_be_read() {
    let (cloud, _) = running::<false>(0).await;
    cloud.gate().inject(Calls::of(Class::Describe), Fault::LoseRequest);
    let tags = json!({"freeformTags": {"cluster-autoscaler/autoscaling-options/scaledownunneededtime": "2h"}});
    assert_eq!(details(&cloud, tags).await.options.unwrap().unneeded_time, Duration::from_secs(7200));
}
