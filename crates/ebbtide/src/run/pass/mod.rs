//! `reap node`: the same engine and driver for one pass, with no Lease, ledger, watch or port.

mod named;
mod report;
mod tally;

use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use ebbtide_cluster::{Backoff, Leadership, Reap, Watches, past_reaps};
use ebbtide_core::model::{OwnerId, Span};
use ebbtide_core::protocol::ApiError;
use ebbtide_providers::{Env, Pass};
use tokio::sync::mpsc;
use tokio::time::timeout;

use self::report::Report;
use super::driver::Driver;
use super::{Process, stop_signal};
use crate::flags::Options;

const RETRY: Backoff = Backoff::new(Duration::from_millis(500), Duration::from_secs(4));
/// How long writes, events and pushes may delay the exit. It is within a pod's usual grace period.
const FLUSH_PATIENCE: Duration = Duration::from_secs(10);

pub async fn make(mut options: Options) -> Result<ExitCode> {
    let mut stop = std::pin::pin!(stop_signal()?);
    complete(&mut options, &Env::of_process())?;
    let process = Process::start(owner(&options), options).await?;
    tracing::info!(version = env!("CARGO_PKG_VERSION"), dry_run = process.options.dry_run, "the pass begins");
    let past = tokio::select! {
        past = recall(&process) => past?,
        () = &mut stop => return Ok(ExitCode::SUCCESS),
    };
    let (report, tally, events_sent) = Report::start(&process, past);
    let (leadership, (refuse, mut refused)) = (Leadership::unelected(), mpsc::channel(1));
    let poll = |watches: &Watches, inputs: &_| watches.start_polling(inputs, &refuse);
    let mut driver = Driver::start(&process, leadership.clone(), poll, report)?;
    let fault = tokio::select! {
        () = driver.ended() => None,
        () = stop => {
            tracing::info!("stopping; the next pass resumes whatever is under way");
            None
        }
        refusal = refused.recv() => refusal,
        outage = process.board.blindness() => Some(outage),
    };
    leadership.resign();
    let _ = timeout(FLUSH_PATIENCE, async { (events_sent.await, process.writes.closed().await) }).await;
    if let Some(fault) = &fault {
        tracing::error!("{fault}");
    }
    let tally = tally.borrow();
    tracing::info!("{}", tally.summary(process.options.dry_run));
    Ok(if fault.is_some() || tally.has_failures() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// Each pass resumes the removals of the last, and leaves those of another region's CronJob alone. No daemon's owner has a
/// colon.
fn owner(options: &Options) -> OwnerId {
    OwnerId::new(format!("reap-node:{}", options.settings.reap.region.as_deref().unwrap_or_default()))
}

/// Fills in what governor takes from its surroundings.
fn complete(options: &mut Options, env: &Env) -> Result<()> {
    if options.local_mode && options.connection.kubeconfig.is_none() {
        let home = env.get("HOME").context("--local-mode: HOME is not set: pass --kubeconfig=FILE")?;
        options.connection.kubeconfig = Some(Path::new(home).join(".kube/config"));
    }
    if options.is_pass_on_aws() {
        let reap = &mut options.settings.reap;
        let region = reap.region.as_deref().or(env.get("AWS_REGION")).or(env.get("AWS_DEFAULT_REGION"));
        let region = region.context("--region is missing: pass it, or set AWS_REGION")?.to_owned();
        reap.region = Some(region.as_str().into());
        options.cloud.pass = Some(Pass { region, tag: reap.unjoined.then(|| options.unjoined_tag.clone()) });
    }
    Ok(())
}

/// The reaps of earlier passes. Only a role that forbids reading them is a reason to go on without.
async fn recall(process: &Process) -> Result<Vec<Reap>> {
    let (began, patience) = (Instant::now(), process.options.health_limits.failing);
    let (mut is_first, mut retry) = (true, RETRY);
    loop {
        match past_reaps(&process.api).await {
            Ok(reaps) => return Ok(reaps),
            Err(ApiError::Forbidden(error)) => {
                tracing::warn!("cannot list events, so throttles do not count the reaps of earlier passes: {error}");
                return Ok(Vec::new());
            }
            Err(error) if began.elapsed() >= patience => {
                return Err(error).context(format!("the cluster could not be read for {}", Span(patience)));
            }
            Err(error) if std::mem::take(&mut is_first) => tracing::warn!("cannot list events; trying again: {error}"),
            Err(_) => {}
        }
        retry.wait().await;
    }
}
