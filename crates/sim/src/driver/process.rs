//! One run of the autoscaler's process: its engine, its clock and its watches.

use std::time::Duration;

use ebbtide_core::Engine;
use ebbtide_core::model::{Change, Kind, Timestamp};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{Reply, Ticket};

use super::{Event, Simulation};
use crate::agenda::seconds;
use crate::report::{Detail, Source};

/// An engine that runs this often within one moment would never let time pass.
const MAX_STEPS_AT_ONCE: u32 = 1000;

#[derive(Clone)]
pub enum Input {
    Changes(Kind, Vec<Change>),
    Answer(Ticket, Box<Reply>),
}

#[derive(Clone, Copy, Default)]
pub struct WatchState {
    /// Events keep their order, so none arrives before this.
    busy_until: Timestamp,
    broken_until: Option<Timestamp>,
    lag: Duration,
    lags_until: Timestamp,
}

#[derive(Clone)]
pub struct Process {
    pub id: usize,
    pub frozen_until: Timestamp,
    engine: Engine,
    skew_millis: i64,
    inbox: Vec<Input>,
    wake_at: Timestamp,
    watches: [WatchState; Kind::ALL.len()],
    /// The moment of its latest step, and how many it took then.
    steps: (Timestamp, u32),
}

impl Process {
    pub fn new(id: usize, engine: Engine, skew_millis: i64, now: Timestamp) -> Self {
        let watches = [WatchState::default(); Kind::ALL.len()];
        Self { id, frozen_until: now, engine, skew_millis, inbox: Vec::new(), wake_at: now, watches, steps: (now, 0) }
    }

    pub fn runs_at(&self) -> Timestamp {
        self.wake_at.max(self.frozen_until)
    }

    pub fn clock(&self, now: Timestamp) -> Timestamp {
        Timestamp(now.0 + self.skew_millis)
    }

    pub fn lag_watch(&mut self, kind: Kind, lag: Duration, until: Timestamp) {
        let watch = &mut self.watches[kind as usize];
        (watch.lag, watch.lags_until) = (lag, until);
    }
}

impl Simulation {
    pub(super) fn process(&mut self, id: usize) -> Option<&mut Process> {
        self.processes.iter_mut().find(|process| process.id == id)
    }

    /// The newest process's engine, once it has made a plan.
    pub fn planning_engine(&mut self) -> Option<&mut Engine> {
        self.processes.last_mut().map(|process| &mut process.engine).filter(|it| it.status().scanned_at.is_some())
    }

    pub(super) fn deliver(&mut self, process: usize, input: Input) {
        let now = self.world.now;
        if let Some(process) = self.process(process) {
            process.inbox.push(input);
            process.wake_at = process.wake_at.min(now);
        }
    }

    pub(super) fn run_engine(&mut self, index: usize) {
        let (now, process) = (self.world.now, &mut self.processes[index]);
        let (id, clock) = (process.id, process.clock(now));
        for input in process.inbox.drain(..) {
            match input {
                Input::Changes(kind, changes) => {
                    changes.into_iter().for_each(|change| process.engine.observe(clock, kind, change));
                }
                Input::Answer(ticket, reply) => process.engine.answer(clock, ticket, *reply),
            }
        }
        let output = process.engine.step(clock);
        let pass_is_over = process.engine.status().pass_is_over;
        process.wake_at = Timestamp(output.wake_at.0.saturating_sub(process.skew_millis)).max(now);
        process.steps = (now, if process.steps.0 == now { process.steps.1 + 1 } else { 1 });
        if process.steps.1 > MAX_STEPS_AT_ONCE {
            self.checker.engine_spins(&self.world);
        }
        for notice in &output.notices {
            self.checker.hear(&self.world, id, notice);
            self.tally.hear(&self.world, notice);
            self.log.notice(now, notice);
            if let Notice::RemovalStuck { leaver, why } = notice
                && let Some(node) = leaver.node.as_ref().filter(|_| why.awaits_a_verdict())
            {
                self.world.call_a_person(node);
            }
            if let Notice::DeleteAccepted(leaver) = notice {
                let mut removals = self.processes[index].engine.status().removals.iter();
                let began_at = removals.find(|it| it.leaver == *leaver).map_or(clock, |it| it.started_at);
                self.past_reaps
                    .extend(leaver.cause.class().map(|class| (leaver.group.clone(), class, began_at, clock)));
            }
        }
        if output.deposed {
            self.log.write(Detail::Story, now, Source::Replica, || format!("process {id} finds the ledger claimed"));
            return self.stop(id, seconds(0));
        }
        if pass_is_over {
            return self.end_pass(id);
        }
        for effect in output.effects {
            self.checker.judge_request(&self.world, id, &effect.request);
            self.agenda.add(now, Event::Send { process: id, effect });
        }
    }

    /// Sends the store's latest changes down every watch that is open.
    pub(super) fn feed_watches(&mut self) {
        let mut changes = std::mem::take(&mut self.world.store.changes);
        while let Some((kind, _)) = changes.first().cloned() {
            let batch: Vec<_> = changes.extract_if(.., |(other, _)| *other == kind).map(|(_, change)| change).collect();
            for (index, batch) in std::iter::repeat_n(batch, self.processes.len()).enumerate() {
                if self.processes[index].watches[kind as usize].broken_until.is_none() {
                    self.stream(index, kind, batch);
                }
            }
        }
    }

    fn stream(&mut self, index: usize, kind: Kind, changes: Vec<Change>) {
        let (now, process) = (self.world.now, &mut self.processes[index]);
        let watch = &mut process.watches[kind as usize];
        let lag = if now < watch.lags_until { watch.lag } else { self.dice.millis(2..=60) };
        watch.busy_until = watch.busy_until.max(now + lag);
        self.agenda.add(watch.busy_until, Event::Deliver { process: process.id, input: Input::Changes(kind, changes) });
    }

    pub(super) fn break_watch(&mut self, index: usize, kind: Kind, until: Timestamp) {
        self.stream(index, kind, vec![Change::Lost]);
        self.silence_watch(index, kind, until);
    }

    /// The watch carries nothing, and the process is not told.
    pub(super) fn silence_watch(&mut self, index: usize, kind: Kind, until: Timestamp) {
        let process = &mut self.processes[index];
        let broken_until = &mut process.watches[kind as usize].broken_until;
        *broken_until = (*broken_until).max(Some(until));
        self.agenda.add(until, Event::Relist { process: process.id, kind });
    }

    pub(super) fn relist(&mut self, process: usize, kind: Kind) {
        let Some(index) = self.processes.iter().position(|held| held.id == process) else { return };
        let broken_until = &mut self.processes[index].watches[kind as usize].broken_until;
        if broken_until.is_none_or(|until| until <= self.world.now) {
            *broken_until = None;
            self.stream(index, kind, self.world.store.list(kind));
        }
    }
}
