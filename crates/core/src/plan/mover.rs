//! Finds other places for a node's pods.

use std::sync::Arc;

use hashbrown::HashMap;

use super::census::{Census, NodeState};
use super::demand::{AlikePods, classes, hide_leaving, is_movable, returns, slots, unbound};
use super::eviction::{Fate, Judge};
use super::reservations::{Keeper, Load};
use super::utilization::Utilization;
use super::{Situation, Underway};
use crate::fit::{Search, score, unmodelled};
use crate::model::{Cluster, Fleet, Host, NodeName, NodeRef, ObjectKey, Pod, Rooms, Size, Slot, Text, WhatIf, marks};
use crate::notice::Leaver;
use crate::reason::{Blocker, Keep};

/// What one scan may spend on placing placeholders again, and again on scoring hosts: in pods placed and hosts looked at.
const MAX_KEEPING_EFFORT: u64 = 4_000_000;

pub(super) struct Vacated {
    pub awaits: Option<ObjectKey>,
    pub needs_drain: bool,
}

/// Empties nodes on trial, one after another, so that room and budgets are never counted twice.
pub(super) struct Mover<'a> {
    pub world: WhatIf<'a>,
    judge: Judge<'a>,
    rooms: Rooms,
    /// The hosts that have changed since the last node was emptied.
    touched: Vec<Slot>,
    /// Where the last pod went. Searches start there, so that they do not all wade through the same full nodes.
    /// A volume ties its pod to the zone that it leaves, so such pods have a place of their own for each zone.
    cursors: HashMap<Option<Text>, Slot>,
    /// The zone of the node that is being emptied.
    zone: Option<Text>,
    /// `None` while no room is reserved, or that does not count.
    keeper: Option<Keeper>,
    /// What empty nodes held that could not go. Room only shrinks here, so no other such node can.
    needed: Vec<(Load, Keep)>,
    /// How many hosts have been scored.
    scored: u64,
    max_effort: u64,
    underway: &'a Underway,
}

impl<'a> Mover<'a> {
    /// Starts by reserving room for every pod that is between nodes.
    pub fn new(cluster: &'a mut Cluster, situation: Situation<'a>) -> Self {
        let mut world = WhatIf::new(cluster);
        let lingering = situation.underway.lingering().filter_map(|node| Some(world.find(node)?.1.node.clone()));
        let lingering = Vec::from_iter(lingering);
        let mut between = hide_leaving(&mut world, situation);
        // A Node that does not go takes no pods, and still counts as a domain for those that spread.
        let lingering = Vec::from_iter(lingering.into_iter().map(|node| world.open(Host::new(node))));
        between.retain(|pod| is_movable(pod) || returns(pod));
        between.extend(unbound(&world));
        let (mut rooms, mut judge) = (Rooms::new(&world), Judge::new(situation.now, situation.settings));
        lingering.into_iter().for_each(|slot| rooms.close(slot));
        between.iter().filter(|pod| pod.node().is_some()).for_each(|pod| judge.spend_retry(&world, pod));
        let mut mover = Self {
            world,
            judge,
            rooms,
            touched: Vec::new(),
            cursors: HashMap::new(),
            zone: None,
            keeper: None,
            needed: Vec::new(),
            scored: 0,
            max_effort: if situation.settings.plans_at_once { u64::MAX } else { MAX_KEEPING_EFFORT },
            underway: situation.underway,
        };
        classes(between).into_iter().for_each(|class| drop(mover.place(class)));
        mover
    }

    /// From now on, no node is emptied that would leave a reservation with less room.
    pub fn keep_reserved_room(&mut self) {
        self.keeper = Keeper::new(&mut self.world, self.underway);
    }

    /// Keeps further pods off the node.
    pub fn reserve(&mut self, node: &NodeRef) {
        if let Some((slot, _)) = self.world.find(node) {
            self.rooms.close(slot);
        }
    }

