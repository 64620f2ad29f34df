//! Changes one group's size: read afresh, write the call down, make it once, and settle it by reading.
//!
//! A group has one unsettled write at a time, a delete included, so that no write of ours can hide another. In a
//! pool the call has a token and names no size, so it needs no fresh reading and is repeated if its answer is lost.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use super::{backoff, newest_node};
use crate::instructions::Instructions;
use crate::ledger::Ledger;
use crate::model::{
    Backoff, Capabilities, Cluster, Group, Launch, LaunchError, LaunchState, Launched, MachineState, OldMachine,
    PodRef, Purpose, Rejection, Replaced, ReplacementStage, Replacements, Resize, Timestamp,
};
use crate::notice::Notice;
use crate::outbox::Outbox;
use crate::plan::{Underway, can_give_back};
use crate::protocol::{CloudError, CloudRequest, Reply, Ticket};
use crate::reason::GrowCause;
use crate::settings::{START_GRACE, Settings};
use crate::store::record::launch_on;

/// How long a busy group is passed over. It doubles while the group stays busy.
const FIRST_BUSY_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_BUSY_PAUSE: Duration = Duration::from_secs(30);

/// How often a call with a token is repeated before readings alone must tell what became of it, and how soon.
/// The pauses grow, and come to longer than a cloud's listings lag behind a launch.
const MAX_REPLAYS: u32 = 20;
const REPLAY_PAUSE: Duration = Duration::from_secs(1);

pub(crate) struct Context<'a> {
    pub settings: &'a Settings,
    pub capabilities: Capabilities,
    pub cluster: &'a Cluster,
    pub underway: &'a Underway,
    pub ledger: &'a mut Ledger,
    pub instructions: &'a mut Instructions,
    pub out: &'a mut Outbox,
}

#[derive(Clone, Debug)]
enum Step {
    /// Waiting for the group's turn, and then for a reading as of that moment.
    Queued {
        since: Timestamp,
        as_of: Timestamp,
    },
    /// Waiting for this write of the ledger. The call must start by that time.
    Recording {
        entry: u64,
        start_by: Timestamp,
    },
    Calling(Ticket),
    /// No clear answer came, and the call is repeated at this time.
    Replaying(Timestamp),
    /// No clear answer came. Readings as of this time settle it.
    Settling {
        until: Timestamp,
        error: Option<String>,
    },
}

enum Outcome {
    /// The group has this size now.
    Applied(u32),
    /// A pool has launched only so many machines, for this reason.
    Short(u32, LaunchError),
    /// The group has changed since the order, or the order has been called off.
    Overtaken,
    /// Nothing was changed, and nothing is known against the group.
    Dropped(&'static str),
    Busy(String),
    Refused(String),
    /// Reads have shown that a call with this error changed nothing.
    Failed(String),
}

#[derive(Clone, Debug)]
pub(super) struct Writer {
    step: Step,
    pub ordered_at: Timestamp,
    /// The size that the last order was to lead to. A higher one means that someone else has added machines too.
    planned_size: u32,
    /// How often the present call has been repeated.
    replays: u32,
    /// How many overdue launches are to be given back.
    to_give_back: u32,
    /// How many pods the wanted launches are for, and those of them that have no node.
    pods: (u32, Vec<PodRef>),
}

impl Writer {
    pub fn new(group: &Group, now: Timestamp) -> Self {
        let step = Step::Queued { since: now, as_of: now };
        Self {
            step,
            ordered_at: now,
            planned_size: group.size(),
            replays: 0,
            to_give_back: 0,
            pods: Default::default(),
        }
    }

    pub fn note_order(&mut self, group: &Group, now: Timestamp) {
        (self.ordered_at, self.planned_size) = (now, group.size());
    }

    pub fn note_pods(&mut self, cause: Option<GrowCause>, waiting: Vec<PodRef>) {
        if let Some(GrowCause::Pods(count)) = cause {
            self.pods.0 += count;
            self.pods.1.extend(waiting);
        }
    }

