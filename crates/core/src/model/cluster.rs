//! The cluster as the watches have shown it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use hashbrown::{Equivalent, HashMap, HashSet};
use smallvec::SmallVec;

use super::devices::Affected;
use super::index::{PodIndex, ReadLabels};
use super::preemption::Preemption;
use super::replicas::Replicas;
use super::{
    AttachLimits, Change, Controls, DeviceIndex, Host, Kind, MachineId, MissingRights, Mounts, Needs, Node, NodeName,
    NodeRef, Object, ObjectKey, Objects, Placement, Pod, PodClass, PodIdentity, PodPolicy, Pool, Reserved,
    SchedulerConfig, Selector, Slot, StorageNode, Text, Timestamp, Unreadable, Views, marks,
};

/// A pod that hashes as its key, so that the table of pods needs no second copy of every key.
#[derive(Clone, Debug)]
struct Keyed(Arc<Pod>);

impl Hash for Keyed {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.key.hash(state);
    }
}

impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.0.key == other.0.key
    }
}

impl Eq for Keyed {}

impl Equivalent<Keyed> for ObjectKey {
    fn equivalent(&self, pod: &Keyed) -> bool {
        *self == pod.0.key
    }
}

/// Nodes, pods and everything that rules over them, with the indexes that planning needs.
#[derive(Clone, Debug, Default)]
pub struct Cluster {
    pub(super) hosts: Vec<Option<Host>>,
    vacant: Vec<Slot>,
    by_name: HashMap<NodeName, Slot>,
    by_machine: HashMap<MachineId, SmallVec<[Slot; 1]>>,
    /// Nodes that carry a removal record or a hard taint of a removal.
    marked: BTreeSet<NodeName>,
    /// The Nodes with a note of a standby.
    noted: BTreeSet<NodeName>,
    pods: HashSet<Keyed>,
    waiting: BTreeMap<ObjectKey, Arc<Pod>>,
    /// Pods whose Node has not been seen, or is gone.
    homeless: HashMap<NodeName, Vec<Arc<Pod>>>,
    pub(crate) index: PodIndex,
    read_labels: ReadLabels,
    /// Keys that rules have begun to read, and that the pods which came earlier are not indexed by yet.
    newly_read: HashSet<Text>,
    /// Claims, volumes or attachments have changed since the hosts' mounts were counted.
    mounts_are_stale: bool,
    pub(crate) preemption: Preemption,
    pub(crate) replicas: Replicas,
    /// The namespaces in which pods may not be patched, each with when that is tried again.
    pub(crate) unpatchable: BTreeMap<Text, Timestamp>,
    /// Pods that the scheduler has left pending beside room, and when the newest node that it declined had registered.
    pub(crate) declined: HashMap<PodClass, Timestamp>,
    /// Free volumes that a what-if has given to claims.
    pub(crate) promised: HashMap<Text, ObjectKey>,
    pub(super) objects: Objects,
    pub(crate) devices: DeviceIndex,
    /// Any host's extended resources may be out of date with the slices and the classes.
    devices_are_stale: bool,
    /// Some node has declared features, so the scheduler goes by them.
    pub(crate) declares_features: bool,
    /// The room that is kept for pods to come, as of the last plan.
    pub(crate) reserved: Reserved,
    pub(crate) scheduler: SchedulerConfig,
    pub(crate) missing_rights: MissingRights,
    unreadable: BTreeMap<(Kind, ObjectKey), Unreadable>,
    /// How far each watch can be trusted.
    pub views: Views,
    pools: (Pool<PodIdentity>, Pool<Needs>, Pool<PodPolicy>),
    expendable_cutoff: i32,
}

impl Cluster {
    /// An empty cluster, in which pods with a priority below the cutoff will take no room.
    pub fn new(expendable_cutoff: i32) -> Self {
        Self { expendable_cutoff, ..Self::default() }
    }

