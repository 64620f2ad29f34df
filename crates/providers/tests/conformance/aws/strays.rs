//! Instances that leave their group and run on.

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{CloudError, CloudRequest, RemovalTarget, Request, Step};
use ebbtide_lab::stand_in::{Aws, AwsEvent, Calls, Class, Fault, Life, Outside, Rebuff, StandIn};
use ebbtide_lab::until;
use serde_json::json;

use super::{TERMINATE_BY_ID, TERMINATE_MEMBER, count};
use crate::bench::{Bench, is_step};

async fn before_the_delete() -> (Bench<Aws>, String, RemovalTarget) {
    let (mut bench, idle) = Bench::<Aws>::with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request().cloned() else {
        unreachable!()
    };
    (bench, idle, *target)
}

/// Makes the change while the delete is on its way, so that AWS answers "No managed instance found".
async fn overtaken(bench: &Bench<Aws>, target: &RemovalTarget, change: Outside) -> Result<(), CloudError> {
    let held = bench.cloud.gate().inject(Calls::named(TERMINATE_MEMBER), Fault::Hold);
    let meddle = async {
        until("the delete is sent", async || held.has_struck()).await.unwrap();
        bench.cloud.meddle(change).await.unwrap();
        held.lift();
    };
    tokio::join!(bench.provider.commit(target), meddle).0.map(drop)
}

#[tokio::test]
async fn no_managed_instance_found_is_settled_by_asking_ec2() {
    for (change, terminations) in [(Outside::Detach as fn(_) -> _, 1), (Outside::Vanish, 0)] {
        let (mut bench, idle, target) = before_the_delete().await;
        assert_eq!(overtaken(&bench, &target, change(idle.clone())).await, Ok(()));
        bench.settle().await;

        assert_eq!((bench.life(&idle), bench.size("a")), (Life::Gone, 1));
        assert_eq!(count(&bench.cloud, TERMINATE_BY_ID), terminations);
        bench.provider.list_groups().await.unwrap();
        assert_eq!(bench.provider.observe(&target).await.unwrap().exists, Some(false));
    }
}

#[tokio::test]
async fn a_detached_instance_that_cannot_be_seen_or_terminated_keeps_its_node() {
    for action in ["DescribeInstances", "DescribeAutoScalingInstances", TERMINATE_BY_ID] {
        let (mut bench, idle, _) = before_the_delete().await;
        let denial = bench.cloud.gate().inject(Calls::named(action), Fault::Rebuff(Rebuff::Deny));
        bench.meddle(Outside::Detach(idle.clone())).await;

        bench.restoration().await;
        bench.run_for(40).await;
        assert!(denial.has_struck() && bench.cluster.is_in_service(&idle), "{action}");
        assert_eq!((bench.life(&idle), bench.size("a")), (Life::Running, 1));
    }
}

#[tokio::test]
async fn an_instance_that_has_moved_to_another_group_is_spared() {
    let (mut bench, idle, target) = before_the_delete().await;
    bench.cloud.create_group("other", json!({"LaunchTemplate": {"LaunchTemplateName": "node"}})).await.unwrap();
    bench.meddle(Outside::Detach(idle.clone())).await;
    let attach = json!({"AutoScalingGroupName": "other", "InstanceIds": [target.machine]});
    bench.cloud.call("autoscaling", "attach_instances", attach).await.unwrap();

    assert!(matches!(bench.provider.destroy(&target).await, Err(CloudError::Refused(_))));
    assert!(bench.restoration().await.contains("is in another group"));
    assert_eq!(bench.calls(Class::Destroy), 0);
}

#[tokio::test]
async fn an_instance_that_survives_its_accepted_delete_is_terminated_by_id() {
    let (mut bench, idle, _) = before_the_delete().await;
    bench.cause(AwsEvent::Spare(&idle)).await;
    let protection = bench.cloud.gate().inject(Calls::named(TERMINATE_BY_ID), Fault::Rebuff(Rebuff::Refuse));
    bench.run_until("it is reported", |bench| bench.alarm().is_some()).await;
    assert!(protection.has_struck() && bench.cluster.is_fenced(&idle));

    protection.lift();
    bench.expect_removed(&idle, 1).await;
    assert_eq!(count(&bench.cloud, TERMINATE_MEMBER), 1);
}

#[tokio::test]
async fn a_detached_instance_whose_termination_was_lost_gets_its_node_back() {
    let (mut bench, idle, _) = before_the_delete().await;
    let loss = bench.cloud.gate().inject(Calls::named(TERMINATE_BY_ID), Fault::LoseRequest);
    bench.meddle(Outside::Detach(idle.clone())).await;

    bench.restoration().await;
    bench.run_for(40).await;
    assert!(loss.has_struck() && bench.cluster.is_in_service(&idle));
    assert_eq!((bench.life(&idle), bench.size("a"), bench.calls(Class::Destroy)), (Life::Running, 1, 1));
}

#[tokio::test]
async fn an_unlisted_instance_that_is_terminating_keeps_its_node_fenced() {
    let (mut bench, idle, _) = before_the_delete().await;
    bench.is_paused = true;
    bench.meddle(Outside::Terminate(idle.clone())).await;
    let body = "<DescribeAutoScalingGroupsResponse><DescribeAutoScalingGroupsResult><AutoScalingGroups><member>\
        <AutoScalingGroupName>a</AutoScalingGroupName><MinSize>0</MinSize><MaxSize>9</MaxSize>\
        <DesiredCapacity>1</DesiredCapacity><Instances/>\
        </member></AutoScalingGroups></DescribeAutoScalingGroupsResult></DescribeAutoScalingGroupsResponse>";
    bench.cloud.gate().inject(Calls::of(Class::Read).first(1), Fault::Answer(http::Response::new(body.into())));
    bench.run_for(40).await;
    assert!(count(&bench.cloud, "DescribeAutoScalingInstances") > 0 && bench.cluster.is_fenced(&idle));
    assert!(!bench.was_told(|it| matches!(it, Notice::Restored { .. })));

    bench.is_paused = false;
    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 0);
}

#[tokio::test]
async fn a_surplus_that_is_protected_from_scale_in_holds_no_delete() {
    let (mut bench, idle, target) = before_the_delete().await;
    bench.cause(AwsEvent::AtRisk(&idle)).await;
    assert!(matches!(bench.provider.commit(&target).await, Err(CloudError::Busy(_))));

    let others = [bench.cloud.instance_id("a-1").await.unwrap(), bench.cloud.instance_id("a-3").await.unwrap()];
    let protect = json!({"AutoScalingGroupName": "a", "InstanceIds": others, "ProtectedFromScaleIn": true});
    bench.cloud.call("autoscaling", "set_instance_protection", protect).await.unwrap();
    bench.provider.commit(&target).await.unwrap();
    assert_eq!(count(&bench.cloud, TERMINATE_MEMBER), 1);
}

#[tokio::test]
async fn a_validation_error_in_unknown_words_proves_nothing() {
    let (bench, _, target) = before_the_delete().await;
    let body = "<ErrorResponse><Error><Code>ValidationError</Code><Message>New words</Message></Error></ErrorResponse>";
    let reply = http::Response::builder().status(400).body(body.into()).unwrap();
    bench.cloud.gate().inject(Calls::named(TERMINATE_MEMBER), Fault::Answer(reply));

    let outcome = bench.provider.commit(&target).await;
    assert!(matches!(&outcome, Err(CloudError::Unknown(error)) if error.contains("New words")), "{outcome:?}");
}
