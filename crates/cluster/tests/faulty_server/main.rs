//! The client against a server that throttles, falls silent, goes back in time, or undoes what it accepts.

#![allow(clippy::unwrap_used, reason = "test code")]

mod server;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use ebbtide_cluster::{Elector, Executor, LeaseTiming, MachineIds, Rate, Watches};
use ebbtide_core::model::*;
use ebbtide_core::protocol::*;
use futures::future::join_all;
use http::Method;
use serde_json::json;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{interval, timeout};

use self::server::{Answer, Call, Server, empty_list};

/// Less than the time after which a watch gives up on its own connection.
const PATIENCE: Duration = Duration::from_secs(25);
const SHORT_WATCH: Duration = Duration::from_millis(1100);

fn machine_ids() -> MachineIds {
    Arc::new(|id| Some(id.into()))
}

impl Server {
    fn watch(&self) -> (JoinSet<()>, mpsc::Receiver<(Kind, Change)>) {
        let (sender, changes) = mpsc::channel(10_000);
        let (api, machine_ids) = (self.api.clone(), machine_ids());
        let watches = Watches {
            api,
            machine_ids,
            priority_namespace: None,
            control_map: None,
            longhorn: true,
            unwanted: Vec::new(),
        };
        (watches.start(&sender), changes)
    }

    fn executor(&self) -> Executor {
        Executor::new(self.api.clone(), machine_ids(), ObjectKey::new("default", "status"))
    }

    fn elector(&self) -> Result<Elector> {
        let [duration, renew_deadline, retry_period] = [3000, 2000, 100].map(Duration::from_millis);
        let timing = LeaseTiming { duration, renew_deadline, retry_period };
        Ok(Elector::new(&self.api, ObjectKey::new("default", "lease"), "me".into(), timing)?)
    }

    /// Waits for that many such calls.
    async fn until(&self, count: usize, wanted: impl Fn(&Call) -> bool) -> Result<Vec<Call>> {
        let mut looks = interval(Duration::from_millis(20));
        let enough = async {
            while self.calls(&wanted).len() < count {
                looks.tick().await;
            }
        };
        timeout(PATIENCE, enough).await.context("the calls did not come")?;
        Ok(self.calls(wanted))
    }
}

#[tokio::test]
async fn a_throttled_list_of_pods_waits_as_told_and_keeps_its_cheap_form() -> Result<()> {
    let mut answers = vec![Answer::Status(504), Answer::Status(500), Answer::Throttle(2)];
    let server = Server::start(Rate::default(), move |call| call.lists("/pods").then(|| answers.pop())?).await?;
    let _watches = server.watch();
    let lists = server.until(4, |call| call.lists("/pods")).await?;
    assert!(lists[..4].iter().all(|list| list.query.ends_with("resourceVersion=0")), "{lists:#?}");
    assert!(lists[1].at - lists[0].at >= Duration::from_secs(2));
    Ok(())
}

#[tokio::test]
async fn a_throttled_request_is_not_repeated_sooner_than_told() -> Result<()> {
    let server = Server::start(Rate::default(), |_| Some(Answer::Throttle(1))).await?;
    for _ in 0..2 {
        server.executor().execute(ClusterRequest::ReadLedger).await;
    }
    let reads = server.calls(|_| true);
    assert!(reads[1].at - reads[0].at >= Duration::from_secs(1));
    Ok(())
}

#[tokio::test]
async fn urgent_calls_are_limited_too() -> Result<()> {
    let server = Server::start(Rate { per_second: 5.0, burst: 10 }, |_| None).await?;
    let (executor, began) = (server.executor(), std::time::Instant::now());
    join_all((0..250).map(|_| executor.execute(ClusterRequest::ListNodes))).await;
    assert!(began.elapsed() >= Duration::from_secs(2), "{:?}", began.elapsed());
    Ok(())
}

