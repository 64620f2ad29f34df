//! One task for each kind: list, watch, and say when the view cannot be trusted.

use std::time::Duration;

use ebbtide_core::model::{Change, Kind};
use http::StatusCode;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout};

use crate::api::{Api, CALL_DEADLINE, Failure, escape};
use crate::backoff::Backoff;
use crate::decode::{Head, MachineIds, decode};
use crate::doubt::Doubt;
use crate::kinds::{LONGHORN_GROUP, resource};
use crate::limit::Lane;
use crate::list::{CachedPods, Collection, Page};
use crate::longhorn;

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

/// What the engine was last told about a kind.
#[derive(Clone, Copy, PartialEq, Eq)]
enum View {
    Unlisted,
    Current,
    /// It is being opened again as a precaution, which is not worth a line in the log.
    Doubted,
    Lost,
    Unavailable,
}

#[derive(Deserialize)]
struct WatchEvent<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

/// What a watch's task does next.
#[derive(Clone)]
enum Next {
    /// Lists from the server's cache, no older than this version. Only pods are many enough to need that.
    ListCached(String),
    ListLatest,
    /// Asks whether the server has got as far as this version. A watch from one that it has not waits in silence.
    Check(String),
    Watch(String),
}

pub(crate) struct Watch<T> {
    api: Api,
    machine_ids: MachineIds,
    kind: Kind,
    collection: Collection,
    changes: mpsc::Sender<T>,
    view: View,
    next: Next,
    /// When the last list began.
    listed_at: Instant,
    /// The watch has broken, as it does when etcd is restored, and has brought neither event nor bookmark since.
    is_unproven: bool,
    /// How many more refusals count as an outage.
    refusals_to_doubt: u32,
}

impl<T: From<(Kind, Change)>> Watch<T> {
    pub fn new(
        api: Api,
        machine_ids: MachineIds,
        kind: Kind,
        collection: Collection,
        changes: mpsc::Sender<T>,
    ) -> Self {
        Self {
            api,
            machine_ids,
            kind,
            collection,
            changes,
            view: View::Unlisted,
            next: Next::ListCached(ANY_VERSION.into()),
            listed_at: Instant::now(),
            is_unproven: false,
            refusals_to_doubt: 0,
        }
    }

    pub async fn run(mut self) {
        let may_be_uninstalled = self.kind.is_storage() || crate::kinds::other_versions(self.kind).is_some();
        let mut retry = Backoff::new(FIRST_RETRY, LONGEST_RETRY);
        while !self.changes.is_closed() {
            let began = Instant::now();
            let (verb, result) = match self.next.clone() {
                Next::ListCached(floor) => ("list", self.list(Some(floor)).await),
                Next::ListLatest => ("list", self.list(None).await),
                Next::Check(version) => ("list", self.check(version).await),
                Next::Watch(version) => ("watch", self.watch(version).await),
            };
            if verb == "watch" && began.elapsed() > LONGEST_RETRY {
                retry.reset();
            }
            match result {
                Ok(()) => {}
                Err(failure) if may_be_uninstalled && failure.is(StatusCode::NOT_FOUND) => return,
                Err(failure) if self.can_do_without(&failure) && !self.doubts_refusal() => {
                    self.do_without(verb, &failure).await
                }
                Err(failure) => {
                    self.lose(verb, &failure).await;
                    retry.wait().await;
                }
            }
        }
    }

    fn name(&self) -> String {
        let resource = resource(self.kind).1;
        if self.kind.is_storage() { format!("{resource}.{}", LONGHORN_GROUP) } else { resource.into() }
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
        let expired = failure.is(StatusCode::GONE);
        // Any other failure of a cached list may be overload, which the costlier list would add to.
        let cache_cannot_serve =
            matches!(failure, Failure::Undecodable(_)) || matches!(failure.code(), Some(400 | 406 | 410 | 422));
        self.next = match self.next.clone() {
            _ if failure.is_version_too_large() => Next::ListLatest,
            Next::ListCached(_) if cache_cannot_serve => Next::ListLatest,
            Next::Watch(version) if expired => Next::ListCached(version),
            Next::Watch(version) => Next::Check(version),
            same => same,
        };
        self.is_unproven |= !failure.is(StatusCode::TOO_MANY_REQUESTS);
        let resource = self.name();
        if self.view == View::Lost || expired {
            tracing::debug!(%failure, "cannot {verb} {resource}; trying again");
        } else {
            tracing::warn!(%failure, "cannot {verb} {resource}; trying again");
        }
        self.fall_behind(View::Lost).await;
    }

