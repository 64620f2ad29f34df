//! Flags and variables.

use std::time::{Duration, Instant};

use ebbtide_core::protocol::{CloudRequest, Request, Step};
use ebbtide_lab::cloud::Group;
use ebbtide_providers::{Setup, connect};

use super::Bench;
use crate::bench::{is_step, setup};

#[tokio::test]
async fn a_setting_that_cannot_work_is_named() {
    let bench = Bench::start(&[Group::new("a")]).await;
    let good = setup(&bench.cloud);
    let with_nodes = |text: &str| Setup { nodes: vec![text.into()], ..good.clone() };
    let with_variable = |name: &str, value: &str| {
        let env = good.env.all().clone().into_iter().chain([(name.into(), value.into())]).collect();
        Setup { env, ..good.clone() }
    };
    for (setup, words) in [
        (with_variable("CONTROL_NAMESPACE", ""), "CONTROL_NAMESPACE is not set"),
        (with_variable("CONTROL_NAMESPACE", "a/b"), "not the name of a namespace"),
        (with_variable("CONTROL_KUBECONFIG", "/no/such/file"), "CONTROL_KUBECONFIG /no/such/file"),
        (with_variable("TARGET_KUBECONFIG", "/no/such/file"), "TARGET_KUBECONFIG /no/such/file"),
        (with_nodes("0:3:a"), "NAMESPACE.MACHINEDEPLOYMENT"),
        (with_nodes("0:3:machines.../b"), "NAMESPACE.MACHINEDEPLOYMENT"),
        (with_nodes("0:3:other.a"), "its namespace is not CONTROL_NAMESPACE"),
        (Setup { discovery: vec!["mcm:".into()], ..good.clone() }, "--node-group-auto-discovery"),
    ] {
        let error = connect("mcm", &setup).err().unwrap().0;
        assert!(error.contains(words), "{error}");
    }
}

#[tokio::test]
async fn a_group_with_a_maximum_of_zero_is_not_selected() {
    let bench = Bench::start(&[Group { max: 0, ..Group::new("off") }, Group::new("v1.2")]).await;
    let groups = bench.provider.list_groups().await.unwrap().groups;
    assert_eq!(groups.iter().map(|group| group.id.as_str()).collect::<Vec<_>>(), ["v1.2"]);
}

#[tokio::test]
async fn the_mark_delay_outlasts_a_lagging_cache() {
    const LAG: Duration = Duration::from_millis(200);
    let (mut bench, idle) = Bench::with_idle_node().await;
    bench.provider = connect("mcm", &Setup { mark_delay: LAG, ..setup(&bench.cloud) }).unwrap();
    bench.cloud.set_lag(LAG).await.unwrap();
    bench.expect_removed(&idle, 1).await;
}

#[tokio::test]
async fn a_write_never_waits_for_the_rate_limit_and_a_scan_does() {
    let (mut bench, _) = Bench::with_idle_node().await;
    bench.run_to(is_step(Step::Prepare)).await;
    let Some(Request::Cloud(CloudRequest::Remove { target, .. })) = bench.next_request() else { unreachable!() };
    let provider = connect("mcm", &Setup { control_qps: 0.01, control_burst: 1, ..setup(&bench.cloud) }).unwrap();
    let began = Instant::now();
    provider.prepare(target).await.unwrap();
    provider.commit(target).await.unwrap();
    assert!(began.elapsed() < Duration::from_secs(50));
    assert!(tokio::time::timeout(Duration::from_millis(300), provider.list_groups()).await.is_err());
}
