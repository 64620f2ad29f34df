//! The engine in a world that answers at once, on virtual time.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ebbtide_cluster::{MachineIds, decode, kind_of};
use ebbtide_core::model::*;
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::*;
use ebbtide_core::settings::Settings;
use ebbtide_core::{Engine, Output};
use serde_json::Value;

use crate::objects::{self, GROUPS};
use crate::population::Population;
use crate::stencil::{Format, Replica, Stencils};
use crate::usage::time_on_cpu;

const START: Timestamp = Timestamp::from_unix_seconds(1_800_000_000);

fn machine(node: usize) -> MachineId {
    MachineId::new(format!("cloud:///zone/i-{node:017}"))
}

struct CloudGroup {
    spec: GroupSpec,
    template: Template,
    reading: GroupReading,
}

pub struct World {
    pub engine: Engine,
    pub now: Timestamp,
    pub bought: usize,
    pub pods_not_helped: usize,
    /// What all steps together have taken.
    pub cpu_seconds: f64,
    pub node_pools: Vec<PoolListing>,
    groups: BTreeMap<GroupId, CloudGroup>,
    stencils: Stencils,
    machine_ids: MachineIds,
}

impl World {
    /// A synced cluster whose pods each ask for so much CPU. The engine has not taken a step yet.
    pub fn new(nodes: usize, groups: usize, cpu_millis: u32) -> Result<Self> {
        Self::with(Settings::default(), nodes, groups, cpu_millis)
    }

    pub fn with(settings: Settings, nodes: usize, groups: usize, cpu_millis: u32) -> Result<Self> {
        let identity = Identity { owner: "kube-system/bench".into(), instance: "bench".into() };
        let capabilities = Capabilities { lists_states: true, ..Capabilities::default() };
        let mut world = Self {
            engine: Engine::new(settings, capabilities, identity, 0, START),
            now: START,
            bought: 0,
            pods_not_helped: 0,
            cpu_seconds: 0.0,
            node_pools: Vec::new(),
            groups: BTreeMap::new(),
            stencils: Stencils::default(),
            machine_ids: Arc::new(|id| Some(id.into())),
        };
        Kind::ALL.into_iter().for_each(|kind| world.observe(kind, Change::Listing));
        for index in 0..groups {
            world.add_group(index, (index..nodes).step_by(GROUPS).filter(|_| index < GROUPS))?;
        }
        let population = Population::plain(nodes, cpu_millis);
        for ([_, api_version, kind], object) in population.companions() {
            kind_of(api_version, kind).into_iter().for_each(|kind| world.observe(kind, world.decode(kind, &object)));
        }
        population.pods.into_iter().for_each(|replica| world.add_pod(replica));
        for kind in Kind::ALL {
            world.observe(kind, if kind.is_storage() { Change::Unavailable } else { Change::Synced });
        }
        Ok(world)
    }

    fn add_group(&mut self, index: usize, nodes: impl Iterator<Item = usize>) -> Result<()> {
        let (group, mut reading) = (objects::group(index), GroupReading::default());
        for node in nodes {
            self.observe(Kind::Node, self.decode_node(node));
            reading.members.insert(machine(node), MachineState::Running);
            reading.target += 1;
        }
        let Change::Put(_, Object::Node(node)) =
            self.decode(Kind::Node, &objects::stored(group.node("t"), "", "t", "1"))
        else {
            bail!("a template cannot be decoded")
        };
        let Node { labels, capacity, allocatable, .. } = *node;
        let template = Template { labels, capacity, allocatable, ..Template::default() };
        let spec = GroupSpec { id: GroupId::new(group.name), min: 0, max: group.max.try_into()? };
        self.groups.insert(spec.id.clone(), CloudGroup { spec, template, reading });
        Ok(())
    }

    pub fn decode(&self, kind: Kind, object: &Value) -> Change {
        decode(kind, object.to_string().as_bytes(), &self.machine_ids)
    }

    pub fn observe(&mut self, kind: Kind, change: Change) {
        self.engine.observe(self.now, kind, change);
    }

