//! Records and marks that another leader, or a forger, puts on a node.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Undone};

use crate::bench::*;
use crate::draining::with_thin_node;
use crate::recovery::{lose_ledger, marked_at, record_of};

fn record_of_another_leader() -> String {
    record_of(&marked_at(70)).replace(r#""writer":"run"#, r#""writer":"rival"#)
}

#[test]
fn a_foreign_record_that_appears_in_a_drain_ends_it_and_stays() {
    let mut bench = with_thin_node();
    bench.run_to(62);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, r#"{"version":3}"#));
    bench.run_to(70);
    assert_eq!((bench.undone(), bench.marks("a-2")), (vec![Undone::Needed(Keep::ForeignRemoval)], "record".into()));
}

#[test]
fn another_leaders_call_starts_the_window_of_our_own_again() {
    let mut bench = Bench::with_idle_node();
    bench.answer_step(Step::Commit, Err(unknown()));
    bench.run_to(75);
    let uid = bench.nodes["a-2"].uid.clone();
    assert_eq!(uid, marked_at(70).uid);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record_of_another_leader()));
    bench.run_to(99);
    assert_eq!(bench.marks("a-2"), DOOMED);
    bench.run_to(100);
    assert_eq!(bench.marks("a-2"), "");
}

#[test]
fn another_leaders_record_is_no_evidence_of_a_decrement() {
    let mut bench = with_thin_node();
    bench.run_to(62);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record_of_another_leader()));
    bench.unlist("a-2");
    bench.pool("a").reading.target = 1;
    bench.run_to(300);
    assert!(bench.nodes.contains_key("a-2") && bench.stuck().is_some());
}

#[test]
fn a_record_of_a_call_waits_for_its_group_to_be_read() {
    let mut bench = with_thin_node();
    bench.edit_node("a-2", |node| node.annotations = marked_at(70).annotations);
    bench.set_state("a-2", MachineState::Deleting);
    bench.break_group("a");
    bench.run_to(30);
    assert_eq!(bench.marks("a-2"), "record");
    bench.stop_meddling();
    bench.run_to(45);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn a_removal_that_is_only_found_is_reported_as_found() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(70);
    lose_ledger(&mut bench);
    bench.run_to(72);
    assert_eq!(bench.status().removals[0].leaver.cause, ebbtide_core::reason::Cause::FoundMarked);
}

#[test]
fn a_deposed_leader_marks_no_machine() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.leaves_no_marks = false;
    bench.run_to(64);
    bench.write_ledger(bench.ledger.text.clone().unwrap().replace(r#""holder":"run"#, r#""holder":"successor"#));
    bench.run_to(70);
    assert_eq!((bench.deposed, bench.steps(Step::Prepare).len()), (true, 0));
}

#[test]
fn a_forged_record_and_a_listing_that_is_briefly_short_cost_no_node() {
    let mut bench = with_thin_node();
    bench.capabilities.lists_states = false;
    bench.edit_node("a-2", |node| node.annotations = marked_at(70).annotations);
    bench.launch("a", MachineState::Running);
    bench.run_to(45);
    bench.unlist("a-2");
    bench.run_to(55);
    assert!(bench.nodes.contains_key("a-2"));
}

#[test]
fn a_mark_that_another_leader_may_have_set_is_withdrawn_with_its_call() {
    let mut bench = with_thin_node();
    bench.capabilities.leaves_no_marks = false;
    bench.run_to(62);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record_of_another_leader()));
    bench.run_to(90);
    assert_eq!((bench.steps(Step::Undo), bench.marks("a-2")), (vec!["a-2@87".into()], "".into()));
}

#[test]
fn the_marks_of_another_leader_that_got_there_first_are_undone_with_ours_but_not_a_cordon_that_it_found() {
    for (claim, left) in [(r#""cordoned":true"#, ""), (r#""cordoned":false"#, "cordon")] {
        let mut bench = Bench::with_idle_node();
        bench.answer_step(Step::Commit, Err(CloudError::Refused("no".into())));
        bench.run_to(62);
        let record = record_of(&bench.nodes["a-2"]).replace("run", "rival").replace("1800000059", "1800000058");
        bench.edit_node("a-2", |node| {
            node.taints = vec![Taint::new(marks::LEAVING_TAINT, "1800000058", TaintEffect::NoSchedule)];
            node.annotations.insert(marks::REMOVAL_RECORD, record.replace(r#""cordoned":true"#, claim));
        });
        bench.run_to(70);
        assert_eq!((bench.undone().len(), bench.marks("a-2")), (1, left.into()));
    }
}

#[test]
fn with_no_ledger_and_no_states_growth_does_not_pass_an_accepted_delete_off_as_failed() {
    let mut bench = Bench::with_idle_node();
    bench.capabilities.lists_states = false;
    bench.run_to(70);
    bench.pool("a").reading.target += 1;
    for until in [200, 400] {
        lose_ledger(&mut bench);
        bench.run_to(until);
        assert_eq!((bench.marks("a-2"), bench.undone()), (DOOMED.into(), vec![]));
    }
    bench.run_to(1200);
    assert_eq!(bench.undone(), [Undone::NotApplied(None)], "the size has long left room for it");
}

#[test]
fn a_record_alone_cannot_claim_that_a_delete_was_accepted() {
    for is_there_at_the_start in [true, false] {
        let mut bench = with_thin_node();
        bench.capabilities.lists_states = false;
        if !is_there_at_the_start {
            bench.run_to(62);
        }
        assert!(record_of_another_leader().contains("wasAccepted"));
        bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record_of_another_leader()));
        bench.run_to(100);
        assert_eq!(bench.undone(), [Undone::NotApplied(None)]);
    }
}

#[test]
fn a_doomed_node_is_kept_fenced_before_its_group_has_been_read() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(70);
    lose_ledger(&mut bench);
    bench.break_group("a");
    bench.edit_node("a-2", |node| node.cordoned = false);
    bench.run_to(100);
    assert_eq!(bench.marks("a-2"), DOOMED);
}

