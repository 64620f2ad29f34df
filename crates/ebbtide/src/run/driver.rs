//! The loop around the engine. It has a thread of its own, so that planning never starves the Lease or the watches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use ebbtide_cluster::{Executor, Leadership, MachineIds, Watches};
use ebbtide_core::model::{Change, Kind, Timestamp};
use ebbtide_core::notice::Notice;
use ebbtide_core::protocol::{ClusterRequest, Reply, Request, Ticket};
use ebbtide_core::settings::Expander;
use ebbtide_core::status::Status;
use ebbtide_core::view::Chronicle;
use ebbtide_core::{Engine, Output};
use ebbtide_providers::Dispatcher;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::board::Board;
use super::effects::Effects;
use super::queries::Question;
use super::status_yaml::StatusYaml;
use super::timings::Stopwatch;
use super::{Process, random};

/// Inputs that may wait for the engine. Beyond that the watches wait, so memory does not grow with a backlog.
const BACKLOG: usize = 1024;
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

pub enum Input {
    Observed(Kind, Change),
    Answered(Ticket, Reply),
    Asked(Question),
}

impl From<(Kind, Change)> for Input {
    fn from((kind, change): (Kind, Change)) -> Self {
        Self::Observed(kind, change)
    }
}

/// The part of a command that sits beside the engine, on its thread.
pub trait Witness: Send + 'static {
    /// Tells the engine what it must know before its first step.
    fn brief(&mut self, _engine: &mut Engine) {}

    /// Sees each input before the engine does.
    fn see(&mut self, _input: &Input) {}

    /// Takes what one step had to say.
    fn hear(&mut self, notices: &[Notice], status: &Status, now: Timestamp);
}

/// A running engine with its watches. It stops when the leadership ends.
pub struct Driver {
    ended: oneshot::Receiver<()>,
    _watches: JoinSet<()>,
}

impl Driver {
    /// `follow` starts whatever keeps the engine's view of the cluster current.
    pub fn start(
        process: &Process,
        leadership: Leadership,
        follow: impl FnOnce(&Watches, &mpsc::Sender<Input>) -> JoinSet<()>,
        mut witness: impl Witness,
    ) -> anyhow::Result<Self> {
        let Process { options, identity, provider, board, queries, writes, .. } = process;
        let mode = options.settings.mode;
        // The API client and the dispatcher refuse every write without it, whatever the engine may ask for.
        let right_to_write = if mode.is_dry() { Leadership::denied() } else { leadership.clone() };
        let (api, clock, seed) = (process.api.led_by(right_to_write.clone()), board.clock, random());
        let (inputs, backlog) = mpsc::channel(BACKLOG);
        let machine_ids: MachineIds = {
            let provider = provider.clone();
            Arc::new(move |provider_id| provider.machine_id(provider_id))
        };
        let wants_priorities = options.settings.grow.expanders.contains(&Expander::Priority);
        let priority_namespace = wants_priorities.then(|| options.namespace.clone());
        let watches = Watches {
            api: api.clone(),
            machine_ids: machine_ids.clone(),
            priority_namespace,
            control_map: mode.scales().then(|| options.control_map()),
            longhorn: options.watch_longhorn,
            unwanted: options.unwanted_kinds(),
        };
        let watches = follow(&watches, &inputs);
        queries.open(&inputs);
        let executor = Executor::new(api, machine_ids, options.status_map()).obeying(options.control_map());
        let effects = Arc::new(Effects {
            executor: if mode.is_a_pass() { executor.patching() } else { executor },
            dispatcher: Dispatcher::new(provider.clone()),
            leadership: right_to_write,
            clock,
            answers: inputs,
            writes: writes.clone(),
        });
        if !mode.is_a_pass() && !mode.is_dry() {
            tracing::info!(owner = %identity.owner, seed, "leading");
        }
        board.begin_leading(leadership.clone());
        let mut engine =
            Engine::new(options.settings.clone(), provider.capabilities(), identity.clone(), seed, clock.now());
        witness.brief(&mut engine);
        let turns = Turns {
            engine,
            effects,
            witness,
            chronicle: Chronicle::default(),
            status_yaml: StatusYaml::default(),
            board: board.clone(),
            leadership,
            last_plan_ended: None,
        };
        let (runtime, (end, ended)) = (Handle::current(), oneshot::channel());
        let thread = std::thread::Builder::new().name("engine".into());
        thread.spawn(move || turns.run(&runtime, backlog, end)).context("cannot start the engine's thread")?;
        Ok(Self { ended, _watches: watches })
    }

    /// Returns if the engine stops by itself: a daemon's when another instance claims the ledger, and a pass's at its end.
    pub async fn ended(&mut self) {
        if (&mut self.ended).await.is_err() {
            std::future::pending::<()>().await;
        }
    }
}

struct Turns<W> {
    engine: Engine,
    effects: Arc<Effects>,
    witness: W,
    chronicle: Chronicle,
    status_yaml: StatusYaml,
    board: Arc<Board>,
    leadership: Leadership,
    last_plan_ended: Option<Instant>,
}

impl<W: Witness> Turns<W> {
    fn run(mut self, runtime: &Handle, mut backlog: mpsc::Receiver<Input>, end: oneshot::Sender<()>) {
        let _inside_runtime = runtime.enter();
        let mut batch = Vec::new();
        while self.leadership.is_held() {
            let Some(wake_at) = self.take_turn(&mut batch) else {
                self.leadership.resign();
                let _ = end.send(());
                return;
            };
            let pause = wake_at.since(self.board.clock.now()).min(LONGEST_SLEEP);
            let _ = runtime.block_on(timeout(pause, backlog.recv_many(&mut batch, BACKLOG)));
        }
    }

    /// Gives the time of the next turn, or `None` if there must be no more.
    fn take_turn(&mut self, batch: &mut Vec<Input>) -> Option<Timestamp> {
        let (mut stopwatch, now) = (Stopwatch::start(), self.board.clock.now());
        let mut questions = Vec::new();
        for input in batch.drain(..) {
            self.witness.see(&input);
            match input {
                Input::Observed(kind, change) => self.engine.observe(now, kind, change),
                Input::Answered(ticket, reply) => self.engine.answer(now, ticket, reply),
                Input::Asked(question) => questions.push(question),
            }
        }
        let Output { effects, notices, wake_at, deposed } =
            self.engine.step_metered(self.board.clock.now(), &mut |stage| stopwatch.enter(stage));
        if deposed {
            return None;
        }
        let status = self.engine.status();
        stopwatch.record(&mut self.last_plan_ended);
        for effect in effects {
            if matches!(effect.request, Request::Cluster(ClusterRequest::WriteLedger { .. })) {
                self.effects.executor.set_status(self.status_yaml.render(status, now));
            }
            self.effects.start(effect);
        }
        self.board.post(status, &notices);
        self.witness.hear(&notices, status, now);
        self.chronicle.hear(&notices, now);
        if status.scanned_at.is_some() {
            self.chronicle.sample(now, || self.engine.load());
        }
        questions.into_iter().for_each(|question| question(&mut self.engine, &self.chronicle));
        self.engine.worked_until(self.board.clock.now());
        (!self.engine.status().pass_is_over).then_some(wake_at)
    }
}
