//! Which removals depend on a watch that is behind. What a pod's placement depends on is `fit`'s to say.

use crate::model::{Cluster, Fleet, Kind, Node, OwnerKind, Pod, Role};

/// A kind that must be current before this node is removed, and is not.
pub(super) fn missing_for(node: &Node, cluster: &Cluster, fleet: &Fleet) -> Option<Kind> {
    if fleet.requests.are_in_doubt {
        return Some(Kind::Control);
    }
    let host = cluster.views.has_overdue().then(|| cluster.host_named(&node.name)).flatten()?;
    if let Some(kind) = Kind::RESERVATIONS.into_iter().find(|it| node.conditions.ready && cluster.views.is_overdue(*it))
    {
        return Some(kind);
    }
    // A dead node's pods have stopped serving, whatever their budgets and controllers say.
    let is_evicted = |pod: &Pod| node.conditions.ready && pod.policy.role == Role::Workload && !pod.is_terminating();
    let evicted = host.pods.iter().filter(|pod| is_evicted(pod));
    let attachments = |pod: &Pod| (!pod.claims.is_empty()).then_some(Kind::VolumeAttachment);
    let mut kinds =
        evicted.flat_map(|pod| [Some(Kind::PodDisruptionBudget), controller_kind(pod), attachments(pod)]).flatten();
    kinds.find(|kind| cluster.views.is_overdue(*kind))
}

fn controller_kind(pod: &Pod) -> Option<Kind> {
    match pod.policy.owner.as_ref()?.kind {
        OwnerKind::ReplicationController => Some(Kind::ReplicationController),
        OwnerKind::ReplicaSet => Some(Kind::ReplicaSet),
        OwnerKind::StatefulSet => Some(Kind::StatefulSet),
        OwnerKind::Job => Some(Kind::Job),
        _ => None,
    }
}
