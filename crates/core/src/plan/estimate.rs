//! A quick packing by resources alone, good enough to compare groups. The real filters decide what is bought.

use std::borrow::Cow;
use std::cell::RefCell;

use hashbrown::HashMap;

use super::market::Offering;
use crate::fit::replicas_served;
use crate::model::{ClaimSpec, Cluster, Host, Needs, Pod, Resources, Shared, marks};

/// All of a node's devices count as so much of one resource of this name, which every small number divides.
const DEVICES: (&str, i64) = ("devices", 720_720);

/// For each set of claims, how many pods with those a new node of one offering has devices for.
#[derive(Default)]
pub(super) struct DeviceShares(RefCell<HashMap<Claims, Option<i64>>>);
type Claims = Vec<Option<Shared<ClaimSpec>>>;

impl DeviceShares {
    fn requests<'p>(&self, pod: &'p Pod, host: &Host, cluster: &Cluster) -> Cow<'p, Resources> {
        let mut requests = Cow::Borrowed(&pod.needs.requests);
        if !pod.needs.device_claims.is_empty() && host.planned_devices() > 0 {
            let spec = |claim| cluster.devices.spec_of(claim, &pod.key.namespace, cluster.objects()).cloned();
            let specs = pod.needs.device_claims.iter().map(spec).collect();
            let served = *self.0.borrow_mut().entry(specs).or_insert_with(|| replicas_served(cluster, host, pod));
            requests.to_mut().set(DEVICES.0, served.map_or(0, |pods| DEVICES.1 / pods));
        }
        requests
    }
}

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

/// Packs the classes, first fit, onto at most `max_nodes` new nodes of the offering.
pub(super) fn estimate<'a>(
    offering: &Offering,
    cluster: &Cluster,
    max_nodes: u32,
    classes: impl Iterator<Item = (&'a Pod, i64)>,
) -> Estimate {
    let mut estimate = Estimate::default();
    let Some(host) = offering.blueprint.as_ref().map(|it| &it.0) else { return estimate };
    let mut room = host.free.clone();
    room.set(DEVICES.0, if host.planned_devices() > 0 { DEVICES.1 } else { 0 });
    // Nodes with the same room left are kept as one run. The last run holds the nodes not used yet.
    let mut runs = vec![(room, i64::from(max_nodes))];
    for (pod, count) in classes {
        if count == 0 {
            estimate.taken.push(0);
            continue;
        }
        let (requests, per_host) = (&*offering.device_shares.requests(pod, host, cluster), per_host_limit(pod));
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
