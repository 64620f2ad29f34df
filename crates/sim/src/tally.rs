//! Counts what happens, for the summary and for a scenario's expectations.

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_core::model::{SourceKind, Span, Swap, marks};
use ebbtide_core::notice::{Notice, Subject};
use ebbtide_core::protocol::Request;
use ebbtide_core::reason::{BudgetHold, GrowCause, Keep};

use crate::check::{Checker, has_record};
use crate::report::{Coverage, Summary};
use crate::scenario::{Action, Call, Expectation, Measure, Name};
use crate::world::{Fact, Life, Machine, MachineKey, World};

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
    /// For each pod of a trace, all the time that it and its successors have waited.
    traced_waits: BTreeMap<(usize, u32), Duration>,
    /// For each group, the running time of its machines that are gone.
    machine_time: BTreeMap<usize, Duration>,
    moves: BTreeMap<String, u64>,
    reservations: BTreeMap<&'static str, u64>,
    peak_nodes: usize,
    transitions: BTreeMap<String, u64>,
    reaping: BTreeMap<String, u64>,
}

fn shape_of(swap: &Swap) -> String {
    let amount = |count: u32| ["none", "one"].get(count as usize).unwrap_or(&"several");
    let (old, new) = (amount(swap.leavers.len() as u32), amount(swap.purchases.values().sum()));
    if swap.is_return { "back to a higher priority".into() } else { format!("{old} to {new}") }
}

fn running_time(world: &World, machine: &Machine) -> Duration {
    world.now.since(machine.launched.max(world.scenario.start))
}

/// What so many hours of each group's machines cost, if every group that is ours and was used has a price.
fn cost(world: &World, hours: impl Iterator<Item = (usize, f64)>) -> Option<f64> {
    let ours = hours.map(|(group, hours)| (&world.scenario.groups[group], hours)).filter(|(group, _)| group.managed);
    let sum: Option<f64> = ours.map(|(group, hours)| Some(f64::from(group.price?.0) * hours)).sum();
    let has_prices = world.scenario.groups.iter().any(|group| group.price.is_some());
    sum.filter(|_| has_prices).map(|sum| (sum * 1e6).round() / 1e6 + 0.0)
}

impl Tally {
    pub fn observe(&mut self, world: &World, fact: &Fact) {
        match fact {
            Fact::Launched(machine) => self.events.push((Measure::Launches, About::Machine(*machine))),
            Fact::Vanished(machine) => {
                self.events.push((Measure::Destroyed, About::Machine(*machine)));
                let machine = &world.machines[*machine];
                *self.machine_time.entry(machine.group).or_default() += running_time(world, machine);
            }
            Fact::Evicted { workload, .. } => self.events.push((Measure::Evictions, About::Workload(*workload))),
            // Or each eviction would add a short wait, and make the percentiles look better.
            Fact::Waited { tenant, time, .. } if world.scenario.is_traced => {
                *self.traced_waits.entry(*tenant).or_default() += *time
            }
            Fact::Waited { time, is_bound: true, .. } => self.waits.push(*time),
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

    fn moved(&mut self, case: String) {
        *self.moves.entry(case).or_default() += 1;
    }

    fn reserved(&mut self, case: &'static str) {
        *self.reservations.entry(case).or_default() += 1;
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
            Notice::MoveEnded(swap) => self.moved(format!("made: {}", shape_of(swap))),
            Notice::MoveCalledOff { why, .. } => self.moved(format!("called off: {}", <&str>::from(why))),
            Notice::MoveStranded { .. } => self.moved("a moved pod found no room".into()),
            Notice::Growing { cause: GrowCause::Batch, .. } => self.reserved("bought for a batch"),
            Notice::Growing { cause: GrowCause::Headroom, .. } => self.reserved("bought spare room"),
            Notice::Provisioned(_) => self.reserved("provisioned a request"),
            Notice::ReservationShort { why, .. } if why.contains("CapacityQuota") => {
                self.reserved("refused by a quota")
            }
            Notice::ReservationShort { .. } => self.reserved("refused otherwise"),
            Notice::BatchGivenBack { source, .. } if source.kind == SourceKind::Gang => {
                self.reserved("gave back for a gang")
            }
            Notice::BatchGivenBack { .. } => self.reserved("gave back for a request"),
            Notice::MovesRest => self.moved("moves rested".into()),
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
        self.waits.extend(std::mem::take(&mut self.traced_waits).into_values());
        self.waits.sort_unstable();
        let wait = |percent: usize| {
            let rank = (self.waits.len() * percent).div_ceil(100).saturating_sub(1);
            self.waits.get(rank).map_or(0, |wait| wait.as_millis() as u64)
        };
        let count = |wanted| self.events.iter().filter(|(measure, _)| *measure == wanted).count();
        let running = world.machines.iter().filter(|machine| machine.life != Life::Gone);
        let times = running.clone().map(|machine| (machine.group, running_time(world, machine)));
        let times = times.chain(self.machine_time.iter().map(|(group, time)| (*group, *time)));
        let machine_time: Duration = times.clone().map(|(_, time)| time).sum();
        let moves = |start: &str| self.moves.iter().filter(|(case, _)| case.starts_with(start)).map(|it| it.1).sum();
        let starting_nodes = world.scenario.groups.iter().map(|group| group.nodes as usize).sum();
        Summary {
            duration_millis: world.elapsed().as_millis() as u64,
            pods_scheduled: self.waits.len(),
            pods_pending: world.store.pods.values().filter(|entry| entry.is_pending()).count(),
            median_wait_millis: wait(50),
            p95_wait_millis: wait(95),
            p99_wait_millis: wait(99),
            cost: cost(world, times.map(|(group, time)| (group, time.as_secs_f64() / 3600.0))),
            final_hourly_cost: cost(world, running.map(|machine| (machine.group, 1.0))),
            moves_made: moves("made"),
            moves_called_off: moves("called off"),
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
                .chain([Action::RevertTaints, Action::Resolve])
                .chain(Action::of_reaping())
                .chain(Action::OF_TEMPLATES)
                .chain(Action::OF_PEOPLE)
                .chain(Action::BLIND_SPELLS)
                .map(struck)
                .chain([never_heals])
                .collect(),
            transitions: self.transitions.clone(),
            reaping: self.reaping.clone(),
            moves: self.moves.clone(),
            reservations: self.reservations.clone(),
            waivers: checker.waivers.clone(),
        }
    }
}
