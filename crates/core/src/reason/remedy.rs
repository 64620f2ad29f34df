//! What a person can do about each reason.

use std::fmt::Display;

use super::{Blocker, BudgetHold, Cause, Exempt, Finding, Keep, Skip, StorageHold, Stuck, Wait};
use crate::fit::Misfit;
use crate::model::{ObjectKey, Unmodelled, marks};

const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
const DOCTOR: &str = "run `ebbtide doctor`";
const GUARD: &str = "give its claim's selector a default for what some devices lack, as in `.?name.orValue(0)`";

/// A reason as people and programs are shown it.
pub trait Explained: Display {
    /// Its id in JSON output, such as `blocked.budget`. It does not change between releases.
    fn code(&self) -> String;

    /// What would change the outcome, unless only waiting does.
    fn remedy(&self) -> Option<String>;
}

fn name<'a, T>(reason: &'a T) -> &'static str
where
    &'static str: From<&'a T>,
{
    reason.into()
}

impl Explained for Keep {
    fn code(&self) -> String {
        let detail = match self {
            Self::Blocked(_, blocker) => name(blocker),
            Self::Storage(hold) => name(hold),
            Self::Budget(_, hold) => name(hold),
            Self::Pool(hold) => name(hold),
            Self::Exempt(why) => name(why),
            _ => return name(self).into(),
        };
        format!("{}.{detail}", name(self))
    }

    fn remedy(&self) -> Option<String> {
        let advice = match self {
            Self::Blocked(pod, blocker) => return Some(unblock(pod, blocker)),
            Self::Storage(hold) => for_storage(hold)?,
            Self::Pool(hold) => return Some(hold.remedy()),
            Self::Exempt(why) => return for_exempt(why),
            Self::Annotated => return Some(format!("remove the annotation {}", marks::SCALE_DOWN_DISABLED)),
            Self::Budget(name, BudgetHold::Forbidden) => {
                return Some(format!("raise the limit of budget {name}, in --config or in its NodePool"));
            }
            Self::NotOurs => "select its group with --nodes or --node-group-auto-discovery, and check its provider id",
            Self::ClusterUnhealthy => "mend the nodes that are not ready, or raise --max-total-unready-percentage",
            Self::Paused => "run `ebbtide resume`",
            Self::Cancelled(_)
            | Self::RecentlyRestored
            | Self::EvictedInVain(..)
            | Self::Waiting { .. }
            | Self::Cooldown => "wait, or run `ebbtide remove` on it",
            Self::DeletesFail(_) => "mend what the error names; drains go on once a delete works, or after a pause",
            Self::Gathers(_) => "add a group of smaller nodes, or set --consolidate-ignore-preferences",
            Self::ShrinkingOff => "set --scale-down-enabled=true, or run `ebbtide remove` on it",
            Self::UnreadyShrinkingOff => "set --scale-down-unready-enabled=true, or run `ebbtide remove` on it",
            Self::IdentityInDoubt => {
                "compare its provider id with its group's machines, and look for a second Node with it"
            }
            Self::ForeignRemoval => "let the other autoscaler finish; if there is none, run `ebbtide doctor`",
            Self::Unreadable(_) => "mend or delete that object; the log says what is wrong with it",
            Self::WatchBehind(_) => "mend what the log says keeps the API server from serving that kind",
            Self::GroupUnreadable | Self::LedgerUnread => DOCTOR,
            Self::GroupUnsettled => "run `ebbtide status`, and settle the group's stuck removal or its size",
            Self::GroupHalted => "find out why, then run `ebbtide resume --group` with its name",
            Self::WrittenOff => "destroy it in the cloud, if it still exists",
            Self::GroupMinimum => "lower the group's minimum, or run `ebbtide remove --replace` on it",
            Self::RestOfGroup => "run `ebbtide explain node` on the group's other nodes",
            Self::ClusterMinimum => "lower the minimum in --cores-total or --memory-total",
            Self::Utilized(_) => "lower its pods' requests, or raise --scale-down-utilization-threshold",
            Self::NoRoom(_) => "make room for that pod, or run `ebbtide remove --replace` on the node",
            Self::Reserved(source) => {
                return Some(format!("keep less room for {source}, or run `ebbtide remove` on it"));
            }
            Self::MoveFailed(_) | Self::MovesRest => "wait, and check that the scheduler prefers the emptiest nodes",
            Self::Parallelism => "wait, or raise --max-scale-down-parallelism and --max-drain-parallelism",
            Self::Starting
            | Self::NotJudgedYet
            | Self::GroupBusy(_)
            | Self::Rollout(_)
            | Self::Provider(_)
            | Self::Promised(_)
            | Self::Budget(..)
            | Self::Replaced
            | Self::Newcomer
            | Self::Reaping => return None,
        };
        Some(advice.into())
    }
}

