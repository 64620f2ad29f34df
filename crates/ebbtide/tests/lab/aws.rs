//! The AWS provider against moto.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Aws, AwsEvent, Calls, Class, End, Fault, Hosted, Outside, StandIn};
use ebbtide_lab::{Lab, NodeFacts};
use serde_json::json;

use crate::{EBBTIDE, KEPT, THIN, web};

async fn shrinkable_lab() -> Result<Lab<Hosted<Aws>>> {
    let lab = Hosted::<Aws>::lab([Group::new("a")]).await?;
    let [kept, thin] = lab.cloud.add("a").await?;
    lab.pin(&kept, 2100).await?;
    lab.place(&web(), 1, &thin).await?;
    Ok(lab)
}

#[tokio::test]
async fn an_instance_that_is_detached_under_its_delete_is_terminated_by_id_and_blocks_no_other() -> Result<()> {
    let lab = shrinkable_lab().await?;
    let gate = lab.cloud.gate();
    let delete = gate.inject(Calls::named("TerminateInstanceInAutoScalingGroup").first(1), Fault::Hold);

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the delete is sent", async || delete.has_struck()).await?;
    lab.cloud.meddle(Outside::Detach(THIN.into())).await?;
    delete.lift();
    ebbtide.until("the detached node is gone", async || lab.view.is_gone(THIN)).await?;
    let [next] = lab.cloud.add("a").await?;
    ebbtide.until("the next idle node is gone", async || lab.view.is_gone(&next)).await?;

    let deletes: Vec<_> = gate.journal().into_iter().filter(|call| call.class == Class::Destroy).collect();
    let names: Vec<_> = deletes.iter().map(|call| call.name.as_str()).collect();
    assert_eq!(
        names,
        ["TerminateInstanceInAutoScalingGroup", "TerminateInstances", "TerminateInstanceInAutoScalingGroup"]
    );
    let answer = deletes[0].response.as_ref().map(|response| String::from_utf8_lossy(response.body()));
    assert!(answer.is_some_and(|answer| answer.contains("No managed instance found")));
    let truth = lab.cloud.truth().await?;
    assert_eq!((truth.sizes["a"], truth.ended(End::Asked)), (1, vec![THIN, &next]));
    assert_eq!(lab.view.hosts("web"), [KEPT]);
    assert!(ebbtide.metric("cluster_autoscaler_aws_request_duration_seconds_bucket").await > Some(0.0));
    lab.audit().await
}

#[tokio::test]
async fn a_spot_reclaim_in_mid_drain_cuts_nothing_twice_under_upstreams_policy() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.cloud.allow_only(&Aws::UPSTREAM_POLICY);
    let zones = json!({"AutoScalingGroupName": "a", "AvailabilityZones": ["us-east-1a", "us-east-1b"]});
    lab.cloud.call("autoscaling", "update_auto_scaling_group", zones).await?;
    lab.kubelets.set_stop_time(Duration::MAX);

    let ebbtide = lab.run(EBBTIDE, &[])?;
    ebbtide.until("the pod is evicted", async || !lab.kubelets.asked_to_stop().is_empty()).await?;
    lab.cloud.pause();
    lab.cloud.cause(AwsEvent::Reclaim(THIN)).await?;
    ebbtide
        .until("its kubelet falls silent", async || lab.view.node(THIN).is_some_and(|node| !node.is_ready()))
        .await?;
    lab.cloud.cause(AwsEvent::Retire(THIN)).await?;
    let is_followed = || lab.view.node(THIN).and_then(|node| node.removal_phase()).as_deref() == Some("terminating");
    ebbtide.until("the termination is followed", async || is_followed()).await?;
    lab.cloud.resume();
    let replacement = "a-3";
    ebbtide
        .until("it is gone, and so is its idle replacement", async || {
            [THIN, replacement].iter().all(|it| lab.view.is_gone(it))
        })
        .await?;

    let truth = lab.cloud.truth().await?;
    assert_eq!((truth.sizes["a"], truth.ended(End::Asked)), (1, vec![replacement]));
    assert_eq!((lab.cloud.gate().count(&Calls::of(Class::Destroy)), lab.view.hosts("web")), (1, vec![KEPT.into()]));
    for topic in ["autoscaling:DescribeInstanceRefreshes", "ec2:DescribeInstances", "AZRebalance"] {
        assert_eq!(ebbtide.log().matches(topic).count(), 1, "{topic} is warned of once");
    }
    lab.audit().await
}
