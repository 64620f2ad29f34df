//! Places pods on existing, arriving and new nodes, and chooses the group of each new one.

mod domains;
mod reserving;
mod revision;
mod sizes;
mod trial;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;

pub(super) use self::reserving::{Buying, Placing};
pub(super) use self::trial::{MOST_MARKUP, Nodes};
use super::demand::{AlikePods, Shunned};
use super::estimate::{Estimate, estimate};
use super::expander::Chooser;
use super::market::Market;
use super::results::Expected;
use super::template::Blueprint;
use super::trickle::Forecast;
use super::{Hints, Order, Promises, Situation};
use crate::fit::{Search, suits};
use crate::model::{GroupId, Host, MAX_LAUNCHES, Pod, Rooms, Size, Slot, Timestamp, WhatIf};
use crate::notice::Notice;
use crate::reason::Skip;

/// Each reason with the number of groups that it rules out.
pub(crate) type Refusals = Vec<(Skip, u32)>;

/// A node that does not serve pods yet.
#[derive(Clone, Copy)]
struct Planned {
    /// Its place in the market.
    offering: usize,
    /// This plan adds it. Otherwise it is arriving.
    is_new: bool,
}

pub(super) struct Packer<'a> {
    world: WhatIf<'a>,
    market: Market<'a>,
    chooser: Chooser<'a>,
    situation: Situation<'a>,
    rooms: Rooms,
    /// Existing nodes come before it, and planned ones from it on.
    first_planned: Slot,
    planned: BTreeMap<Slot, Planned>,
    /// The arriving nodes of each offering.
    arriving: Vec<Range<Slot>>,
    placements: Vec<(Arc<Pod>, Slot)>,
    /// For each group that has been chosen, the groups to keep level with it, itself included.
    peers: HashMap<usize, Vec<usize>>,
    /// The offerings of the one size that is tried first, if any is.
    favoured: Vec<usize>,
    /// Some pods spread over zones or the like, and need room in each of them.
    keeps_level: bool,
}

impl<'a> Packer<'a> {
    /// Adds the arriving nodes. Those that have registered are replaced by what they will be.
    pub fn new(mut world: WhatIf<'a>, market: Market<'a>, chooser: Chooser<'a>, situation: Situation<'a>) -> Self {
        let (mut planned, first_planned) = (BTreeMap::new(), world.next_slot());
        let mut ranges = vec![first_planned..first_planned; market.offerings.len()];
        for (at, offering) in market.offerings.iter().enumerate() {
            let Some(blueprint) = &offering.blueprint else { continue };
            let arriving = Planned { offering: at, is_new: false };
            ranges[at].start = world.next_slot();
            for slot in offering.starting() {
                let Some(started) = world.host(slot).map(|host| blueprint.complete(host, &world)) else { continue };
                world.hide(slot);
                planned.insert(world.open(started), arriving);
            }
            for _ in 0..offering.arriving {
                planned.insert(world.open(blueprint.build(planned.len())), arriving);
            }
            ranges[at].end = world.next_slot();
        }
        let (rooms, placements, peers) = (Rooms::new(&world), Vec::new(), HashMap::new());
        let (favoured, keeps_level) = Default::default();
        Self {
            world,
            market,
            chooser,
            situation,
            rooms,
            first_planned,
            planned,
            arriving: ranges,
            placements,
            peers,
            favoured,
            keeps_level,
        }
    }

    /// Adds these nodes before any pod is placed. Those that few of the pods could use come first, and so fill first.
    ///
    /// Offerings take turns, or large pods would fill one zone and leave no room there for those that spread.
    pub fn open_chosen(&mut self, nodes: &[usize], classes: &[AlikePods]) {
        let (mut nodes, mut seen) = (nodes.to_vec(), vec![0; self.market.offerings.len()]);
        nodes.sort_by_cached_key(|at| {
            let host = self.market.offerings[*at].blueprint.as_ref();
            let takers = host.map(|it| classes.iter().filter(|class| could_run(&class.sample, &it.0)).count());
            seen[*at] += 1;
            (takers, seen[*at])
        });
        self.open_first(&nodes);
    }

