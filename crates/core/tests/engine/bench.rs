//! The engine on a small world. Machines and Nodes share their names, and nothing boots, stops or dies by itself.

use std::collections::BTreeMap;

use ebbtide_core::model::*;
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::*;
use ebbtide_core::settings::Settings;
use ebbtide_core::{Engine, Output};

use crate::build::*;
pub use crate::faults::*;
use crate::pool_cloud::PoolCloud;
pub use crate::seen::*;

/// What a test does about a request in the world's place.
pub enum Meddle {
    /// The world never sees the request, and this is the answer.
    Answer(Reply),
    /// The world acts on it, and this is the answer all the same.
    Mislead(Reply),
    /// No answer comes until [`Bench::release`].
    Hold,
}

type Meddler = Box<dyn FnMut(&Request) -> Option<Meddle>>;

pub struct Bench {
    pub now: Timestamp,
    pub settings: Settings,
    pub capabilities: Capabilities,
    pub pools: BTreeMap<String, Pool>,
    pub node_pools: PoolCloud,
    pub nodes: BTreeMap<String, Node>,
    pub pods: BTreeMap<String, Pod>,
    pub flaps: Vec<Flap>,
    pub ledger: StoredLedger,
    /// Evicted pods stay, terminating, until the test removes them.
    pub slow_pods: bool,
    /// How long a step takes that makes a plan.
    pub plan_time: std::time::Duration,
    /// Every request, with the second at which it was made.
    pub requests: Vec<(u64, Request)>,
    pub notices: Vec<Notice>,
    pub deposed: bool,
    /// How the watches on the storage layer end their first list.
    pub storage_view: Change,
    pub missing_rights: MissingRights,
    pub objects: BTreeMap<(Kind, ObjectKey), Object>,
    /// What admission does to each write of these Nodes.
    pub webhooks: BTreeMap<String, fn(&mut Node)>,
    meddler: Option<Meddler>,
    held: Vec<Effect>,
    pub engine: Option<Engine>,
    pub serial: u64,
}

impl Bench {
    /// Upstream's defaults, but a node need be unneeded for only a minute and growth causes no cooldown.
    pub fn new(pools: impl IntoIterator<Item = Pool>) -> Self {
        let mut settings = Settings::default();
        settings.group_defaults.unneeded_time = secs(60);
        settings.shrink.delay_after_add = secs(0);
        Self {
            now: START,
            settings,
            capabilities: Capabilities {
                lists_states: true,
                cancels_safely: true,
                leaves_no_marks: true,
                ..Capabilities::default()
            },
            pools: pools.into_iter().map(|pool| (pool.spec.id.to_string(), pool)).collect(),
            node_pools: PoolCloud::default(),
            nodes: BTreeMap::new(),
            pods: BTreeMap::new(),
            flaps: Vec::new(),
            ledger: StoredLedger::default(),
            slow_pods: false,
            plan_time: secs(0),
            requests: Vec::new(),
            notices: Vec::new(),
            deposed: false,
            storage_view: Change::Unavailable,
            missing_rights: MissingRights::default(),
            objects: [(
                (Kind::ReplicaSet, key("app")),
                Object::Controller(Controller { replicas: Some(3), ..Default::default() }),
            )]
            .into(),
            webhooks: BTreeMap::new(),
            meddler: None,
            held: Vec::new(),
            engine: None,
            serial: 0,
        }
    }

    /// Group `a`, in which `a-1` must stay and has room, and `a-2` is empty. Left alone, its delete is sent at 65 s.
    pub fn with_idle_node() -> Self {
        let mut bench = Self::new([pool("a", 4)]);
        bench.add_nodes("a", 2);
        bench.add_pod("pin", &replica("pin", 100).bare().on("a-1"));
        bench
    }

    pub fn meddle(&mut self, meddler: impl FnMut(&Request) -> Option<Meddle> + 'static) {
        self.meddler = Some(Box::new(meddler));
    }

    pub fn stop_meddling(&mut self) {
        self.meddler = None;
    }

    pub fn observe(&mut self, kind: Kind, change: Change) {
        self.engine.iter_mut().for_each(|engine| engine.observe(self.now, kind, change.clone()));
    }

