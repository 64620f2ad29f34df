//! The real binary on a real control plane, seen only from outside. Every test ends with the lab's audit.

#[cfg(feature = "aws")]
mod aws;
#[cfg(feature = "aws")]
mod aws_pools;
mod chart;
mod claims;
mod claudie;
#[cfg(feature = "clusterapi")]
mod clusterapi;
#[cfg(all(feature = "aws", feature = "clusterapi", feature = "gce", feature = "mcm", feature = "oci"))]
mod command_lines;
mod crashes;
mod daemon;
mod doctor;
#[cfg(feature = "kwok")]
mod drift;
mod dry_run;
#[cfg(feature = "mcm")]
mod gardener;
#[cfg(feature = "gce")]
mod gce;
mod growth;
mod handover;
mod in_cluster;
mod instances;
#[cfg(feature = "aws")]
mod interruptions;
mod leadership;
mod longhorn;
mod moves;
#[cfg(feature = "oci")]
mod oci;
mod operating;
mod outages;
mod person;
mod planning;
#[cfg(feature = "kwok")]
mod pools;
mod protocol;
#[cfg(feature = "aws")]
mod reaping;
mod release;
mod removal;
mod replacements;
mod reservations;
mod roles;
mod shrinking;
mod surges;

use anyhow::Result;
use ebbtide_lab::cloud::{CloudOptions, Group};
use ebbtide_lab::proxy::{Request, Requests};
use ebbtide_lab::{App, Autoscaler, Components, LEASE, Lab, REMOVAL_RECORD, STATUS_MAP};
use serde_json::Value;

const EBBTIDE: &str = env!("CARGO_BIN_EXE_ebbtide");
const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const NO_SHRINKING: &str = "--scale-down-enabled=false";

/// The node that [`shrinkable_lab`] keeps, and the one that should go.
const KEPT: &str = "a-1";
const THIN: &str = "a-2";

/// Pods of one core, four to a node.
fn web() -> App {
    App::new("web", 1000)
}

/// The given groups, empty, beside one full node that cannot go.
async fn growable_lab(groups: impl IntoIterator<Item = Group>) -> Result<Lab> {
    growable_lab_with(groups, CloudOptions::default()).await
}

async fn growable_lab_with(groups: impl IntoIterator<Item = Group>, cloud: CloudOptions) -> Result<Lab> {
    let system = Group { min: 1, max: 1, ..Group::new("system") };
    let lab = Lab::start_with(groups.into_iter().chain([system]), cloud, Components::default()).await?;
    let [node] = lab.cloud.add("system").await?;
    lab.pin(&node, 3900).await?;
    Ok(lab)
}

/// Group `a` with two nodes: [`KEPT`], which has room, and [`THIN`], whose one `web` pod can move there.
async fn shrinkable_lab() -> Result<Lab> {
    shrinkable_lab_with(CloudOptions::default()).await
}

async fn shrinkable_lab_with(cloud: CloudOptions) -> Result<Lab> {
    let lab = Lab::start_with([Group { min: 1, ..Group::new("a") }], cloud, Components::default()).await?;
    let [kept, thin] = lab.cloud.add("a").await?;
    lab.pin(&kept, 2100).await?;
    lab.place(&web(), 1, &thin).await?;
    Ok(lab)
}

/// Waits for the end of [`THIN`]'s removal, requires that it took one call, and audits.
async fn finish_with_thin_node_removed(lab: &Lab, ebbtide: &Autoscaler) -> Result<()> {
    ebbtide.until("the thin node is gone", async || lab.view.is_gone(THIN)).await?;
    ebbtide.until("its pod runs on the other node", async || lab.view.hosts("web") == [KEPT]).await?;
    lab.for_scans(2, "the delete was sent once", async || lab.cloud.journal().asked_to_delete() == [THIN]).await?;
    assert_eq!(lab.cloud.target("a"), Some(1));
    lab.audit().await
}

async fn leads(replica: &Autoscaler) -> bool {
    replica.metric("ebbtide_leader").await == Some(1.0)
}

/// Waits until the Lease has been renewed so many more times, and requires that its holder stays.
async fn for_renewals(lab: &Lab, renewals: u32, process: &Autoscaler) -> Result<()> {
    let mut last = lab.api().get(LEASE).await?["spec"].take();
    for _ in 0..renewals {
        let spec = async || lab.api().get(LEASE).await.map(|mut lease| lease["spec"].take());
        process.until("the Lease is renewed", async || spec().await.is_ok_and(|spec| spec != last)).await?;
        let next = spec().await?;
        anyhow::ensure!(next["holderIdentity"] == last["holderIdentity"], "the Lease went from {last} to {next}");
        last = next;
    }
    Ok(())
}

/// The phase of the removal record that a request writes on a Node.
fn phase_written(request: &Request) -> Option<String> {
    let record: Value = serde_json::from_str(request.body["metadata"]["annotations"][REMOVAL_RECORD].as_str()?).ok()?;
    record["phase"].as_str().map(String::from)
}

/// The list of pods between writing a delete down and sending it. Holding the write's reply would not stop the delete,
/// since the watch shows the write too.
fn last_look_before_a_delete() -> Requests {
    let mut is_written_down = false;
    Requests::matching(move |request| {
        is_written_down |= phase_written(request).as_deref() == Some("sending");
        is_written_down && request.path == "/api/v1/pods" && !request.is_watch
    })
}
