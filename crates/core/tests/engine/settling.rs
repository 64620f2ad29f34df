//! From the delete to the end of the removal.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Phase, Stuck, Undone};

use crate::bench::*;
use crate::build::*;

pub fn listing_states(lists_states: bool) -> Bench {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.lists_states = lists_states;
    bench
}

/// The delete of `a-2` at 65 s was dropped on its way, and the answer told nothing.
pub fn with_dropped_delete(lists_states: bool) -> Bench {
    let mut bench = listing_states(lists_states);
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(66);
    bench.stop_meddling();
    bench
}

fn evidence(committed: Option<bool>, exists: Option<bool>) -> Result<StepReport, CloudError> {
    Ok(StepReport { committed, exists, ..StepReport::default() })
}

#[test]
fn the_call_is_in_the_ledger_and_on_the_node_before_it_is_made() {
    let mut bench = Bench::with_idle_node();
    bench.meddle(|request| is_step(request, Step::Commit).then_some(Meddle::Hold));
    bench.run_to(66);
    let record = bench.nodes["a-2"].annotations.get(marks::REMOVAL_RECORD).unwrap().as_str();
    for stored in [record, bench.ledger.text.as_deref().unwrap()] {
        assert!(stored.contains(r#""phase":"sending""#) && stored.contains(r#""sizeBefore":2"#), "{stored}");
    }
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn the_node_is_deleted_once_the_group_has_twice_not_listed_the_machine() {
    for lists_states in [true, false] {
        let mut bench = listing_states(lists_states);
        bench.run_to(195);
        bench.unlist("a-2");
        bench.run_to(200);
        assert_eq!(bench.phases(), [Phase::Terminating]);
        bench.run_to(201);
        assert!(!bench.nodes.contains_key("a-2") && bench.phases().is_empty());
        assert_eq!((bench.steps(Step::Finish), bench.told("removed").len()), (vec!["a-2@201".into()], 1));
    }
}

#[test]
fn an_empty_listing_proves_nothing() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(66);
    bench.pool("a").reading.members.clear();
    bench.run_to(600);
    assert_eq!((bench.marks("a-2"), bench.stuck()), (DOOMED.into(), Some(Stuck::Unlisted)));
}

#[test]
fn a_node_is_not_deleted_while_the_size_has_a_place_for_its_machine() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(95);
    bench.unlist("a-2");
    bench.pool("a").reading.target += 1;
    bench.run_to(900);
    assert_eq!((bench.marks("a-2"), bench.stuck()), (DOOMED.into(), Some(Stuck::Unlisted)));

    bench.set_state("a-3", MachineState::Running);
    bench.run_to(920);
    assert!(!bench.nodes.contains_key("a-2"));
}

#[test]
fn a_lost_answer_keeps_the_fence_and_is_never_resent() {
    for (lists_states, settled_at) in [(true, 70), (false, 85)] {
        let mut bench = listing_states(lists_states);
        bench.lose_delete_replies();
        bench.run_to(settled_at - 1);
        assert_eq!(bench.phases(), [Phase::Sending]);
        bench.run_to(settled_at);
        assert_eq!(bench.phases(), [Phase::Terminating]);
        bench.run_to(900);
        assert_eq!((bench.deletes().len(), bench.marks("a-2"), bench.stuck()), (1, DOOMED.into(), None));
        bench.run_to(1000);
        assert_eq!(bench.stuck(), Some(Stuck::StillListed));
    }
}

#[test]
fn a_machine_that_goes_before_its_lost_delete_shows_is_still_cleared() {
    let mut bench = listing_states(false);
    bench.lose_delete_replies();
    bench.run_to(66);
    bench.unlist("a-2");
    bench.run_to(84);
    assert!(bench.nodes.contains_key("a-2"));
    bench.run_to(85);
    assert_eq!((bench.nodes.len(), bench.told("delete_accepted").len()), (1, 1));
}

#[test]
fn a_delete_that_did_not_land_is_undone_after_the_window() {
    for lists_states in [true, false] {
        let mut bench = with_dropped_delete(lists_states);
        bench.run_to(84);
        assert_eq!(bench.marks("a-2"), DOOMED);
        bench.run_to(85);
        assert_eq!(
            (bench.marks("a-2"), bench.undone()),
            ("".into(), vec![Undone::NotApplied(Some("connection reset".into()))])
        );
        assert_eq!(bench.steps(Step::Undo), ["a-2@85"]);
    }
}

#[test]
fn an_unlisted_machine_whose_delete_never_showed_is_gone_only_once_its_node_is_not_ready() {
    let mut bench = with_dropped_delete(true);
    bench.unlist("a-2");
    bench.launch("a", MachineState::Creating);
    bench.run_to(300);
    assert_eq!(bench.stuck(), Some(Stuck::Unlisted));
    bench.edit_node("a-2", |node| node.conditions.ready = false);
    bench.run_to(310);
    assert!(!bench.nodes.contains_key("a-2"));
}

#[test]
fn a_group_has_one_unsettled_write_at_a_time() {
    let mut bench = listing_states(false);
    bench.add_nodes("a", 1);
    bench.lose_delete_replies();
    bench.run_to(66);
    bench.add_pods(2, &replica("web", 4000));
    bench.run_to(84);
    assert_eq!((bench.deletes().len(), bench.resizes().len()), (1, 0));
    bench.run_to(90);
    assert_eq!((bench.deletes(), bench.resizes()), (vec!["a-2@65".into(), "a-3@86".into()], vec!["a 2->4".into()]));
}

#[test]
fn a_resize_by_someone_else_makes_a_call_unknowable_until_a_person_settles_it() {
    let mut bench = with_dropped_delete(false);
    bench.pool("a").reading.target = 4;
    bench.pools.insert("b".into(), pool("b", 4));
    bench.add_nodes("b", 1);
    bench.run_to(144);
    assert_eq!(bench.stuck(), None);
    bench.run_to(150);
    assert_eq!((bench.stuck(), bench.marks("a-2")), (Some(Stuck::Unknowable { size_before: Some(2) }), DOOMED.into()));
    assert_eq!((bench.kept("a-1"), bench.deletes().len()), (Some(Keep::GroupUnsettled), 2), "another group goes on");
    bench.pool("a").reading.target = 2;
    bench.run_to(160);
    assert_eq!(bench.marks("a-2"), "");
}

#[test]
fn an_unknowable_call_ends_once_the_size_has_long_left_room_for_the_machine() {
    let mut bench = with_dropped_delete(false);
    bench.add_nodes("a", 1);
    bench.run_to(969);
    assert_eq!(bench.marks("a-2"), DOOMED);
    bench.run_to(970);
    assert_eq!(bench.marks("a-2"), "");
}

#[test]
fn with_no_states_a_surplus_holds_back_deletes() {
    let mut bench = listing_states(false);
    bench.run_to(62);
    bench.launch("a", MachineState::Running);
    bench.run_to(400);
    assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::NotSent(Keep::GroupUnsettled.to_string())]));
}

