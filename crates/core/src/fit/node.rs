//! The filters that look at one node alone: cordon, taints, node affinity, resources, host ports and disks.

use super::Misfit;
use crate::model::{
    Cluster, Host, HostPort, InlineDisk, Labels, Needs, Node, Selector, Taint, TaintEffect, Text, marks,
};

/// Whether the node is of a kind that the pod accepts, whatever runs on it.
pub(crate) fn suits(needs: &Needs, node: &Node) -> Result<(), Misfit> {
    if node.cordoned && !needs.tolerates(&Taint::new(marks::UNSCHEDULABLE_TAINT, "", TaintEffect::NoSchedule)) {
        return Err(Misfit::Cordoned);
    }
    if let Some(taint) = needs.repelled_by(node) {
        return Err(Misfit::Taint(taint.key.clone()));
    }
    is_selected(needs, node)
}

pub(super) fn is_selected(needs: &Needs, node: &Node) -> Result<(), Misfit> {
    if needs.selects(node) {
        return Ok(());
    }
    let terms = needs.node_affinity.iter().flatten().map(|term| &term.labels);
    let key = [&needs.node_selector].into_iter().chain(terms).find_map(|it| failing_key(it, &node.labels));
    Err(Misfit::NodeAffinity(key.unwrap_or_else(|| Text::const_new("metadata.name"))))
}

/// The first label on which the selector fails.
pub(super) fn failing_key(selector: &Selector, labels: &Labels) -> Option<Text> {
    selector.0.iter().find(|requirement| !requirement.matches(labels)).map(|requirement| requirement.key.clone())
}

/// A planned node of a group that has never had one is taken to be new enough.
pub(super) fn has_features(needs: &Needs, host: &Host, cluster: &Cluster) -> Result<(), Misfit> {
    let is_known = host.node.features.is_some() || (cluster.declares_features && host.planned_limits.is_none());
    let is_missing = |wanted: &&Text| is_known && !host.node.features.iter().flatten().any(|it| it == *wanted);
    needs.features.iter().find(is_missing).map_or(Ok(()), |feature| Err(Misfit::NodeFeature(feature.clone())))
}

/// Whether the pods on the host leave what this one needs.
pub(super) fn has_room(needs: &Needs, host: &Host) -> Result<(), Misfit> {
    if let Some(resource) = host.free.shortage(&needs.requests) {
        return Err(Misfit::Resource(resource.into()));
    }
    let taken = |port: &&HostPort| host.pods.iter().flat_map(|pod| &pod.needs.host_ports).any(|held| clash(port, held));
    if let Some(port) = needs.host_ports.iter().find(taken) {
        return Err(Misfit::HostPort(port.port));
    }
    let in_use = |disk: &InlineDisk| {
        let mut held = host.pods.iter().flat_map(|pod| &pod.needs.disks);
        held.any(|held| held.id == disk.id && !(held.shareable && disk.shareable))
    };
    if needs.disks.iter().any(in_use) { Err(Misfit::DiskInUse) } else { Ok(()) }
}

/// Expendable pods take no room in the model, but they do for a pod that may not preempt them.
pub(super) fn has_room_without_preempting(needs: &Needs, host: &Host, cluster: &Cluster) -> Result<(), Misfit> {
    let taken = needs.never_preempts.then(|| cluster.preemption.expendable_on(&host.node.name));
    let Some(taken) = taken.flatten() else { return Ok(()) };
    let mut free = host.free.clone();
    free.subtract(taken);
    free.shortage(&needs.requests).map_or(Ok(()), |resource| Err(Misfit::Resource(resource.into())))
}

fn clash(a: &HostPort, b: &HostPort) -> bool {
    a.port == b.port
        && a.protocol == b.protocol
        && (a.address.is_none() || b.address.is_none() || a.address == b.address)
}
