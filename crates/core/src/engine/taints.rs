//! Counts the cluster's taints by type. Anyone may set a taint, so only well-known keys are types of their own.

use std::collections::BTreeMap;

use crate::model::Cluster;
use crate::model::marks::{
    CANDIDATE_TAINT, CLOUD_TAINTS, CONDITION_TAINTS, IGNORE_TAINT_PREFIX, LEAVING_TAINT, NOT_READY_TAINTS,
};
use crate::settings::HealthSettings;

pub(super) fn count(cluster: &Cluster, health: &HealthSettings) -> BTreeMap<&'static str, u32> {
    let mut counts = BTreeMap::new();
    for taint in cluster.hosts().flat_map(|(_, host)| &host.node.taints) {
        *counts.entry(type_of(&taint.key, health)).or_default() += 1;
    }
    counts
}

fn type_of(key: &str, health: &HealthSettings) -> &'static str {
    let ours = [LEAVING_TAINT, CANDIDATE_TAINT].into_iter();
    match ours.chain(NOT_READY_TAINTS).chain(CONDITION_TAINTS).chain(CLOUD_TAINTS).find(|known| *known == key) {
        Some(known) => known,
        None if key.starts_with(IGNORE_TAINT_PREFIX) => IGNORE_TAINT_PREFIX,
        None if health.is_startup_taint(key) => "startup-taint",
        None if health.is_status_taint(key) => "status-taint",
        None => "other",
    }
}
