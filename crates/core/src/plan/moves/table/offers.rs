//! The best that can be done for one set of nodes.

use std::collections::BTreeMap;
use std::iter::empty;
use std::sync::Arc;

use super::Table;
use crate::fit::{Eligibility, Search, suits, uses_devices};
use crate::model::{Bill, Placed, Pod, Price, Swap, marks};
use crate::plan::moves::bin_packing::{InStock, PodBatch, Problem};
use crate::plan::moves::board::{BREADTH, Board, RULES_EFFORT, are_alike, fence};
use crate::plan::moves::room::{Bin, Room};
use crate::plan::moves::terms::Tenants;
use crate::plan::storage::Stake;
use crate::plan::template::Blueprint;

/// Hard spread can rule out every node that exists. Without a limit, each such pod would ask the whole cluster.
const ASKED_PER_TAKER: usize = 6;
/// What it costs to weigh one offering for a purchase, in comparisons of sizes.
const STOCK_EFFORT: u64 = 8;

/// How often a purchase is made larger, for the reserved room that it would cost.
const TRIES_FOR_RESERVED_ROOM: usize = 3;

/// A node that may go, and where each kind of pod on it could run if it did.
pub(in crate::plan::moves) struct Profile {
    leaver: Placed,
    group: usize,
    price: Price,
    /// Its place on the board.
    bin: usize,
    tenants: Tenants,
    batches: Vec<PodBatch>,
}

/// Which purchases are looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aim {
    Cheapest,
    /// The cheapest that buys something in the leavers' zones, for when spread or balance rule out the very cheapest.
    SameZones,
    /// The cheapest from the groups of this priority, at any price.
    Rank(i64),
}

