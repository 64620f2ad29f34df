//! What feeds upstream's metrics and events, and decides nothing.

use ebbtide_core::model::*;
use ebbtide_core::notice::Notice;
use ebbtide_core::reason::Skip;
use ebbtide_core::settings::Expander;
use ebbtide_core::status::{Activity, Gpu};

use crate::bench::*;
use crate::build::*;
use crate::growth::zones;

fn reasons(bench: &Bench, prefix: &str) -> Vec<&'static str> {
    bench.notices.iter().filter_map(Notice::reason).filter(|reason| reason.starts_with(prefix)).collect()
}

#[test]
fn taints_are_counted_under_a_bounded_set_of_types() {
    let mut bench = zones(&["a"]);
    bench.settings.health.startup_taints = vec!["booting".into()];
    bench.settings.health.status_taints = vec!["warm".into()];
    let keys = [marks::UNSCHEDULABLE_TAINT, "booting", "warm", "team-1", "team-2"].map(String::from);
    let keys = keys.into_iter().chain([format!("{}old", marks::IGNORE_TAINT_PREFIX)]);
    bench.edit_node("a-1", |node| node.taints.extend(keys.map(|key| taint(&key))));
    bench.run_to(1);
    let expected = [
        (marks::UNSCHEDULABLE_TAINT, 1),
        (marks::IGNORE_TAINT_PREFIX, 1),
        ("startup-taint", 1),
        ("status-taint", 1),
        ("other", 2),
    ];
    assert_eq!(bench.status().taints, expected.into());
    bench.edit_node("a-1", |node| node.taints.clear());
    bench.run_to(11);
    assert_eq!(bench.status().taints, [].into());
}

#[test]
fn a_group_shows_its_gpu_and_the_nodes_that_lack_only_that() {
    let gpus = pool("a", 4).with_gpus(1).shaped(|shape| shape.labels.insert("accelerator", "t4"));
    let mut bench = Bench::new([gpus, pool("plain", 4)]);
    bench.add_nodes("a", 3);
    bench.edit_node("a-1", |node| node.allocatable.set("nvidia.com/gpu", 0));
    bench.edit_node("a-2", |node| node.conditions.ready = false);
    bench.run_to(1);
    let status = bench.status();
    for counts in [status.nodes, status.groups[0].nodes] {
        assert_eq!((counts.ready, counts.unready, counts.resource_unready), (1, 2, 1));
    }
    let t4 = Gpu { resource: Some("nvidia.com/gpu".into()), model: Some("t4".into()) };
    assert_eq!([&status.groups[0].gpu, &status.groups[1].gpu], [&Some(t4), &None]);
}

#[test]
fn a_leaving_node_is_no_part_of_the_capacity() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(50);
    assert_eq!(bench.status().capacity.cpu_millis, 8000);
    bench.run_to(75);
    assert_eq!((bench.nodes.len(), bench.status().capacity.cpu_millis), (2, 4000));
}

#[test]
fn a_limit_is_reported_only_while_a_pod_waits_for_it() {
    let mut bench = zones(&["a", "b"]);
    bench.settings.limits.max_nodes = Some(2);
    bench.run_to(20);
    assert_eq!(reasons(&bench, "Max"), NONE);
    bench.add_pods(3, &replica("web", 1000));
    bench.run_to(60);
    assert_eq!(reasons(&bench, "Max"), ["MaxNodesTotalReached"]);

    let mut bench = zones(&["a", "b"]);
    bench.settings.limits.cpu_millis = 0..=9000;
    bench.add_pod("web", &replica("web", 1000));
    bench.run_to(20);
    assert_eq!((&bench.status().ruled_out, reasons(&bench, "Max").len()), (&[(Skip::CpuLimit, 2)].into(), 0));
    bench.delete_pod("web");
    bench.run_to(40);
    assert_eq!(bench.status().ruled_out, [].into());
}

