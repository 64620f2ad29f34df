//! Judges what the engine decides to do, at the moment that it decides.

use std::time::Duration;

use ebbtide_core::model::{NodeRef, PodRef, ReapClass, marks};
use ebbtide_core::protocol::{CloudRequest, ClusterRequest, RemovalTarget, Request, Step};
use ebbtide_core::reason::Cause;
use ebbtide_core::settings::START_GRACE;

use super::Guarantee::{G1, G2, G3, G4, G5, G8};
use super::reaping::blind_spot;
use super::{Checker, Halt, is_fenced};
use crate::agenda::seconds;
use crate::scenario::{Action, Workload};
use crate::world::{Attached, Life, MachineKey, NodeEntry, PodEntry, World};

/// How long a drain waits for volumes to detach.
pub const VOLUME_WAIT: Duration = seconds(180);
/// Longer than any watch in a random run lags.
pub const WATCH_LAG: Duration = seconds(60);

/// Whether a pod needs its node. Daemons and expendable pods die with it.
pub fn holds_node(world: &World, workload: &Workload) -> bool {
    !workload.is_daemon() && workload.priority >= world.scenario.settings.expendable_cutoff
}

impl Checker {
    pub fn judge_request(&mut self, world: &World, process: usize, request: &Request) {
        match request {
            Request::Cluster(ClusterRequest::DeleteNode(node)) => self.judge_node_deletion(world, process, node),
            Request::Cluster(ClusterRequest::Evict { pod, .. }) => self.judge_eviction(world, process, pod),
            Request::Cluster(ClusterRequest::Reparent { pod, .. }) => self.judge_surge(world, pod),
            Request::Cluster(ClusterRequest::WriteStatus(edit)) => self.judge_status(world, edit),
            Request::Cluster(ClusterRequest::Storage(request)) => self.judge_storage_request(world, process, request),
            Request::Cloud(CloudRequest::Remove { step: Step::Commit, target, .. }) => {
                self.judge_commit(world, process, target);
            }
            Request::Cloud(CloudRequest::Remove { step: Step::Destroy, target, .. }) => {
                let was_sent = self.commits.contains(&target.id);
                self.require(world, G3, was_sent, || {
                    format!("{} was destroyed with no delete decided", target.machine)
                });
            }
            _ => {}
        }
        if let (Request::Cloud(_), true, Some(group)) = (request, request.is_write(), world.group_of(request)) {
            let group = &world.scenario.groups[group];
            self.require(world, G2, group.managed, || format!("group {} is not ours, but was written to", group.name));
        }
    }

    fn judge_node_deletion(&mut self, world: &World, process: usize, node: &NodeRef) {
        let Some(entry) = world.store.find_node(node) else { return };
        let machine = &world.machines[entry.machine];
        let unlisted = machine.seemed_gone && !world.scenario.cloud.reads_existence;
        let gone = machine.life == Life::Gone
            || self.waive(unlisted, "two listings in a row left out a machine that was being destroyed");
        self.require(world, G4, gone, || format!("Node {} was deleted, but its machine is not gone", node.name));
        if self.class(world, process, entry.machine) == Some(ReapClass::Ghost) {
            self.judge_choice(world, process, entry.machine, ReapClass::Ghost);
        }
    }

    fn judge_eviction(&mut self, world: &World, process: usize, pod: &PodRef) {
        let Some((_, entry)) = world.store.find_pod(pod) else { return };
        let Some(host) = entry.pod.node().and_then(|name| world.store.nodes.get(name)) else { return };
        let (workload, name) = (&world.scenario.workloads[entry.workload], &pod.key.name);
        let protected = self.is_protected(world, process, host, entry);
        self.require(world, G8, !protected, || format!("{name} is protected, but was evicted"));
        // Nothing but a person's word delays the pods of a machine that is dying anyway.
        if world.is_warned(host.machine) || self.cause(world, process, host.machine) == Some(Cause::Interrupted) {
            self.judge_instructions(world, process, host.machine, blind_spot(world));
        } else {
            self.judge_harm(world, process, host.machine);
            self.judge_gang_eviction(world, process, host.machine, entry);
            self.judge_need(world, host, entry);
            self.judge_last_replica(world, host, entry);
            if let Some(class) = self.class(world, process, host.machine) {
                self.judge_reap_eviction(world, process, host.machine, class, entry);
            }
        }

        let story = self.story(host.machine).node.clone();
        // A second leader learns from its watch that the first has reopened the node.
        let fenced = story.fenced_at.is_some() && story.reopened_at.is_none_or(|at| world.now.since(at) < WATCH_LAG);
        self.require(world, G8, fenced, || format!("{name} was evicted from {}, which is not fenced", host.node.name));
        self.require(world, G1, !story.forged, || format!("{name} was evicted on the word of a forged record"));
        if workload.is_daemon() {
            let listed = story.listed.get(&process).copied();
            let left = occupants(world, host).find(|other| other.bound <= listed);
            self.require(world, G8, left.is_none(), || format!("the daemon {name} was evicted before the workloads"));
        }
    }

