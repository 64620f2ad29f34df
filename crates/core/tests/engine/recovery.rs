//! What a successor makes of the marks that it finds.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Phase, Undone};

use crate::bench::*;
use crate::build::*;
use crate::draining::with_thin_node;

/// `a-2` as a real removal left it at that second.
pub fn marked_at(second: u64) -> Node {
    let mut bench = with_thin_node();
    bench.run_to(second);
    bench.nodes["a-2"].clone()
}

pub fn record_of(node: &Node) -> String {
    node.annotations.get(marks::REMOVAL_RECORD).unwrap().to_string()
}

pub fn lose_ledger(bench: &mut Bench) {
    bench.crash();
    bench.ledger = StoredLedger::default();
}

#[test]
fn a_drain_is_resumed_and_our_cordon_is_known_even_if_the_record_was_erased() {
    let mut bench = with_thin_node();
    bench.run_to(61);
    bench.edit_node("a-2", |_| {});
    bench.run_to(62);
    bench.crash();
    bench.edit_node("a-2", |node| node.annotations = Labels::default());
    bench.answer_step(Step::Commit, Err(CloudError::Refused("no".into())));
    bench.run_to(70);
    assert_eq!((bench.evictions(), bench.marks("a-2")), (vec!["web@67".into()], "".into()));
}

#[test]
fn a_call_that_was_cut_off_is_settled_by_reading_over_a_longer_window() {
    for (landed, marks) in [(true, DOOMED), (false, "")] {
        let mut bench = Bench::with_idle_node();
        bench.capabilities.lists_states = false;
        bench.meddle(|request| is_step(request, Step::Commit).then_some(Meddle::Hold));
        bench.run_to(66);
        bench.crash();
        bench.run_to(90);
        assert_eq!(bench.phases(), [Phase::Sending]);
        bench.pool("a").reading.target -= u32::from(landed);
        bench.run_to(91);
        assert_eq!((bench.marks("a-2").as_str(), bench.deletes().len()), (marks, 1));
    }
}

#[test]
fn an_accepted_delete_stays_fenced_whatever_is_lost() {
    let losses: [fn(&mut Bench); 4] = [
        Bench::crash,
        lose_ledger,
        |bench| (lose_ledger(bench), bench.edit_node("a-2", |node| node.annotations = Labels::default())).1,
        |bench| {
            (lose_ledger(bench), bench.edit_node("a-2", |node| (node.taints, node.cordoned) = (Vec::new(), false))).1
        },
    ];
    for (lose, lists_states) in losses.into_iter().flat_map(|lose| [(lose, true), (lose, false)]) {
        let mut bench = Bench::with_idle_node();
        bench.capabilities.lists_states = lists_states;
        bench.run_to(70);
        lose(&mut bench);
        bench.run_to(500);
        assert_eq!((bench.marks("a-2"), bench.undone()), (DOOMED.into(), vec![]));
        bench.unlist("a-2");
        bench.run_to(540);
        assert_eq!((bench.nodes.len(), bench.deletes().len()), (1, 1));
    }
}

#[test]
fn a_removal_outlives_its_node_and_its_process() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(70);
    bench.crash();
    bench.delete_node("a-2");
    bench.unlist("a-2");
    bench.run_to(72);
    assert_eq!(bench.steps(Step::Finish), ["a-2@71"]);
}

#[test]
fn a_replayed_record_causes_no_eviction_and_no_delete() {
    for (second, with_taints) in [(62, true), (62, false), (70, true), (70, false)] {
        let stale = marked_at(second);
        let mut bench = with_thin_node();
        bench.settings.group_defaults.unneeded_time = secs(3600);
        bench.run_to(5);
        bench.edit_node("a-2", |node| {
            node.annotations = stale.annotations;
            (node.taints, node.cordoned) = if with_taints { (stale.taints, true) } else { (Vec::new(), false) };
        });
        bench.run_to(40);
        assert_eq!(
            (bench.evictions().len(), bench.deletes().len(), bench.marks("a-2")),
            (0, 0, "".into()),
            "{second} s"
        );
    }
}

#[test]
fn a_record_cannot_claim_a_persons_cordon() {
    let mut bench = with_thin_node();
    bench.edit_node("a-2", |node| (node.annotations, node.cordoned) = (marked_at(62).annotations, true));
    bench.run_to(5);
    assert_eq!(bench.marks("a-2"), "cordon");
}

#[test]
fn a_record_cannot_name_another_machine_or_make_a_node_ours() {
    let record = record_of(&marked_at(70));
    let mut bench = with_thin_node();
    bench.pool("a").spec.min = 2;
    bench.join("a", "copy", |node| node.annotations.insert(marks::REMOVAL_RECORD, record.as_str()));
    let uid = bench.nodes["a-2"].uid.to_string();
    bench.join("a", "forged", |node| {
        node.annotations.insert(marks::REMOVAL_RECORD, record.replace(&uid, node.uid.as_str()))
    });
    let copy = bench.nodes["copy"].clone();
    bench.run_to(600);
    assert_eq!((bench.marks("forged"), bench.marks("a-2"), &bench.nodes["copy"]), ("".into(), "".into(), &copy));
    assert_eq!((bench.nodes.len(), bench.deletes().len()), (4, 0));
}

