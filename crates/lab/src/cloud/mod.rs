//! A stand-in cloud that speaks externalgrpc, and is as unkind as a real one.

pub(crate) mod answers;
mod fault;
mod fleet;
mod group;
mod journal;
mod service;
mod state;
pub mod wire;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use tokio::sync::oneshot;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Certificate, Identity, Server, ServerTlsConfig};

pub use self::fault::{Calls, Fault};
pub use self::fleet::{Fleet, Machine, MachineState};
pub use self::group::{GROUP_LABEL, Group, GroupOptions, Supply, provider_id};
pub use self::journal::{Call, Entry, Journal, Rpc, Sighting};
use self::state::Shared;
use crate::faults::{Injected, Rules};
use crate::pki::Authority;
use crate::process::Task;
use crate::{ControlPlane, Kubelets, Port, View, Workdir, lock, until};

/// Which generation of the protocol the cloud speaks. It sends none of the other's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// As in Cluster Autoscaler 1.30.
    Old,
    /// As in Cluster Autoscaler 1.36.
    New,
}

/// What holds for the whole cloud.
#[derive(Clone, Copy, Debug)]
pub struct CloudOptions {
    /// The wire form; new by default.
    pub generation: Generation,
    /// Whether clients need TLS and a certificate; off by default.
    pub mutual_tls: bool,
    /// Whether a cloud controller deletes the Node of a machine that is gone; on by default.
    pub deletes_nodes: bool,
    /// Whether a delete waits to note what its node holds, for the audit; on by default. That reads every pod in etcd.
    pub takes_sightings: bool,
}

impl Default for CloudOptions {
    fn default() -> Self {
        Self { generation: Generation::New, mutual_tls: false, deletes_nodes: true, takes_sightings: true }
    }
}

/// The cloud: its groups, its server and its journal.
pub struct Cloud {
    shared: Arc<Shared>,
    port: Port,
    tls: Mutex<Option<ServerTlsConfig>>,
    config: PathBuf,
    server: Mutex<Option<(oneshot::Sender<()>, Task)>>,
    _clock: Task,
}

impl Cloud {
    /// Starts serving groups that have no machines yet.
    pub fn start(
        plane: &ControlPlane,
        view: &View,
        kubelets: &Kubelets,
        groups: impl IntoIterator<Item = Group>,
        options: CloudOptions,
    ) -> Result<Self> {
        let (workdir, port) = (plane.workdir(), Port::reserve()?);
        let mut config = format!("address: \"{}\"\ngrpc_timeout: 2s\n", port.address());
        let tls = options.mutual_tls.then(|| prepare_tls(workdir, &mut config)).transpose()?.into();
        let shared = Arc::new(Shared {
            options,
            fleets: Mutex::new(groups.into_iter().map(|group| (group.name.clone(), Fleet::new(group))).collect()),
            journal: Mutex::default(),
            faults: Rules::new(),
            api: plane.api().clone(),
            view: view.clone(),
            kubelets: kubelets.clone(),
            workdir: workdir.clone(),
        });
        let config = workdir.write(&format!("cloud-{}.yaml", port.address().port()), config)?;
        let clock = Task::spawn(shared.clone().run());
        let cloud = Self { shared, port, tls, config, server: Mutex::default(), _clock: clock };
        cloud.serve()?;
        Ok(cloud)
    }

    /// The file for `--cloud-config`.
    pub fn config(&self) -> &Path {
        &self.config
    }

    /// Where the server listens.
    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// Starts the server, unless it is running.
    pub fn serve(&self) -> Result<()> {
        let mut running = lock(&self.server);
        if running.is_none() {
            let mut server = Server::builder();
            if let Some(tls) = &*lock(&self.tls) {
                server = server.tls_config(tls.clone())?;
            }
            let routes = axum::Router::new().fallback(service::route).with_state(Arc::downgrade(&self.shared));
            let incoming = TcpIncoming::bind(self.address())?.with_nodelay(Some(true));
            let (stop, stopped) = oneshot::channel();
            let serving = server.add_routes(routes.into()).serve_with_incoming_shutdown(incoming, async {
                let _ = stopped.await;
            });
            *running = Some((stop, Task::spawn(async { drop(serving.await) })));
        }
        Ok(())
    }

    /// Closes the server and its connections, once their calls are answered. The machines carry on.
    pub async fn stop_serving(&self) -> Result<()> {
        let Some((stop, mut task)) = lock(&self.server).take() else { return Ok(()) };
        drop(stop);
        Ok((&mut task.0).await?)
    }