#[test]
fn a_mere_record_cannot_halt_a_group() {
    let mut bench = with_thin_node();
    bench.launch("a", MachineState::Running);
    let record = record_of(&marked_at(70)).replace(r#""machine":"#, r#""lookalikes":["a-3"],"machine":"#);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record));
    bench.run_to(40);
    assert_eq!((bench.undone().len(), bench.told("removals_halted").len()), (1, 0));
}

/// At 2 s the reap of `a-2` has been fenced, its leader and ledger are gone, and its record has gained this field.
fn reap_with_forged(mut bench: Bench, field: &str) -> Bench {
    bench.wear("a-2");
    bench.run_to(2);
    lose_ledger(&mut bench);
    let record = record_of(&bench.nodes["a-2"]).replacen('{', &format!("{{{field},"), 1);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, record));
    bench
}

#[test]
fn the_record_of_a_reap_cannot_halt_a_group_either() {
    let mut bench = reap_with_forged(Bench::reaping(3), r#""lookalikes":["a-3"]"#);
    bench.run_to(4);
    bench.delete_node("a-3");
    bench.set_state("a-2", MachineState::Deleting);
    bench.run_to(40);
    assert_eq!((bench.marks("a-2"), bench.told("removals_halted").len()), (DOOMED.into(), 0));
}

#[test]
fn a_record_cannot_point_a_removal_at_another_nodes_storage() {
    for has_taint in [true, false] {
        let mut bench = Bench::reaping(3);
        bench.storage_view = Change::Synced;
        bench.add_record("a-1");
        let other = serde_json::to_string(&bench.record("a-1").unwrap().reference).unwrap();
        let mut bench = reap_with_forged(bench, &format!(r#""storageNode":{other}"#));
        bench.edit_node("a-2", |node| node.taints.retain(|_| has_taint));
        bench.run_with_cloud_to(100);
        assert_eq!((bench.reaped().len(), bench.storage_writes()), (has_taint.into(), 0));
    }
}

#[test]
fn a_record_keeps_its_id_with_the_provider_unless_that_is_another_removals() {
    for is_a_copy in [true, false] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(62);
        let (record, uid) = (record_of(&bench.nodes["a-2"]), bench.nodes["a-2"].uid.clone());
        bench.run_to(70);
        bench.delete_node("a-2");
        let taken = bench.targets(Step::Commit)[0].id.clone();
        let id = if is_a_copy { taken.as_str() } else { "its-own" };
        let record = record.replace(uid.as_str(), bench.nodes["a-1"].uid.as_str()).replace(taken.as_str(), id);
        bench.edit_node("a-1", |node| node.annotations.insert(marks::REMOVAL_RECORD, record));
        bench.run_to(80);
        assert_eq!(bench.targets(Step::Undo)[0].id.as_str() == id, !is_a_copy);
    }
}

#[test]
fn a_rival_that_chose_the_node_in_the_same_second_keeps_it_though_it_renews_its_taint() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(59);
    bench.hold(is_ledger_write);
    bench.run_to(60);
    for value in ["1800000060", "1800000061"] {
        let taint = Taint::new(marks::LEAVING_TAINT, value, TaintEffect::NoSchedule);
        bench.edit_node("a-2", |node| node.taints = vec![taint]);
        bench.run_to(60);
    }
    bench.release();
    bench.run_to(70);
    assert_eq!((bench.undone(), bench.marks("a-2")), (vec![Undone::Needed(Keep::ForeignRemoval)], "leaving".into()));
}

#[test]
fn a_cordon_that_someone_sets_while_the_answer_to_our_taint_is_on_its_way_stays() {
    let mut bench = Bench::with_idle_node();
    bench.settings.drain.cordon = false;
    bench.run_to(59);
    bench.hold(is_node_write);
    bench.run_to(60);
    bench.release();
    bench.edit_node("a-2", |node| node.cordoned = true);
    bench.run_to(62);
    bench.cancel("a-2");
    bench.run_to(70);
    assert_eq!((bench.undone().len(), bench.marks("a-2")), (1, "cordon".into()));
}
