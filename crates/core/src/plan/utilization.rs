//! How much of a node its pods request, by upstream's rules.

use std::sync::Arc;

use super::Situation;
use super::eviction::is_overdue;
use crate::model::{GroupOptions, Node, Pod, Role, Text};

const GPU_RESOURCES: [&str; 5] =
    ["nvidia.com/gpu", "habana.ai/gaudi", "gpu.intel.com/xe", "amd.com/gpu", "microsoft.com/directx"];

/// The kind of GPU that the node advertises.
pub(super) fn gpu_resource(node: &Node) -> Option<&'static str> {
    GPU_RESOURCES.into_iter().find(|name| node.allocatable.get(name) > 0)
}

/// A node's share in use, and the highest share at which it may go.
#[derive(Clone, Copy, Debug)]
pub(super) struct Utilization {
    pub share: f64,
    threshold: f64,
}

impl Utilization {
    pub fn of(node: &Node, pods: &[Arc<Pod>], gpu_label: Option<&Text>, options: &GroupOptions, at: Situation) -> Self {
        let share = |resource: &str| {
            let (mut requested, mut room) = (0.0, node.allocatable.get(resource) as f64);
            for pod in pods.iter().filter(|pod| !is_overdue(pod, at.now)) {
                let amount = pod.needs.requests.get(resource) as f64;
                match pod.policy.role {
                    Role::Daemon if options.ignore_daemon_utilization => room -= amount,
                    Role::Mirror if at.settings.shrink.ignore_mirror_utilization => room -= amount,
                    _ => requested += amount,
                }
            }
            if requested == 0.0 { 0.0 } else { requested / room.max(1.0) }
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
        (self.share > self.threshold).then_some((self.share * 100.0).ceil() as u32)
    }
}
