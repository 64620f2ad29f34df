//! etcd and the Kubernetes servers, on loopback.

use std::collections::BTreeSet;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result};
use kube::Config;
use kube::config::{KubeConfigOptions, Kubeconfig};
use rcgen::KeyPair;
use rustix::process::{Resource, getrlimit};
use serde_json::{Map, Value, json};

use crate::pki::{self, Authority, Credentials};
use crate::process::Process;
use crate::{Api, Port, Workdir, install, lock, try_until};

const CONTROLLERS: &str =
    "deployment,replicaset,statefulset,daemonset,job,disruption,garbagecollector,podgc,resourceclaim-controller";
const DEVICE_GATES: &str = "--feature-gates=DRAPartitionableDevices=true,DRAConsumableCapacity=true,\
    DRADeviceTaints=true,DRAExtendedResource=true";

/// Who a client is to the API server.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum User {
    /// May do anything.
    Admin,
    /// May do only what [`ControlPlane::grant`] allows.
    Restricted,
}

impl User {
    /// The name that RBAC knows.
    pub fn name(self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Restricted => "restricted",
        }
    }
}

/// What runs beside etcd and the API server. By default, everything.
#[derive(Clone, Debug)]
pub struct Components {
    /// The scheduler, with top-level fields to add to its configuration, such as `extenders` and `profiles`.
    pub scheduler: Option<Map<String, Value>>,
    /// The workload, disruption, claim and garbage controllers.
    pub controllers: bool,
    /// The features of device claims that later releases have by default, and DeviceTaintRules.
    pub device_gates: bool,
}

impl Components {
    /// No scheduler and no controllers: the quickest start.
    pub const API_ONLY: Self = Self { scheduler: None, controllers: false, device_gates: false };
}

impl Default for Components {
    fn default() -> Self {
        Self { scheduler: Some(Map::new()), controllers: true, device_gates: false }
    }
}

/// A running control plane. Dropping it kills every process; a panic keeps the logs.
pub struct ControlPlane {
    api_server: Mutex<Option<Arc<Process>>>,
    others: Vec<Process>,
    admin: Api,
    /// The one in use, then the one that a rotation brings. The lab's own clients trust both.
    authorities: Mutex<[Authority; 2]>,
    programs: PathBuf,
    device_gates: bool,
    api_port: Port,
    etcd_ports: [Port; 2],
    workdir: Arc<Workdir>,
}

impl ControlPlane {
    /// Installs the programs if need be, starts them, and waits until the API server is ready.
    pub async fn start(components: Components) -> Result<Self> {
        let programs = tokio::task::spawn_blocking(install::programs).await??;
        let (workdir, api_port) = (Workdir::new()?, Port::reserve()?);
        workdir.keep(true);
        let authorities = [Authority::new()?, Authority::new()?];
        write_credentials(&workdir, &api_port, &authorities)?;
        let mut plane = Self {
            api_server: Mutex::default(),
            others: Vec::new(),
            admin: Api::new(load_config(kubeconfig_path(&workdir, User::Admin)).await?)?,
            authorities: authorities.into(),
            programs,
            device_gates: components.device_gates,
            api_port,
            etcd_ports: [Port::reserve()?, Port::reserve()?],
            workdir,
        };
        plane.others.push(plane.spawn_etcd()?);
        plane.start_api_server().await?;
        if let Some(extra) = components.scheduler {
            plane.others.push(plane.spawn_scheduler(extra)?);
        }
        if components.controllers {
            plane.others.push(plane.spawn_controllers()?);
        }
        plane.workdir.keep(false);
        Ok(plane)
    }

    /// The admin's connection.
    pub fn api(&self) -> &Api {
        &self.admin
    }

    /// A new connection as the given user.
    pub async fn api_as(&self, user: User) -> Result<Api> {
        Api::new(load_config(self.kubeconfig(user)).await?)
    }

    pub(crate) async fn api_with_token(&self, token: &str) -> Result<Api> {
        let mut config = load_config(self.kubeconfig(User::Admin)).await?;
        config.auth_info.token = Some(token.into());
        Api::new(config)
    }

    /// The path of a user's kubeconfig.
    pub fn kubeconfig(&self, user: User) -> PathBuf {
        kubeconfig_path(&self.workdir, user)
    }

