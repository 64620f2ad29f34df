//! One list of each kind that the checks look at.

use ebbtide_cluster::{MachineIds, Objects, decode};
use ebbtide_core::model::{Cluster, Kind};
use serde_json::Value;

use super::gap;
use crate::doctor::facts::{Gap, Known};
use crate::doctor::scaler::{Form, Scaler};
use crate::flags::Options;

pub struct Seen {
    pub cluster: Cluster,
    /// The pods that are autoscalers.
    pub scalers: Vec<Scaler>,
    pub pod_gap: Option<Gap>,
}

pub async fn read(objects: &Objects, options: &Options, machine_ids: MachineIds) -> Known<Seen> {
    let list = async |kind: Kind| {
        let shrink = |object: Value| {
            let scaler = if kind == Kind::Pod { Scaler::of(Form::Pod, &object) } else { None };
            (decode(kind, object.to_string().as_bytes(), &machine_ids), scaler)
        };
        match objects.path_of(kind).await? {
            Some(path) => objects.list(&path, "", shrink).await,
            None => Ok(Vec::new()),
        }
    };
    let mut seen =
        Seen { cluster: Cluster::new(options.settings.expendable_cutoff), scalers: Vec::new(), pod_gap: None };
    let volumes = [Kind::PersistentVolumeClaim, Kind::PersistentVolume, Kind::StorageClass];
    for kind in [Kind::Node, Kind::Pod, Kind::PodGroup].into_iter().chain(volumes).chain(Kind::DEVICES) {
        if !matters(kind, &seen.cluster) {
            continue;
        }
        match (kind, list(kind).await) {
            (_, Ok(listed)) => {
                for (change, scaler) in listed {
                    seen.cluster.apply(kind, change);
                    seen.scalers.extend(scaler);
                }
            }
            (Kind::Node, Err(error)) => return Err(gap("list nodes", &error)),
            (Kind::Pod, Err(error)) => seen.pod_gap = Some(gap("list pods", &error)),
            // These only tell which pods a gap in the role affects, and that gap is reported anyway.
            (_, Err(_)) => {}
        }
    }
    Ok(seen)
}

/// Devices and pod groups matter only to pods that name them.
pub fn matters(kind: Kind, cluster: &Cluster) -> bool {
    let mut pods = cluster.hosts().flat_map(|(_, host)| &host.pods).chain(cluster.waiting());
    match kind {
        Kind::PodGroup => pods.any(|pod| pod.policy.group.is_some()),
        _ => !kind.is_of_devices() || pods.any(|pod| !pod.needs.device_claims.is_empty()),
    }
}
