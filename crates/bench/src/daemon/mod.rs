//! The daemon at sizes for which a real control plane would not fit beside it.

mod mixed;
mod server;
mod throttled;

use std::collections::HashMap;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ebbtide_lab::stand_in::{Calls, Class, ExternalGrpc, Outside, StandIn};
use ebbtide_lab::{Autoscaler, Method, Workdir, kubeconfig_text};
use serde_json::json;
use tokio::time::{interval, sleep};

pub use self::mixed::mixed;
use self::server::{Call, Server};
pub use self::throttled::throttled;
use crate::Setup;
use crate::figures::{Figures, Sample, median};
use crate::objects::{self, GROUPS, REPLICAS, Shape};
use crate::population::Population;
use crate::stencil::Replica;
use crate::usage::{cpu, cpu_a_minute, peak_mib, resident_mib, rest, time_until};

const RESIDENT_MILLIS: u32 = 410;
/// Longer than a scan interval.
const SETTLING: Duration = Duration::from_secs(12);

/// Ebbtide with its default flags, synced with a stand-in API server and cloud.
struct Stage {
    daemon: Autoscaler,
    server: Server,
    cloud: ExternalGrpc,
    nodes: usize,
    patience: Duration,
}

impl Stage {
    async fn start(setup: &Setup, nodes: usize, groups: usize) -> Result<Self> {
        Self::launch(setup, &Population::plain(nodes, RESIDENT_MILLIS), groups, &[]).await?.synced().await
    }

    async fn synced(self) -> Result<Self> {
        self.wait("the first sync", || self.server.syncs() == 1).await?;
        sleep(SETTLING).await;
        Ok(self)
    }

    async fn launch(setup: &Setup, population: &Population, groups: usize, more_flags: &[&str]) -> Result<Self> {
        let nodes = population.nodes;
        let groups: Vec<_> = (0..groups).map(objects::group).collect();
        let (server, cloud) = (Server::start().await?, ExternalGrpc::start(&groups).await?);
        let mut listed = Vec::new();
        for (index, group) in groups.iter().enumerate().take(GROUPS) {
            let members = (index..nodes).step_by(GROUPS);
            cloud.meddle(Outside::Resize { group: group.name.clone(), size: members.len().try_into()? }).await?;
            let truth = cloud.truth().await?;
            let machines = members.zip(truth.members(&group.name));
            listed.extend(machines.map(|(node, machine)| objects::node(node, &machine.provider_id).to_string()));
        }
        cloud.settle().await?;
        let mut lists = HashMap::from([("nodes", listed)]);
        population
            .companions()
            .for_each(|([resource, ..], it)| lists.entry(resource).or_default().push(it.to_string()));
        server.contents().lists = lists;
        server.contents().pods.clone_from(&population.pods);

        let workdir = Workdir::new()?;
        let kubeconfig = workdir.write("kubeconfig", kubeconfig_text(json!({"server": server.url}), json!({})))?;
        let mut flags = cloud.access().flags();
        flags.push(format!("--kubeconfig={}", kubeconfig.display()));
        flags.extend(more_flags.iter().map(|flag| (*flag).into()));
        let daemon = Autoscaler::start(&workdir, "ebbtide", &setup.contenders[0].path, flags)?;
        Ok(Self { daemon, server, cloud, nodes, patience: setup.patience })
    }

    async fn wait(&self, what: &str, holds: impl FnMut() -> bool) -> Result<f64> {
        let waited = time_until(&self.daemon, self.patience, holds).await?;
        ensure!(matches!(waited, Sample::Exactly(_)), "waited in vain for {what}:\n{}", self.daemon.log());
        Ok(waited.number())
    }

    fn resizes(&self) -> usize {
        self.cloud.gate().count(&Calls::of(Class::Resize))
    }

    /// Seconds from a refused pod to the request for its node. No two calls may have the same index.
    async fn reaction(&self, index: usize) -> Result<f64> {
        let (before, pod) = (self.resizes(), Replica::newcomer(index, self.nodes, 1, Shape::FILLS_A_NODE));
        self.server.tell(&[("ADDED", pod)]).await?;
        self.wait("a node to be bought", || self.resizes() > before).await
    }

