//! The kill limit, the throttles, and rotation by age.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::Exempt;

use crate::bench::*;
use crate::build::*;
use crate::reapable::*;

const DAY: i64 = 86_400_000;

fn rotating(nodes: u32) -> Bench {
    let mut bench = Bench::reaping(nodes);
    bench.settings.reap.old = true;
    bench
}

#[test]
fn the_kill_limit_counts_reaps_in_flight() {
    let mut bench = Bench::reaping(20).unpaced(2);
    ["a-1", "a-2", "a-3"].into_iter().for_each(|node| bench.kill(node));
    bench.run_to(200);
    assert_eq!((bench.reaped().len(), bench.spared("a-3")), (2, Some(Exempt::KillLimit)));
    bench.run_with_cloud_to(300);
    assert_eq!(bench.reaped().len(), 3);
}

#[test]
fn a_machine_that_will_not_go_gives_up_its_slot_even_if_the_cloud_waits_on_purpose() {
    for holdup in [None, Some(Holdup::Intended)] {
        let mut bench = Bench::reaping(20).unpaced(1);
        bench.settings.group_defaults.max_provision_time = secs(2000);
        bench.answer_step(Step::Observe, Ok(StepReport { holdup, ..StepReport::default() }));
        ["a-1", "a-2"].into_iter().for_each(|node| bench.kill(node));
        bench.run_to(1000);
        assert_eq!(bench.deletes(), ["a-1@5", "a-2@915"]);
    }
}

#[test]
fn the_throttle_runs_from_the_kill_and_outlives_the_process() {
    let mut bench = Bench::reaping(20);
    bench.settings.reap.max_kills = 5;
    ["a-1", "a-2"].into_iter().for_each(|node| bench.kill(node));
    bench.run_with_cloud_to(100);
    bench.crash();
    bench.run_with_cloud_to(400);
    assert_eq!(bench.deletes(), ["a-1@5", "a-2@310"]);
}

#[test]
fn a_node_that_waits_for_pods_delays_no_dead_node_and_then_waits_its_turn() {
    let mut bench = Bench::reaping(10);
    bench.wear("a-1");
    bench.wear("a-2");
    bench.add_pod("job", &protected("a-1"));
    bench.run_with_cloud_to(100);
    assert_eq!(bench.spared("a-2"), Some(Exempt::KillLimit));
    bench.kill("a-3");
    bench.run_with_cloud_to(150);
    bench.delete_pod("job");
    bench.run_with_cloud_to(410);
    assert_eq!((bench.deletes(), bench.resizes().len()), (vec!["a-3@115".into()], 0));
    bench.run_with_cloud_to(500);
    assert_eq!(bench.reaped(), ["a-3", "a-1"]);
}

#[test]
fn the_oldest_goes_first_and_its_long_throttle_holds_back_only_rotation() {
    let mut bench = rotating(10);
    bench.edit_node("a-7", |node| node.created = Timestamp(-DAY));
    bench.run_with_cloud_to(100);
    bench.kill("a-9");
    bench.run_with_cloud_to(1800);
    assert_eq!(bench.reaped(), ["a-7", "a-9"]);
    bench.run_with_cloud_to(1900);
    assert_eq!(bench.reaped(), ["a-7", "a-9", "a-1"]);
}

#[test]
fn nodes_born_together_are_never_rotated_together() {
    let mut bench = rotating(3).unpaced(3);
    bench.edit_node("a-3", |node| node.created = Timestamp(DAY));
    bench.run_to(1);
    assert_eq!((bench.phases().len(), bench.spared("a-2")), (2, Some(Exempt::Sibling("a-1".into()))));
    bench.run_with_cloud_to(400);
    assert_eq!((bench.reaped().len(), bench.size()), (3, 3));
}

#[test]
fn their_ages_drift_apart_by_up_to_a_tenth() {
    let mut bench = rotating(8).unpaced(8);
    bench.settings.reap.old_age = secs(100_000);
    for number in 1..=8 {
        bench.edit_node(&format!("a-{number}"), |node| node.created = Timestamp(START.0 - 99_900_000));
    }
    let mut counts = Vec::new();
    for second in [99, 5000, 10_400] {
        bench.run_with_cloud_to(second);
        counts.push(bench.reaped().len());
    }
    assert!(matches!(counts[..], [0, 1..=7, 8]), "{counts:?}");
}

#[test]
fn rotation_waits_for_every_node_of_ours_to_be_ready() {
    let waits = Some(Exempt::OthersUnready("b-1".into()));
    for (validates, is_ours, spared) in [(true, true, waits), (false, true, None), (true, false, None)] {
        let mut bench = rotating(1);
        bench.settings.reap.wants_stable_group = validates;
        if is_ours {
            bench.pool("b").reading.target = 1;
            bench.launch("b", MachineState::Running);
        }
        bench.join("b", "b-1", |_| {});
        bench.silence("b-1", 5);
        bench.run_to(20);
        assert_eq!(bench.spared("a-1"), spared);
    }
}

#[test]
fn governors_stamp_defers_rotation_as_it_does_there() {
    for (stamp, is_deferred) in
        [("2027-01-15T07:30:00Z", true), ("2027-01-15T07:00:00Z", false), ("true", false), ("keep", true)]
    {
        let mut bench = rotating(1);
        bench.edit_node("a-1", |node| node.annotations.insert(marks::UNREAPABLE, stamp));
        bench.run_to(1);
        assert_eq!(bench.spared("a-1"), is_deferred.then_some(Exempt::Unreapable), "{stamp}");
    }
}

#[test]
fn an_increase_that_cannot_be_settled_holds_up_no_other_group() {
    for is_dead in [false, true] {
        let mut bench = Bench::reaping(5);
        (bench.capabilities.can_replace, bench.settings.write_ledger) = (false, !is_dead);
        bench.add_nodes("b", 5);
        bench.wear("a-1");
        if is_dead {
            bench.kill("a-1");
        }
        let mut is_broken = false;
        bench.meddle(move |request| match request {
            Request::Cloud(CloudRequest::Resize { group, .. }) if group.as_str() == "a" => {
                is_broken = true;
                Some(Meddle::Answer(Reply::Resized(Err(unknown()))))
            }
            Request::Cloud(CloudRequest::ReadGroup(id)) if is_broken && id.as_str() == "a" => {
                Some(Meddle::Answer(Reply::Group(Err(unknown()))))
            }
            _ => None,
        });
        bench.run_with_cloud_to(60);
        bench.kill("b-1");
        bench.run_with_cloud_to(500);
        assert_eq!(bench.reaped().last().unwrap(), "b-1", "{is_dead}");
        assert_eq!((bench.marks("a-1").is_empty(), bench.stuck().is_some()), (!is_dead, is_dead));
    }
}
