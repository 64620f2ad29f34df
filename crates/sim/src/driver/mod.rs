//! Runs replicas of the engine against the world, as the daemon would, with faults in between.

mod calls;
mod process;
mod replicas;
mod script;

use std::sync::Arc;

use ebbtide_core::model::{GroupId, Kind, ReapClass, Span, Timestamp};
use ebbtide_core::protocol::{Effect, Request, Ticket};

use self::process::{Input, Process};
use self::replicas::Lease;
use self::script::Trigger;
use crate::agenda::{Agenda, Dice, NEVER, seconds};
use crate::check::Checker;
use crate::report::{Detail, Log, Outcome, Report, Source};
use crate::scenario::{Action, Scenario};
use crate::tally::Tally;
use crate::world::{Origin, World};

/// Bounds a run: each event costs one unit, and one for each node and pod. The built-in day takes a few million.
const MAX_WORK: u64 = 500_000_000;

#[derive(Clone)]
enum Event {
    Step(usize),
    Expect(usize),
    /// The Lease runs out, unless this process has already been succeeded.
    Elect {
        ousted: usize,
    },
    /// The process finds that it no longer leads.
    Resign(usize),
    Send {
        process: usize,
        effect: Effect,
    },
    /// A call takes effect. Without a ticket, its reply goes nowhere.
    Land {
        request: Request,
        origin: Origin,
        ticket: Option<Ticket>,
        slow_reply: bool,
    },
    Deliver {
        process: usize,
        input: Input,
    },
    Relist {
        process: usize,
        kind: Kind,
    },
    EndPolls,
    Audit,
}

/// One run. A clone goes on independently from the same moment.
#[derive(Clone)]
pub struct Simulation {
    pub world: World,
    pub checker: Checker,
    seed: u64,
    dice: Dice,
    agenda: Agenda<Event>,
    processes: Vec<Process>,
    lease: Lease,
    triggers: Vec<Trigger>,
    /// The reads of the queue that wait for a message, each until then.
    polls: Vec<(Origin, Ticket, Timestamp)>,
    /// The reaps that events tell of, with when each began and killed. A single pass reads them before it starts.
    past_reaps: Vec<(GroupId, ReapClass, Timestamp, Timestamp)>,
    /// The fault that the next call meets, whatever the scenario says.
    forced: Option<Action>,
    tally: Tally,
    log: Log,
    /// The run does not end before this.
    scripted_until: Timestamp,
    work: u64,
    settled: bool,
}

impl Simulation {
    pub fn new(scenario: Scenario, seed: u64, detail: Detail) -> Self {
        let (seed, scenario) = (seed.wrapping_add(scenario.seed), Arc::new(scenario));
        let mut simulation = Self {
            world: World::new(Arc::clone(&scenario), seed),
            checker: Checker::default(),
            seed,
            dice: Dice::new(seed, 2),
            agenda: Agenda::default(),
            processes: Vec::new(),
            lease: Lease::new(scenario.replicas),
            triggers: Vec::new(),
            polls: Vec::new(),
            past_reaps: Vec::new(),
            forced: None,
            tally: Tally::default(),
            log: Log::new(detail, scenario.start),
            scripted_until: scenario.start + scenario.duration,
            work: 0,
            settled: false,
        };
        simulation.schedule_script();
        simulation.agenda.add(scenario.start, Event::Audit);
        simulation.agenda.add(scenario.start, Event::Elect { ousted: 0 });
        simulation
    }

    /// Lets the next thing happen, and says whether the run goes on.
    pub fn advance(&mut self) -> bool {
        let (wakes_at, waker) = self.next_wake();
        let due = self.agenda.next_at();
        if self.world.next_at() < due.min(wakes_at) {
            self.world.advance();
        } else if wakes_at < due {
            self.world.now = wakes_at;
            self.run_engine(waker);
        } else if let Some(event) = self.agenda.pop() {
            self.world.now = due;
            self.handle(event);
        }
        self.take_facts();
        if !self.world.store.changes.is_empty() {
            self.checker.follow_reservations(&self.world);
        }
        self.feed_watches();
        self.work += 1 + (self.world.store.nodes.len() + self.world.store.pods.len()) as u64;
        !self.settled && self.checker.violation.is_none() && self.work < self.max_work()
    }

    fn max_work(&self) -> u64 {
        if self.world.scenario.is_traced { MAX_WORK * 40 } else { MAX_WORK }
    }

    pub fn elapsed(&self) -> Span {
        Span(self.world.elapsed())
    }

    fn next_wake(&self) -> (Timestamp, usize) {
        let wakes = self.processes.iter().enumerate().map(|(index, process)| (process.runs_at(), index));
        wakes.min().unwrap_or((NEVER, 0))
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Step(index) => self.begin_step(index),
            Event::Expect(index) => self.tally.judge(&self.world, &self.world.scenario.expect[index]),
            Event::Elect { ousted } => self.elect(ousted),
            Event::Resign(process) => self.stop(process, seconds(0)),
            Event::Send { process, effect } => self.send(process, effect),
            Event::Land { request, origin, ticket, slow_reply } => self.land(&request, origin, ticket, slow_reply),
            Event::Deliver { process, input } => self.deliver(process, input),
            Event::Relist { process, kind } => self.relist(process, kind),
            Event::EndPolls => {
                let now = self.world.now;
                self.end_polls(|until| until <= now);
            }
            Event::Audit => {
                let at_rest = self.checker.audit(&self.world);
                self.settled = at_rest && self.world.now >= self.scripted_until;
                // A trace is long, and has no faults whose aftermath a slower audit could miss.
                let pause = if self.world.scenario.is_traced { seconds(300) } else { seconds(10) };
                self.agenda.add(self.world.now + pause, Event::Audit);
            }
        }
    }

    fn take_facts(&mut self) {
        for fact in std::mem::take(&mut self.world.facts) {
            self.checker.observe(&self.world, &fact);
            self.tally.observe(&self.world, &fact);
            self.log.fact(&self.world, &fact);
        }
    }

    pub fn into_report(mut self) -> Report {
        let scenario = Arc::clone(&self.world.scenario);
        if self.settled {
            for expected in scenario.expect.iter().filter(|expected| expected.at.is_none()) {
                self.tally.judge(&self.world, expected);
            }
        }
        let outcome = match self.checker.violation.take() {
            Some(violation) => {
                self.log.write(Detail::Story, self.world.now, Source::Checker, || violation.to_string());
                Outcome::Violated(violation)
            }
            None if !self.settled => Outcome::TooLarge,
            None if self.tally.unmet.is_empty() => Outcome::Passed,
            None => Outcome::Unmet { expectations: self.tally.unmet.clone() },
        };
        Report {
            about: scenario.about.clone(),
            seed: self.seed,
            outcome,
            summary: self.tally.summary(&self.world, &self.checker),
            coverage: self.tally.coverage(&self.world, &self.checker),
            timeline: self.log.entries,
        }
    }
}
