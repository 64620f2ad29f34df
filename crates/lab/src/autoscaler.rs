//! The autoscaler's binary, seen only from outside.

use std::path::Path;
use std::process::ExitStatus;
use std::sync::Arc;

use anyhow::{Context, Result};
use http::{Request, StatusCode};
use rustix::process::Signal;

use crate::api::plain_client;
use crate::process::Process;
use crate::{Port, Workdir, try_until, until};

/// Upstream's timers, shortened from minutes to seconds. The settling window must exceed the cloud's `grpc_timeout`.
pub const QUICK_FLAGS: [&str; 10] = [
    "--leader-elect=false",
    "--scan-interval=1s",
    "--scale-down-unneeded-time=2s",
    "--scale-down-delay-after-add=2s",
    "--scale-down-delay-after-failure=3s",
    "--unremovable-node-recheck-timeout=2s",
    "--node-delete-delay-after-taint=1s",
    "--kube-client-qps=200",
    "--kube-client-burst=400",
    "--settling-window=4s",
];

/// The duration in [`QUICK_ELECTION`].
pub const LEASE_SECONDS: u32 = 10;
/// An election that is as short as a busy machine allows.
pub const QUICK_ELECTION: [&str; 4] = [
    "--leader-elect=true",
    "--leader-elect-lease-duration=10s",
    "--leader-elect-renew-deadline=8s",
    "--leader-elect-retry-period=1s",
];

/// One run of the autoscaler. It is killed when dropped.
pub struct Autoscaler {
    pub(crate) process: Arc<Process>,
    http: kube::Client,
    workdir: Arc<Workdir>,
    _port: Port,
    inspect: Port,
}

impl Autoscaler {
    /// Starts a binary with these flags and an `--address` of its own. It logs to `NAME.log`.
    pub fn start(workdir: &Arc<Workdir>, name: &str, binary: &Path, flags: Vec<String>) -> Result<Self> {
        Self::start_with(workdir, name, binary, flags, &[])
    }

    /// Like [`Autoscaler::start`], with these variables in its environment.
    pub fn start_with(
        workdir: &Arc<Workdir>,
        name: &str,
        binary: &Path,
        mut flags: Vec<String>,
        env: &[(String, String)],
    ) -> Result<Self> {
        let port = Port::reserve()?;
        // A single pass serves nothing.
        if flags.first().is_none_or(|command| command != "reap") {
            flags.push(format!("--address={}", port.address()));
        }
        let inspect = Port::reserve()?;
        let is_upstream = binary.file_name().is_some_and(|name| name.to_string_lossy().contains("cluster-autoscaler"));
        let has_own = |flag: &String| flag.starts_with("--inspect-address") || flag == "reap";
        if !is_upstream && !flags.iter().any(has_own) {
            flags.push(format!("--inspect-address={}", inspect.address()));
        }
        let http = plain_client(kube::Config::new(format!("http://{}", port.address()).parse()?))?;
        Ok(Self {
            process: Process::spawn_with(workdir, name, binary, &flags, env)?.into(),
            http,
            workdir: workdir.clone(),
            _port: port,
            inspect,
        })
    }

    /// Where it answers `status` and `explain`.
    pub fn inspect_address(&self) -> std::net::SocketAddr {
        self.inspect.address()
    }

    /// Waits for a condition, and fails at once if the process ends first.
    pub async fn until(&self, what: &str, mut condition: impl AsyncFnMut() -> bool) -> Result<()> {
        try_until(what, async || {
            self.ensure_running()?;
            Ok(condition().await)
        })
        .await
    }

    /// Sends SIGKILL, and waits for the end. It is an error if the process had ended by itself.
    pub fn kill(&self) -> Result<()> {
        self.ensure_running()?;
        self.process.kill();
        Ok(())
    }

    /// Sends SIGTERM, and waits for the end.
    pub async fn terminate(&self) -> Result<ExitStatus> {
        self.process.signal(Signal::TERM)?;
        self.ended().await
    }

    /// Sends SIGSTOP, and waits until it has taken effect.
    pub fn freeze(&self) -> Result<()> {
        self.process.freeze()
    }

    /// Sends SIGCONT.
    pub fn thaw(&self) -> Result<()> {
        self.process.signal(Signal::CONT)
    }

    /// Waits until the process ends.
    pub async fn ended(&self) -> Result<ExitStatus> {
        until("the autoscaler ends", async || self.exit_status().is_some()).await?;
        self.exit_status().context("no exit status")
    }

    /// How the process ended, if it has.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.process.exit_status()
    }

    /// Fails, with the end of the log, if the process has ended.
    pub fn ensure_running(&self) -> Result<()> {
        self.process.ensure_running()
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// Everything it has printed.
    pub fn log(&self) -> String {
        self.process.log()
    }

    /// The status and body of a GET on its HTTP port.
    pub async fn get(&self, path: &str) -> Result<(StatusCode, String)> {
        let response = self.http.send(Request::get(path).body(Vec::new().into())?).await?;
        Ok((response.status(), String::from_utf8(response.into_body().collect_bytes().await?.into())?))
    }

    /// Whether `/health-check` answers 200.
    pub async fn is_healthy(&self) -> bool {
        matches!(self.get("/health-check").await, Ok((StatusCode::OK, _)))
    }

    /// The sum of a metric's series, or `None` if `/metrics` has none or does not answer.
    pub async fn metric(&self, name: &str) -> Option<f64> {
        let (_, text) = self.get("/metrics").await.ok()?;
        let series = text.lines().filter(|line| line.split(['{', ' ']).next() == Some(name));
        series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).reduce(|sum, value| sum + value)
    }
}

impl Drop for Autoscaler {
    fn drop(&mut self) {
        // The test harness shows this only for a failed test; in CI it is all that survives.
        if self.workdir.is_kept() && self.exit_status().is_none() {
            eprintln!("--- the end of an autoscaler's log ---\n{}", self.process.log_tail(40));
        }
    }
}
