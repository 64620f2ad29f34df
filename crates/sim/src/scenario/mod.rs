//! What a run starts from, what happens to it, and what is expected of it.

mod batches;
mod blind_spells;
mod changes;
mod expectation;
mod export;
mod file;
mod flags;
mod likeness;
mod many_groups;
mod moves;
mod obstacles;
mod people;
mod pools;
mod providers;
mod reaping;
mod reservations;
mod step;
mod storage;
mod trace;
mod untidy;
mod values;

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_config::FileError;
use ebbtide_core::model::{Capabilities, Text, Timestamp};
use ebbtide_core::settings::{Mode, Settings};
use serde::{Deserialize, Serialize};

pub(crate) use self::expectation::{Expectation, Measure};
pub use self::likeness::Original;
pub(crate) use self::reservations::{Provisioning, Quota, RequestClass};
pub(crate) use self::step::{Action, Call, Step, Watch};
pub(crate) use self::storage::Storage;
#[cfg(test)]
pub(crate) use self::storage::StoredVolume;
pub(crate) use self::values::{Cost, Cpu, Memory, Moment, Name, Time};
use crate::agenda::seconds;

/// A cluster, a cloud and a timeline.
#[derive(Clone, Debug)]
pub struct Scenario {
    pub(crate) about: String,
    /// It is added to the seed of each run.
    pub(crate) seed: u64,
    pub(crate) start: Timestamp,
    /// The least that a run lasts. It then goes on until everything has settled.
    pub(crate) duration: Duration,
    pub(crate) replicas: u32,
    /// The pause between passes, if it is `reap node` that runs and not the daemon.
    pub(crate) pass_interval: Option<Duration>,
    pub(crate) settings: Settings,
    pub(crate) cloud: Cloud,
    pub(crate) scheduler: Scheduler,
    /// Its workloads stand for one pod of a trace after another.
    pub(crate) is_traced: bool,
    pub(crate) storage: Option<Storage>,
    pub(crate) groups: Vec<Group>,
    pub(crate) workloads: Vec<Workload>,
    pub(crate) quotas: Vec<Quota>,
    pub(crate) timeline: Vec<Step>,
    pub(crate) expect: Vec<Expectation>,
}

impl Scenario {
    /// The built-in day of a three-zone cluster.
    pub fn day() -> Result<Self, FileError> {
        Self::parse("day.yaml", include_str!("../../scenarios/day.yaml"))
    }

    /// Has it played by single passes, one at a time.
    pub(crate) fn run_in_passes(&mut self, interval: Duration) {
        (self.pass_interval, self.replicas) = (Some(interval), 1);
        (self.settings.mode, self.settings.write_ledger) = (Mode::OnePass, false);
    }

    pub(crate) fn group_named(&self, name: &str) -> Option<usize> {
        self.groups.iter().position(|group| group.name.as_str() == name)
    }

    pub(crate) fn workload_named(&self, name: &Name) -> Option<usize> {
        self.workloads.iter().position(|workload| workload.name == *name)
    }
}

/// Which of the nodes that fit a pod gets it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Scheduler {
    /// The one whose CPU is least used.
    #[default]
    Emptiest,
    /// The one with the best sum of kube-scheduler's two default scores for resources.
    Default,
    /// The one whose CPU is most used.
    Fullest,
}

/// How the cloud destroys a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Removal {
    /// One call names the machine and lowers the size.
    ByName,
    /// One call marks the machine, another lowers the size, and a controller then picks a machine.
    MarkThenDecrement,
}

/// What listings say of a machine's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum States {
    /// They show it, and the provider promises so.
    Promised,
    /// They show it, with no promise.
    Shown,
    /// Every machine looks as if it ran.
    Hidden,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct Cloud {
    pub removal: Removal,
    pub states: States,
    /// Calls add to or take from the size, so a repeated one does so again.
    pub repeats_cut_again: bool,
    pub reuses_names: bool,
    /// No listing leaves a member out, and the provider says so.
    pub lists_all: bool,
    /// Listings tell a machine from earlier ones of the same id.
    pub lists_serials: bool,
    /// A machine can be looked up, and destroyed, by its id alone.
    pub reads_existence: bool,
    pub can_replace: bool,
    /// A replacement would take over the old machine's Node, so it is of use only for a machine that has none.
    pub replaces_in_place: bool,
    /// A machine may be listed as running for minutes after its delete was accepted.
    pub deletes_late: bool,
    /// The provider warns that a delete may hit a Node with a similar name.
    pub may_confuse_names: bool,
    pub cancels_safely: bool,
    /// A cloud controller deletes the Node of a machine that is gone.
    pub deletes_nodes: bool,
    /// It changes a group in builds, as Claudie does.
    pub builds: bool,
    pub boot_time: Time,
    pub delete_time: Time,
}

impl Default for Cloud {
    fn default() -> Self {
        Self {
            removal: Removal::ByName,
            states: States::Promised,
            repeats_cut_again: false,
            reuses_names: false,
            lists_all: false,
            lists_serials: false,
            reads_existence: false,
            can_replace: false,
            replaces_in_place: false,
            deletes_late: false,
            may_confuse_names: false,
            cancels_safely: false,
            deletes_nodes: false,
            builds: false,
            boot_time: Time(seconds(60)),
            delete_time: Time(seconds(30)),
        }
    }
}

