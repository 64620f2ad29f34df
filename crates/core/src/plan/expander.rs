//! Chooses among groups that could take the pods: each expander of the chain keeps the best, and chance breaks ties.

use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use regex_lite::Regex;

use super::estimate::Estimate;
use super::offer::{Market, Offer};
use crate::model::Cluster;
use crate::notice::Notice;
use crate::settings::Expander;

/// The price of a core over that of a GiB of memory on the large clouds, used to weigh the work that a node does.
const GIB_PER_CORE: f64 = 7.5;
/// Scores closer than this are a tie.
const TOLERANCE: f64 = 1e-9;

/// A group, by its place in the market, and what it could do.
pub(super) type Bid<'a> = (usize, &'a Estimate);

pub(super) struct Chooser<'a> {
    chain: &'a [Expander],
    /// For each group in the market, its highest matching priority.
    priorities: Vec<Option<i64>>,
    rng: &'a mut ChaCha8Rng,
}

impl<'a> Chooser<'a> {
    /// Also returns a notice if the priorities are wanted and not valid. Every group then ranks the same.
    pub fn new(
        chain: &'a [Expander],
        cluster: &Cluster,
        market: &Market,
        rng: &'a mut ChaCha8Rng,
    ) -> (Self, Option<Notice>) {
        let mut chooser = Self { chain, priorities: vec![None; market.offers.len()], rng };
        let Some((key, rules)) = cluster.objects().priority_rules().filter(|_| chain.contains(&Expander::Priority))
        else {
            return (chooser, None);
        };
        let patterns = rules.iter().flat_map(|(priority, patterns)| patterns.iter().map(move |text| (*priority, text)));
        match patterns
            .map(|(priority, text)| Ok((priority, Regex::new(text)?)))
            .collect::<Result<Vec<_>, regex_lite::Error>>()
        {
            Ok(rules) => {
                for (offer, best) in market.offers.iter().zip(&mut chooser.priorities) {
                    let matching = rules.iter().filter(|(_, pattern)| pattern.is_match(offer.group.spec.id.as_str()));
                    // Upstream's search starts at -1, so lower priorities never win.
                    *best = matching.map(|(priority, _)| *priority).filter(|priority| *priority >= -1).max();
                }
                (chooser, None)
            }
            Err(error) => (chooser, Some(Notice::BadPriorities { key: key.clone(), error: error.to_string() })),
        }
    }

    pub fn choose(&mut self, market: &Market, mut bids: Vec<Bid>) -> Option<usize> {
        for expander in self.chain {
            let score = |bid: &Bid| self.score(*expander, &market.offers[bid.0], bid);
            // An expander that can score no group lets all of them pass.
            if let Some(best) = bids.iter().filter_map(score).min_by(f64::total_cmp) {
                bids.retain(|bid| score(bid).is_some_and(|score| score <= best + TOLERANCE));
            }
        }
        bids.choose(self.rng).map(|(at, _)| *at)
    }

    /// Lower is better.
    fn score(&self, expander: Expander, offer: &Offer, (at, estimate): &Bid) -> Option<f64> {
        let nodes = estimate.nodes as f64;
        match expander {
            Expander::LeastWaste => {
                let capacity = &offer.blueprint.as_ref()?.0.node.capacity;
                let unused = |requested: f64, each: i64| 1.0 - requested / (nodes * each as f64).max(1.0);
                Some(
                    unused(estimate.cpu_millis, capacity.cpu_millis)
                        + unused(estimate.memory_bytes, capacity.memory_bytes),
                )
            }
            Expander::MostPods => Some(-estimate.pods as f64),
            Expander::LeastNodes => Some(nodes),
            Expander::Price => {
                let cores = estimate.cpu_millis / 1000.0 + estimate.memory_bytes / f64::from(1 << 30) / GIB_PER_CORE;
                let price = offer.group.details.as_ref()?.hourly_price.filter(|price| price.is_finite())?;
                Some(price * nodes / cores.max(0.001 * estimate.pods as f64))
            }
            Expander::Priority => self.priorities[*at].map(|priority| -(priority as f64)),
            Expander::Random => None,
        }
    }
}
