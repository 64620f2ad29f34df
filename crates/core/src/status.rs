//! The state of the cluster and of every group, as of the last scan.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{GroupId, NodeName, PoolName, Price, Resources, RollId, SourceKind, Text, Timestamp};
use crate::notice::Leaver;
use crate::reason::{Brake, Keep, Phase, Skip, Stuck, Tally};

/// Nodes and machines by state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NodeCounts {
    /// Nodes that pods can use.
    pub ready: u32,
    /// Young nodes that pods cannot use yet.
    pub starting: u32,
    /// Other nodes that are not ready.
    pub unready: u32,
    /// Those of them that lack only the GPU that their label promises.
    pub resource_unready: u32,
    /// Nodes with the condition `Suspended`.
    pub suspended: u32,
    /// Nodes that are being removed.
    pub leaving: u32,
    /// Machines that have no Node yet.
    pub unregistered: u32,
    /// Machines that failed, or have had no Node for too long.
    pub long_unregistered: u32,
}

impl NodeCounts {
    /// Every Node.
    pub fn registered(&self) -> u32 {
        self.ready + self.starting + self.unready + self.suspended + self.leaving
    }
}

/// Why, and until when, a group is not asked to grow.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BackoffStatus {
    /// `cloudProviderError`, `timeout` or the provider's own code.
    pub code: Text,
    /// The provider's message.
    pub message: String,
    /// When it ends.
    pub until: Timestamp,
}

/// The GPU that a group's nodes have, or are labelled as having.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu {
    /// The resource under which it is advertised, if it is.
    pub resource: Option<Text>,
    /// The value of the provider's GPU label.
    pub model: Option<Text>,
}

/// One group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupStatus {
    /// Its id.
    pub id: GroupId,
    /// Its minimum.
    pub min: u32,
    /// Its maximum.
    pub max: u32,
    /// Its size, as last read or written.
    pub target: u32,
    /// Its nodes and machines.
    pub nodes: NodeCounts,
    /// Whether few enough of its nodes are unready for it to grow.
    pub healthy: bool,
    /// Why it cannot be read, if it cannot.
    pub fault: Option<String>,
    /// Whether its removals are halted, since one hit the wrong machine.
    pub halted: bool,
    /// The error with which its deletes have lately failed, until one is accepted.
    pub delete_failure: Option<String>,
    /// Whether a person has paused it.
    pub paused: bool,
    /// The nodes that a dry run would add to it now.
    pub advised: u32,
    /// Machines that are asked for and that pods cannot use yet.
    pub arriving: u32,
    /// Its backoff, while that lasts.
    pub backoff: Option<BackoffStatus>,
    /// Its nodes that are not needed.
    pub unneeded: u32,
    /// What one of its machines costs an hour, if that is known and anything goes by it.
    pub price: Option<Price>,
    /// What its template says of GPUs.
    pub gpu: Option<Gpu>,
}

/// One removal under way.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemovalStatus {
    /// What is removed, and why.
    pub leaver: Leaver,
    /// Where it stands.
    pub phase: Phase,
    /// When it began.
    pub started_at: Timestamp,
    /// Why it cannot end, once that has been reported.
    pub stuck: Option<Stuck>,
}

/// The replacement of the drifted nodes of one pool or group.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct RollStatus {
    /// What rolls.
    pub id: RollId,
    /// Why the first of its nodes has drifted.
    pub why: Text,
    /// The drifted nodes that are left.
    pub left: u32,
    /// Those of them that are being replaced.
    pub replacing: u32,
    /// The nodes that it has replaced.
    pub replaced: u32,
    /// Whether a canary has yet to prove the new machines.
    pub awaits_canary: bool,
    /// Why it has stopped.
    pub stopped: Option<Text>,
    /// How long the rest will take at the present pace.
    pub seconds_left: Option<u64>,
}

