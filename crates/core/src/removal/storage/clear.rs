//! Deletes the storage record of a machine that is gone. Each round of writes follows a fresh survey.

use super::mark;
use crate::model::{Cluster, NodeName, Sight, StorageNode};
use crate::notice::Notice;
use crate::outbox::RetriedRequest;
use crate::plan::Guard;
use crate::protocol::{StorageRequest, Ticket};
use crate::removal::Context;
use crate::removal::case::Case;

#[derive(Clone, Debug)]
pub(in crate::removal) enum Clearance {
    Clearing {
        survey: RetriedRequest,
        writes: Vec<Ticket>,
    },
    /// The record stays, as it was before the removal.
    Leaving,
    Done,
}

impl Default for Clearance {
    fn default() -> Self {
        Self::Clearing { survey: RetriedRequest::default(), writes: Vec::new() }
    }
}

impl Clearance {
    /// Returns whether the record is gone, or has been left without our marks.
    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> bool {
        if case.progress.storage_node.is_none() || cx.cluster.views.storage_sight() == Sight::Absent {
            return true;
        }
        if let Self::Clearing { survey, writes } = self {
            if !are_answered(writes, case, cx) {
                return false;
            }
            let Some(seen) = case.storage.survey(survey, cx.out) else { return false };
            if case.storage_node(&seen).is_none()
                && let Some(successor) = case.node.as_ref().and_then(|node| empty_orphan(&node.name, &seen))
            {
                case.progress.storage_node = Some(successor.reference.clone());
                cx.ledger.touch();
            }
            match case.storage_node(&seen).map(|record| next_writes(record, &seen, cx)) {
                None => *self = Self::Done,
                Some(None) => *self = Self::Leaving,
                Some(Some(requests)) => {
                    *writes = requests.into_iter().map(|request| cx.out.send(request)).collect();
                    // Only a survey shows success, since a finalizer may hold the record. This spaces them out.
                    survey.failed(cx.out);
                }
            }
        }
        if matches!(self, Self::Leaving) && case.reopen_storage(cx) {
            *self = Self::Done;
        }
        matches!(self, Self::Done)
    }
}

/// The record that the machine left if it registered again unseen. Only the name ties it, so it must hold nothing.
fn empty_orphan<'c>(name: &NodeName, seen: &'c Cluster) -> Option<&'c StorageNode> {
    let is_orphan = seen.host_named(name).is_none() && seen.objects().copies_on(name).next().is_none();
    seen.objects().storage_node(name).filter(|_| is_orphan)
}

fn are_answered(writes: &mut Vec<Ticket>, case: &mut Case, cx: &mut Context) -> bool {
    writes.retain(|ticket| {
        if let Some(result) = cx.out.claim(*ticket).map(|reply| reply.storage()) {
            case.storage.error = result.err().map(|error| error.to_string());
        }
        cx.out.is_outstanding(*ticket)
    });
    writes.is_empty()
}

/// The writes that bring the record nearer to its end, unless it must stay.
fn next_writes(record: &StorageNode, seen: &Cluster, cx: &mut Context) -> Option<Vec<StorageRequest>> {
    let (name, rights) = (record.name(), &cx.cluster.missing_rights);
    // A new Node of the same name has inherited the record, and needs it.
    let is_inherited = seen.host_named(&name).is_some();
    let is_anothers = record.mark.is_some() && !mark::is_ours(record, cx.identity);
    if is_inherited || is_anothers || !rights.may_delete() || (record.open && !rights.may_edit()) {
        return None;
    }
    if let Err(hold) = (Guard { cluster: seen, underway: cx.underway }).gate(Some(&name)) {
        cx.out.tell(Notice::StorageRecordLeft { node: name, why: hold.to_string() });
        return None;
    }
    let copies: Vec<_> =
        seen.objects().copies_on(&name).map(|copy| StorageRequest::DeleteCopy(copy.reference.clone())).collect();
    Some(if record.open {
        vec![StorageRequest::update(record, mark::close(record, cx.identity))]
    } else if copies.is_empty() {
        vec![StorageRequest::DeleteNode(record.reference.clone())]
    } else {
        copies
    })
}