    pub fn put(&mut self, kind: Kind, key: ObjectKey, object: Object) {
        self.objects.insert((kind, key.clone()), object.clone());
        self.observe(kind, Change::Put(key, object));
    }

    pub fn remove(&mut self, kind: Kind, key: ObjectKey) {
        self.objects.remove(&(kind, key.clone()));
        self.observe(kind, Change::Removed(key));
    }

    pub fn pool(&mut self, id: &str) -> &mut Pool {
        self.pools.get_mut(id).unwrap()
    }

    /// Lists one more machine, without changing the target.
    pub fn launch(&mut self, id: &str, state: MachineState) -> String {
        let pool = self.pool(id);
        pool.launched += 1;
        let name = format!("{id}-{}", pool.launched);
        pool.reading.members.insert(name.as_str().into(), state);
        name
    }

    /// Registers the Node of a machine, just now.
    pub fn join(&mut self, id: &str, name: &str, edit: impl FnOnce(&mut Node)) {
        let shape = self.pool(id).shape.clone();
        self.serial += 1;
        let mut node = Node {
            name: name.into(),
            uid: NodeUid::new(format!("uid-{}", self.serial)),
            created: self.now,
            provider_id: name.into(),
            machine: Some(name.into()),
            labels: shape.labels,
            taints: shape.taints,
            conditions: Conditions { ready: true, ..Conditions::default() },
            capacity: shape.capacity,
            allocatable: shape.allocatable,
            ..Node::default()
        };
        node.labels.insert(marks::HOSTNAME_LABEL, name);
        self.nodes.insert(name.into(), node);
        self.edit_node(name, edit);
    }

    /// Launches and registers every machine that the group lacks.
    pub fn join_all(&mut self, id: &str) {
        while self.pool(id).reading.members.len() < self.pool(id).reading.target as usize {
            let name = self.launch(id, MachineState::Running);
            self.join(id, &name, |_| {});
        }
    }

    /// Machines that have long been in service.
    pub fn add_nodes(&mut self, id: &str, count: u32) {
        for _ in 0..count {
            self.pool(id).reading.target += 1;
            let name = self.launch(id, MachineState::Running);
            self.join(id, &name, |node| node.created = Timestamp(0));
        }
    }

    /// A Node that no group lists, and that has long been silent.
    pub fn add_dead_stranger(&mut self, name: &str) {
        let conditions = Conditions { silent: true, ..Conditions::default() };
        self.join("a", name, |node| (node.created, node.conditions) = (Timestamp(0), conditions));
    }

    pub fn edit_node(&mut self, name: &str, edit: impl FnOnce(&mut Node)) {
        self.serial += 1;
        let node = self.nodes.get_mut(name).unwrap();
        edit(node);
        node.revision = Revision(self.serial);
        let node = Box::new(node.clone());
        self.put(Kind::Node, ObjectKey::global(name), Object::Node(node));
    }

    pub fn delete_node(&mut self, name: &str) {
        self.nodes.remove(name);
        self.remove(Kind::Node, ObjectKey::global(name));
    }

    /// Takes a machine of group `a` out of the listing.
    pub fn unlist(&mut self, name: &str) {
        self.pool("a").reading.members.remove(&name.into());
    }

    pub fn set_state(&mut self, name: &str, state: MachineState) {
        self.pool("a").reading.members.insert(name.into(), state);
    }

    pub fn put_pod(&mut self, pod: Pod) {
        self.pods.insert(pod.key.name.to_string(), pod.clone());
        self.put(Kind::Pod, pod.key.clone(), Object::Pod(Box::new(pod)));
    }

    pub fn add_pod(&mut self, name: &str, replica: &Replica) {
        self.put_pod(replica.named(name));
    }

    pub fn add_pods(&mut self, count: u32, replica: &Replica) {
        for _ in 0..count {
            self.serial += 1;
            self.add_pod(&format!("{}-{}", replica.pod.key.name, self.serial), replica);
        }
    }

