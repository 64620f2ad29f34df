//! Pools, machines and work requests, apart from how the two APIs word them.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use k8s_openapi::jiff::Timestamp;
use serde_json::{Value, json};

use crate::cloud::Group;
use crate::stand_in::{Cut, End, Life, Machine, Response, Truth};

/// The compartment of every pool.
pub const COMPARTMENT: &str = "ocid1.compartment.oc1..lab";
/// The cluster of every node pool.
pub const CLUSTER: &str = "ocid1.cluster.oc1.phx.lab";
pub(super) const AVAILABILITY_DOMAIN: &str = "Uocm:PHX-AD-1";
pub(super) const FLEXIBLE_SHAPE: &str = "VM.Standard.E4.Flex";
pub(super) const OUT_OF_CAPACITY: (&str, &str) = ("InternalError", "Out of host capacity.");
const DELETE_FAILED: (&str, &str) = ("InternalError", "The instance could not be terminated.");

/// What becomes of a delete that is accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletes {
    /// The machine dies.
    Work,
    /// Nothing shows but a work request, until this setting changes.
    Queue,
    /// The work request fails, and the machine runs on in its pool. OKE tries again at the pool's next update.
    Fail,
    /// The machine leaves its pool and runs on.
    Strand,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    NodePool,
    InstancePool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    Queued(Cut),
    Running,
    Succeeded,
    /// With a code and a message.
    Failed((&'static str, &'static str)),
}

pub(super) struct Work {
    pub id: String,
    pub group: String,
    pub operation: &'static str,
    pub progress: Progress,
    /// The machine that it deletes.
    pub machine: Option<Machine>,
    accepted: Timestamp,
}

impl Work {
    /// The fields that both APIs have.
    pub fn summary(&self) -> Value {
        let status = match self.progress {
            Progress::Queued(_) => "ACCEPTED",
            Progress::Running => "IN_PROGRESS",
            Progress::Succeeded => "SUCCEEDED",
            Progress::Failed(_) => "FAILED",
        };
        json!({
            "id": self.id, "compartmentId": COMPARTMENT, "operationType": self.operation, "status": status,
            "timeAccepted": self.accepted.to_string(),
        })
    }

    pub fn errors(&self) -> Vec<Value> {
        let Progress::Failed((code, message)) = self.progress else { return Vec::new() };
        vec![json!({"code": code, "message": message, "timestamp": self.accepted.to_string()})]
    }
}

pub(super) struct State {
    pub kind: Kind,
    pub groups: Vec<Group>,
    pub truth: Truth,
    /// Oldest first.
    pub work: Vec<Work>,
    pub overlays: BTreeMap<String, Value>,
    /// The reply that each retry token has had.
    pub replies: BTreeMap<String, Response>,
    pub page_size: usize,
    pub names_instances: bool,
    deletes: Deletes,
    /// The machines whose delete failed.
    marked: BTreeSet<String>,
}

impl State {
    pub fn new(kind: Kind, groups: &[Group]) -> Self {
        Self {
            kind,
            groups: groups.into(),
            truth: Truth::new(groups, |name, serial| format!("ocid1.instance.oc1.phx.{name}x{serial}")),
            work: Vec::new(),
            overlays: BTreeMap::new(),
            replies: BTreeMap::new(),
            page_size: usize::MAX,
            names_instances: false,
            deletes: Deletes::Work,
            marked: BTreeSet::new(),
        }
    }

    pub fn pool_id(&self, group: &str) -> String {
        format!("ocid1.{}.oc1.phx.{group}", self.by_kind("nodepool", "instancepool"))
    }

    pub fn pool(&self, id: &str) -> Option<Group> {
        self.groups.iter().find(|group| self.pool_id(&group.name) == id).cloned()
    }

    /// A failed launch has no instance.
    pub fn instance(&self, id: &str) -> Option<Machine> {
        self.truth.machines.iter().find(|it| it.provider_id == id && it.life != Life::Failed).cloned()
    }

    pub fn work_request(&self, id: &str) -> Option<&Work> {
        self.work.iter().find(|work| work.id == id)
    }

    pub fn is_busy(&self, group: &str) -> bool {
        let is_unfinished = |work: &Work| matches!(work.progress, Progress::Queued(_) | Progress::Running);
        self.work.iter().any(|work| work.group == group && is_unfinished(work))
    }

