//! `cargo xtask bench`. docs/performance.md describes the parts.

mod beside;
mod chart;
mod claims;
mod daemon;
mod engine;
mod figures;
mod moves;
mod objects;
mod offline;
mod population;
mod stencil;
mod usage;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use rustix::process::{Resource, Rlimit, setrlimit};

use self::beside::{Contender, Scenario};
use self::figures::{Figures, OURS};

/// Measures Ebbtide, alone and beside other autoscalers.
#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Options {
    /// What to measure [default: the parts that need no control plane, or with --peer the others]
    parts: Vec<Part>,
    /// The size of the cluster, at 30 pods a node [default: 5000 alone, 1000 on a control plane]
    #[arg(long, value_parser = clap::value_parser!(u32).range(20..=100_000))]
    nodes: Option<u32>,
    /// How often each part is run
    #[arg(long, default_value_t = 3)]
    repeats: u32,
    /// An autoscaler to compare with, as "NAME=PATH [FLAGS]". May be repeated. Unless the file's name contains
    /// "cluster-autoscaler", it is taken for a build of Ebbtide
    #[arg(long, value_parser = Contender::parse)]
    peer: Vec<Contender>,
    /// For how many seconds a steady state is watched
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(10..=3600))]
    window: u64,
    /// After how many seconds a wait is given up, and recorded as a lower bound
    #[arg(long, default_value_t = 420)]
    patience: u64,
    /// The most memory that any one process may take, in GiB
    #[arg(long, default_value_t = 8)]
    memory_cap: u32,
    /// The folder of a cgroup with a CPU limit, into which `throttled` moves the daemon
    #[arg(long)]
    cgroup: Option<PathBuf>,
    /// For `optimum`, the program `highs`
    #[arg(long)]
    solver: Option<PathBuf>,
    /// For `trace`, the CSV files of its pods and of the nodes that give the groups
    #[arg(long, num_args = 2, value_names = ["PODS", "NODES"])]
    trace: Vec<PathBuf>,
    /// The seed of `trace`, and the first of those of `pool`, `optimum`, `shapes`, `mixed` and `market`
    #[arg(long, default_value_t = 0)]
    first_seed: u64,
    /// Adds the samples to those in this JSON file. With --repeats=0, only prints them
    #[arg(long)]
    samples: Option<PathBuf>,
    /// Draws the figures of `table` into this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Part {
    /// Engine: a backlog of 300 shapes over 100 groups
    Plan,
    /// Engine: that backlog over a node pool of 1,400 types, in three zones and two capacity types
    Pool,
    /// Engine: every node judged for removal
    Judge,
    /// Engine: events and full plans, at a tenth of the size and at the whole
    Growth,
    /// Engine: one search for moves, in clusters that are loose, tight, and of one machine type
    Moves,
    /// Engine: ten pending pods with device claims for each node, in several shapes [default: 1000 nodes]
    Claims,
    /// Simulator: where moves leave 50 small clusters, against the optimum by --solver
    Optimum,
    /// Simulator: the pods of --trace, with moves and without
    Trace,
    /// Files: `plan --from` on kubectl's JSON, on a snapshot and on kubectl's YAML [default: 1000 nodes]
    Offline,
    /// Files: `plan --from` on each layout of cluster, at a tenth of the size and at the whole
    Shapes,
    /// Stand-in server: reaction, memory and the ledger with all layouts, at 10 pods a node [default: 50000 nodes]
    Mixed,
    /// Stand-in server: memory through the first sync, a relist and a backlog
    Memory,
    /// Stand-in server: memory after 200 pods for each node have come and gone
    Turnover,
    /// Stand-in server: decisions and the Lease under 200 pod changes a second
    Stream,
    /// Stand-in server: in how many requests a Deployment's nodes are bought
    Deployment,
    /// Stand-in server: calls while nothing happens
    Idle,
    /// Stand-in server: the probe and the Lease under the CPU limit of --cgroup
    Throttled,
    /// Control plane: start, idle, reaction, memory and a burst with anti-affinity
    Table,
    /// Control plane: CPU and reaction while pods come and go
    Churn,
    /// Control plane and scheduler: time and price until a burst of services runs
    Market,
    /// Control plane: a full cluster's pods, from one node
    FromOne,
    /// Control plane: the same in two waves
    TwoWaves,
    /// Control plane: 30% of the nodes are empty
    EmptyNodes,
    /// Control plane: 30% are thin, and the minimum lets a tenth of those go
    ThinNodes,
    /// Control plane: 30% are thin, and pinned by host ports
    PinnedNodes,
    /// Control plane: growth beside pods that never fit
    NeverFit,
    /// Control plane: ten pending pods with claims from a template for each node of 8 busy GPUs
    Gpus,
}

