//! One line of a timeline: a change or a fault, and when it strikes.

use std::fmt;

use ebbtide_core::model::{Kind, Span, Text, marks};
use ebbtide_core::protocol::{self, CloudRequest, ClusterRequest, Request, StorageRequest};
use serde::{Deserialize, Serialize};

use super::values::{Cpu, Name, Time, words};

words! {
    /// What a step does. `docs/simulate.md` describes each.
    #[derive(Default)]
    Action {
        #[default]
        Scale = "scale",
        Bind = "bind",
        SickenPod = "sicken-pod",

        Crash = "crash",
        Stall = "stall",
        SecondLeader = "second-leader",
        ClockAhead = "clock-ahead",
        ClockBehind = "clock-behind",
        LoseLedger = "lose-ledger",
        RefuseLedger = "refuse-ledger",

        Refuse = "refuse",
        Busy = "busy",
        LoseRequest = "lose-request",
        LoseReply = "lose-reply",
        Delay = "delay",
        DelayPastWindow = "delay-past-window",
        Repeat = "repeat",
        Swallow = "swallow",

        LagWatch = "lag-watch",
        BreakWatch = "break-watch",
        SilenceWatch = "silence-watch",
        StaleReads = "stale-reads",
        PartialReads = "partial-reads",

        StockOut = "stock-out",
        FailLaunches = "fail-launches",
        LaunchDuds = "launch-duds",
        HideIds = "hide-ids",
        HoldDeletes = "hold-deletes",
        PauseController = "pause-controller",
        HangPods = "hang-pods",
        RevertTaints = "revert-taints",
        Resize = "resize",

        Terminate = "terminate",
        Preempt = "preempt",
        Detach = "detach",
        NotReady = "not-ready",
        Reregister = "reregister",
        GarblePod = "garble-pod",
        Cordon = "cordon",
        Taint = "taint",
        Protect = "protect",
        RivalTaint = "rival-taint",
        StripMarks = "strip-marks",
        EraseRecord = "erase-record",
        ForgeRecord = "forge-record",
        StaleMark = "stale-mark",

        Silence = "silence",
        Degrade = "degrade",
        Flap = "flap",
        Deadlock = "deadlock",
        DeclareFaulty = "declare-faulty",
        Label = "label",
        Partition = "partition",
        Reclaim = "reclaim",
        LaunchSick = "launch-sick",

        LabelEach = "label-each",
        Redefine = "redefine",

        NewImage = "new-image",
        BadImage = "bad-image",
        OldImage = "old-image",
        Warn = "warn",
        WarnFalsely = "warn-falsely",
        Advise = "advise",
        Maintain = "maintain",
        PauseRollout = "pause-rollout",

        Pause = "pause",
        Remove = "remove",
        Replace = "replace",
        Cancel = "cancel",
        Resolve = "resolve",
    }
}

impl Action {
    /// What can become of one call.
    pub const ON_CALLS: [Self; 8] = {
        use Action::*;
        [Refuse, Busy, LoseRequest, LoseReply, Delay, DelayPastWindow, Repeat, Swallow]
    };
    /// What can ail a group for a while.
    pub const ON_GROUPS: [Self; 9] = {
        use Action::*;
        [StaleReads, PartialReads, StockOut, FailLaunches, LaunchDuds, HideIds, HoldDeletes, PauseController, HangPods]
    };
    /// What can befall one node.
    pub const ON_NODES: [Self; 14] = {
        use Action::*;
        [
            Terminate,
            Preempt,
            Detach,
            NotReady,
            Reregister,
            GarblePod,
            Cordon,
            Taint,
            Protect,
            RivalTaint,
            StripMarks,
            EraseRecord,
            ForgeRecord,
            StaleMark,
        ]
    };
    /// What can befall the autoscaler and its view.
    pub const ON_REPLICAS: [Self; 8] = {
        use Action::*;
        [Crash, Stall, SecondLeader, ClockAhead, ClockBehind, LoseLedger, LagWatch, BreakWatch]
    };

    /// What keeps the leader from seeing, for a while.
    pub const BLIND_SPELLS: [Self; 2] = [Self::RefuseLedger, Self::SilenceWatch];

    /// What makes one node worth reaping, or spares it.
    pub const AILMENTS: [Self; 6] = {
        use Action::*;
        [Silence, Degrade, Flap, Deadlock, DeclareFaulty, Label]
    };

    /// What makes a group's next node unlike one that it has.
    pub const OF_TEMPLATES: [Self; 2] = [Self::LabelEach, Self::Redefine];

    /// What makes a group's machines drift, or no longer.
    pub const OF_IMAGES: [Self; 3] = [Self::NewImage, Self::BadImage, Self::OldImage];

    /// What the cloud can say of machines.
    pub const WARNINGS: [Self; 4] = [Self::Warn, Self::WarnFalsely, Self::Advise, Self::Maintain];

