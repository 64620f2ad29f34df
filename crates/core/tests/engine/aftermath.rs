//! What one removal, as it waits, ends or fails, changes for the others and for its group.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Undone};

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;
use crate::recovery::marked_at;
use crate::settling::{listing_states, with_dropped_delete};

/// One removal at a time, and an idle node in each of two groups. `a-2` goes first.
fn with_one_slot() -> Bench {
    let mut bench = Bench::with_idle_node();
    bench.settings.shrink.max_removals = 1;
    bench.pools.insert("b".into(), pool("b", 4));
    bench.add_nodes("b", 1);
    bench
}

/// Beside a node that must stay, `a-2` never joins. Its delete is due at 910 s.
fn with_unregistered() -> Bench {
    let mut bench = Bench::with_idle_node();
    bench.delete_node("a-2");
    bench
}

fn is_about_a(request: &Request, wanted: Step) -> bool {
    matches!(request, Request::Cloud(CloudRequest::Remove { step, target, .. })
        if *step == wanted && target.group.as_str() == "a")
}

#[test]
fn a_removal_gives_up_its_slot_at_an_obstacle_or_after_a_long_wait() {
    let busy = || Meddle::Answer(Reply::Step(Err(CloudError::Busy("later".into()))));
    let ways: [(fn() -> Meddle, _); 2] = [(busy, 65..70), (|| Meddle::Hold, 81..91)];
    for (meddle, begins) in ways {
        let mut bench = with_one_slot();
        bench.meddle(move |request| is_about_a(request, Step::Prepare).then(meddle));
        bench.run_to(begins.start - 1);
        assert_eq!(bench.marks("b-1"), "");
        bench.run_to(begins.end);
        assert_ne!(bench.marks("b-1"), "");
    }
}

#[test]
fn only_the_delete_of_a_node_starts_the_pause_between_deletes() {
    for (mut bench, deleted_by, pauses) in [(Bench::with_idle_node(), 70, true), (with_unregistered(), 920, false)] {
        bench.settings.shrink.delay_after_delete = secs(300);
        bench.run_to(deleted_by);
        assert_eq!(bench.deletes().len(), 1);
        bench.add_nodes("a", 1);
        bench.run_to(deleted_by + 100);
        assert_eq!(bench.kept("a-3") == Some(Keep::Cooldown), pauses);
    }
}

#[test]
fn a_group_is_refilled_only_if_our_delete_took_it_below_its_minimum() {
    let mut bench = with_unregistered();
    bench.settings.grow.replace_unjoined_at_minimum = true;
    (bench.pool("a").spec.min, bench.pool("a").spec.max) = (2, 2);
    bench.run_to(960);
    bench.pool("a").reading.members.retain(|_, state| *state != MachineState::Deleting);
    bench.run_to(990);
    assert_eq!((bench.deletes().len(), bench.resizes()), (1, vec!["a 1->2".into()]));

    for min in [0, 1] {
        let mut bench = Bench::with_idle_node();
        bench.pool("a").spec.min = min;
        bench.meddle(|request| is_step(request, Step::Commit).then_some(Meddle::Hold));
        bench.run_to(66);
        bench.release();
        bench.pool("a").spec.min = 2;
        bench.run_to(200);
        assert_eq!((bench.deletes().len(), bench.resizes().len()), (1, 0));
    }
}

#[test]
fn leave_to_replace_unregistered_machines_takes_no_node_below_the_minimum() {
    for (mut bench, due, is_allowed) in [(Bench::with_idle_node(), 66, true), (with_unregistered(), 912, false)] {
        bench.settings.grow.replace_unjoined_at_minimum = is_allowed;
        bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
        bench.run_to(due);
        bench.pool("a").spec.min = 2;
        bench.release();
        bench.run_to(due + 3);
        assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Needed(Keep::GroupMinimum)]));
    }
}

#[test]
fn an_unregistered_machine_that_is_set_aside_or_unlisted_at_the_last_moment_is_not_deleted() {
    let changes: [fn(&mut Bench); 2] = [|it| it.set_state("a-2", MachineState::Aside), |it| it.unlist("a-2")];
    for change in changes {
        let mut bench = with_unregistered();
        bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
        bench.run_to(912);
        change(&mut bench);
        bench.release();
        bench.run_to(915);
        assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Needed(Keep::IdentityInDoubt)]));
    }
}

