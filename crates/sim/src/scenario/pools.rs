//! Makes some or all groups of a random run the offerings of node pools.

use super::{Action, Call, Cloud, Name, Scenario, Step, Time};
use crate::agenda::Dice;

/// Of the dice.
const STREAM: u64 = 70;

impl Scenario {
    /// The scenario of that seed with moves, on a cloud like AWS. One that single passes play has no pools.
    pub fn random_with_pools(seed: u64) -> Self {
        let mut scenario = Self::random_with_moves(seed);
        if scenario.pass_interval.is_none() {
            scenario.add_pools(seed);
        }
        scenario
    }

    pub(super) fn add_pools(&mut self, seed: u64) {
        let dice = &mut Dice::new(seed, STREAM);
        let Cloud { deletes_nodes, boot_time, delete_time, .. } = self.cloud;
        let native = Cloud { lists_all: true, reads_existence: true, can_replace: true, ..Cloud::default() };
        self.cloud = Cloud { deletes_nodes, boot_time, delete_time, repeats_cut_again: true, ..native };
        let share = dice.one_of([50, 100]);
        for group in self.groups.iter_mut().filter(|group| group.managed && dice.percent(share)) {
            // The nodes of one pool have the same taints.
            let name = group.taints.iter().fold("pool".to_owned(), |name, taint| format!("{name}-{taint}"));
            (group.pool, group.min, group.template) = (Some(Name(name.into())), 0, true);
        }
        let is_pooled = |name: &Name| self.groups.iter().any(|it| it.name == *name && it.pool.is_some());
        self.timeline.retain(|step| match step.action {
            Action::Resize => !step.group.as_ref().is_some_and(is_pooled),
            action => action != Action::StaleMark,
        });
        for (action, call) in [(Action::LoseReply, Some(Call::Resize)), (Action::StockOut, None)] {
            let (at, lasting) = (Time(dice.seconds(0..=200)), Some(Time(dice.seconds(5..=90))));
            let group = dice.pick(&self.groups).map(|group| group.name.clone());
            self.timeline.extend(dice.percent(40).then(|| Step {
                action,
                call,
                group,
                at,
                lasting,
                ..Step::default()
            }));
        }
        self.note_pools();
        self.about += "; it has node pools, on a cloud like AWS";
    }

    pub(super) fn note_pools(&mut self) {
        self.settings.has_node_pools = self.groups.iter().any(|group| group.pool.is_some());
    }
}
