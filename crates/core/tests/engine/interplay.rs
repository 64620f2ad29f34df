//! A removal among other things in flight: slow calls, other removals and the provider's own marks.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Phase, Undone};

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;
use crate::settling::{listing_states, with_dropped_delete};

fn hold_step(bench: &mut Bench, step: Step) {
    bench.meddle(move |request| is_step(request, step).then_some(Meddle::Hold));
}

fn hold_api(bench: &mut Bench, test: fn(&ClusterRequest) -> bool) {
    bench.meddle(move |request| matches!(request, Request::Cluster(it) if test(it)).then_some(Meddle::Hold));
}

#[test]
fn each_change_of_phase_is_told_once_and_each_removal_has_its_own_id() {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.run_to(75);
    bench.unlist("a-2");
    bench.run_to(90);
    let phases =
        bench.told("removal_advanced").into_iter().filter_map(|told| Some(told.split_once("a-2 is ")?.1.to_owned()));
    assert_eq!(phases.collect::<Vec<_>>(), ["draining", "sending", "terminating", "cleaning"]);
    let targets = bench.targets(Step::Commit);
    assert!(targets[0].id != targets[1].id && !targets[0].launch_failed);
}

#[test]
fn a_drain_stands_still_while_the_cluster_is_out_of_sight() {
    let mut bench = with_thin_node();
    bench.run_to(62);
    bench.observe(Kind::Pod, Change::Lost);
    bench.observe(Kind::PodDisruptionBudget, Change::Lost);
    bench.run_to(90);
    bench.observe(Kind::Pod, Change::Synced);
    bench.run_to(100);
    bench.observe(Kind::PodDisruptionBudget, Change::Synced);
    bench.run_to(110);
    assert_eq!(bench.evictions(), ["web@100"]);
}

#[test]
fn the_answer_to_a_delete_is_heard_out_of_sight_and_after_the_listing_has_shown_it() {
    let meanwhile: [fn(&mut Bench); 2] =
        [|bench| bench.observe(Kind::Pod, Change::Lost), |bench| bench.set_state("a-2", MachineState::Deleting)];
    for happen in meanwhile {
        let mut bench = Bench::with_idle_node();
        hold_step(&mut bench, Step::Commit);
        bench.run_to(66);
        happen(&mut bench);
        bench.run_to(72);
        bench.release();
        bench.run_to(73);
        assert_eq!((bench.phases(), bench.told("delete_accepted").len()), (vec![Phase::Terminating], 1));
    }
}

