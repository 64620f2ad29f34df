//! Ebbtide and its peers in turn, on the same real control plane.

mod gpus;
mod market;
mod scenarios;
mod site;

use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ebbtide_lab::Autoscaler;
use tokio::time::{interval, sleep};

pub use self::gpus::gpus;
pub use self::market::market;
pub use self::scenarios::Scenario;
pub use self::site::Contender;
use self::site::{Order, Site};
use crate::Setup;
use crate::figures::{Figures, OURS, Sample, median};
use crate::objects::{self, GROUPS, PODS_PER_NODE, REPLICAS, Rule, Shape};
use crate::usage::{cpu_a_minute, peak_mib, rest};

const PEAK: &str = "Peak memory, MiB";
const REACTION: &str = "Pending pod to cloud request, median, s";
const IDLE: &str = "CPU while idle, s a minute";
const START: &str = "Start to first scale-up, s";
const BURST: &str = "Start to last request for a burst with anti-affinity, s";
pub const CHARTED: [&str; 5] = [PEAK, REACTION, IDLE, START, BURST];

/// Time for a start's work to end, or for a purchase too many to show.
const SETTLING: Duration = Duration::from_secs(15);
const REACTIONS: usize = 7;

/// Pods of apps of 50 replicas, so many on each of these nodes.
fn residents(prefix: &str, nodes: &[String], each: usize, shape: impl Fn(usize) -> Shape) -> Vec<Order> {
    let replicas = REPLICAS.min(nodes.len());
    let order = |index| {
        let (app, node) = (index / replicas, nodes.get(index % nodes.len()).cloned());
        Order { app: format!("{prefix}-{app}"), index, shape: shape(app), node }
    };
    (0..nodes.len() * each).map(order).collect()
}

async fn busy_site(nodes: usize) -> Result<Site> {
    let site = Site::start((0..GROUPS).map(objects::group).collect(), nodes).await?;
    site.settle(&residents("app", &site.nodes, PODS_PER_NODE, |app| Shape::resident(app, 410))).await?;
    Ok(site)
}

/// Pods that each need a node: one to wait at the start, and one for each reaction.
fn large_pods() -> Vec<Order> {
    (0..=REACTIONS).map(|index| Order::pending("large", index, Shape::NEEDS_A_NODE)).collect()
}

/// Starts a contender with one pod waiting, and gives the time until its node was asked for.
async fn cold_start(site: &Site, contender: &Contender, setup: &Setup) -> Result<(Autoscaler, Sample)> {
    site.create(&large_pods()[..1]).await?;
    let process = site.run(contender, &[])?;
    let waited = site.time_until(&process, setup.patience, |size| size > setup.nodes).await?;
    // One that is wrongly set up would otherwise count as merely slow.
    ensure!(matches!(waited, Sample::Exactly(_)), "{} asked for no node:\n{}", contender.name, process.log());
    sleep(SETTLING).await;
    Ok((process, waited))
}

async fn reaction(site: &Site, process: &Autoscaler, setup: &Setup) -> Result<Sample> {
    let mut delays = Vec::new();
    for pod in large_pods()[1..].chunks(1) {
        let before = site.size();
        site.create(pod).await?;
        delays.push(site.time_until(process, setup.patience, |size| size > before).await?);
        // Uneven pauses keep the pods from falling into step with a scan interval.
        sleep(Duration::from_millis(1300) * delays.len() as u32).await;
    }
    median(&delays).context("no reaction was timed")
}

pub async fn table(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let site = busy_site(setup.nodes).await?;
    // Two of these fit on a node, if they are of different apps.
    let (shape, serving) = (Shape { rule: Rule::Apart, ..Shape::plain(7000) }, setup.nodes * 3 / 2);
    let burst: Vec<_> = (0..serving * 2).map(|at| Order::pending(&format!("burst-{}", at % 30), at, shape)).collect();
    for contender @ Contender { name, .. } in &setup.contenders {
        let (process, waited) = cold_start(&site, contender, setup).await?;
        figures.add_for(name, START, waited);
        figures.add_for(name, IDLE, cpu_a_minute(&process, rest(setup.window)).await?);
        figures.add_for(name, REACTION, reaction(&site, &process, setup).await?);
        figures.add_for(name, PEAK, peak_mib(&process)?);
        site.reset(process, &large_pods()).await?;

        site.create(&burst).await?;
        let (process, is_served) = (site.run(contender, &[])?, |size| size >= setup.nodes + serving);
        figures.add_for(name, BURST, site.time_until(&process, setup.patience, is_served).await?);
        sleep(SETTLING).await;
        let bought = site.size() - setup.nodes;
        figures.add_for(name, &format!("Nodes bought for it, where {serving} serve"), bought);
        ensure!(name != OURS || bought == serving, "{bought} nodes were bought where {serving} serve");
        site.reset(process, &burst).await?;
        // The next contender's start is timed, and the server is still busy with those deletes.
        sleep(SETTLING).await;
    }
    Ok(())
}

pub async fn churn(setup: &Setup, figures: &mut Figures) -> Result<()> {
    /// Each is created, started and deleted.
    const PODS_A_SECOND: usize = 20;
    let site = busy_site(setup.nodes).await?;
    let wave = |second: usize| {
        let node = |index: usize| site.nodes.get(index % setup.nodes).cloned();
        let order = |index| Order { node: node(index), ..Order::pending("app-0", index + (1 << 20), Shape::plain(20)) };
        (second * PODS_A_SECOND..(second + 1) * PODS_A_SECOND).map(order).collect::<Vec<_>>()
    };
    let mut second = 0;
    for contender @ Contender { name, .. } in &setup.contenders {
        let (process, _) = cold_start(&site, contender, setup).await?;
        let (began, first) = (Instant::now(), second);
        let come_and_go = async {
            let mut ticks = interval(Duration::from_secs(1));
            loop {
                ticks.tick().await;
                second += 1;
                site.create(&wave(second)).await?;
                site.delete(&wave(second - 1)).await?;
            }
        };
        let measure = async {
            let used = cpu_a_minute(&process, rest(setup.window)).await?;
            anyhow::Ok((used, reaction(&site, &process, setup).await?))
        };
        let (used, delay) = tokio::select! {
            measured = measure => measured?,
            failed = come_and_go => return failed,
        };
        let rate = ((second - first) * PODS_A_SECOND) as f64 / began.elapsed().as_secs_f64();
        figures.add_for(name, "Pods that came and went, a second", rate);
        figures.add_for(name, "CPU, s a minute", used);
        figures.add_for(name, REACTION, delay);
        figures.add_for(name, PEAK, peak_mib(&process)?);
        site.reset(process, &[large_pods(), wave(second - 1), wave(second)].concat()).await?;
    }
    Ok(())
}