    pub fn decode_node(&self, index: usize) -> Change {
        self.decode(Kind::Node, &objects::node(index, machine(index).as_str()))
    }

    pub fn decode_pod(&mut self, replica: Replica) -> Change {
        decode(Kind::Pod, &self.stencils.print(replica, Format::Json), &self.machine_ids)
    }

    pub fn add_pod(&mut self, replica: Replica) {
        let change = self.decode_pod(replica);
        self.observe(Kind::Pod, change);
    }

    /// Lets time pass. Returns the seconds of CPU that all steps took together.
    pub fn run_for(&mut self, period: Duration) -> Result<f64> {
        let before = self.cpu_seconds;
        self.longest_step_in(period)?;
        Ok(self.cpu_seconds - before)
    }

    /// Lets time pass. Returns the seconds of CPU that the longest step took.
    pub fn longest_step_in(&mut self, period: Duration) -> Result<f64> {
        let (end, mut longest) = (self.now + period, 0.0);
        loop {
            let (seconds, Output { effects, notices, wake_at, .. }) = time_on_cpu(|| self.engine.step(self.now))?;
            (longest, self.cpu_seconds) = (seconds.max(longest), self.cpu_seconds + seconds);
            self.pods_not_helped += notices.iter().filter(|it| matches!(it, Notice::PodCannotBeHelped { .. })).count();
            if effects.is_empty() && self.now == end {
                ensure!(self.engine.status().unreadable_objects == 0, "an object cannot be decoded");
                return Ok(longest);
            } else if effects.is_empty() {
                self.now = wake_at.min(end);
            }
            for Effect { ticket, request } in effects {
                let reply = self.answer(request)?;
                self.engine.answer(self.now, ticket, reply);
            }
        }
    }

    fn answer(&mut self, request: Request) -> Result<Reply> {
        Ok(match request {
            Request::Cluster(ClusterRequest::ReadControls) => Reply::Controls(Ok(Default::default())),
            Request::Cluster(ClusterRequest::ReadLedger) => Reply::Ledger(Ok(StoredLedger::default())),
            Request::Cluster(ClusterRequest::WriteLedger { expected, .. }) => {
                Reply::LedgerWritten(Ok(Revision(expected.unwrap_or_default().0 + 1)))
            }
            // These are soft taints, on which no decision depends.
            Request::Cluster(ClusterRequest::UpdateNode { .. }) => Reply::Node(Err(ApiError::Conflict)),
            Request::Cloud(CloudRequest::ListGroups) => {
                let groups = self.groups.values().map(|group| group.spec.clone()).collect();
                Reply::Groups(Ok(GroupList { groups, gpu_label: None }))
            }
            Request::Cloud(CloudRequest::ReadGroup(id)) => Reply::Group(Ok(self.groups[&id].reading.clone())),
            Request::Cloud(CloudRequest::DescribeGroup { group, .. }) => {
                let template = Some(self.groups[&group].template.clone());
                Reply::Details(Ok(Box::new(GroupDetails { template, ..GroupDetails::default() })))
            }
            Request::Cloud(CloudRequest::Resize { group, from, to, .. }) => {
                self.bought += (from..to).len();
                self.groups.entry(group).and_modify(|group| group.reading.target = to);
                Reply::Resized(Ok(()))
            }
            Request::Cloud(CloudRequest::ListPools) => Reply::Pools(Ok(self.node_pools.clone())),
            Request::Cloud(CloudRequest::Launch { group, count, .. }) => {
                let listing = self.node_pools.first_mut().context("there is no pool")?;
                let (reading, first) = (listing.groups.entry(group).or_default(), self.bought);
                (reading.target, self.bought) = (reading.target + count, first + count as usize);
                reading.members.extend((first..self.bought).map(|at| (machine(at), MachineState::Creating)));
                Reply::Launched(Ok(Launched { machines: count, shortfall: None }))
            }
            other => bail!("the engine was not expected to ask for {other:?}"),
        })
    }
}