    /// The same, with a scheduler that is configured so.
    pub fn with_scheduler(self, scheduler: SchedulerConfig) -> Self {
        Self { scheduler, ..self }
    }

    /// Takes in one watch event.
    pub fn apply(&mut self, kind: Kind, change: Change) {
        self.mounts_are_stale |= Kind::MOUNTS.contains(&kind);
        match change {
            Change::Listing => self.views.begin_list(kind, self.keys(kind)),
            Change::Put(key, object) => self.put(kind, key, object),
            Change::Removed(key) => self.remove(kind, &key),
            Change::Synced => {
                let unseen = self.views.end_list(kind);
                self.remove_all(kind, unseen);
            }
            Change::Lost => self.views.lose(kind),
            Change::Unavailable => self.give_up(kind, None),
            Change::Denied(what) => self.give_up(kind, Some(what)),
        }
        self.catch_up();
    }

    /// A list may bring many changes that each bear on everything, and nothing is decided until it has ended.
    fn catch_up(&mut self) {
        if !self.newly_read.is_empty() && !self.views.is_listing(Kind::Pod) {
            self.index_newly_read_labels();
        }
        if self.devices_are_stale && ![Kind::Pod, Kind::ResourceSlice].iter().any(|it| self.views.is_listing(*it)) {
            self.devices_are_stale = false;
            self.lend_devices(Affected::All);
        }
    }

    fn give_up(&mut self, kind: Kind, denied: Option<Text>) {
        if self.views.give_up(kind, denied) {
            self.remove_all(kind, self.keys(kind));
        }
    }

    fn index_newly_read_labels(&mut self) {
        let keys = std::mem::take(&mut self.newly_read);
        let lacks = |pod: &Pod, key: &Text| keys.contains(key) && pod.scheduling_identity().labels.get(key).is_none();
        let is_behind = |pod: &&Arc<Pod>| pod.identity.labels.iter().any(|(key, _)| lacks(pod, key));
        let mut pods = Vec::from_iter(self.pods.iter().map(|pod| &pod.0).filter(is_behind).cloned());
        pods.sort_by(|a, b| a.key.cmp(&b.key));
        pods.into_iter().for_each(|pod| self.put_pod(self.preemption.as_reported(&pod)));
    }

    fn keys(&self, kind: Kind) -> HashSet<ObjectKey> {
        let mut keys: HashSet<ObjectKey> = match kind {
            Kind::Node => self.by_name.keys().map(|name| ObjectKey::global(name.as_str())).collect(),
            Kind::Pod => self.pods.iter().map(|pod| pod.0.key.clone()).collect(),
            _ => self.objects.keys(kind).cloned().collect(),
        };
        keys.extend(self.unreadable.keys().filter(|(of, _)| *of == kind).map(|(_, key)| key.clone()));
        keys
    }

    fn remove_all(&mut self, kind: Kind, keys: HashSet<ObjectKey>) {
        // In order, because the order in which slots are freed shapes later plans, and runs must replay.
        keys.into_iter().collect::<BTreeSet<_>>().iter().for_each(|key| self.remove(kind, key));
    }

    fn put(&mut self, kind: Kind, key: ObjectKey, object: Object) {
        let listed = self.views.note_object(kind, &key);
        self.forget_unreadable(kind, &key);
        match object {
            // A list is believed even when it goes back, as it does after etcd is restored.
            Object::Node(node) if !listed && self.has_newer(&node) => {}
            Object::StorageNode(record) if !listed && self.has_newer_record(&record) => {}
            Object::Node(node) => self.put_node(*node),
            Object::Pod(pod) => self.put_pod(self.scheduler.configure(*pod)),
            Object::Unreadable(problem) => {
                // A Node's last good version stays, or its machine would look as if it had never joined.
                if kind != Kind::Node {
                    self.remove(kind, &key);
                }
                self.unreadable.insert((kind, key), problem);
            }
            other => {
                if let Object::DaemonSet(set) = &other {
                    self.newly_read.extend(self.read_labels.note(&set.needs));
                }
                self.replace_object(kind, &key, Some(other));
            }
        }
    }

