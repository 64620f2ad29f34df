//! Judges moves: that each is worth making, that new comes before old, and that they stop.

use std::time::Duration;

use ebbtide_core::model::{GroupId, Placed, Swap, Timestamp};
use ebbtide_core::notice::Notice;
use ebbtide_core::reason::GrowCause;
use ebbtide_core::settings::MinSaving;

use super::Checker;
use super::Guarantee::Moves;
use super::deadlines::Deadlines;
use super::requests::WATCH_LAG;
use crate::scenario::Group;
use crate::world::{MachineKey, World};

#[derive(Clone, Default)]
pub struct Record {
    /// Every move, with its machines and when it began.
    begun: Vec<(Vec<MachineKey>, Swap, Timestamp)>,
    /// When each of the moves that fenced a node did so.
    harmed_at: Vec<Timestamp>,
    /// When a move last began, fenced a node, ended or was called off.
    active_at: Timestamp,
    /// When the last rest of a workload ends. A run goes on past that, to see whether its move is tried for ever.
    pub resumes_at: Timestamp,
}

fn group<'w>(world: &'w World, id: &GroupId) -> Option<&'w Group> {
    Some(&world.scenario.groups[world.scenario.group_named(id.as_str())?])
}

fn notional_cost(group: &Group) -> f64 {
    group.cpu.0 as f64 / 1000.0 + (group.memory.0 >> 20) as f64 / 1024.0 / 7.5 + f64::from(group.gpus) * 30.0
}

impl Checker {
    pub(super) fn hear_of_move(&mut self, world: &World, notice: &Notice) {
        if let Notice::MoveBegan(swap) = notice {
            let nodes = swap.leavers.iter().filter_map(|leaver| world.store.find_node(&leaver.node));
            self.moves.begun.push((nodes.map(|entry| entry.machine).collect(), swap.clone(), world.now));
            // Prices that the scenario does not know come from the flags of a saved cluster.
            if world.scenario.settings.prices.is_empty() {
                self.judge_saving(world, swap);
            }
        }
        // Judged at the call, since a deposed leader may still begin a move, and then never makes one.
        if let Notice::Growing { change, cause: GrowCause::Move } = notice
            && let Some(group) = world.scenario.group_named(change.group.as_str())
        {
            let holds = world.surplus(group) >= 0 || world.was_meddled_with_lately(group);
            self.require(world, Moves, holds, || {
                format!("a move asks {} for more, though it has yet to fill its size", change.group)
            });
        }
        if let Notice::MoveStranded { pause, .. } = notice {
            self.moves.resumes_at = self.moves.resumes_at.max(world.now + *pause);
        }
        if matches!(notice, Notice::MoveBegan(_) | Notice::MoveEnded(_) | Notice::MoveCalledOff { .. }) {
            self.moves.active_at = world.now;
        }
    }

    fn judge_saving(&mut self, world: &World, swap: &Swap) {
        // A node is as large as its group was defined when it was launched.
        let as_launched = |leaver: &Placed| match world.store.find_node(&leaver.node) {
            Some(entry) => Some(world.definition_of(entry.machine)),
            None => group(world, &leaver.group).cloned(),
        };
        let old = Vec::from_iter(swap.leavers.iter().filter_map(as_launched));
        let old = Vec::from_iter(&old);
        // The engine may not know of a new definition yet.
        let as_known = |id: &GroupId| {
            let at = world.scenario.group_named(id.as_str())?;
            [world.scenario.groups[at].clone(), world.definition(at)].into_iter().min_by_key(|group| group.cpu.0)
        };
        let new =
            Vec::from_iter(swap.purchases.iter().flat_map(|(id, count)| (0..*count).filter_map(|_| as_known(id))));
        let new = Vec::from_iter(&new);
        let is_money = swap.bill.is_money || old.iter().chain(&new).any(|group| group.price.is_some());
        let cost =
            |group: &&Group| if is_money { group.price.map(|it| it.0.into()) } else { Some(notional_cost(group)) };
        let sum = |groups: &[&Group]| groups.iter().map(cost).sum::<Option<f64>>();
        let highest = old.iter().map(|group| group.priority).max().flatten();
        let is_worth_it = sum(&old).zip(sum(&new)).is_some_and(|(before, after)| {
            let least = match world.scenario.settings.moves.min_saving {
                MinSaving::Percent(percent) => before * percent / 100.0,
                MinSaving::Hourly(amount) => amount.into(),
            };
            let is_a_return = !new.is_empty() && new.iter().all(|group| group.priority > highest);
            is_a_return || (before > after && before - after >= least - 1e-5)
        });
        let holds = is_worth_it && new.iter().all(|group| group.priority >= highest);
        self.require(world, Moves, holds, || format!("the move to {swap} is not worth making"));
    }

    /// Judges the start of a removal that claims to be a part of a move.
    pub(super) fn judge_replaced(&mut self, world: &World, machine: MachineKey) {
        let name = &world.machines[machine].name;
        let found = self.moves.begun.iter().rfind(|(machines, ..)| machines.contains(&machine)).cloned();
        self.require(world, Moves, found.is_some(), || format!("{name} is removed for a move that never began"));
        let Some((machines, swap, began_at)) = found else { return };
        for (id, count) in &swap.purchases {
            let has_come = |key: &MachineKey| {
                let is_new = self.stories.get(key).is_some_and(|story| story.joined_at + WATCH_LAG >= began_at);
                let is_usable = world.node_of(*key).is_none_or(|entry| entry.readied > 0);
                is_new && is_usable && world.scenario.groups[world.machines[*key].group].name.as_str() == id.as_str()
            };
            let holds = (0..world.machines.len()).filter(has_come).count() >= *count as usize;
            self.require(world, Moves, holds, || format!("{name} is removed before group {id} has delivered"));
        }
        self.moves.active_at = world.now;
        if machines.first() == Some(&machine) {
            self.moves.harmed_at.push(world.now);
            self.judge_churn(world);
        }
    }

    /// Once nothing changes any more, moves must end, and after few enough that no node is replaced over and over.
    fn judge_churn(&mut self, world: &World) {
        let steady_since = world.troubles.calm_at.max(self.changed_at);
        let count = self.moves.harmed_at.iter().filter(|at| **at > steady_since).count();
        let scenario = &world.scenario;
        let pods = world.store.pods.values().filter(|entry| !scenario.workloads[entry.workload].is_daemon()).count();
        let nodes: u32 = scenario.groups.iter().map(|group| group.nodes).sum();
        let holds = count <= 2 * pods.min(50) + 2 * nodes as usize + 4;
        self.require(world, Moves, holds, || format!("{count} moves were made under steady demand"));
    }

    /// Whether any move that the engine had in mind would have begun by now.
    pub(super) fn moves_have_stopped(&mut self, world: &World, deadlines: &Deadlines, quiet: Duration) -> bool {
        let settings = &world.scenario.settings;
        if !settings.moves.enabled {
            return true;
        }
        let timers = settings.group_defaults.unneeded_time + settings.shrink.delay_after_add;
        let pause = timers + settings.shrink.recheck_timeout + deadlines.reaction;
        let has_stopped = quiet.min(world.now.since(self.moves.active_at)) > pause;
        let longest = deadlines.rest * (2 + world.scenario.groups.iter().map(|group| group.nodes).sum::<u32>() / 4);
        let is_in_time = has_stopped || quiet <= world.scenario.duration + longest;
        self.require(world, Moves, is_in_time, || "moves go on under steady demand".into());
        has_stopped
    }
}
