//! Inter-pod affinity, and anti-affinity in both directions.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::Misfit;
use crate::model::{Cluster, Labels, Node, Pod, PodIdentity, PodTerm, Slot, Text};

/// Pods counted by the value that their node has for one topology key. A domain with none is absent.
#[derive(Clone, Default)]
struct Domains(HashMap<Text, i32>);

impl Domains {
    fn count(&mut self, key: &str, node: &Node, by: i32) {
        let Some(value) = node.labels.get(key) else { return };
        let count = self.0.entry_ref(value).or_default();
        *count += by;
        if *count == 0 {
            self.0.remove(value);
        }
    }

    fn include(&self, key: &str, node: &Node) -> bool {
        !self.0.is_empty() && node.labels.get(key).is_some_and(|value| self.0.contains_key(value))
    }
}

/// Where the pods are that one pod seeks, shuns, or is shunned by.
pub(super) struct Neighbours {
    /// For each affinity term: the pods that match all the terms, as the scheduler counts them.
    sought: Vec<Domains>,
    /// For each anti-affinity term: the pods that match it.
    shunned: Vec<Domains>,
    /// By topology key: the pods whose own anti-affinity matches this one.
    repelling: BTreeMap<Text, Domains>,
    /// The pod matches its own affinity, so it may be the first of its kind anywhere.
    seeks_itself: bool,
}

impl Neighbours {
    pub fn count(cluster: &Cluster, pod: &Pod) -> Self {
        let needs = &pod.needs;
        let mut neighbours = Self {
            sought: vec![Domains::default(); needs.affinity.len()],
            shunned: vec![Domains::default(); needs.anti_affinity.len()],
            repelling: BTreeMap::new(),
            seeks_itself: is_sought(cluster, pod, &pod.identity),
        };
        let add = |domains: &mut Domains, term: &PodTerm, slot: Slot, pods: i32| {
            cluster.host(slot).inspect(|host| domains.count(&term.topology_key, &host.node, pods));
        };
        for (term, domains) in needs.affinity.iter().zip(&mut neighbours.sought) {
            let sought = cluster.index.selected(&term.selector).filter(|(other, _)| is_sought(cluster, pod, other));
            sought.flat_map(|(_, places)| places).for_each(|(slot, count)| add(domains, term, *slot, count.all));
        }
        for (term, domains) in needs.anti_affinity.iter().zip(&mut neighbours.shunned) {
            let shunned =
                cluster.index.selected(&term.selector).filter(|(other, _)| in_own_scope(cluster, term, other));
            shunned.flat_map(|(_, places)| places).for_each(|(slot, count)| add(domains, term, *slot, count.all));
        }
        for (term, places) in cluster.index.repelling(&pod.identity.labels) {
            if in_scope(cluster, term, &pod.identity) {
                let domains = neighbours.repelling.entry(term.topology_key.clone()).or_default();
                places.iter().for_each(|(slot, count)| add(domains, term, *slot, count.all));
            }
        }
        neighbours
    }

    pub fn count_pod(&mut self, cluster: &Cluster, pod: &Pod, other: &Pod, node: &Node, sign: i32) {
        if is_sought(cluster, pod, &other.identity) {
            let terms = pod.needs.affinity.iter().zip(&mut self.sought);
            terms.for_each(|(term, domains)| domains.count(&term.topology_key, node, sign));
        }
        for (term, domains) in pod.needs.anti_affinity.iter().zip(&mut self.shunned) {
            if own_term_matches(cluster, term, &other.identity) {
                domains.count(&term.topology_key, node, sign);
            }
        }
        for term in other.needs.anti_affinity.iter().filter(|term| matches(cluster, term, &pod.identity)) {
            self.repelling.entry(term.topology_key.clone()).or_default().count(&term.topology_key, node, sign);
        }
    }

    pub fn check_repulsion(&self, pod: &Pod, node: &Node) -> Result<(), Misfit> {
        let mut own = pod.needs.anti_affinity.iter().map(|term| &term.topology_key).zip(&self.shunned);
        if let Some((key, _)) = own.find(|(key, domains)| domains.include(key, node)) {
            return Err(Misfit::AntiAffinity(key.clone()));
        }
        match self.repelling.iter().find(|(key, domains)| domains.include(key, node)) {
            Some((key, _)) => Err(Misfit::Repelled(key.clone())),
            None => Ok(()),
        }
    }

    pub fn check_attraction(&self, pod: &Pod, node: &Node) -> Result<(), Misfit> {
        let keys = || pod.needs.affinity.iter().map(|term| &term.topology_key);
        if let Some(key) = keys().find(|key| node.labels.get(key).is_none()) {
            return Err(Misfit::NoTopologyLabel(key.clone()));
        }
        let is_first = || self.seeks_itself && self.sought.iter().all(|domains| domains.0.is_empty());
        match keys().zip(&self.sought).find(|(key, domains)| !domains.include(key, node)) {
            Some((key, _)) if !is_first() => Err(Misfit::Affinity(key.clone())),
            _ => Ok(()),
        }
    }
}

fn is_sought(cluster: &Cluster, pod: &Pod, other: &PodIdentity) -> bool {
    pod.needs.affinity.iter().all(|term| own_term_matches(cluster, term, other))
}

fn own_term_matches(cluster: &Cluster, term: &PodTerm, other: &PodIdentity) -> bool {
    term.selector.matches(&other.labels) && in_own_scope(cluster, term, other)
}

/// The scope of a term of the pod being judged. Kubernetes 1.34 also tries its namespace selector on no labels at all,
/// so one that has only `NotIn` and `DoesNotExist` takes in every namespace.
fn in_own_scope(cluster: &Cluster, term: &PodTerm, other: &PodIdentity) -> bool {
    term.namespace_selector.as_ref().is_some_and(|selector| selector.matches(&Labels::default()))
        || in_scope(cluster, term, other)
}

fn matches(cluster: &Cluster, term: &PodTerm, other: &PodIdentity) -> bool {
    term.selector.matches(&other.labels) && in_scope(cluster, term, other)
}

fn in_scope(cluster: &Cluster, term: &PodTerm, other: &PodIdentity) -> bool {
    term.namespaces.contains(&other.namespace)
        || term.namespace_selector.as_ref().is_some_and(|selector| {
            selector.matches(cluster.objects().namespace(&other.namespace).unwrap_or(&Labels::default()))
        })
}
