//! A node's storage record ends gone, or as it was.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Phase, StorageHold, Stuck, Undone};

use crate::bench::*;
use crate::layer::*;

fn protect(bench: &mut Bench) {
    bench.edit_node("a-2", |node| node.annotations.insert(marks::SCALE_DOWN_DISABLED, "true"));
}

fn crash_and_lose_ledger(bench: &mut Bench) {
    bench.crash();
    bench.ledger = StoredLedger::default();
}

#[test]
fn abandoning_restores_exactly_what_was_changed_whatever_is_forgotten() {
    let amnesias: [fn(&mut Bench); 4] = [
        |_| {},
        Bench::crash,
        crash_and_lose_ledger,
        |it| {
            crash_and_lose_ledger(it);
            it.edit_node("a-2", |node| node.annotations.retain(|_| false));
        },
    ];
    for (open, evacuating, before) in [(true, false, OPEN), (false, false, ""), (false, true, "evacuating")] {
        for forget in amnesias {
            let mut bench = Bench::with_lone_copy();
            bench.edit_record("a-2", |record| (record.open, record.evacuating) = (open, evacuating));
            bench.meddle(|request| is_record_write(request).then(|| Meddle::Mislead(failure())));
            bench.run_to(70);
            assert_eq!(bench.record_state("a-2"), CLOSED);
            forget(&mut bench);
            protect(&mut bench);
            bench.run_to(90);
            assert_eq!((bench.record_state("a-2"), bench.marks("a-2")), (before.into(), "".into()));
        }
    }
}

#[test]
fn a_move_goes_on_across_a_restart() {
    let mut bench = Bench::with_lone_copy();
    bench.run_to(70);
    bench.crash();
    bench.run_to(100);
    assert_eq!((bench.phases(), bench.storage_writes()), (vec![Phase::Preparing], 1));
    bench.move_copy("v", "a-2", "a-1");
    bench.run_to(110);
    assert_eq!(bench.deletes(), ["a-2@105"]);
}

#[test]
fn a_write_that_neither_its_reply_nor_the_watch_shows_is_undone_all_the_same() {
    let mut bench = Bench::with_lone_copy();
    bench.fail_record_writes();
    bench.run_to(60);
    let sent = bench.requests.iter().find_map(|(_, request)| as_storage(request).filter(|_| request.is_write()));
    let sent = sent.cloned().unwrap();
    bench.unseen(|it| drop(it.serve_storage(sent)));
    bench.stop_meddling();
    protect(&mut bench);
    bench.run_to(70);
    assert_eq!((bench.undone(), bench.record_state("a-2")), (vec![Undone::Needed(Keep::Annotated)], OPEN.into()));
}

#[test]
fn a_person_who_calls_off_the_move_is_obeyed() {
    let mut bench = Bench::with_lone_copy();
    bench.run_to(70);
    bench.edit_record("a-2", |record| record.evacuating = false);
    bench.run_to(80);
    assert_eq!((bench.undone(), bench.record_state("a-2")), (vec![Undone::MoveCancelled], OPEN.into()));
}

#[test]
fn another_installations_mark_is_left_alone() {
    let mut bench = Bench::with_storage();
    let mark = r#"{"version":1,"owner":"other/lease","wasOpen":true,"wasEvacuating":false}"#;
    bench.edit_record("a-2", |record| (record.open, record.evacuating, record.mark) = (false, true, Some(mark.into())));
    bench.run_to(200);
    assert_eq!((bench.kept("a-2"), bench.storage_writes()), (Some(Keep::Storage(StorageHold::Claimed)), 0));
}

#[test]
fn a_record_that_cannot_be_closed_keeps_the_node_in_service() {
    let mut bench = Bench::with_lone_copy();
    bench.fail_record_writes();
    bench.run_to(190);
    bench.stop_meddling();
    bench.run_to(230);
    assert_eq!(bench.undone(), [Undone::ApiFailed("connection reset".into())]);
}

#[test]
fn a_record_that_cannot_be_restored_is_reported_and_does_not_keep_the_node_fenced() {
    let mut bench = Bench::with_storage();
    bench.run_to(62);
    bench.fail_record_writes();
    protect(&mut bench);
    bench.run_to(130);
    assert_eq!((bench.marks("a-2"), bench.stuck()), ("".into(), Some(Stuck::StorageRecord("connection reset".into()))));
}