fn unblock(pod: &ObjectKey, blocker: &Blocker) -> String {
    let allow = format!("annotate pod {pod} {SAFE_TO_EVICT}=true");
    match blocker {
        Blocker::Protected | Blocker::RunsToCompletion => {
            format!("let the pod finish, or remove its annotation {SAFE_TO_EVICT}")
        }
        Blocker::DoNotDisrupt => format!("let the pod finish, or remove its annotation {}", marks::DO_NOT_DISRUPT),
        Blocker::Gang(_) => format!("let the group finish, or {allow}"),
        Blocker::NoController => format!("let the pod finish, or {allow} if it may be lost"),
        Blocker::CustomController => format!("{allow}, or set --skip-nodes-with-custom-controller-pods=false"),
        Blocker::MissingController => format!("restore the controller, or delete pod {pod}"),
        Blocker::TooFewReplicas => "add replicas, or lower --min-replica-count".into(),
        Blocker::SystemPod => "give the pod a disruption budget, or set --skip-nodes-with-system-pods=false".into(),
        Blocker::LocalStorage => format!("if its data may be lost, {allow}"),
        Blocker::Budget(budget) => format!("add ready replicas, loosen the disruption budget {budget}, or use --surge"),
        Blocker::UnreadableBudget(budget) => format!("mend or delete the disruption budget {budget}"),
        Blocker::SeveralBudgets => format!("change the selectors so that one disruption budget covers pod {pod}"),
        Blocker::LastRetry => {
            format!("let it finish, give the Job a podFailurePolicy that ignores DisruptionTarget, or {allow}")
        }
        Blocker::EarlierReplicaUnready(earlier) => format!("find out why pod {earlier} is not Ready"),
        Blocker::ToleratesDrain => format!("tolerate only the taints that the pod needs, or {allow} for one try"),
        Blocker::Unsettled => format!("let the rollout finish, or annotate the Deployment {}=false", marks::SURGE),
        Blocker::Surged => format!("wait; if that lasts, let Ebbtide patch pods in namespace {}", pod.namespace),
        Blocker::TiedToNode => format!("move pod {pod} and its data yourself"),
        Blocker::HiddenJob | Blocker::Unmodelled(Unmodelled::HiddenObjects) => DOCTOR.into(),
        Blocker::Unmodelled(Unmodelled::FailingSelector) => GUARD.into(),
        Blocker::Unmodelled(_) => format!("move pod {pod} yourself"),
    }
}

fn for_storage(hold: &StorageHold) -> Option<&'static str> {
    Some(match hold {
        StorageHold::Unreadable | StorageHold::ReadOnly(_) => DOCTOR,
        StorageHold::Undecoded(_) => "mend or delete that object; the log says what is wrong with it",
        StorageHold::LastCopy(_) => "give the volume a healthy replica on another node, or delete the volume",
        StorageHold::LastImage(_) => {
            "let Ebbtide read backing images, and give this one a ready copy on another node or delete it"
        }
        StorageHold::Pinned(_) => "let the volume's replicas move, or delete the volume",
        StorageHold::NowhereToRebuild(_) => "add storage on another node, or lower the volume's number of replicas",
        StorageHold::Offline(_) => "bring the storage layer's manager back up on the node",
        StorageHold::Attached(_) => "detach the volume",
        StorageHold::Behind | StorageHold::CopyRemains(_) | StorageHold::Claimed | StorageHold::Turn(_) => return None,
    })
}

fn for_exempt(why: &Exempt) -> Option<String> {
    let advice = match why {
        Exempt::Disabled(label) => return Some(format!("remove the label {label}")),
        Exempt::OthersUnready(node) => return Some(format!("mend or remove node {node}")),
        Exempt::Unreapable => return Some(format!("wait, or remove the annotation {}", marks::UNREAPABLE)),
        Exempt::HeldBy(_, Blocker::LocalStorage) => "if its data may be lost, set --reap-evict-local-storage",
        Exempt::HeldBy(workload, Blocker::DoNotDisrupt) => {
            return Some(format!("move {workload} yourself, or take {} off its pods", marks::DO_NOT_DISRUPT));
        }
        Exempt::HeldBy(workload, _) => {
            return Some(format!("move {workload} yourself, or annotate its pods {SAFE_TO_EVICT}=true"));
        }
        Exempt::ControlPlane | Exempt::Irreplaceable => "replace it by other means",
        Exempt::OtherRegion(_) => "check --region",
        Exempt::PodIsReady(_) => "make sure that the machine is dead, or set --soft-reap=false",
        Exempt::NoSuccessor => "make room for Ebbtide's pod on another node",
        Exempt::NotProvenGone => "look the machine up in the cloud, and delete the Node if it is gone",
        Exempt::MayHaveJoined => DOCTOR,
        Exempt::NoLedger => "let Ebbtide write its status ConfigMap",
        Exempt::Braked(_) => "look for a common cause; reaping goes on when the nodes recover",
        Exempt::GroupFailing => "find out why the group's launches fail",
        Exempt::RollStopped(_) => "mend or revert the change; to try it again, run `ebbtide pause` and `resume` on it",
        Exempt::NoRoomToReplace => "raise the group's maximum, the pool's limits or the cluster's",
        Exempt::AwaitsCanary => return None,
        Exempt::KillLimit => "wait, or raise --max-kill-nodes",
        Exempt::OwnNodeIsLast | Exempt::GroupUnstable | Exempt::Sibling(_) | Exempt::Throttled(_) => return None,
    };
    Some(advice.into())
}

