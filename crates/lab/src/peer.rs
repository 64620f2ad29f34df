//! A platform's real controller, run from a binary that a variable names.

use std::path::Path;

use anyhow::Result;
use rustix::process::Signal;

use crate::ControlPlane;
use crate::process::Process;

/// A program that logs to the control plane's folder. It is killed when dropped.
pub struct Peer(Process);

impl Peer {
    /// Starts it with an empty environment. It logs to `NAME.log`.
    pub fn start(plane: &ControlPlane, name: &str, binary: &Path, flags: &[String]) -> Result<Self> {
        Process::spawn(plane.workdir(), name, binary, flags).map(Self)
    }

    /// Stops it where it is, or lets it go on.
    pub fn halt(&self, is_halted: bool) -> Result<()> {
        if is_halted { self.0.freeze() } else { self.0.signal(Signal::CONT) }
    }
}
