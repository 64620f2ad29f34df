//! The wait for a deleted machine to go: when it ends, when it raises the alarm, and what it refuses to conclude.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Stuck, Undone};

use crate::bench::*;
use crate::build::*;
use crate::recovery::lose_ledger;
use crate::settling::listing_states;

/// At that second, after the delete of `a-2` was accepted at 65 s.
fn deleted(lists_states: bool, second: u64) -> Bench {
    let mut bench = listing_states(lists_states);
    bench.run_to(second);
    bench
}

fn want_node(bench: &mut Bench) {
    bench.add_pods(1, &replica("big", 4000));
}

#[test]
fn it_ends_once_neither_the_group_nor_the_node_is_left() {
    let mut bench = deleted(true, 70);
    bench.pools.clear();
    bench.delete_node("a-2");
    bench.run_to(200);
    assert_eq!((bench.phases(), bench.told("removed").len()), (vec![], 1));
}

#[test]
fn a_fence_that_cannot_be_put_back_is_reported_within_minutes() {
    let mut bench = deleted(true, 70);
    let failure = Reply::Node(Err(ApiError::Failed("webhook".into())));
    bench.answer_api(|request| matches!(request, ClusterRequest::UpdateNode { .. }), failure);
    bench.edit_node("a-2", |node| node.taints.clear());
    bench.run_to(140);
    assert_eq!(bench.stuck(), Some(Stuck::NodeUnwritable("webhook".into())));
}

#[test]
fn a_slow_delete_raises_no_alarm_as_it_drops_out_of_the_listing() {
    let mut bench = deleted(true, 600);
    bench.unlist("a-2");
    bench.run_to(620);
    assert_eq!((bench.told("removed").len(), bench.told("removal_stuck").len()), (1, 0));
}

#[test]
fn the_time_in_a_mere_record_does_not_bring_the_alarm_forward() {
    let mut bench = deleted(true, 800);
    lose_ledger(&mut bench);
    bench.run_to(1200);
    assert_eq!((bench.marks("a-2"), bench.stuck()), (DOOMED.into(), None));
}

#[test]
fn room_that_we_have_only_just_asked_for_does_not_make_a_new_node_a_namesakes() {
    for (joins_at, is_namesake) in [(102, false), (140, true)] {
        let mut bench = deleted(false, 100);
        want_node(&mut bench);
        bench.run_to(joins_at);
        assert_eq!(bench.resizes(), ["a 1->2"]);
        bench.join("a", "a-2", |_| {});
        bench.run_to(joins_at + 2);
        assert_eq!((bench.marks("a-2").is_empty(), bench.told("removed").len()), (is_namesake, is_namesake.into()));
    }
}

