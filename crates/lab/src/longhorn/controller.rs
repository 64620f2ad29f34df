//! Longhorn's controllers, as one loop that looks at everything and makes the writes that are missing.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::Result;
use http::Method;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use serde_json::{Value, json};

use super::objects::{self, AUTOSCALER_SETTING, SAFE_TO_EVICT, name};
use super::{LONGHORN, NAMESPACE};
use crate::{Api, NodeFacts, PodFacts, View, lock};

const PAUSE: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub struct Volume {
    pub name: String,
    pub replicas: usize,
    pub is_strict_local: bool,
}

pub struct Replica {
    name: String,
    pub volume: String,
    pub node: String,
    pub is_healthy: bool,
    is_evicting: bool,
}

#[derive(Default)]
pub struct State {
    pub volumes: Vec<Volume>,
    pub holds_rebuilds: bool,
    pub idle_rounds: u64,
    pub error: Option<String>,
    /// The volumes that were ever without a healthy replica on a Node that exists.
    pub lost: BTreeSet<String>,
    /// The most nodes that had replicas to evict at one time.
    pub most_evicting: usize,
}

pub struct Controller {
    pub api: Api,
    pub view: View,
    pub state: Mutex<State>,
}

/// What one round has read, and the writes that it has decided on.
struct Round<'a> {
    view: &'a View,
    records: Vec<Value>,
    replicas: Vec<Replica>,
    budgets: Vec<Value>,
    expects_autoscaler: bool,
    writes: Vec<(Method, String, Value)>,
}

fn budgets_path() -> String {
    format!("/apis/policy/v1/namespaces/{NAMESPACE}/poddisruptionbudgets")
}

impl Controller {
    pub fn new(api: Api, view: View) -> Self {
        Self { api, view, state: Mutex::default() }
    }

