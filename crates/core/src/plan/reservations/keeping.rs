//! Holds reserved room against removals and moves.
//!
//! The scheduler knows nothing of that room. So evicted pods are placed first, as it would place them, and the
//! placeholders must still fit afterwards. The other way round, what was given up would be bought again and again.
//!
//! The scheduler may choose otherwise. Once that has cost a purchase, each evicted pod is taken to spoil one more place.

use std::sync::Arc;

use super::count_only_true_room;
use crate::fit::{Search, suits};
use crate::model::{Cluster, Host, NodeRef, Pod, PodUid, Resources, Rooms, Size, Slot, Source, WhatIf};
use crate::plan::Underway;
use crate::plan::demand::{AlikePods, classes};

/// Room that a trial has cost.
pub(in crate::plan) struct Shortfall {
    pub source: Source,
    pub pod: Arc<Pod>,
    pub count: usize,
}

/// The placeholders on a host. Two hosts with the same load are as hard to do without.
#[derive(Clone, PartialEq)]
pub(in crate::plan) struct Load {
    /// The first class that it holds.
    class: usize,
    /// What the host has free without them, and with them.
    free: Resources,
    left: Resources,
}

pub(in crate::plan) struct Keeper {
    /// The placeholders that had room to begin with.
    classes: Vec<(Source, AlikePods)>,
    /// The hosts that they were last put on, as those were. While none of them changes, they still fit.
    seats: Vec<(Slot, Load)>,
    /// Those of them that could hold a placeholder which has no room. Growth would buy such a node again.
    contested: Vec<(Slot, Source, Arc<Pod>)>,
    shunned: Arc<[NodeRef]>,
    /// The work done so far, in pods placed and hosts looked at.
    pub effort: u64,
}

impl Keeper {
    /// `None` if no reservation has any room.
    pub fn new(world: &mut WhatIf, underway: &Underway) -> Option<Self> {
        let held = world.reserved.held.iter();
        let all =
            held.flat_map(|it| classes(it.pods.iter().cloned()).into_iter().map(|class| (it.source.clone(), class)));
        let mut keeper = Self {
            classes: all.collect(),
            seats: Vec::new(),
            contested: Vec::new(),
            shunned: underway.shunned.clone(),
            effort: 0,
        };
        keeper.classes.first()?;
        let homeless = keeper.seat(world, &[]);
        for ((source, class), _) in keeper.classes.iter().zip(&homeless).filter(|(_, count)| **count > 0) {
            let search = Search::new(world, &class.sample, std::iter::empty());
            let fitting = keeper.seats.iter().filter(|(slot, _)| search.takes(world, *slot));
            keeper.contested.extend(fitting.map(|(slot, _)| (*slot, source.clone(), class.sample.clone())));
        }
        keeper.classes.iter_mut().zip(homeless).for_each(|((_, class), count)| drop(class.pods.drain(..count)));
        keeper.classes.retain(|(_, class)| !class.pods.is_empty());
        (!keeper.classes.is_empty()).then_some(keeper)
    }

    /// Whether as much still fits, now that the `evicted` pods have been placed. The what-if is left as it is.
    pub fn check(&mut self, world: &mut WhatIf, evicted: &[Arc<Pod>]) -> Result<(), Shortfall> {
        if let Some(verdict) = self.at_a_glance(world, evicted) {
            return verdict;
        }
        let earlier = std::mem::take(&mut self.seats);
        let homeless = self.seat(world, if world.reserved.wants_margin { evicted } else { &[] });
        let Some(((source, class), count)) = self.classes.iter().zip(homeless).find(|(_, count)| *count > 0) else {
            return Ok(());
        };
        // The trial will be taken back.
        self.seats = earlier;
        Err(Shortfall { source: source.clone(), pod: class.sample.clone(), count })
    }

    /// The same, if that is plain without placing them again.
    pub fn at_a_glance(&self, world: &WhatIf, evicted: &[Arc<Pod>]) -> Option<Result<(), Shortfall>> {
        let stays = |slot: Slot, pod: &Pod| world.host(slot).is_some_and(|it| suits(&pod.needs, &it.node).is_ok());
        if let Some((_, source, pod)) = self.contested.iter().find(|(slot, _, pod)| !stays(*slot, pod)) {
            return Some(Err(Shortfall { source: source.clone(), pod: pod.clone(), count: 1 }));
        }
        let is_as_before =
            |(slot, load): &(Slot, Load)| world.host(*slot).is_some_and(|it| it.is_open() && it.free == load.free);
        let has_strays = world.reserved.wants_margin && !evicted.is_empty();
        (!self.minds_others() && !has_strays && self.seats.iter().all(is_as_before)).then_some(Ok(()))
    }

    /// `None` if it holds none, or if it matters where the host is.
    pub fn load_of(&self, slot: Slot) -> Option<Load> {
        self.seats.iter().find(|(seat, _)| *seat == slot).filter(|_| !self.minds_others()).map(|(_, it)| it.clone())
    }

    fn minds_others(&self) -> bool {
        self.classes.iter().any(|(_, class)| class.sample.needs.pod_selectors().next().is_some())
    }

    /// Places them as growth would, and takes that back. Returns how many of each class found no room.
    ///
    /// Each of the `strays` that one of a class's hosts would admit adds a placeholder to it.
    fn seat(&mut self, world: &mut WhatIf, strays: &[Arc<Pod>]) -> Vec<usize> {
        let checkpoint = world.checkpoint();
        count_only_true_room(world, &self.shunned);
        let (mut rooms, mut used, mut homeless) = (Rooms::new(world), Vec::new(), Vec::new());
        for (at, (_, class)) in self.classes.iter().enumerate() {
            let mut class = class.clone();
            self.effort += class.pods.len() as u64;
            place(&mut class, world, &mut rooms);
            let admits =
                |pod: &Pod, slot: &Slot| world.host(*slot).is_some_and(|it| suits(&pod.needs, &it.node).is_ok());
            let margin = strays.iter().filter(|pod| class.hosts.iter().any(|slot| admits(pod, slot))).count();
            if margin > 0 {
                let sample = class.sample.clone();
                let copy = |at| Pod { uid: PodUid::new(format!("{} margin {at}", sample.uid)), ..Pod::clone(&sample) };
                class.pods.extend((0..margin).map(copy).map(Arc::new));
                self.effort += margin as u64;
                place(&mut class, world, &mut rooms);
            }
            homeless.push(class.pods.len());
            used.extend(class.hosts.iter().map(|slot| (*slot, at)));
        }
        let used =
            Vec::from_iter(used.into_iter().filter_map(|(slot, at)| Some((slot, at, world.host(slot)?.free.clone()))));
        world.roll_back(checkpoint);
        self.effort += Cluster::hosts(world).count() as u64;
        let seat = |(slot, class, left)| {
            world.host(slot).map(|Host { free, .. }| (slot, Load { class, free: free.clone(), left }))
        };
        self.seats = used.into_iter().filter_map(seat).collect();
        homeless
    }
}

fn place(class: &mut AlikePods, world: &mut WhatIf, rooms: &mut Rooms) {
    let hosts = rooms.enough_for(Size::of(&class.sample, world), None);
    class.place(&mut Search::new(world, &class.sample.clone(), hosts), world, |_, _| {});
    class.hosts.iter().for_each(|slot| rooms.refresh(world, *slot));
}
