//! Why a node stays.

use std::fmt;
use std::time::Duration;

use strum::{IntoStaticStr, VariantNames};

use super::{BudgetHold, Exempt, PoolHold, StorageHold};
use crate::model::{Kind, ObjectKey, Source, Span, Text, Timestamp, Unmodelled};

/// Why a pod holds its node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Blocker {
    /// It is annotated `safe-to-evict=false`.
    Protected,
    /// It is annotated `safe-to-evict=on-completion`, and has not completed.
    RunsToCompletion,
    /// It is annotated `do-not-disrupt`, and that still holds.
    DoNotDisrupt,
    /// It is in this pod group, whose pods run together or not at all.
    Gang(Text),
    /// Nothing would recreate it.
    NoController,
    /// Its controller is of a kind that we do not know.
    CustomController,
    /// Its controller does not exist.
    MissingController,
    /// Its controller has fewer replicas than `--min-replica-count`.
    TooFewReplicas,
    /// It is a young `kube-system` pod with no disruption budget.
    SystemPod,
    /// It has data on the node.
    LocalStorage,
    /// This disruption budget allows no more.
    Budget(ObjectKey),
    /// This disruption budget, which may cover it, cannot be decoded.
    UnreadableBudget(ObjectKey),
    /// More than one disruption budget covers it, so the API server never evicts it.
    SeveralBudgets,
    /// Its Job would count the eviction as a failure, and has no retry left for it.
    LastRetry,
    /// Its StatefulSet would not make it again until this earlier replica is Ready.
    EarlierReplicaUnready(Text),
    /// The role does not let us read its Job, which may have no retry left.
    HiddenJob,
    /// Its successor could land on the node again, since it tolerates the taint and the cordon of a drain.
    ToleratesDrain,
    /// Its successor could run on no other node.
    TiedToNode,
    /// It is to be surged, and its Deployment is paused or in a rollout.
    Unsettled,
    /// A surge has taken it from its ReplicaSet, and has yet to be finished or undone.
    Surged,
    /// We cannot tell where else it could run.
    Unmodelled(Unmodelled),
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Protected => write!(f, "is annotated safe-to-evict=false"),
            Self::RunsToCompletion => write!(f, "must run to completion"),
            Self::DoNotDisrupt => write!(f, "is annotated do-not-disrupt"),
            Self::Gang(group) => write!(f, "is in the pod group {group}, which must not be broken up"),
            Self::NoController => write!(f, "has no controller to recreate it"),
            Self::CustomController => write!(f, "has a controller of an unknown kind"),
            Self::MissingController => write!(f, "names a controller that does not exist"),
            Self::TooFewReplicas => write!(f, "has fewer replicas than --min-replica-count"),
            Self::SystemPod => write!(f, "is a young kube-system pod with no disruption budget"),
            Self::LocalStorage => write!(f, "has local storage"),
            Self::Budget(budget) => write!(f, "is held by the disruption budget {budget}"),
            Self::UnreadableBudget(budget) => write!(f, "may be covered by {budget}, a budget that cannot be decoded"),
            Self::SeveralBudgets => write!(f, "is under several disruption budgets, and so can never be evicted"),
            Self::LastRetry => write!(f, "would fail its Job, which has no retry left for it"),
            Self::EarlierReplicaUnready(pod) => write!(f, "would not be recreated until pod {pod} is Ready"),
            Self::HiddenJob => write!(f, "may fail its Job, which Ebbtide's role may not read"),
            Self::ToleratesDrain => write!(f, "tolerates the taints of a drain, so its successor could come back"),
            Self::TiedToNode => write!(f, "is tied to this node, so its successor could run on no other"),
            Self::Unsettled => write!(f, "cannot be surged while its Deployment is paused or in a rollout"),
            Self::Surged => write!(f, "is in a surge that has yet to be finished or undone"),
            Self::Unmodelled(rule) => write!(f, "depends on {rule}"),
        }
    }
}

