//! What must hold for a lower size to take the marked Machine, and no other.

use ebbtide_core::model::MachineState;
use ebbtide_core::protocol::{CloudError, RemovalTarget};

use super::family::serial_of;
use super::record::{Mark, unmarked};
use super::{Claim, Dialect, Family, Object};
use crate::Answer;

/// The Machine that a removal is about, while its group has it.
pub fn member_meant<'a>(family: &'a Family, target: &RemovalTarget) -> Option<&'a Object> {
    family.machines.iter().find(|machine| Some(serial_of(machine)) == target.serial)
}

/// Refuses a Machine that is not, or no longer, what the removal was decided on.
pub fn check_victim(dialect: &impl Dialect, family: &Family, victim: &Object, target: &RemovalTarget) -> Answer<()> {
    let refuse = |why: &str| Err(CloudError::Refused(format!("Machine {} {why}", victim.name())));
    let (member, id) = (dialect.member(family, victim), family.id_of(dialect, victim));
    if id != target.machine {
        refuse(&format!("is now {id}"))
    } else if family.machines.iter().filter(|machine| family.id_of(dialect, machine) == id).count() > 1 {
        refuse("shares its provider id with another")
    } else if target.node.is_some() && member.node.name.is_none() {
        refuse("names no Node")
    } else if let Some(why) = target.mismatch(&member.node) {
        refuse(&format!("is in doubt: {why}"))
    } else if target.launch_failed && !matches!(member.state, MachineState::Failed(_)) {
        refuse("has been launched after all")
    } else {
        member.kept.map_or(Ok(()), |why| refuse(&format!("is kept: {why}")))
    }
}

/// Requires that one set holds exactly the Machines that the group wants, so that a decrement of one takes one of them.
pub fn check_settled(dialect: &impl Dialect, family: &Family) -> Answer<()> {
    let wait = |why: String| Err(CloudError::Busy(why));
    if let Some(rollout) = family.rollout(dialect) {
        return wait(format!("{rollout} is under way"));
    }
    let (wanted, staying) = (family.group.replicas()?, family.staying(dialect).count());
    for object in [&family.group].into_iter().chain(family.active_sets()) {
        if object.is_deleting() {
            return wait(format!("{} is being deleted", object.name()));
        } else if !object.is_observed() || object.replicas()? != wanted {
            return wait(format!("the controller has yet to act on the last change to {}", family.group.name()));
        }
    }
    if staying != wanted as usize {
        return wait(format!("{} has {staying} Machines and wants {wanted}", family.group.name()));
    }
    Ok(())
}

/// The siblings whose marks must be cleared first, each as it should be and with what it had.
///
/// The group must be settled. No decrement is then waiting for a victim, so a mark of ours on a living sibling is a leftover.
pub fn stale_marks(dialect: &impl Dialect, family: &Family, victim: &Object) -> Answer<Vec<(Object, String)>> {
    let mut stale = Vec::new();
    for sibling in family.machines.iter().filter(|machine| machine.uid() != victim.uid()) {
        let (ours, is_leaving) = (Mark::on(sibling), family.is_leaving(dialect, sibling));
        // An earlier decrement has paid for it, and its mark keeps it ahead of every living Machine.
        if is_leaving && ours.as_ref().is_some_and(|mark| mark.stands(dialect, sibling)) {
            continue;
        }
        let mut cleared = unmarked(dialect, sibling);
        let had = match dialect.claim(family, &cleared) {
            Claim::Holds(why) => return Err(CloudError::Busy(why)),
            Claim::Stale(what) => {
                dialect.clear(&mut cleared);
                Some(what)
            }
            Claim::None => {
                ours.map(|mark| format!("the mark of removal {} on Machine {}", mark.removal, sibling.name()))
            }
        };
        stale.extend(had.filter(|_| !is_leaving).map(|what| (cleared, what)));
    }
    Ok(stale)
}