    pub fn give_back(&mut self, count: u32) {
        self.to_give_back = count;
    }

    pub fn allow_for(&mut self, took: Duration) {
        if let Step::Queued { since, .. } = &mut self.step {
            *since = *since + took;
        }
    }

    pub fn is_recording(&self) -> bool {
        matches!(self.step, Step::Recording { .. }) && self.replays == 0
    }

    pub fn is_calling(&self) -> bool {
        matches!(self.step, Step::Calling(_))
    }

    pub fn is_idle(&self, group: &Group) -> bool {
        !group.is_resizing() && self.to_give_back == 0
    }

    /// Drops what is queued and that the next plan can decide again.
    pub fn withdraw_orders(&mut self, group: &mut Group) {
        group.launches.0.retain(|launch| launch.state != LaunchState::Wanted || launch.purpose.is_held());
        (self.to_give_back, self.pods) = Default::default();
    }

    /// Returns whether a change has ended, made or not.
    pub fn advance(&mut self, group: &mut Group, replacements: &Replacements, cx: &mut Context) -> bool {
        let now = cx.out.now;
        let outcome = match (self.step.clone(), group.resize) {
            (Step::Queued { since, as_of }, None) => match self.prepare(since, as_of, group, replacements, cx) {
                None if group.resize.is_some() => return self.advance(group, replacements, cx),
                outcome => outcome,
            },
            // A predecessor wrote it down, and may have sent it at any time until it was deposed.
            (Step::Queued { .. }, Some(_)) => self.doubt(now + cx.settings.inherited_window(), None, group, cx),
            (_, None) => Some(Outcome::Overtaken),
            (Step::Replaying(at), Some(_)) => {
                if cx.out.reached(at) {
                    self.step = Step::Recording { entry: cx.ledger.enter(), start_by: now + START_GRACE };
                    return self.advance(group, replacements, cx);
                }
                None
            }
            (Step::Recording { entry, start_by }, Some(resize)) if resize.is_in_doubt => {
                self.replay(entry, start_by, resize, group, cx)
            }
            (Step::Recording { entry, start_by }, Some(resize)) => {
                self.call(entry, start_by, resize, group, replacements, cx)
            }
            (Step::Calling(ticket), Some(_)) if cx.out.is_outstanding(ticket) => None,
            (Step::Calling(ticket), Some(resize)) => match cx.out.claim(ticket).map(|reply| outcome(reply, resize)) {
                Some(Ok(outcome)) => Some(outcome),
                // What turns a repeat away says nothing of the first call.
                Some(Err(CloudError::Busy(error))) if !resize.is_in_doubt => Some(Outcome::Busy(error)),
                Some(Err(CloudError::Refused(error))) if !resize.is_in_doubt => Some(Outcome::Refused(error)),
                unclear => {
                    let error = unclear.and_then(Result::err).map(|error| error.to_string());
                    self.doubt(now + cx.settings.settling_window, error, group, cx)
                }
            },
            (Step::Settling { until, error }, Some(_)) => settle(until, error, group),
        };
        let Some(outcome) = outcome else { return false };
        self.conclude(outcome, group, replacements, cx);
        (self.step, self.replays) = (Step::Queued { since: now, as_of: now }, 0);
        // What was ordered meanwhile needs a reading of its own, and a pool's new machines are bound by one.
        if !self.is_idle(group) || group.pool.is_some() {
            group.reading_as_of(now);
        }
        true
    }

