//! What a group's next node will look like.

use std::time::Duration;

use ebbtide_core::model::{GroupDetails, GroupOptions, Taint, TaintEffect, Template};
use ebbtide_core::settings::Settings;
use ebbtide_lab::stand_in::{Aws, Calls, Fault, Outside, StandIn};
use ebbtide_providers::Setup;
use serde_json::{Value, json};

use super::{cloud_with, count, provider};
use crate::bench::setup;

const GPU: &str = "nvidia.com/gpu";

fn defaults() -> GroupOptions {
    Settings::default().group_defaults
}

async fn describe_all<const N: usize>(setup: Setup, groups: [&str; N]) -> [GroupDetails; N] {
    let provider = provider(&Setup { nodes: groups.map(|name| format!("0:9:{name}").into()).into(), ..setup });
    provider.list_groups().await.unwrap();
    let mut all = Vec::new();
    for group in groups {
        all.push(provider.describe_group(&group.into(), defaults(), false).await.unwrap());
    }
    all.try_into().unwrap()
}

async fn templates<const N: usize>(setup: Setup, groups: [&str; N]) -> [Template; N] {
    describe_all(setup, groups).await.map(|details| details.template.unwrap())
}

fn label<'a>(template: &'a Template, key: &str) -> &'a str {
    template.labels.get(key).map_or("", |value| value.as_str())
}

/// The type, architecture, cores, GiB and GPUs.
fn shape(template: &Template) -> (&str, &str, i64, i64, i64) {
    let (kind, arch) = (label(template, "node.kubernetes.io/instance-type"), label(template, "kubernetes.io/arch"));
    let has = &template.allocatable;
    (kind, arch, has.cpu_millis / 1000, has.memory_bytes >> 30, has.get(GPU))
}

async fn mixed(cloud: &Aws, group: &str, template: &str, overrides: Value) {
    let template = json!({"LaunchTemplateSpecification": {"LaunchTemplateName": template}, "Overrides": overrides});
    cloud.create_group(group, json!({"MixedInstancesPolicy": {"LaunchTemplate": template}})).await.unwrap();
}

async fn tag_template(cloud: &Aws, group: &str, tags: &[(&str, &str)]) {
    for (key, value) in tags {
        cloud.tag(group, &[(&format!("k8s.io/cluster-autoscaler/node-template/{key}"), value)]).await.unwrap();
    }
}

#[tokio::test]
async fn the_type_comes_from_a_configuration_a_templates_version_or_the_first_override() {
    let cloud = cloud_with(&["default"]).await;
    for (name, kind) in [("old", "c5.large"), ("older", "c5.xlarge")] {
        let configuration = json!({"LaunchConfigurationName": name, "ImageId": "ami-12345678", "InstanceType": kind});
        cloud.call("autoscaling", "create_launch_configuration", configuration).await.unwrap();
        cloud.create_group(name, json!({"LaunchConfigurationName": name})).await.unwrap();
    }
    let version = json!({"LaunchTemplateName": "node", "LaunchTemplateData": {"InstanceType": "m7g.2xlarge"}});
    cloud.call("ec2", "create_launch_template_version", version).await.unwrap();
    let latest = json!({"LaunchTemplate": {"LaunchTemplateName": "node", "Version": "$Latest"}});
    cloud.create_group("latest", latest).await.unwrap();
    mixed(&cloud, "mixed", "node", json!([{"InstanceType": "p4d.24xlarge"}, {"InstanceType": "m5.large"}])).await;
    mixed(&cloud, "plain", "node", json!([])).await;

    let groups = ["old", "older", "default", "latest", "mixed", "plain"];
    let from_ec2 = templates(setup(&cloud), groups).await;
    let expected = [
        ("c5.large", "amd64", 2, 4, 0),
        ("c5.xlarge", "amd64", 4, 8, 0),
        ("m5.xlarge", "amd64", 4, 16, 0),
        ("m7g.2xlarge", "arm64", 8, 32, 0),
        ("p4d.24xlarge", "amd64", 96, 1152, 8),
        ("m5.xlarge", "amd64", 4, 16, 0),
    ];
    assert_eq!(from_ec2.each_ref().map(shape), expected);
    assert_eq!((count(&cloud, "DescribeLaunchConfigurations"), count(&cloud, "DescribeInstanceTypes")), (1, 5));

    assert_eq!(templates(Setup { static_instance_list: true, ..setup(&cloud) }, groups).await, from_ec2);
    assert_eq!(count(&cloud, "DescribeInstanceTypes"), 5);
    let others = Aws::UPSTREAM_POLICY.into_iter().filter(|action| *action != "ec2:DescribeInstanceTypes");
    cloud.allow_only(&others.collect::<Vec<_>>());
    assert_eq!(templates(setup(&cloud), groups).await, from_ec2);
}

#[tokio::test]
async fn instance_requirements_promise_only_their_minimums() {
    let cloud = cloud_with(&[]).await;
    let least = json!({"VCpuCount": {"Min": 8, "Max": 64}, "MemoryMiB": {"Min": 32768}});
    let mut with_gpus = least.clone();
    (with_gpus["AcceleratorCount"], with_gpus["AcceleratorManufacturers"]) = (json!({"Min": 2}), json!(["nvidia"]));
    mixed(&cloud, "override", "node", json!([{"InstanceRequirements": with_gpus}])).await;
    let mut graviton = least;
    graviton["CpuManufacturers"] = json!(["amazon-web-services"]);
    let data = json!({"ImageId": "resolve:ssm:image", "InstanceRequirements": graviton});
    let template = json!({"LaunchTemplateName": "any", "LaunchTemplateData": data});
    cloud.call("ec2", "create_launch_template", template).await.unwrap();
    mixed(&cloud, "template", "any", json!([])).await;
    // moto cannot register an image with an architecture.
    for (images, arch) in [("x86_64", "amd64"), ("arm64", "arm64")] {
        let images = format!("<imagesSet><item><architecture>{images}</architecture></item></imagesSet>");
        let reply = http::Response::new(format!("<DescribeImagesResponse>{images}</DescribeImagesResponse>").into());
        cloud.gate().inject(Calls::named("DescribeImages").first(1), Fault::Answer(reply));
        let found = templates(setup(&cloud), ["override", "template"]).await;
        assert_eq!(found.each_ref().map(shape), [("", arch, 8, 32, 2), ("", "arm64", 8, 32, 0)]);
    }
}

