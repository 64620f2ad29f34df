//! Carries out orders to change a group's size: read afresh, write down, call once, and settle by reading.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::instructions::Instructions;
use crate::ledger::Ledger;
use crate::model::{
    Backoff, Cluster, Fleet, Group, GroupId, MachineState, PodRef, Reading, Resize, ResizeStage, Timestamp,
};
use crate::notice::Notice;
use crate::outbox::Outbox;
use crate::plan::{Order, back_off};
use crate::protocol::{CloudError, CloudRequest, Ticket};
use crate::reason::GrowCause;
use crate::removal::Removals;
use crate::settings::{START_GRACE, Settings};

/// How long a busy group is passed over. It doubles while the group stays busy.
const FIRST_BUSY_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_BUSY_PAUSE: Duration = Duration::from_secs(30);

/// The parts of a resize that need not outlive the process.
#[derive(Clone, Debug, Default)]
struct Work {
    ordered_at: Timestamp,
    cause: Option<GrowCause>,
    pods: Vec<PodRef>,
    call: Option<Ticket>,
    error: Option<String>,
}

enum Outcome {
    Applied,
    /// Nothing was sent, or nothing is known against the group. The next plan decides again.
    Dropped,
    Busy,
    Failed(String),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Resizer {
    work: BTreeMap<GroupId, Work>,
}

pub(super) struct Means<'a> {
    pub settings: &'a Settings,
    pub cluster: &'a Cluster,
    pub removals: &'a Removals,
    pub ledger: &'a mut Ledger,
    pub instructions: &'a mut Instructions,
    pub out: &'a mut Outbox,
}

impl Resizer {
    /// Queues an order, or adds it to growth that is still queued. Otherwise the plan after that resize repeats it.
    pub fn order(&mut self, Order { change, cause }: Order, pods: Vec<PodRef>, fleet: &mut Fleet, now: Timestamp) {
        let Some(group) = fleet.groups.get_mut(&change.group) else { return };
        match (&mut group.memory.resize, self.work.get_mut(&change.group)) {
            (None, _) => {
                group.memory.resize =
                    Some(Resize { from: change.from, to: change.to, stage: ResizeStage::Queued(now) });
                self.work.insert(change.group, Work { ordered_at: now, cause, pods, ..Work::default() });
            }
            (Some(Resize { from, to, stage: ResizeStage::Queued(_) }), Some(work))
                if *from < *to && *to < change.to =>
            {
                *to = change.to;
                work.pods.extend(pods);
                work.cause = cause.map(|_| GrowCause::Pods(work.pods.len() as u32));
            }
            _ => {}
        }
    }

    pub fn has_just_ordered(&self, now: Timestamp) -> bool {
        self.work.values().any(|work| work.ordered_at == now)
    }

    /// Takes back the orders that wait behind a delete, so that the plan about to be made decides them afresh.
    pub fn withdraw_blocked(&mut self, fleet: &mut Fleet, removals: &Removals) {
        // A move's order is made only once.
        self.work.retain(|id, work| {
            if work.cause == Some(GrowCause::Move) {
                return true;
            }
            let is_blocked =
                |resize: &mut Resize| matches!(resize.stage, ResizeStage::Queued(_)) && removals.hold_size_of(id);
            fleet.groups.get_mut(id).is_some_and(|group| group.memory.resize.take_if(is_blocked).is_none())
        });
    }

    /// Returns whether a resize has ended, which calls for a new plan.
    pub fn advance(&mut self, fleet: &mut Fleet, means: &mut Means) -> bool {
        let mut ended = false;
        for (id, group) in &mut fleet.groups {
            let Some(mut resize) = group.memory.resize.clone() else { continue };
            let work = self.work.entry(id.clone()).or_default();
            let outcome = work.advance(&mut resize, group, means);
            group.memory.resize = outcome.is_none().then(|| resize.clone());
            if let Some(outcome) = outcome {
                conclude(outcome, &resize, work.cause, group, means);
                self.work.remove(id);
                ended = true;
            }
        }
        ended
    }
}

impl Work {
    fn advance(&mut self, resize: &mut Resize, group: &mut Group, means: &mut Means) -> Option<Outcome> {
        let now = means.out.now;
        match resize.stage {
            ResizeStage::Queued(as_of) => match self.check(resize, as_of, group, means) {
                Some(outcome) => Some(outcome),
                None if matches!(resize.stage, ResizeStage::Entering(..)) => self.advance(resize, group, means),
                None => None,
            },
            ResizeStage::Entering(_, start_by) if means.out.reached(start_by) || group.is_frozen() => {
                Some(Outcome::Dropped)
            }
            ResizeStage::Entering(entry, start_by) => {
                let is_cleared = resize.to > resize.from || means.instructions.are_recent(now, means.cluster);
                if is_cleared && means.ledger.has(entry) {
                    self.call(resize, start_by, group, means.out);
                }
                None
            }
            ResizeStage::Calling if self.call.is_some_and(|ticket| means.out.is_outstanding(ticket)) => None,
            ResizeStage::Calling => {
                match self.call.and_then(|ticket| means.out.claim(ticket)).map(|reply| reply.resized()) {
                    Some(Ok(())) => Some(Outcome::Applied),
                    Some(Err(CloudError::Busy(_))) => Some(Outcome::Busy),
                    Some(Err(CloudError::Refused(error))) => Some(Outcome::Failed(error)),
                    unclear => {
                        self.error = unclear.and_then(Result::err).map(|error| error.to_string());
                        resize.stage = ResizeStage::Settling(now + means.settings.settling_window);
                        self.advance(resize, group, means)
                    }
                }
            }
            ResizeStage::Inherited => {
                resize.stage = ResizeStage::Settling(now + means.settings.inherited_window());
                self.advance(resize, group, means)
            }
            ResizeStage::Settling(window_ends) => self.settle(resize, window_ends, group),
        }
    }

