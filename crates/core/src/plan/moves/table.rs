//! Everything that moves are tried against: the cluster as it will be, the groups with their prices, and the limits.

mod offers;
mod together;

use std::sync::Arc;

use hashbrown::HashSet;

pub(super) use self::offers::Profile;
use super::apart::Separations;
use super::bin_packing::InStock;
use super::board::{Board, RULES_EFFORT, fence};
use super::terms::{Scene, Tenants, Terms, takes_part};
use super::zones::Zones;
use crate::model::{Bill, Cluster, Node, NodeRef, Placed, Pod, Price, Swap};
use crate::plan::census::NodeState;
use crate::plan::devices::gpus_of;
use crate::plan::market::Market;
use crate::plan::prices::notional;
use crate::plan::ranking::Ranking;
use crate::plan::reservations::{Keeper, Shortfall};
use crate::plan::{Situation, closed_window};
use crate::reason::{BudgetHold, CalledOff, Cause, Keep};
use crate::settings::Expander;

pub(crate) struct Table<'a> {
    pub(super) board: Board<'a>,
    scene: Scene<'a>,
    market: Market<'a>,
    terms: Terms<'a>,
    zones: Zones,
    /// For each group, its priority if growth goes by that first.
    ranks: Vec<Option<i64>>,
    in_stock: Vec<InStock>,
    /// How many planned nodes have been opened.
    built: usize,
    keeper: Option<Keeper>,
    /// The reserved room that the last rehearsal would have cost.
    shortfall: Option<Shortfall>,
}

impl<'a> Table<'a> {
    /// Nodes that are leaving, and those that scale-down is about to take, count as gone.
    pub fn new(cluster: &'a mut Cluster, scene: Scene<'a>) -> Self {
        let Scene { fleet, census, situation, .. } = scene;
        let mut market = Market::new(cluster, fleet, census, situation);
        market.bar_unproved(fleet);
        let goes_by_priority = situation.settings.grow.expanders.first() == Some(&Expander::Priority);
        let rules = cluster.objects().priority_rules().filter(|_| goes_by_priority);
        let ranking = rules.map(|(key, rules)| Ranking::new(key, rules, &market));
        let ranks = (0..market.offerings.len()).map(|at| ranking.as_ref()?.of(at)).collect();

        let unneeded: HashSet<_> = fleet.groups.values().flat_map(|group| group.memory.idle.keys()).collect();
        let is_idle = |node: &NodeRef| unneeded.contains(&node.uid) && fleet.replacements.move_of(&node.uid).is_none();
        let hosts = cluster.hosts().filter(|_| !unneeded.is_empty());
        let idle = Vec::from_iter(hosts.map(|(_, host)| host.node.reference()).filter(is_idle));
        let terms = Terms::new(cluster, &idle, scene);
        let mut board = Board::new(cluster, situation.underway, &idle, |_| true);
        let keeper = Keeper::new(&mut board.world, situation.underway);
        let staying = |nodes: &[_]| nodes.iter().filter(|(slot, _)| board.world.host(*slot).is_some()).count() as i64;
        let sizes = Vec::from_iter(market.offerings.iter().map(|it| staying(it.nodes) + i64::from(it.census.awaited)));
        for (at, size) in sizes.iter().enumerate() {
            market.coverage.count(at, size - i64::from(market.offerings[at].size()));
        }
        market.offer_prepaid();
        let zones = Zones::new(&market, sizes, &situation.settings.grow);
        let mut table =
            Self { board, scene, market, terms, zones, ranks, in_stock: Vec::new(), built: 0, keeper, shortfall: None };
        table.in_stock = table.list_stock();
        table
    }

    /// From now on, a window that is closed or a slot that is taken rules no move out.
    pub(super) fn look_ahead(&mut self) {
        self.terms.look_ahead();
    }

    /// What the priced nodes that stay, and those on their way, cost beyond what commitments pay.
    pub fn cost(&self) -> Price {
        let cost = |at: usize| {
            let (offering, awaited) = (&self.market.offerings[at], self.market.offerings[at].census.awaited);
            let staying = offering.nodes.iter().filter_map(|(slot, _)| self.board.world.host(*slot));
            Some(staying.filter_map(|host| self.price_of(&host.node, at)).sum::<Price>() + offering.price? * awaited)
        };
        (0..self.market.offerings.len()).filter_map(cost).sum::<Price>() - self.market.coverage.paid()
    }

