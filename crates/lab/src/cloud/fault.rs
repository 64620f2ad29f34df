//! Faults of the cloud's API.

use std::time::Duration;

use tonic::Code;

use super::journal::{Call, Rpc};
use crate::faults::{EVERY_TURN, Turns};

/// Which calls a fault strikes.
#[derive(Clone, Debug)]
pub struct Calls {
    rpcs: Vec<Rpc>,
    pub(super) group: Option<String>,
    pub(super) machine: Option<String>,
    pub(super) turns: Turns,
}

impl Calls {
    /// Every call of one method.
    pub fn to(rpc: Rpc) -> Self {
        Self { rpcs: vec![rpc], group: None, machine: None, turns: EVERY_TURN }
    }

    /// Every read of a group's size, machines, template or options.
    pub fn group_reads() -> Self {
        Self { rpcs: vec![Rpc::TargetSize, Rpc::Nodes, Rpc::Template, Rpc::Options], ..Self::to(Rpc::Nodes) }
    }

    /// Only those that name this group.
    pub fn group(self, name: &str) -> Self {
        Self { group: Some(name.into()), ..self }
    }

    /// Only those that name this machine.
    pub fn machine(self, name: &str) -> Self {
        Self { machine: Some(name.into()), ..self }
    }

    /// Only the first so many.
    pub fn first(self, count: usize) -> Self {
        Self { turns: 1..count + 1, ..self }
    }

    pub(super) fn include(&self, call: &Call) -> bool {
        self.rpcs.contains(&call.rpc)
            && (self.group.is_none() || self.group == call.group)
            && self.machine.as_ref().is_none_or(|machine| call.machines.contains(machine))
    }
}

/// What the cloud does to a call.
#[derive(Clone, Debug)]
pub enum Fault {
    /// Answers with this error, and applies nothing. Throttling is a refusal of reads with `ResourceExhausted`.
    Refuse(Code, &'static str),
    /// Applies it late, even if the caller has given up.
    Delay(Duration),
    /// Applies it when the fault is lifted, even if the caller has given up.
    Hold,
    /// Applies it and only then strikes, holding the reply until the fault is lifted.
    HoldReply,
    /// Applies it, and answers `Unavailable`.
    LoseReply,
    /// Answers a read from the state at the moment the fault was injected.
    Stale,
    /// Answers a read as if these machines did not exist.
    Omit(Vec<String>),
}
