//! Keeps the ledger or the watches from the leader in some random runs.

use super::{Action, Call, Scenario, Step, Time};
use crate::agenda::{Dice, seconds};

/// The share of random runs with each fault, as a percentage.
const SHARE: u32 = 8;
/// Of the dice.
const STREAM: u64 = 31;

impl Scenario {
    /// A single pass has neither a ledger nor watches.
    pub(crate) fn maybe_add_blind_spells(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        let (refuses, silences) = (dice.percent(SHARE), dice.percent(SHARE));
        if self.pass_interval.is_some() {
            return;
        }
        // Only the ledger can stop a leader that has not learned that it has lost the Lease.
        let has_two_leaders = self.timeline.iter().any(|it| matches!(it.action, Action::SecondLeader | Action::Stall));
        if refuses && self.settings.write_ledger && !has_two_leaders {
            let call = dice.one_of([Call::Fence, Call::Resize, Call::Commit, Call::Commit]);
            self.timeline.push(step(Action::RefuseLedger, call, Some(dice.one_of([8, 25, 45, 90]))));
            self.timeline.push(step(Action::Crash, call, None));
        }
        if silences {
            let call = dice.one_of([Call::Fence, Call::Evict, Call::ListPods]);
            self.timeline.push(step(Action::SilenceWatch, call, Some(dice.one_of([12, 25, 40]))));
            self.timeline.extend(dice.percent(70).then(|| step(Action::Pause, call, Some(45))));
        }
    }
}

fn step(action: Action, after: Call, lasting: Option<u64>) -> Step {
    let lasting = lasting.map(|count| Time(seconds(count)));
    Step { action, after: Some(after), lasting, note: Some("a blind spell".into()), ..Step::default() }
}