    /// Where the API server listens.
    pub fn address(&self) -> SocketAddr {
        self.api_port.address()
    }

    /// The certificate of the authority that the API server has now, as PEM.
    pub fn authority(&self) -> String {
        lock(&self.authorities)[0].certificate()
    }

    /// A client certificate from that authority.
    pub fn certify(&self, user: User) -> Result<Credentials> {
        lock(&self.authorities)[0].issue(user.name())
    }

    /// Restarts the API server under another authority, for its own certificate and for its clients'.
    pub async fn rotate_authority(&self) -> Result<()> {
        self.stop_api_server();
        lock(&self.authorities).reverse();
        write_server_certificates(&self.workdir, &lock(&self.authorities)[0])?;
        self.start_api_server().await
    }

    /// Every verb that the server's own audit log shows [`User::Restricted`] to have tried, allowed or not.
    pub fn audited_verbs(&self) -> Result<BTreeSet<String>> {
        Ok(self.audited_calls()?.into_iter().map(|(verb, _)| verb).collect())
    }

    /// The same verbs, each with the resources that it was tried on.
    pub fn audited_calls(&self) -> Result<BTreeSet<(String, String)>> {
        let log = std::fs::read_to_string(self.workdir.path().join("audit.log"))?;
        let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        let call = |line| {
            let mut event: Value = serde_json::from_str(line)?;
            let resource = event["objectRef"]["resource"].as_str().unwrap_or_default().to_owned();
            Ok((serde_json::from_value(event["verb"].take())?, resource))
        };
        whole_lines.map(call).collect()
    }

    /// The path of a kubectl that matches the servers.
    pub fn kubectl(&self) -> PathBuf {
        self.programs.join("kubectl")
    }

    /// The folder with the configuration and logs.
    pub fn workdir(&self) -> &Arc<Workdir> {
        &self.workdir
    }

    /// Kills the API server. etcd keeps the data, and the port stays reserved.
    pub fn stop_api_server(&self) {
        if let Some(process) = lock(&self.api_server).take() {
            process.kill();
        }
    }

    /// Starts the API server, killing a running one first, and waits until it is ready.
    pub async fn start_api_server(&self) -> Result<()> {
        self.stop_api_server();
        *lock(&self.api_server) = Some(Arc::new(self.spawn_api_server()?));
        try_until("the API server is ready", async || {
            self.process_ids()?;
            Ok(self.admin.is_ready().await)
        })
        .await
    }

    /// The processes that should be running. One that has ended by itself is an error, with the end of its log.
    pub fn process_ids(&self) -> Result<Vec<u32>> {
        let api_server = lock(&self.api_server).clone();
        let all = api_server.as_deref().into_iter().chain(&self.others);
        all.map(|process| process.ensure_running().map(|()| process.id())).collect()
    }

    fn spawn(&self, program: &str, arguments: &[String]) -> Result<Process> {
        // Go knows nothing of a cap on its memory, and would run into it with what is mostly garbage.
        let soft_limit = getrlimit(Resource::Data).current.map(|cap| ("GOMEMLIMIT".into(), (cap / 8 * 5).to_string()));
        let gates = (self.device_gates && program != "etcd").then(|| DEVICE_GATES.into());
        let arguments = Vec::from_iter(arguments.iter().cloned().chain(gates));
        Process::spawn_with(&self.workdir, program, &self.programs.join(program), &arguments, soft_limit.as_slice())
    }

    fn spawn_etcd(&self) -> Result<Process> {
        let [clients, peers] = self.etcd_ports.each_ref().map(|port| format!("http://{}", port.address()));
        let arguments = [
            format!("--data-dir={}/etcd", self.workdir.path().display()),
            format!("--listen-client-urls={clients}"),
            format!("--advertise-client-urls={clients}"),
            format!("--listen-peer-urls={peers}"),
            format!("--initial-advertise-peer-urls={peers}"),
            format!("--initial-cluster=default={peers}"),
            "--unsafe-no-fsync".into(),
            "--quota-backend-bytes=8000000000".into(),
        ];
        self.spawn("etcd", &arguments)
    }

