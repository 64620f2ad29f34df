//! The cheapest nodes to buy so that some pods all find a place, judged by sizes alone.

use super::room::{Bin, Room, Yardstick};
use crate::model::{PodIdentity, Price, Shared};

/// The most nodes that one move buys.
const MAX_PURCHASES: usize = 8;

/// Alike pods of one node.
#[derive(Debug)]
pub(super) struct Lot {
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
pub(super) struct Ware {
    pub group: usize,
    pub bin: Bin,
    pub price: Price,
    /// How many the group may add.
    pub stock: u32,
}

/// What to buy for.
pub(super) struct Errand<'a> {
    pub lots: &'a [&'a Lot],
    /// The existing nodes. They are as before when the errand is done.
    pub bins: &'a mut Vec<Bin>,
    /// The most that may be spent.
    pub limit: Price,
    pub must_buy: bool,
    /// The search ends with the best so far once it has done this much.
    pub max_effort: u64,
}

/// A depth-first search that drops every basket which cannot come to less than the best so far.
struct Shopper<'a> {
    errand: Errand<'a>,
    wares: Vec<Ware>,
    /// For each kind of room, its lowest price and the most of it on one node.
    rates: [f64; 4],
    largest: Room,
    /// The lowest price for a unit of notional cost. Prices roughly follow that, so it is most often the tightest bound.
    overall_rate: f64,
    /// The orders in which the lots may be evicted, once a basket has needed them.
    orders: Vec<Vec<usize>>,
    basket: Vec<usize>,
    best: Option<Vec<usize>>,
    /// The pods of a trial, each with its bin.
    placed: Vec<(usize, usize)>,
    effort: u64,
}

impl Errand<'_> {
    /// The group of each node to buy. Of wares that are equally good, the earlier is taken.
    pub fn run(self, wares: impl Iterator<Item = Ware>, effort: &mut u64) -> Option<Vec<usize>> {
        let need = self.need();
        let mut wares = self.worthwhile(wares);
        let cost_of_need =
            |ware: &Ware| f64::from(ware.price) * need.shares(ware.bin.free).into_iter().fold(1.0, f64::max);
        wares.sort_by(|a, b| cost_of_need(a).total_cmp(&cost_of_need(b)));
        let rate = |at: usize| wares.iter().map(move |it| f64::from(it.price) / it.bin.free.0[at] as f64);
        let mut shopper = Shopper {
            rates: std::array::from_fn(|at| rate(at).fold(f64::INFINITY, f64::min)),
            overall_rate: wares.iter().map(|it| f64::from(it.price) / it.bin.free.worth()).fold(f64::MAX, f64::min),
            largest: wares.iter().fold(Room::default(), |most, ware| most.most(ware.bin.free)),
            effort: (self.lots.iter().map(|lot| lot.takers.len() + wares.len()).sum::<usize>() + self.bins.len() / 8)
                as u64,
            errand: self,
            wares,
            orders: Vec::new(),
            basket: Vec::new(),
            best: None,
            placed: Vec::new(),
        };
        if shopper.may_pay(Price::ZERO, need) {
            shopper.extend(0, Price::ZERO, need);
        }
        *effort += shopper.effort;
        Some(shopper.best?.into_iter().map(|at| shopper.wares[at].group).collect())
    }

    /// The least that new nodes must hold, however well the existing ones are filled.
    fn need(&self) -> Room {
        let (mut total, mut stranded) = (Room::default(), Room::default());
        let mut offered = hashbrown::HashMap::<usize, Room>::new();
        for lot in self.lots {
            let all = lot.size * lot.count;
            let mut is_stranded = true;
            for at in lot.takers.iter().filter(|at| self.bins[**at].free.holds(lot.size)) {
                let sum = offered.entry(*at).or_default();
                (*sum, is_stranded) = (*sum + all, false);
            }
            (total, stranded) = (total + all, if is_stranded { stranded + all } else { stranded });
        }
        offered.into_iter().fold(total, |need, (at, sum)| need - sum.least(self.bins[at].free)).most(stranded)
    }

    /// Leaves out the wares that are too dear or of no use, and those that another beats in every way.
    fn worthwhile(&self, wares: impl Iterator<Item = Ware>) -> Vec<Ware> {
        let is_of_use = |ware: &Ware| ware.price <= self.limit && self.lots.iter().any(|lot| lot.groups[ware.group]);
        let mut all = Vec::from_iter(wares.filter(is_of_use));
        all.sort_by_key(|ware| ware.price);
        let mut kept: Vec<Ware> = Vec::new();
        for ware in all {
            let beats = |other: &Ware| {
                other.stock as usize >= MAX_PURCHASES
                    && other.bin.free.holds(ware.bin.free)
                    && self.lots.iter().all(|lot| lot.groups[other.group] || !lot.groups[ware.group])
            };
            if !kept.iter().any(beats) {
                kept.push(ware);
            }
        }
        kept
    }
}