#[test]
fn the_minimum_is_checked_on_a_fresh_reading() {
    let mut bench = Bench::with_idle_node();
    bench.pool("a").spec.min = 1;
    bench.run_to(62);
    bench.pool("a").reading.target = 1;
    bench.run_to(70);
    assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Needed(Keep::GroupMinimum)]));
}

#[test]
fn a_reading_that_lacks_our_last_decrement_is_not_used_for_the_next() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.answer_step(Step::Commit, Ok(StepReport::default()));
    bench.run_to(90);
    assert_eq!(bench.deletes(), ["a-2@65", "a-3@85"]);
}

#[test]
fn a_busy_provider_is_retried_for_five_minutes_and_lets_others_go_first() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.meddle(|request| {
        let hit = matches!(request, Request::Cloud(CloudRequest::Remove { step: Step::Commit, target, .. }) if target.machine.as_str() == "a-2");
        hit.then(|| Meddle::Answer(Reply::Step(Err(CloudError::Busy("building".into())))))
    });
    bench.run_to(364);
    assert_eq!((bench.deletes()[1].as_str(), bench.marks("a-2")), ("a-3@65", DOOMED.into()));
    assert!((10..20).contains(&bench.deletes().len()), "the retries back off");
    bench.run_to(365);
    assert_eq!((bench.marks("a-2"), bench.undone()), ("".into(), vec![Undone::NotSent("building".into())]));
}

#[test]
fn a_call_that_cannot_start_within_seconds_of_being_written_down_is_written_down_again() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(64);
    bench.meddle(|request| {
        matches!(request, Request::Cluster(ClusterRequest::UpdateNode { .. })).then_some(Meddle::Hold)
    });
    bench.run_to(80);
    bench.release();
    bench.run_to(90);
    let start_by = bench.requests.iter().find_map(|(_, request)| match request {
        Request::Cloud(CloudRequest::Remove { step: Step::Commit, start_by, .. }) => Some(*start_by),
        _ => None,
    });
    assert_eq!((bench.deletes(), start_by), (vec!["a-2@80".into()], Some(START + secs(85))));
}

#[test]
fn a_decrement_that_fell_on_another_machine_returns_the_node() {
    for (lists_states, restored_at) in [(true, 160), (false, 1000)] {
        let mut bench = listing_states(lists_states);
        bench.run_to(66);
        bench.set_state("a-2", MachineState::Running);
        bench.run_to(95);
        bench.unlist("a-1");
        bench.delete_node("a-1");
        bench.run_to(restored_at - 1);
        assert_eq!(bench.marks("a-2"), DOOMED);
        bench.run_to(restored_at);
        assert_eq!((bench.marks("a-2"), bench.undone()), ("".into(), vec![Undone::Absorbed]));
    }
}

