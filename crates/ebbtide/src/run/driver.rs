//! The loop around the engine. It has a thread of its own, so that planning never starves the Lease or the watches.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ebbtide_cluster::{Events, Executor, Leadership, MachineIds, Watches};
use ebbtide_core::model::{Change, Kind, Timestamp};
use ebbtide_core::protocol::{ClusterRequest, Reply, Request, Ticket};
use ebbtide_core::settings::Expander;
use ebbtide_core::{Engine, Output};
use ebbtide_providers::Dispatcher;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;

use super::board::Board;
use super::effects::Effects;
use super::notices::Notices;
use super::pushgateway::Pushgateway;
use super::status_yaml::StatusYaml;
use super::{Process, counters, random};

/// Inputs that may wait for the engine. Beyond that the watches wait, so memory does not grow with a backlog.
const BACKLOG: usize = 1024;
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

pub enum Input {
    Observed(Kind, Change),
    Answered(Ticket, Reply),
}

impl From<(Kind, Change)> for Input {
    fn from((kind, change): (Kind, Change)) -> Self {
        Self::Observed(kind, change)
    }
}

/// A running engine with its watches. It stops when the leadership ends.
pub struct Driver {
    effects: Arc<Effects>,
    deposed: oneshot::Receiver<()>,
    _watches: JoinSet<()>,
}

impl Driver {
    pub fn start(process: &Process, leadership: Leadership) -> std::io::Result<Self> {
        let Process { options, identity, provider, board, .. } = process;
        let (api, clock, seed) = (process.api.led_by(leadership.clone()), board.clock, random());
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
            longhorn: options.watch_longhorn,
        }
        .start(&inputs);
        let executor = Executor::new(api.clone(), machine_ids, options.status_map());
        let effects =
            Arc::new(Effects::new(executor, Dispatcher::new(provider.clone()), leadership.clone(), clock, inputs));
        let status_map = options.settings.write_ledger.then(|| options.status_map());
        let pushgateway = options.pushgateway.clone().map(|url| Pushgateway::new(url, effects.writes.clone()));
        tracing::info!(owner = %identity.owner, seed, "leading");
        board.begin_leading(leadership.clone());
        let turns = Turns {
            engine: Engine::new(options.settings.clone(), provider.manners(), identity.clone(), seed, clock.now()),
            effects: effects.clone(),
            notices: Notices::new(Events::start(api, options.record_duplicated_events), status_map, pushgateway),
            status_yaml: StatusYaml::default(),
            board: board.clone(),
            leadership,
        };
        let (runtime, (depose, deposed)) = (Handle::current(), oneshot::channel());
        std::thread::Builder::new().name("engine".into()).spawn(move || turns.run(&runtime, backlog, depose))?;
        Ok(Self { effects, deposed, _watches: watches })
    }

    /// Returns if another instance claims the ledger.
    pub async fn deposed(&mut self) {
        if (&mut self.deposed).await.is_err() {
            std::future::pending::<()>().await;
        }
    }

    pub async fn writes_finished(&self) {
        self.effects.writes_finished().await;
    }
}

struct Turns {
    engine: Engine,
    effects: Arc<Effects>,
    notices: Notices,
    status_yaml: StatusYaml,
    board: Arc<Board>,
    leadership: Leadership,
}

impl Turns {
    fn run(mut self, runtime: &Handle, mut backlog: mpsc::Receiver<Input>, depose: oneshot::Sender<()>) {
        let _inside_runtime = runtime.enter();
        let mut batch = Vec::new();
        while self.leadership.is_held() {
            let Some(wake_at) = self.take_turn(&mut batch) else {
                self.leadership.resign();
                let _ = depose.send(());
                return;
            };
            let pause = wake_at.since(self.board.clock.now()).min(LONGEST_SLEEP);
            let _ = runtime.block_on(timeout(pause, backlog.recv_many(&mut batch, BACKLOG)));
        }
    }

    /// Gives the time of the next turn, or `None` if there must be no more.
    fn take_turn(&mut self, batch: &mut Vec<Input>) -> Option<Timestamp> {
        let (began, now) = (Instant::now(), self.board.clock.now());
        for input in batch.drain(..) {
            match input {
                Input::Observed(kind, change) => self.engine.observe(now, kind, change),
                Input::Answered(ticket, reply) => self.engine.answer(now, ticket, reply),
            }
        }
        let scanned_before = self.engine.status().scanned_at;
        let Output { effects, notices, wake_at, deposed } = self.engine.step(self.board.clock.now());
        if deposed {
            return None;
        }
        let status = self.engine.status();
        counters::count_turn(began.elapsed(), status.scanned_at != scanned_before, &notices);
        for effect in effects {
            if matches!(effect.request, Request::Cluster(ClusterRequest::WriteLedger { .. })) {
                self.effects.executor.set_status(self.status_yaml.render(status, now));
            }
            self.effects.start(effect);
        }
        self.board.post(status, &notices);
        notices.iter().for_each(|notice| self.notices.publish(notice));
        Some(wake_at)
    }
}