    /// Hides the node and finds a place for its pods, or changes nothing and says why not.
    pub fn vacate(&mut self, slot: Slot, name: &NodeName, pods: &[Arc<Pod>]) -> Result<Vacated, Keep> {
        let (mut own, mut guests, mut awaits) = (Vec::new(), Vec::new(), None);
        for pod in pods {
            if pod.node() != Some(name) {
                guests.push(pod.clone());
                continue;
            }
            match self.judge.fate(&self.world, pod) {
                Fate::Ignored | Fate::Daemon | Fate::Agent | Fate::Stopping => {}
                Fate::Blocks(Blocker::RunsToCompletion) => awaits = Some(pod.key.clone()),
                Fate::Blocks(blocker) => return Err(Keep::Blocked(pod.key.clone(), blocker)),
                Fate::Moves => match self.judge.availability_objection(&self.world, pod) {
                    Some(blocker) => return Err(Keep::Blocked(pod.key.clone(), blocker)),
                    None => own.push(pod.clone()),
                },
            }
        }
        let is_empty = own.is_empty() && guests.is_empty();
        let load = self.keeper.as_ref().filter(|_| is_empty).and_then(|keeper| keeper.load_of(slot));
        if let Some((_, keep)) = self.needed.iter().find(|(held, _)| Some(held) == load.as_ref()) {
            return Err(keep.clone());
        } else if !is_empty && self.scored > self.max_effort {
            return Err(Keep::NotJudgedYet);
        }
        let (checkpoint, is_open) =
            (self.world.checkpoint(), self.world.host(slot).is_some_and(|it| it.node.conditions.ready));
        self.zone = self.world.host(slot).and_then(|host| host.node.labels.get(marks::ZONE_LABEL).cloned());
        self.world.hide(slot);
        self.rooms.refresh(&self.world, slot);
        self.touched = vec![slot];
        // The pods of a dead node take other room whether it goes or not.
        let placed = self.place_all(own.iter().cloned().chain(guests));
        if let Err(keep) = placed.and_then(|()| self.lost_room(&own).filter(|_| is_open).map_or(Ok(()), Err)) {
            self.world.roll_back(checkpoint);
            self.touched.iter().for_each(|slot| self.rooms.refresh(&self.world, *slot));
            self.needed.extend(load.filter(|_| keep != Keep::NotJudgedYet).map(|load| (load, keep.clone())));
            return Err(keep);
        }
        own.iter().for_each(|pod| self.judge.spend(&self.world, pod));
        Ok(Vacated { awaits, needs_drain: !own.is_empty() })
    }

    /// Every pod that keeps the node, and one of each kind that would find no room.
    pub fn obstacles(mut self, slot: Slot, name: &NodeName, pods: &[Arc<Pod>]) -> Vec<Keep> {
        let (mut keeps, mut moving) = (Vec::new(), Vec::new());
        for pod in pods.iter().filter(|pod| pod.node() == Some(name)) {
            let blocker = self.judge.objection(&self.world, pod);
            let budget = blocker
                .as_ref()
                .and_then(|first| self.judge.availability_objection(&self.world, pod).filter(|it| it != first));
            let is_placeable = !matches!(blocker, Some(Blocker::Unmodelled(_) | Blocker::RunsToCompletion));
            moving.extend((is_movable(pod) && is_placeable).then(|| pod.clone()));
            keeps.extend(blocker.into_iter().chain(budget).map(|blocker| Keep::Blocked(pod.key.clone(), blocker)));
        }
        self.keep_reserved_room();
        self.world.hide(slot);
        self.rooms.refresh(&self.world, slot);
        let homeless = self.place_most(classes(moving.iter().cloned()));
        keeps.extend(self.lost_room(&moving));
        keeps.extend(homeless.iter().filter_map(|class| Some(Keep::NoRoom(class.pods.first()?.key.clone()))));
        keeps
    }

    fn lost_room(&mut self, evicted: &[Arc<Pod>]) -> Option<Keep> {
        let keeper = self.keeper.as_mut()?;
        if keeper.effort > self.max_effort && keeper.at_a_glance(&self.world, evicted).is_none() {
            return Some(Keep::NotJudgedYet);
        }
        keeper.check(&mut self.world, evicted).err().map(|shortfall| Keep::Reserved(shortfall.source))
    }

    fn place_all(&mut self, pods: impl Iterator<Item = Arc<Pod>>) -> Result<(), Keep> {
        let mut waiting = Vec::new();
        for class in classes(pods) {
            let Some(class) = self.place(class) else { continue };
            // No other pod can make room for one that waits for none, and a search that fails is the costliest.
            let needs = &class.sample.needs;
            let is_hopeless = needs.affinity.is_empty() && needs.spread.is_empty();
            if let Some(pod) = class.pods.first().filter(|_| is_hopeless) {
                return Err(Keep::NoRoom(pod.key.clone()));
            }
            waiting.push(class);
        }
        let homeless = self.place_most(waiting);
        homeless.iter().flat_map(|class| &class.pods).next().map_or(Ok(()), |pod| Err(Keep::NoRoom(pod.key.clone())))
    }

    /// Returns the pods that found no place.
    fn place_most(&mut self, mut waiting: Vec<AlikePods>) -> Vec<AlikePods> {
        // A pod that must be near another can be placed only after it, so the rest are tried while any progress is made.
        loop {
            let before: usize = waiting.iter().map(|class| class.pods.len()).sum();
            waiting = waiting.into_iter().filter_map(|class| self.place(class)).collect();
            let left: usize = waiting.iter().map(|class| class.pods.len()).sum();
            if left == 0 || left == before {
                return waiting;
            }
        }
    }

    /// Returns the class if some of its pods found no place.
    fn place(&mut self, mut class: AlikePods) -> Option<AlikePods> {
        let cursor = self.cursors.entry(self.zone.clone().filter(|_| !class.sample.claims.is_empty())).or_default();
        let mut hosts = self.rooms.enough_for(Size::of(&class.sample, &self.world), Some(*cursor)).peekable();
        if hosts.peek().is_none() {
            return Some(class);
        }
        match self.keeper {
            Some(_) => self.scored += place_by_score(&mut class, hosts.collect(), &mut self.world),
            None => class
                .place(&mut Search::new(&self.world, &class.sample, hosts), &mut self.world, |_, slot| *cursor = slot),
        }
        for slot in class.hosts.drain(..) {
            self.rooms.refresh(&self.world, slot);
            self.touched.push(slot);
        }
        (!class.pods.is_empty()).then_some(class)
    }
}

