//! A real API server with the lab's kubelets and cloud. The benchmark plays the scheduler, which would take the CPU.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ebbtide_lab::cloud::{CloudOptions, Group, MachineState};
use ebbtide_lab::{Autoscaler, Components, Lab, PODS, PodFacts, User, until};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::json;

use crate::figures::Sample;
use crate::objects::{self, Shape};
use crate::usage::{cpu_of, time_until};

const CONCURRENT_WRITES: usize = 8;
const FLAGS: [&str; 5] = [
    "--cloud-provider=externalgrpc",
    "--leader-elect=false",
    "--kube-client-qps=200",
    "--kube-client-burst=400",
    "--expander=least-waste",
];

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    pub path: PathBuf,
    flags: Vec<String>,
}

impl Contender {
    pub fn new(name: &str, path: PathBuf) -> Self {
        Self { name: name.into(), path, flags: Vec::new() }
    }

    pub fn parse(text: &str) -> Result<Self> {
        let (name, command) = text.split_once('=').context("write NAME=PATH, with any flags after the path")?;
        ensure!(name != crate::figures::OURS, "a peer needs a name of its own");
        let mut words = command.split_whitespace();
        let path = PathBuf::from(words.next().unwrap_or_default());
        ensure!(path.is_file(), "there is no file {path:?}");
        Ok(Self { flags: words.map(String::from).collect(), ..Self::new(name, std::path::absolute(path)?) })
    }
}

/// A pod to create. One with no node is marked as refused.
#[derive(Clone)]
pub struct Order {
    pub app: String,
    pub index: usize,
    pub shape: Shape,
    pub node: Option<String>,
}

impl Order {
    pub fn pending(app: &str, index: usize, shape: Shape) -> Self {
        Self { app: app.into(), index, shape, node: None }
    }

    fn name(&self) -> String {
        format!("{}-{}", self.app, self.index)
    }
}

pub struct Site {
    pub lab: Lab,
    pub nodes: Vec<String>,
}

impl Site {
    pub async fn start(groups: Vec<Group>, nodes: usize) -> Result<Self> {
        let options = CloudOptions { takes_sightings: false, ..CloudOptions::default() };
        let lab = Lab::start_with(groups.clone(), options, Components::API_ONLY).await?;
        lab.plane.workdir().keep(false);
        let mut names = Vec::new();
        for (index, group) in groups.iter().enumerate() {
            names.extend(lab.cloud.add_many(&group.name, (index..nodes).step_by(groups.len()).len()).await?);
        }
        Ok(Self { lab, nodes: names })
    }

    /// Creates pods with their ReplicaSets, and waits until those with a node run.
    pub async fn settle(&self, orders: &[Order]) -> Result<()> {
        let apps: std::collections::BTreeSet<_> = orders.iter().map(|order| &order.app).collect();
        let sets = "/apis/apps/v1/namespaces/default/replicasets";
        each(apps, async |app| self.lab.api().post(sets, objects::replica_set(app)).await.map(drop)).await?;
        self.create(orders).await?;
        let bound = orders.iter().filter(|order| order.node.is_some()).count();
        until("the pods run", async || self.lab.view.pods(|pod| pod.phase() == "Running").len() >= bound).await
    }

    pub async fn create(&self, orders: &[Order]) -> Result<()> {
        each(orders, async |order| {
            let (api, name) = (self.lab.api(), order.name());
            api.post(PODS, order.shape.pod(&order.app, &name, order.node.as_deref())).await?;
            if order.node.is_none() {
                api.patch(&format!("{PODS}/{name}/status"), json!({"status": objects::refused()})).await?;
            }
            Ok(())
        })
        .await
    }

    pub async fn delete(&self, orders: &[Order]) -> Result<()> {
        each(orders, async |order| self.lab.api().delete(&format!("{PODS}/{}", order.name())).await).await
    }

    pub fn run(&self, contender: &Contender, more_flags: &[&str]) -> Result<Autoscaler> {
        let mut flags: Vec<String> = FLAGS.iter().chain(more_flags).map(|flag| (*flag).into()).collect();
        // The lab's own file shortens the deadline of calls to the cloud.
        let address = format!("address: \"{}\"\n", self.lab.cloud.address());
        flags.push(format!("--cloud-config={}", self.lab.plane.workdir().write("cloud.yaml", address)?.display()));
        flags.push(format!("--kubeconfig={}", self.lab.plane.kubeconfig(User::Admin).display()));
        flags.extend(contender.flags.iter().cloned());
        // The lab lets Go programs collect less often, which would add to a peer's memory.
        let go_default = [("GOGC".into(), "100".into())];
        Autoscaler::start_with(self.lab.plane.workdir(), "autoscaler", &contender.path, flags, &go_default)
    }

    /// Seconds from now until the sum of the groups' sizes is as wanted.
    pub async fn time_until(
        &self,
        process: &Autoscaler,
        patience: Duration,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<Sample> {
        // A dead server would otherwise look like a slow contender.
        let plane = &self.lab.plane;
        let waited = time_until(process, patience, || wanted(self.size()) || plane.process_ids().is_err()).await?;
        plane.process_ids().map(|_| waited)
    }

    /// Seconds of CPU that etcd and the API server have used so far.
    pub fn servers_cpu(&self) -> Result<f64> {
        self.lab.plane.process_ids()?.into_iter().map(cpu_of).sum()
    }

    /// The sum of the groups' sizes.
    pub fn size(&self) -> usize {
        let sizes = (0..).map_while(|index| self.lab.cloud.target(&objects::group(index).name));
        sizes.map(|size| size.unsigned_abs() as usize).sum()
    }

    /// Ends a run, and takes back its pods, what it bought and what it remembers.
    pub async fn reset(&self, process: Autoscaler, orders: &[Order]) -> Result<()> {
        process.kill()?;
        self.delete(orders).await?;
        for fleet in self.lab.cloud.fleets() {
            self.lab.cloud.edit(&fleet.group.name, |fleet| {
                fleet.machines.retain(|machine| machine.state == MachineState::Running);
                fleet.target = fleet.machines.len() as i32;
            })?;
        }
        self.lab.api().delete("/api/v1/namespaces/kube-system/configmaps/cluster-autoscaler-status").await
    }
}

pub async fn each<T>(items: impl IntoIterator<Item = T>, write: impl AsyncFn(T) -> Result<()>) -> Result<()> {
    stream::iter(items).map(|item| write(item)).buffer_unordered(CONCURRENT_WRITES).try_collect().await
}