/// Everything that status and metrics show.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// When the last scan was due, whether or not it could see anything. It shows that the engine is alive.
    pub ticked_at: Option<Timestamp>,
    /// When the last scan ran with a synced cluster and a listed cloud.
    pub scanned_at: Option<Timestamp>,
    /// When a plan lately ended that was longer than the scan interval, and how long it took.
    pub slow_plan: Option<(Timestamp, Duration)>,
    /// Whether every watch is current. Always up to date.
    pub cluster_synced: bool,
    /// Whether the provider's last list of groups succeeded. Always up to date.
    pub provider_reachable: bool,
    /// Whether few enough nodes are unready for scaling to go on.
    pub healthy: bool,
    /// Every Node, unmanaged ones included, and every machine of our groups.
    pub nodes: NodeCounts,
    /// The capacity of every Node that is not leaving.
    pub capacity: Resources,
    /// The taints on every Node, under the types by which upstream reports them.
    pub taints: BTreeMap<&'static str, u32>,
    /// Each reason why a pod cannot be helped, with the most groups that it rules out for one pod.
    pub ruled_out: BTreeMap<Skip, u32>,
    /// The selected groups.
    pub groups: Vec<GroupStatus>,
    /// Pods that the scheduler cannot place.
    pub unschedulable_pods: u32,
    /// Pods of bypassed schedulers that those have not judged yet.
    pub unjudged_pods: u32,
    /// Pods, waiting or running, that depend on a rule which is not modelled.
    pub unmodelled_pods: u32,
    /// Objects that cannot be decoded.
    pub unreadable_objects: u32,
    /// Whether a recent scaling action holds back removals in some group.
    pub in_cooldown: bool,
    /// Why each node of our groups stays.
    pub kept: BTreeMap<NodeName, Keep>,
    /// The nodes that some move would replace.
    pub movable_nodes: u32,
    /// The nodes that the present round of the search for moves has yet to look at.
    pub nodes_to_search: u32,
    /// The node pools that are stopped, each with the reason.
    pub stopped_pools: BTreeMap<PoolName, Text>,
    /// The pools and groups that have drifted nodes.
    pub rolls: Vec<RollStatus>,
    /// The room that is asked for ahead of pods.
    pub reservations: Vec<ReservationStatus>,
    /// Why the interruption queue cannot be read, if it cannot. Always up to date.
    pub queue_error: Option<String>,
    /// The pods that a surge of ours has taken from their ReplicaSets. Always up to date.
    pub surged_pods: u32,
    /// Whether the role keeps `--surge` from working, in some namespace or in all.
    pub surge_is_denied: bool,
    /// The nodes and machines that fit a class of the reaper and stay, each with the reason.
    pub spared: Vec<(Leaver, Keep)>,
    /// What has stopped reaping, and where.
    pub brakes: Vec<Brake>,
    /// A single pass, or a release, has nothing more to do. Whatever is still in `removals` is handed on.
    pub pass_is_over: bool,
    /// How many marks and removals a release that is over could not clear.
    pub left_behind: u32,
    /// How a dry run compares with the autoscaler in charge.
    pub comparison: Option<Tally>,
    /// The removals under way. Always up to date.
    pub removals: Vec<RemovalStatus>,
}

/// The parts of a step, for a driver that times them. The engine has no clock of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    /// Sorting nodes into groups and states, and following what was asked for.
    Census,
    /// Placing waiting pods on the nodes that exist or are arriving.
    Fitting,
    /// The rest of growth.
    Growing,
    /// Finding the nodes that are not needed.
    Judging,
    /// Running their timers, and beginning removals.
    Shrinking,
    /// Bringing the candidate taint into line.
    Marking,
    /// Anything else.
    Other,
}

/// Is told of each stage as it begins, which ends the one before.
pub type Meter<'a> = &'a mut dyn FnMut(Activity);

/// How one reservation stands.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReservationStatus {
    /// What kind of thing asks.
    pub kind: SourceKind,
    /// Its name, after its namespace if it has one.
    pub name: String,
    /// For how many pods.
    pub pods: u32,
    /// Whether they have room.
    pub state: ReservationState,
    /// Why not, if they have too little.
    pub why: Option<String>,
}

/// Whether the pods of a reservation have room.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, strum::IntoStaticStr, strum::VariantArray,
)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum ReservationState {
    /// All have, on usable nodes.
    Held,
    /// They will have, once the nodes that are on their way have come.
    Arriving,
    /// Some cannot have any.
    Short,
}
