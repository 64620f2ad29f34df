//! An in-memory cluster and cloud on virtual time, and a checker of the guarantees.
//!
//! ```text
//! scenario ─▶ driver ──requests──▶ world ──facts──▶ check
//!  (or random)  │ ▲──replies, watches──┘               │
//!               └─▶ the shipped engine       report ◀──┘
//! ```
//!
//! Nothing here reads a clock or iterates over a hash table, so a scenario and a seed always give the same run.

mod agenda;
mod check;
mod driver;
mod explore;
mod onlooker;
mod random;
mod report;
mod scenario;
mod tally;
mod world;

pub use check::{Guarantee, Violation};
pub use explore::{Bounds, Exploration, explore};
pub use onlooker::watch;
pub use report::{Coverage, Detail, Entry, Outcome, Report, Source, Summary};
pub use scenario::{Original, Scenario};

/// Plays a scenario to its end, or to the first violation.
pub fn play(scenario: Scenario, seed: u64, detail: Detail) -> Report {
    let mut simulation = driver::Simulation::new(scenario, seed, detail);
    while simulation.advance() {}
    simulation.into_report()
}
