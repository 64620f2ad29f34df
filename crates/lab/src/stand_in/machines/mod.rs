//! Platforms whose groups and machines are Kubernetes objects: in memory, or on a real API server.

pub mod cluster_api;
mod controller;
mod driver;
mod front;
mod gardener;
mod memory;
mod route;
mod world;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use async_trait::async_trait;
use serde_json::{Value, json};

pub use self::cluster_api::{ClusterApi, OldClusterApi};
use self::controller::Controllers;
use self::front::Front;
pub use self::gardener::{Gardener, Release};
use self::memory::Memory;
pub use self::memory::merge;
use self::world::{State, World};
pub use self::world::{is_deleting, replicas};
use super::{Access, Class, Gate, Life, Machine, Outside, StandIn, Truth};
use crate::cloud::Group;
use crate::pki::Authority;
use crate::process::Task;
use crate::{Api, ControlPlane, User, Workdir, try_until};

/// The namespace of every machine object.
pub const NAMESPACE: &str = "machines";
const FINALIZER: &str = "lab.ebbtide.dev/machine";
/// How often the stand-in controllers pass over the objects on a real server, and the truth is read from them.
const PASS: Duration = Duration::from_millis(250);

/// One platform's objects and habits. Its kinds are `machinedeployments`, `machinesets` and `machines`.
pub trait Platform: Default + Send + Sync + 'static {
    /// `GROUP/VERSION`.
    fn api_version(&self) -> String;

    /// An empty deployment or set with the group's name, and whatever else it needs, each with its collection's path.
    fn objects(&self, group: &Group) -> Vec<(String, Value)>;

    /// What the in-memory server answers at fixed paths.
    fn documents(&self) -> Vec<(String, Value)> {
        Vec::new()
    }

    /// How an autoscaler selects these groups, given a kubeconfig for their cluster.
    fn access(&self, groups: &[Group], kubeconfig: &Path) -> Access;

    /// What a read of this kind is for.
    fn class_of_read(&self, plural: &str) -> Class;

    /// The spec of a deployment's new set. Its Machines are made from `template`.
    fn set_spec(&self, deployment: &Value) -> Value;

    /// Whether a Machine keeps its set from making another.
    fn is_counted(&self, machine: &Value) -> bool;

    /// Those of a set's Machines, given oldest first, that its controller would delete.
    fn victims(&self, set: &Value, machines: Vec<Value>) -> Vec<Value>;

    /// The provider id of a Machine's Node, which has the Machine's name.
    fn provider_id(&self, machine: &str) -> String;

    /// Merge patches, or nulls, for a Machine and its status as it runs, fails or begins to die. One that has a
    /// `spec.providerID` counts as running.
    fn patches(&self, machine: &Value, life: Life) -> [Value; 2];

    /// A merge patch for the status of a Machine whose Node has registered.
    fn status_with_node(&self, node: &str) -> Value;
}

/// Who turns sizes into Machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Controller {
    /// The stand-ins.
    StandIn,
    /// The platform's own, which the test runs.
    Real,
}

/// The stand-in for such a platform. [`StandIn::start`] keeps the objects in memory.
pub struct Machines<P> {
    world: Arc<World<P>>,
    groups: Vec<Group>,
    gate: Gate,
    kubeconfig: PathBuf,
    server: Server,
    _workdir: Arc<Workdir>,
}

enum Server {
    /// The controllers act on each change before it is answered.
    Memory {
        memory: Arc<Memory>,
        _gate: Gate,
    },
    Real {
        _passes: Option<Task>,
    },
}

impl<P: Platform> Machines<P> {
    /// Empty groups in memory.
    pub async fn in_memory(platform: P, groups: &[Group]) -> Result<Self> {
        let memory = Arc::new(Memory::new(platform.documents()));
        let gate = Gate::open(memory.clone()).await?;
        let mut config = kube::Config::new(gate.url().parse()?);
        config.root_cert = Some(Vec::new());
        let api = Api::new(config)?;
        let server = Server::Memory { memory, _gate: gate };
        Self::open(platform, groups, [api.clone(), api], Controller::StandIn, server).await
    }

