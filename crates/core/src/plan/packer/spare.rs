//! Adds the spare nodes that a purchase needs if every pod is to run after one boot.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Packer, Planned};
use crate::fit::{Arrival, Performance, Rehearsal};
use crate::model::{Pod, Slot};
use crate::plan::demand::AlikePods;

/// How many orders of pods and nodes a purchase is tried with.
const PLAYS: u64 = 12;
/// What all of a plan's rehearsals may take, in comparisons of sizes. That is about a tenth of a second.
pub(in crate::plan) const EFFORT: u64 = 16_000_000;
/// Waiting for a second boot is as bad as paying this much more.
const SECOND_BOOT: f64 = 0.3;

/// What a purchase is judged by.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::plan) struct Merit {
    /// Of all planned nodes, as the expanders see it.
    pub cost: f64,
    /// The share of rehearsals that left a pod over.
    pub risk: f64,
}

impl Merit {
    /// Lower is better.
    pub fn score(self) -> f64 {
        self.cost * (1.0 + self.risk * SECOND_BOOT)
    }
}

impl Packer<'_> {
    pub fn cost(&self) -> f64 {
        self.planned.values().map(|planned| self.chooser.cost(&self.market, planned.offering)).sum()
    }

    fn pods_by_slot(&self) -> BTreeMap<Slot, Vec<&Arc<Pod>>> {
        let mut pods: BTreeMap<Slot, Vec<_>> = BTreeMap::new();
        let planned = self.placements.iter().filter(|(_, slot)| self.planned.contains_key(slot));
        planned.for_each(|(pod, slot)| pods.entry(*slot).or_default().push(pod));
        pods
    }

    /// Rehearses the purchase, and adds the nodes that are worth their cost, as long as that stays under `most`.
    ///
    /// `None` if it cannot be rehearsed.
    pub fn pad(&mut self, classes: &[AlikePods], most: f64, effort: &mut u64) -> Option<Merit> {
        // Where a group has failed these pods, nobody can say which nodes will come.
        let has_failed = |class: &AlikePods| {
            let mut offerings = self.market.offerings.iter();
            class.restraint.is_probe
                || !class.restraint.barred.is_empty()
                || offerings.any(|it| it.failed_since(class.waiting_since).is_some())
        };
        let pods = self.pods_by_slot();
        let rehearsal = Rehearsal::new(pods.values().flatten().map(|pod| Arc::clone(pod)));
        if self.planned.len() < 2 || !rehearsal.depends_on_order() {
            return Some(Merit { cost: self.cost(), risk: 0.0 });
        } else if rehearsal.effort(self.planned.len()).saturating_mul(PLAYS) > *effort || classes.iter().any(has_failed)
        {
            return None;
        }
        let arrival = |(slot, planned): (&Slot, &Planned)| {
            let mut host = self.world.host(*slot)?.clone();
            pods.get(slot).into_iter().flatten().rev().for_each(|pod| _ = host.remove(pod));
            Some(Arrival { host, is_early: !planned.is_new })
        };
        let arrivals = Vec::from_iter(self.planned.iter().filter_map(arrival));
        let (cost, checkpoint) = (self.cost(), self.world.checkpoint());
        self.planned.keys().for_each(|slot| self.world.hide(*slot));
        let merit = self.add_spares(&rehearsal, arrivals, (cost, most), effort);
        self.world.roll_back(checkpoint);
        merit
    }

    fn add_spares(
        &mut self,
        rehearsal: &Rehearsal,
        mut arrivals: Vec<Arrival>,
        (mut cost, most): (f64, f64),
        effort: &mut u64,
    ) -> Option<Merit> {
        // The best so far, and how many spares it has.
        let mut best: Option<(Merit, usize)> = None;
        while *effort > 0 {
            let plays = (0..PLAYS).map(|seed| rehearsal.play(&self.world, &arrivals, seed));
            let plays = plays.inspect(|performance| *effort = effort.saturating_sub(performance.effort));
            let mut failures = Vec::from_iter(plays.filter(|performance| performance.pods_left() > 0));
            let merit = Merit { cost, risk: failures.len() as f64 / PLAYS as f64 };
            let so_far = best.filter(|(it, _)| it.score() <= merit.score());
            let room = most.min(best.insert(so_far.unwrap_or((merit, self.spares.len()))).0.score()) - cost;
            failures.sort_by_key(Performance::pods_left);
            let typical = failures.get(failures.len() / 2);
            let Some((at, pod)) = typical.and_then(|failure| self.spare_for(failure, room)) else { break };
            let serial = self.planned.len() + self.spares.len();
            let host = self.market.offerings[at].blueprint.as_ref().map(|blueprint| blueprint.build(serial));
            arrivals.extend(host.map(|host| Arrival { host, is_early: false }));
            cost += self.chooser.cost(&self.market, at);
            self.market.buy(at);
            self.spares.push((at, pod));
        }
        self.spares.drain(best.map_or(0, |(_, kept)| kept)..).for_each(|(at, _)| self.market.take_back(at));
        best.map(|(merit, _)| merit)
    }

    /// The expanders' choice for more pods like those that a play has left over, among nodes that cost at most `room`.
    ///
    /// A node that just holds them would be filled with other pods in the next play.
    fn spare_for(&self, failure: &Performance, room: f64) -> Option<(usize, Arc<Pod>)> {
        let (left, times) = (failure.left_over(), 2 << self.spares.len().min(3));
        let (largest, _) = *left.first()?;
        let helps = |at: &usize| {
            !self.market.pool_of(*at).all_or_nothing
                && self.market.headroom(*at).is_ok_and(|(it, _)| failure.would_take(&self.world, largest, &it.0))
        };
        let estimate = |at| (at, self.estimate(at, left.iter().map(|(pod, count)| (&***pod, count * times))));
        let estimates = Vec::from_iter((0..self.market.offerings.len()).filter(helps).map(estimate));
        let mut bids =
            self.chooser.of_highest_priority(&self.market, estimates.iter().map(|(at, it)| (*at, it)).collect());
        bids.retain(|(at, _)| self.chooser.cost(&self.market, *at) <= room);
        // A tie goes to the smallest group, so that like groups stay level.
        bids.sort_by_key(|(at, _)| self.market.pool_of(*at).size());
        let chosen = self.chooser.first_of_best(&self.market, bids)?;
        Some((chosen, largest.clone()))
    }
}