    /// The nodes that have a price and are ready, those that waste the most first.
    pub(super) fn by_waste(&self) -> Vec<Placed> {
        let mut nodes = Vec::new();
        for (at, offering) in self.market.offerings.iter().enumerate() {
            let Some(price) = self.price(at) else { continue };
            let ready = offering.nodes.iter().filter(|(_, state)| *state == NodeState::Ready);
            for host in ready.filter_map(|(slot, _)| self.board.world.host(*slot)) {
                let waste = f64::from(price) * super::room::Bin::of(host, &self.board.world).slack();
                nodes.push((waste, Placed { group: offering.group_id.clone(), node: host.node.reference() }));
            }
        }
        nodes.sort_by(|a, b| b.0.total_cmp(&a.0).then_with(|| a.1.node.name.cmp(&b.1.node.name)));
        nodes.into_iter().map(|(_, node)| node).collect()
    }

    fn price(&self, group: usize) -> Option<Price> {
        self.market.offerings[group].asking_price()
    }

    /// What a move really changes. `full` is what the nodes that go would cost with no commitment.
    fn bill(&self, (full, leaving): (Price, &[usize]), purchase: &[usize]) -> Bill {
        let (Market { offerings, coverage, .. }, is_money) = (&self.market, self.scene.census.prices_are_money);
        let (without, with) = (coverage.gain(&[], leaving), coverage.gain(purchase, leaving));
        let bought: Price = purchase.iter().filter_map(|at| offerings[*at].price).sum();
        Bill { before: full + without, after: bought - (with - without), is_money }
    }

    fn saves_enough(&self, Bill { before, after, is_money }: Bill) -> bool {
        after <= self.scene.situation.settings.moves.min_saving.allows(before, is_money)
    }

    /// A node from an earlier definition of its group has another size than the group's next one.
    fn price_of(&self, node: &Node, group: usize) -> Option<Price> {
        let offering = &self.market.offerings[group];
        let (price, next) = (offering.price?, offering.blueprint.as_ref());
        let is_alike = next.is_none_or(|it| it.0.node.capacity.cpu_millis == node.capacity.cpu_millis);
        if self.scene.census.prices_are_money || is_alike {
            Some(price)
        } else {
            notional(&node.capacity, gpus_of(&node.allocatable, node.published_accelerators))
        }
    }

    /// How many nodes a move may buy from the group.
    fn stock(&self, group: usize) -> u32 {
        let offering = &self.market.offerings[group];
        let memory = &offering.group.memory;
        // Capacity that was given up is still asked for, and would all come at once when the group has stock again.
        let is_owed = offering.group.launches.count(|it| it.is_awaited() || it.is_given_up()) > 0;
        let is_still = offering.group.resize.is_none() && !is_owed && offering.census.counts.starting == 0;
        // What was bought for a move that is called off must be free to go again.
        let Situation { now, settings, .. } = self.scene.situation;
        let bar = closed_window(settings, offering.group, Cause::UnusedSpare, now);
        let is_kept = matches!(bar, Some(Keep::Budget(_, BudgetHold::Forbidden)));
        let can_undo = memory.pause.is_none() && memory.halt.is_none() && !offering.all_or_nothing && !is_kept;
        let is_rolling = offering.group.current().is_none_or(|reading| reading.rollout.is_some());
        let is_resting = memory.move_rest.as_ref().is_some_and(|rest| now < rest.until);
        let is_open = takes_part(offering.group, settings)
            && is_still
            && can_undo
            && !is_rolling
            && !is_resting
            && self.price(group).is_some();
        self.market.headroom(group).ok().filter(|_| is_open).map_or(0, |(_, room)| room)
    }

    /// Holds a move against the cluster as it is now, and counts it against those that follow.
    pub fn take(&mut self, swap: &Swap) -> Option<Swap> {
        let leaving = swap.leavers.iter().map(|it| self.market.position(&it.group)).collect::<Option<Vec<_>>>()?;
        let purchase = self.purchase_of(swap)?;
        // Earlier moves may have used up a commitment, or left one with room to spare.
        let price = |(leaver, at): (&Placed, &usize)| self.price_of(&self.board.world.find(&leaver.node)?.1.node, *at);
        let full = swap.leavers.iter().zip(&leaving).map(price).sum::<Option<Price>>()?;
        let bill = self.bill((full, &leaving), &purchase);
        let is_allowed = (swap.is_return || self.saves_enough(bill)) && self.zones.allow(&leaving, &purchase);
        let evictions = is_allowed.then(|| self.vacate(&swap.leavers, &purchase).ok())??;
        self.zones.apply(&leaving, &purchase);
        leaving.iter().for_each(|at| self.market.coverage.count(*at, -1));
        Some(Swap { evictions, bill, ..swap.clone() })
    }

