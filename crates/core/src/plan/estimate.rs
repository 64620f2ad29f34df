//! A quick packing by resources alone, good enough to compare groups. The real filters decide what is bought.

use crate::model::{Needs, Pod, Resources, marks};

/// Beyond this many kinds of partly filled node, the oldest counts as full. So the work grows with the pods alone.
const MAX_OPEN_RUNS: usize = 32;

/// What one group could do for the waiting pods.
#[derive(Clone, Debug, Default)]
pub(super) struct Estimate {
    pub nodes: i64,
    pub pods: i64,
    /// What those pods request.
    pub cpu_millis: f64,
    pub memory_bytes: f64,
    /// How many pods of each class it takes, in the order given.
    pub taken: Vec<i64>,
}

/// Packs the classes, first fit, onto at most `max_nodes` nodes that each have `room`.
pub(super) fn estimate<'a>(
    room: &Resources,
    max_nodes: u32,
    classes: impl Iterator<Item = (&'a Pod, i64)>,
) -> Estimate {
    let mut estimate = Estimate::default();
    // Nodes with the same room left are kept as one run. The last run holds the nodes not used yet.
    let mut runs = vec![(room.clone(), i64::from(max_nodes))];
    for (pod, count) in classes {
        if count == 0 {
            estimate.taken.push(0);
            continue;
        }
        let (requests, per_host) = (&pod.needs.requests, per_host_limit(pod));
        let mut left = count;
        let mut at = 0;
        while left > 0 && at < runs.len() {
            let (free, nodes) = &mut runs[at];
            if *nodes > 0 && free.shortage(requests).is_none() {
                let each = free.times(requests).min(per_host).min(left).max(1);
                let filled = (left / each).min(*nodes);
                let mut after = free.clone();
                after.subtract_times(requests, each);
                *nodes -= filled;
                left -= filled * each;
                runs.insert(at, (after, filled));
            }
            at += 1;
        }
        let unused = runs.pop();
        runs.retain(|(_, nodes)| *nodes > 0);
        runs.drain(..runs.len().saturating_sub(MAX_OPEN_RUNS));
        runs.extend(unused);
        let taken = count - left;
        estimate.pods += taken;
        estimate.cpu_millis += requests.cpu_millis as f64 * taken as f64;
        estimate.memory_bytes += requests.memory_bytes as f64 * taken as f64;
        estimate.taken.push(taken);
    }
    estimate.nodes = i64::from(max_nodes) - runs.last().map_or(0, |(_, unused)| *unused);
    estimate
}

/// How many replicas can share a node, where the pod's own rules say.
fn per_host_limit(pod: &Pod) -> i64 {
    let Needs { host_ports, anti_affinity, .. } = &*pod.needs;
    let shuns_itself = anti_affinity
        .iter()
        .any(|term| term.topology_key == marks::HOSTNAME_LABEL && term.selector.matches(&pod.identity.labels));
    if shuns_itself || !host_ports.is_empty() { 1 } else { i64::MAX }
}
