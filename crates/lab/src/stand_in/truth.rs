//! What is so in a cloud, and the ways in which it changes on every cloud alike.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::cloud::Group;

/// Where a machine is in its life.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Life {
    /// It was launched, and does not run yet.
    Booting,
    /// It holds a place in its group, and will never run.
    Failed,
    /// It runs.
    Running,
    /// It is being destroyed.
    Dying,
    /// It no longer exists.
    Gone,
}

/// What began a machine's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum End {
    /// A call that named it.
    Asked,
    /// The size fell below the count, and the cloud chose it.
    Sacrificed,
    /// The test.
    Outside,
}

/// Whether a machine's end lowers its group's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cut {
    /// It does.
    Yes,
    /// It does not, so the cloud launches another.
    No,
}

/// A machine that exists, or once did.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Machine {
    /// The name of its Node. A successor may have it too.
    pub name: String,
    /// Its Node's `spec.providerID`.
    pub provider_id: String,
    /// A number that no other machine ever has.
    pub serial: u64,
    /// The group that launched it.
    pub group: String,
    /// Whether it has stayed in that group.
    pub is_member: bool,
    /// Its state.
    pub life: Life,
    /// What began its end.
    pub end: Option<End>,
}

impl Machine {
    /// Whether it is neither dying nor gone.
    pub fn is_living(&self) -> bool {
        !matches!(self.life, Life::Dying | Life::Gone)
    }
}

/// A change by someone other than the autoscaler. Machines go by their names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outside {
    /// A group gets a new size, and its machines follow.
    Resize {
        /// The group.
        group: String,
        /// Its size.
        size: u32,
    },
    /// A machine leaves its group and runs on. The size falls by one.
    Detach(String),
    /// A machine begins to die. The size falls by one.
    Terminate(String),
    /// A machine is gone at once. The size falls by one.
    Vanish(String),
    /// A machine is gone at once, and a running successor has its name. The size stays.
    Recreate(String),
    /// This group's launches fail from now on.
    RunOut(String),
}

/// Every group's size, and every machine. A stand-in may keep its state in one.
#[derive(Clone, Debug)]
pub struct Truth {
    /// Each group's size.
    pub sizes: BTreeMap<String, u32>,
    /// Every machine that ever was, oldest first.
    pub machines: Vec<Machine>,
    /// The groups whose launches fail.
    pub run_out: BTreeSet<String>,
    /// A new machine takes the lowest number that is free.
    pub reuses_names: bool,
    provider_id: fn(&str, u64) -> String,
}

impl Truth {
    /// Empty groups. `provider_id` makes a machine's from its name and serial.
    pub fn new(groups: &[Group], provider_id: fn(&str, u64) -> String) -> Self {
        let sizes = groups.iter().map(|group| (group.name.clone(), 0)).collect();
        Self { sizes, machines: Vec::new(), run_out: BTreeSet::new(), reuses_names: false, provider_id }
    }

    /// The newest machine of that name.
    pub fn machine(&self, name: &str) -> Option<&Machine> {
        self.machines.iter().rfind(|machine| machine.name == name)
    }

    /// The machines that a group lists: those that have neither left nor gone.
    pub fn members<'a>(&'a self, group: &'a str) -> impl Iterator<Item = &'a Machine> {
        let is_listed = move |it: &&Machine| it.group == group && it.is_member && it.life != Life::Gone;
        self.machines.iter().filter(is_listed)
    }

    /// The members of a group that an earlier truth did not have.
    pub fn launched_since<'a>(&'a self, earlier: &'a Self, group: &'a str) -> impl Iterator<Item = &'a Machine> {
        self.members(group).filter(|machine| earlier.machines.iter().all(|known| known.serial != machine.serial))
    }

    /// The names of the machines whose end began in that way, oldest machine first.
    pub fn ended(&self, end: End) -> Vec<&str> {
        self.machines.iter().filter(|machine| machine.end == Some(end)).map(|machine| machine.name.as_str()).collect()
    }

    /// Launches a machine of that name, and leaves the size alone.
    pub fn launch(&mut self, group: &str, name: &str) -> &mut Machine {
        let (place, serial) = (self.machines.len(), self.machines.len() as u64 + 1);
        self.machines.push(Machine {
            name: name.into(),
            provider_id: (self.provider_id)(name, serial),
            serial,
            group: group.into(),
            is_member: true,
            life: if self.run_out.contains(group) { Life::Failed } else { Life::Booting },
            end: None,
        });
        &mut self.machines[place]
    }

    /// Sets a size, then launches machines or sacrifices the oldest until their number meets it.
    pub fn resize(&mut self, group: &str, size: u32) {
        self.sizes.insert(group.into(), size);
        let living = self.members(group).filter(|machine| machine.is_living()).count();
        let newest: BTreeMap<&String, Life> = self.machines.iter().map(|it| (&it.name, it.life)).collect();
        let is_free = |name: &String| newest.get(name).is_none_or(|life| self.reuses_names && *life == Life::Gone);
        let names = (1..).map(|number| format!("{group}-{number}")).filter(is_free);
        for name in names.take((size as usize).saturating_sub(living)).collect::<Vec<_>>() {
            self.launch(group, &name);
        }
        let members = self.machines.iter_mut().filter(|it| it.group == group && it.is_member && it.is_living());
        for victim in members.take(living.saturating_sub(size as usize)) {
            (victim.life, victim.end) = (Life::Dying, Some(End::Sacrificed));
        }
    }

    /// Begins the end of a machine that a call has named. A decrement is made even if it was dying already.
    pub fn doom(&mut self, name: &str, cut: Cut) -> Result<()> {
        self.change(name, cut, |machine| {
            if machine.is_living() {
                (machine.life, machine.end) = (Life::Dying, Some(End::Asked));
            }
        })
    }

    /// Finishes every transition.
    pub fn settle(&mut self) {
        for machine in &mut self.machines {
            machine.life = match machine.life {
                Life::Booting => Life::Running,
                Life::Dying => Life::Gone,
                other => other,
            };
        }
    }

    /// Makes a change from outside.
    pub fn meddle(&mut self, change: Outside) -> Result<()> {
        let end_as = |life| move |machine: &mut Machine| (machine.life, machine.end) = (life, Some(End::Outside));
        match change {
            Outside::Resize { group, size } => self.resize(&group, size),
            Outside::Detach(name) => self.change(&name, Cut::Yes, |machine| machine.is_member = false)?,
            Outside::Terminate(name) => self.change(&name, Cut::Yes, end_as(Life::Dying))?,
            Outside::Vanish(name) => self.change(&name, Cut::Yes, end_as(Life::Gone))?,
            Outside::Recreate(name) => {
                let machine = self.machine_mut(&name)?;
                end_as(Life::Gone)(machine);
                let group = machine.group.clone();
                self.launch(&group, &name).life = Life::Running;
            }
            Outside::RunOut(group) => drop(self.run_out.insert(group)),
        }
        Ok(())
    }

    /// The newest machine of that name, to be changed with no regard for its group's size.
    pub fn machine_mut(&mut self, name: &str) -> Result<&mut Machine> {
        self.machines.iter_mut().rfind(|machine| machine.name == name).with_context(|| format!("no machine {name}"))
    }

    fn change(&mut self, name: &str, cut: Cut, edit: impl FnOnce(&mut Machine)) -> Result<()> {
        let machine = self.machine_mut(name)?;
        let (group, cuts) = (machine.group.clone(), machine.is_member && cut == Cut::Yes);
        edit(machine);
        self.resize(&group, self.sizes[&group].saturating_sub(cuts.into()));
        Ok(())
    }
}
