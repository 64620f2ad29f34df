//! A launch is one machine that a group has been asked for, from the decision until its node has joined.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{BatchId, InstanceId, MachineId, ReplacementId, Timestamp, Watched};

/// More than a cluster can hold, so that an absurd size from a provider cannot exhaust memory.
pub(crate) const MAX_LAUNCHES: u32 = 20_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct LaunchId {
    /// The process that made the launch, or first noticed it.
    pub by: InstanceId,
    pub serial: u64,
}

impl fmt::Display for LaunchId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.by, self.serial)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Launch {
    pub id: LaunchId,
    pub purpose: Purpose,
    pub state: LaunchState,
    /// When the cluster's newest Node had registered as the launch was sent. No machine with an older Node is its.
    pub after: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Purpose {
    Pods,
    Minimum,
    /// Spare room, for pods that may come.
    Headroom,
    /// It is a part of a purchase that is all or nothing.
    Batch(BatchId),
    /// Its batch is over. Its node goes at once, unless pods have come to use it.
    Surplus,
    /// It lets a group at its minimum give up a machine that never joined.
    Unregistered,
    Replacing(ReplacementId),
    /// Its replacement was called off, and the group's next one uses it. That holds while the group has at least this
    /// [base size](super::Fleet::base_size), since any other removal uses the extra machine up.
    Standby(u32),
    /// Someone else raised the size, or the cloud is replacing a machine.
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum LaunchState {
    /// It waits for its turn at the group's size.
    Wanted,
    /// Its call changed nothing. Only a replacement keeps such a launch, to try again.
    Rejected(Rejection),
    /// It is part of the group's [resize](super::Resize).
    Sent,
    /// The size has a place for it, and the group lists no machine yet.
    Open { since: Watched },
    /// The same, for too long. Nothing counts on it until it is tried again.
    Overdue,
    /// Its machine is listed, and has no Node.
    Bound { machine: MachineId, since: Watched },
    /// That machine has failed, or has had no Node for too long.
    Failed { machine: MachineId, since: Watched },
    /// Its machine has a Node. That ends the launch, unless its purpose [outlasts that](Purpose::outlasts_joining).
    Joined { machine: MachineId },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Rejection {
    /// The provider will not raise the size.
    Refused(String),
    AtMaximum,
    /// Another try may succeed.
    NotApplied(String),
}

impl Purpose {
    /// Whether something needs to know which machine the launch turns out to be.
    pub fn is_held(&self) -> bool {
        matches!(self, Self::Replacing(_) | Self::Standby(_))
    }

    /// Whether the launch is still followed once its node has joined.
    pub fn outlasts_joining(&self) -> bool {
        self.is_held() || matches!(self, Self::Batch(_) | Self::Surplus)
    }

    pub fn replacement(&self) -> Option<&ReplacementId> {
        if let Self::Replacing(id) = self { Some(id) } else { None }
    }
}

impl LaunchState {
    pub fn machine(&self) -> Option<&MachineId> {
        match self {
            Self::Bound { machine, .. } | Self::Failed { machine, .. } | Self::Joined { machine } => Some(machine),
            Self::Wanted | Self::Rejected(_) | Self::Sent | Self::Open { .. } | Self::Overdue => None,
        }
    }

    /// Whether the group's size is known to include it.
    pub fn is_in_size(&self) -> bool {
        !matches!(self, Self::Wanted | Self::Rejected(_) | Self::Sent)
    }

    /// Whether the size includes it, and no machine fills that place.
    pub fn is_unfilled(&self) -> bool {
        matches!(self, Self::Open { .. } | Self::Overdue)
    }

    /// Whether a Node is still expected of it.
    pub fn is_awaited(&self) -> bool {
        matches!(self, Self::Wanted | Self::Sent | Self::Open { .. } | Self::Bound { .. })
    }

    pub fn is_given_up(&self) -> bool {
        matches!(self, Self::Overdue | Self::Failed { .. })
    }
}

/// A group's launches, oldest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Launches(pub Vec<Launch>);

impl Launches {
    pub fn iter(&self) -> std::slice::Iter<'_, Launch> {
        self.0.iter()
    }

    pub fn count(&self, is_counted: impl Fn(&LaunchState) -> bool) -> u32 {
        self.iter().filter(|launch| is_counted(&launch.state)).count() as u32
    }

    pub fn wanted(&self) -> u32 {
        self.count(|state| *state == LaunchState::Wanted)
    }

    pub fn overdue(&self) -> u32 {
        self.count(|state| *state == LaunchState::Overdue)
    }

    pub fn of<'a>(&'a self, replacement: &'a ReplacementId) -> impl Iterator<Item = &'a Launch> + Clone {
        self.iter().filter(move |launch| launch.purpose.replacement() == Some(replacement))
    }

    pub fn standbys(&self) -> impl Iterator<Item = &Launch> {
        self.iter().filter(|launch| matches!(launch.purpose, Purpose::Standby(_)))
    }

    pub fn is_surplus(&self, machine: &MachineId) -> bool {
        self.iter().any(|launch| launch.purpose == Purpose::Surplus && launch.state.machine() == Some(machine))
    }

    /// Since when the member has had no Node.
    pub fn unregistered_since(&self, wanted: &MachineId) -> Option<Watched> {
        self.iter().find_map(|launch| match &launch.state {
            LaunchState::Bound { machine, since } | LaunchState::Failed { machine, since } if machine == wanted => {
                Some(*since)
            }
            _ => None,
        })
    }

    /// Takes in a launch that was stored apart from the others, unless it is known.
    pub fn adopt(&mut self, launch: Launch) {
        if self.iter().any(|known| known.id == launch.id) {
            return;
        }
        // Its place may have been noticed already, as nobody's.
        self.0.retain(|known| match (known.state.machine(), launch.state.machine()) {
            (Some(theirs), Some(ours)) => theirs != ours,
            _ => known.purpose != Purpose::Unknown || known.state.is_given_up(),
        });
        self.0.insert(0, launch);
    }
}
