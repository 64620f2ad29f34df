//! What the autoscaler still owes, and how long it may take once faults have stopped.

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_core::model::{Span, marks};
use ebbtide_core::reason::Cause;

use super::deadlines::Deadlines;
use super::demand::{holds_reserved_room, quotas_allow};
use super::requests::holds_node;
use super::{Checker, Guarantee, Halt, Story, has_record, is_fenced, storage};
use crate::agenda::seconds;
use crate::scenario::{Action, States};
use crate::world::{Life, MachineKey, NodeEntry, PodKey, World, record_field};

/// How long a delete that shows may take before it is reported.
pub(super) const SLOW_DELETE: Duration = seconds(900);

const SPREAD_WAIVER: &str = "a spread rule tied a workload to a faulty group";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Debt {
    /// The machine is listed as dying, and its node is open.
    Fence(MachineKey),
    /// A delete landed past the window, and nobody has been told.
    Report(MachineKey),
    /// A decrement in this group took the wrong machine, and nobody has been told.
    Halt(usize),
    /// The node carries marks of a removal.
    Marks(MachineKey),
    /// Likewise in a group whose fault lasts, and nobody has been told.
    Alarm(MachineKey),
    /// The autoscaler destroyed the machine, and its Node is still there.
    Orphan(MachineKey),
    /// The cloud holds a mark or a receipt for the machine.
    CloudMarks(MachineKey),
    /// The machine's storage record is not as its owner left it.
    StorageMarks(MachineKey),
    /// The autoscaler destroyed the machine, and its storage record is still there.
    StorageRecord(MachineKey),
    /// A new node would give one of the workload's pods room, and none is on its way.
    Room { workload: usize, faulty_rival: bool },
    /// The node runs nothing, or the machine never joined.
    Idle(MachineKey),
    /// It fits a class of the reaper, and nothing holds it.
    Reap(MachineKey),
    /// The machine can be proven gone, and its Node is still there.
    Ghost(MachineKey),
    /// A reap has left the group below its former size.
    Refill(usize),
    /// The cloud has warned of the machine, and its node is open.
    Evacuation(MachineKey),
    /// The pod is neither evicted nor back in its ReplicaSet.
    Surge(PodKey),
    /// The workload's request or gang can be given all of its room, and has not been.
    Batch(usize),
    /// The workload's spare room is short, and a group can add some.
    SpareRoom(usize),
    /// The booking of the workload's request is consumed or too old, and still stands.
    Booking(usize),
}

