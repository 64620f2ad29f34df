//! Trial changes to the cluster, undone from a log rather than made on a copy.

use std::ops::Deref;
use std::slice::from_ref;
use std::sync::Arc;

use super::{Cluster, Grant, Host, ObjectKey, Pod, Slot, Text, TopologyIndex, TrialClaim};

enum Undo {
    Placed(Slot, Arc<Pod>),
    Opened(Slot),
    Hidden(Slot, Box<Host>),
    Promised(Text),
    Granted(Grant),
    /// The claim was this before.
    Reserved(ObjectKey, Option<TrialClaim>),
    /// The host had room for so many more pods.
    Filled(Slot, i64),
}

/// A point in a what-if that it can go back to.
#[derive(Clone, Copy)]
pub(crate) struct Checkpoint(usize);

/// The cluster under trial changes, all of which are undone when this is dropped.
pub(crate) struct WhatIf<'a> {
    cluster: &'a mut Cluster,
    log: Vec<Undo>,
    topology_index: TopologyIndex,
}

impl<'a> WhatIf<'a> {
    pub fn new(cluster: &'a mut Cluster) -> Self {
        cluster.forget_stale_mounts();
        Self { cluster, log: Vec::new(), topology_index: TopologyIndex::default() }
    }

    pub fn topology_index(&self) -> &TopologyIndex {
        &self.topology_index
    }

    pub fn place(&mut self, pod: &Arc<Pod>, slot: Slot) {
        self.topology_index.count_pods(from_ref(pod), slot, 1, self.cluster);
        self.cluster.keeping_mounts(slot, pod, 1, |cluster| cluster.occupy(slot, pod.clone()));
        self.log.push(Undo::Placed(slot, pod.clone()));
    }

    /// The slot of the next node that is opened, which comes after every other.
    pub fn next_slot(&self) -> Slot {
        Slot(self.cluster.hosts.len())
    }

    /// Adds a planned node.
    pub fn open(&mut self, host: Host) -> Slot {
        let slot = self.cluster.new_slot();
        self.topology_index.add(slot, &host, self.cluster);
        self.cluster.insert_host(slot, host);
        self.log.push(Undo::Opened(slot));
        slot
    }

    /// Takes a node away, as a topology domain too.
    pub fn hide(&mut self, slot: Slot) {
        if let Some(host) = self.cluster.take_host(slot) {
            self.topology_index.remove(slot, &host, self.cluster);
            self.log.push(Undo::Hidden(slot, Box::new(host)));
        }
    }

    /// Keeps further pods off a node, and leaves its own where they are.
    pub fn fill(&mut self, slot: Slot) {
        if let Some(host) = &mut self.cluster.hosts[slot.0] {
            self.log.push(Undo::Filled(slot, std::mem::take(&mut host.free.pods)));
        }
    }

    /// Gives a host that was filled its places for pods again.
    pub fn unfill(&mut self, slot: Slot) {
        if let Some(host) = &mut self.cluster.hosts[slot.0] {
            let taken: i64 = host.pods.iter().map(|pod| pod.needs.requests.pods).sum();
            let places = host.node.allocatable.pods.saturating_sub(taken);
            self.log.push(Undo::Filled(slot, std::mem::replace(&mut host.free.pods, places)));
        }
    }

    /// Gives a free volume to a claim, so that no other claim counts on it.
    pub fn promise(&mut self, volume: Text, claim: ObjectKey) {
        if self.cluster.promised.insert(volume.clone(), claim).is_none() {
            self.log.push(Undo::Promised(volume));
        }
    }

    /// Gives devices to a pod that has just been placed: those of its host, and those that other hosts can reach too.
    pub fn grant(&mut self, pod: &Arc<Pod>, slot: Slot, local: Vec<Grant>, remote: Vec<Grant>) {
        if let Some(host) = &mut self.cluster.hosts[slot.0] {
            host.grant(pod, local);
        }
        for grant in remote {
            self.cluster.devices.grant(grant.clone());
            self.log.push(Undo::Granted(grant));
        }
    }

    /// Notes where a named claim is used, and by how many pods.
    pub fn reserve(&mut self, key: ObjectKey, claim: TrialClaim) {
        let before = self.cluster.devices.trial.insert(key.clone(), claim);
        self.log.push(Undo::Reserved(key, before));
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint(self.log.len())
    }

    pub fn roll_back(&mut self, to: Checkpoint) {
        for undo in self.log.drain(to.0..).rev() {
            match undo {
                Undo::Placed(slot, pod) => {
                    self.topology_index.count_pods(from_ref(&pod), slot, -1, self.cluster);
                    self.cluster.keeping_mounts(slot, &pod, -1, |cluster| cluster.vacate(slot, &pod));
                }
                Undo::Opened(slot) => {
                    self.cluster.take_host(slot).inspect(|host| self.topology_index.remove(slot, host, self.cluster));
                    self.cluster.hosts.pop();
                }
                Undo::Hidden(slot, host) => {
                    self.topology_index.add(slot, &host, self.cluster);
                    self.cluster.insert_host(slot, *host);
                }
                Undo::Filled(slot, pods) => {
                    self.cluster.hosts[slot.0].iter_mut().for_each(|host| host.free.pods = pods)
                }
                Undo::Granted(grant) => self.cluster.devices.revoke(&grant),
                Undo::Reserved(key, Some(before)) => drop(self.cluster.devices.trial.insert(key, before)),
                Undo::Reserved(key, None) => drop(self.cluster.devices.trial.remove(&key)),
                Undo::Promised(volume) => drop(self.cluster.promised.remove(&volume)),
            }
        }
    }
}

impl Deref for WhatIf<'_> {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        self.cluster
    }
}

impl Drop for WhatIf<'_> {
    fn drop(&mut self) {
        self.topology_index = TopologyIndex::default();
        self.roll_back(Checkpoint(0));
    }
}
