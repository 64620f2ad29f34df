//! Paused objects. A size that is written to one takes effect at some unknown time, when the marks may be others.

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_core::protocol::CloudError;
use tokio::time::Instant;

use super::served::Served;
use super::{ClusterApi, status};
use crate::machines::{Client, Object};
use crate::{Answer, lock};

const CLUSTERS: &str = "clusters";
/// How long scans do not ask for Clusters after the role has forbidden it.
const DENIAL_MEMORY: Duration = Duration::from_secs(600);

/// What scans have learned of Clusters, which upstream's role may not read. Both are by the namespace that was listed.
#[derive(Debug, Default)]
pub struct Clusters {
    paused: BTreeMap<Option<String>, Vec<Object>>,
    denied_at: BTreeMap<Option<String>, Instant>,
}

impl ClusterApi {
    /// After a failure what was known stands, since a removal reads its Cluster again.
    pub(super) async fn scan_clusters(&self, client: &Client, served: &Served, namespace: &Option<String>) {
        let was_denied = lock(&self.clusters).denied_at.get(namespace).is_some_and(|at| at.elapsed() < DENIAL_MEMORY);
        if was_denied || !served.has(CLUSTERS) {
            return;
        }
        let listed = client.list(&served.kind(CLUSTERS), namespace.as_deref()).await;
        let mut known = lock(&self.clusters);
        match listed {
            Ok(all) => drop(known.paused.insert(namespace.clone(), all.into_iter().filter(is_paused).collect())),
            Err(CloudError::Refused(error)) => {
                let loss = "cannot list clusters, so a paused Cluster is noticed only with Cluster API v1.9 or later";
                self.warnings.once(loss, &format!("{loss}: {error}"));
                known.paused.remove(namespace);
                known.denied_at.insert(namespace.clone(), Instant::now());
            }
            Err(_) => {}
        }
    }

    /// Reads afresh whether a group's Cluster is paused, where the role allows it.
    pub(super) async fn cluster_pause(&self, client: &Client, group: &Object) -> Answer<Option<String>> {
        let (served, name) = (self.served(client).await?, self.keys.cluster_of(group));
        if name.is_empty() || !served.has(CLUSTERS) {
            return Ok(None);
        }
        match client.find(&served.kind(CLUSTERS), group.namespace(), name).await {
            Err(CloudError::Refused(_)) => Ok(None),
            found => Ok(found?.filter(is_paused).as_ref().map(pause_of)),
        }
    }

    /// Why the controllers do not act on this object now.
    pub(super) fn standstill(&self, object: &Object) -> Option<String> {
        let place = (object.namespace(), self.keys.cluster_of(object));
        let known = lock(&self.clusters);
        let cluster = known.paused.values().flatten().find(|cluster| (cluster.namespace(), cluster.name()) == place);
        let paused = object.annotation(&self.keys.paused).map(|_| object).or(cluster).map(pause_of);
        paused.or_else(|| status::reports_pause(object).then(|| format!("{}, or its Cluster is", pause_of(object))))
    }
}

fn is_paused(cluster: &Object) -> bool {
    *cluster.at("/spec/paused") == true
}

fn pause_of(object: &Object) -> String {
    format!("{} {} is paused", object.text("/kind").unwrap_or("object"), object.name())
}
