//! Other autoscalers, and things that only look like one.

use serde_json::{Value, json};

use super::Case;
use super::patient::{NOW, Patient, UPSTREAM, ago, key, workload};
use crate::doctor::facts::{Gap, StatusMap};
use crate::doctor::finding::Code::*;
use crate::doctor::scaler::{Form, Scaler};

const LEASE: &str = "cluster-autoscaler";
const APART: [&str; 2] = ["--leader-elect-resource-name=tide", "--status-config-map-name=tide"];

fn upstream(flags: &[&str]) -> Value {
    json!({"image": UPSTREAM, "command": ["./cluster-autoscaler"], "args": flags})
}

fn governor() -> Value {
    json!({"image": "keikoproj/governor", "args": ["/bin/governor", "reap", "node"]})
}

/// Something holds upstream's Lease, and wrote its status so many minutes ago.
fn leads(patient: &mut Patient, group: &str, minutes: i64) {
    patient.lease(LEASE, "master-1", ago(minutes));
    let map = StatusMap { updated: ago(minutes), groups: vec![group.into()], ledger: None };
    patient.neighbours.status_maps.insert(key("cluster-autoscaler-status"), map);
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    (|it| { it.runs(Form::Deployment, "ca", upstream(&[])); leads(it, "a", 0) }, &[LeaseShared], "leads, as master-1"),
    (|it| { it.runs(Form::Deployment, "ca", upstream(&["--leader-elect=false"])); it.runs(Form::Pod, "ca-5f-x", upstream(&[])) },
        &[Upstream], "\n  - Deployment kube-system/ca\n  fix"),
    (|it| it.runs(Form::Pod, "ca", upstream(&["--namespace", "elsewhere"])), &[Upstream], "- Pod kube-system/ca"),
    (|it| { it.flags = APART.into(); it.runs(Form::Deployment, "ca", upstream(&[])); leads(it, "a", 0) }, &[SameGroups, Upstream], "\n  - a\n"),
    (|it| { it.flags = APART.into(); it.runs(Form::Deployment, "ca", upstream(&[])); leads(it, "aa", 0) }, &[Upstream], ""),
    (|it| leads(it, "gke-pool", 0), &[SameStatus, LeaseTaken], "would never lead"),
    (|it| { it.flags = APART.into(); leads(it, "gke-pool", 0) }, &[Unseen], "status\n  - master-1 holds the Lease"),
    (|it| { it.flags = vec!["--dry-run"]; leads(it, "a", 0) }, &[Unseen], ""),
    (|it| { it.runs(Form::Deployment, "tide", json!({"image": "ebbtide"})); leads(it, "gke-pool", 0) }, &[SameStatus, LeaseTaken], ""),
    (|it| { it.runs(Form::Pod, "fork", json!({"image": "fork", "args": ["--expander=price"]})); leads(it, "a", 0) }, &[LeaseShared], ""),
    (|it| leads(it, "a", 10), &[], ""),
    (|it| it.lease(LEASE, "", NOW), &[], "Nothing holds"),
    (|it| it.runs(Form::Deployment, "k", json!({"image": "example.com/karpenter/controller:1.5.0@sha256:00"})), &[Karpenter], "kube-system/k"),
    (|it| it.runs(Form::CronJob, "reaper", governor()), &[], ""),
    (|it| { it.flags = vec!["--reap-unready"]; it.runs(Form::CronJob, "reaper", governor()) }, &[Reaper], "- CronJob kube-system/reaper"),
    (|it| it.neighbours.workload_gaps.push(Gap::new("You may not list deployments", "")), &[Unchecked], "deployments [rivals]"),
];

#[test]
fn what_is_stopped_or_only_named_like_an_autoscaler_is_none() {
    for image in ["cluster-proportional-autoscaler:v1", "cluster-autoscaler-operator", "ingress/controller", "vpa"] {
        assert!(Scaler::of(Form::Pod, &workload(Form::Pod, "x", &json!({"image": image}))).is_none(), "{image}");
    }
    let dry = json!({"image": "ebbtide", "args": ["--dry-run"]});
    assert!(Scaler::of(Form::Pod, &workload(Form::Pod, "x", &dry)).is_none());
    for (form, part, field, value) in [
        (Form::Deployment, "spec", "replicas", json!(0)),
        (Form::CronJob, "spec", "suspend", json!(true)),
        (Form::Pod, "status", "phase", json!("Succeeded")),
    ] {
        let mut object = workload(form, "x", &governor());
        assert!(Scaler::of(form, &object).is_some());
        object[part][field] = value;
        assert!(Scaler::of(form, &object).is_none(), "{form:?}");
    }
}
