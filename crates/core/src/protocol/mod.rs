//! What the engine asks of the world, and the answers that it takes.
//!
//! A driver answers every [`Effect`] exactly once, within a bounded time, and never repeats a write by itself.

mod storage;

use std::sync::Arc;
use std::time::Duration;

pub use self::storage::*;
use crate::model::{
    Aftermath, Controls, ExpectedNode, Flap, GroupDetails, GroupId, GroupList, GroupOptions, GroupReading, Kind,
    Labels, LaunchToken, Launched, MachineId, Message, Node, NodeRef, ObjectKey, Pod, PodRef, PodTemplate, PoolListing,
    RemovalId, Revision, Serial, StatusEdit, SurgeMark, Taint, Text, Timestamp, marks,
};

/// Ties a [`Reply`] to the [`Effect`] that asked for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket(pub(crate) u64);

/// One thing for the driver to do.
#[derive(Clone, Debug, PartialEq)]
pub struct Effect {
    /// To be handed back with the reply.
    pub ticket: Ticket,
    /// What to do.
    pub request: Request,
}

/// A request to the API server or the cloud.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// For the API server.
    Cluster(ClusterRequest),
    /// For the provider.
    Cloud(CloudRequest),
}

/// How new a list must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// It has every pod that was bound before it was asked for.
    Latest,
    /// Each pod in it is as it is now. Where the whole would be costly, one that was only just bound may be missing.
    Recent,
}

/// A request to the API server.
#[derive(Clone, Debug, PartialEq)]
pub enum ClusterRequest {
    /// Edits a Node in one write, only if it still has this UID and revision. Answered by [`Reply::Node`].
    UpdateNode {
        /// The Node.
        node: NodeRef,
        /// The version that the edit was decided on.
        revision: Revision,
        /// The edit.
        edit: NodeEdit,
    },
    /// Deletes a Node with its UID as a precondition. Answered by [`Reply::Done`]; already gone is success.
    DeleteNode(NodeRef),
    /// Lists the unfinished pods bound to a node, from the server and not our watch. Answered by [`Reply::Pods`].
    /// It fails if a pod cannot be decoded, or if that Node is gone afterwards, since pods name theirs without a UID.
    ListPods(NodeRef, Freshness),
    /// Lists every Node, from the server and not a cache. Answered by [`Reply::Nodes`].
    /// A Node that cannot be decoded fails the list.
    ListNodes,
    /// Lists the `NodeReady` events of every Node. Answered by [`Reply::Flaps`].
    ListFlaps,
    /// Evicts a pod with its UID as a precondition. Answered by [`Reply::Done`]; already gone is success.
    Evict {
        /// The pod.
        pod: PodRef,
        /// The time that it gets to stop.
        grace: Duration,
    },
    /// Makes a Deployment the pod's controller in place of its ReplicaSet, and marks the pod, in one conditional write.
    /// Answered by [`Reply::Done`]; a pod that is gone, or has that mark, is success.
    Reparent {
        /// The pod.
        pod: PodRef,
        /// The name and UID of the Deployment.
        deployment: (Text, Text),
        /// The mark.
        mark: SurgeMark,
    },
    /// Undoes that in one such write, if the pod has this mark. Answered by [`Reply::Done`].
    RestoreParent(PodRef, SurgeMark),
    /// Reads the control ConfigMap, from the server and not a cache. Answered by [`Reply::Controls`].
    ReadControls,
    /// Asks how [`Self::Evict`] would be answered, by budgets and webhooks alike, and changes nothing.
    DryRunEviction(PodRef),
    /// Edits an object's status. Answered by [`Reply::Done`]; one that has changed or gone is [`ApiError::Conflict`].
    WriteStatus(Box<StatusEdit>),
    /// Reads the template of a workload's pods. Answered by [`Reply::Template`].
    ReadTemplate(Kind, ObjectKey),
    /// Reads the status ConfigMap. Answered by [`Reply::Ledger`].
    ReadLedger,
    /// Writes the ledger, and the driver's rendering of the status beside it. Answered by [`Reply::LedgerWritten`].
    WriteLedger {
        /// The ConfigMap's version, or `None` to create it. Anything else found there is [`ApiError::Conflict`].
        expected: Option<Revision>,
        /// The ledger.
        text: String,
    },
    /// For the storage layer. Answered by [`Reply::Storage`].
    Storage(StorageRequest),
}

