//! The order of a replacement follows what happens to its group meanwhile.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;

use crate::bench::*;
use crate::build::*;
use crate::reap_working::with_worn_node;

/// Node `a-2` is worn, and its small pod takes its time to stop.
fn draining_slowly(edit: fn(&mut Bench)) -> Bench {
    let mut bench = Bench::reaping(3);
    bench.wear("a-2");
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.slow_pods = true;
    edit(&mut bench);
    bench.run_with_cloud_to(32);
    assert_eq!((bench.evictions().len(), bench.deletes().len()), (1, 0));
    bench
}

#[test]
fn the_delete_keeps_the_size_once_the_group_needs_the_new_machine_for_its_minimum() {
    let mut bench = draining_slowly(|_| {});
    bench.pool("a").spec.min = 4;
    bench.run_to(42);
    bench.delete_pod("web");
    bench.run_with_cloud_to(100);
    assert_eq!((bench.targets(Step::Commit)[0].aftermath, bench.size()), (Aftermath::Replace, 4));
}

#[test]
fn growth_from_before_the_delete_does_not_pass_for_the_machine_that_follows_it() {
    let mut bench = draining_slowly(|it| (it.capabilities.can_replace, it.pool("a").spec.max) = (false, 3));
    bench.pool("a").spec.max = 10;
    bench.add_nodes("a", 1);
    bench.run_to(42);
    bench.delete_pod("web");
    bench.run_with_cloud_to(200);
    assert_eq!((bench.reaped().len(), bench.size()), (1, 4));
}

#[test]
fn a_full_group_waits_for_the_machine_that_is_on_its_way() {
    let mut bench = with_worn_node();
    bench.settings.reap.wants_stable_group = false;
    (bench.pool("a").spec.max, bench.pool("a").reading.target) = (4, 4);
    bench.run_to(100);
    assert_eq!(bench.evictions(), NONE);
    bench.run_with_cloud_to(150);
    assert_eq!(bench.evictions().len(), 1);
}

#[test]
fn no_launch_is_sent_while_a_controller_has_yet_to_pick_the_last_machine() {
    for (leaves_no_marks, resizes) in [(false, 0), (true, 1)] {
        let mut bench = Bench::reaping(8).unpaced(2);
        let capabilities = &mut bench.capabilities;
        (capabilities.can_replace, capabilities.lists_states) = (false, false);
        (capabilities.leaves_no_marks, bench.settings.reap.wants_stable_group) = (leaves_no_marks, false);
        bench.kill("a-1");
        bench.run_to(40);
        bench.wear("a-2");
        bench.run_to(100);
        assert_eq!((bench.reaped(), bench.resizes().len()), (vec!["a-1".into()], resizes));
    }
}

#[test]
fn the_new_machine_serves_the_next_reap_if_the_cloud_replaces_the_old_one_by_itself() {
    let mut bench = with_worn_node();
    bench.run_to(20);
    bench.set_state("a-2", MachineState::Deleting);
    bench.delete_pod("web");
    bench.run_to(31);
    bench.run_with_cloud_to(700);
    bench.wear("a-3");
    bench.run_with_cloud_to(900);
    assert_eq!((bench.reaped(), bench.resizes().len(), bench.size()), (vec!["a-3".into()], 1, 3));
}

#[test]
fn a_record_can_neither_skip_the_wait_for_the_replacement_nor_date_the_reap_back() {
    let mut bench = with_worn_node();
    bench.settings.write_ledger = false;
    bench.run_to(20);
    bench.crash();
    let record = bench.note("a-2", marks::REMOVAL_RECORD).unwrap().replace("preparing", "draining");
    let record = record.replace(&format!(r#""startedAt":{}"#, START.0), r#""startedAt":0"#);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record));
    bench.run_to(100);
    assert_eq!((bench.evictions().len(), bench.status().removals[0].started_at), (0, START));
}
