//! Autoscalers' workloads, Leases and status ConfigMaps. The last two are read by name, which narrow roles allow.

use std::collections::BTreeSet;
use std::time::Duration;

use ebbtide_cluster::{Objects, collection_path};
use ebbtide_core::model::{ObjectKey, Timestamp, marks};
use ebbtide_core::view::{LedgerView, RemovalView};
use serde::Deserialize;
use serde_json::Value;

use super::cluster::Seen;
use super::{gap, time};
use crate::doctor::facts::{Lease, Neighbours, StatusMap};
use crate::doctor::scaler::{Form, KARPENTER_LEASE, Scaler, text};
use crate::flags::{self, Options};

const LAST_UPDATED: &str = "cluster-autoscaler.kubernetes.io/last-updated";

pub async fn read(objects: &Objects, options: &Options, seen: Option<&Seen>) -> Neighbours {
    let mut found = Neighbours::default();
    for (form, version, plural) in
        [(Form::Deployment, "apps/v1", "deployments"), (Form::CronJob, "batch/v1", "cronjobs")]
    {
        match objects.list(&collection_path(version, None, plural), "", |it| Scaler::of(form, &it)).await {
            Ok(listed) => found.scalers.extend(listed.into_iter().flatten()),
            Err(error) => found.workload_gaps.push(gap(&format!("list {plural}"), &error)),
        }
    }
    found.scalers.extend(seen.into_iter().flat_map(|seen| seen.scalers.clone()));

    // A cloud's own autoscaler has upstream's defaults, and no pod that can be seen.
    let (usual_lease, usual_map) = flags::homes(&[]);
    let mut leases: BTreeSet<_> = found.scalers.iter().filter_map(|it| it.lease.clone()).chain(usual_lease).collect();
    leases.extend([options.lease(), ObjectKey::new("kube-system", KARPENTER_LEASE)]);
    leases.extend(seen.into_iter().flat_map(owners_of_records));
    for key in leases {
        match objects.find(&collection_path("coordination.k8s.io/v1", Some(&key.namespace), "leases"), &key.name).await
        {
            Ok(object) => found.leases.extend(object.map(|object| (key, lease(&object)))),
            Err(error) => found.object_gaps.push((key.clone(), gap(&format!("get the Lease {key}"), &error))),
        }
    }
    let maps = found.scalers.iter().filter_map(|it| it.status_map.clone()).chain(usual_map);
    for key in maps.chain([options.status_map()]).collect::<BTreeSet<_>>() {
        match objects.find(&collection_path("v1", Some(&key.namespace), "configmaps"), &key.name).await {
            Ok(object) => found.status_maps.extend(object.map(|object| (key, status_map(&object)))),
            Err(error) => found.object_gaps.push((key.clone(), gap(&format!("get the ConfigMap {key}"), &error))),
        }
    }
    found
}

fn owners_of_records(seen: &Seen) -> impl Iterator<Item = ObjectKey> {
    seen.cluster.marked_nodes().filter_map(|node| {
        let (owner, _) =
            RemovalView::from_record(&node.reference(), node.annotations.get(marks::REMOVAL_RECORD)?).ok()?;
        owner.as_str().split_once('/').map(|(namespace, name)| ObjectKey::new(namespace, name))
    })
}

fn lease(object: &Value) -> Lease {
    let spec = &object["spec"];
    let length = Duration::from_secs(spec["leaseDurationSeconds"].as_u64().unwrap_or_default());
    Lease {
        holder: text(&spec["holderIdentity"]).into(),
        expires: time(&spec["renewTime"]).unwrap_or_default() + length,
    }
}

fn status_map(object: &Value) -> StatusMap {
    StatusMap {
        updated: go_time(text(&object["metadata"]["annotations"][LAST_UPDATED])).unwrap_or_default(),
        groups: group_names(text(&object["data"]["status"])),
        ledger: LedgerView::parse(text(&object["data"]["ledger"])).ok(),
    }
}

/// Such as `2026-01-02 15:04:05.123456789 +0000 UTC`.
fn go_time(text: &str) -> Option<Timestamp> {
    let without_zone: Vec<_> = text.split(' ').take(3).collect();
    let time = jiff::Timestamp::strptime("%F %T%.f %z", without_zone.join(" ")).ok()?;
    Some(Timestamp(time.as_millisecond()))
}

/// Before 1.30 the status is a table for people, with a line `Name:` for each group.
fn group_names(status: &str) -> Vec<String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Status {
        node_groups: Vec<Group>,
    }
    #[derive(Deserialize)]
    struct Group {
        name: String,
    }
    match serde_saphyr::from_str::<Status>(status) {
        Ok(status) => status.node_groups.into_iter().map(|group| group.name).collect(),
        Err(_) => status.lines().filter_map(|line| Some(line.trim().strip_prefix("Name:")?.trim().into())).collect(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_names_its_groups_in_either_form() {
        let yaml = "time: now\nnodeGroups:\n- health: {status: Healthy}\n  name: a\n- name: \"b: c\"\n";
        assert_eq!(group_names(yaml), ["a", "b: c"]);
        let table =
            "Cluster-autoscaler status at 10:00:\nNodeGroups:\n  Name:        a\n  Health:      Healthy (ready=1)\n";
        assert_eq!(group_names(table), ["a"]);
        assert_eq!(group_names("{"), [""; 0]);
    }

    #[test]
    fn a_time_is_read_as_go_prints_it() {
        assert_eq!(go_time("1970-01-01 01:00:05.25 +0100 CET m=+3.1"), Some(Timestamp(5250)));
        assert_eq!(go_time("1970-01-01 00:00:05 +0000 UTC"), Some(Timestamp(5000)));
        assert_eq!(go_time("yesterday"), None);
    }
}
