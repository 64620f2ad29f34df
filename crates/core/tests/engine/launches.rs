//! Each machine that is asked for is one launch: bound to one machine, tried again, given back or reported.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{GrowCause, Undone};

use crate::bench::*;
use crate::build::*;
use crate::reap_working::with_worn_node;

/// Three pods wait for a node each, in a cloud that takes any size, launches nothing, and picks victims.
fn out_of_stock(nodes: u32, max: u32) -> Bench {
    let mut bench = Bench::new([pool("a", 4).sized(0, max)]);
    (bench.capabilities.cancels_safely, bench.capabilities.lists_all) = (false, true);
    bench.add_nodes("a", nodes);
    (1..=nodes).for_each(|at| bench.add_pod(&format!("full-{at}"), &replica("full", 4000).on(&format!("a-{at}"))));
    (1..=3).for_each(|at| bench.add_pod(&format!("web-{at}"), &replica("web", 3000)));
    bench
}

#[test]
fn a_retry_waits_again_for_what_is_still_asked_for() {
    for (max, restarts) in [(4, false), (40, false), (40, true)] {
        let mut bench = out_of_stock(1, max);
        for second in (1000..=8000).step_by(1000) {
            bench.run_to(second);
            restarts.then(|| bench.crash());
        }
        assert_eq!(bench.resizes(), ["a 1->4"]);
        assert!(bench.told("launches_retried").len() > 2 && !bench.told("capacity_not_returned").is_empty());
    }
}

#[test]
fn a_retry_for_more_pods_asks_only_for_the_difference() {
    let mut bench = out_of_stock(1, 40);
    bench.run_to(1000);
    bench.add_pod("web-4", &replica("web", 3000));
    bench.run_to(1300);
    assert_eq!(bench.resizes(), ["a 1->4", "a 4->5"]);
}

#[test]
fn what_never_came_is_given_back_only_where_that_cannot_cost_a_working_machine() {
    for (nodes, lists_all, is_given_back) in [(0, true, true), (0, false, false), (1, true, false)] {
        let mut bench = out_of_stock(nodes, 40);
        bench.capabilities.lists_all = lists_all;
        bench.run_to(1000);
        assert_eq!(
            (bench.size(), bench.told("capacity_not_returned").is_empty()),
            match is_given_back {
                true => (0, true),
                false => (nodes + 3, false),
            }
        );
    }
}

#[test]
fn a_machine_that_comes_after_all_takes_the_place_of_an_overdue_launch() {
    let mut bench = out_of_stock(1, 40);
    bench.run_to(1000);
    bench.launch("a", MachineState::Creating);
    bench.run_to(1020);
    assert_eq!((bench.status().groups[0].arriving, bench.status().nodes.unregistered), (1, 1));
    bench.run_to(1300);
    assert_eq!((bench.status().groups[0].arriving, bench.resizes().len()), (3, 1));
}

#[test]
fn a_machine_that_was_asked_for_earlier_is_not_taken_for_the_replacement() {
    let mut bench = with_worn_node();
    bench.settings.reap.wants_stable_group = false;
    bench.pool("a").reading.target = 4;
    bench.run_to(20);
    for (second, evictions) in [(60, 0), (100, 1)] {
        let name = bench.launch("a", MachineState::Running);
        bench.join("a", &name, |_| {});
        bench.run_to(second);
        assert_eq!(bench.evictions().len(), evictions);
    }
}

#[test]
fn a_replacement_does_not_wait_for_machines_that_were_asked_for_later() {
    let mut bench = with_worn_node();
    bench.run_to(40);
    bench.pool("a").reading.target += 2;
    bench.launch("a", MachineState::Running);
    bench.join("a", "a-4", |_| {});
    bench.run_to(70);
    assert_eq!(bench.reaped(), ["a-2"]);
}

#[test]
fn an_old_machine_that_registers_again_is_not_taken_for_the_replacement() {
    let mut bench = with_worn_node();
    bench.run_to(20);
    bench.delete_node("a-3");
    bench.run_to(40);
    bench.join("a", "a-3", |_| {});
    bench.run_to(100);
    assert_eq!(bench.evictions(), NONE);
}

#[test]
fn later_growth_does_not_pass_for_a_launch_that_the_cloud_swallowed() {
    let mut bench = with_worn_node();
    let mut is_first = true;
    bench.meddle(move |request| {
        let is_resize = matches!(request, Request::Cloud(CloudRequest::Resize { .. }));
        (is_resize && std::mem::take(&mut is_first)).then_some(Meddle::Answer(Reply::Resized(Ok(()))))
    });
    bench.run_to(10);
    bench.add_pod("more", &replica("more", 3500));
    bench.run_with_cloud_to(100);
    assert_eq!((bench.undone(), bench.evictions().len()), (vec![Undone::NoReplacement], 0));
}

#[test]
fn a_burst_is_stored_as_one_batch() {
    let mut bench = Bench::new([pool("a", 4).sized(0, 2000)]);
    bench.add_pods(1500, &replica("web", 3000));
    bench.run_to(15);
    assert_eq!(bench.resizes(), ["a 0->1500"]);
    assert!(bench.ledger.text.as_ref().unwrap().len() < 1000);
}

#[test]
fn a_machine_takes_the_place_of_an_open_launch_before_that_of_an_overdue_one() {
    let mut bench = out_of_stock(1, 40);
    bench.run_to(1000);
    bench.pool("a").reading.target += 1;
    bench.run_to(1020);
    bench.launch("a", MachineState::Creating);
    bench.run_to(1040);
    assert_eq!(bench.status().groups[0].arriving, 1);
}

