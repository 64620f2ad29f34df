//! The engine on virtual time, with a real provider before a stand-in.
//!
//! Whatever the case, it fails if the cloud has to choose a victim, if a Node is deleted before its machine, or if one
//! request of the engine becomes two writes.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::Engine;
use ebbtide_core::model::*;
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::*;
use ebbtide_core::settings::Settings;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::{Calls, Class, End, Life, Machine, Outside, StandIn, Truth};
use ebbtide_providers::{Dispatcher, Provider, Setup};

use crate::cluster::Cluster;

const START: Timestamp = Timestamp::from_unix_seconds(1_800_000_000);
/// How often the cloud finishes its transitions.
const TRANSITION: Duration = Duration::from_secs(10);
/// How long a wait lasts before it fails.
const PATIENCE: Duration = Duration::from_secs(900);

/// The flags and environment that reach a stand-in.
pub fn setup(cloud: &impl StandIn) -> Setup {
    let access = cloud.access();
    let (nodes, env) = (access.nodes.iter().map(Text::from).collect(), access.env.into_iter().collect());
    Setup { cloud_config: access.cloud_config, kubeconfig: access.kubeconfig, nodes, env, ..Setup::default() }
}

/// A stand-in's provider, made as the daemon makes it.
pub fn connect(cloud: &impl StandIn) -> Arc<dyn Provider> {
    ebbtide_providers::connect(cloud.access().provider, &setup(cloud)).unwrap()
}

/// Matches the request for one step of a removal.
pub fn is_step(wanted: Step) -> impl Fn(&Request) -> bool {
    move |request| matches!(request, Request::Cloud(CloudRequest::Remove { step, .. }) if *step == wanted)
}

pub fn is_resize(request: &Request) -> bool {
    matches!(request, Request::Cloud(CloudRequest::Resize { .. }))
}

pub struct Bench<S> {
    pub cloud: S,
    pub provider: Arc<dyn Provider>,
    pub cluster: Cluster,
    /// They take effect at the first step, and at each restart.
    pub settings: Settings,
    pub now: Timestamp,
    /// As of the last write or transition.
    pub truth: Truth,
    pub notices: Vec<Notice>,
    /// Machines stay booting or dying.
    pub is_paused: bool,
    /// The case is about a cloud that chooses its own victim.
    pub may_sacrifice: bool,
    /// The serials of the machines that have a Node, had one, or will never get one.
    pub joined: BTreeSet<u64>,
    process: Option<Process>,
    runs: u32,
    next_transition: Timestamp,
    stop_at: Option<Timestamp>,
    /// The provider has told whether a machine exists, so it cannot mistake one that left its group for one that is gone.
    tells_existence: bool,
}

struct Process {
    engine: Engine,
    dispatcher: Dispatcher,
    effects: VecDeque<Effect>,
}

impl<S: StandIn> Bench<S> {
    /// Empty groups, and timers of seconds in place of minutes.
    pub async fn start(groups: &[Group]) -> Self {
        Self::around(S::start(groups).await.unwrap()).await
    }

    /// The same, with a stand-in that has been started.
    pub async fn around(cloud: S) -> Self {
        let mut settings = Settings::default();
        settings.group_defaults.unneeded_time = Duration::from_secs(10);
        settings.grow.first_backoff = Duration::from_secs(60);
        settings.shrink.delay_after_add = Duration::ZERO;
        settings.shrink.delay_after_failure = Duration::from_secs(60);
        settings.shrink.recheck_timeout = Duration::from_secs(10);
        Self {
            provider: connect(&cloud),
            truth: cloud.truth().await.unwrap(),
            cloud,
            cluster: Cluster::default(),
            settings,
            now: START,
            notices: Vec::new(),
            is_paused: false,
            may_sacrifice: false,
            joined: BTreeSet::new(),
            process: None,
            runs: 0,
            next_transition: START,
            stop_at: None,
            tells_existence: false,
        }
    }

    /// Group `a` with one machine, the oldest, which must stay and has no room.
    pub async fn with_full_node() -> Self {
        let mut bench = Self::start(&[Group::new("a")]).await;
        let kept = bench.add("a").await;
        bench.pin(&kept);
        bench
    }

