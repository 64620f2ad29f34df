//! What the status of a Machine or a MachineDeployment means.

use ebbtide_core::model::{ExpectedNode, LaunchError, MachineId, MachineState, Text, marks};

use super::order::is_triggered;
use crate::machines::{Family, Member, Object};

const MACHINE_NAME_LABEL: &str = "node.gardener.cloud/machine-name";

/// A Machine and its Node spell the provider id differently on most clouds, but for its last part.
pub fn machine_id(provider_id: &str) -> Option<MachineId> {
    provider_id.rsplit('/').next().filter(|last| !last.is_empty()).map(MachineId::from)
}

pub fn phase(machine: &Object) -> &str {
    machine.text("/status/currentStatus/phase").unwrap_or_default()
}

/// The controller gives this phase only to a Machine whose Node it sees.
pub fn has_node(machine: &Object) -> bool {
    phase(machine) == "Running" && !machine.is_deleting()
}

pub fn is_preserved(machine: &Object) -> bool {
    let expiry = machine.text("/status/currentStatus/preserveExpiryTime").and_then(|time| time.parse().ok());
    expiry.is_some_and(|expiry: jiff::Timestamp| expiry > jiff::Timestamp::now())
        || machine.annotation(marks::PRESERVE) == Some("now")
}

pub fn member(family: &Family, machine: &Object) -> Member {
    let phase = phase(machine);
    let state = match (phase, launch_error(machine)) {
        ("Terminating", _) => MachineState::Deleting,
        ("" | "CrashLoopBackOff" | "Failed", Some(error)) => MachineState::Failed(error),
        ("" | "CrashLoopBackOff" | "Pending" | "Available", _) => MachineState::Creating,
        _ => MachineState::Running,
    };
    let kept = if is_preserved(machine) {
        Some("it is preserved".into())
    } else if phase == "Failed" {
        Some("it has failed, and machine-controller-manager replaces it".into())
    } else if is_triggered(family, machine) {
        Some("someone else has asked for its deletion".into())
    } else if family.group.at("/spec/paused") == true {
        Some("its MachineDeployment is paused".into())
    } else {
        rejected_credentials(&family.group).map(Text::from)
    };
    Member {
        id: machine.text("/spec/providerID").and_then(machine_id),
        state,
        node: ExpectedNode {
            name: machine.label("node").filter(|name| !name.is_empty()).map(Text::from),
            marks: vec![(Text::const_new(MACHINE_NAME_LABEL), machine.name().into())],
        },
        kept,
        has_failed: phase == "Failed",
    }
}

/// The controller retries a creation until it times out. Only a lack of capacity is worth giving up on sooner.
fn launch_error(machine: &Object) -> Option<LaunchError> {
    let operation = machine.at("/status/lastOperation");
    let code = operation["errorCode"].as_str().filter(|code| !code.is_empty());
    let is_final = code == Some("ResourceExhausted") || phase(machine) == "Failed";
    (operation["type"] == "Create" && operation["state"] == "Failed" && is_final).then(|| LaunchError {
        code: code.unwrap_or("CreationFailed").into(),
        message: operation["description"].as_str().unwrap_or_default().into(),
    })
}

/// While the cloud turns the controller's credentials down, it can neither create a machine nor destroy one.
pub fn rejected_credentials(deployment: &Object) -> Option<String> {
    let failures = deployment.items("/status/failedMachines");
    let failure = failures.iter().find(|machine| machine["lastOperation"]["errorCode"] == "Unauthenticated")?;
    let name = failure["name"].as_str().unwrap_or_default();
    Some(format!("the cloud rejects machine-controller-manager's credentials, as Machine {name} shows"))
}

/// A rollout in which only one set has Machines: it has yet to make the first new one, or updates them in place.
pub fn rollout(family: &Family) -> Option<Text> {
    const CLASS: &str = "/spec/template/spec/class/name";
    let wanted = family.group.text(CLASS);
    if family.active_sets().any(|set| set.text(CLASS) != wanted) {
        return Some(format!("a rollout to MachineClass {}", wanted.unwrap_or_default()).into());
    }
    let updating = family.machines.iter().find(|it| matches!(phase(it), "InPlaceUpdating" | "InPlaceUpdateSuccessful"));
    updating.map(|machine| format!("an update in place of Machine {}", machine.name()).into())
}
