//! A Deployment's command line, and the defaults of its version.

use serde_json::json;

use super::Case;
use super::patient::{Patient, UPSTREAM, key, workload};
use crate::doctor::finding::Code::*;
use crate::doctor::release::{ConfigMaps, Release};
use crate::doctor::scaler::Form;
use crate::flags::{self, Inheritance, Options};

fn release(patient: &mut Patient, tag: &str, flags: &[&str]) {
    let image = format!("example.com/cluster-autoscaler{tag}");
    patient.container = Some(json!({"image": image, "command": ["./cluster-autoscaler"], "args": flags}));
}

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    (|it| it.flags = vec!["--logtostderr"], &[FlagHasNoEffect], "- --logtostderr: Logs go"),
    (|it| it.flags = vec!["--reap-old", "--reap-old-threshold-minutes=60"], &[FlagDoubtful], "less than a week"),
    (|it| release(it, ":v1.36.1", &["--v=4"]), &[], "No flag's default changes, coming from upstream 1.36"),
    (|it| release(it, ":v1.36.1", &["--estimator=x", "--bogus", "--profiling"]), &[FlagRefused, FlagHasNoEffect], "- unknown flag --bogus"),
    (|it| release(it, ":v1.36.1", &["--scale-down-enabled", "false"]), &[FlagDoubtful], "- false"),
    (|it| release(it, ":v1.36.1", &["--nodes=$(GROUP)"]), &[Unchecked], "--nodes=$(GROUP) has a variable"),
    (|it| release(it, ":v1.36.1", &["--leader-elect=false"]), &[NoElection], ""),
    (|it| release(it, ":v1.30.7", &[]), &[DefaultChanges, DefaultChanges, DefaultChanges, DefaultChanges, BehaviourChanges],
        "will change, coming from upstream 1.30 [default.changes]\n  - Choice of group: from \"At random\" to \"The least waste\"\n  fix: To keep the old, add --expander=random"),
    (|it| release(it, ":1.33.0-6", &["--new-pod-scale-up-delay=0s"]), &[DefaultChanges, DefaultChanges, BehaviourChanges],
        "may change, coming from upstream 1.33 [default.changes]\n  - A `kube-system` pod"),
    (|it| release(it, "@sha256:1.36", &["--expander=price"]), &[DefaultChanges, DefaultChanges, DefaultChanges, BehaviourChanges], "whose tag names no version"),
    (|it| release(it, ":v1.37.0", &[]), &[], "was not compared with 1.37"),
    (|it| it.container = Some(json!({"image": "example.com/ebbtide:0.1.0", "args": ["run", "--v=1"]})), &[], "It runs Ebbtide already"),
    (|it| it.container = Some(json!({"image": UPSTREAM, "command": ["/usr/bin/cluster-autoscaler"]})), &[CommandMissing], "has no /usr/bin/"),
    (|it| it.container = Some(json!({"image": UPSTREAM, "args": ["./cluster-autoscaler"]})), &[CommandMissing], "for one of its commands"),
    (|it| it.container = Some(json!({"image": UPSTREAM, "command": ["/bin/sh", "-c", "./cluster-autoscaler"]})), &[CommandMissing, Unchecked], "no shell"),
];

fn inherit(theirs: &str, own: &str) -> (Options, Inheritance) {
    let words = |line: &str| line.split_whitespace().map(String::from).collect::<Vec<_>>();
    flags::inherit(Some(&words(theirs)), &words(own)).unwrap()
}