/// Puts each pod where the scheduler would. Returns how many hosts that has looked at.
fn place_by_score(class: &mut AlikePods, hosts: Vec<Slot>, world: &mut WhatIf) -> u64 {
    let (mut search, mut looks) = (Search::new(world, &class.sample, std::iter::empty()), 0);
    while let Some(pod) = class.pods.last().cloned() {
        let mut best: Option<(Slot, f64)> = None;
        for (slot, host) in hosts.iter().filter_map(|slot| Some((*slot, world.host(*slot)?))) {
            let score = score(host, &pod.needs.requests, world.scheduler.scoring());
            if best.is_none_or(|(_, best)| score > best) && search.takes(world, slot) {
                best = Some((slot, score));
            }
        }
        looks += hosts.len() as u64;
        let Some((slot, _)) = best else { break };
        search.seat(world, &pod, slot);
        class.note_placed(slot);
    }
    looks
}

/// Judges a node that is being removed once more, on pods that were just listed from the server.
pub(crate) fn recheck(
    cluster: &mut Cluster,
    fleet: &Fleet,
    leaver: &Leaver,
    pods: &[Arc<Pod>],
    situation: Situation,
) -> Result<(), Keep> {
    let group = fleet.groups.get(&leaver.group).ok_or(Keep::GroupUnreadable)?;
    let (slot, host) = leaver.node.as_ref().and_then(|node| cluster.find(node)).ok_or(Keep::IdentityInDoubt)?;
    let pods: Vec<_> = pods.iter().filter(|pod| !cluster.is_expendable(pod)).cloned().collect();
    let mut listed = Host::new(host.node.clone());
    pods.iter().for_each(|pod| listed.add(pod.clone()));
    let excess = Utilization::in_group(&listed, Some(group), cluster, fleet, situation).excess();
    if let Some(percent) = excess.filter(|_| !leaver.cause.is_requested()) {
        return Err(Keep::Utilized(percent));
    }
    if !pods.iter().any(|pod| is_movable(pod)) {
        return Ok(());
    }
    let name = host.node.name.clone();
    let others = situation.underway.with_pods_staying(|it| it.leaver.node == leaver.node);
    let mut mover = Mover::new(cluster, Situation { underway: &others, ..situation });
    if !leaver.cause.is_requested() {
        mover.keep_reserved_room();
    }
    mover.vacate(slot, &name, &pods).map(drop)
}

/// Whether the node's pods would find room on nodes that are usable now, after those that are between nodes.
pub(crate) fn has_room_elsewhere(node: &NodeRef, cluster: &mut Cluster, census: &Census, situation: Situation) -> bool {
    let Some((slot, host)) = cluster.find(node) else { return true };
    let needs_room =
        |pod: &&Arc<Pod>| is_movable(pod) && pod.policy.owner.is_some() && unmodelled(cluster, pod).is_none();
    let pods = Vec::from_iter(host.pods.iter().filter(needs_room).cloned());
    let starting =
        census.groups.values().flat_map(|it| &it.nodes).filter(|(_, it)| matches!(it, NodeState::Starting { .. }));
    let starting = starting.filter_map(|(slot, _)| Some(cluster.host(*slot)?.node.reference()));
    let mut underway = situation.underway.clone();
    underway.shunned = underway.shunned.iter().cloned().chain(starting).collect();
    let mut mover = Mover::new(cluster, Situation { underway: &underway, ..situation });
    mover.world.hide(slot);
    mover.rooms.refresh(&mover.world, slot);
    mover.place_all(pods.into_iter()).is_ok()
}

/// Whether something would make this pod again, and it would fit on another node.
pub(crate) fn has_successor(cluster: &mut Cluster, pod: Option<&ObjectKey>) -> bool {
    let is_remade = |pod: &&Arc<Pod>| pod.policy.owner.is_some() && is_movable(pod);
    let Some(pod) = pod.and_then(|key| cluster.pod(key)).filter(is_remade).cloned() else { return false };
    let mut world = WhatIf::new(cluster);
    let own = world.hosts().find(|(_, host)| Some(&host.node.name) == pod.node()).map(|(slot, _)| slot);
    own.into_iter().for_each(|slot| world.hide(slot));
    Search::new(&world, &pod, slots(&world).into_iter()).place(&mut world, &pod).is_some()
}

/// An existing node that would take the pod.
pub(crate) fn room_for(pod: &Arc<Pod>, cluster: &mut Cluster) -> Option<NodeName> {
    let mut world = WhatIf::new(cluster);
    let slot = Search::new(&world, pod, slots(&world).into_iter()).place(&mut world, pod)?;
    Some(world.host(slot)?.node.name.clone())
}
