//! Lists, which are never held whole: one page at a time, or a stream from the server's cache.

use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use kube::client::Body;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::time::timeout;

use crate::api::{Api, CALL_DEADLINE, Failure, escape};
use crate::decode::PodList;
use crate::limit::Lane;

/// About 3 MB of pods.
const PAGE_SIZE: u32 = 500;
const PAGE_DEADLINE: Duration = Duration::from_secs(60);

/// Field selector for the pods that still hold their room.
pub(crate) const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";

/// The objects under one path, which may have a query of its own, that pass a field selector.
pub(crate) struct Collection {
    pub path: String,
    pub fields: String,
}

impl Collection {
    /// One ConfigMap. A role may allow `list` and `watch` by name.
    pub fn config_map(namespace: &str, name: &str) -> Self {
        let path = format!("/api/v1/namespaces/{}/configmaps", escape(namespace));
        Self { path, fields: format!("metadata.name={name}") }
    }

    pub fn url(&self, query: &str) -> String {
        let joint = if self.path.contains('?') { '&' } else { '?' };
        format!("{}{joint}fieldSelector={}&{query}", self.path, escape(&self.fields))
    }

    /// With no `resourceVersion` in the request, the server answers with its latest state.
    pub async fn fetch(&self, api: &Api, lane: Lane, token: &str) -> Result<Bytes, Failure> {
        api.get(lane, &self.url(&format!("limit={PAGE_SIZE}&continue={}", escape(token))), PAGE_DEADLINE).await
    }

    /// The server's latest version, at the cost of one object.
    pub async fn version(&self, api: &Api) -> Result<String, Failure> {
        let bytes = api.get(Lane::Free, &self.url("limit=1"), CALL_DEADLINE).await?;
        Ok(serde_json::from_slice::<Page>(&bytes)?.metadata.resource_version)
    }

    /// Every object that `read` gives a value for.
    pub async fn collect<T>(
        &self,
        api: &Api,
        lane: Lane,
        read: impl Fn(&[u8]) -> Result<Option<T>, Failure>,
    ) -> Result<Vec<T>, Failure> {
        let (mut values, mut token) = (Vec::new(), String::new());
        loop {
            let bytes = self.fetch(api, lane, &token).await?;
            let page: Page = serde_json::from_slice(&bytes)?;
            for item in page.items() {
                values.extend(read(item)?);
            }
            token = page.metadata.r#continue;
            if token.is_empty() {
                return Ok(values);
            }
        }
    }
}

/// The pods in the server's cache. That spares it reading etcd and writing JSON, which is most of a start.
pub(crate) struct CachedPods {
    body: Body,
    pub list: PodList,
}

impl CachedPods {
    /// Asks for a state that is no older than version `floor`.
    pub async fn open(api: &Api, pods: &Collection, floor: &str) -> Result<Self, Failure> {
        let url = pods.url(&format!("resourceVersionMatch=NotOlderThan&resourceVersion={}", escape(floor)));
        Ok(Self { body: api.stream_protobuf(&url, PAGE_DEADLINE).await?, list: PodList::default() })
    }

    /// Adds the next bytes to the list. Returns whether there were any.
    pub async fn receive(&mut self, api: &Api) -> Result<bool, Failure> {
        let frame = timeout(PAGE_DEADLINE, self.body.frame()).await;
        let Some(frame) = frame.map_err(|_| api.note_silence(PAGE_DEADLINE))? else {
            return Ok(false);
        };
        self.list.feed(frame?.data_ref().map_or(&[], |data| data));
        Ok(true)
    }
}

/// Items stay as bytes here, so that a malformed one does not take the page with it.
#[derive(Deserialize)]
pub(crate) struct Page<'a> {
    pub metadata: PageMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PageMeta {
    pub resource_version: String,
    #[serde(default)]
    pub r#continue: String,
}

impl Page<'_> {
    pub fn items(&self) -> impl Iterator<Item = &[u8]> {
        self.items.iter().flatten().map(|item| item.get().as_bytes())
    }
}
