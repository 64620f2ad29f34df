//! The mode for a single pass, under governor's policy.

use std::collections::BTreeSet;
use std::sync::Arc;

use ebbtide_core::model::{Absence, Aftermath, MachineId, MachineState};
use ebbtide_core::protocol::{CloudError, RemovalTarget};
use ebbtide_lab::stand_in::{Aws, AwsEvent, Class, End, Outside, StandIn};
use ebbtide_providers::{Pass, Provider, Setup};
use serde_json::json;

use super::{TERMINATE_BY_ID, cloud_with, count, provider, read};
use crate::bench::setup;

const UNGROUPED: &str = ":ungrouped";

/// Groups `a` with five machines and `other` with one.
async fn cloud() -> Aws {
    let cloud = cloud_with(&["a", "other"]).await;
    for (group, size) in [("a", 5), ("other", 1)] {
        cloud.meddle(Outside::Resize { group: group.into(), size }).await.unwrap();
    }
    cloud.settle().await.unwrap();
    cloud.allow_only(&Aws::GOVERNOR_POLICY);
    cloud
}

async fn ids<const N: usize>(cloud: &Aws, machines: [&str; N]) -> [MachineId; N] {
    let ids = futures::future::try_join_all(machines.map(|machine| cloud.instance_id(machine))).await.unwrap();
    std::array::from_fn(|at| ids[at].as_str().into())
}

fn pass(cloud: &Aws, named: &[&MachineId]) -> Arc<dyn Provider> {
    let pass = Some(Pass { region: "us-east-1".into(), tag: Some(("cluster".into(), "our*".into())) });
    let provider = provider(&Setup { nodes: Vec::new(), pass, ..setup(cloud) });
    provider.note_named(named.iter().copied().cloned().collect());
    provider
}

async fn tag(cloud: &Aws, machine: &MachineId, tags: &[(&str, &str)]) {
    let tags: Vec<_> = tags.iter().map(|(key, value)| json!({"Key": key, "Value": value})).collect();
    cloud.call("ec2", "create_tags", json!({"Resources": [machine], "Tags": tags})).await.unwrap();
}

fn replace(group: &str, machine: &MachineId) -> RemovalTarget {
    RemovalTarget { group: group.into(), machine: machine.clone(), aftermath: Aftermath::Replace, ..Default::default() }
}

#[tokio::test]
async fn only_groups_with_a_node_are_selected_and_only_their_exactly_tagged_members_may_be_unjoined() {
    let cloud = cloud().await;
    cloud.set_page_size(1);
    let [joined, ours, crossed, like, stranger] = ids(&cloud, ["a-1", "a-2", "a-3", "a-4", "other-1"]).await;
    tag(&cloud, &ours, &[("cluster", "our*")]).await;
    tag(&cloud, &crossed, &[("cluster", "theirs"), ("note", "our*")]).await;
    tag(&cloud, &like, &[("cluster", "ours")]).await;
    tag(&cloud, &stranger, &[("cluster", "our*")]).await;
    let provider = pass(&cloud, &[&joined]);

    let reading = read(&*provider, "a").await;
    assert_eq!((reading.target, reading.hindsight.launched.len()), (5, 5));
    assert_eq!(reading.hindsight.tagged, BTreeSet::from([ours]));
    assert!(reading.hindsight.told_at.is_some());
    provider.note_named(BTreeSet::new());
    let groups = provider.list_groups().await.unwrap().groups;
    assert_eq!(groups.iter().map(|spec| spec.id.as_str()).collect::<Vec<_>>(), [UNGROUPED, "a"]);

    for call in cloud.gate().journal().iter().filter(|call| call.name == "DescribeInstances") {
        let form = String::from_utf8_lossy(call.request.body());
        assert!(form.contains("Filter.1.Name=instance-id") && !form.contains(stranger.as_str()), "{form}");
    }
    let zones = ["us-east-1a", "us-east-1-bos-1a", "us-east-2a", "us-east-10a"];
    let is_ours = zones.map(|zone| provider.machine_id(&format!("aws:///{zone}/i-1")).is_some());
    assert_eq!(is_ours, [true, true, false, false]);
}

