//! Keeps moves from undoing the balance that `--balance-similar-node-groups` asks for.

use crate::model::{Host, marks};
use crate::plan::balance::are_similar;
use crate::plan::market::Market;
use crate::settings::GrowSettings;

/// The groups of a market, by their zones and by which of them are alike.
pub(super) struct Zones {
    /// For each group, the first one in its zone.
    zones: Vec<Option<usize>>,
    /// For each group, those that are kept level with it, itself included. Empty without balancing.
    peers: Vec<Vec<usize>>,
    sizes: Vec<i64>,
}

impl Zones {
    pub fn new(market: &Market, sizes: Vec<i64>, settings: &GrowSettings) -> Self {
        let hosts = Vec::from_iter(market.offerings.iter().map(|offering| offering.blueprint.as_ref().map(|it| &it.0)));
        let are_peers = |a: usize, b: usize| {
            a == b || are_similar(&market.offerings[a], &market.offerings[b], &settings.similarity)
        };
        let peers = (0..hosts.len()).filter(|_| settings.balance);
        let mut firsts = hashbrown::HashMap::new();
        let first_in_zone = |(at, host): (usize, &Option<&Host>)| {
            Some(*firsts.entry(host.as_ref()?.node.labels.get(marks::ZONE_LABEL)?.clone()).or_insert(at))
        };
        Self {
            zones: hosts.iter().enumerate().map(first_in_zone).collect(),
            peers: peers.map(|at| (0..hosts.len()).filter(|other| are_peers(at, *other)).collect()).collect(),
            sizes,
        }
    }

    /// Whether the group is in the zone of one of these.
    pub fn is_among(&self, group: usize, others: &[usize]) -> bool {
        others.iter().any(|other| self.zones[*other] == self.zones[group])
    }

    /// Passes each purchase to the smallest group like its own that `serves` as well.
    pub fn level(&self, leaving: &[usize], purchase: &mut [usize], serves: impl Fn(usize, usize) -> bool) {
        for next in 0..purchase.len() {
            let (chosen, peers) = (purchase[next], self.peers.get(purchase[next]).into_iter().flatten().copied());
            let rank = |at: &usize| (self.size_after(*at, leaving, &purchase[..next]), !self.is_among(*at, leaving));
            purchase[next] = peers.filter(|at| serves(*at, chosen)).min_by_key(rank).unwrap_or(chosen);
        }
    }

    /// Whether no zone loses its last node, and no alike groups come further apart than by one or than they were.
    pub fn allow(&self, leaving: &[usize], purchase: &[usize]) -> bool {
        let gap = |peers: &[usize], size: &dyn Fn(usize) -> i64| {
            let sizes = peers.iter().map(|at| size(*at));
            sizes.clone().max().unwrap_or(0) - sizes.min().unwrap_or(0)
        };
        let after = |at: usize| self.size_after(at, leaving, purchase);
        let is_level = |at: &usize| gap(&self.peers[*at], &after) <= gap(&self.peers[*at], &|at| self.sizes[at]).max(1);
        let is_kept = |at: &usize| {
            let mut neighbours = (0..self.zones.len()).filter(|other| self.zones[*other] == self.zones[*at]);
            self.zones[*at].is_none() || neighbours.any(|other| after(other) > 0)
        };
        self.peers.is_empty() || (leaving.iter().chain(purchase).all(is_level) && leaving.iter().all(is_kept))
    }

    pub fn apply(&mut self, leaving: &[usize], purchase: &[usize]) {
        self.sizes = (0..self.sizes.len()).map(|at| self.size_after(at, leaving, purchase)).collect();
    }

    fn size_after(&self, group: usize, leaving: &[usize], purchase: &[usize]) -> i64 {
        let count = |groups: &[usize]| groups.iter().filter(|at| **at == group).count() as i64;
        self.sizes[group] - count(leaving) + count(purchase)
    }
}