#[tokio::test]
async fn tags_give_labels_taints_resources_and_options_and_bad_ones_are_ignored() {
    let cloud = cloud_with(&["a"]).await;
    let tags = [
        ("label/team", "R&D"),
        ("taint/dedicated", "batch:NoSchedule"),
        ("taint/bare", ":NoExecute"),
        ("taint/bad", "NoSchedule"),
        ("resources/ephemeral-storage", "20Gi"),
        ("resources/cpu", "3500m"),
        ("resources/memory", "plenty"),
        ("autoscaling-options/scaledownunneededtime", "1m30s"),
        ("autoscaling-options/scaledownutilizationthreshold", "half"),
    ];
    tag_template(&cloud, "a", &tags).await;

    let [GroupDetails { template: Some(template), options, .. }] = describe_all(setup(&cloud), ["a"]).await else {
        panic!("no template")
    };
    let labels =
        ["team", "topology.kubernetes.io/region", "topology.kubernetes.io/zone", "topology.ebs.csi.aws.com/zone"];
    assert_eq!(labels.map(|key| label(&template, key)), ["R&D", "us-east-1", "us-east-1a", "us-east-1a"]);
    let taints =
        [Taint::new("dedicated", "batch", TaintEffect::NoSchedule), Taint::new("bare", "", TaintEffect::NoExecute)];
    assert_eq!(template.taints, taints);
    assert_eq!(
        ["cpu", "memory", "ephemeral-storage"].map(|name| template.allocatable.get(name)),
        [3500, 16 << 30, 20 << 30]
    );
    assert_eq!(options, Some(GroupOptions { unneeded_time: Duration::from_secs(90), ..defaults() }));
}

#[tokio::test]
async fn an_eks_node_group_outranks_the_tags() {
    let cloud = cloud_with(&["a"]).await;
    tag_template(&cloud, "a", &[("label/team", "old"), ("resources/example.com/dongle", "1")]).await;
    let nodegroup = json!({
        "capacityType": "SPOT",
        "labels": {"team": "new"},
        "taints": [{"key": "bare", "effect": "NO_SCHEDULE"}],
        "tags": {"k8s.io/cluster-autoscaler/node-template/resources/example.com/dongle": "4"},
    });
    cloud.manage_by_eks("a", nodegroup).await.unwrap();

    let [template] = templates(setup(&cloud), ["a"]).await;
    let labels = ["team", "eks.amazonaws.com/nodegroup", "eks.amazonaws.com/capacityType", "cluster-name"];
    assert_eq!(labels.map(|key| label(&template, key)), ["new", "a", "SPOT", "lab"]);
    assert_eq!(template.taints, [Taint::new("bare", "", TaintEffect::NoSchedule)]);
    assert_eq!(template.allocatable.get("example.com/dongle"), 4);

    cloud.tag("a", &[("eks:nodegroup-name", "deleted")]).await.unwrap();
    let [template] = templates(setup(&cloud), ["a"]).await;
    assert_eq!(label(&template, "team"), "old");
}

#[tokio::test]
async fn with_no_sight_of_the_launch_template_the_type_is_an_instances_and_the_options_still_hold() {
    let cloud = cloud_with(&["empty", "used"]).await;
    tag_template(&cloud, "empty", &[("autoscaling-options/ignoredaemonsetsutilization", "true")]).await;
    cloud.meddle(Outside::Resize { group: "used".into(), size: 1 }).await.unwrap();
    cloud.allow_only(&["autoscaling:DescribeAutoScalingGroups"]);

    let [empty, used] = describe_all(setup(&cloud), ["empty", "used"]).await;
    assert_eq!((empty.template, empty.options.unwrap().ignore_daemon_utilization), (None, true));
    assert_eq!(shape(&used.template.unwrap()), ("m5.xlarge", "amd64", 4, 16, 0));
}

#[tokio::test]
async fn a_tag_declares_a_price_and_a_choice_of_types_has_no_other() {
    let cloud = cloud_with(&["a"]).await;
    cloud.tag("a", &[("ebbtide.dev/hourly-price", "0.192")]).await.unwrap();
    mixed(&cloud, "mixed", "node", json!([{"InstanceType": "m5.xlarge"}, {"InstanceType": "m5.large"}])).await;
    let found = describe_all(setup(&cloud), ["a", "mixed"]).await.map(|it| (it.declared_price, it.is_mixed));
    assert_eq!(found, [(Some(0.192.into()), false), (None, true)]);
}

#[tokio::test]
async fn an_eks_node_groups_disk_is_its_ephemeral_storage() {
    let cloud = cloud_with(&["a"]).await;
    cloud.manage_by_eks("a", json!({"diskSize": 100})).await.unwrap();
    let [template] = templates(setup(&cloud), ["a"]).await;
    assert!((80..90).contains(&(template.allocatable.get("ephemeral-storage") >> 30)), "{template:?}");
}
