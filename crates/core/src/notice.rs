//! What the engine tells people: each notice becomes a log line, and most become an event and move a metric.

use std::fmt;
use std::time::Duration;

use crate::model::{
    GroupId, Halt, Kind, MachineId, NodeName, NodeRef, ObjectKey, PodRef, SizeChange, Span, Text, Unmodelled, marks,
};
use crate::reason::{Brake, Cause, GrowCause, Keep, Phase, Skip, StorageHold, Stuck, Undone};

/// The machine that a removal is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Leaver {
    /// Its group.
    pub group: GroupId,
    /// The machine.
    pub machine: MachineId,
    /// Its Node, if it had one.
    pub node: Option<NodeRef>,
    /// Why it is removed.
    pub cause: Cause,
}

impl fmt::Display for Leaver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.node {
            Some(node) => write!(f, "node {}", node.name),
            None => write!(f, "machine {} of group {}", self.machine, self.group),
        }
    }
}

/// Something that happened, or was decided.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the wording below describes the fields")]
pub enum Notice {
    /// Growth was decided.
    Growing { change: SizeChange, cause: GrowCause },
    /// The cloud has taken the new size.
    Grew(SizeChange),
    /// A group failed to deliver. The code is `cloudProviderError`, `timeout` or the provider's own.
    GrowthFailed { group: GroupId, code: Text, message: String, pause: Duration },
    /// Capacity that never came was given back.
    CapacityReturned(SizeChange),
    /// Capacity that never came is still asked for.
    CapacityNotReturned { group: GroupId, why: String },
    /// A pod is among the reasons for growth.
    PodTriggeredGrowth { pod: PodRef, change: SizeChange },
    /// No group can help a pod. Each reason comes with the number of groups that it rules out.
    PodCannotBeHelped { pod: PodRef, reasons: Vec<(Skip, u32)> },
    /// A pod depends on a rule that is not modelled.
    PodUnmodelled { pod: PodRef, rule: Unmodelled },
    /// A removal began, or was taken over from a predecessor.
    RemovalBegan { leaver: Leaver, phase: Phase, resumed: bool },
    /// A removal entered another phase.
    RemovalAdvanced { leaver: Leaver, from: Phase, to: Phase },
    /// The cloud accepted our delete.
    DeleteAccepted(Leaver),
    /// The machine and its Node are gone.
    Removed(Leaver),
    /// Every mark of ours is undone.
    Restored { leaver: Leaver, why: Undone },
    /// A removal cannot end. Repeated while that lasts.
    RemovalStuck { leaver: Leaver, why: Stuck },
    /// A delete that was given up seems to have landed after all.
    LateDelete { group: GroupId, machine: MachineId },
    /// A removal hit the wrong machine, so its group gets no more. Repeated until a person answers.
    RemovalsHalted { group: GroupId, halt: Halt },
    /// A person has answered.
    RemovalsResumed(GroupId),
    /// Machines that might go are kept, for a reason that nothing in the cluster shows.
    RemovalsWait { group: GroupId, why: Keep },
    /// A mark that would have drawn our cut to another machine was cleared.
    StaleMarkCleared { group: GroupId, what: String },
    /// A pod was evicted.
    Evicted { pod: PodRef, node: NodeRef },
    /// An eviction was refused until the drain's deadline.
    EvictionFailed { pod: PodRef, error: String },
    /// The wait for a volume to detach ran out, and the removal goes on.
    VolumeStillAttached { node: NodeRef, volume: Text },
    /// A restored node keeps a cordon that may not be ours alone.
    CordonLeft(NodeRef),
    /// A node has the marks of a removal that is another's, or of a later version. It is left alone.
    ForeignMarks { node: NodeRef, what: String },
    /// Something else keeps lifting the candidate taint from a node of ours.
    TaintContested(NodeRef),
    /// A predecessor's taint was lifted, since the cloud shows that no delete was accepted.
    LeftoverLifted { node: NodeRef, taint: &'static str },
    /// A predecessor's taint stays, since nothing proves that no delete was accepted.
    LeftoverKept { node: NodeRef, taint: &'static str, why: String },
    /// A group's size or its machines with no Node need repair, and that waits for this rollout.
    RepairWaits { group: GroupId, rollout: Text },
    /// A machine that never joined or failed to launch stays, because its group is at its minimum.
    DudAtMinimum { group: GroupId, machine: MachineId },
    /// A machine that seems never to have joined stays, because a Node of no group may be that machine.
    DudInDoubt { group: GroupId, machine: MachineId },
    /// A machine that is dead, never joined or outlived its delete stays for the storage layer's sake, which takes a person to settle.
    KeptForStorage { leaver: Leaver, hold: StorageHold },
    /// The storage layer cannot be read, since this is not allowed or else it is not installed. Said once.
    StorageUnreadable { denied: Option<Text>, blocks: bool },
    /// These writes to the storage layer are not allowed. Said once.
    StorageReadOnly { verbs: Vec<Text>, may_edit: bool },
    /// A storage record that should go, or lose our mark, stays.
    StorageRecordLeft { node: NodeName, why: String },
    /// A node fits a class of the reaper, and stays for now. Repeated while that lasts.
    ReapWaits { leaver: Leaver, why: Keep },
    /// A pass that was not dry would reap it.
    WouldReap(Leaver),
    /// A node that works is reaped without a replacement first, since its group's size could not be raised.
    NoSpare { leaver: Leaver, why: String },
    /// A group is left one short after a reap, since its size could not be raised again.
    NotRefilled { leaver: Leaver, why: String },
    /// A single pass may not delete the Node of a machine that is gone, and leaves it shut.
    NodeLeft { leaver: Leaver, error: String },
    /// A single pass ends with this removal unfinished, and the next one resumes it.
    HandedOn { leaver: Leaver, phase: Phase },
    /// Reaping has stopped. Repeated while that lasts.
    BrakeOn(Brake),
    /// It goes on.
    BrakeOff(Brake),
    /// Events cannot be listed, with this error.
    FlapsUnreadable(String),
    /// A budget names a group that is not one of ours. Said once.
    BudgetGroupUnknown { budget: Text, group: GroupId },
    /// Too many nodes are not ready, so nothing is added or removed.
    ClusterUnhealthy { unready: u32, total: u32 },
    /// The provider cannot list its groups (`None`), or read one.
    ProviderFailing { group: Option<GroupId>, error: String },
    /// It can again.
    ProviderRecovered { group: Option<GroupId> },
    /// An object cannot be decoded.
    Unreadable { kind: Kind, key: ObjectKey, error: String },
    /// The ledger cannot be used, or what it held is lost.
    LedgerTrouble(String),
    /// The priority expander's ConfigMap is not valid, so every group ranks the same.
    BadPriorities { key: ObjectKey, error: String },
}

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
                Some(_) => ("restored", Some("ScaleDownFailed"), true),
                None => ("restored", Some("DeleteUnregisteredFailed"), true),
            },
            Self::RemovalStuck { .. } => ("removal_stuck", Some("RemovalStuck"), true),
            Self::LateDelete { .. } => ("late_delete", Some("LateDelete"), true),
            Self::RemovalsHalted { .. } => ("removals_halted", Some("WrongMachineTaken"), true),
            Self::RemovalsResumed(_) => ("removals_resumed", Some("RemovalsResumed"), false),
            Self::RemovalsWait { .. } => ("removals_wait", Some("RemovalsWait"), false),
            Self::StaleMarkCleared { .. } => ("stale_mark_cleared", Some("StaleMarkCleared"), false),
            Self::Evicted { .. } => ("evicted", Some("ScaleDown"), false),
            Self::EvictionFailed { .. } => ("eviction_failed", Some("ScaleDownFailed"), true),
            Self::VolumeStillAttached { .. } => ("volume_still_attached", Some("VolumeStillAttached"), true),
            Self::CordonLeft(_) => ("cordon_left", Some("CordonLeft"), true),
            Self::ForeignMarks { .. } => ("foreign_marks", Some("ForeignRemoval"), true),
            Self::TaintContested(_) => ("taint_contested", Some("CandidateTaintContested"), true),
            Self::LeftoverLifted { .. } => ("leftover_lifted", Some("LeftoverTaintLifted"), false),
            Self::LeftoverKept { .. } => ("leftover_kept", Some("LeftoverTaintKept"), true),
            Self::RepairWaits { .. } => ("repair_waits", Some("RepairWaitsForRollout"), false),
            Self::DudAtMinimum { .. } => ("dud_at_minimum", Some("UnregisteredAtMinimum"), true),
            Self::DudInDoubt { .. } => ("dud_in_doubt", Some("UnregisteredInDoubt"), true),
            Self::KeptForStorage { .. } => ("kept_for_storage", Some("KeptForStorage"), true),
            Self::StorageUnreadable { .. } => ("storage_unreadable", Some("StorageUnreadable"), true),
            Self::StorageReadOnly { .. } => ("storage_read_only", Some("StorageReadOnly"), true),
            Self::StorageRecordLeft { .. } => ("storage_record_left", Some("StorageRecordLeft"), true),
            Self::ReapWaits { .. } => ("reap_waits", Some("ReapWaits"), false),
            Self::WouldReap(_) => ("would_reap", None, false),
            Self::NoSpare { .. } => ("no_spare", Some("NoReplacementFirst"), true),
            Self::NotRefilled { .. } => ("not_refilled", Some("SizeNotRestored"), true),
            Self::NodeLeft { .. } => ("node_left", Some("NodeNotDeleted"), true),
            Self::HandedOn { .. } => ("handed_on", None, false),
            Self::BrakeOn(_) => ("brake_on", Some("ReapingStopped"), true),
            Self::BrakeOff(_) => ("brake_off", Some("ReapingResumed"), false),
            Self::FlapsUnreadable(_) => ("flaps_unreadable", None, true),
            Self::BudgetGroupUnknown { .. } => ("budget_group_unknown", Some("BudgetGroupUnknown"), true),
            Self::ClusterUnhealthy { .. } => ("cluster_unhealthy", Some("ClusterUnhealthy"), true),
            Self::ProviderFailing { .. } => ("provider_failing", Some("ProviderFailing"), true),
            Self::ProviderRecovered { .. } => ("provider_recovered", None, false),
            Self::Unreadable { .. } => ("unreadable", Some("UnreadableObject"), true),
            Self::LedgerTrouble(_) => ("ledger_trouble", None, true),
            Self::BadPriorities { .. } => ("bad_priorities", Some("PriorityConfigMapInvalid"), true),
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
            | Self::EvictionFailed { pod, .. } => Subject::Pod(pod),
            Self::VolumeStillAttached { node, .. }
            | Self::CordonLeft(node)
            | Self::TaintContested(node)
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
            | Self::NoSpare { leaver, .. }
            | Self::NodeLeft { leaver, .. }
            | Self::HandedOn { leaver, .. }
            | Self::RemovalStuck { leaver, .. } => {
                leaver.node.as_ref().map_or(Subject::Group(&leaver.group), Subject::Node)
            }
            Self::Growing { change, .. } | Self::Grew(change) | Self::CapacityReturned(change) => {
                Subject::Group(&change.group)
            }
            Self::DeleteAccepted(Leaver { group, .. })
            | Self::NotRefilled { leaver: Leaver { group, .. }, .. }
            | Self::GrowthFailed { group, .. }
            | Self::CapacityNotReturned { group, .. }
            | Self::LateDelete { group, .. }
            | Self::RemovalsHalted { group, .. }
            | Self::RemovalsResumed(group)
            | Self::RemovalsWait { group, .. }
            | Self::StaleMarkCleared { group, .. }
            | Self::RepairWaits { group, .. }
            | Self::DudInDoubt { group, .. }
            | Self::DudAtMinimum { group, .. } => Subject::Group(group),
            Self::ProviderFailing { group, .. } | Self::ProviderRecovered { group } => {
                group.as_ref().map_or(Subject::Cluster, Subject::Group)
            }
            Self::BadPriorities { key, .. } => Subject::ConfigMap(key),
            Self::StorageUnreadable { .. }
            | Self::StorageReadOnly { .. }
            | Self::StorageRecordLeft { .. }
            | Self::BudgetGroupUnknown { .. }
            | Self::ClusterUnhealthy { .. }
            | Self::BrakeOn(_)
            | Self::BrakeOff(_)
            | Self::FlapsUnreadable(_)
            | Self::Unreadable { .. }
            | Self::LedgerTrouble(_) => Subject::Cluster,
        }
    }
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Growing { change: SizeChange { group, from, to, .. }, cause } => {
                write!(f, "growing group {group} from {from} to {to} {cause}")
            }
            Self::Grew(SizeChange { group, to, .. }) => write!(f, "group {group} now has size {to}"),
            Self::GrowthFailed { group, code, message, pause } => {
                write!(f, "group {group} failed to deliver and rests for {}: {code}: {message}", Span(*pause))
            }
            Self::CapacityReturned(SizeChange { group, from, to, .. }) => {
                write!(f, "lowered group {group} from {from} to {to}, giving back capacity that never came")
            }
            Self::CapacityNotReturned { group, why } => {
                write!(f, "group {group} still asks for capacity that never came: {why}")
            }
            Self::PodTriggeredGrowth { change: SizeChange { group, from, to, max }, .. } => {
                write!(f, "pod triggered scale-up: [{{{group} {from}->{to} (max: {max})}}]")
            }
            Self::PodCannotBeHelped { reasons, .. } => {
                let reasons: Vec<_> = reasons.iter().map(|(skip, groups)| format!("{groups} {skip}")).collect();
                let reasons = if reasons.is_empty() { "there are no groups".to_owned() } else { reasons.join(", ") };
                write!(f, "pod didn't trigger scale-up: {reasons}")
            }
            Self::PodUnmodelled { pod, rule } => {
                write!(f, "pod {} depends on {rule}, so it causes no growth and keeps its node", pod.key)
            }
            Self::RemovalBegan { leaver, resumed: false, .. } => write!(f, "removing {leaver}: {}", leaver.cause),
            Self::RemovalBegan { leaver, phase, resumed: true } => {
                write!(f, "taking over the removal of {leaver}, which was {}", phase.name())
            }
            Self::RemovalAdvanced { leaver, to, .. } => write!(f, "the removal of {leaver} is {}", to.name()),
            Self::DeleteAccepted(leaver) => write!(f, "the cloud accepted the delete of {leaver}"),
            Self::Removed(leaver) => write!(f, "{leaver} is gone"),
            Self::Restored { leaver, why } => write!(f, "undid the removal of {leaver}: {why}"),
            Self::RemovalStuck { leaver, why } => {
                write!(f, "the removal of {leaver} (machine {}) is stuck: {why}", leaver.machine)
            }
            Self::LateDelete { group, machine } => {
                write!(f, "a delete of machine {machine} of group {group} seems to have landed after it was given up")
            }
            Self::RemovalsHalted { group, halt: Halt { removal, meant, taken } } => write!(
                f,
                "the removal of machine {meant} seems to have hit machine {taken}, so group {group} no longer shrinks; \
                 find the cause, then annotate any of its nodes {}={removal}",
                marks::RESUME_REMOVALS
            ),
            Self::RemovalsResumed(group) => write!(f, "group {group} may shrink again"),
            Self::RemovalsWait { group, why } => write!(f, "a machine of group {group} stays: {why}"),
            Self::StaleMarkCleared { group, what } => write!(f, "cleared a stale mark in group {group}: {what}"),
            Self::Evicted { pod, node } => write!(f, "evicted pod {} to remove node {}", pod.key, node.name),
            Self::EvictionFailed { pod, error } => write!(f, "could not evict pod {}: {error}", pod.key),
            Self::VolumeStillAttached { node, volume } => {
                write!(f, "volume {volume} did not detach from node {} in time; the removal goes on", node.name)
            }
            Self::CordonLeft(node) => {
                write!(f, "node {} stays cordoned, since someone else may rely on that; uncordon it if not", node.name)
            }
            Self::ForeignMarks { node, what } => write!(f, "node {} is left alone: it has {what}", node.name),
            Self::TaintContested(node) => write!(
                f,
                "something else keeps lifting the candidate taint from node {}, perhaps another autoscaler; the node's \
                 timer runs all the same",
                node.name
            ),
            Self::LeftoverLifted { node, taint } => {
                write!(f, "lifted the taint {taint} from node {}: the cloud accepted no delete of it", node.name)
            }
            Self::LeftoverKept { node, taint, why } => {
                write!(f, "node {} keeps the taint {taint}: {why}; look the machine up in the cloud", node.name)
            }
            Self::RepairWaits { group, rollout } => write!(f, "the repair of group {group} waits for {rollout}"),
            Self::DudAtMinimum { group, machine } => write!(
                f,
                "machine {machine} never joined, and stays because group {group} is at its minimum; \
                 --force-delete-unregistered-nodes would replace it"
            ),
            Self::DudInDoubt { group, machine } => write!(
                f,
                "machine {machine} of group {group} seems never to have joined, and stays because a Node with a \
                 missing or nearly matching provider id may be that machine"
            ),
            Self::KeptForStorage { leaver, hold } => write!(f, "{leaver} stays although {}: {hold}", leaver.cause),
            Self::StorageUnreadable { denied, blocks } => {
                match denied {
                    Some(what) => write!(f, "the storage layer cannot be read, since the role does not allow {what}")?,
                    None => write!(f, "the storage layer that --longhorn=true requires is not installed")?,
                }
                f.write_str(match blocks {
                    true => "; no node is removed until that changes",
                    false => "; until that changes, only its own disruption budgets protect the last copy of a volume",
                })
            }
            Self::StorageReadOnly { verbs, may_edit } => {
                write!(f, "the role does not allow {}; until it does, ", verbs.join(", "))?;
                f.write_str(match may_edit {
                    true => "the storage records of removed nodes may be left behind",
                    false => {
                        "live nodes with copies of volumes stay, and the storage records of others are left behind"
                    }
                })
            }
            Self::StorageRecordLeft { node, why } => write!(f, "the storage record of node {node} is left: {why}"),
            Self::ReapWaits { leaver, why } => write!(f, "{leaver} stays although {}: {why}", leaver.cause),
            Self::WouldReap(leaver) => write!(f, "would reap {leaver} (machine {}): {}", leaver.machine, leaver.cause),
            Self::NoSpare { leaver, why } => {
                write!(f, "{leaver} is replaced only after its drain, since its group cannot grow: {why}")
            }
            Self::NotRefilled { leaver, why } => {
                write!(f, "group {} is one short after the removal of {leaver}; raise its size: {why}", leaver.group)
            }
            Self::NodeLeft { leaver, error } => write!(
                f,
                "the machine of {leaver} is gone, and its Node stays shut until something that may delete nodes does: \
                 {error}"
            ),
            Self::HandedOn { leaver, phase } => {
                write!(f, "the removal of {leaver} is {}, and the next pass resumes it", phase.name())
            }
            Self::BrakeOn(brake) => write!(f, "reaping has stopped, since {brake}; look for a common cause"),
            Self::BrakeOff(brake) => write!(f, "reaping goes on; it had stopped since {brake}"),
            Self::FlapsUnreadable(error) => {
                write!(f, "cannot list events, so only the flaps that this process sees are counted: {error}")
            }
            Self::BudgetGroupUnknown { budget, group } => write!(
                f,
                "budget {budget} names the group {group}, which is not one of ours; write a group's whole name, as the \
                 status shows it"
            ),
            Self::ClusterUnhealthy { unready, total } => {
                write!(f, "{unready} of {total} nodes are not ready, so no node is added or removed")
            }
            Self::ProviderFailing { group: Some(group), error } => write!(f, "cannot read group {group}: {error}"),
            Self::ProviderFailing { group: None, error } => write!(f, "cannot list the groups: {error}"),
            Self::ProviderRecovered { group: Some(group) } => write!(f, "group {group} can be read again"),
            Self::ProviderRecovered { group: None } => write!(f, "the groups can be listed again"),
            Self::Unreadable { kind, key, error } => write!(f, "cannot decode {kind:?} {key}: {error}"),
            Self::LedgerTrouble(what) => write!(f, "the ledger in the status ConfigMap {what}"),
            Self::BadPriorities { key, error } => write!(f, "the priorities in {key} are ignored: {error}"),
        }
    }
}
