//! Rehearses evictions: each pod goes where the scheduler would put it, under all of its rules.

use std::iter::empty;
use std::sync::Arc;

use super::apart::Crowding;
use super::hosts::RankedHosts;
use super::room::{Bin, Room, Yardstick};
use crate::fit::{Eligibility, Search};
use crate::model::{Cluster, Host, Node, NodeRef, ObjectKey, Pod, Site, Slot, Taint, TaintEffect, WhatIf, marks};
use crate::plan::Underway;
use crate::plan::demand::{is_movable, returns, shun, unbound};
use crate::reason::Keep;

/// How many of the roomiest nodes are compared for a pod. The scheduler, too, scores only some of a large cluster's.
pub(super) const BREADTH: usize = 32;
/// What a look at one host's rules costs, in comparisons of sizes.
pub(super) const RULES_EFFORT: u64 = 20;

/// How much work for each host is worth sorting them again.
const SORT_EFFORT: u64 = 100;

pub(super) struct Board<'a> {
    pub world: WhatIf<'a>,
    pub hosts: RankedHosts,
    /// Planned nodes.
    pub opened: Vec<Slot>,
    /// The work done so far, in comparisons of sizes.
    pub effort: u64,
}

impl<'a> Board<'a> {
    /// The cluster without the nodes that are leaving or `idle`, once all pods that wait have found a place, and those
    /// on these nodes that `need_room`.
    pub fn new(
        cluster: &'a mut Cluster,
        underway: &Underway,
        idle: &[NodeRef],
        need_room: impl Fn(&Pod) -> bool,
    ) -> Self {
        let mut world = WhatIf::new(cluster);
        let mut between = Vec::new();
        for node in underway.leaving().chain(idle) {
            let Some((slot, host)) = world.find(node) else { continue };
            between.extend(host.pods.iter().filter(|pod| (is_movable(pod) || returns(pod)) && need_room(pod)).cloned());
            if underway.is_moving(node) { fence(&mut world, node) } else { world.hide(slot) }
        }
        shun(&mut world, underway);
        between.extend(unbound(&world));
        let mut board = Self { hosts: RankedHosts::new(&world), world, opened: Vec::new(), effort: 0 };
        if !between.is_empty() {
            let between = largest_first(between, Yardstick::USUAL);
            let mut sorted_at = 0;
            for alike in between.chunk_by(are_alike) {
                // The emptiest hosts fill up, and each later pod would have to pass over all of them.
                if board.effort - sorted_at > board.hosts.slots.len().max(BREADTH * 10) as u64 * SORT_EFFORT {
                    board.hosts = RankedHosts::new(&board.world);
                    sorted_at = board.effort;
                }
                _ = board.seat_alike(alike);
            }
            board.hosts = RankedHosts::new(&board.world);
        }
        board
    }

    pub fn open(&mut self, host: Host) {
        self.opened.push(self.world.open(host));
    }

    /// Places the pods in the first order that works, or changes nothing and names a pod that fits nowhere.
    pub fn seat_somehow(&mut self, pods: &[Arc<Pod>]) -> Result<Yardstick, ObjectKey> {
        let (checkpoint, mut failed, mut homeless) = (self.world.checkpoint(), Vec::new(), ObjectKey::default());
        for yardstick in Yardstick::ALL {
            let order = largest_first(pods.to_vec(), yardstick);
            if !failed.contains(&order) {
                let Err(pod) = self.seat(&order) else { return Ok(yardstick) };
                self.world.roll_back(checkpoint);
                homeless = pod;
                failed.push(order);
            }
        }
        Err(homeless)
    }

    fn seat(&mut self, pods: &[Arc<Pod>]) -> Result<(), ObjectKey> {
        pods.chunk_by(are_alike).try_for_each(|alike| self.seat_alike(alike))
    }