impl Checker {
    /// Checks that nothing is overdue, and says whether everything is at rest.
    pub fn audit(&mut self, world: &World) -> bool {
        let deadlines = Deadlines::of(world);
        self.note_sizes(world);
        self.note_arrivals(world);
        self.follow_reservations(world);
        let excused: Vec<_> = (0..world.groups.len()).map(|group| self.is_excused(world, group)).collect();
        let mut owed = self.debts_of(world, &excused);
        owed.retain(|debt| !self.is_waived(world, *debt, &excused));
        let since = |debt: &Debt| self.debts.get(debt).copied().unwrap_or(world.now);
        self.debts = owed.iter().map(|debt| (*debt, since(debt))).collect::<BTreeMap<_, _>>();

        let calm_at = world.troubles.calm_at;
        let quiet = world.now.since(calm_at.max(self.changed_at).max(self.moves.resumes_at));
        let local = if world.troubles.any_never_heals() { Guarantee::G7 } else { Guarantee::Progress };
        // A group whose fault lasts is tried again and again, so only how long each try takes can be judged.
        let is_retry = |debt: &Debt| matches!(debt, Debt::Alarm(_)) && quiet > deadlines.rest * 2;
        // Until its time is up, a scenario may also be changed by a window that opens or a node that grows old.
        let settings = &world.scenario.settings;
        let is_timed = settings.reap.is_on() || !settings.budgets.is_empty();
        let is_late =
            quiet > deadlines.rest * 2 && (!is_timed || world.elapsed() > world.scenario.duration + deadlines.rest * 2);
        for debt in &owed {
            let (guarantee, from, limit) = match debt {
                Debt::Fence(_) | Debt::Report(_) => (Guarantee::G5, calm_at, deadlines.reaction),
                Debt::Halt(_) => (Guarantee::G3, calm_at, deadlines.reaction),
                Debt::Marks(_)
                | Debt::Orphan(_)
                | Debt::CloudMarks(_)
                | Debt::StorageMarks(_)
                | Debt::StorageRecord(_) => (Guarantee::G6, calm_at, deadlines.removal),
                Debt::Alarm(_) => (Guarantee::G6, calm_at, deadlines.removal + SLOW_DELETE),
                Debt::Room { faulty_rival: false, .. } => (local, calm_at + deadlines.recovery, deadlines.reaction * 2),
                Debt::Ghost(_) => (Guarantee::Reaping, calm_at, deadlines.reaction),
                Debt::Evacuation(_) => (Guarantee::Reaping, world.scenario.start, seconds(10)),
                Debt::Surge(_) => (Guarantee::G6, calm_at, settings.surge.timeout + deadlines.reaction),
                Debt::Refill(_) => (Guarantee::Reaping, calm_at, deadlines.removal),
                Debt::Booking(_) => (Guarantee::Reservations, calm_at, deadlines.reaction),
                Debt::Batch(_) | Debt::SpareRoom(_) => {
                    (Guarantee::Reservations, calm_at.max(self.changed_at), deadlines.rest)
                }
                Debt::Idle(key) if let Some(limit) = self.time_to_give_back(world, *key, &deadlines) => {
                    (Guarantee::Reservations, calm_at.max(self.changed_at), limit.min(deadlines.rest))
                }
                Debt::Room { .. } | Debt::Idle(_) | Debt::Reap(_) => {
                    (local, calm_at.max(self.changed_at), deadlines.rest)
                }
            };
            let waited = world.now.since(self.debts[debt].max(from));
            // A debt that comes and goes is caught by the time since the last change.
            let in_time = waited <= limit && (!is_late || is_retry(debt));
            let waited = Span(world.now.since(self.debts[debt]));
            self.require(world, guarantee, in_time, || format!("{}, after {waited}", describe(world, *debt)));
        }
        let moving = |group: usize| !excused[group] && is_in_motion(world, group);
        let have_stopped =
            self.moves_have_stopped(world, &deadlines, quiet) && self.reservations_are_at_rest(world, &deadlines);
        have_stopped && owed.iter().all(is_retry) && quiet > deadlines.reaction && !(0..world.groups.len()).any(moving)
    }

    fn is_waived(&mut self, world: &World, debt: Debt, excused: &[bool]) -> bool {
        let is_stuck = |entry: &&NodeEntry| excused[world.machines[entry.machine].group] && is_fenced(&entry.node);
        let mut stuck = world.store.nodes.values().filter(is_stuck);
        let is_occupied = |entry: &NodeEntry| {
            world.store.pods_on(&entry.node.name).any(|pod| holds_node(world, &world.scenario.workloads[pod.workload]))
        };
        let zone_is_stuck = stuck.clone().next().is_some()
            || excused.iter().enumerate().any(|(group, is_excused)| *is_excused && world.is_building(group));
        match debt {
            Debt::Marks(key) | Debt::Alarm(key) if world.troubles.struck.contains_key(&Action::RevertTaints) => {
                let is_cordon = world.node_of(key).is_some_and(|it| !has_record(&it.node) && !is_fenced(&it.node));
                let is_unvouched = is_forgetful(world) || self.clocks_differ();
                self.waive_once(is_cordon && is_unvouched, "neither a taint nor a ledger vouched for a cordon")
            }
            Debt::Idle(_) | Debt::Room { .. } | Debt::Batch(_) | Debt::SpareRoom(_) if is_unhealthy(world) => {
                self.waive_once(true, "too many nodes were not ready for anything to be decided")
            }
            Debt::Idle(key) if self.halts.get(&world.machines[key].group) == Some(&Halt::Announced) => {
                self.waive_once(true, "a halted group kept its idle machines")
            }
            Debt::Idle(key) | Debt::Reap(key) if self.is_held_by_roll(world, key) => {
                self.waive_once(true, "a roll that had stopped kept its old machines")
            }
            Debt::Idle(_) if waits_for_zone(world) && zone_is_stuck => self.waive_once(true, SPREAD_WAIVER),
            Debt::Idle(_) => {
                self.waive_once(stuck.any(is_occupied), "an idle node held room for the pods of a stuck one")
            }
            Debt::Room { workload, .. } if is_spread(world, workload) => {
                self.waive_once(zone_is_stuck, SPREAD_WAIVER)
                    || self.waive_once(a_zone_is_leaving(world), "a spread pod waited for a zone's last node to go")
            }
            _ => false,
        }
    }