    /// The same, and an empty machine, whose name comes too.
    pub async fn with_idle_node() -> (Self, String) {
        let mut bench = Self::with_full_node().await;
        let idle = bench.add("a").await;
        (bench, idle)
    }

    /// Adds a running machine with its Node, and returns its name.
    pub async fn add(&mut self, group: &str) -> String {
        let before = self.truth.clone();
        self.meddle(Outside::Resize { group: group.into(), size: self.size(group) + 1 }).await;
        self.settle().await;
        self.truth.launched_since(&before, group).next().unwrap().name.clone()
    }

    /// Keeps a node from being removed.
    pub fn pin(&mut self, node: &str) {
        self.cluster.put_pod(&format!("pin-{node}"), Placement::Bound(node.into()));
    }

    pub async fn meddle(&mut self, change: Outside) {
        self.cloud.meddle(change).await.unwrap();
        self.look().await;
    }

    pub async fn settle(&mut self) {
        self.cloud.settle().await.unwrap();
        self.look().await;
    }

    pub fn size(&self, group: &str) -> u32 {
        self.truth.sizes[group]
    }

    pub fn life(&self, machine: &str) -> Life {
        self.truth.machine(machine).unwrap().life
    }

    /// How many calls of a class the cloud has had.
    pub fn calls(&self, class: Class) -> usize {
        self.cloud.gate().count(&Calls::of(class))
    }

    pub fn was_told(&self, wanted: impl Fn(&Notice) -> bool) -> bool {
        self.notices.iter().any(wanted)
    }

    /// Requires that for two minutes no removal so much as begins, and that people are told why.
    pub async fn expect_no_drain(&mut self, because: &str) {
        self.run_for(120).await;
        let is_reason =
            |it: &Notice| matches!(it, Notice::RemovalsWait { why, .. } if why.to_string().contains(because));
        let has_begun = self.was_told(|it| matches!(it, Notice::RemovalBegan { .. }));
        assert!(self.was_told(is_reason) && !has_begun, "{because}: {:#?}", self.notices);
    }

    /// Kills the process, with all that its provider remembers. The next step starts another.
    pub fn restart(&mut self) {
        (self.process, self.provider) = (None, connect(&self.cloud));
    }

    /// `what` completes the sentence "waited until ...".
    pub async fn run_until(&mut self, what: &str, condition: impl Fn(&Self) -> bool) {
        let end = self.now + PATIENCE;
        while !condition(self) {
            assert!(self.now < end, "waited in vain until {what}\n{:#?}\n{:#?}", self.truth, self.notices);
            self.step().await;
        }
    }

    pub async fn run_for(&mut self, seconds: u64) {
        let end = self.now + Duration::from_secs(seconds);
        self.stop_at = Some(end);
        self.run_until("the time has passed", |bench| bench.now >= end).await;
        self.stop_at = None;
    }

    /// Stops just before such a request is carried out.
    pub async fn run_to(&mut self, wanted: impl Fn(&Request) -> bool) {
        self.run_until("the request is made", |bench| bench.next_request().is_some_and(&wanted)).await;
    }

    /// Stops just after it is answered.
    pub async fn run_past(&mut self, wanted: impl Fn(&Request) -> bool) {
        self.run_to(wanted).await;
        self.step().await;
    }

    pub fn next_request(&self) -> Option<&Request> {
        Some(&self.process.as_ref()?.effects.front()?.request)
    }

    /// Carries out one request. With none left, it steps the engine, and lets time pass if that asks for nothing.
    pub async fn step(&mut self) {
        let mut process = self.process.take().unwrap_or_else(|| self.spawn());
        if let Some(Effect { ticket, request }) = process.effects.pop_front() {
            let reply = match request {
                Request::Cluster(request) => self.ask_cluster(request),
                Request::Cloud(request) => self.ask_cloud(&process.dispatcher, request).await,
            };
            process.engine.answer(self.now, ticket, reply);
        } else {
            self.cluster.news.drain(..).for_each(|(kind, change)| process.engine.observe(self.now, kind, change));
            let output = process.engine.step(self.now);
            self.notices.extend(output.notices);
            process.effects = output.effects.into();
            if process.effects.is_empty() {
                assert!(output.wake_at > self.now, "the engine asks to be woken in the past");
                self.pass_time(output.wake_at).await;
            }
        }
        self.process = Some(process);
    }