/// `a-10` of eleven is dead and has a spare copy. Its delete has been accepted.
fn bench_with_doomed_tenth() -> Bench {
    let mut bench = Bench::new([crate::build::pool("a", 4).sized(10, 11)]);
    bench.add_nodes("a", 11);
    bench.install_storage();
    bench.add_volume("v", &["a-1", "a-10"], |_| {});
    bench.kill_node("a-10");
    bench.run_to(70);
    assert_eq!(bench.deletes(), ["a-10@65"]);
    bench
}

#[test]
fn the_record_goes_by_exact_name_after_its_spare_copies_even_across_a_restart() {
    let mut bench = bench_with_doomed_tenth();
    let untouched = bench.record("a-1");
    bench.crash();
    bench.unlist("a-10");
    bench.delete_node("a-10");
    bench.run_to(200);
    assert_eq!((bench.record_state("a-10"), bench.has_copy("v", "a-10")), ("gone".into(), false));
    assert_eq!((bench.record("a-1"), bench.has_copy("v", "a-1")), (untouched, true));
    assert_eq!(bench.told("removed"), ["node a-10 is gone"]);
}

#[test]
fn a_record_with_the_name_and_another_uid_is_untouched() {
    let mut bench = bench_with_doomed_tenth();
    bench.add_record("a-10");
    let namesake = bench.record("a-10");
    bench.unlist("a-10");
    bench.run_to(200);
    assert_eq!((bench.record("a-10"), bench.has_copy("v", "a-10")), (namesake, true));
    assert_eq!(bench.told("removed"), ["node a-10 is gone"]);
}

#[test]
fn a_record_that_a_new_node_inherits_is_opened_for_it() {
    let mut bench = bench_with_doomed_tenth();
    bench.unlist("a-10");
    bench.delete_node("a-10");
    bench.unseen(|it| it.join("a", "a-10", |_| {}));
    bench.run_to(200);
    assert_eq!((bench.record_state("a-10"), bench.told("removed").len()), (OPEN.into(), 1));
}

#[test]
fn a_copy_that_has_become_the_last_stays_with_its_record_and_that_is_said() {
    let mut bench = bench_with_doomed_tenth();
    bench.unseen(|it| it.put_copy("v", "a-1", CopyState::Stale));
    bench.unlist("a-10");
    bench.run_to(200);
    assert_eq!((bench.record_state("a-10"), bench.has_copy("v", "a-10")), (OPEN.into(), true));
    let expected = "the storage record of node a-10 is left: it may hold the last copy of volume v";
    assert_eq!((bench.told("storage_record_left"), bench.phases()), (vec![expected.into()], Vec::new()));
}

#[test]
fn the_record_of_a_machine_that_someone_else_destroys_is_closed_and_deleted() {
    let mut bench = Bench::with_storage();
    bench.set_state("a-2", MachineState::Deleting);
    bench.pool("a").reading.target = 1;
    bench.run_to(10);
    bench.unlist("a-2");
    bench.run_to(100);
    assert_eq!((bench.record_state("a-2"), bench.deletes().len()), ("gone".into(), 0));
}

#[test]
fn an_empty_record_of_ours_goes_even_if_its_removal_is_forgotten() {
    let mut bench = Bench::with_storage();
    bench.run_to(70);
    crash_and_lose_ledger(&mut bench);
    bench.unlist("a-2");
    bench.delete_node("a-2");
    bench.run_to(90);
    assert_eq!(bench.record_state("a-2"), "gone");
}

#[test]
fn a_record_that_another_installation_has_closed_is_neither_used_nor_reopened() {
    let mut bench = Bench::with_lone_copy();
    bench.run_to(62);
    let theirs = bench.record("a-2").unwrap().mark.unwrap().replace("kube-system/lease", "other/lease");
    bench.edit_record("a-2", |record| record.mark = Some(theirs.into()));
    bench.run_to(80);
    assert_eq!((bench.undone().len(), bench.record_state("a-2")), (1, CLOSED.into()));
}

#[test]
fn each_copy_that_leaves_gives_the_layer_more_time() {
    let mut bench = Bench::with_lone_copy();
    bench.add_volume("w", &["a-2"], |_| {});
    bench.run_to(300);
    bench.move_copy("v", "a-2", "a-1");
    bench.run_to(550);
    assert_eq!(bench.undone(), []);
    bench.run_to(620);
    assert_eq!(bench.undone().len(), 1);
}

