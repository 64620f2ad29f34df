//! Compute Engine's managed instance groups, with a metadata server and token endpoints on the same port.

mod auth;
mod reads;
mod route;
mod writes;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use async_trait::async_trait;
use serde_json::{Value, json};

use self::auth::Issuer;
use self::writes::Operation;
use super::{Access, Class, Exchange, Gate, Machine, Outside, StandIn, Truth};
use crate::cloud::Group;
use crate::{Workdir, lock, python};

const PROJECT: &str = "lab-project";
const BASE: &str = "https://www.googleapis.com/compute/v1/projects/lab-project";
/// Ids are 64 bits wide, and do not fit a double or a signed integer.
const FIRST_ID: u64 = 9_300_000_000_000_000_000;

/// The stand-in for `--cloud-provider=gce`. Each group is a zonal MIG of that name.
pub struct Gce {
    server: Arc<Server>,
    gate: Gate,
    config: PathBuf,
    workdir: Arc<Workdir>,
}

struct Server(Mutex<State>);

struct State {
    groups: Vec<Group>,
    truth: Truth,
    issuer: Issuer,
    page_size: usize,
    operations: Vec<Operation>,
    holds_operations: bool,
    /// The serials of the VMs that a recreation destroys.
    recreating: BTreeSet<u64>,
    /// Fields that replace those of a resource, by its kind and its group.
    overrides: BTreeMap<(&'static str, String), Value>,
    broken_zones: BTreeSet<String>,
}

impl Gce {
    /// A group's URL, as `--nodes` takes it.
    pub fn group_url(group: &Group) -> String {
        format!("{BASE}/zones/{}/instanceGroups/{}", group.zone, group.name)
    }

    /// A cloud-config file with the endpoint, and then these lines.
    pub fn config_with(&self, lines: &str) -> Result<PathBuf> {
        write_config(&self.workdir, "other.conf", &self.gate, lines)
    }

    /// Replaces these fields of a group's manager.
    pub fn override_manager(&self, group: &str, fields: Value) {
        lock(&self.server.0).overrides.insert(("manager", group.into()), fields);
    }

    /// Replaces these properties of a group's instance template.
    pub fn override_template(&self, group: &str, properties: Value) {
        lock(&self.server.0).overrides.insert(("template", group.into()), properties);
    }

    /// Answers every call in a zone with an internal error.
    pub fn break_zone(&self, zone: &str) {
        lock(&self.server.0).broken_zones.insert(zone.into());
    }

    /// Lets a failed launch succeed.
    pub fn launch_after_all(&self, name: &str) -> Result<()> {
        lock(&self.server.0).truth.machine_mut(name)?.life = super::Life::Running;
        Ok(())
    }

    /// Leaves each write pending, with nothing applied, until [`Gce::release_operations`].
    pub fn hold_operations(&self) {
        lock(&self.server.0).holds_operations = true;
    }

    /// Carries out the pending writes, and later ones at once.
    pub fn release_operations(&self) {
        let mut state = lock(&self.server.0);
        state.holds_operations = false;
        state.run_operations();
    }

    /// Sets how long the tokens that are issued from now on claim to last.
    pub fn set_token_seconds(&self, seconds: u32) {
        lock(&self.server.0).issuer.token_seconds = seconds;
    }

    /// Makes Compute turn down every token that has been issued.
    pub fn revoke_tokens(&self) {
        lock(&self.server.0).issuer.valid.clear();
    }

    /// Writes a new service account key, which replaces any earlier one in the file and at the token endpoint.
    pub fn rotate_key(&self) -> Result<PathBuf> {
        let key = lock(&self.server.0).issuer.new_key(&self.gate.url())?;
        self.workdir.write("key.json", key.to_string())
    }

    /// Fails unless Google's own description of the API allows every request and reply in the journal.
    pub async fn check_wire(&self) -> Result<()> {
        let text = |body: &[u8]| String::from_utf8_lossy(body).into_owned();
        let describe = |Exchange { request, response, .. }: Exchange| {
            json!({
                "method": request.method().as_str(),
                "url": request.uri().to_string(),
                "body": text(request.body()),
                "status": response.as_ref().map(|response| response.status().as_u16()),
                "reply": response.as_ref().map(|response| text(response.body())),
            })
        };
        let calls = self.gate.journal().into_iter().filter(|call| call.class != Class::Auth).map(describe);
        let journal = self.workdir.write("journal.json", Value::from_iter(calls).to_string())?;
        let mut command = tokio::process::Command::new(tokio::task::spawn_blocking(python::interpreter).await??);
        let output = command.args(["-c", include_str!("check_wire.py")]).arg(journal).output().await?;
        ensure!(output.status.success(), "{}", text(&output.stderr));
        Ok(())
    }
}

fn write_config(workdir: &Workdir, name: &str, gate: &Gate, lines: &str) -> Result<PathBuf> {
    workdir.write(name, format!("[global]\napi-endpoint = {}/compute/v1/\n{lines}\n", gate.url()))
}

fn vm_id(machine: &Machine) -> String {
    (FIRST_ID + machine.serial).to_string()
}

#[async_trait]
impl StandIn for Gce {
    async fn start(groups: &[Group]) -> Result<Self> {
        let server = Arc::new(Server(Mutex::new(State {
            groups: groups.into(),
            truth: Truth::new(groups, |_, _| String::new()),
            issuer: Issuer::default(),
            page_size: 500,
            operations: Vec::new(),
            holds_operations: false,
            recreating: BTreeSet::new(),
            overrides: BTreeMap::new(),
            broken_zones: BTreeSet::new(),
        })));
        let (gate, workdir) = (Gate::open(server.clone()).await?, Workdir::new()?);
        Ok(Self { config: write_config(&workdir, "gce.conf", &gate, "")?, server, gate, workdir })
    }

    fn access(&self) -> Access {
        let flag = |group: &Group| format!("{}:{}:{}", group.min, group.max, Self::group_url(group));
        Access {
            kubeconfig: None,
            provider: "gce",
            nodes: lock(&self.server.0).groups.iter().map(flag).collect(),
            cloud_config: Some(self.config.clone()),
            env: vec![("GCE_METADATA_HOST".into(), self.gate.address().to_string())],
        }
    }

    fn gate(&self) -> &Gate {
        &self.gate
    }

    async fn truth(&self) -> Result<Truth> {
        let state = lock(&self.server.0);
        let mut truth = state.truth.clone();
        for machine in &mut truth.machines {
            machine.provider_id = format!("gce://{PROJECT}/{}/{}", state.zone_of(machine), machine.name);
        }
        Ok(truth)
    }

    async fn settle(&self) -> Result<()> {
        let mut state = lock(&self.server.0);
        state.truth.settle();
        state.recreating.clear();
        Ok(())
    }

    async fn meddle(&self, change: Outside) -> Result<()> {
        lock(&self.server.0).truth.meddle(change)
    }

    fn set_page_size(&self, items: usize) {
        lock(&self.server.0).page_size = items;
    }

    fn node_annotations(&self, machine: &Machine) -> Vec<(String, String)> {
        vec![("container.googleapis.com/instance_id".into(), vm_id(machine))]
    }
}

impl State {
    fn zone_of(&self, machine: &Machine) -> &'static str {
        self.groups.iter().find(|group| group.name == machine.group).map_or("", |group| group.zone)
    }
}
