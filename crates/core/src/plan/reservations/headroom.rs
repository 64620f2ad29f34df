//! The spare room that `--config` asks for.

use super::Ask;
use crate::model::{Cluster, Node, ObjectKey, Pod, Resources, SourceKind, Timestamp, marks};
use crate::plan::is_movable;
use crate::settings::{HeadroomRule, MAX_RESERVED_PODS};

pub(super) fn asks<'a>(
    cluster: &'a Cluster,
    rules: &'a [HeadroomRule],
    now: Timestamp,
) -> impl Iterator<Item = Ask> + 'a {
    let is_open = move |rule: &&HeadroomRule| rule.windows.is_empty() || rule.windows.iter().any(|it| it.is_open(now));
    rules.iter().filter(is_open).map(|rule| {
        let shape = cluster.scheduler.configure(Pod { needs: rule.needs.clone(), ..Pod::default() });
        let count = rule.replicas.max(by_share(rule, cluster)).min(MAX_RESERVED_PODS);
        Ask::spare(SourceKind::Headroom, ObjectKey::global(rule.name.clone()), shape, count)
    })
}

/// The share is of what pods request and not of what nodes have, or each node that it bought would ask for more.
fn by_share(rule: &HeadroomRule, cluster: &Cluster) -> u32 {
    let mut used = Resources::default();
    // A node that is being drained or is not ready still has pods that count.
    let is_counted = |node: &Node| {
        let mut lasting =
            node.taints.iter().filter(|it| !marks::is_our_taint(&it.key) && !marks::is_condition_taint(&it.key));
        rule.needs.selects(node) && lasting.all(|taint| !taint.is_hard() || rule.needs.tolerates(taint))
    };
    let hosts = cluster.hosts().take_while(|_| rule.percent > 0).filter(|(_, host)| is_counted(&host.node));
    hosts.flat_map(|(_, host)| &host.pods).filter(|pod| is_movable(pod)).for_each(|pod| used.add(&pod.needs.requests));
    let pieces = |(name, each): (&str, i64)| {
        (u128::from(used.get(name).unsigned_abs()) * u128::from(rule.percent))
            .div_ceil(u128::from(each.unsigned_abs()) * 100)
    };
    let most = rule.needs.requests.iter().filter(|(name, _)| *name != "pods").map(pieces).max();
    most.map_or(0, |count| count.try_into().unwrap_or(u32::MAX))
}
