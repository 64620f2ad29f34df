//! The cluster as watches show it, so that polling a condition costs the API server nothing.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::TryStreamExt;
use k8s_openapi::api::core::v1::{Node, Pod};
use kube::api::{ListParams, WatchEvent, WatchParams};
use kube::{Client, Resource, ResourceExt};
use serde::de::DeserializeOwned;

use crate::process::Task;
use crate::{Api, NodeFacts, PodFacts, lock};

const RELIST_PAUSE: Duration = Duration::from_millis(250);

pub(crate) enum Change<K> {
    Listed(Vec<K>),
    Written(K),
    Deleted(K),
}

/// Lists and watches one kind for ever, across restarts of the API server.
pub(crate) async fn follow<K>(client: Client, mut handle: impl FnMut(Change<K>))
where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned,
{
    let api = kube::Api::all(client);
    loop {
        // However a watch fails, the cure is a fresh list.
        let _ = list_and_watch(&api, &mut handle).await;
        tokio::time::sleep(RELIST_PAUSE).await;
    }
}

async fn list_and_watch<K>(api: &kube::Api<K>, handle: &mut impl FnMut(Change<K>)) -> kube::Result<()>
where
    K: Resource + Clone + Debug + DeserializeOwned,
{
    let list = api.list(&ListParams::default()).await?;
    let mut version = list.metadata.resource_version.unwrap_or_default();
    handle(Change::Listed(list.items));
    // The server ends a watch every five minutes. A list of a large cluster would then disturb a benchmark.
    loop {
        let (params, from) = (WatchParams::default(), version.clone());
        let mut events = pin!(api.watch(&params, &from).await?);
        while let Some(event) = events.try_next().await? {
            match event {
                WatchEvent::Added(object) | WatchEvent::Modified(object) => {
                    version = object.resource_version().unwrap_or_default();
                    handle(Change::Written(object));
                }
                WatchEvent::Deleted(object) => {
                    version = object.resource_version().unwrap_or_default();
                    handle(Change::Deleted(object));
                }
                WatchEvent::Bookmark(bookmark) => version = bookmark.metadata.resource_version,
                WatchEvent::Error(_) => return Ok(()),
            }
        }
        tokio::time::sleep(RELIST_PAUSE).await;
    }
}

#[derive(Default)]
struct Seen {
    nodes: BTreeMap<String, Arc<Node>>,
    node_history: BTreeMap<String, Vec<Arc<Node>>>,
    pods_by_uid: BTreeMap<Option<String>, Arc<Pod>>,
}

impl Seen {
    fn change_nodes(&mut self, change: Change<Node>) {
        match change {
            Change::Listed(nodes) => {
                self.nodes.clear();
                nodes.into_iter().for_each(|node| self.change_nodes(Change::Written(node)));
            }
            Change::Written(node) => {
                let node = Arc::new(node);
                self.node_history.entry(node.name_any()).or_default().push(node.clone());
                self.nodes.insert(node.name_any(), node);
            }
            Change::Deleted(node) => drop(self.nodes.remove(&node.name_any())),
        }
    }

    fn change_pods(&mut self, change: Change<Pod>) {
        match change {
            Change::Listed(pods) => self.pods_by_uid = pods.into_iter().map(|pod| (pod.uid(), pod.into())).collect(),
            Change::Written(pod) => drop(self.pods_by_uid.insert(pod.uid(), pod.into())),
            Change::Deleted(pod) => drop(self.pods_by_uid.remove(&pod.uid())),
        }
    }
}

/// Nodes, their past versions, and pods. It trails the API server slightly.
#[derive(Clone)]
pub struct View {
    seen: Arc<Mutex<Seen>>,
    _watches: Arc<[Task; 2]>,
}

impl View {
    /// Starts the watches.
    pub fn start(api: &Api) -> Self {
        let seen = Arc::<Mutex<Seen>>::default();
        let (for_nodes, for_pods) = (seen.clone(), seen.clone());
        let watches = [
            Task::spawn(follow(api.client(), move |change| lock(&for_nodes).change_nodes(change))),
            Task::spawn(follow(api.client(), move |change| lock(&for_pods).change_pods(change))),
        ];
        Self { seen, _watches: Arc::new(watches) }
    }

    /// The names of all Nodes, sorted.
    pub fn node_names(&self) -> Vec<String> {
        lock(&self.seen).nodes.keys().cloned().collect()
    }

    /// One Node.
    pub fn node(&self, name: &str) -> Option<Arc<Node>> {
        lock(&self.seen).nodes.get(name).cloned()
    }

    /// Every version of a Node that was seen, oldest first.
    pub fn history(&self, name: &str) -> Vec<Arc<Node>> {
        lock(&self.seen).node_history.get(name).cloned().unwrap_or_default()
    }

    /// Whether a Node existed and no longer does.
    pub fn is_gone(&self, name: &str) -> bool {
        let seen = lock(&self.seen);
        seen.node_history.contains_key(name) && !seen.nodes.contains_key(name)
    }

    /// Whether a Node exists, takes pods, and carries no mark of a removal.
    pub fn is_in_service(&self, name: &str) -> bool {
        self.node(name).is_some_and(|node| !node.is_fenced() && node.removal_marks().is_empty())
    }

    /// Whether a removal ever marked a Node.
    pub fn was_marked(&self, name: &str) -> bool {
        self.history(name).iter().any(|node| !node.removal_marks().is_empty())
    }

    /// The pods that pass a test.
    pub fn pods(&self, wanted: impl Fn(&Pod) -> bool) -> Vec<Arc<Pod>> {
        lock(&self.seen).pods_by_uid.values().filter(|pod| wanted(pod)).cloned().collect()
    }

    /// The nodes on which an app's pods run, sorted, once for each pod.
    pub fn hosts(&self, app: &str) -> Vec<String> {
        let pods = self.pods(|pod| pod.app() == Some(app) && pod.phase() == "Running" && !pod.is_stopping());
        let mut hosts: Vec<String> = pods.iter().filter_map(|pod| pod.node()).map(String::from).collect();
        hosts.retain(|host| self.node(host).is_some());
        hosts.sort();
        hosts
    }

    /// How many of an app's pods run.
    pub fn running(&self, app: &str) -> usize {
        self.hosts(app).len()
    }

    /// How many of an app's pods the scheduler has refused.
    pub fn unschedulable(&self, app: &str) -> usize {
        self.pods(|pod| pod.app() == Some(app) && pod.is_unschedulable()).len()
    }
}