    fn replace_object(&mut self, kind: Kind, key: &ObjectKey, mut new: Option<Object>) {
        let old = self.objects.remove(kind, key);
        new.iter_mut().for_each(|object| self.devices.intern(object));
        new.into_iter().for_each(|object| self.objects.insert(kind, key.clone(), object));
        if kind == Kind::Namespace && self.objects.get(kind, key).is_none() {
            self.devices.forget_namespace(&key.name);
        } else if kind.is_of_devices() {
            match self.devices.follow(kind, key, old.as_ref(), &self.objects) {
                Affected::All => self.devices_are_stale = true,
                nodes => self.lend_devices(nodes),
            }
            let claim = self.objects.device_claim(key).filter(|_| kind == Kind::ResourceClaim && old.is_none());
            if let Some(pod) = claim.and_then(|claim| self.pod(&claim.made_for.as_ref()?.0.key)) {
                self.put_pod(self.preemption.as_reported(pod));
            }
        }
    }

    fn remove(&mut self, kind: Kind, key: &ObjectKey) {
        self.forget_unreadable(kind, key);
        match kind {
            Kind::Node => self.remove_node(&NodeName::new(key.name.clone())),
            Kind::Pod => self.remove_pod(key),
            _ => self.replace_object(kind, key, None),
        }
    }

    fn forget_unreadable(&mut self, kind: Kind, key: &ObjectKey) {
        if !self.unreadable.is_empty() {
            self.unreadable.remove(&(kind, key.clone()));
        }
    }

    fn has_newer(&self, node: &Node) -> bool {
        self.host_named(&node.name).is_some_and(|held| held.node.revision > node.revision)
    }

    /// Takes in a Node that a write returned, ahead of the watch. It never brings back one that has gone.
    pub(crate) fn refresh_node(&mut self, node: Node) {
        if self.find(&node.reference()).is_some() && !self.has_newer(&node) {
            self.put_node(node);
        }
    }

    fn has_newer_record(&self, record: &StorageNode) -> bool {
        self.objects.find_storage_node(&record.reference).is_some_and(|held| held.revision > record.revision)
    }

    /// As [`Self::refresh_node`].
    pub(crate) fn refresh_storage_node(&mut self, record: Box<StorageNode>) {
        if self.objects.find_storage_node(&record.reference).is_some() && !self.has_newer_record(&record) {
            self.replace_object(Kind::StorageNode, &record.reference.key.clone(), Some(Object::StorageNode(record)));
        }
    }

    fn put_node(&mut self, node: Node) {
        if self.host_named(&node.name).is_some_and(|held| held.node.machine != node.machine) {
            self.remove_node(&node.name);
        }
        let in_removal = node.annotations.get(marks::REMOVAL_RECORD).is_some()
            || node.has_taint(marks::LEAVING_TAINT)
            || node.has_taint(marks::TERMINATING_TAINT);
        if marks::STANDBY_NOTES.iter().any(|key| node.annotations.get(key).is_some()) {
            self.noted.insert(node.name.clone());
        } else {
            self.noted.remove(&node.name);
        }
        if in_removal {
            self.marked.insert(node.name.clone());
        } else {
            self.marked.remove(&node.name);
        }
        self.declares_features |= node.features.is_some();
        let name = self.devices.has_pools().then(|| node.name.clone());
        match self.by_name.get(&node.name).and_then(|slot| self.hosts[slot.0].as_mut()) {
            Some(host) => host.replace_node(node),
            None => self.add_node(node),
        }
        self.lend_devices(Affected::Nodes(name.into_iter().collect()));
    }

