//! The ground truth: a cluster and a cloud that run by themselves, and answer whoever calls.

mod api;
mod builds;
mod cloud;
mod definitions;
mod health;
mod images;
mod kubelet;
mod marking;
mod meddling;
mod objects;
mod people;
mod pools;
mod provider;
mod reservations;
mod scheduler;
mod statuses;
mod storage;
mod store;
mod surges;
mod troubles;
mod warnings;
mod workloads;

use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::model::{Instruction, Kind, LaunchToken, Node, NodeName, ObjectKey, RemovalId, Timestamp};
use ebbtide_core::protocol::{CloudRequest, ClusterRequest, Reply, Request, StorageRequest};

pub use self::cloud::{Group, Life, Machine, MachineKey};
pub use self::health::{DEADLOCK, FAULTY_TAINT};
pub use self::meddling::FOREIGN_TAINT;
pub use self::objects::{GROUP_LABEL, ZONE_LABEL, headroom_rule, phase, record_field};
use self::storage::Layer;
pub use self::storage::Replica;
pub use self::store::{Attached, NodeEntry, PodEntry, PodKey, Store};
pub use self::troubles::Troubles;
use self::workloads::Controller;
use crate::agenda::{Agenda, Dice};
use crate::scenario::{Action, Scenario};

/// Who made a call, and whether it broke the assumption that calls land within the settling window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin {
    pub process: usize,
    pub past_window: bool,
    /// The network delivered it a second time.
    pub echo: bool,
}

/// Something that truly happened.
#[derive(Clone, Debug)]
pub enum Fact {
    /// The autoscaler edited a Node.
    Edited {
        before: Box<Node>,
        after: Box<Node>,
        machine: MachineKey,
    },
    /// Someone else did something to a Node.
    Meddled {
        machine: MachineKey,
        action: Action,
    },
    Joined(MachineKey),
    NodeDeleted(MachineKey),
    PodsListed {
        node: NodeName,
        origin: Origin,
    },
    NodesListed(Origin),
    Surveyed(Origin),
    LedgerWritten {
        before: Option<String>,
        after: String,
        origin: Origin,
    },
    Evicted {
        workload: usize,
        /// The machine that it ran on, if that has a Node.
        from: Option<MachineKey>,
    },
    /// A pod was bound, or deleted before it was.
    Waited {
        /// Its workload, and which of a trace's pods that stood for.
        tenant: (usize, u32),
        time: Duration,
        is_bound: bool,
    },
    /// A commit landed, and lowered the size of its machine's group unless that was to stay.
    Decremented {
        lowers: bool,
        machine: MachineKey,
        removal: RemovalId,
        was: Life,
        origin: Origin,
    },
    /// A resize that was decided on the size `read` found the size `found`.
    Resized {
        group: usize,
        read: u32,
        found: u32,
        origin: Origin,
    },
    /// The first call with this token found so many machines in a group of a pool.
    Ordered {
        group: usize,
        token: LaunchToken,
        found: u32,
        origin: Origin,
    },
    /// The cloud chose a machine to bring a group down to its size. `excused` if someone else had lowered it.
    Picked {
        machine: MachineKey,
        excused: bool,
    },
    /// A mark that came after a removal's decrement has drawn it to another machine of this group.
    Misdirected(usize),
    Launched(MachineKey),
    Vanished(MachineKey),
}

#[derive(Clone, Debug)]
enum Event {
    ControlPlane,
    Converge(usize),
    Boot(MachineKey),
    Register(MachineKey),
    /// The kubelet reports, or is found silent.
    Heartbeat(MachineKey),
    /// The kubelet is cut off for so long.
    Outage(MachineKey, Duration),
    Vanish(MachineKey),
    /// The cloud takes a machine that it has warned of.
    Reclaim(MachineKey),
    RollBack(MachineKey),
    CollectNode(MachineKey),
    AbandonPods(MachineKey),
    PodStarted(PodKey),
    PodStopped(PodKey),
    PodReadable(PodKey),
    Detach(ObjectKey),
    Withdraw(Box<Instruction>),
}

#[derive(Clone)]
pub struct World {
    pub scenario: Arc<Scenario>,
    pub now: Timestamp,
    pub store: Store,
    pub layer: Layer,
    pub groups: Vec<Group>,
    /// Every machine that ever was.
    pub machines: Vec<Machine>,
    pub troubles: Troubles,
    /// What stands in the control ConfigMap.
    pub instructions: Vec<Instruction>,
    /// What has happened since the driver last took them.
    pub facts: Vec<Fact>,
    controllers: Vec<Controller>,
    queue: Vec<warnings::Queued>,
    agenda: Agenda<Event>,
    dice: Dice,
    control_plane_due: bool,
    /// The last record that the autoscaler wrote, for a forger to copy.
    last_record: Option<String>,
}

