//! Keeps account of what reaps do to a group's size: one raise for each cut, and the raise first if the node works.

use std::collections::BTreeMap;

use ebbtide_core::model::{Class, Timestamp};
use ebbtide_core::notice::Notice;
use ebbtide_core::reason::GrowCause;

use super::Checker;
use super::Guarantee::Reaping;
use super::reaping::Kill;
use crate::scenario::Action;
use crate::world::{Life, MachineKey, Origin, World};

#[derive(Clone, Default)]
pub struct Size {
    /// The raises for reaps, less the cuts.
    balance: i64,
    /// The machines whose reap began and has not cut, so that they may hold a spare, each with since when.
    holders: BTreeMap<MachineKey, Timestamp>,
    /// Raises that may be owed besides, since something else took a spare away or made up for a cut.
    repeats: i64,
    /// Each process's latest announced raise: from which size, and whether it is for a reap.
    announced: BTreeMap<usize, (u32, bool)>,
    /// The size that a reap's cut has taken the group from, until it is back there.
    pub short_of: Option<u32>,
    lowered_at: Timestamp,
    /// When the group last had no room for a spare, or was refused one.
    full_at: Timestamp,
    raised_at: Timestamp,
    /// That raise may have been another reap's than the one that drains next.
    raise_is_shared: bool,
    /// The size at which each reap that has not cut began.
    began_with: BTreeMap<MachineKey, u32>,
    /// When the first reap began, and when one was last seen under way.
    pub first_reap: Option<Timestamp>,
    pub last_reap: Timestamp,
    /// When the engine last said that the group fails to deliver.
    pub failed_at: Option<Timestamp>,
}

impl Size {
    /// No raise is owed any more, though one may still come.
    fn forgive(&mut self) {
        (self.repeats, self.balance) = (self.repeats - self.balance.min(0), self.balance.max(0));
    }
}

impl Checker {
    fn size(&mut self, group: usize) -> &mut Size {
        self.sizes.entry(group).or_default()
    }

    pub(super) fn note_removal(&mut self, world: &World, machine: MachineKey, class: Option<Class>) {
        let group = world.machines[machine].group;
        let size = self.size(group);
        match class {
            None => return size.lowered_at = world.now,
            Some(Class::Ghost) => return,
            Some(_) => {}
        }
        let since = *size.holders.entry(machine).or_insert(world.now);
        size.repeats += i64::from(since < size.lowered_at.max(world.groups[group].meddled_at.unwrap_or_default()));
        size.began_with.insert(machine, world.groups[group].target);
        size.first_reap.get_or_insert(world.now);
        self.note_sizes(world);
    }

    pub(super) fn note_sizes(&mut self, world: &World) {
        for (group, size) in &mut self.sizes {
            let (spec, target) = (&world.scenario.groups[*group], world.groups[*group].target);
            // The places that cuts have freed are owed to the reaps that made them.
            let taken = target + u32::try_from(-size.balance).unwrap_or(0);
            if target < spec.min || taken >= spec.max || world.scenario.settings.limits.max_nodes.is_some() {
                size.full_at = world.now;
            }
            let is_moot = world.was_meddled_with_lately(*group);
            if size.short_of.take_if(|before| target >= *before || is_moot).is_some() {
                size.forgive();
            }
        }
        for (key, story) in self.stories.iter().filter(|(key, _)| world.machines[**key].life != Life::Gone) {
            if story.attempt.is_some_and(|attempt| attempt.class.is_some()) {
                self.sizes.entry(world.machines[*key].group).or_default().last_reap = world.now;
            }
        }
    }

    pub(super) fn hear_of_size(&mut self, world: &World, process: usize, notice: &Notice) {
        let id = match notice {
            Notice::Growing { change, .. } => &change.group,
            Notice::NoSpare { leaver, .. } => &leaver.group,
            Notice::GrowthFailed { group, .. } => group,
            _ => return,
        };
        let Some(group) = world.scenario.group_named(id.as_str()) else { return };
        let size = self.size(group);
        match notice {
            Notice::Growing { change, cause } => {
                size.announced.insert(process, (change.from, *cause == GrowCause::Spare));
                // The engine counts a size that it has asked for as taken.
                if change.to >= change.max && *cause != GrowCause::Spare {
                    size.full_at = world.now;
                }
            }
            Notice::NoSpare { .. } if world.troubles.struck.contains_key(&Action::Refuse) => size.full_at = world.now,
            Notice::GrowthFailed { .. } => size.failed_at = Some(world.now),
            _ => {}
        }
    }

