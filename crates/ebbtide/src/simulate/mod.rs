//! `ebbtide simulate`: the engine on an in-memory cluster and cloud, in virtual time.

mod render;
mod sweep;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use ebbtide_sim::{Detail, Outcome, Scenario, play};
use serde::Serialize;

/// The version of the JSON output.
const JSON_VERSION: u32 = 1;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A scenario file. Without one, a built-in day of a three-zone cluster is played
    scenario: Option<PathBuf>,
    /// Makes up the cluster, the cloud and the faults from the seed
    #[arg(long, conflicts_with = "scenario")]
    random: bool,
    /// The same seed gives exactly the same run
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Runs every seed from FROM up to but not including TO, on all cores
    #[arg(long, value_name = "FROM..TO", value_parser = parse_seeds, conflicts_with_all = ["seed", "verbose"])]
    seeds: Option<Range<u64>>,
    /// Shows more: every step of every removal, and then every request and reply
    #[arg(short, long, action = clap::ArgAction::Count)]
    verbose: u8,
    /// The form of the result
    #[arg(short, long, value_enum, default_value_t = Output::Text)]
    output: Output,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Output {
    Text,
    Json,
}

fn parse_seeds(text: &str) -> Result<Range<u64>, &'static str> {
    let seeds = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    seeds.filter(|seeds| !seeds.is_empty()).ok_or("write a range that holds at least one seed, such as 0..1000")
}

impl Args {
    fn detail(&self) -> Detail {
        match self.verbose.saturating_add(self.random.into()) {
            0 => Detail::Story,
            1 => Detail::Full,
            _ => Detail::Calls,
        }
    }

    fn replay_command(&self, seed: u64) -> String {
        match &self.scenario {
            Some(path) => format!("ebbtide simulate {path:?} --seed {seed}"),
            None if self.random => format!("ebbtide simulate --random --seed {seed}"),
            None => format!("ebbtide simulate --seed {seed}"),
        }
    }

    fn print<T: Serialize>(&self, result: &T, text: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        #[derive(Serialize)]
        struct Versioned<'a, T> {
            version: u32,
            #[serde(flatten)]
            result: &'a T,
        }
        let mut out = BufWriter::new(io::stdout().lock());
        let written = match self.output {
            Output::Text => text(&mut out),
            Output::Json => {
                writeln!(out, "{}", serde_json::to_string_pretty(&Versioned { version: JSON_VERSION, result })?)
            }
        };
        match written.and_then(|()| out.flush()) {
            // Whoever reads has seen enough, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            other => other,
        }
    }
}

/// Runs the command. It fails if a guarantee is violated or an expectation is not met.
pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let fixed = match &args.scenario {
        Some(path) => Some(Scenario::load(path)?),
        None if args.random => None,
        None => Some(Scenario::day()?),
    };
    let play_seed = |seed, detail| play(fixed.clone().unwrap_or_else(|| Scenario::random(seed)), seed, detail);
    let passed = if let Some(seeds) = args.seeds.clone() {
        let sweep = sweep::run(seeds, |seed| play_seed(seed, Detail::Silent), |seed| args.replay_command(seed));
        args.print(&sweep, |out| render::sweep(out, &sweep))?;
        sweep.failed == 0
    } else {
        let report = play_seed(args.seed, args.detail());
        args.print(&report, |out| render::report(out, &report, args.detail(), &args.replay_command(args.seed)))?;
        report.outcome == Outcome::Passed
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
