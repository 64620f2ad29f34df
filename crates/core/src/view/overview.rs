//! The whole cluster at one moment.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Amount, Happening, Load, MoveView, Reason};
use crate::model::{
    GroupId, InstanceId, Instruction, MachineId, Moment, NodeName, NodeRef, NodeUid, ObjectKey, OwnerId, Pause,
    PoolName, Price, RemovalId,
};
use crate::reason::{Phase, Tally};
use crate::status::RollStatus;

/// Everything that `status`, `plan` and the report show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Overview {
    /// When it was taken.
    pub at: Moment,
    /// The installation, as `namespace/lease`.
    pub owner: OwnerId,
    /// Nothing is carried out.
    pub dry_run: bool,
    /// When the last plan was made, if one was.
    pub planned_at: Option<Moment>,
    /// What keeps the engine from deciding, or from reaping, or from hearing people.
    pub troubles: Vec<String>,
    /// The nodes against what pods ask for.
    pub load: Load,
    /// The node pools.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub pools: Vec<PoolView>,
    /// The selected groups, and those of pools that have machines.
    pub groups: Vec<GroupView>,
    /// Every Node, by name.
    pub nodes: Vec<NodeView>,
    /// The removals under way, oldest first.
    pub removals: Vec<RemovalView>,
    /// The changes of size that a dry run would make now.
    pub resizes: Vec<Resize>,
    /// The machines that will go unless something changes, in that order.
    pub departures: Vec<Departure>,
    /// The moves under way, and then the best that could follow one another.
    pub moves: Vec<MoveView>,
    /// The pools and groups that have drifted nodes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rolls: Vec<RollStatus>,
    /// The room that is asked for ahead of pods.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reservations: Vec<crate::status::ReservationStatus>,
    /// What `--surge=all` would free.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub surge_would_free: Option<SurgeGain>,
    /// The pods that have no node, the alike ones together.
    pub waiting: Vec<WaitingPods>,
    /// How many pods no group can help, also of kinds too rare to be listed there.
    pub unhelped_pods: usize,
    /// What people have asked for.
    pub instructions: Vec<InstructionView>,
    /// How a dry run compares with the autoscaler in charge.
    pub comparison: Option<Tally>,
    /// What has happened lately, oldest first.
    pub recent: Vec<Happening>,
    /// The load over time, oldest first.
    pub timeline: Vec<Load>,
}

/// Nodes that only disruption budgets keep, and that could go if their pods were surged.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct SurgeGain {
    /// The nodes.
    pub nodes: Vec<NodeName>,
    /// What they cost an hour together, if each has a price.
    pub hourly_saving: Option<Price>,
}

/// One node pool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PoolView {
    /// Its name.
    pub name: PoolName,
    /// How many offerings it allows.
    pub offerings: usize,
    /// Its machines.
    pub size: u32,
    /// What they cost an hour together, if each has a price.
    pub hourly_price: Option<Price>,
    /// What is paused in it.
    pub pause: Option<Pause>,
    /// Why it launches nothing.
    pub stopped: Option<String>,
}

/// One group.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct GroupView {
    /// As its provider names it.
    pub id: GroupId,
    /// The node pool of which it is an offering.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pool: Option<PoolName>,
    /// Its minimum.
    pub min: u32,
    /// Its maximum.
    pub max: u32,
    /// Its size in the cloud.
    pub size: u32,
    /// Its nodes that pods can use.
    pub ready: u32,
    /// Its machines that pods cannot use yet.
    pub arriving: u32,
    /// Its nodes that are not ready, and its machines that never joined.
    pub unready: u32,
    /// Its nodes that are being removed.
    pub leaving: u32,
    /// Its nodes that are not needed.
    pub unneeded: u32,
    /// What one of its machines costs an hour, if that is known and anything goes by it.
    pub hourly_price: Option<Price>,
    /// What is paused in it.
    pub pause: Option<Pause>,
    /// The removal that has halted it by hitting another machine.
    pub halted_by: Option<RemovalId>,
    /// Why it cannot grow, or cannot be read.
    pub troubles: Vec<Reason>,
}

/// Where a node stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum NodeStanding {
    /// Pods can use it.
    #[default]
    Ready,
    /// Pods cannot use it yet.
    Starting,
    /// Pods can use it no longer.
    Unready,
    /// It is being removed.
    Leaving,
}