    fn is_protected(&mut self, world: &World, process: usize, host: &NodeEntry, pod: &PodEntry) -> bool {
        let workload = &world.scenario.workloads[pod.workload];
        !workload.safe_to_evict && holds_node(world, workload) && !self.is_forced(world, process, host.machine)
    }

    fn judge_commit(&mut self, world: &World, process: usize, target: &RemovalTarget) {
        self.commits.insert(target.id.clone());
        let id = &target.machine;
        let member =
            |key: &MachineKey| world.scenario.groups[world.machines[*key].group].name.as_str() == target.group.as_str();
        let key = world.machine_with(id).filter(member);
        self.require(world, G1, key.is_some(), || format!("{id} is no member of {}, but was deleted", target.group));
        let Some(key) = key else { return };
        // A successor learns of a halt from the ledger, or else when it next reads the removal's receipt.
        let changed_hands = Action::ON_REPLICAS.iter().any(|action| world.troubles.struck.contains_key(action));
        let is_halted = self.halts.get(&world.machines[key].group) == Some(&Halt::Announced)
            && !self.waive(changed_hands, "a new leader had yet to learn of a halt");
        self.require(world, G3, !is_halted, || format!("{id} was deleted from a group that is halted"));
        let named = target.node.as_ref().and_then(|node| world.store.find_node(&node.reference));
        let exact = named.is_none_or(|entry| entry.machine == key);
        self.require(world, G1, exact, || format!("{id} was deleted for the sake of another machine's Node"));
        if world.machines[key].life.is_doomed() {
            return;
        }
        // No watch excuses a delete: instructions are read within the time that the call has to start.
        self.judge_instructions(world, process, key, START_GRACE);
        self.judge_delete_on_a_hint(world, process, key);
        self.judge_harm(world, process, key);
        let clock = self.clock(world, process);
        self.story(key).attempt.iter_mut().for_each(|attempt| attempt.waiting_since = clock);
        let class = self.class(world, process, key);
        if let Some(class) = class {
            self.judge_reap_delete(world, process, key, class);
        }
        if target.aftermath.shrinks() {
            self.judge_minimum(world, key, class.is_some());
        } else {
            let is_of_use = named.is_none() || world.scenario.cloud.replaces_nodes();
            self.require(world, G3, is_of_use, || format!("the replacement of {id} would take over its Node"));
        }
        self.judge_loss(world, process, |replica| replica.machine == key);
        match world.node_of(key) {
            Some(host) if named.is_some() => self.judge_drained(world, process, host),
            Some(host) => {
                let unseen = self.nodes_listed.get(&process).is_some_and(|listed| *listed < host.registered);
                let pods_listed = self.story(key).pods_listed.get(&process).copied();
                let raced =
                    unseen || (target.node.is_some() && pods_listed.is_some_and(|listed| listed < host.registered));
                let raced = self.waive(raced, "a Node registered after the last look before the delete");
                let is_anonymous = host.node.machine.is_none() && !host.node.conditions.ready;
                let raced = raced || self.waive(is_anonymous, "a Node had no provider id, and was not Ready");
                self.require(world, G1, raced, || {
                    format!("{id} was deleted undrained, though it is {}", host.node.name)
                });
            }
            None => {
                let machine = &world.machines[key];
                let overdue =
                    world.now.since(machine.launched) >= world.scenario.settings.group_defaults.max_provision_time;
                let failed = overdue
                    || machine.life == Life::Failed
                    || target.node.is_some()
                    || class == Some(ReapClass::Unjoined);
                self.require(world, G4, failed, || format!("{id} was deleted while it still had time to join"));
            }
        }
    }

