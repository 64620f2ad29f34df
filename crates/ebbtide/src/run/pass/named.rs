//! Which machines the Nodes name. On AWS, those are the ones that a pass may touch.

use std::collections::{BTreeMap, BTreeSet};

use ebbtide_core::model::{Change, MachineId, Object, ObjectKey};

#[derive(Default)]
pub struct Named {
    by_node: BTreeMap<ObjectKey, MachineId>,
    /// A part of the first list would make the other Nodes' machines look as if they had none.
    is_whole: bool,
    is_news: bool,
}

impl Named {
    /// Takes in a change to the Nodes.
    pub fn note(&mut self, change: &Change) {
        self.is_news |= match change {
            Change::Put(key, Object::Node(node)) => match &node.machine {
                Some(machine) => self.by_node.insert(key.clone(), machine.clone()).as_ref() != Some(machine),
                None => self.by_node.remove(key).is_some(),
            },
            Change::Removed(key) => self.by_node.remove(key).is_some(),
            Change::Synced => !std::mem::replace(&mut self.is_whole, true),
            _ => false,
        };
    }

    /// All of them, if they have changed since the last call.
    pub fn take_news(&mut self) -> Option<BTreeSet<MachineId>> {
        (self.is_whole && std::mem::take(&mut self.is_news)).then(|| self.by_node.values().cloned().collect())
    }
}
