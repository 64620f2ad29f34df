//! The cheapest nodes to buy so that some pods all find a place, judged by sizes alone.

use super::room::{Bin, Room, Yardstick};
use crate::model::{PodIdentity, Price, Shared};

/// The most nodes that one move buys.
const MAX_PURCHASES: usize = 8;

/// Alike pods of one node.
#[derive(Debug)]
pub(super) struct PodBatch {
    pub size: Room,
    pub count: usize,
    /// Set if no two pods with these labels may share a node.
    pub solitary: Option<Shared<PodIdentity>>,
    /// Some of the existing nodes that would take one, by their place on the board.
    pub takers: Vec<usize>,
    /// For each group, whether a new node of it would.
    pub groups: Vec<bool>,
}

/// A group's next node.
#[derive(Clone, Copy, Debug)]
pub(super) struct InStock {
    pub group: usize,
    pub bin: Bin,
    pub price: Price,
    /// How many the group may add.
    pub stock: u32,
}

/// What to buy for.
pub(super) struct Problem<'a> {
    pub batches: &'a [&'a PodBatch],
    /// The existing nodes. They are as before when the search ends.
    pub bins: &'a mut Vec<Bin>,
    /// The most that may be spent.
    pub limit: Price,
    pub must_buy: bool,
    /// The search ends with the best so far once it has done this much.
    pub max_effort: u64,
}

/// A depth-first search that drops every purchase which cannot come to less than the best so far.
struct Search<'a> {
    problem: Problem<'a>,
    offerings: Vec<InStock>,
    /// For each kind of room, its lowest price and the most of it on one node.
    rates: [f64; 4],
    largest: Room,
    /// The lowest price for a unit of notional cost. Prices roughly follow that, so it is most often the tightest bound.
    overall_rate: f64,
    /// The orders in which the batches may be evicted, once a purchase has needed them.
    orders: Vec<Vec<usize>>,
    purchase: Vec<usize>,
    best: Option<Vec<usize>>,
    /// The pods of a trial, each with its bin.
    placed: Vec<(usize, usize)>,
    effort: u64,
}

impl Problem<'_> {
    /// The group of each node to buy. The offerings come cheapest first, and of equally good ones the earlier is taken.
    pub fn run(self, offerings: impl Iterator<Item = InStock>, effort: &mut u64) -> Option<Vec<usize>> {
        let need = self.need();
        let mut offerings = self.worthwhile(offerings);
        let cost_of_need = |offering: &InStock| {
            f64::from(offering.price) * need.shares(offering.bin.free).into_iter().fold(1.0, f64::max)
        };
        offerings.sort_by(|a, b| cost_of_need(a).total_cmp(&cost_of_need(b)));
        let rate = |at: usize| offerings.iter().map(move |it| f64::from(it.price) / it.bin.free.0[at] as f64);
        let mut search = Search {
            rates: std::array::from_fn(|at| rate(at).fold(f64::INFINITY, f64::min)),
            overall_rate: offerings.iter().map(|it| f64::from(it.price) / it.bin.free.worth()).fold(f64::MAX, f64::min),
            largest: offerings.iter().fold(Room::default(), |most, offering| most.most(offering.bin.free)),
            effort: (self.batches.iter().map(|batch| batch.takers.len() + offerings.len()).sum::<usize>()
                + self.bins.len() / 8) as u64,
            problem: self,
            offerings,
            orders: Vec::new(),
            purchase: Vec::new(),
            best: None,
            placed: Vec::new(),
        };
        if search.may_pay(Price::ZERO, need) {
            search.extend(0, Price::ZERO, need);
        }
        *effort += search.effort;
        Some(search.best?.into_iter().map(|at| search.offerings[at].group).collect())
    }

    /// The least that new nodes must hold, however well the existing ones are filled.
    fn need(&self) -> Room {
        let (mut total, mut stranded) = (Room::default(), Room::default());
        let mut offered = hashbrown::HashMap::<usize, Room>::new();
        for batch in self.batches {
            let all = batch.size * batch.count;
            let mut is_stranded = true;
            for at in batch.takers.iter().filter(|at| self.bins[**at].free.holds(batch.size)) {
                let sum = offered.entry(*at).or_default();
                (*sum, is_stranded) = (*sum + all, false);
            }
            (total, stranded) = (total + all, if is_stranded { stranded + all } else { stranded });
        }
        offered.into_iter().fold(total, |need, (at, sum)| need - sum.least(self.bins[at].free)).most(stranded)
    }

    /// Leaves out the offerings that are too dear or of no use, and those that another beats in every way.
    fn worthwhile(&self, offerings: impl Iterator<Item = InStock>) -> Vec<InStock> {
        let is_of_use = |offering: &InStock| {
            offering.price <= self.limit && self.batches.iter().any(|batch| batch.groups[offering.group])
        };
        let mut kept: Vec<InStock> = Vec::new();
        for offering in offerings.filter(is_of_use) {
            let beats = |other: &InStock| {
                other.stock as usize >= MAX_PURCHASES
                    && other.bin.free.holds(offering.bin.free)
                    && self.batches.iter().all(|batch| batch.groups[other.group] || !batch.groups[offering.group])
            };
            if !kept.iter().any(beats) {
                kept.push(offering);
            }
        }
        kept
    }
}

