//! What each group launches now, and the labels that each node has to itself.

use ebbtide_core::model::Node;

use super::{MachineKey, World};
use crate::agenda::seconds;
use crate::scenario::{Action, Cpu, Group, Step};

/// An autoscaler reads a group's template once in this many scans.
const SCANS_PER_DESCRIPTION: u32 = 6;

impl World {
    /// The group as it is defined now.
    pub fn definition(&self, group: usize) -> Group {
        self.defined_with(group, self.groups[group].cpu)
    }

    /// The group as it was defined when the machine was launched.
    pub fn definition_of(&self, key: MachineKey) -> Group {
        self.defined_with(self.machines[key].group, self.machines[key].cpu)
    }

    fn defined_with(&self, group: usize, cpu: Option<Cpu>) -> Group {
        let spec = &self.scenario.groups[group];
        Group { cpu: cpu.unwrap_or(spec.cpu), ..spec.clone() }
    }

    pub(super) fn redefine(&mut self, group: usize, step: &Step) {
        self.groups[group].cpu = step.cpu;
        let unseen_for = self.scenario.settings.scan_interval * (SCANS_PER_DESCRIPTION + 1) + seconds(10);
        self.troubles.count(Action::Redefine, self.now + unseen_for);
    }

    /// Labels every node of the group, or of all groups, and every node that they will have.
    pub(super) fn label_each(&mut self, group: Option<usize>, step: &Step) {
        for at in (0..self.groups.len()).filter(|at| group.is_none_or(|group| group == *at)) {
            self.groups[at].node_labels.extend(step.label.clone());
        }
        for (name, key) in Vec::from_iter(self.store.nodes.iter().map(|(name, entry)| (name.clone(), entry.machine))) {
            self.store.edit_node(&name, self.own_labels(key));
        }
        self.troubles.count(Action::LabelEach, self.now);
    }

    /// The value is the machine's number, so that nothing but a comparison of nodes shows whose it is.
    pub(super) fn own_labels(&self, key: MachineKey) -> impl FnOnce(&mut Node) + use<> {
        let labels = self.groups[self.machines[key].group].node_labels.clone();
        move |node| labels.iter().for_each(|label| node.labels.insert(label, (key + 1).to_string()))
    }
}
