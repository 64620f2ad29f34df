//! The machine that was added for a reap which is undone.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Spared, Undone};

use crate::bench::*;
use crate::build::*;

/// Group `a` has ten nodes, and an eleventh that came for an undone reap of `a-1`.
fn with_left_spare() -> Bench {
    let mut bench = Bench::reaping(11).unpaced(1);
    bench.edit_node("a-1", |node| node.annotations.insert(marks::SPARE, "11"));
    bench
}

#[test]
fn a_left_spare_serves_one_reap_though_the_group_has_grown() {
    let mut bench = with_left_spare();
    bench.add_nodes("a", 1);
    ["a-2", "a-3"].into_iter().for_each(|node| bench.wear(node));
    bench.run_with_cloud_to(300);
    assert_eq!((bench.reaped().len(), bench.resizes(), bench.size()), (2, vec!["a 11->12".into()], 11));
}

#[test]
fn it_serves_a_dead_node_too() {
    let mut bench = with_left_spare();
    bench.kill("a-1");
    bench.run_with_cloud_to(100);
    assert_eq!((bench.reaped(), bench.size()), (vec!["a-1".into()], 10));
}

#[test]
fn it_is_no_replacement_if_it_has_come_up_sick() {
    let mut bench = with_left_spare();
    bench.edit_node("a-11", |node| node.created = Timestamp(START.0 - 60_000));
    bench.silence("a-11", 10);
    bench.wear("a-1");
    bench.run_to(200);
    assert_eq!((bench.marks("a-1"), bench.deletes().len()), (DRAINING.into(), 0));
}

#[test]
fn its_note_outlasts_a_removal_that_is_undone() {
    let mut bench = with_left_spare();
    bench.edit_node("a-2", |node| node.taints.push(taint(marks::LEAVING_TAINT)));
    bench.run_to(100);
    assert_eq!((bench.undone().len(), bench.note("a-1", marks::SPARE)), (1, Some("11".into())));
}

#[test]
fn its_note_stays_until_the_reap_that_takes_it_is_on_record() {
    let mut bench = with_left_spare();
    bench.meddle(|request| match request {
        Request::Cluster(ClusterRequest::UpdateNode { node, .. }) if node.name.as_str() == "a-2" => Some(Meddle::Hold),
        _ => None,
    });
    bench.wear("a-2");
    bench.run_to(12);
    assert_eq!((bench.phases().len(), bench.note("a-1", marks::SPARE)), (1, Some("11".into())));
}

#[test]
fn two_reaps_that_are_undone_together_leave_two() {
    let mut bench = Bench::reaping(10).unpaced(2);
    (bench.pool("a").spec.max, bench.settings.reap.wants_stable_group) = (20, false);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.run_to(60);
    let others = ["a-5", "a-6", "a-7", "a-8"];
    others.into_iter().for_each(|node| bench.silence(node, 1));
    bench.run_to(80);
    assert_eq!((bench.undone().len(), bench.size()), (2, 12));
    others.into_iter().for_each(|node| bench.heal(node));
    bench.run_with_cloud_to(400);
    assert_eq!((bench.reaped().len(), bench.resizes().len(), bench.size()), (2, 2, 10));
}

#[test]
fn a_group_whose_spare_was_unfit_pauses_before_the_next_try() {
    let mut bench = Bench::reaping(10).unpaced(1);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.wear(node));
    bench.run_to(20);
    let name = bench.launch("a", MachineState::Running);
    bench.join("a", &name, |node| node.cordoned = true);
    bench.run_to(1850);
    assert_eq!((bench.undone(), bench.spared("a-2")), (vec![Undone::NoReplacement], Some(Spared::GroupFailing)));
    bench.run_to(2050);
    assert_eq!(bench.spared("a-2"), None);
}