impl Table<'_> {
    pub(in crate::plan::moves) fn profile(&mut self, leaver: &Placed) -> Option<Profile> {
        let (group, (slot, host)) = (self.market.position(&leaver.group)?, self.board.world.find(&leaver.node)?);
        self.board.effort += host.pods.len() as u64 * RULES_EFFORT;
        let (price, tenants) = (self.price_of(&host.node, group)?, self.terms.tenants(&self.board.world, leaver).ok()?);
        let bin = self.board.hosts.place_of(slot)?;
        let checkpoint = self.board.world.checkpoint();
        fence(&mut self.board.world, &leaver.node);
        let wanted = BREADTH.max(tenants.pods.len());
        let batches =
            tenants.pods.chunk_by(are_alike).map(|alike| self.batch(&alike[0], alike.len(), wanted)).collect();
        self.board.world.roll_back(checkpoint);
        Some(Profile { leaver: leaver.clone(), group, price, bin, tenants, batches })
    }

    fn batch(&mut self, pod: &Arc<Pod>, count: usize, wanted: usize) -> PodBatch {
        let (Board { world, hosts, effort, .. }, needs) = (&mut self.board, &pod.needs);
        // Most pods need no more than a node of their kind. Others' rules against them come out in the rehearsal.
        let is_plain = pod.claims.is_empty()
            && !uses_devices(needs, world)
            && needs.host_ports.is_empty()
            && needs.spread.is_empty()
            && needs.affinity.is_empty()
            && needs.anti_affinity.is_empty();
        let mut search = (!is_plain).then(|| Search::new(world, pod, empty()));
        let (size, mut asked) = (Room::asked_by(pod, world), 0);
        let eligibility =
            search.as_ref().map_or_else(|| Eligibility::of_plain(needs, world), |it| it.eligibility().clone());
        let takes = |slot| match &search {
            Some(search) => search.takes(world, slot),
            None => world.host(slot).is_some() && eligibility.nodes.has(slot, world),
        };
        let candidates = hosts.candidates((&eligibility, size), 0, world, effort);
        let candidates = candidates.take(wanted * ASKED_PER_TAKER).inspect(|_| asked += 1);
        let takers = Vec::from_iter(candidates.filter(|(_, slot)| takes(*slot)).map(|(at, _)| at).take(wanted));
        let mut groups = vec![false; self.market.offerings.len()];
        for InStock { group, .. } in self.in_stock.iter().filter(|offering| offering.bin.free.holds(size)) {
            let Some(Blueprint(host)) = &self.market.offerings[*group].blueprint else { continue };
            groups[*group] = match &mut search {
                Some(search) => search.would_take(world, host).is_ok(),
                None => suits(needs, &host.node).is_ok() && host.free.shortage(&needs.requests).is_none(),
            };
        }
        let each = if is_plain { 1 } else { RULES_EFFORT };
        *effort += (asked + self.in_stock.len() as u64 + 4) * each;
        let mut terms = pod.needs.anti_affinity.iter().filter(|term| term.topology_key == marks::HOSTNAME_LABEL);
        // The labels that rules read say nothing of which pods want the same port.
        let solitary = match needs.host_ports.is_empty() {
            true => terms.any(|it| it.selector.matches(&pod.identity.labels)).then(|| pod.scheduling_identity()),
            false => Some(&pod.identity),
        };
        PodBatch { size, count, solitary: solitary.cloned(), takers, groups }
    }

    /// The cheapest move of these nodes that saves enough, if it has more merit than `to_beat`.
    pub(in crate::plan::moves) fn cheaper(&mut self, set: &[&Profile], to_beat: f64, effort: u64) -> Option<Swap> {
        // Copies can take an hour to leave a node, for which the others would stay fenced.
        if set.len() > 1 && set.iter().any(|it| it.tenants.stake != Stake::Nothing) {
            return None;
        }
        let (before, settings) = (self.bill_of(set, &[]).before, &self.scene.situation.settings.moves);
        let evictions: u32 = set.iter().map(|it| it.tenants.evictions).sum();
        let rival = Price::from(to_beat * f64::from(evictions.max(1))) + Price::LEAST;
        let limit = settings.min_saving.allows(before, self.scene.census.prices_are_money).min(before - rival);
        let purchase = (limit >= Price::ZERO).then(|| self.shop(set, &[], Aim::Cheapest, limit, effort))??;
        self.terms.without(&self.board.world, set.iter().map(|it| (&it.leaver, it.tenants.stake))).ok()?;
        let prove = |table: &mut Self, purchase: &[usize]| {
            table.shortfall = None;
            (table.bill_of(set, purchase).after <= limit).then(|| table.prove(set, purchase))?
        };
        let (mut swap, mut reserved) = (prove(self, &purchase), Vec::new());
        while let Some(shortfall) = self.shortfall.take().filter(|_| reserved.len() < TRIES_FOR_RESERVED_ROOM) {
            reserved.push(self.batch(&shortfall.pod, shortfall.count, 0));
            swap = self.shop(set, &reserved, Aim::Cheapest, limit, effort).and_then(|purchase| prove(self, &purchase));
        }
        swap.or_else(|| {
            let purchase = self.shop(set, &reserved, Aim::SameZones, limit, effort)?;
            prove(self, &purchase)
        })
    }

    /// A move of the node to the highest priority above its own that can take its pods.
    pub(in crate::plan::moves) fn preferred(&mut self, node: &Profile, effort: u64) -> Option<Swap> {
        let mut ranks =
            Vec::from_iter(self.ranks.iter().flatten().copied().filter(|it| Some(*it) > self.ranks[node.group]));
        ranks.sort_by_key(|rank| std::cmp::Reverse(*rank));
        ranks.dedup();
        ranks.first()?;
        self.terms.without(&self.board.world, [(&node.leaver, node.tenants.stake)].into_iter()).ok()?;
        ranks.into_iter().find_map(|rank| {
            let purchase = self.shop(&[node], &[], Aim::Rank(rank), Price::ANY, effort)?;
            Some(Swap { is_return: true, ..self.prove(&[node], &purchase)? })
        })
    }

    fn shop(
        &mut self,
        set: &[&Profile],
        reserved: &[PodBatch],
        aim: Aim,
        limit: Price,
        max_effort: u64,
    ) -> Option<Vec<usize>> {
        let leaving = Vec::from_iter(set.iter().map(|it| it.group));
        let highest = leaving.iter().map(|at| self.ranks[*at]).max().flatten();
        let heaviest = leaving.iter().map(|at| self.market.offerings[*at].weight()).max();
        // Pods can be repacked only onto a new node, so several nodes may be replaced in part from their own groups.
        let is_wanted = |at: &usize| match aim {
            _ if leaving == [*at] || self.ranks[*at] < highest => false,
            _ if Some(self.market.offerings[*at].weight()) < heaviest => false,
            Aim::Cheapest => true,
            Aim::SameZones => self.zones.is_among(*at, &leaving),
            Aim::Rank(rank) => self.ranks[*at] == Some(rank),
        };
        let affordable = &self.in_stock[..self.in_stock.partition_point(|offering| offering.price <= limit)];
        let mut offerings = Vec::with_capacity(affordable.len());
        for alike in affordable.chunk_by(|a, b| a.price == b.price) {
            for is_near in [true, false] {
                let is_next =
                    |it: &&InStock| self.zones.is_among(it.group, &leaving) == is_near && is_wanted(&it.group);
                offerings.extend(alike.iter().filter(is_next).copied());
            }
        }
        self.board.effort += affordable.len() as u64 * STOCK_EFFORT;
        let batches = Vec::from_iter(set.iter().flat_map(|it| &it.batches).chain(reserved));
        let (bins, must_buy) = (&mut self.board.hosts.bins, aim != Aim::Cheapest);
        let rooms = Vec::from_iter(set.iter().map(|it| std::mem::replace(&mut bins[it.bin].free, Room([-1; 4]))));
        let problem = Problem { batches: &batches, bins, limit, must_buy, max_effort };
        let purchase = problem.run(offerings.iter().copied(), &mut self.board.effort);
        set.iter().zip(rooms).for_each(|(it, room)| self.board.hosts.bins[it.bin].free = room);
        let mut purchase = purchase?;
        let serves = |at: usize, like: usize| {
            let is_on_sale =
                offerings.iter().any(|offering| offering.group == at && Some(offering.price) <= self.price(like));
            is_on_sale && batches.iter().all(|batch| batch.groups[at] || !batch.groups[like])
        };
        self.zones.level(&leaving, &mut purchase, serves);
        Some(purchase)
    }

    /// The move, if it holds under the rules that sizes do not show.
    fn prove(&mut self, set: &[&Profile], purchase: &[usize]) -> Option<Swap> {
        self.zones.allow(&Vec::from_iter(set.iter().map(|it| it.group)), purchase).then_some(())?;
        self.rehearse(&Vec::from_iter(set.iter().map(|it| (&it.leaver, &it.tenants))), purchase, false).ok()?;
        let mut purchases = BTreeMap::new();
        purchase.iter().for_each(|at| *purchases.entry(self.market.offerings[*at].group_id.clone()).or_default() += 1);
        let bill = self.bill_of(set, purchase);
        let (leavers, evictions) = (set.iter().map(|it| it.leaver.clone()), set.iter().map(|it| it.tenants.evictions));
        Some(Swap { leavers: leavers.collect(), purchases, bill, evictions: evictions.sum(), is_return: false })
    }

    fn bill_of(&self, set: &[&Profile], purchase: &[usize]) -> Bill {
        self.bill((set.iter().map(|it| it.price).sum(), &Vec::from_iter(set.iter().map(|it| it.group))), purchase)
    }

    /// What is on sale, the cheapest first.
    pub(super) fn list_stock(&self) -> Vec<InStock> {
        let offering = |group: usize| {
            let (bin, stock) = (Bin::of(&self.market.headroom(group).ok()?.0.0, &self.board.world), self.stock(group));
            (stock > 0).then_some(InStock { group, bin, price: self.price(group)?, stock })
        };
        let mut stock = Vec::from_iter((0..self.market.offerings.len()).filter_map(offering));
        stock.sort_by_key(|offering| offering.price);
        stock
    }
}
