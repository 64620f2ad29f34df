//! Two installations on one cluster, each with its own groups, Lease and ConfigMap.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::{Cloud, CloudOptions, GROUP_LABEL, Group};
use ebbtide_lab::proxy::Proxy;
use ebbtide_lab::{App, Autoscaler, DELETION_CANDIDATE, Lab, NodeFacts, User};

use crate::EBBTIDE;

/// Its group, Lease, ConfigMap and pods all have its name.
struct Installation<'a> {
    name: &'static str,
    lab: &'a Lab,
    cloud: &'a Cloud,
    proxy: Proxy,
}

impl<'a> Installation<'a> {
    /// Its first node stays, and its second is thin.
    async fn prepare(name: &'static str, lab: &'a Lab, cloud: &'a Cloud) -> Result<Self> {
        let [kept, thin] = cloud.add(name).await?;
        lab.pin(&kept, 2100).await?;
        lab.place(&App::new(name, 1000).selecting(GROUP_LABEL, name), 1, &thin).await?;
        Ok(Self { name, lab, cloud, proxy: Proxy::start(&lab.plane, User::Admin).await? })
    }

    fn start(&self, command: &str, unneeded_time: &str) -> Result<Autoscaler> {
        let flags = [
            "--leader-elect".into(),
            format!("--leader-elect-resource-name={}", self.name),
            format!("--status-config-map-name={}", self.name),
            format!("--cloud-config={}", self.cloud.config().display()),
            format!("--scale-down-unneeded-time={unneeded_time}"),
        ];
        self.lab.run_command(EBBTIDE, command, self.proxy.kubeconfig(), &flags.each_ref().map(String::as_str))
    }

    /// The resources that it wrote, but for events. Each object must be its own.
    fn resources_written(&self) -> BTreeSet<String> {
        let mut resources = BTreeSet::new();
        for (request, _) in self.proxy.writes().iter().filter(|(request, _)| !request.path.contains("/events")) {
            let path = request.path.split_once("/namespaces/").map_or(&*request.path, |(_, within)| within);
            let mut segments = path.trim_start_matches("/api/").split('/').skip(1);
            resources.extend(segments.next().map(String::from));
            let name = segments.next().or(request.body["metadata"]["name"].as_str()).unwrap_or_default();
            assert!(name.starts_with(self.name), "{} wrote {name} at {}", self.name, request.path);
        }
        resources
    }
}

#[tokio::test]
async fn neither_writes_the_others_nodes_when_it_starts_scales_or_leaves() -> Result<()> {
    let lab = Lab::start([Group::new("east")]).await?;
    let other_cloud =
        Cloud::start(&lab.plane, &lab.view, &lab.kubelets, [Group::new("west")], CloudOptions::default())?;
    let east = Installation::prepare("east", &lab, &lab.cloud).await?;
    let west = Installation::prepare("west", &lab, &other_cloud).await?;
    lab.kubelets.set_stop_time(Duration::MAX);

    // West leaves the cluster while east has a candidate, and starts again while east is in the middle of a drain.
    let patient = east.start("run", "1h")?;
    let is_candidate = async || lab.view.node("east-2").is_some_and(|node| node.has_taint(DELETION_CANDIDATE));
    patient.until("east has a candidate", is_candidate).await?;
    assert_eq!(west.start("release", "2s")?.ended().await?.code(), Some(0));
    patient.terminate().await?;
    let eastern = east.start("run", "2s")?;
    eastern.until("east drains", async || lab.kubelets.asked_to_stop().len() == 1).await?;
    let western = west.start("run", "2s")?;
    western.until("west drains", async || lab.kubelets.asked_to_stop().len() == 2).await?;

    lab.kubelets.set_stop_time(Duration::ZERO);
    western.until("both have shrunk", async || lab.view.node_names() == ["east-1", "west-1"]).await?;
    lab.deploy(&App::new("west-large", 3000).selecting(GROUP_LABEL, "west"), 1).await?;
    eastern.until("west has grown", async || lab.view.running("west-large") == 1).await?;

    for (installation, bought) in [(&east, 0), (&west, 1)] {
        let (name, journal) = (installation.name, installation.cloud.journal());
        assert_eq!((journal.asked_to_delete(), journal.bought(name)), (vec![format!("{name}-2")], bought));
        assert_eq!(Vec::from_iter(installation.resources_written()), ["configmaps", "leases", "nodes", "pods"]);
    }
    lab.audit().await
}
