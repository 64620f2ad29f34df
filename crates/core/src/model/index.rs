//! Where pods are, looked up by what the scheduler's rules ask about them. Each event keeps it current.

use std::hash::{BuildHasher, Hash};

use hashbrown::hash_map::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};

use super::{Labels, ObjectKey, Pod, PodIdentity, PodTerm, Selector, Shared, Slot};

/// How many alike pods one host has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Count {
    pub all: i32,
    /// Those not terminating, which are the ones that topology spread counts.
    pub live: i32,
}

pub(crate) type Whereabouts = HashMap<Slot, Count>;

/// Things with their whereabouts, and buckets that find them by label.
///
/// A bucket is the hash of a label. Whatever it yields is matched in full afterwards.
#[derive(Clone, Debug, Default)]
struct Directory<T> {
    whereabouts: HashMap<Shared<T>, Whereabouts>,
    buckets: HashMap<u64, HashSet<Shared<T>>>,
}

impl<T: Eq + Hash> Directory<T> {
    fn count(&mut self, thing: &Shared<T>, slot: Slot, by: Count, buckets: impl Fn() -> Vec<u64>) {
        let Some(places) = self.whereabouts.get_mut(thing) else {
            for bucket in buckets() {
                self.buckets.entry(bucket).or_default().insert(thing.clone());
            }
            self.whereabouts.insert(thing.clone(), [(slot, by)].into());
            return;
        };
        match places.entry(slot) {
            Entry::Occupied(held) if held.get().all + by.all == 0 => drop(held.remove()),
            entry => {
                let count = entry.or_default();
                *count = Count { all: count.all + by.all, live: count.live + by.live };
            }
        }
        if places.is_empty() {
            self.whereabouts.remove(thing);
            buckets().into_iter().for_each(|bucket| self.leave_bucket(bucket, thing));
        }
    }

    fn leave_bucket(&mut self, bucket: u64, thing: &Shared<T>) {
        if let Entry::Occupied(mut held) = self.buckets.entry(bucket) {
            held.get_mut().remove(thing);
            if held.get().is_empty() {
                held.remove();
            }
        }
    }

    fn size(&self, buckets: &[u64]) -> usize {
        buckets.iter().filter_map(|bucket| self.buckets.get(bucket)).map(HashSet::len).sum()
    }

    fn find(&self, buckets: impl IntoIterator<Item = u64>) -> impl Iterator<Item = (&T, &Whereabouts)> {
        let things = buckets.into_iter().filter_map(|bucket| self.buckets.get(&bucket)).flatten();
        things.filter_map(|thing| Some((&**thing, self.whereabouts.get(thing)?)))
    }
}

/// Holds every identity, and every term that no label anchors.
const CATCH_ALL: u64 = 0;

#[derive(Clone, Debug, Default)]
struct Bucketing(DefaultHashBuilder);

impl Bucketing {
    fn of_labels(&self, labels: &Labels) -> impl Iterator<Item = u64> {
        labels.iter().map(|pair| self.0.hash_one(pair)).chain([CATCH_ALL])
    }

    /// Sets of buckets, each of which holds every match of the selector.
    fn covers(&self, selector: &Selector) -> impl Iterator<Item = Vec<u64>> {
        selector.anchors().map(|(key, values)| {
            let mut buckets: Vec<u64> = values.iter().map(|value| self.0.hash_one((key, value))).collect();
            buckets.sort_unstable();
            buckets.dedup();
            buckets
        })
    }
}

/// The placed pods by identity, by anti-affinity term and by claim. Its iteration order is arbitrary: only sum over it.
#[derive(Clone, Debug, Default)]
pub(crate) struct PodIndex {
    bucketing: Bucketing,
    identities: Directory<PodIdentity>,
    anti_terms: Directory<PodTerm>,
    claim_users: HashMap<ObjectKey, i32>,
    /// How many of them state a rule that is not modelled.
    pub unmodelled: i32,
}

impl PodIndex {
    /// Counts a pod onto a host with `sign` 1, and off it with -1.
    pub(super) fn count(&mut self, pod: &Pod, slot: Slot, sign: i32) {
        let by = Count { all: sign, live: if pod.is_terminating() { 0 } else { sign } };
        let bucketing = &self.bucketing;
        self.identities.count(&pod.identity, slot, by, || bucketing.of_labels(&pod.identity.labels).collect());
        for term in &pod.needs.anti_affinity {
            let buckets = || bucketing.covers(&term.selector).next().unwrap_or_else(|| vec![CATCH_ALL]);
            self.anti_terms.count(term, slot, by, buckets);
        }
        self.unmodelled += sign * i32::from(pod.needs.unmodelled.is_some());
        for claim in &pod.claims {
            let key = ObjectKey::new(pod.key.namespace.clone(), claim.clone());
            let users = self.claim_users.entry(key.clone()).or_default();
            *users += sign;
            if *users == 0 {
                self.claim_users.remove(&key);
            }
        }
    }

    /// The identities, in any namespace, whose labels the selector matches.
    pub fn selected(&self, selector: &Selector) -> impl Iterator<Item = (&PodIdentity, &Whereabouts)> {
        let narrowest = self.bucketing.covers(selector).min_by_key(|buckets| self.identities.size(buckets));
        let candidates = self.identities.find(narrowest.unwrap_or_else(|| vec![CATCH_ALL]));
        candidates.filter(|(identity, _)| selector.matches(&identity.labels))
    }

    /// The anti-affinity terms of placed pods whose selectors match these labels, in any namespace.
    pub fn repelling(&self, labels: &Labels) -> impl Iterator<Item = (&PodTerm, &Whereabouts)> {
        self.anti_terms.find(self.bucketing.of_labels(labels)).filter(|(term, _)| term.selector.matches(labels))
    }

    /// Whether a placed pod mounts the claim.
    pub fn is_mounted(&self, claim: &ObjectKey) -> bool {
        self.claim_users.contains_key(claim)
    }
}