    /// Empty groups on a server that has the platform's definitions. The autoscaler's calls are [`User::Restricted`]'s.
    pub async fn on(plane: &ControlPlane, platform: P, groups: &[Group], controller: Controller) -> Result<Self> {
        if plane.api().get(&format!("/api/v1/namespaces/{NAMESPACE}")).await.is_err() {
            plane.api().post("/api/v1/namespaces", json!({"metadata": {"name": NAMESPACE}})).await?;
        }
        let apis = [plane.api().clone(), plane.api_as(User::Restricted).await?];
        let mut machines = Self::open(platform, groups, apis, controller, Server::Real { _passes: None }).await?;
        if controller == Controller::StandIn {
            machines.server = Server::Real { _passes: Some(Task::spawn(keep_passing(machines.world.clone()))) };
        }
        Ok(machines)
    }

    async fn open(
        platform: P,
        groups: &[Group],
        apis: [Api; 2],
        controller: Controller,
        server: Server,
    ) -> Result<Self> {
        let [api, autoscalers] = apis;
        for (collection, object) in groups.iter().flat_map(|group| platform.objects(group)) {
            // Groups may have an object in common.
            if api.get(&format!("{collection}/{}", world::name(&object))).await.is_err() {
                api.post(&collection, object).await?;
            }
        }
        let controllers = (controller == Controller::StandIn).then(Controllers::default);
        let state = State::new(Truth::new(groups, |_, _| String::new()), controllers).into();
        let world = Arc::new(World { platform, api, state });
        let gate = Gate::open(Arc::new(Front::new(world.clone(), autoscalers.client(), controller))).await?;
        let workdir = Workdir::new()?;
        // The gate has no TLS, but a client that is given no authority loads all of the system's.
        let authority = workdir.write("authority.crt", Authority::new()?.certificate())?;
        let kubeconfig = json!({
            "clusters": [{"name": "gate", "cluster": {"server": gate.url(), "certificate-authority": authority}}],
            "users": [{"name": "gate", "user": {}}],
            "contexts": [{"name": "gate", "context": {"cluster": "gate", "user": "gate"}}],
            "current-context": "gate",
        });
        let kubeconfig = workdir.write("machines.kubeconfig", kubeconfig.to_string())?;
        let machines = Self { world, groups: groups.into(), gate, kubeconfig, server, _workdir: workdir };
        machines.reconcile().await.map(|()| machines)
    }

    /// The platform.
    pub fn platform(&self) -> &P {
        &self.world.platform
    }

    /// The admin's connection to the server, past the gate.
    pub fn api(&self) -> &Api {
        &self.world.api
    }

    /// The path of one of the platform's objects.
    pub fn path(&self, plural: &str, name: &str) -> String {
        self.world.path(plural, name)
    }

    /// Lets the stand-in controllers act on what a test has written through [`Machines::api`].
    pub async fn reconcile(&self) -> Result<()> {
        self.world.catch_up(&mut *self.world.state.lock().await).await
    }

    /// One annotation of an object, fresh from the server.
    pub async fn annotation(&self, plural: &str, name: &str, key: &str) -> Result<Option<String>> {
        Ok(self.api().get(&self.path(plural, name)).await?["metadata"]["annotations"][key].as_str().map(String::from))
    }

    /// Sets an annotation as a person would, or removes it.
    pub async fn annotate(&self, plural: &str, name: &str, key: &str, value: Option<&str>) -> Result<()> {
        self.api().patch(&self.path(plural, name), json!({"metadata": {"annotations": {key: value}}})).await?;
        self.reconcile().await
    }

    /// Deletes a Machine as a person would. The size stays, so its set makes another.
    pub async fn delete(&self, machine: &str) -> Result<()> {
        let mut state = self.world.state.lock().await;
        let machine = self.api().get(&self.path("machines", machine)).await?;
        state.note_outside_end(&machine);
        self.world.delete(&machine).await?;
        self.world.catch_up(&mut state).await
    }

    /// Sets how old the stand-in controllers' cache of Machines is. [`Duration::MAX`] leaves it as it is now.
    pub async fn set_lag(&self, lag: Duration) -> Result<()> {
        self.reconcile().await?;
        self.adjust(|controllers| controllers.lag = lag).await
    }

