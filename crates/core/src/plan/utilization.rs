//! How much of a node its pods request, by upstream's rules.

use super::Situation;
use super::eviction::is_overdue;
use crate::model::{Fleet, Group, GroupOptions, Host, Node, Role, Template, Text};
use crate::status::Gpu;

pub(super) const GPU_RESOURCES: [&str; 5] =
    ["nvidia.com/gpu", "habana.ai/gaudi", "gpu.intel.com/xe", "amd.com/gpu", "microsoft.com/directx"];

/// The kind of GPU that the node advertises.
pub(super) fn gpu_resource(node: &Node) -> Option<&'static str> {
    GPU_RESOURCES.into_iter().find(|name| node.allocatable.get(name) > 0)
}

/// What a template says of GPUs, if anything.
pub(crate) fn gpu_of(template: &Template, gpu_label: Option<&Text>) -> Option<Gpu> {
    let resource = GPU_RESOURCES.into_iter().find(|name| template.allocatable.get(name) > 0);
    let model = gpu_label.and_then(|label| template.labels.get(label)).cloned();
    (resource.is_some() || model.is_some()).then_some(Gpu { resource, model })
}

/// A node's share in use, and the highest share at which it may go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Utilization {
    pub share: f64,
    threshold: f64,
}

/// As people are shown it.
pub(crate) fn percent_in_use(host: &Host, group: Option<&Group>, fleet: &Fleet, situation: Situation) -> u32 {
    Utilization::in_group(host, group, fleet, situation).percent()
}

impl Utilization {
    pub fn in_group(host: &Host, group: Option<&Group>, fleet: &Fleet, at: Situation) -> Self {
        let defaults = &at.settings.group_defaults;
        Self::of(host, fleet.gpu_label.as_ref(), &group.map_or(*defaults, |group| group.options(defaults)), at)
    }

    fn of(host: &Host, gpu_label: Option<&Text>, options: &GroupOptions, at: Situation) -> Self {
        let (node, ignores_mirrors) = (&host.node, at.settings.shrink.ignore_mirror_utilization);
        // Reading every pod of every node would be most of an idle scan.
        let has_exceptions = host.terminating > 0 || options.ignore_daemon_utilization || ignores_mirrors;
        let share = |resource: &str| {
            let mut room = node.allocatable.get(resource);
            let mut requested = room.wrapping_sub(host.free.get(resource));
            for pod in if has_exceptions { &host.pods[..] } else { &[] } {
                let is_ignored = match pod.policy.role {
                    Role::Daemon => options.ignore_daemon_utilization,
                    Role::Mirror => ignores_mirrors,
                    Role::Workload => false,
                };
                let (amount, is_overdue) = (pod.needs.requests.get(resource), is_overdue(pod, at.now));
                requested = requested.wrapping_sub(if is_overdue || is_ignored { amount } else { 0 });
                room = room.saturating_sub(if is_ignored && !is_overdue { amount } else { 0 });
            }
            requested.cast_unsigned() as f64 / room.max(1) as f64
        };
        let labelled = gpu_label.is_some_and(|label| node.labels.get(label).is_some());
        match gpu_resource(node) {
            Some(gpu) => Self { share: share(gpu), threshold: options.gpu_utilization_threshold },
            None if labelled => Self { share: 0.0, threshold: options.gpu_utilization_threshold },
            None => Self { share: share("cpu").max(share("memory")), threshold: options.utilization_threshold },
        }
    }

    /// The share as a percentage, if it is too high for the node to go.
    pub fn excess(self) -> Option<u32> {
        (self.share > self.threshold).then(|| self.percent())
    }

    fn percent(self) -> u32 {
        (self.share * 100.0).ceil() as u32
    }
}
