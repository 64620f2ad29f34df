//! The reaper against moto: `reap node` in governor's place, and a class inside `run`.

use anyhow::{Result, ensure};
use ebbtide_lab::cloud::{Group, Supply};
use ebbtide_lab::stand_in::{Aws, AwsEvent, Calls, Class, End, Fault, Hosted, Outside, Pushgateway, StandIn};
use ebbtide_lab::{Autoscaler, Lab, NodeFacts, Permission, User, until};
use serde_json::{Value, json};

use crate::{EBBTIDE, NO_SHRINKING, web};

type AwsLab = Lab<Hosted<Aws>>;

const NO_THROTTLE: &str = "--reap-throttle=0";
const TERMINATE: &str = "TerminateInstanceInAutoScalingGroup";

async fn governors_lab(groups: impl IntoIterator<Item = Group>) -> Result<AwsLab> {
    let lab = Hosted::<Aws>::lab(groups).await?;
    lab.plane.grant(&Permission::governor()).await?;
    lab.cloud.allow_only(&Aws::GOVERNOR_POLICY);
    Ok(lab)
}

fn start(lab: &AwsLab, flags: &[&str]) -> Result<Autoscaler> {
    lab.reap(EBBTIDE, User::Restricted, flags)
}

/// Makes one pass, requires its exit status and its summary, and gives its log.
async fn pass(lab: &AwsLab, flags: &[&str], code: i32, summary: &str) -> Result<String> {
    let reaper = start(lab, flags)?;
    let (status, log) = (reaper.ended().await?, reaper.log());
    ensure!(
        status.code() == Some(code) && log.lines().last().is_some_and(|it| it.contains(summary)),
        "{status}:\n{log}"
    );
    Ok(log)
}

async fn lose_long_ago(lab: &AwsLab, node: &str) -> Result<()> {
    lab.kubelets.halt(node);
    let silent = json!({"type": "Ready", "status": "Unknown", "lastTransitionTime": "2020-01-01T00:00:00Z"});
    lab.api()
        .patch(&format!("/api/v1/nodes/{node}/status"), json!({"status": {"conditions": [silent]}}))
        .await
        .map(drop)
}

/// The names of the objects that have an event with this reason in a namespace.
async fn subjects(lab: &AwsLab, namespace: &str, reason: &str) -> Result<Vec<Value>> {
    let events =
        lab.api().get(&format!("/api/v1/namespaces/{namespace}/events?fieldSelector=reason%3D{reason}")).await?;
    Ok(events["items"].as_array().into_iter().flatten().map(|event| event["involvedObject"]["name"].clone()).collect())
}

async fn ended(lab: &AwsLab) -> Result<Vec<String>> {
    Ok(lab.cloud.truth().await?.ended(End::Asked).into_iter().map(String::from).collect())
}

/// One control plane serves every part, since starting it takes longer than they do.
#[tokio::test]
async fn dead_nodes_are_replaced_pass_by_pass_under_governors_role_and_policy() -> Result<()> {
    let lab = governors_lab([Group::new("a"), Group { supply: Supply::NeverJoins, ..Group::new("other") }]).await?;
    let [detached, dead, later, unjoined, _, _] = lab.cloud.add("a").await?;
    lab.cloud.meddle(Outside::Resize { group: "other".into(), size: 1 }).await?;
    lab.cloud.meddle(Outside::Detach(detached.clone())).await?;
    lab.api().post("/api/v1/nodes", json!({"metadata": {"name": "bare"}})).await?;
    for node in [&detached, &dead, "bare"] {
        lose_long_ago(&lab, node).await?;
    }
    lab.forbid_writes("bare").await?;
    let gateway = Pushgateway::start().await?;

    a_dry_run_writes_nothing(&lab, &gateway).await?;
    a_candidate_that_fails_stops_no_other(&lab, &gateway, &dead).await?;
    lose_long_ago(&lab, &later).await?;
    lab.plane.grant(&[Permission::new("", "nodes", "delete")]).await?;
    lab.cloud.allow_only(&[&Aws::GOVERNOR_POLICY[..], &["ec2:TerminateInstances"]].concat());
    the_next_pass_clears_the_node_and_keeps_the_throttle(&lab, &dead).await?;
    pass(&lab, &[NO_THROTTLE, "--max-kill-nodes=2"], 0, "2 reaped, 0 failed").await?;
    no_machine_is_chosen_by_its_address_or_by_a_tag_alone(&lab, &unjoined).await?;

    assert_eq!(ended(&lab).await?, [detached, dead, later, unjoined]);
    assert_eq!(lab.cloud.truth().await?.sizes["a"], 5);
    lab.audit().await
}