#[test]
fn machines_that_come_one_by_one_do_not_start_the_wait_for_the_last_again() {
    let mut bench = out_of_stock(0, 40);
    for (second, pod) in [(300, "web-1"), (600, "web-2")] {
        bench.run_to(second);
        let name = bench.launch("a", MachineState::Running);
        bench.join("a", &name, |_| {});
        bench.add_pod(pod, &replica("web", 3000).on(&name));
    }
    bench.run_to(930);
    assert!(bench.told("growth_failed")[0].contains("1 of the machines"));
    assert_eq!(bench.told("launches_retried"), NONE);
}

#[test]
fn a_replacement_whose_node_is_deleted_counts_as_unregistered_again() {
    let mut bench = with_worn_node();
    bench.run_to(20);
    bench.launch("a", MachineState::Running);
    bench.join("a", "a-4", |node| node.cordoned = true);
    bench.run_to(40);
    bench.delete_node("a-4");
    bench.run_to(60);
    assert_eq!(bench.status().nodes.unregistered, 1);
}

#[test]
fn a_successor_takes_no_old_machine_for_a_launch_whose_place_has_gone() {
    let mut bench = with_worn_node();
    bench.edit_node("a-3", |node| node.created = Timestamp(1000));
    bench.run_to(40);
    bench.crash();
    bench.pool("a").reading.target = 3;
    bench.run_to(100);
    assert_eq!(bench.evictions(), NONE);
}

#[test]
fn our_own_decrement_is_not_taken_for_a_launch_that_was_cancelled() {
    let mut bench = crate::settling::listing_states(false);
    bench.pool("a").reading.target += 1;
    bench.lose_delete_replies();
    bench.run_to(100);
    assert_eq!((bench.deletes().len(), bench.told("growth_failed").len()), (1, 0));
}

#[test]
fn the_machine_that_takes_the_place_of_one_which_never_joined_is_for_the_minimum() {
    let mut bench = Bench::reaping(2);
    (bench.capabilities.can_replace, bench.settings.grow.replace_unjoined_at_minimum) = (false, true);
    let pool = bench.pool("a");
    (pool.spec.min, pool.spec.max, pool.reading.target) = (3, 3, 3);
    bench.launch("a", MachineState::Running);
    bench.run_with_cloud_to(1000);
    assert_eq!(bench.growth_causes(), [GrowCause::Minimum]);
}

#[test]
fn a_machine_that_the_cloud_swaps_for_another_does_not_start_the_wait_for_missing_ones_again() {
    let mut bench = out_of_stock(1, 40);
    bench.run_to(500);
    bench.unlist("a-1");
    bench.delete_node("a-1");
    let name = bench.launch("a", MachineState::Running);
    bench.join("a", &name, |_| {});
    bench.add_pod("full-1", &replica("full", 4000).on(&name));
    bench.run_to(930);
    assert!(bench.told("growth_failed")[0].contains("3 of the machines"));
}

#[test]
fn a_replacement_whose_machine_is_lost_is_served_by_the_next_that_comes() {
    let mut bench = with_worn_node();
    bench.run_to(20);
    bench.launch("a", MachineState::Running);
    bench.join("a", "a-4", |node| node.cordoned = true);
    bench.run_to(40);
    bench.unlist("a-4");
    bench.run_to(60);
    bench.run_with_cloud_to(120);
    assert_eq!((bench.reaped(), bench.undone()), (vec!["a-2".into()], vec![]));
}

#[test]
fn of_two_new_machines_the_one_that_has_not_failed_is_the_replacement() {
    let mut bench = with_worn_node();
    bench.run_to(20);
    bench.pool("a").reading.target += 1;
    bench.launch("a", MachineState::Failed(LaunchError { code: "quota".into(), message: "over".into() }));
    bench.launch("a", MachineState::Running);
    bench.run_to(40);
    bench.join("a", "a-5", |_| {});
    bench.run_to(70);
    assert_eq!((bench.evictions().len(), bench.undone()), (1, vec![]));
}

#[test]
fn a_launch_that_is_tried_again_from_another_size_is_recorded_again_first() {
    let mut bench = with_worn_node();
    bench.settings.write_ledger = false;
    let mut is_sent = false;
    bench.meddle(move |request| {
        is_sent |= is_any_resize(request);
        let busy = || Meddle::Answer(Reply::Resized(Err(CloudError::Busy("later".into()))));
        is_any_resize(request).then(busy).or((is_sent && is_node_write(request)).then_some(Meddle::Hold))
    });
    bench.run_to(6);
    bench.add_nodes("a", 1);
    bench.run_to(60);
    assert!(bench.resizes().iter().all(|it| it == "a 3->4"), "{:?}", bench.resizes());
    bench.release();
    bench.run_to(100);
    assert_eq!(bench.size(), 5);
}

#[test]
fn a_record_does_not_start_the_wait_for_a_launch_that_the_ledger_knows_again() {
    let mut bench = with_worn_node();
    bench.run_to(800);
    bench.crash();
    bench.run_to(950);
    assert_eq!(bench.undone(), [Undone::NoReplacement]);
}

#[test]
fn a_reap_that_the_ledger_has_missed_does_not_start_the_wait_for_other_machines_again() {
    let mut bench = with_worn_node();
    bench.settings.reap.wants_stable_group = false;
    bench.pools.remove("b");
    bench.mend("a-2");
    bench.add_pod("more", &replica("more", 3500));
    bench.run_to(500);
    let earlier = bench.ledger.text.clone().unwrap();
    bench.wear("a-2");
    bench.run_to(530);
    bench.crash();
    bench.write_ledger(earlier);
    bench.run_to(980);
    assert_eq!((bench.resizes()[1].as_str(), bench.told("growth_failed").len()), ("a 4->5", 1));
}
