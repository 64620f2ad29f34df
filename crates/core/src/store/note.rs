//! The annotation that tells of a standby where no ledger does.

use serde::{Deserialize, Serialize};

use super::{VERSION, v1};
use crate::model::{Fleet, Group, Launch, Node, Purpose, Replacement, marks, stored};
use crate::store::record::RecordedLaunch;

/// Every annotation that has held such a note.
pub(crate) const KEYS: [&str; 2] = marks::STANDBY_NOTES;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Note {
    pub version: u32,
    pub base_size: u32,
    pub launch: RecordedLaunch,
}

/// The note for a replacement that is being called off, if it has asked for a machine.
pub(crate) fn of(replacement: &Replacement, fleet: &Fleet) -> Option<(&'static str, String)> {
    let (group, launch) = fleet.launches_of(replacement).next()?;
    let launch = RecordedLaunch { sent_from: None, ..RecordedLaunch::of(launch, group)? };
    Some((marks::STANDBY, stored::print(&Note { version: VERSION, base_size: fleet.base_size(group), launch })))
}

pub(crate) fn read(node: &Node, group: &Group) -> Option<Launch> {
    let present = node.annotations.get(marks::STANDBY).and_then(|text| stored::parse(text, VERSION).ok());
    let Note { base_size, launch, .. } = present.or_else(|| v1::note(node))?;
    Some(RecordedLaunch { sent_from: None, ..launch }.into_launch(Purpose::Standby(base_size), group))
}
