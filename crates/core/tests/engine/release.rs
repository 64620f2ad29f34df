//! Leaving a cluster with no mark behind.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Phase, Undone};
use ebbtide_core::settings::Mode;

use crate::bench::*;
use crate::build::*;

fn hand_over(bench: &mut Bench) {
    bench.crash();
    bench.stop_meddling();
    bench.settings.mode = Mode::Release;
}

fn has_ended_clean(bench: &Bench) -> bool {
    let is_clean = |node: &Node| node.taints.is_empty() && !node.cordoned && node.annotations.iter().next().is_none();
    let ledger_is_empty = bench.ledger.text.as_ref().is_some_and(|text| text.contains(r#""removals":[]"#));
    bench.status().pass_is_over
        && bench.status().left_behind == 0
        && bench.nodes.values().all(is_clean)
        && ledger_is_empty
}

#[test]
fn it_undoes_what_can_be_undone_and_begins_nothing() {
    for (second, undone) in [(30, vec![]), (62, vec![Undone::Released])] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(second);
        assert!(!bench.nodes["a-2"].taints.is_empty());
        hand_over(&mut bench);
        bench.settings.shrink.max_soft_taints = 0;
        bench.add_pods(9, &replica("web", 3000));
        bench.run_to(second + 15);
        assert!(has_ended_clean(&bench));
        assert_eq!((bench.undone(), bench.deletes().len(), bench.resizes().len()), (undone, 0, 0));
    }
}

#[test]
fn a_delete_in_doubt_is_settled_first_and_never_sent_again() {
    let mut bench = Bench::with_idle_node();
    bench.meddle(|request| is_step(request, Step::Commit).then_some(Meddle::Hold));
    bench.run_to(66);
    hand_over(&mut bench);
    bench.run_to(85);
    assert_eq!((bench.marks("a-2"), bench.status().pass_is_over), (DOOMED.into(), false));
    bench.run_to(120);
    assert!(has_ended_clean(&bench) && bench.deletes().len() == 1);
}

#[test]
fn it_waits_for_a_doomed_machine_and_says_so_if_that_never_goes() {
    for goes in [true, false] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(70);
        hand_over(&mut bench);
        bench.run_to(600);
        assert_eq!((bench.phases(), bench.status().pass_is_over), (vec![Phase::Terminating], false));
        if goes {
            bench.unlist("a-2");
        }
        bench.run_to(1100);
        assert_eq!((bench.status().pass_is_over, has_ended_clean(&bench)), (true, goes));
        assert_eq!(bench.told("not_released").len(), usize::from(!goes));
    }
}

#[test]
fn a_reap_is_called_off_and_its_notes_go_too() {
    let mut bench = Bench::reaping(3);
    bench.wear("a-1");
    bench.edit_node("a-2", |node| node.annotations.insert(marks::STANDBY_V1, "2"));
    bench.run_to(3);
    hand_over(&mut bench);
    bench.run_to(30);
    bench.edit_node("a-1", |node| node.taints.retain(|taint| taint.key != crate::reapable::WORN));
    assert!(has_ended_clean(&bench) && bench.reaped().is_empty());
}

#[test]
fn a_group_that_cannot_be_read_is_no_clean_exit() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(30);
    hand_over(&mut bench);
    bench.break_group("a");
    bench.run_to(200);
    assert_eq!(bench.told("not_released"), ["left behind: group a cannot be read, and may have marks"]);
}

#[test]
fn a_record_of_another_lease_or_a_later_version_is_no_clean_exit() {
    for (ours, other) in [("kube-system/lease", "scaling/lease"), (r#""version":2"#, r#""version":99"#)] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(62);
        hand_over(&mut bench);
        bench.ledger = StoredLedger::default();
        let record = bench.nodes["a-2"].annotations.get(marks::REMOVAL_RECORD).unwrap().replace(ours, other);
        bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record.as_str()));
        bench.run_to(200);
        assert_eq!((bench.marks("a-2"), bench.status().left_behind), (DRAINING.into(), 1), "{other}");
        assert_eq!(bench.told("not_released"), ["left behind: node a-2 keeps ebbtide.dev/removal"]);
    }
}

#[test]
fn a_cordon_that_outlived_its_taint_is_lifted_on_the_ledgers_word_and_otherwise_reported() {
    for (has_ledger, left, reports) in [(true, "", 0), (false, "cordon", 1)] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(62);
        hand_over(&mut bench);
        bench.edit_node("a-2", |node| node.taints.clear());
        if !has_ledger {
            bench.ledger = StoredLedger::default();
        }
        bench.run_to(120);
        assert_eq!((bench.marks("a-2"), bench.told("cordon_left").len()), (left.into(), reports), "{has_ledger}");
    }
}

#[test]
fn a_move_is_forgotten_with_its_launch() {
    let mut bench = crate::movable::oversized();
    bench.run_to(65);
    hand_over(&mut bench);
    bench.run_to(80);
    assert!(bench.status().pass_is_over && !bench.ledger.text.unwrap().contains("replac"));
}

#[test]
fn a_size_that_a_reap_has_lowered_is_put_back_first() {
    let mut bench = Bench::reaping(5);
    bench.capabilities.can_replace = false;
    bench.kill("a-1");
    bench.run_to(10);
    hand_over(&mut bench);
    bench.run_with_cloud_to(100);
    assert_eq!((bench.resizes(), bench.status().pass_is_over), (vec!["a 4->5".into()], true));
}

#[test]
fn a_size_that_cannot_be_put_back_is_asked_for_ever_more_seldom() {
    let mut bench = Bench::reaping(5);
    bench.capabilities.can_replace = false;
    bench.kill("a-1");
    bench.run_to(10);
    hand_over(&mut bench);
    bench.answer_resizes(CloudError::Refused("over quota".into()));
    bench.run_with_cloud_to(150);
    assert!((2..15).contains(&bench.resizes().len()), "{}", bench.resizes().len());
}
