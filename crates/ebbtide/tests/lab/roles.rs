//! Roles that are narrower than that of upstream's chart, and servers that lack an API.

use anyhow::Result;
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{App, Autoscaler, Method, Permission, StatusCode, User};
use serde_json::json;

use crate::{EBBTIDE, KEPT, THIN, shrinkable_lab};

/// Each `VERB RESOURCE` that a warning says is done without, sorted.
fn complaints(ebbtide: &Autoscaler) -> Vec<String> {
    let log = ebbtide.log();
    let warnings = log.lines().filter_map(|line| line.split_once("WARN")?.1.trim().strip_prefix("cannot "));
    let mut complaints: Vec<_> =
        warnings.filter_map(|text| Some(text.split_once("; going on without")?.0.to_owned())).collect();
    complaints.sort();
    complaints
}

#[tokio::test]
async fn each_kind_that_cannot_be_read_is_named_once_and_nodes_still_come_and_go() -> Result<()> {
    let lab = shrinkable_lab().await?;
    lab.plane.grant(&Permission::upstream_narrow()).await?;
    let priorities =
        json!({"metadata": {"name": "cluster-autoscaler-priority-expander"}, "data": {"priorities": "1: [a]"}});
    lab.api().post("/api/v1/namespaces/kube-system/configmaps", priorities).await?;
    let attach = async |volumes| {
        lab.api().patch(&format!("/api/v1/nodes/{THIN}/status"), json!({"status": {"volumesAttached": volumes}})).await
    };
    attach(json!([{"name": "kubernetes.io/csi/disks^one", "devicePath": ""}])).await?;
    let proxy = Proxy::start(&lab.plane, User::Restricted).await?;
    let to = |resource: &'static str| Requests::matching(move |request| request.path.ends_with(resource));
    proxy.inject(to("/csistoragecapacities"), Interference::Fail(StatusCode::NOT_FOUND));
    let late = proxy.inject(to("/statefulsets"), Interference::Fail(StatusCode::NOT_FOUND));
    let driver_watches = Requests::matching(|request| request.is_watch && request.path.ends_with("/csidrivers"));
    proxy.inject(driver_watches, Interference::Fail(StatusCode::FORBIDDEN));

    let ebbtide = lab.run_with(EBBTIDE, proxy.kubeconfig(), &["--leader-elect", "--expander=priority,least-waste"])?;
    ebbtide.until("an API is found missing", async || late.has_struck()).await?;
    late.lift();
    ebbtide.until("it is taken up once it is there", async || ebbtide.log().contains("current again")).await?;

    ebbtide.until("the thin node is drained", async || lab.view.hosts("web") == [KEPT]).await?;
    let waits = async || lab.cloud.journal().asked_to_delete().is_empty();
    lab.for_scans(4, "the delete waits for the volume in the Node's status", waits).await?;
    attach(json!([])).await?;
    ebbtide.until("the thin node is gone", async || lab.view.is_gone(THIN)).await?;
    lab.deploy(&App::new("more", 1000), 4).await?;
    ebbtide.until("pods that need a node run", async || lab.view.running("more") == 4).await?;

    let hidden =
        "csistoragecapacities deviceclasses namespaces resourceclaims resourceslices statefulsets volumeattachments";
    let lists = Vec::from_iter(hidden.split(' ').map(|it| format!("list {it}")));
    assert_eq!(complaints(&ebbtide), [&lists[..], &["watch csidrivers".into()]].concat(), "{}", ebbtide.log());
    // The role lets no Node be deleted, which is left to the cloud's controller.
    let mut refused = proxy.writes();
    refused.retain(|(request, status)| *status == StatusCode::FORBIDDEN && request.method != Method::DELETE);
    assert!(refused.is_empty(), "{refused:?}");
    lab.audit().await
}
