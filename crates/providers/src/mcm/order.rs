//! The order in which machine-controller-manager takes Machines from a set, as far as every release agrees on it.

use super::states::{is_preserved, phase};
use crate::machines::{Claim, Family, Object};

pub const PRIORITY: &str = "machinepriority.machine.sapcloud.io";
/// It sorts ahead of the 1 that Gardener's autoscaler writes, and unlike that it deletes nothing by itself.
pub const OUR_PRIORITY: i64 = 0;
const FORKS_PRIORITY: i64 = 1;
const DEFAULT_PRIORITY: i64 = 3;
const MARK_TIME: &str = "machine.sapcloud.io/marked-for-deletion-time";
const CREATED: &str = "/metadata/creationTimestamp";
const TRIGGER: &str = "node.machine.sapcloud.io/trigger-deletion-by-mcm";

fn priority(machine: &Object) -> i64 {
    machine.annotation(PRIORITY).and_then(|text| text.parse().ok()).unwrap_or(DEFAULT_PRIORITY)
}

/// Whether the MachineDeployment asks for the Machine's deletion. Entries are `NAME` or `NAME~TIME`.
pub fn is_triggered(family: &Family, machine: &Object) -> bool {
    let mut entries = family.group.annotation(TRIGGER).unwrap_or_default().split(',');
    entries.any(|entry| entry.split('~').next().map(str::trim) == Some(machine.name()))
}

/// Whether a Machine that is being deleted may still fill a place in the set that a decrement would fall on.
fn may_be_counted(family: &Family, machine: &Object) -> bool {
    let set = machine.controller();
    let is_retired = family.sets.iter().any(|it| Some(it.uid()) == set && it.replicas() == Ok(0));
    // A release that counts it makes no Machine in its place, and so leaves the set short.
    let living = || family.machines.iter().filter(|it| it.controller() == set && !it.is_deleting());
    let is_newer = |it: &Object| machine.deleted_at().is_some_and(|at| it.text(CREATED) >= Some(at));
    let is_replaced = || living().any(is_newer) && family.group.replicas() == Ok(living().count() as u32);
    !(is_retired || (phase(machine) == "Terminating" && is_replaced()))
}

pub fn claim(family: &Family, sibling: &Object) -> Claim {
    let (name, its_priority) = (sibling.name(), priority(sibling));
    if sibling.is_deleting() || phase(sibling) == "Terminating" {
        // Some releases still count it as surplus, and would then take a Machine as soon as it is marked.
        if may_be_counted(family, sibling) {
            Claim::Holds(format!("Machine {name} is still being deleted"))
        } else {
            Claim::None
        }
    } else if phase(sibling) == "Failed" && !is_preserved(sibling) {
        Claim::Holds(format!("Machine {name} has failed, and would go in its place"))
    } else if is_triggered(family, sibling) {
        Claim::Holds(format!("{TRIGGER} asks for the deletion of Machine {name}"))
    } else if its_priority <= OUR_PRIORITY {
        Claim::Holds(format!("Machine {name} has {PRIORITY} {its_priority}, and could be taken first"))
    } else if its_priority == FORKS_PRIORITY {
        Claim::Stale(format!("the stale priority {its_priority} of Machine {name}"))
    } else if sibling.annotation(MARK_TIME).is_some() {
        Claim::Stale(format!("the stale {MARK_TIME} of Machine {name}"))
    } else {
        Claim::None
    }
}

pub fn clear(machine: &mut Object) {
    if priority(machine) == FORKS_PRIORITY {
        machine.annotate(PRIORITY, Some(&DEFAULT_PRIORITY.to_string()));
    }
    machine.annotate(MARK_TIME, None);
}
