//! Lists one node's pods.
//!
//! A server that cannot ask etcd whether its cache is current reads every pod in the cluster for that. Its cache is
//! indexed by node, and shows every write up to a moment once it has passed the version that etcd had then.

use std::sync::{Mutex, MutexGuard, PoisonError};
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
/// However slow full lists are, no answer from the cache rests on an older version than this.
const OLDEST_PROOF: Duration = Duration::from_secs(3);
/// A server may have been slow only for a moment, so a full list is timed again after this long.
const TIMING_LIFE: Duration = Duration::from_secs(300);
const READS_AT_ONCE: usize = 8;

#[derive(Default)]
pub(super) struct PodLists(Mutex<History>);

#[derive(Default)]
struct History {
    /// The last full list took long, or failed after long.
    are_costly: bool,
    /// When one last succeeded, and how long it took. Its answer was that old when it came.
    full_list: Option<(Instant, Duration)>,
    /// The versions that etcd has lately had, each with when it was asked.
    versions: Vec<(Instant, u64)>,
}

impl History {
    /// Whether a cache at this version is proven as recent as the answer to a full list would be.
    fn is_as_recent(&self, cached: u64) -> bool {
        let Some((_, took)) = self.full_list.filter(|(at, _)| at.elapsed() < TIMING_LIFE) else { return false };
        let allowed = took.min(OLDEST_PROOF);
        self.versions.iter().any(|(at, version)| *version <= cached && at.elapsed() <= allowed)
    }
}

impl PodLists {
    pub async fn on(&self, node: &NodeName, freshness: Freshness, api: &Api) -> Result<Vec<Pod>, Failure> {
        let pods = Collection { path: "/api/v1/pods".into(), fields: format!("spec.nodeName={node},{UNFINISHED}") };
        if self.are_costly() {
            if let Ok(Ok(pods)) = timeout(CATCH_UP, self.current_from_cache(&pods, api)).await {
                return Ok(pods);
            } else if let Ok((cached, version)) = from_cache(&pods, "0", api).await {
                if freshness == Freshness::Latest && version.is_some_and(|it| self.history().is_as_recent(it)) {
                    return Ok(cached);
                } else if freshness == Freshness::Recent
                    && let Ok(pods) = read_singly(node, cached, api).await
                {
                    return Ok(pods);
                }
            }
        }
        let began = Instant::now();
        let found = pods.collect(api, Lane::Urgent, |json| Ok(decode::pod(json)?)).await;
        let (mut history, took) = (self.history(), began.elapsed());
        (history.are_costly, history.full_list) = (took > COSTLY, found.is_ok().then(|| (Instant::now(), took)));
        found
    }

    /// Notes etcd's version before a write that will move the cache past it.
    pub async fn expect_change(&self, api: &Api) {
        let is_noted = self.history().versions.last().is_some_and(|(at, _)| at.elapsed() < CATCH_UP);
        if self.are_costly() && !is_noted {
            // Without it, the last look merely lists in full.
            _ = timeout(CATCH_UP, self.latest_version(api)).await;
        }
    }

    fn are_costly(&self) -> bool {
        self.history().are_costly
    }

    fn history(&self) -> MutexGuard<'_, History> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn latest_version(&self, api: &Api) -> Result<String, Failure> {
        // A list of one name reads a single key, whether or not there is such a pod.
        let one = Collection { path: "/api/v1/namespaces/default/pods".into(), fields: "metadata.name=ebbtide".into() };
        let (asked_at, version) = (Instant::now(), one.version(api).await?);
        let versions = &mut self.history().versions;
        versions.retain(|(at, _)| at.elapsed() <= OLDEST_PROOF);
        versions.extend(version.parse().ok().map(|version| (asked_at, version)));
        Ok(version)
    }

    async fn current_from_cache(&self, pods: &Collection, api: &Api) -> Result<Vec<Pod>, Failure> {
        Ok(from_cache(pods, &self.latest_version(api).await?, api).await?.0)
    }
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

/// The pods and the cache's version. It sets no limit, since a server answers pages from etcd.
async fn from_cache(pods: &Collection, floor: &str, api: &Api) -> Result<(Vec<Pod>, Option<u64>), Failure> {
    let url = pods.url(&format!("resourceVersionMatch=NotOlderThan&resourceVersion={}", escape(floor)));
    let bytes = api.get(Lane::Urgent, &url, CALL_DEADLINE).await?;
    let page: Page = serde_json::from_slice(&bytes)?;
    let pods: Result<_, _> = page.items().filter_map(|json| decode::pod(json).transpose()).collect();
    Ok((pods?, page.metadata.resource_version.parse().ok()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_proves_nothing_once_it_is_older_than_a_full_list_would_be() {
        let proves = |list_millis, list_age_secs, version_age_millis| {
            let ago = |age| Instant::now().checked_sub(age);
            let full_list = ago(Duration::from_secs(list_age_secs)).map(|at| (at, Duration::from_millis(list_millis)));
            let versions = Vec::from_iter(ago(Duration::from_millis(version_age_millis)).map(|at| (at, 100)));
            History { are_costly: true, full_list, versions }.is_as_recent(100)
        };
        assert!(proves(3000, 0, 0));
        assert!(!proves(1000, 0, 1001) && !proves(60_000, 0, 3001) && !proves(3000, 300, 0));
    }
}
