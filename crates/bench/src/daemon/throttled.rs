//! The daemon under a CPU limit, through its heaviest work: the first sync, a backlog and a relist.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ebbtide_lab::Autoscaler;
use tokio::time::sleep;

use super::RESIDENT_MILLIS;
use super::{SETTLING, Stage};
use crate::Setup;
use crate::figures::{Figures, Sample, median};
use crate::objects::GROUPS;
use crate::population::Population;
use crate::usage::cpu;

const PROBE_PAUSE: Duration = Duration::from_millis(230);

pub async fn throttled(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let members = setup.cgroup.as_ref().context("give --cgroup")?.join("cgroup.procs");
    let stage = Stage::launch(setup, &Population::plain(setup.nodes, RESIDENT_MILLIS), GROUPS, &[]).await?;
    let (began, daemon) = (Instant::now(), &stage.daemon);
    std::fs::write(&members, daemon.id().to_string()).with_context(|| format!("cannot write {}", members.display()))?;
    daemon.until("the daemon serves", async || daemon.is_healthy().await).await?;

    let work = async {
        stage.wait("the first sync", || stage.server.syncs() == 1).await?;
        figures.add("Start to the end of the first sync, s", began.elapsed().as_secs_f64());
        figures.add("Cores used until then", cpu(daemon)? / began.elapsed().as_secs_f64());
        stage.add_backlog().await?;
        stage.server.expire();
        stage.wait("the relist", || stage.server.syncs() == 2).await?;
        sleep(SETTLING).await;
        anyhow::Ok(())
    };
    let mut delays = Vec::new();
    tokio::select! {
        done = work => done?,
        failed = probe(daemon, &mut delays) => failed?,
    }
    figures.add("Probes", delays.len());
    figures.add("A probe's answer, median, s", median(&delays).context("no probe was answered")?);
    figures.add("A probe's answer, longest, s", delays.iter().map(|delay| delay.number()).fold(0.0, f64::max));
    figures.add("Longest time between renewals of the Lease, due every 2 s", stage.longest_time_between_renewals()?);
    Ok(())
}

async fn probe(daemon: &Autoscaler, delays: &mut Vec<Sample>) -> Result<()> {
    loop {
        let asked = Instant::now();
        ensure!(daemon.is_healthy().await, "a probe failed:\n{}", daemon.log());
        delays.push(asked.elapsed().as_secs_f64().into());
        sleep(PROBE_PAUSE).await;
    }
}