    /// Whether nothing can be asked of the group: its fault never heals, or its size is unknowable and that was said.
    fn is_excused(&mut self, world: &World, group: usize) -> bool {
        let stuck = |(key, story): (&MachineKey, &Story)| {
            let is_open =
                || world.node_of(*key).map_or(world.machines[*key].life != Life::Gone, |entry| has_record(&entry.node));
            story.reported_stuck && world.machines[*key].group == group && is_open() && is_unknowable(world, *key)
        };
        // A pass repairs nothing but by reaping, and may send the delete of a machine with no Node only to replace it.
        let is_reaped = |never_joins: bool| {
            never_joins && world.scenario.settings.reap.unjoined && world.scenario.cloud.can_replace
        };
        let is_dead_weight = |key: MachineKey| {
            let machine = &world.machines[key];
            (machine.never_joins || machine.life == Life::Failed) && !is_reaped(machine.never_joins)
        };
        let is_beyond_a_pass = world.scenario.pass_interval.is_some() && world.living(group).any(is_dead_weight);
        let awaits_a_person = self.stories.iter().any(stuck);
        self.waive_once(world.troubles.afflicts(group), "a group's fault never healed")
            || self.waive_once(is_beyond_a_pass, "a group had a failed machine that no single pass removes")
            || self.waive_once(awaits_a_person, "no read could settle a delete, and that was reported")
    }

