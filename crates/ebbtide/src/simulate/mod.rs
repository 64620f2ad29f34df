//! `ebbtide simulate`: the engine on an in-memory cluster and cloud, in virtual time.

mod render;
mod saved;
mod sweep;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Context;
use ebbtide_core::model::{Span, parse_duration};
use ebbtide_sim::{Detail, Outcome, Scenario, play, watch};
use serde::Serialize;

use crate::report::Report;

/// The version of the JSON output.
const JSON_VERSION: u32 = 1;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A scenario file. Without one, a built-in day of a three-zone cluster is played
    scenario: Option<PathBuf>,
    /// Makes up the cluster, the cloud and the faults from the seed
    #[arg(long, conflicts_with = "scenario")]
    random: bool,
    /// Adds the pods of this CSV file to the scenario, each for as long as it lived
    #[arg(long, value_name = "FILE", requires = "scenario")]
    trace: Option<PathBuf>,
    /// Replaces nodes with cheaper ones. With --random, the seed also makes up other groups and prices
    #[arg(long)]
    consolidate: bool,
    /// With --random, makes some or all groups the offerings of node pools, which also make moves
    #[arg(long, requires = "random", conflicts_with = "consolidate")]
    pools: bool,
    /// With --random, adds drift, interruptions and surges to a run with or without moves and pools
    #[arg(long, requires = "random", conflicts_with_all = ["consolidate", "pools"])]
    changes: bool,
    /// With --random, adds provisioning requests, gangs, spare room and quotas, on a cloud that may deliver only a part
    #[arg(long, requires = "random", conflicts_with_all = ["consolidate", "pools", "changes"])]
    batches: bool,
    /// Starts from a snapshot, or from what `kubectl get -o json` or `-o yaml` wrote. May be repeated
    #[arg(long, value_name = "FILE", conflicts_with_all = ["scenario", "random"])]
    from: Vec<String>,
    /// With --from and no cloud in the file, the node label whose values are the groups
    #[arg(long, value_name = "LABEL", requires = "from")]
    group_label: Option<String>,
    /// With --from, the least that the run lasts
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = parse_length, requires = "from")]
    duration: Duration,
    /// With --from, flags of `ebbtide run`
    #[arg(last = true, requires = "from")]
    flags: Vec<String>,
    /// Also writes the run to this file, as a self-contained HTML page
    #[arg(long, value_name = "FILE", conflicts_with = "seeds")]
    report: Option<PathBuf>,
    /// With --random, also writes the scenario that the seed makes up to this file
    #[arg(long, value_name = "FILE", requires = "random", conflicts_with_all = ["seeds", "scenario", "from"])]
    save: Option<PathBuf>,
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

fn parse_length(text: &str) -> Result<Duration, String> {
    let length = parse_duration(text).map_err(|error| error.to_string())?;
    if length.as_secs() > 168 * 3600 { Err("write 168h or less".into()) } else { Ok(length) }
}

impl Args {
    /// What `plan` would be given to read the same cluster.
    fn look_flags(&self) -> impl Iterator<Item = String> {
        let label = self.group_label.iter().map(|label| format!("--group-label={label}"));
        self.from.iter().map(|file| format!("--from={file}")).chain(label)
    }

    fn detail(&self) -> Detail {
        match i32::from(self.verbose) + i32::from(self.random) - i32::from(self.trace.is_some()) {
            ..0 => Detail::Silent,
            0 => Detail::Story,
            1 => Detail::Full,
            _ => Detail::Calls,
        }
    }

    fn replay_command(&self, seed: u64, more: &str) -> String {
        let flags: String = self.flags.iter().map(|flag| format!(" {flag:?}")).collect();
        let trace = self.trace.as_ref().map(|path| format!(" --trace {path:?}")).unwrap_or_default();
        let moves = [
            (self.consolidate, " --consolidate"),
            (self.pools, " --pools"),
            (self.changes, " --changes"),
            (self.batches, " --batches"),
        ]
        .into_iter()
        .find(|it| it.0)
        .map_or("", |it| it.1);
        format!("{}{trace}{moves}{more}{}{flags}", self.command_for(seed), if flags.is_empty() { "" } else { " --" })
    }

    fn command_for(&self, seed: u64) -> String {
        match &self.scenario {
            Some(path) => format!("ebbtide simulate {path:?} --seed {seed}"),
            None if self.random => format!("ebbtide simulate --random --seed {seed}"),
            None if !self.from.is_empty() => {
                let look: String = self.look_flags().map(|flag| format!(" {flag:?}")).collect();
                format!("ebbtide simulate{look} --duration {} --seed {seed}", Span(self.duration))
            }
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
    let mut fixed = match &args.scenario {
        Some(path) => Some(Scenario::load(path)?),
        None if args.random => None,
        None if !args.from.is_empty() => {
            Some(saved::scenario(&Vec::from_iter(args.look_flags().chain(args.flags.clone())), args.duration)?)
        }
        None => Some(Scenario::day()?),
    };
    if let Some(scenario) = &mut fixed {
        args.trace.iter().try_for_each(|path| scenario.add_trace(path))?;
        args.consolidate.then(|| scenario.consolidate());
    }
    let random = match args {
        Args { batches: true, .. } => Scenario::random_with_batches,
        Args { changes: true, .. } => Scenario::random_with_changes,
        Args { pools: true, .. } => Scenario::random_with_pools,
        Args { consolidate: true, .. } => Scenario::random_with_moves,
        _ => Scenario::random,
    };
    let scenario = |seed| fixed.clone().unwrap_or_else(|| random(seed));
    if let Some(path) = &args.save {
        let text = scenario(args.seed).export(args.seed);
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
    }
    let play_seed = |seed, detail| play(scenario(seed), seed, detail);
    let passed = if let Some(seeds) = args.seeds.clone() {
        let sweep = sweep::run(seeds, |seed| play_seed(seed, Detail::Silent), |seed| args.replay_command(seed, ""));
        args.print(&sweep, |out| render::sweep(out, &sweep))?;
        sweep.failed == 0
    } else {
        let report = match &args.report {
            Some(path) => play_with_report(scenario(args.seed), args, path)?,
            None => play_seed(args.seed, args.detail()),
        };
        args.print(&report, |out| render::report(out, &report, args.detail(), &args.replay_command(args.seed, " -v")))?;
        report.outcome == Outcome::Passed
    };
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn play_with_report(scenario: Scenario, args: &Args, path: &Path) -> anyhow::Result<ebbtide_sim::Report> {
    let (report, overview) = watch(scenario, args.seed, args.detail());
    let assumed = [report.about.clone(), "The figures and the groups are those at the end of the run.".into()];
    let page = Report {
        title: format!("Simulation with seed {}", args.seed),
        lead: vec![render::verdict(&report)],
        warnings: &[],
        assumed: &assumed[usize::from(report.about.is_empty())..],
        settings: &[],
        overview: &overview,
    };
    page.save(path).map(|()| report)
}
