//! Topology domains by number, so that rules about neighbours need not read every node's labels for every pod.

use std::cell::RefCell;
use std::sync::Arc;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::{Cluster, Count, Host, Needs, Node, Peers, Pod, PodIndex, Slot, Spread, Text, Whereabouts};

/// A chart takes up to 100 bytes a node. Beyond this many, they are drawn again when they are needed.
const MAX_CHARTS: usize = 64;
/// Each count that is kept costs a look at every pod that is placed, so few are, and only those that were long to make.
const MAX_KEPT_COUNTS: usize = 16;
const WORTH_KEEPING: usize = 128;

/// A topology key, and which nodes count towards its domains.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    key: Text,
    required_labels: Vec<Text>,
    /// Only the node selector, node affinity and tolerations that are honoured.
    needs: Needs,
    honours_taints: bool,
}

impl Scope {
    pub fn everywhere(key: &Text) -> Self {
        Self { key: key.clone(), ..Self::default() }
    }

    pub fn of_spread(rule: &Spread, needs: &Needs) -> Self {
        let mut scope = Self { honours_taints: rule.honours_taints, ..Self::everywhere(&rule.topology_key) };
        let keys = needs.spread.iter().map(|rule| &rule.topology_key);
        scope.required_labels = keys.filter(|key| **key != rule.topology_key).cloned().collect();
        if rule.honours_node_affinity {
            scope.needs.node_selector = needs.node_selector.clone();
            scope.needs.node_affinity = needs.node_affinity.clone();
        }
        if rule.honours_taints {
            scope.needs.tolerations = needs.tolerations.clone();
        }
        scope
    }

    fn takes_in(&self, node: &Node) -> bool {
        self.required_labels.iter().all(|key| node.labels.get(key).is_some())
            && self.needs.selects(node)
            && (!self.honours_taints || self.needs.repelled_by(node).is_none())
    }
}

/// The nodes that have one value for a chart's key. It means nothing on another chart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Domain {
    Charted(usize),
    Uncharted(Text),
}

/// A node, with its slot if it is in the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub slot: Option<Slot>,
    pub node: &'a Node,
}

/// Where a node is on a chart.
pub(crate) struct Spot {
    pub domain: Domain,
    /// Whether the scope takes the node in.
    pub counts: bool,
}

/// The domains of one scope.
#[derive(Clone, Default)]
pub(crate) struct Chart {
    scope: Scope,
    numbers: HashMap<Text, u32>,
    by_slot: Vec<Option<(u32, bool)>>,
    /// How many nodes count in each domain.
    nodes: Vec<i32>,
    /// The domains in which any do.
    pub inhabited: u32,
}

impl Chart {
    fn add(&mut self, slot: Slot, node: &Node) {
        let Some(value) = node.labels.get(&self.scope.key) else { return };
        let number = *self.numbers.entry_ref(value).or_insert(self.nodes.len() as u32);
        self.nodes.resize(self.numbers.len(), 0);
        self.by_slot.resize(self.by_slot.len().max(slot.0 + 1), None);
        let counts = self.scope.takes_in(node);
        self.by_slot[slot.0] = Some((number, counts));
        self.inhabited += u32::from(counts && self.nodes[number as usize] == 0);
        self.nodes[number as usize] += i32::from(counts);
    }

    fn remove(&mut self, slot: Slot) {
        if let Some((number, true)) = self.by_slot.get_mut(slot.0).and_then(Option::take) {
            self.nodes[number as usize] -= 1;
            self.inhabited -= u32::from(self.nodes[number as usize] == 0);
        }
    }

    /// `None` if the node lacks the label, or came after this copy of the chart was taken.
    pub fn at(&self, slot: Slot) -> Option<Spot> {
        let (number, counts) = (*self.by_slot.get(slot.0)?)?;
        Some(Spot { domain: Domain::Charted(number as usize), counts })
    }

    /// `None` if the node lacks the label.
    pub fn locate(&self, Site { slot, node }: Site) -> Option<Spot> {
        slot.and_then(|slot| self.at(slot)).or_else(|| {
            let value = node.labels.get(&self.scope.key)?;
            let charted = self.numbers.get(value).map(|number| Domain::Charted(*number as usize));
            let domain = charted.unwrap_or_else(|| Domain::Uncharted(value.clone()));
            Some(Spot { domain, counts: self.scope.takes_in(node) })
        })
    }

