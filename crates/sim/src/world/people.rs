//! What people write into the control ConfigMap, and take out again.

use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::model::{
    Controls, Directive, Instruction, Kind, NodeRef, Object, ObjectKey, RemovalId, Ruling, Timestamp,
};

use super::{Event, Life, World, record_field};
use crate::agenda::seconds;
use crate::scenario::{Action, Step};

const VERDICT_LIFE: Duration = seconds(120);

impl World {
    /// Gives the step's instruction for as long as the step lasts.
    pub(super) fn instruct(&mut self, step: &Step, node: Option<NodeRef>) {
        let directive = match (step.action, node) {
            (Action::Cancel, Some(node)) => Directive::Cancel { node },
            (action, Some(node)) => Directive::Remove { node, replace: action == Action::Replace },
            (_, None) => {
                Directive::Pause { group: step.group.as_ref().map(|it| it.as_str().into()), removals_only: false }
            }
        };
        let until = self.now + step.lasting.unwrap_or_default().0;
        self.give(directive, until);
        self.troubles.count(step.action, until);
    }

    /// If a person is on call, they look the machine of a stuck removal up, and say what they find.
    pub fn call_a_person(&mut self, node: &NodeRef) {
        let Some(entry) = self.store.find_node(node) else { return };
        let (key, removal) = (entry.machine, record_field(&entry.node, "id"));
        let verdict = match self.machines[key].life {
            Life::Gone => Ruling::Gone,
            Life::Running if !self.is_committed(key) => Ruling::Alive,
            _ => return,
        };
        if let Some(removal) = removal
            && self.troubles.strikes(Action::Resolve, self.machines[key].group, self.now).is_some()
        {
            let directive = Directive::Resolve { removal: RemovalId::new(removal), node: Some(node.clone()), verdict };
            self.give(directive, self.now + VERDICT_LIFE);
        }
    }

    fn give(&mut self, directive: Directive, until: Timestamp) {
        let instruction = Instruction::new(directive, self.now);
        let superseded = self.instructions.iter().find(|held| held.directive.key() == instruction.directive.key());
        superseded.cloned().inspect(|earlier| self.withdraw(earlier));
        self.instructions.push(instruction.clone());
        self.publish_instructions();
        self.agenda.add(until, Event::Withdraw(Box::new(instruction)));
    }

    pub(super) fn withdraw(&mut self, instruction: &Instruction) {
        self.instructions.retain(|held| held != instruction);
        if let Directive::Remove { node, .. } = &instruction.directive {
            self.store.nodes.entry(node.name.clone()).and_modify(|entry| entry.changed_at = self.now);
        }
        self.publish_instructions();
    }

    pub(super) fn controls(&self) -> Arc<Controls> {
        Arc::new(Controls { instructions: self.instructions.clone(), illegible: Vec::new() })
    }

    fn publish_instructions(&mut self) {
        self.store.put(Kind::Control, ObjectKey::new("kube-system", "control"), Object::Control(self.controls()));
    }

    /// Whether a person's request to remove, or to replace, this very Node stands.
    pub fn is_requested(&self, node: &NodeRef, replace: bool) -> bool {
        self.instructions.iter().any(|held| held.directive == Directive::Remove { node: node.clone(), replace })
    }
}
