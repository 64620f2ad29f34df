//! The order of a replacement follows what happens to its group meanwhile.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Undone};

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

#[test]
fn a_reap_whose_group_cannot_be_read_is_given_up_after_five_minutes() {
    let mut bench = with_worn_node();
    bench.settings.drain.delay_after_taint = secs(15);
    bench.run_to(2);
    bench.break_group("a");
    bench.run_to(330);
    assert_eq!((bench.undone(), bench.marks("a-2")), (vec![Undone::NoReplacement], String::new()));
}

#[test]
fn a_dead_node_of_a_full_group_does_not_wait_for_machines_that_are_on_their_way() {
    let mut bench = Bench::reaping(3);
    (bench.capabilities.can_replace, bench.settings.reap.wants_stable_group) = (false, false);
    let pool = bench.pool("a");
    (pool.spec.min, pool.spec.max, pool.reading.target) = (4, 4, 4);
    bench.kill("a-1");
    bench.run_to(30);
    assert_eq!(bench.reaped(), ["a-1"]);
}

#[test]
fn a_group_at_its_minimum_keeps_its_node_once_the_cluster_has_no_room_for_another() {
    let mut bench = with_worn_node();
    (bench.capabilities.can_replace, bench.settings.limits.max_nodes) = (false, Some(4));
    bench.pool("a").spec.min = 3;
    bench.run_to(2);
    bench.add_nodes("b", 1);
    bench.run_to(30);
    assert_eq!(bench.undone(), [Undone::Needed(Keep::GroupMinimum)]);
}

#[test]
fn no_launch_passes_a_maximum_that_someone_has_just_reached() {
    let mut bench = with_worn_node();
    bench.pool("a").spec.max = 4;
    bench.run_to(4);
    bench.pool("a").reading.target = 4;
    bench.run_to(30);
    assert_eq!(bench.resizes(), NONE);
}

#[test]
fn a_refusal_of_a_reaps_launch_does_not_rest_the_group_for_pods() {
    let mut bench = with_worn_node();
    bench.meddle(|request| {
        let is_resize = matches!(request, Request::Cloud(CloudRequest::Resize { .. }));
        is_resize.then(|| Meddle::Answer(Reply::Resized(Err(CloudError::Refused("over quota".into())))))
    });
    bench.run_to(20);
    assert_eq!((bench.resizes().len(), bench.told("growth_failed").len()), (1, 0));
}

#[test]
fn a_node_counts_as_leaving_once_its_replacement_is_asked_for_or_its_drain_has_begun() {
    let mut bench = with_worn_node();
    bench.run_to(20);
    assert_eq!(bench.status().nodes.leaving, 1);
    assert_eq!(draining_slowly(|it| it.pool("a").spec.max = 3).status().nodes.leaving, 1);
}

#[test]
fn a_drain_is_undone_if_the_ledger_has_lost_its_replacement() {
    let mut bench = draining_slowly(|_| {});
    bench.crash();
    bench.write_ledger(bench.ledger.text.clone().unwrap().replace(r#""replacements""#, r#""lost""#));
    bench.run_to(40);
    assert_eq!(bench.undone(), [Undone::Unvouched]);
}

#[test]
fn a_reap_that_waits_takes_no_slot_from_scale_down() {
    let mut bench = with_worn_node();
    (bench.settings.shrink.enabled, bench.settings.shrink.max_removals) = (true, 1);
    bench.pools.insert("b".into(), pool("b", 1));
    bench.add_nodes("b", 1);
    bench.run_to(100);
    assert_eq!(bench.reaped(), ["b-1"]);
}

#[test]
fn a_dead_node_is_not_kept_fenced_for_a_protected_pod_to_finish() {
    let mut bench = Bench::reaping(3);
    bench.settings.reap.soft = false;
    bench.kill("a-2");
    bench.run_to(2);
    bench.add_pod("job", &crate::reapable::protected("a-2"));
    bench.run_to(10);
    assert_eq!((bench.undone().len(), bench.marks("a-2")), (1, String::new()));
}

#[test]
fn a_single_pass_stays_for_a_launch_that_is_on_its_way_and_not_for_one_that_it_cannot_settle() {
    for is_answered in [false, true] {
        let mut bench = with_worn_node().in_one_pass();
        let mut is_sent = false;
        bench.meddle(move |request| match request {
            Request::Cloud(CloudRequest::Resize { .. }) => {
                is_sent = true;
                Some(if is_answered { Meddle::Answer(Reply::Resized(Err(unknown()))) } else { Meddle::Hold })
            }
            Request::Cloud(CloudRequest::ReadGroup(_)) if is_sent => Some(Meddle::Answer(Reply::Group(Err(unknown())))),
            _ => None,
        });
        bench.run_to(290);
        assert_eq!(bench.status().pass_is_over, is_answered);
    }
}

#[test]
fn a_reap_does_not_wait_for_a_scale_down_in_a_group_with_no_standby() {
    let mut bench = Bench::reaping(4);
    bench.slow_pods = true;
    bench.add_pod("web", &replica("web", 100).on("a-3"));
    bench.ask_to_remove("a-3", false);
    bench.run_to(10);
    bench.wear("a-2");
    bench.run_to(40);
    assert_eq!(bench.resizes(), ["a 4->5"]);
}

#[test]
fn a_reap_whose_launch_is_put_off_takes_the_machine_that_another_has_left() {
    let mut bench = Bench::reaping(6).unpaced(2);
    bench.settings.reap.wants_stable_group = false;
    bench.wear("a-1");
    bench.run_to(20);
    bench.meddle(|request| {
        let is_resize = matches!(request, Request::Cloud(CloudRequest::Resize { .. }));
        is_resize.then(|| Meddle::Answer(Reply::Resized(Err(CloudError::Busy("later".into())))))
    });
    bench.wear("a-2");
    bench.run_to(50);
    bench.edit_node("a-1", |node| node.taints.retain(|taint| taint.key != crate::reapable::WORN));
    bench.run_with_cloud_to(150);
    assert_eq!((bench.reaped(), bench.size()), (vec!["a-2".into()], 6));
}

#[test]
fn a_node_that_recovers_is_restored_while_the_list_of_flaps_is_awaited() {
    let mut bench = with_worn_node();
    bench.settings.reap.flappy = true;
    bench.meddle(|request| (*request == Request::Cluster(ClusterRequest::ListFlaps)).then_some(Meddle::Hold));
    bench.run_to(20);
    bench.edit_node("a-2", |node| node.taints.retain(|taint| taint.key != crate::reapable::WORN));
    bench.run_to(25);
    assert_eq!(bench.undone(), [Undone::Recovered]);
}

#[test]
fn a_reap_that_starts_over_from_its_record_adds_a_machine_first_if_there_is_room_by_then() {
    let mut bench = draining_slowly(|it| {
        (it.capabilities.can_replace, it.settings.write_ledger) = (false, false);
        it.pool("a").spec.max = 3;
    });
    bench.crash();
    bench.pool("a").spec.max = 10;
    bench.run_to(60);
    assert_eq!(bench.resizes(), ["a 3->4"]);
}

#[test]
fn the_record_of_another_removal_does_not_stand_in_for_a_reaps_launch() {
    let mut other = with_worn_node();
    other.serial += 100;
    other.run_to(20);
    let record = other.note("a-2", marks::REMOVAL_RECORD).unwrap();

    let mut bench = with_worn_node();
    bench.run_to(2);
    bench.crash();
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record));
    bench.run_to(40);
    assert_eq!(bench.resizes(), ["a 3->4"]);
}