#[test]
fn a_moment_with_no_place_for_a_copy_does_not_end_its_move() {
    let mut bench = Bench::with_lone_copy();
    for (second, is_open) in [(70, false), (90, true)] {
        bench.run_to(second);
        bench.edit_record("a-1", |record| record.open = is_open);
    }
    bench.run_to(150);
    assert_eq!(bench.undone(), []);
}

#[test]
fn a_failed_launch_is_cleared_while_a_layer_that_is_required_cannot_be_seen() {
    let mut bench = Bench::with_idle_node();
    bench.settings.shrink.storage = ebbtide_core::settings::StorageMode::Required;
    bench.pool("a").reading.target += 1;
    bench.launch("a", MachineState::Failed(LaunchError { code: "quota".into(), message: "over".into() }));
    bench.run_to(100);
    assert_eq!(bench.reaped(), ["a-3"]);
}

#[test]
fn a_copy_is_not_deleted_again_before_the_first_call_has_returned() {
    let is_delete = |request: &Request| matches!(as_storage(request), Some(StorageRequest::DeleteCopy(_)));
    let mut bench = bench_with_doomed_tenth();
    bench.meddle(move |request| is_delete(request).then_some(Meddle::Hold));
    bench.unlist("a-10");
    bench.run_to(200);
    assert_eq!(bench.requests.iter().filter(|(_, request)| is_delete(request)).count(), 1);
}

#[test]
fn a_removal_lasts_until_a_record_that_must_stay_is_open_again() {
    let mut bench = bench_with_doomed_tenth();
    bench.unseen(|it| it.put_copy("v", "a-1", CopyState::Stale));
    bench.fail_record_writes();
    bench.unlist("a-10");
    bench.run_to(200);
    assert_eq!(bench.phases(), [Phase::Cleaning]);
}

#[test]
fn a_removal_ends_though_the_layer_has_been_uninstalled() {
    let mut bench = bench_with_doomed_tenth();
    bench.crash();
    bench.storage_view = Change::Unavailable;
    bench.meddle(|request| as_storage(request).map(|_| Meddle::Answer(failure())));
    bench.unlist("a-10");
    bench.run_to(200);
    assert_eq!(bench.told("removed"), ["node a-10 is gone"]);
}

#[test]
fn a_long_rebuild_outlasts_a_restart() {
    let mut bench = Bench::with_lone_copy();
    bench.run_to(70);
    bench.put_copy("v", "a-1", CopyState::Building);
    bench.crash();
    bench.run_to(600);
    assert_eq!((bench.phases(), bench.undone()), (vec![Phase::Preparing], vec![]));
}

#[test]
fn a_record_that_another_installation_has_marked_since_the_delete_stays() {
    let mut bench = bench_with_doomed_tenth();
    let theirs = bench.record("a-10").unwrap().mark.unwrap().replace("kube-system/lease", "other/lease");
    bench.edit_record("a-10", |record| record.mark = Some(theirs.into()));
    bench.unlist("a-10");
    bench.run_to(200);
    assert_eq!((bench.record_state("a-10"), bench.told("removed").len()), (CLOSED.into(), 1));
}

#[test]
fn a_record_that_takes_the_name_while_the_delete_is_in_doubt_is_untouched() {
    let mut bench = Bench::with_storage();
    bench.add_volume("v", &["a-1", "a-2"], |_| {});
    bench.kill_node("a-2");
    bench.lose_delete_replies();
    bench.run_to(66);
    bench.add_record("a-2");
    let namesake = bench.record("a-2");
    bench.run_to(80);
    bench.unlist("a-2");
    bench.run_to(200);
    assert_eq!((bench.record("a-2"), bench.told("removed").len()), (namesake, 1));
}

#[test]
fn a_record_that_was_hard_to_close_is_opened_again_at_once() {
    let mut bench = Bench::with_lone_copy();
    bench.fail_record_writes();
    bench.run_to(100);
    bench.stop_meddling();
    bench.run_to(125);
    assert_eq!(bench.record_state("a-2"), CLOSED);
    protect(&mut bench);
    bench.run_to(126);
    assert_eq!(bench.record_state("a-2"), OPEN);
}