    /// Places what fits on existing and arriving nodes. Returns the groups whose new nodes might take the rest.
    pub fn use_what_there_is(&mut self, class: &mut AlikePods, hints: &Hints) -> Vec<usize> {
        let before = self.placements.len();
        let fits = self.place_without_buying(class, hints);
        class.on_arriving_nodes =
            self.placements[before..].iter().filter(|(_, slot)| *slot >= self.first_planned).count();
        fits
    }

    fn place_without_buying(&mut self, class: &mut AlikePods, hints: &Hints) -> Vec<usize> {
        class.despaired_of = self.despaired_of(class);
        if class.restraint.is_probe {
            class.pods.drain(..class.pods.len() - 1);
        }
        let (shunned, sample, used) = (class.shunned(), class.sample.clone(), class.hosts.len());
        self.follow_hints(class, hints);
        if class.pods.is_empty() {
            class.hosts[used..].iter().for_each(|slot| self.rooms.refresh(&self.world, *slot));
            return Vec::new();
        }
        let is_counted_on = |slot: &Slot| self.planned.get(slot).is_none_or(|it| it.is_counted_on(&shunned));
        let hosts = self.rooms.enough_for(Size::of(&sample, &self.world), None).filter(is_counted_on);
        let mut search = Search::new(&self.world, &class.sample, hosts);
        class.place(&mut search, &mut self.world, |pod, slot| self.placements.push((pod, slot)));
        if class.restraint.paused_until.is_some() {
            class.pods.clear();
        }
        let might_take = |at: &usize| {
            class.restraint.objection(*at).is_none()
                && self.market.headroom(*at).is_ok_and(|(blueprint, _)| {
                    search.would_take(&self.world, &blueprint.0).err().is_none_or(|misfit| misfit.may_lift())
                })
        };
        let fits = (0..self.market.offerings.len()).take_while(|_| !class.pods.is_empty()).filter(might_take).collect();
        drop(search);
        class.hosts[used..].iter().for_each(|slot| self.rooms.refresh(&self.world, *slot));
        untried_first(&self.market, fits, class.waiting_since)
    }

    /// Puts each pod on an existing node, or else in the group that the last plan had it in, until one fits in neither.
    ///
    /// Any other order could undo that packing, and buy more nodes for the same pods.
    fn follow_hints(&mut self, class: &mut AlikePods, hints: &Hints) {
        if class.pods.last().is_none_or(|pod| hints.group(pod).is_none()) {
            return;
        }
        let (shunned, sample) = (class.shunned(), class.sample.clone());
        let size = Size::of(&sample, &self.world);
        let existing = self.rooms.enough_before(size, self.first_planned);
        let (mut search, mut unseen) = (Search::new(&self.world, &sample, existing), HashMap::new());
        while let Some(pod) = class.pods.last() {
            let slot = search.place(&mut self.world, pod).or_else(|| {
                let offering = self.market.position(hints.group(pod)?)?;
                Planned { offering, is_new: false }.is_counted_on(&shunned).then_some(())?;
                let roomy = || self.rooms.enough_within(size, &self.arriving[offering]).peekable();
                search.place_among(&mut self.world, pod, unseen.entry(offering).or_insert_with(roomy))
            });
            let Some(slot) = slot else { return };
            self.placements.extend(class.note_placed(slot).map(|pod| (pod, slot)));
        }
    }

    /// The groups that have long failed the class, while one that has not, or did so earlier, could take it.
    ///
    /// Other pods may keep such a group buying, so that it always has a machine on its way that never comes.
    fn despaired_of(&self, class: &AlikePods) -> Vec<usize> {
        let (offerings, Situation { now, settings, .. }) = (&self.market.offerings, self.situation);
        let failed_at = |at: &usize| offerings[*at].failed_since(class.waiting_since);
        let patience =
            |at: &usize| self.market.offerings[*at].group.options(&settings.group_defaults).max_provision_time * 3;
        let has_long_failed = |at: &usize| failed_at(at).is_some() && now.since(class.waiting_since) > patience(at);
        let mut failing: Vec<usize> = (0..offerings.len()).filter(has_long_failed).collect();
        if !failing.is_empty() {
            let mut search = Search::new(&self.world, &class.sample, std::iter::empty());
            let willing = (0..offerings.len()).filter(|at| self.takes(class, &mut search, *at).is_ok());
            let longest_ago = willing.map(|at| failed_at(&at)).min();
            failing.retain(|at| longest_ago.is_some_and(|other| other < failed_at(at)));
        }
        failing
    }

