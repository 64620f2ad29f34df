//! With no ledger, the launch of a replacement that is called off is noted on the old Node, for the next one to use.
//!
//! A kubelet can write such a note, so it can only make a replacement do without a launch of its own.

use hashbrown::{HashMap, HashSet};

use super::Context;
use crate::model::{Group, Launch, LaunchId, Node, NodeUid, Purpose, ReplacementStage};
use crate::outbox::RetriedRequest;
use crate::protocol::{ClusterRequest, NodeEdit};
use crate::store::{note, record};

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    /// The launches whose note has been read. Each is taken in once.
    read: HashSet<LaunchId>,
    erasures: HashMap<NodeUid, RetriedRequest>,
}

impl Notes {
    /// Takes in the notes that are new to this process.
    pub fn read(&mut self, cx: &mut Context) {
        for node in cx.cluster.noted_nodes() {
            let Some(group) = cx.fleet.group_of(node).cloned().and_then(|id| cx.fleet.groups.get_mut(&id)) else {
                continue;
            };
            let launch = note::read(node, group).filter(|launch| !cx.capacity.has_made(&launch.id));
            if let Some(launch) = launch.filter(|launch| self.read.insert(launch.id.clone())) {
                group.launches.adopt(launch);
            }
        }
    }

    /// Clears the notes whose launch has been used, so that no later process takes it in again.
    pub fn erase_spent(&mut self, cx: &mut Context) {
        let mut earlier = std::mem::take(&mut self.erasures);
        for node in cx.cluster.noted_nodes() {
            let Some(group) = cx.fleet.group_of(node).and_then(|id| cx.fleet.groups.get(id)) else { continue };
            let is_being_removed = node.machine.as_ref().is_some_and(|machine| cx.underway.has(machine));
            if is_being_removed || group.current().is_none() || is_needed(node, group, cx) {
                continue;
            }
            let mut retried = earlier.remove(&node.uid).unwrap_or_default();
            if retried.is_due(cx.out) {
                let edit = NodeEdit { annotate: note::KEYS.map(|key| (key, None)).into(), ..NodeEdit::default() };
                retried
                    .send(cx.out, ClusterRequest::UpdateNode { node: node.reference(), revision: node.revision, edit });
                retried.failed(cx.out);
            }
            self.erasures.insert(node.uid.clone(), retried);
        }
    }

    /// Whether a note is having its first try at being cleared.
    pub fn are_being_erased(&self, out: &crate::outbox::Outbox) -> bool {
        self.erasures.values().any(|retried| retried.is_out(out) && retried.failures() <= 1)
    }
}

/// Whether the note is all that would tell a successor of its launch.
fn is_needed(node: &Node, group: &Group, cx: &Context) -> bool {
    let Some(noted) = note::read(node, group) else { return false };
    let is_unrecorded = |launch: &Launch| match &launch.purpose {
        Purpose::Replacing(id) => cx.fleet.replacements.get(id).is_some_and(|it| {
            let old = it.old_machine().and_then(|old| cx.cluster.find(old.node.as_ref()?));
            it.stage == ReplacementStage::Undoing
                || old.is_none_or(|(_, host)| record::launch_on(&host.node).is_none_or(|it| it.id != launch.id))
        }),
        purpose => purpose.is_held(),
    };
    group.launches.iter().any(|launch| launch.id == noted.id && is_unrecorded(launch))
}