#[test]
fn noise_in_the_record_of_our_own_node_is_cleared() {
    let mut bench = Bench::with_idle_node();
    bench.edit_node("a-1", |node| node.annotations.insert(marks::REMOVAL_RECORD, "{not json"));
    bench.run_to(1);
    assert_eq!(bench.marks("a-1"), "");
}

#[test]
fn a_record_of_a_later_version_or_another_owner_is_left_alone_and_reported() {
    let record = record_of(&marked_at(70));
    for foreign in
        [record.replace(r#""version":2"#, r#""version":3"#), record.replace("kube-system/lease", "other/lease")]
    {
        let mut bench = Bench::with_idle_node();
        bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, foreign));
        let before = bench.nodes["a-2"].clone();
        bench.set_state("a-2", MachineState::Deleting);
        bench.run_to(200);
        assert_eq!((&bench.nodes["a-2"], bench.told("foreign_marks").len()), (&before, 1));
    }
}

#[test]
fn a_ledger_that_is_weeks_old_vouches_for_nothing() {
    let mut bench = with_thin_node();
    bench.run_to(62);
    bench.crash();
    bench.now = START + secs(2_000_000);
    bench.run_to(2_000_030);
    assert_eq!((bench.undone(), bench.evictions().len(), bench.marks("a-2")), (vec![Undone::Unvouched], 0, "".into()));
}

#[test]
fn a_predecessors_taint_is_cleared_once_no_delete_shows_and_its_cordon_is_reported() {
    let mut bench = Bench::with_idle_node();
    bench.edit_node("a-1", |node| (node.taints, node.cordoned) = (vec![taint(marks::LEAVING_TAINT)], true));
    bench.run_to(24);
    assert!(bench.nodes["a-1"].has_taint(marks::LEAVING_TAINT));
    bench.run_to(25);
    assert_eq!((bench.marks("a-1"), bench.told("cordon_left").len()), ("cordon".into(), 1));
}

#[test]
fn a_taint_that_another_autoscaler_sets_while_we_lead_is_never_cleared() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(5);
    bench.edit_node("a-2", |node| node.taints.push(taint(marks::LEAVING_TAINT)));
    bench.run_to(2000);
    assert_eq!((bench.marks("a-2"), bench.deletes().len()), ("leaving".into(), 0));
    assert!(!bench.told("foreign_marks").is_empty());
}

#[test]
fn a_call_that_another_leader_writes_down_stops_our_own() {
    let rival = record_of(&marked_at(70)).replace(r#""writer":"run"#, r#""writer":"rival"#);
    let mut bench = with_thin_node();
    bench.run_to(62);
    bench.edit_node("a-2", |node| node.annotations.insert(marks::REMOVAL_RECORD, rival));
    bench.run_to(86);
    assert_eq!((bench.marks("a-2"), bench.deletes().len()), (DOOMED.into(), 0));
    bench.run_to(87);
    assert_eq!(bench.marks("a-2"), "");
}

#[test]
fn with_no_ledger_a_ready_node_whose_machine_went_unseen_is_cleared_only_on_a_recent_record_that_our_taint_bears_out() {
    type Edit = fn(&mut Bench);
    let cases: [(Edit, bool); 5] = [
        (|_| {}, true),
        (|bench| bench.now = bench.now + secs(3700), false),
        (|bench| bench.edit_node("a-2", |node| node.taints[1].value = "other".into()), false),
        (|bench| bench.edit_node("a-2", |node| node.machine = Some("a-3".into())), false),
        (|bench| bench.pool("a").reading.target += 1, false),
    ];
    for (edit, cleared) in cases {
        let mut bench = Bench::with_idle_node();
        bench.run_to(66);
        lose_ledger(&mut bench);
        bench.unlist("a-2");
        edit(&mut bench);
        bench.run_to(bench.now.since(START).as_secs() + 100);
        assert_eq!((bench.nodes.contains_key("a-2"), bench.stuck().is_some()), (!cleared, !cleared));
    }
}

#[test]
fn marks_alone_buy_no_room_for_a_nodes_pods() {
    let mut bench = Bench::with_idle_node();
    bench.add_pod("large", &replica("large", 4000).on("a-2"));
    bench.edit_node("a-2", |node| node.taints.push(taint(marks::LEAVING_TAINT)));
    bench.run_to(60);
    assert_eq!((bench.resizes().len(), bench.marks("a-2")), (0, "".into()));
}
