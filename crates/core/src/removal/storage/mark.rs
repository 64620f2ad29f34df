//! Our mark on a storage record. It goes on and off in the same write as the changes that it describes, so they can be
//! undone exactly with no other memory.

use serde::{Deserialize, Serialize};

use crate::model::Identity;
use crate::model::{OwnerId, StorageNode, stored};
use crate::protocol::StorageEdit;

const VERSION: u32 = 1;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mark {
    version: u32,
    owner: OwnerId,
    was_open: bool,
    was_evacuating: bool,
}

fn ours(record: &StorageNode, identity: &Identity) -> Option<Mark> {
    stored::parse::<Mark>(record.mark.as_ref()?, VERSION).ok().filter(|mark| mark.owner == identity.owner)
}

pub(crate) fn is_ours(record: &StorageNode, identity: &Identity) -> bool {
    ours(record, identity).is_some()
}

/// The edit that keeps new copies off the node and has the others moved.
pub(crate) fn close(record: &StorageNode, identity: &Identity) -> StorageEdit {
    let mark = Mark {
        version: VERSION,
        owner: identity.owner.clone(),
        was_open: record.open,
        was_evacuating: record.evacuating,
    };
    StorageEdit { open: false, evacuating: true, mark: Some(stored::print(&mark).into()) }
}

/// The edit that undoes ours, if the record has our mark. A value that someone has changed since stays.
pub(crate) fn reopen(record: &StorageNode, identity: &Identity) -> Option<StorageEdit> {
    let mark = ours(record, identity)?;
    let evacuating = record.evacuating && mark.was_evacuating;
    Some(StorageEdit { open: record.open || (mark.was_open && !evacuating), evacuating, mark: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    const VERSION_1: &str = r#"{"version":1,"owner":"kube-system/lease","wasOpen":true,"wasEvacuating":false}"#;

    #[test]
    fn version_1_is_written_and_only_its_owner_undoes_it() {
        let identity = |owner: &str| Identity { owner: owner.into(), instance: "run".into() };
        let (us, open) = (identity("kube-system/lease"), StorageNode { open: true, ..StorageNode::default() });
        assert_eq!(close(&open, &us).mark.as_deref(), Some(VERSION_1));

        let closed = |mark: &str| StorageNode { evacuating: true, mark: Some(mark.into()), ..StorageNode::default() };
        assert_eq!(reopen(&closed(VERSION_1), &us), Some(StorageEdit::none(&open)));
        assert_eq!(reopen(&closed(VERSION_1), &identity("other/lease")), None);
        assert_eq!(reopen(&closed(&VERSION_1.replace(":1,", ":2,")), &us), None);
    }
}
