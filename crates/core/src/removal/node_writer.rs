//! One removal's writes of its Node: one at a time, spaced out when they fail or do not last.

use std::time::Duration;

use crate::model::{Node, Revision, Text, marks};
use crate::outbox::{Outbox, RetriedRequest};
use crate::protocol::{ApiError, ClusterRequest, NodeEdit, NodeUpdate, RecordEdit};

/// After this many refusals in a row, the Node is taken to be unwritable.
const MAX_REFUSALS: u32 = 5;
/// A removal sets its marks in at most three writes. This many mean that something else keeps taking them off.
const CONTESTED: u32 = 6;
const CONTEST_PAUSE: Duration = Duration::from_secs(1);
const MAX_DOUBLINGS: u32 = 3;

#[derive(Clone, Debug, Default)]
pub(super) struct NodeWriter {
    retried: RetriedRequest,
    /// The last failure, until a write succeeds.
    pub error: Option<String>,
    /// Admission has undone a part of some write.
    pub has_been_undone: bool,
    /// The Node has shown our record. A write that was sent twice may be answered as turned down all the same.
    pub has_landed: bool,
    /// How many writes, a predecessor's among them, are not known to have been turned down.
    possible_writes: u32,
    last: Write,
    /// The record as our last write left it.
    record: Option<Text>,
    /// The record that went out with our last cordon, until the Node shows it.
    cordon_record: Option<String>,
    refusals: u32,
    /// The writes that set a mark which was missing.
    markings: u32,
    /// Those, and the writes over a record that someone else had changed, as a rival leader does.
    repairs: u32,
}

#[derive(Clone, Copy, Debug, Default)]
struct Write {
    cordons: bool,
    marks: bool,
    repairs: bool,
}

impl NodeWriter {
    /// Takes in the answer to the last write. Returns whether the cordon is ours, if the answer tells.
    pub fn collect(&mut self, held: Revision, out: &mut Outbox) -> Option<bool> {
        let answer = self.retried.collect(out)?.node();
        let owns_cordon = match &answer {
            Ok(NodeUpdate::Written(node) | NodeUpdate::Undone(node)) if self.last.cordons || !node.cordoned => {
                Some(node.cordoned)
            }
            _ => None,
        };
        match answer {
            Ok(NodeUpdate::Written(node)) => self.landed(&node, out),
            Ok(NodeUpdate::Undone(_)) => {
                self.has_been_undone = true;
                self.fail("an admission webhook or policy undoes the write".into(), true, out);
            }
            Ok(NodeUpdate::Outdated(node)) => {
                self.possible_writes = self.possible_writes.saturating_sub(1);
                // The engine has taken in the newer Node already, unless it cannot, and then haste would only spin.
                if node.revision != held {
                    self.retried.failed(out);
                }
            }
            Ok(NodeUpdate::Gone) => self.retried.failed(out),
            Err(error) => self.fail(error.to_string(), matches!(error, ApiError::Forbidden(_)), out),
        }
        owns_cordon
    }

    fn landed(&mut self, node: &Node, out: &mut Outbox) {
        self.retried.succeeded();
        (self.error, self.refusals, self.record) = (None, 0, node.annotations.get(marks::REMOVAL_RECORD).cloned());
        self.markings += u32::from(self.last.marks);
        self.repairs += u32::from(self.last.repairs);
        if let Some(doublings) = self.repairs.checked_sub(CONTESTED).filter(|_| self.last.repairs) {
            self.retried.rest(out, CONTEST_PAUSE * (1 << doublings.min(MAX_DOUBLINGS)));
        }
    }

    fn fail(&mut self, error: String, is_refusal: bool, out: &mut Outbox) {
        self.retried.failed(out);
        (self.error, self.refusals) = (Some(error), self.refusals + u32::from(is_refusal));
    }

    /// Sends the edit, unless another write is out or must be waited for.
    pub fn send(&mut self, node: &Node, edit: NodeEdit, out: &mut Outbox) {
        if self.retried.is_ready(out) {
            let (record, cordons) = (node.annotations.get(marks::REMOVAL_RECORD), edit.cordon == Some(true));
            let marks = cordons || !edit.add_taints.is_empty() || (record.is_none() && self.record.is_some());
            self.last = Write { cordons, marks, repairs: marks || record != self.record.as_ref() };
            if let (true, RecordEdit::Set(text)) = (cordons, &edit.record) {
                self.cordon_record = Some(text.clone());
            }
            self.retried
                .send(out, ClusterRequest::UpdateNode { node: node.reference(), revision: node.revision, edit });
            self.suspect_write();
        }
    }

    /// Whether this record shows that our cordon has just landed, whatever became of the answer and the taint.
    pub fn has_just_cordoned(&mut self, record: Option<&Text>) -> bool {
        self.cordon_record.take_if(|sent| record.is_some_and(|held| held.as_str() == sent.as_str())).is_some()
    }

    /// Notes that a write, ours or a predecessor's, may land.
    pub fn suspect_write(&mut self) {
        self.possible_writes = self.possible_writes.saturating_add(1);
    }

    pub fn may_have_written(&self) -> bool {
        self.has_landed || self.possible_writes > 0
    }

    pub fn is_busy(&self, out: &Outbox) -> bool {
        self.retried.is_out(out)
    }

    /// Why the node cannot be kept fenced, once that is plain.
    pub fn obstacle(&self) -> Option<String> {
        match self.markings >= CONTESTED {
            true => Some("something else keeps taking the taint, the cordon or the record off its Node".into()),
            false => self.error.clone().filter(|_| self.refusals >= MAX_REFUSALS),
        }
    }
}
