//! The way of a call from the engine to the world and back, and all that can go wrong on it.

use std::time::Duration;

use ebbtide_core::model::{Launched, Timestamp};
use ebbtide_core::protocol::{ApiError, CloudError, CloudRequest, Effect, Reply, Request, StepReport, Ticket};

use super::process::Input;
use super::{Event, Simulation};
use crate::report::{Detail, Source};
use crate::scenario::{Action, Call, Step};
use crate::world::Origin;

/// The latest that an ordinary call lands, as a percentage of the settling window. With the 5 seconds in which a call
/// must start, and the stalest read, it stays within the window.
const LATEST: u32 = 40;
/// How long a read of an empty queue waits.
const LONG_POLL: Duration = Duration::from_secs(8);

impl Simulation {
    /// The request that the next `advance` will send, if that is what it will do.
    pub fn next_request(&self) -> Option<&Request> {
        let Event::Send { process, effect } = self.agenda.peek()? else { return None };
        let due = self.agenda.next_at() == self.world.now;
        (due && self.processes.iter().any(|held| held.id == *process)).then_some(&effect.request)
    }

    /// A copy in which that request has been sent and has met `fault`, and the leader has then died if `crash`.
    pub fn fork(&self, fault: Option<Action>, crash: bool) -> Self {
        let mut fork = Self { forced: fault, ..self.clone() };
        fork.advance();
        if crash {
            fork.strike_replica(&Step { action: Action::Crash, ..Step::default() }, None);
        }
        fork
    }

    pub(super) fn send(&mut self, process: usize, effect: Effect) {
        if self.process(process).is_some() {
            self.fire_triggers(process, &effect.request, |step| step.before);
        }
        let now = self.world.now;
        let Some((frozen_until, clock)) = self.process(process).map(|held| (held.frozen_until, held.clock(now))) else {
            return;
        };
        if frozen_until > now {
            return self.agenda.add(frozen_until, Event::Send { process, effect });
        }
        if start_by(&effect.request).is_some_and(|start_by| clock > start_by) {
            return self.answer(process, effect.ticket, Duration::ZERO, failure(&effect.request, Action::Busy));
        }
        let fault = self.fault_for(&effect.request);
        self.log.write(Detail::Calls, now, Source::Call, || {
            let fault = fault.map(|(fault, _)| format!(" [{}]", fault.word())).unwrap_or_default();
            format!("process {process} sends {:?}{fault}: {:?}", effect.ticket, effect.request)
        });
        let lands_at = self.transmit(process, effect, fault.map(|(fault, _)| fault));
        if fault.is_some_and(|(_, heals)| heals) {
            self.world.troubles.disturb(lands_at);
        }
    }

    /// The fault that the call meets, and whether it is one that heals.
    fn fault_for(&mut self, request: &Request) -> Option<(Action, bool)> {
        if let Some(forced) = self.forced.take() {
            self.world.troubles.count(forced, self.world.now);
            return Some((forced, true));
        }
        // A network that doubled such a call would lower the size twice whatever the caller did.
        let repeatable = matches!(request, Request::Cloud(CloudRequest::Launch { .. }))
            || !self.world.scenario.cloud.repeats_cut_again
            || !matches!(Call::of(request), Call::Commit | Call::Resize);
        let applies = |action, call: Call| call.covers(request) && (action != Action::Repeat || repeatable);
        let group = self.world.group_of(request);
        self.world.troubles.strikes_call(group, self.world.now, applies)
    }

    /// Schedules the call's landing and its answer, and says when it will be over.
    fn transmit(&mut self, process: usize, Effect { ticket, request }: Effect, fault: Option<Action>) -> Timestamp {
        let window = self.world.scenario.settings.settling_window;
        let mut delay = self.latency(&request);
        // The caller may hear of a failure at once, or only at its deadline.
        let patience = if self.dice.percent(50) { delay } else { self.dice.share(window, 5..=50) };
        let mut origin = Origin { process, ..Origin::default() };
        let (mut lands, mut slow_reply, mut lie) = (true, false, None);
        match fault {
            Some(fault @ (Action::Refuse | Action::Busy | Action::LoseRequest)) => {
                (lands, lie) = (false, Some(failure(&request, fault)));
            }
            Some(Action::Swallow) => {
                if let Some(group) = self.world.group_of(&request) {
                    self.world.groups[group].meddled_at = Some(self.world.now);
                }
                if let Some(machine) = self.world.machine_of(&request) {
                    self.world.machines[machine].swallowed = true;
                }
                (lands, lie) = (false, Some(success(&request)));
            }
            Some(Action::LoseReply) => lie = Some(failure(&request, Action::LoseReply)),
            Some(Action::Delay) if !request.is_write() => slow_reply = true,
            Some(Action::Delay) => {
                delay = self.dice.share(window, 10..=LATEST);
                lie = (patience < delay).then(|| failure(&request, Action::Delay));
            }
            Some(Action::DelayPastWindow) => {
                (delay, origin.past_window) = (self.dice.share(window, 120..=500), true);
                lie = Some(failure(&request, Action::Delay));
            }
            Some(Action::Repeat) => {
                let first = Event::Land { request: request.clone(), origin, ticket: None, slow_reply };
                self.agenda.add(self.world.now + delay, first);
                delay += self.dice.millis(1..=2000);
                origin.echo = true;
            }
            _ => {}
        }
        let lands_at = self.world.now + delay;
        if lands {
            self.agenda
                .add(lands_at, Event::Land { request, origin, ticket: lie.is_none().then_some(ticket), slow_reply });
        }
        if let Some(reply) = lie {
            self.answer(process, ticket, patience, reply);
        }
        lands_at
    }