    /// Adds four pending pods for each node, and waits until nodes are bought. Gives their number.
    async fn add_backlog(&self) -> Result<usize> {
        let count = self.nodes * 4;
        let backlog: Vec<_> = (0..count).map(|index| ("ADDED", Replica::pending(index, self.nodes, count))).collect();
        self.server.tell(&backlog).await?;
        self.server.contents().pods.extend(backlog.iter().map(|(_, pod)| pod));
        self.wait("nodes to be bought", || self.resizes() > 0).await?;
        Ok(count)
    }

    /// In seconds, up to now.
    fn longest_time_between_renewals(&self) -> Result<f64> {
        let is_renewal = |call: &&Call| call.method != Method::GET && call.path.contains("/leases");
        let mut renewals: Vec<_> = self.server.contents().calls.iter().filter(is_renewal).map(|call| call.at).collect();
        renewals.push(Instant::now());
        let gap = renewals.windows(2).map(|pair| pair[1] - pair[0]).max().context("the Lease was never renewed")?;
        Ok(gap.as_secs_f64())
    }

    /// A pod of an app that comes and goes, on its node.
    fn passer_by(&self, index: usize) -> Replica {
        const AFTER_OTHER_NEWCOMERS: usize = 100_000;
        let shape = Shape::resident(index / REPLICAS, 20);
        let pod = Replica::newcomer(AFTER_OTHER_NEWCOMERS + index, self.nodes, REPLICAS, shape);
        Replica { node: Some(index * 7 % self.nodes), ..pod }
    }
}

pub async fn memory(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let tenth = peak_mib(&Stage::start(setup, setup.nodes / 10, GROUPS).await?.daemon)?;
    let stage = Stage::start(setup, setup.nodes, GROUPS).await?;
    figures.add_growth("Peak after the first sync, MiB", [tenth, peak_mib(&stage.daemon)?]);
    figures.add("CPU for the first sync, s", cpu(&stage.daemon)?);

    let count = stage.add_backlog().await?;
    sleep(SETTLING).await;
    figures.add("Peak after a backlog of 4 pods a node, MiB", peak_mib(&stage.daemon)?);

    stage.server.expire();
    stage.wait("the relist", || stage.server.syncs() == 2).await?;
    sleep(SETTLING).await;
    figures.add("Peak after a relist on top of that, MiB", peak_mib(&stage.daemon)?);
    let waiting = stage.daemon.metric("cluster_autoscaler_unschedulable_pods_count").await;
    ensure!(waiting == Some(count as f64), "{waiting:?} pods wait, and not {count}");
    Ok(())
}

pub async fn turnover(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let stage = Stage::start(setup, setup.nodes, GROUPS).await?;
    stage.reaction(0).await?;
    let (count, alive) = (setup.nodes * 200, setup.nodes / 5);
    let (resident, used) = (resident_mib(&stage.daemon)?, cpu(&stage.daemon)?);
    // Pods that no group can help leave more behind than bound ones: plans, notices and events.
    let pod = |index: usize| match index / REPLICAS % 10 {
        0 => Replica { node: None, shape: Shape::plain(1_000_000), ..stage.passer_by(index) },
        _ => stage.passer_by(index),
    };
    let come = (0..count + alive).map(|index| (index < count).then(|| ("ADDED", pod(index))));
    let go = (0..count + alive).map(|index| Some(("DELETED", pod(index.checked_sub(alive)?))));
    stage.server.tell(&come.zip(go).flat_map(<[_; 2]>::from).flatten().collect::<Vec<_>>()).await?;
    // Events are taken in order, so this one shows that all have been.
    stage.reaction(1).await?;
    figures.add("Pods that came and went", count);
    figures.add("CPU for each event, decoding included, µs", (cpu(&stage.daemon)? - used) * 1e6 / (2 * count) as f64);
    sleep(SETTLING).await;
    let after = resident_mib(&stage.daemon)?;
    figures.add("Memory before, MiB", resident);
    figures.add("Memory after, MiB", after);
    figures.add("After over before", after / resident);
    Ok(())
}

