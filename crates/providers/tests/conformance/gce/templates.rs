//! Templates and options for groups that have no node.

use std::time::Duration;

use ebbtide_core::model::{GroupDetails, GroupOptions, Taint, TaintEffect, Template};
use ebbtide_core::settings::Settings;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Calls, Class, Gce, StandIn};
use ebbtide_providers::Answer;
use serde_json::{Value, json};

use super::{id, one_group};
use crate::bench::connect;

const MIB: i64 = 1 << 20;
const GIB: i64 = 1 << 30;
const STORAGE: &str = "ephemeral-storage";

fn kube_env(yaml: &str) -> Value {
    json!({"items": [{"key": "kube-env", "value": format!("KUBELET_KEY: hunter2\n{yaml}\n")}]})
}

fn variables(text: &str) -> Value {
    kube_env(&format!("AUTOSCALER_ENV_VARS: {text}"))
}

async fn describe(cloud: &Gce, properties: Value) -> Answer<GroupDetails> {
    cloud.override_template("a", properties);
    let provider = connect(cloud);
    provider.list_groups().await?;
    provider.describe_group(&id(&Group::new("a")), Settings::default().group_defaults, false).await
}

async fn template(cloud: &Gce, properties: Value) -> Template {
    describe(cloud, properties).await.unwrap().template.unwrap()
}

fn label<'a>(template: &'a Template, key: &str) -> &'a str {
    template.labels.get(key).map_or("", |value| value.as_str())
}