    fn add_node(&mut self, node: Node) {
        let slot = self.vacant.pop().unwrap_or_else(|| self.new_slot());
        self.by_name.insert(node.name.clone(), slot);
        if let Some(machine) = &node.machine {
            self.by_machine.entry(machine.clone()).or_default().push(slot);
        }
        let pods = self.homeless.remove(&node.name).unwrap_or_default();
        let mut host = Host::new(node);
        pods.into_iter().for_each(|pod| host.add(pod));
        self.insert_host(slot, host);
    }

    fn remove_node(&mut self, name: &NodeName) {
        let Some(slot) = self.by_name.remove(name) else { return };
        let Some(host) = self.take_host(slot) else { return };
        self.vacant.push(slot);
        self.marked.remove(name);
        self.noted.remove(name);
        if let Some(machine) = &host.node.machine
            && let Some(slots) = self.by_machine.get_mut(machine)
        {
            slots.retain(|held| *held != slot);
            if slots.is_empty() {
                self.by_machine.remove(machine);
            }
        }
        if !host.pods.is_empty() {
            self.homeless.insert(name.clone(), host.pods);
        }
    }

    /// Makes a pod that no watch has shown ready for plans, as the watch would.
    pub(crate) fn admit(&mut self, mut pod: Pod) -> Pod {
        self.intern(&mut pod);
        self.catch_up();
        pod
    }

    /// Gives a pod that a list has shown the rules that the watch would give it.
    pub(crate) fn admit_listed(&mut self, pod: Pod) -> Pod {
        let mut pod = self.scheduler.configure(pod);
        self.resolve_claims(&mut pod);
        pod
    }

    fn resolve_claims(&mut self, pod: &mut Pod) {
        if let Some(needs) = self.devices.resolve(pod, &self.objects) {
            pod.needs = needs.into();
        }
    }

    fn intern(&mut self, pod: &mut Pod) {
        self.resolve_claims(pod);
        self.devices_are_stale |= self.devices.note_resources(&pod.needs);
        self.pools.0.intern(&mut pod.identity);
        self.pools.1.intern(&mut pod.needs);
        self.pools.2.intern(&mut pod.policy);
        self.newly_read.extend(self.read_labels.note(&pod.needs));
        self.pools.0.intern(pod.read_identity.insert(self.read_labels.of(&pod.identity)));
    }

    fn put_pod(&mut self, mut pod: Pod) {
        self.intern(&mut pod);
        let disbelieved = self.preemption.discount(&mut pod);
        // Most events are about parts of the status that the model does not hold.
        if self.pod(&pod.key).is_some_and(|held| **held == pod) {
            return;
        }
        self.remove_pod(&pod.key);
        let pod = Arc::new(pod);
        self.pods.insert(Keyed(pod.clone()));
        disbelieved.into_iter().for_each(|node| self.preemption.disbelieve(&pod, node));
        self.preemption.add(&pod, self.is_expendable(&pod));
        self.replicas.count(&pod, 1);
        if self.is_expendable(&pod) {
            return;
        }
        match pod.node().map(|node| (node, self.by_name.get(node))) {
            None => drop(self.waiting.insert(pod.key.clone(), pod)),
            Some((_, Some(&slot))) => self.occupy(slot, pod),
            Some((node, None)) => self.homeless.entry(node.clone()).or_default().push(pod),
        }
    }

    /// Holds a nominated pod as unschedulable, for as long as its status names the same node.
    pub(crate) fn disbelieve_nomination(&mut self, key: &ObjectKey) {
        let Some(pod) = self.pod(key).cloned() else { return };
        if let Placement::Nominated(node) = &pod.placement {
            self.preemption.disbelieve(&pod, node.clone());
            self.put_pod(Pod::clone(&pod));
        }
    }

