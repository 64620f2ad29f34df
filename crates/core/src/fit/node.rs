//! The filters that look at one node alone: cordon, taints, node affinity, resources, host ports and disks.

use super::Misfit;
use crate::model::{Host, HostPort, InlineDisk, Labels, Needs, Node, Selector, Taint, TaintEffect, Text, marks};

/// Whether the node is of a kind that the pod accepts, whatever runs on it.
pub(crate) fn suits(needs: &Needs, node: &Node) -> Result<(), Misfit> {
    if node.cordoned && !needs.tolerates(&Taint::new(marks::UNSCHEDULABLE_TAINT, "", TaintEffect::NoSchedule)) {
        return Err(Misfit::Cordoned);
    }
    if let Some(taint) = needs.repelled_by(node) {
        return Err(Misfit::Taint(taint.key.clone()));
    }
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

fn clash(a: &HostPort, b: &HostPort) -> bool {
    a.port == b.port
        && a.protocol == b.protocol
        && (a.address.is_none() || b.address.is_none() || a.address == b.address)
}
