//! Reaps that meet each other, growth, a group's minimum or a restart.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Exempt, Keep, Stuck, Undone};

use crate::bench::*;
use crate::build::*;
use crate::reapable::*;

#[test]
fn no_pod_is_evicted_for_a_decrement_that_the_minimum_will_forbid() {
    for minimum in [3, 4] {
        let mut bench = Bench::reaping(3);
        (bench.capabilities.can_replace, bench.pool("a").spec.min) = (false, minimum);
        let refusal = || Meddle::Answer(Reply::Resized(Err(CloudError::Refused("denied".into()))));
        bench.meddle(move |it| matches!(it, Request::Cloud(CloudRequest::Resize { .. })).then(refusal));
        bench.wear("a-2");
        bench.add_pod("web", &replica("web", 100).on("a-2"));
        bench.run_to(100);
        assert_eq!((bench.evictions().len(), bench.undone().len()), (0, usize::from(minimum == 3)));
        assert_eq!(bench.waits_for("a-2") == Some(Keep::GroupMinimum), minimum == 4);
    }
}

#[test]
fn a_rotation_with_no_throttle_of_its_own_is_not_overtaken_by_a_reap_with_one() {
    let mut bench = Bench::reaping(10);
    let reap = &mut bench.settings.reap;
    (reap.old, reap.max_kills, reap.old_throttle, reap.wants_stable_group) = (true, 2, secs(0), false);
    bench.run_to(20);
    bench.kill("a-9");
    bench.run_to(60);
    assert_eq!(bench.spared("a-9"), Some(Exempt::Throttled(secs(300))));
}

#[test]
fn a_resumed_reap_that_waits_for_pods_leaves_its_group_free() {
    let mut bench = Bench::reaping(10);
    bench.wear("a-1");
    bench.add_pod("job", &protected("a-1"));
    bench.run_to(50);
    bench.crash();
    bench.kill("a-3");
    bench.run_to(100);
    assert_eq!(bench.reaped(), ["a-3"]);
}

#[test]
fn a_delete_that_only_its_record_tells_of_counts_against_the_kill_limit() {
    let mut bench = Bench::reaping(20).unpaced(1);
    bench.settings.write_ledger = false;
    ["a-1", "a-2"].into_iter().for_each(|node| bench.kill(node));
    bench.run_to(50);
    bench.crash();
    bench.run_to(200);
    assert_eq!((bench.reaped().len(), bench.spared("a-2")), (1, Some(Exempt::KillLimit)));
}

#[test]
fn a_spare_that_was_granted_by_a_clock_ahead_of_ours_is_not_waited_for() {
    let mut bench = Bench::reaping(3);
    bench.wear("a-2");
    bench.now = START + secs(3000);
    bench.run_to(3020);
    bench.crash();
    bench.now = START;
    bench.run_with_cloud_to(100);
    assert_eq!((bench.reaped(), bench.resizes().len()), (vec!["a-2".into()], 1));
}

#[test]
fn a_decrement_that_fell_on_another_machine_is_made_up_for() {
    let mut bench = Bench::reaping(10);
    bench.capabilities.can_replace = false;
    bench.kill("a-2");
    bench.run_to(6);
    bench.set_state("a-2", MachineState::Running);
    bench.run_to(35);
    bench.unlist("a-1");
    bench.delete_node("a-1");
    bench.run_to(200);
    assert_eq!((bench.undone(), bench.size(), bench.marks("a-2")), (vec![Undone::Absorbed], 10, String::new()));
}

#[test]
fn a_delete_that_pass_after_pass_hands_on_is_called_stuck() {
    let mut bench = Bench::reaping(10).in_one_pass();
    bench.kill("a-2");
    bench.run_to(200);
    bench.crash();
    bench.now = START + secs(1000);
    bench.run_to(1060);
    assert_eq!(bench.stuck(), Some(Stuck::StillListed));
}

#[test]
fn a_slow_delete_that_is_found_in_a_record_gets_its_quarter_of_an_hour_from_then() {
    let mut bench = Bench::reaping(20).unpaced(1);
    bench.settings.write_ledger = false;
    bench.add_nodes("b", 3);
    ["a-1", "b-1"].into_iter().for_each(|node| bench.kill(node));
    bench.run_to(800);
    bench.crash();
    bench.run_to(1600);
    assert_eq!(bench.reaped(), ["a-1"]);
    bench.run_to(1800);
    assert_eq!(bench.reaped(), ["a-1", "b-1"]);
}