    fn spawn(&mut self) -> Process {
        self.runs += 1;
        self.cluster.relist();
        let identity =
            Identity { owner: "kube-system/lease".into(), instance: InstanceId::new(format!("run{}", self.runs)) };
        let engine = Engine::new(self.settings.clone(), self.provider.capabilities(), identity, 0, self.now);
        Process { engine, dispatcher: Dispatcher::new(self.provider.clone()), effects: VecDeque::new() }
    }

    async fn pass_time(&mut self, until: Timestamp) {
        self.now = until.min(self.stop_at.unwrap_or(until));
        if self.now >= self.next_transition {
            self.next_transition = self.now + TRANSITION;
            if self.is_paused { self.look().await } else { self.settle().await }
        }
    }

    fn ask_cluster(&mut self, request: ClusterRequest) -> Reply {
        if let ClusterRequest::DeleteNode(node) = &request
            && self.cluster.find(node).is_some()
        {
            let machine = self.truth.machine(node.name.as_str()).unwrap();
            let seems_gone = !machine.is_member && !self.tells_existence;
            assert!(machine.life == Life::Gone || seems_gone, "the Node of {machine:?} was deleted");
        }
        self.cluster.serve(request)
    }

    async fn ask_cloud(&mut self, dispatcher: &Dispatcher, request: CloudRequest) -> Reply {
        let allowed = match &request {
            CloudRequest::Resize { .. } => [1, 0],
            CloudRequest::Remove { step: Step::Commit | Step::Destroy, .. } => [0, 1],
            _ => [0, 0],
        };
        let writes = |bench: &Self| [Class::Resize, Class::Destroy].map(|class| bench.calls(class));
        let before = writes(self);
        let reply = dispatcher.dispatch(request.clone(), self.now, true).await;
        let made = [0, 1].map(|class| writes(self)[class] - before[class]);
        assert!(made[0] <= allowed[0] && made[1] <= allowed[1], "{made:?} resizes and deletes came of {request:?}");
        self.tells_existence |= matches!(reply, Reply::Step(Ok(StepReport { exists: Some(_), .. })));
        if made != [0, 0] {
            self.look().await;
        }
        reply
    }

    /// Takes in the truth, and does what kubelets, the node controller and the scheduler would.
    pub async fn look(&mut self) {
        self.truth = self.cloud.truth().await.unwrap();
        let victims = self.truth.ended(End::Sacrificed);
        assert!(victims.is_empty() || self.may_sacrifice, "the cloud had to choose a victim: {victims:?}");
        for machine in self.truth.machines.clone() {
            let is_alive = |node: &Node| node.uid == uid(&machine) && node.conditions.ready;
            if machine.life == Life::Running && self.joined.insert(machine.serial) {
                self.join(&machine);
                self.cloud.notice_node(&machine).await.unwrap();
            } else if machine.life == Life::Gone && self.cluster.nodes.get(&machine.name).is_some_and(is_alive) {
                let silent = Conditions { silent: true, ..Conditions::default() };
                self.cluster.edit_node(&machine.name, |node| node.conditions = silent);
                if S::DELETES_NODES {
                    self.cluster.delete_node(&machine.name);
                }
            }
        }
    }

    fn join(&mut self, machine: &Machine) {
        let (name, size) = (machine.name.as_str(), Resources::new(4000, 16 << 30, 110));
        self.cluster.delete_node(name);
        self.cluster.put_node(Node {
            name: name.into(),
            uid: uid(machine),
            created: self.now,
            provider_id: machine.provider_id.as_str().into(),
            machine: self.provider.machine_id(&machine.provider_id),
            labels: [(marks::HOSTNAME_LABEL, name), ("pool", &machine.group)].into_iter().collect(),
            annotations: self.cloud.node_annotations(machine).into_iter().collect(),
            conditions: Conditions { ready: true, ..Conditions::default() },
            capacity: size.clone(),
            allocatable: size,
            ..Node::default()
        });
        if let Some(pod) = self.cluster.waiting_pods().first() {
            self.cluster.put_pod(pod, Placement::Bound(name.into()));
        }
    }
}

fn uid(machine: &Machine) -> NodeUid {
    NodeUid::new(format!("uid-{}", machine.serial))
}
