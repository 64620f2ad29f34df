//! Answers that are kept behind a shared reference.

use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashMap;

/// With more than `MOST` answers, all are forgotten.
#[derive(Debug)]
pub(super) struct Memo<K, V, const MOST: usize = 4096>(Mutex<HashMap<K, V>>);

impl<K: Clone + Eq + Hash, V: Clone, const MOST: usize> Memo<K, V, MOST> {
    pub fn get(&self, key: &K, work_out: impl FnOnce() -> V) -> V {
        let mut answers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = answers.get(key) {
            return known.clone();
        } else if answers.len() >= MOST {
            answers.clear();
        }
        answers.entry(key.clone()).or_insert_with(work_out).clone()
    }
}

impl<K, V, const MOST: usize> Default for Memo<K, V, MOST> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K, V, const MOST: usize> Clone for Memo<K, V, MOST> {
    fn clone(&self) -> Self {
        Self::default()
    }
}