#[test]
fn a_delete_that_is_accepted_and_changes_nothing_stays_fenced_and_is_reported() {
    let mut bench = Bench::with_idle_node();
    bench.answer_step(Step::Commit, Ok(StepReport::default()));
    bench.run_to(125);
    assert_eq!(bench.stuck(), Some(Stuck::StillListed));
    bench.run_to(5000);
    assert_eq!((bench.marks("a-2"), bench.deletes().len()), (DOOMED.into(), 1));
}

#[test]
fn a_late_landing_is_fenced_and_reported() {
    for lists_states in [true, false] {
        let mut bench = with_dropped_delete(lists_states);
        bench.run_to(125);
        assert_eq!(bench.told("late_delete"), NONE);
        bench.pool("a").reading.target -= 1;
        bench.set_state("a-2", if lists_states { MachineState::Deleting } else { MachineState::Running });
        bench.run_to(130);
        assert_eq!((bench.marks("a-2"), bench.told("late_delete").len()), (DOOMED.into(), 1));
        bench.run_to(400);
        bench.unlist("a-2");
        bench.run_to(440);
        assert_eq!((bench.nodes.len(), bench.deletes().len(), bench.undone().len()), (1, 1, 1));
    }
}

#[test]
fn a_machine_found_terminating_is_fenced_and_causes_no_decrement() {
    for found_at in [5, 62] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(found_at);
        bench.set_state("a-2", MachineState::Deleting);
        bench.run_to(found_at + 8);
        assert_eq!((bench.marks("a-2"), bench.phases()), (DOOMED.into(), vec![Phase::Terminating]));
        bench.unlist("a-2");
        bench.run_to(300);
        assert_eq!((bench.nodes.len(), bench.deletes().len()), (1, 0));
    }
}

#[test]
fn a_new_node_with_the_machines_id_is_fenced_only_if_it_is_the_same_machine() {
    for (reused, marks) in [(true, ""), (false, DOOMED)] {
        let mut bench = listing_states(false);
        bench.run_to(100);
        bench.pool("a").reading.target += u32::from(reused);
        bench.join("a", "a-2", |_| {});
        bench.run_to(101);
        assert_eq!((bench.marks("a-2").as_str(), bench.told("removed").len()), (marks, usize::from(reused)));
    }
}

#[test]
fn receipts_and_existence_outrank_the_listing() {
    let mut bench = with_dropped_delete(false);
    bench.answer_step(Step::Observe, evidence(Some(true), Some(true)));
    bench.run_to(70);
    assert_eq!(bench.phases(), [Phase::Terminating]);
    bench.unlist("a-2");
    bench.pool("a").reading.target -= 1;
    bench.run_to(200);
    assert_eq!(bench.phases(), [Phase::Terminating], "a detached machine is not gone");
    bench.answer_step(Step::Observe, evidence(None, Some(false)));
    bench.run_to(210);
    assert!(!bench.nodes.contains_key("a-2"));

    let mut bench = with_dropped_delete(true);
    bench.pool("a").reading.target -= 1;
    bench.answer_step(Step::Observe, evidence(Some(false), None));
    bench.run_to(85);
    assert_eq!(bench.undone().len(), 1, "the cut was someone else's");
}

#[test]
fn the_providers_state_is_stored_and_handed_to_a_successor() {
    let mut bench = Bench::with_idle_node();
    bench.answer_step(Step::Prepare, Ok(StepReport { state: Some("etag-7".into()), ..StepReport::default() }));
    bench.run_to(67);
    bench.crash();
    bench.run_to(90);
    let last_state = bench.requests.iter().rev().find_map(|(_, request)| match request {
        Request::Cloud(CloudRequest::Remove { target, .. }) => Some(target.state.as_deref()),
        _ => None,
    });
    assert_eq!(last_state, Some(Some("etag-7")));
}

#[test]
fn the_node_stays_fenced_and_its_group_waits_until_the_providers_marks_are_withdrawn() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.meddle(|request| {
        let refusal = || Meddle::Answer(Reply::Step(Err(CloudError::Refused("no".into()))));
        (is_step(request, Step::Prepare) || is_step(request, Step::Undo)).then(refusal)
    });
    bench.run_to(130);
    assert_eq!((bench.marks("a-2"), bench.stuck()), (DRAINING.into(), Some(Stuck::ProviderStep("no".into()))));
    assert_eq!(bench.steps(Step::Prepare), ["a-2@65"]);
    bench.stop_meddling();
    bench.run_to(170);
    assert_eq!(
        (bench.marks("a-2"), bench.undone(), bench.deletes().len()),
        ("".into(), vec![Undone::Refused("no".into())], 1)
    );
}

