//! Removals as people are shown them, whether live or stored.

use super::{Removal, Removals, Stage};
use crate::model::{Fleet, Moment, NodeRef, OwnerId};
use crate::reason::Phase;
use crate::store::record::{Entry, Record, StoredRemoval, Trouble};
use crate::view::{Reason, RemovalView};

/// Bounds the ledger.
const LONGEST_ERROR: usize = 500;

impl Removal {
    pub(super) fn entry(&self, fleet: &Fleet) -> Entry {
        let Self { case, stage } = self;
        let own = match stage {
            Stage::Queued(queue) => queue.obstacle(),
            Stage::Draining(drain) => drain.last_error(),
            Stage::Watching(watch) => watch.call_error(),
            _ => None,
        };
        let launch = case.launch_error(fleet);
        let errors = [&case.provider.error, &case.fence.writer.error, &case.storage.error, &launch];
        let shorten = |text: &str| text[..text.floor_char_boundary(LONGEST_ERROR)].to_owned();
        let stuck = case.stuck.as_ref();
        let trouble = Trouble {
            last_error: errors.into_iter().find_map(Option::as_deref).or(own).map(shorten),
            stuck: stuck.map(|why| Reason { text: shorten(&why.to_string()), ..Reason::of(why) }),
            awaits_verdict: matches!(stage, Stage::Watching(_)) && stuck.is_some_and(|why| why.awaits_a_verdict()),
        };
        Entry { node: case.node.clone(), vouched: case.vouched, progress: case.stored(), trouble }
    }
}

impl Removals {
    pub fn views(&self, fleet: &Fleet) -> Vec<RemovalView> {
        self.all.iter().map(|removal| removal.entry(fleet).into()).collect()
    }
}

impl From<Entry> for RemovalView {
    fn from(Entry { node, progress, trouble, .. }: Entry) -> Self {
        let StoredRemoval { id, group, machine, cause, phase, started_at, call, provider_state, .. } = progress;
        Self {
            id,
            group,
            machine,
            node,
            cause: Reason::of(&cause),
            replaced: cause.is_replaced(),
            phase,
            started_at: Moment(started_at),
            called_at: call.filter(|call| call.size_before.is_some()).map(|call| Moment(call.at)),
            provider_state,
            stuck: trouble.stuck,
            awaits_verdict: trouble.awaits_verdict,
            last_error: trouble.last_error,
        }
    }
}

impl RemovalView {
    /// Reads the record on a Node, and gives its owner too. A kubelet can write one, so it is only a claim.
    pub fn from_record(node: &NodeRef, text: &str) -> Result<(OwnerId, Self), String> {
        let Record { node_uid, owner, progress, .. } = Record::parse(text).map_err(|why| why.to_string())?;
        if node_uid != node.uid {
            return Err("it was written for another Node".into());
        }
        Ok((owner, Entry { node: Some(node.clone()), vouched: false, progress, trouble: Trouble::default() }.into()))
    }

    /// Whether no delete can have been sent, so that it can still be undone.
    pub fn can_be_undone(&self) -> bool {
        matches!(self.phase, Phase::Preparing | Phase::Draining | Phase::Restoring)
    }
}
