//! Gives some random runs many more groups, which compete for the same pods and the same slots.

use super::{Action, Cpu, Group, Name, Scenario, Step, Time};
use crate::agenda::Dice;

/// The share of random runs with many groups, as a percentage.
const SHARE: u32 = 4;
/// Of the dice.
const STREAM: u64 = 51;

impl Scenario {
    pub(crate) fn maybe_add_groups(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        if !dice.percent(SHARE) {
            return;
        }
        self.about.push_str("; many groups");
        for number in 1..=dice.number(6..=14) {
            let Some(like) = dice.pick(&self.groups).cloned() else { return };
            let (name, nodes) = (Name(format!("g{number}").into()), dice.one_of([0, 0, 1, 2, 4]));
            let (min, max) = (dice.number(0..=nodes.min(1)), nodes + dice.number(1..=8));
            let cpu = Cpu(dice.one_of([2000, 4000, 8000]));
            // A third of them share the faults of another group.
            let shared =
                self.timeline.iter().filter(|step| step.group.as_ref() == Some(&like.name) && step.lasting.is_some());
            let shared = Vec::from_iter(shared.filter(|_| number % 3 == 0).cloned());
            self.timeline.extend(shared.into_iter().map(|step| Step { group: Some(name.clone()), ..step }));
            self.groups.push(Group { name, min, max, nodes, cpu, managed: true, ..like });
        }
        for to in [dice.number(10..=40), dice.number(0..=6)] {
            let (at, workload) = (Time(dice.seconds(0..=240)), Some(Name("web".into())));
            self.timeline.push(Step { at, action: Action::Scale, workload, to: Some(to), ..Step::default() });
        }
    }
}