    async fn fall_behind(&mut self, view: View) {
        if std::mem::replace(&mut self.view, view) == View::Current {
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
        (self.view, self.next) = (View::Unavailable, Next::ListLatest);
        if self.kind == Kind::BaseImage {
            tracing::warn!(%failure, "cannot {verb} {}; dead nodes that hold a backing image stay", self.name());
            self.send(Change::Denied(longhorn::needs(verb, self.kind))).await;
        } else if self.kind.is_storage() {
            // The engine says so once for all four kinds, with what follows from it.
            self.send(Change::Denied(longhorn::needs(verb, self.kind))).await;
        } else if self.kind == Kind::Control {
            tracing::warn!(%failure, "cannot {verb} the control ConfigMap; `pause`, `remove` and the like are not heard");
            self.send(Change::Denied(failure.to_string().into())).await;
        } else {
            tracing::warn!(%failure, "cannot {verb} {}; going on without them until that is possible", self.name());
            self.send(Change::Unavailable).await;
        }
        // The first try comes soon: a server that is starting refuses everything until it has read its roles.
        let mut pause = Backoff::new(SHORTEST_WATCH, UNAVAILABLE_RETRY);
        loop {
            pause.wait().await;
            if self.collection.version(&self.api).await.is_ok()
                && self.api.stream(&self.collection.url("watch=true&timeoutSeconds=1")).await.is_ok()
            {
                return;
            }
        }
    }

    /// A removal lists its node's pods afresh, so the cache's lag harms none.
    async fn list(&mut self, floor: Option<String>) -> Result<(), Failure> {
        self.listed_at = Instant::now();
        self.next = Next::Watch(match floor.filter(|_| self.kind == Kind::Pod) {
            Some(floor) => self.list_cached(&floor).await?,
            None => self.list_latest().await?,
        });
        self.is_unproven = false;
        self.become_current().await;
        Ok(())
    }

    async fn list_cached(&self, floor: &str) -> Result<String, Failure> {
        let mut pods = CachedPods::open(&self.api, &self.collection, floor).await?;
        self.send(Change::Listing).await;
        while pods.receive(&self.api).await? {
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

    async fn check(&mut self, version: String) -> Result<(), Failure> {
        let latest = self.collection.version(&self.api).await?;
        if latest.parse::<u64>().is_ok_and(|latest| version.parse().is_ok_and(|ours: u64| latest < ours)) {
            tracing::warn!("the API server has gone back from version {version} to {latest}; listing everything again");
            self.api.doubts.note_restore();
        }
        self.next = Next::Watch(version);
        Ok(())
    }

    async fn watch(&mut self, from: String) -> Result<(), Failure> {
        let doubt = self.read_events(&from).await?;
        self.next = match (self.next.clone(), &doubt) {
            (_, Some(Doubt::Restore)) => Next::ListLatest,
            (Next::Watch(version), Some(Doubt::Silence)) => Next::Check(version),
            (Next::Watch(_), None) if self.is_unproven => Next::ListCached(from),
            // A quiet kind gets no bookmarks unless etcd reports its progress, so a list each time would be idle load.
            (Next::Watch(version), None) if version == from => Next::Check(version),
            (next, _) => next,
        };
        if doubt.is_some() && self.view == View::Current {
            self.fall_behind(View::Doubted).await;
        }
        Ok(())
    }

    /// Returns when the server ends the watch, or with a doubt about it.
    async fn read_events(&mut self, version: &str) -> Result<Option<Doubt>, Failure> {
        let (length, version) = (self.watch_length(), escape(version));
        let url = self.collection.url(&format!(
            "watch=true&allowWatchBookmarks=true&resourceVersion={version}&timeoutSeconds={}",
            length.as_secs()
        ));
        let mut body = tokio::select! {
            biased;
            doubt = self.api.doubts.arise(self.listed_at, Instant::now()) => return Ok(Some(doubt)),
            body = self.api.stream(&url) => body?,
        };
        self.refusals_to_doubt = REFUSALS_DOUBTED;
        let (opened, mut unread) = (Instant::now(), Vec::new());
        loop {
            let replaying = self.view != View::Current;
            let frame = tokio::select! {
                biased;
                doubt = self.api.doubts.arise(self.listed_at, Instant::now()) => return Ok(Some(doubt)),
                frame = timeout(if replaying { REPLAY_PAUSE } else { length + CALL_DEADLINE }, body.frame()) => frame,
            };
            match frame {
                Ok(Some(frame)) => self.take(&mut unread, frame?.data_ref().map_or(&[], |data| data)).await?,
                Ok(None) if opened.elapsed() < SHORTEST_WATCH => {
                    return Err(Failure::Other("the watch was closed".into()));
                }
                Ok(None) => return Ok(None),
                Err(_) if replaying => self.become_current().await,
                Err(_) => return Err(self.api.note_silence(CALL_DEADLINE)),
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
                self.next = Next::ListLatest;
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
        let event: WatchEvent = serde_json::from_slice(line).inspect_err(|_| self.next = Next::ListLatest)?;
        let json = event.object.get().as_bytes();
        let head = Head::of(json);
        match event.r#type {
            "ADDED" | "MODIFIED" => self.send(decode(self.kind, json, &self.machine_ids)).await,
            "DELETED" => self.send(Change::Removed(head.key())).await,
            "ERROR" => return Err(Failure::Status(serde_json::from_slice(json)?)),
            _ => {}
        }
        if !head.resource_version.is_empty() {
            (self.next, self.is_unproven) = (Next::Watch(head.resource_version.into()), false);
        }
        Ok(())
    }
}
