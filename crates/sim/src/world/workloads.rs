//! The controllers of Deployments, StatefulSets, DaemonSets and disruption budgets.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::model::{
    self, Budget, DaemonSet, DeploymentRef, Kind, Labels, NodeName, Object, ObjectKey, Pod, PodHealth, PodPolicy,
    PodUid, Text, Timestamp,
};

use super::objects::{self, NAMESPACE};
use super::reservations::Job;
use super::{PodEntry, PodKey, World, scheduler};
use crate::scenario::{Workload, WorkloadKind};

#[derive(Clone)]
pub struct Controller {
    pub replicas: u32,
    /// How often it has been scaled up from nothing.
    pub tenants: u32,
    pub generation: i64,
    pub paused_until: Timestamp,
    /// When one of its pods last became Ready, or stopped being so.
    pub readiness_changed_at: Timestamp,
    pub job: Job,
    prototype: Pod,
}

impl Controller {
    pub fn new(workload: &Workload) -> Self {
        Self {
            replicas: workload.replicas,
            tenants: 0,
            generation: 1,
            paused_until: Timestamp::default(),
            readiness_changed_at: Timestamp::default(),
            job: Job::default(),
            prototype: objects::pod(workload),
        }
    }

    pub fn scale(&mut self, to: u32) {
        self.tenants += u32::from(self.replicas == 0);
        self.generation += i64::from(self.replicas != to);
        self.replicas = to;
    }

    /// Lets it make its pods, which take the room of this request.
    pub fn admit(&mut self, pods: u32, consumes: Option<Text>) {
        self.prototype.policy = PodPolicy { consumes, ..PodPolicy::clone(&self.prototype.policy) }.into();
        self.scale(pods);
    }
}

impl World {
    pub(super) fn start_workloads(&mut self) {
        self.store.put(Kind::Namespace, ObjectKey::global(NAMESPACE), Object::Namespace(Labels::default()));
        let ranked = self.scenario.groups.iter().filter_map(|it| Some((it.priority?, vec![format!("^{}$", it.name)])));
        let rules = Vec::from_iter(ranked);
        if !rules.is_empty() {
            self.store.put(
                Kind::PriorityConfig,
                ObjectKey::new(NAMESPACE, "priorities"),
                Object::PriorityConfig(rules),
            );
        }
        self.run_controllers();
        for (index, workload) in Arc::clone(&self.scenario).workloads.iter().enumerate() {
            let pods = self.store.pod_keys(|entry| entry.workload == index && entry.is_pending());
            for (pod, node) in pods.into_iter().zip(&workload.start_on) {
                self.bind(pod, &NodeName::new(node.as_str()));
            }
        }
        self.stir();
    }

    pub(super) fn run_controllers(&mut self) {
        for (index, workload) in Arc::clone(&self.scenario).workloads.iter().enumerate() {
            let key = ObjectKey::new(NAMESPACE, workload.name.as_str());
            workload.request.iter().for_each(|terms| self.run_queue(index, terms));
            let Controller { replicas, prototype, .. } = &self.controllers[index];
            match workload.kind {
                WorkloadKind::Deployment => {
                    let deployment = Some(DeploymentRef {
                        name: key.name.clone(),
                        allowed_surge: true,
                        asked_for_surge: workload.surge,
                    });
                    let set = model::Controller { replicas: Some(*replicas), deployment, ..Default::default() };
                    self.store.put(Kind::ReplicaSet, key.clone(), Object::Controller(set));
                    self.publish_deployment(index);
                    self.run_deployment(index);
                }
                WorkloadKind::StatefulSet => {
                    self.store.put(Kind::StatefulSet, key.clone(), Object::Controller(Default::default()));
                    self.run_stateful_set(index);
                }
                WorkloadKind::DaemonSet => {
                    let set = DaemonSet { identity: prototype.identity.clone(), needs: prototype.needs.clone() };
                    self.store.put(Kind::DaemonSet, key.clone(), Object::DaemonSet(set));
                    self.run_daemon_set(index);
                }
            }
            if let Some(spare) = self.spare_replicas(index) {
                let disruptions_allowed = spare.try_into().unwrap_or(0);
                let budget = Budget {
                    selector: objects::selector(workload),
                    disruptions_allowed,
                    lets_unready_go: false,
                    is_short: spare < 0,
                };
                self.store.put(Kind::PodDisruptionBudget, key, Object::Budget(budget));
            }
        }
    }

