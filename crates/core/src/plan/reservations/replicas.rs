//! Proactive scale-up: room for the pods that a controller wants and has yet to make.

use std::collections::BTreeMap;

use super::Ask;
use super::workloads::Workloads;
use crate::model::{Cluster, Kind, ObjectKey, SourceKind, Timestamp};
use crate::settings::Settings;

const KINDS: [Kind; 4] = [Kind::ReplicaSet, Kind::StatefulSet, Kind::Job, Kind::ReplicationController];

/// For each controller that is short: how many pods it wants, the most that it has had, and since when.
///
/// A quota or a webhook may keep it short for good, and then it gets no room.
#[derive(Clone, Debug, Default)]
pub(super) struct Progress(BTreeMap<(Kind, ObjectKey), (u32, u32, Timestamp)>);

impl Progress {
    pub fn asks<'a>(
        &mut self,
        cluster: &'a Cluster,
        workloads: &Workloads<'a>,
        settings: &Settings,
        now: Timestamp,
    ) -> Vec<Ask> {
        let (mut earlier, mut asks) = (std::mem::take(&mut self.0), Vec::new());
        let mut left = settings.reservations.proactive_limit.saturating_sub(cluster.waiting().count() as u32);
        for (kind, (key, controller)) in
            KINDS.into_iter().flat_map(|kind| cluster.objects().controllers(kind).map(move |it| (kind, it)))
        {
            let Some(workload) =
                workloads.get(Some(kind), key).filter(|it| it.pods < controller.wanted && !it.is_ending())
            else {
                continue;
            };
            let id = (kind, key.clone());
            let stalled =
                earlier.remove(&id).filter(|(wanted, most, _)| controller.wanted <= *wanted && workload.pods <= *most);
            let record @ (.., since) = stalled.unwrap_or((controller.wanted, workload.pods, now));
            self.0.insert(id, record);
            let (shape, count) = (workload.shape(), (controller.wanted - workload.pods).min(left));
            if now < since + settings.group_defaults.max_provision_time && !cluster.is_expendable(&shape) {
                left -= count;
                asks.push(Ask::spare(SourceKind::Replicas, key.clone(), shape, count));
            }
        }
        asks
    }
}
