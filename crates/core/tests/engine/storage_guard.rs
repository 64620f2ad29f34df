//! Copies move off before the drain, and the last one is never destroyed.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Phase, StorageHold, Undone};

use crate::bench::*;
use crate::build::*;
use crate::layer::*;

fn undone_for(hold: fn(ObjectKey) -> StorageHold) -> Vec<Undone> {
    vec![hold(stored("v")).into()]
}

#[test]
fn the_only_copy_moves_off_before_the_node_is_fenced_or_drained() {
    let mut bench = Bench::with_lone_copy();
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.run_to(100);
    bench.put_copy("v", "a-1", CopyState::Building);
    bench.run_to(1000);
    assert_eq!((bench.phases(), bench.marks("a-2")), (vec![Phase::Preparing], "record".into()));
    assert_eq!((bench.record_state("a-2"), bench.evictions().len()), (CLOSED.into(), 0));

    bench.move_copy("v", "a-2", "a-1");
    bench.run_to(1010);
    assert_eq!((bench.evictions(), bench.deletes()), (vec!["web@1005".into()], vec!["a-2@1005".into()]));
}

#[test]
fn a_move_that_never_starts_or_never_ends_is_abandoned_and_never_forced() {
    for (is_building, deadline) in [(false, 360), (true, 3660)] {
        let mut bench = Bench::with_lone_copy();
        bench.run_to(61);
        if is_building {
            bench.put_copy("v", "a-1", CopyState::Building);
        }
        bench.run_to(deadline - 1);
        assert_eq!(bench.phases(), [Phase::Preparing]);
        bench.run_to(deadline + 1);
        assert_eq!(bench.undone(), [Undone::CopyLingered(stored("v"))]);
        assert_eq!((bench.record_state("a-2"), bench.marks("a-2"), bench.deletes().len()), (OPEN.into(), "".into(), 0));
    }
}

#[test]
fn a_rebuild_that_outlasts_the_timeout_gets_longer_each_time_up_to_a_limit() {
    let mut bench = Bench::with_lone_copy();
    (bench.settings.drain.max_copy_move_time, bench.settings.shrink.delay_after_failure) = (secs(100), secs(10));
    bench.put_copy("v", "a-1", CopyState::Building);
    let mut spent = [0; 4];
    for second in (0..2000).step_by(10) {
        bench.run_to(second);
        if let Some(spent) = spent.get_mut(bench.undone().len()).filter(|_| bench.phases() == [Phase::Preparing]) {
            *spent += 10;
        }
    }
    assert_eq!(spent, [100, 200, 400, 400]);
}

#[test]
fn a_move_ends_early_once_it_is_hopeless_or_the_node_is_needed() {
    let mut bench = Bench::with_lone_copy();
    bench.run_to(61);
    bench.edit_record("a-1", |record| record.open = false);
    bench.run_to(100);
    assert_eq!(bench.undone(), undone_for(StorageHold::NowhereToRebuild));

    let mut bench = Bench::with_lone_copy();
    bench.run_to(61);
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.run_to(70);
    assert_eq!(bench.undone(), [Undone::PodArrived(key("web"))]);
}

#[test]
fn a_node_that_dies_before_its_only_copy_has_moved_is_restored() {
    let mut bench = Bench::with_lone_copy();
    bench.run_to(61);
    bench.kill_node("a-2");
    bench.run_to(600);
    assert_eq!((bench.undone(), bench.deletes().len()), (undone_for(StorageHold::LastCopy), 0));
}

#[test]
fn the_server_is_asked_just_before_the_delete_whatever_the_watches_show() {
    for (nodes, hold) in
        [(&["a-2"][..], StorageHold::LastCopy as fn(_) -> _), (&["a-1", "a-2"][..], StorageHold::CopyRemains)]
    {
        let mut bench = Bench::with_storage();
        bench.run_to(64);
        bench.unseen(|it| it.add_volume("v", nodes, |_| {}));
        bench.run_to(70);
        assert_eq!((bench.undone(), bench.deletes().len()), (undone_for(hold), 0));
    }
}

#[test]
fn no_delete_is_sent_while_the_server_does_not_answer_for_the_layer() {
    let mut bench = Bench::with_storage();
    bench.answer_api(|request| *request == ClusterRequest::Storage(StorageRequest::Survey), failure());
    bench.run_to(400);
    assert_eq!(bench.undone(), [Undone::NotSent("the storage layer cannot be read: connection reset".into())]);
    assert_eq!(bench.deletes(), NONE);
}

