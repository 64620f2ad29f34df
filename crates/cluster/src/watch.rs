//! One task for each kind: list, watch, and say when the view cannot be trusted.

use std::time::Duration;

use ebbtide_core::model::{Change, Kind, ObjectKey};
use http::StatusCode;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::api::{Api, CALL_DEADLINE, Failure, escape};
use crate::decode::{Head, MachineIds, decode};
use crate::limit::Lane;
use crate::list::{CachedPods, Collection, Page, UNFINISHED};
use crate::longhorn;

/// The name of the priority expander's ConfigMap.
pub const PRIORITY_CONFIG_MAP: &str = "cluster-autoscaler-priority-expander";

const ANY_VERSION: &str = "0";
const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(10);
const UNAVAILABLE_RETRY: Duration = Duration::from_secs(60);
/// A server that is starting refuses everything. Believing it at once would plan without a kind for that moment.
const REFUSALS_DOUBTED: u32 = 4;
/// A watch that the server closes sooner than this is failing, and is not reopened at once.
const SHORTEST_WATCH: Duration = Duration::from_secs(1);
/// A resumed watch first replays what was missed. It has caught up at its first pause, or after the longest replay.
const REPLAY_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_REPLAY: Duration = Duration::from_secs(3);
const LONGEST_EVENT_MIB: usize = 64;

/// What to watch.
#[derive(Clone)]
pub struct Watches {
    /// The client.
    pub api: Api,
    /// The provider's reading of provider ids.
    pub machine_ids: MachineIds,
    /// The namespace of the priority expander's ConfigMap, if that is wanted.
    pub priority_namespace: Option<String>,
    /// The ConfigMap in which people give instructions, if that is wanted.
    pub control_map: Option<ObjectKey>,
    /// Whether Longhorn is watched while it is installed.
    pub longhorn: bool,
}

impl Watches {
    /// Follows every kind until the returned tasks are dropped. A full channel slows the watches and loses nothing.
    pub fn start<T: From<(Kind, Change)> + Send + 'static>(&self, changes: &mpsc::Sender<T>) -> JoinSet<()> {
        let mut tasks = JoinSet::new();
        if self.longhorn {
            tasks.spawn(longhorn::follow(self.clone(), changes.clone()));
        }
        for kind in Kind::ALL.into_iter().filter(|kind| !(kind.is_storage() && self.longhorn)) {
            let changes = changes.clone();
            match self.follow(kind, changes.clone()) {
                Some(watch) => tasks.spawn(watch),
                None => tasks.spawn(async move { drop(changes.send((kind, Change::Unavailable).into()).await) }),
            };
        }
        tasks
    }

    /// The task that follows one kind, if that is wanted.
    pub(crate) fn follow<T: From<(Kind, Change)> + Send>(
        &self,
        kind: Kind,
        changes: mpsc::Sender<T>,
    ) -> Option<impl Future<Output = ()> + Send + use<T>> {
        let (api, machine_ids, collection) = (self.api.clone(), self.machine_ids.clone(), self.collection(kind)?);
        let (view, version, floor) = (View::Unlisted, None, Some(ANY_VERSION.into()));
        Some(Watch { api, machine_ids, kind, collection, changes, view, version, floor, refusals_to_doubt: 0 }.run())
    }

    pub(crate) fn collection(&self, kind: Kind) -> Option<Collection> {
        let (group, resource) = resource(kind);
        Some(match kind {
            Kind::Pod => Collection { path: format!("{group}/{resource}"), fields: UNFINISHED.into() },
            Kind::PriorityConfig => Collection {
                path: format!("{group}/namespaces/{}/{resource}", escape(self.priority_namespace.as_ref()?)),
                fields: format!("metadata.name={PRIORITY_CONFIG_MAP}"),
            },
            Kind::Control => self.control_map.as_ref().map(|key| Collection {
                path: format!("{group}/namespaces/{}/{resource}", escape(&key.namespace)),
                fields: format!("metadata.name={}", key.name),
            })?,
            _ if kind.is_storage() && !self.longhorn => return None,
            _ => Collection { path: format!("{group}/{resource}"), fields: String::new() },
        })
    }
}

