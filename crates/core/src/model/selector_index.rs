//! Finds, among many things with label selectors, the few that may select a pod.

use std::hash::{BuildHasher, Hash};

use hashbrown::hash_map::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use smallvec::SmallVec;

use super::{PodIdentity, Selector, Text};

/// The hash of a namespace and a label, either of which may be "any". What a bucket yields is matched in full afterwards.
pub(super) type Bucket = u64;
pub(super) type Cover = SmallVec<[Bucket; 1]>;

#[derive(Clone, Debug)]
pub(super) struct Buckets<T> {
    hasher: DefaultHashBuilder,
    held: HashMap<Bucket, HashSet<T>>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self { hasher: DefaultHashBuilder::default(), held: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Buckets<T> {
    fn bucket(&self, namespace: Option<&Text>, label: Option<(&Text, &Text)>) -> Bucket {
        self.hasher.hash_one((namespace, label))
    }

    /// Every bucket that such a pod belongs in.
    pub fn of_pod(&self, pod: &PodIdentity) -> impl Iterator<Item = Bucket> {
        let labels = pod.labels.iter().map(Some).chain([None]);
        labels.flat_map(move |label| [Some(&pod.namespace), None].map(|namespace| self.bucket(namespace, label)))
    }

    /// Of the sets of buckets that each hold every match of the selector, the one with the least in it.
    /// With no `namespaces`, a match may be in any.
    pub fn emptiest_cover(&self, selector: &Selector, namespaces: Option<&[Text]>) -> Cover {
        let cover = |labels: &mut dyn Iterator<Item = Option<(&Text, &Text)>>| {
            let mut cover = Cover::new();
            for label in labels {
                match namespaces {
                    Some(all) => cover.extend(all.iter().map(|namespace| self.bucket(Some(namespace), label))),
                    None => cover.push(self.bucket(None, label)),
                }
            }
            cover.sort_unstable();
            cover.dedup();
            cover
        };
        let covers = selector.anchors().map(|(key, values)| cover(&mut values.iter().map(|value| Some((key, value)))));
        let size = |cover: &Cover| cover.iter().filter_map(|it| self.held.get(it)).map(HashSet::len).sum::<usize>();
        covers.min_by_key(size).unwrap_or_else(|| cover(&mut [None].into_iter()))
    }

    pub fn add(&mut self, thing: &T, buckets: &[Bucket]) {
        buckets.iter().for_each(|bucket| _ = self.held.entry(*bucket).or_default().insert(thing.clone()));
    }

    pub fn remove(&mut self, thing: &T, buckets: &[Bucket]) {
        for bucket in buckets {
            if let Entry::Occupied(mut held) = self.held.entry(*bucket)
                && held.get_mut().remove(thing)
                && held.get().is_empty()
            {
                held.remove();
            }
        }
    }

    /// In no order.
    pub fn find(&self, buckets: impl IntoIterator<Item = Bucket>) -> impl Iterator<Item = &T> {
        buckets.into_iter().filter_map(|bucket| self.held.get(&bucket)).flatten()
    }
}

/// Each thing is filed under the label of its selector that the fewest others are filed under.
#[derive(Clone, Debug)]
pub(super) struct SelectorIndex<T> {
    buckets: Buckets<T>,
    filed: HashMap<T, Cover>,
}

impl<T> Default for SelectorIndex<T> {
    fn default() -> Self {
        Self { buckets: Buckets::default(), filed: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> SelectorIndex<T> {
    pub fn insert(&mut self, thing: T, selector: &Selector, namespaces: Option<&[Text]>) {
        let cover = self.buckets.emptiest_cover(selector, namespaces);
        self.buckets.add(&thing, &cover);
        self.filed.insert(thing, cover);
    }

    pub fn remove(&mut self, thing: &T) {
        self.filed.remove(thing).inspect(|cover| self.buckets.remove(thing, cover));
    }

    /// In no order.
    pub fn candidates<'a>(&'a self, pod: &PodIdentity) -> impl Iterator<Item = &'a T> {
        self.buckets.find((!self.filed.is_empty()).then(|| self.buckets.of_pod(pod)).into_iter().flatten())
    }
}