impl Explained for Skip {
    fn code(&self) -> String {
        match self {
            Self::Misfit(misfit) => format!("{}.{}", name(self), name(misfit)),
            _ => name(self).into(),
        }
    }

    fn remedy(&self) -> Option<String> {
        let advice = match self {
            Self::Unreadable => DOCTOR,
            Self::Paused => "run `ebbtide resume`",
            Self::Unhealthy => "mend or remove its nodes that are not ready",
            Self::BackedOff => "run `ebbtide status` for the cloud's error",
            Self::PoolStopped => "mend its NodePool or node class; the log names the field",
            Self::PoolLimit(_) => "raise the limits of its NodePool",
            Self::MinValues(_) => "let the pod run on more kinds of node, or lower minValues in the NodePool",
            Self::AtMaximum => "raise the group's maximum",
            Self::NoTemplate => "describe its nodes to the provider, or give the group one node",
            Self::NodeLimit => "raise --max-nodes-total",
            Self::CpuLimit => "raise the maximum in --cores-total",
            Self::MemoryLimit => "raise the maximum in --memory-total",
            Self::DidNotHelp => "its events give the scheduler's reason; once that is mended, delete the pending pods",
            Self::Misfit(Misfit::Resource(name)) => {
                return Some(format!("request less {name}, or add a group with more"));
            }
            Self::Misfit(Misfit::Taint(key)) => return Some(format!("tolerate {key}, if the pod belongs there")),
            Self::Misfit(Misfit::NodeAffinity(key) | Misfit::NoTopologyLabel(key)) => {
                return Some(format!("check the label {key} on the pod and in the group's template"));
            }
            Self::Misfit(Misfit::ClaimNotReady(claim) | Misfit::NoVolume(claim)) => {
                return Some(format!("check claim {claim} and its storage class"));
            }
            Self::Misfit(Misfit::NoDevice(_)) => {
                "add a group with such devices, or declare a group's `devices` in --config"
            }
            Self::Misfit(Misfit::NoDeviceClass(_)) => "install the class's driver, or mend the name in the claim",
            Self::Quota(quota, _) => return Some(format!("raise the limits of CapacityQuota {quota}")),
            Self::WatchBehind(kind) => return Keep::WatchBehind(*kind).remedy(),
            Self::Unsettled | Self::Busy | Self::AwaitsTrial | Self::Misfit(_) => return None,
        };
        Some(advice.into())
    }
}

impl Explained for Wait {
    fn code(&self) -> String {
        name(self).into()
    }

    fn remedy(&self) -> Option<String> {
        let advice = match self {
            Self::Held => "look at its scheduling gates and events",
            Self::Unjudged => "if that lasts, check that its scheduler runs",
            Self::Expendable => "raise its priority, or lower --expendable-pods-priority-cutoff",
            Self::TooYoung(_) => "wait, or lower --new-pod-scale-up-delay and its annotation pod-scale-up-delay",
            Self::Unmodelled(Unmodelled::HiddenObjects) => DOCTOR,
            Self::Unmodelled(Unmodelled::FailingSelector) => GUARD,
            Self::Batch(_) => "run `ebbtide status` to see how that stands",
            Self::Unmodelled(_) => "add a node for it yourself",
            Self::ClusterUnhealthy => return Keep::ClusterUnhealthy.remedy(),
            Self::HasRoom(_) => "if that lasts, its events give the scheduler's reason",
            Self::Nominated(_)
            | Self::Immovable
            | Self::Arriving(_)
            | Self::WouldGrow(_)
            | Self::NoGroup
            | Self::Unplanned => return None,
        };
        Some(advice.into())
    }
}

impl Explained for Stuck {
    fn code(&self) -> String {
        name(self).into()
    }

    fn remedy(&self) -> Option<String> {
        let advice = "once you have looked the machine up in the cloud, run `ebbtide resolve` with --gone or --alive";
        self.awaits_a_verdict().then(|| advice.into())
    }
}

impl Explained for Finding {
    fn code(&self) -> String {
        name(self).into()
    }

    fn remedy(&self) -> Option<String> {
        None
    }
}

impl Explained for Cause {
    fn code(&self) -> String {
        self.name().into()
    }

    fn remedy(&self) -> Option<String> {
        None
    }
}
