//! `doctor`, on a sound cluster and then on one with a release of upstream and its leavings.

use std::collections::BTreeSet;

use anyhow::Result;
use ebbtide_lab::cloud::{Calls, Entry, Fault, Group, Rpc};
use ebbtide_lab::{Code, Permission, TO_BE_DELETED, User};
use serde_json::{Value, json};

use crate::growable_lab;
use crate::person::Person;

const DEPLOYMENTS: &str = "/apis/apps/v1/namespaces/kube-system/deployments";
const ROLES: &str = "/apis/rbac.authorization.k8s.io/v1";

fn codes(report: &Value) -> BTreeSet<&str> {
    report["findings"].as_array().into_iter().flatten().filter_map(|finding| finding["code"].as_str()).collect()
}

/// Its pod is never scheduled, and its account may only follow Nodes and pods.
fn upstream_release() -> [(String, Value); 3] {
    let container = json!({
        "name": "ca",
        "image": "example.com/cluster-autoscaler:v1.30.7",
        "command": ["./cluster-autoscaler", "--cloud-provider=$(CLOUD)", "--cloud-config=/in/the/pod"],
        "args": ["--estimator=other", "--gpu-total", "a:0:1", "--logtostderr", "--expander=random"],
        "env": [{"name": "CLOUD", "value": "externalgrpc"}],
    });
    let (metadata, labels) = (json!({"name": "ca"}), json!({"app": "ca"}));
    let pod = json!({"serviceAccountName": "ca", "nodeSelector": {"nowhere": "true"}, "containers": [container]});
    let spec = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}});
    let rules = json!([{"apiGroups": [""], "resources": ["nodes", "pods"], "verbs": ["list", "watch"]}]);
    let role = json!({"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "ca"});
    let subjects = json!([{"kind": "ServiceAccount", "name": "ca", "namespace": "kube-system"}]);
    [
        (format!("{ROLES}/clusterroles"), json!({"metadata": metadata, "rules": rules})),
        (format!("{ROLES}/clusterrolebindings"), json!({"metadata": metadata, "roleRef": role, "subjects": subjects})),
        (DEPLOYMENTS.into(), json!({"metadata": metadata, "spec": spec})),
    ]
}

#[tokio::test]
async fn doctor_finds_what_is_wrong_goes_on_past_what_it_cannot_read_and_writes_nothing() -> Result<()> {
    let lab = growable_lab([Group::new("a"), Group::new("b")]).await?;
    let cloud = ["--cloud-provider=externalgrpc".into(), format!("--cloud-config={}", lab.cloud.config().display())];
    let (mut admin, mut person) = (Person::new(&lab, User::Admin), Person::new(&lab, User::Restricted));
    admin.flags.extend(cloud.clone());
    let sound = admin.runs(&["doctor", "-o", "json"]).await?.exits(0).json()?;
    assert_eq!((&sound["version"], &sound["findings"]), (&json!(1), &json!([])));
    assert_eq!(sound["checks"][2]["text"], "3 groups listed, read and described on externalgrpc");

    let cloudless = Person::new(&lab, User::Admin);
    cloudless.runs(&["doctor"]).await?.exits(3).says("No provider is named [provider, matching, templates]");
    #[cfg(feature = "clusterapi")]
    cloudless.runs(&["doctor", "--cloud-provider=clusterapi"]).await?.exits(1).says("does not serve cluster.x-k8s.io");

    let powerless = person.runs(&["doctor", &cloud[0], &cloud[1]]).await?.exits(1).says("It never leads");
    powerless.says("You may not list nodes [matching, templates, marks, rivals, pods]").says("3 groups listed");

    let groups = ["", "apps", "batch", "coordination.k8s.io", "storage.k8s.io"];
    lab.plane.grant(&groups.map(|group| Permission::new(group, "*", "get list"))).await?;
    for (path, object) in upstream_release() {
        lab.api().post(&path, object).await?;
    }
    let [_] = lab.cloud.add("a").await?;
    lab.cloud.edit("a", |fleet| fleet.group.cores = 8)?;
    let unreadable = lab.cloud.inject(Calls::to(Rpc::Nodes).group("b"), Fault::Refuse(Code::Internal, "out of order"));
    let taint = async |taints| lab.api().patch("/api/v1/nodes/system-1", json!({"spec": {"taints": taints}})).await;
    taint(json!([{"key": TO_BE_DELETED, "value": "1700000000", "effect": "NoSchedule"}])).await?;

    person.runs(&["doctor", "--deployment=cb"]).await?.exits(2).says("did you mean -n kube-system --deployment ca?");
    let alone = person.runs(&["-n", "kube-system", "doctor", "--deployment", "ca"]).await?.exits(1);
    let alone =
        alone.says("the pod's file /in/the/pod is not on this machine").says("You may not create subjectaccessreviews");
    let alone = alone.says("--estimator: ").says("--gpu-total: ").says("--cordon-node-before-terminating=false");
    assert!(!alone.says("- system-1, for ").has("--expander=random"));

    lab.plane.grant(&[Permission::new("authorization.k8s.io", "subjectaccessreviews", "create")]).await?;
    person.flags.extend(["--deployment=ca".into(), cloud[1].clone()]);
    let whole = person.runs(&["doctor"]).await?.exits(1).says("to the service account kube-system/ca");
    let whole = whole.says("[pods/eviction]").says("out of order").says("a: total cpu is declared as 8, and is 4");
    assert!(!whole.has("Nothing is decided"), "the account may watch, though the caller may not");
    let report = person.runs(&["doctor", "--output=json"]).await?.exits(1).json()?;
    let expected = "default.cannotBeKept default.changes flag.noEffect flag.refused group.unreadable mark.leavingTaint \
                    permission.needed permission.optional template.resources";
    assert_eq!(codes(&report), expected.split(' ').collect());
    assert_eq!(report["deployment"]["serviceAccount"], "ca");

    let is_write = |entry: &Entry| matches!(entry, Entry::Called(call) if call.rpc.is_write());
    assert!(!lab.cloud.journal().0.iter().any(is_write));
    let others = lab.plane.audited_calls()?.into_iter().filter(|(verb, _)| !["get", "list"].contains(&verb.as_str()));
    let others: Vec<_> = others.map(|(verb, resource)| format!("{verb} {resource}")).collect();
    assert_eq!(others, ["create selfsubjectaccessreviews", "create subjectaccessreviews"]);

    unreadable.lift();
    taint(json!([])).await?;
    lab.api().delete(&format!("{DEPLOYMENTS}/ca")).await?;
    lab.audit().await?;
    lab.plane.stop_api_server();
    admin.runs(&["doctor"]).await?.exits(2).says("The API server cannot be reached").says("3 groups listed");
    Ok(())
}
