//! Standby, warm pools and lifecycle hooks, under upstream's policy.

use std::time::Duration;

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Aws, AwsEvent, Calls, Class, Fault, Life, Outside, Rebuff, StandIn};
use serde_json::json;

use super::{TERMINATE_MEMBER, count, read};
use crate::bench::{Bench, is_step};

/// Longer than a termination may take without an alarm.
const LONG_WAIT_MINUTES: u64 = 17;

async fn with_idle_node() -> (Bench<Aws>, String) {
    let (bench, idle) = Bench::<Aws>::with_idle_node().await;
    bench.cloud.allow_only(&Aws::UPSTREAM_POLICY);
    (bench, idle)
}

async fn enter_standby(bench: &mut Bench<Aws>, machine: &str) {
    let id = bench.cloud.instance_id(machine).await.unwrap();
    let request = json!({"AutoScalingGroupName": "a", "InstanceIds": [id], "ShouldDecrementDesiredCapacity": true});
    bench.cloud.call("autoscaling", "enter_standby", request).await.unwrap();
    bench.look().await;
}

/// Stops once the idle machine waits on a hook.
async fn held_by_a_hook() -> (Bench<Aws>, String) {
    let (mut bench, idle) = with_idle_node().await;
    bench.settings.scan_interval = Duration::from_secs(60);
    let transition = "autoscaling:EC2_INSTANCE_TERMINATING";
    let hook = json!({"AutoScalingGroupName": "a", "LifecycleHookName": "logs", "LifecycleTransition": transition});
    bench.cloud.call("autoscaling", "put_lifecycle_hook", hook).await.unwrap();
    bench.run_past(is_step(Step::Commit)).await;
    (bench, idle)
}

#[tokio::test]
async fn upstreams_policy_is_enough_to_grow_from_zero_and_shrink() {
    let mut bench = Bench::<Aws>::start(&[Group::new("a")]).await;
    bench.cloud.allow_only(&Aws::UPSTREAM_POLICY);
    bench.want_node("web");
    bench.expect_grown_to(1).await;
    assert_eq!(count(&bench.cloud, "DescribeInstanceRefreshes"), 1, "a denied read is not made at every scan");

    let idle = bench.add("a").await;
    bench.expect_removed(&idle, 1).await;
    assert!(count(&bench.cloud, "DescribeInstances") > 0 && bench.alarm().is_none());
}

#[tokio::test]
async fn an_instance_in_standby_is_neither_removed_nor_missed() {
    let (mut bench, idle) = with_idle_node().await;
    bench.settings.group_defaults.max_provision_time = Duration::from_secs(30);
    let nodeless = bench.add("a").await;
    bench.cluster.delete_node(&nodeless);
    enter_standby(&mut bench, &idle).await;
    enter_standby(&mut bench, &nodeless).await;

    bench.run_for(120).await;
    assert!(bench.cluster.is_in_service(&idle));
    assert_eq!((bench.calls(Class::Destroy), bench.calls(Class::Resize), bench.size("a")), (0, 0, 1));
}

#[tokio::test]
async fn standby_that_begins_after_the_last_reading_stops_the_delete() {
    let (mut bench, idle) = with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    enter_standby(&mut bench, &idle).await;

    assert!(bench.restoration().await.contains("is not in service"));
    assert_eq!((bench.calls(Class::Destroy), bench.size("a")), (0, 1));
}

#[tokio::test]
async fn a_termination_that_begins_after_the_last_reading_is_not_deleted_again() {
    let (mut bench, idle) = with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    bench.meddle(Outside::Terminate(idle.clone())).await;

    bench.expect_removed(&idle, 1).await;
    assert_eq!(bench.calls(Class::Destroy), 0);
}

#[tokio::test]
async fn waiting_on_a_lifecycle_hook_raises_no_alarm() {
    let (mut bench, idle) = held_by_a_hook().await;
    for _ in 0..LONG_WAIT_MINUTES {
        bench.run_for(60).await;
    }
    assert_eq!((bench.alarm(), bench.cluster.is_fenced(&idle)), (None, true));

    bench.cause(AwsEvent::Lifecycle(&idle, "Terminating:Proceed")).await;
    bench.expect_removed(&idle, 1).await;
    assert_eq!((bench.alarm(), count(&bench.cloud, TERMINATE_MEMBER)), (None, 1));
}

