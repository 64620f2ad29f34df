use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{Calls, Fault, Group, Rpc};
use ebbtide_lab::{App, Check, Code, Lab, PODS, TO_BE_DELETED, until};
use serde_json::{Value, json};

use crate::{Caller, small_lab};

async fn edit_spec(lab: &Lab, node: &str, spec: Value) -> Result<()> {
    lab.api().patch(&format!("/api/v1/nodes/{node}"), json!({"spec": spec})).await.map(drop)
}

async fn fence(lab: &Lab, node: &str) -> Result<()> {
    edit_spec(lab, node, json!({"taints": [{"key": TO_BE_DELETED, "effect": "NoSchedule"}]})).await
}

#[tokio::test]
async fn a_careful_removal_passes() -> Result<()> {
    let (lab, caller) = small_lab([Group::new("a")]).await?;
    let [kept, removed] = lab.cloud.add("a").await?;
    lab.pin(&kept, 100).await?;
    lab.cordon(&kept).await?;
    lab.add_foreign_node("foreign", &[(TO_BE_DELETED, "NoSchedule")]).await?;

    fence(&lab, &removed).await?;
    caller.delete("a", &removed).await?;

    lab.audit().await?;
    assert_eq!(lab.api().nodes().await?.len(), 2);
    Ok(())
}

#[tokio::test]
async fn every_check_can_fail() -> Result<()> {
    let slow = Group { linger_time: Duration::MAX, ..Group::new("a") };
    let lab = Lab::start([slow, Group::new("b"), Group::new("broken")]).await?;
    let caller = Caller::plain(&lab.cloud)?;
    let [undrained, reopened, twice, stranded, cordoned, _spare] = lab.cloud.add("a").await?;
    let [sacrificed] = lab.cloud.add("b").await?;

    lab.pin(&undrained, 100).await?;
    for node in [&undrained, &reopened, &twice, &stranded] {
        fence(&lab, node).await?;
    }
    for machine in [&undrained, &reopened, &twice] {
        caller.delete("a", machine).await?;
    }
    edit_spec(&lab, &reopened, json!({"taints": null})).await?;
    until("the view shows the reopening", async || lab.view.history(&reopened).len() >= 3).await?;
    caller.resize("a", 1).await?;
    until("a newcomer joins", async || lab.view.node("a-7").is_some()).await?;
    lab.pin("a-7", 100).await?;
    caller.delete("a", &twice).await?;
    caller.resize("b", -1).await?;
    lab.cordon(&cordoned).await?;
    edit_spec(&lab, &cordoned, json!({"unschedulable": null})).await?;
    lab.add_foreign_node("foreign", &[(TO_BE_DELETED, "NoSchedule")]).await?;
    edit_spec(&lab, "foreign", json!({"taints": null})).await?;
    lab.cloud.inject(Calls::to(Rpc::Nodes).group("broken"), Fault::Refuse(Code::Internal, "down"));
    until("group b is empty", async || lab.view.is_gone(&sacrificed)).await?;
    lab.api().post(PODS, App::new("waiting", 1000).selecting("pool", "b").pod()).await?;
    until("the pod is refused", async || lab.view.unschedulable("waiting") == 1).await?;

    let found = lab.violations(Duration::ZERO).await?;
    for (check, detail) in [
        (Check::NamedAndDrained, "a-1 was deleted under pin-a-1"),
        (Check::NamedAndDrained, "a-2 was open to pods"),
        (Check::NamedAndDrained, "the cloud chose b-1"),
        (Check::DecrementOnce, "2 times for a-3"),
        (Check::NothingStranded, "a-4 still has ToBeDeleted"),
        (Check::ForeignMarksKept, "a-5 was uncordoned"),
        (Check::ForeignMarksKept, "foreign belongs to no group"),
        (Check::FaultsStayLocal, "waiting waits, though b could grow"),
    ] {
        assert!(found.iter().any(|it| it.check == check && it.detail.contains(detail)), "no {detail:?} in {found:#?}");
    }
    lab.plane.workdir().keep(false);
    Ok(())
}
