//! Topology spread.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::Misfit;
use super::node::{matches_affinity, tolerates_taints};
use crate::model::{Cluster, Node, Pod, Spread, Text, marks};

#[derive(Clone, Copy, Default)]
struct Domain {
    nodes: i32,
    pods: i32,
}

/// One constraint's count of pods in each domain that it takes in.
pub(crate) struct Tally {
    rule: Spread,
    /// 1 if the pod matches its own selector, and so adds to the domain that it joins.
    own_weight: i32,
    domains: HashMap<Text, Domain>,
    /// How many domains have each count, so that the emptiest is found at once.
    levels: BTreeMap<i32, u32>,
    counted_domains: u32,
}

impl Tally {
    pub fn all(cluster: &Cluster, pod: &Pod) -> Vec<Self> {
        pod.needs.spread.iter().map(|rule| Self::new(cluster, pod, rule)).collect()
    }

    fn new(cluster: &Cluster, pod: &Pod, rule: &Spread) -> Self {
        let mut tally = Self {
            rule: rule.clone(),
            own_weight: rule.selector.matches(&pod.identity.labels).into(),
            domains: HashMap::new(),
            levels: BTreeMap::new(),
            counted_domains: 0,
        };
        cluster.hosts().for_each(|(_, host)| tally.count_node(pod, &host.node, 1));
        if tally.counts_pods() {
            let selected = cluster.index.selected(&rule.selector);
            let peers = selected.filter(|(other, _)| other.namespace == pod.identity.namespace);
            for (slot, count) in peers.flat_map(|(_, places)| places) {
                cluster
                    .host(*slot)
                    .inspect(|host| tally.adjust(pod, &host.node, Domain { nodes: 0, pods: count.live }));
            }
        }
        tally
    }

    /// To the scheduler an empty selector matches the incoming pod, and yet counts no others.
    fn counts_pods(&self) -> bool {
        !self.rule.selector.0.is_empty()
    }

    pub fn count_node(&mut self, pod: &Pod, node: &Node, sign: i32) {
        self.adjust(pod, node, Domain { nodes: sign, pods: 0 });
    }

    pub fn count_pod(&mut self, pod: &Pod, other: &Pod, node: &Node, sign: i32) {
        let is_peer = other.identity.namespace == pod.identity.namespace && !other.is_terminating();
        if is_peer && self.counts_pods() && self.rule.selector.matches(&other.identity.labels) {
            self.adjust(pod, node, Domain { nodes: 0, pods: sign });
        }
    }

    fn takes_in(&self, pod: &Pod, node: &Node) -> bool {
        pod.needs.spread.iter().all(|rule| node.labels.get(&rule.topology_key).is_some())
            && (!self.rule.honours_node_affinity || matches_affinity(&pod.needs, node).is_ok())
            && (!self.rule.honours_taints || tolerates_taints(&pod.needs, node).is_ok())
    }

    fn adjust(&mut self, pod: &Pod, node: &Node, by: Domain) {
        let Some(value) = node.labels.get(&self.rule.topology_key).filter(|_| self.takes_in(pod, node)) else { return };
        let domain = self.domains.entry_ref(value).or_default();
        let before = *domain;
        let after = Domain { nodes: before.nodes + by.nodes, pods: before.pods + by.pods };
        *domain = after;
        let level = |domain: Domain| (domain.nodes > 0).then_some(domain.pods);
        if level(before) == level(after) {
            return;
        }
        if let Some(level) = level(before) {
            self.counted_domains -= 1;
            match self.levels.get_mut(&level) {
                Some(domains) if *domains > 1 => *domains -= 1,
                _ => drop(self.levels.remove(&level)),
            }
        }
        if let Some(level) = level(after) {
            self.counted_domains += 1;
            *self.levels.entry(level).or_default() += 1;
        }
    }

    /// How many pods count in the node's domain.
    pub fn pods_beside(&self, node: &Node) -> i32 {
        node.labels.get(&self.rule.topology_key).and_then(|value| self.domains.get(value)).map_or(0, |it| it.pods)
    }

    /// The node's domain, if it is too empty for another to hold `fullest` pods.
    pub fn domain_lagging<'n>(&self, fullest: i32, pod: &Pod, node: &'n Node) -> Option<&'n Text> {
        let lags = i64::from(fullest - self.pods_beside(node)) > i64::from(self.rule.max_skew);
        node.labels.get(&self.rule.topology_key).filter(|_| lags && self.takes_in(pod, node))
    }

    /// Whether the node would be the first in a domain that many may share.
    pub fn is_new_shared_domain(&self, node: &Node) -> bool {
        let value =
            node.labels.get(&self.rule.topology_key).filter(|_| self.rule.topology_key != marks::HOSTNAME_LABEL);
        value.is_some_and(|value| self.domains.get(value).is_none_or(|domain| domain.nodes == 0))
    }

    pub fn check(&self, node: &Node) -> Result<(), Misfit> {
        let key = &self.rule.topology_key;
        let value = node.labels.get(key).ok_or_else(|| Misfit::NoTopologyLabel(key.clone()))?;
        let enough_domains = self.counted_domains >= self.rule.min_domains;
        let emptiest = self.levels.keys().next().filter(|_| enough_domains).copied().unwrap_or(0);
        let here = self.domains.get(value).map_or(0, |domain| domain.pods);
        let skew = i64::from(here + self.own_weight - emptiest);
        if skew > i64::from(self.rule.max_skew) { Err(Misfit::Skew(key.clone())) } else { Ok(()) }
    }
}
