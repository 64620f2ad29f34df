//! Tries every way that a small world can go wrong, within a bound, by forking the run at each call.

use ebbtide_core::protocol::Request;

use crate::driver::Simulation;
use crate::report::{Coverage, Detail, Outcome};
use crate::scenario::{Action, Call, Scenario};
use crate::world::Life;

/// How much may go wrong in one history.
#[derive(Clone, Copy, Debug)]
pub struct Bounds {
    /// How often the leader may die.
    pub crashes: u32,
    /// How many calls may have any outcome but plain success.
    pub failures: u32,
    /// How many of the two together.
    pub total: u32,
    /// Whether they may strike at reads, or only at writes.
    pub at_reads: bool,
}

/// What an exhaustive check found.
#[derive(Clone, Debug, Default)]
pub struct Exploration {
    /// How many histories were played to their end.
    pub histories: u64,
    /// What they reached.
    pub coverage: Coverage,
    /// The first that did not pass: its faults in order, and how it ended.
    pub failure: Option<(Vec<String>, Outcome)>,
}

/// What goes wrong at one call.
#[derive(Clone, Copy, Debug)]
struct Turn {
    fault: Option<Action>,
    /// The leader dies as the call leaves, or before it can if the fault is that it is lost.
    crash: bool,
}

impl Turn {
    /// A crash takes the reply with it, so all that matters then is whether and when the call lands.
    fn all(request: &Request) -> Vec<Self> {
        use Action::{Busy, Delay, LoseReply, LoseRequest, Refuse};
        let (failures, landings): (&[Action], &[Option<Action>]) = match (request, request.is_write()) {
            (_, false) => (&[LoseRequest, Delay], &[None]),
            (Request::Cluster(_), true) => (&[LoseRequest, LoseReply, Delay], &[Some(LoseRequest), None, Some(Delay)]),
            (Request::Cloud(_), true) => {
                (&[Refuse, Busy, LoseRequest, LoseReply, Delay], &[Some(LoseRequest), None, Some(Delay)])
            }
        };
        let failures = failures.iter().map(|fault| Self { fault: Some(*fault), crash: false });
        failures.chain(landings.iter().map(|fault| Self { fault: *fault, crash: true })).collect()
    }

    fn spend(self, Bounds { crashes, failures, total, at_reads }: Bounds) -> Option<Bounds> {
        Some(Bounds {
            crashes: crashes.checked_sub(self.crash.into())?,
            failures: failures.checked_sub((!self.crash).into())?,
            total: total.checked_sub(1)?,
            at_reads,
        })
    }
}

/// Plays every history of the scenario that stays within the bounds, and stops at the first that does not pass.
pub fn explore(scenario: Scenario, bounds: Bounds) -> Exploration {
    let mut exploration = Exploration::default();
    exploration.visit(Simulation::new(scenario, 0, Detail::Silent), bounds, &mut Vec::new());
    exploration
}

impl Exploration {
    fn visit(&mut self, mut simulation: Simulation, left: Bounds, path: &mut Vec<String>) {
        while self.failure.is_none() {
            // Once a machine has gone and nothing is owed, the engine only polls.
            let all_live = simulation.world.machines.iter().all(|machine| machine.life != Life::Gone);
            let is_open = left.total > 0 && (all_live || simulation.checker.is_owed());
            if let Some(request) =
                simulation.next_request().filter(|request| is_open && (left.at_reads || request.is_write()))
            {
                for (turn, left) in Turn::all(request).into_iter().filter_map(|turn| Some((turn, turn.spend(left)?))) {
                    path.push(format!("{turn:?} at the {} of {}", Call::of(request).word(), simulation.elapsed()));
                    self.visit(simulation.fork(turn.fault, turn.crash), left, path);
                    path.pop();
                }
            }
            if self.failure.is_none() && !simulation.advance() {
                let report = simulation.into_report();
                self.histories += 1;
                self.coverage.add(report.coverage);
                self.failure = (report.outcome != Outcome::Passed).then(|| (path.clone(), report.outcome));
                return;
            }
        }
    }
}
