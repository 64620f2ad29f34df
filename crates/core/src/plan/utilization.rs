//! How much of a node its pods request, by upstream's rules.

use super::Situation;
use super::devices::{accelerators, awaits_accelerator, devices, is_labelled};
use super::eviction::is_overdue;
use crate::model::{Cluster, Fleet, Group, GroupOptions, Host, Inventory, PodClaim, Role, Text};

/// A node's share in use, and the highest share at which it may go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Utilization {
    pub share: f64,
    threshold: f64,
}

/// As people are shown it.
pub(crate) fn percent_in_use(
    host: &Host,
    group: Option<&Group>,
    cluster: &Cluster,
    fleet: &Fleet,
    situation: Situation,
) -> u32 {
    Utilization::in_group(host, group, cluster, fleet, situation).percent()
}

impl Utilization {
    pub fn in_group(host: &Host, group: Option<&Group>, cluster: &Cluster, fleet: &Fleet, at: Situation) -> Self {
        let defaults = &at.settings.group_defaults;
        Self::of(host, cluster, fleet.gpu_label.as_ref(), &group.map_or(*defaults, |group| group.options(defaults)), at)
    }

    fn of(host: &Host, cluster: &Cluster, gpu_label: Option<&Text>, options: &GroupOptions, at: Situation) -> Self {
        let (node, ignores_mirrors) = (&host.node, at.settings.shrink.ignore_mirror_utilization);
        let share_of = |resource: &str, ignores_daemons: bool, ignores_mirrors: bool| {
            // Reading every pod of every node would be most of an idle scan.
            let has_exceptions = host.terminating > 0 || ignores_daemons || ignores_mirrors;
            let mut room = node.allocatable.get(resource);
            let mut requested = room.wrapping_sub(host.free.get(resource));
            for pod in if has_exceptions { &host.pods[..] } else { &[] } {
                let is_ignored = match pod.policy.role {
                    Role::Daemon => ignores_daemons,
                    Role::Mirror => ignores_mirrors,
                    Role::Workload => false,
                };
                let (amount, is_overdue) = (pod.needs.requests.get(resource), is_overdue(pod, at.now));
                requested = requested.wrapping_sub(if is_overdue || is_ignored { amount } else { 0 });
                room = room.saturating_sub(if is_ignored && !is_overdue { amount } else { 0 });
            }
            requested.cast_unsigned() as f64 / room.max(1) as f64
        };
        let share = |resource| share_of(resource, options.ignore_daemon_utilization, ignores_mirrors);
        let of_device = |share| Self { share, threshold: options.gpu_utilization_threshold };
        let (claimed_accelerators, claimed_others) = claimed(host, cluster, at);
        if let Some(busiest) =
            accelerators(node, gpu_label).map(share).chain(claimed_accelerators).max_by(f64::total_cmp)
        {
            return of_device(busiest);
        } else if let Some(busiest) = claimed_others.filter(|_| is_labelled(node, gpu_label)) {
            return of_device(busiest);
        } else if awaits_accelerator(node, gpu_label) {
            return of_device(0.0);
        }
        // Plugins advertise devices such as /dev/fuse on every node, so an idle one does not outweigh busy cores.
        let plain = Self { share: share("cpu").max(share("memory")), threshold: options.utilization_threshold };
        let in_use = devices(&node.allocatable).filter(|name| host.free.get(name) < node.allocatable.get(name));
        let busiest =
            in_use.map(|name| share_of(name, true, true)).chain(claimed_others).max_by(f64::total_cmp).map(of_device);
        busiest.filter(|it| it.excess().is_some() && plain.excess().is_none()).unwrap_or(plain)
    }

    /// The share as a percentage, if it is too high for the node to go.
    pub fn excess(self) -> Option<u32> {
        (self.share > self.threshold).then(|| self.percent())
    }

    fn percent(self) -> u32 {
        (self.share * 100.0).ceil() as u32
    }
}

/// The share that workloads have claimed of the node's busiest pool of accelerators, and of its busiest other pool.
fn claimed(host: &Host, cluster: &Cluster, at: Situation) -> (Option<f64>, Option<f64>) {
    if !cluster.devices.has_pools() {
        return (None, None);
    }
    let (devices, objects) = (&cluster.devices, cluster.objects());
    let mut inventory = Inventory::unused(&host.node, devices.local_pools(&host.node.name));
    let mut claims = Vec::new();
    for pod in host.pods.iter().filter(|pod| pod.policy.role == Role::Workload && !is_overdue(pod, at.now)) {
        let named = pod.needs.device_claims.iter().filter_map(|claim| match claim {
            PodClaim::Named(name) => objects.device_claim(&pod.beside(name)),
            PodClaim::Own { .. } => None,
        });
        claims.extend(named.chain(devices.own_claims(pod, objects)));
    }
    claims.sort_by_key(|claim| std::ptr::from_ref(*claim));
    claims.dedup_by(|a, b| std::ptr::eq(*a, *b));
    claims
        .iter()
        .flat_map(|claim| &claim.allocation)
        .flat_map(|it| &it.grants)
        .for_each(|it| inventory.count_grant(it));
    let busiest = |of_accelerators: bool| {
        let pools = inventory.shares_in_use().filter(|(pool, _)| (pool.set.accelerators() > 0) == of_accelerators);
        pools.map(|(_, share)| share).max_by(f64::total_cmp)
    };
    (busiest(true), busiest(false))
}
