//! The provider's steps that are safe to repeat, and the marks that they may leave in the cloud.

use std::time::Duration;

use super::Context;
use super::progress::Progress;
use crate::model::{Cluster, NodeRef, Timestamp};
use crate::notice::Notice;
use crate::outbox::RetriedRequest;
use crate::protocol::{CloudError, CloudRequest, RemovalTarget, Step, StepReport, TargetNode};
use crate::reason::Cause;
use crate::settings::START_GRACE;

/// The removal that a step is for.
pub(super) type Subject<'a> = (&'a Progress, Option<&'a NodeRef>);

#[derive(Clone, Debug, Default)]
pub(super) struct ProviderSteps {
    /// What the provider has asked to be stored between them.
    pub state: Option<String>,
    /// The last failure, until a step succeeds.
    pub error: Option<String>,
    /// The provider may hold marks, which must be withdrawn unless the delete goes through.
    pub undo_owed: bool,
    /// Until then, a call that sets or withdraws those marks may yet land.
    marks_settle_at: Timestamp,
    /// The write of the ledger that such a call waits for, and the time by which it must then start.
    entry: Option<(u64, Timestamp)>,
    retried: RetriedRequest,
    last: Option<Step>,
}

impl ProviderSteps {
    pub fn new(state: Option<String>) -> Self {
        Self { state, ..Self::default() }
    }

    pub fn request(
        &self,
        step: Step,
        (progress, node): Subject,
        start_by: Timestamp,
        cluster: &Cluster,
    ) -> CloudRequest {
        let node = node.and_then(|node| cluster.find(node)).map(|(_, host)| TargetNode {
            reference: host.node.reference(),
            provider_id: host.node.provider_id.clone(),
            labels: host.node.labels.clone(),
            annotations: host.node.annotations.clone(),
        });
        let Progress { id, group, machine, serial, aftermath, cause, .. } = progress.clone();
        let (launch_failed, state) = (cause == Cause::LaunchFailed, self.state.clone());
        let target = RemovalTarget { id, group, machine, serial, aftermath, node, launch_failed, state };
        CloudRequest::Remove { step, target: Box::new(target), start_by }
    }

    /// Takes the step, once any earlier one has returned. Gives its result when that comes.
    pub fn take(&mut self, step: Step, subject: Subject, cx: &mut Context) -> Option<Result<StepReport, CloudError>> {
        let result = self.retried.collect(cx.out).map(|reply| reply.step());
        let is_ready = self.retried.is_ready(cx.out);
        for what in result.iter().flatten().flat_map(|report| report.tidied.clone()) {
            cx.out.tell(Notice::StaleMarkCleared { group: subject.0.group.clone(), what });
        }
        if matches!((self.last, &result), (Some(Step::Prepare | Step::Undo), Some(Err(CloudError::Unknown(_))))) {
            self.doubt_marks(cx.settings.settling_window, cx);
        }
        if let Some(result) = result.filter(|_| self.last == Some(step)) {
            match &result {
                Ok(_) => self.retried.succeeded(),
                Err(_) => self.retried.failed(cx.out),
            }
            self.error = result.as_ref().err().map(CloudError::to_string);
            result.iter().for_each(|report| self.keep_state(report));
            return Some(result);
        }
        // A late call would otherwise put back a mark that was withdrawn, or take away one that a decrement relies on.
        if is_ready
            && (step != Step::Undo || cx.out.reached(self.marks_settle_at))
            && let Some(start_by) = self.clear_to_start(step, cx)
        {
            self.retried.send(cx.out, self.request(step, subject, start_by, cx.cluster));
            self.last = Some(step);
        }
        None
    }

    /// The time by which the step must start, once it may. A mark decides which machine a decrement takes, so a step that
    /// changes one first passes the ledger, which a deposed leader cannot.
    fn clear_to_start(&mut self, step: Step, cx: &mut Context) -> Option<Timestamp> {
        if cx.capabilities.leaves_no_marks || !matches!(step, Step::Prepare | Step::Undo) {
            return Some(cx.now + START_GRACE);
        }
        self.entry.take_if(|(_, start_by)| cx.now >= *start_by);
        let (entry, start_by) = *self.entry.get_or_insert_with(|| (cx.ledger.enter(), cx.now + START_GRACE));
        self.entry.take_if(|_| cx.ledger.has(entry)).map(|_| start_by)
    }

    /// Notes that a call about the provider's marks may land within `window`.
    pub fn doubt_marks(&mut self, window: Duration, cx: &Context) {
        if !cx.capabilities.leaves_no_marks {
            self.marks_settle_at = cx.now + window;
        }
    }

    pub fn keep_state(&mut self, report: &StepReport) {
        if report.state.is_some() {
            self.state.clone_from(&report.state);
        }
    }

    /// Has the provider withdraw its marks, if it may hold any. Returns whether it holds none.
    pub fn withdraw(&mut self, subject: Subject, cx: &mut Context) -> bool {
        let deselected = !cx.fleet.groups.get(&subject.0.group).is_some_and(|group| group.selected);
        if self.undo_owed && (deselected || matches!(self.take(Step::Undo, subject, cx), Some(Ok(_)))) {
            self.undo_owed = false;
        }
        !self.undo_owed
    }

    /// Forgets the step that is out, whose answer is about another Node.
    pub fn start_over(&mut self) {
        (self.retried, self.last, self.entry, self.error) = Default::default();
    }
}