    /// A write that fails is decided again in the next round.
    pub async fn run(self: Arc<Self>) {
        loop {
            match self.reconcile().await {
                Ok(was_idle) => lock(&self.state).idle_rounds += u64::from(was_idle),
                Err(error) => lock(&self.state).error = Some(format!("{error:#}")),
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    pub async fn list(&self, path: &str) -> Result<Vec<Value>> {
        Ok(serde_json::from_value(self.api.get(path).await?["items"].take())?)
    }

    pub async fn replicas(&self) -> Result<Vec<Replica>> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let replica = |object: Value| Replica {
            name: name(&object).into(),
            volume: text(&object["spec"]["volumeName"]),
            node: text(&object["spec"]["nodeID"]),
            is_healthy: object["spec"]["healthyAt"] != "" && object["spec"]["failedAt"] == "",
            is_evicting: object["spec"]["evictionRequested"] == true,
        };
        Ok(self.list(&format!("{LONGHORN}/replicas")).await?.into_iter().map(replica).collect())
    }

    async fn reconcile(&self) -> Result<bool> {
        let volumes = lock(&self.state).volumes.clone();
        let mut round = Round {
            view: &self.view,
            records: self.list(&format!("{LONGHORN}/nodes")).await?,
            replicas: self.replicas().await?,
            budgets: self.list(&budgets_path()).await?,
            expects_autoscaler: self.api.get(&format!("{LONGHORN}/settings/{AUTOSCALER_SETTING}")).await?["value"]
                == "true",
            writes: Vec::new(),
        };
        round.tend_records();
        self.view.node_names().iter().for_each(|node| round.tend_manager(node));
        for volume in &volumes {
            round.tend_volume(volume, &mut lock(&self.state));
        }
        let was_idle = round.writes.is_empty();
        for (method, path, body) in round.writes {
            self.api.call(method, &path, Some(body)).await?;
        }
        Ok(was_idle)
    }
}

impl Round<'_> {
    fn record(&self, node: &str) -> Option<&Value> {
        self.records.iter().find(|record| name(record) == node)
    }

    fn is_ready(&self, node: &str) -> bool {
        self.view.node(node).is_some_and(|node| node.is_ready())
    }

    /// Only a cordon counts, and no taint does.
    fn is_schedulable(&self, node: &str) -> bool {
        self.view.node(node).is_some_and(|node| node.is_ready() && !node.is_cordoned())
    }

    fn has_budget(&self, node: &str) -> bool {
        self.budgets.iter().any(|budget| name(budget) == objects::manager_name(node))
    }

    /// The real one tries to delete the record of a Node that goes, and soon gives up. This one never tries.
    fn tend_records(&mut self) {
        for node in self.view.node_names() {
            if self.record(&node).is_none() {
                self.writes.push((Method::POST, format!("{LONGHORN}/nodes"), objects::node(&node)));
            }
        }
        for record in &self.records {
            let node = name(record);
            let trouble = match self.view.node(node) {
                None => "KubernetesNodeGone",
                Some(node) if !node.is_ready() => "KubernetesNodeNotReady",
                Some(_) => "",
            };
            let status = objects::node_status(trouble, self.replicas.iter().filter(|it| it.node == node).count());
            if record["status"] != status {
                self.writes.push((Method::PATCH, format!("{LONGHORN}/nodes/{node}/status"), json!({"status": status})));
            }
        }
    }

    fn tend_manager(&mut self, node: &str) {
        let (pods, manager) = (format!("/api/v1/namespaces/{NAMESPACE}/pods"), objects::manager_name(node));
        let Some(pod) = self.view.pods(|pod| pod.name_any() == manager).pop() else {
            let pod = self.is_schedulable(node).then(|| (Method::POST, pods, objects::manager_pod(node)));
            return self.writes.extend(pod);
        };
        if !self.is_ready(node) || pod.is_stopping() {
            return;
        }
        if pod.annotations().contains_key(SAFE_TO_EVICT) != self.expects_autoscaler {
            let patch =
                json!({"metadata": {"annotations": {SAFE_TO_EVICT: self.expects_autoscaler.then_some("true")}}});
            self.writes.push((Method::PATCH, format!("{pods}/{manager}"), patch));
        }
        let has_protected_twin = |replica: &Replica| {
            let mut twins = self.replicas.iter().filter(|it| it.volume == replica.volume && it.node != node);
            twins.any(|twin| twin.is_healthy && self.is_schedulable(&twin.node) && self.has_budget(&twin.node))
        };
        let is_spare = self.replicas.iter().filter(|it| it.node == node && it.is_healthy).all(has_protected_twin);
        let may_go = is_spare && (self.expects_autoscaler || !self.is_schedulable(node));
        if may_go && self.has_budget(node) {
            self.writes.push((Method::DELETE, format!("{}/{manager}", budgets_path()), json!({})));
            // Or two twins would each be released on the strength of the other.
            self.budgets.retain(|budget| name(budget) != manager);
        } else if !may_go && !self.has_budget(node) && self.is_schedulable(node) {
            self.writes.push((Method::POST, budgets_path(), objects::manager_budget(node)));
        }
    }

    /// An evicted replica goes only once the volume has enough healthy ones without it.
    fn tend_volume(&mut self, volume: &Volume, state: &mut State) {
        let must_leave = |replica: &Replica| {
            self.is_ready(&replica.node)
                && self.record(&replica.node).is_some_and(|it| it["spec"]["evictionRequested"] == true)
        };
        let evicting: BTreeSet<_> = self.replicas.iter().filter(|it| must_leave(it)).map(|it| &it.node).collect();
        state.most_evicting = state.most_evicting.max(evicting.len());
        let all: Vec<_> = self.replicas.iter().filter(|replica| replica.volume == volume.name).collect();
        if !all.iter().any(|replica| replica.is_healthy && self.view.node(&replica.node).is_some()) {
            state.lost.insert(volume.name.clone());
        }
        let has_source = all.iter().any(|replica| replica.is_healthy && self.is_ready(&replica.node));
        let staying = || all.iter().filter(|replica| !must_leave(replica));
        let is_whole = staying().filter(|replica| replica.is_healthy).count() >= volume.replicas;

        let mut writes = Vec::new();
        for replica in &all {
            let path = format!("{LONGHORN}/replicas/{}", replica.name);
            if replica.is_evicting != must_leave(replica) {
                writes.push((Method::PATCH, path, json!({"spec": {"evictionRequested": !replica.is_evicting}})));
            } else if replica.is_evicting && is_whole {
                writes.push((Method::DELETE, path, json!({})));
            } else if !replica.is_healthy && has_source && !state.holds_rebuilds {
                writes.push((Method::PATCH, path, json!({"spec": {"healthyAt": Timestamp::now().to_string()}})));
            }
        }
        if staying().count() < volume.replicas && has_source && !volume.is_strict_local {
            let mut open = self.records.iter().filter(|record| record["spec"]["allowScheduling"] == true).map(name);
            let place = open.rfind(|node| self.is_schedulable(node) && all.iter().all(|held| held.node != *node));
            let replica = place.map(|node| objects::replica(&volume.name, node, false));
            writes.extend(replica.map(|replica| (Method::POST, format!("{LONGHORN}/replicas"), replica)));
        }
        self.writes.append(&mut writes);
    }
}
