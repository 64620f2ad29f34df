//! Judges a choice of new nodes by how the scheduler would fill them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Packer, Planned};
use crate::fit::{Arrival, Performance, Rehearsal};
use crate::model::{Pod, Slot, WhatIf};
use crate::plan::demand::AlikePods;
use crate::plan::expander::Chooser;
use crate::plan::market::Market;
use crate::settings::GrowSettings;

/// What the rehearsals of one revision may take, in comparisons of sizes. That is about a fifth of a second.
const EFFORT: u64 = 32_000_000;
/// How many orders of pods and nodes a choice is tried with: fewer for a large one, so that several can be tried.
const FEWEST_PLAYS: u64 = 12;
const MOST_PLAYS: u64 = 64;
const FULL_TRIALS: u64 = 40;
/// Waiting for a second boot is as bad as paying this much more.
const SECOND_BOOT: f64 = 0.8;
/// The nodes of a second round are small, and cost about this many times what their pods would have in the first.
const LATE_PRICE: f64 = 2.0;

/// No purchase is dearer than the tightest packing by more than this, whatever its risk.
pub(in crate::plan) const MOST_MARKUP: f64 = 1.3;

/// New nodes, each as the place of its offering in the market.
pub(in crate::plan) type Nodes = Vec<usize>;

/// A choice of new nodes that has been rehearsed.
#[derive(Clone)]
pub(super) struct Draft {
    pub nodes: Nodes,
    /// Of those and the arriving nodes, as the expanders see it.
    pub cost: f64,
    /// That, with what second rounds add on average. Lower is better.
    pub score: f64,
}

impl Draft {
    pub fn is_risky(&self) -> bool {
        self.score > self.cost
    }
}

pub(super) struct Trial<'p, 'a> {
    pub world: &'p WhatIf<'a>,
    pub market: &'p mut Market<'a>,
    pub chooser: &'p Chooser<'a>,
    pub settings: &'p GrowSettings,
    rehearsal: Rehearsal,
    /// The nodes that earlier plans have bought, and then those of `counted`.
    arrivals: Vec<Arrival>,
    /// The new nodes that count against the market's limits.
    counted: Nodes,
    arriving_cost: f64,
    most_cost: f64,
    first_serial: usize,
    /// The plays, led by those that have lately failed.
    seeds: Vec<u64>,
    effort_left: u64,
}

impl<'a> Packer<'a> {
    pub fn new_nodes(&self) -> Nodes {
        self.planned.values().filter(|it| it.is_new).map(|it| it.offering).collect()
    }

    /// The new nodes that commitments pay for.
    pub fn prepaid_nodes(&self) -> Nodes {
        self.new_nodes().into_iter().filter(|at| self.market.offerings[*at].is_prepaid).collect()
    }

    pub fn cost(&self) -> f64 {
        let nodes = self.new_nodes();
        self.arriving_cost() + self.chooser.cost_of(&self.market, &nodes, &nodes)
    }

    fn arriving_cost(&self) -> f64 {
        self.planned.values().filter(|it| !it.is_new).map(|it| self.chooser.cost(&self.market, it.offering)).sum()
    }

