//! Holds reserved room against removals and moves.
//!
//! The scheduler knows nothing of that room. So evicted pods are placed first, as it would place them, and the
//! placeholders must still fit afterwards. The other way round, what was given up would be bought again and again.
//!
//! The scheduler may choose otherwise. Once that has cost a purchase, each evicted pod is taken to spoil one more place.

use std::sync::Arc;

use crate::fit::{Search, suits};
use crate::model::{Cluster, Host, Pod, PodUid, Resources, Rooms, Size, Slot, Source, WhatIf};
use crate::plan::demand::{AlikePods, classes};

/// Room that a trial has cost.
pub(in crate::plan) struct Shortfall {
    pub source: Source,
    pub pod: Arc<Pod>,
    pub count: usize,
}

pub(in crate::plan) struct Keeper {
    /// The placeholders that had room to begin with.
    classes: Vec<(Source, AlikePods)>,
    /// The hosts that they were last put on, as those were. While none of them changes, they still fit.
    seats: Vec<(Slot, Resources)>,
    /// The work done so far, in pods placed and hosts looked at.
    pub effort: u64,
}

impl Keeper {
    /// `None` if no reservation has any room.
    pub fn new(world: &mut WhatIf) -> Option<Self> {
        let held = world.reserved.held.iter();
        let all =
            held.flat_map(|it| classes(it.pods.iter().cloned()).into_iter().map(|class| (it.source.clone(), class)));
        let mut keeper = Self { classes: all.collect(), seats: Vec::new(), effort: 0 };
        keeper.classes.first()?;
        let homeless = keeper.seat(world, &[]);
        keeper.classes.iter_mut().zip(homeless).for_each(|((_, class), count)| drop(class.pods.drain(..count)));
        keeper.classes.retain(|(_, class)| !class.pods.is_empty());
        (!keeper.classes.is_empty()).then_some(keeper)
    }

    /// Whether as much still fits, now that the `evicted` pods have been placed. The what-if is left as it is.
    pub fn check(&mut self, world: &mut WhatIf, evicted: &[Arc<Pod>]) -> Result<(), Shortfall> {
        let strays = if world.reserved.wants_margin { evicted } else { &[] };
        let is_as_before =
            |(slot, free): &(Slot, Resources)| world.host(*slot).is_some_and(|it| it.is_open() && it.free == *free);
        let minds_others = self.classes.iter().any(|(_, class)| class.sample.needs.pod_selectors().next().is_some());
        self.effort += self.seats.len() as u64;
        if !minds_others && strays.is_empty() && !self.seats.is_empty() && self.seats.iter().all(is_as_before) {
            return Ok(());
        }
        let homeless = self.seat(world, strays);
        let Some(((source, class), count)) = self.classes.iter().zip(homeless).find(|(_, count)| *count > 0) else {
            return Ok(());
        };
        self.seats.clear();
        Err(Shortfall { source: source.clone(), pod: class.sample.clone(), count })
    }

    /// Places them as growth would, and takes that back. Returns how many of each class found no room.
    ///
    /// Each of the `strays` that one of a class's hosts would admit adds a placeholder to it.
    fn seat(&mut self, world: &mut WhatIf, strays: &[Arc<Pod>]) -> Vec<usize> {
        let (checkpoint, mut rooms, mut used) = (world.checkpoint(), Rooms::new(world), Vec::new());
        let mut homeless = Vec::new();
        for (_, class) in &self.classes {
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
            used.append(&mut class.hosts);
        }
        world.roll_back(checkpoint);
        self.effort += Cluster::hosts(world).count() as u64;
        let free = |slot: Slot| world.host(slot).map(|Host { free, .. }| (slot, free.clone()));
        self.seats = used.into_iter().filter_map(free).collect();
        homeless
    }
}

fn place(class: &mut AlikePods, world: &mut WhatIf, rooms: &mut Rooms) {
    let hosts = rooms.enough_for(Size::of(&class.sample, world), None);
    class.place(&mut Search::new(world, &class.sample.clone(), hosts), world, |_, _| {});
    class.hosts.iter().for_each(|slot| rooms.refresh(world, *slot));
}