#[test]
fn a_dead_node_goes_only_if_a_twin_is_sound_at_the_last_moment() {
    let spoilers: [fn(&mut Bench); 10] = [
        |_| {},
        |it| it.put_copy("v", "a-1", CopyState::Stale),
        |it| it.put_copy("v", "a-1", CopyState::Building),
        |it| it.edit_record("a-1", |record| record.ready = false),
        |it| it.edit_record("a-1", |record| record.sound_disks.clear()),
        |it| it.edit_record("a-1", |record| record.sound_disks = vec!["another".into()]),
        |it| it.edit_record("a-1", |record| (record.open, record.evacuating) = (false, true)),
        |it| it.edit_node("a-1", |node| node.conditions.ready = false),
        |it| it.edit_node("a-1", |node| node.cordoned = true),
        |it| it.edit_node("a-1", |node| node.taints.push(taint(marks::LEAVING_TAINT))),
    ];
    for (at, spoil) in spoilers.into_iter().enumerate() {
        let mut bench = Bench::with_storage();
        bench.add_volume("v", &["a-1", "a-2"], |_| {});
        bench.put_copy("v", "a-2", CopyState::Stale);
        bench.kill_node("a-2");
        bench.run_to(64);
        bench.unseen(spoil);
        bench.run_to(70);
        let expected = if at == 0 { (1, Vec::new()) } else { (0, undone_for(StorageHold::LastCopy)) };
        assert_eq!((bench.deletes().len(), bench.undone()), expected, "case {at}");
    }
}

#[test]
fn a_dead_node_with_the_last_copy_calls_for_a_person() {
    let mut bench = Bench::with_lone_copy();
    bench.kill_node("a-2");
    bench.run_to(100);
    let expected = "node a-2 stays although it is not ready: it may hold the last copy of volume v";
    assert_eq!(bench.told("kept_for_storage"), [expected]);
}

#[test]
fn a_machine_whose_node_was_deleted_stays_while_it_may_hold_a_last_copy() {
    let mut bench = Bench::with_lone_copy();
    bench.settings.group_defaults.max_provision_time = secs(60);
    bench.delete_node("a-2");
    bench.run_to(200);
    assert_eq!((bench.deletes().len(), bench.told("kept_for_storage").len()), (0, 1));

    bench.put_copy("v", "a-1", CopyState::Healthy);
    bench.unseen(|it| it.put_copy("v", "a-1", CopyState::Stale));
    bench.run_to(220);
    assert_eq!((bench.undone(), bench.deletes().len()), (undone_for(StorageHold::LastCopy), 0));

    bench.put_copy("v", "a-1", CopyState::Healthy);
    bench.run_to(500);
    assert_eq!(bench.deletes().len(), 1);
}

#[test]
fn a_stray_is_not_destroyed_by_id_once_its_copy_is_the_last() {
    let mut bench = Bench::with_storage();
    bench.add_volume("v", &["a-1", "a-2"], |_| {});
    bench.kill_node("a-2");
    bench.run_to(66);
    bench.put_copy("v", "a-1", CopyState::Stale);
    bench.unlist("a-2");
    let stray = StepReport { exists: Some(true), holdup: Some(Holdup::Stray), ..StepReport::default() };
    bench.answer_step(Step::Observe, Ok(stray));
    bench.run_to(200);
    assert_eq!((bench.steps(Step::Destroy).len(), bench.told("kept_for_storage").len()), (0, 1));

    bench.put_copy("v", "a-1", CopyState::Healthy);
    bench.run_to(230);
    assert!(!bench.steps(Step::Destroy).is_empty());
}

fn bench_with_agent() -> Bench {
    let mut bench = Bench::with_storage();
    bench.set_rule(StorageRule::ExpectsAutoscaler(true));
    add_agent(&mut bench, SafeToEvict::Yes);
    bench
}

fn refuse_evictions(bench: &mut Bench) {
    let refusal = Reply::Done(Err(ApiError::BudgetSpent("spent".into())));
    bench.answer_api(|request| matches!(request, ClusterRequest::Evict { .. }), refusal);
}

