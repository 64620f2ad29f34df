//! Follows the cluster under a role that may list and not watch: each list is compared with the last.

use std::collections::HashMap;
use std::time::Duration;

use ebbtide_core::model::{Change, Kind, ObjectKey, Text};
use http::StatusCode;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::api::Failure;
use crate::backoff::Backoff;
use crate::decode::{Head, decode};
use crate::kinds::resource;
use crate::limit::Lane;
use crate::list::{Collection, Page};
use crate::longhorn::{self, Presence};
use crate::watch::Watches;

const RETRY: Backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(10));
/// The pause after a list is at least this many times as long as the list took, which spares a large cluster's server.
const REST_PER_WORK: u32 = 4;
/// A server that is starting refuses everything, so a refusal that would cost a guard or the run is believed only
/// after this many.
const REFUSALS_DOUBTED: u32 = 3;
/// An outage fails every kind, so the lesser ones are named only if it lasts.
const FAILURES_UNTOLD: u32 = 6;

impl Watches {
    /// As [`Watches::start`], by listing again and again. `refused` is told if Nodes or pods may not be listed at all.
    pub fn start_polling<T: From<(Kind, Change)> + Send + 'static>(
        &self,
        changes: &mpsc::Sender<T>,
        refused: &mpsc::Sender<String>,
    ) -> JoinSet<()> {
        let poll = |kind| {
            let (watches, changes, refused) = (self.clone(), changes.clone(), refused.clone());
            Poll { watches, kind, changes, refused, versions: None, is_current: false }.run()
        };
        Kind::ALL.into_iter().map(poll).collect()
    }
}

fn interval(kind: Kind) -> Duration {
    Duration::from_secs(match kind {
        Kind::Node => 1,
        Kind::Pod | Kind::PodDisruptionBudget | Kind::VolumeAttachment => 3,
        _ if kind.is_storage() => 3,
        _ => 30,
    })
}

struct Poll<T> {
    watches: Watches,
    kind: Kind,
    changes: mpsc::Sender<T>,
    refused: mpsc::Sender<String>,
    /// The version of each object that the engine has been told of. `None` until a first page has come.
    versions: Option<HashMap<ObjectKey, Text>>,
    is_current: bool,
}

impl<T: From<(Kind, Change)>> Poll<T> {
    async fn run(mut self) {
        let Some(collection) = self.watches.collection(self.kind) else { return self.send(Change::Unavailable).await };
        if let Some(change) = self.unserved().await {
            return self.send(change).await;
        }
        let (mut failures, mut retry) = (0, RETRY);
        while !self.changes.is_closed() {
            let began = Instant::now();
            let Err(failure) = self.list(&collection).await else {
                (failures, retry) = (0, RETRY);
                sleep(interval(self.kind).max(began.elapsed() * REST_PER_WORK)).await;
                continue;
            };
            failures += 1;
            let is_doubted = self.kind.is_essential() || self.kind.is_storage() || self.versions.is_some();
            if is_refusal(&failure) && (!is_doubted || failures > REFUSALS_DOUBTED) {
                return self.give_up(&failure).await;
            }
            if !is_refusal(&failure) && failures == if self.kind.is_essential() { 1 } else { FAILURES_UNTOLD } {
                tracing::warn!(%failure, "cannot list {}; trying again", resource(self.kind).1);
            }
            if std::mem::take(&mut self.is_current) {
                self.send(Change::Lost).await;
            }
            retry.wait().await;
        }
    }

    /// What to say of a kind of Longhorn's that the server does not serve.
    async fn unserved(&self) -> Option<Change> {
        let mut retry = RETRY;
        while self.kind.is_storage() {
            match Presence::discover(&self.watches.api).await {
                Ok(presence) => return presence.instead_of(self.kind),
                Err(_) => retry.wait().await,
            }
        }
        None
    }

    async fn send(&self, change: Change) {
        // A closed channel ends `run` at its next turn.
        let _ = self.changes.send((self.kind, change).into()).await;
    }

    async fn give_up(&self, failure: &Failure) {
        let name = resource(self.kind).1;
        match self.kind {
            kind if kind.is_essential() => drop(self.refused.send(format!("cannot list {name}: {failure}")).await),
            kind if kind.is_storage() && failure.is(StatusCode::FORBIDDEN) => {
                self.send(Change::Denied(longhorn::needs("list", kind))).await;
            }
            kind => {
                if kind == Kind::PodDisruptionBudget {
                    tracing::warn!(%failure, "cannot list {name}, so they hold only by refusing evictions");
                } else {
                    tracing::debug!(%failure, "cannot list {name}; going on without them");
                }
                self.send(Change::Unavailable).await;
            }
        }
    }

    /// Only changes are sent, so the engine never goes blind for a list, and keeps a Node that a write has just returned.
    async fn list(&mut self, collection: &Collection) -> Result<(), Failure> {
        let (mut seen, mut token) = (HashMap::new(), String::new());
        let listed = loop {
            match self.take_page(collection, &token, &mut seen).await {
                Ok(next) if !next.is_empty() => token = next,
                last => break last,
            }
        };
        let Some(unseen) = &mut self.versions else { return listed.map(drop) };
        if let Err(failure) = listed {
            unseen.extend(seen);
            return Err(failure);
        }
        let mut gone: Vec<_> = std::mem::replace(unseen, seen).into_keys().collect();
        gone.sort();
        for key in gone {
            self.send(Change::Removed(key)).await;
        }
        if !std::mem::replace(&mut self.is_current, true) {
            self.send(Change::Synced).await;
        }
        Ok(())
    }

    /// Moves each object of the page from `versions` to `seen`, and gives the next page's token.
    async fn take_page(
        &mut self,
        collection: &Collection,
        token: &str,
        seen: &mut HashMap<ObjectKey, Text>,
    ) -> Result<String, Failure> {
        let bytes = collection.fetch(&self.watches.api, Lane::Free, token).await?;
        let page: Page = serde_json::from_slice(&bytes)?;
        self.versions.get_or_insert_default();
        for item in page.items() {
            let head = Head::of(item);
            let known = self.versions.as_mut().and_then(|versions| versions.remove(&head.key()));
            if known.as_ref() != Some(&head.resource_version) {
                self.send(decode(self.kind, item, &self.watches.machine_ids)).await;
            }
            seen.insert(head.key(), head.resource_version);
        }
        Ok(page.metadata.r#continue)
    }
}

fn is_refusal(failure: &Failure) -> bool {
    failure.is(StatusCode::FORBIDDEN) || failure.is(StatusCode::NOT_FOUND)
}
