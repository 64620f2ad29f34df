//! Stand-ins for the controllers of MachineDeployments and MachineSets.
//!
//! As in the real ones, a set is read live and its Machines come from a cache. The lag shows only in the choice of
//! victims: which Machines exist is known at once, as the real ones' expectations ensure.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::world::{World, is_deleting, is_owned_by, name, replicas};
use super::{FINALIZER, Platform};

#[derive(Default)]
pub struct Controllers {
    pub lag: Duration,
    pub is_halted: bool,
    /// Lists of Machines, oldest first.
    cache: VecDeque<(Instant, Vec<Value>)>,
    /// How many Machines each group has had.
    launched: HashMap<String, u32>,
}

fn owner_reference(owner: &Value) -> Value {
    let (api_version, kind, uid) = (&owner["apiVersion"], &owner["kind"], &owner["metadata"]["uid"]);
    json!([{"apiVersion": api_version, "kind": kind, "name": name(owner), "uid": uid, "controller": true}])
}

impl Controllers {
    /// One pass over every object.
    pub async fn reconcile<P: Platform>(&mut self, world: &World<P>) -> Result<()> {
        if self.is_halted {
            return Ok(());
        }
        let (mut sets, machines) = (world.list("machinesets").await?, world.list("machines").await?);
        self.cache.push_back((Instant::now(), machines.clone()));
        while self.cache.get(1).is_some_and(|(at, _)| at.elapsed() >= self.lag) {
            self.cache.pop_front();
        }
        for deployment in world.list("machinedeployments").await? {
            scale_sets(world, &deployment, &mut sets, &machines).await?;
            observe(world, "machinedeployments", &deployment).await?;
        }
        for set in &sets {
            self.fill(world, set, machines.iter().filter(|machine| is_owned_by(machine, set)).collect()).await?;
            observe(world, "machinesets", set).await?;
        }
        Ok(())
    }

    async fn fill<P: Platform>(&mut self, world: &World<P>, set: &Value, machines: Vec<&Value>) -> Result<()> {
        let counted = machines.iter().filter(|machine| world.platform.is_counted(machine)).count();
        for _ in counted..replicas(set) as usize {
            let group = set["metadata"]["ownerReferences"][0]["name"].as_str().unwrap_or(name(set));
            let number = self.launched.entry(group.into()).and_modify(|count| *count += 1).or_insert(1);
            launch(world, set, &format!("{group}-{number}")).await?;
        }
        let cache = self.cache.front().map_or(&[][..], |(_, machines)| machines);
        let as_cached = |live: &Value| {
            let cached = cache.iter().find(|cached| cached["metadata"]["uid"] == live["metadata"]["uid"]);
            cached.filter(|_| !is_deleting(live)).unwrap_or(live).clone()
        };
        for victim in world.platform.victims(set, machines.into_iter().map(as_cached).collect()) {
            if !is_deleting(&victim) {
                world.delete(&victim).await?;
            }
        }
        Ok(())
    }
}

pub async fn launch<P: Platform>(world: &World<P>, set: &Value, name: &str) -> Result<Value> {
    let template = &set["spec"]["template"];
    let metadata = json!({
        "name": name,
        "labels": template["metadata"]["labels"],
        "ownerReferences": owner_reference(set),
        "finalizers": [FINALIZER],
    });
    let machine =
        json!({"apiVersion": set["apiVersion"], "kind": "Machine", "metadata": metadata, "spec": template["spec"]});
    world.api.post(&world.collection("machines"), machine).await
}

/// A rolling update with a surge of one: the old sets give up a Machine for each new one that runs.
async fn scale_sets<P: Platform>(
    world: &World<P>,
    deployment: &Value,
    sets: &mut Vec<Value>,
    machines: &[Value],
) -> Result<()> {
    let template = &deployment["spec"]["template"];
    let is_current = |set: &Value| set["spec"]["template"]["spec"] == template["spec"];
    let own = sets.iter().filter(|set| is_owned_by(set, deployment));
    if !own.clone().any(is_current) {
        let name = format!("{}-set{}", name(deployment), own.count() + 1);
        let (labels, owners) = (&template["metadata"]["labels"], owner_reference(deployment));
        let metadata = json!({"name": name, "labels": labels, "ownerReferences": owners});
        let mut spec = world.platform.set_spec(deployment);
        spec["replicas"] = 0.into();
        let set =
            json!({"apiVersion": deployment["apiVersion"], "kind": "MachineSet", "metadata": metadata, "spec": spec});
        sets.push(world.api.post(&world.collection("machinesets"), set).await?);
    }
    let own = || sets.iter().filter(|set| is_owned_by(set, deployment));
    let runs = |machine: &&Value| machine["spec"]["providerID"].is_string() && !is_deleting(machine);
    let is_new = |machine: &&Value| own().any(|set| is_current(set) && is_owned_by(machine, set));
    let (wanted, new) = (replicas(deployment), machines.iter().filter(runs).filter(is_new).count() as u32);
    let is_rolling = own().any(|set| !is_current(set) && replicas(set) > 0);
    for set in sets.iter_mut().filter(|set| is_owned_by(set, deployment)) {
        let share = match (is_current(set), is_rolling) {
            (true, true) => wanted.min(new + 1),
            (true, false) => wanted,
            (false, _) => replicas(set).min(wanted.saturating_sub(new)),
        };
        if share != replicas(set) {
            *set = world.patch("machinesets", set, json!({"spec": {"replicas": share}})).await?;
        }
    }
    Ok(())
}

async fn observe<P: Platform>(world: &World<P>, plural: &str, object: &Value) -> Result<()> {
    let generation = &object["metadata"]["generation"];
    if object["status"]["observedGeneration"] != *generation {
        let status = json!({"status": {"observedGeneration": generation, "replicas": replicas(object)}});
        world.api.patch(&format!("{}/status", world.path(plural, name(object))), status).await?;
    }
    Ok(())
}