#[test]
fn every_machine_that_fails_is_counted_once_and_its_group_rests_once() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_pods(3, &replica("web", 4000));
    bench.run_to(1);
    let machines = [(); 3].map(|()| bench.launch("a", MachineState::Running));
    let failed = || MachineState::Failed(LaunchError { code: "STOCKOUT".into(), message: "none left".into() });
    machines[..2].iter().for_each(|machine| bench.set_state(machine, failed()));
    bench.run_to(15);
    bench.set_state(&machines[2], failed());
    bench.run_to(60);
    let counts = bench.notices.iter().filter_map(|notice| match notice {
        Notice::GrowthFailed { machines, .. } | Notice::MoreMachinesFailed { machines, .. } => Some(*machines),
        _ => None,
    });
    assert_eq!((counts.collect::<Vec<_>>(), reasons(&bench, "ScaleUpFailed").len()), (vec![2, 1], 1));
}

#[test]
fn groups_that_the_priorities_leave_out_are_reported_when_they_could_have_grown() {
    let play = |priority: i64, pattern: &str| {
        let mut bench = Bench::new([pool("spot", 4), pool("on-demand", 4), pool("tiny", 1)]);
        bench.settings.grow.expanders = vec![Expander::Priority];
        let rules = vec![(priority, vec![pattern.to_owned()])];
        bench.put(Kind::PriorityConfig, key("priorities"), Object::PriorityConfig(rules));
        bench.add_pod("web", &replica("web", 2000));
        bench.run_to(30);
        assert_eq!(bench.resizes().len(), 1);
        bench
    };
    let [unmatched, none] = ["PriorityConfigMapNotMatchedGroup", "PriorityConfigMapNoGroupMatched"];
    assert_eq!(reasons(&play(10, "o"), "Priority"), NONE);
    assert_eq!(reasons(&play(10, "spot"), "Priority"), [unmatched]);
    assert!(play(10, "spot").told("groups_unranked")[0].ends_with(": on-demand"));
    assert_eq!(reasons(&play(10, "tiny"), "Priority"), [unmatched, none]);
    assert_eq!(reasons(&play(-2, "o"), "Priority"), [none]);
    assert_eq!(reasons(&play(10, "("), "Priority"), ["PriorityConfigMapInvalid"]);
}

#[test]
fn lifting_a_predecessors_taint_is_a_cleanup_and_lifting_our_own_is_not() {
    let cleanups = |key: &str| {
        let mut bench = zones(&["a"]);
        bench.edit_node("a-1", |node| node.taints.push(Taint::new(key, "1", TaintEffect::PreferNoSchedule)));
        bench.run_to(200);
        assert_eq!((&bench.nodes["a-1"].taints, reasons(&bench, "ScaleDownFailed").len()), (&Vec::new(), 0));
        reasons(&bench, "ClusterAutoscalerCleanup").len()
    };
    assert_eq!([marks::CANDIDATE_TAINT, marks::LEAVING_TAINT].map(cleanups), [1, 1]);

    let mut bench = Bench::with_idle_node();
    bench.run_to(20);
    assert!(bench.nodes["a-2"].has_taint(marks::CANDIDATE_TAINT));
    bench.add_pod("late", &replica("late", 3000).on("a-2"));
    bench.run_to(40);
    assert_eq!((bench.nodes["a-2"].taints.len(), reasons(&bench, "ClusterAutoscalerCleanup").len()), (0, 0));
}

#[test]
fn a_record_that_is_nested_without_end_removes_nothing_and_stops_nothing() {
    let mut bench = Bench::with_idle_node();
    let nested = format!(r#"{{"version":1,"more":{}{}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    bench.edit_node("a-1", |node| node.annotations.insert(marks::REMOVAL_RECORD, nested));
    bench.run_to(120);
    assert!(matches!(&bench.deletes()[..], [only] if only.starts_with("a-2@")), "{:?}", bench.deletes());
}

#[test]
fn a_scan_names_its_stages_in_order() {
    use Activity::*;
    let mut bench = zones(&["a"]);
    bench.add_pod("huge", &replica("huge", 9000));
    bench.run_to(9);
    let mut stages = Vec::new();
    bench.engine.as_mut().unwrap().step_metered(START + secs(10), &mut |stage| stages.push(stage));
    assert_eq!(stages.last(), Some(&Other));
    stages.retain(|stage| *stage != Other);
    assert_eq!(stages, [Census, Growing, Fitting, Growing, Judging, Shrinking, Marking]);
}
