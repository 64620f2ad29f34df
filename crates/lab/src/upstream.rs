//! Cluster Autoscaler, as far as it touches what Ebbtide does: the Lease, the status ConfigMap and the taints.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::Result;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use crate::lab::all_flags;
use crate::process::Task;
use crate::{Api, Autoscaler, LEASE_SECONDS, Lab, NodeFacts, QUICK_ELECTION, TO_BE_DELETED, User, status_of};

/// The Lease that upstream's role may write.
pub const LEASE: &str = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cluster-autoscaler";
/// The ConfigMap that upstream's role may write.
pub const STATUS_MAP: &str = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";

/// Names the real binary, built with the externalgrpc provider, which then takes the stand-in's place.
const REAL: &str = "EBBTIDE_UPSTREAM";
const IDENTITY: &str = "upstream";
const PERIOD: Duration = Duration::from_secs(1);

/// One run of it, as [`User::Restricted`] and with [`QUICK_ELECTION`]. It is killed when dropped.
pub struct Upstream(Run);

enum Run {
    Real(Autoscaler),
    StandIn { api: Api, has_led: Arc<AtomicBool>, task: Task },
}

impl Lab {
    /// Starts upstream. Once it leads it drains the `unneeded` node, which must be the only one that could go.
    pub async fn run_upstream(&self, unneeded: Option<&str>) -> Result<Upstream> {
        if let Some(binary) = std::env::var_os(REAL) {
            let shrinking = format!("--scale-down-enabled={}", unneeded.is_some());
            let flags = [&QUICK_ELECTION[..], &[&shrinking, "--v=4"]].concat();
            let mut flags = all_flags(&self.access(), &self.plane.kubeconfig(User::Restricted), &flags);
            flags.retain(|flag| !flag.starts_with("--settling-window"));
            let real = Autoscaler::start(self.plane.workdir(), IDENTITY, Path::new(&binary), flags)?;
            real.until("upstream has started", async || real.is_healthy().await).await?;
            return Ok(Upstream(Run::Real(real)));
        }
        let (api, has_led) = (self.plane.api_as(User::Restricted).await?, Arc::<AtomicBool>::default());
        let stand_in =
            StandIn { api: api.clone(), has_led: has_led.clone(), unneeded: unneeded.map(String::from), seen: None };
        Ok(Upstream(Run::StandIn { api, has_led, task: Task::spawn(stand_in.run()) }))
    }
}

impl Upstream {
    /// Stops it as Kubernetes would. A leader deletes the status ConfigMap, and keeps the Lease.
    pub async fn terminate(self) -> Result<()> {
        match self.0 {
            Run::Real(real) => real.terminate().await.map(drop),
            Run::StandIn { api, has_led, mut task } => {
                task.0.abort();
                let _ = (&mut task.0).await;
                if has_led.load(Ordering::SeqCst) { api.delete(STATUS_MAP).await } else { Ok(()) }
            }
        }
    }
}

struct StandIn {
    api: Api,
    has_led: Arc<AtomicBool>,
    unneeded: Option<String>,
    /// The Lease's spec, and when it was first seen so.
    seen: Option<(Value, Instant)>,
}

impl StandIn {
    async fn run(mut self) {
        loop {
            // What fails is tried again in the next round.
            let _ = self.round().await;
            tokio::time::sleep(PERIOD).await;
        }
    }

    async fn round(&mut self) -> Result<()> {
        if !self.claim_lease().await? {
            return Ok(());
        }
        if !self.has_led.load(Ordering::SeqCst) {
            self.strip_taints().await?;
            self.has_led.store(true, Ordering::SeqCst);
        }
        let mut map = self.find(STATUS_MAP).await?;
        map["data"]["status"] = format!("time: {}\nautoscalerStatus: Running\n", Timestamp::now()).into();
        self.store(STATUS_MAP, map).await?;
        if let Some(node) = &self.unneeded {
            self.drain(node).await?;
        }
        self.unneeded = None;
        Ok(())
    }

    /// By client-go's rules: a holder's time runs from the last change that was seen.
    async fn claim_lease(&mut self) -> Result<bool> {
        let mut lease = self.find(LEASE).await?;
        let spec = &mut lease["spec"];
        self.seen.take_if(|(seen, _)| seen != spec);
        let (_, since) = self.seen.get_or_insert_with(|| (spec.clone(), Instant::now()));
        let has_expired = since.elapsed().as_secs() >= spec["leaseDurationSeconds"].as_u64().unwrap_or_default();
        if !has_expired && !matches!(spec["holderIdentity"].as_str(), None | Some("" | IDENTITY)) {
            return Ok(false);
        }
        spec["holderIdentity"] = IDENTITY.into();
        spec["leaseDurationSeconds"] = LEASE_SECONDS.into();
        spec["renewTime"] = format!("{:.6}", Timestamp::now()).into();
        self.store(LEASE, lease).await.map(|()| true)
    }

    /// It uncordons each node that has the taint, whoever cordoned it.
    async fn strip_taints(&self) -> Result<()> {
        for node in self.api.nodes().await?.iter().filter(|node| node.has_taint(TO_BE_DELETED)) {
            let others: Vec<_> = node.taints().iter().filter(|taint| taint.key != TO_BE_DELETED).collect();
            let mut edited = json!(node);
            (edited["spec"]["taints"], edited["spec"]["unschedulable"]) = (json!(others), false.into());
            self.api.put(&format!("/api/v1/nodes/{}", node.name_any()), edited).await?;
        }
        Ok(())
    }

    async fn drain(&self, name: &str) -> Result<()> {
        let path = format!("/api/v1/nodes/{name}");
        let (mut node, now) = (self.api.get(&path).await?, Timestamp::now().as_second().to_string());
        node["spec"]["taints"] = json!([{"key": TO_BE_DELETED, "value": now, "effect": "NoSchedule"}]);
        node["spec"]["unschedulable"] = true.into();
        self.api.put(&path, node).await?;
        for pod in self.api.pods(&format!("spec.nodeName={name}")).await? {
            let (namespace, name) = (pod.namespace().unwrap_or_default(), pod.name_any());
            let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
            self.api.post(&format!("/api/v1/namespaces/{namespace}/pods/{name}/eviction"), eviction).await?;
        }
        Ok(())
    }

    /// The object, or null.
    async fn find(&self, path: &str) -> Result<Value> {
        match self.api.get(path).await {
            Err(error) if status_of(&error) == Some(404) => Ok(Value::Null),
            found => found,
        }
    }

    /// Updates an object that was found, and creates one that was not.
    async fn store(&self, path: &str, mut object: Value) -> Result<()> {
        match path.rsplit_once('/').filter(|_| object["metadata"].is_null()) {
            Some((collection, name)) => {
                object["metadata"]["name"] = name.into();
                self.api.post(collection, object).await.map(drop)
            }
            None => self.api.put(path, object).await.map(drop),
        }
    }
}