#[tokio::test]
async fn an_instance_is_gone_if_it_is_terminated_or_unknown_to_credentials_that_see_others() {
    let (cloud, unknown) = (cloud().await, MachineId::new("i-00000000000000000"));
    let [living, reclaimed] = ids(&cloud, ["a-1", "a-2"]).await;
    cloud.cause(AwsEvent::Reclaim("a-2")).await.unwrap();
    assert!(read(&*pass(&cloud, &[&unknown]), UNGROUPED).await.hindsight.gone.is_empty());

    let provider = pass(&cloud, &[&living, &reclaimed, &unknown]);
    let gone = [(reclaimed.clone(), Absence::Destroyed), (unknown.clone(), Absence::NotFound)];
    assert_eq!(read(&*provider, UNGROUPED).await.hindsight.gone, gone.into());
    assert!(!read(&*provider, "a").await.members.contains_key(&reclaimed));

    cloud.allow_only(&["autoscaling:DescribeAutoScalingGroups"]);
    let provider = pass(&cloud, &[&living, &reclaimed, &unknown]);
    assert!(read(&*provider, UNGROUPED).await.hindsight.gone.is_empty());
    assert!(read(&*provider, "a").await.members.contains_key(&living));
}

#[tokio::test]
async fn an_instance_in_no_group_is_terminated_by_id_whatever_its_tag_says_unless_it_may_be_warm() {
    let cloud = cloud().await;
    let [member, detached, warm] = ids(&cloud, ["a-1", "a-2", "other-1"]).await;
    for (machine, id, group) in [("a-2", &detached, "a"), ("other-1", &warm, "other")] {
        cloud.meddle(Outside::Detach(machine.into())).await.unwrap();
        tag(&cloud, id, &[("aws:autoscaling:groupName", group)]).await;
    }
    cloud.call("autoscaling", "put_warm_pool", json!({"AutoScalingGroupName": "other"})).await.unwrap();
    let provider = pass(&cloud, &[&member, &detached, &warm]);

    let reading = read(&*provider, UNGROUPED).await;
    assert_eq!(
        reading.members,
        [(detached.clone(), MachineState::Running), (warm.clone(), MachineState::Aside)].into()
    );
    assert!(matches!(provider.resize(&UNGROUPED.into(), reading.target, 2).await, Err(CloudError::Refused(_))));
    let denied = provider.commit(&replace(UNGROUPED, &detached)).await;
    assert!(matches!(&denied, Err(CloudError::Refused(text)) if text.contains("ec2:TerminateInstances")), "{denied:?}");

    cloud.allow_only(&[&Aws::GOVERNOR_POLICY[..], &["ec2:TerminateInstances"]].concat());
    for spared in [&member, &warm] {
        assert!(matches!(provider.commit(&replace(UNGROUPED, spared)).await, Err(CloudError::Refused(_))));
    }
    provider.commit(&replace(UNGROUPED, &detached)).await.unwrap();
    assert_eq!((count(&cloud, TERMINATE_BY_ID), cloud.truth().await.unwrap().ended(End::Asked)), (2, vec!["a-2"]));
    assert!(cloud.gate().journal().iter().all(|call| call.class != Class::Resize));
}

#[tokio::test]
async fn a_weighted_group_has_its_instances_replaced_and_is_never_resized() {
    let cloud = cloud_with(&[]).await;
    let overrides = json!([{"InstanceType": "m5.large", "WeightedCapacity": "2"}]);
    let template = json!({"LaunchTemplateSpecification": {"LaunchTemplateName": "node"}, "Overrides": overrides});
    cloud.create_group("a", json!({"MixedInstancesPolicy": {"LaunchTemplate": template}})).await.unwrap();
    cloud.meddle(Outside::Resize { group: "a".into(), size: 2 }).await.unwrap();
    cloud.settle().await.unwrap();
    let [machine] = ids(&cloud, ["a-1"]).await;
    let provider = pass(&cloud, &[&machine]);

    let size = read(&*provider, "a").await.target;
    assert!(matches!(provider.resize(&"a".into(), size, size + 1).await, Err(CloudError::Refused(_))));
    let cut = RemovalTarget { aftermath: Aftermath::Shrink, ..replace("a", &machine) };
    assert!(matches!(provider.commit(&cut).await, Err(CloudError::Refused(_))));
    provider.commit(&replace("a", &machine)).await.unwrap();
    let truth = cloud.truth().await.unwrap();
    assert_eq!((truth.sizes["a"], truth.ended(End::Asked)), (2, vec!["a-1"]));
}
