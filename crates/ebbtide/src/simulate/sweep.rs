//! Runs a range of seeds on all cores.

use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc;
use std::thread;

use ebbtide_sim::{Coverage, Guarantee, Outcome, Report};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

/// How many failures are kept: those with the lowest seeds.
const MAX_FAILURES: usize = 100;

#[derive(Serialize)]
pub struct Failure {
    pub seed: u64,
    pub problem: String,
    pub replay: String,
}

/// The totals of a range. They do not depend on the order in which its runs finish.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sweep {
    pub runs: u64,
    pub failed: u64,
    pub simulated_millis: u64,
    pub machines_removed: usize,
    pub removals_undone: usize,
    pub checks: BTreeMap<Guarantee, u64>,
    pub coverage: Coverage,
    pub failures: Vec<Failure>,
}

impl Sweep {
    /// Takes a run in, and says what was wrong with it.
    fn add(&mut self, report: Report) -> Option<String> {
        self.simulated_millis += report.summary.duration_millis;
        self.machines_removed += report.summary.machines_removed;
        self.removals_undone += report.summary.removals_undone;
        for (guarantee, count) in report.summary.checks {
            *self.checks.entry(guarantee).or_default() += count;
        }
        self.coverage.add(report.coverage);
        (report.outcome != Outcome::Passed).then(|| report.outcome.to_string())
    }

    fn fail(&mut self, failure: Failure) {
        self.failed += 1;
        self.failures.insert(self.failures.partition_point(|kept| kept.seed < failure.seed), failure);
        self.failures.truncate(MAX_FAILURES);
    }
}

pub fn run(seeds: Range<u64>, play: impl Fn(u64) -> Report + Sync, replay: impl Fn(u64) -> String) -> Sweep {
    let count = seeds.end - seeds.start;
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} seeds, {eta} left {msg}");
    let bar = ProgressBar::new(count).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    let (taken, play, mut sweep) = (&AtomicU64::new(0), &play, Sweep::default());
    let (sender, reports) = mpsc::sync_channel(64);
    thread::scope(|scope| {
        for sender in std::iter::repeat_n(sender, thread::available_parallelism().map_or(1, usize::from)) {
            let offsets = std::iter::repeat_with(|| taken.fetch_add(1, Ordering::Relaxed));
            let mut share = offsets.take_while(move |offset| *offset < count).map(|offset| seeds.start + offset);
            // A panic is a finding like any other, and needs its seed.
            let attempt = move |seed| catch_unwind(AssertUnwindSafe(|| play(seed))).ok();
            scope.spawn(move || share.all(|seed| sender.send((seed, attempt(seed))).is_ok()));
        }
        for (seed, report) in reports {
            sweep.runs += 1;
            if let Some(problem) = report.map_or_else(|| Some("the run panicked".into()), |report| sweep.add(report)) {
                sweep.fail(Failure { seed, problem, replay: replay(seed) });
                bar.set_message(format!("({} failed)", sweep.failed));
            }
            bar.inc(1);
        }
    });
    bar.finish_and_clear();
    sweep
}
