//! What the engine makes of the signals that only some clouds give: serials, rollouts, launch errors and holdups.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Phase, Stuck, Undone};

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;
use crate::recovery::{marked_at, record_of};
use crate::settling::with_dropped_delete;

fn set_serial(bench: &mut Bench, machine: &str, serial: &str) {
    bench.pool("a").reading.serials.insert(machine.into(), serial.into());
}

fn hold_up(bench: &mut Bench, holdup: Holdup) {
    bench.answer_step(Step::Observe, Ok(StepReport { exists: Some(true), holdup: Some(holdup), ..Default::default() }));
}

/// Group `a` is at its minimum of one, and that machine never joins.
fn with_unregistered() -> Bench {
    let mut bench = Bench::new([pool("a", 4).sized(1, 5)]);
    (bench.settings.grow.replace_unjoined_at_minimum, bench.capabilities.can_replace) = (true, true);
    bench.pool("a").reading.target = 1;
    bench.launch("a", MachineState::Running);
    bench
}

#[test]
fn the_delete_names_the_serial_that_was_decided_on() {
    let mut bench = Bench::with_idle_node();
    set_serial(&mut bench, "a-2", "17");
    bench.run_to(66);
    assert_eq!(bench.targets(Step::Commit)[0].serial, Some("17".into()));
}

#[test]
fn a_machine_that_is_recreated_in_mid_drain_is_not_deleted() {
    let mut bench = Bench::with_idle_node();
    set_serial(&mut bench, "a-2", "17");
    bench.run_to(62);
    set_serial(&mut bench, "a-2", "18");
    bench.run_to(70);
    assert_eq!((bench.deletes().len(), bench.undone(), bench.marks("a-2")), (0, vec![Undone::Namesake], "".into()));
}

#[test]
fn a_namesake_after_the_delete_gets_the_node_back_or_ends_the_removal() {
    for node_is_kept in [true, false] {
        let mut bench = Bench::with_idle_node();
        set_serial(&mut bench, "a-2", "17");
        bench.run_to(66);
        set_serial(&mut bench, "a-2", "18");
        bench.set_state("a-2", MachineState::Running);
        bench.pool("a").reading.target += 1;
        if !node_is_kept {
            bench.delete_node("a-2");
        }
        bench.run_to(100);
        assert_eq!((bench.phases(), bench.nodes.contains_key("a-2")), (vec![], node_is_kept));
        assert_eq!((bench.undone().len(), bench.told("removed").len()), (node_is_kept.into(), (!node_is_kept).into()));
    }
}

#[test]
fn a_namesake_with_a_node_of_its_own_is_never_fenced() {
    let mut bench = Bench::with_idle_node();
    set_serial(&mut bench, "a-2", "17");
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(66);
    set_serial(&mut bench, "a-2", "18");
    bench.join("a", "a-2", |_| {});
    bench.run_to(70);
    assert_eq!((bench.marks("a-2"), bench.told("removed").len()), ("".into(), 1));
}

#[test]
fn a_machine_that_is_set_aside_is_neither_removed_nor_awaited() {
    let mut bench = Bench::with_idle_node();
    bench.launch("a", MachineState::Aside);
    bench.run_to(62);
    bench.set_state("a-2", MachineState::Aside);
    bench.pool("a").reading.target = 1;
    bench.run_to(2000);
    assert_eq!((bench.deletes().len(), bench.resizes().len(), bench.marks("a-2")), (0, 0, "".into()));
}

#[test]
fn a_rollout_ends_a_removal_and_holds_new_ones_until_it_is_over() {
    for (mut bench, begins_at) in [(Bench::with_idle_node(), 5), (Bench::with_idle_node(), 62), (with_thin_node(), 55)]
    {
        bench.run_to(begins_at);
        bench.pool("a").reading.rollout = Some("refresh 7".into());
        bench.run_to(600);
        assert_eq!((bench.deletes().len(), bench.evictions().len(), bench.marks("a-2")), (0, 0, "".into()));
        assert_eq!(bench.kept("a-2"), Some(Keep::Rollout("refresh 7".into())));
        bench.pool("a").reading.rollout = None;
        bench.run_to(690);
        assert_eq!(bench.deletes().len(), 1);
    }
}

#[test]
fn a_rollout_holds_repair_and_not_growth() {
    let mut bench = with_unregistered();
    bench.pool("a").reading.rollout = Some("refresh 7".into());
    bench.run_to(1000);
    assert_eq!(bench.deletes(), NONE);
    assert_eq!(bench.told("repair_waits")[0], "the repair of group a waits for refresh 7");
    bench.run_to(1300);
    bench.add_pods(1, &replica("web", 4000));
    bench.run_to(1305);
    assert_eq!(bench.resizes(), ["a 1->2"]);
}

