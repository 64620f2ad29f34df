//! Packs the pods of one reservation after those that wait, and can take that back.

use std::cmp::Reverse;

use super::{Packer, Refusals};
use crate::model::{Checkpoint, GroupId, Pod, Slot};
use crate::plan::Hints;
use crate::plan::demand::AlikePods;
use crate::plan::reservations::count_only_true_room;
use crate::plan::trickle::Forecast;

/// Which groups a reservation buys from first.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::plan) enum Buying {
    Nothing,
    ByExpander,
    /// Those that hold the most of its pods on a node.
    FewestNodes,
    /// Those that hold the most of its pods for their cores.
    FewestCores,
}

/// What came of placing one reservation.
pub(in crate::plan) struct Placing {
    pub placed: usize,
    /// The last of the hosts that it uses.
    pub last_host: Option<Slot>,
    /// Why the other pods have no place.
    pub refusals: Refusals,
    world: Checkpoint,
    first_placement: usize,
    first_opened: Slot,
}

impl Packer<'_> {
    /// For when the waiting pods have their places.
    pub fn turn_to_reservations(&mut self) {
        let changed = count_only_true_room(&mut self.world, &self.situation.underway.shunned);
        changed.into_iter().for_each(|slot| self.rooms.refresh(&self.world, slot));
    }

    pub fn reserve(&mut self, classes: &mut [AlikePods], buying: Buying, earlier: &Hints) -> Placing {
        let (world, first_placement, first_opened) =
            (self.world.checkpoint(), self.placements.len(), self.world.next_slot());
        let fits = Vec::from_iter(classes.iter_mut().map(|class| self.use_what_there_is(class, earlier)));
        let mut refusals = vec![Vec::new(); classes.len()];
        if buying != Buying::Nothing && classes.iter().any(|class| !class.pods.is_empty()) {
            let preferences = match buying {
                Buying::ByExpander => self.rank(classes, &fits, Forecast::default()),
                _ => classes.iter().map(|class| self.densest_first(&class.sample, buying)).collect(),
            };
            while self.buy_for_all(classes, &preferences, &mut refusals) {}
        }
        let placed = &self.placements[first_placement..];
        Placing {
            placed: placed.len(),
            last_host: placed.iter().map(|(_, slot)| *slot).max(),
            refusals: refusals.into_iter().find(|it| !it.is_empty()).unwrap_or_default(),
            world,
            first_placement,
            first_opened,
        }
    }

    /// Groups that have failed lately count too, since the others are known not to suffice.
    fn densest_first(&self, pod: &Pod, buying: Buying) -> Vec<usize> {
        let density = |at: &usize| {
            let host = &self.market.offerings[*at].blueprint.as_ref()?.0;
            let pods =
                pod.needs.requests.iter().filter_map(|(name, each)| host.free.get(name).checked_div(each)).min()?;
            let size = if buying == Buying::FewestCores { host.node.capacity.cpu_millis } else { 1 };
            (i128::from(pods) << 32).checked_div(size.into())
        };
        let mut offerings = Vec::from_iter(0..self.market.offerings.len());
        offerings.sort_by_cached_key(|at| Reverse(density(at)));
        offerings
    }

    /// Undoes the last placing, with all that it bought.
    pub fn unreserve(&mut self, placing: &Placing) {
        let opened = self.planned.split_off(&placing.first_opened);
        opened.values().for_each(|planned| self.market.take_back(planned.offering));
        self.world.roll_back(placing.world);
        let mut changed = Vec::from_iter(self.placements.drain(placing.first_placement..).map(|(_, slot)| slot));
        changed.dedup();
        changed.into_iter().chain(opened.into_keys()).for_each(|slot| self.rooms.refresh(&self.world, slot));
    }

    /// Notes where the pods of the last placing are to run, and returns the group of each node that it bought.
    pub fn keep(&self, placing: &Placing, hints: &mut Hints) -> Vec<GroupId> {
        let group = |offering: usize| self.market.offerings[offering].group_id.clone();
        for (pod, slot) in &self.placements[placing.first_placement..] {
            self.planned.get(slot).inspect(|planned| hints.note(pod, group(planned.offering)));
        }
        self.planned.range(placing.first_opened..).map(|(_, planned)| group(planned.offering)).collect()
    }
}
