//! Where the scheduler could put the pod that is made in an evicted one's place.

use crate::model::{Cluster, Node, ObjectKey, Pod, Selector, Taint, TaintEffect, Text, marks};
use crate::plan::demand::returns;
use crate::settings::DrainSettings;

/// Whether neither the taint nor the cordon of a drain keeps such a pod off a node.
pub(super) fn tolerates_drain(pod: &Pod, settings: &DrainSettings) -> bool {
    let tolerates = |key, value| pod.needs.tolerates(&Taint::new(Text::const_new(key), value, TaintEffect::NoSchedule));
    tolerates(marks::LEAVING_TAINT, "0") && (!settings.cordon || tolerates(marks::UNSCHEDULABLE_TAINT, ""))
}

/// Whether the node's labels and its other taints suit such a pod.
pub(super) fn accepts(pod: &Pod, node: &Node) -> bool {
    pod.needs.repelled_by(node).is_none() && pod.needs.selects(node)
}

/// Whether the pod, while it stops, keeps its successor off its node.
pub(super) fn is_kept_off(pod: &Pod) -> bool {
    let repels_itself = pod.needs.anti_affinity.iter().any(|term| term.selector.matches(&pod.identity.labels));
    !returns(pod) && (repels_itself || !pod.needs.host_ports.is_empty())
}

/// Whether the pod, or a volume that outlives it, asks for its node by name, so that no replacement would suit it.
pub(crate) fn is_tied(pod: &Pod, cluster: &Cluster) -> bool {
    let may_be = !pod.claims.is_empty() || pod.needs.node_affinity.is_some() || !pod.needs.node_selector.0.is_empty();
    let Some(host) = pod.node().filter(|_| may_be).and_then(|name| cluster.host_named(name)) else { return false };
    let node = &host.node;
    let hostname = node.labels.get(marks::HOSTNAME_LABEL);
    let rename = |value: &Text| match value == node.name.as_str() || Some(value) == hostname {
        true => Text::default(),
        false => value.clone(),
    };
    let labels = node.labels.iter().map(|(key, value)| (key.clone(), rename(value))).collect();
    let replacement = Node { labels, ..Node::default() };

    let objects = cluster.objects();
    let claims =
        pod.claims.iter().filter_map(|it| objects.claim(&ObjectKey::new(pod.key.namespace.clone(), it.clone())));
    let volumes = claims.filter(|claim| !claim.is_ephemeral).filter_map(|it| objects.volume(it.volume.as_ref()?));
    let reaches = |terms: &[Selector], node: &Node| terms.iter().any(|term| term.matches(&node.labels));
    let mut affinities = volumes.filter_map(|volume| volume.node_affinity.as_deref());
    (pod.needs.selects(node) && !pod.needs.selects(&replacement))
        || affinities.any(|terms| reaches(terms, node) && !reaches(terms, &replacement))
}