    fn debts_of(&self, world: &World, excused: &[bool]) -> Vec<Debt> {
        let blank = Story::default();
        let story = |machine| self.stories.get(&machine).unwrap_or(&blank);
        let mut owed = Vec::new();
        for entry in world.store.nodes.values() {
            let (story, is_excused) = (story(entry.machine), excused[world.machines[entry.machine].group]);
            // Until that group is read, the node may well be one of its members.
            let named = record_field(&entry.node, "group").and_then(|name| world.scenario.group_named(&name));
            if story.node.forged && !is_fenced(&entry.node) && named.map_or(is_excused, |group| excused[group]) {
                continue;
            }
            // A group that nothing can be asked of must still say which of its removals cannot end.
            owed.extend(node_debts(world, entry, story).filter_map(|debt| match debt {
                Debt::Marks(key) if is_excused && !story.reported_stuck => Some(Debt::Alarm(key)),
                _ => (!is_excused).then_some(debt),
            }));
        }
        let forgetful = is_forgetful(world);
        for (index, group) in world.groups.iter().enumerate().filter(|(index, _)| !excused[*index]) {
            let remembered = |key| !forgetful || world.node_of(key).is_some_and(|entry| has_record(&entry.node));
            let marked = world.living(index).filter(|key| world.marker_of(*key).is_some() && remembered(*key));
            let receipted = group.receipts.iter().map(|(key, _)| *key).filter(|_| !forgetful);
            owed.extend(marked.chain(receipted).map(Debt::CloudMarks));
            owed.extend((self.halts.get(&index) == Some(&Halt::Owed) && !forgetful).then_some(Debt::Halt(index)));
            let spec = &world.scenario.groups[index];
            let settings = &world.scenario.settings;
            let removable = spec.managed
                && group.target > spec.min
                && (settings.write_ledger || !world.scenario.cloud.repeats_cut_again);
            let failed =
                |key: &MachineKey| world.machines[*key].never_joins || world.machines[*key].life == Life::Failed;
            owed.extend(world.living(index).filter(|key| removable && failed(key)).map(Debt::Idle));
        }
        owed.retain(|debt| !matches!(debt, Debt::Idle(key) if storage::needs(world, *key)));
        owed.retain(|debt| !matches!(debt, Debt::Idle(key) if self.is_barred(world, *key, idle_cause(world, *key))));
        if world.scenario.has_reservations() {
            owed.retain(|debt| !matches!(debt, Debt::Idle(key) if holds_reserved_room(world, *key)));
            owed.extend(self.reservation_debts(world, excused));
        }
        owed.extend(self.reap_debts(world, excused));
        owed.extend(self.evacuation_debts(world, excused).into_iter().chain(Self::surge_debts(world)));
        owed.extend(self.storage_debts(world, excused));
        owed.extend((0..world.scenario.workloads.len()).filter_map(|workload| room_debt(world, workload, excused)));
        // A single pass neither scales its groups nor watches them.
        let is_daemons = |debt: &Debt| {
            matches!(debt, Debt::Idle(_) | Debt::Room { .. } | Debt::Fence(_) | Debt::Report(_) | Debt::Halt(_))
        };
        owed.retain(|debt| world.scenario.pass_interval.is_none() || !is_daemons(debt));
        owed
    }
}

/// Whether reads may be unable to tell what became of a delete of the machine.
pub(super) fn is_unknowable(world: &World, key: MachineKey) -> bool {
    let machine = &world.machines[key];
    machine.swallowed
        || (world.scenario.cloud.states != States::Promised && world.groups[machine.group].meddled_at.is_some())
}

/// With no ledger, only a Node's record remembers a removal.
pub(super) fn is_forgetful(world: &World) -> bool {
    !world.scenario.settings.write_ledger || world.troubles.struck.contains_key(&Action::LoseLedger)
}

fn node_debts(world: &World, entry: &NodeEntry, story: &Story) -> impl Iterator<Item = Debt> {
    let (key, node, told) = (entry.machine, &entry.node, &story.node);
    let machine = &world.machines[key];
    // With no states, a late delete shows as a surplus, to a leader that remembers the call and can trust the size.
    let shows_as_surplus =
        story.overrun_at.is_some() && !is_forgetful(world) && world.groups[machine.group].meddled_at.is_none();
    let is_listed_dying =
        !world.is_detached(key) && (world.scenario.cloud.states != States::Hidden || shows_as_surplus);
    let is_our_doing = story.doomed_by_us && !is_forgetful(world) && node.machine.is_some();
    let seen_dying = matches!(machine.life, Life::Dying(_))
        && world.scenario.groups[machine.group].managed
        && (is_listed_dying || is_our_doing)
        && node.machine.is_some();
    // Text that names no owner, on a node of no selected group, is not the autoscaler's to clear. A pass selects none.
    let is_selected = world.scenario.groups[machine.group].managed && world.scenario.pass_interval.is_none();
    let is_noise = || !is_selected && record_field(node, "owner").is_none();
    let record = has_record(node) && !(told.forged && is_noise());
    let taint = told.our_taint || node.has_taint(marks::TERMINATING_TAINT);
    let cordon = node.cordoned && told.our_cordon && !told.is_claimed(node) && !told.erased && !told.stripped;
    [
        (seen_dying && !is_fenced(node), Debt::Fence(key)),
        (seen_dying && story.overrun_at > story.warned_at, Debt::Report(key)),
        (record || taint || cordon, Debt::Marks(key)),
        (is_our_doing && story.had_visible_node, Debt::Orphan(key)),
        (is_idle(world, entry), Debt::Idle(key)),
    ]
    .into_iter()
    .filter_map(|(owed, debt)| owed.then_some(debt))
}