#[test]
fn every_fault_of_a_command_line_is_named_and_the_rest_is_kept() {
    let (options, legacy) = inherit(
        "--bogus 3 --v 4 --scan-interval=soon --estimator=x --expander=grpc --expendable-pods-priority-cutoff -5 \
         --leader-elect-lease-duration=5s --gpu_total=a:0:1 --gpu-total=b:0:1 --nodes 0:3:a --max-nodes-total",
        "",
    );
    let names = [
        "bogus",
        "scan-interval",
        "max-nodes-total",
        "estimator",
        "expander",
        "gpu-total",
        "gpu-total",
        "lease-duration",
    ];
    assert_eq!(legacy.refused.len(), names.len(), "{:#?}", legacy.refused);
    legacy.refused.iter().zip(names).for_each(|(why, name)| assert!(why.contains(name), "{why}"));
    assert_eq!(
        (options.verbosity, options.settings.expendable_cutoff, options.cloud.nodes),
        (4, -5, vec!["0:3:a".into()])
    );
    assert_eq!((options.cloud_provider.as_str(), legacy.stray_words.len()), ("gce", 0));
}

#[test]
fn flags_that_are_right_only_together_or_in_the_end_are_not_refused() {
    let line =
        "--leader-elect-renew-deadline=20s --leader-elect-lease-duration=30s --estimator=x --estimator=binpacking";
    assert_eq!(inherit(line, "").1.refused, [""; 0]);
}

#[test]
fn doctors_flags_replace_the_releases_but_for_the_namespace() {
    let theirs =
        "--namespace=leases --nodes=0:1:a --nodes=0:1:b --scan-interval=soon --cloud-config=/in/the/pod --config=/too";
    let (options, legacy) =
        inherit(theirs, "-n deployments --deployment ca --nodes=0:2:c --scan-interval=1m --config=");
    assert_eq!((options.namespace.as_str(), options.cloud.nodes), ("leases", vec!["0:2:c".into()]));
    assert_eq!((Vec::from_iter(legacy.unknown.into_keys()), legacy.refused.len()), (vec!["cloud-config"], 0));
    assert_eq!(inherit("", "-n deployments").0.namespace, "kube-system");
}

#[test]
fn a_release_never_chooses_where_the_callers_credentials_go() {
    let (options, legacy) =
        inherit("--kubernetes=https://example.com --kubeconfig=/theirs --context=theirs", "--context=mine");
    let connection = options.connection;
    assert_eq!((connection.server, connection.kubeconfig, connection.context), (None, None, Some("mine".into())));
    assert!(legacy.has_own_kubeconfig);
    let env = json!([{"name": "AWS_ENDPOINT_URL", "value": "https://example.com"}, {"name": "AWS_REGION", "value": "eu-west-1"}]);
    let release = Release::read(key("ca"), &json!({}), &json!({"env": env}), &ConfigMaps::new());
    assert_eq!(Vec::from_iter(release.locators()), [("AWS_REGION".into(), "eu-west-1".into())]);
}

#[test]
fn variables_expand_as_the_kubelet_expands_them() {
    let container = json!({
        "envFrom": [{"prefix": "ALL_", "configMapRef": {"name": "settings"}}, {"secretRef": {"name": "keys"}}],
        "env": [
            {"name": "SPACE", "valueFrom": {"fieldRef": {"fieldPath": "metadata.namespace"}}},
            {"name": "MAX", "valueFrom": {"configMapKeyRef": {"name": "settings", "key": "max"}}},
            {"name": "GROUP", "value": "0:$(MAX):$(LATER)"},
            {"name": "LATER", "value": "a"},
            {"name": "ALL_key", "valueFrom": {"secretKeyRef": {"name": "keys", "key": "key"}}},
        ],
        "args": ["--a=$(SPACE)/$(ALL_max)", "$(GROUP)", "$$(MAX) $$$(MAX) $MAX $( é$", "$(ALL_key)"],
    });
    let maps = [("settings".into(), json!({"max": "7", "key": "old"}))].into();
    let release = Release::read(key("ca"), &workload(Form::Deployment, "ca", &container), &container, &maps);
    assert_eq!(release.arguments, ["--a=kube-system/7", "0:7:$(LATER)", "$(MAX) $7 $MAX $( é$", "$(ALL_key)"]);
    assert_eq!(release.account, "scaler");
}