    /// What a person can ask for.
    pub const OF_PEOPLE: [Self; 4] = [Self::Pause, Self::Remove, Self::Replace, Self::Cancel];

    /// The faults that only runs which reap draw from.
    pub fn of_reaping() -> impl Iterator<Item = Self> {
        Self::AILMENTS.into_iter().chain([Self::Partition, Self::Reclaim, Self::LaunchSick])
    }

    /// The faults that every random run draws from.
    pub fn faults() -> impl Iterator<Item = Self> {
        let others = [Self::Bind, Self::SickenPod, Self::Resize];
        Self::ON_REPLICAS.into_iter().chain(Self::ON_CALLS).chain(Self::ON_GROUPS).chain(Self::ON_NODES).chain(others)
    }

    /// The keys that it needs, and those that it may have besides.
    pub fn keys(self) -> (&'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Scale => (&["workload", "to"], &[]),
            Self::Bind => (&["workload"], &["node"]),
            Self::SickenPod => (&["workload"], &["for"]),
            Self::Resize => (&["group", "to"], &[]),
            Self::Crash => (&[], &["for"]),
            Self::LoseLedger => (&[], &[]),
            Self::Stall | Self::SecondLeader | Self::RefuseLedger => (&["for"], &[]),
            Self::ClockAhead | Self::ClockBehind => (&["by"], &[]),
            Self::LagWatch => (&["by", "for"], &["watch"]),
            Self::BreakWatch | Self::SilenceWatch => (&["for"], &["watch"]),
            Self::Pause | Self::Resolve => (&["for"], &["group"]),
            Self::Remove | Self::Replace | Self::Cancel => (&["for"], &["node"]),
            Self::Flap => (&[], &["node", "times"]),
            Self::Label => (&["label"], &["node"]),
            Self::LabelEach => (&["label"], &["group"]),
            Self::Redefine => (&["group", "cpu"], &[]),
            Self::NewImage | Self::BadImage | Self::OldImage => (&["group"], &[]),
            Self::PauseRollout => (&["workload", "for"], &[]),
            _ if Self::WARNINGS.contains(&self) => (&[], &["node", "group", "zone", "nodes"]),
            Self::Partition => (&[], &["group", "zone", "nodes", "for"]),
            Self::Reclaim => (&[], &["group", "zone", "nodes"]),
            Self::LaunchSick | Self::RevertTaints => (&[], &["group", "for", "times"]),
            Self::NotReady | Self::GarblePod => (&[], &["node", "for"]),
            _ if Self::AILMENTS.contains(&self) => (&[], &["node", "for"]),
            _ if Self::ON_CALLS.contains(&self) => (&["call"], &["group", "for", "times"]),
            _ if Self::ON_GROUPS.contains(&self) => (&[], &["group", "for", "times"]),
            _ => (&[], &["node"]),
        }
    }
}

words! {
    /// A class of the engine's requests.
    Call {
        Any = "any",
        Write = "write",
        Api = "api",
        Cloud = "cloud",
        UpdateNode = "update-node",
        /// The Node edit that begins a removal.
        Fence = "fence",
        DeleteNode = "delete-node",
        ListPods = "list-pods",
        ListNodes = "list-nodes",
        ListFlaps = "list-flaps",
        Evict = "evict",
        /// Either patch of a pod.
        Surge = "surge",
        ReadQueue = "read-queue",
        ReadControls = "read-controls",
        DryRunEviction = "dry-run-eviction",
        WriteStatus = "write-status",
        ReadTemplate = "read-template",
        ReadLedger = "read-ledger",
        WriteLedger = "write-ledger",
        ReadStorage = "read-storage",
        WriteStorage = "write-storage",
        ListGroups = "list-groups",
        ReadGroup = "read-group",
        DescribeGroup = "describe-group",
        Resize = "resize",
        Prepare = "prepare",
        Commit = "commit",
        Observe = "observe",
        Finish = "finish",
        Undo = "undo",
    }
}