async fn a_dry_run_writes_nothing(lab: &AwsLab, gateway: &Pushgateway) -> Result<()> {
    let revisions = async || anyhow::Ok(lab.api().nodes().await?.iter().map(NodeFacts::revision).collect::<Vec<_>>());
    let before = revisions().await?;
    pass(lab, &["--dry-run", &gateway.flag()], 0, "2 would be reaped").await?;
    assert_eq!(revisions().await?, before);
    assert_eq!(lab.api().get("/api/v1/events?fieldSelector=source%3Dnode-reaper").await?["items"], json!([]));
    assert!(lab.cloud.gate().journal().iter().all(|call| call.name.starts_with("Describe")));
    assert!(gateway.pushes().is_empty());
    Ok(())
}

/// The policy does not allow terminating the detached instance, nor the role deleting a Node.
async fn a_candidate_that_fails_stops_no_other(lab: &AwsLab, gateway: &Pushgateway, dead: &str) -> Result<()> {
    let log = pass(lab, &[&gateway.flag(), "--max-kill-nodes=2", NO_THROTTLE], 1, "1 reaped, 1 failed").await?;
    assert!(log.contains("ec2:TerminateInstances") && log.contains("cannot delete resource \"nodes\""), "{log}");
    assert_eq!(ended(lab).await?, [dead]);
    assert!(lab.view.node(dead).is_some_and(|node| node.is_fenced()));
    assert_eq!(subjects(lab, "default", "MachineReaped").await?, [dead]);
    let group = format!("node/{dead}/instanceId/{}/reason/TerminateUnhealthyNode", lab.cloud.instance_id(dead).await?);
    assert_eq!(gateway.pushes(), [format!("PUT /metrics/job/governor/{group} governor_node_reaper_result 1")]);
    Ok(())
}

async fn the_next_pass_clears_the_node_and_keeps_the_throttle(lab: &AwsLab, dead: &str) -> Result<()> {
    let log = pass(lab, &["--max-kill-nodes=3"], 0, "1 reaped, 0 failed, 0 handed on, 2 spared").await?;
    ensure!(log.contains("5m must pass after the reap before it"), "{log}");
    until("its Node is gone", async || lab.view.is_gone(dead)).await
}

async fn no_machine_is_chosen_by_its_address_or_by_a_tag_alone(lab: &AwsLab, unjoined: &str) -> Result<()> {
    let ids = [lab.cloud.instance_id("other-1").await?, lab.cloud.instance_id(unjoined).await?];
    let tags = json!({"Resources": ids, "Tags": [{"Key": "cluster", "Value": "ours"}]});
    lab.cloud.call("ec2", "create_tags", tags).await?;
    for machine in ["other-1", unjoined] {
        lab.cloud.cause(AwsEvent::Age(machine)).await?;
    }
    lab.api().delete(&format!("/api/v1/nodes/{unjoined}")).await?;
    let stranger = lab.cloud.call("ec2", "describe_instances", json!({"InstanceIds": [ids[0]]})).await?;
    let address = stranger["Reservations"][0]["Instances"][0]["PrivateDnsName"].as_str().unwrap_or_default();
    let provider_id = format!("aws:///us-east-1a/{}", lab.cloud.instance_id(&ended(lab).await?[0]).await?);
    lab.api()
        .post("/api/v1/nodes", json!({"metadata": {"name": address}, "spec": {"providerID": provider_id}}))
        .await?;
    lose_long_ago(lab, address).await?;

    let tag = ["--reap-unjoined-tag-key=cluster", "--reap-unjoined-tag-value=ours"];
    pass(lab, &[NO_THROTTLE, "--reap-unjoined", tag[0], tag[1]], 0, "2 reaped, 0 failed").await?;
    until("the ghost's Node is gone", async || lab.view.is_gone(address)).await
}