#[test]
fn no_resize_is_sent_while_a_delete_is_on_its_way() {
    let mut bench = Bench::with_idle_node();
    hold_step(&mut bench, Step::Commit);
    bench.run_to(66);
    bench.add_pods(1, &replica("web", 4000));
    bench.run_to(69);
    assert_eq!(bench.resizes(), NONE);
    bench.release();
    bench.run_to(72);
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn no_delete_is_sent_while_a_resize_is_on_its_way() {
    let mut bench = Bench::with_idle_node();
    bench.meddle(|request| matches!(request, Request::Cloud(CloudRequest::Resize { .. })).then_some(Meddle::Hold));
    bench.run_to(62);
    bench.add_pods(1, &replica("web", 4000));
    bench.run_to(69);
    assert_eq!(bench.deletes(), NONE);
    bench.release();
    bench.run_to(72);
    assert_eq!(bench.deletes().len(), 1);
}

#[test]
fn a_node_that_is_draining_counts_against_the_minimum_and_takes_a_slot() {
    for (min, max_removals, keep) in [(2, 10, Keep::GroupMinimum), (0, 1, Keep::Parallelism)] {
        let mut bench = with_thin_node();
        (bench.pool("a").spec.min, bench.settings.shrink.max_removals, bench.slow_pods) = (min, max_removals, true);
        bench.add_nodes("a", 1);
        bench.add_pod("job", &replica("job", 3000).on("a-3"));
        bench.run_to(66);
        bench.delete_pod("job");
        bench.run_to(200);
        assert_eq!(bench.kept("a-3"), Some(keep));
    }
}

#[test]
fn a_slow_delete_takes_a_slot_and_an_empty_node_takes_no_drain_slot() {
    let mut bench = Bench::with_idle_node();
    bench.settings.shrink.max_removals = 1;
    bench.pools.insert("b".into(), pool("b", 4));
    bench.add_nodes("b", 1);
    hold_step(&mut bench, Step::Commit);
    bench.run_to(75);
    assert_eq!(bench.kept("b-1"), Some(Keep::Parallelism));

    let mut bench = Bench::with_idle_node();
    bench.settings.drain.delay_after_taint = secs(60);
    bench.add_nodes("a", 1);
    bench.add_pod("web", &replica("web", 100).on("a-3"));
    bench.add_pod("job", &replica("job", 3000).on("a-3"));
    bench.run_to(15);
    bench.delete_pod("job");
    bench.run_to(85);
    assert_eq!(bench.phases(), [Phase::Draining; 2]);
}

#[test]
fn pods_are_not_listed_again_until_every_eviction_is_answered() {
    let mut bench = with_thin_node();
    hold_api(&mut bench, |request| matches!(request, ClusterRequest::Evict { .. }));
    bench.run_to(90);
    bench.release();
    bench.run_to(95);
    assert_eq!((bench.evictions().len(), bench.told("evicted").len(), bench.deletes().len()), (1, 1, 1));
}

#[test]
fn a_pod_that_only_looks_overdue_gets_its_grace_by_our_own_clock() {
    let overdue = |replica: Replica| replica.on("a-2").with(|it| it.pod.deleted_at = Some(Timestamp(0)));
    for (pod, delete) in [(overdue(replica("web", 100)), "a-2@95"), (overdue(replica("agent", 100).daemon()), "a-2@65")]
    {
        let mut bench = Bench::with_idle_node();
        bench.add_pod("old", &pod);
        bench.run_to(100);
        assert_eq!(bench.deletes(), [delete]);
    }
}

#[test]
fn a_removal_is_not_over_while_its_fence_may_still_land() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(59);
    hold_api(&mut bench, |request| matches!(request, ClusterRequest::UpdateNode { .. }));
    bench.run_to(200);
    assert_eq!(bench.phases(), [Phase::Restoring]);
    bench.release();
    bench.run_to(201);
    assert_eq!((bench.marks("a-2"), bench.undone().len()), ("".into(), 1));
}

#[test]
fn a_node_that_changed_ahead_of_the_watch_is_written_again_at_once() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(59);
    bench.nodes.get_mut("a-2").unwrap().revision = Revision(1000);
    bench.run_to(60);
    assert_eq!(bench.nodes["a-2"].annotations.iter().count(), 1);
}

#[test]
fn an_unsent_removal_of_a_machine_with_no_node_is_decided_afresh() {
    let mut bench = Bench::new([pool("a", 4)]);
    bench.pool("a").reading.target = 1;
    bench.launch("a", MachineState::Running);
    hold_step(&mut bench, Step::Prepare);
    bench.run_to(912);
    bench.crash();
    bench.stop_meddling();
    bench.run_to(925);
    assert_eq!((bench.undone(), bench.deletes().len()), (vec![Undone::Unvouched], 1));
}

/// `a-2`'s delete was given up at 85 s, and `ID-3` is sent its own at 175 s.
fn with_second_delete(id: &str) -> Bench {
    let mut bench = with_dropped_delete(false);
    bench.pools.insert("b".into(), Pool { launched: 2, ..pool("b", 4) });
    bench.run_to(95);
    bench.add_nodes(id, 1);
    bench
}

#[test]
fn our_own_call_in_the_same_group_is_not_taken_for_a_late_landing() {
    let mut bench = with_second_delete("a");
    bench.lose_delete_replies();
    bench.run_to(194);
    assert_eq!((bench.deletes().len(), bench.told("late_delete").len()), (2, 0));

    let mut bench = with_second_delete("a");
    hold_step(&mut bench, Step::Commit);
    bench.run_to(176);
    bench.pool("a").reading.target -= 1;
    bench.run_to(194);
    assert_eq!(bench.told("late_delete"), NONE);
}

#[test]
fn a_decrement_that_either_of_two_calls_could_explain_fences_both_nodes() {
    let mut bench = with_second_delete("a");
    bench.lose_delete_replies();
    bench.run_to(201);
    assert_eq!((bench.marks("a-2"), bench.phases()), (DOOMED.into(), vec![Phase::Sending; 2]));
}

