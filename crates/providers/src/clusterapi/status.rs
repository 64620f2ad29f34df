//! What the controllers report of an object, wherever its version keeps that.

use ebbtide_core::model::{LaunchError, MachineState};
use serde_json::Value;

use crate::machines::Object;

/// Upstream's code for a Machine that failed before it had a Node.
const PROVISIONING_FAILED: &str = "ProvisioningFailed";

pub fn node_name(machine: &Object) -> Option<&str> {
    machine.text("/status/nodeRef/name")
}

pub fn state(machine: &Object) -> MachineState {
    match (node_name(machine), failure(machine)) {
        (Some(_), _) => MachineState::Running,
        (None, Some(message)) => {
            MachineState::Failed(LaunchError { code: PROVISIONING_FAILED.into(), message: message.into() })
        }
        (None, None) => MachineState::Creating,
    }
}

/// Whether a MachineSet would rather delete it than a sound Machine.
pub fn is_unhealthy(machine: &Object) -> bool {
    // Any Machine's Node fails in the course of its deletion, so that tells nothing of why it was deleted.
    let has_bad_node = !machine.is_deleting() && condition(machine, "NodeHealthy", "False").is_some();
    has_bad_node
        || node_name(machine).is_none()
        || failure(machine).is_some()
        || condition(machine, "HealthCheckSucceeded", "False").is_some()
}

/// Whether its own cluster has lost the Node that it had.
pub fn has_lost_its_node(machine: &Object) -> bool {
    condition(machine, "NodeHealthy", "False")
        .is_some_and(|condition| condition["reason"] == "NodeDeleted" || condition["reason"] == "NodeNotFound")
}

/// From v1.9 this also shows a paused Cluster, which upstream's role may not read.
pub fn reports_pause(object: &Object) -> bool {
    condition(object, "Paused", "True").is_some()
}

/// Whether its controller is v1.9 or later, and so takes a marked Machine before an unhealthy one.
pub fn ranks_marks_first(set: &Object) -> bool {
    let version = set.text("/apiVersion").and_then(|text| text.rsplit('/').next()).unwrap_or_default();
    version == "v1beta2" || set.at("/status/v1beta2").is_object()
}

/// In v1beta2 a failure is not final and its message is never cleared, so a provider id shows that it was overcome.
fn failure(machine: &Object) -> Option<&str> {
    let is_provisioned = machine.text("/spec/providerID").is_some();
    let deprecated = machine.text("/status/deprecated/v1beta1/failureMessage").filter(|_| !is_provisioned);
    machine.text("/status/failureMessage").or(deprecated)
}

fn condition<'a>(object: &'a Object, kind: &str, status: &str) -> Option<&'a Value> {
    let mut conditions = object.items("/status/conditions").iter().chain(object.items("/status/v1beta2/conditions"));
    conditions.find(|condition| condition["type"] == kind && condition["status"] == status)
}
