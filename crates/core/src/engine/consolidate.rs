//! Searches for moves, and begins those whose time has come.

use std::collections::BTreeMap;

use super::Engine;
use crate::model::{Aim, GroupId, Move, Swap, Timestamp};
use crate::notice::Notice;
use crate::plan::moves::{self, Scene, Table};
use crate::plan::{Census, Order, Promises, Situation};
use crate::reason::{GrowCause, Keep};
use crate::settings::{MinSaving, Mode};

/// Finding room for more pods of unneeded nodes than this would make a scan slow, so scale-down goes first.
const MAX_UNNEEDED_PODS: usize = 5000;
/// How many moves whose time has come are held against the cluster in one scan.
const MAX_TRIES: usize = 20;

impl Engine {
    pub(super) fn consolidate(&mut self, census: &Census, promised: &Promises) {
        if !self.may_consolidate(census) {
            self.prospects = Default::default();
            return moves::run_timers(&self.prospects, &mut self.fleet);
        }
        // An order that this plan has made leaves only when the step ends.
        let is_ordering = self.resizer.has_just_ordered(self.out.now);
        if is_ordering || !self.fleet.moves.underway.is_empty() || self.scale_down_goes_first() {
            return;
        }
        let underway = self.removals.underway(self.out.now);
        let situation = Situation { now: self.out.now, settings: &self.settings, underway: &underway };
        let scene = Scene { fleet: &self.fleet, census, promised, situation };
        if self.prospects.is_due(&self.cluster, scene) {
            self.prospects.advance(&mut self.cluster, scene);
            moves::run_timers(&self.prospects, &mut self.fleet);
        }
        let is_ripe = |swap: &&Swap| moves::delay(swap, &self.fleet, situation).is_none();
        let ripe = Vec::from_iter(self.prospects.ranked().filter(is_ripe).take(MAX_TRIES).cloned());
        if self.settings.mode == Mode::Advisory {
            let shown = self.prospects.shortlist.iter().filter(is_ripe);
            return shown.for_each(|swap| self.out.remind(Notice::WouldMove(swap.clone())));
        }
        let slots = self.settings.shrink.max_drains.saturating_sub(underway.draining) as usize;
        if !ripe.is_empty() && slots > 0 {
            let chosen = self.choose(&ripe, slots, census, promised);
            self.begin_moves(chosen, census, promised);
        }
    }

    fn may_consolidate(&mut self, census: &Census) -> bool {
        let settings = &self.settings;
        if !settings.moves.enabled || !settings.shrink.enabled {
            return false;
        }
        for (id, why) in census.groups.iter().filter_map(|(id, entry)| Some((id, entry.price?.err()?))) {
            self.out.remind(Notice::GroupUnpriced { group: id.clone(), why });
        }
        if matches!(settings.moves.min_saving, MinSaving::Hourly(_)) && !census.prices_are_money {
            self.out.remind(Notice::SavingNeedsPrices);
            return false;
        }
        let has_ledger = self.would_keep_ledger();
        if !has_ledger {
            let what = "is not kept, so no node is replaced with a cheaper one: a restart would lose the move";
            self.out.remind(Notice::LedgerTrouble(what.into()));
        }
        has_ledger
    }

    fn scale_down_goes_first(&self) -> bool {
        let hosts = self.outlook.unneeded.iter().filter_map(|leaver| self.cluster.find(leaver.node.as_ref()?));
        !self.settings.moves.searches_at_once
            && hosts.map(|(_, host)| host.pods.len()).sum::<usize>() > MAX_UNNEEDED_PODS
    }

    /// The best of the moves that still hold, and hold together.
    fn choose(&mut self, ripe: &[Swap], slots: usize, census: &Census, promised: &Promises) -> Vec<Swap> {
        let (now, underway) = (self.out.now, self.removals.underway(self.out.now));
        let situation = Situation { now, settings: &self.settings, underway: &underway };
        let (demand, mut record) = (moves::demand(&self.cluster), self.fleet.moves.clone());
        let mut table = Table::new(&mut self.cluster, Scene { fleet: &self.fleet, census, promised, situation });
        let (cost, mut chosen) = (table.cost(), Vec::new());
        let rest_until = record.review(&demand, cost, census.counts.registered(), now);
        for swap in ripe {
            if chosen.len() < slots && rest_until.is_none() {
                chosen.extend(table.take(swap));
                self.prospects.forget(swap);
            }
        }
        drop(table);
        let saving = chosen.iter().map(|swap| swap.bill.saving()).sum();
        record.streak.aim = (!chosen.is_empty()).then(|| Aim { cost: cost - saving, demand });
        (self.fleet.moves, self.outlook.moves_rest_until) = (record, rest_until);
        rest_until.inspect(|_| self.out.remind(Notice::MovesRest));
        chosen
    }

    /// The ledger takes in a move together with the first of its orders.
    fn begin_moves(&mut self, chosen: Vec<Swap>, census: &Census, promised: &Promises) {
        if chosen.is_empty() {
            return;
        }
        let (now, mut orders) = (self.out.now, BTreeMap::<GroupId, u32>::new());
        for swap in chosen {
            let members = swap.purchases.keys().filter_map(|id| census.groups.get(id)).flat_map(|entry| &entry.nodes);
            let births = members.filter_map(|(slot, _)| self.cluster.host(*slot)).map(|host| host.node.created);
            let born_after = births.max().unwrap_or(Timestamp(0));
            swap.purchases.iter().for_each(|(id, count)| *orders.entry(id.clone()).or_default() += count);
            self.out.tell(Notice::MoveBegan(swap.clone()));
            self.fleet.moves.underway.push(Move::new(swap, born_after, now));
        }
        // Once an order is made, this census no longer shows what is on its way.
        self.follow_moves_that_buy_nothing(census, promised);
        for (id, count) in orders {
            let Some(group) = self.fleet.groups.get(&id) else { continue };
            let order =
                Order { change: group.change(group.size(), group.size() + count), cause: Some(GrowCause::Move) };
            self.resizer.order(order, Vec::new(), &mut self.fleet, now);
        }
        self.prospects.shortlist.clear();
        self.ledger.enter();
    }

    /// Why a move that the search has found has not begun.
    pub(super) fn move_delay(&self, swap: &Swap, situation: Situation) -> Option<Keep> {
        let is_resting = self.outlook.moves_rest_until.is_some_and(|until| self.out.now < until);
        moves::delay(swap, &self.fleet, situation).or(is_resting.then_some(Keep::MovesRest))
    }
}
