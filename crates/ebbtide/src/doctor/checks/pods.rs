//! Pods whose place depends on something that Ebbtide does not model.

use std::collections::BTreeMap;

use ebbtide_core::fit::unmodelled;
use ebbtide_core::model::{Pod, Role, Unmodelled};

use crate::doctor::facts::{Facts, Gap, Known};
use crate::doctor::finding::{Code, Findings};
use crate::show::units::count;

const DEFAULT_SCHEDULER: &str = "default-scheduler";

pub fn check(facts: &Facts, found: &mut Findings) -> Known<String> {
    let cluster = facts.cluster.as_ref().map_err(Gap::clone)?;
    for (kind, key, problem) in cluster.unreadable() {
        let text = "These objects cannot be decoded. Ebbtide plans without them, and keeps any node that they are on";
        let fix = "Correct the field that is named, or report it if the object is valid";
        found.about(format_args!("{kind:?} {key}: {}", problem.error), Code::Undecodable, text, fix);
    }
    facts.pod_gap.clone().map_or(Ok(()), Err)?;
    let placed = cluster.hosts().flat_map(|(_, host)| &host.pods);
    let pods: Vec<&Pod> = placed.chain(cluster.waiting()).map(|pod| &**pod).collect();
    let (mut by_rule, mut by_scheduler) = (BTreeMap::new(), BTreeMap::new());
    for pod in pods.iter().filter(|pod| pod.policy.role == Role::Workload) {
        if let Some(rule) = unmodelled(cluster, pod) {
            *by_rule.entry((rule, workload(pod))).or_insert(0usize) += 1;
        }
        if !["", DEFAULT_SCHEDULER].contains(&pod.policy.scheduler.as_str()) {
            *by_scheduler.entry((&pod.policy.scheduler, workload(pod))).or_insert(0usize) += 1;
        }
    }
    for ((rule, workload), pods) in by_rule {
        let (code, cause, fix) = match rule {
            Unmodelled::DeviceRule => (
                Code::ResourceClaims,
                "a resource claim of theirs has a rule that is not known here",
                "Write the claim without that rule, or size their groups by hand",
            ),
            Unmodelled::FailingSelector => (
                Code::ResourceClaims,
                "a device selector of theirs fails, which stops the scheduler too",
                "Have the selector test for an attribute before it reads it",
            ),
            Unmodelled::GroupRule => (
                Code::GroupRule,
                "their pod group has a topology, claims or a parent",
                "Ask for their room with a ProvisioningRequest, or size their groups by hand",
            ),
            Unmodelled::UnknownOperator => (
                Code::UnknownOperator,
                "a toleration or selector of theirs has an operator from a later Kubernetes",
                "Write the rule with the older operators, or size their groups by hand",
            ),
            Unmodelled::HiddenObjects => (
                Code::HiddenObjects,
                "the role hides their volumes, devices or pod groups, or the namespaces that they select",
                "Grant the missing permissions that are listed here",
            ),
        };
        let text = format!("These pods buy no nodes and keep their own, since {cause}");
        found.about(format_args!("{workload}, {}", count(pods, "pod")), code, text, fix);
    }
    for ((scheduler, workload), pods) in by_scheduler {
        found.about(
            format_args!("{workload}, {}: {scheduler}", count(pods, "pod")),
            Code::OtherScheduler,
            "These pods have another scheduler, and Ebbtide plans for them by the default one's rules",
            "If it is stricter, annotate them cluster-autoscaler.kubernetes.io/safe-to-evict=false. If it never marks a pod \
             unschedulable, name it in --bypassed-scheduler-names",
        );
    }
    Ok(format!("Every rule of {} is modelled", count(pods.len(), "pod")))
}

/// Replicas are named together, by their controller.
fn workload(pod: &Pod) -> String {
    format!("{}/{}", pod.key.namespace, pod.policy.owner.as_ref().map_or(&pod.key.name, |owner| &owner.name))
}
