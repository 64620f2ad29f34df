//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, so that a property test cannot be flaky.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