impl Search<'_> {
    /// Whether a purchase that costs this much and leaves this need could still be the best.
    fn may_pay(&self, cost: Price, need: Room) -> bool {
        let lacking = (0..4).filter(|at| need.0[*at] > 0);
        let rest =
            lacking.map(|at| need.0[at] as f64 * self.rates[at]).fold(need.worth() * self.overall_rate, f64::max);
        cost <= self.problem.limit
            && f64::from(cost) + rest <= f64::from(self.problem.limit + Price::LEAST)
            && (self.largest * (MAX_PURCHASES - self.purchase.len())).holds(need)
    }

    /// Tries the purchase as it is, and then with more of the offerings from `first` on.
    fn extend(&mut self, mut first: usize, cost: Price, need: Room) {
        let mut homeless = None;
        if need.is_none() && !(self.problem.must_buy && self.purchase.is_empty()) {
            homeless = self.try_purchase();
            if homeless.is_none() {
                (self.best, self.problem.limit) = (Some(self.purchase.clone()), cost - Price::LEAST);
                return;
            }
            first = 0;
        }
        if self.purchase.len() == MAX_PURCHASES {
            return;
        }
        for at in first..self.offerings.len() {
            let InStock { group, bin, price, stock } = self.offerings[at];
            let is_in_stock = self.purchase.iter().filter(|held| **held == at).count() < stock as usize;
            self.effort += 8;
            if self.effort > self.problem.max_effort {
                return;
            }
            self.purchase.push(at);
            let helps = homeless.is_none_or(|batch| self.problem.batches[batch].groups[group]);
            if is_in_stock && helps && self.may_pay(cost + price, need - bin.free) {
                self.extend(at, cost + price, need - bin.free);
            }
            self.purchase.pop();
        }
    }

    /// Returns a batch of which a pod finds no place, unless some order works.
    fn try_purchase(&mut self) -> Option<usize> {
        let (batches, mut orders) = (self.problem.batches, std::mem::take(&mut self.orders));
        for yardstick in Yardstick::ALL.into_iter().take(if orders.is_empty() { usize::MAX } else { 0 }) {
            let mut order = Vec::from_iter(0..batches.len());
            order.sort_by_key(|at| yardstick.rank(batches[*at].size));
            orders.extend((!orders.contains(&order)).then_some(order));
        }
        let homeless = orders.iter().try_fold(None, |first, order| Some(first.or(Some(self.try_order(order)?))));
        self.orders = orders;
        homeless.flatten()
    }

    /// Plays the scheduler.
    fn try_order(&mut self, order: &[usize]) -> Option<usize> {
        let existing = self.problem.bins.len();
        self.problem.bins.extend(self.purchase.iter().map(|at| self.offerings[*at].bin));
        let homeless = order.iter().copied().find(|batch| !self.place_batch(*batch, existing));
        let Problem { batches, bins, .. } = &mut self.problem;
        self.placed.drain(..).for_each(|(batch, at)| bins[at].free = bins[at].free + batches[batch].size);
        bins.truncate(existing);
        homeless
    }

    fn place_batch(&mut self, index: usize, existing: usize) -> bool {
        let Problem { batches, bins, .. } = &mut self.problem;
        let batch = batches[index];
        let new =
            self.purchase.iter().zip(existing..).filter(|(offering, _)| batch.groups[self.offerings[**offering].group]);
        let candidates = batch.takers.iter().copied().chain(new.map(|(_, at)| at));
        let alike =
            self.placed.iter().filter(|held| batch.solitary.is_some() && batches[held.0].solitary == batch.solitary);
        let mut taken = Vec::from_iter(alike.map(|held| held.1));
        for _ in 0..batch.count {
            self.effort += (batch.takers.len() + self.purchase.len()) as u64;
            let open = candidates.clone().filter(|at| bins[*at].free.holds(batch.size) && !taken.contains(at));
            let appeals = open.map(|at| (at, bins[at].appeal(batch.size)));
            let Some((best, _)) = appeals.min_by(|a, b| b.1.total_cmp(&a.1)) else { return false };
            bins[best].free = bins[best].free - batch.size;
            self.placed.push((index, best));
            taken.extend(batch.solitary.is_some().then_some(best));
        }
        true
    }
}
