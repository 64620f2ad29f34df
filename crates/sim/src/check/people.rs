//! Judges whether people are obeyed, and that nothing is done in their name that they did not ask for.

use std::time::Duration;

use ebbtide_core::model::{Directive, Instruction};

use super::Checker;
use super::Guarantee::{G1, G8};
use super::reaping::blind_spot;
use crate::world::{MachineKey, World};

impl Checker {
    /// Judges an eviction or a delete, whatever its cause. An instruction may go unheard for as long as `grace`.
    pub(super) fn judge_instructions(&mut self, world: &World, process: usize, machine: MachineKey, grace: Duration) {
        let (name, node) = (&world.machines[machine].name, world.node_of(machine).map(|entry| entry.node.reference()));
        let own_group = world.scenario.groups[world.machines[machine].group].name.as_str();
        for instruction @ Instruction { directive, .. } in &world.instructions {
            let forbids = match directive {
                Directive::Pause { group, .. } => group.as_ref().is_none_or(|group| group.as_str() == own_group),
                Directive::Cancel { node: meant } => node.as_ref() == Some(meant),
                _ => false,
            };
            let is_news = world.now.since(instruction.at.0) <= grace;
            let seems_stale = !directive.is_a_pause() && self.skew(process).unsigned_abs() >= 3_000_000;
            let holds = !forbids
                || self.waive(is_news, "a person's instruction had only just been given")
                || self.waive(seems_stale, "replicas disagreed on the time");
            self.require(world, G8, holds, || format!("{name} was harmed against a person's instruction"));
        }
    }

    /// Judges the start of a removal that is said to be requested, and each harm that it does.
    pub(super) fn judge_request_stands(&mut self, world: &World, machine: MachineKey) {
        let Some(entry) = world.node_of(machine) else { return };
        let is_news = world.now.since(entry.changed_at) <= blind_spot(world);
        let stands = world.is_requested(&entry.node.reference(), false)
            || self.waive(is_news, "a request had only just been withdrawn");
        self.require(world, G1, stands, || format!("{} is removed on a request that nobody has made", entry.node.name));
    }
}
