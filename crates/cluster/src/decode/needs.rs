//! A pod's spec, reduced to the input of the scheduler's filters.

use ebbtide_core::model::{
    HostPort, Labels, Needs, PodClaim, PodIdentity, PodTerm, Requirement, Selector, Shared, Spread, TaintEffect, Test,
    Text, Toleration, Unmodelled,
};

use super::amounts::Amounts;
use super::migration::Source;
use super::pod::PodStatus;
use super::requests::{self, Container, Requirements};
use super::selector::{self, LabelSelector, NodeSelector};
use super::{mirror, present};

/// The declared features that the scheduler infers a need for from a pod's spec.
pub(super) const POD_FEATURES: [&str; 2] = ["RestartAllContainersOnContainerExits", "UserNamespacesHostNetworkSupport"];

mirror! {
    pub(super) struct PodSpec {
        pub node_name: Text,
        pub scheduler_name: Text,
        pub restart_policy: Text,
        pub priority: Option<i32>,
        pub termination_grace_period_seconds: Option<i64>,
        pub containers: Option<Vec<Container>>,
        pub init_containers: Option<Vec<Container>>,
        pub resources: Requirements,
        pub overhead: Amounts,
        pub volumes: Vec<Source>,
        pub host_network: bool,
        preemption_policy: Text,
        node_selector: Labels,
        affinity: Affinity,
        tolerations: Vec<WireToleration>,
        topology_spread_constraints: Vec<Constraint>,
        resource_claims: Vec<ClaimEntry>,
        host_users: Option<bool>,
        pub scheduling_group: SchedulingGroup,
    }

    struct ClaimEntry {
        name: Text,
        resource_claim_name: Option<Text>,
        resource_claim_template_name: Option<Text>,
    }

    pub(super) struct SchedulingGroup {
        pub pod_group_name: Text,
    }

    struct Affinity {
        node_affinity: Required<Option<NodeSelector>>,
        pod_affinity: Required<Vec<Term>>,
        pod_anti_affinity: AntiAffinity,
    }

    struct Required<T: Default> {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: T,
    }

    struct AntiAffinity {
        #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
        required: Vec<Term>,
        #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
        preferred: Vec<Preference>,
    }

    struct Preference {
        pod_affinity_term: Term,
    }

    struct Term {
        label_selector: Option<LabelSelector>,
        namespaces: Vec<Text>,
        namespace_selector: Option<LabelSelector>,
        topology_key: Text,
        match_label_keys: Vec<Text>,
        mismatch_label_keys: Vec<Text>,
    }

    struct Constraint {
        max_skew: u32,
        topology_key: Text,
        when_unsatisfiable: Text,
        label_selector: Option<LabelSelector>,
        min_domains: Option<u32>,
        node_affinity_policy: Text,
        node_taints_policy: Text,
        match_label_keys: Vec<Text>,
    }

    pub(super) struct WireToleration {
        key: Text,
        operator: Text,
        value: Text,
        effect: Option<TaintEffect>,
    }
}

/// Whether the API server has already done to a spec what it does when it admits a pod.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Admission {
    Template,
    Admitted,
}

impl PodSpec {
    pub fn needs(&self, status: &PodStatus, pod: &PodIdentity, stage: Admission) -> Needs {
        let terms = |terms: &[Term]| terms.iter().map(|term| Shared::new(term.parse(pod, stage))).collect();
        Needs {
            requests: requests::effective(self, status),
            node_selector: selector::exactly(&self.node_selector),
            node_affinity: self.affinity.node_affinity.required.as_ref().map(NodeSelector::terms),
            tolerations: self.tolerations.iter().filter_map(WireToleration::parse).collect(),
            host_ports: self.host_ports(),
            affinity: terms(&self.affinity.pod_affinity.required),
            anti_affinity: terms(&self.affinity.pod_anti_affinity.required),
            spread: self.hard_constraints().map(|constraint| constraint.parse(&pod.labels)).collect(),
            apart: self.apart(pod, stage),
            disks: self.volumes.iter().flat_map(Source::inline_disks).collect(),
            device_claims: self.resource_claims.iter().filter_map(ClaimEntry::parse).collect(),
            features: self.features(),
            states_spread: !self.topology_spread_constraints.is_empty(),
            never_preempts: self.preemption_policy == "Never",
            unmodelled: self.unmodelled(),
        }
    }

    fn apart(&self, pod: &PodIdentity, stage: Admission) -> Vec<Shared<PodTerm>> {
        let preferred = self.affinity.pod_anti_affinity.preferred.iter();
        let preferred = preferred.map(|preference| preference.pod_affinity_term.parse(pod, stage));
        let spread = self.topology_spread_constraints.iter().map(|constraint| {
            let Spread { selector, topology_key, .. } = constraint.parse(&pod.labels);
            PodTerm { selector, topology_key, namespaces: vec![pod.namespace.clone()], namespace_selector: None }
        });
        let is_own_kind = |term: &PodTerm| {
            let is_at_home = term.namespace_selector.is_some() || term.namespaces.contains(&pod.namespace);
            is_at_home && term.selector.matches(&pod.labels)
        };
        preferred.chain(spread).filter(is_own_kind).map(Shared::new).collect()
    }

