//! A storage layer that keeps copies of volumes on the nodes.

use ebbtide_core::settings::StorageMode;
use serde::{Deserialize, Serialize};

use super::{Action, Call, Scenario, Step, Time};
use crate::agenda::{Dice, seconds};

/// The share of random runs that have one, as a percentage.
const SHARE: u32 = 30;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct Storage {
    pub volumes: Vec<StoredVolume>,
    pub rebuild_time: Time,
    /// The layer deletes the record of a Node that goes, if that is closed and empty just then.
    pub tidies: bool,
    /// A person has closed this machine's record to new copies.
    pub closed_by_hand: Option<usize>,
    pub denies_edits: bool,
    pub denies_deletes: bool,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct StoredVolume {
    pub copies: u32,
    /// The machine with its first copy, counted round those that the run starts with.
    pub first_on: usize,
    pub pinned: bool,
    /// Its copies are found to have failed when their node does. An idle volume's go on looking healthy.
    pub in_use: bool,
}

impl Scenario {
    /// Gives some random runs a storage layer, with faults that aim at it.
    pub(crate) fn maybe_add_storage(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, 7);
        if !dice.percent(SHARE) || self.pass_interval.is_some() {
            return;
        }
        let volumes = (0..dice.number(1..=4)).map(|_| {
            let (copies, first_on) = (dice.one_of([1, 1, 1, 2, 2, 3]), dice.number(0..=11) as usize);
            StoredVolume { copies, first_on, pinned: copies == 1 && dice.percent(10), in_use: dice.percent(50) }
        });
        self.storage = Some(Storage {
            volumes: volumes.collect(),
            rebuild_time: Time(seconds(dice.one_of([3, 20, 90]))),
            tidies: dice.percent(40),
            closed_by_hand: dice.percent(30).then(|| dice.number(0..=3) as usize),
            denies_edits: dice.percent(5),
            denies_deletes: dice.percent(5),
        });
        self.settings.shrink.storage = dice.one_of([StorageMode::IfPresent, StorageMode::Required]);
        // A rebuild may outlast this, so that the removal is undone and tried again.
        self.settings.drain.max_copy_move_time = seconds(dice.one_of([60, 600, 600]));
        self.about.push_str("; a storage layer");
        for _ in 0..dice.number(0..=3) {
            self.timeline.push(fault(dice));
        }
    }
}

fn fault(dice: &mut Dice) -> Step {
    use Action::*;
    let action =
        dice.one_of([Crash, Crash, LoseReply, LoseRequest, Delay, NotReady, NotReady, Preempt, Protect, LoseLedger]);
    let call = dice.one_of([Call::WriteStorage, Call::WriteStorage, Call::ReadStorage]);
    let mut step = Step { at: Time(dice.seconds(0..=40)), action, ..Step::default() };
    if Action::ON_CALLS.contains(&action) {
        (step.call, step.times) = (Some(call), Some(dice.number(1..=3)));
    } else if dice.percent(70) {
        (step.after, step.skip) = (Some(call), dice.number(0..=4));
    }
    if action == NotReady {
        step.lasting = Some(Time(seconds(dice.one_of([20, 400]))));
    }
    step
}