#[tokio::test]
async fn a_gke_pool_is_described_by_its_kube_env() {
    let cloud = one_group().await;
    // GKE folds the line, and quotes some values.
    let text = "kube_reserved=cpu=80m,memory=2662Mi,ephemeral-storage=41Gi;node_labels=team=ml,
  clusterautoscaler-nodetemplate-resources.example.com/b=5;node_taints='gpu=yes:NoSchedule';
  evictionHard=memory.available=200Mi;extended_resources=example.com/a=1,example.com/b=2;os_distribution=cos;";
    let gpus = json!([{"acceleratorType": "nvidia-tesla-t4", "acceleratorCount": 2}, {"acceleratorType": "ct3", "acceleratorCount": 4}]);
    let node = template(&cloud, json!({"metadata": variables(text), "guestAccelerators": gpus})).await;

    let keys = ["team", "topology.gke.io/zone", "topology.kubernetes.io/region", "node.kubernetes.io/instance-type"];
    assert_eq!(keys.map(|key| label(&node, key)), ["ml", "zone-a", "zone", "n2-standard-4"]);
    assert_eq!(node.taints, [Taint::new("gpu", "yes", TaintEffect::NoSchedule)]);
    let counts = ["cpu", "pods", "nvidia.com/gpu", "example.com/a", "example.com/b"];
    assert_eq!(counts.map(|name| node.allocatable.get(name)), [3920, 110, 2, 1, 5]);
    // 16384 MiB less 256, 16, 64 and 28.7; and 100 GiB less 1.5635, 4.148 and 0.098.
    assert_eq!((node.capacity.memory_bytes / MIB, node.capacity.get(STORAGE) / MIB), (16019, 96451));
    assert_eq!((node.allocatable.memory_bytes / MIB, node.allocatable.get(STORAGE) / MIB), (13157, 44822));
    cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn the_kubelets_settings_stand_in_for_missing_variables() {
    let yaml = "NODE_LABELS: a=b\nNODE_TAINTS: c=d:NoExecute\nKUBELET_TEST_ARGS: --v=2 --kube-reserved=cpu=1\nPORT: 80";
    let node = template(&one_group().await, json!({"metadata": kube_env(yaml)})).await;
    assert_eq!((label(&node, "a"), node.allocatable.cpu_millis), ("b", 3000));
    assert_eq!(node.taints, [Taint::new("c", "d", TaintEffect::NoExecute)]);
}

#[tokio::test]
async fn machine_types_and_images_set_the_size() {
    let cloud = one_group().await;
    let cases = [
        ("custom-6-8192", "os=windows", (6000, 8192, 0, "amd64")),
        ("n2-custom-2-4096-ext", "os_distribution=ubuntu", (2000, 3932, 0, "amd64")),
        ("e2-custom-small-2048", "os_distribution=debian", (2000, 1992, 0, "amd64")),
        ("t2a-standard-4", "os=linux", (4000, 16020, 0, "arm64")),
        ("g2-standard-4", "os=linux", (4000, 16019, 1, "amd64")),
    ];
    for (machine_type, text, expected) in cases {
        let node = template(&cloud, json!({"machineType": machine_type, "metadata": variables(text)})).await;
        let (size, arch) = (&node.capacity, label(&node, "kubernetes.io/arch"));
        assert_eq!(
            (size.cpu_millis, size.memory_bytes / MIB, size.get("nvidia.com/gpu"), arch),
            expected,
            "{machine_type}"
        );
        assert_eq!(node.allocatable, node.capacity);
    }
    cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn local_ssds_replace_the_boot_disk() {
    let cloud = one_group().await;
    let ssd = json!({"type": "SCRATCH", "initializeParams": {"diskType": "local-ssd"}});
    let disks = json!([{"boot": true, "initializeParams": {"diskSizeGb": "100"}}, ssd, ssd]);
    for (text, expected) in
        [("ephemeral_storage_local_ssd_count=2", 737 * GIB), ("BLOCK_EPH_STORAGE_BOOT_DISK=true", 0)]
    {
        let node = template(&cloud, json!({"disks": disks, "metadata": variables(text)})).await;
        assert_eq!(node.capacity.get(STORAGE), expected);
    }
    cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn a_bad_entry_is_named_and_nothing_else_is_quoted() {
    let cloud = one_group().await;
    let cases = [
        (kube_env("NODE_LABELS: [hunter2"), "not a YAML map"),
        (variables("ephemeral_storage_local_ssd_count=1"), "the template has 0 local SSDs"),
        (variables("os=plan9"), "os is \"plan9\""),
    ];
    for (metadata, expected) in cases {
        let error = describe(&cloud, json!({"metadata": metadata})).await.unwrap_err().to_string();
        assert!(error.contains(expected) && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn options_outlast_a_bad_option_and_a_bad_template() {
    let text = "autoscaling_options=scaledownunneededtime=1h,scaledownutilizationthreshold=high,junk;os=plan9";
    let details = describe(&one_group().await, json!({"metadata": variables(text)})).await.unwrap();
    let options = GroupOptions { unneeded_time: Duration::from_secs(3600), ..Settings::default().group_defaults };
    assert_eq!(details, GroupDetails { options: Some(options), ..GroupDetails::default() });
}

#[tokio::test]
async fn the_template_is_the_one_that_the_group_launches_and_is_read_once() {
    let cloud = Gce::start(&["a", "b"].map(Group::new)).await.unwrap();
    let provider = connect(&cloud);
    let pool_after = async |fields: Value| {
        cloud.override_manager("a", fields);
        provider.list_groups().await.unwrap();
        let details = provider.describe_group(&id(&Group::new("a")), Settings::default().group_defaults, false).await;
        details.unwrap().template.map(|node| label(&node, "pool").to_owned())
    };
    assert_eq!([pool_after(json!({})).await.unwrap(), pool_after(json!({})).await.unwrap()], ["a"; 2]);
    assert_eq!(cloud.gate().count(&Calls::of(Class::Describe)), 2);

    let url = |name| {
        format!("https://www.googleapis.com/compute/v1/projects/lab-project/regions/zone/instanceTemplates/{name}")
    };
    let canary = json!([{"instanceTemplate": url("a"), "targetSize": {"fixed": 1}}, {"instanceTemplate": url("b")}]);
    assert_eq!(pool_after(json!({"versions": canary})).await.unwrap(), "b");
    let overrides = json!({"properties": {"metadata": {"kube-env": "NODE_LABELS: pool=c"}}});
    assert_eq!(pool_after(json!({"allInstancesConfig": overrides})).await.unwrap(), "c");
    let choices = json!({"instanceSelections": {"any": {"machineTypes": ["n2-standard-8"]}}});
    assert_eq!(pool_after(json!({"instanceFlexibilityPolicy": choices})).await, None);
    cloud.check_wire().await.unwrap();
}

#[tokio::test]
async fn the_last_of_a_repeated_key_in_kube_env_wins() {
    let metadata = kube_env("NODE_LABELS: team=web\nKUBELET_KEY: other\nNODE_LABELS: team=ml");
    assert_eq!(label(&template(&one_group().await, json!({"metadata": metadata})).await, "team"), "ml");
}

#[tokio::test]
async fn metadata_declares_a_price_and_spot_has_no_other() {
    let metadata = json!({"items": [{"key": "ebbtide-hourly-price", "value": "0.25"}]});
    let properties = json!({"metadata": metadata, "scheduling": {"provisioningModel": "SPOT"}});
    let details = describe(&one_group().await, properties).await.unwrap();
    assert_eq!((details.declared_price, details.is_mixed), (Some(0.25.into()), true));
}

#[tokio::test]
async fn a_bad_entry_costs_only_itself() {
    let cloud = one_group().await;
    let text = "junk;node_labels=junk,team=ml;node_taints=a=b:Never,gpu=yes:NoSchedule;\
        kube_reserved=memory=lots,cpu=1;evictionHard=memory.available=200%,junk;\
        extended_resources=example.com/a=many,example.com/b=2;ephemeral_storage_local_ssd_count=two";
    let node = template(&cloud, json!({"metadata": variables(text)})).await;
    assert_eq!(
        (label(&node, "team"), node.allocatable.cpu_millis, node.capacity.get("example.com/b")),
        ("ml", 3000, 2)
    );
    assert_eq!(node.taints, [Taint::new("gpu", "yes", TaintEffect::NoSchedule)]);
    assert_eq!(node.capacity.memory_bytes - node.allocatable.memory_bytes, 100 * MIB);
}

#[tokio::test]
async fn a_pools_limit_on_pods_is_read() {
    let cloud = one_group().await;
    for yaml in ["KUBELET_TEST_ARGS: --v=2 --max-pods=32", "NODE_LABELS: cloud.google.com/gke-max-pods-per-node=32"] {
        assert_eq!(template(&cloud, json!({"metadata": kube_env(yaml)})).await.allocatable.pods, 32, "{yaml}");
    }
}
