//! The Lease, and what can befall the replicas that compete for it.

use std::time::Duration;

use ebbtide_core::model::{Change, InstanceId, Kind, Timestamp};
use ebbtide_core::protocol::StoredLedger;
use ebbtide_core::{Engine, Identity};

use super::process::{Input, Process};
use super::{Event, Simulation};
use crate::agenda::seconds;
use crate::report::{Detail, Source};
use crate::scenario::{Action, Call, Step};
use crate::world::GROUP_LABEL;

const LEASE_DURATION: Duration = seconds(15);
/// How long a leader that wakes from a stall goes on before it finds the Lease taken.
const OBLIVIOUS: Duration = seconds(2);

#[derive(Clone)]
pub struct Lease {
    /// The process that took it last. Processes are numbered from 1, and the replicas take turns to run them.
    holder: usize,
    /// How far each replica's clock is ahead.
    skews_millis: Vec<i64>,
}

impl Lease {
    pub fn new(replicas: u32) -> Self {
        Self { holder: 0, skews_millis: vec![0; replicas as usize] }
    }

    fn has_standby(&self) -> bool {
        self.skews_millis.len() > 1
    }

    fn skew_of_successor(&mut self) -> &mut i64 {
        let replica = self.holder % self.skews_millis.len();
        &mut self.skews_millis[replica]
    }
}

impl Simulation {
    pub(super) fn elect(&mut self, ousted: usize) {
        if self.lease.holder != ousted {
            return;
        }
        let (now, skew) = (self.world.now, *self.lease.skew_of_successor());
        // One pass after another is no disturbance, whatever their clock.
        let is_pass = self.world.scenario.pass_interval.is_some();
        let disturbs_until = if is_pass { self.world.scenario.start } else { now };
        if skew != 0 {
            self.world.troubles.count(if skew > 0 { Action::ClockAhead } else { Action::ClockBehind }, disturbs_until);
        }
        self.lease.holder += 1;
        let id = self.lease.holder;
        let identity =
            Identity { owner: "kube-system/ebbtide".into(), instance: InstanceId::new(format!("process-{id}")) };
        let (scenario, seed) = (&self.world.scenario, self.dice.number(0..=u32::MAX).into());
        let mut settings = scenario.settings.clone();
        // As the clouds' own labels for a node's group are.
        settings.grow.similarity.ignored_labels.push(GROUP_LABEL.into());
        let mut engine = Engine::new(settings, scenario.cloud.capabilities(), identity, seed, Timestamp(now.0 + skew));
        for (group, class, began_at, killed_at) in self.past_reaps.iter().filter(|_| is_pass) {
            engine.recall_reap(group.clone(), *class, *began_at, *killed_at);
        }
        self.processes.push(Process::new(id, engine, skew, now));
        self.checker.process_starts(id, now, skew);
        self.world.troubles.disturb(disturbs_until);
        self.log.write(if id == 1 || is_pass { Detail::Full } else { Detail::Story }, now, Source::Replica, || {
            format!("process {id} leads")
        });
        for kind in Kind::ALL {
            if self.world.serves(kind) {
                self.relist(id, kind);
            } else {
                self.deliver(id, Input::Changes(kind, vec![Change::Unavailable]));
            }
        }
    }

    /// Ends a pass that is over, and has the next start in its time.
    pub(super) fn end_pass(&mut self, process: usize) {
        self.processes.retain(|held| held.id != process);
        let pause = self.world.scenario.pass_interval.unwrap_or_default().max(seconds(1));
        self.agenda.add(self.world.now + pause, Event::Elect { ousted: process });
    }

    /// Ends a process. If it led, a successor starts once the Lease allows, and no sooner than `downtime`.
    pub(super) fn stop(&mut self, process: usize, downtime: Duration) {
        self.processes.retain(|held| held.id != process);
        if self.lease.holder == process {
            // A lone replica restarts under the same name, and so still holds the Lease.
            let wait = if self.lease.has_standby() { LEASE_DURATION } else { seconds(1) } + self.dice.millis(0..=2000);
            let at = self.world.now + wait.max(downtime);
            self.world.troubles.disturb(at);
            self.agenda.add(at, Event::Elect { ousted: process });
        }
    }

    /// Carries out a step against `caller`, or else against the leader.
    pub(super) fn strike_replica(&mut self, step: &Step, caller: Option<usize>) {
        let (now, id) = (self.world.now, caller.unwrap_or(self.lease.holder));
        let (lasting, by) = (step.lasting.unwrap_or_default().0, step.by.unwrap_or_default().0);
        let until = now + lasting;
        let is_struck = |kind: &Kind| self.world.serves(*kind) && step.watch.is_none_or(|watch| watch.kind() == *kind);
        let kinds = Vec::from_iter(Kind::ALL.into_iter().filter(is_struck)).into_iter();
        match (step.action, self.processes.iter().position(|process| process.id == id)) {
            (Action::ClockAhead, _) => return *self.lease.skew_of_successor() = by.as_millis() as i64,
            (Action::ClockBehind, _) => return *self.lease.skew_of_successor() = -(by.as_millis() as i64),
            (Action::LoseLedger, _) => self.world.store.ledger = StoredLedger::default(),
            (Action::RefuseLedger, _) => {
                let refusal =
                    Step { action: Action::Refuse, call: Some(Call::ReadLedger), times: None, ..step.clone() };
                self.world.troubles.begin(&refusal, None, now);
            }
            (Action::Crash, Some(_)) => self.stop(id, lasting),
            (Action::Stall, Some(index)) => {
                self.processes[index].frozen_until = self.processes[index].frozen_until.max(until);
                if lasting > LEASE_DURATION && self.lease.has_standby() {
                    self.agenda.add(now + LEASE_DURATION, Event::Elect { ousted: id });
                    self.agenda.add(until + OBLIVIOUS, Event::Resign(id));
                }
            }
            (Action::SecondLeader, Some(_)) => {
                self.agenda.add(now, Event::Elect { ousted: id });
                self.agenda.add(until, Event::Resign(id));
            }
            (Action::LagWatch, Some(index)) => kinds.for_each(|kind| self.processes[index].lag_watch(kind, by, until)),
            (Action::BreakWatch, Some(index)) => kinds.for_each(|kind| self.break_watch(index, kind, until)),
            (Action::SilenceWatch, Some(index)) => kinds.for_each(|kind| self.silence_watch(index, kind, until)),
            _ => return,
        }
        self.world.troubles.count(step.action, until + by);
    }
}
