//! A stand-in for Longhorn on the real API server: its records, its eviction of replicas, its instance managers with
//! their budgets, and the refusals of its webhook.

mod controller;
mod objects;
mod webhook;

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use self::controller::{Controller, Volume};
use crate::audit::settle;
use crate::process::Task;
use crate::{Crd, Lab, PATIENCE, Permission, REMOVAL_RECORD, lock, until};

const GROUP: &str = "longhorn.io";
const NAMESPACE: &str = "longhorn-system";
/// Where Longhorn's objects are, such as `nodes/NAME`.
pub const LONGHORN: &str = "/apis/longhorn.io/v1beta2/namespaces/longhorn-system";

/// Longhorn on every Node of a lab, present and future. Its drain policy is the default one.
pub struct Longhorn {
    controller: Arc<Controller>,
    _task: Task,
}

impl Longhorn {
    /// Installs it, with this value for its `kubernetes-cluster-autoscaler-enabled`, and waits until it is at work.
    pub async fn install<C>(lab: &Lab<C>, expects_autoscaler: bool) -> Result<Self> {
        let crd = |kind| Crd { group: GROUP, kind, versions: &["v1beta2"], has_status: true };
        lab.plane.install_crds("longhorn", &["Node", "Replica", "Volume", "Setting"].map(crd)).await?;
        lab.api().post("/api/v1/namespaces", json!({"metadata": {"name": NAMESPACE}})).await?;
        lab.api().post(&format!("{LONGHORN}/settings"), objects::autoscaler_setting(expects_autoscaler)).await?;
        webhook::install(lab.api()).await?;
        let controller = Arc::new(Controller::new(lab.api().clone(), lab.view.clone()));
        let longhorn = Self { _task: Task::spawn(controller.clone().run()), controller };
        longhorn.until_at_rest().await?;
        Ok(longhorn)
    }

    /// What it takes to read Longhorn.
    pub fn to_read() -> Vec<Permission> {
        vec![Permission::new(GROUP, "nodes replicas volumes settings backingimages", "list watch")]
    }

    /// What it takes besides to move replicas and to clear a node's record.
    pub fn to_write() -> Vec<Permission> {
        [("nodes", "get update delete"), ("replicas", "delete")]
            .map(|(resource, verbs)| Permission::new(GROUP, resource, verbs).within(NAMESPACE))
            .into()
    }

    /// Changes `kubernetes-cluster-autoscaler-enabled`.
    pub async fn expect_autoscaler(&self, expects: bool) -> Result<()> {
        let path = format!("{LONGHORN}/settings/{}", objects::AUTOSCALER_SETTING);
        self.controller.api.patch(&path, json!({"value": expects.to_string()})).await.map(drop)
    }

    /// Creates a detached volume that wants, and has, a healthy replica on each of these nodes.
    pub async fn add_volume(&self, name: &str, nodes: &[&str]) -> Result<()> {
        self.create(Volume { name: name.into(), replicas: nodes.len(), is_strict_local: false }, nodes).await
    }

    /// Creates a `strict-local` volume.
    pub async fn add_local_volume(&self, name: &str, node: &str) -> Result<()> {
        self.create(Volume { name: name.into(), replicas: 1, is_strict_local: true }, &[node]).await
    }

    async fn create(&self, volume: Volume, nodes: &[&str]) -> Result<()> {
        let api = &self.controller.api;
        api.post(&format!("{LONGHORN}/volumes"), objects::volume(&volume)).await?;
        for node in nodes {
            api.post(&format!("{LONGHORN}/replicas"), objects::replica(&volume.name, node, true)).await?;
        }
        lock(&self.controller.state).volumes.push(volume);
        self.until_at_rest().await
    }

    /// Keeps new replicas from becoming healthy, or lets them again.
    pub fn hold_rebuilds(&self, hold: bool) {
        lock(&self.controller.state).holds_rebuilds = hold;
    }

    /// A node's record, fresh from the server, or `None` if there is none or the server does not answer.
    pub async fn node(&self, name: &str) -> Option<Value> {
        self.controller.api.get(&format!("{LONGHORN}/nodes/{name}")).await.ok()
    }

    /// Whether a node's replicas are being evicted.
    pub async fn is_evicting(&self, name: &str) -> bool {
        self.node(name).await.is_some_and(|node| node["spec"]["evictionRequested"] == true)
    }

    /// The nodes with a healthy replica of the volume, sorted.
    pub async fn homes(&self, volume: &str) -> Result<Vec<String>> {
        let replicas = self.controller.replicas().await?.into_iter();
        let mut homes: Vec<_> = replicas.filter(|it| it.volume == volume && it.is_healthy).map(|it| it.node).collect();
        homes.sort();
        Ok(homes)
    }

    /// Requires that no volume has lost its data, and that each record comes to be gone with its Node or in service.
    pub async fn audit(&self) -> Result<()> {
        self.audit_but_for(&[]).await
    }

    /// Likewise, but these records may outlive their Nodes.
    pub async fn audit_but_for(&self, orphans: &[&str]) -> Result<()> {
        let found = settle(PATIENCE, async || self.leftovers(orphans).await).await?;
        ensure!(found.is_empty(), "Longhorn's audit failed:\n{}", found.join("\n"));
        let state = lock(&self.controller.state);
        ensure!(state.lost.is_empty(), "these volumes lost their last healthy replica: {:?}", state.lost);
        ensure!(state.most_evicting <= 1, "replicas were evicted from {} nodes at once", state.most_evicting);
        Ok(())
    }

    async fn leftovers(&self, orphans: &[&str]) -> Result<Vec<String>> {
        self.until_at_rest().await?;
        let records = self.controller.list(&format!("{LONGHORN}/nodes")).await?;
        let leftover = |record: &Value| {
            let name = objects::name(record);
            if record["spec"]["evictionRequested"] == true
                || record["metadata"]["annotations"][REMOVAL_RECORD].is_string()
            {
                return Some(format!("{name} is still marked"));
            }
            let is_orphan = self.controller.view.node(name).is_none() && !orphans.contains(&name);
            is_orphan.then(|| format!("{name} is gone, but its record is left"))
        };
        Ok(records.iter().filter_map(leftover).collect())
    }

    /// Waits for a whole round of the controller, begun from now on, that finds nothing to change.
    async fn until_at_rest(&self) -> Result<()> {
        let idle_rounds = || lock(&self.controller.state).idle_rounds;
        let enough = idle_rounds() + 2;
        let waited = until("Longhorn is at rest", async || idle_rounds() >= enough).await;
        waited.map_err(|error| error.context(format!("its last error: {:?}", lock(&self.controller.state).error)))
    }
}