#[tokio::test]
async fn an_instance_that_is_retained_after_its_hook_stays_fenced_and_is_reported() {
    let (mut bench, idle) = held_by_a_hook().await;
    bench.cause(AwsEvent::Lifecycle(&idle, "Terminating:Retained")).await;

    bench.run_until("it is reported", |bench| bench.alarm().is_some()).await;
    assert!(bench.alarm().unwrap().contains("a lifecycle hook was abandoned"));
    assert_eq!((bench.cluster.is_fenced(&idle), bench.calls(Class::Destroy), bench.size("a")), (true, 1, 1));
}

#[tokio::test]
async fn an_instance_that_returns_to_a_warm_pool_is_left_there_and_serves_again() {
    for is_reply_lost in [false, true] {
        let (mut bench, idle) = Bench::<Aws>::with_idle_node().await;
        let pool = json!({"AutoScalingGroupName": "a", "InstanceReusePolicy": {"ReuseOnScaleIn": true}});
        bench.cloud.call("autoscaling", "put_warm_pool", pool).await.unwrap();
        if is_reply_lost {
            bench.cloud.gate().inject(Calls::named(TERMINATE_MEMBER), Fault::LoseReply);
        }
        bench.run_past(is_step(Step::Commit)).await;
        bench.run_for(150).await;
        let machine = bench.truth.machine(&idle).unwrap();
        assert_eq!((machine.is_member, machine.life, bench.cluster.is_fenced(&idle)), (false, Life::Running, true));
        assert_eq!((bench.alarm(), bench.calls(Class::Destroy)), (None, 1));

        bench.want_node("web");
        bench.run_until("its node is back in service", |bench| bench.cluster.is_in_service(&idle)).await;
        assert_eq!((bench.size("a"), bench.truth.machines.len(), bench.calls(Class::Destroy)), (2, 2, 1));
    }
}

#[tokio::test]
async fn an_instance_whose_root_volume_is_being_replaced_fills_its_place_and_stays() {
    for state in ["ReplacingRootVolume", "ReplacingRootVolume:Wait", "RootVolumeReplaced"] {
        let (mut bench, idle) = with_idle_node().await;
        bench.is_paused = true;
        bench.cause(AwsEvent::Lifecycle(&idle, state)).await;
        assert!(read(&*bench.provider, "a").await.members.values().all(|state| state.fills_a_place()));
        bench.expect_no_drain("root volume").await;
    }
}

#[tokio::test]
async fn a_group_with_more_instances_than_its_size_begins_no_drain() {
    let (mut bench, idle) = with_idle_node().await;
    bench.cause(AwsEvent::AtRisk(&idle)).await;
    bench.expect_no_drain("more instances than its desired capacity").await;
}

#[tokio::test]
async fn a_group_whose_launches_are_suspended_is_not_raised_and_says_so() {
    let mut bench = Bench::<Aws>::with_full_node().await;
    let suspension = json!({"AutoScalingGroupName": "a", "ScalingProcesses": ["Launch"]});
    bench.cloud.call("autoscaling", "suspend_processes", suspension).await.unwrap();
    bench.want_node("web");
    bench.run_for(30).await;
    let names_it =
        |it: &Notice| matches!(it, Notice::GrowthFailed { message, .. } if message.contains("Launch process"));
    assert_eq!((bench.was_told(names_it), bench.calls(Class::Resize)), (true, 0));

    bench.meddle(Outside::RunOut("a".into())).await;
    bench.meddle(Outside::Resize { group: "a".into(), size: 2 }).await;
    assert!(read(&*bench.provider, "a").await.launch_error.unwrap().message.contains("Launch process"));
}

#[tokio::test]
async fn a_resize_that_is_turned_away_is_tried_less_and_less_often() {
    let mut bench = Bench::<Aws>::with_full_node().await;
    let throttle = bench.cloud.gate().inject(Calls::of(Class::Resize), Fault::Rebuff(Rebuff::Throttle));
    bench.want_node("web");
    bench.run_for(180).await;
    assert!((3..=9).contains(&throttle.hits()), "{}", throttle.hits());
    throttle.lift();
    bench.expect_grown_to(2).await;
}
