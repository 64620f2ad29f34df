//! The status ConfigMap: upstream's `status` key, with the ledger beside it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::Bytes;
use ebbtide_core::model::{ObjectKey, Revision};
use ebbtide_core::protocol::{ApiError, StoredLedger};
use http::Method;
use serde_json::{Value, json};

use crate::api::{Api, Failure, escape, section};
use crate::decode::Head;
use crate::limit::Lane;
use crate::lock;

const LAST_UPDATED: &str = "cluster-autoscaler.kubernetes.io/last-updated";

/// The status as people and upstream's tools read it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StatusText {
    /// The value of the `status` key.
    pub yaml: String,
    /// Its `time`, which an annotation repeats.
    pub time: String,
}

pub(crate) struct StatusMap {
    api: Api,
    key: ObjectKey,
    status: Mutex<StatusText>,
    status_is_undone: AtomicBool,
    /// The object as last read or written, which spares most writes a read.
    latest: Mutex<Option<(Revision, Bytes)>>,
}

impl StatusMap {
    pub fn new(api: Api, key: ObjectKey) -> Self {
        Self { api, key, status: Mutex::default(), status_is_undone: AtomicBool::default(), latest: Mutex::default() }
    }

    pub fn set_status(&self, status: StatusText) {
        *lock(&self.status) = status;
    }

    fn collection_path(&self) -> String {
        format!("/api/v1/namespaces/{}/configmaps", escape(&self.key.namespace))
    }

    fn path(&self) -> String {
        format!("{}/{}", self.collection_path(), escape(&self.key.name))
    }

    fn remember(&self, json: Bytes) -> Result<Revision, Failure> {
        let revision = Head::of(&json).revision()?;
        *lock(&self.latest) = Some((revision, json));
        Ok(revision)
    }

    fn remembered(&self, wanted: Revision) -> Option<Bytes> {
        lock(&self.latest).as_ref().filter(|(revision, _)| *revision == wanted).map(|(_, json)| json.clone())
    }

    pub async fn read(&self) -> Result<StoredLedger, Failure> {
        let Some(json) = self.api.find(Lane::Free, &self.path()).await? else { return Ok(StoredLedger::default()) };
        let text = serde_json::from_slice::<Value>(&json)?["data"]["ledger"].as_str().map(str::to_owned);
        Ok(StoredLedger { revision: Some(self.remember(json)?), text })
    }

    pub async fn write(&self, expected: Option<Revision>, ledger: String) -> Result<Revision, ApiError> {
        let (method, path, mut object) = match expected {
            None => (
                Method::POST,
                self.collection_path(),
                json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": self.key}),
            ),
            Some(revision) => (Method::PUT, self.path(), self.at(revision).await?.ok_or(ApiError::Conflict)?),
        };
        let status = lock(&self.status).clone();
        fill(&mut object, status, ledger)
            .ok_or_else(|| ApiError::Failed("the status ConfigMap is malformed".into()))?;
        match self.api.write(Lane::Free, method, &path, &object).await {
            Err(failure) if expected.is_some() && failure.is_object_missing() => Err(ApiError::Conflict),
            written => Ok(self.confirm(&object, written?)?),
        }
    }

    /// Nothing waits for the status, so the loss of that alone does not cost the ledger.
    fn confirm(&self, sent: &Value, reply: Bytes) -> Result<Revision, Failure> {
        let stored: Value = serde_json::from_slice(&reply)?;
        let shows = |key: &str| stored["data"][key] == sent["data"][key];
        if !shows("ledger") {
            return Err(Failure::undone("the ledger"));
        }
        if !self.status_is_undone.swap(!shows("status"), Ordering::Relaxed) && !shows("status") {
            tracing::warn!("{}", Failure::undone("the status in its ConfigMap"));
        }
        self.remember(reply)
    }

    /// The object at this revision, unless it is known to have moved on.
    async fn at(&self, revision: Revision) -> Result<Option<Value>, Failure> {
        if self.remembered(revision).is_none() {
            self.read().await?;
        }
        Ok(self.remembered(revision).map(|json| serde_json::from_slice(&json)).transpose()?)
    }
}

fn fill(object: &mut Value, status: StatusText, ledger: String) -> Option<()> {
    let object = object.as_object_mut()?;
    section(section(object, "metadata")?, "annotations")?.insert(LAST_UPDATED.into(), status.time.into());
    section(object, "data")?.extend([("status".into(), status.yaml.into()), ("ledger".into(), ledger.into())]);
    Some(())
}
