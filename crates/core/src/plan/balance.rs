//! Which groups are alike enough to be kept level.

use super::devices::gpu_count;
use super::market::Offering;
use super::prices::is_spot;
use super::template::Origin;
use crate::model::{Host, Resources, Template, Text, marks};
use crate::settings::Similarity;

/// How far a machine's memory may be below the nominal amount.
const NOMINAL_MEMORY_RATIO: f64 = 0.1;

/// Labels that differ between groups which are otherwise the same: upstream's, and those of Gardener's fork.
const IGNORED_LABELS: [&str; 16] = [
    marks::HOSTNAME_LABEL,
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
    "topology.k8s.aws/zone-id",
    "node.gardener.cloud/machine-name",
    "worker.gardener.cloud/pool",
    "worker.garden.sapcloud.io/group",
    "worker.gardener.cloud/kubernetes-version",
];

/// A new node of a group, and how that is known.
#[derive(Clone, Copy)]
struct Sample<'a> {
    host: &'a Host,
    origin: &'a Origin,
    declared: Option<&'a Template>,
}

/// Upstream's test, on a new node of each group.
pub(super) fn are_similar(a: &Offering, b: &Offering, rules: &Similarity) -> bool {
    let Some((a, b)) = Sample::of(a).zip(Sample::of(b)) else { return false };
    let (ours, theirs) = (&a.host.node.labels, &b.host.node.labels);
    if !rules.only_labels.is_empty() {
        return rules.only_labels.iter().all(|key| ours.get(key).is_some_and(|value| theirs.get(key) == Some(value)));
    }
    a.is_sized_like(b, rules)
        && is_spot(ours) == is_spot(theirs)
        && !a.has_label_against(b, rules)
        && !b.has_label_against(a, rules)
}

pub(super) fn are_sized_alike(a: &Offering, b: &Offering, rules: &Similarity) -> bool {
    Sample::of(a).zip(Sample::of(b)).is_some_and(|(a, b)| a.is_sized_like(b, rules))
}

impl<'a> Sample<'a> {
    fn of(offering: &'a Offering) -> Option<Self> {
        let host = &offering.blueprint.as_ref()?.0;
        Some(Self { host, origin: offering.origin, declared: offering.declared })
    }

    fn is_measured(self) -> bool {
        matches!(self.origin, Origin::Measured { .. })
    }

    /// A measured size is never compared with a nominal one as if they were of one kind.
    fn is_sized_like(self, other: Self, rules: &Similarity) -> bool {
        let (ours, theirs) = (&self.host.node, &other.host.node);
        let same_machine = |a, b| within(a, b, |name| if name == "memory" { rules.memory_ratio } else { 0.0 });
        if self.is_measured() == other.is_measured() {
            same_machine(&ours.capacity, &theirs.capacity)
                && ours.published_accelerators == theirs.published_accelerators
                && within(&ours.allocatable, &theirs.allocatable, |_| rules.allocatable_ratio)
                && within(&self.host.free, &other.host.free, |_| rules.free_ratio)
        } else if let Some((a, b)) = self.declared.zip(other.declared) {
            same_machine(&a.capacity, &b.capacity) && gpu_count(&a.allocatable) == gpu_count(&b.allocatable)
        } else {
            let (a, b) = (&ours.capacity, &theirs.capacity);
            a.cpu_millis == b.cpu_millis
                && is_close(a.memory_bytes, b.memory_bytes, NOMINAL_MEMORY_RATIO.max(rules.memory_ratio))
                && gpu_count(&ours.allocatable) == gpu_count(&theirs.allocatable)
        }
    }

    /// Whether one of its labels shows that the other group is of another kind.
    fn has_label_against(self, other: Self, rules: &Similarity) -> bool {
        self.host.node.labels.iter().any(|(key, value)| {
            let theirs = other.host.node.labels.get(key);
            if theirs == Some(value)
                || is_ignored(key, rules)
                || theirs.into_iter().chain([value]).any(|it| marks::is_per_node(it))
            {
                return false;
            }
            let is_declared = self.declared.map(|declared| declared.labels.get(key).is_some());
            match (self.origin, is_declared) {
                (_, Some(true)) => true,
                // A provider does not know of the labels that kubelets and agents add.
                (Origin::Declared, _) => false,
                _ if !other.is_measured() => false,
                (_, None) => true,
                // Two values, each seen on one node and neither declared, are most likely those nodes' own.
                (Origin::Measured { shared }, Some(false)) => theirs.is_none() || shared.contains(key),
            }
        })
    }
}

/// Beta copies are left out since only some templates have them, and each CSI driver has a label for the zone.
fn is_ignored(key: &Text, rules: &Similarity) -> bool {
    IGNORED_LABELS.contains(&key.as_str())
        || rules.ignored_labels.contains(key)
        || key.starts_with("beta.kubernetes.io/")
        || (key.starts_with("topology.") && key.ends_with("/zone"))
}

fn within(a: &Resources, b: &Resources, ratio: impl Fn(&str) -> f64) -> bool {
    a.iter().chain(b.iter()).all(|(name, _)| is_close(a.get(name), b.get(name), ratio(name)))
}

fn is_close(a: i64, b: i64, ratio: f64) -> bool {
    a.abs_diff(b) as f64 <= a.max(b) as f64 * ratio
}
