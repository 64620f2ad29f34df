//! Where pods are, looked up by what the scheduler's rules ask about them. Each event keeps it current.

use std::borrow::Cow;
use std::hash::Hash;
use std::ops::AddAssign;

use hashbrown::hash_map::Entry;
use hashbrown::{HashMap, HashSet};

use super::selector_index::{Buckets, SelectorIndex};
use super::{Needs, ObjectKey, Objects, Pod, PodIdentity, PodTerm, Selector, Shared, Slot, Text};

/// How many alike pods one host has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Count {
    pub all: i32,
    /// Those not terminating, which are the ones that topology spread counts.
    pub live: i32,
}

impl Count {
    /// One pod that comes with `sign` 1, or goes with -1.
    pub fn of(pod: &Pod, sign: i32) -> Self {
        Self { all: sign, live: if pod.is_terminating() { 0 } else { sign } }
    }
}

impl AddAssign for Count {
    fn add_assign(&mut self, by: Self) {
        *self = Self { all: self.all + by.all, live: self.live + by.live };
    }
}

pub(crate) type Whereabouts = HashMap<Slot, Count>;

enum Presence {
    Began,
    Lasts,
    Ended,
}

fn count<T: Eq + Hash>(
    all: &mut HashMap<Shared<T>, Whereabouts>,
    thing: &Shared<T>,
    slot: Slot,
    by: Count,
) -> Presence {
    let Some(places) = all.get_mut(thing) else {
        all.insert(thing.clone(), [(slot, by)].into());
        return Presence::Began;
    };
    match places.entry(slot) {
        Entry::Occupied(held) if held.get().all + by.all == 0 => drop(held.remove()),
        entry => *entry.or_default() += by,
    }
    if !places.is_empty() {
        return Presence::Lasts;
    }
    all.remove(thing);
    Presence::Ended
}

/// The keys of the pod labels that some scheduling rule has read. Pods that differ only in others are alike.
#[derive(Clone, Debug, Default)]
pub(super) struct ReadLabels(HashSet<Text>);

impl ReadLabels {
    /// Returns the keys that no rule had read before.
    pub fn note(&mut self, needs: &Needs) -> Vec<Text> {
        let keys = needs.pod_selectors().flat_map(|selector| &selector.0).map(|requirement| &requirement.key);
        keys.filter(|key| !self.0.contains(*key) && self.0.insert((*key).clone())).cloned().collect()
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn cover(&self, selector: &Selector) -> bool {
        selector.0.iter().all(|requirement| self.0.contains(&requirement.key))
    }

    pub fn of(&self, identity: &Shared<PodIdentity>) -> Shared<PodIdentity> {
        let read = || identity.labels.iter().filter(|(key, _)| self.0.contains(*key));
        if read().count() == identity.labels.iter().count() {
            return identity.clone();
        }
        let labels = read().map(|(key, value)| (key.clone(), value.clone())).collect();
        PodIdentity { namespace: identity.namespace.clone(), labels }.into()
    }
}

/// The placed pods by identity, by anti-affinity term and by claim. Its iteration order is arbitrary: only sum over it.
#[derive(Clone, Debug, Default)]
pub(crate) struct PodIndex {
    identities: HashMap<Shared<PodIdentity>, Whereabouts>,
    by_label: Buckets<Shared<PodIdentity>>,
    anti_terms: HashMap<Shared<PodTerm>, Whereabouts>,
    /// Each of those terms is in one of these two: by the labels of the pods that it shuns, or of their namespaces.
    by_selector: SelectorIndex<Shared<PodTerm>>,
    by_namespace_selector: SelectorIndex<Shared<PodTerm>>,
    claim_users: HashMap<ObjectKey, i32>,
    /// How many of them state a rule that is not modelled.
    pub unmodelled: i32,
    /// How many of them have device claims or a pod group, and so rules that other objects state.
    pub dependent: i32,
}

impl PodIndex {
    /// Counts a pod onto a host with `sign` 1, and off it with -1.
    pub(super) fn count(&mut self, pod: &Pod, slot: Slot, sign: i32) {
        self.count_as(pod.scheduling_identity(), pod, slot, sign);
    }