    /// How many ready pods the workload has beyond what its budget requires, if it has one.
    pub fn spare_replicas(&self, workload: usize) -> Option<i64> {
        let required =
            self.controllers[workload].replicas.saturating_sub(self.scenario.workloads[workload].max_unavailable?);
        let ready = self.store.pods.values().filter(|entry| entry.workload == workload && entry.ready).count();
        Some(ready as i64 - i64::from(required))
    }

    fn run_deployment(&mut self, workload: usize) {
        let wanted = self.controllers[workload].replicas as usize;
        let mut pods = self
            .store
            .pod_keys(|entry| entry.workload == workload && !entry.pod.is_terminating() && !entry.is_surged());
        for _ in pods.len()..wanted {
            self.create_pod(workload, None);
        }
        // As in Kubernetes, pending pods go first, then unready ones where a surge makes that matter, and then those that share a node with the most others.
        let (mut crowds, is_surged) = (BTreeMap::new(), self.may_surge(workload));
        pods.sort_by_cached_key(|pod| {
            let node = self.store.pods[pod].pod.node();
            (
                node.is_none(),
                is_surged && !self.store.pods[pod].ready,
                *crowds.entry(node).and_modify(|crowd| *crowd += 1).or_insert(1u32),
            )
        });
        for pod in pods.into_iter().skip(wanted) {
            self.terminate_pod(pod, Duration::MAX);
        }
    }

    fn run_stateful_set(&mut self, workload: usize) {
        let name = &self.scenario.workloads[workload].name;
        let mut missing: BTreeSet<Text> =
            (0..self.controllers[workload].replicas).map(|ordinal| format!("{name}-{ordinal}").into()).collect();
        for pod in self.store.pod_keys(|entry| entry.workload == workload) {
            if !missing.remove(&self.store.pods[&pod].pod.key.name) {
                self.terminate_pod(pod, Duration::MAX);
            }
        }
        for name in missing {
            let (claim, volume) = objects::storage(&name);
            let key = ObjectKey::new(NAMESPACE, name.clone());
            self.store.put(Kind::PersistentVolumeClaim, key, Object::Claim(Box::new(claim)));
            self.store.put(Kind::PersistentVolume, ObjectKey::global(name.clone()), Object::Volume(Box::new(volume)));
            self.create_pod(workload, Some(name));
        }
    }

    fn run_daemon_set(&mut self, workload: usize) {
        let spec = &self.scenario.workloads[workload];
        let pods = self.store.pods.values().filter(|entry| entry.workload == workload);
        let served: BTreeSet<_> = pods.filter_map(|entry| entry.pod.node()).collect();
        let nodes = self.store.nodes.values().map(|entry| &entry.node);
        let bare = nodes.filter(|node| !served.contains(&node.name) && scheduler::admits(spec, node));
        for node in bare.map(|node| node.name.clone()).collect::<Vec<_>>() {
            if self.has_room(workload, &node) {
                let pod = self.create_pod(workload, None);
                self.bind(pod, &node);
            }
        }
    }

    /// A pod with a fixed `name` also has a claim of that name.
    pub(super) fn create_pod(&mut self, workload: usize, name: Option<Text>) -> PodKey {
        let key = self.store.next_revision().0;
        let generated = || format!("{}-x{key}", self.scenario.workloads[workload].name).into();
        let pod = Pod {
            key: ObjectKey::new(NAMESPACE, name.clone().unwrap_or_else(generated)),
            uid: PodUid::new(format!("pod-{key}")),
            created: self.now,
            health: if self.scenario.turns_on_readiness() { PodHealth::Pending } else { PodHealth::default() },
            claims: name.into_iter().collect(),
            ..self.controllers[workload].prototype.clone()
        };
        self.store.add_pod(key, PodEntry { pod, workload, bound: None, ready: false, garbled: false });
        key
    }
}