#[tokio::test]
async fn one_call_that_gets_no_answer_has_every_quiet_watch_opened_again() -> Result<()> {
    let server = Server::start(Rate::default(), |call| call.path.contains("leases").then_some(Answer::Hang)).await?;
    let (_tasks, mut changes) = server.watch();
    for resource in ["/v1/nodes", "/poddisruptionbudgets"] {
        server.until(1, |call| call.watches(resource)).await?;
    }
    let mut elector = server.elector()?;
    let _election = JoinSet::from_iter([async move { elector.acquire().await }]);
    for resource in ["/v1/nodes", "/poddisruptionbudgets"] {
        server.until(2, |call| call.watches(resource)).await?;
    }
    assert!(std::iter::from_fn(|| changes.try_recv().ok()).any(|it| it == (Kind::Node, Change::Lost)));
    Ok(())
}

#[tokio::test]
async fn a_server_that_has_gone_back_has_every_kind_listed_again() -> Result<()> {
    let mut is_restored = false;
    let server = Server::start(Rate::default(), move |call| {
        is_restored |= call.watches("/v1/nodes");
        let is_read = call.path.ends_with("/v1/nodes") && is_restored;
        is_read.then(|| if call.watches("") { Answer::Quiet(SHORT_WATCH) } else { empty_list(50) })
    })
    .await?;
    let _watches = server.watch();
    server.until(2, |call| call.lists("/v1/nodes")).await?;
    server.until(2, |call| call.lists("/jobs")).await.map(drop)
}

#[tokio::test]
async fn a_resumed_watch_that_brings_nothing_is_listed_again_and_an_idle_one_is_not() -> Result<()> {
    let mut outage = Some(Answer::Status(503));
    let server = Server::start(Rate::default(), move |call| {
        let outage = call.watches("/jobs").then(|| outage.take()).flatten();
        outage.or(call.watches("").then_some(Answer::Quiet(SHORT_WATCH)))
    })
    .await?;
    let _watches = server.watch();
    server.until(6, |call| call.watches("/jobs")).await?;
    assert_eq!(["/jobs", "/replicasets"].map(|resource| server.calls(|call| call.lists(resource)).len()), [2, 1]);
    Ok(())
}

#[tokio::test]
async fn a_longhorn_of_another_api_version_is_unreadable_and_not_absent() -> Result<()> {
    let server = Server::start(Rate::default(), |call| match call.path.as_str() {
        "/apis/longhorn.io" => Some(Answer::Json(json!({"versions": [{"version": "v1beta1"}]}))),
        path => path.contains("longhorn.io").then_some(Answer::Status(404)),
    })
    .await?;
    let (_tasks, mut changes) = server.watch();
    loop {
        if let (Kind::VolumeCopy, change) = timeout(PATIENCE, changes.recv()).await?.context("the watches ended")? {
            assert!(matches!(change, Change::Denied(_)), "{change:?}");
            return Ok(());
        }
    }
}

#[tokio::test]
async fn a_longhorn_that_is_briefly_not_served_is_not_taken_for_uninstalled() -> Result<()> {
    let resources = ["nodes", "replicas", "volumes", "settings"].map(|name| json!({"name": name}));
    let mut discoveries = 0;
    let server = Server::start(Rate::default(), move |call| {
        let is_discovery = call.path == "/apis/longhorn.io/v1beta2";
        discoveries += u32::from(is_discovery);
        match discoveries {
            1 | 4.. if is_discovery => Some(Answer::Json(json!({"resources": resources}))),
            1..=3 => call.path.contains("longhorn.io").then_some(Answer::Status(404)),
            _ => None,
        }
    })
    .await?;
    let (_tasks, mut changes) = server.watch();
    loop {
        match timeout(PATIENCE, changes.recv()).await?.context("the watches ended")? {
            (Kind::VolumeCopy, Change::Synced) => return Ok(()),
            change => assert_ne!(change, (Kind::VolumeCopy, Change::Unavailable)),
        }
    }
}

/// Answers every write 200, with the object as it was before.
async fn undoing(object: serde_json::Value) -> Result<Server> {
    Server::start(Rate::default(), move |_| Some(Answer::Json(object.clone()))).await
}

#[tokio::test]
async fn a_write_of_the_ledger_that_is_undone_fails() -> Result<()> {
    let server = undoing(json!({"metadata": {"resourceVersion": "7"}, "data": {"ledger": "old"}})).await?;
    let write = ClusterRequest::WriteLedger { expected: Some(Revision(7)), text: "new".into() };
    let reply = server.executor().execute(write).await;
    assert!(matches!(reply, Reply::LedgerWritten(Err(ApiError::Failed(_)))), "{reply:?}");
    Ok(())
}