#[test]
fn a_node_that_we_may_not_delete_stays_fenced_and_is_reported() {
    let mut bench = Bench::with_idle_node();
    let forbidden = Reply::Done(Err(ApiError::Forbidden("cannot delete nodes".into())));
    bench.answer_api(|request| matches!(request, ClusterRequest::DeleteNode(_)), forbidden);
    bench.run_to(66);
    bench.unlist("a-2");
    bench.run_to(400);
    assert_eq!(
        (bench.marks("a-2"), bench.stuck()),
        (DOOMED.into(), Some(Stuck::NodeUnwritable("cannot delete nodes".into())))
    );
    let attempts =
        bench.requests.iter().filter(|(_, it)| matches!(it, Request::Cluster(ClusterRequest::DeleteNode(_))));
    assert_eq!(attempts.count(), 2);
    bench.delete_node("a-2");
    bench.run_to(401);
    assert_eq!(bench.phases(), []);
}

#[test]
fn a_group_that_cannot_be_read_or_is_deselected_keeps_the_fence() {
    let faults: [fn(&mut Bench); 2] = [|bench| bench.break_group("a"), |bench| bench.pools.clear()];
    for fault in faults {
        let mut bench = with_dropped_delete(true);
        fault(&mut bench);
        bench.run_to(600);
        assert!(matches!(bench.stuck(), Some(Stuck::GroupUnreadable(_))) && bench.marks("a-2") == DOOMED);
    }
}

#[test]
fn when_every_delete_fails_the_queue_is_returned_to_service_after_two() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 5);
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(110);
    assert_eq!((bench.deletes(), bench.phases()), (vec!["a-2@65".into(), "a-3@85".into()], vec![]));
    bench.stop_meddling();
    bench.run_to(200);
    assert_eq!(bench.deletes().len(), 6, "the nodes that only waited are not set aside");
}

#[test]
fn a_node_whose_marks_are_withdrawn_is_reopened_though_its_group_can_no_longer_be_read() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.leaves_no_marks = false;
    bench.meddle(|request| {
        let refusal = || Meddle::Answer(Reply::Step(Err(CloudError::Refused("no".into()))));
        (is_step(request, Step::Commit) || is_step(request, Step::Undo)).then(refusal)
    });
    bench.run_to(75);
    bench.break_group("a");
    bench.run_to(100);
    assert_eq!((bench.marks("a-2"), bench.undone().len()), (String::new(), 1));
}

#[test]
fn a_decrement_that_was_read_while_the_provider_could_not_be_asked_is_not_hidden_by_growth() {
    let mut bench = listing_states(false);
    bench.lose_delete_replies();
    bench.run_to(66);
    bench.answer_step(Step::Observe, Err(unknown()));
    bench.run_to(72);
    bench.pool("a").reading.target = 2;
    bench.run_to(82);
    bench.stop_meddling();
    bench.run_to(150);
    assert_eq!((bench.marks("a-2"), bench.undone()), (DOOMED.into(), vec![]));
}

#[test]
fn the_alarm_over_an_unknowable_call_ends_as_soon_as_the_machine_is_seen_to_go() {
    let mut bench = with_dropped_delete(false);
    bench.pool("a").reading.target = 4;
    bench.run_to(195);
    assert!(bench.stuck().is_some());
    bench.set_state("a-2", MachineState::Deleting);
    bench.run_to(200);
    assert_eq!((bench.phases(), bench.stuck()), (vec![Phase::Terminating], None));
}

#[test]
fn after_a_slow_plan_the_next_waits_while_a_delete_is_being_written_down() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(55);
    bench.plan_time = secs(2);
    bench.hold(|request| matches!(request, Request::Cluster(ClusterRequest::ListPods(_, Freshness::Latest))));
    bench.run_to(67);
    assert_eq!(bench.phases(), [Phase::Sending]);
    bench.plan_time = secs(6);
    bench.add_pod("huge", &replica("huge", 900_000));
    bench.run_to(68);
    assert_eq!(bench.now, START + secs(68), "no plan has taken time");
    bench.release();
    bench.run_to(68);
    assert_eq!(bench.deletes(), ["a-2@68"]);
}

#[test]
fn where_no_marks_are_left_a_refused_node_is_reopened_with_no_further_reading() {
    let mut bench = Bench::with_idle_node();
    bench.hold(|request| is_step(request, Step::Commit));
    bench.run_to(67);
    bench.hold(|request| matches!(request, Request::Cloud(CloudRequest::ReadGroup(_))));
    bench.answer_held(&Reply::Step(Err(CloudError::Refused("no".into()))));
    bench.run_to(68);
    assert_eq!(bench.marks("a-2"), "");
}
