//! Finds, among many things with label selectors, the few that may select a pod.

use std::hash::{BuildHasher, Hash};

use hashbrown::hash_map::Entry;
use hashbrown::{DefaultHashBuilder, HashMap, HashSet};
use smallvec::SmallVec;

use super::{Labels, Selector, Text};

/// The hash of a namespace, which may be "any", and a [`Mark`]. What a bucket yields is matched in full afterwards.
pub(super) type Bucket = u64;
pub(super) type Cover = SmallVec<[Bucket; 1]>;

/// What the pods of one bucket have in common.
#[derive(Clone, Copy, Hash)]
enum Mark<'a> {
    Label(&'a Text, &'a Text),
    Key(&'a Text),
    Nothing,
}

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
    fn bucket(&self, namespace: Option<&Text>, mark: Mark) -> Bucket {
        self.hasher.hash_one((namespace, mark))
    }

    /// Every bucket that an object with this namespace and these labels belongs in.
    pub fn of(&self, namespace: &Text, labels: &Labels) -> impl Iterator<Item = Bucket> {
        let marks = labels.iter().flat_map(|(key, value)| [Mark::Label(key, value), Mark::Key(key)]);
        let everywhere = move |mark| [Some(namespace), None].map(|namespace| self.bucket(namespace, mark));
        marks.chain([Mark::Nothing]).flat_map(everywhere)
    }

    /// Of the sets of buckets that each hold every match of the selector, the one with the least in it.
    /// With no `namespaces`, a match may be in any.
    pub fn emptiest_cover(&self, selector: &Selector, namespaces: Option<&[Text]>) -> Cover {
        let cover = |marks: &mut dyn Iterator<Item = Mark>| {
            let mut cover = Cover::new();
            for mark in marks {
                match namespaces {
                    Some(all) => cover.extend(all.iter().map(|namespace| self.bucket(Some(namespace), mark))),
                    None => cover.push(self.bucket(None, mark)),
                }
            }
            cover.sort_unstable();
            cover.dedup();
            cover
        };
        let size = |cover: &Cover| self.size(cover);
        let by_label = selector.anchors().map(|(key, values)| cover(&mut values.iter().map(|it| Mark::Label(key, it))));
        let by_key = selector.required_keys().map(|key| cover(&mut [Mark::Key(key)].into_iter()));
        (by_label.min_by_key(size))
            .or_else(|| by_key.min_by_key(size))
            .unwrap_or_else(|| cover(&mut [Mark::Nothing].into_iter()))
    }

    fn size(&self, cover: &Cover) -> usize {
        cover.iter().filter_map(|it| self.held.get(it)).map(HashSet::len).sum()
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
    /// How many others a thing with this selector would be filed with.
    pub fn crowding(&self, selector: &Selector, namespaces: Option<&[Text]>) -> usize {
        self.buckets.size(&self.buckets.emptiest_cover(selector, namespaces))
    }

    pub fn insert(&mut self, thing: T, selector: &Selector, namespaces: Option<&[Text]>) {
        let cover = self.buckets.emptiest_cover(selector, namespaces);
        self.buckets.add(&thing, &cover);
        self.filed.insert(thing, cover);
    }

    pub fn remove(&mut self, thing: &T) {
        self.filed.remove(thing).inspect(|cover| self.buckets.remove(thing, cover));
    }

    /// In no order.
    pub fn candidates(&self, namespace: &Text, labels: &Labels) -> impl Iterator<Item = &T> {
        self.buckets.find((!self.filed.is_empty()).then(|| self.buckets.of(namespace, labels)).into_iter().flatten())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Requirement, Test};

    #[test]
    fn a_selector_that_needs_only_a_key_is_no_candidate_for_pods_without_it() {
        let mut index = SelectorIndex::default();
        for (name, test) in [("has", Test::Exists), ("lacks", Test::DoesNotExist)] {
            index.insert(name, &Selector(vec![Requirement { key: "exclusive".into(), test }]), None);
        }
        let candidates = |key| {
            let (namespace, labels) = ("shop".into(), [(key, "yes")].into_iter().collect());
            std::collections::BTreeSet::from_iter(index.candidates(&namespace, &labels).copied())
        };
        assert_eq!((candidates("app"), candidates("exclusive")), (["lacks"].into(), ["has", "lacks"].into()));
    }
}