#[test]
fn a_dead_node_is_replaced_first_if_a_scale_down_under_way_will_leave_its_group_at_the_minimum() {
    let delays: [fn(&mut Bench); 2] = [
        |it| it.hold(|request| is_step(request, Step::Commit)),
        |it| {
            it.storage_view = Change::Synced;
            ["a-1", "a-2"].into_iter().for_each(|node| it.add_record(node));
            it.add_volume("v", &["a-2"], |_| {});
        },
    ];
    for delay in delays {
        let mut bench = Bench::reaping(10);
        (bench.capabilities.can_replace, bench.settings.reap.wants_stable_group) = (false, false);
        bench.pool("a").spec.min = 9;
        delay(&mut bench);
        bench.ask_to_remove("a-2", false);
        bench.run_to(8);
        bench.kill("a-3");
        bench.run_to(30);
        bench.release();
        bench.run_to(60);
        assert_eq!((bench.resizes().len(), bench.reaped().pop(), bench.undone()), (1, Some("a-3".into()), vec![]));
    }
}

#[test]
fn a_delete_that_was_accepted_before_the_ledger_was_lost_is_not_counted_against_the_minimum_again() {
    let mut bench = Bench::reaping(10);
    (bench.capabilities.can_replace, bench.capabilities.lists_states) = (false, false);
    (bench.settings.reap.wants_stable_group, bench.pool("a").spec.min) = (false, 9);
    bench.ask_to_remove("a-2", false);
    bench.run_to(30);
    crate::recovery::lose_ledger(&mut bench);
    bench.pool("a").reading.target = 10;
    bench.run_to(80);
    bench.kill("a-3");
    bench.run_to(120);
    assert_eq!((bench.reaped().len(), bench.resizes().len()), (2, 0));
}

#[test]
fn a_reap_at_the_minimum_waits_for_the_one_spare_place_while_another_has_it() {
    let mut bench = Bench::reaping(6).unpaced(2);
    (bench.capabilities.can_replace, bench.settings.reap.wants_stable_group) = (false, false);
    (bench.settings.limits.max_nodes, bench.pool("a").spec.min, bench.slow_pods) = (Some(7), 6, true);
    for node in ["a-1", "a-2"] {
        bench.wear(node);
        bench.add_pod(node, &replica("web", 100).on(node));
    }
    bench.run_with_cloud_to(60);
    assert_eq!((bench.phases().len(), bench.size(), bench.undone()), (2, 7, vec![]));
}

#[test]
fn with_no_ledger_the_size_is_put_back_as_soon_as_the_machine_is_proven_gone() {
    let mut bench = Bench::reaping(5);
    (bench.capabilities.can_replace, bench.settings.write_ledger) = (false, false);
    bench.kill("a-1");
    bench.lose_delete_replies();
    bench.run_to(6);
    bench.hold(|request| is_step(request, Step::Observe));
    bench.run_to(12);
    bench.answer_held(&Reply::Step(Ok(StepReport { exists: Some(false), ..StepReport::default() })));
    bench.run_to(12);
    assert_eq!(bench.resizes(), ["a 4->5"]);
}

#[test]
fn a_dead_node_counts_as_leaving_once_its_delete_shows() {
    let mut bench = Bench::reaping(5);
    bench.kill("a-1");
    bench.run_to(30);
    assert_eq!(bench.status().nodes.leaving, 1);
}