    /// Lends out a trial of the pods that wait for planned nodes, unless there is nothing to learn from one.
    pub(super) fn with_trial<T>(&mut self, classes: &[AlikePods], work: impl FnOnce(&mut Trial) -> T) -> Option<T> {
        // Where a group has failed these pods, nobody can say which nodes will come.
        let has_failed = |class: &AlikePods| {
            class.restraint.is_probe
                || !class.restraint.barred.is_empty()
                || self.market.offerings.iter().any(|it| it.failed_since(class.waiting_since).is_some())
        };
        let mut pods: BTreeMap<Slot, Vec<&Arc<Pod>>> = BTreeMap::new();
        let placed = self.placements.iter().filter(|(_, slot)| self.planned.contains_key(slot));
        placed.for_each(|(pod, slot)| pods.entry(*slot).or_default().push(pod));
        let rehearsal = Rehearsal::new(pods.values().flatten().copied());
        let plays = EFFORT / rehearsal.effort(self.planned.len()).max(1);
        if self.planned.len() < 2
            || !rehearsal.depends_on_order()
            || rehearsal.has_named_claims()
            || plays < FEWEST_PLAYS * 2
            || classes.iter().any(has_failed)
        {
            return None;
        }
        let emptied = |(slot, planned): (&Slot, &Planned)| {
            let mut host = self.world.host(*slot)?.clone();
            pods.get(slot).into_iter().flatten().rev().for_each(|pod| _ = host.remove(pod));
            Some(Arrival { host, kind: planned.offering, is_early: true })
        };
        let arrivals = self.planned.iter().filter(|(_, it)| !it.is_new).filter_map(emptied).collect();
        let arriving_cost = self.arriving_cost();
        let (packed, most_cost) = (self.new_nodes(), self.cost() * MOST_MARKUP);
        let checkpoint = self.world.checkpoint();
        self.planned.keys().for_each(|slot| self.world.hide(*slot));
        packed.iter().for_each(|at| self.market.take_back(*at));
        let mut trial = Trial {
            world: &self.world,
            market: &mut self.market,
            chooser: &self.chooser,
            settings: &self.situation.settings.grow,
            rehearsal,
            arrivals,
            counted: Nodes::new(),
            arriving_cost,
            most_cost,
            first_serial: self.planned.len(),
            seeds: (0..(plays / FULL_TRIALS).clamp(FEWEST_PLAYS, MOST_PLAYS)).collect(),
            effort_left: EFFORT,
        };
        let result = work(&mut trial);
        trial.count(&packed);
        self.world.roll_back(checkpoint);
        Some(result)
    }
}

impl Trial<'_, '_> {
    pub fn is_spent(&self) -> bool {
        self.effort_left == 0
    }

    pub fn cost(&self, nodes: &[usize]) -> f64 {
        self.arriving_cost + self.chooser.cost_of(self.market, nodes, &self.counted)
    }

    /// How much more than these nodes may be spent, if the score is to stay under `most`.
    pub fn room(&self, nodes: &[usize], most: f64) -> f64 {
        most.min(self.most_cost) - self.cost(nodes)
    }

    /// Plays the scheduler until the score is known, or is known not to be under `most`.
    ///
    /// Also returns a typical failure, if there was any. The market is left counting these nodes.
    pub fn judge(&mut self, nodes: Nodes, most: f64) -> (Option<Draft>, Option<Performance>) {
        self.count(&nodes);
        let (cost, plays) = (self.cost(&nodes), self.seeds.len());
        let (mut score, mut failures) = (cost, Vec::new());
        for at in (0..plays).take_while(|_| cost < most) {
            let performance = self.rehearsal.play(self.world, &self.arrivals, self.seeds[at]);
            self.effort_left = self.effort_left.saturating_sub(performance.effort);
            if performance.pods_left() > 0 {
                score += cost * (SECOND_BOOT + LATE_PRICE * self.rehearsal.share_left(&performance)) / plays as f64;
                self.seeds[..=at].rotate_right(1);
                failures.push(performance);
            }
            if score >= most {
                break;
            }
        }
        failures.sort_by_key(Performance::pods_left);
        let typical = (!failures.is_empty()).then(|| failures.swap_remove(failures.len() / 2));
        ((score < most).then_some(Draft { nodes, cost, score }), typical)
    }

    /// Has the market count these new nodes, and no others.
    pub fn count(&mut self, nodes: &[usize]) {
        let kept = self.counted.iter().zip(nodes).take_while(|(ours, theirs)| ours == theirs).count();
        self.arrivals.truncate(self.arrivals.len() - (self.counted.len() - kept));
        self.counted.drain(kept..).for_each(|at| self.market.take_back(at));
        for at in &nodes[kept..] {
            let Some(blueprint) = &self.market.offerings[*at].blueprint else { continue };
            let host = blueprint.build(self.first_serial + self.counted.len());
            self.arrivals.push(Arrival { host, kind: *at, is_early: false });
            self.counted.push(*at);
            self.market.buy(*at);
        }
    }
}
