//! On Google Cloud, beside another autoscaler that has node pools of its own.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Access, Calls, End, Gce, Hosted, StandIn};
use ebbtide_lab::{App, DELETION_CANDIDATE, Lab, NodeFacts, TERMINATING, TO_BE_DELETED};
use serde_json::json;

use crate::{EBBTIDE, web};

const UNNEEDED_SCANS: usize = 10;

/// Does to a node what upstream does to those that it does not know to be leaving. Returns whether that changed it.
async fn lift_as_the_rival(lab: &Lab<Hosted<Gce>>, name: &str, keys: &[&str]) -> bool {
    let Some(node) = lab.view.node(name).filter(|node| keys.iter().any(|key| node.has_taint(key))) else {
        return false;
    };
    let taints: Vec<_> = node.taints().iter().filter(|taint| !keys.contains(&taint.key.as_str())).collect();
    let is_cordoned = node.is_cordoned() && !keys.contains(&TO_BE_DELETED);
    let metadata = json!({"resourceVersion": node.revision().to_string()});
    let patch = json!({"metadata": metadata, "spec": {"taints": taints, "unschedulable": is_cordoned}});
    lab.api().patch(&format!("/api/v1/nodes/{name}"), patch).await.is_ok()
}

#[tokio::test]
async fn two_autoscalers_share_a_cluster() -> Result<()> {
    let ours = Group::new("ours");
    let lab = Hosted::<Gce>::lab([ours.clone(), Group::new("theirs")]).await?;
    let ([kept, thin], theirs) = (lab.cloud.add("ours").await?, lab.cloud.add::<3>("theirs").await?);
    lab.pin(&kept, 2100).await?;
    lab.place(&web().selecting("pool", "ours"), 1, &thin).await?;
    // The other's nodes are all empty: one is its candidate, one is leaving, and one has no mark.
    for (name, (key, effect)) in
        theirs.iter().zip([(DELETION_CANDIDATE, "PreferNoSchedule"), (TO_BE_DELETED, "NoSchedule")])
    {
        let taints = json!([{"key": key, "value": "1700000000", "effect": effect}]);
        lab.api().patch(&format!("/api/v1/nodes/{name}"), json!({"spec": {"taints": taints}})).await?;
    }
    for name in &theirs {
        lab.forbid_writes(name).await?;
    }
    lab.kubelets.set_stop_time(Duration::MAX);
    lab.cloud.pause();

    let access = Access { nodes: vec![format!("0:5:{}", Gce::group_url(&ours))], ..lab.cloud.access() };
    let ebbtide = lab.run_with(EBBTIDE, access, &[&format!("--scale-down-unneeded-time={UNNEEDED_SCANS}s")])?;
    let has = |key| lab.view.node(&thin).is_some_and(|node| node.has_taint(key));
    let scans = || lab.cloud.gate().count(&Calls::named("managers.list"));
    ebbtide.until("the thin node is a candidate", async || has(DELETION_CANDIDATE)).await?;
    let (first_scan, mut lifts) = (scans(), 0);
    let contest = async || {
        lifts += usize::from(lift_as_the_rival(&lab, &thin, &[DELETION_CANDIDATE]).await);
        has(TO_BE_DELETED)
    };
    ebbtide.until("its removal begins", contest).await?;
    // Each lift that started the timer again would have added a scan or more.
    assert!(lifts >= 2 && scans() - first_scan <= UNNEEDED_SCANS + 1, "{lifts} lifts, {} scans", scans() - first_scan);
    let events = format!("/api/v1/events?fieldSelector=involvedObject.name={thin},reason=CandidateTaintContested");
    ebbtide
        .until("an event says so", async || lab.api().get(&events).await.is_ok_and(|it| it["items"][0].is_object()))
        .await?;

    let lose_and_regain = async |fence: &[&str]| {
        let was_open = || lab.view.history(&thin).iter().filter(|node| !node.is_fenced()).count();
        let before = was_open();
        ebbtide.until("the fence is lifted", async || lift_as_the_rival(&lab, &thin, fence).await).await?;
        let is_whole =
            || lab.view.node(&thin).is_some_and(|it| it.is_cordoned() && fence.iter().all(|key| it.has_taint(key)));
        ebbtide.until("it is put back", async || was_open() > before && is_whole()).await
    };
    ebbtide.until("its pod is evicted", async || !lab.kubelets.asked_to_stop().is_empty()).await?;
    lose_and_regain(&[TO_BE_DELETED]).await?;
    lab.kubelets.set_stop_time(Duration::ZERO);
    let is_terminating = || lab.view.node(&thin).is_some_and(|it| it.removal_phase().as_deref() == Some("terminating"));
    ebbtide.until("its delete is accepted", async || is_terminating()).await?;
    lab.for_scans(2, "the Node waits for its VM", async || is_terminating()).await?;
    lose_and_regain(&[TO_BE_DELETED, TERMINATING]).await?;

    lab.cloud.resume();
    ebbtide.until("it is gone", async || lab.view.is_gone(&thin) && lab.view.hosts("web") == [&*kept]).await?;
    let truth = lab.cloud.truth().await?;
    assert_eq!((truth.ended(End::Asked), truth.sizes["ours"], truth.sizes["theirs"]), (vec![&*thin], 1, 3));

    lab.deploy(&App::new("big", 3000).selecting("pool", "ours"), 1).await?;
    ebbtide.until("a pod that needs a new node runs", async || lab.view.running("big") == 1).await?;
    assert!(ebbtide.metric("cluster_autoscaler_gce_request_count").await > Some(0.0));
    assert!(!ebbtide.log().contains("-secret-"), "a token was logged");
    lab.cloud.check_wire().await?;
    lab.audit().await
}