    pub fn delete_pod(&mut self, name: &str) {
        self.pods.remove(name).into_iter().for_each(|pod| self.remove(Kind::Pod, pod.key));
    }

    /// Kills the engine. The next run starts a new one.
    pub fn crash(&mut self) {
        self.engine = None;
        self.held.clear();
    }

    pub fn start(&mut self) {
        self.serial += 1;
        let identity =
            Identity { owner: "kube-system/lease".into(), instance: InstanceId::new(format!("run{}", self.serial)) };
        self.engine = Some(Engine::new(self.settings.clone(), self.capabilities, identity, 0, self.now));
        Kind::ALL.into_iter().for_each(|kind| self.observe(kind, Change::Listing));
        self.objects.clone().into_iter().for_each(|((kind, key), object)| self.observe(kind, Change::Put(key, object)));
        Kind::ALL.into_iter().for_each(|kind| self.observe(kind, Change::Synced));
        Kind::STORAGE.into_iter().for_each(|kind| self.observe(kind, self.storage_view.clone()));
    }

    /// Runs until that many seconds after the start.
    pub fn run_to(&mut self, second: u64) {
        let end = START + secs(second);
        if self.engine.is_none() {
            self.start();
        }
        for _ in 0..100_000 {
            let engine = self.engine.as_mut().unwrap();
            let Output { effects, notices, mut wake_at, deposed } = engine.step(self.now);
            if engine.status().scanned_at == Some(self.now) && !self.plan_time.is_zero() {
                self.now = self.now + self.plan_time;
                wake_at = wake_at.max(Timestamp(self.now.0 + 1));
                engine.worked_until(self.now);
            }
            self.notices.extend(notices);
            self.deposed |= deposed;
            if effects.is_empty() && self.now >= end {
                return;
            } else if effects.is_empty() {
                assert!(wake_at > self.now, "the engine asks to be woken in the past");
                self.now = wake_at.min(end);
            }
            effects.into_iter().for_each(|effect| self.carry_out(effect));
        }
        panic!("the engine spins");
    }

    pub fn release(&mut self) {
        self.stop_meddling();
        for Effect { ticket, request } in std::mem::take(&mut self.held) {
            let reply = self.serve(request);
            self.engine.as_mut().unwrap().answer(self.now, ticket, reply);
        }
    }

    /// Gives the requests that are held this answer, and keeps them from the world.
    pub fn answer_held(&mut self, reply: &Reply) {
        for Effect { ticket, .. } in std::mem::take(&mut self.held) {
            self.engine.as_mut().unwrap().answer(self.now, ticket, reply.clone());
        }
    }

    fn carry_out(&mut self, effect: Effect) {
        self.requests.push((self.now.since(START).as_secs(), effect.request.clone()));
        let reply = match self.meddler.as_mut().and_then(|meddler| meddler(&effect.request)) {
            None => self.serve(effect.request),
            Some(Meddle::Answer(reply)) => reply,
            Some(Meddle::Mislead(reply)) => (self.serve(effect.request), reply).1,
            Some(Meddle::Hold) => return self.held.push(effect),
        };
        self.engine.as_mut().unwrap().answer(self.now, effect.ticket, reply);
    }

    fn serve(&mut self, request: Request) -> Reply {
        match request {
            Request::Cluster(request) => self.serve_cluster(request),
            Request::Cloud(request) => self.serve_cloud(request),
        }
    }

