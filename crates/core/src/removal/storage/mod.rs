//! A removal's dealings with the storage layer. Each is a step of some stage, and does nothing where there is no layer.

mod agents;
mod clear;
pub(crate) mod mark;

pub(super) use self::agents::Dismissal;
pub(super) use self::clear::Clearance;
use super::Context;
use super::case::Case;
use crate::model::{Cluster, NodeName, Sight, StorageNode};
use crate::notice::Notice;
use crate::outbox::{Outbox, RetriedRequest};
use crate::plan::Guard;
use crate::protocol::{StorageEdit, StorageReply, StorageRequest};
use crate::reason::{Cause, Phase, StorageHold};
use crate::settings::StorageMode;

/// What one removal remembers of the layer, beyond its progress.
#[derive(Clone, Debug, Default)]
pub(super) struct Dealings {
    /// Its node has been seen with copies, so no other storage node goes meanwhile.
    pub had_copies: bool,
    /// The last failure of a call, until one succeeds.
    pub error: Option<String>,
    write: RetriedRequest,
    /// The edit that was last sent undoes ours.
    is_undoing: bool,
    /// The server has shown the record with no mark of ours. The watch might not show one whose reply was lost.
    is_undone: bool,
}

impl Context<'_> {
    pub(super) fn guard(&self) -> Guard<'_> {
        Guard { cluster: self.cluster, underway: self.underway }
    }
}

impl Case {
    /// Ties the removal to its node's storage record. Once a delete may be out, a new one may be a namesake's.
    pub fn look_at_storage(&mut self, cx: &mut Context) {
        let Some(node) = self.node(cx.cluster).filter(|_| cx.cluster.views.has_storage_layer()) else { return };
        if !self.vouched && cx.fleet.group_of(node).is_none() {
            return;
        }
        let objects = cx.cluster.objects();
        self.storage.had_copies |= objects.has_data_on(&node.name);
        let is_free = self.progress.storage_node.is_none() || self.progress.phase() < Phase::Sending;
        if let Some(record) = objects.storage_node(&node.name).filter(|_| is_free)
            && self.progress.storage_node.as_ref() != Some(&record.reference)
        {
            self.progress.storage_node = Some(record.reference.clone());
            cx.ledger.touch();
        }
    }

    /// Its storage record, while one with that UID exists.
    pub fn storage_node<'c>(&self, cluster: &'c Cluster) -> Option<&'c StorageNode> {
        cluster.objects().find_storage_node(self.progress.storage_node.as_ref()?)
    }

    /// What the watches on the layer say against the delete.
    pub fn storage_objection(&self, cx: &Context) -> Result<(), StorageHold> {
        let relies_on_it = self.progress.storage_node.is_some() || cx.settings.shrink.storage == StorageMode::Required;
        match cx.cluster.views.storage_sight() {
            _ if self.progress.cause == Cause::LaunchFailed => Ok(()),
            Sight::Absent | Sight::Denied(_) if relies_on_it => Err(StorageHold::Unreadable),
            // A machine whose delete was accepted passed this while it lived.
            Sight::Denied(_) if self.progress.phase() < Phase::Terminating => {
                cx.guard().unseen(self.node(cx.cluster), cx.settings.shrink.storage)
            }
            Sight::Current if self.progress.phase() != Phase::Preparing => cx.guard().gate(self.node_name()),
            _ => Ok(()),
        }
    }

    /// What the server itself says against the delete, once it has answered.
    pub fn survey_storage(
        &mut self,
        retried: &mut RetriedRequest,
        cx: &mut Context,
    ) -> Option<Result<(), StorageHold>> {
        if self.progress.cause == Cause::LaunchFailed || !cx.cluster.views.has_storage_layer() {
            return Some(Ok(()));
        }
        let cluster = &self.storage.survey(retried, cx.out)?;
        self.storage.error = None;
        Some(Guard { cluster, underway: cx.underway }.gate(self.node_name()))
    }

    /// Whether a machine that outlived its delete may be destroyed by id. A twin may have failed since the last look.
    pub fn may_be_pursued(&self, cx: &mut Context) -> bool {
        let Err(hold) = self.storage_objection(cx) else { return cx.cluster.views.storage_sight() != Sight::Behind };
        cx.out.remind(Notice::KeptForStorage { leaver: self.leaver(), hold });
        false
    }

    fn node_name(&self) -> Option<&NodeName> {
        self.node.as_ref().map(|node| &node.name)
    }

    /// Undoes what we changed in the storage record. Returns whether nothing is left.
    pub fn reopen_storage(&mut self, cx: &mut Context) -> bool {
        let (dealings, sight) = (&mut self.storage, cx.cluster.views.storage_sight());
        let Some(reference) = self.progress.storage_node.as_ref().filter(|_| sight != Sight::Absent) else {
            return true;
        };
        dealings.collect(cx.out);
        if sight != Sight::Current {
            dealings.error = Some(StorageHold::Unreadable.to_string());
            return false;
        }
        let Some(record) = cx.cluster.objects().find_storage_node(reference) else { return true };
        let edit = mark::reopen(record, cx.identity);
        if edit.is_none() && (dealings.is_undone || !cx.cluster.missing_rights.may_edit()) {
            return true;
        }
        dealings.send(record, edit.unwrap_or_else(|| StorageEdit::none(record)), true, cx.out);
        false
    }
}

impl Dealings {
    /// Takes in the answer to the last edit. The engine has taken in the record that came with it.
    pub fn collect(&mut self, out: &mut Outbox) {
        match self.write.collect(out).map(|reply| reply.storage()) {
            Some(Ok(StorageReply::Written(_) | StorageReply::Gone)) if self.is_undoing => {
                (self.is_undone, self.error) = (true, None);
                self.write.failed(out);
            }
            Some(Ok(StorageReply::Written(_))) => {
                self.error = None;
                self.write.succeeded();
            }
            Some(Ok(_)) => self.write.failed(out),
            Some(Err(error)) => {
                self.error = Some(error.to_string());
                self.write.failed(out);
            }
            None => {}
        }
    }

    pub fn send(&mut self, record: &StorageNode, edit: StorageEdit, is_undoing: bool, out: &mut Outbox) {
        if self.write.is_ready(out) {
            self.write.send(out, StorageRequest::update(record, edit));
            (self.is_undoing, self.is_undone) = (is_undoing, false);
        }
    }

    /// The Nodes, storage records, copies and images that the server has now.
    fn survey(&mut self, retried: &mut RetriedRequest, out: &mut Outbox) -> Option<Cluster> {
        match retried.run(out, || StorageRequest::Survey)?.storage() {
            Ok(StorageReply::Survey(objects)) => {
                let mut cluster = Cluster::default();
                objects.into_iter().for_each(|(kind, change)| cluster.apply(kind, change));
                Some(cluster)
            }
            other => {
                self.error = other.err().map(|error| error.to_string());
                retried.failed(out);
                None
            }
        }
    }
}
