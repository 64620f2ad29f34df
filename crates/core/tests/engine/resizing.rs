//! Changes of a group's size, from the order to what is made of the answer.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;

use crate::bench::*;
use crate::build::*;

/// So many pods wait for a node each.
fn wanting(nodes: u32) -> Bench {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.add_pods(nodes, &replica("web", 3000));
    bench
}

fn is_resize(request: &Request, is_increase: bool) -> bool {
    matches!(request, Request::Cloud(CloudRequest::Resize { from, to, .. }) if (to > from) == is_increase)
}

fn fail_increases(bench: &mut Bench, error: CloudError) {
    bench.meddle(move |it| is_resize(it, true).then(|| Meddle::Answer(Reply::Resized(Err(error.clone())))));
}

#[test]
fn an_order_is_planned_again_once_a_fresh_read_shows_that_someone_else_has_added_machines() {
    let mut bench = wanting(0);
    bench.run_to(1);
    bench.add_pods(2, &replica("web", 3000));
    bench.pool("a").reading.target = 1;
    bench.run_to(5);
    assert_eq!(bench.told("growing"), ["growing group a from 1 to 2 for 1 waiting pod"]);
}

#[test]
fn a_refusal_rests_the_group_with_the_providers_words() {
    let mut bench = wanting(1);
    fail_increases(&mut bench, CloudError::Refused("over quota".into()));
    bench.run_to(15);
    assert!(bench.status().groups[0].backoff.as_ref().unwrap().message.contains("over quota"));
}

#[test]
fn a_busy_provider_is_asked_ever_more_seldom() {
    let mut bench = wanting(1);
    fail_increases(&mut bench, CloudError::Busy("later".into()));
    bench.run_to(105);
    let times = bench.requests.iter().filter(|(_, it)| is_resize(it, true)).map(|(second, _)| *second);
    assert_eq!(Vec::from_iter(times), [0, 10, 20, 40, 70, 100]);
}

#[test]
fn an_unclear_increase_is_held_against_the_group_only_if_the_size_is_as_it_was() {
    for (size, failures) in [(0, 1), (1, 0)] {
        let mut bench = wanting(3);
        fail_increases(&mut bench, unknown());
        bench.run_to(1);
        bench.stop_meddling();
        bench.pool("a").reading.target = size;
        bench.run_to(30);
        assert_eq!(bench.told("growth_failed").len(), failures);
    }
}

#[test]
fn capacity_is_given_back_once_though_the_answer_is_lost() {
    for is_lost in [false, true] {
        let mut bench = wanting(3);
        let lost = || Meddle::Mislead(Reply::Resized(Err(unknown())));
        bench.meddle(move |it| (is_lost && is_resize(it, false)).then(lost));
        bench.run_to(1000);
        assert_eq!(bench.resizes(), ["a 0->3", "a 3->0"]);
        assert_eq!((bench.told("capacity_returned").len(), bench.told("grew").len()), (1, 1));
        assert_eq!((bench.told("growth_failed").len(), bench.told("more_machines_failed").len()), (1, 0));
        assert!(bench.told("growth_failed")[0].contains("3 of the machines"));
    }
}

#[test]
fn no_size_is_lowered_below_the_machines_that_are_listed_unless_they_are_set_aside() {
    for (state, size) in [(MachineState::Deleting, 3), (MachineState::Aside, 0)] {
        let mut bench = wanting(3);
        bench.launch("a", state);
        bench.run_to(1000);
        assert_eq!(bench.size(), size);
    }
}

#[test]
fn a_pause_that_no_watch_has_shown_stops_a_size_from_being_lowered() {
    let mut bench = wanting(3);
    bench.run_to(901);
    bench.unseen(|it| it.pause(None, false));
    bench.run_to(1000);
    assert_eq!(bench.resizes(), ["a 0->3"]);
}

#[test]
fn a_fall_in_size_just_after_our_increase_is_a_failure_to_deliver() {
    let mut bench = wanting(0);
    bench.add_nodes("a", 2);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.add_pod(node, &replica("full", 4000).on(node)));
    bench.add_pods(2, &replica("web", 3000));
    bench.run_to(100);
    assert_eq!((bench.size(), bench.told("growth_failed").len()), (4, 0));
    bench.pool("a").reading.target = 3;
    bench.run_to(115);
    assert!(bench.told("growth_failed")[0].contains("the size went back to 3"));
}

