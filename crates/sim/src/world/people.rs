//! What people write into the control ConfigMap, and take out again.

use std::sync::Arc;

use ebbtide_core::model::{Controls, Directive, Instruction, Kind, NodeRef, Object, ObjectKey};

use super::{Event, World};
use crate::scenario::{Action, Step};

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
        let (instruction, until) =
            (Instruction::new(directive, self.now), self.now + step.lasting.unwrap_or_default().0);
        let superseded = self.instructions.iter().find(|held| held.directive.key() == instruction.directive.key());
        superseded.cloned().inspect(|earlier| self.withdraw(earlier));
        self.instructions.push(instruction.clone());
        self.publish_instructions();
        self.agenda.add(until, Event::Withdraw(Box::new(instruction)));
        self.troubles.count(step.action, until);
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