    fn serve_cluster(&mut self, request: ClusterRequest) -> Reply {
        match request {
            ClusterRequest::UpdateNode { node, revision, edit } => Reply::Node(Ok(self.update(&node, revision, edit))),
            ClusterRequest::DeleteNode(node) => {
                if self.nodes.get(node.name.as_str()).is_some_and(|held| held.uid == node.uid) {
                    self.delete_node(node.name.as_str());
                }
                Reply::Done(Ok(()))
            }
            ClusterRequest::ListPods(node, _) => Reply::Pods(Ok(self
                .pods
                .values()
                .filter(|pod| pod.placement == Placement::Bound(node.name.clone()))
                .cloned()
                .collect())),
            ClusterRequest::ListFlaps => Reply::Flaps(Ok(self.flaps.clone())),
            ClusterRequest::ListNodes => Reply::Nodes(Ok(self.nodes.values().cloned().collect())),
            ClusterRequest::Evict { pod, grace } => {
                match self.pods.get(pod.key.name.as_str()).filter(|_| self.slow_pods) {
                    Some(pod) => self.put_pod(Pod { deleted_at: Some(self.now + grace), ..pod.clone() }),
                    None => self.delete_pod(&pod.key.name),
                }
                Reply::Done(Ok(()))
            }
            ClusterRequest::DryRunEviction(_) => Reply::Done(Ok(())),
            ClusterRequest::Storage(request) => Reply::Storage(Ok(self.serve_storage(request))),
            ClusterRequest::ReadControls => Reply::Controls(Ok(self.controls().into())),
            ClusterRequest::Reparent { pod, .. } | ClusterRequest::RestoreParent(pod, _) => {
                panic!("{} has no Deployment", pod.key)
            }
            ClusterRequest::WriteStatus(edit) => Reply::Done(self.write_status(*edit)),
            ClusterRequest::ReadTemplate(..) => Reply::Template(Err(ApiError::Failed("not found".into()))),
            ClusterRequest::ReadLedger => Reply::Ledger(Ok(self.ledger.clone())),
            ClusterRequest::WriteLedger { expected, .. } if expected != self.ledger.revision => {
                Reply::LedgerWritten(Err(ApiError::Conflict))
            }
            ClusterRequest::WriteLedger { text, .. } => Reply::LedgerWritten(Ok(self.write_ledger(text))),
        }
    }

    pub fn write_ledger(&mut self, text: String) -> Revision {
        self.serial += 1;
        self.ledger = StoredLedger { revision: Some(Revision(self.serial)), text: Some(text) };
        Revision(self.serial)
    }

    fn update(&mut self, node: &NodeRef, revision: Revision, edit: NodeEdit) -> NodeUpdate {
        let name = node.name.as_str();
        let Some(held) = self.nodes.get(name).filter(|held| held.uid == node.uid) else { return NodeUpdate::Gone };
        if held.revision != revision {
            return NodeUpdate::Outdated(Box::new(held.clone()));
        }
        let webhook = self.webhooks.get(name).copied();
        self.edit_node(name, |node| {
            edit.apply(node);
            webhook.inspect(|webhook| webhook(node));
        });
        NodeUpdate::Written(Box::new(self.nodes[name].clone()))
    }

    fn serve_cloud(&mut self, request: CloudRequest) -> Reply {
        match request {
            CloudRequest::ListGroups => {
                let groups = self
                    .pools
                    .values()
                    .map(|pool| pool.spec.clone())
                    .filter(|it| !it.id.as_str().contains(':'))
                    .collect();
                Reply::Groups(Ok(GroupList { groups, gpu_label: Some("accelerator".into()) }))
            }
            CloudRequest::ReadGroup(id) => Reply::Group(Ok(self.pool(id.as_str()).reading.clone())),
            CloudRequest::DescribeGroup { group, .. } => {
                Reply::Details(Ok(Box::new(self.pool(group.as_str()).details.clone())))
            }
            CloudRequest::ReceiveMessages | CloudRequest::Acknowledge(_) => panic!("there is no queue"),
            CloudRequest::ListPools => Reply::Pools(Ok(self.list_pools())),
            CloudRequest::Launch { group, token, count, .. } => {
                Reply::Launched(Ok(self.launch_once(&group, token, count)))
            }
            CloudRequest::Resize { group, to, .. } => {
                self.pool(group.as_str()).reading.target = to;
                Reply::Resized(Ok(()))
            }
            CloudRequest::Remove { step, target, .. } => {
                if step == Step::Commit {
                    let state =
                        if self.capabilities.lists_states { MachineState::Deleting } else { MachineState::Running };
                    let reading = &mut self.pool(target.group.as_str()).reading;
                    reading.target -= u32::from(target.aftermath.shrinks());
                    reading.members.insert(target.machine, state);
                }
                Reply::Step(Ok(StepReport::default()))
            }
        }
    }
}
