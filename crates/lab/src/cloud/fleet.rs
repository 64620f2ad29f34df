//! The machines of one group. The target is kept apart from them, and they follow it.

use std::time::Instant;

use tonic::Status;

use super::group::{Group, Supply};
use super::journal::{Entry, Sighting};

/// Where a machine is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MachineState {
    /// Booting.
    Creating,
    /// Listed as creating, with an error; it will never run.
    OutOfStock,
    /// Up, with or without a Node.
    Running,
    /// On its way out.
    Deleting,
}

/// A machine. Its Node, if it gets one, has the same name.
#[derive(Clone, Debug)]
pub struct Machine {
    /// Its name.
    pub name: String,
    /// Its state.
    pub state: MachineState,
    pub(super) since: Instant,
    pub(super) joins: bool,
}

impl Machine {
    pub(super) fn enter(&mut self, state: MachineState) {
        (self.state, self.since) = (state, Instant::now());
    }
}

/// A group with its target and its machines.
#[derive(Clone, Debug)]
pub struct Fleet {
    /// The settings.
    pub group: Group,
    /// The size that the cloud works towards.
    pub target: i32,
    /// The machines that exist, oldest first.
    pub machines: Vec<Machine>,
    launched: usize,
}

impl Fleet {
    pub(super) fn new(group: Group) -> Self {
        Self { group, target: 0, machines: Vec::new(), launched: 0 }
    }

    /// One machine.
    pub fn machine(&self, name: &str) -> Option<&Machine> {
        self.machines.iter().find(|machine| machine.name == name)
    }

    pub(super) fn machine_mut(&mut self, name: &str) -> Option<&mut Machine> {
        self.machines.iter_mut().find(|machine| machine.name == name)
    }

    pub(super) fn launch(&mut self, state: MachineState) -> String {
        self.launched += 1;
        let name = format!("{}-{}", self.group.name, self.launched);
        let joins = self.group.supply != Supply::NeverJoins;
        self.machines.push(Machine { name: name.clone(), state, since: Instant::now(), joins });
        name
    }

    /// Like a real cloud, this does not refuse a target below the number of machines.
    pub(super) fn resize(&mut self, delta: i32) -> Result<Entry, Status> {
        let target = self.target.saturating_add(delta);
        if target < 0 || (delta > 0 && target > self.group.max) {
            return Err(Status::out_of_range(format!("{} cannot have {target} machines", self.group.name)));
        }
        self.target = target;
        Ok(Entry::Resized { group: self.group.name.clone(), delta })
    }

    pub(super) fn delete(&mut self, name: &str, seen: Sighting) -> Result<Vec<Entry>, Status> {
        let repeats_cut_again = self.group.repeats_cut_again;
        let machine = self.machine_mut(name).ok_or_else(|| Status::unknown(format!("{name} is not a member")))?;
        let mut entries = Vec::new();
        if machine.state != MachineState::Deleting {
            machine.enter(MachineState::Deleting);
            entries.push(Entry::Doomed { machine: name.into(), seen });
        } else if !repeats_cut_again {
            return Ok(entries);
        }
        self.target = (self.target - 1).max(0);
        entries.push(Entry::Cut { machine: name.into() });
        Ok(entries)
    }

    /// Launches or dooms machines until their number meets the target. The victim is always the busiest.
    pub(super) fn follow_target(&mut self, busyness: impl Fn(&str) -> usize) -> Vec<Entry> {
        let living = self.machines.iter().filter(|machine| machine.state != MachineState::Deleting).count() as i32;
        for _ in living..self.target {
            match self.group.supply {
                Supply::Plenty | Supply::NeverJoins => self.launch(MachineState::Creating),
                Supply::StockOut => self.launch(MachineState::OutOfStock),
                Supply::Unfilled => break,
            };
        }
        let sacrifice = |_| {
            let living = self.machines.iter_mut().filter(|machine| machine.state != MachineState::Deleting);
            let victim = living.max_by_key(|machine| busyness(&machine.name))?;
            victim.enter(MachineState::Deleting);
            Some(Entry::Sacrificed { machine: victim.name.clone() })
        };
        (self.target..living).filter_map(sacrifice).collect()
    }
}