impl Call {
    /// The narrowest class of a request.
    pub fn of(request: &Request) -> Self {
        match request {
            Request::Cluster(request) => match request {
                ClusterRequest::UpdateNode { edit, .. } => {
                    let fences = edit.add_taints.iter().any(|taint| taint.key == marks::LEAVING_TAINT);
                    if fences { Self::Fence } else { Self::UpdateNode }
                }
                ClusterRequest::DeleteNode(_) => Self::DeleteNode,
                ClusterRequest::ListPods(..) => Self::ListPods,
                ClusterRequest::ListNodes => Self::ListNodes,
                ClusterRequest::ListFlaps => Self::ListFlaps,
                ClusterRequest::Evict { .. } => Self::Evict,
                ClusterRequest::DryRunEviction(_) => Self::DryRunEviction,
                ClusterRequest::Storage(StorageRequest::Rights { .. } | StorageRequest::Survey) => Self::ReadStorage,
                ClusterRequest::Storage(_) => Self::WriteStorage,
                ClusterRequest::Reparent { .. } | ClusterRequest::RestoreParent(..) => Self::Surge,
                ClusterRequest::ReadControls => Self::ReadControls,
                ClusterRequest::WriteStatus(_) => Self::WriteStatus,
                ClusterRequest::ReadTemplate(..) => Self::ReadTemplate,
                ClusterRequest::ReadLedger => Self::ReadLedger,
                ClusterRequest::WriteLedger { .. } => Self::WriteLedger,
            },
            Request::Cloud(request) => match request {
                CloudRequest::ListGroups | CloudRequest::ListPools => Self::ListGroups,
                CloudRequest::ReceiveMessages | CloudRequest::Acknowledge(_) => Self::ReadQueue,
                CloudRequest::ReadGroup(_) => Self::ReadGroup,
                CloudRequest::DescribeGroup { .. } => Self::DescribeGroup,
                CloudRequest::Resize { .. } | CloudRequest::Launch { .. } => Self::Resize,
                CloudRequest::Remove { step, .. } => match step {
                    protocol::Step::Prepare => Self::Prepare,
                    protocol::Step::Commit | protocol::Step::Destroy => Self::Commit,
                    protocol::Step::Observe | protocol::Step::Inquire => Self::Observe,
                    protocol::Step::Finish => Self::Finish,
                    protocol::Step::Undo => Self::Undo,
                },
            },
        }
    }

    pub fn covers(self, request: &Request) -> bool {
        match self {
            Self::Any => true,
            Self::Write => request.is_write() && Self::of(request) != Self::ReadQueue,
            Self::Api => matches!(request, Request::Cluster(_)),
            Self::Cloud => matches!(request, Request::Cloud(_)),
            Self::UpdateNode => matches!(Self::of(request), Self::UpdateNode | Self::Fence),
            exact => exact == Self::of(request),
        }
    }
}

words! {
    /// A watch that can be disturbed on its own.
    Watch { Nodes = "nodes", Pods = "pods", Budgets = "budgets", Attachments = "attachments", Requests = "requests" }
}

impl Watch {
    pub fn kind(self) -> Kind {
        match self {
            Self::Nodes => Kind::Node,
            Self::Pods => Kind::Pod,
            Self::Budgets => Kind::PodDisruptionBudget,
            Self::Attachments => Kind::VolumeAttachment,
            Self::Requests => Kind::ProvisioningRequest,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(default)]
    pub at: Time,
    /// From `at` on, it waits for the engine to make such a call, and strikes before that leaves.
    pub before: Option<Call>,
    /// Likewise, but it strikes once the call has landed.
    pub after: Option<Call>,
    /// How many such calls it lets pass first.
    #[serde(default)]
    pub skip: u32,
    #[serde(rename = "do")]
    pub action: Action,
    #[serde(rename = "for")]
    pub lasting: Option<Time>,
    pub times: Option<u32>,
    pub by: Option<Time>,
    pub to: Option<u32>,
    pub cpu: Option<Cpu>,
    pub call: Option<Call>,
    pub watch: Option<Watch>,
    pub group: Option<Name>,
    pub zone: Option<Name>,
    pub node: Option<Name>,
    pub nodes: Option<u32>,
    pub label: Option<Text>,
    pub workload: Option<Name>,
    /// Words for the timeline.
    pub note: Option<String>,
}

impl Step {
    pub fn waits_for_call(&self) -> bool {
        self.before.or(self.after).is_some()
    }

    /// The keys that say what the action applies to, with their values, in the order that reads best.
    pub fn arguments(&self) -> impl Iterator<Item = (&'static str, String)> {
        let name = |name: &Option<Name>| name.as_ref().map(Name::to_string);
        let span = |time: Option<Time>| time.map(|time| Span(time.0).to_string());
        [
            ("call", self.call.map(|call| call.word().to_owned())),
            ("watch", self.watch.map(|watch| watch.word().to_owned())),
            ("workload", name(&self.workload)),
            ("group", name(&self.group)),
            ("zone", name(&self.zone)),
            ("label", self.label.as_ref().map(Text::to_string)),
            ("node", name(&self.node)),
            ("nodes", self.nodes.map(|nodes| nodes.to_string())),
            ("to", self.to.map(|to| to.to_string())),
            ("cpu", self.cpu.map(|cpu| format!("{}m", cpu.0))),
            ("by", span(self.by)),
            ("for", span(self.lasting)),
            ("times", self.times.map(|times| times.to_string())),
        ]
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
    }
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(note) = &self.note {
            write!(f, "{note}: ")?;
        }
        f.write_str(self.action.word())?;
        for (key, value) in self.arguments() {
            match key {
                "call" | "watch" | "workload" | "label" => write!(f, " {value}")?,
                "times" => write!(f, " x{value}")?,
                _ => write!(f, " {key} {value}")?,
            }
        }
        Ok(())
    }
}
