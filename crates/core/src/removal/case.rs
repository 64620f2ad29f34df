//! What one removal knows in every stage.

use std::collections::BTreeSet;
use std::time::Duration;

use super::fence::Fence;
use super::progress::{Progress, State};
use super::steps::ProviderSteps;
use super::storage::Dealings;
use super::{Context, marks};
use crate::model::{Cluster, Node, NodeRef, Text, Timestamp};
use crate::notice::{Leaver, Notice};
use crate::protocol::{CloudError, Step, StepReport};
use crate::reason::Stuck;
use crate::store::record::{Call, StoredRemoval};

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub progress: Progress,
    pub node: Option<NodeRef>,
    /// A leader decided it, or saw it in the cloud. Otherwise none of its claims is believed.
    pub vouched: bool,
    pub fence: Fence,
    pub provider: ProviderSteps,
    pub storage: Dealings,
    /// Another process has written down a call, which must be settled before anything else is done.
    pub rival_call: Option<Call>,
    pub stuck: Option<Stuck>,
    /// It has halted its group, and must not do so again once a person has answered.
    pub has_halted: bool,
    /// When it entered its phase, or was taken over.
    pub phase_since: Timestamp,
    /// When a daemon took it over. Its predecessor's clock may have been behind, and made a fresh call look old.
    pub inherited_at: Option<Timestamp>,
    /// An eviction has been sent, so the disruption has begun.
    pub has_evicted: bool,
    /// The workloads that have lost a pod to it, or may have.
    pub evicted: BTreeSet<Text>,
}

impl Case {
    pub fn new(stored: StoredRemoval, node: Option<NodeRef>, vouched: bool, now: Timestamp) -> Self {
        Self {
            progress: Progress {
                id: stored.id,
                group: stored.group,
                machine: stored.machine,
                serial: stored.serial,
                aftermath: stored.aftermath,
                cause: stored.cause,
                recorded_class: stored.recorded_class,
                state: State::new(stored.phase, stored.call),
                started_at: stored.started_at,
                storage_node: stored.storage_node,
                lookalikes: stored.lookalikes,
            },
            node,
            vouched,
            fence: Fence::new(stored.taint, stored.cordoned, stored.other_marks, vouched),
            provider: ProviderSteps::new(stored.provider_state),
            storage: Dealings::default(),
            rival_call: None,
            stuck: None,
            has_halted: false,
            phase_since: now,
            inherited_at: None,
            has_evicted: false,
            evicted: BTreeSet::new(),
        }
    }

    pub fn stored(&self) -> StoredRemoval {
        let progress = self.progress.clone();
        StoredRemoval {
            phase: progress.phase(),
            call: progress.call(),
            id: progress.id,
            group: progress.group,
            machine: progress.machine,
            serial: progress.serial,
            aftermath: progress.aftermath,
            cause: progress.cause,
            recorded_class: progress.recorded_class,
            started_at: progress.started_at,
            storage_node: progress.storage_node,
            lookalikes: progress.lookalikes,
            taint: self.fence.taint.clone(),
            cordoned: self.fence.cordoned,
            other_marks: self.fence.other_marks.clone(),
            provider_state: self.provider.state.clone(),
        }
    }

    pub fn leaver(&self) -> Leaver {
        let Progress { group, machine, cause, .. } = &self.progress;
        Leaver { group: group.clone(), machine: machine.clone(), node: self.node.clone(), cause: *cause }
    }

    /// Its Node, while one with that UID exists.
    pub fn node<'c>(&self, cluster: &'c Cluster) -> Option<&'c Node> {
        Some(&cluster.find(self.node.as_ref()?)?.1.node)
    }

    /// Follows the machine to a Node that it has registered since.
    pub fn move_to(&mut self, node: &Node, cluster: &Cluster) {
        let record = self.progress.storage_node.as_ref().and(cluster.objects().storage_node(&node.name));
        self.fence = Fence::new(self.fence.taint.clone(), false, marks::others(node).collect(), self.vouched);
        (self.node, self.progress.storage_node) = (Some(node.reference()), record.map(|it| it.reference.clone()));
        (self.storage, self.stuck) = Default::default();
        self.provider.start_over();
    }

    pub fn look_at_node(&mut self, cx: &mut Context) {
        let rival_call = self.node.as_ref().and_then(|node| self.fence.look(node, &self.progress, cx));
        self.rival_call = rival_call.or(self.rival_call);
    }

    /// Returns whether nothing is missing of the fence and the record.
    pub fn keep_fenced(&mut self, cx: &mut Context) -> bool {
        let Some(node) = &self.node else { return true };
        self.fence.keep_up(node, self.recorded(cx.fleet), cx)
    }

    /// Whether the node has been fenced for long enough that a scheduler which had not seen the taint has finished binding.
    pub fn has_been_fenced(&self, cx: &mut Context) -> bool {
        let delay = cx.settings.drain.delay_after_taint;
        self.node.is_none() || self.fence.since.is_some_and(|since| cx.out.reached(since + delay))
    }

    /// Whether instructions have been read from the server since the node came to count as fenced.
    pub fn has_heard_instructions(&self, cx: &mut Context) -> bool {
        let fenced_at = self.fence.since.map_or(self.phase_since, |since| since + cx.settings.drain.delay_after_taint);
        cx.now >= fenced_at && cx.instructions.are_read_since(fenced_at, cx.cluster)
    }

    pub fn take_step(&mut self, step: Step, cx: &mut Context) -> Option<Result<StepReport, CloudError>> {
        self.provider.take(step, (&self.progress, self.node.as_ref()), cx)
    }

    /// Returns whether the provider holds no mark for it.
    pub fn withdraw(&mut self, cx: &mut Context) -> bool {
        self.provider.withdraw((&self.progress, self.node.as_ref()), cx)
    }

    /// Notes that another process may have set marks for it, or be about to.
    pub fn suspect_marks(&mut self, cx: &Context) {
        self.fence.writer.suspect_write();
        self.provider.undo_owed = true;
        self.provider.doubt_marks(cx.settings.inherited_window(), cx);
    }

    /// Reports the removal as stuck, once it has waited that long.
    pub fn raise_alarm(&mut self, since: Timestamp, patience: Duration, why: Stuck, cx: &mut Context) {
        self.stuck = cx.out.reached(since + patience).then_some(why);
        if let Some(why) = self.stuck.clone() {
            cx.out.remind(Notice::RemovalStuck { leaver: self.leaver(), why });
        }
    }

    pub fn enter(&mut self, state: State, cx: &mut Context) {
        let from = self.progress.phase();
        self.progress.state = state;
        let to = self.progress.phase();
        if from != to {
            (self.stuck, self.phase_since) = (None, cx.now);
            cx.ledger.touch();
            cx.out.tell(Notice::RemovalAdvanced { leaver: self.leaver(), from, to });
        }
    }
}