pub(crate) fn resource(kind: Kind) -> (&'static str, &'static str) {
    const CORE: &str = "/api/v1";
    const APPS: &str = "/apis/apps/v1";
    const STORAGE: &str = "/apis/storage.k8s.io/v1";
    match kind {
        Kind::Node => (CORE, "nodes"),
        Kind::Pod => (CORE, "pods"),
        Kind::DaemonSet => (APPS, "daemonsets"),
        Kind::ReplicaSet => (APPS, "replicasets"),
        Kind::ReplicationController => (CORE, "replicationcontrollers"),
        Kind::StatefulSet => (APPS, "statefulsets"),
        Kind::Job => ("/apis/batch/v1", "jobs"),
        Kind::PodDisruptionBudget => ("/apis/policy/v1", "poddisruptionbudgets"),
        Kind::Namespace => (CORE, "namespaces"),
        Kind::PersistentVolumeClaim => (CORE, "persistentvolumeclaims"),
        Kind::PersistentVolume => (CORE, "persistentvolumes"),
        Kind::StorageClass => (STORAGE, "storageclasses"),
        Kind::CsiNode => (STORAGE, "csinodes"),
        Kind::CsiDriver => (STORAGE, "csidrivers"),
        Kind::CsiStorageCapacity => (STORAGE, "csistoragecapacities"),
        Kind::VolumeAttachment => (STORAGE, "volumeattachments"),
        Kind::PriorityConfig | Kind::Control => (CORE, "configmaps"),
        Kind::StorageNode => (longhorn::API, "nodes"),
        Kind::VolumeCopy => (longhorn::API, "replicas"),
        Kind::ReplicatedVolume => (longhorn::API, "volumes"),
        Kind::StorageRule => (longhorn::API, "settings"),
    }
}

/// What the engine was last told about a kind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Unlisted,
    Current,
    Lost,
    Unavailable,
}

#[derive(Deserialize)]
struct WatchEvent<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

struct Watch<T> {
    api: Api,
    machine_ids: MachineIds,
    kind: Kind,
    collection: Collection,
    changes: mpsc::Sender<T>,
    view: View,
    /// Where a watch resumes. `None` calls for a list.
    version: Option<String>,
    /// The oldest version that the next list may show. `None` calls for the latest, which a cache may not have.
    floor: Option<String>,
    /// How many more refusals count as an outage.
    refusals_to_doubt: u32,
}

impl<T: From<(Kind, Change)>> Watch<T> {
    async fn run(mut self) {
        let mut retry = FIRST_RETRY;
        while !self.changes.is_closed() {
            let began = Instant::now();
            let (verb, result) = match self.version.clone() {
                Some(version) => ("watch", self.watch(&version).await),
                None => ("list", self.list().await),
            };
            if verb == "watch" && began.elapsed() > LONGEST_RETRY {
                retry = FIRST_RETRY;
            }
            match result {
                Ok(()) => {}
                Err(failure) if self.kind.is_storage() && failure.is(StatusCode::NOT_FOUND) => return,
                Err(failure) if self.can_do_without(&failure) && !self.doubts_refusal() => {
                    self.do_without(verb, &failure).await
                }
                Err(failure) => {
                    self.lose(verb, &failure).await;
                    sleep(retry).await;
                    retry = LONGEST_RETRY.min(retry * 2);
                }
            }
        }
    }

    fn name(&self) -> String {
        let resource = resource(self.kind).1;
        if self.kind.is_storage() { format!("{resource}.{}", longhorn::GROUP) } else { resource.into() }
    }

    async fn send(&self, change: Change) {
        // A closed channel ends `run` at its next turn.
        let _ = self.changes.send((self.kind, change).into()).await;
    }

    async fn become_current(&mut self) {
        if matches!(self.view, View::Lost | View::Unavailable) {
            tracing::info!(resource = self.name(), "the view is current again");
        }
        self.view = View::Current;
        self.send(Change::Synced).await;
    }

    async fn lose(&mut self, verb: &str, failure: &Failure) {
        // 504 is how a server says that it has not got as far as our version, as after a restore from backup.
        let expired = failure.is(StatusCode::GONE);
        if expired || failure.is(StatusCode::GATEWAY_TIMEOUT) {
            self.floor = self.version.take().filter(|_| expired);
        }
        let resource = self.name();
        if self.view == View::Lost || expired {
            tracing::debug!(%failure, "cannot {verb} {resource}; trying again");
        } else {
            tracing::warn!(%failure, "cannot {verb} {resource}; trying again");
        }
        if std::mem::replace(&mut self.view, View::Lost) == View::Current {
            self.send(Change::Lost).await;
        }
    }

    fn can_do_without(&self, failure: &Failure) -> bool {
        !self.kind.is_essential() && (failure.is(StatusCode::FORBIDDEN) || failure.is(StatusCode::NOT_FOUND))
    }

    fn doubts_refusal(&mut self) -> bool {
        self.refusals_to_doubt.checked_sub(1).inspect(|left| self.refusals_to_doubt = *left).is_some()
    }

    /// Returns once both verbs are allowed, so that a role with only one of them does not make the view flap.
    async fn do_without(&mut self, verb: &str, failure: &Failure) {
        (self.view, self.version) = (View::Unavailable, None);
        if self.kind.is_storage() {
            // The engine says so once for all four kinds, with what follows from it.
            self.send(Change::Denied(longhorn::needs(verb, self.kind))).await;
        } else if self.kind == Kind::Control {
            tracing::warn!(%failure, "cannot {verb} the control ConfigMap; `pause`, `remove` and the like are not heard");
            self.send(Change::Unavailable).await;
        } else {
            tracing::warn!(%failure, "cannot {verb} {}; going on without them until that is possible", self.name());
            self.send(Change::Unavailable).await;
        }
        // The first try comes soon: a server that is starting refuses everything until it has read its roles.
        let mut pause = SHORTEST_WATCH;
        loop {
            sleep(pause).await;
            pause = UNAVAILABLE_RETRY.min(pause * 2);
            if self.api.get(Lane::Free, &self.collection.url("limit=1"), CALL_DEADLINE).await.is_ok()
                && self.api.stream(&self.collection.url("watch=true&timeoutSeconds=1")).await.is_ok()
            {
                return;
            }
        }
    }

