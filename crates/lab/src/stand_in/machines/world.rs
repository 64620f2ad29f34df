//! The machine objects on a server, and what is so of the machines behind them.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use anyhow::{Context, Result};
use http::Method;
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::controller::Controllers;
use super::{NAMESPACE, Platform};
use crate::Api;
use crate::stand_in::{End, Life, Truth};

pub struct World<P> {
    pub platform: P,
    pub api: Api,
    /// Held across each change, so that no look sees half of one.
    pub state: Mutex<State>,
}

pub struct State {
    pub truth: Truth,
    /// `None` where the real ones run.
    pub controllers: Option<Controllers>,
    /// When the truth was last brought up to date.
    pub looked_at: Instant,
    /// Each Machine's place among the truth's, by UID.
    places: HashMap<String, usize>,
    /// What will have begun a Machine's end, by UID. One that nobody has named is a sacrifice.
    ends: HashMap<String, End>,
    /// The UIDs of the Machines whose launches failed.
    pub failed: BTreeSet<String>,
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}

/// A set's or a deployment's `spec.replicas`.
pub fn replicas(object: &Value) -> u32 {
    object["spec"]["replicas"].as_u64().unwrap_or(0) as u32
}

/// Whether an object has a deletion timestamp.
pub fn is_deleting(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

pub fn is_owned_by(object: &Value, owner: &Value) -> bool {
    object["metadata"]["ownerReferences"].as_array().into_iter().flatten().any(|it| it["uid"] == uid(owner))
}

impl State {
    pub fn new(truth: Truth, controllers: Option<Controllers>) -> Self {
        let (places, ends, failed) = Default::default();
        Self { truth, controllers, looked_at: Instant::now(), places, ends, failed }
    }

    /// Notes the Machines whose UIDs are in a request that lowered a size or deleted one.
    pub fn note_named(&mut self, request: &str) {
        for uid in self.places.keys().filter(|uid| request.contains(*uid)) {
            self.ends.entry(uid.clone()).or_insert(End::Asked);
        }
    }

    pub fn note_outside_end(&mut self, machine: &Value) {
        self.ends.insert(uid(machine).into(), End::Outside);
    }

    pub fn group_of(&self, machine: &Value) -> Option<&str> {
        Some(&self.truth.machines[*self.places.get(uid(machine))?].group)
    }
}

impl<P: Platform> World<P> {
    pub fn collection(&self, plural: &str) -> String {
        format!("/apis/{}/namespaces/{NAMESPACE}/{plural}", self.platform.api_version())
    }

    pub fn path(&self, plural: &str, name: &str) -> String {
        format!("{}/{name}", self.collection(plural))
    }

    /// Oldest first.
    pub async fn list(&self, plural: &str) -> Result<Vec<Value>> {
        let mut items: Vec<Value> =
            serde_json::from_value(self.api.get(&self.collection(plural)).await?["items"].take())?;
        items.sort_by_key(|item| item["metadata"]["creationTimestamp"].to_string());
        Ok(items)
    }

    pub async fn patch(&self, plural: &str, object: &Value, patch: Value) -> Result<Value> {
        self.api.patch(&self.path(plural, name(object)), patch).await
    }

    pub async fn delete(&self, machine: &Value) -> Result<()> {
        let options = json!({"preconditions": {"uid": uid(machine)}});
        let machine = self.api.call(Method::DELETE, &self.path("machines", name(machine)), Some(options)).await?;
        if is_deleting(&machine) { self.show(&machine, Life::Dying).await } else { Ok(()) }
    }

    /// Writes what the platform would on a Machine that has come to this point in its life.
    pub async fn show(&self, machine: &Value, life: Life) -> Result<()> {
        let path = self.path("machines", name(machine));
        for (path, patch) in [path.clone(), path + "/status"].iter().zip(self.platform.patches(machine, life)) {
            if !patch.is_null() {
                self.api.patch(path, patch).await?;
            }
        }
        Ok(())
    }

    /// The path of the deployment, or else the set, that a group is.
    pub async fn group_path(&self, group: &str) -> String {
        let deployment = self.path("machinedeployments", group);
        if self.api.get(&deployment).await.is_ok() { deployment } else { self.path("machinesets", group) }
    }

    /// Lets the stand-in controllers act, and looks at the result.
    pub async fn catch_up(&self, state: &mut State) -> Result<()> {
        if let Some(controllers) = &mut state.controllers {
            controllers.reconcile(self).await?;
        }
        self.look(state).await
    }

    /// Brings the truth up to date with the objects.
    pub async fn look(&self, state: &mut State) -> Result<()> {
        // Machines are read first, so that each one's set is there to be read after it.
        let (machines, sets) = (self.list("machines").await?, self.list("machinesets").await?);
        let deployments = self.list("machinedeployments").await?;
        state.looked_at = Instant::now();
        let State { truth, places, ends, failed, .. } = state;
        for group in sets.iter().chain(&deployments) {
            truth.sizes.entry(name(group).into()).and_modify(|size| *size = replicas(group));
        }
        let mut lives = HashMap::new();
        for machine in &machines {
            let set = sets.iter().find(|set| is_owned_by(machine, set));
            if !places.contains_key(uid(machine)) {
                let set = set.context("a new Machine has no set")?;
                let group = name(deployments.iter().find(|it| is_owned_by(set, it)).unwrap_or(set));
                places.insert(uid(machine).into(), truth.machines.len());
                truth.launch(group, name(machine)).provider_id = self.platform.provider_id(name(machine));
            }
            truth.machines[places[uid(machine)]].is_member = set.is_some();
            let life = match machine["spec"]["providerID"].as_str() {
                _ if is_deleting(machine) => Life::Dying,
                _ if failed.contains(uid(machine)) => Life::Failed,
                None | Some("") => Life::Booting,
                Some(_) => Life::Running,
            };
            lives.insert(uid(machine), life);
        }
        for (uid, place) in places.iter() {
            let machine = &mut truth.machines[*place];
            machine.life = lives.get(uid.as_str()).copied().unwrap_or(Life::Gone);
            if !machine.is_living() {
                machine.end.get_or_insert(ends.get(uid).copied().unwrap_or(End::Sacrificed));
            }
        }
        Ok(())
    }
}