#[test]
fn the_layers_budget_is_never_bypassed() {
    let mut bench = bench_with_agent();
    refuse_evictions(&mut bench);
    bench.run_to(200);
    let refused = Undone::EvictionRefused { pod: key("agent"), budget: Some(key("agent")), error: "spent".into() };
    assert_eq!((bench.undone(), bench.deletes().len(), bench.record_state("a-2")), (vec![refused], 0, OPEN.into()));
}

#[test]
fn the_agent_goes_last_from_a_node_that_is_cordoned_whatever_the_flag_says() {
    let mut bench = bench_with_agent();
    bench.settings.drain.cordon = false;
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.run_to(62);
    bench.add_volume("v", &["a-1"], |volume| volume.attached_to = Some("a-2".into()));
    bench.run_to(100);
    assert_eq!((bench.marks("a-2"), bench.evictions()), (DRAINING.into(), vec!["web@65".into()]));

    bench.add_volume("v", &["a-1"], |_| {});
    bench.run_to(110);
    assert_eq!((&bench.evictions()[1..], bench.deletes()), (&["agent@100".into()][..], vec!["a-2@100".into()]));
}

#[test]
fn a_removal_that_relies_on_the_layer_is_undone_when_that_is_lost_from_sight() {
    let mut bench = bench_with_agent();
    bench.run_to(62);
    bench.observe(Kind::VolumeCopy, Change::Denied("list".into()));
    bench.run_to(130);
    assert_eq!((bench.marks("a-2"), bench.deletes().len(), bench.stuck().is_some()), ("".into(), 0, true));

    bench.observe(Kind::VolumeCopy, Change::Synced);
    bench.run_to(131);
    assert_eq!((bench.undone(), bench.record_state("a-2")), (vec![StorageHold::Unreadable.into()], OPEN.into()));
}

#[test]
fn a_move_holds_no_drain_slot_and_waits_for_one() {
    let mut bench = Bench::with_lone_copy();
    bench.slow_pods = true;
    bench.add_nodes("a", 1);
    bench.add_pod("web", &replica("web", 100).on("a-2"));
    bench.add_pod("slow", &replica("slow", 200).on("a-3"));
    bench.run_to(80);
    bench.move_copy("v", "a-2", "a-1");
    bench.run_to(90);
    assert_eq!(bench.phases(), [Phase::Preparing, Phase::Draining]);

    bench.delete_pod("slow");
    bench.run_to(100);
    assert_eq!(bench.evictions().len(), 2);
}

#[test]
fn while_the_layer_may_not_be_read_dead_nodes_and_machines_with_no_node_stay() {
    let losses: [fn(&mut Bench); 4] = [
        |it| it.kill_node("a-2"),
        |it| it.delete_node("a-2"),
        |it| {
            (it.settings.shrink.enabled, it.settings.reap.unknown, it.capabilities.can_replace) = (false, true, true);
            it.kill("a-2");
        },
        |it| {
            it.run_to(62);
            it.kill_node("a-2");
        },
    ];
    for (at, lose) in losses.into_iter().enumerate() {
        let mut bench = Bench::with_lone_copy();
        bench.settings.group_defaults.max_provision_time = secs(60);
        bench.storage_view = Change::Denied("list".into());
        lose(&mut bench);
        bench.run_to(3000);
        assert_eq!(bench.deletes(), NONE, "case {at}");
    }
}

#[test]
fn while_the_layer_may_not_be_read_a_live_node_of_it_goes_only_past_its_agent() {
    for has_agent in [false, true] {
        let mut bench = Bench::with_storage();
        bench.storage_view = Change::Denied("list".into());
        let drivers = r#"{"driver.longhorn.io":"a-2"}"#;
        bench.edit_node("a-2", |node| node.annotations.insert("csi.volume.kubernetes.io/nodeid", drivers));
        if has_agent {
            add_agent(&mut bench, SafeToEvict::Yes);
            bench.remove(Kind::PodDisruptionBudget, key("agent"));
        }
        bench.run_to(200);
        assert_eq!((bench.evictions().len(), bench.deletes().len()), (has_agent.into(), has_agent.into()));
    }
}