    /// Waits for the group's turn and a fresh reading, and then writes the call down.
    fn prepare(
        &mut self,
        since: Timestamp,
        mut as_of: Timestamp,
        group: &mut Group,
        replacements: &Replacements,
        cx: &mut Context,
    ) -> Option<Outcome> {
        let (now, lowers) = (cx.out.now, group.launches.wanted() == 0);
        if self.is_idle(group) {
            return None;
        } else if group.current().is_none() {
            return Some(Outcome::Dropped("its group cannot be read"));
        } else if group.is_frozen() {
            return Some(Outcome::Overtaken);
        } else if cx.out.reached(since + cx.settings.inherited_window() * 2) {
            return Some(Outcome::Dropped("other writes to its group came first"));
        } else if cx.underway.holds_size(&group.spec.id) {
            self.step = Step::Queued { since, as_of: now };
            return None;
        }
        let size = match group.pool {
            Some(_) if lowers => return Some(Outcome::Overtaken),
            Some(_) => Some(group.settled_size()),
            None => group.reading_to_write_from(&mut as_of, now, lowers).map(|reading| reading.target),
        };
        self.step = Step::Queued { since, as_of };
        let from = size.filter(|_| !has_unbound_members(group))?;
        let to = if lowers { self.lower(from, group, cx) } else { self.raise(from, group, replacements, cx) };
        match to {
            Ok(to) => group.resize = Some(Resize { from, to, is_in_doubt: false, token: token(group, now) }),
            Err(outcome) => return Some(outcome),
        }
        self.step = Step::Recording { entry: cx.ledger.enter(), start_by: now + START_GRACE };
        None
    }

    fn lower(&mut self, from: u32, group: &Group, cx: &Context) -> Result<u32, Outcome> {
        let to = from.saturating_sub(self.to_give_back.min(group.launches.overdue()));
        let members = group.current().into_iter().flat_map(|reading| reading.members.values());
        if from != self.planned_size || to == from || !can_give_back(group, cx.capabilities) {
            Err(Outcome::Overtaken)
        } else if (to as usize) < members.filter(|state| **state != MachineState::Aside).count() {
            Err(Outcome::Refused("the lower size would leave no room for a machine that is listed".into()))
        } else {
            Ok(to)
        }
    }

    /// Marks the launches of the next call as sent.
    fn raise(
        &mut self,
        from: u32,
        group: &mut Group,
        replacements: &Replacements,
        cx: &Context,
    ) -> Result<u32, Outcome> {
        if from.saturating_add(group.launches.wanted()) > self.planned_size {
            self.withdraw_orders(group);
        }
        let cause_of = |launch: &Launch| (launch.state == LaunchState::Wanted).then(|| cause(launch, replacements));
        let first = group.launches.iter().find_map(cause_of).ok_or(Outcome::Overtaken)?;
        // A reap's launch is recorded on its own Node, and one Node that cannot be written must not hold up others.
        let most = if first == GrowCause::Reap { 1 } else { usize::MAX };
        let batch = Vec::from_iter(
            (0..group.launches.0.len()).filter(|at| cause_of(&group.launches.0[*at]) == Some(first)).take(most),
        );
        let to = from.saturating_add(batch.len() as u32);
        let rejection = match first {
            _ if to > group.spec.max => Some(Rejection::AtMaximum),
            GrowCause::Reap if awaits_pick(group, cx) => {
                Some(Rejection::NotApplied("the provider has yet to carry out a delete".into()))
            }
            GrowCause::Move if group.launches.count(LaunchState::is_unfilled) > 0 => {
                Some(Rejection::NotApplied("the group has yet to fill its size".into()))
            }
            _ => None,
        };
        let (state, after) =
            (rejection.clone().map_or(LaunchState::Sent, LaunchState::Rejected), newest_node(cx.cluster));
        for at in batch {
            (group.launches.0[at].state, group.launches.0[at].after) = (state.clone(), after);
        }
        rejection.map_or(Ok(to), |_| Err(Outcome::Overtaken))
    }