    /// Waits for the group's turn, and for a fresh reading that does not overturn the plan.
    fn check(
        &mut self,
        resize: &mut Resize,
        mut as_of: Timestamp,
        group: &mut Group,
        means: &mut Means,
    ) -> Option<Outcome> {
        let now = means.out.now;
        if group.current().is_none()
            || group.is_frozen()
            || means.out.reached(self.ordered_at + means.settings.inherited_window() * 2)
        {
            return Some(Outcome::Dropped);
        }
        if means.removals.hold_size_of(&group.spec.id) {
            resize.stage = ResizeStage::Queued(now);
            return None;
        }
        let lowers = resize.to < resize.from;
        let reading = group.reading_to_write_from(&mut as_of, now, lowers);
        resize.stage = ResizeStage::Queued(as_of);
        let count = |reading: &Reading| reading.members.values().filter(|state| **state != MachineState::Aside).count();
        let (target, listed) = reading.map(|reading| (reading.target, count(reading)))?;
        // A cut since the plan, which is usually our own, leaves the need for these nodes as it was.
        if !lowers && target < resize.from {
            (resize.from, resize.to) = (target, target + (resize.to - resize.from));
        }
        if target != resize.from || (!lowers && resize.to > group.spec.max) {
            return Some(Outcome::Dropped);
        }
        if lowers && (resize.to as usize) < listed {
            return Some(Outcome::Failed("the lower size would leave no room for a machine that is listed".into()));
        }
        resize.stage = ResizeStage::Entering(means.ledger.enter(), now + START_GRACE);
        None
    }

    fn call(&mut self, resize: &mut Resize, start_by: Timestamp, group: &Group, out: &mut Outbox) {
        let Resize { from, to, .. } = *resize;
        self.call = Some(out.send(CloudRequest::Resize { group: group.spec.id.clone(), from, to, start_by }));
        resize.stage = ResizeStage::Calling;
        let change = group.change(from, to);
        out.notices.extend(self.cause.map(|cause| Notice::Growing { change: change.clone(), cause }));
        out.notices.extend(self.pods.drain(..).map(|pod| Notice::PodTriggeredGrowth { pod, change: change.clone() }));
    }

    fn settle(&mut self, resize: &Resize, window_ends: Timestamp, group: &mut Group) -> Option<Outcome> {
        if !group.selected {
            return Some(Outcome::Dropped);
        }
        let window_is_over = group.reading_as_of(window_ends).is_some();
        let target = group.current()?.target;
        let reached = if resize.to > resize.from { target >= resize.to } else { target <= resize.to };
        match self.error.clone() {
            _ if reached => Some(Outcome::Applied),
            _ if !window_is_over => None,
            Some(error) if target == resize.from => Some(Outcome::Failed(error)),
            _ => Some(Outcome::Dropped),
        }
    }
}

fn conclude(outcome: Outcome, resize: &Resize, cause: Option<GrowCause>, group: &mut Group, means: &mut Means) {
    let Means { settings, ledger, out, .. } = means;
    let (now, change, grows) = (out.now, group.change(resize.from, resize.to), resize.to > resize.from);
    ledger.touch();
    match outcome {
        Outcome::Applied => {
            group.busy_pause = None;
            // When a reading showed it, that reading is the size to expect.
            let size = if resize.stage == ResizeStage::Calling {
                Some(resize.to)
            } else {
                group.current().map(|it| it.target)
            };
            group.expect_size(size.unwrap_or(resize.to), now + settings.settling_window);
            if grows {
                let memory = &mut group.memory;
                *if cause == Some(GrowCause::Move) { &mut memory.bought_at } else { &mut memory.grew_at } = Some(now);
                out.tell(Notice::Grew(change));
            } else {
                group.memory.give_back_pause = None;
                out.tell(Notice::CapacityReturned(change));
            }
        }
        Outcome::Dropped => {}
        Outcome::Busy => {
            let last = group.busy_pause.take().filter(|last| now < last.until + LONGEST_BUSY_PAUSE);
            let pause = Backoff::after(last.as_ref(), now, FIRST_BUSY_PAUSE, LONGEST_BUSY_PAUSE);
            (group.busy_until, group.busy_pause) = (pause.until, Some(pause));
        }
        Outcome::Failed(error) if grows => {
            out.tell(back_off(group, now, &settings.grow, "cloudProviderError", &error, resize.to - resize.from));
        }
        Outcome::Failed(why) => {
            let (pause, grow) = (&mut group.memory.give_back_pause, &settings.grow);
            *pause = Some(Backoff::after(pause.as_ref(), now, grow.first_backoff, grow.longest_backoff));
            out.tell(Notice::CapacityNotReturned { group: change.group, why });
        }
    }
}
