//! Where moves leave small clusters, against the cheapest nodes that could hold their pods.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use ebbtide_sim::Scenario;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{play_both, price};
use crate::Setup;
use crate::figures::Figures;

const CLUSTERS: u64 = 50;
const MAX_NODES: u32 = 30;
/// Cores and GiB: a small and a large size each of three families.
const TYPES: [(u32, u32); 6] = [(2, 4), (8, 16), (4, 16), (16, 64), (2, 16), (8, 64)];
/// What a DaemonSet takes of every node, in thousandths of a core and MiB.
const DAEMON: [u32; 2] = [100, 128];
const SOLVER_SECONDS: u32 = 10;

struct Group {
    room: [u32; 2],
    price: f64,
    nodes: u32,
}

struct App {
    size: [u32; 2],
    replicas: u32,
    is_apart: bool,
}

struct Cluster {
    groups: Vec<Group>,
    apps: Vec<App>,
}

pub fn optimum(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let solver = setup.solver.as_deref().context("give --solver, the path of HiGHS's program")?;
    let (mut gaps, mut proven, mut evictions, mut pods) = (Vec::new(), 0, 0, 0);
    for seed in setup.first_seed..setup.first_seed + CLUSTERS {
        let cluster = Cluster::random(seed);
        let [plain, moving] = play_both(Scenario::parse("a cluster", &cluster.scenario("default")?)?, seed)?;
        let [_, misled] = play_both(Scenario::parse("a cluster", &cluster.scenario("emptiest")?)?, seed)?;
        ensure!(moving.pods_pending == 0, "seed {seed}: pods are left without a node");
        let [plain_cost, cost, misled_cost] =
            [&plain, &moving, &misled].map(|run| run.final_hourly_cost.unwrap_or_default());
        let (best, bound) = solve(solver, &cluster.program(cost)?)?;
        ensure!(bound <= cost * 1.0001, "seed {seed}: the solver's bound of {bound} is above a real cluster's {cost}");
        let (nodes, moves) = (moving.final_nodes, moving.moves_made);
        eprintln!(
            "  seed {seed}: {plain_cost:.3}; {cost:.3} on {nodes} nodes after {moves} moves; optimum {bound:.3} to {best:.3}"
        );
        gaps.push([plain_cost, cost, misled_cost].map(|cost| 100.0 * (cost / bound - 1.0)));
        proven += usize::from(best <= bound * 1.001);
        (evictions, pods) =
            (evictions + moving.pods_evicted, pods + cluster.apps.iter().map(|app| app.replicas).sum::<u32>());
    }
    let mean = |at: usize| gaps.iter().map(|gap| gap[at]).sum::<f64>() / gaps.len() as f64;
    figures.add("Above the solver's lower bound on average, %", mean(1));
    figures.add("The same at worst, %", gaps.iter().map(|gap| gap[1]).fold(0.0, f64::max));
    figures.add("The same on average with a scheduler that goes by CPU alone, %", mean(2));
    figures.add("The same on average with scale-down alone, %", mean(0));
    figures.add("Clusters whose bound is proven to be the optimum, of 50", proven);
    figures.add("Evictions for each pod", evictions as f64 / f64::from(pods));
    Ok(())
}

impl Cluster {
    /// Nodes of any types, filled to between a quarter and three fifths.
    fn random(seed: u64) -> Self {
        let mut dice = ChaCha8Rng::seed_from_u64(seed);
        let mut groups = Vec::from_iter(TYPES.map(|(cores, gib)| {
            let price = price(cores.into(), gib.into(), 0.0) * dice.random_range(0.85..1.15);
            Group { room: [cores * 1000, gib * 1024], price: (price * 1e4).round() / 1e4, nodes: 0 }
        }));
        for _ in 0..dice.random_range(8..=MAX_NODES) {
            groups[dice.random_range(0..TYPES.len())].nodes += 1;
        }
        let mut apps = Vec::new();
        for _ in 0..dice.random_range(5..=12) {
            let cpu = [250, 500, 1000, 1500, 2000, 3000].choose(&mut dice).copied().unwrap_or_default();
            apps.push(App {
                size: [cpu, cpu << dice.random_range(0..4)],
                replicas: 1,
                is_apart: dice.random_bool(0.15),
            });
        }
        let (fill, count) = (dice.random_range(0.25..0.6), apps.len());
        let has_room = |apps: &[App], at: usize| {
            let asked: u32 = apps.iter().map(|app| app.size[at] * app.replicas).sum();
            f64::from(asked) < fill * f64::from(groups.iter().map(|group| group.room[at] * group.nodes).sum::<u32>())
        };
        while has_room(&apps, 0) && has_room(&apps, 1) {
            let app = &mut apps[dice.random_range(0..count)];
            app.is_apart &= app.replicas < 5;
            app.replicas += 1;
        }
        Self { groups, apps }
    }

