//! Which groups are alike enough to be kept level.

use crate::model::{Host, Labels, Resources, Text, marks};
use crate::settings::Similarity;

/// Labels that differ between groups which are otherwise the same.
const IGNORED_LABELS: [&str; 16] = [
    marks::HOSTNAME_LABEL,
    "topology.kubernetes.io/zone",
    "topology.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "failure-domain.beta.kubernetes.io/region",
    "beta.kubernetes.io/fluentd-ds-ready",
    "kops.k8s.io/instancegroup",
    "alpha.eksctl.io/instance-id",
    "alpha.eksctl.io/nodegroup-name",
    "eks.amazonaws.com/nodegroup",
    "k8s.amazonaws.com/eniConfig",
    "lifecycle",
    "topology.ebs.csi.aws.com/zone",
    "topology.k8s.aws/zone-id",
    "topology.gke.io/zone",
    "topology.disk.csi.azure.com/zone",
];

/// Upstream's test, on a new node of each group.
pub(super) fn are_similar(a: &Host, b: &Host, rules: &Similarity) -> bool {
    let (ours, theirs) = (&a.node, &b.node);
    if !rules.only_labels.is_empty() {
        let agree = |key: &Text| ours.labels.get(key).is_some_and(|value| theirs.labels.get(key) == Some(value));
        return rules.only_labels.iter().all(agree);
    }
    are_sized_alike(a, b, rules) && telling(&ours.labels, rules).eq(telling(&theirs.labels, rules))
}

pub(super) fn are_sized_alike(a: &Host, b: &Host, rules: &Similarity) -> bool {
    let (ours, theirs) = (&a.node, &b.node);
    within(&ours.capacity, &theirs.capacity, |name| if name == "memory" { rules.memory_ratio } else { 0.0 })
        && within(&ours.allocatable, &theirs.allocatable, |_| rules.allocatable_ratio)
        && within(&a.free, &b.free, |_| rules.free_ratio)
}

fn within(a: &Resources, b: &Resources, ratio: impl Fn(&str) -> f64) -> bool {
    a.iter().chain(b.iter()).all(|(name, _)| {
        let (a, b) = (a.get(name) as f64, b.get(name) as f64);
        (a - b).abs() <= a.max(b) * ratio(name)
    })
}

/// The labels that tell groups apart. Beta copies are left out, since only some templates have them.
fn telling<'a>(labels: &'a Labels, rules: &'a Similarity) -> impl Iterator<Item = (&'a Text, &'a Text)> {
    labels.iter().filter(|(key, _)| {
        !IGNORED_LABELS.contains(&key.as_str())
            && !rules.ignored_labels.contains(key)
            && !key.starts_with("beta.kubernetes.io/")
    })
}
