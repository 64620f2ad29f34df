//! Purchases of one size of node. Whatever pod the scheduler puts on such a node, it takes no other pod's only place.

use super::Packer;
use crate::fit::Search;
use crate::model::{Resources, Slot};
use crate::plan::demand::AlikePods;
use crate::plan::estimate::estimate;
use crate::plan::expander::Bid;
use crate::plan::trickle::Forecast;

impl Packer<'_> {
    /// Has each pod try one size first: that with this rank among those which take the most pods, the cheapest first.
    ///
    /// The size is chosen for the pods on arriving nodes too, since the scheduler will mix them all.
    /// Returns whether there is such a size.
    pub fn favour_size(
        &mut self,
        rank: usize,
        classes: &[AlikePods],
        fits: &mut [Vec<usize>],
        forecast: Forecast,
    ) -> bool {
        if fits.iter().all(Vec::is_empty) {
            return false;
        }
        let count = |class: &AlikePods| forecast.pods(class.pods.len(), 0) + class.on_arriving_nodes as i64;
        let counts = Vec::from_iter(classes.iter().map(count));
        let bid = |at: usize| {
            let may_serve = |class: &usize| classes[*class].pods.is_empty() || fits[*class].binary_search(&at).is_ok();
            let served = (0..classes.len()).filter(may_serve).map(|class| (&*classes[class].sample, counts[class]));
            // Other groups may have nodes of the same size, so this one's maximum does not count.
            (
                at,
                self.market
                    .headroom(at)
                    .map(|_| estimate(&self.market.offerings[at], &self.world, u32::MAX, served))
                    .unwrap_or_default(),
            )
        };
        let estimates = Vec::from_iter((0..self.market.offerings.len()).map(bid));
        let bids = estimates.iter().filter(|(_, it)| it.pods > 0).map(|(at, it)| (*at, it));
        let mut bids = self.chooser.of_highest_priority(&self.market, bids.collect());
        let most_pods = bids.iter().map(|(_, it)| it.pods).max();
        bids.retain(|(_, it)| Some(it.pods) == most_pods);
        let mut largest = Resources::default();
        classes
            .iter()
            .zip(&counts)
            .filter(|it| *it.1 > 0)
            .for_each(|(it, _)| largest.raise_to(&it.sample.needs.requests));
        // Pods that come in any order leave about half of the largest unused on each node.
        let cost = |(at, estimate): &Bid| {
            let share = self.size_of(*at).map_or(1.0, |room| 1.0 / room.times(&largest).max(1) as f64);
            self.chooser.cost(&self.market, *at) * estimate.nodes as f64 * (1.0 + share / 2.0)
        };
        let mut costs = Vec::from_iter(bids.iter().map(|bid| (cost(bid), bid.0)));
        costs.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut sizes = Vec::new();
        for size in costs.iter().filter_map(|(_, at)| self.size_of(*at)) {
            sizes.extend((!sizes.contains(&size)).then_some(size));
        }
        let Some(size) = sizes.get(rank) else { return false };
        self.favoured = bids.iter().map(|(at, _)| *at).filter(|at| self.size_of(*at) == Some(size)).collect();
        self.keeps_level = classes.iter().any(|class| class.sample.needs.spreads_beyond_hosts());
        fits.iter_mut().for_each(|groups| self.keep_favoured(groups));
        true
    }

    /// The offering of the favoured size with the fewest nodes on their way, where that matters and the expanders allow.
    pub(super) fn least_used_favourite(
        &self,
        chosen: usize,
        class: &AlikePods,
        search: &mut Search<impl Iterator<Item = Slot>>,
    ) -> usize {
        if !self.keeps_level || !self.favoured.contains(&chosen) {
            return chosen;
        }
        let mut peers = self.favoured.clone();
        peers.retain(|at| self.chooser.may_stand_in(&self.market, chosen, *at));
        peers.sort_by_key(|at| (self.market.offerings[*at].added + self.market.offerings[*at].arriving, *at != chosen));
        peers.into_iter().find(|at| self.takes(class, search, *at).is_ok()).unwrap_or(chosen)
    }

    fn size_of(&self, at: usize) -> Option<&Resources> {
        Some(&self.market.offerings[at].blueprint.as_ref()?.0.free)
    }

    /// Leaves only the offerings of the favoured size, if there are any.
    pub(super) fn keep_favoured(&self, offerings: &mut Vec<usize>) {
        if offerings.iter().any(|at| self.favoured.contains(at)) {
            offerings.retain(|at| self.favoured.contains(at));
        }
    }
}
