//! Seeded choices.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Rolls through a shared reference, so that rolls can nest inside one `json!`.
pub struct Dice(RefCell<ChaCha8Rng>);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed).into())
    }

    pub fn roll(&self, range: RangeInclusive<u32>) -> u32 {
        self.0.borrow_mut().random_range(range)
    }

    pub fn percent(&self, chance: u32) -> bool {
        self.roll(1..=100) <= chance
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.roll(1..=choices.len() as u32) as usize - 1].clone()
    }

    /// One or two different choices.
    pub fn few<T: Clone + PartialEq>(&self, choices: &[T]) -> Vec<T> {
        let mut picked = self.many(1..=2, || self.pick(choices));
        picked.dedup();
        picked
    }

    pub fn maybe<T>(&self, chance: u32, make: impl FnOnce() -> T) -> Option<T> {
        self.percent(chance).then(make)
    }

    pub fn many<T>(&self, count: RangeInclusive<u32>, make: impl FnMut() -> T) -> Vec<T> {
        std::iter::repeat_with(make).take(self.roll(count) as usize).collect()
    }
}