    fn hard_constraints(&self) -> impl Iterator<Item = &Constraint> {
        self.topology_spread_constraints.iter().filter(|constraint| constraint.when_unsatisfiable == "DoNotSchedule")
    }

    fn host_ports(&self) -> Vec<HostPort> {
        let sidecars = self.init_containers.iter().flatten().filter(|container| container.is_sidecar());
        let ports = sidecars.chain(self.containers.iter().flatten()).flat_map(|container| &container.ports);
        ports
            .filter_map(|port| {
                let number =
                    if self.host_network && port.host_port == 0 { port.container_port } else { port.host_port };
                (number > 0).then(|| HostPort {
                    port: number,
                    protocol: present(port.protocol.clone()).unwrap_or_else(|| "TCP".into()),
                    address: present(port.host_ip.clone()).filter(|address| address != "0.0.0.0"),
                })
            })
            .collect()
    }

    fn features(&self) -> Vec<Text> {
        let mut containers = self.containers.iter().chain(&self.init_containers).flatten();
        let needed = [containers.any(Container::restarts_all), self.host_network && self.host_users == Some(false)];
        POD_FEATURES.into_iter().zip(needed).filter(|(_, is_needed)| *is_needed).map(|(name, _)| name.into()).collect()
    }

    fn unmodelled(&self) -> Option<Unmodelled> {
        if self.resource_claims.iter().any(|entry| entry.parse().is_none()) {
            return Some(Unmodelled::DeviceRule);
        }
        let terms = self.affinity.pod_affinity.required.iter().chain(&self.affinity.pod_anti_affinity.required);
        let selectors = terms
            .flat_map(|term| [&term.label_selector, &term.namespace_selector])
            .chain(self.hard_constraints().map(|constraint| &constraint.label_selector));
        let unknown = selectors.flatten().any(LabelSelector::has_unknown_operator)
            || self.affinity.node_affinity.required.as_ref().is_some_and(NodeSelector::has_unknown_operator)
            || self.tolerations.iter().any(|toleration| toleration.parse().is_none());
        unknown.then_some(Unmodelled::UnknownOperator)
    }
}

impl ClaimEntry {
    fn parse(&self) -> Option<PodClaim> {
        let own = |template| PodClaim::Own { entry: self.name.clone(), template, spec: None };
        self.resource_claim_name.clone().map(PodClaim::Named).or(self.resource_claim_template_name.clone().map(own))
    }
}

impl WireToleration {
    pub fn parse(&self) -> Option<Toleration> {
        let value = match self.operator.as_str() {
            "" | "Equal" => Some(self.value.clone()),
            "Exists" => None,
            _ => return None,
        };
        Some(Toleration { key: present(self.key.clone()), value, effect: self.effect })
    }
}

impl Term {
    fn parse(&self, pod: &PodIdentity, stage: Admission) -> PodTerm {
        let mut selector = selector::or_nothing(self.label_selector.as_ref());
        // The API server merges these keys once, at admission; the scheduler never looks at them.
        if stage == Admission::Template {
            merge_keys(&mut selector, &self.match_label_keys, &pod.labels, Test::In);
            merge_keys(&mut selector, &self.mismatch_label_keys, &pod.labels, Test::NotIn);
        }
        let own_namespace_only = self.namespaces.is_empty() && self.namespace_selector.is_none();
        PodTerm {
            selector,
            namespaces: if own_namespace_only { vec![pod.namespace.clone()] } else { self.namespaces.clone() },
            namespace_selector: self.namespace_selector.as_ref().map(|selector| selector::or_nothing(Some(selector))),
            topology_key: self.topology_key.clone(),
        }
    }
}

impl Constraint {
    fn parse(&self, labels: &Labels) -> Spread {
        let mut selector = selector::or_nothing(self.label_selector.as_ref());
        merge_keys(&mut selector, &self.match_label_keys, labels, Test::In);
        Spread {
            selector,
            topology_key: self.topology_key.clone(),
            max_skew: self.max_skew,
            min_domains: self.min_domains.unwrap_or(1),
            honours_node_affinity: self.node_affinity_policy != "Ignore",
            honours_taints: self.node_taints_policy == "Honor",
        }
    }
}

fn merge_keys(selector: &mut Selector, keys: &[Text], labels: &Labels, test: fn(Vec<Text>) -> Test) {
    for key in keys {
        let Some(value) = labels.get(key) else { continue };
        let requirement = Requirement { key: key.clone(), test: test(vec![value.clone()]) };
        if !selector.0.contains(&requirement) {
            selector.0.push(requirement);
        }
    }
}