impl World {
    /// A cluster that has been running quietly for two hours.
    pub fn new(scenario: Arc<Scenario>, seed: u64) -> Self {
        let mut world = Self {
            now: Timestamp(scenario.start.0 - 7_200_000),
            store: Store::default(),
            layer: Layer::default(),
            groups: scenario.groups.iter().map(|group| Group::new(group.nodes)).collect(),
            machines: Vec::new(),
            troubles: Troubles::new(scenario.start),
            instructions: Vec::new(),
            facts: Vec::new(),
            controllers: scenario.workloads.iter().map(Controller::new).collect(),
            queue: Vec::new(),
            agenda: Agenda::default(),
            dice: Dice::new(seed, 1),
            control_plane_due: false,
            last_record: None,
            scenario,
        };
        world.start_machines();
        world.start_storage();
        world.start_reservations();
        world.start_workloads();
        while world.next_at() < world.scenario.start {
            world.advance();
        }
        world.now = world.scenario.start;
        world.facts.clear();
        world.store.changes.clear();
        world
    }

    /// The time since the run began.
    pub fn elapsed(&self) -> Duration {
        self.now.since(self.scenario.start)
    }

    pub fn next_at(&self) -> Timestamp {
        self.agenda.next_at()
    }

    /// Lets the next thing happen.
    pub fn advance(&mut self) {
        self.now = self.agenda.next_at();
        match self.agenda.pop() {
            Some(Event::ControlPlane) => self.run_control_plane(),
            Some(Event::Converge(group)) => self.converge(group),
            Some(Event::Boot(machine)) => self.boot(machine),
            Some(Event::Register(machine)) => self.register(machine),
            Some(Event::Heartbeat(machine)) => self.heartbeat(machine),
            Some(Event::Outage(machine, lasting)) => self.cut_off(machine, self.now + lasting),
            Some(Event::Vanish(machine)) => self.vanish(machine),
            Some(Event::Reclaim(machine)) => drop(self.terminate(machine, false)),
            Some(Event::RollBack(machine)) => self.roll_back(machine),
            Some(Event::CollectNode(machine)) => self.delete_node(machine),
            Some(Event::AbandonPods(machine)) => self.abandon_pods(machine),
            Some(Event::PodStarted(pod)) => self.pod_started(pod),
            Some(Event::PodStopped(pod)) => self.pod_stopped(pod),
            Some(Event::PodReadable(pod)) => self.store.edit_pod(pod, |entry| entry.garbled = false),
            Some(Event::Detach(attachment)) => self.store.detach(&attachment),
            Some(Event::Withdraw(instruction)) => self.withdraw(&instruction),
            None => {}
        }
    }

    /// Whether the API server has this kind.
    pub fn serves(&self, kind: Kind) -> bool {
        kind != Kind::BaseImage
            && !kind.is_of_devices()
            && (kind != Kind::PodGroup || self.scenario.workloads.iter().any(|it| it.gang.is_some()))
            && self.scenario.settings.wants(kind)
            && (kind != Kind::Control || self.scenario.has_people())
            && (!kind.is_storage() || self.scenario.storage.is_some())
    }

    /// Carries out one request.
    pub fn serve(&mut self, request: &Request, origin: Origin) -> Reply {
        match request {
            Request::Cluster(request) => self.serve_api(request, origin),
            Request::Cloud(request) => self.serve_cloud(request, origin),
        }
    }

    /// The machine that a request is about.
    pub fn machine_of(&self, request: &Request) -> Option<MachineKey> {
        let name = match request {
            Request::Cluster(ClusterRequest::UpdateNode { node, .. } | ClusterRequest::DeleteNode(node)) => &node.name,
            Request::Cluster(ClusterRequest::ListPods(node, _)) => &node.name,
            Request::Cluster(ClusterRequest::Evict { pod, .. } | ClusterRequest::Reparent { pod, .. }) => {
                self.store.find_pod(pod)?.1.pod.node()?
            }
            Request::Cloud(CloudRequest::Remove { target, .. }) => return self.machine_with(&target.machine),
            Request::Cluster(ClusterRequest::Storage(StorageRequest::Update { node, .. })) => {
                return self.layer.find(node).map(|record| record.machine);
            }
            _ => return None,
        };
        self.store.nodes.get(name).map(|entry| entry.machine)
    }

    /// The group that a request is about.
    pub fn group_of(&self, request: &Request) -> Option<usize> {
        use CloudRequest::{DescribeGroup, Launch, ReadGroup, Resize};
        match request {
            Request::Cloud(
                ReadGroup(group) | DescribeGroup { group, .. } | Resize { group, .. } | Launch { group, .. },
            ) => self.scenario.group_named(group.as_str()),
            Request::Cloud(CloudRequest::Remove { target, .. }) => self.scenario.group_named(target.group.as_str()),
            _ => self.machine_of(request).map(|machine| self.machines[machine].group),
        }
    }

    /// A machine's Node. Its name alone may be another machine's by now.
    pub fn node_of(&self, machine: MachineKey) -> Option<&NodeEntry> {
        self.store.nodes.get(&self.machines[machine].name).filter(|entry| entry.machine == machine)
    }

    fn after(&mut self, delay: Duration, event: Event) {
        self.agenda.add(self.now + delay, event);
    }

    /// Has the controllers and the scheduler look again shortly.
    fn stir(&mut self) {
        if !std::mem::replace(&mut self.control_plane_due, true) {
            let delay = self.dice.millis(50..=400);
            self.after(delay, Event::ControlPlane);
        }
    }

    fn run_control_plane(&mut self) {
        self.control_plane_due = false;
        self.run_controllers();
        self.tend_storage();
        self.schedule();
    }
}
