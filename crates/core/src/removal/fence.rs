//! Keeps one removal's taints, cordon and record on its Node, and takes them off again.

use super::Context;
use super::marks::{self, Found, Recorded};
use super::node_writer::NodeWriter;
use super::progress::Progress;
use crate::model::marks::{REMOVAL_RECORD, TERMINATING_TAINT};
use crate::model::{Node, NodeRef, Revision, Text, Timestamp};
use crate::protocol::NodeEdit;
use crate::reason::Phase;
use crate::settings::Adoption;
use crate::store::record::{Call, StoredRemoval};

#[derive(Clone, Debug, Default)]
pub(super) struct Fence {
    /// The value of our leaving taint. Other autoscalers use the same key, so the value tells ours from theirs.
    pub taint: Text,
    /// The cordon is ours.
    pub cordoned: bool,
    /// The taints and drainers' annotations that others had set before our cordon.
    pub other_marks: Vec<Text>,
    /// Since when it has been up without a break.
    pub since: Option<Timestamp>,
    pub writer: NodeWriter,
    pub record_is_foreign: bool,
    /// A leader's own word names the removal, so its record is believed even where admission has dropped the taint.
    pub is_attested: bool,
    /// The write of the ledger that it waits for. A deposed leader cannot make it, and a successor learns from it.
    entry: Option<u64>,
    seen: Option<(Revision, Option<Text>)>,
    /// The Node at this revision needed no edit for this record.
    in_step: Option<(Revision, Recorded)>,
}

impl Fence {
    pub fn new(taint: Text, cordoned: bool, other_marks: Vec<Text>, is_attested: bool) -> Self {
        Self { taint, cordoned, other_marks, is_attested, ..Self::default() }
    }

    pub fn await_entry(&mut self, entry: u64) {
        self.entry = Some(entry);
    }

    pub fn attest(&mut self) {
        (self.is_attested, self.seen) = (true, None);
    }

    /// Takes in what has become of our marks. Returns a call that another process has just written down.
    pub fn look(&mut self, node: &NodeRef, progress: &Progress, cx: &mut Context) -> Option<Call> {
        let node = &cx.cluster.find(node)?.1.node;
        let was_ours = self.cordoned;
        // The taint and the record vouch for our cordon too, but a webhook may have dropped either.
        self.cordoned = self.writer.collect(node.revision, cx.out).map_or(self.cordoned, |ours| ours && node.cordoned);
        let is_new = self.seen.as_ref().is_none_or(|(revision, _)| *revision != node.revision);
        let rival_call = is_new.then(|| self.read(node, progress, cx)).flatten();
        if self.cordoned != was_ours {
            cx.ledger.touch();
        }
        rival_call
    }

    fn read(&mut self, node: &Node, progress: &Progress, cx: &Context) -> Option<Call> {
        let (text, taint) = (node.annotations.get(REMOVAL_RECORD), marks::leaving_taint(node));
        let is_news = self.seen.as_ref().is_none_or(|(_, seen)| seen.as_ref() != text);
        self.seen = Some((node.revision, text.cloned()));
        self.since = taint.and(self.since.or(Some(cx.now)));
        let found = marks::read(node, cx.identity);
        self.record_is_foreign = matches!(found, Found::Foreign(_));
        let (mut rival_call, mut shows_reopening) = (None, text.is_none());
        if let Found::Ours(record) = found {
            let (stored, is_rivals) = (&record.progress, record.writer != cx.identity.instance);
            let is_this_removals = stored.id == progress.id;
            self.writer.has_landed |= is_this_removals;
            shows_reopening = !is_rivals && stored.phase == Phase::Restoring;
            // A kubelet can write the record but not a taint, so the taint is what shows that the record was ours.
            let is_borne_out = taint == Some(&stored.taint) && (is_this_removals || is_rivals);
            if is_borne_out || (taint.is_none() && self.is_attested && is_this_removals) {
                // Our record is about to replace another leader's, so that one's marks become ours to undo.
                let were_ours = std::mem::replace(&mut self.taint, stored.taint.clone()) == stored.taint;
                self.cordoned = stored.cordoned || (self.cordoned && were_ours);
            }
            let is_doomed = node.has_taint(TERMINATING_TAINT);
            if is_news && is_rivals && stored.phase.may_be_doomed() && (is_doomed || cx.fleet.group_of(node).is_some())
            {
                // A record may give reasons to wait, and no evidence.
                let call = stored.call.unwrap_or_default();
                rival_call = Some(Call { decrement_seen: false, was_accepted: call.was_accepted && is_doomed, ..call });
            }
        }
        self.cordoned |= self.writer.has_just_cordoned(text);
        // One write undoes all of our marks, so a cordon that outlasts the others was set afterwards.
        let is_reopened = progress.phase() == Phase::Restoring && shows_reopening && taint.is_none();
        self.cordoned &= node.cordoned && (!is_reopened || self.writer.has_been_undone);
        rival_call
    }

