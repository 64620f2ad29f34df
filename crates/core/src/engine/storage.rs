//! Chores for the storage layer: say what the role withholds, and clear marks of ours that no removal follows.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{Cluster, Identity, Sight, StorageNode, StorageRef, marks};
use crate::notice::Notice;
use crate::outbox::{Outbox, RetriedRequest};
use crate::protocol::{StorageReply, StorageRequest};
use crate::removal::{Removals, storage_mark};
use crate::settings::{Mode, Settings, StorageMode};

/// How often the server is asked what the role allows.
const RIGHTS_PAUSE: Duration = Duration::from_secs(60);
/// After this many failures in a row, a mark that cannot be cleared is reported.
const MAX_FAILURES: u32 = 6;

#[derive(Clone, Debug, Default)]
pub(super) struct StorageChores {
    blindness_is_told: bool,
    rights: RetriedRequest,
    /// The records whose mark is being cleared.
    strays: BTreeMap<StorageRef, RetriedRequest>,
}

impl StorageChores {
    /// Takes in replies, and says once what cannot be read or written.
    pub fn advance(&mut self, cluster: &mut Cluster, settings: &Settings, out: &mut Outbox) {
        self.report_blindness(cluster, settings.shrink.storage, out);
        // Advice is for a role that may write, and even asking what ours allows is a POST.
        if settings.mode != Mode::Advisory {
            self.follow_rights(cluster, out);
        }
        for (record, retried) in &mut self.strays {
            let Some(result) = retried.collect(out).map(|reply| reply.storage()) else { continue };
            retried.failed(out);
            if let (Err(error), MAX_FAILURES..) = (result, retried.failures()) {
                out.remind(Notice::StorageRecordLeft { node: record.key.name.as_str().into(), why: error.to_string() });
            }
        }
    }

    /// The records that had a stray mark at the last look.
    pub fn strays(&self) -> impl Iterator<Item = &StorageRef> {
        self.strays.keys()
    }

    fn report_blindness(&mut self, cluster: &Cluster, mode: StorageMode, out: &mut Outbox) {
        let blocks = mode == StorageMode::Required;
        let denied = match cluster.views.storage_sight() {
            Sight::Denied(what) => Some(what),
            Sight::Absent if blocks => None,
            Sight::Current => return self.blindness_is_told = false,
            Sight::Absent | Sight::Behind => return,
        };
        if !std::mem::replace(&mut self.blindness_is_told, true) {
            out.tell(Notice::StorageUnreadable { denied: denied.cloned(), blocks });
        }
    }

    fn follow_rights(&mut self, cluster: &mut Cluster, out: &mut Outbox) {
        match self.rights.collect(out).map(|reply| reply.storage()) {
            Some(Ok(StorageReply::Rights(missing))) => {
                self.rights.succeeded();
                self.rights.rest(out, RIGHTS_PAUSE);
                let verbs: Vec<_> = missing.to_edit.iter().chain(&missing.to_delete).cloned().collect();
                if missing != cluster.missing_rights && !verbs.is_empty() {
                    out.tell(Notice::StorageReadOnly { verbs, may_edit: missing.may_edit() });
                }
                cluster.missing_rights = missing;
            }
            Some(_) => self.rights.failed(out),
            None => {}
        }
        if let Some(record) = cluster.objects().storage_nodes().next()
            && cluster.views.storage_sight() == Sight::Current
            && self.rights.is_due(out)
        {
            self.rights.send(out, StorageRequest::Rights { namespace: record.reference.key.namespace.clone() });
        }
    }

    /// Such a mark is left when its write lands late, or when both the ledger and the Node's record are lost.
    pub fn clear_strays(&mut self, cluster: &Cluster, removals: &Removals, identity: &Identity, out: &mut Outbox) {
        if cluster.views.storage_sight() != Sight::Current {
            return;
        }
        let mut earlier = std::mem::take(&mut self.strays);
        for record in cluster.objects().storage_nodes().filter(|record| record.mark.is_some()) {
            let Some(request) = remedy(record, cluster, identity).filter(|_| !removals.follow(record)) else {
                continue;
            };
            let mut retried = earlier.remove(&record.reference).unwrap_or_default();
            if retried.is_due(out) {
                retried.send(out, request);
            }
            self.strays.insert(record.reference.clone(), retried);
        }
    }
}

fn remedy(record: &StorageNode, cluster: &Cluster, identity: &Identity) -> Option<StorageRequest> {
    let (undo, name) = (storage_mark::reopen(record, identity)?, record.name());
    let is_spent = !record.open && cluster.objects().copies_on(&name).next().is_none();
    match cluster.host_named(&name) {
        // The removal that this Node tells of is adopted once its group has been read.
        Some(host) if host.node.has_taint(marks::TERMINATING_TAINT) => None,
        None if is_spent && cluster.missing_rights.may_delete() => {
            Some(StorageRequest::DeleteNode(record.reference.clone()))
        }
        _ => Some(StorageRequest::update(record, undo)),
    }
}
