//! Has a person step into some random runs.

use super::{Action, Call, Name, Scenario, Step, Time};
use crate::agenda::{Dice, seconds};

/// The share of random runs with a person, as a percentage.
const SHARE: u32 = 15;
/// Of the dice.
const STREAM: u64 = 20;

impl Scenario {
    /// Only then is there a control ConfigMap.
    pub(crate) fn has_people(&self) -> bool {
        self.timeline.iter().any(|step| Action::OF_PEOPLE.contains(&step.action) || step.action == Action::Resolve)
    }

    /// A single pass reads no instructions.
    pub(crate) fn maybe_add_people(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        if dice.percent(SHARE) && self.pass_interval.is_none() {
            self.about.push_str("; a person steps in");
            (0..dice.number(1..=4)).for_each(|_| self.timeline.push(self.instruction(dice)));
        }
    }

    fn instruction(&self, dice: &mut Dice) -> Step {
        // Only a run that reaps has timers for a replacement that are as brisk as the rest.
        let can_be_given = |action: &Action| *action != Action::Replace || self.settings.reap.is_on();
        let action = Some(dice.one_of(Action::OF_PEOPLE)).filter(can_be_given).unwrap_or(Action::Remove);
        let lasting = Some(Time(seconds(dice.one_of([3, 12, 45, 150, 400]))));
        let mut step = Step { at: Time(dice.seconds(0..=200)), action, lasting, ..Step::default() };
        let group = dice.pick(&self.groups).cloned().unwrap_or_default();
        if matches!(action, Action::Pause | Action::Cancel) && dice.percent(70) {
            let call =
                dice.one_of([Call::Fence, Call::Resize, Call::Evict, Call::ListPods, Call::Prepare, Call::Commit]);
            (step.at, step.after, step.skip) = (Time::default(), Some(call), dice.number(0..=2));
        }
        match action {
            Action::Pause => step.group = dice.percent(50).then_some(group.name),
            _ if step.after.is_none() => {
                step.node = Some(Name(format!("{}-{}", group.name, dice.number(1..=group.nodes)).into()))
            }
            _ => {}
        }
        step
    }
}
