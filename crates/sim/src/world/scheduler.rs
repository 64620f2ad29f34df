//! A small scheduler. It reads the scenario's own terms, so it shares no logic with the engine's.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ebbtide_core::model::{Kind, Node, NodeName, Object, ObjectKey, Placement, TaintEffect, Text, marks};

use super::store::Attached;
use super::{Event, Fact, PodEntry, PodKey, World, objects};
use crate::scenario::{Scheduler, Workload};

/// What is on a node already.
#[derive(Clone, Copy, Default)]
struct Load {
    cpu: i64,
    memory: i64,
    gpus: i64,
    pods: i64,
    /// Pods of the workload being placed.
    siblings: u32,
    /// Those of them that are not stopping.
    staying: u32,
}

impl Load {
    fn add(&mut self, workload: &Workload) {
        self.cpu = self.cpu.saturating_add(workload.cpu.0);
        self.memory = self.memory.saturating_add(workload.memory.0);
        self.gpus += i64::from(workload.gpus);
        self.pods += 1;
    }

    /// `NodeResourcesFit` with `LeastAllocated`, and `NodeResourcesBalancedAllocation`: whole numbers up to 100 each.
    fn default_score(self, node: &Node) -> i64 {
        let room = &node.allocatable;
        let (cpu, memory) = (self.cpu as f64 / room.cpu_millis as f64, self.memory as f64 / room.memory_bytes as f64);
        let least_allocated = (((1.0 - cpu) * 100.0) as i64 + ((1.0 - memory) * 100.0) as i64) / 2;
        least_allocated + ((1.0 - (cpu - memory).abs() / 2.0) * 100.0) as i64
    }

    fn leaves_room(mut self, workload: &Workload, node: &Node) -> bool {
        self.add(workload);
        let room = &node.allocatable;
        self.cpu <= room.cpu_millis
            && self.memory <= room.memory_bytes
            && self.pods <= room.pods
            && (workload.gpus == 0 || self.gpus <= room.get(objects::GPU))
            && !(workload.one_per_node && self.siblings > 0)
    }
}

/// How many more pods of the workload the node has the size for.
fn room(workload: &Workload, node: &Node, mut load: Load) -> u32 {
    let mut count = 0;
    while load.leaves_room(workload, node) {
        load.add(workload);
        (load.siblings, count) = (load.siblings + 1, count + 1);
    }
    count
}

fn selects(workload: &Workload, node: &Node) -> bool {
    workload.selector.iter().all(|(key, value)| node.labels.get(key) == Some(value))
}

/// Whether the node's labels and taints let the workload on. A cordon shows as a taint.
pub fn admits(workload: &Workload, node: &Node) -> bool {
    let tolerated =
        |key: &Text| workload.tolerates.contains(key) || (workload.is_daemon() && key == marks::UNSCHEDULABLE_TAINT);
    selects(workload, node)
        && node.taints.iter().all(|taint| taint.effect == TaintEffect::PreferNoSchedule || tolerated(&taint.key))
}

/// The nodes that one more pod of the workload may run on.
fn feasible<'a>(workload: &Workload, nodes: &[(&'a Node, Load)]) -> Vec<(&'a Node, Load)> {
    let open = |(node, load): &(&Node, Load)| admits(workload, node) && load.leaves_room(workload, node);
    let mut found: Vec<_> = nodes.iter().copied().filter(open).collect();
    for topology in &workload.spread {
        let key = objects::topology_key(*topology);
        // As in Kubernetes, a tainted node still makes a domain.
        let mut counts = BTreeMap::new();
        for (node, load) in nodes.iter().filter(|(node, _)| selects(workload, node)) {
            *counts.entry(node.labels.get(key)).or_insert(0) += load.staying;
        }
        let fewest = counts.values().min();
        found.retain(|(node, _)| counts.get(&node.labels.get(key)) == fewest);
    }
    found
}

impl World {
    fn loads(&self, workload: usize) -> Vec<(&Node, Load)> {
        let mut loads: Vec<_> = self.store.nodes.values().map(|entry| (&entry.node, Load::default())).collect();
        for entry in self.store.pods.values() {
            let Some(name) = entry.pod.node() else { continue };
            let Ok(index) = loads.binary_search_by(|(node, _)| node.name.cmp(name)) else { continue };
            let load = &mut loads[index].1;
            load.add(&self.scenario.workloads[entry.workload]);
            load.siblings += u32::from(entry.workload == workload);
            load.staying += u32::from(entry.workload == workload && !entry.pod.is_terminating());
        }
        loads
    }

    pub(super) fn has_room(&self, workload: usize, name: &NodeName) -> bool {
        let spec = &self.scenario.workloads[workload];
        self.loads(workload).iter().any(|(node, load)| node.name == *name && load.leaves_room(spec, node))
    }

    /// Whether another node would admit one more pod of the workload, and has the room.
    pub fn has_room_beside(&self, workload: usize, name: &NodeName) -> bool {
        let spec = &self.scenario.workloads[workload];
        self.loads(workload)
            .iter()
            .any(|(node, load)| node.name != *name && admits(spec, node) && load.leaves_room(spec, node))
    }

    /// Whether a new node of the group has the labels and the size for a pod of the workload, whatever else runs.
    pub fn new_node_could_hold(&self, workload: usize, group: usize) -> bool {
        let (spec, fresh) = (&self.scenario.workloads[workload], objects::node(&self.definition(group), "new".into()));
        admits(spec, &fresh) && Load::default().leaves_room(spec, &fresh)
    }

