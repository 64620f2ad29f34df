//! The life of Spot instances. A reclaim in mid-drain needs pods to evict, so the lab has that test.

use std::time::Duration;

use ebbtide_core::model::{Taint, TaintEffect};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Aws, AwsEvent, Calls, Class, End, Fault, Life, Outside, Rebuff, StandIn};

use super::{cloud_with, read};
use crate::bench::{Bench, connect, is_resize, is_step};

const HANDLERS_TAINT: &str = "aws-node-termination-handler/spot-itn";

#[tokio::test]
async fn a_node_that_a_termination_handler_has_claimed_is_not_uncordoned() {
    let (mut bench, idle) = Bench::<Aws>::with_idle_node().await;
    bench.settings.drain.cordon = true;
    bench.settings.shrink.delay_after_failure = Duration::from_secs(600);
    bench.cloud.gate().inject(Calls::of(Class::Destroy), Fault::Rebuff(Rebuff::Refuse));
    bench.run_to(is_step(Step::Prepare)).await;
    let claim = Taint::new(HANDLERS_TAINT, "notice", TaintEffect::NoSchedule);
    bench.cluster.edit_node(&idle, |node| node.taints.push(claim.clone()));

    bench.restoration().await;
    let node = &bench.cluster.nodes[&idle];
    assert_eq!((node.cordoned, &node.taints[..]), (true, &[claim][..]));

    // The pods that the handler evicts get a node without waiting for the reclaim.
    bench.want_node("web");
    bench.run_until("the pod has a node", |bench| bench.cluster.waiting_pods().is_empty()).await;
    assert_eq!((bench.size("a"), bench.life(&idle)), (3, Life::Running));
    assert!(!bench.cluster.nodes["a-3"].has_taint(HANDLERS_TAINT) && bench.cluster.nodes[&idle].cordoned);
}

#[tokio::test]
async fn capacity_rebalancing_needs_no_write_of_ours() {
    let mut bench = Bench::<Aws>::with_full_node().await;
    bench.settings.group_defaults.unneeded_time = Duration::from_secs(600);
    bench.run_for(10).await;
    bench.cause(AwsEvent::AtRisk("a-1")).await;
    bench.run_for(60).await;
    assert_eq!((bench.size("a"), bench.truth.members("a").count()), (1, 2));

    bench.is_paused = true;
    bench.cause(AwsEvent::Retire("a-1")).await;
    bench.run_until("the old node is shut", |bench| bench.cluster.is_fenced("a-1")).await;
    bench.is_paused = false;
    bench.expect_removed("a-1", 1).await;
    assert_eq!((bench.calls(Class::Destroy), bench.calls(Class::Resize), bench.alarm()), (0, 0, None));
}

#[tokio::test]
async fn an_instance_whose_replacement_has_come_is_not_deleted() {
    let (mut bench, idle) = Bench::<Aws>::with_idle_node().await;
    bench.run_to(is_step(Step::Commit)).await;
    bench.cause(AwsEvent::AtRisk(&idle)).await;
    bench.pin("a-3");
    bench.run_for(30).await;
    assert_eq!((bench.calls(Class::Destroy), bench.size("a"), bench.cluster.is_fenced(&idle)), (0, 2, true));

    bench.cause(AwsEvent::Retire(&idle)).await;
    bench.run_until("its Node is deleted", |bench| !bench.cluster.nodes.contains_key(&idle)).await;
    assert_eq!((bench.calls(Class::Destroy), bench.size("a"), bench.truth.members("a").count()), (0, 2, 2));
}

/// The group that is asked first has no capacity. Returns its name, and that of the group which delivers.
async fn fall_over(bench: &mut Bench<Aws>) -> (&'static str, &'static str) {
    bench.want_node("web");
    bench.run_to(is_resize).await;
    let first_choice = bench.notices.iter().find_map(|notice| match notice {
        Notice::Growing { change, .. } => Some(change.group.to_string()),
        _ => None,
    });
    let (spot, other) = if first_choice.unwrap() == "a" { ("a", "b") } else { ("b", "a") };
    bench.meddle(Outside::RunOut(spot.into())).await;
    bench.run_for(90).await;
    assert!(bench.cluster.waiting_pods().is_empty());
    assert!(
        bench.was_told(|it| matches!(it, Notice::GrowthFailed { message, .. } if message.contains("no Spot capacity")))
    );
    (spot, other)
}

#[tokio::test]
async fn an_empty_group_gives_back_a_request_that_we_fell_over_from() {
    let mut bench = Bench::<Aws>::start(&[Group::new("a"), Group::new("b")]).await;
    let (spot, other) = fall_over(&mut bench).await;
    assert_eq!((bench.size(spot), bench.size(other), bench.calls(Class::Resize)), (0, 1, 3));
}

#[tokio::test]
async fn any_other_keeps_its_request_and_loses_only_the_machine_that_comes_late() {
    let mut bench = Bench::<Aws>::start(&[Group::new("a"), Group::new("b")]).await;
    for group in ["a", "b"] {
        let node = bench.add(group).await;
        bench.pin(&node);
    }
    let (spot, other) = fall_over(&mut bench).await;
    assert_eq!((bench.size(spot), bench.size(other), bench.calls(Class::Resize)), (2, 2, 2));
    assert!(bench.was_told(|it| matches!(it, Notice::CapacityNotReturned { .. })));

    bench.cause(AwsEvent::Restock(spot)).await;
    let late = format!("{spot}-2");
    bench.run_until("the late machine has come and gone", |bench| bench.life(&late) == Life::Gone).await;
    assert_eq!((bench.size(spot), bench.size(other), bench.truth.ended(End::Asked)), (1, 2, vec![&*late]));
}

#[tokio::test]
async fn only_a_failure_since_the_last_raise_is_a_launch_error() {
    let cloud = cloud_with(&["a"]).await;
    let provider = connect(&cloud);
    let has_failed = async || read(&*provider, "a").await.launch_error.is_some();
    cloud.set_page_size(1);
    cloud.meddle(Outside::RunOut("a".into())).await.unwrap();
    cloud.meddle(Outside::Resize { group: "a".into(), size: 1 }).await.unwrap();
    assert!(!has_failed().await, "a failure from before the start may be weeks old");
    cloud.settle().await.unwrap();
    assert!(has_failed().await);

    // AWS has yet to act on this raise.
    let raise = cloud.gate().inject(Calls::of(Class::Resize), Fault::LandLate);
    provider.resize(&"a".into(), 1, 2).await.unwrap_err();
    assert!(raise.has_struck() && !has_failed().await);
    cloud.gate().land().await;
    assert!(has_failed().await);

    cloud.cause(AwsEvent::Restock("a")).await.unwrap();
    assert!(!has_failed().await);
    cloud.cause(AwsEvent::Lifecycle("a-1", "Terminating")).await.unwrap();
    assert!(!has_failed().await, "the group has been full since");
}
