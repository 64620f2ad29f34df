//! What the engine tells people: each notice becomes a log line, and most become an event and move a metric.

mod traits;
mod wording;

use std::fmt;
use std::time::Duration;

pub use self::traits::Subject;
use crate::model::{
    GroupId, Halt, Interruption, Kind, MachineId, NodeName, NodeRef, ObjectKey, Pause, PodRef, PoolName, RollId,
    SizeChange, Source, Swap, Text, Unmodelled,
};
use crate::reason::{
    Brake, CalledOff, Cause, Finding, GrowCause, Keep, Phase, Skip, StorageHold, Stuck, Undone, Unpriced,
};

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
    GrowthFailed { group: GroupId, code: Text, message: String, machines: u32, pause: Duration },
    /// It failed to deliver others while it rested.
    MoreMachinesFailed { group: GroupId, code: Text, machines: u32 },
    /// Machines that never came are waited for again, in place of asking for more.
    LaunchesRetried { group: GroupId, machines: u32 },
    /// A pod waits because the cluster has as many nodes as it may. Repeated while that lasts.
    NodeLimitReached(u32),
    /// Capacity that never came was given back.
    CapacityReturned(SizeChange),
    /// Capacity that never came is still asked for.
    CapacityNotReturned { group: GroupId, why: String },
    /// An increase was decided and never sent. The next plan decides afresh.
    OrderDropped { group: GroupId, why: &'static str },
    /// A plan took longer than the scan interval.
    SlowPlan,
    /// A pod is among the reasons for growth.
    PodTriggeredGrowth { pod: PodRef, change: SizeChange },
    /// No group can help a pod. Each reason comes with the number of groups that it rules out.
    PodCannotBeHelped { pod: PodRef, reasons: Vec<(Skip, u32)> },
    /// A pod depends on a rule that is not modelled.
    PodUnmodelled { pod: PodRef, rule: Unmodelled },
    /// Every pod of a ProvisioningRequest has room on usable nodes.
    Provisioned(Source),
    /// A reservation cannot have all of its room. Repeated while that lasts.
    ReservationShort { source: Source, why: String },
    /// A batch cannot be completed, so the machines that were bought for it go again.
    BatchGivenBack { source: Source, machines: u32, why: String },
    /// The status of objects of this kind cannot be written. Repeated while that lasts.
    StatusUnwritable { kind: Kind, error: String },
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
    /// A group's deletes fail, so none of its nodes is drained. Repeated while that lasts.
    DrainsStopped { group: GroupId, error: String },
    /// Machines that might go are kept, for a reason that nothing in the cluster shows.
    RemovalsWait { group: GroupId, why: Keep },
    /// A mark that would have drawn our decrement to another machine was cleared.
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
    /// The candidate taint that a predecessor left on a node was lifted, since the node is needed.
    CandidateTaintLifted(NodeRef),
    /// A predecessor's taint was lifted, since the cloud shows that no delete was accepted.
    LeftoverLifted { node: NodeRef, taint: &'static str },
    /// A predecessor's taint stays, since nothing proves that no delete was accepted.
    LeftoverKept { node: NodeRef, taint: &'static str, why: String },
    /// A group's size or its machines with no Node need repair, and that waits for this rollout.
    RepairWaits { group: GroupId, rollout: Text },
    /// A machine that never joined or failed to launch stays, because its group is at its minimum.
    UnregisteredAtMinimum { group: GroupId, machine: MachineId },
    /// A machine that seems never to have joined stays, because a Node of no group may be that machine.
    UnregisteredInDoubt { group: GroupId, machine: MachineId },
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
    /// A run that was not dry would reap it.
    WouldReap(Leaver),
    /// A run that was not dry would remove it.
    WouldRemove(Leaver),
    /// A run that was not dry would change a size. With no cause, it gives back capacity that never came.
    WouldResize { change: SizeChange, cause: Option<GrowCause> },
    /// A run that was not dry would make this move.
    WouldMove(Swap),
    /// A move has begun.
    MoveBegan(Swap),
    /// Its nodes are drained, and their deletes are sent.
    MoveEnded(Swap),
    /// It is called off.
    MoveCalledOff { swap: Swap, why: CalledOff },
    /// A pod of a workload that was just moved found no room, so that workload is not moved for this long.
    MoveStranded { pod: PodRef, pause: Duration },
    /// Moves have had too many setbacks. Repeated while they rest.
    MovesRest,
    /// A group takes no part in moves. Repeated while that lasts.
    GroupUnpriced { group: GroupId, why: Unpriced },
    /// The least saving is an amount of money, and no group has a price.
    SavingNeedsPrices,
    /// So many nodes have drifted, the first of them for this reason.
    RollBegan { roll: RollId, nodes: u32, why: Text },
    /// Its canary has proved the new machines.
    CanaryPassed(RollId),
    /// Its canary has failed. Repeated while that lasts.
    RollStopped { roll: RollId, why: Text },
    /// No drifted node is left.
    RollEnded { roll: RollId, replaced: u32 },
    /// The cloud has given word that it will take a node's machine.
    Interrupted { node: NodeRef, kind: Interruption },
    /// The interruption queue cannot be read, with this error.
    QueueUnreadable(String),
    /// A pod was taken from its ReplicaSet, which makes its successor.
    SurgeBegan(PodRef),
    /// It was given back.
    SurgeUndone(PodRef),
    /// It cannot be given back.
    SurgeStuck { pod: PodRef, error: String },
    /// The role allows no surge in this namespace, or in any.
    SurgeOff(Option<Text>),
    /// A dry run has held its advice against what the autoscaler in charge did.
    Compared(Finding),
    /// A person has paused a group, or resumed it (`None`).
    Paused { group: GroupId, pause: Option<Pause> },
    /// A person's verdict ends a removal that could not be settled.
    Resolved { leaver: Leaver, is_gone: bool },
    /// This key of the control ConfigMap cannot be read.
    BadInstruction { key: Text, error: String },
    /// A node that works is reaped without a replacement first, since its group's size could not be raised.
    NoReplacementFirst { leaver: Leaver, why: String },
    /// A group is left one short after a reap, since its size could not be raised again.
    NotRefilled { leaver: Leaver, why: String },
    /// A single pass may not delete the Node of a machine that is gone, and leaves it fenced.
    NodeLeft { leaver: Leaver, error: String },
    /// A single pass ends with this removal unfinished, and the next one resumes it.
    HandedOn { leaver: Leaver, phase: Phase },
    /// A release ends with this left over.
    NotReleased(String),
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
    /// The node pools or their machines cannot be listed.
    PoolsUnreadable { error: String },
    /// A node pool launches nothing, and gives up no working node.
    PoolStopped { pool: PoolName, why: Text },
    /// An object cannot be decoded.
    Unreadable { kind: Kind, key: ObjectKey, error: String },
    /// The ledger cannot be used, or what it held is lost.
    LedgerTrouble(String),
    /// The priority expander's ConfigMap is not valid, so every group ranks the same.
    BadPriorities { key: ObjectKey, error: String },
    /// Groups that could take waiting pods match none of its patterns.
    GroupsUnranked { key: ObjectKey, groups: Vec<GroupId> },
    /// It ranks none of the groups that could take some waiting pods, so all of those pass.
    NoGroupRanked(ObjectKey),
}
