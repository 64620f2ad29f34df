//! A leader that may not read the ledger at first.

use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_core::reason::{Keep, Undone};

use crate::bench::*;
use crate::build::*;

fn refuse_reads(bench: &mut Bench) {
    let refusal = Reply::Ledger(Err(ApiError::Forbidden("no".into())));
    bench.answer_api(|request| *request == ClusterRequest::ReadLedger, refusal);
}

/// At 80 s, the removal of `a-2` has halted the group, its machine lingers, and the leader is dead.
fn halted() -> Bench {
    let mut bench = Bench::with_idle_node();
    bench.add_nodes("a", 1);
    bench.add_pod("other-pin", &replica("pin", 100).bare().on("a-3"));
    bench.run_to(66);
    bench.answer_step(Step::Observe, Ok(StepReport { bystander: Some("a-1".into()), ..StepReport::default() }));
    bench.run_to(80);
    bench.crash();
    bench
}

#[test]
fn a_short_refusal_of_the_ledger_is_waited_out() {
    let mut bench = halted();
    refuse_reads(&mut bench);
    bench.requests.clear();
    bench.run_to(90);
    assert!(!bench.requests.iter().any(|(_, request)| request.is_write()) && bench.status().scanned_at.is_none());
    bench.stop_meddling();
    bench.run_to(100);
    assert!(bench.status().groups[0].halted);
}

#[test]
fn under_a_lasting_refusal_growth_begins_soon_and_removals_after_minutes() {
    let mut bench = Bench::with_idle_node();
    bench.pools.insert("b".into(), pool("b", 16));
    bench.add_pods(1, &replica("web", 16_000));
    refuse_reads(&mut bench);
    bench.run_to(20);
    assert_eq!(bench.resizes(), ["b 0->1"]);
    bench.run_to(280);
    assert_eq!((bench.kept("a-2"), bench.deletes().len()), (Some(Keep::LedgerUnread), 0));
    bench.run_to(400);
    assert_eq!((bench.reaped(), bench.ledger.text), (vec!["a-2".into()], None));
}

#[test]
fn a_ledger_that_is_read_late_keeps_its_halt() {
    let mut bench = halted();
    refuse_reads(&mut bench);
    bench.run_to(200);
    bench.stop_meddling();
    bench.run_to(270);
    bench.delete_pod("other-pin");
    bench.crash();
    bench.run_to(600);
    assert_eq!((bench.status().groups[0].halted, bench.deletes().len(), bench.deposed), (true, 1, false));
}

#[test]
fn a_ledger_that_is_read_late_keeps_its_call_in_flight() {
    let mut bench = Bench::with_idle_node();
    bench.settings.group_defaults.max_provision_time = secs(30);
    bench.add_pod("other-pin", &replica("pin", 100).bare().on("a-2"));
    bench.pool("a").reading.target += 1;
    bench.launch("a", MachineState::Running);
    bench.run_to(60);
    assert_eq!(bench.deletes().len(), 1);
    bench.crash();
    refuse_reads(&mut bench);
    bench.run_to(200);
    bench.stop_meddling();
    bench.run_to(270);
    let followed: Vec<_> = bench.status().removals.iter().map(|it| it.leaver.machine.as_str()).collect();
    assert_eq!((followed, bench.deletes().len()), (vec!["a-3"], 1));
}

