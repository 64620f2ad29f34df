//! The six scenarios of Cluster Autoscaler's scalability report, in proportion to the number of nodes.

use anyhow::{Result, ensure};
use ebbtide_lab::cloud::Group;
use tokio::time::sleep;

use super::site::{Contender, Order, Site};
use super::{PEAK, SETTLING, residents};
use crate::Setup;
use crate::figures::{Figures, Sample};
use crate::objects::{self, PODS_PER_NODE, REPLICAS, Rule, Shape};
use crate::usage::{cpu, peak_mib};

/// Thirty of these fill a node.
const THIRTIETH: Shape = Shape::plain(530);
const SOON: [&str; 2] = ["--scale-down-unneeded-time=10s", "--scale-down-delay-after-add=0s"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scenario {
    FromOne,
    TwoWaves,
    EmptyNodes,
    ThinNodes,
    PinnedNodes,
    NeverFit,
}

fn percent_of_a_node(percent: u32) -> Shape {
    Shape::plain(160 * percent)
}

impl Scenario {
    /// Each contender gets a new cluster, since a removal cannot be taken back.
    pub async fn play(self, setup: &Setup, figures: &mut Figures) -> Result<()> {
        for contender in &setup.contenders {
            match self {
                Self::FromOne | Self::TwoWaves | Self::NeverFit => self.grow(contender, setup, figures).await?,
                Self::EmptyNodes | Self::ThinNodes | Self::PinnedNodes => {
                    self.shrink(contender, setup, figures).await?
                }
            }
        }
        Ok(())
    }

    async fn grow(self, contender: &Contender, setup: &Setup, figures: &mut Figures) -> Result<()> {
        let (site, name) = (Site::start(vec![objects::group(0)], 1).await?, &contender.name);
        let misfits = if self == Self::NeverFit { setup.nodes } else { 0 };
        let mut present = residents("first", &site.nodes, 2, |_| percent_of_a_node(50));
        present.extend((0..misfits).map(|index| Order::pending("misfit", index, percent_of_a_node(200))));
        site.settle(&present).await?;
        let process = site.run(contender, &[])?;
        sleep(SETTLING).await;

        let order = |index| Order::pending(&format!("app-{}", index / REPLICAS), index, THIRTIETH);
        let pods: Vec<_> = (0..(setup.nodes - 1) * PODS_PER_NODE).map(order).collect();
        let (early, late) = pods.split_at(if self == Self::TwoWaves { pods.len() * 7 / 10 } else { 0 });
        if !early.is_empty() {
            site.create(early).await?;
            sleep(SETTLING).await;
            let serving = 1 + early.len().div_ceil(PODS_PER_NODE);
            figures.add_for(name, &format!("Nodes after the first wave, where {serving} serve"), site.size());
        }
        // The last node is due with its first pod, so the wait is timed from there.
        let (most, last) = late.split_at(late.len() - PODS_PER_NODE + 1);
        site.create(most).await?;
        let waiting = site.time_until(&process, setup.patience, |size| size >= setup.nodes);
        let (waited, ()) = tokio::try_join!(waiting, site.create(last))?;
        figures.add_for(name, "Last node needed to last node asked for, s", waited);
        sleep(SETTLING).await;
        site.lab.plane.process_ids()?;
        figures.add_for(name, &format!("Nodes at the end, where {} serve", setup.nodes), site.size());
        figures.add_for(name, "CPU, s", cpu(&process)?);
        figures.add_for(name, PEAK, peak_mib(&process)?);
        Ok(())
    }

    async fn shrink(self, contender: &Contender, setup: &Setup, figures: &mut Figures) -> Result<()> {
        let (thin, name) = (setup.nodes * 3 / 10, &contender.name);
        let (surplus, min) = match self {
            Self::EmptyNodes => (thin, 0),
            Self::ThinNodes => (thin.div_ceil(10), setup.nodes - thin.div_ceil(10)),
            _ => (0, 0),
        };
        let site = Site::start(vec![Group { min: min.try_into()?, ..objects::group(0) }], setup.nodes).await?;
        let (thin, busy) = site.nodes.split_at(thin);
        let pinned = |percent| Shape { rule: Rule::HostPort, ..percent_of_a_node(percent) };
        let pods = match self {
            Self::EmptyNodes => [residents("busy", busy, 1, |_| percent_of_a_node(70)), Vec::new()],
            Self::ThinNodes => [("busy", busy, 63), ("thin", thin, 27)]
                .map(|(prefix, nodes, each)| residents(prefix, nodes, each, |_| Shape::plain(178))),
            _ => [residents("busy", busy, 1, |_| pinned(90)), residents("thin", thin, 1, |_| pinned(30))],
        };
        site.settle(&pods.concat()).await?;
        let (before, process) = (site.servers_cpu()?, site.run(contender, &SOON)?);
        if surplus > 0 {
            let waited = site.time_until(&process, setup.patience, |size| size <= setup.nodes - surplus).await?;
            figures.add_for(name, "Start to last delete, s", waited);
        }
        sleep(if surplus > 0 { SETTLING } else { setup.window }).await;
        let removed = site.lab.cloud.journal().deleted().len();
        figures.add_for(name, &format!("Nodes removed, where {surplus} should go"), removed);
        figures.add_for(name, "CPU of etcd and the API server, s", site.servers_cpu()? - before);
        figures.add_for(name, "CPU, s", cpu(&process)?);
        figures.add_for(name, PEAK, peak_mib(&process)?);
        if surplus == 0 {
            // One that judges nothing would remove none either.
            site.lab.cloud.add_many(&objects::group(0).name, 1).await?;
            let waited = site.time_until(&process, setup.patience, |size| size <= setup.nodes - removed).await?;
            ensure!(matches!(waited, Sample::Exactly(_)), "{name} kept an empty node too:\n{}", process.log());
        }
        Ok(())
    }
}
