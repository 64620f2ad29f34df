//! Virtual time: what is due when, and the dice that decide how long things take.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use ebbtide_core::model::Timestamp;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// When a run begins unless it says otherwise: a midnight, so that elapsed time reads as the time of day.
pub const START: Timestamp = Timestamp::from_unix_seconds(1_767_225_600);
/// Later than any run lasts.
pub const NEVER: Timestamp = Timestamp(i64::MAX);

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// Events in order of time, and of arrival within one moment.
#[derive(Clone)]
pub struct Agenda<E> {
    events: BTreeMap<(Timestamp, u64), E>,
    added: u64,
}

impl<E> Default for Agenda<E> {
    fn default() -> Self {
        Self { events: BTreeMap::new(), added: 0 }
    }
}

impl<E> Agenda<E> {
    pub fn add(&mut self, at: Timestamp, event: E) {
        self.added += 1;
        self.events.insert((at, self.added), event);
    }

    pub fn next_at(&self) -> Timestamp {
        self.events.first_key_value().map_or(NEVER, |((at, _), _)| *at)
    }

    pub fn peek(&self) -> Option<&E> {
        self.events.values().next()
    }

    pub fn pop(&mut self) -> Option<E> {
        self.events.pop_first().map(|(_, event)| event)
    }
}

/// Seeded chance, the same on every platform.
#[derive(Clone)]
pub struct Dice(ChaCha8Rng);

impl Dice {
    /// Each `stream` of one seed rolls on its own.
    pub fn new(seed: u64, stream: u64) -> Self {
        let mut generator = ChaCha8Rng::seed_from_u64(seed);
        generator.set_stream(stream);
        Self(generator)
    }

    pub fn number(&mut self, range: RangeInclusive<u32>) -> u32 {
        self.0.random_range(range)
    }

    pub fn percent(&mut self, chance: u32) -> bool {
        self.number(1..=100) <= chance
    }

    pub fn millis(&mut self, range: RangeInclusive<u32>) -> Duration {
        Duration::from_millis(self.number(range).into())
    }

    pub fn seconds(&mut self, range: RangeInclusive<u32>) -> Duration {
        seconds(self.number(range).into())
    }

    /// Between the given percentages of `whole`.
    pub fn share(&mut self, whole: Duration, percent: RangeInclusive<u32>) -> Duration {
        whole * self.number(percent) / 100
    }

    pub fn pick<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        let last = u32::try_from(choices.len().checked_sub(1)?).ok()?;
        choices.get(self.number(0..=last) as usize)
    }

    pub fn one_of<T: Copy, const N: usize>(&mut self, choices: [T; N]) -> T {
        choices[self.number(0..=N as u32 - 1) as usize]
    }
}