    fn latency(&mut self, request: &Request) -> Duration {
        self.dice.millis(if matches!(request, Request::Cloud(_)) { 20..=200 } else { 2..=30 })
    }

    pub(super) fn land(&mut self, request: &Request, origin: Origin, ticket: Option<Ticket>, slow_reply: bool) {
        match (request, ticket) {
            (Request::Cloud(CloudRequest::ReceiveMessages), Some(ticket)) if !self.world.has_messages() => {
                self.polls.push((origin, ticket, self.world.now + LONG_POLL));
                self.agenda.add(self.world.now + LONG_POLL, Event::EndPolls);
            }
            _ => self.serve(request, origin, ticket, slow_reply),
        }
    }

    /// Answers those reads of the queue that `are_over`, by when their wait ends.
    pub(super) fn end_polls(&mut self, are_over: impl Fn(Timestamp) -> bool) {
        for (origin, ticket, _) in Vec::from_iter(self.polls.extract_if(.., |(.., until)| are_over(*until))) {
            self.serve(&Request::Cloud(CloudRequest::ReceiveMessages), origin, Some(ticket), false);
        }
    }

    fn serve(&mut self, request: &Request, origin: Origin, ticket: Option<Ticket>, slow_reply: bool) {
        let reply = self.world.serve(request, origin);
        self.tally.landed(&self.world, request);
        self.take_facts();
        match ticket {
            Some(ticket) => {
                let window = self.world.scenario.settings.settling_window;
                let delay = if slow_reply { self.dice.share(window, 10..=LATEST) } else { self.latency(request) };
                self.answer(origin.process, ticket, delay, reply);
            }
            None => self.log.write(Detail::Calls, self.world.now, Source::Call, || {
                format!("a {} of process {} lands unheard: {reply:?}", Call::of(request).word(), origin.process)
            }),
        }
        self.fire_triggers(origin.process, request, |step| step.after);
    }

    fn answer(&mut self, process: usize, ticket: Ticket, delay: Duration, reply: Reply) {
        self.log.write(Detail::Calls, self.world.now, Source::Call, || {
            format!("process {process} gets {ticket:?} in {delay:?}: {reply:?}")
        });
        self.agenda.add(self.world.now + delay, Event::Deliver { process, input: Input::Answer(ticket, reply.into()) });
    }
}

fn start_by(request: &Request) -> Option<Timestamp> {
    match request {
        Request::Cloud(
            CloudRequest::Resize { start_by, .. }
            | CloudRequest::Launch { start_by, .. }
            | CloudRequest::Remove { start_by, .. },
        ) => Some(*start_by),
        _ => None,
    }
}

fn success(request: &Request) -> Reply {
    match request {
        Request::Cloud(CloudRequest::Resize { .. }) => Reply::Resized(Ok(())),
        Request::Cloud(CloudRequest::Launch { count, .. }) => {
            Reply::Launched(Ok(Launched { machines: *count, shortfall: None }))
        }
        _ => Reply::Step(Ok(StepReport::default())),
    }
}

fn failure(request: &Request, fault: Action) -> Reply {
    let (api, cloud) = match fault {
        Action::Refuse => (ApiError::Forbidden("forbidden".into()), CloudError::Refused("not allowed".into())),
        Action::Busy => (ApiError::Failed("too many requests".into()), CloudError::Busy("try again later".into())),
        _ => (ApiError::Failed("connection lost".into()), CloudError::Unknown("connection lost".into())),
    };
    match Call::of(request) {
        _ if matches!(request, Request::Cloud(CloudRequest::ListPools)) => Reply::Pools(Err(cloud)),
        _ if matches!(request, Request::Cloud(CloudRequest::Launch { .. })) => Reply::Launched(Err(cloud)),
        Call::UpdateNode | Call::Fence => Reply::Node(Err(api)),
        Call::DeleteNode | Call::Surge | Call::Evict | Call::DryRunEviction | Call::WriteStatus => {
            Reply::Done(Err(api))
        }
        Call::ReadTemplate => Reply::Template(Err(api)),
        Call::ListPods => Reply::Pods(Err(api)),
        Call::ListNodes => Reply::Nodes(Err(api)),
        Call::ListFlaps => Reply::Flaps(Err(api)),
        Call::ReadControls => Reply::Controls(Err(api)),
        Call::ReadLedger => Reply::Ledger(Err(api)),
        Call::WriteLedger => Reply::LedgerWritten(Err(api)),
        Call::ReadStorage | Call::WriteStorage => Reply::Storage(Err(api)),
        Call::ReadQueue => Reply::Messages(Err(cloud)),
        Call::ListGroups => Reply::Groups(Err(cloud)),
        Call::ReadGroup => Reply::Group(Err(cloud)),
        Call::DescribeGroup => Reply::Details(Err(cloud)),
        Call::Resize => Reply::Resized(Err(cloud)),
        _ => Reply::Step(Err(cloud)),
    }
}
