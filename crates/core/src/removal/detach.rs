//! The wait for a drained node's volumes to detach. It is judged until the delete, since a watch may show one late.

use std::sync::Arc;
use std::time::Duration;

use super::Context;
use super::case::Case;
use crate::model::{Cluster, Node, ObjectKey, Pod, Text, Timestamp};
use crate::notice::Notice;

/// How long volumes get to detach. Their pods have stopped, so going on after that risks a slow reattach and no data.
const PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone, Debug, Default)]
pub(super) struct Detachment {
    /// The pods that go down with the node, and keep their volumes to the last.
    residents: Vec<Arc<Pod>>,
    /// When the wait is given up, unless it has been.
    deadline: Option<Timestamp>,
}

impl Detachment {
    pub fn new(residents: Vec<Arc<Pod>>, now: Timestamp) -> Self {
        Self { residents, deadline: Some(now + PATIENCE) }
    }

    /// The volume that the removal must still wait for.
    pub fn awaited(&mut self, case: &Case, cx: &mut Context) -> Option<Text> {
        let deadline = self.deadline?;
        // A dead kubelet unmounts nothing.
        let node = case.node(cx.cluster).filter(|node| node.conditions.ready)?;
        let volume = attached_volume(node, &self.residents, cx.cluster)?;
        if !cx.out.reached(deadline) {
            return Some(volume);
        }
        self.deadline = None;
        cx.out.tell(Notice::VolumeStillAttached { node: node.reference(), volume });
        None
    }
}

/// A volume that is still attached and that no remaining pod accounts for.
fn attached_volume(node: &Node, residents: &[Arc<Pod>], cluster: &Cluster) -> Option<Text> {
    let objects = cluster.objects();
    let claims = residents
        .iter()
        .flat_map(|pod| pod.claims.iter().map(|name| ObjectKey::new(pod.key.namespace.clone(), name.clone())));
    let in_use: Vec<&Text> = claims.filter_map(|key| objects.claim(&key)?.volume.as_ref()).collect();
    let mut attached = objects.attachments(&node.name).filter_map(|attachment| attachment.volume.as_ref());
    let by_attachment = attached.find(|volume| !in_use.contains(volume));

    let handles = || in_use.iter().filter_map(|name| objects.volume(name)?.attachable.as_ref());
    let is_in_use =
        |name: &Text| name.rsplit_once('^').is_some_and(|(_, handle)| handles().any(|held| held.handle == handle));
    // The Node's status is all there is to go by when the role hides attachments.
    by_attachment.or_else(|| node.attached_volumes.iter().find(|name| !is_in_use(name))).cloned()
}
