//! The siblings that a MachineSet might delete in place of the Machine that we mark.

use super::{ClusterApi, status};
use crate::machines::{Claim, Family, Object};

/// The start of the value of our marks. Cluster API looks only at whether the annotation is there.
pub const OUR_MARK: &str = "ebbtide/";

/// The living Machines that may tie with a marked one for being unhealthy. From v1.9 none does.
pub struct Ties<'a>(Vec<&'a Object>);

impl<'a> Ties<'a> {
    pub fn among(family: &'a Family) -> Self {
        let may_tie = !family.active_sets().all(status::ranks_marks_first);
        Self(family.machines.iter().filter(|it| may_tie && !it.is_deleting() && status::is_unhealthy(it)).collect())
    }

    /// Why a decrement that is meant for this Machine could fall on another.
    pub fn against(&self, victim: &Object) -> Option<String> {
        // Ties go to the lower name. Failed Machines must be able to leave in that order, or each would keep the others.
        let name =
            self.0.iter().map(|it| it.name()).find(|name| *name < victim.name() || !status::is_unhealthy(victim))?;
        Some(format!("Machine {name} is not healthy, and Cluster API before v1.9 may delete it first"))
    }
}

/// Why the mark alone could delete this Machine, with no decrement and before the last look at its Node.
///
/// Early v1.6 under these policies ranks a marked Machine with those that are being deleted, and the lower name then
/// takes the surplus that one of them stands for. Nothing tells that release from the others before v1.9.
pub fn displaced_deletion(family: &Family, victim: &Object) -> Option<String> {
    let set = family.sets.iter().find(|set| victim.controller() == Some(set.uid()))?;
    if status::ranks_marks_first(set) || !matches!(set.text("/spec/deletePolicy"), Some("Oldest" | "Newest")) {
        return None;
    }
    let mut deleting = family.machines.iter().filter(|it| it.is_deleting() && it.controller() == Some(set.uid()));
    let name = deleting.find(|it| it.name() > victim.name())?.name();
    Some(format!("Machine {name} is still being deleted, and Cluster API v1.6 would act on a mark at once"))
}

impl ClusterApi {
    /// A mark that is not ours may be a person's wish, so it stays.
    pub(super) fn claim_of(&self, machine: &Object) -> Claim {
        let (key, name) = (&self.keys.delete_machine, machine.name());
        match machine.annotation(key).filter(|_| !machine.is_deleting()) {
            None => Claim::None,
            Some(value) if value.starts_with(OUR_MARK) => Claim::Stale(format!("our own {key} on Machine {name}")),
            Some(value) if is_go_time(value) && self.config.clears_upstream_marks => {
                Claim::Stale(format!("upstream's {key} on Machine {name}"))
            }
            Some(_) => Claim::Holds(format!("Machine {name} has the annotation {key}, so it would be deleted first")),
        }
    }
}

/// Upstream writes the time as Go prints it, such as `2026-01-02 15:04:05.999 +0000 UTC m=+12.5`.
fn is_go_time(text: &str) -> bool {
    let [date, time, offset, _zone, ..] = text.split(' ').collect::<Vec<_>>()[..] else { return false };
    jiff::fmt::strtime::parse("%F %T%.f %z", format!("{date} {time} {offset}")).is_ok()
}