    /// A new node of the group, with its daemons.
    fn new_node(&self, group: usize) -> (Node, Load) {
        let fresh = objects::node(&self.definition(group), NodeName::new("new node"));
        let mut load = Load::default();
        for daemon in self.scenario.workloads.iter().filter(|spec| spec.is_daemon() && admits(spec, &fresh)) {
            load.add(daemon);
        }
        (fresh, load)
    }

    /// How many pods of a workload with no spread rule a new node of the group would take.
    pub fn room_on_new_node(&self, workload: usize, group: usize) -> u32 {
        let (spec, (fresh, load)) = (&self.scenario.workloads[workload], self.new_node(group));
        if admits(spec, &fresh) { room(spec, &fresh, load) } else { 0 }
    }

    /// How many more of them each node would take now, in the store's order.
    pub fn usable_room(&self, workload: usize) -> Vec<u32> {
        let spec = &self.scenario.workloads[workload];
        self.loads(workload)
            .into_iter()
            .map(|(node, load)| if admits(spec, node) { room(spec, node, load) } else { 0 })
            .collect()
    }

    /// How many more of them all nodes would take, if none had a taint.
    pub fn room_but_for_taints(&self, workload: usize) -> u32 {
        let spec = &self.scenario.workloads[workload];
        self.loads(workload)
            .into_iter()
            .filter(|(node, _)| selects(spec, node))
            .map(|(node, load)| room(spec, node, load))
            .sum()
    }

    /// Whether too few of a gang's pods wait or have room for any to be bound.
    fn is_gang_refused(&self, workload: usize) -> bool {
        self.gang_shortfall(workload)
            .is_some_and(|(missing, waiting)| waiting.min(self.usable_room(workload).iter().sum()) < missing)
    }

    /// Whether a pod of the workload could run on a new node of the group, beside that node's daemons.
    pub fn new_node_would_take(&self, workload: usize, group: usize) -> bool {
        let (fresh, load) = self.new_node(group);
        let mut nodes = self.loads(workload);
        nodes.push((&fresh, load));
        feasible(&self.scenario.workloads[workload], &nodes).iter().any(|(node, _)| node.name == fresh.name)
    }

    /// The node that the scenario's scheduler likes best, of those with no soft taint if there are any.
    fn choose_node(&self, workload: usize) -> Option<NodeName> {
        let score = |&(node, mut load): &(&Node, Load)| {
            let shunned = node.taints.iter().any(|taint| taint.effect == TaintEffect::PreferNoSchedule);
            let used = load.cpu.saturating_mul(1000) / node.allocatable.cpu_millis;
            load.add(&self.scenario.workloads[workload]);
            match self.scenario.scheduler {
                Scheduler::Emptiest => (shunned, used),
                Scheduler::Default => (shunned, -load.default_score(node)),
                Scheduler::Fullest => (shunned, -used),
            }
        };
        let nodes = feasible(&self.scenario.workloads[workload], &self.loads(workload));
        nodes.into_iter().min_by_key(score).map(|(node, _)| node.name.clone())
    }

    pub(super) fn schedule(&mut self) {
        let mut queue = self.store.pod_keys(|entry| entry.is_pending());
        // The pods of a gang are tried together.
        queue.sort_by_key(|pod| {
            let PodEntry { pod, workload, .. } = &self.store.pods[pod];
            (Reverse(pod.policy.priority), pod.policy.group.as_ref().map(|_| *workload))
        });
        let mut full = vec![false; self.scenario.workloads.len()];
        for pod in queue {
            let workload = self.store.pods[&pod].workload;
            full[workload] = full[workload] || self.is_gang_refused(workload);
            if let Some(node) = (!full[workload]).then(|| self.choose_node(workload)).flatten() {
                self.bind(pod, &node);
                continue;
            }
            full[workload] = true;
            if self.store.pods[&pod].pod.placement == Placement::Unjudged {
                self.store.edit_pod(pod, |entry| entry.pod.placement = Placement::Unschedulable);
            }
        }
    }

    /// That a pod waits no longer.
    pub(super) fn wait_of(&self, entry: &PodEntry, is_bound: bool) -> Fact {
        let tenant = (entry.workload, self.controllers[entry.workload].tenants);
        Fact::Waited { tenant, time: self.now.since(entry.pod.created), is_bound }
    }

    pub(super) fn bind(&mut self, pod: PodKey, node: &NodeName) {
        let revision = Some(self.store.next_revision());
        self.store
            .edit_pod(pod, |entry| (entry.pod.placement, entry.bound) = (Placement::Bound(node.clone()), revision));
        let entry = &self.store.pods[&pod];
        if !self.scenario.workloads[entry.workload].is_daemon() {
            self.facts.push(self.wait_of(entry, true));
        }
        if let Some(volume) = entry.pod.claims.first() {
            let (key, attachment) = (ObjectKey::global(entry.pod.uid.as_str()), objects::attachment(node, volume));
            self.store
                .attachments
                .insert(key.clone(), Attached { node: node.clone(), since: self.now, released: None });
            self.store.put(Kind::VolumeAttachment, key, Object::Attachment(attachment));
        }
        let delay = self.dice.seconds(1..=4);
        self.after(delay, Event::PodStarted(pod));
    }
}