#[test]
fn no_machine_is_deleted_until_a_controller_has_acted_on_an_increase() {
    for (leaves_no_marks, launches, second) in [(false, false, 81), (false, true, 65), (true, false, 65)] {
        let mut bench = Bench::with_idle_node();
        bench.capabilities.leaves_no_marks = leaves_no_marks;
        bench.run_to(61);
        bench.add_pods(1, &replica("big", 4000));
        bench.run_to(62);
        launches.then(|| bench.launch("a", MachineState::Creating));
        bench.run_to(100);
        let sent = bench.deletes()[0].trim_start_matches("a-2@").parse::<u64>().unwrap();
        assert!((second..second + 3).contains(&sent), "{sent} s");
    }
}

#[test]
fn a_call_that_has_not_returned_is_not_settled_by_reading() {
    let mut bench = wanting(1);
    bench.meddle(|it| is_resize(it, true).then_some(Meddle::Hold));
    bench.run_to(100);
    bench.release();
    bench.run_to(101);
    assert_eq!((bench.resizes().len(), bench.told("grew").len()), (1, 1));
}

#[test]
fn an_increase_waits_for_no_read_of_the_instructions() {
    let mut bench = wanting(0);
    bench.run_to(1);
    bench.meddle(|it| (*it == Request::Cluster(ClusterRequest::ReadControls)).then_some(Meddle::Hold));
    bench.run_to(100);
    bench.add_pods(1, &replica("web", 3000));
    bench.run_to(101);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn an_increase_that_is_put_off_does_not_start_the_wait_for_earlier_machines_again() {
    let mut bench = wanting(1);
    bench.run_to(500);
    fail_increases(&mut bench, CloudError::Busy("later".into()));
    bench.add_pods(1, &replica("web", 3000));
    bench.run_to(930);
    assert_eq!(bench.told("growth_failed").len(), 1);
}

#[test]
fn what_the_minimum_keeps_from_being_given_back_stays_given_up() {
    let mut bench = wanting(3);
    bench.pool("a").spec.min = 1;
    bench.run_to(1000);
    assert_eq!((bench.size(), bench.status().groups[0].arriving), (1, 0));
}

#[test]
fn a_machine_that_is_still_in_time_is_not_given_back_with_those_that_are_overdue() {
    let mut bench = wanting(3);
    bench.run_to(500);
    bench.add_pods(1, &replica("web", 3000));
    bench.run_to(1000);
    assert_eq!((bench.size(), bench.status().groups[0].arriving), (1, 1));
}

#[test]
fn an_order_that_waits_behind_a_call_goes_out_as_soon_as_that_returns() {
    let mut bench = wanting(1);
    bench.hold(is_any_resize);
    bench.run_to(2);
    bench.add_pods(1, &replica("web", 3000));
    bench.run_to(4);
    bench.release();
    bench.run_to(4);
    assert_eq!(bench.resizes(), ["a 0->1", "a 1->2"]);
}

#[test]
fn with_no_ledger_an_increase_goes_out_at_once() {
    let mut bench = wanting(0);
    bench.settings.write_ledger = false;
    bench.run_to(3);
    bench.add_pods(1, &replica("web", 3000));
    bench.run_to(4);
    assert_eq!(bench.resizes(), ["a 0->1"]);
}

#[test]
fn capacity_that_someone_else_has_just_given_back_is_not_given_back_again_below_the_minimum() {
    let mut bench = wanting(3);
    bench.pool("a").spec.min = 1;
    bench.run_to(905);
    bench.pool("a").reading.target = 2;
    bench.run_to(1000);
    assert_eq!(bench.resizes(), ["a 0->3", "a 2->1"]);
}

#[test]
fn an_increase_that_only_makes_room_for_a_surplus_machine_is_no_failure() {
    let mut bench = wanting(0);
    bench.add_nodes("a", 2);
    ["a-1", "a-2"].into_iter().for_each(|node| bench.add_pod(node, &replica("full", 4000).on(node)));
    bench.pool("a").reading.target = 1;
    bench.add_pods(1, &replica("web", 3000));
    bench.run_to(60);
    assert_eq!((bench.size(), bench.told("growth_failed")), (3, vec![]));
}
