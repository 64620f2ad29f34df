//! What `--consolidate` saves: against an exact solver, and on a trace.

mod optimum;
mod trace;

use anyhow::{Result, ensure};
use ebbtide_sim::{Detail, Outcome, Scenario, Summary, play};

pub use self::optimum::optimum;
pub use self::trace::trace;

/// What a core, a GiB and a GPU cost an hour. They have the ratios of the notional cost.
const RATES: [f64; 3] = [0.03, 0.004, 0.9];

fn price(cores: f64, gib: f64, gpus: f64) -> f64 {
    cores * RATES[0] + gib * RATES[1] + gpus * RATES[2]
}

/// Plays the scenario without moves, and with them.
fn play_both(scenario: Scenario, seed: u64) -> Result<[Summary; 2]> {
    let mut moving = scenario.clone();
    moving.consolidate();
    let run = |scenario| {
        let report = play(scenario, seed, Detail::Silent);
        ensure!(report.outcome == Outcome::Passed, "seed {seed}: {}", report.outcome);
        Ok(report.summary)
    };
    std::thread::scope(|scope| {
        let (plain, moving) = (scope.spawn(|| run(scenario)), run(moving));
        Ok([plain.join().map_err(|_| anyhow::anyhow!("seed {seed} panicked"))??, moving?])
    })
}
