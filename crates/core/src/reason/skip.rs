//! Why a group does not grow for a pod.

use std::fmt;

use strum::{IntoStaticStr, VariantNames};

use crate::fit::Misfit;
use crate::model::{Kind, Text};

/// Why a group does not grow for a pod.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Skip {
    /// The group cannot be read.
    Unreadable,
    /// A person has paused it.
    Paused,
    /// A write to the group is not settled, so its size is not known.
    Unsettled,
    /// The provider says that the group is busy.
    Busy,
    /// Too many of its nodes are not ready.
    Unhealthy,
    /// It failed to deliver recently.
    BackedOff,
    /// It is at its maximum.
    AtMaximum,
    /// Its pool is stopped.
    PoolStopped,
    /// Its pool is at its limit of this resource.
    PoolLimit(Text),
    /// The pod leaves its pool fewer values of this label than `minValues` asks for.
    MinValues(Text),
    /// Nothing says what its nodes look like.
    NoTemplate,
    /// The cluster is at `--max-nodes-total`.
    NodeLimit,
    /// The cluster is at the maximum of `--cores-total`.
    CpuLimit,
    /// The cluster is at the maximum of `--memory-total`.
    MemoryLimit,
    /// This CapacityQuota allows no more of this resource.
    Quota(Text, Text),
    /// A limit that may bear on it is of this kind, whose watch is behind.
    WatchBehind(Kind),
    /// The pod's spread lets it run there only if a group that has failed delivers after all.
    AwaitsTrial,
    /// A node was added for the pod, which stayed pending all the same.
    DidNotHelp,
    /// The pod could not run on a new node of it.
    Misfit(Misfit),
}

impl Skip {
    /// Whether it is a limit that several groups count against.
    pub(crate) fn is_a_shared_limit(&self) -> bool {
        matches!(self, Self::NodeLimit | Self::CpuLimit | Self::MemoryLimit | Self::PoolLimit(_) | Self::Quota(..))
    }

    /// Whether it tends to be over within moments.
    pub(crate) fn is_passing(&self) -> bool {
        matches!(self, Self::Unreadable | Self::Unsettled | Self::Busy | Self::WatchBehind(_))
    }
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unreadable => "the group cannot be read",
            Self::Paused => "the group is paused",
            Self::Unsettled => "the group's size is not settled",
            Self::Busy => "the provider is busy",
            Self::Unhealthy => "too many nodes of the group are not ready",
            Self::BackedOff => "in backoff after failed scale-up",
            Self::AtMaximum => "max node group size reached",
            Self::PoolStopped => "its pool is stopped",
            Self::PoolLimit(name) => return write!(f, "its pool is at its limit of {name}"),
            Self::MinValues(key) => {
                return write!(f, "too few values of {key} could hold the pod for its pool's minValues");
            }
            Self::NoTemplate => "the group has no node to copy and no template",
            Self::NodeLimit => "max total nodes in cluster reached",
            Self::CpuLimit => "max cluster cpu limit reached",
            Self::MemoryLimit => "max cluster memory limit reached",
            Self::Quota(quota, name) => return write!(f, "CapacityQuota {quota} is at its limit of {name}"),
            Self::WatchBehind(kind) => return write!(f, "the watch on {kind:?} is behind"),
            Self::AwaitsTrial => "its spread depends on a group that has failed and is being tried again",
            Self::DidNotHelp => "a node that was added for it did not help",
            Self::Misfit(misfit) => return misfit.fmt(f),
        })
    }
}

/// Why a group grows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum GrowCause {
    /// For this many pods that have no place.
    Pods(u32),
    /// For a ProvisioningRequest or a gang.
    Batch,
    /// For room that is kept spare.
    Headroom,
    /// To reach its minimum.
    Minimum,
    /// To take the place of a machine that never joined.
    Replacement,
    /// To take the place of a machine that is reaped.
    Reap,
    /// To keep a machine that has outlived its delete.
    Survivor,
    /// To take the pods of nodes that a move replaces.
    Move,
}

impl fmt::Display for GrowCause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pods(1) => write!(f, "for 1 waiting pod"),
            Self::Pods(count) => write!(f, "for {count} waiting pods"),
            Self::Batch => write!(f, "for pods that need room all at once"),
            Self::Headroom => write!(f, "to keep room spare"),
            Self::Minimum => write!(f, "to reach its minimum"),
            Self::Replacement => write!(f, "to replace a machine that never joined"),
            Self::Reap => write!(f, "to replace a machine that is reaped"),
            Self::Survivor => write!(f, "to keep a machine that has outlived its delete"),
            Self::Move => write!(f, "to replace nodes of other groups"),
        }
    }
}