impl Cloud {
    pub fn capabilities(&self) -> Capabilities {
        Capabilities {
            lists_states: self.states == States::Promised,
            repeat_is_safe: !self.repeats_cut_again,
            cancels_safely: self.cancels_safely,
            leaves_no_marks: self.removal == Removal::ByName,
            ids_are_unique: self.reads_existence && !self.reuses_names,
            can_replace: self.can_replace,
            lists_all: self.lists_all,
            replaces_in_place: self.replaces_in_place,
            delete_is_final: self.deletes_late,
            may_confuse_names: self.may_confuse_names,
            predecessor_taint: None,
        }
    }

    /// Whether it can keep the size for a machine that has a Node.
    pub fn replaces_nodes(&self) -> bool {
        self.can_replace && !self.replaces_in_place
    }
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct Group {
    pub name: Name,
    pub zone: Name,
    pub min: u32,
    pub max: u32,
    /// Its size at the start.
    pub nodes: u32,
    /// How old those nodes are.
    pub age: Time,
    pub cpu: Cpu,
    pub memory: Memory,
    /// What the kernel keeps of that, and the provider does not tell of.
    pub reserved_memory: Memory,
    pub gpus: u8,
    /// How long after a node is Ready its GPUs appear.
    pub gpu_delay: Time,
    pub labels: BTreeMap<Text, Text>,
    /// Keys of `NoSchedule` taints.
    pub taints: Vec<Text>,
    /// Of one machine for an hour, as the group declares it.
    pub price: Option<Cost>,
    /// Its rank with the priority expander.
    pub priority: Option<i64>,
    /// The provider can describe a new node.
    pub template: bool,
    /// The provider lists the group. Otherwise it is another autoscaler's.
    pub managed: bool,
    /// It is one offering of the node pool with this name, and has no size of its own.
    pub pool: Option<Name>,
}

impl Default for Group {
    fn default() -> Self {
        Self {
            name: Name::default(),
            zone: Name("a".into()),
            min: 0,
            max: 10,
            nodes: 0,
            age: Time(seconds(7200)),
            cpu: Cpu(4000),
            memory: Memory(16 << 30),
            reserved_memory: Memory(0),
            gpus: 0,
            gpu_delay: Time::default(),
            labels: BTreeMap::new(),
            taints: Vec::new(),
            price: None,
            priority: None,
            template: true,
            managed: true,
            pool: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) enum WorkloadKind {
    Deployment,
    /// Each replica keeps its name and has a volume.
    StatefulSet,
    DaemonSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Topology {
    Zone,
    Host,
}

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields, default)]
pub(crate) struct Workload {
    pub name: Name,
    pub kind: WorkloadKind,
    pub replicas: u32,
    pub cpu: Cpu,
    pub memory: Memory,
    pub gpus: u8,
    pub priority: i32,
    pub selector: BTreeMap<Text, Text>,
    /// Keys of the taints that it tolerates.
    pub tolerates: Vec<Text>,
    pub one_per_node: bool,
    /// Hard spread rules, each with a skew of 1.
    pub spread: Vec<Topology>,
    pub safe_to_evict: bool,
    /// A reap waits for its protected pods, rather than pass their node over.
    pub can_finish: bool,
    /// Gives it a disruption budget.
    pub max_unavailable: Option<u32>,
    /// A Deployment's annotation `ebbtide.dev/surge`.
    pub surge: Option<bool>,
    pub stop_time: Time,
    /// How long a StatefulSet's volume stays attached after its pod has gone.
    pub detach_time: Time,
    /// The nodes of its first pods.
    pub start_on: Vec<Name>,
    /// Its pods are made only once a ProvisioningRequest for all of them has been provisioned.
    pub request: Option<Provisioning>,
    /// Its pods are a gang with this `minCount`.
    pub gang: Option<u32>,
    /// A CapacityBuffer keeps room for so many more such pods.
    pub buffer: u32,
    /// Likewise, by `headroom` in `--config`.
    pub headroom: u32,
}

impl Default for Workload {
    fn default() -> Self {
        Self {
            name: Name::default(),
            kind: WorkloadKind::Deployment,
            replicas: 1,
            cpu: Cpu(500),
            memory: Memory(256 << 20),
            gpus: 0,
            priority: 0,
            selector: BTreeMap::new(),
            tolerates: Vec::new(),
            one_per_node: false,
            spread: Vec::new(),
            safe_to_evict: true,
            can_finish: true,
            max_unavailable: None,
            surge: None,
            stop_time: Time(seconds(5)),
            detach_time: Time(seconds(10)),
            start_on: Vec::new(),
            request: None,
            gang: None,
            buffer: 0,
            headroom: 0,
        }
    }
}

impl Workload {
    pub fn is_daemon(&self) -> bool {
        self.kind == WorkloadKind::DaemonSet
    }
}