fn idle_cause(world: &World, key: MachineKey) -> Cause {
    match world.node_of(key) {
        Some(_) => Cause::Empty,
        // A cloud that hides states shows a failed launch as a machine that has not joined.
        None if world.machines[key].never_joins || world.scenario.cloud.states == States::Hidden => Cause::NeverJoined,
        None => Cause::LaunchFailed,
    }
}

fn is_idle(world: &World, entry: &NodeEntry) -> bool {
    let (node, machine, settings) = (&entry.node, &world.machines[entry.machine], &world.scenario.settings);
    let spec = &world.scenario.groups[machine.group];
    let joined = world.living(machine.group).filter(|key| world.node_of(*key).is_some()).count() as u32;
    let free_to_go = settings.shrink.enabled
        && spec.managed
        && world.groups[machine.group].target.min(joined) > spec.min
        && machine.life == Life::Running
        && !world.is_detached(entry.machine)
        && node.conditions.ready
        && node.machine.is_some()
        && !node.cordoned
        && !is_fenced(node)
        && !has_record(node)
        && node.annotations.get(marks::SCALE_DOWN_DISABLED).is_none();
    let workloads = || world.store.pods_on(&node.name).map(|entry| &world.scenario.workloads[entry.workload]);
    if !free_to_go || workloads().any(|workload| holds_node(world, workload)) {
        return false;
    }
    let daemons = workloads().filter(|workload| workload.is_daemon());
    let share = |used: i64, whole: i64| used as f64 / whole as f64;
    let (cpu, memory) = daemons.fold((0, 0), |(cpu, memory), daemon| (cpu + daemon.cpu.0, memory + daemon.memory.0));
    share(cpu, node.allocatable.cpu_millis).max(share(memory, node.allocatable.memory_bytes))
        <= settings.group_defaults.utilization_threshold
}

fn room_debt(world: &World, workload: usize, excused: &[bool]) -> Option<Debt> {
    let scenario = &world.scenario;
    let waiting = world.store.pods.values().any(|entry| entry.workload == workload && entry.is_pending());
    // A gang that cannot start is owed all of its room or none.
    if !waiting
        || world.gang_shortfall(workload).is_some()
        || !holds_node(world, &scenario.workloads[workload])
        || is_at_limit(world)
    {
        return None;
    }
    let suits = |group: &usize| scenario.groups[*group].managed && world.new_node_would_take(workload, *group);
    let suitable: Vec<_> = (0..world.groups.len()).filter(suits).collect();
    let arriving = suitable.iter().any(|group| !excused[*group] && is_in_motion(world, *group));
    let faulty_rival = suitable.iter().any(|group| excused[*group]);
    (suitable.iter().any(|group| can_grow(world, *group, excused)) && !arriving)
        .then_some(Debt::Room { workload, faulty_rival })
}

pub(super) fn can_grow(world: &World, group: usize, excused: &[bool]) -> bool {
    let spec = &world.scenario.groups[group];
    let known = spec.template || world.living(group).any(|key| world.kubelet_is_alive(key));
    let is_in = |entry: &&NodeEntry| world.machines[entry.machine].group == group;
    let is_sick = are_unhealthy(world, world.store.nodes.values().filter(is_in));
    !excused[group] && known && !is_sick && world.groups[group].target < spec.max && quotas_allow(world, group)
}

fn is_spread(world: &World, workload: usize) -> bool {
    !world.scenario.workloads[workload].spread.is_empty()
}

fn waits_for_zone(world: &World) -> bool {
    world.store.pods.values().any(|entry| entry.is_pending() && is_spread(world, entry.workload))
}

