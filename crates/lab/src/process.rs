//! Child processes and background tasks that end with their owner.

use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use tokio::task::JoinHandle;

use crate::{Workdir, lock};

/// Waits for the end of its input, which comes when this process dies in a way that runs no destructor.
const WATCHDOG: &str = r#"trap '' INT TERM HUP; read -r _; kill -KILL "$1""#;

/// A program whose output goes to a log in the lab's folder. It is killed when dropped.
pub(crate) struct Process {
    name: String,
    workdir: Arc<Workdir>,
    children: Mutex<Children>,
}

struct Children {
    program: Child,
    watchdog: Child,
}

impl Children {
    fn dismiss_watchdog(&mut self) {
        let _ = self.watchdog.kill();
        let _ = self.watchdog.wait();
    }
}

impl Process {
    pub fn spawn(workdir: &Arc<Workdir>, name: &str, program: &Path, arguments: &[String]) -> Result<Self> {
        Self::spawn_with(workdir, name, program, arguments, &[])
    }

    pub fn spawn_with(
        workdir: &Arc<Workdir>,
        name: &str,
        program: &Path,
        arguments: &[String],
        env: &[(String, String)],
    ) -> Result<Self> {
        let log = workdir.open_log(name)?;
        let mut command = Command::new(program);
        // The developer's proxies and credentials must not reach a program under test.
        command.args(arguments).env_clear().env("HOME", workdir.path()).env("HOSTNAME", name);
        command.env("AWS_EC2_METADATA_DISABLED", "true").env("RUST_BACKTRACE", "1");
        // The control plane is written in Go. Collecting its garbage less often trades memory for CPU, which is scarcer.
        command.env("GOGC", "300");
        command.envs(env.iter().cloned());
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let mut program = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;

        let mut command = Command::new("/bin/sh");
        command.args(["-c", WATCHDOG, "watchdog", &program.id().to_string()]);
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let watchdog = command.spawn().inspect_err(|_| drop(program.kill())).context("cannot start /bin/sh")?;
        Ok(Self { name: name.into(), workdir: workdir.clone(), children: Mutex::new(Children { program, watchdog }) })
    }

    pub fn id(&self) -> u32 {
        lock(&self.children).program.id()
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        let mut children = lock(&self.children);
        let status = children.program.try_wait().ok()??;
        // The process id is free for reuse from here on.
        children.dismiss_watchdog();
        Some(status)
    }

    pub fn ensure_running(&self) -> Result<()> {
        match self.exit_status() {
            Some(status) => bail!("{} ended ({status}):\n{}", self.name, self.log_tail(10)),
            None => Ok(()),
        }
    }

    pub fn signal(&self, signal: Signal) -> Result<()> {
        self.ensure_running()?;
        Ok(kill_process(Pid::from_child(&lock(&self.children).program), signal)?)
    }

    /// A signal only asks. This returns once every thread has stopped.
    pub fn freeze(&self) -> Result<()> {
        self.signal(Signal::STOP)?;
        let pid = Pid::from_child(&lock(&self.children).program);
        waitid(WaitId::Pid(pid), WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
        self.ensure_running()
    }

    pub fn kill(&self) {
        let mut children = lock(&self.children);
        children.dismiss_watchdog();
        let _ = children.program.kill();
        let _ = children.program.wait();
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.workdir.log_path(&self.name)).unwrap_or_default()).into_owned()
    }

    pub fn log_tail(&self, count: usize) -> String {
        let log = self.log();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(count)..].join("\n")
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// A background task that is aborted when dropped.
pub(crate) struct Task(pub JoinHandle<()>);

impl Task {
    pub fn spawn(work: impl Future<Output = ()> + Send + 'static) -> Self {
        Self(tokio::spawn(work))
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.0.abort();
    }
}
