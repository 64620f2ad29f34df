//! Gives some random runs nodes that are not just what their group declares.

use super::{Action, Cpu, Memory, Name, Scenario, Step, Time, Workload};
use crate::agenda::{Dice, seconds};

/// The share of random runs with such nodes, as a percentage.
const SHARE: u32 = 15;
/// Of the dice.
const STREAM: u64 = 41;
const NODE_LABEL: &str = "topology.example.com/node";

impl Scenario {
    /// A single pass buys nothing for pods.
    pub(crate) fn maybe_make_untidy(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        if !dice.percent(SHARE) || self.pass_interval.is_some() {
            return;
        }
        self.about.push_str("; nodes are untidy");
        self.groups.iter_mut().for_each(|group| group.reserved_memory = Memory(group.memory.0 / 16));
        let (group, at) = (self.groups[0].clone(), dice.seconds(0..=120));
        let mut workload = Workload { replicas: 0, ..Workload::default() };
        if dice.percent(50) {
            self.timeline.push(Step { action: Action::LabelEach, label: Some(NODE_LABEL.into()), ..Step::default() });
            (workload.name, workload.cpu) = (Name("local".into()), Cpu(1500));
            workload.selector.insert(NODE_LABEL.into(), "1".into());
        } else {
            let cpu = Cpu(if group.cpu.0 > 2000 { dice.one_of([2000, 8000]) } else { 4000 });
            let step = Step { at: Time(at), action: Action::Redefine, cpu: Some(cpu), ..Step::default() };
            self.timeline.push(Step { group: Some(group.name.clone()), ..step });
            // It fits only the larger of the two sizes.
            (workload.name, workload.cpu) = (Name("heavy".into()), Cpu(cpu.0.max(group.cpu.0) * 3 / 4));
            workload.selector.insert("group".into(), group.name.0);
        }
        for (to, after) in [(3, dice.seconds(0..=90)), (0, seconds(600))] {
            let step = Step { at: Time(at + after), to: Some(to), ..Step::default() };
            self.timeline.push(Step { action: Action::Scale, workload: Some(workload.name.clone()), ..step });
        }
        self.workloads.push(workload);
    }
}
