//! Follows pods that come in several batches, so that each batch does not get tight nodes of its own.

use std::time::Duration;

use super::Hints;
use crate::model::Timestamp;

/// A purchase that comes later than this after the last begins a new run.
const LONGEST_GAP: Duration = Duration::from_secs(30);
/// A burst that is still going on after so many purchases may never end.
const MAX_PARTS: u32 = 3;
/// How soon a purchase is rehearsed if the rest of its burst never comes.
const REST_OF_BURST: Duration = Duration::from_secs(1);

/// The run of purchases that were each made before the nodes of the last had come.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trickle {
    /// Pods were still being refused as the present plan began.
    pub more_are_coming: bool,
    purchases: u32,
    last_at: Timestamp,
    stage: Stage,
}

/// Where a plan stands in a burst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Stage {
    #[default]
    Whole,
    /// More pods are coming, and will use whatever room is spare.
    Part,
    /// The last plan was for a part, and was not rehearsed.
    Rest,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Forecast {
    pub stage: Stage,
    purchases: u32,
}

impl Forecast {
    /// How many pods of a class to choose a node for. A run is taken to go on for half as long again.
    pub fn pods(self, unplaced: usize, on_arriving_nodes: usize) -> i64 {
        let to_come = match self.stage {
            Stage::Part => unplaced,
            _ => (on_arriving_nodes / 2).min(unplaced.saturating_mul((self.purchases / 2).saturating_sub(1) as usize)),
        };
        (unplaced + to_come) as i64
    }
}

impl Trickle {
    pub(super) fn forecast(&self, now: Timestamp) -> Forecast {
        let purchases = if now.since(self.last_at) > LONGEST_GAP { 0 } else { self.purchases };
        let stage = match self.stage {
            _ if self.more_are_coming && purchases < MAX_PARTS => Stage::Part,
            Stage::Part => Stage::Rest,
            Stage::Whole | Stage::Rest => Stage::Whole,
        };
        Forecast { stage, purchases }
    }

    /// `hints` are those of the plan that has just been made. Returns when another is needed.
    pub(super) fn note(&mut self, has_bought: bool, hints: &Hints, now: Timestamp) -> Option<Timestamp> {
        let is_awaited = hints.groups().next().is_some();
        self.stage = if is_awaited { self.forecast(now).stage } else { Stage::Whole };
        if !is_awaited || now.since(self.last_at) > LONGEST_GAP {
            self.purchases = 0;
        }
        if has_bought {
            (self.purchases, self.last_at) = (self.purchases.saturating_add(1), now);
        }
        (self.stage == Stage::Part).then_some(now + REST_OF_BURST)
    }
}