#[test]
fn the_call_counts_as_spare_only_places_that_no_ready_node_explains() {
    for (unfilled, gap_before) in [(0, 0), (2, 2)] {
        let mut bench = Bench::with_idle_node();
        bench.pool("a").reading.target += unfilled;
        bench.run_to(62);
        bench.unlist("a-1");
        bench.run_to(66);
        let record = crate::recovery::record_of(&bench.nodes["a-2"]);
        assert!(record.contains(&format!(r#""gapBefore":{gap_before},"#)), "{record}");
    }
}

#[test]
fn only_running_daemons_are_evicted_after_the_workloads() {
    let mut bench = with_thin_node();
    let daemon = replica("agent", 10).daemon().on("a-2");
    bench.add_pod("agent", &daemon);
    bench.add_pod("stopping", &daemon.clone().with(|it| it.pod.deleted_at = Some(START)));
    bench.add_pod("static", &daemon.with(|it| it.policy.role = Role::Mirror));
    bench.run_to(70);
    assert_eq!(bench.evictions(), ["web@65", "agent@65"]);
}

#[test]
fn a_machine_is_watched_for_a_late_delete_only_if_a_call_was_written_down() {
    let mut ours = with_dropped_delete(true);
    ours.run_to(100);
    let mut predecessors = with_thin_node();
    predecessors.edit_node("a-2", |node| node.taints = marked_at(62).taints);
    predecessors.run_to(40);
    for (mut bench, is_watched) in [(ours, true), (predecessors, false)] {
        assert_eq!((bench.undone().len(), bench.marks("a-2")), (1, "".into()));
        bench.unlist("a-2");
        bench.run_to(115);
        assert_eq!(!bench.told("late_delete").is_empty(), is_watched);
    }
}

#[test]
fn a_machine_that_a_listing_may_merely_omit_is_still_watched_once_its_delete_is_given_up() {
    for lists_all in [true, false] {
        let mut bench = Bench::with_idle_node();
        bench.capabilities.lists_all = lists_all;
        bench.meddle(|request| {
            let report = StepReport { committed: Some(false), ..Default::default() };
            let answers = [(Step::Commit, Err(unknown())), (Step::Observe, Ok(report))];
            answers.into_iter().find(|(step, _)| is_step(request, *step)).map(|(_, it)| Meddle::Answer(Reply::Step(it)))
        });
        bench.run_to(66);
        bench.unlist("a-2");
        bench.run_to(100);
        assert_eq!((bench.marks("a-2").is_empty(), bench.told("late_delete").is_empty()), (lists_all, lists_all));
    }
}

#[test]
fn a_delete_that_is_accepted_and_shows_no_decrement_leaves_no_place_to_fill() {
    let mut bench = listing_states(true);
    bench.answer_step(Step::Commit, Ok(StepReport::default()));
    bench.run_to(1200);
    assert_eq!(
        (bench.told("growth_failed").len(), bench.resizes().len(), bench.status().groups[0].arriving),
        (0, 0, 0)
    );
}

#[test]
fn a_late_delete_is_noticed_once_our_next_call_has_had_its_window() {
    let mut bench = with_dropped_delete(false);
    bench.run_to(95);
    bench.add_nodes("a", 1);
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(176);
    assert_eq!(bench.deletes().len(), 2);
    bench.pool("a").reading.target -= 2;
    bench.run_to(180);
    assert_eq!(bench.told("late_delete"), NONE);
    bench.run_to(215);
    assert_ne!(bench.told("late_delete"), NONE);
}

#[test]
fn a_machine_that_registers_again_owes_nothing_to_the_marks_of_its_old_node() {
    let mut bench = listing_states(true);
    bench.edit_node("a-2", |node| node.taints.push(taint("example.com/maintenance")));
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(66);
    bench.join("a", "a-2", |_| {});
    bench.run_to(70);
    bench.edit_node("a-2", |node| node.taints.push(taint("example.com/maintenance")));
    bench.run_to(100);
    assert_eq!(bench.marks("a-2"), "cordon", "a drainer has claimed the new Node since");
}

#[test]
fn a_node_that_a_restore_finds_still_cordoned_is_uncordoned_whichever_other_mark_is_missing() {
    let losses: [fn(&mut Node); 2] = [|node| node.taints.clear(), |node| node.annotations = Labels::default()];
    for loss in losses {
        let mut bench = Bench::with_idle_node();
        bench.meddle(|request| match request {
            _ if is_step(request, Step::Commit) => {
                Some(Meddle::Answer(Reply::Step(Err(CloudError::Refused("no".into())))))
            }
            _ => is_step(request, Step::Undo).then_some(Meddle::Hold),
        });
        bench.run_to(66);
        bench.edit_node("a-2", loss);
        bench.run_to(67);
        bench.release();
        bench.run_to(70);
        assert_eq!(bench.marks("a-2"), "");
    }
}

#[test]
fn nothing_is_bought_for_a_pod_that_a_returning_node_will_take_unless_its_return_is_stuck() {
    for was_cordoned_before in [false, true] {
        let mut bench = Bench::with_idle_node();
        bench.edit_node("a-2", |node| node.cordoned = was_cordoned_before);
        let refusal = || Some(Meddle::Answer(Reply::Step(Err(CloudError::Refused("no".into())))));
        bench.meddle(move |request| {
            refusal().filter(|_| is_step(request, Step::Commit) || is_step(request, Step::Undo))
        });
        bench.run_to(66);
        bench.add_pods(1, &replica("big", 4000));
        bench.run_to(120);
        assert_eq!(bench.resizes().len(), usize::from(was_cordoned_before));
        bench.run_to(140);
        assert_eq!(bench.resizes(), ["a 2->3"]);
    }
}

#[test]
fn the_pods_of_a_draining_node_keep_the_room_that_they_will_move_to() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("web", &replica("web", 1500).on("a-2"));
    bench.run_to(61);
    bench.add_pods(1, &replica("big", 3000));
    bench.run_to(63);
    assert_eq!(bench.resizes(), ["a 2->3"]);
}
