//! Brings what people have asked for in the control ConfigMap to bear on the groups.

use std::sync::Arc;

use super::Engine;
use super::agenda::Scope;
use crate::model::{Controls, Directive, Kind, Wishes};
use crate::notice::Notice;

#[derive(Clone, Debug, Default)]
pub(super) struct Obedience {
    /// As last read. A refusal to read it, as from a server that is starting, lifts no pause and withdraws no request.
    pub controls: Option<Arc<Controls>>,
    /// Nothing that bears on it has changed since it was last applied.
    pub is_current: bool,
}

impl Engine {
    pub(super) fn obey(&mut self) {
        if std::mem::replace(&mut self.obedience.is_current, true) {
            return;
        }
        let read = self.cluster.controls();
        if read.is_some() && read != self.obedience.controls {
            self.obedience.controls = read;
            self.agenda.plan_at(Scope::Everything, self.out.now);
        }
        let Some(controls) = self.obedience.controls.clone() else { return };
        for (key, error) in controls.illegible.iter().cloned() {
            self.out.remind(Notice::BadInstruction { key, error });
        }
        self.apply_to_groups(&controls);
        let groups = &self.fleet.groups;
        let has_failed = |uid: &_, at| groups.values().any(|group| group.memory.failed_requests.get(uid) == Some(&at));
        self.fleet.wishes = Wishes::of(&controls, self.out.now, has_failed);
        for memory in self.fleet.groups.values_mut().map(|group| &mut group.memory) {
            memory.failed_requests.retain(|uid, _| self.fleet.wishes.petitions.contains_key(uid));
        }
    }

    fn apply_to_groups(&mut self, controls: &Controls) {
        for (id, group) in &mut self.fleet.groups {
            let pause = controls.pause_of(id);
            if std::mem::replace(&mut group.memory.pause, pause) != pause {
                self.out.tell(Notice::Paused { group: id.clone(), pause });
                self.ledger.touch();
            }
            let is_lifted = |removal| controls.instructions.iter().any(|it| it.directive == removal);
            if group
                .memory
                .halt
                .take_if(|halt| is_lifted(Directive::LiftHalt { removal: halt.removal.clone() }))
                .is_some()
            {
                self.out.tell(Notice::RemovalsResumed(id.clone()));
                self.ledger.touch();
            }
        }
    }

    /// Whether the role lets us read the control ConfigMap.
    pub(super) fn hears_people(&self) -> bool {
        self.cluster.is_available(Kind::Control)
    }
}
