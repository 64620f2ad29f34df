//! What a pod asks of a node: the input of the scheduler's filters, and its wish to run apart from its own kind.

use super::{Attachable, Node, NodeTerm, PodClaim, Resources, Selector, Shared, Taint, TaintEffect, Text};

/// Everything that decides where a pod can run, but for its labels and claims.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Needs {
    /// Effective requests, with `pods` at 1: containers, init containers, sidecars, overhead, pod-level resources
    /// and resizes in progress, summed as the scheduler sums them.
    pub requests: Resources,
    /// `spec.nodeSelector`.
    pub node_selector: Selector,
    /// Required node affinity: one term must match. `None` allows every node.
    pub node_affinity: Option<Vec<NodeTerm>>,
    /// Its tolerations.
    pub tolerations: Vec<Toleration>,
    /// Host ports of its containers and sidecars.
    pub host_ports: Vec<HostPort>,
    /// Required inter-pod affinity.
    pub affinity: Vec<Shared<PodTerm>>,
    /// Required inter-pod anti-affinity.
    pub anti_affinity: Vec<Shared<PodTerm>>,
    /// `DoNotSchedule` spread constraints.
    pub spread: Vec<Spread>,
    /// Its spread constraints, hard or soft, and its preferred anti-affinity, as far as they are about its own kind.
    pub apart: Vec<Shared<PodTerm>>,
    /// Disks that its spec names directly, without a claim.
    pub disks: Vec<InlineDisk>,
    /// `spec.resourceClaims`.
    pub device_claims: Vec<PodClaim>,
    /// The features that its node must declare.
    pub features: Vec<Text>,
    /// It has a spread constraint, hard or soft, so the scheduler's default ones are not for it.
    pub states_spread: bool,
    /// `preemptionPolicy` is `Never`, so the room that expendable pods take is not for it.
    pub never_preempts: bool,
    /// A rule that it depends on and that Ebbtide does not model.
    pub unmodelled: Option<Unmodelled>,
}

impl Needs {
    /// Whether it spreads over domains that hold many nodes, such as zones.
    pub(crate) fn spreads_beyond_hosts(&self) -> bool {
        self.spread.iter().any(|rule| rule.topology_key != super::marks::HOSTNAME_LABEL)
    }

    /// Every selector by which it refers to other pods.
    pub(crate) fn pod_selectors(&self) -> impl Iterator<Item = &Selector> {
        let terms = self.affinity.iter().chain(&self.anti_affinity).chain(&self.apart);
        terms.map(|term| &term.selector).chain(self.spread.iter().map(|rule| &rule.selector))
    }

    /// Whether the node passes its node selector and its node affinity.
    pub(crate) fn selects(&self, node: &Node) -> bool {
        let matches = |term: &NodeTerm| term.matches(node.name.as_str(), &node.labels);
        self.node_selector.matches(&node.labels)
            && self.node_affinity.as_ref().is_none_or(|terms| terms.iter().any(matches))
    }

    /// The first of the node's hard taints that it does not tolerate.
    pub(crate) fn repelled_by<'n>(&self, node: &'n Node) -> Option<&'n Taint> {
        untolerated(&node.taints, &self.tolerations)
    }

    /// Whether any of its tolerations covers this taint.
    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.covers(taint))
    }
}

/// The first of the hard taints that no toleration covers.
pub(crate) fn untolerated<'t>(taints: &'t [Taint], tolerations: &[Toleration]) -> Option<&'t Taint> {
    taints.iter().find(|taint| taint.is_hard() && !tolerations.iter().any(|toleration| toleration.covers(taint)))
}

/// A scheduling rule that Ebbtide does not model, and so does not guess at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unmodelled {
    /// A field of a claim or a device, or a function of a selector, that is not known here. Or a search that is too long.
    DeviceRule,
    /// A selector that fails on some device, which keeps the scheduler from placing the pod anywhere.
    FailingSelector,
    /// A pod group's topology, claims or parent.
    GroupRule,
    /// A toleration or selector operator from a later Kubernetes.
    UnknownOperator,
    /// Claims, volumes, devices, pod groups or namespace labels, which the role does not let us read.
    HiddenObjects,
}

/// A toleration.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Toleration {
    /// The taint's key. `None` covers every key.
    pub key: Option<Text>,
    /// The taint's value. `None` is the operator `Exists`.
    pub value: Option<Text>,
    /// The taint's effect. `None` covers every effect.
    pub effect: Option<TaintEffect>,
}

impl Toleration {
    fn covers(&self, taint: &Taint) -> bool {
        self.key.as_ref().is_none_or(|key| *key == taint.key)
            && self.value.as_ref().is_none_or(|value| *value == taint.value)
            && self.effect.is_none_or(|effect| effect == taint.effect)
    }
}

/// A port on the node itself.
#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct HostPort {
    /// Its number, above zero.
    pub port: u16,
    /// `TCP`, `UDP` or `SCTP`.
    pub protocol: Text,
    /// The address that it binds. `None` is every address: empty or `0.0.0.0`.
    pub address: Option<Text>,
}

/// An affinity or anti-affinity term.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PodTerm {
    /// The pods that it is about. A null selector is [`Selector::nothing`].
    pub selector: Selector,
    /// Namespaces by name. When the term has neither list nor selector, this holds the pod's own.
    pub namespaces: Vec<Text>,
    /// Further namespaces, by their labels.
    pub namespace_selector: Option<Selector>,
    /// The node label whose values are the domains.
    pub topology_key: Text,
}

/// A hard topology spread constraint.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spread {
    /// The pods that are counted, with `matchLabelKeys` merged in. A null selector is [`Selector::nothing`].
    pub selector: Selector,
    /// The node label whose values are the domains.
    pub topology_key: Text,
    /// The largest difference allowed between a domain and the emptiest.
    pub max_skew: u32,
    /// With fewer domains than this, the emptiest counts as zero. Defaults to 1.
    pub min_domains: u32,
    /// `nodeAffinityPolicy` is `Honor`, its default.
    pub honours_node_affinity: bool,
    /// `nodeTaintsPolicy` is `Honor`.
    pub honours_taints: bool,
}

/// A disk that a pod names directly: GCE PD, EBS, Azure disk, iSCSI or RBD.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineDisk {
    /// Its kind and id. An RBD image has one entry for each monitor.
    pub id: Text,
    /// Whether it may share a node with another use of the same disk that says so too: a read-only mount, never EBS.
    pub shareable: bool,
    /// What it counts as against attach limits, if its kind has moved to a CSI driver.
    pub attachable: Option<Attachable>,
}