    /// Makes the call once it is stored.
    fn call(
        &mut self,
        entry: u64,
        start_by: Timestamp,
        resize @ Resize { from, to, .. }: Resize,
        group: &Group,
        replacements: &Replacements,
        cx: &mut Context,
    ) -> Option<Outcome> {
        let sent = || group.launches.iter().filter(|launch| launch.state == LaunchState::Sent);
        let replacement = |launch: &Launch| replacements.get(launch.purpose.replacement()?);
        let is_called_off = |launch: &Launch| match &launch.purpose {
            Purpose::Replacing(_) => replacement(launch).is_none_or(|it| it.stage == ReplacementStage::Undoing),
            purpose => matches!(purpose, Purpose::Standby(_) | Purpose::Surplus | Purpose::Unknown),
        };
        if group.is_frozen() || sent().any(is_called_off) {
            return Some(Outcome::Overtaken);
        } else if cx.out.reached(start_by) {
            return Some(Outcome::Dropped("the call could not be recorded in time"));
        }
        // With no ledger, the old Node is the only place where a successor could learn of the call.
        let is_on_record = |launch: &Launch| {
            let first = replacement(launch).filter(|it| it.stage == ReplacementStage::Launching);
            let node = first.and_then(|it| cx.cluster.find(it.old_machine()?.node.as_ref()?));
            node.is_none_or(|(_, host)| {
                launch_on(&host.node).is_some_and(|it| it.id == launch.id && it.sent_from == Some(from))
            })
        };
        let is_cleared = to > from || cx.instructions.are_recent(cx.out.now, cx.cluster);
        if !(is_cleared && cx.ledger.has(entry) && sent().all(is_on_record)) {
            return None;
        }
        self.step = Step::Calling(cx.out.send(request(resize, group, start_by)));
        let change = group.change(from, to);
        let (cause, pods) = match cause(sent().next()?, replacements) {
            GrowCause::Pods(_) => (GrowCause::Pods(std::mem::take(&mut self.pods.0)), std::mem::take(&mut self.pods.1)),
            cause => (cause, Vec::new()),
        };
        cx.out.tell(Notice::Growing { change: change.clone(), cause });
        cx.out.notices.extend(pods.into_iter().map(|pod| Notice::PodTriggeredGrowth { pod, change: change.clone() }));
        None
    }

    /// The ledger is written again first, which a process that no longer leads cannot do.
    fn replay(
        &mut self,
        entry: u64,
        start_by: Timestamp,
        resize: Resize,
        group: &mut Group,
        cx: &mut Context,
    ) -> Option<Outcome> {
        if cx.out.reached(start_by) || group.is_frozen() {
            return self.doubt(cx.out.now + cx.settings.inherited_window(), None, group, cx);
        } else if cx.ledger.has(entry) {
            self.step = Step::Calling(cx.out.send(request(resize, group, start_by)));
        }
        None
    }

    fn doubt(
        &mut self,
        until: Timestamp,
        error: Option<String>,
        group: &mut Group,
        cx: &mut Context,
    ) -> Option<Outcome> {
        group.resize.iter_mut().for_each(|resize| resize.is_in_doubt = true);
        if group.resize.is_some_and(|it| it.token.is_some()) && self.replays < MAX_REPLAYS && !group.is_frozen() {
            self.replays += 1;
            let at = cx.out.now + REPLAY_PAUSE * self.replays;
            self.step = Step::Replaying(at);
            cx.out.reached(at);
            return None;
        }
        self.step = Step::Settling { until, error: error.clone() };
        settle(until, error, group)
    }

