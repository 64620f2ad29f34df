//! What one removal knows in every stage, and the chores that its stages share.

use std::collections::BTreeSet;
use std::time::Duration;

use super::Context;
use super::marks::{self, Found, Recorded};
use super::node_writer::NodeWriter;
use super::storage::Dealings;
use crate::model::marks::{REMOVAL_RECORD, TERMINATING_TAINT};
use crate::model::{Cluster, Node, NodeRef, Revision, Text, Timestamp};
use crate::notice::{Leaver, Notice};
use crate::outbox::RetriedRequest;
use crate::plan::{Underway, is_ready, node_objection, staying};
use crate::protocol::{CloudError, CloudRequest, NodeEdit, RemovalTarget, Step, StepReport, TargetNode};
use crate::reason::{Cause, Keep, Phase, Stuck, Undone};
use crate::settings::{RemovalPolicy, START_GRACE};
use crate::store::record::{Call, Progress};

#[derive(Clone, Debug)]
pub(super) struct Case {
    pub progress: Progress,
    pub node: Option<NodeRef>,
    /// A leader decided it, or saw it in the cloud. Otherwise none of its claims is believed.
    pub vouched: bool,
    /// The provider may hold marks for it, which must be withdrawn unless the delete goes through.
    pub undo_owed: bool,
    /// Until then, a call that sets or withdraws those marks may yet land.
    marks_settle_at: Timestamp,
    /// The write of the ledger that such a call waits for, and the time by which it must then start.
    mark_entry: Option<(u64, Timestamp)>,
    /// Another process has written down a call, which must be settled before anything else is done.
    pub rival_call: Option<Call>,
    /// Since when the node has been fenced without a break.
    pub fenced_since: Option<Timestamp>,
    pub stuck: Option<Stuck>,
    /// It has halted its group, and must not do so again once a person has answered.
    pub has_halted: bool,
    pub writer: NodeWriter,
    /// The last failure of a provider's step, until one succeeds.
    pub provider_error: Option<String>,
    pub storage: Dealings,
    /// When it entered its phase, or was taken over.
    pub phase_since: Timestamp,
    /// When a daemon took it over. Its predecessor's clock may have been behind, and made a fresh call look old.
    pub inherited_at: Option<Timestamp>,
    /// An eviction has been sent, so the disruption has begun.
    pub has_evicted: bool,
    /// The workloads that have lost a pod to it, or may have.
    pub evicted: BTreeSet<Text>,
    seen: Option<(Revision, Option<Text>)>,
    record_is_foreign: bool,
    /// The Node at this revision needed no edit for this record.
    in_step: Option<(Revision, Recorded)>,
    provider_call: (RetriedRequest, Option<Step>),
}

impl Case {
    pub fn new(progress: Progress, node: Option<NodeRef>, vouched: bool, now: Timestamp) -> Self {
        Self {
            progress,
            node,
            vouched,
            undo_owed: false,
            marks_settle_at: Timestamp::default(),
            mark_entry: None,
            rival_call: None,
            fenced_since: None,
            stuck: None,
            has_halted: false,
            writer: NodeWriter::default(),
            provider_error: None,
            storage: Dealings::default(),
            phase_since: now,
            inherited_at: None,
            has_evicted: false,
            evicted: BTreeSet::new(),
            seen: None,
            record_is_foreign: false,
            in_step: None,
            provider_call: Default::default(),
        }
    }

    pub fn leaver(&self) -> Leaver {
        let Progress { group, machine, cause, .. } = self.progress.clone();
        Leaver { group, machine, node: self.node.clone(), cause }
    }