    /// Sets aside the pods that were bought for already, while the scheduler is still filling the nodes that came.
    ///
    /// It packs in an order of its own, so only what it leaves over shows what is missing. Returns whether any wait.
    pub fn defer_to_scheduler(&self, classes: &mut [AlikePods], earlier: &Hints, hints: &mut Hints) -> bool {
        let mut keep_hint = |pod: &Pod| hints.carry_over(earlier, pod, self.situation.now);
        let with_room = self.placements.iter().filter(|(_, slot)| !self.planned.contains_key(slot));
        if with_room.filter(|(pod, _)| pod.node().is_none() && keep_hint(pod)).count() == 0 {
            return false;
        }
        let deferred = classes.iter_mut().map(|class| class.pods.extract_if(.., |pod| keep_hint(pod)).count());
        deferred.sum::<usize>() > 0
    }

    /// For each class, the groups to try, best first: those that upstream would pick in one loop after another.
    pub fn rank(&mut self, classes: &[AlikePods], fits: &[Vec<usize>], forecast: Forecast) -> Vec<Vec<usize>> {
        let mut left: Vec<i64> =
            classes.iter().map(|class| forecast.pods(class.pods.len(), class.on_arriving_nodes)).collect();
        let mut served: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (class, groups) in fits.iter().enumerate() {
            groups.iter().for_each(|at| served.entry(*at).or_default().push(class));
        }
        let mut preferences = vec![Vec::new(); classes.len()];
        // Offerings in different zones often have the same room for the same classes, and then share one estimate.
        let mut firsts = HashMap::new();
        let kinds = BTreeMap::from_iter(served.iter().map(|(at, served)| {
            let room = self
                .market
                .headroom(*at)
                .ok()
                .map(|(blueprint, room)| (&blueprint.0.free, blueprint.0.planned_devices(), room));
            (*at, *firsts.entry((room, served)).or_insert(*at))
        }));
        drop(firsts);
        let mut estimates: BTreeMap<usize, Estimate> = BTreeMap::new();
        loop {
            for (at, served) in &served {
                let pods = served.iter().map(|class| (&*classes[*class].sample, left[*class]));
                estimates.entry(kinds[at]).or_insert_with(|| self.estimate(*at, pods));
            }
            let bids = served.keys().map(|at| (*at, &estimates[&kinds[at]])).filter(|(_, it)| it.pods > 0);
            let Some(winner) = self.chooser.choose(&self.market, bids.collect()) else { return preferences };
            let taken = estimates.remove(&kinds[&winner]).unwrap_or_default().taken;
            for (class, taken) in
                served.remove(&winner).into_iter().flatten().zip(taken).filter(|(_, taken)| *taken > 0)
            {
                left[class] -= taken;
                preferences[class].push(winner);
                estimates.retain(|kind, _| fits[class].binary_search(kind).is_err());
            }
        }
    }