#[test]
fn a_rollout_that_begins_just_before_the_delete_of_an_unregistered_machine_stops_it() {
    let mut bench = with_unregistered();
    bench.meddle(|request| is_step(request, Step::Prepare).then_some(Meddle::Hold));
    bench.run_to(912);
    bench.pool("a").reading.rollout = Some("refresh 7".into());
    bench.release();
    bench.run_to(915);
    assert_eq!((bench.deletes().len(), bench.undone()), (0, vec![Undone::Needed(Keep::Rollout("refresh 7".into()))]));
}

#[test]
fn an_unregistered_machine_at_the_minimum_is_replaced_with_no_change_of_size() {
    let mut bench = with_unregistered();
    bench.run_to(915);
    assert_eq!(bench.targets(Step::Commit)[0].aftermath, Aftermath::Replace);
    bench.unlist("a-1");
    bench.launch("a", MachineState::Creating);
    bench.run_to(960);
    assert_eq!((bench.told("removed").len(), bench.resizes().len(), bench.pool("a").reading.target), (1, 0, 1));
}

#[test]
fn the_clouds_launch_error_moves_growth_to_another_group_at_once() {
    let mut bench = Bench::new([pool("a", 4), pool("b", 8)]);
    bench.add_pods(1, &replica("web", 4000));
    bench.run_to(5);
    bench.pool("a").reading.launch_error = Some(LaunchError { code: "NoCapacity".into(), message: "sold out".into() });
    bench.run_to(25);
    let mut resizes = bench.resizes();
    resizes.sort();
    assert_eq!(resizes, ["a 0->1", "a 1->0", "b 0->1"]);
}

#[test]
fn a_wait_that_the_cloud_intends_raises_no_alarm() {
    let mut bench = Bench::with_idle_node();
    hold_up(&mut bench, Holdup::Intended);
    bench.run_to(3600);
    assert_eq!((bench.told("removal_stuck").len(), bench.marks("a-2")), (0, DOOMED.into()));
    bench.stop_meddling();
    bench.run_to(4490);
    assert_eq!(bench.stuck(), None);
    bench.run_to(4520);
    assert_eq!(bench.stuck(), Some(Stuck::StillListed));
}

#[test]
fn a_delete_that_the_cloud_reports_failed_keeps_the_node_fenced_and_says_why() {
    let mut bench = Bench::with_idle_node();
    hold_up(&mut bench, Holdup::Failed("timed out".into()));
    bench.run_to(130);
    assert_eq!((bench.stuck(), bench.marks("a-2")), (Some(Stuck::DeleteFailed("timed out".into())), DOOMED.into()));
}

#[test]
fn a_stray_is_destroyed_by_id_only_after_our_own_delete_was_accepted() {
    let mut accepted = Bench::with_idle_node();
    accepted.run_to(66);
    let mut found = Bench::with_idle_node();
    found.set_state("a-2", MachineState::Deleting);
    found.run_to(66);
    for (mut bench, is_destroyed) in [(accepted, true), (found, false)] {
        bench.unlist("a-2");
        hold_up(&mut bench, Holdup::Stray);
        bench.run_to(200);
        assert_eq!(!bench.steps(Step::Destroy).is_empty(), is_destroyed);
        assert!(bench.steps(Step::Destroy).len() <= 16, "at most one try for each reading");
        assert_eq!((bench.stuck(), bench.marks("a-2")), (Some(Stuck::Stray), DOOMED.into()));
        assert_ne!(bench.phases(), [Phase::Cleaning]);
    }
}

#[test]
fn a_serial_in_a_mere_record_is_not_believed() {
    let mut bench = with_thin_node();
    set_serial(&mut bench, "a-2", "17");
    let record = record_of(&marked_at(70)).replace(r#""machine":"#, r#""serial":"16","machine":"#);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record));
    bench.run_to(30);
    assert_eq!(bench.targets(Step::Observe)[0].serial, Some("17".into()));
}

#[test]
fn a_stray_that_no_delete_reached_gets_its_node_back_once() {
    for detached_at in [66, 100] {
        let mut bench = with_dropped_delete(true);
        bench.run_to(detached_at);
        bench.unlist("a-2");
        bench.pool("a").reading.target -= 1;
        hold_up(&mut bench, Holdup::Stray);
        bench.run_to(200);
        let restored = bench.undone().len();
        bench.run_to(600);
        assert_eq!((bench.marks("a-2"), bench.undone().len()), ("".into(), restored));
        assert_eq!(bench.steps(Step::Destroy), NONE);
    }
}

#[test]
fn a_ready_node_that_was_detached_casts_no_doubt_on_a_listing_that_is_always_whole() {
    for lists_all in [true, false] {
        let mut bench = Bench::with_idle_node();
        bench.capabilities.lists_all = lists_all;
        bench.run_to(75);
        bench.pool("a").reading.members.clear();
        bench.run_to(120);
        assert_eq!(bench.nodes.contains_key("a-2"), !lists_all);
    }
}

#[test]
fn a_decrement_that_leaves_the_machine_running_is_reported_within_minutes() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(66);
    bench.set_state("a-2", MachineState::Running);
    bench.run_to(130);
    assert_eq!(bench.stuck(), Some(Stuck::StillListed));
}
