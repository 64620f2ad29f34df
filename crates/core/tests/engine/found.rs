//! Deletes that are found under way, and marks that a removal takes over.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::Stuck;

use crate::bench::*;
use crate::settling::with_dropped_delete;

#[test]
fn a_machine_found_terminating_gets_a_quarter_of_an_hour_from_then() {
    let mut bench = Bench::with_idle_node();
    bench.set_state("a-2", MachineState::Deleting);
    bench.run_to(890);
    assert_eq!(bench.stuck(), None);
    bench.run_to(910);
    assert_eq!(bench.stuck(), Some(Stuck::StillListed));
}

#[test]
fn places_that_were_spare_when_it_was_found_do_not_delay_the_proof_that_it_is_gone() {
    let mut bench = Bench::with_idle_node();
    bench.pool("a").reading.target += 2;
    bench.set_state("a-2", MachineState::Deleting);
    bench.run_to(35);
    bench.unlist("a-2");
    bench.run_to(45);
    assert!(!bench.nodes.contains_key("a-2"));
}

#[test]
fn a_late_delete_that_has_taken_the_node_too_is_reported_once() {
    let mut bench = with_dropped_delete(true);
    bench.run_to(100);
    bench.delete_node("a-2");
    bench.unlist("a-2");
    bench.pool("a").reading.target -= 1;
    bench.run_to(1000);
    assert_eq!(bench.told("late_delete").len(), 1);
}

#[test]
fn a_mark_that_may_still_land_is_waited_for_after_the_machine_registers_again() {
    let mut bench = Bench::with_idle_node();
    (bench.capabilities.leaves_no_marks, bench.capabilities.ids_are_unique) = (false, true);
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(66);
    bench.crash();
    bench.join("a", "a-2", |_| {});
    bench.run_to(100);
    assert_eq!(bench.steps(Step::Undo), ["a-2@91"]);
}

#[test]
fn the_ledger_learns_at_once_that_the_cordon_is_ours() {
    let mut bench = Bench::with_idle_node();
    bench.meddle(|request| {
        matches!(request, Request::Cluster(ClusterRequest::UpdateNode { edit, .. }) if edit.cordon.is_some())
            .then_some(Meddle::Hold)
    });
    bench.run_to(63);
    bench.release();
    bench.run_to(65);
    assert!(bench.ledger.text.unwrap().contains(r#""cordoned":true"#));
}

#[test]
fn a_mark_with_the_provider_is_withdrawn_though_its_record_is_lost() {
    let mut bench = Bench::with_idle_node();
    (bench.capabilities.leaves_no_marks, bench.settings.shrink.enabled) = (false, false);
    bench.pool("a").reading.marked.insert("a-2".into(), "earlier".into());
    bench.run_to(60);
    assert_eq!(Vec::from_iter(bench.targets(Step::Undo).into_iter().map(|it| it.id)), ["earlier".into()]);
}

#[test]
fn a_machine_found_terminating_is_cleared_though_the_provider_could_not_be_asked_until_it_had_gone() {
    let mut bench = Bench::with_idle_node();
    bench.set_state("a-2", MachineState::Deleting);
    bench.pool("a").reading.target = 1;
    bench.answer_step(Step::Observe, Err(unknown()));
    bench.run_to(15);
    bench.unlist("a-2");
    bench.run_to(25);
    bench.stop_meddling();
    bench.run_to(100);
    assert!(!bench.nodes.contains_key("a-2"));
}

#[test]
fn the_mark_of_a_removal_that_is_taken_over_stays_until_its_call_is_settled() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.leaves_no_marks = false;
    bench.hold(|request| is_step(request, Step::Commit));
    bench.run_to(66);
    bench.crash();
    let id = bench.targets(Step::Commit)[0].id.clone();
    bench.pool("a").reading.marked.insert("a-2".into(), id);
    bench.run_to(80);
    assert_eq!((bench.phases().len(), bench.steps(Step::Undo).len()), (1, 0));
}

#[test]
fn a_late_delete_is_recorded_with_the_time_at_which_it_was_noticed() {
    let mut bench = with_dropped_delete(false);
    bench.run_to(125);
    bench.pool("a").reading.target -= 1;
    bench.run_to(130);
    assert!(bench.note("a-2", marks::REMOVAL_RECORD).unwrap().contains(r#""at":1800000130000"#));
}