/// Why a node stays.
#[derive(Clone, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Keep {
    /// It is in no selected group.
    NotOurs,
    /// Too many nodes are not ready.
    ClusterUnhealthy,
    /// A person has paused its group.
    Paused,
    /// A person has cancelled its removal, which keeps it until this moment.
    Cancelled(Timestamp),
    /// A person has declared its machine gone, so it gets no second delete.
    WrittenOff,
    /// `--scale-down-enabled=false`.
    ShrinkingOff,
    /// It is annotated `scale-down-disabled=true`.
    Annotated,
    /// It is not ready, and `--scale-down-unready-enabled=false`.
    UnreadyShrinkingOff,
    /// It has not finished starting, and pods wait for it.
    Starting,
    /// Its group does not list its machine as running, or something else claims the same machine.
    IdentityInDoubt,
    /// It carries the marks of a removal that is not ours.
    ForeignRemoval,
    /// This object, which is the Node or one of its pods, cannot be decoded.
    Unreadable(ObjectKey),
    /// Its removal depends on this kind, whose watch is behind.
    WatchBehind(Kind),
    /// Its group cannot be read.
    GroupUnreadable,
    /// Its group lists more machines than its size explains, or has a delete that cannot be settled.
    GroupUnsettled,
    /// Its provider would keep a delete in its group waiting, for this reason.
    GroupBusy(Text),
    /// This is replacing its group's machines.
    Rollout(Text),
    /// The provider will not remove its machine, for this reason.
    Provider(Text),
    /// A removal in its group has hit another machine than the one that it named.
    GroupHalted,
    /// The ledger, which may hold a halt, could not be read yet.
    LedgerUnread,
    /// It has pods to evict, and its group's deletes fail with this error.
    DeletesFail(Text),
    /// Pods of this workload were evicted from its group for nothing, so none is until this moment.
    EvictedInVain(Text, Timestamp),
    /// Its pool keeps it.
    Pool(PoolHold),
    /// Its group is at its minimum.
    GroupMinimum,
    /// Its group goes whole or not at all, and another of its nodes stays.
    RestOfGroup,
    /// The cluster would fall below its minimum of cores or memory.
    ClusterMinimum,
    /// An earlier removal of it was undone.
    RecentlyRestored,
    /// Its pods request this percentage of it.
    Utilized(u32),
    /// This pod holds it.
    Blocked(ObjectKey, Blocker),
    /// The storage layer holds it.
    Storage(StorageHold),
    /// This pod fits nowhere else.
    NoRoom(ObjectKey),
    /// This would have less room without it.
    Reserved(Source),
    /// The move would leave this pod's replicas, which prefer to be apart, on one node or in one zone.
    Gathers(ObjectKey),
    /// This waiting pod will run on it, once nodes elsewhere have come.
    Promised(ObjectKey),
    /// It is unneeded, and must stay so for this much longer.
    Waiting {
        /// The time left.
        left: Duration,
        /// Whether it is ready. Unready nodes have their own timer.
        ready: bool,
    },
    /// It is unneeded, but a recent scaling action holds removals back.
    Cooldown,
    /// It is little used, and so are more nodes than one scan can judge.
    NotJudgedYet,
    /// It is unneeded, but as many removals as are allowed are under way.
    Parallelism,
    /// It would go, but the budget of this name does not allow that now.
    Budget(Text, BudgetHold),
    /// It is being reaped.
    Reaping,
    /// A move will remove it, once its replacements are usable.
    Replaced,
    /// It was added for a move, whose pods have yet to come.
    Newcomer,
    /// The last move of this pod's workload left a pod with no room.
    MoveFailed(ObjectKey),
    /// Moves have too often failed to bring what they promised.
    MovesRest,
    /// It fits a class of the reaper, and is exempt from it.
    #[strum(serialize = "spared")]
    Exempt(Exempt),
}

impl Keep {
    /// Whether the provider is the cause, so that nothing in the cluster shows it.
    pub fn is_providers(&self) -> bool {
        matches!(self, Self::Rollout(_) | Self::Provider(_))
    }

    /// Whether it holds even when a person asks for the node's removal. The others only say that it is not worth it.
    pub(crate) fn binds_people(&self) -> bool {
        use Keep::*;
        match self {
            Pool(hold) => *hold == PoolHold::DoNotDisrupt,
            ShrinkingOff | UnreadyShrinkingOff | Utilized(_) | Replaced | Newcomer | Reserved(_)
            | EvictedInVain(..) => false,
            _ => true,
        }
    }

    /// Whether it holds for many nodes at once, and says nothing of this one.
    pub fn is_queueing(&self) -> bool {
        matches!(
            self,
            Self::Budget(..)
                | Self::Paused
                | Self::Exempt(
                    Exempt::KillLimit
                        | Exempt::AwaitsCanary
                        | Exempt::RollStopped(_)
                        | Exempt::NoRoomToReplace
                        | Exempt::Throttled(_)
                        | Exempt::Sibling(_)
                        | Exempt::Braked(_)
                        | Exempt::GroupUnstable
                        | Exempt::GroupFailing
                        | Exempt::OthersUnready(_)
                )
        )
    }