#[test]
fn a_call_in_another_group_hides_no_late_landing() {
    let mut bench = with_second_delete("b");
    bench.lose_delete_replies();
    bench.run_to(176);
    bench.pool("a").reading.target -= 1;
    bench.run_to(181);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn a_late_landing_overtakes_a_new_drain_of_the_same_node() {
    let mut bench = with_dropped_delete(false);
    bench.run_to(331);
    assert_eq!(bench.marks("a-2"), DRAINING);
    bench.pool("a").reading.target -= 1;
    bench.run_to(336);
    assert_eq!((bench.marks("a-2"), bench.deletes().len()), (DOOMED.into(), 1));
}

#[test]
fn a_machine_that_registers_again_keeps_a_cordon_that_it_came_with() {
    let mut bench = listing_states(true);
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(66);
    bench.join("a", "a-2", |node| node.cordoned = true);
    bench.run_to(70);
    assert_eq!(bench.marks("a-2"), DOOMED);
    bench.run_to(100);
    assert_eq!((bench.marks("a-2"), bench.steps(Step::Undo).len()), ("cordon".into(), 1));
}

#[test]
fn a_providers_mark_that_may_still_land_is_withdrawn_only_after_the_window() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.leaves_no_marks = false;
    bench.answer_step(Step::Prepare, Err(unknown()));
    bench.run_to(66);
    bench.stop_meddling();
    bench.run_to(100);
    assert_eq!((bench.steps(Step::Undo), bench.deletes()), (vec!["a-2@85".into()], vec!["a-2@85".into()]));
}

#[test]
fn a_group_waits_until_its_controller_has_picked_the_marked_machine() {
    let mut bench = listing_states(false);
    bench.capabilities.leaves_no_marks = false;
    bench.add_nodes("a", 1);
    bench.run_to(72);
    assert_eq!(bench.deletes().len(), 1);
    bench.set_state("a-2", MachineState::Deleting);
    bench.run_to(75);
    assert_eq!(bench.deletes().len(), 2);
}

#[test]
fn a_restart_does_not_put_off_the_alarm_about_a_slow_delete() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(900);
    bench.crash();
    bench.run_to(964);
    assert_eq!(bench.stuck(), None);
    bench.run_to(965);
    assert!(bench.stuck().is_some());
}

#[test]
fn a_volume_that_the_watch_had_not_shown_holds_the_delete() {
    for (detaches, delete) in [(true, "a-2@100"), (false, "a-2@245")] {
        let mut bench = Bench::with_idle_node();
        hold_step(&mut bench, Step::Prepare);
        bench.run_to(66);
        bench.edit_node("a-2", |node| node.attached_volumes = vec!["kubernetes.io/csi/csi^disk-1".into()]);
        bench.release();
        bench.run_to(100);
        bench.edit_node("a-2", |node| node.attached_volumes.retain(|_| !detaches));
        bench.run_to(250);
        assert_eq!(bench.deletes(), [delete]);
        assert_eq!(bench.told("volume_still_attached").len(), usize::from(!detaches));
    }
}

#[test]
fn a_cordon_that_follows_our_reopening_before_its_answer_stays() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(62);
    hold_api(&mut bench, |request| matches!(request, ClusterRequest::UpdateNode { .. }));
    bench.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"));
    bench.run_to(63);
    bench.edit_node("a-2", |node| {
        node.taints.clear();
        node.annotations.retain(|key| key != marks::REMOVAL_RECORD);
    });
    bench.release();
    bench.run_to(70);
    assert_eq!((bench.marks("a-2"), bench.phases()), ("cordon".into(), vec![]));
}

#[test]
fn a_delete_that_changed_nothing_does_not_pass_a_dying_machine_off_as_a_new_one() {
    let mut bench = listing_states(false);
    bench.answer_step(Step::Commit, Ok(StepReport::default()));
    bench.run_to(66);
    bench.stop_meddling();
    bench.add_nodes("a", 1);
    bench.run_to(200);
    assert_eq!(bench.deletes().len(), 2);
    bench.join("a", "a-3", |_| {});
    bench.run_to(205);
    assert_eq!(bench.marks("a-3"), DOOMED);
}

#[test]
fn a_later_decrement_does_not_pass_for_that_of_a_delete_that_changed_nothing() {
    let mut bench = listing_states(false);
    bench.add_nodes("a", 1);
    bench.answer_step(Step::Commit, Ok(StepReport::default()));
    bench.run_to(66);
    bench.stop_meddling();
    bench.run_to(100);
    bench.unlist("a-3");
    bench.run_to(120);
    bench.unlist("a-2");
    bench.run_to(300);
    assert_eq!((bench.deletes().len(), bench.marks("a-2")), (2, DOOMED.into()));
}