    fn remove_pod(&mut self, key: &ObjectKey) {
        let Some(Keyed(pod)) = self.pods.take(key) else { return };
        self.preemption.remove(&pod, self.is_expendable(&pod));
        self.replicas.count(&pod, -1);
        let Some(node) = pod.node() else { return drop(self.waiting.remove(key)) };
        if let Some(&slot) = self.by_name.get(node) {
            self.vacate(slot, &pod);
        } else if let Some(pods) = self.homeless.get_mut(node) {
            pods.retain(|held| !Arc::ptr_eq(held, &pod));
            if pods.is_empty() {
                self.homeless.remove(node);
            }
        }
    }

    pub(super) fn forget_stale_mounts(&mut self) {
        if std::mem::take(&mut self.mounts_are_stale) {
            self.hosts.iter_mut().flatten().for_each(|host| drop(host.mounts.take()));
        }
    }

    /// Makes a change by which the pod comes to the host or leaves it, and spares counting all its mounts again.
    pub(super) fn keeping_mounts(&mut self, slot: Slot, pod: &Pod, sign: i32, change: impl FnOnce(&mut Self)) {
        let mounts = self.hosts[slot.0].as_mut().and_then(|host| host.mounts.take());
        change(self);
        if let Some((host, mut mounts)) = self.hosts[slot.0].as_mut().zip(mounts) {
            mounts.count(&self.objects, pod, sign);
            host.mounts = mounts.into();
        }
    }

    pub(super) fn new_slot(&mut self) -> Slot {
        self.hosts.push(None);
        Slot(self.hosts.len() - 1)
    }

    pub(super) fn insert_host(&mut self, slot: Slot, host: Host) {
        host.pods.iter().for_each(|pod| self.index.count(pod, slot, 1));
        self.hosts[slot.0] = Some(host);
    }

    pub(super) fn take_host(&mut self, slot: Slot) -> Option<Host> {
        let host = self.hosts[slot.0].take()?;
        host.pods.iter().for_each(|pod| self.index.count(pod, slot, -1));
        Some(host)
    }

    pub(super) fn occupy(&mut self, slot: Slot, pod: Arc<Pod>) {
        if let Some(host) = &mut self.hosts[slot.0] {
            self.index.count(&pod, slot, 1);
            host.add(pod);
        }
    }

    pub(super) fn vacate(&mut self, slot: Slot, pod: &Arc<Pod>) {
        if self.hosts[slot.0].as_mut().is_some_and(|host| host.remove(pod)) {
            self.index.count(pod, slot, -1);
        }
    }
}

impl Cluster {
    /// What people have asked for, if that can be seen now. No ConfigMap is one with nothing in it.
    pub(crate) fn controls(&self) -> Option<Arc<Controls>> {
        let is_garbled = self.unreadable().any(|(kind, ..)| kind == Kind::Control);
        let is_seen = self.views.is_current(Kind::Control) && !is_garbled;
        is_seen.then(|| self.objects.controls().cloned().unwrap_or_default())
    }