pub async fn stream(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let stage = Stage::start(setup, setup.nodes, GROUPS).await?;
    let reactions = async |first: usize| {
        let (began, mut delays) = (Instant::now(), Vec::new());
        while began.elapsed() < setup.window / 2 {
            delays.push(Sample::from(stage.reaction(first + delays.len()).await?));
            sleep(Duration::from_millis(1000 + delays.len() as u64 * 137 % 1000)).await;
        }
        let longest = delays.iter().map(|delay| delay.number()).fold(0.0, f64::max);
        anyhow::Ok((median(&delays).context("no reaction was timed")?, longest))
    };
    // Each pod is refused before it is bound, so the stream never leaves the pause that ends a batch.
    let changes = async {
        let mut ticks = interval(Duration::from_millis(5));
        for bound in (0..).map(|index| stage.passer_by(index)) {
            let refused = Replica { node: None, ..bound };
            for event in [("ADDED", refused), ("MODIFIED", bound), ("MODIFIED", bound), ("DELETED", bound)] {
                ticks.tick().await;
                stage.server.tell(&[event]).await?;
            }
        }
        anyhow::Ok(())
    };
    let (quiet, _) = reactions(0).await?;
    let (began, used) = (Instant::now(), cpu(&stage.daemon)?);
    let (usual, longest) = tokio::select! {
        delays = reactions(10_000) => delays?,
        ended = changes => return ended,
    };
    figures.add("Pending pod to request with no stream, median, s", quiet);
    figures.add("In the stream, median, s", usual);
    figures.add("In the stream, longest, s", longest);
    figures.add("CPU in the stream, s a minute", (cpu(&stage.daemon)? - used) * 60.0 / began.elapsed().as_secs_f64());
    figures.add("Longest time between renewals of the Lease, due every 2 s", stage.longest_time_between_renewals()?);
    Ok(())
}

/// Each pod needs a node of its own, and they come as quickly as the controller manager's default rate limit allows.
pub async fn deployment(setup: &Setup, figures: &mut Figures) -> Result<()> {
    const AT_ONCE: usize = 30;
    const THEN_EVERY: Duration = Duration::from_millis(50);
    let stage = Stage::start(setup, setup.nodes, GROUPS).await?;
    for replicas in [30, 60, 200] {
        let (before, mut ticks) = (stage.resizes(), interval(THEN_EVERY));
        for index in 0..replicas {
            if index + 1 >= AT_ONCE {
                ticks.tick().await;
            }
            let pod = Replica::newcomer(replicas * replicas + index, stage.nodes, replicas, Shape::NEEDS_A_NODE);
            stage.server.tell(&[("ADDED", pod)]).await?;
        }
        sleep(SETTLING).await;
        figures.add(&format!("Requests to all groups together for {replicas} replicas"), stage.resizes() - before);
    }
    Ok(())
}

pub async fn idle(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let (small, large) = tokio::try_join!(idle_at(setup, setup.nodes / 10, GROUPS), idle_at(setup, setup.nodes, 100))?;
    let measures = ["Calls to the API server", "Writes of the Lease", "Writes of the status", "Other writes"];
    for (index, measure) in measures.into_iter().enumerate() {
        figures.add(&format!("{measure}, with 100 groups"), large.1[index]);
        figures.add(&format!("{measure}, with a tenth of the nodes in 20 groups"), small.1[index]);
    }
    figures.add("CPU with 100 groups, s a minute", large.0);
    Ok(())
}

async fn idle_at(setup: &Setup, nodes: usize, groups: usize) -> Result<(f64, [usize; 4])> {
    let stage = Stage::start(setup, nodes, groups).await?;
    stage.server.contents().calls.clear();
    let used = cpu_a_minute(&stage.daemon, rest(setup.window)).await?;
    let calls = std::mem::take(&mut stage.server.contents().calls);
    let writes = |part| calls.iter().filter(|call| call.method != Method::GET && call.path.contains(part)).count();
    let (lease, status) = (writes("/leases"), writes("/configmaps"));
    Ok((used, [calls.len(), lease, status, writes("/") - lease - status]))
}
