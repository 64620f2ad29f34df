//! Limits on what some of the nodes may have in all: those of a CapacityQuota, or of a pool.

use std::collections::BTreeMap;

use crate::model::{Cluster, Kind, Labels, Resources, Selector, Text};
use crate::reason::Skip;
use crate::settings::Settings;

/// What is left of some limits, by resource.
#[derive(Clone, Debug)]
pub(super) struct Remainder(pub BTreeMap<Text, i64>);

impl Remainder {
    pub fn count(&mut self, capacity: &Resources, nodes: i64) {
        for (name, left) in &mut self.0 {
            *left = left.saturating_sub(amount(name, capacity).saturating_mul(nodes));
        }
    }

    /// How many more such nodes it allows, or else the resource for which it allows none.
    pub fn room(&self, capacity: &Resources) -> Result<i64, &Text> {
        match self.0.iter().filter_map(|(name, left)| Some((left.checked_div(amount(name, capacity))?, name))).min() {
            Some((..=0, name)) => Err(name),
            least => Ok(least.map_or(i64::MAX, |(room, _)| room)),
        }
    }
}

pub(super) fn amount(name: &str, capacity: &Resources) -> i64 {
    if name == "nodes" { 1 } else { capacity.get(name).max(0) }
}

/// Every CapacityQuota, by name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Quotas {
    all: Vec<(Text, Selector, Remainder)>,
    /// None has been seen, and the watch is behind.
    are_unknown: bool,
}

impl Quotas {
    /// With no node counted yet.
    pub(super) fn new(cluster: &Cluster, settings: &Settings) -> Self {
        let quotas = cluster.objects().capacity_quotas().filter(|_| settings.limits.has_quotas);
        let all = Vec::from_iter(
            quotas.map(|(key, it)| (key.name.clone(), it.selector.clone(), Remainder(it.limits.clone()))),
        );
        Self {
            are_unknown: settings.limits.has_quotas && all.is_empty() && cluster.views.is_overdue(Kind::CapacityQuota),
            all,
        }
    }

    pub(super) fn count(&mut self, labels: &Labels, capacity: &Resources, nodes: i64) {
        let matching = self.all.iter_mut().filter(|(_, selector, _)| selector.matches(labels));
        matching.for_each(|(.., left)| left.count(capacity, nodes));
    }

    /// How many more such nodes every quota allows, unless one allows none.
    pub(super) fn room(&self, labels: &Labels, capacity: &Resources) -> Result<i64, Skip> {
        let most = if self.are_unknown { Err(Skip::WatchBehind(Kind::CapacityQuota)) } else { Ok(i64::MAX) };
        self.all.iter().filter(|(_, selector, _)| selector.matches(labels)).try_fold(most?, |most, (quota, _, left)| {
            left.room(capacity).map(|room| room.min(most)).map_err(|name| Skip::Quota(quota.clone(), name.clone()))
        })
    }
}
