//! Lists one node's pods.
//!
//! A server that cannot ask etcd whether its cache is current reads every pod in the cluster for that. Its cache is
//! indexed by node, and shows every write up to a moment once it has passed the version that etcd had then.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use ebbtide_core::model::{NodeName, ObjectKey, Pod};
use ebbtide_core::protocol::Freshness;
use futures::{StreamExt, TryStreamExt, stream};
use tokio::time::timeout;

use crate::api::{Api, CALL_DEADLINE, Failure, escape};
use crate::decode;
use crate::limit::Lane;
use crate::list::{Collection, Page, UNFINISHED};

/// A list that takes longer than this has not come from an index.
const COSTLY: Duration = Duration::from_millis(500);
/// Only a change to some pod moves such a cache on. In a cluster that is large enough to matter, one soon comes.
const CATCH_UP: Duration = Duration::from_millis(250);
const READS_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct PodLists {
    /// The last full list took long, or failed after long.
    are_costly: AtomicBool,
}

impl PodLists {
    pub async fn on(&self, node: &NodeName, freshness: Freshness, api: &Api) -> Result<Vec<Pod>, Failure> {
        let pods = Collection { path: "/api/v1/pods".into(), fields: format!("spec.nodeName={node},{UNFINISHED}") };
        if self.are_costly.load(Ordering::Relaxed) {
            if let Ok(Ok(pods)) = timeout(CATCH_UP, current_from_cache(&pods, api)).await {
                return Ok(pods);
            }
            // A cache that has not caught up may be idle or behind, and nothing tells which.
            if freshness == Freshness::Recent
                && let Ok(cached) = from_cache(&pods, "0", api).await
                && let Ok(pods) = read_singly(node, cached, api).await
            {
                return Ok(pods);
            }
        }
        let began = Instant::now();
        let found = pods.collect(api, Lane::Urgent, |json| Ok(decode::pod(json)?)).await;
        self.are_costly.store(began.elapsed() > COSTLY, Ordering::Relaxed);
        found
    }
}

async fn current_from_cache(pods: &Collection, api: &Api) -> Result<Vec<Pod>, Failure> {
    // A list of one name reads a single key, whether or not there is such a pod.
    let one = Collection { path: "/api/v1/namespaces/default/pods".into(), fields: "metadata.name=ebbtide".into() };
    from_cache(pods, &one.version(api).await?, api).await
}

/// Those pods, each as it is now. A protection that has just been given must not be missed.
async fn read_singly(node: &NodeName, cached: Vec<Pod>, api: &Api) -> Result<Vec<Pod>, Failure> {
    let read = |key: ObjectKey| async move {
        let path = format!("/api/v1/namespaces/{}/pods", escape(&key.namespace));
        let one = Collection { path, fields: format!("metadata.name={},{UNFINISHED}", key.name) };
        one.collect(api, Lane::Free, |json| Ok(decode::pod(json)?.filter(|pod| pod.node() == Some(node)))).await
    };
    let keys = Vec::from_iter(cached.into_iter().map(|pod| pod.key));
    stream::iter(keys).map(read).buffered(READS_AT_ONCE).try_concat().await
}

/// It sets no limit, since a server answers pages from etcd.
async fn from_cache(pods: &Collection, floor: &str, api: &Api) -> Result<Vec<Pod>, Failure> {
    let url = pods.url(&format!("resourceVersionMatch=NotOlderThan&resourceVersion={}", escape(floor)));
    let bytes = api.get(Lane::Urgent, &url, CALL_DEADLINE).await?;
    let page: Page = serde_json::from_slice(&bytes)?;
    Ok(page.items().filter_map(|json| decode::pod(json).transpose()).collect::<Result<_, _>>()?)
}