#[tokio::test]
async fn a_working_node_is_replaced_first_and_its_removal_survives_a_kill() -> Result<()> {
    let lab = governors_lab([Group::new("a")]).await?;
    lab.plane.grant(&[Permission::new("", "nodes", "delete")]).await?;
    lab.cloud.allow_only(&[&Aws::GOVERNOR_POLICY[..], &["autoscaling:SetDesiredCapacity"]].concat());
    let [worn] = lab.cloud.add("a").await?;
    lab.place(&web(), 1, &worn).await?;
    lab.budget("web", 1).await?;
    let taints = json!({"spec": {"taints": [{"key": "worn", "effect": "PreferNoSchedule"}]}});
    lab.api().patch(&format!("/api/v1/nodes/{worn}"), taints).await?;
    let flags = ["--reap-tainted=worn", "--kubectl=/no/such/file", "--reconsider-unreapable-after=0"];

    lab.cloud.pause();
    let first = start(&lab, &flags)?;
    first.until("the group is raised", async || lab.cloud.truth().await.is_ok_and(|it| it.sizes["a"] == 2)).await?;
    let is_preparing = || lab.view.node(&worn).and_then(|node| node.removal_phase()).as_deref() == Some("preparing");
    first.until("the node is fenced", async || is_preparing()).await?;
    lab.for_scans(2, "the drain waits for the replacement", async || is_preparing()).await?;
    assert!(first.terminate().await?.success());
    let fenced = lab.api().get(&format!("/api/v1/nodes/{worn}")).await?;
    pass(&lab, &["--region=us-east-2"], 0, "0 reaped, 0 failed").await?;
    assert_eq!(lab.api().get(&format!("/api/v1/nodes/{worn}")).await?, fenced, "another region's pass leaves it alone");
    lab.cloud.resume();

    pass(&lab, &[&flags[..], &["--drain-timeout=2"]].concat(), 1, "0 reaped, 1 failed").await?;
    assert!(lab.kubelets.asked_to_stop().is_empty());
    until("it is restored", async || lab.view.is_in_service(&worn)).await?;
    assert!(lab.view.node(&worn).is_some_and(|node| node.has_taint("worn")));
    for namespace in ["default", "kube-public"] {
        assert_eq!(subjects(&lab, namespace, "NodeDrainFailed").await?, [worn.as_str()], "{namespace}");
    }

    lab.api().delete("/apis/policy/v1/namespaces/default/poddisruptionbudgets/web").await?;
    let delete = lab.cloud.gate().inject(Calls::named(TERMINATE), Fault::HoldReply);
    let killed = start(&lab, &flags)?;
    killed.until("the delete is sent", async || delete.has_struck()).await?;
    killed.kill()?;
    delete.lift();
    pass(&lab, &flags, 0, "1 reaped, 0 failed").await?;

    until("the pod runs on the replacement", async || lab.view.hosts("web") == ["a-2"]).await?;
    let writes = [Class::Resize, Class::Destroy].map(|class| lab.cloud.gate().count(&Calls::of(class)));
    assert_eq!((writes, lab.cloud.truth().await?.sizes["a"], ended(&lab).await?), ([1, 1], 1, vec![worn]));
    lab.audit().await
}

#[tokio::test]
async fn the_daemon_replaces_a_dead_node_and_spares_a_labelled_one() -> Result<()> {
    let lab = Hosted::<Aws>::lab([Group::new("a")]).await?;
    let [dead, disabled, _] = lab.cloud.add("a").await?;
    let label = json!({"metadata": {"labels": {"governor.keikoproj.io/node-reaper-disabled": "true"}}});
    lab.api().patch(&format!("/api/v1/nodes/{disabled}"), label).await?;
    lose_long_ago(&lab, &dead).await?;
    lose_long_ago(&lab, &disabled).await?;
    let gateway = Pushgateway::start().await?;

    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING, "--reap-unknown", &gateway.flag()])?;
    ebbtide.until("the dead node is gone", async || lab.view.is_gone(&dead)).await?;
    ebbtide.until("the reap is pushed", async || gateway.pushes().len() == 1).await?;
    ebbtide
        .until("the other counts as spared", async || ebbtide.metric("ebbtide_spared_nodes").await == Some(1.0))
        .await?;

    assert_eq!(ebbtide.metric("ebbtide_reap_brakes").await, Some(0.0));
    assert_eq!((lab.cloud.truth().await?.sizes["a"], ended(&lab).await?), (3, vec![dead]));
    lab.audit().await
}