/// Changes to a Node's marks. Everything that it does not name stays as it is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NodeEdit {
    /// Taints to add. The Node has none with their keys.
    pub add_taints: Vec<Taint>,
    /// Keys of taints to remove.
    pub remove_taints: Vec<&'static str>,
    /// A new value for `spec.unschedulable`.
    pub cordon: Option<bool>,
    /// What becomes of the removal record.
    pub record: RecordEdit,
    /// Other annotations, each with its new value or with none if it goes.
    pub annotate: Vec<(&'static str, Option<String>)>,
}

impl NodeEdit {
    /// Whether the Node shows all of the edit.
    pub(crate) fn shows_on(&self, node: &Node) -> bool {
        let mut edited = node.clone();
        Self { add_taints: Vec::new(), ..self.clone() }.apply(&mut edited);
        edited == *node && self.add_taints.iter().all(|taint| node.taints.contains(taint))
    }

    /// Makes the edit on a Node that is held in memory.
    pub fn apply(&self, node: &mut Node) {
        node.taints.retain(|taint| !self.remove_taints.contains(&taint.key.as_str()));
        node.taints.extend(self.add_taints.iter().cloned());
        node.cordoned = self.cordon.unwrap_or(node.cordoned);
        let record = match &self.record {
            RecordEdit::Keep => None,
            RecordEdit::Set(text) => Some((marks::REMOVAL_RECORD, Some(text.clone()))),
            RecordEdit::Clear => Some((marks::REMOVAL_RECORD, None)),
        };
        for &(key, ref value) in self.annotate.iter().chain(&record) {
            match value {
                Some(value) => node.annotations.insert(key, value.as_str()),
                None => node.annotations.retain(|held| held != key),
            }
        }
    }
}

/// What becomes of the annotation that holds a Node's removal record.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum RecordEdit {
    /// It stays.
    #[default]
    Keep,
    /// It gets this value.
    Set(String),
    /// It goes.
    Clear,
}

/// A request to the provider.
#[derive(Clone, Debug, PartialEq)]
pub enum CloudRequest {
    /// Refreshes whatever the provider caches, then lists the groups. Answered by [`Reply::Groups`].
    ListGroups,
    /// Reads a group, no older than the last [`CloudRequest::ListGroups`]. Answered by [`Reply::Group`].
    ReadGroup(GroupId),
    /// Reads a group's template, options and price. Answered by [`Reply::Details`].
    DescribeGroup {
        /// The group.
        group: GroupId,
        /// The options that hold where the group has none.
        defaults: GroupOptions,
        /// Whether the price is wanted.
        with_price: bool,
    },
    /// Raises a group's size, or lowers it to give back unfilled capacity. Answered by [`Reply::Resized`].
    Resize {
        /// The group.
        group: GroupId,
        /// Its size, as just read.
        from: u32,
        /// Its new size.
        to: u32,
        /// After this moment the call must not start, and the answer is [`CloudError::Busy`].
        start_by: Timestamp,
    },
    /// Lists the node pools, each with its machines. Answered by [`Reply::Pools`].
    ListPools,
    /// Launches machines of one offering of a pool. Answered by [`Reply::Launched`].
    /// It is safe to repeat: however often one token is sent, and by whichever process, it launches them once.
    Launch {
        /// The offering's group.
        group: GroupId,
        /// It is stored before the first call.
        token: LaunchToken,
        /// How many.
        count: u32,
        /// After this moment the call must not start, and the answer is [`CloudError::Busy`].
        start_by: Timestamp,
    },
    /// Waits a while for messages in the interruption queue. Answered by [`Reply::Messages`].
    ReceiveMessages,
    /// Deletes the messages with these receipts from it. Answered by [`Reply::Acknowledged`].
    Acknowledge(Vec<String>),
    /// Takes one step of a machine's removal. Answered by [`Reply::Step`].
    Remove {
        /// The step.
        step: Step,
        /// The machine.
        target: Box<RemovalTarget>,
        /// After this moment the call must not start, and the answer is [`CloudError::Busy`].
        start_by: Timestamp,
    },
}

/// A provider's part in a removal. The engine alone orders the steps, and all but `Commit` are safe to repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Does whatever can still be undone, such as marking the machine, and says what a successor would need to know.
    /// It runs before every `Commit`. [`CloudError::Busy`] means not yet.
    Prepare,
    /// The one write that dooms the machine and, unless it is to be replaced, lowers its group's size.
    Commit,
    /// Reads whatever the provider can tell beyond the group's listing. No verdict is reached while it fails, so a
    /// read that is not allowed must give a report that tells nothing.
    Observe,
    /// Destroys a stray by its id, and changes no size. It is taken only after our own delete was accepted.
    Destroy,
    /// Reads whether anyone's delete of the machine was ever accepted. The answer is [`StepReport::committed`].
    Inquire,
    /// Clears receipts once the machine is gone.
    Finish,
    /// Withdraws whatever `Prepare` did, even if its answer was lost.
    Undo,
}

