//! Which machine a removal is about, and how far it has come.

use crate::model::{Aftermath, GroupId, MachineId, ReapClass, RemovalId, Serial, StorageRef, Timestamp};
use crate::reason::{Cause, Phase};
use crate::store::record::Call;

#[derive(Clone, Debug)]
pub(super) struct Progress {
    pub id: RemovalId,
    pub group: GroupId,
    pub machine: MachineId,
    pub serial: Option<Serial>,
    pub aftermath: Aftermath,
    pub cause: Cause,
    /// What it was reaped for, if it has since been found by its record alone. That can only make other reaps wait.
    pub recorded_class: Option<ReapClass>,
    pub state: State,
    pub started_at: Timestamp,
    /// The node's record in the storage layer.
    pub storage_node: Option<StorageRef>,
    /// Siblings in service at the call, whose Nodes a match by substring could take for this one.
    pub lookalikes: Vec<MachineId>,
}

/// A phase, with the delete call if it can have one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    Preparing,
    Draining,
    Sending(Call),
    /// The last call is known to have changed nothing, and another is to come.
    Resending,
    Terminating(Call),
    /// A ghost has no call.
    Cleaning(Option<Call>),
    Restoring(Option<Call>),
}

impl State {
    /// A stored phase that may have had a call is taken to have had one, of which nothing is known.
    pub fn new(phase: Phase, call: Option<Call>) -> Self {
        match phase {
            Phase::Preparing => Self::Preparing,
            Phase::Draining => Self::Draining,
            Phase::Sending => Self::Sending(call.unwrap_or_default()),
            Phase::Terminating => Self::Terminating(call.unwrap_or_default()),
            Phase::Cleaning => Self::Cleaning(call),
            Phase::Restoring => Self::Restoring(call),
        }
    }
}

impl Progress {
    pub fn phase(&self) -> Phase {
        match self.state {
            State::Preparing => Phase::Preparing,
            State::Draining => Phase::Draining,
            State::Sending(_) | State::Resending => Phase::Sending,
            State::Terminating(_) => Phase::Terminating,
            State::Cleaning(_) => Phase::Cleaning,
            State::Restoring(_) => Phase::Restoring,
        }
    }

    pub fn call(&self) -> Option<Call> {
        match self.state {
            State::Preparing | State::Draining | State::Resending => None,
            State::Sending(call) | State::Terminating(call) => Some(call),
            State::Cleaning(call) | State::Restoring(call) => call,
        }
    }

    /// The call, while reads may still add to what is known of it.
    pub fn open_call(&mut self) -> Option<&mut Call> {
        match &mut self.state {
            State::Sending(call) | State::Terminating(call) => Some(call),
            _ => None,
        }
    }

    /// The size that our own call leaves its group.
    pub fn size_after(&self) -> Option<u32> {
        Some(self.call()?.size_before?.saturating_sub(self.aftermath.shrinks().into()))
    }
}
