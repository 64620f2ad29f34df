//! Whom a decrement has taken.

use std::collections::HashMap;

use ebbtide_core::model::MachineId;
use ebbtide_core::protocol::RemovalTarget;

use super::checks::member_meant;
use super::family::placeholder;
use super::record::Roster;
use super::{Dialect, Family, Object};
use crate::Answer;

/// The healthy siblings that a decrement must spare.
pub fn roster(dialect: &impl Dialect, family: &Family, victim: &Object) -> Roster {
    let is_sound = |machine: &&Object| machine.uid() != victim.uid() && !dialect.member(family, machine).has_failed;
    Roster::of(&family.staying(dialect).filter(is_sound).map(Object::name).collect::<Vec<_>>())
}

/// A sibling that began to go after the decrement, and no later than the Machine that the decrement was meant for.
///
/// Nothing records who deleted a Machine, so one that a person deletes in that moment is taken for a bystander too.
pub fn bystander(
    dialect: &impl Dialect,
    family: &Family,
    siblings: &Roster,
    target: &RemovalTarget,
) -> Answer<Option<MachineId>> {
    let Some(victim) = member_meant(family, target) else { return Ok(None) };
    let is_spared = !family.is_leaving(dialect, victim);
    if is_spared && family.has_surplus(dialect)? {
        return Ok(None);
    }
    let present: HashMap<&str, &Object> = family.machines.iter().map(|machine| (machine.name(), machine)).collect();
    let went_first = |sibling: &Object| match (sibling.deleted_at(), victim.deleted_at()) {
        (Some(its), Some(victims)) => its <= victims,
        _ => is_spared && family.is_leaving(dialect, sibling),
    };
    Ok(siblings.names().find_map(|name| match present.get(name.as_str()) {
        Some(sibling) if went_first(sibling) && !dialect.member(family, sibling).has_failed => {
            Some(family.id_of(dialect, sibling))
        }
        Some(_) => None,
        None => is_spared.then(|| placeholder(family.group.namespace(), &name)),
    }))
}