#[tokio::test]
async fn a_write_of_a_longhorn_node_that_is_undone_fails() -> Result<()> {
    let metadata = json!({"name": "a", "namespace": "lh", "uid": "u", "resourceVersion": "7"});
    let server = undoing(json!({"metadata": metadata, "spec": {"allowScheduling": true}})).await?;
    let node = StorageRef { key: ObjectKey::new("lh", "a"), uid: "u".into() };
    let edit = StorageEdit { open: false, evacuating: true, mark: Some("{}".into()) };
    let update = StorageRequest::Update { node, revision: Revision(7), edit };
    let reply = server.executor().execute(ClusterRequest::Storage(update)).await;
    assert!(matches!(reply, Reply::Storage(Err(ApiError::Failed(_)))), "{reply:?}");
    Ok(())
}

#[tokio::test]
async fn a_write_of_the_lease_that_is_undone_wins_nothing() -> Result<()> {
    let server = undoing(json!({"metadata": {"resourceVersion": "7"}, "spec": {"holderIdentity": ""}})).await?;
    let mut elector = server.elector()?;
    let claims_it = |call: &Call| call.method == Method::PUT && call.body["spec"]["holderIdentity"] == "me";
    tokio::select! {
        _ = elector.acquire() => panic!("it leads"),
        claims = server.until(3, claims_it) => claims.map(drop),
    }
}

fn is_full_list(call: &Call) -> bool {
    call.path == "/api/v1/pods" && call.query.contains("limit=500")
}

/// Lists a node's pods on a server whose full lists are slow, and whose cache stays at that version. etcd is at 100 until
/// an eviction, and then at 200. Returns the CPU that the pod asks for, which is 1000 in the cache, and the number of full lists.
async fn list_after_an_eviction(freshness: Freshness, cached: u64) -> Result<(i64, usize)> {
    let list_of = |cpu: &str, version: u64| {
        let spec = json!({"nodeName": "a", "containers": [{"resources": {"requests": {"cpu": cpu}}}]});
        let pod = json!({"metadata": {"name": "web", "namespace": "shop", "uid": "web"}, "spec": spec});
        Answer::Json(json!({"metadata": {"resourceVersion": version.to_string()}, "items": [pod]}))
    };
    let mut latest = 100;
    let script = move |call: &Call| match call.path.as_str() {
        "/api/v1/nodes/a" => Some(Answer::Json(json!({"metadata": {"name": "a", "uid": "a"}}))),
        "/api/v1/namespaces/shop/pods" => Some(list_of("2", latest)),
        "/api/v1/namespaces/default/pods" => Some(empty_list(latest)),
        path if path.ends_with("/eviction") => Some(empty_list(std::mem::replace(&mut latest, 200))),
        _ if is_full_list(call) => Some(Answer::Late(Duration::from_secs(3), Box::new(list_of("2", latest)))),
        _ if call.query.ends_with("resourceVersion=0") => Some(list_of("1", cached)),
        _ => Some(Answer::Hang),
    };
    let server = Server::start(Rate::default(), script).await?;
    let (executor, node) = (server.executor(), NodeRef { name: "a".into(), uid: "a".into() });
    executor.execute(ClusterRequest::ListPods(node.clone(), Freshness::Recent)).await;
    let pod = PodRef { key: ObjectKey::new("shop", "other"), uid: "other".into() };
    executor.execute(ClusterRequest::Evict { pod, grace: Duration::ZERO }).await;
    match executor.execute(ClusterRequest::ListPods(node, freshness)).await {
        Reply::Pods(Ok(pods)) => Ok((pods[0].needs.requests.cpu_millis, server.calls(is_full_list).len())),
        other => anyhow::bail!("{other:?}"),
    }
}

#[tokio::test]
async fn a_drain_reads_each_cached_pod_afresh_where_a_full_list_is_costly() -> Result<()> {
    assert_eq!(list_after_an_eviction(Freshness::Recent, 99).await?, (2000, 1));
    Ok(())
}

#[tokio::test]
async fn the_last_look_lists_in_full_while_the_servers_cache_is_behind_however_little() -> Result<()> {
    assert_eq!(list_after_an_eviction(Freshness::Latest, 150).await?, (2000, 2));
    Ok(())
}
