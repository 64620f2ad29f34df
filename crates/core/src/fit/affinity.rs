//! Inter-pod affinity, and anti-affinity in both directions.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;

use super::Misfit;
use crate::model::{
    Chart, Cluster, Domain, Labels, Pod, PodIdentity, PodTerm, Scope, Site, Text, TopologyIndex, Whereabouts,
};

/// Pods counted by the domain of their node, for one topology key. A domain with none is absent.
struct Domains {
    chart: Arc<Chart>,
    pods: HashMap<Domain, i32>,
}

impl Domains {
    fn new(cluster: &Cluster, topology_index: &TopologyIndex, term: &PodTerm) -> Self {
        Self { chart: topology_index.chart(Scope::everywhere(&term.topology_key), cluster), pods: HashMap::new() }
    }

    fn count_all(&mut self, places: &Whereabouts) {
        self.pods.reserve(places.len());
        for (spot, count) in places.iter().filter_map(|(slot, count)| Some((self.chart.at(*slot)?, count))) {
            *self.pods.entry(spot.domain).or_default() += count.all;
        }
    }

    fn count(&mut self, site: Site, by: i32) {
        let Some(spot) = self.chart.locate(site) else { return };
        let count = self.pods.entry(spot.domain.clone()).or_default();
        *count += by;
        if *count == 0 {
            self.pods.remove(&spot.domain);
        }
    }

    fn include(&self, site: Site) -> bool {
        !self.pods.is_empty() && self.chart.locate(site).is_some_and(|spot| self.pods.contains_key(&spot.domain))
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
    pub fn count(cluster: &Cluster, topology_index: &TopologyIndex, pod: &Pod) -> Self {
        let matching = |term: &PodTerm, is_meant: &dyn Fn(&PodIdentity) -> bool| {
            let mut domains = Domains::new(cluster, topology_index, term);
            let meant = cluster.index.selected(&term.selector).filter(|(other, _)| is_meant(other));
            meant.for_each(|(_, places)| domains.count_all(places));
            domains
        };
        let (affinity, anti_affinity) = (pod.needs.affinity.iter(), pod.needs.anti_affinity.iter());
        let mut neighbours = Self {
            sought: affinity.map(|term| matching(term, &|other| is_sought(cluster, pod, other))).collect(),
            shunned: anti_affinity.map(|term| matching(term, &|other| in_own_scope(cluster, term, other))).collect(),
            repelling: BTreeMap::new(),
            seeks_itself: is_sought(cluster, pod, &pod.identity),
        };
        for (term, places) in cluster.index.repelling(&pod.identity.labels) {
            if in_scope(cluster, term, &pod.identity) {
                neighbours.repelling_over(cluster, topology_index, term).count_all(places);
            }
        }
        neighbours
    }

    fn repelling_over(&mut self, cluster: &Cluster, topology_index: &TopologyIndex, term: &PodTerm) -> &mut Domains {
        self.repelling.entry(term.topology_key.clone()).or_insert_with(|| Domains::new(cluster, topology_index, term))
    }

    pub fn count_pod(
        &mut self,
        cluster: &Cluster,
        topology_index: &TopologyIndex,
        pod: &Pod,
        other: &Pod,
        site: Site,
        sign: i32,
    ) {
        if is_sought(cluster, pod, &other.identity) {
            self.sought.iter_mut().for_each(|domains| domains.count(site, sign));
        }
        for (term, domains) in pod.needs.anti_affinity.iter().zip(&mut self.shunned) {
            if own_term_matches(cluster, term, &other.identity) {
                domains.count(site, sign);
            }
        }
        for term in other.needs.anti_affinity.iter().filter(|term| matches(cluster, term, &pod.identity)) {
            self.repelling_over(cluster, topology_index, term).count(site, sign);
        }
    }

    pub fn check_repulsion(&self, pod: &Pod, site: Site) -> Result<(), Misfit> {
        let mut own = pod.needs.anti_affinity.iter().map(|term| &term.topology_key).zip(&self.shunned);
        if let Some((key, _)) = own.find(|(_, domains)| domains.include(site)) {
            return Err(Misfit::AntiAffinity(key.clone()));
        }
        match self.repelling.iter().find(|(_, domains)| domains.include(site)) {
            Some((key, _)) => Err(Misfit::Repelled(key.clone())),
            None => Ok(()),
        }
    }

    pub fn check_attraction(&self, pod: &Pod, site: Site) -> Result<(), Misfit> {
        let terms = || pod.needs.affinity.iter().map(|term| &term.topology_key).zip(&self.sought);
        if let Some((key, _)) = terms().find(|(_, domains)| domains.chart.locate(site).is_none()) {
            return Err(Misfit::NoTopologyLabel(key.clone()));
        }
        let is_first = || self.seeks_itself && self.sought.iter().all(|domains| domains.pods.is_empty());
        match terms().find(|(_, domains)| !domains.include(site)) {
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