/// One Node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct NodeView {
    /// Its name.
    pub name: NodeName,
    /// Its identity.
    pub uid: NodeUid,
    /// Its group, if it is in a selected one.
    pub group: Option<GroupId>,
    /// Where it stands.
    pub standing: NodeStanding,
    /// Whether it is cordoned.
    pub cordoned: bool,
    /// What pods may use.
    pub allocatable: Amount,
    /// What its pods ask for.
    pub requested: Amount,
    /// The percentage in use that scale-down goes by.
    pub utilization: u32,
    /// How many pods it has.
    pub pods: u32,
    /// Whether its pods fit elsewhere, and nothing but a delay keeps it.
    pub unneeded: bool,
    /// The first reason that it stays for.
    pub kept: Option<Reason>,
}

/// One removal that has not ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemovalView {
    /// The removal's id, which is also the request id of its delete where the cloud takes one.
    pub id: RemovalId,
    /// Its group.
    pub group: GroupId,
    /// The machine.
    pub machine: MachineId,
    /// Its Node, if it had one.
    pub node: Option<NodeRef>,
    /// Why it is removed.
    pub cause: Reason,
    /// Whether another takes its place.
    pub replaced: bool,
    /// Where it stands.
    pub phase: Phase,
    /// When it began.
    pub started_at: Moment,
    /// When its delete was written down.
    pub called_at: Option<Moment>,
    /// What the provider keeps of the call, such as the cloud's own id for it.
    pub provider_state: Option<String>,
    /// Why it cannot end.
    pub stuck: Option<Reason>,
    /// Whether a person's verdict would end it.
    pub awaits_verdict: bool,
    /// The last call of it that failed.
    pub last_error: Option<String>,
}

/// A change of a group's size.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resize {
    /// The group.
    pub group: GroupId,
    /// Its size before.
    pub from: u32,
    /// Its size after.
    pub to: u32,
    /// What for.
    pub why: String,
}

/// A machine that will go.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Departure {
    /// Its group.
    pub group: GroupId,
    /// The machine.
    pub machine: MachineId,
    /// Its Node, if it has one.
    pub node: Option<NodeName>,
    /// Why it goes.
    pub cause: Reason,
    /// Whether another takes its place.
    pub replaced: bool,
    /// What its Node has.
    pub capacity: Amount,
    /// The pods that must find another place.
    pub evictions: u32,
    /// What it waits for, unless it would go now.
    pub delay: Option<Reason>,
}

/// Why a group adds no node for a pod.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RuledOut {
    /// Why.
    pub reason: Reason,
    /// The groups that it holds for.
    pub groups: Vec<GroupId>,
}

/// Alike pods that wait for the same reason.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WaitingPods {
    /// The one that has waited longest.
    pub example: ObjectKey,
    /// When that was created.
    pub since: Moment,
    /// How many they are.
    pub count: u32,
    /// What each asks for.
    pub requests: Amount,
    /// Why they wait.
    pub reason: Reason,
    /// If no group can help, why not.
    pub ruled_out: Vec<RuledOut>,
}

/// What has come of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Progress {
    /// Something stands in its way.
    Waiting,
    /// It holds, or is being carried out.
    InForce,
    /// Its removal was begun and undone. It is not tried again.
    Failed,
    /// It is too old to act on.
    Lapsed,
    /// What it was about is gone, or over.
    Done,
}

/// An instruction that the engine has read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InstructionView {
    /// As it was written.
    pub instruction: Instruction,
    /// What has come of it.
    pub progress: Progress,
}

/// What the ledger tells with no leader to ask.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LedgerView {
    /// The installation, as `namespace/lease`.
    pub owner: OwnerId,
    /// When it was last written.
    pub saved_at: Moment,
    /// The removals that were under way.
    pub removals: Vec<RemovalView>,
    /// The process that wrote it.
    pub holder: InstanceId,
    /// The groups, each with the removal that has halted it, if one has.
    pub groups: BTreeMap<GroupId, Option<RemovalId>>,
}

impl GroupView {
    /// Whether a person means it by that name, which may be its pool's.
    pub fn answers_to(&self, name: &GroupId) -> bool {
        self.id == *name || self.pool.as_ref().is_some_and(|pool| pool.as_str() == name.as_str())
    }
}
