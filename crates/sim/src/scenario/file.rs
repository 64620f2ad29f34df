//! Reads a scenario file, and refuses one that does not hang together.

use std::path::Path;

use ebbtide_config::yaml::{self, Flaw, at, or_default};
use ebbtide_config::{Budgets, FileError};
use ebbtide_core::settings::Settings;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_saphyr::Spanned;

use super::flags::Flags;
use super::{
    Action, Call, Cloud, Expectation, Group, Moment, Name, Quota, Removal, Scenario, Scheduler, Step, Storage, Time,
    Workload,
};
use crate::agenda::START;

pub(super) const VERSION: u32 = 1;
const MAX_ENTRIES: usize = 50;
const MAX_NODES: u64 = 500;
const MAX_PODS: u64 = 5000;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem()) }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "version")]
    _version: IgnoredAny,
    #[serde(default, deserialize_with = "or_default")]
    about: String,
    #[serde(default, deserialize_with = "or_default")]
    duration: Time,
    #[serde(default, deserialize_with = "or_default")]
    seed: u64,
    start: Option<Moment>,
    passes: Option<Time>,
    replicas: Option<Spanned<u32>>,
    #[serde(default, deserialize_with = "or_default")]
    settings: Flags,
    #[serde(default, deserialize_with = "or_default")]
    budgets: Budgets,
    #[serde(default, deserialize_with = "or_default")]
    cloud: Cloud,
    #[serde(default, deserialize_with = "or_default")]
    scheduler: Scheduler,
    storage: Option<Spanned<Storage>>,
    groups: Vec<Spanned<Group>>,
    #[serde(default, deserialize_with = "or_default")]
    workloads: Vec<Spanned<Workload>>,
    #[serde(default, deserialize_with = "or_default")]
    quotas: Vec<Spanned<Quota>>,
    #[serde(default, deserialize_with = "or_default")]
    timeline: Vec<Spanned<Step>>,
    #[serde(default, deserialize_with = "or_default")]
    expect: Vec<Spanned<Expectation>>,
}

impl Scenario {
    /// Reads a scenario file.
    pub fn load(path: &Path) -> Result<Self, FileError> {
        Self::parse(&path.display().to_string(), &yaml::load(path)?)
    }

    /// Reads a scenario from its text. Errors name `file`.
    pub fn parse(file: &str, text: &str) -> Result<Self, FileError> {
        read(text).map_err(|flaw| flaw.in_file(file))
    }
}

fn read(text: &str) -> Result<Scenario, Flaw> {
    if !yaml::has_version(text, VERSION)? {
        return Err(Flaw(Some(1), format!("the scenario has no version: begin it with `version: {VERSION}`")));
    }
    let file: File = serde_saphyr::from_str(text)?;
    file.check()?;
    let mut scenario = Scenario {
        about: file.about,
        seed: file.seed,
        start: file.start.map_or(START, |start| start.0),
        duration: file.duration.0,
        replicas: file.replicas.map_or(2, |replicas| replicas.value),
        pass_interval: None,
        settings: Settings { budgets: file.budgets.check()?, ..file.settings.into() },
        cloud: file.cloud,
        scheduler: file.scheduler,
        is_traced: false,
        storage: file.storage.map(|storage| storage.value),
        groups: values(file.groups),
        workloads: values(file.workloads),
        quotas: values(file.quotas),
        timeline: values(file.timeline),
        expect: values(file.expect),
    };
    scenario.note_pools();
    scenario.note_reservations();
    file.passes.inspect(|interval| scenario.run_in_passes(interval.0));
    Ok(scenario)
}

fn values<T>(list: Vec<Spanned<T>>) -> Vec<T> {
    list.into_iter().map(|entry| entry.value).collect()
}

fn check_name<'a>(name: &Name, mut earlier: impl ExactSizeIterator<Item = &'a Name>) -> Result<(), String> {
    require(earlier.len() < MAX_ENTRIES, || format!("the list is too long: keep it to {MAX_ENTRIES} entries"))?;
    require(!name.as_str().is_empty(), || "this entry has no name: add `name`".into())?;
    require(earlier.all(|other| other != name), || format!("the name {name} is used twice: rename one"))
}

