//! What preemption bears on: the room that expendable pods take, and the pods that room is being made for.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;

use super::{NodeName, ObjectKey, Placement, Pod, PodUid, Resources};

#[derive(Clone, Debug, Default)]
pub(crate) struct Preemption {
    expendable: HashMap<NodeName, Resources>,
    nominated: BTreeMap<ObjectKey, Arc<Pod>>,
    /// Nominations that are no longer believed, though the pod's status still has them.
    disbelieved: HashMap<ObjectKey, (PodUid, NodeName)>,
}

impl Preemption {
    /// What the expendable pods on the node request. Only a pod that may preempt them can have it.
    pub fn expendable_on(&self, node: &NodeName) -> Option<&Resources> {
        self.expendable.get(node)
    }

    pub fn nominated(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.nominated.values()
    }

    pub(super) fn add(&mut self, pod: &Arc<Pod>, is_expendable: bool) {
        match &pod.placement {
            Placement::Bound(node) if is_expendable => {
                self.expendable.entry(node.clone()).or_default().add(&pod.needs.requests);
            }
            Placement::Nominated(_) if !is_expendable => drop(self.nominated.insert(pod.key.clone(), pod.clone())),
            _ => {}
        }
    }

    pub(super) fn remove(&mut self, pod: &Pod, is_expendable: bool) {
        match &pod.placement {
            Placement::Bound(node) if is_expendable => {
                let Some(taken) = self.expendable.get_mut(node) else { return };
                taken.subtract(&pod.needs.requests);
                if *taken == Resources::default() {
                    self.expendable.remove(node);
                }
            }
            Placement::Nominated(_) => drop(self.nominated.remove(&pod.key)),
            _ => drop(self.disbelieved.remove(&pod.key)),
        }
    }

    /// Notes that the pod, which the model now holds as unschedulable, has a nomination for this node.
    pub(super) fn disbelieve(&mut self, pod: &Pod, node: NodeName) {
        self.disbelieved.insert(pod.key.clone(), (pod.uid.clone(), node));
    }

    /// The pod with the nomination that its status has, believed or not.
    pub(super) fn as_reported(&self, pod: &Pod) -> Pod {
        let nomination = self.disbelieved.get(&pod.key).map(|(_, node)| Placement::Nominated(node.clone()));
        Pod { placement: nomination.unwrap_or_else(|| pod.placement.clone()), ..pod.clone() }
    }

    /// Takes a nomination that is not believed off a new version of its pod, and returns its node.
    pub(super) fn discount(&self, pod: &mut Pod) -> Option<NodeName> {
        let Placement::Nominated(nominated) = &pod.placement else { return None };
        let (_, node) = self.disbelieved.get(&pod.key).filter(|(uid, node)| *uid == pod.uid && node == nominated)?;
        pod.placement = Placement::Unschedulable;
        Some(node.clone())
    }
}