    /// An index of the placed pods that these selectors can be tried on. Only the rules of a pod that no watch has shown
    /// can read labels that the lasting one leaves out.
    pub(crate) fn index_for<'s>(&self, mut selectors: impl Iterator<Item = &'s Selector>) -> Cow<'_, PodIndex> {
        if self.newly_read.is_empty() && selectors.all(|selector| self.read_labels.cover(selector)) {
            return Cow::Borrowed(&self.index);
        }
        let mut index = PodIndex::default();
        for (slot, host) in self.hosts() {
            host.pods.iter().for_each(|pod| index.count_as(&pod.identity, pod, slot, 1));
        }
        Cow::Owned(index)
    }

    /// The class that the pod has, or would have once a watch showed it.
    pub(crate) fn class_of(&self, pod: &Pod) -> PodClass {
        pod.class_as(&pod.read_identity.clone().unwrap_or_else(|| self.read_labels.of(&pod.identity)))
    }

    /// The class of a pod that was taken from the cluster earlier. It changes when a rule begins to read a label.
    pub(crate) fn class_now(&self, pod: &Pod) -> PodClass {
        pod.class_as(&self.read_labels.of(&pod.identity))
    }

    /// How many keys of labels rules have read. While that stays the same, so does every class.
    pub(crate) fn labels_read(&self) -> usize {
        self.read_labels.count() - self.newly_read.len()
    }

    /// The host's mounts, counted at most once for as long as nothing changes them.
    pub(crate) fn mounts<'h>(&self, host: &'h Host) -> Cow<'h, Mounts> {
        let count = || Mounts::on(host, self);
        if self.mounts_are_stale { Cow::Owned(count()) } else { Cow::Borrowed(host.mounts.get_or_init(count)) }
    }

    /// Whether the pod's priority is too low to count.
    pub fn is_expendable(&self, pod: &Pod) -> bool {
        pod.policy.priority.is_some_and(|priority| priority < self.expendable_cutoff)
    }

    /// Every host.
    pub fn hosts(&self) -> impl Iterator<Item = (Slot, &Host)> {
        self.hosts.iter().enumerate().filter_map(|(at, host)| Some((Slot(at), host.as_ref()?)))
    }

    /// The host in a slot, unless a what-if has hidden it.
    pub fn host(&self, slot: Slot) -> Option<&Host> {
        self.hosts.get(slot.0)?.as_ref()
    }

    pub(super) fn slot_of(&self, name: &NodeName) -> Option<Slot> {
        self.by_name.get(name).copied()
    }

    /// The host whose Node has this name.
    pub fn host_named(&self, name: &NodeName) -> Option<&Host> {
        self.host(*self.by_name.get(name)?)
    }

    /// What a host's CSINode says, or will say.
    pub fn attach_limits<'a>(&'a self, host: &'a Host) -> Option<&'a AttachLimits> {
        host.planned_limits.as_deref().or_else(|| self.objects.attach_limits(&host.node.name))
    }

    /// The host whose Node has this name and this UID.
    pub fn find(&self, node: &NodeRef) -> Option<(Slot, &Host)> {
        let slot = *self.by_name.get(&node.name)?;
        self.host(slot).filter(|host| host.node.uid == node.uid).map(|host| (slot, host))
    }

    /// The Nodes that claim to be this machine. More than one is doubt.
    pub fn nodes_of(&self, machine: &MachineId) -> impl Iterator<Item = &Node> + use<'_> {
        self.by_machine.get(machine).into_iter().flatten().filter_map(|slot| Some(&self.host(*slot)?.node))
    }

    /// Whether any Node claims to be this machine, even one that a what-if has hidden.
    pub fn has_node_of(&self, machine: &MachineId) -> bool {
        self.by_machine.contains_key(machine)
    }

    /// The Nodes that carry a removal record or a hard taint of a removal, whoever wrote it.
    pub fn marked_nodes(&self) -> impl Iterator<Item = &Node> {
        self.marked.iter().filter_map(|name| Some(&self.host_named(name)?.node))
    }

    pub(crate) fn noted_nodes(&self) -> impl Iterator<Item = &Node> {
        self.noted.iter().filter_map(|name| Some(&self.host_named(name)?.node))
    }

    /// One pod.
    pub fn pod(&self, key: &ObjectKey) -> Option<&Arc<Pod>> {
        self.pods.get(key).map(|pod| &pod.0)
    }

    /// Every pod, in no order.
    pub(crate) fn pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.pods.iter().map(|pod| &pod.0)
    }

    /// The pods that have no node and are not expendable.
    pub fn waiting(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.waiting.values()
    }

    /// Every object that is neither a node nor a pod.
    pub fn objects(&self) -> &Objects {
        &self.objects
    }

    /// The objects that could not be decoded.
    pub fn unreadable(&self) -> impl Iterator<Item = (Kind, &ObjectKey, &Unreadable)> {
        self.unreadable.iter().map(|((kind, key), problem)| (*kind, key, problem))
    }
}
