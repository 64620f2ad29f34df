//! The scheduler's configuration and its newer filters, and drains in order of priority.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::settings::PriorityBand;

use crate::bench::*;
use crate::build::*;
use crate::growth::{buys, zones};

fn configured(mut bench: Bench, profile: SchedulerProfile) -> Bench {
    bench.settings.scheduler = SchedulerConfig(vec![profile]);
    bench
}

#[test]
fn a_band_is_evicted_once_the_lower_ones_have_gone_however_long_their_grace() {
    let mut bench = Bench::with_idle_node();
    bench.slow_pods = true;
    bench.settings.drain.bands =
        [(0, 300), (1000, 20)].map(|(priority, grace)| PriorityBand { priority, max_grace: secs(grace) }).into();
    for (name, priority) in [("critical", 2000), ("low", -1), ("plain", 999)] {
        let pod = replica(name, 100).on("a-2");
        bench.add_pod(name, &pod.with(|it| (it.policy.priority, it.policy.grace) = (Some(priority), secs(600))));
    }
    bench.run_to(70);
    bench.delete_pod("low");
    bench.run_to(340);
    assert_eq!(bench.evictions(), ["low@65", "plain@65"]);
    bench.delete_pod("plain");
    bench.run_to(350);
    assert_eq!(bench.evictions().len(), 3);
    bench.delete_pod("critical");
    bench.run_to(360);
    assert_eq!(bench.deletes().len(), 1);
}

#[test]
fn a_profile_adds_its_affinity_and_drops_what_it_ignores() {
    let in_b = NodeTerm { labels: Selector::of([(ZONE, "b")]), name: Vec::new() };
    let profile = SchedulerProfile { added_affinity: Some(vec![in_b]), ..SchedulerProfile::default() };
    assert_eq!(buys(configured(zones(&["a", "b", "c"]), profile), &[(8, replica("web", 1000))]), ["b 1->3"]);

    let licensed = [(1, replica("web", 1000).with(|it| it.needs.requests.set("example.com/licence", 1)))];
    let profile = SchedulerProfile { ignored_groups: vec!["example.com".into()], ..SchedulerProfile::default() };
    assert_eq!(buys(zones(&["a"]), &licensed), [""; 0]);
    assert_eq!(buys(configured(zones(&["a"]), profile), &licensed), ["a 1->2"]);
}

#[test]
fn a_default_constraint_spreads_only_the_pods_that_state_none() {
    let rule = replica("any", 1).spread_over(ZONE).needs.spread;
    let profile = SchedulerProfile { default_spread: rule, ..SchedulerProfile::default() };
    for (states_spread, groups) in [(false, 2), (true, 1)] {
        let pods = [(2, replica("web", 1000).with(|it| it.needs.states_spread = states_spread))];
        assert_eq!(buys(configured(zones(&["a", "b"]), profile.clone()), &pods).len(), groups);
    }
}

#[test]
fn a_pod_that_needs_a_feature_buys_from_a_group_whose_nodes_declare_it() {
    const FEATURE: &str = "RestartAllContainersOnContainerExits";
    for group in ["a", "b"] {
        let mut bench = zones(&["a", "b"]);
        for zone in ["a", "b"] {
            let features = Vec::from_iter((zone == group).then(|| FEATURE.into()));
            bench.edit_node(&format!("{zone}-1"), |node| node.features = Some(features));
        }
        let pod = replica("web", 1000).with(|it| it.needs.features = vec![FEATURE.into()]);
        assert_eq!(buys(bench, &[(1, pod)]), [format!("{group} 1->2")]);
    }
}

#[test]
fn a_volume_whose_driver_is_required_buys_from_a_group_whose_nodes_have_it() {
    for group in ["a", "b"] {
        let mut bench = zones(&["a", "b"]);
        let required = CsiDriver { is_required: true, ..CsiDriver::default() };
        bench.put(Kind::CsiDriver, ObjectKey::global("disks"), Object::CsiDriver(required));
        for zone in ["a", "b"] {
            let unlimited = vec![if zone == group { "disks".into() } else { "files".into() }];
            let drivers = Object::CsiNode(AttachLimits { unlimited, ..AttachLimits::default() });
            bench.put(Kind::CsiNode, ObjectKey::global(format!("{zone}-1")), drivers);
        }
        let attachable =
            Some(Attachable { driver: Driver { name: "disks".into(), ..Driver::default() }, handle: "1".into() });
        let pod = replica("db", 1000)
            .with(|it| it.needs.disks = vec![InlineDisk { id: "1".into(), shareable: false, attachable }]);
        assert_eq!(buys(bench, &[(1, pod)]), [format!("{group} 1->2")]);
    }
}

#[test]
fn no_band_is_evicted_while_a_later_one_would_be_refused() {
    let mut bench = Bench::with_idle_node();
    bench.settings.drain.bands = [0, 1000].map(|priority| PriorityBand { priority, max_grace: secs(60) }).into();
    for (name, priority) in [("critical", 2000), ("low", 0)] {
        bench.add_pod(name, &replica(name, 100).on("a-2").with(|it| it.policy.priority = Some(priority)));
    }
    bench.answer_api(
        |request| matches!(request, ClusterRequest::DryRunEviction(pod) if pod.key.name == "critical"),
        Reply::Done(Err(ApiError::Forbidden("a webhook".into()))),
    );
    bench.run_to(120);
    assert_eq!(bench.evictions(), [""; 0]);
    bench.stop_meddling();
    bench.run_to(150);
    assert_eq!((bench.evictions().len(), bench.deletes().len()), (2, 1));
}
