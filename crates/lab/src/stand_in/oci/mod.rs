//! Oracle Cloud, written from its API description: OKE node pools, Compute instance pools, and the three ways in.
//!
//! Where the description is silent it is unkind: a pool takes one work request at a time, and a node's delete does
//! not name the node.

mod compute;
mod identity;
mod oke;
mod routes;
mod state;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use async_trait::async_trait;
use serde_json::Value;

use self::identity::Identity;
use self::routes::Server;
pub use self::state::{CLUSTER, COMPARTMENT, Deletes};
use self::state::{Kind, State};
use super::{Access, Gate, Outside, StandIn, TlsPort, Truth};
use crate::cloud::Group;
use crate::{Workdir, lock};

/// The stand-in for `--cloud-provider=oci` with OKE node pools.
pub type NodePools = Oci<true>;
/// The stand-in for `--cloud-provider=oci` with instance pools.
pub type InstancePools = Oci<false>;

/// One region of one tenancy. [`StandIn::access`] signs in with an API key.
pub struct Oci<const IS_OKE: bool> {
    server: Arc<Server>,
    gate: Gate,
    token_port: TlsPort,
    workdir: Arc<Workdir>,
}

impl<const IS_OKE: bool> Oci<IS_OKE> {
    /// A group's OCID.
    pub fn pool_id(&self, group: &str) -> String {
        lock(&self.server.state).pool_id(group)
    }

    /// Replaces fields of a pool as the API shows it. An instance pool's `instanceDetails` go to its configuration,
    /// and a machine's name stands for its instance.
    pub fn overlay(&self, name: &str, fields: Value) {
        lock(&self.server.state).overlays.insert(name.into(), fields);
    }

    /// Chooses what becomes of deletes, those that are queued included.
    pub fn set_deletes(&self, deletes: Deletes) {
        lock(&self.server.state).set_deletes(deletes);
    }

    /// Accepts a delete of the machine from someone else, as [`Oci::set_deletes`] says.
    pub fn accept_delete(&self, machine: &str) -> Result<()> {
        lock(&self.server.state).delete(machine, super::Cut::Yes).map(drop)
    }

    /// Makes the work request of a delete name its instance.
    pub fn name_deleted_instances(&self) {
        lock(&self.server.state).names_instances = true;
    }

    /// Begins to cycle a node pool's nodes, until [`StandIn::settle`].
    pub fn begin_cycling(&self, group: &str) {
        lock(&self.server.state).begin(group, "NODEPOOL_CYCLING", None);
    }

    /// Sets how long new session tokens last.
    pub fn set_token_life(&self, life: Duration) {
        lock(&self.server.identity).token_life = life;
    }

    /// Ends every session, and replaces the API key and the service account's token, in their files too.
    pub fn rotate_secrets(&self) -> Result<()> {
        let mut identity = lock(&self.server.identity);
        identity.rotate();
        identity.write_files(&self.workdir)
    }

    /// Where the API key's settings are. `key.pem`, `token` and `ca.crt` lie beside them.
    pub fn config_file(&self) -> PathBuf {
        self.workdir.path().join("config")
    }

    /// The variables that, added to the usual ones, sign in as the instance principal.
    pub fn instance_principal(&self) -> Vec<(String, String)> {
        variables([
            ("OCI_USE_INSTANCE_PRINCIPAL", "true".into()),
            ("OCI_METADATA_BASE_URL", format!("{}/opc/v2", self.gate.url())),
            ("OCI_SDK_AUTH_CLIENT_REGION_URL", self.gate.url()),
        ])
    }

    /// The variables that, added to the usual ones, sign in with workload identity.
    pub fn workload_identity(&self) -> Vec<(String, String)> {
        let file = |name: &str| self.workdir.path().join(name).display().to_string();
        variables([
            ("OCI_USE_WORKLOAD_IDENTITY", "true".into()),
            ("OCI_RESOURCE_PRINCIPAL_VERSION", "2.2".into()),
            ("OCI_RESOURCE_PRINCIPAL_REGION", "us-phoenix-1".into()),
            ("KUBERNETES_SERVICE_HOST", self.token_port.address.ip().to_string()),
            ("OCI_KUBERNETES_PROXYMUX_SERVICE_PORT", self.token_port.address.port().to_string()),
            ("OCI_KUBERNETES_SERVICE_ACCOUNT_CERT_PATH", file("ca.crt")),
            ("OCI_KUBERNETES_SERVICE_ACCOUNT_TOKEN_PATH", file("token")),
        ])
    }
}

fn variables<const N: usize>(pairs: [(&str, String); N]) -> Vec<(String, String)> {
    pairs.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

#[async_trait]
impl<const IS_OKE: bool> StandIn for Oci<IS_OKE> {
    async fn start(groups: &[Group]) -> Result<Self> {
        let (identity, workdir) = (Identity::new()?, Workdir::new()?);
        identity.write_files(&workdir)?;
        let state = State::new(if IS_OKE { Kind::NodePool } else { Kind::InstancePool }, groups);
        let server = Arc::new(Server { state: Mutex::new(state), identity: Mutex::new(identity) });
        let gate = Gate::open(server.clone()).await?;
        let token_port = TlsPort::open(gate.address()).await?;
        workdir.write("ca.crt", &token_port.authority)?;
        Ok(Self { server, gate, token_port, workdir })
    }

    fn access(&self) -> Access {
        let state = lock(&self.server.state);
        let nodes =
            state.groups.iter().map(|group| format!("{}:{}:{}", group.min, group.max, state.pool_id(&group.name)));
        let env = variables([
            ("OKE_HOST_OVERRIDE", self.gate.url()),
            ("OCI_COMPUTE_HOST_OVERRIDE", self.gate.url()),
            ("OCI_CONFIG_FILE", self.config_file().display().to_string()),
        ]);
        Access { provider: "oci", nodes: nodes.collect(), env, ..Access::default() }
    }

    fn gate(&self) -> &Gate {
        &self.gate
    }

    async fn truth(&self) -> Result<Truth> {
        Ok(lock(&self.server.state).truth.clone())
    }

    async fn settle(&self) -> Result<()> {
        lock(&self.server.state).settle();
        Ok(())
    }

    async fn meddle(&self, change: Outside) -> Result<()> {
        let mut state = lock(&self.server.state);
        match change {
            Outside::Resize { group, size } => _ = state.resize(&group, size),
            other => state.truth.meddle(other)?,
        }
        Ok(())
    }

    fn set_page_size(&self, items: usize) {
        lock(&self.server.state).page_size = items;
    }
}
