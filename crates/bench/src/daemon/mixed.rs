//! A very large cluster of every layout, whose scans have more to judge than they can.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tokio::time::sleep;

use super::Stage;
use crate::Setup;
use crate::figures::{Figures, Sample, median};
use crate::objects::GROUPS;
use crate::population::{Layout, Population};
use crate::usage::{cpu, peak_mib};

const PODS_PER_NODE: usize = 10;
const NO_LIMITS: [&str; 2] = ["--cores-total=0:9000000", "--memory-total=0:90000000"];
const STATUS: &str = "/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status";

pub async fn mixed(setup: &Setup, figures: &mut Figures) -> Result<()> {
    // Scale-down looks at thin nodes, and the search for moves at those that it leaves.
    for (what, cpu_millis, flags) in
        [("Thin nodes", 300, &[][..]), ("Busy nodes, with moves", 1100, &["--consolidate"])]
    {
        let population = Population::mixed(&Layout::ALL, setup.nodes, PODS_PER_NODE, cpu_millis, setup.seed);
        let stage = Stage::launch(setup, &population, GROUPS, &[flags, &NO_LIMITS].concat()).await?.synced().await?;
        let (began, used, mut delays) = (Instant::now(), cpu(&stage.daemon)?, Vec::new());
        // The pauses are shorter than a scan, so that some pods come as one begins.
        while began.elapsed() < setup.window {
            delays.push(stage.reaction(delays.len()).await?);
            sleep(Duration::from_millis(100 + delays.len() as u64 * 37 % 100)).await;
        }
        let usual =
            median(&Vec::from_iter(delays.iter().copied().map(Sample::from))).context("no reaction was timed")?;
        figures.add(&format!("{what}: pending pod to request, median, s"), usual);
        figures.add(&format!("{what}: the longest, s"), delays.iter().copied().fold(0.0, f64::max));
        figures.add(&format!("{what}: CPU for each, s"), (cpu(&stage.daemon)? - used) / delays.len() as f64);
        figures.add(&format!("{what}: peak, MiB"), peak_mib(&stage.daemon)?);
        let status: Value = serde_json::from_str(stage.server.contents().stored.get(STATUS).context("no status")?)?;
        let ledger = status["data"]["ledger"].as_str().context("no ledger was written")?;
        figures.add(&format!("{what}: ledger, KiB"), ledger.len() / 1024);
        let unneeded = stage.daemon.metric("cluster_autoscaler_unneeded_nodes_count").await;
        ensure!(!flags.is_empty() || unneeded > Some(0.0), "no node was found unneeded");
    }
    Ok(())
}
