//! Watches and requests against a real API server.

mod credentials;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use ebbtide_cluster::{Api, Connection, Executor, MachineIds, Rate, StatusText, Watches, decode};
use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use ebbtide_lab::proxy::{Interference, Proxy, Requests};
use ebbtide_lab::{Components, ControlPlane, Crd, PATIENCE, StatusCode, User, try_until};
use serde_json::{Value, json};
use tokio::sync::mpsc;

const NODES: &str = "/api/v1/nodes";
const PODS: &str = "/api/v1/namespaces/default/pods";
const STATUS_MAP: &str = "/api/v1/namespaces/default/configmaps/status";

fn machine_ids() -> MachineIds {
    Arc::new(|id| Some(id.into()))
}

async fn connect(proxy: &Proxy) -> Result<Api> {
    Ok(Api::new(&Connection { kubeconfig: Some(proxy.kubeconfig().into()), ..Connection::default() }, Rate::default())
        .await?)
}

fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}

fn pod(name: &str) -> Value {
    json!({"metadata": {"name": name}, "spec": {"nodeName": "a", "containers": [{"name": "main", "image": "app"}]}})
}

/// One server serves every part, since starting it takes longer than they do.
#[tokio::test]
async fn the_client_keeps_its_contract_with_a_real_server() -> Result<()> {
    let plane = ControlPlane::start(Components::API_ONLY).await?;
    let proxy = Proxy::start(&plane, User::Admin).await?;
    let executor = Executor::new(connect(&proxy).await?, machine_ids(), ObjectKey::new("default", "status"));
    a_node_is_written_only_at_its_uid_and_revision(&plane, &executor).await?;
    an_eviction_tells_a_budget_from_a_namesake(&plane, &executor).await?;
    the_ledger_is_written_only_at_its_revision(&plane, &executor).await?;
    a_kind_that_was_watched_counts_as_forbidden_only_after_several_refusals(&plane).await?;
    pods_read_the_same_from_the_cache_as_from_json(&plane).await?;
    a_watch_pages_resumes_and_lists_again(&plane, &proxy).await?;
    credentials::each_kind_is_picked_up_after_a_rotation(&plane).await
}

async fn a_node_is_written_only_at_its_uid_and_revision(plane: &ControlPlane, executor: &Executor) -> Result<()> {
    let made = plane.api().post(NODES, json!({"metadata": {"name": "a"}})).await?;
    let node = NodeRef { name: "a".into(), uid: uid(&made).into() };
    let namesake = NodeRef { uid: "another".into(), ..node.clone() };
    let cordon = |node: &NodeRef, revision| {
        let edit = NodeEdit { cordon: Some(true), record: RecordEdit::Set("{}".into()), ..NodeEdit::default() };
        executor.execute(ClusterRequest::UpdateNode { node: node.clone(), revision, edit })
    };
    let Reply::Node(Ok(NodeUpdate::Outdated(current))) = cordon(&node, Revision(1)).await else {
        bail!("not outdated")
    };
    assert!(!current.cordoned);
    assert_eq!(cordon(&namesake, current.revision).await, Reply::Node(Ok(NodeUpdate::Gone)));
    let Reply::Node(Ok(NodeUpdate::Written(written))) = cordon(&node, current.revision).await else {
        bail!("not written")
    };
    assert!(written.cordoned && written.annotations.get(marks::REMOVAL_RECORD).is_some());
    for (target, left) in [(namesake, vec![*written]), (node.clone(), vec![]), (node, vec![])] {
        assert_eq!(executor.execute(ClusterRequest::DeleteNode(target)).await, Reply::Done(Ok(())));
        assert_eq!(executor.execute(ClusterRequest::ListNodes).await, Reply::Nodes(Ok(left)));
    }
    Ok(())
}

