//! Counts what happens, for the summary and for a scenario's expectations.

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_core::model::{Span, marks};
use ebbtide_core::notice::{Notice, Subject};
use ebbtide_core::protocol::Request;
use ebbtide_core::reason::{BudgetHold, Keep};

use crate::check::{Checker, has_record};
use crate::report::{Coverage, Summary};
use crate::scenario::{Action, Call, Expectation, Measure, Name};
use crate::world::{Fact, Life, MachineKey, World};

/// What a counted event was about.
#[derive(Clone, Copy)]
enum About {
    Machine(MachineKey),
    Group(usize),
    Workload(usize),
}

#[derive(Clone, Default)]
pub struct Tally {
    /// The expectations that were not met, each with what was found.
    pub unmet: Vec<String>,
    events: Vec<(Measure, About)>,
    notices: Vec<String>,
    waits: Vec<Duration>,
    /// The running time of machines that are gone.
    machine_time: Duration,
    peak_nodes: usize,
    transitions: BTreeMap<String, u64>,
    reaping: BTreeMap<String, u64>,
}

impl Tally {
    pub fn observe(&mut self, world: &World, fact: &Fact) {
        match fact {
            Fact::Launched(machine) => self.events.push((Measure::Launches, About::Machine(*machine))),
            Fact::Vanished(machine) => {
                self.events.push((Measure::Destroyed, About::Machine(*machine)));
                self.machine_time += world.now.since(world.machines[*machine].launched.max(world.scenario.start));
            }
            Fact::Evicted { workload } => self.events.push((Measure::Evictions, About::Workload(*workload))),
            Fact::Bound { waited } => self.waits.push(*waited),
            Fact::Joined(_) => self.peak_nodes = self.peak_nodes.max(world.store.nodes.len()),
            Fact::Edited { before, after, machine } if has_record(before) && !has_record(after) => {
                self.events.push((Measure::Restores, About::Machine(*machine)));
            }
            _ => {}
        }
    }

    fn transition(&mut self, from: &str, to: &str) {
        *self.transitions.entry(format!("{from} -> {to}")).or_default() += 1;
    }

    fn reaped(&mut self, case: &str) {
        *self.reaping.entry(case.into()).or_default() += 1;
    }

    pub fn landed(&mut self, world: &World, request: &Request) {
        match Call::of(request) {
            Call::Resize => self.events.extend(world.group_of(request).map(|at| (Measure::Resizes, About::Group(at)))),
            Call::Commit => {
                self.events.extend(world.machine_of(request).map(|at| (Measure::Commits, About::Machine(at))))
            }
            _ => {}
        }
    }

    pub fn hear(&mut self, world: &World, notice: &Notice) {
        match notice {
            Notice::RemovalAdvanced { from, to, .. } => self.transition(from.name(), to.name()),
            Notice::Removed(leaver) => {
                self.transition("cleaning", "removed");
                leaver.cause.class().inspect(|class| self.reaped(class.name()));
            }
            Notice::BrakeOn(brake) => self.reaped(&format!("{} brake", brake.name())),
            Notice::ReapWaits { why: Keep::Budget(_, hold), .. }
            | Notice::RemovalsWait { why: Keep::Budget(_, hold), .. } => {
                self.reaped(if matches!(hold, BudgetHold::Closed(_)) { "closed window" } else { "spent budget" });
            }
            Notice::Restored { .. } => self.transition("restoring", "restored"),
            _ => {}
        }
        if !world.scenario.expect.is_empty() {
            let pod = if let Subject::Pod(pod) = notice.subject() { pod.key.name.as_str() } else { "" };
            self.notices.push(format!("{} {pod} {notice}", notice.name()));
        }
    }

    pub fn judge(&mut self, world: &World, expected: &Expectation) {
        let found = self.measure(world, expected).try_into().unwrap_or(u32::MAX);
        if !expected.is_met_by(found) {
            self.unmet.push(format!("expected {expected}, but found {found} at {}", Span(world.elapsed())));
        }
    }