    fn seat_alike(&mut self, pods: &[Arc<Pod>]) -> Result<(), ObjectKey> {
        let Some(sample) = pods.first() else { return Ok(()) };
        let (size, mut search) = (Room::asked_by(sample, &self.world), Search::new(&self.world, sample, empty()));
        let (mut pool, mut unseen) = (self.opened.clone(), Some(0));
        self.widen(&mut pool, &mut unseen, (search.eligibility(), size), BREADTH + pods.len());
        let mut crowding = Crowding::around(sample, &self.world);
        self.effort += crowding.size() * 4;
        // What each host of the pool has free now. Reading that from the hosts for every pod would be most of the work.
        let mut bins: Vec<Option<Bin>> = Vec::new();
        for pod in pods {
            let (at, slot) = loop {
                bins.extend(
                    pool[bins.len()..].iter().map(|slot| self.world.host(*slot).map(|host| Bin::of(host, &self.world))),
                );
                let roomy =
                    bins.iter().enumerate().filter_map(|(at, bin)| Some((at, bin.filter(|it| it.free.holds(size))?)));
                let scored = roomy.filter_map(|(at, bin)| {
                    let site = Site { slot: Some(pool[at]), node: &self.world.host(pool[at])?.node };
                    Some((at, crowding.at(site), bin.appeal(size)))
                });
                let mut ranked = Vec::from_iter(scored);
                ranked.sort_by(|a, b| a.1.cmp(&b.1).then(b.2.total_cmp(&a.2)));
                let found = ranked.iter().position(|(at, ..)| search.takes(&self.world, pool[*at]));
                self.effort += pool.len() as u64 * 4 + (found.unwrap_or(ranked.len()) as u64 + 1) * RULES_EFFORT;
                match found {
                    Some(rank) => break (ranked[rank].0, pool[ranked[rank].0]),
                    None if unseen.is_none() => return Err(pod.key.clone()),
                    None => {
                        let more = pool.len().max(BREADTH);
                        self.widen(&mut pool, &mut unseen, (search.eligibility(), size), more);
                    }
                }
            };
            search.seat(&mut self.world, pod, slot);
            bins[at] = self.world.host(slot).map(|host| Bin::of(host, &self.world));
            self.world.host(slot).inspect(|host| crowding.add(Site { slot: Some(slot), node: &host.node }));
        }
        Ok(())
    }

    /// Adds so many candidates from the place `unseen` on, which is `None` once all have been seen.
    fn widen(&mut self, pool: &mut Vec<Slot>, unseen: &mut Option<usize>, pod: (&Eligibility, Room), count: usize) {
        let Some(first) = unseen.take() else { return };
        let candidates = self.hosts.candidates(pod, first, &self.world, &mut self.effort);
        for (taken, (at, slot)) in (1..=count).zip(candidates) {
            pool.push(slot);
            *unseen = (taken == count).then_some(at + 1);
        }
    }
}

/// Empties the node. It stays a domain of spread rules, as it does for the scheduler until its Node has gone.
pub(super) fn fence(world: &mut WhatIf, node: &NodeRef) {
    let Some((slot, host)) = world.find(node) else { return };
    let mut shell = Host::new(Node { cordoned: true, ..host.node.clone() });
    shell.node.taints.push(Taint::new(marks::LEAVING_TAINT, "", TaintEffect::NoSchedule));
    world.hide(slot);
    world.open(shell);
}

/// Whether the scheduler cannot tell the pods apart.
pub(super) fn are_alike(a: &Arc<Pod>, b: &Arc<Pod>) -> bool {
    a.needs == b.needs && a.scheduling_identity() == b.scheduling_identity() && a.claims == b.claims
}

/// The order of evictions, so that small pods do not split up the room that large ones need.
pub(super) fn largest_first(mut pods: Vec<Arc<Pod>>, yardstick: Yardstick) -> Vec<Arc<Pod>> {
    let rank = |pod: &Pod| (pod.needs.device_claims.is_empty(), yardstick.rank(Room::of(&pod.needs.requests)));
    pods.sort_by_cached_key(|pod| (rank(pod), pod.key.clone()));
    pods
}

/// Which of the pods that are left on a move's nodes to evict now: all of the first node's if their order does not
/// matter, and else the largest that one node has. If not all have room any more, the first node is emptied alone.
pub(crate) fn next_wave(
    cluster: &mut Cluster,
    nodes: &[Vec<Arc<Pod>>],
    underway: &Underway,
) -> Result<Vec<Arc<Pod>>, Keep> {
    let mut board = Board::new(cluster, underway, &[], |pod| !underway.awaits_its_wave(pod));
    let Some((first, mut others)) = nodes.split_first() else { return Ok(Vec::new()) };
    let checkpoint = board.world.checkpoint();
    let found = board.seat_somehow(&nodes.concat()).or_else(|_| {
        others = &[];
        board.seat_somehow(first)
    });
    board.world.roll_back(checkpoint);
    let yardstick = found.map_err(Keep::NoRoom)?;
    let (first, others) = (largest_first(first.clone(), yardstick), largest_first(others.concat(), yardstick));
    let backwards = Vec::from_iter(first.iter().rev().cloned());
    // Pods that are evicted together reach the scheduler in any order, so each must fit even if it comes last.
    let leaves_room = board.seat(&[&backwards[..], &others].concat()).is_ok() && {
        let filled = board.world.checkpoint();
        first.chunk_by(are_alike).all(|alike| {
            let fits = board.seat(&alike[..1]).is_ok();
            board.world.roll_back(filled);
            fits
        })
    };
    if leaves_room {
        return Ok(first);
    }
    let mut all = largest_first([first, others].concat(), yardstick);
    if let Some(largest) = all.first().cloned() {
        all.retain(|pod| pod.node() == largest.node() && pod.needs == largest.needs);
    }
    Ok(all)
}
