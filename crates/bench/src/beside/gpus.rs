//! A backlog of pods with device claims, on nodes whose GPUs are all taken. The benchmark plays the claim controller.

use anyhow::{Result, ensure};
use ebbtide_lab::devices::{API, GPU, allocation, asking, claim_for};
use ebbtide_lab::{Api, PODS};
use serde_json::{Value, json};

use super::PEAK;
use super::site::{Contender, Site, each};
use crate::Setup;
use crate::claims::{Claiming, ENTRY, GPUS, PENDING_PER_NODE, classes, holder};
use crate::figures::{Figures, Sample};
use crate::objects;
use crate::usage::{cpu, peak_mib};

const CLAIMING: Claiming = Claiming::Templates;
const FLAGS: [&str; 1] = ["--scale-down-enabled=false"];

pub async fn gpus(setup: &Setup, figures: &mut Figures) -> Result<()> {
    let site = Site::start(vec![objects::group(0)], setup.nodes).await?;
    let api = site.lab.api();
    each(classes(), async |class| api.post(&format!("{API}/deviceclasses"), class).await.map(drop)).await?;
    each(&site.nodes, async |node| fill(api, node).await).await?;
    let wait = async |index| {
        create(api, CLAIMING.pending_pod(index), &CLAIMING.spec(index), objects::refused()).await.map(drop)
    };
    wait(0).await?;
    for contender @ Contender { name, .. } in &setup.contenders {
        let process = site.run(contender, &FLAGS)?;
        let waited = site.time_until(&process, setup.patience, |size| size > setup.nodes).await?;
        // One that is wrongly set up would otherwise count as merely slow.
        ensure!(matches!(waited, Sample::Exactly(_)), "{name} asked for no node:\n{}", process.log());
        figures.add_for(name, "Start to the request for one pod, s", waited);
        site.reset(process, &[]).await?;
    }

    let backlog = setup.nodes * PENDING_PER_NODE;
    each(1..backlog, wait).await?;
    let serving = backlog.div_ceil(CLAIMING.pods_per_node());
    for contender @ Contender { name, .. } in &setup.contenders {
        let process = site.run(contender, &FLAGS)?;
        let waited = site.time_until(&process, setup.patience, |size| size >= setup.nodes + serving).await?;
        figures.add_for(name, "Start to the last request for the backlog, s", waited);
        let so_far = if matches!(waited, Sample::Exactly(_)) { Sample::Exactly } else { Sample::Over };
        figures.add_for(name, "CPU until then, s", so_far(cpu(&process)?));
        figures.add_for(name, &format!("Nodes bought by then, where {serving} serve"), site.size() - setup.nodes);
        figures.add_for(name, PEAK, peak_mib(&process)?);
        site.reset(process, &[]).await?;
    }
    Ok(())
}

/// Publishes the node's GPUs, and gives them all to one pod.
async fn fill(api: &Api, node: &str) -> Result<()> {
    let slice = api.post(&format!("{API}/resourceslices"), CLAIMING.slice(node)).await?;
    let (pod, claim) = create(api, holder(node), &asking(GPU, GPUS), json!({})).await?;
    let status = json!({
        "allocation": allocation(&slice, slice["spec"]["devices"].as_array().into_iter().flatten()),
        "reservedFor": [{"resource": "pods", "name": pod["metadata"]["name"], "uid": pod["metadata"]["uid"]}],
    });
    api.patch(&format!("{API}/namespaces/default/resourceclaims/{claim}/status"), json!({"status": status})).await?;
    Ok(())
}

/// Returns the pod, and the name of its claim.
async fn create(api: &Api, pod: Value, spec: &Value, mut status: Value) -> Result<(Value, String)> {
    let name = |object: &Value| object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
    let pod = api.post(PODS, pod).await?;
    let claim = api.post(&format!("{API}/namespaces/default/resourceclaims"), claim_for(&pod, ENTRY, spec)).await?;
    status["resourceClaimStatuses"] = json!([{"name": ENTRY, "resourceClaimName": name(&claim)}]);
    api.patch(&format!("{PODS}/{}/status", name(&pod)), json!({"status": status})).await?;
    Ok((pod, name(&claim)))
}