    fn conclude(&mut self, outcome: Outcome, group: &mut Group, replacements: &Replacements, cx: &mut Context) {
        let now = cx.out.now;
        cx.ledger.touch();
        let resize = group.resize.take();
        let rejection = match (outcome, resize) {
            (Outcome::Applied(size), Some(resize)) => return self.apply(resize, size, group, replacements, cx),
            (Outcome::Applied(_) | Outcome::Short(..), None) => return,
            (Outcome::Short(machines, error), Some(resize)) => {
                let missing = (resize.to - resize.from).saturating_sub(machines);
                cx.out.tell(backoff::begin(group, &error, missing, now, &cx.settings.grow));
                if machines > 0 {
                    let to = resize.from + machines;
                    self.apply(Resize { to, ..resize }, to, group, replacements, cx);
                }
                Rejection::NotApplied(error.message)
            }
            (Outcome::Overtaken, _) => Rejection::NotApplied("the group has changed".into()),
            (Outcome::Dropped(why), _) => {
                if group.launches.iter().any(|it| matches!(it.state, LaunchState::Wanted | LaunchState::Sent)) {
                    cx.out.remind(Notice::OrderDropped { group: group.spec.id.clone(), why });
                }
                Rejection::NotApplied(why.into())
            }
            (Outcome::Busy(error), _) => {
                let last = group.busy_pause.take().filter(|last| now < last.until + LONGEST_BUSY_PAUSE);
                group.busy_pause = Some(Backoff::after(last.as_ref(), now, FIRST_BUSY_PAUSE, LONGEST_BUSY_PAUSE));
                Rejection::NotApplied(error)
            }
            (Outcome::Refused(error), _) => Rejection::Refused(report_failure(error, group, cx)),
            (Outcome::Failed(error), _) => Rejection::NotApplied(report_failure(error, group, cx)),
        };
        self.withdraw_orders(group);
        let failed = if resize.is_some() { LaunchState::Sent } else { LaunchState::Wanted };
        group.launches.0.retain_mut(|launch| {
            if launch.state == failed {
                launch.state = LaunchState::Rejected(rejection.clone());
            }
            !matches!(launch.state, LaunchState::Rejected(_)) || launch.purpose.replacement().is_some()
        });
    }

