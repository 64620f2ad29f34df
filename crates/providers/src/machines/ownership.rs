//! Which clusters' groups are ours to write. Machine objects of many clusters lie side by side, and we see one's Nodes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use ebbtide_core::model::MachineId;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Client, Kind, Object};
use crate::Answer;

/// How old the list of Nodes may grow while no cluster is known to be ours.
const RELIST_IN_DOUBT: Duration = Duration::from_secs(60);
/// The same once one is. A second Cluster object seldom gives Nodes to the same API server.
const RELIST: Duration = Duration::from_secs(600);

/// What the machine objects say of one cluster.
#[derive(Clone, Debug, Default)]
pub struct Roll {
    /// One of its groups is selected.
    pub is_selected: bool,
    pub machines: BTreeSet<MachineId>,
    /// How many of its machines have a Node, wherever that is.
    pub joined: usize,
}

/// What a Node says of itself.
pub struct Origin {
    pub machine: Option<MachineId>,
    pub cluster: Option<String>,
}

pub struct Ownership {
    /// The cluster that the engine watches.
    served: Client,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// The clusters that have had a Node here. They stay ours when they shrink to nothing.
    proven: BTreeSet<String>,
    /// The clusters that Nodes name. A kubelet can write that, so it only vetoes.
    named: BTreeSet<String>,
    has_nodes: bool,
    /// When the Nodes were listed, and how many machines had joined then.
    listed: Option<(Instant, usize)>,
}

impl Ownership {
    pub fn new(served: Client) -> Self {
        Self { served, known: Mutex::default() }
    }

    pub fn served(&self) -> &Client {
        &self.served
    }

    /// The clusters that may be written. The Nodes are listed only while that is open for a selected one.
    pub async fn ours(
        &self,
        rolls: &BTreeMap<String, Roll>,
        origin: impl Fn(&Object) -> Origin,
    ) -> Answer<BTreeSet<String>> {
        let mut known = self.known.lock().await;
        let joined = rolls.values().map(|roll| roll.joined).sum();
        if rolls.iter().any(|(name, roll)| roll.is_selected && !known.proven.contains(name)) && known.is_stale(joined) {
            match self.served.list_as(&Kind::new("v1", "nodes"), origin).await {
                Ok(nodes) => known.learn(&nodes, rolls),
                Err(error) if known.proven.is_empty() => return Err(error),
                Err(error) => tracing::warn!(%error, "the Nodes cannot be listed, so no further cluster is taken on"),
            }
            known.listed = Some((Instant::now(), joined));
        }
        Ok(if known.proven.is_empty() { known.presume(rolls).into_iter().collect() } else { known.proven.clone() })
    }
}

impl Known {
    fn is_stale(&self, joined: usize) -> bool {
        self.listed.is_none_or(|(at, joined_then)| match self.proven.is_empty() {
            true => joined != joined_then || at.elapsed() >= RELIST_IN_DOUBT,
            false => at.elapsed() >= RELIST,
        })
    }

    /// Provider ids may repeat between clusters, so a Node proves something only if it fits just one.
    fn learn(&mut self, nodes: &[Origin], rolls: &BTreeMap<String, Roll>) {
        for Origin { machine, cluster } in nodes {
            let mut fitting = rolls.iter().filter(|(name, roll)| {
                machine.as_ref().is_some_and(|id| roll.machines.contains(id))
                    && cluster.as_ref().is_none_or(|named| named == *name)
            });
            if let (Some((name, _)), None) = (fitting.next(), fitting.next()) {
                self.proven.insert(name.clone());
            }
        }
        self.named = nodes.iter().filter_map(|node| node.cluster.clone()).collect();
        self.has_nodes = !nodes.is_empty();
    }

    /// A cluster with a hosted control plane may have no Node at all. It must be the only one that could be meant.
    fn presume(&self, rolls: &BTreeMap<String, Roll>) -> Option<String> {
        let selected = || rolls.iter().filter(|(_, roll)| roll.is_selected);
        let mut empty = selected().filter(|(_, roll)| roll.joined == 0).map(|(name, _)| name);
        let (Some(name), None) = (empty.next(), empty.next()) else { return None };
        let is_vetoed = !self.named.is_empty() && !self.named.contains(name);
        (!is_vetoed && (!self.has_nodes || selected().count() == 1)).then(|| name.clone())
    }
}
