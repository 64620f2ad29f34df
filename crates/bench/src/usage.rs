//! What a process has used, as the kernel counts it, and how long a wait took.

use std::fs;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ebbtide_lab::Autoscaler;

use crate::figures::Sample;

const POLL: Duration = Duration::from_millis(5);
/// The unit of the times in `/proc/PID/stat`.
const TICKS_A_SECOND: f64 = 100.0;

fn seconds_on_cpu(schedstat: &str) -> Option<f64> {
    Some(schedstat.split(' ').next()?.parse::<f64>().ok()? / 1e9)
}

/// Seconds of CPU that this thread spends on some work.
pub fn time_on_cpu<T>(work: impl FnOnce() -> T) -> Result<(f64, T)> {
    let so_far = || {
        // The count is brought up to date only when the scheduler runs.
        std::thread::yield_now();
        seconds_on_cpu(&fs::read_to_string("/proc/thread-self/schedstat")?).context("the kernel counts no CPU time")
    };
    let (before, result) = (so_far()?, work());
    Ok((so_far()? - before, result))
}

/// Seconds of CPU so far, threads that have ended included.
pub fn cpu(process: &Autoscaler) -> Result<f64> {
    process.ensure_running()?;
    cpu_of(process.id())
}

pub fn cpu_of(process: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let (_, after_name) = stat.rsplit_once(") ").context("the kernel counts no CPU time")?;
    let user_and_system = after_name.split(' ').skip(11).take(2);
    Ok(user_and_system.map(str::parse::<f64>).sum::<Result<f64, _>>()? / TICKS_A_SECOND)
}

/// Seconds of CPU a minute, while something else is awaited.
pub async fn cpu_a_minute(process: &Autoscaler, meanwhile: impl Future<Output = Result<()>>) -> Result<f64> {
    let (began, before) = (Instant::now(), cpu(process)?);
    meanwhile.await?;
    Ok((cpu(process)? - before) * 60.0 / began.elapsed().as_secs_f64())
}

pub async fn rest(period: Duration) -> Result<()> {
    tokio::time::sleep(period).await;
    Ok(())
}

pub fn resident_mib(process: &Autoscaler) -> Result<f64> {
    mib(process, "VmRSS:")
}

pub fn peak_mib(process: &Autoscaler) -> Result<f64> {
    mib(process, "VmHWM:")
}

fn mib(process: &Autoscaler, field: &str) -> Result<f64> {
    process.ensure_running()?;
    mib_of(process.id(), field)
}

/// Runs a command to its end. Gives its seconds, and the last reading of its peak memory in MiB.
pub fn time_and_peak(command: &mut Command) -> Result<(f64, f64)> {
    let (began, mut child, mut peak) = (Instant::now(), command.spawn()?, 0.0);
    loop {
        peak = mib_of(child.id(), "VmHWM:").unwrap_or(peak);
        if let Some(status) = child.try_wait()? {
            ensure!(status.success(), "{command:?} ended with {status}");
            return Ok((began.elapsed().as_secs_f64(), peak));
        }
        std::thread::sleep(POLL);
    }
}

fn mib_of(process: u32, field: &str) -> Result<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let kib = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse::<f64>().ok());
    Ok(kib.with_context(|| format!("the kernel gives no {field}"))? / 1024.0)
}

/// Seconds from now until the condition holds.
pub async fn time_until(process: &Autoscaler, patience: Duration, mut holds: impl FnMut() -> bool) -> Result<Sample> {
    let began = Instant::now();
    while !holds() {
        process.ensure_running()?;
        if began.elapsed() > patience {
            return Ok(Sample::Over(patience.as_secs_f64()));
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(Sample::Exactly(began.elapsed().as_secs_f64()))
}