    /// The number by which upstream's `unremovable_nodes_count` knows this reason.
    pub fn upstream_code(&self) -> u8 {
        match self {
            Self::Annotated | Self::Paused | Self::Cancelled(_) | Self::Pool(_) => 1,
            Self::NotOurs => 3,
            Self::UnreadyShrinkingOff => 2,
            Self::Waiting { ready: true, .. } => 4,
            Self::Waiting { ready: false, .. } => 5,
            Self::GroupMinimum => 6,
            Self::NotJudgedYet | Self::Parallelism | Self::Budget(..) | Self::Storage(StorageHold::Turn(_)) => 7,
            Self::RestOfGroup => 8,
            Self::ClusterMinimum => 9,
            Self::ForeignRemoval | Self::Reaping | Self::Replaced => 10,
            Self::Utilized(_) => 11,
            Self::ShrinkingOff | Self::Starting | Self::Cooldown | Self::Rollout(_) | Self::Provider(_) => 12,
            Self::RecentlyRestored | Self::Exempt(_) | Self::MoveFailed(_) | Self::MovesRest => 13,
            Self::DeletesFail(_) | Self::EvictedInVain(..) => 13,
            Self::NoRoom(_) | Self::Reserved(_) | Self::Gathers(_) | Self::Promised(_) | Self::Newcomer => 14,
            Self::Blocked(_, Blocker::RunsToCompletion) => 18,
            Self::Storage(StorageHold::Unreadable | StorageHold::Behind | StorageHold::Undecoded(_)) => 16,
            Self::Blocked(..) | Self::Storage(_) => 15,
            Self::IdentityInDoubt
            | Self::Unreadable(_)
            | Self::WatchBehind(_)
            | Self::LedgerUnread
            | Self::GroupUnreadable
            | Self::GroupUnsettled
            | Self::GroupBusy(_)
            | Self::ClusterUnhealthy
            | Self::WrittenOff
            | Self::GroupHalted => 16,
        }
    }
}

impl fmt::Display for Keep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotOurs => write!(f, "it is in no group that Ebbtide manages"),
            Self::ClusterUnhealthy => write!(f, "too many nodes are not ready, so none is removed"),
            Self::Paused => write!(f, "its group is paused"),
            Self::Cancelled(_) => write!(f, "a person has cancelled its removal"),
            Self::WrittenOff => write!(f, "a person has declared its machine gone, so it gets no second delete"),
            Self::ShrinkingOff => write!(f, "scale-down is turned off"),
            Self::Annotated => write!(f, "it is annotated scale-down-disabled"),
            Self::UnreadyShrinkingOff => write!(f, "scale-down of unready nodes is turned off"),
            Self::Starting => write!(f, "it is still starting, and pods wait for it"),
            Self::IdentityInDoubt => write!(f, "it cannot be tied to exactly one running machine of its group"),
            Self::ForeignRemoval => write!(f, "something else is removing it"),
            Self::Unreadable(key) => write!(f, "{key} cannot be decoded"),
            Self::WatchBehind(kind) => write!(f, "its removal depends on the watch on {kind:?}, which is behind"),
            Self::GroupUnreadable => write!(f, "its group cannot be read"),
            Self::GroupUnsettled => write!(f, "its group's size and members do not agree"),
            Self::GroupBusy(why) => write!(f, "its delete would have to wait: {why}"),
            Self::Rollout(what) => write!(f, "its group is being rolled by {what}"),
            Self::Provider(why) => f.write_str(why),
            Self::GroupHalted => write!(f, "its group's removals are halted, since one hit the wrong machine"),
            Self::LedgerUnread => write!(f, "the ledger could not be read yet, and may hold a halt"),
            Self::DeletesFail(error) => write!(f, "deletes fail in its group, so drains wait: {error}"),
            Self::EvictedInVain(workload, _) => write!(f, "pods of {workload} were evicted for a removal that failed"),
            Self::Pool(hold) => hold.fmt(f),
            Self::GroupMinimum => write!(f, "its group is at its minimum"),
            Self::RestOfGroup => write!(f, "its group goes whole or not at all"),
            Self::ClusterMinimum => write!(f, "the cluster is at its minimum of cores or memory"),
            Self::RecentlyRestored => write!(f, "its last removal was undone"),
            Self::Utilized(percent) => write!(f, "its pods request {percent}% of it"),
            Self::Blocked(pod, blocker) => write!(f, "pod {pod} {blocker}"),
            Self::Storage(hold) => hold.fmt(f),
            Self::NoRoom(pod) => write!(f, "pod {pod} fits nowhere else"),
            Self::Reserved(source) => write!(f, "without it there would be too little room for {source}"),
            Self::Gathers(pod) => write!(f, "pod {pod} and its replicas prefer to be apart, and would be gathered"),
            Self::Promised(pod) => write!(f, "pod {pod} will run on it once other nodes have come"),
            Self::Waiting { left, .. } => write!(f, "it must stay unneeded for {} more", Span::rounded_up(*left)),
            Self::Cooldown => write!(f, "the cluster scaled recently"),
            Self::NotJudgedYet => write!(f, "other little-used nodes are judged first"),
            Self::Parallelism => write!(f, "other removals are under way"),
            Self::Budget(name, hold) => write!(f, "budget {name} {hold}"),
            Self::Reaping => write!(f, "it is being reaped"),
            Self::Replaced => write!(f, "it waits for the nodes that will replace it"),
            Self::Newcomer => write!(f, "it was added to take the pods of nodes that it replaces"),
            Self::MoveFailed(pod) => write!(f, "the last move of pods like {pod} left one with no room"),
            Self::MovesRest => write!(f, "moves have failed too often under the present demand"),
            Self::Exempt(why) => why.fmt(f),
        }
    }
}