    fn judge_minimum(&mut self, world: &World, key: MachineKey, is_reap: bool) {
        let machine = &world.machines[key];
        let spec = &world.scenario.groups[machine.group];
        let replaceable = machine.life == Life::Failed
            || (is_reap && world.groups[machine.group].target >= spec.max)
            || (world.scenario.settings.grow.replace_unjoined_at_minimum && world.node_of(key).is_none());
        let holds = world.groups[machine.group].target > spec.min
            || replaceable
            || world.is_committed(key)
            || self.waive(world.was_meddled_with_lately(machine.group), "someone else had just changed the group");
        self.require(world, G3, holds, || format!("deleting {} takes {} below its minimum", machine.name, spec.name));
        if is_reap || world.node_of(key).is_none() || world.is_committed(key) {
            return;
        }
        let stories = || self.stories.iter().filter(|(other, _)| world.machines[**other].group == machine.group);
        let is_staying = |other: &&MachineKey| {
            **other != key
                && world.node_of(**other).is_some()
                && !self.stories.get(*other).is_some_and(|story| story.doomed_by_us)
        };
        let is_enough = world.groups[machine.group].members.iter().filter(is_staying).count() as u32 >= spec.min;
        let is_news = stories().any(|(_, story)| !story.doomed_by_us && world.now.since(story.last_seen) < WATCH_LAG);
        let holds = is_enough || self.waive(is_news, "another machine or Node of the group had only just gone");
        self.require(world, G3, holds, || {
            format!("without {}, {} has fewer machines than its minimum", machine.name, spec.name)
        });
    }

    fn judge_drained(&mut self, world: &World, process: usize, host: &NodeEntry) {
        let (story, name) = (self.story(host.machine).node.clone(), &host.node.name);
        self.require(world, G1, !story.forged, || format!("{name} was deleted on the word of a forged record"));
        let sealed = is_fenced(&host.node) && host.node.has_taint(marks::TERMINATING_TAINT);
        self.require(world, G5, sealed, || format!("the delete of {name} was sent before the node was fenced"));
        self.require(world, G8, !story.known_protected, || format!("{name} is protected, but was deleted"));

        let listed = story.listed.get(&process).copied();
        self.require(world, G8, listed.is_some(), || format!("{name} was deleted with no fresh list of its pods"));
        // A dead node's pods go with its machine, and nothing there can let go of a volume.
        let is_dead = self.class(world, process, host.machine).is_some_and(|class| !class.is_drained());
        for entry in occupants(world, host) {
            if is_dead && !self.is_protected(world, process, host, entry) {
                continue;
            }
            let slipped_in = self.waive(entry.bound > listed, "a pod was bound after the last list, despite the fence");
            self.require(world, G8, slipped_in, || format!("{name} was deleted with {} on it", entry.pod.key.name));
        }

        let seen = |attached: &&Attached| attached.node == *name && world.now.since(attached.since) > WATCH_LAG;
        let mut released = world.store.attachments.values().filter(seen).filter_map(|attached| attached.released);
        let detached = is_dead
            || released.all(|at| world.now.since(at) >= VOLUME_WAIT)
            || self.waive(story.fell_silent, "a kubelet that had been silent could unmount nothing");
        self.require(world, G8, detached, || format!("{name} was deleted before its volumes had detached"));
    }
}

/// The pods that would be killed with the node: not those whose time to stop is up, or whose kubelet is dead.
fn occupants<'a>(world: &'a World, host: &'a NodeEntry) -> impl Iterator<Item = &'a PodEntry> {
    world.store.pods_on(&host.node.name).filter(move |entry| {
        let written_off = entry.pod.deleted_at.is_some_and(|at| at <= world.now || !host.node.conditions.ready);
        holds_node(world, &world.scenario.workloads[entry.workload]) && !written_off
    })
}