#[test]
fn a_ledger_that_is_read_late_and_is_not_ours_is_left_alone() {
    let edits: [fn(String) -> String; 2] =
        [|text| text.replace("kube-system/lease", "other/lease"), |_| r#"{"version":3}"#.into()];
    for edit in edits {
        let mut bench = halted();
        let text = edit(bench.ledger.text.clone().unwrap());
        bench.write_ledger(text.clone());
        refuse_reads(&mut bench);
        bench.run_to(200);
        bench.stop_meddling();
        bench.run_to(400);
        assert_eq!((bench.ledger.text, bench.deposed), (Some(text), false));
    }
}

#[test]
fn a_later_version_that_replaces_our_ledger_is_left_alone() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(30);
    bench.write_ledger(r#"{"version":3}"#.into());
    bench.run_to(200);
    assert_eq!(bench.ledger.text.as_deref(), Some(r#"{"version":3}"#));
}

#[test]
fn one_illegible_entry_does_not_cost_the_rest_of_the_ledger() {
    let mut bench = halted();
    let text = bench.ledger.text.clone().unwrap().replace(r#""removals":["#, r#""removals":[{"id":7},"#);
    bench.write_ledger(text);
    bench.stop_meddling();
    bench.run_to(100);
    assert_eq!((bench.status().groups[0].halted, bench.told("ledger_trouble").len()), (true, 1));
}

#[test]
fn a_ledger_that_is_read_late_keeps_the_throttle_of_its_reap_in_flight() {
    let mut bench = Bench::reaping(8);
    bench.kill("a-1");
    bench.meddle(|request| is_step(request, Step::Commit).then_some(Meddle::Hold));
    bench.run_to(7);
    bench.crash();
    bench.unlist("a-1");
    bench.delete_node("a-1");
    bench.kill("a-2");
    refuse_reads(&mut bench);
    bench.run_with_cloud_to(60);
    bench.stop_meddling();
    bench.run_with_cloud_to(300);
    assert_eq!(bench.reaped(), ["a-1"]);
    bench.run_with_cloud_to(800);
    assert_eq!(bench.reaped(), ["a-1", "a-2"]);
}

#[test]
fn a_cordon_with_no_taint_is_left_as_it_is_until_the_ledger_can_tell_whose_it_is() {
    for is_in_the_ledger in [true, false] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(62);
        bench.crash();
        bench.edit_node("a-2", |node| node.taints.clear());
        bench.settings.shrink.enabled = false;
        if !is_in_the_ledger {
            bench.write_ledger(bench.ledger.text.clone().unwrap().replace(r#""id":"run"#, r#""id":"other"#));
        }
        refuse_reads(&mut bench);
        bench.run_to(200);
        assert_eq!(bench.marks("a-2"), "cordon record");
        bench.stop_meddling();
        bench.run_to(270);
        assert_eq!(bench.marks("a-2"), if is_in_the_ledger { "" } else { "cordon" });
    }
}

#[test]
fn a_fence_that_proves_itself_is_lifted_with_no_wait_for_the_ledger() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(62);
    bench.crash();
    refuse_reads(&mut bench);
    bench.run_to(100);
    assert_eq!(bench.marks("a-2"), "");
}

#[test]
fn a_ledger_that_is_read_late_names_the_removal_whose_receipt_is_to_be_cleared() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(66);
    bench.crash();
    bench.delete_node("a-2");
    bench.join("a", "a-2", |_| {});
    refuse_reads(&mut bench);
    bench.run_to(150);
    bench.stop_meddling();
    bench.run_to(220);
    bench.unlist("a-2");
    bench.run_to(300);
    let ids = |step| Vec::from_iter(bench.targets(step).into_iter().map(|it| it.id));
    assert_eq!(ids(Step::Finish), ids(Step::Commit));
}

#[test]
fn a_record_with_neither_taint_nor_cordon_is_cleared_with_no_wait_for_the_ledger() {
    let mut bench = Bench::with_idle_node();
    bench.run_to(62);
    bench.crash();
    bench.edit_node("a-2", |node| (node.taints, node.cordoned) = (Vec::new(), false));
    refuse_reads(&mut bench);
    bench.run_to(100);
    assert_eq!(bench.marks("a-2"), "");
}

#[test]
fn a_call_that_only_a_late_ledger_tells_of_is_settled_by_reading_and_claims_no_bare_cordon() {
    for has_record in [true, false] {
        let mut bench = Bench::with_idle_node();
        bench.run_to(64);
        bench.hold(is_node_write);
        bench.run_to(66);
        bench.crash();
        bench.edit_node("a-2", |node| {
            node.taints.clear();
            node.annotations.retain(|_| has_record);
        });
        bench.settings.shrink.enabled = false;
        refuse_reads(&mut bench);
        bench.run_to(200);
        bench.stop_meddling();
        bench.run_to(300);
        assert_eq!(bench.undone(), [Undone::NotApplied(None)]);
        assert_eq!(bench.marks("a-2"), if has_record { "" } else { "cordon" });
    }
}

#[test]
fn a_ledger_that_is_read_late_does_not_rename_a_removal_that_has_been_decided_since() {
    let mut bench = Bench::with_idle_node();
    bench.hold(|request| is_step(request, Step::Commit));
    bench.run_to(66);
    bench.crash();
    refuse_reads(&mut bench);
    bench.run_to(500);
    bench.stop_meddling();
    bench.run_to(570);
    bench.unlist("a-2");
    bench.run_to(600);
    assert_eq!(bench.targets(Step::Finish)[0].id, bench.targets(Step::Commit)[1].id);
}
