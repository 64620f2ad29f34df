//! A node together with the pods on it.

use std::sync::{Arc, OnceLock};

use super::{AttachLimits, HostDevices, Mounts, Node, Pod, Resources};

/// A host's place in the cluster's table. It is valid until the next watch event, which may give it to another node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Slot(pub(super) usize);

/// A node, real or planned, with its pods.
#[derive(Clone, Debug)]
pub struct Host {
    /// The node.
    pub node: Node,
    /// The pods that take room on it.
    pub pods: Vec<Arc<Pod>>,
    /// What is left of its allocatable resources. Negative where it is overcommitted.
    pub free: Resources,
    /// How many of its pods are terminating.
    pub(crate) terminating: u32,
    /// The attach limits of a planned node. A real node's are in its CSINode.
    pub planned_limits: Option<Arc<AttachLimits>>,
    pub(super) mounts: OnceLock<Mounts>,
    pub(super) devices: Option<Box<HostDevices>>,
}

impl Host {
    /// A host with nothing on it.
    pub fn new(node: Node) -> Self {
        Self {
            free: node.allocatable.clone(),
            node,
            pods: Vec::new(),
            terminating: 0,
            planned_limits: None,
            mounts: OnceLock::new(),
            devices: None,
        }
    }

    /// Whether plans may count on it for pods. Like upstream, they never use a cordoned node.
    pub fn is_open(&self) -> bool {
        self.node.conditions.ready && !self.node.cordoned
    }

    pub(crate) fn add(&mut self, pod: Arc<Pod>) {
        self.note_volumes(&pod);
        self.free.subtract(&pod.needs.requests);
        self.terminating += u32::from(pod.is_terminating());
        self.pods.push(pod);
    }

    /// Returns whether the pod was here.
    pub(crate) fn remove(&mut self, pod: &Arc<Pod>) -> bool {
        let Some(at) = self.pods.iter().rposition(|held| Arc::ptr_eq(held, pod)) else { return false };
        self.pods.remove(at);
        self.devices.iter_mut().for_each(|devices| devices.release(pod));
        self.note_volumes(pod);
        self.terminating -= u32::from(pod.is_terminating());
        self.free.add(&pod.needs.requests);
        true
    }

    fn note_volumes(&mut self, pod: &Pod) {
        if !pod.claims.is_empty() || !pod.needs.disks.is_empty() {
            self.mounts.take();
        }
    }

    pub(super) fn replace_node(&mut self, node: Node) {
        self.free.subtract(&self.node.allocatable);
        self.free.add(&node.allocatable);
        self.node = node;
    }
}