impl Shopper<'_> {
    /// Whether a basket that costs this much and leaves this need could still be the best.
    fn may_pay(&self, cost: Price, need: Room) -> bool {
        let lacking = (0..4).filter(|at| need.0[*at] > 0);
        let rest =
            lacking.map(|at| need.0[at] as f64 * self.rates[at]).fold(need.worth() * self.overall_rate, f64::max);
        cost <= self.errand.limit
            && f64::from(cost) + rest <= f64::from(self.errand.limit + Price::LEAST)
            && (self.largest * (MAX_PURCHASES - self.basket.len())).holds(need)
    }

    /// Tries the basket as it is, and then with more of the wares from `first` on.
    fn extend(&mut self, mut first: usize, cost: Price, need: Room) {
        let mut homeless = None;
        if need.is_none() && !(self.errand.must_buy && self.basket.is_empty()) {
            homeless = self.try_basket();
            if homeless.is_none() {
                (self.best, self.errand.limit) = (Some(self.basket.clone()), cost - Price::LEAST);
                return;
            }
            first = 0;
        }
        if self.basket.len() == MAX_PURCHASES {
            return;
        }
        for at in first..self.wares.len() {
            let Ware { group, bin, price, stock } = self.wares[at];
            let is_in_stock = self.basket.iter().filter(|held| **held == at).count() < stock as usize;
            self.effort += 8;
            if self.effort > self.errand.max_effort {
                return;
            }
            self.basket.push(at);
            let helps = homeless.is_none_or(|lot| self.errand.lots[lot].groups[group]);
            if is_in_stock && helps && self.may_pay(cost + price, need - bin.free) {
                self.extend(at, cost + price, need - bin.free);
            }
            self.basket.pop();
        }
    }

    /// Returns a lot of which a pod finds no place, unless some order works.
    fn try_basket(&mut self) -> Option<usize> {
        let (lots, mut orders) = (self.errand.lots, std::mem::take(&mut self.orders));
        for yardstick in Yardstick::ALL.into_iter().take(if orders.is_empty() { usize::MAX } else { 0 }) {
            let mut order = Vec::from_iter(0..lots.len());
            order.sort_by_key(|at| yardstick.rank(lots[*at].size));
            orders.extend((!orders.contains(&order)).then_some(order));
        }
        let homeless = orders.iter().try_fold(None, |first, order| Some(first.or(Some(self.try_order(order)?))));
        self.orders = orders;
        homeless.flatten()
    }

    /// Plays the scheduler.
    fn try_order(&mut self, order: &[usize]) -> Option<usize> {
        let existing = self.errand.bins.len();
        self.errand.bins.extend(self.basket.iter().map(|at| self.wares[*at].bin));
        let homeless = order.iter().copied().find(|lot| !self.place_lot(*lot, existing));
        let Errand { lots, bins, .. } = &mut self.errand;
        self.placed.drain(..).for_each(|(lot, at)| bins[at].free = bins[at].free + lots[lot].size);
        bins.truncate(existing);
        homeless
    }

    fn place_lot(&mut self, index: usize, existing: usize) -> bool {
        let Errand { lots, bins, .. } = &mut self.errand;
        let lot = lots[index];
        let new = self.basket.iter().zip(existing..).filter(|(ware, _)| lot.groups[self.wares[**ware].group]);
        let candidates = lot.takers.iter().copied().chain(new.map(|(_, at)| at));
        for _ in 0..lot.count {
            self.effort += (lot.takers.len() + self.basket.len()) as u64;
            let is_taken = |at: usize| {
                lot.solitary.is_some()
                    && self.placed.iter().any(|held| held.1 == at && lots[held.0].solitary == lot.solitary)
            };
            let open = candidates.clone().filter(|at| bins[*at].free.holds(lot.size) && !is_taken(*at));
            let appeals = open.map(|at| (at, bins[at].appeal(lot.size)));
            let Some((best, _)) = appeals.min_by(|a, b| b.1.total_cmp(&a.1)) else { return false };
            bins[best].free = bins[best].free - lot.size;
            self.placed.push((index, best));
        }
        true
    }
}
