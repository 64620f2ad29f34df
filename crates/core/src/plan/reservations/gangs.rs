//! Pod groups that the scheduler places all at once or not at all.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Asked;
use crate::fit::unmodelled;
use crate::model::{Batch, Cluster, ObjectKey, Placement, Pod, Reservation, Source, SourceKind, Timestamp};
use crate::plan::{counts_from, is_movable, is_stranded};
use crate::settings::GrowSettings;

pub(super) fn add(cluster: &Cluster, settings: &GrowSettings, now: Timestamp, asked: &mut Asked) {
    let group_of = |pod: &Pod| pod.policy.group.as_ref().filter(|_| is_movable(pod)).map(|name| pod.beside(name));
    // The waiting pods of each group, and how many of its others have a node.
    let mut groups: BTreeMap<ObjectKey, (Vec<Arc<Pod>>, usize)> = BTreeMap::new();
    for (key, pod) in cluster.waiting().filter_map(|pod| Some((group_of(pod)?, pod))) {
        if !asked.withheld.contains_key(&pod.uid) && unmodelled(cluster, pod).is_none() {
            groups.entry(key).or_default().0.push(pod.clone());
        }
    }
    if groups.is_empty() {
        return;
    }
    for key in cluster.pods().filter(|pod| pod.node().is_some()).filter_map(|pod| group_of(pod)) {
        groups.entry(key).and_modify(|(_, placed)| *placed += 1);
    }
    for (key, (mut pods, placed)) in groups {
        // The scheduler does not try the pods of a group that does not exist.
        let group = cluster.objects().pod_group(&key);
        let least = group.map_or(usize::MAX, |it| it.min_count.unwrap_or(0) as usize).saturating_sub(placed);
        if least == 0 {
            continue;
        }
        let source = Source { kind: SourceKind::Gang, key };
        asked.withheld.extend(pods.iter().map(|pod| (pod.uid.clone(), source.clone())));
        pods.retain(|pod| pod.placement != Placement::Held && counts_from(pod, settings) <= Some(now));
        // One refusal is the whole gang's.
        if let Some(group) = group.filter(|_| pods.len() >= least && pods.iter().any(|it| is_stranded(it, settings))) {
            let batch = Some(Batch { id: group.uid.clone(), created: group.created, least });
            asked.reservations.push(Reservation { source, pods, may_buy: true, batch });
        }
    }
}
