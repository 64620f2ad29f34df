//! A trace of pods, replayed with moves and without.

use std::collections::BTreeSet;
use std::fmt::Write;

use anyhow::{Context, Result};
use ebbtide_config::table::Table;
use ebbtide_sim::Scenario;

use super::{play_both, price};
use crate::Setup;
use crate::figures::Figures;

pub fn trace(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let [pods, nodes] = &setup.trace[..] else { anyhow::bail!("give --trace PODS.csv NODES.csv") };
    let rows = Table::load(nodes, 8, |table| Ok(table.rows))?;
    let (header, rows) = rows.split_first().context("the list of nodes is empty")?;
    let mut shapes = BTreeSet::new();
    for row in rows {
        let number = |name: &str| -> Result<u32> {
            let column =
                header.cells.iter().position(|cell| cell == name).with_context(|| format!("no column {name}"))?;
            row.cell(column).parse().with_context(|| format!("{name} on line {} of the list of nodes", row.line))
        };
        shapes.insert((number("cpu_milli")? / 1000, number("memory_mib")? / 1024, number("gpu")?));
    }
    let mut groups = String::new();
    for (cores, gib, gpus) in &shapes {
        let (name, price) = (format!("c{cores}-m{gib}-g{gpus}"), price((*cores).into(), (*gib).into(), (*gpus).into()));
        writeln!(
            groups,
            "  - {{name: {name}, max: 18, cpu: {cores}, memory: {gib}Gi, gpus: {gpus}, price: {price:.3}}}"
        )?;
    }
    figures.add("Groups", shapes.len());
    for expander in ["least-waste", "price"] {
        let settings = format!("settings: {{scan-interval: 1m, expander: {expander}}}");
        let text = format!("version: 1\nreplicas: 1\nscheduler: default\n{settings}\ngroups:\n{groups}");
        let mut scenario = Scenario::parse("the groups", &text)?;
        scenario.add_trace(pods)?;
        let runs = play_both(scenario, setup.first_seed)?;
        for (run, name) in runs.iter().zip(["without moves", "with moves"]) {
            let mut add = |measure: &str, number: f64| figures.add(&format!("{expander}, {name}: {measure}"), number);
            add("cost", run.cost.unwrap_or_default().round());
            add("evictions", run.pods_evicted as f64);
            add("moves", run.moves_made as f64);
            add("machines launched", run.machines_launched as f64);
            add("median wait, ms", run.median_wait_millis as f64);
            add("95th percentile of waiting, ms", run.p95_wait_millis as f64);
            add("99th percentile of waiting, ms", run.p99_wait_millis as f64);
            add("longest wait, ms", run.longest_wait_millis as f64);
        }
        let [before, after] = runs.map(|run| run.cost.unwrap_or_default());
        figures.add(&format!("{expander}: saved, %"), 100.0 * (1.0 - after / before));
    }
    Ok(())
}