    /// Adds the pods at these places to their domains, as far as the scope takes their nodes in.
    pub fn count(&self, places: &Whereabouts, counts: &mut DomainCounts) {
        places.iter().for_each(|(slot, count)| self.count_at(*slot, *count, counts));
    }

    fn count_at(&self, slot: Slot, by: Count, counts: &mut DomainCounts) {
        if let Some(spot) = self.at(slot).filter(|spot| spot.counts) {
            add_to(counts, spot.domain, by);
        }
    }

    pub fn nodes_in(&self, domain: &Domain) -> i32 {
        match domain {
            Domain::Charted(number) => self.nodes[*number],
            Domain::Uncharted(_) => 0,
        }
    }
}

/// Pods by their domain on one chart. A domain with none is absent.
pub(crate) type DomainCounts = HashMap<Domain, Count>;

pub(crate) fn add_to(counts: &mut DomainCounts, domain: Domain, by: Count) {
    match counts.entry(domain) {
        Entry::Occupied(held) if held.get().all + by.all == 0 => drop(held.remove()),
        entry => *entry.or_default() += by,
    }
}

/// A count that follows every change, since so many pods go into it.
struct KeptCount {
    scope: Scope,
    peers: Peers<'static>,
    counts: DomainCounts,
}

/// The charts and counts that have been asked for. It must be told of every host and pod that comes or goes.
#[derive(Default)]
pub(crate) struct TopologyIndex {
    charts: RefCell<HashMap<Scope, Arc<Chart>>>,
    kept: RefCell<Vec<KeptCount>>,
}

impl TopologyIndex {
    /// The chart as it is now. Later changes do not reach this copy.
    pub fn chart(&self, scope: Scope, cluster: &Cluster) -> Arc<Chart> {
        let mut charts = self.charts.borrow_mut();
        if let Some(chart) = charts.get(&scope) {
            return chart.clone();
        }
        if charts.len() == MAX_CHARTS {
            let kept = self.kept.borrow();
            charts.retain(|scope, _| kept.iter().any(|it| it.scope == *scope));
        }
        let mut chart = Chart { scope: scope.clone(), ..Chart::default() };
        cluster.hosts().for_each(|(slot, host)| chart.add(slot, &host.node));
        charts.entry(scope).or_insert(chart.into()).clone()
    }

    /// Where the peers are now, on a chart that was just taken.
    pub fn count_peers(&self, peers: Peers, chart: &Chart, cluster: &Cluster, index: &PodIndex) -> DomainCounts {
        let mut kept = self.kept.borrow_mut();
        if let Some(known) = kept.iter().find(|it| it.peers == peers && it.scope == chart.scope) {
            return known.counts.clone();
        }
        let (mut counts, mut work) = (DomainCounts::new(), 0);
        for places in peers.whereabouts(cluster, index) {
            counts.reserve(places.len().min(chart.nodes.len().saturating_sub(counts.len())));
            chart.count(places, &mut counts);
            work += places.len();
        }
        if work >= WORTH_KEEPING.max(2 * counts.len()) && kept.len() < MAX_KEPT_COUNTS {
            kept.push(KeptCount { scope: chart.scope.clone(), peers: peers.into_owned(), counts: counts.clone() });
        }
        counts
    }

    /// Follows pods onto a host that is on the charts with `sign` 1, or off it with -1.
    pub(super) fn count_pods(&mut self, pods: &[Arc<Pod>], slot: Slot, sign: i32, cluster: &Cluster) {
        for KeptCount { scope, peers, counts } in self.kept.get_mut() {
            let mut by = Count::default();
            pods.iter().filter(|pod| peers.include(cluster, &pod.identity)).for_each(|pod| by += Count::of(pod, sign));
            if by.all != 0 {
                self.charts.get_mut().get(scope).inspect(|chart| chart.count_at(slot, by, counts));
            }
        }
    }

    pub(super) fn add(&mut self, slot: Slot, host: &Host, cluster: &Cluster) {
        self.charts.get_mut().values_mut().for_each(|chart| Arc::make_mut(chart).add(slot, &host.node));
        self.count_pods(&host.pods, slot, 1, cluster);
    }

    pub(super) fn remove(&mut self, slot: Slot, host: &Host, cluster: &Cluster) {
        self.count_pods(&host.pods, slot, -1, cluster);
        self.charts.get_mut().values_mut().for_each(|chart| Arc::make_mut(chart).remove(slot));
    }
}