#[test]
fn a_dead_machine_keeps_a_base_image_until_another_node_has_all_of_it() {
    let losses: [fn(&mut Bench); 2] = [|it| it.kill_node("a-2"), |it| it.delete_node("a-2")];
    let remedies: [fn(&mut Bench); 2] =
        [|it| it.put_image(&[], &["a-1"]), |it| it.remove(Kind::BaseImage, stored("i"))];
    for (lose, mend) in losses.into_iter().flat_map(|lose| remedies.map(|mend| (lose, mend))) {
        let mut bench = Bench::with_storage();
        bench.settings.group_defaults.max_provision_time = secs(60);
        bench.put_image(&["a-1", "a-2"], &["a-2"]);
        lose(&mut bench);
        bench.run_to(200);
        assert!(bench.told("kept_for_storage")[0].ends_with("the last copy of backing image i"));
        assert_eq!(bench.deletes(), NONE);
        mend(&mut bench);
        bench.run_to(600);
        assert_eq!(bench.reaped(), ["a-2"]);
    }
}

#[test]
fn the_only_copy_of_a_base_image_moves_off_a_live_node_first() {
    let mut bench = Bench::with_storage();
    bench.put_image(&["a-2"], &["a-2"]);
    bench.run_to(100);
    bench.put_image(&["a-1"], &["a-2"]);
    bench.run_to(1000);
    assert_eq!((bench.phases(), bench.record_state("a-2")), (vec![Phase::Preparing], CLOSED.into()));
    bench.put_image(&[], &["a-1"]);
    bench.run_to(1010);
    assert_eq!(bench.deletes(), ["a-2@1005"]);
}

#[test]
fn a_twin_of_a_base_image_must_be_whole_at_the_last_moment() {
    let mut bench = Bench::with_storage();
    bench.put_image(&["a-1", "a-2"], &["a-1", "a-2"]);
    bench.run_to(64);
    bench.unseen(|it| it.put_image(&[], &["a-2"]));
    bench.run_to(70);
    assert_eq!((bench.undone(), bench.deletes().len()), (vec![StorageHold::LastImage(stored("i")).into()], 0));
}

#[test]
fn a_base_image_is_guarded_where_only_its_own_status_tells_of_its_disks() {
    let mut bench = Bench::with_storage();
    let place = |bench: &mut Bench, disks: &[&str]| {
        let disks = Vec::from_iter(disks.iter().map(|disk| Text::from(*disk)));
        bench.put(
            Kind::BaseImage,
            stored("i"),
            Object::BaseImage(BaseImage { placed_on: disks.clone(), whole_on: disks }),
        );
    };
    for node in ["a-1", "a-2"] {
        bench
            .edit_record(node, |record| (record.disk_ids, record.sound_disks) = (vec![node.into()], vec![node.into()]));
    }
    place(&mut bench, &["a-2"]);
    bench.kill_node("a-2");
    bench.run_to(200);
    assert_eq!(bench.deletes(), NONE);
    place(&mut bench, &["a-1", "a-2"]);
    bench.run_to(600);
    assert_eq!(bench.reaped(), ["a-2"]);
}

#[test]
fn a_move_is_not_judged_by_a_watch_that_is_behind_and_waits_two_minutes_for_it() {
    for (catches_up_at, undone) in [(150, vec![]), (220, vec![StorageHold::Behind.into()])] {
        let mut bench = Bench::with_lone_copy();
        bench.run_to(72);
        bench.edit_record("a-1", |record| record.open = false);
        bench.observe(Kind::StorageNode, Change::Lost);
        bench.run_to(catches_up_at);
        bench.edit_record("a-1", |record| record.open = true);
        bench.observe(Kind::StorageNode, Change::Synced);
        bench.run_to(240);
        assert_eq!(bench.undone(), undone);
    }
}

#[test]
fn a_base_image_that_never_starts_to_move_is_given_up_after_five_minutes() {
    let mut bench = Bench::with_storage();
    bench.put_image(&["a-2"], &["a-2"]);
    bench.run_to(370);
    assert_eq!(bench.undone(), [StorageHold::LastImage(stored("i")).into()]);
}

#[test]
fn while_the_layer_may_not_be_read_a_stray_that_was_alive_at_its_delete_is_still_destroyed() {
    let mut bench = Bench::with_idle_node();
    bench.storage_view = Change::Denied("list".into());
    bench.run_to(66);
    bench.silence("a-2", 0);
    bench.unlist("a-2");
    let stray = StepReport { exists: Some(true), holdup: Some(Holdup::Stray), ..StepReport::default() };
    bench.answer_step(Step::Observe, Ok(stray));
    bench.run_to(200);
    assert!(!bench.steps(Step::Destroy).is_empty());
}