    pub(super) fn count_as(&mut self, identity: &Shared<PodIdentity>, pod: &Pod, slot: Slot, sign: i32) {
        let by = Count::of(pod, sign);
        let buckets = |index: &Self| Vec::from_iter(index.by_label.of(&identity.namespace, &identity.labels));
        match count(&mut self.identities, identity, slot, by) {
            Presence::Began => self.by_label.add(identity, &buckets(self)),
            Presence::Lasts => {}
            Presence::Ended => self.by_label.remove(identity, &buckets(self)),
        }
        for term in &pod.needs.anti_affinity {
            match count(&mut self.anti_terms, term, slot, by) {
                Presence::Began => self.file(term),
                Presence::Lasts => {}
                Presence::Ended => {
                    self.by_selector.remove(term);
                    self.by_namespace_selector.remove(term);
                }
            }
        }
        self.unmodelled += sign * i32::from(pod.needs.unmodelled.is_some());
        self.dependent += sign * i32::from(!pod.needs.device_claims.is_empty() || pod.policy.group.is_some());
        for claim in &pod.claims {
            let key = ObjectKey::new(pod.key.namespace.clone(), claim.clone());
            let users = self.claim_users.entry(key.clone()).or_default();
            *users += sign;
            if *users == 0 {
                self.claim_users.remove(&key);
            }
        }
    }

    fn file(&mut self, term: &Shared<PodTerm>) {
        let is_narrower = |namespaces: &&Selector| {
            term.namespaces.is_empty()
                && namespaces.required_keys().next().is_some()
                && self.by_namespace_selector.crowding(namespaces, None)
                    < self.by_selector.crowding(&term.selector, None)
        };
        match term.namespace_selector.as_ref().filter(is_narrower) {
            Some(namespaces) => self.by_namespace_selector.insert(term.clone(), namespaces, None),
            None => self.by_selector.insert(term.clone(), &term.selector, term.only_namespaces()),
        }
    }

    /// The identities in these namespaces, or else in any, whose labels the selector matches.
    pub fn selected<'a>(
        &'a self,
        selector: &'a Selector,
        namespaces: Option<Cow<'a, [Text]>>,
    ) -> impl Iterator<Item = (&'a PodIdentity, &'a Whereabouts)> {
        let candidates = self.by_label.find(self.by_label.emptiest_cover(selector, namespaces.as_deref()));
        let is_in_scope = move |it: &PodIdentity| namespaces.as_ref().is_none_or(|all| all.contains(&it.namespace));
        let matches = candidates.filter(move |it| is_in_scope(it) && selector.matches(&it.labels));
        matches.filter_map(|identity| Some((&**identity, self.identities.get(identity)?)))
    }

    /// The anti-affinity terms of placed pods that may match this one.
    pub fn repelling<'a>(
        &'a self,
        pod: &'a PodIdentity,
        objects: &'a Objects,
    ) -> impl Iterator<Item = (&'a PodTerm, &'a Whereabouts)> {
        let PodIdentity { namespace, labels } = pod;
        let for_namespace =
            objects.namespace(namespace).map(|labels| self.by_namespace_selector.candidates(namespace, labels));
        let terms = self.by_selector.candidates(namespace, labels).chain(for_namespace.into_iter().flatten());
        terms.filter_map(|term| Some((&**term, self.anti_terms.get(term)?)))
    }

    /// On how many hosts a pod has this anti-affinity term.
    pub fn spread_of(&self, term: &Shared<PodTerm>) -> usize {
        self.anti_terms.get(term).map_or(0, Whereabouts::len)
    }

    /// Whether a placed pod mounts the claim.
    pub fn is_mounted(&self, claim: &ObjectKey) -> bool {
        self.claim_users.contains_key(claim)
    }
}