fn check_known<'a>(what: &str, name: &Name, known: impl Iterator<Item = &'a Name>) -> Result<(), String> {
    let known: Vec<_> = known.map(Name::as_str).collect();
    require(known.contains(&name.as_str()), || {
        format!("no {what} is named {name}: write one of [{}]", known.join(", "))
    })
}

impl File {
    fn check(&self) -> Result<(), Flaw> {
        if let Some(replicas) = &self.replicas {
            require((1..=5).contains(&replicas.value), || "write 1 to 5 replicas".into()).map_err(at(replicas))?;
        }
        for (index, group) in self.groups.iter().enumerate() {
            self.check_group(index).map_err(at(group))?;
        }
        for (index, workload) in self.workloads.iter().enumerate() {
            self.check_workload(index).map_err(at(workload))?;
        }
        for (index, quota) in self.quotas.iter().enumerate() {
            self.check_quota(index).map_err(at(quota))?;
        }
        if let Some(storage) = &self.storage {
            self.check_storage(&storage.value).map_err(at(storage))?;
        }
        for step in &self.timeline {
            self.check_step(&step.value).map_err(at(step))?;
        }
        self.expect.iter().try_for_each(|expected| self.check_expectation(&expected.value).map_err(at(expected)))
    }

    fn check_group(&self, index: usize) -> Result<(), String> {
        let Group { name, min, max, nodes, cpu, memory, reserved_memory, .. } = &self.groups[index].value;
        check_name(name, self.groups[..index].iter().map(|group| &group.value.name))?;
        require(min <= max, || format!("min {min} is above max {max}: raise `max`"))?;
        require(nodes <= max, || format!("{nodes} nodes are more than max {max}: raise `max`"))?;
        require(cpu.0 > 0 && memory.0 > 0, || "a node needs some `cpu` and `memory`: write more than 0".into())?;
        require(reserved_memory.0 < memory.0, || "no memory is left for pods: lower `reserved-memory`".into())?;
        self.check_pool(&self.groups[index].value)?;
        let total: u64 = self.groups[..=index].iter().map(|group| u64::from(group.value.max)).sum();
        require(total <= MAX_NODES, || format!("the groups may reach {total} nodes: lower `max` to {MAX_NODES} in all"))
    }

    fn check_pool(&self, group: &Group) -> Result<(), String> {
        let Some(pool) = &group.pool else { return Ok(()) };
        require(group.min == 0, || "an offering of a pool has no minimum: remove `min`".into())?;
        let mut fellows = self.groups.iter().filter(|other| other.value.pool == group.pool);
        let are_alike = fellows.all(|other| other.value.taints == group.taints);
        require(are_alike, || format!("the groups of pool {pool} differ in their taints: give them the same"))?;
        let is_able = self.cloud.capabilities().ids_are_unique && self.cloud.removal == Removal::ByName;
        require(is_able && self.passes.is_none(), || {
            "a pool needs the daemon, and a cloud with `reads-existence` that removes by name and reuses none".into()
        })
    }

    fn check_workload(&self, index: usize) -> Result<(), String> {
        let workload = &self.workloads[index].value;
        check_name(&workload.name, self.workloads[..index].iter().map(|workload| &workload.value.name))?;
        workload.check_reservations()?;
        require(!workload.reserves() || self.passes.is_none(), || {
            "a single pass reserves nothing: remove `passes`".into()
        })?;
        for node in &workload.start_on {
            let (group, number) = self.find_node(node)?;
            require(number <= group.nodes, || format!("{node} is not there at the start: raise its group's `nodes`"))?;
        }
        let total: u64 = self.workloads[..=index].iter().map(|workload| self.most_pods(&workload.value)).sum();
        require(total <= MAX_PODS, || format!("the workloads may reach {total} pods: keep them to {MAX_PODS} in all"))
    }

    fn check_quota(&self, index: usize) -> Result<(), String> {
        let Quota { name, nodes, cpu, .. } = &self.quotas[index].value;
        check_name(name, self.quotas[..index].iter().map(|quota| &quota.value.name))?;
        require(nodes.is_some() || cpu.is_some(), || "this quota limits nothing: add `nodes` or `cpu`".into())
    }