/// Such a zone counts toward skew until its Nodes are gone, and a node bought there would be idle from then on.
fn a_zone_is_leaving(world: &World) -> bool {
    let zone = |entry: &NodeEntry| &world.scenario.groups[world.machines[entry.machine].group].zone;
    let nodes = || world.store.nodes.values();
    nodes().any(|entry| nodes().all(|other| zone(other) != zone(entry) || is_fenced(&other.node)))
}

fn is_unhealthy(world: &World) -> bool {
    let is_ours = |entry: &&NodeEntry| world.scenario.groups[world.machines[entry.machine].group].managed;
    are_unhealthy(world, world.store.nodes.values().filter(is_ours))
}

fn are_unhealthy<'a>(world: &World, nodes: impl Iterator<Item = &'a NodeEntry> + Clone) -> bool {
    let health = &world.scenario.settings.health;
    let unready = nodes.clone().filter(|entry| !entry.node.conditions.ready).count();
    unready > health.ok_unready_count as usize
        && unready as f64 * 100.0 > health.max_unready_percent * nodes.count() as f64
}

fn is_at_limit(world: &World) -> bool {
    let wanted: u32 = world.groups.iter().map(|group| group.target).sum();
    world.scenario.settings.limits.max_nodes.is_some_and(|most| wanted.max(world.store.nodes.len() as u32) >= most)
}

/// Whether machines are coming or going by themselves.
fn is_in_motion(world: &World, group: usize) -> bool {
    let moving = |key: &MachineKey| match world.machines[*key].life {
        Life::Creating | Life::Dying(_) => true,
        Life::Running => !world.machines[*key].never_joins && world.is_starting(*key),
        Life::Failed | Life::Gone => false,
    };
    world.surplus(group) != 0 || world.groups[group].members.iter().any(moving)
}

fn describe(world: &World, debt: Debt) -> String {
    let name = |key: MachineKey| &world.machines[key].name;
    let workload = |at: usize| &world.scenario.workloads[at].name;
    match debt {
        Debt::Batch(at) => format!("all the pods of {} could have room, and have not been given it", workload(at)),
        Debt::SpareRoom(at) => format!("the spare room for {} is missing", workload(at)),
        Debt::Booking(at) => format!("the booking of {} does not end", workload(at)),
        Debt::Fence(key) => format!("{} is being deleted, and still takes pods", name(key)),
        Debt::Report(key) => format!("the late delete of {} is not reported", name(key)),
        Debt::Halt(group) => format!("{} lost the wrong machine, and is not halted", world.scenario.groups[group].name),
        Debt::Marks(key) => format!("{} is neither removed nor restored", name(key)),
        Debt::Alarm(key) => format!("the removal of {} does not end, and is not reported", name(key)),
        Debt::Orphan(key) => format!("{} was destroyed, and its Node is left", name(key)),
        Debt::CloudMarks(key) => format!("the cloud still holds a mark or a receipt for {}", name(key)),
        Debt::StorageMarks(key) => format!("the storage record of {} is neither gone nor restored", name(key)),
        Debt::StorageRecord(key) => format!("{} was destroyed, and its storage record is left", name(key)),
        Debt::Room { workload, .. } => format!("no node is on its way for {}", world.scenario.workloads[workload].name),
        Debt::Reap(key) => format!("{} should be reaped, and is still there", name(key)),
        Debt::Ghost(key) => format!("{} is a ghost, and is still there", name(key)),
        Debt::Refill(group) => format!("a reap has left {} short", world.scenario.groups[group].name),
        Debt::Evacuation(key) => format!("the cloud has warned of {}, which still takes pods", name(key)),
        Debt::Surge(key) => format!("{} is neither evicted nor given back", world.store.pods[&key].pod.key.name),
        Debt::Idle(key) => format!("{} is of no use, and still there", name(key)),
    }
}