    fn measure(&self, world: &World, expected: &Expectation) -> usize {
        let is = |filter: &Option<Name>, name: &str| filter.as_ref().is_none_or(|wanted| wanted.as_str() == name);
        let in_group = |group: usize| is(&expected.group, world.scenario.groups[group].name.as_str());
        let wanted = |about| match about {
            About::Machine(key) => {
                in_group(world.machines[key].group) && is(&expected.node, world.machines[key].name.as_str())
            }
            About::Group(group) => in_group(group),
            About::Workload(index) => is(&expected.workload, world.scenario.workloads[index].name.as_str()),
        };
        let nodes =
            world.store.nodes.values().filter(|entry| wanted(About::Machine(entry.machine))).map(|entry| &entry.node);
        let groups = (0..world.groups.len()).filter(|group| in_group(*group)).map(|group| &world.groups[group]);
        match expected.count {
            Measure::Target => groups.map(|group| group.target as usize).sum(),
            Measure::Machines => {
                groups.flat_map(|group| &group.members).filter(|key| wanted(About::Machine(**key))).count()
            }
            Measure::Nodes => nodes.count(),
            Measure::CordonedNodes => nodes.filter(|node| node.cordoned).count(),
            Measure::FencedNodes => nodes
                .filter(|node| node.has_taint(marks::LEAVING_TAINT) || node.has_taint(marks::TERMINATING_TAINT))
                .count(),
            Measure::PendingPods => world
                .store
                .pods
                .values()
                .filter(|entry| entry.is_pending() && wanted(About::Workload(entry.workload)))
                .count(),
            Measure::Notices => {
                self.notices.iter().filter(|text| text.contains(expected.mentions.as_deref().unwrap_or(""))).count()
            }
            total => self.events.iter().filter(|(measure, about)| *measure == total && wanted(*about)).count(),
        }
    }

    pub fn summary(&mut self, world: &World, checker: &Checker) -> Summary {
        self.waits.sort_unstable();
        let wait = |percent: usize| {
            let rank = (self.waits.len() * percent).div_ceil(100).saturating_sub(1);
            self.waits.get(rank).map_or(0, |wait| wait.as_millis() as u64)
        };
        let count = |wanted| self.events.iter().filter(|(measure, _)| *measure == wanted).count();
        let running = world.machines.iter().filter(|machine| machine.life != Life::Gone);
        let machine_time = self.machine_time
            + running.map(|machine| world.now.since(machine.launched.max(world.scenario.start))).sum();
        let starting_nodes = world.scenario.groups.iter().map(|group| group.nodes as usize).sum();
        Summary {
            duration_millis: world.elapsed().as_millis() as u64,
            pods_scheduled: self.waits.len(),
            pods_pending: world.store.pods.values().filter(|entry| entry.is_pending()).count(),
            median_wait_millis: wait(50),
            p95_wait_millis: wait(95),
            longest_wait_millis: wait(100),
            node_hours: (machine_time.as_secs_f64() / 36.0).round() / 100.0,
            starting_nodes,
            peak_nodes: self.peak_nodes.max(starting_nodes),
            final_nodes: world.store.nodes.len(),
            machines_launched: count(Measure::Launches),
            machines_removed: count(Measure::Destroyed),
            removals_undone: count(Measure::Restores),
            pods_evicted: count(Measure::Evictions),
            expectations: world.scenario.expect.len(),
            checks: checker.checks.clone(),
        }
    }

    pub fn coverage(&self, world: &World, checker: &Checker) -> Coverage {
        let struck = |action: Action| (action.word(), world.troubles.struck.get(&action).copied().unwrap_or(0));
        let never_heals = ("one that never heals", u64::from(world.troubles.any_never_heals()));
        Coverage {
            faults: Action::faults()
                .chain(Action::of_reaping())
                .chain(Action::OF_PEOPLE)
                .map(struck)
                .chain([never_heals])
                .collect(),
            transitions: self.transitions.clone(),
            reaping: self.reaping.clone(),
            waivers: checker.waivers.clone(),
        }
    }
}