    pub fn is_queued(&self, machine: &Machine) -> bool {
        let deletes_it = |work: &Work| work.machine.as_ref().is_some_and(|it| it.serial == machine.serial);
        self.work.iter().any(|work| deletes_it(work) && matches!(work.progress, Progress::Queued(_)))
    }

    /// The body with the test's own fields, of those that it has.
    pub fn overlaid(&self, group: &str, mut body: Value) -> Value {
        for (name, value) in self.overlays.get(group).and_then(Value::as_object).into_iter().flatten() {
            body.get_mut(name).into_iter().for_each(|field| *field = value.clone());
        }
        body
    }

    /// Returns the work request's id.
    pub fn begin(&mut self, group: &str, operation: &'static str, machine: Option<Machine>) -> String {
        let kind = self.by_kind("clustersworkrequest", "coreservicesworkrequest");
        let id = format!("ocid1.{kind}.oc1.phx.w{}", self.work.len());
        let (progress, accepted) = (Progress::Running, Timestamp::now());
        self.work.push(Work { id: id.clone(), group: group.into(), operation, progress, machine, accepted });
        id
    }

    /// Failed launches are the first to go when the size falls.
    pub fn resize(&mut self, group: &str, size: u32) -> String {
        let cut = self.truth.sizes[group].saturating_sub(size) as usize;
        let failed = self.truth.machines.iter_mut().filter(|it| it.group == group && it.life == Life::Failed);
        failed.take(cut).for_each(|it| (it.life, it.is_member) = (Life::Gone, false));
        let is_marked = |it: &&mut Machine| it.group == group && it.is_living() && self.marked.contains(&it.name);
        for machine in self.truth.machines.iter_mut().filter(is_marked) {
            (machine.life, machine.end) = (Life::Dying, Some(End::Asked));
        }
        self.truth.resize(group, size);
        let scaling = if cut > 0 { "TerminateInstancesInPool" } else { "LaunchInstancesInPool" };
        let id = self.begin(group, self.by_kind("NODEPOOL_UPDATE", scaling), None);
        self.finish_if_still(group);
        id
    }

    pub fn delete(&mut self, name: &str, cut: Cut) -> Result<String> {
        let machine = self.truth.machine(name).with_context(|| format!("no machine {name}"))?.clone();
        let id = self.begin(&machine.group.clone(), self.by_kind("NODEPOOL_UPDATE", "DetachInstance"), Some(machine));
        self.work.last_mut().into_iter().for_each(|work| work.progress = Progress::Queued(cut));
        self.set_deletes(self.deletes);
        Ok(id)
    }

    pub fn set_deletes(&mut self, deletes: Deletes) {
        self.deletes = deletes;
        for work in &mut self.work {
            let (Progress::Queued(cut), Some(Machine { name, group, .. })) = (work.progress, &work.machine) else {
                continue;
            };
            work.progress = match deletes {
                Deletes::Queue => continue,
                Deletes::Work => {
                    self.truth.doom(name, cut).map_or(Progress::Failed(DELETE_FAILED), |()| Progress::Running)
                }
                Deletes::Fail => {
                    self.marked.extend((self.kind == Kind::NodePool).then(|| name.clone()));
                    Progress::Failed(DELETE_FAILED)
                }
                Deletes::Strand => {
                    self.truth.machine_mut(name).into_iter().for_each(|machine| machine.is_member = false);
                    self.truth.resize(group, self.truth.sizes[group].saturating_sub((cut == Cut::Yes).into()));
                    Progress::Succeeded
                }
            };
        }
    }

    pub fn settle(&mut self) {
        self.truth.settle();
        self.groups.clone().iter().for_each(|group| self.finish_if_still(&group.name));
    }

    fn finish_if_still(&mut self, group: &str) {
        let has = |life| self.truth.members(group).any(|machine| machine.life == life);
        if has(Life::Booting) || has(Life::Dying) {
            return;
        }
        let is_short = has(Life::Failed);
        for work in self.work.iter_mut().filter(|work| work.group == group && work.progress == Progress::Running) {
            let fails = is_short && work.machine.is_none();
            work.progress = if fails { Progress::Failed(OUT_OF_CAPACITY) } else { Progress::Succeeded };
        }
    }

    fn by_kind<T>(&self, node_pool: T, instance_pool: T) -> T {
        if self.kind == Kind::NodePool { node_pool } else { instance_pool }
    }
}
