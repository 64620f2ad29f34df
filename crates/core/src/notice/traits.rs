//! What each notice is called, whether it warns, and which object it is about.

use super::{Leaver, Notice};
use crate::model::{GroupId, NodeRef, ObjectKey, PodRef};
use crate::reason::Cause;

/// The object that an event about a notice belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject<'a> {
    /// A pod.
    Pod(&'a PodRef),
    /// A Node.
    Node(&'a NodeRef),
    /// A group, which has no object: the status ConfigMap stands in.
    Group(&'a GroupId),
    /// Another ConfigMap.
    ConfigMap(&'a ObjectKey),
    /// The whole cluster: the status ConfigMap stands in.
    Cluster,
}

impl Notice {
    /// Its id in logs and JSON output, the reason of its event (upstream's where it has one), and whether it warns.
    fn traits(&self) -> (&'static str, Option<&'static str>, bool) {
        match self {
            Self::Growing { .. } => ("growing", Some("ScaledUpGroup"), false),
            Self::Grew(_) => ("grew", Some("ScaledUpGroup"), false),
            Self::GrowthFailed { code, .. } => match code.as_str() {
                "timeout" => ("growth_failed", Some("ScaleUpTimedOut"), true),
                "cloudProviderError" => ("growth_failed", Some("FailedToScaleUpGroup"), true),
                _ => ("growth_failed", Some("ScaleUpFailed"), true),
            },
            Self::MoreMachinesFailed { .. } => ("more_machines_failed", None, false),
            Self::OrderDropped { .. } => ("order_dropped", None, true),
            Self::SlowPlan => ("slow_plan", None, true),
            Self::LaunchesRetried { .. } => ("launches_retried", None, false),
            Self::NodeLimitReached(_) => ("node_limit_reached", Some("MaxNodesTotalReached"), true),
            Self::CapacityReturned(_) => ("capacity_returned", Some("RevertedScaleUp"), false),
            Self::CapacityNotReturned { .. } => ("capacity_not_returned", Some("FailedToRevertScaleUp"), true),
            Self::PodTriggeredGrowth { .. } => ("pod_triggered_growth", Some("TriggeredScaleUp"), false),
            Self::PodCannotBeHelped { .. } => ("pod_cannot_be_helped", Some("NotTriggerScaleUp"), false),
            Self::PodUnmodelled { .. } => ("pod_unmodelled", Some("UnmodelledRule"), true),
            Self::RemovalBegan { leaver, .. } => match leaver.node {
                _ if leaver.cause.class().is_some() => ("removal_began", Some("Reaping"), false),
                Some(_) => ("removal_began", Some("ScaleDown"), false),
                None => ("removal_began", Some("DeleteUnregistered"), false),
            },
            Self::RemovalAdvanced { .. } => ("removal_advanced", None, false),
            Self::DeleteAccepted(leaver) => match leaver.cause {
                Cause::Empty => ("delete_accepted", Some("ScaleDownEmpty"), false),
                Cause::Reaped(_) => ("delete_accepted", Some("MachineReaped"), false),
                _ => ("delete_accepted", Some("ScaleDown"), false),
            },
            Self::Removed(_) => ("removed", Some("MachineRemoved"), false),
            Self::Restored { leaver, why } if leaver.cause.class().is_some() => match why.is_failed_drain() {
                true => ("restored", Some("NodeDrainFailed"), true),
                false => ("restored", Some("ReapUndone"), why.is_failure()),
            },
            Self::Restored { leaver, .. } => match leaver.node {
                Some(_) if leaver.cause == Cause::FoundMarked => ("restored", Some("ClusterAutoscalerCleanup"), false),
                Some(_) => ("restored", Some("ScaleDownFailed"), true),
                None => ("restored", Some("DeleteUnregisteredFailed"), true),
            },
            Self::RemovalStuck { .. } => ("removal_stuck", Some("RemovalStuck"), true),
            Self::LateDelete { .. } => ("late_delete", Some("LateDelete"), true),
            Self::RemovalsHalted { .. } => ("removals_halted", Some("WrongMachineTaken"), true),
            Self::RemovalsResumed(_) => ("removals_resumed", Some("RemovalsResumed"), false),
            Self::DrainsStopped { .. } => ("drains_stopped", Some("DrainsStopped"), true),
            Self::RemovalsWait { .. } => ("removals_wait", Some("RemovalsWait"), false),
            Self::StaleMarkCleared { .. } => ("stale_mark_cleared", Some("StaleMarkCleared"), false),
            Self::Evicted { .. } => ("evicted", Some("ScaleDown"), false),
            Self::EvictionFailed { .. } => ("eviction_failed", Some("ScaleDownFailed"), true),
            Self::VolumeStillAttached { .. } => ("volume_still_attached", Some("VolumeStillAttached"), true),
            Self::CordonLeft(_) => ("cordon_left", Some("CordonLeft"), true),
            Self::ForeignMarks { .. } => ("foreign_marks", Some("ForeignRemoval"), true),
            Self::TaintContested(_) => ("taint_contested", Some("CandidateTaintContested"), true),
            Self::CandidateTaintLifted(_) => ("candidate_taint_lifted", Some("ClusterAutoscalerCleanup"), false),
            Self::LeftoverLifted { .. } => ("leftover_lifted", Some("LeftoverTaintLifted"), false),
            Self::LeftoverKept { .. } => ("leftover_kept", Some("LeftoverTaintKept"), true),
            Self::RepairWaits { .. } => ("repair_waits", Some("RepairWaitsForRollout"), false),
            Self::UnregisteredAtMinimum { .. } => ("dud_at_minimum", Some("UnregisteredAtMinimum"), true),
            Self::UnregisteredInDoubt { .. } => ("dud_in_doubt", Some("UnregisteredInDoubt"), true),
            Self::KeptForStorage { .. } => ("kept_for_storage", Some("KeptForStorage"), true),
            Self::StorageUnreadable { .. } => ("storage_unreadable", Some("StorageUnreadable"), true),
            Self::StorageReadOnly { .. } => ("storage_read_only", Some("StorageReadOnly"), true),
            Self::StorageRecordLeft { .. } => ("storage_record_left", Some("StorageRecordLeft"), true),
            Self::ReapWaits { .. } => ("reap_waits", Some("ReapWaits"), false),
            Self::WouldReap(_) => ("would_reap", None, false),
            Self::WouldRemove(_) => ("would_remove", None, false),
            Self::WouldResize { .. } => ("would_resize", None, false),
            Self::WouldMove(_) => ("would_move", None, false),
            Self::MoveBegan(_) => ("move_began", Some("Consolidating"), false),
            Self::MoveEnded(_) => ("move_ended", Some("Consolidated"), false),
            Self::MoveCalledOff { .. } => ("move_called_off", Some("ConsolidationUndone"), true),
            Self::MoveStranded { .. } => ("move_stranded", Some("ConsolidationLeftNoRoom"), true),
            Self::MovesRest => ("moves_rest", Some("ConsolidationRests"), true),
            Self::GroupUnpriced { .. } => ("group_unpriced", Some("GroupHasNoPrice"), true),
            Self::SavingNeedsPrices => ("saving_needs_prices", Some("GroupHasNoPrice"), true),
            Self::RollBegan { .. } => ("roll_began", Some("RollBegan"), false),
            Self::CanaryPassed(_) => ("canary_passed", Some("CanaryPassed"), false),
            Self::RollStopped { .. } => ("roll_stopped", Some("RollStopped"), true),
            Self::RollEnded { .. } => ("roll_ended", Some("RollEnded"), false),
            Self::Interrupted { .. } => ("interrupted", Some("Interrupted"), true),
            Self::QueueUnreadable(_) => ("queue_unreadable", Some("InterruptionQueueUnreadable"), true),
            Self::Provisioned(_) => ("provisioned", Some("Provisioned"), false),
            Self::ReservationShort { .. } => ("reservation_short", Some("ReservationShort"), true),
            Self::BatchGivenBack { .. } => ("batch_given_back", Some("BatchGivenBack"), true),
            Self::StatusUnwritable { .. } => ("status_unwritable", Some("StatusUnwritable"), true),
            Self::SurgeBegan(_) => ("surge_began", Some("Surging"), false),
            Self::SurgeUndone(_) => ("surge_undone", Some("SurgeUndone"), false),
            Self::SurgeStuck { .. } => ("surge_stuck", Some("SurgeStuck"), true),
            Self::SurgeOff(_) => ("surge_off", Some("SurgeOff"), true),
            Self::Compared(finding) => (if finding.agrees() { "agreed" } else { "differed" }, None, false),
            Self::Paused { pause: Some(_), .. } => ("paused", Some("Paused"), false),
            Self::Paused { pause: None, .. } => ("resumed", Some("Resumed"), false),
            Self::Resolved { .. } => ("resolved", Some("RemovalResolved"), false),
            Self::BadInstruction { .. } => ("bad_instruction", Some("InstructionUnreadable"), true),
            Self::NoReplacementFirst { .. } => ("no_spare", Some("NoReplacementFirst"), true),
            Self::NotRefilled { .. } => ("not_refilled", Some("SizeNotRestored"), true),
            Self::NodeLeft { .. } => ("node_left", Some("NodeNotDeleted"), true),
            Self::HandedOn { .. } => ("handed_on", None, false),
            Self::NotReleased(_) => ("not_released", None, true),
            Self::BrakeOn(_) => ("brake_on", Some("ReapingStopped"), true),
            Self::BrakeOff(_) => ("brake_off", Some("ReapingResumed"), false),
            Self::FlapsUnreadable(_) => ("flaps_unreadable", None, true),
            Self::BudgetGroupUnknown { .. } => ("budget_group_unknown", Some("BudgetGroupUnknown"), true),
            Self::ClusterUnhealthy { .. } => ("cluster_unhealthy", Some("ClusterUnhealthy"), true),
            Self::ProviderFailing { .. } => ("provider_failing", Some("ProviderFailing"), true),
            Self::PoolsUnreadable { .. } => ("pools_unreadable", Some("NodePoolsUnreadable"), true),
            Self::PoolStopped { .. } => ("pool_stopped", Some("NodePoolStopped"), true),
            Self::ProviderRecovered { .. } => ("provider_recovered", None, false),
            Self::Unreadable { .. } => ("unreadable", Some("UnreadableObject"), true),
            Self::LedgerTrouble(_) => ("ledger_trouble", None, true),
            Self::BadPriorities { .. } => ("bad_priorities", Some("PriorityConfigMapInvalid"), true),
            Self::GroupsUnranked { .. } => ("groups_unranked", Some("PriorityConfigMapNotMatchedGroup"), true),
            Self::NoGroupRanked(_) => ("no_group_ranked", Some("PriorityConfigMapNoGroupMatched"), true),
        }
    }

    /// Its id in logs and JSON output.
    pub fn name(&self) -> &'static str {
        self.traits().0
    }

    /// The reason of its Kubernetes event, unless it is only logged.
    pub fn reason(&self) -> Option<&'static str> {
        self.traits().1
    }

    /// Whether a person should look at it.
    pub fn is_warning(&self) -> bool {
        self.traits().2
    }

    /// The object that its event belongs to.
    pub fn subject(&self) -> Subject<'_> {
        match self {
            Self::PodTriggeredGrowth { pod, .. }
            | Self::PodCannotBeHelped { pod, .. }
            | Self::PodUnmodelled { pod, .. }
            | Self::Evicted { pod, .. }
            | Self::MoveStranded { pod, .. }
            | Self::SurgeBegan(pod)
            | Self::SurgeUndone(pod)
            | Self::SurgeStuck { pod, .. }
            | Self::EvictionFailed { pod, .. } => Subject::Pod(pod),
            Self::VolumeStillAttached { node, .. }
            | Self::CordonLeft(node)
            | Self::Interrupted { node, .. }
            | Self::TaintContested(node)
            | Self::CandidateTaintLifted(node)
            | Self::LeftoverLifted { node, .. }
            | Self::LeftoverKept { node, .. }
            | Self::ForeignMarks { node, .. } => Subject::Node(node),
            Self::RemovalBegan { leaver, .. }
            | Self::RemovalAdvanced { leaver, .. }
            | Self::Removed(leaver)
            | Self::KeptForStorage { leaver, .. }
            | Self::Restored { leaver, .. }
            | Self::ReapWaits { leaver, .. }
            | Self::WouldReap(leaver)
            | Self::WouldRemove(leaver)
            | Self::Resolved { leaver, .. }
            | Self::NoReplacementFirst { leaver, .. }
            | Self::NodeLeft { leaver, .. }
            | Self::HandedOn { leaver, .. }
            | Self::RemovalStuck { leaver, .. } => {
                leaver.node.as_ref().map_or(Subject::Group(&leaver.group), Subject::Node)
            }
            Self::WouldMove(swap)
            | Self::MoveBegan(swap)
            | Self::MoveEnded(swap)
            | Self::MoveCalledOff { swap, .. } => {
                swap.leavers.first().map_or(Subject::Cluster, |leaver| Subject::Node(&leaver.node))
            }
            Self::Growing { change, .. }
            | Self::WouldResize { change, .. }
            | Self::Grew(change)
            | Self::CapacityReturned(change) => Subject::Group(&change.group),
            Self::DeleteAccepted(Leaver { group, .. })
            | Self::LaunchesRetried { group, .. }
            | Self::OrderDropped { group, .. }
            | Self::NotRefilled { leaver: Leaver { group, .. }, .. }
            | Self::GrowthFailed { group, .. }
            | Self::CapacityNotReturned { group, .. }
            | Self::LateDelete { group, .. }
            | Self::RemovalsHalted { group, .. }
            | Self::MoreMachinesFailed { group, .. }
            | Self::RemovalsResumed(group)
            | Self::Paused { group, .. }
            | Self::GroupUnpriced { group, .. }
            | Self::DrainsStopped { group, .. }
            | Self::RemovalsWait { group, .. }
            | Self::StaleMarkCleared { group, .. }
            | Self::RepairWaits { group, .. }
            | Self::UnregisteredInDoubt { group, .. }
            | Self::UnregisteredAtMinimum { group, .. } => Subject::Group(group),
            Self::ProviderFailing { group, .. } | Self::ProviderRecovered { group } => {
                group.as_ref().map_or(Subject::Cluster, Subject::Group)
            }
            Self::BadPriorities { key, .. } | Self::GroupsUnranked { key, .. } | Self::NoGroupRanked(key) => {
                Subject::ConfigMap(key)
            }
            Self::StorageUnreadable { .. }
            | Self::StorageReadOnly { .. }
            | Self::StorageRecordLeft { .. }
            | Self::BudgetGroupUnknown { .. }
            | Self::ClusterUnhealthy { .. }
            | Self::NodeLimitReached(_)
            | Self::NotReleased(_)
            | Self::MovesRest
            | Self::RollBegan { .. }
            | Self::CanaryPassed(_)
            | Self::RollStopped { .. }
            | Self::RollEnded { .. }
            | Self::QueueUnreadable(_)
            | Self::Provisioned(_)
            | Self::ReservationShort { .. }
            | Self::BatchGivenBack { .. }
            | Self::StatusUnwritable { .. }
            | Self::SurgeOff(_)
            | Self::PoolsUnreadable { .. }
            | Self::PoolStopped { .. }
            | Self::SlowPlan
            | Self::SavingNeedsPrices
            | Self::Compared(_)
            | Self::BadInstruction { .. }
            | Self::BrakeOn(_)
            | Self::BrakeOff(_)
            | Self::FlapsUnreadable(_)
            | Self::Unreadable { .. }
            | Self::LedgerTrouble(_) => Subject::Cluster,
        }
    }
}