    fn check_storage(&self, Storage { volumes, .. }: &Storage) -> Result<(), String> {
        require(volumes.len() <= MAX_ENTRIES, || format!("there are too many volumes: keep them to {MAX_ENTRIES}"))?;
        require(volumes.iter().all(|it| (1..=5).contains(&it.copies)), || {
            "write 1 to 5 `copies` for each volume".into()
        })?;
        let has_nodes = self.groups.iter().any(|group| group.value.nodes > 0);
        require(has_nodes || volumes.is_empty(), || "no node could hold a volume: raise a group's `nodes`".into())
    }

    fn most_pods(&self, workload: &Workload) -> u64 {
        if workload.is_daemon() {
            return self.groups.iter().map(|group| u64::from(group.value.max)).sum();
        }
        let steps = self.timeline.iter().filter(|step| step.value.workload.as_ref() == Some(&workload.name));
        u64::from(steps.filter_map(|step| step.value.to).fold(workload.replicas, u32::max))
            + u64::from(workload.spare())
    }

    fn find_node(&self, node: &Name) -> Result<(&Group, u32), String> {
        let found = node.as_str().rsplit_once('-').and_then(|(group, number)| {
            let group = self.groups.iter().find(|known| known.value.name.as_str() == group)?;
            Some((&group.value, number.parse().ok().filter(|_| !number.starts_with('0'))?))
        });
        found.ok_or_else(|| format!("no node can be named {node}: write a group's name and a number, as in GROUP-1"))
    }

    fn check_subjects(&self, group: &Option<Name>, node: &Option<Name>, workload: &Option<Name>) -> Result<(), String> {
        if let Some(group) = group {
            check_known("group", group, self.groups.iter().map(|group| &group.value.name))?;
        }
        if let Some(workload) = workload {
            check_known("workload", workload, self.workloads.iter().map(|workload| &workload.value.name))?;
        }
        node.iter().try_for_each(|node| self.find_node(node).map(drop))
    }

    fn check_step(&self, step: &Step) -> Result<(), String> {
        let action = step.action.word();
        let (needed, optional) = step.action.keys();
        for key in needed {
            require(step.arguments().any(|(given, _)| given == *key), || format!("{action} needs `{key}`: add it"))?;
        }
        for (key, _) in step.arguments() {
            let fits = needed.contains(&key) || optional.contains(&key) || (key == "times" && step.waits_for_call());
            require(fits, || format!("{action} takes no `{key}`: remove it"))?;
        }
        require(step.before.and(step.after).is_none(), || "keep only one of `before` and `after`".into())?;
        require(step.skip == 0 || step.waits_for_call(), || "`skip` counts calls: add `before` or `after`".into())?;
        require(step.times.is_none_or(|times| (1..=1000).contains(&times)), || "write 1 to 1000 `times`".into())?;
        let fits = step.action != Action::Resize || step.to.is_none_or(|to| u64::from(to) <= MAX_NODES);
        require(fits, || format!("that is too many nodes: lower `to` to {MAX_NODES}"))?;
        require(step.cpu.is_none_or(|cpu| cpu.0 > 0), || "a node needs some `cpu`: write more than 0".into())?;
        let sized = matches!(step.call, Some(Call::Commit | Call::Resize));
        let fits = sized || !matches!(step.action, Action::DelayPastWindow | Action::Swallow);
        require(fits, || format!("{action} strikes only calls that change a size: write commit or resize"))?;
        let named = |workload: &&Spanned<Workload>| Some(&workload.value.name) == step.workload.as_ref();
        let daemon = self.workloads.iter().find(named).is_some_and(|workload| workload.value.is_daemon());
        require(!daemon, || format!("a DaemonSet has no replicas to {action}: name another workload"))?;
        if let Some(zone) = &step.zone {
            check_known("zone", zone, self.groups.iter().map(|group| &group.value.zone))?;
        }
        self.check_subjects(&step.group, &step.node, &step.workload)
    }

    fn check_expectation(&self, expected: &Expectation) -> Result<(), String> {
        let bounded = expected.is.or(expected.at_least).or(expected.at_most).is_some();
        require(bounded, || "this expects nothing: add `is`, `at-least` or `at-most`".into())?;
        for (key, _) in expected.filters() {
            let count = expected.count;
            require(count.keys().contains(&key), || format!("{} takes no `{key}`: remove it", count.word()))?;
        }
        self.check_subjects(&expected.group, &expected.node, &expected.workload)
    }
}
