//! Each mark, both stranded and under way.

use ebbtide_core::model::marks::{CANDIDATE_TAINT, LEAVING_TAINT, REMOVAL_RECORD, TERMINATING_TAINT};
use ebbtide_core::model::{MachineState, Moment};
use ebbtide_core::view::{LedgerView, Reason, RemovalView};
use serde_json::json;

use super::Case;
use super::patient::{NOW, Patient, ago, key};
use crate::doctor::facts::{Gap, StatusMap};
use crate::doctor::finding::Code::*;
use crate::doctor::scaler::Form;

const LEASE: &str = "cluster-autoscaler";
const OWNER: &str = "kube-system/cluster-autoscaler";
const OUR_POD: &str = "ebbtide-0_0123456789abcdef";
const DOOMED: &str = "ignore-taint.cluster-autoscaler.kubernetes.io/doomed";

/// Begins a removal of `a-2`, an hour ago.
fn record(patient: &mut Patient, owner: &str) -> RemovalView {
    let record = json!({
        "version": 1, "nodeUid": "a-2", "owner": owner, "writer": "w", "id": "w-1", "group": "a", "machine": "a-2",
        "cause": "underused", "phase": "draining", "startedAt": ago(60).0, "taint": "1", "cordoned": false, "otherMarks": [],
    });
    patient.taint(LEAVING_TAINT, 60);
    patient.nodes[1].annotations.insert(REMOVAL_RECORD, record.to_string());
    RemovalView::from_record(&patient.nodes[1].reference(), &record.to_string()).unwrap().1
}

fn ledger(patient: &mut Patient, minutes: i64, stuck: Option<Reason>) {
    let (removals, updated) = (vec![RemovalView { stuck, ..record(patient, OWNER) }], ago(minutes));
    let ledger = LedgerView {
        owner: OWNER.into(),
        saved_at: Moment(updated),
        removals,
        holder: OUR_POD.into(),
        groups: [].into(),
    };
    let map = StatusMap { updated, groups: vec!["a".into()], ledger: Some(ledger) };
    patient.neighbours.status_maps.insert(key("cluster-autoscaler-status"), map);
}

fn governed(patient: &mut Patient) {
    patient.nodes[1].annotations.insert("governor.keikoproj.io/state", "draining");
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    (|it| drop(record(it, OWNER)), &[RemovalUnled], "- a-2: draining, begun 1h ago by kube-system/cluster-autoscaler"),
    (|it| { record(it, OWNER); it.lease(LEASE, OUR_POD, NOW) }, &[RemovalUnderWay], "ebbtide-0_0123456789abcdef holds"),
    (|it| { record(it, OWNER); it.lease(LEASE, OUR_POD, ago(5)) }, &[RemovalUnled], "ebbtide release"),
    (|it| { record(it, OWNER); it.lease(LEASE, "upstream-0", NOW) }, &[RemovalUnled, LeaseTaken], ""),
    (|it| { record(it, "kube-system/other"); it.lease(LEASE, OUR_POD, NOW) }, &[RemovalUnled], "by kube-system/other"),
    (|it| { record(it, OWNER); it.neighbours.object_gaps.push((key(LEASE), Gap::new("Denied", ""))) }, &[Unchecked], "Denied [marks, rivals]"),
    (|it| drop(record(it, "reap-node:")), &[RemovalUnled], ""),
    (|it| ledger(it, 1, None), &[RemovalUnderWay], ""),
    (|it| { ledger(it, 30, None); it.nodes.pop(); it.reading().members.pop_last(); }, &[RemovalUnled], "- a-2: draining"),
    (|it| ledger(it, 1, Some(Reason { text: "in doubt".into(), remedy: Some("Resolve it".into()), ..Reason::default() })),
        &[RemovalStuck], "in doubt\n  fix: Resolve it"),
    (|it| it.nodes[1].annotations.insert(REMOVAL_RECORD, r#"{"version": 99}"#), &[UnreadableRecord], "- a-2: "),
    (|it| it.taint(TERMINATING_TAINT, 1), &[TerminatingTaint], "no record of its removal"),
    (|it| it.taint(LEAVING_TAINT, 180), &[LeavingTaint], "- a-2, for 3h\n  fix: Ebbtide lifts it"),
    (|it| { it.taint(LEAVING_TAINT, 180); it.reading().members.pop_last(); }, &[LeavingTaint, NoGroup], "kubectl taint node"),
    (|it| { it.taint(LEAVING_TAINT, 180); it.groups[0].reading = Err("down".into()) }, &[GroupUnreadable, LeavingTaint], "For others: "),
    (|it| it.taint(LEAVING_TAINT, 2), &[RemovalUnderWay], "- a-2: ToBeDeleted"),
    (|it| { it.taint(LEAVING_TAINT, 180); it.reading().members.insert("a-2".into(), MachineState::Deleting); }, &[RemovalUnderWay], ""),
    (|it| { it.taint(DOOMED, 180); it.capabilities.predecessor_taint = Some(DOOMED) }, &[ProviderTaint], "which upstream never lifts"),
    (|it| it.taint(CANDIDATE_TAINT, 180), &[CandidateTaint], "- a-2, for 3h"),
    (|it| { it.taint(CANDIDATE_TAINT, 180); it.lease(LEASE, OUR_POD, NOW) }, &[], ""),
    (|it| it.taint("karpenter.sh/disrupted", 1), &[KarpenterTaint], "Karpenter is not seen to run"),
    (|it| { it.taint("karpenter.sh/disruption", 1); it.lease("karpenter-leader-election", "k", NOW) }, &[Karpenter, RemovalUnderWay], ""),
    (governed, &[GovernorState], "kubectl annotate node"),
    (|it| { governed(it); it.runs(Form::Pod, "reaper", json!({"args": ["/bin/governor", "reap", "node"]})) }, &[RemovalUnderWay], ""),
    (|it| drop(it.reading().marked.insert("a-1".into(), "lost-1".into())), &[MachineMark], "- a-1 in a"),
    (|it| { ledger(it, 0, None); it.reading().marked.insert("a-2".into(), "w-1".into()); }, &[RemovalUnderWay], ""),
    (|it| it.reading().kept = ["a-1", "a-2"].map(|id| (id.into(), "Machine m is marked".into())).into(),
        &[MachineKept], "- a, 2 machines: Machine m is marked"),
];
