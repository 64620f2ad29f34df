//! `ebbtide run`: the process's life, from its flags to its exit.

mod board;
mod clock;
mod counters;
mod driver;
mod effects;
mod gauges;
mod http;
mod logging;
mod notices;
mod provider;
mod pushgateway;
mod status_yaml;
mod whereabouts;

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use ebbtide_cluster::{Api, Elector, Leadership};
use ebbtide_core::Identity;
use ebbtide_core::model::{InstanceId, OwnerId};
use ebbtide_providers::{Env, Provider};
use tokio::signal::unix::{SignalKind, signal};

use self::board::Board;
use self::driver::Driver;
use crate::flags::{self, Invocation, Options};

const USAGE_ERROR: u8 = 2;
/// The engine has a thread of its own, so these only wait on sockets and decode what arrives.
const ASYNC_THREADS: usize = 2;
/// How long writes in flight may delay a stop. One that is cut off is settled by the next leader.
const STOP_PATIENCE: Duration = Duration::from_secs(5);

pub fn main(arguments: &[String]) -> ExitCode {
    match flags::parse(arguments) {
        Ok(Invocation::Run(mut options)) => {
            whereabouts::fill(&mut options.settings.reap, &Env::of_process());
            logging::start(&options);
            run_to_end(*options)
                .inspect_err(|error| tracing::error!("{error:#}"))
                .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
        }
        Ok(Invocation::Help) => {
            // A reader that has seen enough may close the pipe.
            let _ = std::io::stdout().write_all(flags::help().as_bytes());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}\n\nRun `ebbtide run --help` for the flags.");
            ExitCode::from(USAGE_ERROR)
        }
    }
}

fn run_to_end(options: Options) -> Result<()> {
    // A task that died alone would leave an effect unanswered or a view frozen, while the Lease stayed held.
    std::panic::set_hook(Box::new(|panic| {
        tracing::error!("stopping on a bug: {panic}");
        std::process::exit(1);
    }));
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(ASYNC_THREADS).enable_all().build()?;
    let result = runtime.block_on(serve(Arc::new(options)));
    // The engine's thread may be asleep on one of the runtime's timers, and would panic if that were shut down.
    std::mem::forget(runtime);
    result
}

/// What a process has whether or not it leads.
struct Process {
    options: Arc<Options>,
    identity: Identity,
    provider: Arc<dyn Provider>,
    api: Api,
    board: Arc<Board>,
}

async fn serve(options: Arc<Options>) -> Result<()> {
    let mut stop = std::pin::pin!(stop_signal()?);
    let process = Process::start(options).await?;
    let Options { leader_elect, lease_timing, .. } = *process.options;
    if !leader_elect {
        return process.lead(Leadership::unelected(), stop, std::future::pending()).await;
    }
    let mut elector =
        Elector::new(&process.api, process.options.lease(), process.identity.instance.to_string(), lease_timing)?;
    let leadership = tokio::select! {
        leadership = elector.acquire() => leadership,
        () = &mut stop => return Ok(()),
    };
    process.lead(leadership.clone(), stop, elector.keep(&leadership)).await?;
    elector.release().await;
    Ok(())
}

impl Process {
    async fn start(options: Arc<Options>) -> Result<Self> {
        let provider = provider::choose(&options)?;
        let api = provider::served_cluster(&options).await?;
        let board = Arc::new(Board::new(options.clone(), api.clone()));
        let address = http::serve(&options.address, board.clone(), counters::install()?).await?;
        let host = std::env::var("HOSTNAME").unwrap_or_else(|_| "ebbtide".into());
        let identity = Identity {
            owner: OwnerId::new(options.installation().to_string()),
            instance: InstanceId::new(format!("{host}_{:016x}", random())),
        };
        tracing::info!(version = env!("CARGO_PKG_VERSION"), instance = %identity.instance, %address, "started");
        Ok(Self { options, identity, provider, api, board })
    }

    /// Drives the engine until told to stop, which is success, or until the right to write is lost, which is not.
    async fn lead(
        &self,
        leadership: Leadership,
        stop: impl Future<Output = ()>,
        lease_lost: impl Future<Output = ()>,
    ) -> Result<()> {
        let mut driver = Driver::start(self, leadership.clone()).context("cannot start the engine's thread")?;
        let result = tokio::select! {
            () = stop => Ok(()),
            () = lease_lost => Err(anyhow!("the Lease {} is lost; exiting so that another instance can lead", self.options.lease())),
            () = driver.deposed() => Err(anyhow!(
                "another instance has claimed the ledger in {}; exiting. Installations that share a cluster each need \
                 their own --status-config-map-name and --leader-elect-resource-name",
                self.options.status_map()
            )),
        };
        leadership.resign();
        if result.is_ok() {
            tracing::info!("stopping; the next leader resumes whatever is under way");
            let _ = tokio::time::timeout(STOP_PATIENCE, driver.writes_finished()).await;
        }
        result
    }
}

fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// The standard library keys its hashers from the operating system's generator.
fn random() -> u64 {
    RandomState::new().hash_one(())
}
