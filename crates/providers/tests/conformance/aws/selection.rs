//! Flags, variables and the cloud-config, and the groups that they select.

use std::fs;

use ebbtide_core::model::{GroupSpec, Text};
use ebbtide_core::protocol::CloudError;
use ebbtide_lab::stand_in::{Aws, Outside, StandIn};
use ebbtide_providers::Setup;
use serde_json::json;
use tempfile::NamedTempFile;

use super::{cloud_with, count, provider, read, setup_with};
use crate::bench::{Bench, connect, setup};

fn texts(texts: &[&str]) -> Vec<Text> {
    texts.iter().copied().map(Text::from).collect()
}

fn spec(name: &str, min: u32, max: u32) -> GroupSpec {
    GroupSpec { id: name.into(), min, max }
}

#[tokio::test]
async fn discovery_takes_the_groups_that_match_every_tag_in_one_listing() {
    let odd = "ours & <yours>=1+1";
    let cloud = cloud_with(&["a", odd, "half", "other", "named"]).await;
    for (group, owner) in [("a", "x=y"), (odd, "x=y"), ("other", "x=z")] {
        cloud.tag(group, &[("enabled", ""), ("owner", owner)]).await.unwrap();
    }
    cloud.tag("half", &[("owner", "x=y")]).await.unwrap();
    let discovery = texts(&["asg:tag=enabled", "asg:tag=owner=x=y"]);
    let provider = provider(&Setup { discovery, nodes: texts(&["1:2:named", "0:3:a"]), ..setup(&cloud) });
    cloud.set_page_size(1);

    let groups = provider.list_groups().await.unwrap().groups;
    assert_eq!(groups, [spec("a", 0, 3), spec("named", 1, 2), spec(odd, 0, 20)]);
    provider.resize(&odd.into(), 0, 1).await.unwrap();
    assert_eq!(cloud.truth().await.unwrap().sizes[odd], 1);
}

#[tokio::test]
async fn a_scan_of_groups_at_rest_is_one_call() {
    let cloud = cloud_with(&["a", "b", "c"]).await;
    for group in ["a", "b", "c"] {
        cloud.meddle(Outside::Resize { group: group.into(), size: 1 }).await.unwrap();
    }
    let provider = connect(&cloud);
    let scan = async || {
        for group in provider.list_groups().await.unwrap().groups {
            provider.read_group(&group.id).await.unwrap();
        }
        cloud.gate().journal().len()
    };
    let first = scan().await;
    assert_eq!(scan().await, first + 1);
}

#[tokio::test]
async fn a_flags_bounds_stay_within_those_that_aws_enforces() {
    let cloud = cloud_with(&[]).await;
    let launch =
        json!({"LaunchTemplate": {"LaunchTemplateName": "node"}, "MinSize": 1, "MaxSize": 2, "DesiredCapacity": 1});
    cloud.create_group("a", launch).await.unwrap();
    let provider = provider(&Setup { nodes: texts(&["0:50:a"]), ..setup(&cloud) });

    assert_eq!(provider.list_groups().await.unwrap().groups, [spec("a", 1, 2)]);
    assert!(matches!(provider.resize(&"a".into(), 1, 3).await, Err(CloudError::Refused(_))));
    assert!(matches!(provider.resize(&"a".into(), 1, 0).await, Err(CloudError::Refused(_))));
    assert_eq!(count(&cloud, "SetDesiredCapacity"), 1, "a lower size is not sent to a group that has an instance");
}

#[tokio::test]
async fn a_missing_or_weighted_group_is_unreadable_and_spoils_no_other() {
    let cloud = cloud_with(&[]).await;
    for (name, weight) in [("weighted", "2"), ("even", "1")] {
        let overrides = json!([{"InstanceType": "m5.large", "WeightedCapacity": weight}]);
        let template = json!({"LaunchTemplateSpecification": {"LaunchTemplateName": "node"}, "Overrides": overrides});
        cloud.create_group(name, json!({"MixedInstancesPolicy": {"LaunchTemplate": template}})).await.unwrap();
    }
    let provider = provider(&Setup { nodes: texts(&["0:9:weighted", "0:9:even", "0:9:typo"]), ..setup(&cloud) });

    assert_eq!(read(&*provider, "even").await.target, 0);
    for (group, why) in [("weighted", "does not count instances"), ("typo", "no Auto Scaling group has that name")] {
        let error = provider.read_group(&group.into()).await.unwrap_err().to_string();
        assert!(error.contains(why), "{error}");
    }
}