/// What a part is given.
pub struct Setup {
    nodes: usize,
    /// Ebbtide first.
    contenders: Vec<Contender>,
    window: Duration,
    patience: Duration,
    cgroup: Option<PathBuf>,
    solver: Option<PathBuf>,
    trace: Vec<PathBuf>,
    first_seed: u64,
    /// That of this run.
    seed: u64,
}

impl Part {
    fn needs_control_plane(self) -> bool {
        self as u8 >= Self::Table as u8
    }

    fn usual_nodes(self) -> u32 {
        match self {
            Self::Optimum | Self::Trace => 30,
            Self::Mixed => 50_000,
            _ if self.needs_control_plane() || matches!(self, Self::Offline | Self::Claims) => 1000,
            _ => 5000,
        }
    }

    async fn run(self, setup: &Setup, figures: &mut Figures) -> Result<()> {
        match self {
            Self::Plan => engine::plan(setup.nodes, figures),
            Self::Pool => engine::pool(setup.nodes, setup.seed, figures),
            Self::Judge => engine::judge(setup.nodes, figures),
            Self::Growth => engine::growth(setup.nodes, figures),
            Self::Moves => engine::moves(setup.nodes, figures),
            Self::Claims => engine::claims(setup.nodes, figures),
            Self::Gpus => beside::gpus(setup, figures).await,
            Self::Optimum => moves::optimum(setup, figures),
            Self::Trace => moves::trace(setup, figures),
            Self::Offline => offline::plan(setup, figures),
            Self::Shapes => offline::shapes(setup, figures),
            Self::Mixed => daemon::mixed(setup, figures).await,
            Self::Market => beside::market(setup, figures).await,
            Self::Memory => daemon::memory(setup, figures).await,
            Self::Turnover => daemon::turnover(setup, figures).await,
            Self::Stream => daemon::stream(setup, figures).await,
            Self::Deployment => daemon::deployment(setup, figures).await,
            Self::Idle => daemon::idle(setup, figures).await,
            Self::Throttled => daemon::throttled(setup, figures).await,
            Self::Table => beside::table(setup, figures).await,
            Self::Churn => beside::churn(setup, figures).await,
            Self::FromOne => Scenario::FromOne.play(setup, figures).await,
            Self::TwoWaves => Scenario::TwoWaves.play(setup, figures).await,
            Self::EmptyNodes => Scenario::EmptyNodes.play(setup, figures).await,
            Self::ThinNodes => Scenario::ThinNodes.play(setup, figures).await,
            Self::PinnedNodes => Scenario::PinnedNodes.play(setup, figures).await,
            Self::NeverFit => Scenario::NeverFit.play(setup, figures).await,
        }
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let mut options = Options::parse();
    if options.parts.is_empty() {
        let is_wanted = |part: &&Part| part.needs_control_plane() != options.peer.is_empty();
        options.parts = Part::value_variants().iter().filter(is_wanted).copied().collect();
        options.parts.retain(|part| match part {
            Part::Throttled => options.cgroup.is_some(),
            Part::Optimum => options.solver.is_some(),
            Part::Trace => !options.trace.is_empty(),
            _ => true,
        });
    }
    let cap = Some(u64::from(options.memory_cap) << 30);
    setrlimit(Resource::Data, Rlimit { current: cap, maximum: cap }).context("cannot set --memory-cap")?;
    let ours = Contender::new(OURS, std::env::current_exe()?.with_file_name("ebbtide"));
    let mut figures = options.samples.as_deref().map(Figures::load).transpose()?.unwrap_or_default();
    for part in &options.parts {
        let name = part.to_possible_value().context("a part has no name")?.get_name().to_owned();
        let nodes = options.nodes.unwrap_or(part.usual_nodes()) as usize;
        let mut setup = Setup {
            nodes,
            contenders: [&ours].into_iter().chain(&options.peer).cloned().collect(),
            window: Duration::from_secs(options.window),
            patience: Duration::from_secs(options.patience),
            cgroup: options.cgroup.clone(),
            solver: options.solver.clone(),
            trace: options.trace.clone(),
            first_seed: options.first_seed,
            seed: options.first_seed,
        };
        for repeat in 1..=options.repeats {
            eprintln!("{name}, {nodes} nodes: run {repeat} of {}", options.repeats);
            figures.begin(&name, nodes);
            part.run(&setup, &mut figures).await.with_context(|| format!("`{name}` failed"))?;
            setup.seed += 1;
            options.samples.iter().try_for_each(|path| figures.save(path))?;
        }
    }
    print!("{figures}");
    if let Some(path) = &options.chart {
        let table = figures.sheets.iter().filter(|sheet| sheet.part == "table").max_by_key(|sheet| sheet.nodes);
        let table = table.context("--chart needs figures of the part `table`")?;
        ensure!(table.contenders().len() > 1, "--chart needs figures of a --peer");
        std::fs::write(path, chart::draw(table)).with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