    /// Restarts a server with mutual TLS under a new authority, and replaces the client's files.
    pub async fn rotate_certificates(&self) -> Result<()> {
        self.stop_serving().await?;
        *lock(&self.tls) = Some(prepare_tls(&self.shared.workdir, &mut String::new())?);
        self.serve()
    }

    /// Adds machines that are up already, with their Nodes, and raises the target to match.
    pub async fn add<const N: usize>(&self, group: &str) -> Result<[String; N]> {
        self.add_many(group, N).await?.try_into().map_err(|_| anyhow!("a machine is missing"))
    }

    /// Like [`Cloud::add`], for a number that is not a constant.
    pub async fn add_many(&self, group: &str, count: usize) -> Result<Vec<String>> {
        let mut names = Vec::new();
        self.shared.change(group, |fleet| {
            names.extend((0..count).map(|_| fleet.launch(MachineState::Running)));
            fleet.target += count as i32;
            Ok(Vec::new())
        })?;
        let group = self.fleet(group)?.group;
        if group.supply != Supply::NeverJoins {
            for name in &names {
                self.shared.kubelets.register(group.node(name)).await?;
            }
            until("the Nodes show", async || names.iter().all(|name| self.shared.view.node(name).is_some())).await?;
        }
        Ok(names)
    }

    /// Changes a group's settings or target behind the autoscaler's back. New times apply to existing machines too.
    pub fn edit(&self, group: &str, edit: impl FnOnce(&mut Fleet)) -> Result<()> {
        Ok(self.shared.change(group, |fleet| {
            edit(fleet);
            Ok(Vec::new())
        })?)
    }

    /// A copy of one group's state.
    pub fn fleet(&self, group: &str) -> Result<Fleet> {
        lock(&self.shared.fleets).get(group).cloned().with_context(|| format!("the cloud has no group {group}"))
    }

    /// A copy of every group's state.
    pub fn fleets(&self) -> Vec<Fleet> {
        lock(&self.shared.fleets).values().cloned().collect()
    }

    /// A group's target size.
    pub fn target(&self, group: &str) -> Option<i32> {
        lock(&self.shared.fleets).get(group).map(|fleet| fleet.target)
    }

    /// A copy of the journal.
    pub fn journal(&self) -> Journal {
        Journal(lock(&self.shared.journal).clone())
    }

    /// Makes calls go wrong from now on.
    pub fn inject(&self, calls: Calls, fault: Fault) -> Injected {
        let (turns, snapshot) = (calls.turns.clone(), Arc::new(lock(&self.shared.fleets).clone()));
        self.shared.faults.add(calls, turns, (fault, snapshot))
    }

    /// Lifts every fault, serves again, and lets machines that are booting or lingering finish at once.
    pub fn heal(&self) -> Result<()> {
        self.shared.faults.lift_all();
        for fleet in lock(&self.shared.fleets).values_mut() {
            (fleet.group.boot_time, fleet.group.linger_time) = (Duration::ZERO, Duration::ZERO);
        }
        self.serve()
    }

    /// Whether a fault excuses delay in the whole of a group.
    pub(crate) fn afflicts_group(&self, group: &Group) -> bool {
        let covers = |calls: &Calls| calls.machine.is_none() && calls.group.as_ref().is_none_or(|id| *id == group.name);
        lock(&self.server).is_none() || group.supply != Supply::Plenty || self.shared.faults.any(covers)
    }

    /// Whether a fault singles out this machine.
    pub(crate) fn afflicts_machine(&self, name: &str) -> bool {
        self.shared.faults.any(|calls| calls.machine.as_deref() == Some(name))
    }
}

/// Writes the client's files, names them in its configuration, and returns the server's side.
fn prepare_tls(workdir: &Workdir, config: &mut String) -> Result<ServerTlsConfig> {
    let authority = Authority::new()?;
    let (server, client) = (authority.issue("cloud")?, authority.issue("autoscaler")?);
    for (field, pem) in [("cert", client.certificate), ("key", client.key), ("cacert", authority.certificate())] {
        *config += &format!("{field}: {:?}\n", workdir.write(&format!("cloud-{field}.pem"), pem)?);
    }
    let identity = Identity::from_pem(server.certificate, server.key);
    Ok(ServerTlsConfig::new().identity(identity).client_ca_root(Certificate::from_pem(authority.certificate())))
}