    /// Puts back whatever is missing of it and of the record. Returns whether nothing is.
    pub fn keep_up(&mut self, node: &NodeRef, mut recorded: Recorded, cx: &mut Context) -> bool {
        let Some((_, host)) = cx.cluster.find(node) else { return false };
        let held = &host.node;
        if self.in_step.as_ref().is_some_and(|(revision, last)| *revision == held.revision && *last == recorded) {
            return true;
        }
        // Whoever marks a node that is not cordoned yet cannot be relying on our cordon.
        if !held.cordoned && !marks::others(held).eq(self.other_marks.iter().cloned()) {
            self.other_marks = marks::others(held).collect();
            recorded.0.other_marks.clone_from(&self.other_marks);
            cx.ledger.touch();
        }
        // A storage layer takes only a cordon for a drain, and lifts its budgets for nothing else.
        let cordon = cx.settings.drain.cordon || recorded.0.storage_node.is_some();
        let edit = marks::fence(held, &recorded, cordon, Some(cx.identity).filter(|_| !self.record_is_foreign));
        let revision = held.revision;
        let in_step = self.edit(node, edit, recorded.0.started_at, cx);
        self.in_step = in_step.then_some((revision, recorded));
        in_step
    }

    /// Undoes our marks, and leaves these annotations in the same write. Returns whether no mark is left.
    pub fn lift(
        &mut self,
        node: &NodeRef,
        stored: StoredRemoval,
        notes: &[(&'static str, String)],
        cx: &mut Context,
    ) -> bool {
        let Some((_, host)) = cx.cluster.find(node) else { return true };
        let (mut edit, started_at) = (marks::reopen(&host.node, &stored, !self.record_is_foreign), stored.started_at);
        // Admission may keep a mark and let the record go, and then a successor could not tell that the mark is ours.
        let has_marks = edit.cordon.is_some() || !edit.remove_taints.is_empty();
        // A pass takes over nothing but records, so there the record always goes last.
        let goes_last = self.writer.has_been_undone || cx.settings.conduct().adoption == Adoption::OwnRecords;
        if has_marks && goes_last && !self.record_is_foreign {
            // This write lifts our cordon, so the record must not vouch for the next that someone sets.
            let stored = StoredRemoval { cordoned: false, ..stored };
            edit.record = marks::record_of(&host.node, (stored, None), cx.identity);
        }
        if edit != NodeEdit::default() {
            edit.annotate = notes.iter().map(|(key, value)| (*key, Some(value.clone()))).collect();
        }
        // A write that fences the node may still be on its way.
        self.edit(node, edit, started_at, cx) && !self.writer.is_busy(cx.out)
    }

    fn edit(&mut self, node: &NodeRef, edit: NodeEdit, started_at: Timestamp, cx: &mut Context) -> bool {
        let Some(node) = cx.cluster.find(node).map(|(_, host)| &host.node) else { return true };
        // A taint's value is a second. If no write of ours has landed, a rival's taint has that one too.
        let has_record = node.annotations.get(REMOVAL_RECORD).is_some();
        if !self.writer.may_have_written() && !has_record && marks::leaving_taint(node) == Some(&self.taint) {
            self.taint = (started_at.unix_seconds() - 2).to_string().into();
            cx.ledger.touch();
            return false;
        }
        let done = edit == NodeEdit::default();
        self.entry.take_if(|entry| cx.ledger.has(*entry));
        if !done && self.entry.is_none() {
            self.writer.send(node, edit, cx.out);
        }
        done
    }
}
