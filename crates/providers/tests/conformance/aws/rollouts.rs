//! EKS updates and instance refreshes.

use std::time::Duration;

use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::Step;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Aws, AwsEvent, Calls, Class, Fault, Rebuff, StandIn};
use serde_json::json;

use super::read;
use crate::bench::{Bench, is_step};

/// What begins it, what ends it, the call that shows it, and the reason that is given.
const ROLLOUTS: [(AwsEvent, AwsEvent, &str, &str); 2] = [
    (
        AwsEvent::Refresh("a", "InProgress"),
        AwsEvent::Refresh("a", "Successful"),
        "DescribeInstanceRefreshes",
        "instance refresh 1f2e",
    ),
    (
        AwsEvent::Nodegroup("a", "UPDATING"),
        AwsEvent::Nodegroup("a", "ACTIVE"),
        "DescribeNodegroup",
        "the update of EKS node group a",
    ),
];

async fn managed() -> (Bench<Aws>, String) {
    let (bench, idle) = Bench::<Aws>::with_idle_node().await;
    bench.cloud.manage_by_eks("a", json!({})).await.unwrap();
    (bench, idle)
}

#[tokio::test]
async fn removals_and_repairs_wait_for_a_rollout_and_growth_does_not() {
    for (begin, end, _, reason) in ROLLOUTS {
        let (mut bench, idle) = managed().await;
        bench.settings.group_defaults.max_provision_time = Duration::from_secs(30);
        let dud = bench.add("a").await;
        bench.cluster.delete_node(&dud);
        bench.cause(begin).await;
        bench.want_node("web");
        bench.cluster.edit_node(&idle, |node| node.cordoned = true);
        bench.run_until("the pod has a node", |bench| bench.cluster.waiting_pods().is_empty()).await;
        bench.run_for(60).await;
        assert_eq!((bench.calls(Class::Destroy), bench.size("a")), (0, 4));
        assert!(bench.was_told(|it| matches!(it, Notice::RepairWaits { rollout, .. } if rollout == reason)));

        bench.cause(end).await;
        bench.run_until("both are removed", |bench| bench.size("a") == 2).await;
        bench.expect_removed(&idle, 2).await;
    }
}

#[tokio::test]
async fn a_rollout_that_began_since_the_scan_stops_the_delete() {
    for (begin, _, _, reason) in ROLLOUTS {
        let (mut bench, idle) = managed().await;
        bench.run_to(is_step(Step::Prepare)).await;
        bench.cause(begin).await;

        assert!(bench.restoration().await.contains(reason));
        assert_eq!((bench.calls(Class::Destroy), bench.cluster.is_in_service(&idle)), (0, true));
    }
}

#[tokio::test]
async fn a_denied_read_holds_nothing() {
    for (begin, _, action, _) in ROLLOUTS {
        let (mut bench, idle) = managed().await;
        bench.cause(begin).await;
        let denial = bench.cloud.gate().inject(Calls::named(action), Fault::Rebuff(Rebuff::Deny));
        bench.expect_removed(&idle, 1).await;
        assert!(denial.has_struck());
    }
}

#[tokio::test]
async fn a_failed_read_holds_the_drain_and_leaves_the_group_readable() {
    for (_, _, action, _) in ROLLOUTS {
        let (mut bench, idle) = managed().await;
        let outage = bench.cloud.gate().inject(Calls::named(action), Fault::LoseRequest);
        bench.expect_no_drain("a rollout may be under way").await;
        assert_eq!(read(&*bench.provider, "a").await.target, 2);

        outage.lift();
        bench.expect_removed(&idle, 1).await;
    }
}

#[tokio::test]
async fn an_outage_that_begins_after_the_drain_holds_the_delete() {
    let (mut bench, idle) = managed().await;
    bench.run_to(is_step(Step::Prepare)).await;
    let outage = bench.cloud.gate().inject(Calls::named("DescribeNodegroup"), Fault::LoseRequest);
    bench.run_for(60).await;
    assert_eq!((bench.cluster.is_fenced(&idle), bench.calls(Class::Destroy)), (true, 0));

    outage.lift();
    bench.expect_removed(&idle, 1).await;
    assert!(!bench.was_told(|it| matches!(it, Notice::Restored { .. })));
}

#[tokio::test]
async fn with_no_route_to_eks_an_empty_group_grows_by_its_tags() {
    let mut bench = Bench::<Aws>::start(&[Group::new("a")]).await;
    bench.cloud.manage_by_eks("a", json!({})).await.unwrap();
    bench.cloud.gate().inject(Calls::named("DescribeNodegroup"), Fault::LoseRequest);
    bench.want_node("web");
    bench.expect_grown_to(1).await;
}