    fn scenario(&self, scheduler: &str) -> Result<String> {
        let timers =
            "scale-down-unneeded-time: 1m, scale-down-delay-after-add: 1m, unremovable-node-recheck-timeout: 1m";
        let mut text = format!(
            "version: 1\nscheduler: {scheduler}\nduration: 1h\nsettings: {{consolidate-min-saving: 0, {timers}}}\ngroups:\n"
        );
        for (at, Group { room: [cpu, mib], price, nodes }) in self.groups.iter().enumerate() {
            writeln!(
                text,
                "  - {{name: g{at}, nodes: {nodes}, max: {MAX_NODES}, cpu: {cpu}m, memory: {mib}Mi, price: {price}}}"
            )?;
        }
        writeln!(
            text,
            "workloads:\n  - {{name: agent, kind: DaemonSet, cpu: {}m, memory: {}Mi}}",
            DAEMON[0], DAEMON[1]
        )?;
        for (at, App { size: [cpu, mib], replicas, is_apart }) in self.apps.iter().enumerate() {
            writeln!(
                text,
                "  - {{name: w{at}, replicas: {replicas}, cpu: {cpu}m, memory: {mib}Mi, one-per-node: {is_apart}}}"
            )?;
        }
        Ok(text)
    }

    /// The integer program, in the LP format. No cheaper solution has more nodes of a type than `known_cost` pays for.
    fn program(&self, known_cost: f64) -> Result<String> {
        let (mut goal, mut rules, mut integers) = (String::new(), String::new(), String::new());
        let mut homes = vec![String::new(); self.apps.len()];
        for (kind, group) in self.groups.iter().enumerate() {
            let mut nodes = String::new();
            for node in 0..MAX_NODES.min((known_cost / group.price + 1e-6) as u32) {
                let (used, pods) = (format!("y{kind}_{node}"), |app: usize| format!("x{kind}_{node}_{app}"));
                for (at, daemon) in DAEMON.into_iter().enumerate() {
                    self.apps
                        .iter()
                        .enumerate()
                        .try_for_each(|(app, it)| write!(rules, " + {} {}", it.size[at], pods(app)))?;
                    writeln!(rules, " - {} {used} <= 0", group.room[at] - daemon)?;
                }
                for (app, it) in self.apps.iter().enumerate() {
                    let fit = |at: usize| (group.room[at] - DAEMON[at]) / it.size[at];
                    let most = fit(0).min(fit(1)).min(if it.is_apart { 1 } else { it.replicas });
                    writeln!(rules, " {} - {most} {used} <= 0", pods(app))?;
                    write!(homes[app], " + {}", pods(app))?;
                    writeln!(integers, " {}", pods(app))?;
                }
                // Nodes of one type are used in order, so that the solver does not try every renaming of them.
                match node.checked_sub(1) {
                    Some(earlier) => writeln!(rules, " {used} - y{kind}_{earlier} <= 0")?,
                    None => writeln!(rules, " {used} <= 1")?,
                }
                write!(nodes, " + {used}")?;
                writeln!(integers, " {used}")?;
            }
            writeln!(rules, "{nodes} - n{kind} = 0")?;
            write!(goal, " + {} n{kind}", group.price)?;
            writeln!(integers, " n{kind}")?;
        }
        self.apps.iter().zip(homes).try_for_each(|(app, homes)| writeln!(rules, "{homes} >= {}", app.replicas))?;
        Ok(format!("minimize\n{goal}\nsubject to\n{rules}general\n{integers}end\n"))
    }
}

/// The best cost that HiGHS finds, and the cost below which it proves that there is none.
fn solve(solver: &Path, program: &str) -> Result<(f64, f64)> {
    let folder = tempfile::TempDir::new()?;
    std::fs::write(folder.path().join("cluster.lp"), program)?;
    let mut command = Command::new(std::path::absolute(solver)?);
    let output =
        command.args(["--time_limit", &SOLVER_SECONDS.to_string(), "cluster.lp"]).current_dir(&folder).output();
    let report = String::from_utf8(output.with_context(|| format!("cannot run {}", solver.display()))?.stdout)?;
    let figure = |title: &str| -> Result<f64> {
        let text = report.lines().find_map(|line| line.trim().strip_prefix(title));
        text.and_then(|text| text.trim().parse().ok())
            .with_context(|| format!("the solver gave no {title:?}:\n{report}"))
    };
    Ok((figure("Primal bound")?, figure("Dual bound")?))
}