    /// The group of each node that the move buys.
    fn purchase_of(&self, swap: &Swap) -> Option<Vec<usize>> {
        let ids = swap.purchases.iter().flat_map(|(id, count)| std::iter::repeat_n(id, *count as usize));
        ids.map(|id| self.market.position(id)).collect()
    }

    /// Judges a move whose new nodes have come.
    pub fn confirm(&mut self, swap: &Swap) -> Result<(), CalledOff> {
        self.vacate(&swap.leavers, &[]).map(drop)
    }

    /// Returns the number of evictions, or changes nothing.
    fn vacate(&mut self, leavers: &[Placed], purchase: &[usize]) -> Result<u32, CalledOff> {
        let tenants = leavers.iter().map(|leaver| self.terms.tenants(&self.board.world, leaver));
        let tenants: Vec<_> = tenants.collect::<Result<_, _>>()?;
        let stakes = leavers.iter().zip(tenants.iter().map(|it| it.stake));
        let left = self.terms.without(&self.board.world, stakes);
        let left = left.map_err(|(node, keep)| CalledOff::needed(&node.name, keep))?;
        self.rehearse(&Vec::from_iter(leavers.iter().zip(&tenants)), purchase, true)?;
        self.terms.settle_for(left);
        Ok(tenants.iter().map(|it| it.evictions).sum())
    }

    /// Buys the purchase and drains the nodes, on trial. That is undone unless it works and is to be `kept`.
    fn rehearse(&mut self, leavers: &[(&Placed, &Tenants)], purchase: &[usize], kept: bool) -> Result<(), CalledOff> {
        let (checkpoint, opened, mut bought) = (self.board.world.checkpoint(), self.board.opened.len(), 0);
        let mut play = || {
            for group in purchase {
                let blueprint = self.market.headroom(*group).ok().filter(|_| self.stock(*group) > 0);
                let sold_out = || CalledOff::NotDelivered(self.market.offerings[*group].group_id.clone());
                let host = blueprint.ok_or_else(sold_out)?.0.build(self.built);
                self.board.open(host);
                self.market.buy(*group);
                (self.built, bought) = (self.built + 1, bought + 1);
            }
            let pods = Vec::from_iter(leavers.iter().flat_map(|(_, tenants)| &tenants.pods).cloned());
            self.drain(leavers, &pods).map_err(|keep| {
                let (Keep::NoRoom(pod) | Keep::Gathers(pod) | Keep::Blocked(pod, _)) = &keep else {
                    return CalledOff::needed(
                        &leavers.first().map(|(it, _)| it.node.name.clone()).unwrap_or_default(),
                        keep,
                    );
                };
                let found = leavers.iter().find(|(_, tenants)| tenants.pods.iter().any(|it| it.key == *pod));
                CalledOff::needed(&found.map(|(it, _)| it.node.name.clone()).unwrap_or_default(), keep)
            })
        };
        let verdict = play();
        if verdict.is_err() || !kept {
            self.board.world.roll_back(checkpoint);
            self.board.opened.truncate(opened);
            purchase[..bought].iter().for_each(|group| self.market.take_back(*group));
        }
        verdict
    }

    /// Fences the nodes, and places their pods.
    fn drain(&mut self, leavers: &[(&Placed, &Tenants)], pods: &[Arc<Pod>]) -> Result<(), Keep> {
        self.terms.together(&self.board.world, pods).map_or(Ok(()), Err)?;
        let heeded = if self.scene.situation.settings.moves.ignores_preferences { &[] } else { pods };
        let separations = Separations::of(heeded, &self.board.world);
        leavers.iter().for_each(|(leaver, _)| fence(&mut self.board.world, &leaver.node));
        self.board.seat_somehow(pods).map_err(Keep::NoRoom)?;
        separations.broken_in(&self.board.world).cloned().map(Keep::Gathers).map_or(Ok(()), Err)?;
        self.keep_reserved_room(pods)
    }

    fn keep_reserved_room(&mut self, evicted: &[Arc<Pod>]) -> Result<(), Keep> {
        let Some(keeper) = &mut self.keeper else { return Ok(()) };
        self.shortfall = keeper.check(&mut self.board.world, evicted).err();
        self.board.effort += std::mem::take(&mut keeper.effort) * RULES_EFFORT;
        self.shortfall.as_ref().map_or(Ok(()), |it| Err(Keep::Reserved(it.source.clone())))
    }
}
