//! Values that many pods have in common, stored once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use hashbrown::HashSet;

/// An immutable value that is cheap to clone, hash and compare.
#[derive(Debug)]
pub struct Shared<T>(Arc<(u64, T)>);

impl<T: Hash> Shared<T> {
    /// Wraps a value. The cluster model merges equal ones as it takes them in.
    pub fn new(value: T) -> Self {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        Self(Arc::new((hasher.finish(), value)))
    }
}

impl<T: Hash> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Hash + Default> Default for Shared<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.1
    }
}

impl<T: Eq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.0 == other.0
    }
}

impl<T: Eq> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.0);
    }
}

/// Hands out one copy of each value, and lets go of those that nothing uses any more.
#[derive(Clone, Debug, Default)]
pub(crate) struct Pool<T> {
    values: HashSet<Shared<T>>,
    sweep_at: usize,
}

impl<T: Eq> Pool<T> {
    const FIRST_SWEEP: usize = 256;

    /// Replaces `value` with the pool's copy of it.
    pub fn intern(&mut self, value: &mut Shared<T>) {
        if let Some(held) = self.values.get(value) {
            *value = held.clone();
            return;
        }
        // Sweeping when the pool has doubled keeps the cost per value constant.
        if self.values.len() >= self.sweep_at {
            self.values.retain(|held| Arc::strong_count(&held.0) > 1);
            self.sweep_at = Self::FIRST_SWEEP.max(self.values.len() * 2);
        }
        self.values.insert(value.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_values_share_one_copy_and_unused_ones_are_freed() {
        let mut pool = Pool::default();
        let (mut first, mut second) = (Shared::new(0u32), Shared::new(0));
        pool.intern(&mut first);
        for passing in 1..100_000 {
            pool.intern(&mut Shared::new(passing));
        }
        pool.intern(&mut second);
        assert!(Arc::ptr_eq(&first.0, &second.0));
        assert!(pool.values.len() <= Pool::<u32>::FIRST_SWEEP);
    }
}
