//! A cloud where one write marks a machine, another lowers the size, and a controller then picks by the marks.

use ebbtide_core::model::RemovalId;
use ebbtide_core::protocol::{CloudError, RemovalTarget, StepReport};

use super::{Fact, Life, MachineKey, Origin, World};
use crate::scenario::Removal;

/// Asks the controller to pick this machine first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mark {
    /// Another autoscaler's leftover, which outranks the rest.
    Stale,
    /// A removal's. The oldest goes first.
    Ours { serial: u64, removal: RemovalId },
}

impl Mark {
    pub fn removal(&self) -> Option<&RemovalId> {
        if let Self::Ours { removal, .. } = self { Some(removal) } else { None }
    }

    fn token(&self) -> Option<String> {
        if let Self::Ours { serial, .. } = self { Some(serial.to_string()) } else { None }
    }
}

impl World {
    /// The removal that has marked the machine.
    pub fn marker_of(&self, key: MachineKey) -> Option<&RemovalId> {
        self.machines[key].mark.as_ref()?.removal()
    }

    /// Whether the machine is marked, and the decrement that goes with its mark has landed.
    pub fn is_committed(&self, key: MachineKey) -> bool {
        let receipts = &self.groups[self.machines[key].group].receipts;
        self.marker_of(key).is_some_and(|removal| receipts.contains(&(key, removal.clone())))
    }

    /// Whether its decrement has landed, and the controller has yet to act on it.
    pub fn awaits_pick(&self, key: MachineKey) -> bool {
        self.is_committed(key) && self.surplus(self.machines[key].group) > 0
    }

    pub(super) fn leave_stale_mark(&mut self, key: MachineKey) -> bool {
        let takes_it = self.scenario.cloud.removal == Removal::MarkThenDecrement && self.machines[key].mark.is_none();
        if takes_it {
            self.machines[key].mark = Some(Mark::Stale);
        }
        takes_it
    }

    fn stale_marks(&self, group: usize) -> Vec<MachineKey> {
        self.living(group).filter(|key| self.machines[*key].mark == Some(Mark::Stale)).collect()
    }

    /// Whether this pick follows a stale mark, and leaves too few decrements for the machines that were meant. That is noted.
    pub(super) fn note_misdirection(&mut self, taken: MachineKey) -> bool {
        let group = self.machines[taken].group;
        let mut meant: Vec<_> = self.living(group).filter(|key| self.is_committed(*key)).collect();
        meant.sort_by_key(|key| &self.machines[*key].mark);
        let spared = meant.get(self.surplus(group) as usize - 1);
        let Some(spared) = spared.filter(|_| self.machines[taken].mark == Some(Mark::Stale)) else { return false };
        self.machines[*spared].bystander = Some(taken);
        self.facts.push(Fact::Misdirected(group));
        true
    }

    pub(super) fn mark(&mut self, key: MachineKey, target: &RemovalTarget) -> StepReport {
        let stale = self.stale_marks(self.machines[key].group);
        stale.iter().for_each(|other| self.machines[*other].mark = None);
        let tidied = stale.iter().map(|other| format!("that of {}", self.machines[*other].name)).collect();
        let serial = self.store.next_revision().0;
        let mark = &mut self.machines[key].mark;
        mark.take_if(|mark| mark.removal() != Some(&target.id));
        let mark = mark.get_or_insert(Mark::Ours { serial, removal: target.id.clone() });
        StepReport { state: mark.token(), tidied, ..StepReport::default() }
    }

    /// The token from `mark` makes the write conditional. With none, it lowers the size whatever is marked.
    pub(super) fn decrement(
        &mut self,
        key: MachineKey,
        target: &RemovalTarget,
        origin: Origin,
    ) -> Result<(), CloudError> {
        let machine = &self.machines[key];
        let repeated = self.groups[machine.group].receipts.contains(&(key, target.id.clone()));
        if !self.scenario.cloud.repeats_cut_again && repeated {
            return Ok(());
        }
        if machine.life.is_doomed() && !repeated {
            return Err(CloudError::Refused("the machine is already being deleted".into()));
        }
        if target.state.is_some() && target.state != machine.mark.as_ref().and_then(Mark::token) {
            return Err(CloudError::Busy("the machine has changed since it was marked".into()));
        }
        if !self.stale_marks(machine.group).is_empty() {
            return Err(CloudError::Busy("another machine has been marked since".into()));
        }
        self.groups[machine.group].receipts.insert((key, target.id.clone()));
        self.lower_for(key, target, origin);
        Ok(())
    }

    pub(super) fn read_receipt(&self, key: MachineKey, target: &RemovalTarget) -> StepReport {
        let machine = &self.machines[key];
        let committed = self.groups[machine.group].receipts.contains(&(key, target.id.clone()));
        StepReport {
            committed: target.aftermath.shrinks().then_some(committed),
            exists: Some(machine.life != Life::Gone),
            bystander: machine.bystander.filter(|_| committed).map(|taken| self.machines[taken].id.clone()),
            ..StepReport::default()
        }
    }

    pub(super) fn unmark(&mut self, key: MachineKey, target: &RemovalTarget) {
        self.machines[key].mark.take_if(|mark| mark.removal() == Some(&target.id));
        self.groups[self.machines[key].group].receipts.remove(&(key, target.id.clone()));
    }
}