impl Step {
    /// Whether it may change anything.
    pub fn is_write(self) -> bool {
        !matches!(self, Self::Observe | Self::Inquire)
    }
}

/// The machine that a removal is about.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RemovalTarget {
    /// The removal, the same through every step and restart.
    pub id: RemovalId,
    /// The group that lists the machine.
    pub group: GroupId,
    /// The machine.
    pub machine: MachineId,
    /// Its serial when the removal was decided, where the provider lists one.
    pub serial: Option<Serial>,
    /// What becomes of the group's size.
    pub aftermath: Aftermath,
    /// Its Node, unless it never joined or the Node is gone.
    pub node: Option<TargetNode>,
    /// Its launch failed.
    pub launch_failed: bool,
    /// What the provider last asked the engine to keep.
    pub state: Option<String>,
}

impl RemovalTarget {
    /// How its Node differs from the one that its machine expects, if it has one that does.
    pub fn mismatch(&self, expected: &ExpectedNode) -> Option<String> {
        let node = self.node.as_ref()?;
        expected.mismatch(node.reference.name.as_str(), &node.labels, &node.annotations)
    }
}

/// The Node of a machine that is being removed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TargetNode {
    /// Its name and UID.
    pub reference: NodeRef,
    /// `spec.providerID` as written.
    pub provider_id: Text,
    /// Its labels.
    pub labels: Labels,
    /// Its annotations.
    pub annotations: Labels,
}

/// The result of a step that succeeded. The default tells nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepReport {
    /// A small value for the engine to store and hand back, such as a token or an etag. `None` keeps the last one.
    pub state: Option<String>,
    /// From `Observe`: whether a `Commit` of this removal has landed, where a receipt tells.
    pub committed: Option<bool>,
    /// From `Observe`: whether the machine exists, where that can be read apart from the listing.
    pub exists: Option<bool>,
    /// From `Observe`: why a machine that exists has not gone, where the cloud says.
    pub holdup: Option<Holdup>,
    /// From `Observe`: another machine that this removal's decrement has taken. The group's removals then stop.
    pub bystander: Option<MachineId>,
    /// The stale marks that the step cleared from other machines, each in a few words.
    pub tidied: Vec<String>,
}

/// Why a machine has not gone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holdup {
    /// The cloud waits as its owner told it to, as on a lifecycle hook. That raises no alarm.
    Intended,
    /// It runs and is in no group, so nothing but [`Step::Destroy`] will destroy it.
    Stray,
    /// The cloud's delete failed, with this message, and may yet be tried again. The node stays fenced.
    Failed(String),
}

/// Why a cloud call did not succeed, by what that proves.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CloudError {
    /// This call changed nothing, and a later one may succeed.
    #[error("{0}")]
    Busy(String),
    /// This call changed nothing, and the provider's contract says so.
    #[error("{0}")]
    Refused(String),
    /// Anything else. A write may have been applied, or may be yet.
    #[error("{0}")]
    Unknown(String),
}

/// Why a request to the API server did not succeed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    /// The object is not at the version that the write named.
    #[error("the object has changed")]
    Conflict,
    /// The role does not allow it.
    #[error("{0}")]
    Forbidden(String),
    /// A disruption budget refused the eviction.
    #[error("{0}")]
    BudgetSpent(String),
    /// Anything else. A write may have been applied.
    #[error("{0}")]
    Failed(String),
}

/// What became of a Node edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NodeUpdate {
    /// It was written, and this is the result.
    Written(Box<Node>),
    /// It was answered as written, yet this result lacks a part of it. The engine tells that by itself.
    Undone(Box<Node>),
    /// It was not written, because the Node has changed to this.
    Outdated(Box<Node>),
    /// No Node has that name and UID.
    Gone,
}

/// The status ConfigMap as the engine needs it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StoredLedger {
    /// The ConfigMap's version, or `None` if it does not exist.
    pub revision: Option<Revision>,
    /// The value under its `ledger` key.
    pub text: Option<String>,
}

