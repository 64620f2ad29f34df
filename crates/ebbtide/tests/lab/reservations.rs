//! Requests, buffers, headroom and quotas, whose objects and statuses pass through a real API server.

use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{GROUP_LABEL, Group};
use ebbtide_lab::{App, Kueue, Lab, Permission, User};
use serde_json::{Value, json};

use crate::{EBBTIDE, growable_lab, web};

const REQUESTS: &str = "/apis/autoscaling.x-k8s.io/v1/namespaces/default/provisioningrequests";
const BUFFERS: &str = "/apis/autoscaling.x-k8s.io/v1beta1/namespaces/default/capacitybuffers";
const ATOMIC: &str = "best-effort-atomic-scale-up.autoscaling.x-k8s.io";
const CHECK: &str = "check-capacity.autoscaling.x-k8s.io";
const ANSWERING: &str = "--enable-provisioning-requests";

/// With the definitions, and a PodTemplate for [`web`].
async fn lab(group: Group) -> Result<Lab> {
    let lab = growable_lab([group]).await?;
    lab.plane.install_autoscaling_crds().await?;
    let template = json!({"metadata": {"name": "web"}, "template": web().controller(None)["spec"]["template"]});
    lab.api().post("/api/v1/namespaces/default/podtemplates", template).await?;
    Ok(lab)
}

