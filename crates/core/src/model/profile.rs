//! The scheduler's configuration, as far as it changes where pods may go and where they tend to.

use super::{Needs, NodeTerm, OwnerKind, Pod, Resources, Selector, Spread, Text, Toleration};

const DEFAULT_SCHEDULER: &str = "default-scheduler";
/// The labels that a controller gives each of its pods apart, and that its selector so cannot have.
const PER_POD_LABELS: [&str; 3] =
    ["statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index", "controller-revision-hash"];

/// Which nodes the scheduler favours by their resources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scoring {
    /// The emptiest.
    #[default]
    LeastAllocated,
    /// The fullest.
    MostAllocated,
}

impl Scoring {
    /// How well a node scores that would have these shares of its CPU and its memory left. The score for being evenly
    /// used is in it, with which each strategy comes to the worse of the two shares.
    pub(crate) fn of(self, cpu_left: f64, memory_left: f64) -> f64 {
        match self {
            Self::LeastAllocated => cpu_left.min(memory_left),
            Self::MostAllocated => 1.0 - cpu_left.max(memory_left),
        }
    }
}

/// A filter that a profile can turn off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the variants are the names of the scheduler's plugins")]
pub enum Filter {
    TaintToleration,
    NodeAffinity,
    NodePorts,
    InterPodAffinity,
    PodTopologySpread,
    NodeDeclaredFeatures,
}

impl Filter {
    /// Each, with its plugin's name.
    pub const ALL: [(&str, Self); 6] = [
        ("TaintToleration", Self::TaintToleration),
        ("NodeAffinity", Self::NodeAffinity),
        ("NodePorts", Self::NodePorts),
        ("InterPodAffinity", Self::InterPodAffinity),
        ("PodTopologySpread", Self::PodTopologySpread),
        ("NodeDeclaredFeatures", Self::NodeDeclaredFeatures),
    ];
}

/// One profile of a KubeSchedulerConfiguration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SchedulerProfile {
    /// The `schedulerName` of its pods.
    pub name: Text,
    /// The filters that are off.
    pub disabled: Vec<Filter>,
    /// `addedAffinity`: one of these terms must match too.
    pub added_affinity: Option<Vec<NodeTerm>>,
    /// The extended resources that are not checked, by name.
    pub ignored_resources: Vec<Text>,
    /// The same, by the part of the name before the slash.
    pub ignored_groups: Vec<Text>,
    /// The hard ones of `defaultConstraints`, with no selector.
    pub default_spread: Vec<Spread>,
    /// Its `scoringStrategy`.
    pub scoring: Scoring,
}

/// The profiles of `--scheduler-config-file`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SchedulerConfig(pub Vec<SchedulerProfile>);

impl SchedulerConfig {
    /// Like upstream, it takes a lone profile for that of every pod.
    fn profile(&self, name: &str) -> Option<&SchedulerProfile> {
        let name = if name.is_empty() { DEFAULT_SCHEDULER } else { name };
        self.0.iter().find(|profile| profile.name == name || self.0.len() == 1)
    }

    pub(crate) fn scoring(&self) -> Scoring {
        self.profile(DEFAULT_SCHEDULER).map(|profile| profile.scoring).unwrap_or_default()
    }

    /// The pod with the rules that its profile really holds it to.
    pub(crate) fn configure(&self, mut pod: Pod) -> Pod {
        if let Some(profile) = self.profile(&pod.policy.scheduler) {
            pod.needs = profile.needs_of(&pod).into();
        }
        pod
    }
}

impl SchedulerProfile {
    fn needs_of(&self, pod: &Pod) -> Needs {
        let mut needs = Needs::clone(&pod.needs);
        if let Some(added) = &self.added_affinity {
            let own = needs.node_affinity.take().unwrap_or_else(|| vec![NodeTerm::default()]);
            let both = |a: &NodeTerm, b: &NodeTerm| NodeTerm {
                labels: Selector([&a.labels.0[..], &b.labels.0].concat()),
                name: [&a.name[..], &b.name].concat(),
            };
            needs.node_affinity = Some(own.iter().flat_map(|a| added.iter().map(move |b| both(a, b))).collect());
        }
        if !needs.states_spread && has_default_spread(pod) {
            let labels = pod.identity.labels.iter().filter(|(key, _)| !PER_POD_LABELS.contains(&key.as_str()));
            let selector = Selector::of(labels.map(|(key, value)| (key.clone(), value.clone())));
            needs
                .spread
                .extend(self.default_spread.iter().map(|rule| Spread { selector: selector.clone(), ..rule.clone() }));
        }
        self.ignore_resources(&mut needs.requests);
        for filter in &self.disabled {
            match filter {
                Filter::TaintToleration => needs.tolerations = vec![Toleration::default()],
                Filter::NodeAffinity => (needs.node_selector, needs.node_affinity) = Default::default(),
                Filter::NodePorts => needs.host_ports.clear(),
                Filter::InterPodAffinity => (needs.affinity, needs.anti_affinity) = Default::default(),
                Filter::PodTopologySpread => needs.spread.clear(),
                Filter::NodeDeclaredFeatures => needs.features.clear(),
            }
        }
        needs
    }

    fn ignore_resources(&self, requests: &mut Resources) {
        let is_ignored = |name: &&str| {
            self.ignored_resources.iter().any(|it| it == name)
                || self.ignored_groups.iter().any(|it| name.split('/').next() == Some(it))
        };
        for name in Vec::from_iter(requests.devices().filter(is_ignored).map(Text::from)) {
            requests.set(&name, 0);
        }
    }
}

/// Whether its controller is of a kind whose selector the default constraints go by.
pub(crate) fn has_default_spread(pod: &Pod) -> bool {
    use OwnerKind::{ReplicaSet, ReplicationController, StatefulSet};
    matches!(pod.policy.owner.as_ref().map(|owner| owner.kind), Some(ReplicaSet | ReplicationController | StatefulSet))
}