    /// Its Node, while one with that UID exists.
    pub fn node<'c>(&self, cluster: &'c Cluster) -> Option<&'c Node> {
        Some(&cluster.find(self.node.as_ref()?)?.1.node)
    }

    /// Follows the machine to a Node that it has registered since.
    pub fn move_to(&mut self, node: &Node) {
        let progress = Progress {
            cordoned: false,
            storage_node: None,
            other_marks: marks::others(node).collect(),
            ..self.progress.clone()
        };
        let Self { undo_owed, marks_settle_at, .. } = *self;
        *self = Self {
            undo_owed,
            marks_settle_at,
            ..Self::new(progress, Some(node.reference()), self.vouched, self.phase_since)
        };
    }

    /// Takes in what has become of our marks, by our own writes or anyone else's.
    pub fn look_at_node(&mut self, cx: &mut Context) {
        let Some(node) = self.node(cx.cluster) else { return };
        // The taint and the record vouch for our cordon too, but a webhook may have dropped either.
        if self.writer.collect(node.revision, cx.out) && node.cordoned && !self.progress.cordoned {
            self.progress.cordoned = true;
            cx.ledger.touch();
        }
        if self.seen.as_ref().is_some_and(|(revision, _)| *revision == node.revision) {
            return;
        }
        let text = node.annotations.get(REMOVAL_RECORD);
        let is_news = self.seen.as_ref().is_none_or(|(_, seen)| seen.as_ref() != text);
        self.seen = Some((node.revision, text.cloned()));
        let taint = marks::leaving_taint(node);
        self.fenced_since = taint.and(self.fenced_since.or(Some(cx.now)));

        let was_ours = self.progress.cordoned;
        let found = marks::read(node, cx.identity);
        self.record_is_foreign = matches!(found, Found::Foreign(_));
        if let Found::Ours(record) = found {
            let stored = &record.progress;
            // A kubelet can write the record but not a taint, so the taint is what shows that the record was ours.
            let is_rivals = record.writer != cx.identity.instance;
            let is_this_removals = stored.id == self.progress.id;
            self.writer.has_landed |= is_this_removals;
            // A leader's own word does as well, where admission has dropped the taint.
            let lacks_only_taint = taint.is_none() && self.vouched && is_this_removals;
            if lacks_only_taint || (taint == Some(&stored.taint) && (is_this_removals || is_rivals)) {
                // Our record is about to replace another leader's, so that one's marks become ours to undo.
                let were_ours = std::mem::replace(&mut self.progress.taint, stored.taint.clone()) == stored.taint;
                self.progress.cordoned = stored.cordoned || (self.progress.cordoned && were_ours);
            }
            let is_credible = cx.fleet.group_of(node).is_some() || node.has_taint(TERMINATING_TAINT);
            if is_news && is_credible && is_rivals && stored.phase.may_be_doomed() {
                // A record may give reasons to wait, and no evidence.
                let call = stored.call.unwrap_or_default();
                let was_accepted = call.was_accepted && node.has_taint(TERMINATING_TAINT);
                self.rival_call = Some(Call { decrement_seen: false, was_accepted, ..call });
            }
        }
        // One write undoes all of our marks, so a cordon that outlasts the others was set afterwards.
        let is_reopened = self.progress.phase == Phase::Restoring && text.is_none() && taint.is_none();
        self.progress.cordoned &= node.cordoned && (!is_reopened || self.writer.has_been_undone);
        if self.progress.cordoned != was_ours {
            cx.ledger.touch();
        }
    }

    /// Puts back whatever is missing of the fence and the record. Returns whether nothing is.
    pub fn keep_fenced(&mut self, cx: &mut Context) -> bool {
        let Some(node) = self.node(cx.cluster) else { return self.node.is_none() };
        let recorded = self.recorded(cx.fleet);
        if self.in_step.as_ref().is_some_and(|(revision, last)| *revision == node.revision && *last == recorded) {
            return true;
        }
        let writer = Some(cx.identity).filter(|_| !self.record_is_foreign);
        // A storage layer takes only a cordon for a drain, and lifts its budgets for nothing else.
        let cordon = cx.settings.drain.cordon || self.progress.storage_node.is_some();
        // Whoever marks a node that is not cordoned yet cannot be relying on our cordon.
        if !node.cordoned && !marks::others(node).eq(self.progress.other_marks.iter().cloned()) {
            self.progress.other_marks = marks::others(node).collect();
            cx.ledger.touch();
        }
        let (revision, recorded) = (node.revision, (self.progress.clone(), recorded.1));
        let edit = marks::fence(node, &recorded, cordon, writer);
        let in_step = self.edit_node(edit, cx);
        self.in_step = in_step.then_some((revision, recorded));
        in_step
    }

    /// Whether the node has been fenced for long enough that a scheduler which had not seen the taint has finished binding.
    pub fn has_been_fenced(&self, cx: &mut Context) -> bool {
        let delay = cx.settings.drain.delay_after_taint;
        self.node.is_none() || self.fenced_since.is_some_and(|since| cx.out.reached(since + delay))
    }

    /// Whether instructions have been read from the server since the node came to count as fenced.
    pub fn has_heard_instructions(&self, cx: &mut Context) -> bool {
        let fenced_at = self.fenced_since.map_or(self.phase_since, |since| since + cx.settings.drain.delay_after_taint);
        cx.now >= fenced_at && cx.instructions.are_read_since(fenced_at, cx.cluster)
    }

    /// Undoes our marks, and leaves these annotations in the same write. Returns whether no mark is left.
    pub fn reopen(&mut self, notes: &[(&'static str, String)], cx: &mut Context) -> bool {
        let Some(node) = self.node(cx.cluster) else { return true };
        let mut edit = marks::reopen(node, &self.progress, !self.record_is_foreign);
        // Admission may keep a mark and let the record go, and then a successor could not tell that the mark is ours.
        let has_marks = edit.cordon.is_some() || !edit.remove_taints.is_empty();
        if has_marks && self.writer.has_been_undone && !self.record_is_foreign {
            edit.record = marks::record_of(node, (self.progress.clone(), None), cx.identity);
        }
        if edit != NodeEdit::default() {
            edit.annotate = notes.iter().map(|(key, value)| (*key, Some(value.clone()))).collect();
        }
        // A write that fences the node may still be on its way.
        self.edit_node(edit, cx) && !self.writer.is_busy(cx.out)
    }

    fn edit_node(&mut self, edit: NodeEdit, cx: &mut Context) -> bool {
        let Some(node) = self.node(cx.cluster) else { return true };
        // A taint's value is a second. If no write of ours has landed, a rival chose the node in the same one.
        let has_record = node.annotations.get(REMOVAL_RECORD).is_some();
        if !self.writer.may_have_written() && !has_record && marks::leaving_taint(node) == Some(&self.progress.taint) {
            self.progress.taint = (self.progress.started_at.unix_seconds() - 1).to_string().into();
            cx.ledger.touch();
            return false;
        }
        let done = edit == NodeEdit::default();
        if !done {
            self.writer.send(node, edit, cx.out);
        }
        done
    }

    /// Why the removal must not go on, judged on the watches and the latest listing alone.
    pub fn objection(&self, cx: &Context) -> Option<Undone> {
        if cx.settings.conduct().removals == RemovalPolicy::Undo {
            return Some(Undone::Released);
        }
        let as_reap = || self.reap_objection(self.progress.cause.class()?, cx);
        let of_cause = || as_reap().or_else(|| self.replacement_objection(cx)).or_else(|| self.move_objection(cx));
        let of_storage = || self.storage_objection(cx).err().map(Undone::from);
        self.machine_objection(cx).or_else(of_cause).or_else(of_storage).or_else(|| self.fence_objection())
    }

    /// A removal that has cost nothing yet gives its slot to another, rather than fight for its fence.
    fn fence_objection(&self) -> Option<Undone> {
        let is_unharmed = !self.has_evicted && self.progress.phase <= Phase::Draining;
        self.writer.obstacle().filter(|_| is_unharmed).map(Undone::ApiFailed)
    }

    /// Whether its group would have fewer machines than its minimum without this one and the others that are leaving.
    pub fn breaches_minimum(&self, cx: &Context) -> bool {
        let (id, is_counted) = (&self.progress.group, self.node.is_some() && self.progress.cause.class().is_none());
        cx.fleet.groups.get(id).filter(|group| is_counted && group.spec.min > 0).is_some_and(|group| {
            let omitted = cx.omitted_nodes(id, Underway::has);
            i64::from(staying(group, cx.cluster, cx.underway)) + omitted < i64::from(group.spec.min)
        })
    }

    fn machine_objection(&self, cx: &Context) -> Option<Undone> {
        let Progress { group, machine, serial, cause, taint, .. } = &self.progress;
        let reading = cx.fleet.groups.get(group).and_then(|group| group.reading.as_ref());
        if reading.is_some_and(|reading| reading.shows_namesake(machine, serial.as_ref())) {
            return Some(Undone::Namesake);
        }
        if self.node.is_none() {
            let is_paused = cx.fleet.groups.get(group).is_some_and(|group| group.memory.pause.is_some());
            let paused = is_paused.then_some(Undone::Needed(Keep::Paused));
            return cx.cluster.has_node_of(machine).then_some(Undone::Joined).or(paused);
        }
        let Some(node) = self.node(cx.cluster) else { return Some(Undone::NodeVanished) };
        let keep = if !cx.settings.shrink.enabled && !cause.is_reapers() && !cause.is_requested() {
            Some(Keep::ShrinkingOff)
        } else if self.record_is_foreign || marks::leaving_taint(node).is_some_and(|value| value != taint) {
            Some(Keep::ForeignRemoval)
        } else if node.machine.as_ref() != Some(machine) {
            Some(Keep::IdentityInDoubt)
        } else {
            node_objection(node, group, cx.cluster, cx.fleet)
        };
        let is_well = || is_ready(node, &cx.settings.health, cx.fleet.gpu_label.as_ref()) && !node.conditions.suspended;
        let is_withdrawn =
            cause.is_requested() && cx.fleet.requests.removal_request(node, cause.is_replaced()).is_none();
        (keep.map(Undone::Needed).or(is_withdrawn.then_some(Undone::Withdrawn)))
            .or((*cause == Cause::Unready && is_well()).then_some(Undone::Recovered))
    }

    pub fn request(&self, step: Step, start_by: Timestamp, cluster: &Cluster) -> CloudRequest {
        let node = self.node(cluster).map(|node| TargetNode {
            reference: node.reference(),
            provider_id: node.provider_id.clone(),
            labels: node.labels.clone(),
            annotations: node.annotations.clone(),
        });
        let Progress { id, group, machine, serial, aftermath, cause, provider_state: state, .. } =
            self.progress.clone();
        let launch_failed = cause == Cause::LaunchFailed;
        let target = RemovalTarget { id, group, machine, serial, aftermath, node, launch_failed, state };
        CloudRequest::Remove { step, target: Box::new(target), start_by }
    }

    /// Takes a step that is safe to repeat, once any earlier one has returned. Gives its result when that comes.
    pub fn take_step(&mut self, step: Step, cx: &mut Context) -> Option<Result<StepReport, CloudError>> {
        let (retried, last) = &mut self.provider_call;
        let result = retried.collect(cx.out).map(|reply| reply.step());
        let (is_ready, last) = (retried.is_ready(cx.out), *last);
        for what in result.iter().flatten().flat_map(|report| report.tidied.clone()) {
            cx.out.tell(Notice::StaleMarkCleared { group: self.progress.group.clone(), what });
        }
        if matches!((last, &result), (Some(Step::Prepare | Step::Undo), Some(Err(CloudError::Unknown(_))))) {
            self.doubt_marks(cx.settings.settling_window, cx);
        }
        if let Some(result) = result.filter(|_| last == Some(step)) {
            let retried = &mut self.provider_call.0;
            match &result {
                Ok(_) => retried.succeeded(),
                Err(_) => retried.failed(cx.out),
            }
            self.provider_error = result.as_ref().err().map(CloudError::to_string);
            result.as_ref().inspect(|report| self.keep_state(report)).ok();
            return Some(result);
        }
        // A late call would otherwise put back a mark that was withdrawn, or take away one that a decrement relies on.
        if is_ready
            && (step != Step::Undo || cx.out.reached(self.marks_settle_at))
            && let Some(start_by) = self.clear_to_start(step, cx)
        {
            let request = self.request(step, start_by, cx.cluster);
            self.provider_call.0.send(cx.out, request);
            self.provider_call.1 = Some(step);
        }
        None
    }

    /// The time by which the step must start, once it may. A mark decides which machine a decrement takes, so a step that
    /// changes one first passes the ledger, which a deposed leader cannot.
    fn clear_to_start(&mut self, step: Step, cx: &mut Context) -> Option<Timestamp> {
        if cx.capabilities.leaves_no_marks || !matches!(step, Step::Prepare | Step::Undo) {
            return Some(cx.now + START_GRACE);
        }
        self.mark_entry.take_if(|(_, start_by)| cx.now >= *start_by);
        let (entry, start_by) = *self.mark_entry.get_or_insert_with(|| (cx.ledger.enter(), cx.now + START_GRACE));
        self.mark_entry.take_if(|_| cx.ledger.has(entry)).map(|_| start_by)
    }

    /// Notes that another process may have set the provider's marks, or be about to.
    pub fn suspect_marks(&mut self, cx: &Context) {
        self.undo_owed = true;
        self.writer.suspect_write();
        self.doubt_marks(cx.settings.inherited_window(), cx);
    }

    /// Notes that a call about the provider's marks may land within `window`.
    fn doubt_marks(&mut self, window: Duration, cx: &Context) {
        if !cx.capabilities.leaves_no_marks {
            self.marks_settle_at = cx.now + window;
        }
    }

    pub fn keep_state(&mut self, report: &StepReport) {
        if report.state.is_some() {
            self.progress.provider_state.clone_from(&report.state);
        }
    }

    /// Has the provider withdraw its marks, if it may hold any. Returns whether it holds none.
    pub fn withdraw(&mut self, cx: &mut Context) -> bool {
        let deselected = !cx.fleet.groups.get(&self.progress.group).is_some_and(|group| group.selected);
        if self.undo_owed && (deselected || matches!(self.take_step(Step::Undo, cx), Some(Ok(_)))) {
            self.undo_owed = false;
        }
        !self.undo_owed
    }

    /// Reports the removal as stuck, once it has waited that long.
    pub fn raise_alarm(&mut self, since: Timestamp, patience: Duration, why: Stuck, cx: &mut Context) {
        self.stuck = cx.out.reached(since + patience).then_some(why);
        if let Some(why) = self.stuck.clone() {
            cx.out.remind(Notice::RemovalStuck { leaver: self.leaver(), why });
        }
    }

    pub fn enter(&mut self, phase: Phase, cx: &mut Context) {
        let from = std::mem::replace(&mut self.progress.phase, phase);
        if from != phase {
            (self.stuck, self.phase_since) = (None, cx.now);
            cx.ledger.touch();
            cx.out.tell(Notice::RemovalAdvanced { leaver: self.leaver(), from, to: phase });
        }
    }
}