    fn estimate<'p>(&self, at: usize, pods: impl Iterator<Item = (&'p Pod, i64)>) -> Estimate {
        self.market
            .headroom(at)
            .map(|(_, room)| estimate(&self.market.offerings[at], &self.world, room, pods))
            .unwrap_or_default()
    }

    /// Returns whether another round could help.
    pub fn buy_for_all(
        &mut self,
        classes: &mut [AlikePods],
        preferences: &[Vec<usize>],
        refusals: &mut [Refusals],
    ) -> bool {
        let waits_for_others = |refusals: &Refusals| {
            refusals.iter().any(|(skip, _)| matches!(skip, Skip::Misfit(misfit) if misfit.may_lift()))
        };
        let (mut someone_waits, mut again) = (false, false);
        for ((class, preferred), refusals) in classes.iter_mut().zip(preferences).zip(refusals) {
            let before = class.pods.len();
            if before > 0 && (refusals.is_empty() || waits_for_others(refusals)) {
                *refusals = self.buy_for(class, preferred.clone());
                again |= someone_waits && class.pods.len() < before;
                someone_waits |= waits_for_others(refusals);
            }
        }
        again
    }

    /// Places the class, adding one node at a time. Returns why the pods that are left cannot be helped.
    fn buy_for(&mut self, class: &mut AlikePods, preferred: Vec<usize>) -> Refusals {
        let (mut rooms, shunned, used) = (std::mem::take(&mut self.rooms), class.shunned(), class.hosts.len());
        let (needs, first_opened) = (&class.sample.needs, self.world.next_slot());
        // Existing nodes have refused already, and only spread and affinity can change their minds.
        let first =
            if needs.spread.is_empty() && needs.affinity.is_empty() { self.first_planned } else { Slot::default() };
        let planned = self.planned.iter().take_while(|_| !shunned.is_empty());
        let passed_over =
            BTreeSet::from_iter(planned.filter(|(_, it)| !it.is_counted_on(&shunned)).map(|(slot, _)| *slot));
        let hosts =
            rooms.enough_from(Size::of(&class.sample, &self.world), first).filter(|slot| !passed_over.contains(slot));
        let refusals = self.buy_with(class, preferred, Search::new(&self.world, &class.sample, hosts));
        // The last host of an earlier round may have been used again.
        let changed =
            class.hosts[used.saturating_sub(1)..].iter().chain(self.planned.range(first_opened..).map(|it| it.0));
        changed.for_each(|slot| rooms.refresh(&self.world, *slot));
        self.rooms = rooms;
        refusals
    }

    fn buy_with(
        &mut self,
        class: &mut AlikePods,
        mut preferred: Vec<usize>,
        mut search: Search<impl Iterator<Item = Slot>>,
    ) -> Refusals {
        let (mut awaits_trial, mut seen) = (false, 0);
        loop {
            class.place(&mut search, &mut self.world, |pod, slot| self.placements.push((pod, slot)));
            if class.pods.is_empty() {
                return Vec::new();
            }
            // Its pods may also have gone to nodes that were added for others.
            let newly_used = &class.hosts[std::mem::replace(&mut seen, class.hosts.len())..];
            awaits_trial = awaits_trial || self.has_one_on_trial(newly_used, class);
            let next = if awaits_trial {
                self.next_on_trial(class, &mut search)
            } else {
                self.next_group(class, &mut preferred, &mut search)
            };
            let at = match next {
                Ok(at) => at,
                Err(refusals) => return refusals,
            };
            awaits_trial |= self.is_on_trial(at, class);
            let Ok((blueprint, room)) = self.market.headroom(at) else { return Vec::new() };
            let count = if self.market.offerings[at].all_or_nothing { room.min(MAX_LAUNCHES) } else { 1 };
            let hosts: Vec<_> = (0..count as usize).map(|extra| blueprint.build(self.planned.len() + extra)).collect();
            for host in hosts {
                self.market.buy(at);
                self.planned.insert(search.open(&mut self.world, host), Planned { offering: at, is_new: true });
            }
        }
    }

    fn next_group(
        &mut self,
        class: &AlikePods,
        preferred: &mut Vec<usize>,
        search: &mut Search<impl Iterator<Item = Slot>>,
    ) -> Result<usize, Refusals> {
        let chosen = match preferred.iter().find(|at| self.takes(class, search, **at).is_ok()) {
            Some(at) => *at,
            None => *preferred.push_mut(self.choose_for(class, search)?),
        };
        let chosen = self.least_used_favourite(chosen, class, search);
        let chosen = self.smallest_peer(chosen, class, search);
        Ok(self.in_new_domain(chosen, class, search).unwrap_or(chosen))
    }

    /// Whether the group may add a node, and the pod could run on it now.
    fn takes(&self, class: &AlikePods, search: &mut Search<impl Iterator<Item = Slot>>, at: usize) -> Result<(), Skip> {
        if let Some(misfit) = search.probe().hopeless() {
            return Err(Skip::Misfit(misfit.clone()));
        }
        search.would_take(&self.world, &self.market.headroom(at)?.0.0).map_err(Skip::Misfit)?;
        class.restraint.objection(at).map_or(Ok(()), Err)
    }

    /// Why each group adds no node for what is left of the class.
    pub fn rulings(&self, class: &AlikePods) -> Vec<(GroupId, Skip)> {
        let mut search = Search::new(&self.world, &class.sample, std::iter::empty());
        let mut ruling = |at| self.takes(class, &mut search, at).err().unwrap_or(Skip::AwaitsTrial);
        self.market.offerings.iter().enumerate().map(|(at, offering)| (offering.group_id.clone(), ruling(at))).collect()
    }

    /// Asks the expanders again for this class alone, when none of its groups will take its next pod.
    fn choose_for(
        &mut self,
        class: &AlikePods,
        search: &mut Search<impl Iterator<Item = Slot>>,
    ) -> Result<usize, Refusals> {
        let mut refusals: BTreeMap<Skip, u32> = BTreeMap::new();
        let willing = (0..self.market.offerings.len()).filter(|at| {
            self.takes(class, search, *at).map_err(|skip| *refusals.entry(skip).or_default() += 1).is_ok()
        });
        let mut willing = untried_first(&self.market, willing.collect(), class.waiting_since);
        self.keep_favoured(&mut willing);
        let estimates = self.estimates_for(class, willing);
        let bids = estimates.iter().map(|(at, estimate)| (*at, estimate)).collect();
        self.chooser.choose(&self.market, bids).ok_or_else(|| refusals.into_iter().collect())
    }

    fn estimates_for(&self, class: &AlikePods, groups: Vec<usize>) -> Vec<(usize, Estimate)> {
        let pods = || std::iter::once((&*class.sample, class.pods.len() as i64));
        groups.into_iter().map(|at| (at, self.estimate(at, pods()))).collect()
    }

    /// With balancing on, the smallest group like the chosen one that takes the pod.
    fn smallest_peer(
        &mut self,
        chosen: usize,
        class: &AlikePods,
        search: &mut Search<impl Iterator<Item = Slot>>,
    ) -> usize {
        let (settings, offerings) = (&self.situation.settings.grow, &self.market.offerings);
        if !settings.balance {
            return chosen;
        }
        let is_peer = |at: &usize| self.chooser.keeps_level_with(&self.market, chosen, *at, settings);
        let mut peers =
            self.peers.entry(chosen).or_insert_with(|| (0..offerings.len()).filter(is_peer).collect()).clone();
        peers.sort_by_key(|at| {
            (offerings[*at].failed_since(class.waiting_since), self.market.offerings[*at].size(), *at != chosen)
        });
        peers.into_iter().find(|at| self.takes(class, search, *at).is_ok()).unwrap_or(chosen)
    }

    /// What the choices so far have shown to be wrong with the priorities.
    pub fn complaints(&self) -> Vec<Notice> {
        self.chooser.complaints(&self.market)
    }

    /// Only spread and affinity make a pod wait for one node before it can take another.
    pub fn promises(&self, classes: &[AlikePods]) -> Promises {
        // A group on trial may never deliver, so no node is held for what would follow if it did.
        let doubtful: Vec<_> = classes.iter().filter(|class| self.counts_on_trial(class)).collect();
        let waits = |pod: &Pod| {
            pod.node().is_none()
                && !(pod.needs.spread.is_empty() && pod.needs.affinity.is_empty())
                && doubtful.iter().all(|class| class.sample.needs != pod.needs)
        };
        let placed = self.placements.iter().filter(|(pod, slot)| waits(pod) && !self.planned.contains_key(slot));
        placed.filter_map(|(pod, slot)| Some((self.world.host(*slot)?.node.name.clone(), pod.key.clone()))).collect()
    }

    /// What the plan counts on for the class. `has_been_refused` if all of its pods are unschedulable.
    pub fn expected(&self, class: &AlikePods, has_been_refused: bool) -> Expected {
        let (Pod { needs, claims, .. }, underway) = (&*class.sample, self.situation.underway);
        let minds_others = !(needs.spread.is_empty()
            && needs.affinity.is_empty()
            && needs.anti_affinity.is_empty()
            && claims.is_empty());
        let is_changing = !self.planned.is_empty() || underway.leaving().next().is_some();
        let is_contingent = underway.returning().next().is_some() || (minds_others && is_changing);
        let mut expected = Expected { is_contingent, ..Expected::default() };
        for slot in &class.hosts {
            match self.planned.get(slot) {
                Some(Planned { offering, is_new }) => {
                    *expected.groups.entry(self.market.offerings[*offering].group_id.clone()).or_default() |= is_new;
                }
                None => expected.has_room = has_been_refused,
            }
        }
        expected
    }

    /// Gives up the new nodes on which no pod was placed after all.
    pub fn drop_unused(&mut self) {
        let used: BTreeSet<Slot> = self.placements.iter().map(|(_, slot)| *slot).collect();
        self.planned.retain(|slot, Planned { offering, is_new }| {
            let stays = !*is_new || used.contains(slot) || self.market.offerings[*offering].all_or_nothing;
            if !stays {
                self.market.take_back(*offering);
                self.world.hide(*slot);
            }
            stays
        });
    }

    /// Whether a pending pod is to run on a new node, or one that no earlier plan knew on an arriving one.
    pub fn has_newcomers(&self, earlier: &Hints) -> bool {
        let mut pending = self.placements.iter().filter(|(pod, _)| pod.node().is_none());
        pending.any(|(pod, slot)| self.planned.get(slot).is_some_and(|it| it.is_new || earlier.group(pod).is_none()))
    }

    pub fn is_thrifty(&self) -> bool {
        self.chooser.is_thrifty()
    }

    pub fn finish(self, classes: &[AlikePods], hints: &mut Hints) -> Vec<(Order, Vec<Arc<Pod>>)> {
        let mut pods_by_offering = vec![Vec::new(); self.market.offerings.len()];
        for (pod, slot) in self.placements {
            let Some(planned) = self.planned.get(&slot) else { continue };
            let offering = &self.market.offerings[planned.offering];
            hints.note(&pod, offering.group_id.clone());
            if planned.is_new {
                pods_by_offering[planned.offering].push(pod);
            }
        }
        // A group that adds only spare nodes does so for whichever pod the scheduler leaves over.
        for (at, offering) in self.market.offerings.iter().enumerate() {
            if let (Some(Blueprint(host)), true) = (&offering.blueprint, offering.added > 0) {
                let pods = &mut pods_by_offering[at];
                pods.extend(
                    classes.iter().map(|it| &it.sample).find(|pod| pods.is_empty() && could_run(pod, host)).cloned(),
                );
            }
        }
        let grown = self.market.offerings.iter().zip(pods_by_offering).filter(|(it, _)| it.added > 0);
        grown.map(|(it, pods)| (Order::for_pods(it.group, it.added, pods.len() as u32), pods)).collect()
    }
}

impl Planned {
    /// The nodes of a group that did not help are of no more use for having been bought for other pods.
    fn is_counted_on(&self, shunned: &Shunned) -> bool {
        !shunned.barred.contains(&self.offering) && (self.is_new || !shunned.despaired_of.contains(&self.offering))
    }
}

fn could_run(pod: &Pod, host: &Host) -> bool {
    host.free.shortage(&pod.needs.requests).is_none() && suits(&pod.needs, &host.node).is_ok()
}

/// Keeps the groups that have not failed these pods, or else the one that failed them longest ago.
///
/// A backoff can end before the next group's patience does. Without this, two dead groups would take turns for ever.
fn untried_first(market: &Market, mut groups: Vec<usize>, waiting_since: Timestamp) -> Vec<usize> {
    let failed_at = |at: &usize| market.offerings[*at].failed_since(waiting_since);
    let longest_ago = groups.iter().map(failed_at).min();
    groups.retain(|at| Some(failed_at(at)) == longest_ago);
    groups
}
