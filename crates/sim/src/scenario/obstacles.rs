//! Puts obstacles in the way of drains in some random runs: a webhook, denied deletes, or pods that tolerate the fence.

use ebbtide_core::model::marks;

use super::{Action, Call, Cpu, Name, Scenario, Step, Time, Workload};
use crate::agenda::{Dice, seconds};

/// The share of random runs with each obstacle, as a percentage.
const SHARE: u32 = 8;
/// Of the dice.
const STREAM: u64 = 40;

impl Scenario {
    pub(crate) fn maybe_add_obstacles(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        for (action, call, words) in [
            (Action::RevertTaints, None, "; a webhook reverts taints"),
            (Action::Refuse, Some(Call::Commit), "; deletes are denied"),
        ] {
            if dice.percent(SHARE) {
                let (at, lasting) = (Time(dice.seconds(0..=120)), Some(Time(seconds(dice.one_of([12, 90, 600])))));
                let group = dice.pick(&self.groups).map(|group| group.name.clone()).filter(|_| dice.percent(50));
                self.timeline.push(Step { at, action, call, group, lasting, ..Step::default() });
                self.about.push_str(words);
            }
        }
        if dice.percent(SHARE) {
            let tolerates =
                [marks::LEAVING_TAINT, marks::TERMINATING_TAINT, marks::UNSCHEDULABLE_TAINT].map(Into::into).into();
            let (name, replicas) = (Name("tolerant".into()), dice.number(1..=2));
            self.workloads.push(Workload { name, replicas, cpu: Cpu(100), tolerates, ..Workload::default() });
            self.about.push_str("; some pods tolerate the fence");
        }
    }
}