#[test]
fn a_new_node_of_the_same_serial_is_fenced_whatever_room_there_is() {
    let mut bench = Bench::with_idle_node();
    bench.pool("a").reading.serials.insert("a-2".into(), "17".into());
    bench.run_to(100);
    bench.set_state("a-2", MachineState::Running);
    bench.pool("a").reading.target += 1;
    bench.join("a", "a-2", |_| {});
    bench.run_to(102);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn each_new_node_gets_its_own_time_to_prove_a_namesakes() {
    let mut bench = deleted(false, 100);
    bench.break_group("a");
    bench.join("a", "a-2", |_| {});
    bench.run_to(102);
    bench.delete_node("a-2");
    bench.run_to(110);
    bench.join("a", "a-2", |_| {});
    bench.run_to(114);
    assert_eq!(bench.marks("a-2"), "");
    bench.run_to(115);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn a_machine_that_is_set_aside_is_never_taken_to_have_outlived_its_decrement() {
    let mut bench = deleted(true, 70);
    bench.set_state("a-2", MachineState::Aside);
    bench.run_to(600);
    assert_eq!((bench.marks("a-2"), bench.undone()), (DOOMED.into(), vec![]));
}

#[test]
fn a_decrement_is_not_taken_to_be_absorbed_just_after_a_resize() {
    let mut bench = deleted(true, 66);
    bench.set_state("a-2", MachineState::Running);
    bench.run_to(95);
    bench.pool("a").reading.target += 1;
    bench.run_to(155);
    bench.add_pods(2, &replica("big", 4000));
    bench.run_to(170);
    assert_eq!((bench.resizes().len(), bench.marks("a-2")), (1, DOOMED.into()));
    bench.run_to(190);
    assert_eq!(bench.undone(), [Undone::Absorbed]);
}

#[test]
fn a_mere_record_holds_growth_back_only_while_there_is_a_surplus() {
    for (target, grows) in [(1, false), (2, true), (3, true)] {
        let mut bench = deleted(false, 70);
        lose_ledger(&mut bench);
        bench.pool("a").reading.target = target;
        bench.run_to(110);
        bench.add_pods(3, &replica("big", 4000));
        bench.run_to(130);
        assert_eq!((bench.marks("a-2"), !bench.resizes().is_empty()), (DOOMED.into(), grows));
    }
}

#[test]
fn a_pick_that_shows_before_the_answer_frees_the_groups_turn_at_once() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.leaves_no_marks = false;
    bench.add_nodes("a", 1);
    bench.lose_delete_replies();
    bench.run_to(72);
    assert_eq!(bench.deletes(), ["a-2@65", "a-3@70"]);
}

#[test]
fn a_reading_that_lacks_a_decrement_which_was_only_seen_is_not_grown_from() {
    let mut bench = Bench::with_idle_node();
    bench.lose_delete_replies();
    bench.run_to(71);
    bench.pool("a").reading.target = 2;
    want_node(&mut bench);
    bench.run_to(80);
    bench.pool("a").reading.target = 1;
    bench.run_to(85);
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn only_a_stuck_removal_awaits_a_verdict_and_its_reason_is_stored_short() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(70);
    assert!(!bench.overview().removals[0].awaits_verdict);
    bench.meddle(|request| {
        let error = || Meddle::Answer(Reply::Group(Err(CloudError::Unknown("long ".repeat(10_000)))));
        matches!(request, Request::Cloud(CloudRequest::ReadGroup(_))).then(error)
    });
    bench.run_to(300);
    assert!(bench.stuck().is_some() && bench.ledger.text.unwrap().len() < 5000);
}

#[test]
fn a_delete_is_watched_while_the_ledger_hangs() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.leaves_no_marks = false;
    bench.run_to(70);
    bench.requests.clear();
    bench.meddle(|it| matches!(it, Request::Cluster(ClusterRequest::WriteLedger { .. })).then_some(Meddle::Hold));
    bench.run_to(100);
    assert_eq!(bench.steps(Step::Observe).len(), 3);
}

#[test]
fn a_later_decrement_does_not_pass_for_that_of_a_delete_which_the_cloud_swallowed() {
    let mut bench = crate::settling::listing_states(false);
    bench.add_nodes("a", 1);
    let mut first = Some(Meddle::Answer(Reply::Step(Ok(StepReport::default()))));
    bench.meddle(move |request| first.take_if(|_| is_step(request, Step::Commit)));
    bench.run_to(200);
    assert_eq!((bench.deletes().len(), bench.stuck().is_some()), (2, true));
}

#[test]
fn a_listing_that_leaves_out_a_ready_sibling_too_must_stay_so_for_a_window() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(195);
    ["a-1", "a-2"].into_iter().for_each(|machine| bench.unlist(machine));
    bench.launch("a", MachineState::Running);
    bench.run_to(215);
    assert!(bench.nodes.contains_key("a-2"));
    bench.run_to(235);
    assert!(!bench.nodes.contains_key("a-2"));
}

#[test]
fn the_wait_costs_the_api_server_next_to_nothing() {
    let mut bench = crate::draining::with_thin_node();
    bench.run_to(100);
    bench.requests.clear();
    bench.run_to(200);
    assert!(bench.count(|request| matches!(request, Request::Cluster(_))) <= 2, "{:?}", bench.requests);
}

#[test]
fn a_delete_that_hangs_behind_one_which_the_cloud_swallowed_causes_no_stream_of_writes() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    let mut first = Some(Meddle::Answer(Reply::Step(Ok(StepReport::default()))));
    bench.meddle(move |request| is_step(request, Step::Commit).then(|| first.take().unwrap_or(Meddle::Hold)));
    bench.run_to(90);
    assert_eq!(bench.deletes().len(), 2);
    bench.requests.clear();
    bench.run_to(120);
    assert!(bench.count(is_ledger_write) <= 2);
}

#[test]
fn with_no_node_left_two_listings_end_it_even_for_a_mere_record() {
    let mut bench = deleted(true, 70);
    lose_ledger(&mut bench);
    bench.run_to(195);
    bench.unlist("a-2");
    bench.delete_node("a-2");
    bench.run_to(202);
    assert_eq!(bench.phases(), []);
}
