//! OKE's 404, and the taint that upstream left behind when it believed one.

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::oci::{Deletes, NodePools};
use ebbtide_lab::stand_in::{Calls, Class, End, Fault, Hosted, Rebuff, StandIn};
use ebbtide_lab::{Lab, NodeFacts, TERMINATING};
use serde_json::json;

use crate::{EBBTIDE, NO_SHRINKING, web};

const LEFTOVER: &str = "ignore-taint.cluster-autoscaler.kubernetes.io/oke-impending-node-termination";

type Oke = Lab<Hosted<NodePools>>;

fn has_taint(lab: &Oke, node: &str, key: &str) -> bool {
    lab.view.node(node).is_some_and(|node| node.has_taint(key))
}

async fn has_event(lab: &Oke, node: &str, reason: &str) -> bool {
    let path = format!("/api/v1/events?fieldSelector=involvedObject.name={node},reason={reason}");
    lab.api().get(&path).await.is_ok_and(|events| events["items"].get(0).is_some())
}

#[tokio::test]
async fn a_404_neither_strands_a_living_node_nor_opens_a_doomed_one() -> Result<()> {
    let lab = Hosted::<NodePools>::lab([Group { min: 1, ..Group::new("a") }]).await?;
    let [kept, thin] = lab.cloud.add("a").await?;
    lab.pin(&kept, 2100).await?;
    lab.place(&web(), 1, &thin).await?;
    lab.cloud.pause();
    // OCI answers 404 to whatever the policy does not allow.
    let deny = |class| lab.cloud.gate().inject(Calls::of(class), Fault::Rebuff(Rebuff::Deny));
    let (denied_delete, denied_evidence) = (deny(Class::Destroy), deny(Class::Probe));
    let deleted = async || lab.cloud.truth().await.is_ok_and(|truth| truth.ended(End::Asked) == [&thin]);

    let first = lab.run(EBBTIDE, &["--scale-down-delay-after-failure=5s"])?;
    first.until("the delete is denied", async || denied_delete.has_struck()).await?;
    first.until("the node was shut", async || lab.view.was_marked(&thin)).await?;
    first.until("the node is back in service", async || lab.view.is_in_service(&thin)).await?;
    assert_eq!(lab.cloud.truth().await?.sizes["a"], 2);
    assert!(first.log().contains("NotAuthorizedOrNotFound") && !first.log().contains("keyId"));

    denied_delete.lift();
    first.until("a delete is accepted", deleted).await?;
    first.kill()?;
    let second_delete = deny(Class::Destroy);
    let second = lab.run(EBBTIDE, &[])?;
    let asked_before = denied_evidence.hits();
    second.until("the successor meets a 404", async || denied_evidence.hits() > asked_before).await?;
    lab.for_scans(4, "the doomed node is shut", async || has_taint(&lab, &thin, TERMINATING)).await?;

    lab.cloud.resume();
    second.until("the Node is gone", async || lab.view.is_gone(&thin)).await?;
    assert_eq!((second_delete.hits(), lab.cloud.truth().await?.sizes["a"]), (0, 1));
    lab.audit().await
}

#[tokio::test]
async fn upstreams_termination_taint_is_lifted_only_where_no_delete_was_accepted() -> Result<()> {
    let lab = Hosted::<NodePools>::lab(["a", "b"].map(|name| Group { max: 1, ..Group::new(name) })).await?;
    let ([stranded], [doomed]) = (lab.cloud.add("a").await?, lab.cloud.add("b").await?);
    lab.cloud.set_deletes(Deletes::Fail);
    lab.cloud.accept_delete(&doomed)?;
    let taint = json!({"spec": {"taints": [{"key": LEFTOVER, "value": "1700000000", "effect": "NoSchedule"}]}});
    for node in [&stranded, &doomed] {
        lab.api().patch(&format!("/api/v1/nodes/{node}"), taint.clone()).await?;
    }
    lab.add_foreign_node("foreign", &[(LEFTOVER, "NoSchedule")]).await?;
    lab.deploy(&web(), 1).await?;

    let ebbtide = lab.run(EBBTIDE, &[NO_SHRINKING])?;
    ebbtide.until("the stranded node takes a pod", async || lab.view.hosts("web") == [stranded.as_str()]).await?;
    ebbtide.until("that is reported", async || has_event(&lab, &stranded, "LeftoverTaintLifted").await).await?;
    ebbtide.until("the other is reported", async || has_event(&lab, &doomed, "LeftoverTaintKept").await).await?;
    lab.for_scans(2, "the doomed node keeps its taint", async || has_taint(&lab, &doomed, LEFTOVER)).await?;

    assert_eq!(lab.cloud.gate().count(&Calls::of(Class::Destroy)), 0);
    lab.audit().await
}
