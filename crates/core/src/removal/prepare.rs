//! Preparing: the storage layer moves its copies off the node, which stays in service meanwhile.

use std::collections::BTreeSet;
use std::time::Duration;

use super::case::Case;
use super::drain::{API_PATIENCE, Drain};
use super::drain_plan::DrainPlan;
use super::progress::State;
use super::send::Queue;
use super::storage::mark;
use super::{Context, Next, Stage, marks};
use crate::model::{CopyState, Sight, Timestamp, VolumeCopy};
use crate::reason::{StorageHold, Undone};

/// How often the node's pods and prospects are judged again.
const REVIEW: Duration = Duration::from_secs(5);
/// How long the prospects may look bad. A rebuild shows in several watches, which do not keep in step.
const DOUBT_PATIENCE: Duration = Duration::from_secs(30);
/// How long the layer may go without so much as building a copy.
const IDLE_PATIENCE: Duration = Duration::from_secs(300);
/// How often the time for a move may double.
const MAX_DOUBLINGS: u32 = 2;

#[derive(Clone, Debug)]
pub(super) struct Preparation {
    /// When the records were last seen to be as they should.
    in_step_at: Timestamp,
    review_at: Timestamp,
    doubted_since: Option<Timestamp>,
    /// The fewest copies that the node has had, and since when.
    fewest: (usize, Timestamp),
    /// When the layer was last seen at work.
    busy_at: Timestamp,
    /// How long the next copy may take to leave.
    patience: Duration,
}

impl Preparation {
    /// Each try gets more time. Else two nodes whose copies take too long would throw away each other's rebuilds for ever.
    pub fn new(case: &Case, cx: &Context) -> Self {
        let group = cx.fleet.groups.get(&case.progress.group);
        let tries = group.and_then(|group| group.memory.holds.get(&case.progress.machine)).map_or(0, |it| it.failures);
        let (now, patience) =
            (cx.now, cx.settings.drain.max_copy_move_time.saturating_mul(1 << tries.min(MAX_DOUBLINGS)));
        Self { in_step_at: now, review_at: now, doubted_since: None, fewest: (usize::MAX, now), busy_at: now, patience }
    }

    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        let is_ready = match case.objection(cx).map_or_else(|| self.empty_the_node(case, cx), Err) {
            Ok(is_ready) => is_ready,
            Err(why) => return Next::Undo(why),
        };
        // Copies can take long to move, so the drain's slot is taken only now.
        let has_slot =
            !case.progress.cause.takes_a_drain_slot() || cx.underway.draining() < cx.settings.shrink.max_drains;
        if !(is_ready && has_slot) {
            return Next::Stay;
        }
        // Whoever came before our cordon does not rely on it.
        if case.fence.since.is_none() {
            case.fence.other_marks = case.node(cx.cluster).into_iter().flat_map(marks::others).collect();
        }
        case.enter(State::Draining, cx);
        Next::Go(Stage::Draining(Drain::new(cx.now)))
    }

    /// Returns whether no copy is left that must move.
    fn empty_the_node(&mut self, case: &mut Case, cx: &mut Context) -> Result<bool, Undone> {
        case.storage.collect(cx.out);
        let is_current = cx.cluster.views.storage_sight() == Sight::Current;
        if is_current && cx.out.reached(self.review_at) {
            self.review_at = cx.now + REVIEW;
            cx.out.reached(self.review_at);
            self.review(case, cx)?;
        }
        if !(case.keep_fenced(cx) && is_current && close(case, cx)?) {
            if !cx.out.reached(self.in_step_at + API_PATIENCE) {
                return Ok(false);
            }
            let error = case.fence.writer.error.clone().or(case.storage.error.clone());
            return Err(error.map_or(StorageHold::Behind.into(), Undone::ApiFailed));
        }
        self.in_step_at = cx.now;
        let Some(lingering) = self.follow_copies(case, cx) else { return Ok(true) };
        let deadline = (self.fewest.1 + self.patience).min(self.busy_at + IDLE_PATIENCE);
        if cx.out.reached(deadline) { Err(lingering) } else { Ok(false) }
    }

    fn review(&mut self, case: &Case, cx: &Context) -> Result<(), Undone> {
        let Some((_, host)) = case.node.as_ref().and_then(|node| cx.cluster.find(node)) else { return Ok(()) };
        DrainPlan::of(&host.pods, &BTreeSet::new(), case, cx)?;
        let prospects = cx.guard().prospects(&host.node);
        self.doubted_since = prospects.is_err().then(|| self.doubted_since.unwrap_or(cx.now));
        let is_hopeless = self.doubted_since.is_some_and(|since| cx.now >= since + DOUBT_PATIENCE);
        if is_hopeless { prospects.map_err(Undone::from) } else { Ok(()) }
    }

    /// Notes the layer's progress, and says what is still waited for.
    fn follow_copies(&mut self, case: &Case, cx: &Context) -> Option<Undone> {
        let node = &case.node.as_ref()?.name;
        let (left, images): (Vec<_>, Vec<_>) =
            (cx.guard().copies_to_move(node).collect(), cx.guard().sole_images(node).collect());
        let count = left.len() + images.len();
        if count < self.fewest.0 || count == 0 {
            self.fewest = (count, cx.now);
        }
        let elsewhere =
            cx.cluster.objects().storage_nodes().filter(|record| !images.is_empty() && record.name() != *node);
        let is_image_on_its_way =
            elsewhere.flat_map(|it| cx.cluster.objects().images_on(it)).any(|(image, _)| images.contains(&image));
        let is_being_rebuilt = |copy: &&VolumeCopy| {
            cx.cluster.objects().copies_of(&copy.volume).any(|twin| twin.state == CopyState::Building)
        };
        if self.fewest.1 == cx.now || is_image_on_its_way || left.iter().any(is_being_rebuilt) {
            self.busy_at = cx.now;
        }
        let image = images.first().map(|image| StorageHold::LastImage((*image).clone()).into());
        left.first().map(|copy| Undone::CopyLingered(copy.volume.clone())).or(image)
    }
}

/// Where a removal goes once nothing but the storage layer is left to prepare.
pub(super) fn next_stage(case: &mut Case, cx: &mut Context) -> Stage {
    if case.progress.storage_node.is_some() {
        return Stage::Preparing(Preparation::new(case, cx));
    }
    case.enter(State::Draining, cx);
    match case.node {
        Some(_) => Stage::Draining(Drain::new(cx.now)),
        None => Stage::Queued(Queue::new(cx.now, Default::default())),
    }
}

/// Asks the layer to empty the node. Returns whether it has been asked, or cannot be.
fn close(case: &mut Case, cx: &mut Context) -> Result<bool, Undone> {
    let Some(record) = case.storage_node(cx.cluster) else { return Ok(true) };
    match &record.mark {
        None if !cx.cluster.missing_rights.may_edit() => Ok(true),
        None => {
            case.storage.send(record, mark::close(record, cx.identity), false, cx.out);
            Ok(false)
        }
        Some(_) if !mark::is_ours(record, cx.identity) => Err(StorageHold::Claimed.into()),
        Some(_) if record.evacuating => Ok(true),
        Some(_) => Err(Undone::MoveCancelled),
    }
}