    /// Only pods are many enough to need the cache. A removal lists its node's pods afresh, so its lag harms none.
    async fn list(&mut self) -> Result<(), Failure> {
        self.version = Some(match self.floor.take().filter(|_| self.kind == Kind::Pod) {
            Some(floor) => self.list_cached(&floor).await?,
            None => self.list_latest().await?,
        });
        self.become_current().await;
        Ok(())
    }

    async fn list_cached(&self, floor: &str) -> Result<String, Failure> {
        let mut pods = CachedPods::open(&self.api, &self.collection, floor).await?;
        self.send(Change::Listing).await;
        while pods.receive().await? {
            while let Some(json) = pods.list.next_pod()? {
                self.send(decode(self.kind, json, &self.machine_ids)).await;
            }
        }
        Ok(pods.list.finish()?)
    }

    async fn list_latest(&self) -> Result<String, Failure> {
        let mut bytes = self.collection.fetch(&self.api, Lane::Free, "").await?;
        self.send(Change::Listing).await;
        loop {
            let page: Page = serde_json::from_slice(&bytes)?;
            let token = &page.metadata.r#continue;
            if token.is_empty() {
                self.put_all(&page).await;
                return Ok(page.metadata.resource_version);
            }
            // The server prepares the next page while this one is decoded.
            let (next, ()) =
                tokio::join!(biased; self.collection.fetch(&self.api, Lane::Free, token), self.put_all(&page));
            bytes = next?;
        }
    }

    async fn put_all(&self, page: &Page<'_>) {
        for item in page.items() {
            self.send(decode(self.kind, item, &self.machine_ids)).await;
        }
    }

    /// The server is asked to end each watch after this long, so a connection that stays silent for longer is dead.
    fn watch_length(&self) -> Duration {
        Duration::from_secs(if self.kind.is_essential() { 30 } else { 120 })
    }

    async fn watch(&mut self, version: &str) -> Result<(), Failure> {
        let (length, version) = (self.watch_length(), escape(version));
        let query = format!(
            "watch=true&allowWatchBookmarks=true&resourceVersion={version}&timeoutSeconds={}",
            length.as_secs()
        );
        let mut body = self.api.stream(&self.collection.url(&query)).await?;
        self.refusals_to_doubt = REFUSALS_DOUBTED;
        let (opened, mut unread) = (Instant::now(), Vec::new());
        loop {
            let replaying = self.view != View::Current;
            match timeout(if replaying { REPLAY_PAUSE } else { length + CALL_DEADLINE }, body.frame()).await {
                Ok(Some(frame)) => self.take(&mut unread, frame?.data_ref().map_or(&[], |data| data)).await?,
                Ok(None) if opened.elapsed() < SHORTEST_WATCH => {
                    return Err(Failure::Other("the watch was closed".into()));
                }
                Ok(None) => return Ok(()),
                Err(_) if replaying => self.become_current().await,
                Err(_) => return Err(Failure::Other("the connection has gone silent".into())),
            }
            if self.view != View::Current && opened.elapsed() > LONGEST_REPLAY {
                self.become_current().await;
            }
        }
    }

    /// Applies each line that `data` completes, and keeps the rest in `unread`.
    async fn take(&mut self, unread: &mut Vec<u8>, data: &[u8]) -> Result<(), Failure> {
        for piece in data.split_inclusive(|byte| *byte == b'\n') {
            if unread.len() + piece.len() > LONGEST_EVENT_MIB << 20 {
                self.version = None;
                return Err(Failure::Other(format!("an event of the watch is larger than {LONGEST_EVENT_MIB} MiB")));
            }
            unread.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                self.apply(&std::mem::take(unread)).await?;
            }
        }
        Ok(())
    }

    async fn apply(&mut self, line: &[u8]) -> Result<(), Failure> {
        // Resuming would meet the same line again, so only a list gets past it.
        let event: WatchEvent = serde_json::from_slice(line).inspect_err(|_| self.version = None)?;
        let json = event.object.get().as_bytes();
        let head = Head::of(json);
        match event.r#type {
            "ADDED" | "MODIFIED" => self.send(decode(self.kind, json, &self.machine_ids)).await,
            "DELETED" => self.send(Change::Removed(head.key())).await,
            "ERROR" => return Err(Failure::Status(serde_json::from_slice(json)?)),
            _ => {}
        }
        if !head.resource_version.is_empty() {
            self.version = Some(head.resource_version.into());
        }
        Ok(())
    }
}
