//! What a pass has come to: its last line, and its exit status.

use std::collections::BTreeSet;

use ebbtide_core::model::MachineId;
use ebbtide_core::notice::Notice;
use ebbtide_core::status::Status;

#[derive(Default)]
pub struct Tally {
    /// Those that are gone or, in a dry run, would go.
    reaped: BTreeSet<MachineId>,
    failed: BTreeSet<MachineId>,
    /// A removal that was stuck and has moved on is no failure.
    stuck: BTreeSet<MachineId>,
    handed_on: usize,
    spared: usize,
    unreadable_groups: usize,
}

impl Tally {
    pub fn count(&mut self, notices: &[Notice], status: &Status) {
        for notice in notices {
            match notice {
                Notice::Removed(leaver) | Notice::WouldReap(leaver) | Notice::NodeLeft { leaver, .. } => {
                    self.reaped.insert(leaver.machine.clone());
                }
                Notice::Restored { leaver, why } if why.is_failure() => {
                    self.failed.insert(leaver.machine.clone());
                }
                Notice::NotRefilled { leaver, .. } => {
                    self.failed.insert(leaver.machine.clone());
                }
                _ => {}
            }
        }
        let stuck = status.removals.iter().filter(|removal| removal.stuck.is_some());
        self.stuck = stuck.map(|removal| removal.leaver.machine.clone()).collect();
        self.handed_on = status.removals.len();
        self.spared = status.spared.len();
        self.unreadable_groups = status.groups.iter().filter(|group| group.fault.is_some()).count();
    }

    fn failures(&self) -> usize {
        self.failed.union(&self.stuck).count()
    }

    pub fn has_failures(&self) -> bool {
        self.failures() + self.unreadable_groups > 0
    }

    pub fn summary(&self, is_dry: bool) -> String {
        let Self { reaped, handed_on, spared, unreadable_groups, .. } = self;
        let (reaped, failed) = (reaped.len(), self.failures());
        let unread = (*unreadable_groups > 0).then(|| format!("; groups that cannot be read: {unreadable_groups}"));
        let unread = unread.unwrap_or_default();
        match is_dry {
            true => format!("the dry run is over: {reaped} would be reaped, {spared} spared{unread}"),
            false => {
                format!(
                    "the pass is over: {reaped} reaped, {failed} failed, {handed_on} handed on, {spared} spared{unread}"
                )
            }
        }
    }
}