    fn spawn_api_server(&self) -> Result<Process> {
        let folder = self.workdir.path().display();
        let rule = json!({"level": "Metadata", "users": [User::Restricted.name()]});
        let policy = json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "rules": [rule]});
        let arguments = [
            format!("--audit-policy-file={}", self.workdir.write("audit-policy.json", policy.to_string())?.display()),
            format!("--audit-log-path={folder}/audit.log"),
            format!("--etcd-servers=http://{}", self.etcd_ports[0].address()),
            format!("--secure-port={}", self.api_port.address().port()),
            format!("--tls-cert-file={folder}/api.crt"),
            format!("--tls-private-key-file={folder}/api.key"),
            format!("--client-ca-file={folder}/clients.crt"),
            format!("--token-auth-file={folder}/tokens.csv"),
            format!("--service-account-key-file={folder}/accounts.pub"),
            format!("--service-account-signing-key-file={folder}/accounts.key"),
            "--service-account-issuer=https://127.0.0.1".into(),
            "--service-cluster-ip-range=10.96.0.0/16".into(),
            "--bind-address=127.0.0.1".into(),
            "--advertise-address=127.0.0.1".into(),
            "--endpoint-reconciler-type=none".into(),
            "--authorization-mode=RBAC".into(),
            "--allow-privileged".into(),
            format!("--runtime-config=resource.k8s.io/v1alpha3={}", self.device_gates),
            // These wait for controllers that the lab does not run.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection".into(),
        ];
        self.spawn("kube-apiserver", &arguments)
    }

    fn spawn_scheduler(&self, extra: Map<String, Value>) -> Result<Process> {
        let mut config = json!({
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": self.kubeconfig(User::Admin), "qps": 500, "burst": 1000},
            "leaderElection": {"leaderElect": false},
            "podMaxBackoffSeconds": 2,
        });
        for (field, value) in extra {
            config[field] = value;
        }
        let path = self.workdir.write("scheduler.json", config.to_string())?;
        self.spawn("kube-scheduler", &[format!("--config={}", path.display()), "--secure-port=0".into()])
    }

    fn spawn_controllers(&self) -> Result<Process> {
        let arguments = [
            format!("--kubeconfig={}", self.kubeconfig(User::Admin).display()),
            format!("--controllers={CONTROLLERS}"),
            "--leader-elect=false".into(),
            "--secure-port=0".into(),
            "--kube-api-qps=500".into(),
            "--kube-api-burst=1000".into(),
        ];
        self.spawn("kube-controller-manager", &arguments)
    }
}

fn kubeconfig_path(workdir: &Workdir, user: User) -> PathBuf {
    workdir.path().join(format!("{}.kubeconfig", user.name()))
}

async fn load_config(path: PathBuf) -> Result<Config> {
    let kubeconfig = Kubeconfig::read_from(&path).with_context(|| format!("cannot read {}", path.display()))?;
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await?;
    config.proxy_url = None;
    Ok(config)
}

/// A kubeconfig with one cluster and one user.
pub fn kubeconfig_text(cluster: Value, user: Value) -> String {
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "lab", "cluster": cluster}],
        "users": [{"name": "lab", "user": user}],
        "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        "current-context": "lab",
    });
    format!("{config:#}")
}

fn write_server_certificates(workdir: &Workdir, authority: &Authority) -> Result<()> {
    let server = authority.issue("kube-apiserver")?;
    workdir.write("api.crt", server.certificate)?;
    workdir.write("api.key", server.key)?;
    workdir.write("clients.crt", authority.certificate()).map(drop)
}

fn write_credentials(workdir: &Workdir, api_port: &Port, authorities: &[Authority; 2]) -> Result<()> {
    let authority_path = workdir.write("authority.crt", authorities.each_ref().map(Authority::certificate).concat())?;
    write_server_certificates(workdir, &authorities[0])?;
    let accounts = KeyPair::generate()?;
    workdir.write("accounts.key", accounts.serialize_pem())?;
    workdir.write("accounts.pub", accounts.public_key_pem())?;

    let cluster = json!({"server": format!("https://{}", api_port.address()), "certificate-authority": authority_path});
    let mut tokens = String::new();
    for (user, group) in [(User::Admin, "system:masters"), (User::Restricted, "lab")] {
        let (token, name) = (pki::token()?, user.name());
        tokens += &format!("{token},{name},{name},{group}\n");
        std::fs::write(kubeconfig_path(workdir, user), kubeconfig_text(cluster.clone(), json!({"token": token})))?;
    }
    workdir.write("tokens.csv", tokens).map(drop)
}