    pub(super) fn note_resize(&mut self, world: &World, group: usize, read: u32, found: u32, origin: Origin) {
        let is_reaped = |key: &MachineKey| self.attempt(*key).is_some_and(|attempt| attempt.class.is_some());
        let reaps = world.groups[group].members.iter().filter(|key| is_reaped(key)).count();
        let (size, target) = (self.size(group), world.groups[group].target);
        if target < found {
            size.lowered_at = world.now;
        } else if target > found && !origin.past_window && size.announced.get(&origin.process) == Some(&(read, true)) {
            size.raise_is_shared = reaps > 1 || size.balance < 0;
            (size.balance, size.raised_at) = (size.balance + 1, world.now);
            size.short_of.take_if(|_| size.balance >= 0);
            self.judge_balance(world, group);
        }
        self.note_sizes(world);
    }

    /// `size_before` is the group's, if the cut lowers it.
    pub(super) fn note_cut(&mut self, world: &World, machine: MachineKey, size_before: Option<u32>, origin: Origin) {
        let group = world.machines[machine].group;
        let Some(class) = self.class(world, origin.process, machine).filter(|_| !origin.past_window) else {
            return self.size(group).lowered_at = world.now;
        };
        self.kills.push(Kill { machine, class, at: world.now, process: origin.process });
        let size = self.size(group);
        let since = size.holders.remove(&machine).unwrap_or(world.now);
        let was_robbed = since < size.lowered_at.max(world.groups[group].meddled_at.unwrap_or_default());
        size.repeats += i64::from(was_robbed && size_before.is_none());
        size.balance -= i64::from(size_before.is_some());
        // Growth for pods since the reap began serves as its spare, and no raise may pass the maximum.
        let former = size.began_with.remove(&machine).unwrap_or(u32::MAX).min(world.scenario.groups[group].max);
        size.short_of = size.short_of.max(size_before.filter(|_| size.balance < 0).map(|before| before.min(former)));
        self.judge_balance(world, group);
    }

    /// A spare's note is lost with the Node of a machine that lives on, so its next reap may raise again.
    pub(super) fn note_lost_node(&mut self, world: &World, machine: MachineKey) {
        let Some(size) = self.sizes.get_mut(&world.machines[machine].group) else { return };
        let lives_on = world.machines[machine].life == Life::Running;
        size.repeats += i64::from(lives_on && size.balance > 0 && size.holders.contains_key(&machine));
    }

    fn judge_balance(&mut self, world: &World, group: usize) {
        let size = self.size(group);
        let holds = size.balance <= size.holders.len() as i64 + size.repeats;
        let name = &world.scenario.groups[group].name;
        self.require(world, Reaping, holds, || format!("{name} was raised more often than its reaps lower it"));
    }

    /// Judges the first eviction from a node that works.
    pub(super) fn judge_replacement(&mut self, world: &World, process: usize, machine: MachineKey) {
        let (group, name) = (world.machines[machine].group, &world.machines[machine].name);
        let Some(began_at) = self.attempt(machine).map(|attempt| attempt.began_at) else { return };
        let size = self.size(group);
        // The spare of a reap that was undone serves the next.
        let since = size.first_reap.filter(|_| size.raised_at < began_at).unwrap_or(began_at);
        let is_newcomer = |key: MachineKey| {
            world.machines[key].launched >= since && world.node_of(key).is_some_and(|entry| entry.readied > 0)
        };
        let has_come = world.groups[group].members.iter().copied().any(is_newcomer);
        let patience = world.scenario.settings.group_defaults.max_provision_time;
        let mut launches = world.groups[group].members.iter().map(|key| world.machines[*key].launched);
        let has_old_spare = launches.any(|at| at >= since && at + patience < began_at);
        let lately = |at: Timestamp| at + world.scenario.settings.settling_window * 2 >= began_at;
        let (had_no_room, is_disturbed) = (
            (size.raised_at < began_at || size.raise_is_shared) && lately(size.full_at),
            world.groups[group].meddled_at,
        );
        let is_all_overdue =
            world.scenario.pass_interval.is_some() && self.clock(world, process) >= world.now + patience;
        let holds = has_come
            || had_no_room
            || self.waive(has_old_spare, "an undone reap's spare was too old to be told from other nodes")
            || self.waive(is_all_overdue, "by a single pass's clock, every new machine was overdue")
            || self.waive(is_disturbed.is_some_and(lately), "someone else changed a group while its spare was coming");
        self.require(world, Reaping, holds, || format!("{name} was drained before a replacement was usable"));
    }
}
