//! Whether moves that each hold can be under way at once. The scheduler does not know which new node is for which move.

use std::sync::Arc;

use super::Table;
use crate::model::{Pod, Swap};
use crate::plan::moves::board::fence;

/// A move, ready to be rehearsed many times.
struct Part {
    swap: Swap,
    purchase: Vec<usize>,
    pods: Vec<Arc<Pod>>,
}

impl Table<'_> {
    /// The first move, and each later one that leaves room for itself and for those before it.
    pub fn compatible(&mut self, swaps: Vec<Swap>) -> Vec<Swap> {
        let mut parts = Vec::new();
        for swap in swaps {
            let Some(part) = self.part(swap) else { continue };
            parts.push(part);
            if parts.len() > 1 && !self.hold_together(&parts) {
                parts.pop();
            }
        }
        parts.into_iter().map(|part| part.swap).collect()
    }

    fn part(&mut self, swap: Swap) -> Option<Part> {
        let mut pods = Vec::new();
        for leaver in &swap.leavers {
            pods.extend(self.terms.tenants(&self.board.world, leaver).ok()?.pods);
        }
        Some(Part { purchase: self.purchase_of(&swap)?, pods, swap })
    }

    fn hold_together(&mut self, parts: &[Part]) -> bool {
        let (start, opened) = (self.board.world.checkpoint(), self.board.opened.len());
        for group in parts.iter().flat_map(|part| &part.purchase) {
            let Some(blueprint) = &self.market.offerings[*group].blueprint else { continue };
            self.board.open(blueprint.build(self.built));
            self.built += 1;
        }
        let leavers = parts.iter().flat_map(|part| &part.swap.leavers);
        leavers.for_each(|leaver| fence(&mut self.board.world, &leaver.node));
        let ready = self.board.world.checkpoint();
        let evicted = Vec::from_iter(parts.iter().flat_map(|part| &part.pods).cloned());
        // Machines boot in any order, so any move may be the first to evict.
        let holds = [Vec::from_iter(parts), Vec::from_iter(parts.iter().rev())].iter().all(|order| {
            self.board.world.roll_back(ready);
            order.iter().all(|part| self.board.seat_somehow(&part.pods).is_ok())
                && self.keep_reserved_room(&evicted).is_ok()
        });
        self.board.world.roll_back(start);
        self.board.opened.truncate(opened);
        holds
    }
}