#[tokio::test]
async fn a_service_override_outranks_the_environment_in_its_own_region() {
    let (cloud, decoy) = (cloud_with(&["a"]).await, cloud_with(&[]).await);
    let section = |number, region, url| {
        format!(
            "[ServiceOverride \"{number}\"]\nService=AutoScaling\nRegion={region}\nurl={url}/\nSigningRegion=us-east-1\n"
        )
    };
    let file = NamedTempFile::new().unwrap();
    fs::write(&file, section(1, "eu-west-1", cloud.gate().url()) + &section(2, "us-east-1", decoy.gate().url()))
        .unwrap();
    let setup = setup_with(&cloud, &[("AWS_REGION", "eu-west-1"), ("AWS_ENDPOINT_URL", &decoy.gate().url())]);

    // moto finds the group only if the request is signed for us-east-1.
    read(&*provider(&Setup { cloud_config: Some(file.path().into()), ..setup }), "a").await;
    assert!(decoy.gate().journal().is_empty());

    let urls = [("AWS_ENDPOINT_URL", decoy.gate().url()), ("AWS_ENDPOINT_URL_AUTO_SCALING", cloud.gate().url())];
    read(&*provider(&setup_with(&cloud, &urls.each_ref().map(|(name, url)| (*name, url.as_str())))), "a").await;
    assert!(decoy.gate().journal().is_empty());
}

#[tokio::test]
async fn bad_settings_stop_the_start_and_name_their_cause() {
    let cloud = cloud_with(&["a"]).await;
    let error = |setup: Setup| ebbtide_providers::connect("aws", &setup).err().unwrap().0;
    let discovery = |text| Setup { discovery: texts(&[text]), ..setup(&cloud) };
    let file = NamedTempFile::new().unwrap();
    let config = |text: &str| {
        fs::write(&file, format!("[ServiceOverride \"1\"]\nService=ec2\nRegion=us-east-1\n{text}")).unwrap();
        Setup { cloud_config: Some(file.path().into()), ..setup(&cloud) }
    };
    let variables = |changes| setup_with(&cloud, changes);
    let web_identity = [("AWS_ACCESS_KEY_ID", ""), ("AWS_WEB_IDENTITY_TOKEN_FILE", "token")];
    let cases = [
        (error(Setup { nodes: vec![], ..setup(&cloud) }), "no group is selected"),
        (error(discovery("mig:namePrefix=a")), "write it as asg:tag="),
        (error(discovery("asg:tag=a,,b")), "a tag has no key"),
        (error(discovery("asg:tag=a=1,a=2")), "given twice"),
        (error(config("URL=http://127.0.0.1:1")), "SigningRegion is missing"),
        (error(config("URL=127.0.0.1:1\nSigningRegion=us-east-1")), "URL must be an http or https URL"),
        (error(variables(&[("AWS_ENDPOINT_URL", "http://me:hush@127.0.0.1:1")])), "AWS_ENDPOINT_URL must be"),
        (error(variables(&[("AWS_REGION", "us east/1")])), "is not a region"),
        (error(variables(&[("AWS_SECRET_ACCESS_KEY", "")])), "AWS_SECRET_ACCESS_KEY must be set"),
        (error(variables(&web_identity)), "AWS_ROLE_ARN must be set"),
    ];
    for (error, cause) in cases {
        assert!(error.contains(cause) && !error.contains("hush"), "{error}");
    }
    let error = provider(&variables(&[("AWS_REGION", "")])).list_groups().await.unwrap_err().to_string();
    assert!(error.contains("set AWS_REGION"), "{error}");
}

#[tokio::test]
async fn only_the_provider_id_of_an_instance_names_a_machine() {
    let provider = connect(&cloud_with(&["a"]).await);
    for id in ["aws:///us-east-1a/i-0abc", "aws:////i-0abc", "aws:///us-west-2-lax-1a/i-0abc"] {
        assert_eq!(provider.machine_id(id), Some("i-0abc".into()), "{id}");
    }
    let fargate = "aws:///us-east-1a/i-0abc/fargate-ip-10-0-0-1.ec2.internal";
    for id in [fargate, "eks-hybrid:///us-east-1/lab/i-0abc", "aws:///us-east-1a/i-", "i-0abc", ""] {
        assert_eq!(provider.machine_id(id), None, "{id}");
    }
}

#[tokio::test]
async fn a_group_that_is_tagged_for_another_cluster_gets_no_write() {
    for tag in [("eks:cluster-name", "other"), ("kubernetes.io/cluster/other", "owned")] {
        let mut bench = Bench::<Aws>::with_neighbour().await;
        bench.cloud.tag("a", &[("kubernetes.io/cluster/shop", "owned")]).await.unwrap();
        bench.cloud.tag("b", &[tag]).await.unwrap();
        bench.expect_neighbour_left_alone("other").await;
    }
}
