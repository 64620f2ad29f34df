//! Where the scheduler could put the pod that is made in an evicted one's place.

use crate::model::{Cluster, Labels, Learned, Node, ObjectKey, Pod, Selector, Taint, TaintEffect, Text, marks};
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

/// Whether the pod, or a volume that outlives it, asks for what only its node has, so that no replacement would suit it.
pub(crate) fn is_tied(pod: &Pod, cluster: &Cluster, learned: Option<&Learned>) -> bool {
    let may_be = !pod.claims.is_empty() || pod.needs.node_affinity.is_some() || !pod.needs.node_selector.0.is_empty();
    let Some(host) = pod.node().filter(|_| may_be).and_then(|name| cluster.host_named(name)) else { return false };
    let node = &host.node;
    let suits_it_alone = |suits: &dyn Fn(&Node) -> bool, labels: Labels| {
        suits(node)
            && !suits(&Node { labels, ..Node::default() })
            && !cluster.hosts().any(|(_, other)| other.node.name != node.name && suits(&other.node))
    };
    let objects = cluster.objects();
    let claims =
        pod.claims.iter().filter_map(|it| objects.claim(&ObjectKey::new(pod.key.namespace.clone(), it.clone())));
    let volumes = claims.filter(|claim| !claim.is_ephemeral).filter_map(|it| objects.volume(it.volume.as_ref()?));
    let mut affinities = volumes.filter_map(|volume| volume.node_affinity.as_deref());
    let reaches = |terms: &[Selector], node: &Node| terms.iter().any(|term| term.matches(&node.labels));
    suits_it_alone(&|node| pod.needs.selects(node), inherited_labels(node, learned))
        || affinities.any(|terms| suits_it_alone(&|node| reaches(terms, node), location_labels(node)))
}

/// The labels that the node's replacement will have.
fn inherited_labels(node: &Node, learned: Option<&Learned>) -> Labels {
    let hostname = node.labels.get(marks::HOSTNAME_LABEL);
    let is_own = |key: &Text, value: &Text| {
        let next = learned.and_then(|it| it.template.labels.get(key));
        value == node.name.as_str() || Some(value) == hostname || next.is_some_and(|it| marks::is_per_node(it))
    };
    let is_stray =
        |key: &Text| learned.is_some_and(|it| it.stray_labels.contains(key) || it.template.labels.get(key).is_none());
    let kept =
        node.labels.iter().filter(|(key, value)| is_own(key, value) || !is_stray(key) || is_location(node, key, value));
    kept.map(|(key, value)| (key.clone(), if is_own(key, value) { Text::default() } else { value.clone() })).collect()
}

/// The labels by which a volume can select a node without being on it.
fn location_labels(node: &Node) -> Labels {
    let kept = node.labels.iter().filter(|(key, value)| is_location(node, key, value));
    kept.map(|(key, value)| (key.clone(), value.clone())).collect()
}

fn is_location(node: &Node, key: &str, value: &Text) -> bool {
    let is_place = |word| matches!(word, "zone" | "region" | "location");
    key.split(['-', '.', '/', '_']).any(is_place) || node.labels.get(marks::ZONE_LABEL) == Some(value)
}