    fn apply(&mut self, resize: Resize, size: u32, group: &mut Group, replacements: &Replacements, cx: &mut Context) {
        let (now, Resize { from, to, .. }) = (cx.out.now, resize);
        group.busy_pause = None;
        group.expect_size(size, now + cx.settings.settling_window);
        group.note_own_change(i64::from(to) - i64::from(from));
        if to < from {
            let mut left = from - to;
            group.launches.0.retain(|launch| {
                launch.state != LaunchState::Overdue || left.checked_sub(1).map(|it| left = it).is_none()
            });
            (self.to_give_back, group.memory.give_back_pause) = (0, None);
            return cx.out.tell(Notice::CapacityReturned(group.change(from, to)));
        }
        let memory = &mut group.memory;
        let sent = group.launches.0.iter_mut().filter(|launch| launch.state == LaunchState::Sent);
        for launch in sent.take(if resize.token.is_some() { (to - from) as usize } else { usize::MAX }) {
            launch.state = LaunchState::Open { since: memory.watched };
            // A move's growth holds no removal back.
            let is_for_a_move = cause(launch, replacements) == GrowCause::Move;
            *(if is_for_a_move { &mut memory.bought_at } else { &mut memory.grew_at }) = Some(now);
        }
        cx.out.tell(Notice::Grew(group.change(from, to)));
    }
}

/// A launch that was rejected is sent again later, and must not get the earlier answer.
fn token(group: &Group, now: Timestamp) -> Option<u64> {
    let first =
        group.launches.iter().find(|launch| launch.state == LaunchState::Sent).filter(|_| group.pool.is_some())?;
    Some(BuildHasherDefault::<DefaultHasher>::default().hash_one((&first.id, &group.spec.id, now)))
}

fn request(resize @ Resize { from, to, .. }: Resize, group: &Group, start_by: Timestamp) -> CloudRequest {
    let group = group.spec.id.clone();
    match resize.launch_token() {
        Some(token) => CloudRequest::Launch { group, token, count: to.saturating_sub(from), start_by },
        None => CloudRequest::Resize { group, from, to, start_by },
    }
}

fn outcome(reply: Reply, Resize { from, to, token, .. }: Resize) -> Result<Outcome, CloudError> {
    if token.is_none() {
        return reply.resized().map(|()| Outcome::Applied(to));
    }
    let Launched { machines, shortfall } = reply.launched()?;
    let unexplained = || backoff::provider_error("fewer machines were launched than were asked for".into());
    Ok(match from.saturating_add(machines) < to {
        true => Outcome::Short(machines, shortfall.unwrap_or_else(unexplained)),
        false => Outcome::Applied(to),
    })
}

/// Whether a replacement's launch, if it were sent now, might be bound to the machine of an earlier one.
fn has_unbound_members(group: &Group) -> bool {
    group.current().is_some_and(|reading| !reading.is_reviewed)
        && group.launches.iter().any(|launch| launch.state.is_unfilled())
        && group.launches.iter().any(|launch| launch.state == LaunchState::Wanted && launch.purpose.is_held())
}

fn settle(until: Timestamp, error: Option<String>, group: &mut Group) -> Option<Outcome> {
    let Resize { from, to, .. } = group.resize?;
    if !group.selected {
        return Some(Outcome::Dropped("its group is no longer selected"));
    }
    let window_is_over = group.reading_as_of(until).is_some();
    let size = group.current()?.target;
    let has_reached = if to > from { size >= to } else { size <= to };
    match error {
        _ if has_reached => Some(Outcome::Applied(size)),
        _ if !window_is_over => None,
        Some(error) if size == from => Some(Outcome::Failed(error)),
        _ => Some(Outcome::Dropped("reads show that the size was not changed")),
    }
}

/// Rests the group, unless only replacements have failed, which have their own pauses. Returns the error.
fn report_failure(error: String, group: &mut Group, cx: &mut Context) -> String {
    let (now, grow) = (cx.out.now, &cx.settings.grow);
    let sent = Vec::from_iter(group.launches.iter().filter(|launch| launch.state == LaunchState::Sent));
    let machines = sent.iter().filter(|launch| !launch.purpose.is_held()).count() as u32;
    if sent.is_empty() {
        let pause = &mut group.memory.give_back_pause;
        *pause = Some(Backoff::after(pause.as_ref(), now, grow.first_backoff, grow.longest_backoff));
        cx.out.tell(Notice::CapacityNotReturned { group: group.spec.id.clone(), why: error.clone() });
    } else if machines > 0 {
        cx.out.tell(backoff::begin(group, &backoff::provider_error(error.clone()), machines, now, grow));
    }
    error
}

fn cause(launch: &Launch, replacements: &Replacements) -> GrowCause {
    match &launch.purpose {
        Purpose::Pods | Purpose::Unknown => GrowCause::Pods(0),
        Purpose::Batch(_) | Purpose::Surplus => GrowCause::Batch,
        Purpose::Headroom => GrowCause::Headroom,
        Purpose::Minimum => GrowCause::Minimum,
        Purpose::Unregistered => GrowCause::Replacement,
        Purpose::Standby(_) => GrowCause::Reap,
        Purpose::Replacing(id) => match replacements.get(id).map(|it| &it.of) {
            Some(Replaced::Move(_)) => GrowCause::Move,
            Some(Replaced::Machine(OldMachine { class: None, node: None, .. })) => GrowCause::Minimum,
            Some(Replaced::Machine(OldMachine { class: None, .. })) => GrowCause::Survivor,
            _ => GrowCause::Reap,
        },
    }
}

/// Whether a controller has yet to pick the machine of a decrement. An increase would cancel that, and bring nothing.
fn awaits_pick(group: &Group, cx: &Context) -> bool {
    let mut members = group.current().into_iter().flat_map(|reading| &reading.members);
    !cx.capabilities.leaves_no_marks
        && members.any(|(machine, state)| state.fills_a_place() && cx.underway.is_doomed(machine))
}