async fn create(lab: &Lab, collection: &str, kind: &str, name: &str, spec: Value) -> Result<Value> {
    let version = collection.split('/').skip(2).take(2).collect::<Vec<_>>().join("/");
    lab.api()
        .post(collection, json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": spec}))
        .await
}

async fn request(lab: &Lab, name: &str, class: &str, count: u32) -> Result<Value> {
    let spec =
        json!({"provisioningClassName": class, "podSets": [{"podTemplateRef": {"name": "web"}, "count": count}]});
    create(lab, REQUESTS, "ProvisioningRequest", name, spec).await
}

/// Whether the object has a condition of this type and status.
async fn shows(lab: &Lab, collection: &str, name: &str, (kind, status): (&str, &str)) -> bool {
    let object = lab.api().get(&format!("{collection}/{name}")).await.unwrap_or_default();
    object["status"]["conditions"]
        .as_array()
        .into_iter()
        .flatten()
        .any(|it| it["type"] == kind && it["status"] == status)
}

#[tokio::test]
async fn a_request_is_bought_whole_or_not_at_all_and_its_room_outlasts_a_restart() -> Result<()> {
    let lab = lab(Group { max: 3, boot_time: Duration::MAX, ..Group::new("a") }).await?;
    let own = [
        Permission::new("autoscaling.x-k8s.io", "provisioningrequests", "get list watch"),
        Permission::new("autoscaling.x-k8s.io", "provisioningrequests/status", "update"),
    ];
    lab.plane.grant(&[Permission::upstream_chart(), own.into()].concat()).await?;
    let run = || lab.run_with(EBBTIDE, &lab.plane.kubeconfig(User::Restricted), &[ANSWERING]);
    let first = run()?;
    request(&lab, "vast", ATOMIC, 13).await?;
    first.until("it is turned down", async || shows(&lab, REQUESTS, "vast", ("Provisioned", "False")).await).await?;
    assert_eq!(lab.cloud.journal().bought("a"), 0);

    request(&lab, "fair", ATOMIC, 8).await?;
    first.until("two machines boot", async || lab.cloud.journal().bought("a") == 2).await?;
    first.kill()?;
    let second = run()?;
    let is_met = async || shows(&lab, REQUESTS, "fair", ("Provisioned", "True")).await;
    lab.for_scans(3, "it is not met while they boot", async || !is_met().await).await?;
    lab.cloud.heal()?;
    second.until("it is met", is_met).await?;

    request(&lab, "late", CHECK, 1).await?;
    second
        .until("booked room is not offered", async || shows(&lab, REQUESTS, "late", ("Provisioned", "False")).await)
        .await?;
    lab.for_scans(6, "the empty nodes stay", async || lab.cloud.target("a") == Some(2)).await?;
    for name in ["late", "fair"] {
        lab.api().delete(&format!("{REQUESTS}/{name}")).await?;
    }
    second.until("they go with the request", async || lab.view.node_names() == ["system-1"]).await?;
    assert_eq!(lab.cloud.journal().bought("a"), 2);
    lab.audit().await
}

#[tokio::test]
async fn a_buffer_is_filled_used_filled_again_and_capped_by_a_quota() -> Result<()> {
    let lab = lab(Group::new("a")).await?;
    let limits = json!({"selector": {"matchLabels": {GROUP_LABEL: "a"}}, "limits": {"resources": {"nodes": "3"}}});
    create(&lab, "/apis/autoscaling.x-k8s.io/v1alpha1/capacityquotas", "CapacityQuota", "few", limits).await?;
    create(&lab, BUFFERS, "CapacityBuffer", "spare", json!({"podTemplateRef": {"name": "web"}, "replicas": 4})).await?;
    let flags = [
        "--capacity-buffer-controller-enabled",
        "--capacity-buffer-pod-injection-enabled",
        "--capacity-quotas-enabled",
    ];
    let ebbtide = lab.run(EBBTIDE, &flags)?;

    ebbtide.until("it is provisioned", async || shows(&lab, BUFFERS, "spare", ("Provisioning", "True")).await).await?;
    assert_eq!(lab.api().get(&format!("{BUFFERS}/spare")).await?["status"]["replicas"], 4);
    ebbtide.until("its node joins", async || lab.view.is_in_service("a-1")).await?;
    lab.for_scans(6, "the empty node stays", async || lab.cloud.target("a") == Some(1)).await?;
    lab.deploy(&web(), 4).await?;
    ebbtide.until("the room is made good", async || lab.cloud.target("a") == Some(2)).await?;
    lab.scale("web", 20).await?;
    ebbtide.until("real pods take all that the quota allows", async || lab.view.running("web") == 12).await?;
    lab.for_scans(3, "the quota holds", async || lab.cloud.journal().bought("a") == 3).await?;

    lab.api().delete(&format!("{BUFFERS}/spare")).await?;
    lab.scale("web", 0).await?;
    ebbtide.until("all are gone", async || lab.view.node_names() == ["system-1"]).await?;
    lab.audit().await
}

#[tokio::test]
async fn headroom_needs_no_definition_and_one_that_comes_later_is_followed() -> Result<()> {
    let lab = growable_lab([Group::new("a")]).await?;
    let config =
        lab.plane.workdir().write("room.yaml", "version: 1\nheadroom:\n- {requests: {cpu: 2}, replicas: 2}\n")?;
    let config = format!("--config={}", config.display());
    let ebbtide = lab
        .run(EBBTIDE, &[&config, "--capacity-buffer-controller-enabled", "--capacity-buffer-pod-injection-enabled"])?;
    ebbtide.until("a node joins", async || lab.view.is_in_service("a-1")).await?;

    lab.plane.install_autoscaling_crds().await?;
    lab.deploy(&App::new("idle", 4000), 0).await?;
    let spec = json!({"scalableRef": {"apiGroup": "apps", "kind": "Deployment", "name": "idle"}, "replicas": 2});
    create(&lab, BUFFERS, "CapacityBuffer", "warm", spec).await?;
    ebbtide.until("a Deployment with no pod gives the shape", async || lab.cloud.target("a") == Some(3)).await?;
    lab.for_scans(6, "nothing more changes", async || {
        lab.cloud.journal().bought("a") == 3 && lab.cloud.target("a") == Some(3)
    })
    .await?;
    lab.audit().await
}

#[tokio::test]
#[ignore = "needs Kueue's binary in EBBTIDE_KUEUE, and its definitions in EBBTIDE_KUEUE_CRDS"]
async fn kueue_admits_a_job_once_its_nodes_are_ready() -> Result<()> {
    const JOBS: &str = "/apis/batch/v1/namespaces/default/jobs";
    let lab = lab(Group { boot_time: Duration::MAX, ..Group::new("a") }).await?;
    let _kueue = Kueue::start(&lab.plane, ATOMIC).await?;
    let ebbtide = lab.run(EBBTIDE, &[ANSWERING])?;

    lab.api().post(JOBS, Kueue::job("train", 2000, 6)).await?;
    ebbtide.until("three machines boot", async || lab.cloud.journal().bought("a") == 3).await?;
    let is_suspended =
        async || lab.api().get(&format!("{JOBS}/train")).await.is_ok_and(|job| job["spec"]["suspend"] == true);
    lab.for_scans(6, "the Job waits for them", is_suspended).await?;
    lab.cloud.heal()?;
    ebbtide.until("its pods run", async || lab.view.running("train") == 6).await?;
    lab.for_scans(6, "nothing more is bought", async || lab.cloud.journal().bought("a") == 3).await?;
    lab.audit().await
}
