//! Judges whether evictions are needless: of a pod that has come back, or after too many drains that came to nothing.

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_core::model::{Revision, Timestamp};

use super::debts::is_forgetful;
use super::{Checker, Guarantee, is_fenced};
use crate::agenda::seconds;
use crate::scenario::Action;
use crate::world::{Fact, MachineKey, NodeEntry, PodEntry, World};

/// How many drains of a group may evict a workload in vain before it must be left alone, and for how long.
const TRIES: u32 = 2;
const REST: Duration = seconds(1500);

#[derive(Clone, Default)]
pub(super) struct Record {
    /// For each fenced machine, the workloads that it has lost pods of, each with when it lost the first.
    draining: BTreeMap<MachineKey, BTreeMap<usize, Revision>>,
    /// For each group and workload, how many drains have evicted it in vain, and when the last was undone.
    in_vain: BTreeMap<(usize, usize), (u32, Timestamp)>,
}

impl Record {
    pub fn observe(&mut self, world: &World, fact: &Fact) {
        match fact {
            Fact::Evicted { workload, from: Some(machine) } if !world.scenario.workloads[*workload].is_daemon() => {
                self.draining.entry(*machine).or_default().entry(*workload).or_insert(world.store.revision);
            }
            Fact::Edited { before, after, machine } if is_fenced(before) && !is_fenced(after) => {
                for workload in self.draining.remove(machine).unwrap_or_default().into_keys() {
                    let (count, at) = self.in_vain.entry((world.machines[*machine].group, workload)).or_default();
                    (*count, *at) = (*count + 1, world.now);
                }
            }
            // An eviction may have landed after the last drain was undone.
            Fact::Edited { before, after, machine } if !is_fenced(before) && is_fenced(after) => {
                self.draining.remove(machine);
            }
            Fact::Decremented { machine, .. } | Fact::NodeDeleted(machine) => {
                for workload in self.draining.remove(machine).unwrap_or_default().into_keys() {
                    self.in_vain.remove(&(world.machines[*machine].group, workload));
                }
            }
            _ => {}
        }
    }
}

impl Checker {
    pub(super) fn judge_need(&mut self, world: &World, host: &NodeEntry, pod: &PodEntry) {
        let (name, group) = (&pod.pod.key.name, world.machines[host.machine].group);
        let first_loss = self.evictions.draining.get(&host.machine).and_then(|lost| lost.get(&pod.workload));
        let has_come_back = first_loss.is_some_and(|first| pod.bound > Some(*first));
        let fenced_at = self.stories.get(&host.machine).and_then(|story| story.node.fenced_at);
        let is_resting = self
            .evictions
            .in_vain
            .get(&(group, pod.workload))
            .is_some_and(|(count, at)| *count >= TRIES && world.now.since(*at) < REST && fenced_at > Some(*at));
        let changed_hands = [Action::Crash, Action::Stall, Action::SecondLeader]
            .iter()
            .any(|it| world.troubles.struck.contains_key(it));
        let has_come_back =
            has_come_back && !self.waive(changed_hands, "a new leader did not know what had been evicted");
        self.require(world, Guarantee::G8, !has_come_back, || {
            format!("{name} came back to {}, and was evicted too", host.node.name)
        });

        let is_excused = changed_hands || is_forgetful(world) || world.scenario.has_people();
        let is_resting =
            is_resting && !self.waive(is_excused, "a drain in vain was a person's doing, or not remembered");
        self.require(world, Guarantee::G8, !is_resting, || format!("{name} was evicted after {TRIES} drains in vain"));
    }
}