/// The answer to an [`Effect`]. Each request names the variant that answers it.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "each is described with its request")]
pub enum Reply {
    Node(Result<NodeUpdate, ApiError>),
    Done(Result<(), ApiError>),
    Pods(Result<Vec<Pod>, ApiError>),
    Nodes(Result<Vec<Node>, ApiError>),
    Flaps(Result<Vec<Flap>, ApiError>),
    Controls(Result<Arc<Controls>, ApiError>),
    Template(Result<Box<PodTemplate>, ApiError>),
    Ledger(Result<StoredLedger, ApiError>),
    LedgerWritten(Result<Revision, ApiError>),
    Storage(Result<StorageReply, ApiError>),
    Groups(Result<GroupList, CloudError>),
    Group(Result<GroupReading, CloudError>),
    Details(Result<Box<GroupDetails>, CloudError>),
    Resized(Result<(), CloudError>),
    Pools(Result<Vec<PoolListing>, CloudError>),
    Launched(Result<Launched, CloudError>),
    Messages(Result<Vec<Message>, CloudError>),
    Acknowledged(Result<(), CloudError>),
    Step(Result<StepReport, CloudError>),
}

impl Request {
    /// Whether it may change anything. Only the leader may start such a request.
    pub fn is_write(&self) -> bool {
        use {CloudRequest as Cloud, ClusterRequest as Api};
        match self {
            Self::Cluster(Api::ListPods(..) | Api::ListNodes | Api::ListFlaps | Api::ReadLedger) => false,
            Self::Cluster(Api::ReadControls | Api::ReadTemplate(..) | Api::DryRunEviction(_)) => false,
            Self::Cluster(Api::Storage(StorageRequest::Survey | StorageRequest::Rights { .. })) => false,
            Self::Cloud(Cloud::ListGroups | Cloud::ListPools | Cloud::ReadGroup(_) | Cloud::DescribeGroup { .. }) => {
                false
            }
            Self::Cloud(Cloud::Remove { step, .. }) => step.is_write(),
            // A message that is received is hidden from whoever leads.
            Self::Cloud(Cloud::ReceiveMessages | Cloud::Acknowledge(_)) => true,
            Self::Cluster(_) | Self::Cloud(Cloud::Resize { .. } | Cloud::Launch { .. }) => true,
        }
    }
}

impl From<ClusterRequest> for Request {
    fn from(request: ClusterRequest) -> Self {
        Self::Cluster(request)
    }
}

impl From<CloudRequest> for Request {
    fn from(request: CloudRequest) -> Self {
        Self::Cloud(request)
    }
}

/// Takes the expected variant out of a reply. Any other is a failure that proves nothing.
macro_rules! unpack {
    ($($name:ident: $variant:ident -> Result<$value:ty, $error:ident::$vague:ident>;)*) => {
        impl Reply {$(
            #[doc = concat!("Its result, if it is [`Reply::", stringify!($variant), "`].")]
            pub fn $name(self) -> Result<$value, $error> {
                match self {
                    Self::$variant(result) => result,
                    _ => Err($error::$vague("the reply was of the wrong kind".into())),
                }
            }
        )*}
    };
}

unpack! {
    node: Node -> Result<NodeUpdate, ApiError::Failed>;
    done: Done -> Result<(), ApiError::Failed>;
    pods: Pods -> Result<Vec<Pod>, ApiError::Failed>;
    nodes: Nodes -> Result<Vec<Node>, ApiError::Failed>;
    flaps: Flaps -> Result<Vec<Flap>, ApiError::Failed>;
    controls: Controls -> Result<Arc<Controls>, ApiError::Failed>;
    template: Template -> Result<Box<PodTemplate>, ApiError::Failed>;
    ledger: Ledger -> Result<StoredLedger, ApiError::Failed>;
    ledger_written: LedgerWritten -> Result<Revision, ApiError::Failed>;
    storage: Storage -> Result<StorageReply, ApiError::Failed>;
    groups: Groups -> Result<GroupList, CloudError::Unknown>;
    group: Group -> Result<GroupReading, CloudError::Unknown>;
    details: Details -> Result<Box<GroupDetails>, CloudError::Unknown>;
    resized: Resized -> Result<(), CloudError::Unknown>;
    pools: Pools -> Result<Vec<PoolListing>, CloudError::Unknown>;
    launched: Launched -> Result<Launched, CloudError::Unknown>;
    messages: Messages -> Result<Vec<Message>, CloudError::Unknown>;
    step: Step -> Result<StepReport, CloudError::Unknown>;
}