async fn an_eviction_tells_a_budget_from_a_namesake(plane: &ControlPlane, executor: &Executor) -> Result<()> {
    let made = plane.api().post(PODS, pod("web")).await?;
    let running = json!({"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}});
    plane.api().patch(&format!("{PODS}/web/status"), running).await?;
    let evict = |name: &str, uid: &str| {
        let pod = PodRef { key: ObjectKey::new("default", name), uid: uid.into() };
        executor.execute(ClusterRequest::Evict { pod, grace: Duration::from_secs(30) })
    };
    let host = plane.api().post(NODES, json!({"metadata": {"name": "a"}})).await?;
    let list = |uid: &str| {
        executor.execute(ClusterRequest::ListPods(NodeRef { name: "a".into(), uid: uid.into() }, Freshness::Latest))
    };
    assert!(matches!(list("earlier").await, Reply::Pods(Err(_))), "a namesake's pods were listed");
    let is_terminating = async || match list(uid(&host)).await {
        Reply::Pods(Ok(pods)) if pods.len() == 1 => Ok(pods[0].is_terminating()),
        other => bail!("{other:?}"),
    };
    assert_eq!(evict("absent", "any").await, Reply::Done(Ok(())));
    assert_eq!(evict("web", "another").await, Reply::Done(Ok(())));
    let budgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
    plane
        .api()
        .post(budgets, json!({"metadata": {"name": "all"}, "spec": {"selector": {}, "minAvailable": 1}}))
        .await?;
    assert!(matches!(evict("web", uid(&made)).await, Reply::Done(Err(ApiError::BudgetSpent(_)))));
    assert!(!is_terminating().await?);
    plane.api().delete(&format!("{budgets}/all")).await?;
    assert_eq!(evict("web", uid(&made)).await, Reply::Done(Ok(())));
    assert!(is_terminating().await?);
    plane.api().delete(&format!("{NODES}/a")).await
}

async fn the_ledger_is_written_only_at_its_revision(plane: &ControlPlane, executor: &Executor) -> Result<()> {
    let write = |expected, text: &str| executor.execute(ClusterRequest::WriteLedger { expected, text: text.into() });
    let conflict = Reply::LedgerWritten(Err(ApiError::Conflict));
    executor.set_status(StatusText { yaml: "fine".into(), time: "now".into() });
    assert_eq!(executor.execute(ClusterRequest::ReadLedger).await, Reply::Ledger(Ok(StoredLedger::default())));
    let Reply::LedgerWritten(Ok(first)) = write(None, "one").await else { bail!("not created") };
    assert_eq!(write(None, "again").await, conflict);
    plane.api().patch(STATUS_MAP, json!({"data": {"other": "kept"}})).await?;
    assert_eq!(write(Some(first), "stale").await, conflict);
    let Reply::Ledger(Ok(stored)) = executor.execute(ClusterRequest::ReadLedger).await else { bail!("not read") };
    assert_eq!(stored.text.as_deref(), Some("one"));
    let Reply::LedgerWritten(Ok(second)) = write(stored.revision, "two").await else { bail!("not written") };
    assert_eq!(plane.api().get(STATUS_MAP).await?["data"], json!({"ledger": "two", "other": "kept", "status": "fine"}));
    plane.api().delete(STATUS_MAP).await?;
    assert_eq!(write(Some(second), "deleted").await, conflict);
    Ok(())
}

/// One kind's changes up to its next `Synced`.
async fn until_synced(changes: &mut mpsc::Receiver<(Kind, Change)>, wanted: Kind) -> Result<Vec<Change>> {
    let mut seen = Vec::new();
    loop {
        match tokio::time::timeout(PATIENCE, changes.recv()).await?.context("the watches ended")? {
            (kind, Change::Synced) if kind == wanted => return Ok(seen),
            (kind, change) if kind == wanted => seen.push(change),
            _ => {}
        }
    }
}

async fn a_kind_that_was_watched_counts_as_forbidden_only_after_several_refusals(plane: &ControlPlane) -> Result<()> {
    let crd = |kind| Crd { group: "longhorn.io", kind, versions: &["v1beta2"], has_status: false };
    plane.install_own_crds(&["Node", "Replica", "Volume", "Setting"].map(crd)).await?;
    let proxy = Proxy::start(plane, User::Admin).await?;
    let (sender, mut changes) = mpsc::channel(8);
    let _tasks = Watches {
        api: connect(&proxy).await?,
        machine_ids: machine_ids(),
        priority_namespace: None,
        control_map: None,
        longhorn: true,
        unwanted: Vec::new(),
    }
    .start(&sender);
    until_synced(&mut changes, Kind::VolumeCopy).await?;
    let mut until = async |wanted: Kind, is_wanted: fn(&Change) -> bool| loop {
        let (kind, change) = tokio::time::timeout(PATIENCE, changes.recv()).await?.context("the watches ended")?;
        if kind == wanted && is_wanted(&change) {
            return anyhow::Ok(());
        }
    };
    let replica = json!({"apiVersion": "longhorn.io/v1beta2", "kind": "Replica", "metadata": {"name": "r"}, "spec": {"nodeID": "a"}});
    plane.api().post("/apis/longhorn.io/v1beta2/namespaces/default/replicas", replica).await?;
    until(Kind::VolumeCopy, |change| matches!(change, Change::Put(..))).await?;

    for (kind, resource) in [(Kind::VolumeCopy, "/replicas"), (Kind::Namespace, "/namespaces")] {
        let watches = Requests::matching(move |request| request.is_watch && request.path.ends_with(resource));
        let refusals = proxy.inject(watches, Interference::Fail(StatusCode::FORBIDDEN));
        proxy.cut_watches();
        until(kind, |change| matches!(change, Change::Denied(_) | Change::Unavailable)).await?;
        assert!(refusals.hits() >= 5, "{resource}: {} refusals", refusals.hits());
    }
    Ok(())
}

/// The sample sets each field that is read to something that shows in the model.
async fn pods_read_the_same_from_the_cache_as_from_json(plane: &ControlPlane) -> Result<()> {
    let sample: Value = serde_json::from_str(include_str!("../every_field.json"))?;
    let runtime = json!({"metadata": {"name": "heavy"}, "handler": "heavy", "overhead": {"podFixed": {"cpu": "7m"}}});
    plane.api().post("/apis/node.k8s.io/v1/runtimeclasses", runtime).await?;
    let priority = json!({"metadata": {"name": "low"}, "value": -5, "preemptionPolicy": "Never"});
    plane.api().post("/apis/scheduling.k8s.io/v1/priorityclasses", priority).await?;
    for pod in sample.as_array().context("not a list")? {
        let path = format!("{PODS}/{}/status", pod["metadata"]["name"].as_str().context("no name")?);
        plane.api().post(PODS, pod.clone()).await?;
        plane.api().patch(&path, json!({"status": pod["status"]})).await?;
    }
    let listed = plane.api().get(PODS).await?;
    let items = listed["items"].as_array().into_iter().flatten();
    let expected: Vec<_> = items.map(|pod| decode(Kind::Pod, pod.to_string().as_bytes(), &machine_ids())).collect();
    assert!(expected.len() > 3 && expected.iter().all(|change| matches!(change, Change::Put(_, Object::Pod(_)))));

    let last_write = plane.api().get(&format!("{PODS}/waiting")).await?["metadata"]["resourceVersion"].take();
    let cached = format!("{PODS}?resourceVersion={}", last_write.as_str().context("no version")?);
    try_until("the cache has caught up", async || Ok(plane.api().get(&cached).await.is_ok())).await?;
    // A second list would be in JSON, and so would hide a first that failed.
    let proxy = Proxy::start(plane, User::Admin).await?;
    let lists = || Requests::matching(|request| !request.is_watch && request.path == "/api/v1/pods");
    proxy.inject(lists().nth(2), Interference::Hold);
    let (sender, mut changes) = mpsc::channel(8);
    let _tasks = Watches {
        api: connect(&proxy).await?,
        machine_ids: machine_ids(),
        priority_namespace: None,
        control_map: None,
        longhorn: false,
        unwanted: vec![Kind::Deployment],
    }
    .start(&sender);
    let seen = until_synced(&mut changes, Kind::Pod).await?;
    assert_eq!(seen.len(), 1 + expected.len());
    expected.iter().for_each(|pod| assert!(seen.contains(pod), "{pod:#?} is not among {seen:#?}"));
    Ok(())
}

async fn a_watch_pages_resumes_and_lists_again(plane: &ControlPlane, proxy: &Proxy) -> Result<()> {
    const MORE_THAN_A_PAGE: usize = 501;
    for index in 0..MORE_THAN_A_PAGE {
        plane.api().post(NODES, json!({"metadata": {"name": format!("n{index}")}})).await?;
    }
    let node_watches = || Requests::matching(|request| request.is_watch && request.path == NODES);
    let outage = proxy.inject(node_watches(), Interference::Fail(StatusCode::SERVICE_UNAVAILABLE));
    let (sender, mut changes) = mpsc::channel(8);
    let _tasks = Watches {
        api: connect(proxy).await?,
        machine_ids: machine_ids(),
        priority_namespace: None,
        control_map: None,
        longhorn: false,
        unwanted: vec![Kind::Deployment],
    }
    .start(&sender);
    let listed = until_synced(&mut changes, Kind::Node).await?;
    assert_eq!((&listed[0], listed.len()), (&Change::Listing, 1 + MORE_THAN_A_PAGE));

    plane.api().delete(&format!("{NODES}/n0")).await?;
    while changes.recv().await.context("the watches ended")? != (Kind::Node, Change::Lost) {}
    outage.lift();
    let mut resumed = until_synced(&mut changes, Kind::Node).await?;
    // A slow server may replay it only after the pause that counts as having caught up.
    while resumed.is_empty() {
        resumed.extend(changes.recv().await.filter(|(kind, _)| *kind == Kind::Node).map(|(_, change)| change));
    }
    assert_eq!(resumed, [Change::Removed(ObjectKey::global("n0"))]);

    proxy.inject(node_watches().nth(1), Interference::Fail(StatusCode::GONE));
    proxy.cut_watches();
    let relisted = until_synced(&mut changes, Kind::Node).await?;
    assert_eq!((&relisted[..2], relisted.len()), (&[Change::Lost, Change::Listing][..], 1 + MORE_THAN_A_PAGE));
    Ok(())
}