    /// Stops the stand-in controllers, or lets them go on.
    pub async fn halt(&self, is_halted: bool) -> Result<()> {
        self.adjust(|controllers| controllers.is_halted = is_halted).await?;
        self.reconcile().await
    }

    async fn adjust(&self, change: impl FnOnce(&mut Controllers)) -> Result<()> {
        self.world.state.lock().await.controllers.as_mut().map(change).context("the controllers are not stand-ins")
    }

    /// Begins a rollout by patching a deployment. Its present Machines may then go without being named.
    pub async fn roll(&self, group: &str, patch: Value) -> Result<()> {
        let mut state = self.world.state.lock().await;
        for machine in self.world.list("machines").await? {
            if state.group_of(&machine) == Some(group) {
                state.note_outside_end(&machine);
            }
        }
        self.api().patch(&self.path("machinedeployments", group), patch).await?;
        self.world.catch_up(&mut state).await
    }
}

async fn keep_passing<P: Platform>(world: Arc<World<P>>) {
    loop {
        tokio::time::sleep(PASS).await;
        if let Some(controllers) = &mut world.state.lock().await.controllers
            && let Err(error) = controllers.reconcile(&world).await
        {
            eprintln!("the stand-in controllers try again: {error:#}");
        }
    }
}

#[async_trait]
impl<P: Platform> StandIn for Machines<P> {
    const DELETES_NODES: bool = true;
    const WRITES_ARE_CONDITIONAL: bool = true;

    async fn start(groups: &[Group]) -> Result<Self> {
        Self::in_memory(P::default(), groups).await
    }

    fn access(&self) -> Access {
        self.world.platform.access(&self.groups, &self.kubeconfig)
    }

    fn gate(&self) -> &Gate {
        &self.gate
    }

    async fn truth(&self) -> Result<Truth> {
        let mut state = self.world.state.lock().await;
        if matches!(self.server, Server::Real { .. }) && state.looked_at.elapsed() >= PASS {
            self.world.look(&mut state).await?;
        }
        Ok(state.truth.clone())
    }

    async fn settle(&self) -> Result<()> {
        let mut state = self.world.state.lock().await;
        if let Server::Real { .. } = self.server {
            self.world.look(&mut state).await?;
        }
        if !state.truth.machines.iter().any(|machine| matches!(machine.life, Life::Booting | Life::Dying)) {
            return Ok(());
        }
        self.world.drive(&mut state).await?;
        self.world.catch_up(&mut state).await
    }

    async fn meddle(&self, change: Outside) -> Result<()> {
        let mut state = self.world.state.lock().await;
        self.world.meddle(&mut state, change.clone()).await?;
        self.world.catch_up(&mut state).await?;
        let (Outside::Resize { group, size }, None) = (change, &state.controllers) else { return Ok(()) };
        drop(state);
        wait_for_machines(self, &group, size).await
    }

    async fn notice_node(&self, machine: &Machine) -> Result<()> {
        if self.world.state.lock().await.controllers.is_none() {
            return Ok(());
        }
        if let Server::Memory { .. } = self.server {
            self.api().delete(&format!("/api/v1/nodes/{}", machine.name)).await?;
            let node = json!({"metadata": {"name": machine.name}, "spec": {"providerID": machine.provider_id}});
            self.api().post("/api/v1/nodes", node).await?;
        }
        let status = self.platform().status_with_node(&machine.name);
        self.api().patch(&(self.path("machines", &machine.name) + "/status"), status).await?;
        self.reconcile().await
    }

    fn set_page_size(&self, items: usize) {
        if let Server::Memory { memory, .. } = &self.server {
            memory.set_page_size(items);
        }
    }
}

/// The real controllers take their time.
async fn wait_for_machines<P: Platform>(machines: &Machines<P>, group: &str, size: u32) -> Result<()> {
    let (world, group) = (machines.world.clone(), group.to_owned());
    try_until("the controllers have made the Machines", move || {
        let (world, group) = (world.clone(), group.clone());
        async move {
            let mut state = world.state.lock().await;
            world.look(&mut state).await?;
            Ok(state.truth.members(&group).filter(|machine| machine.is_living()).count() >= size as usize)
        }
    })
    .await
}
