//! Each notice in words.

use std::fmt;

use super::Notice;
use crate::model::{Halt, Pause, SizeChange, Span, marks};

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Growing { change: SizeChange { group, from, to, .. }, cause } => {
                write!(f, "growing group {group} from {from} to {to} {cause}")
            }
            Self::Grew(SizeChange { group, to, .. }) => write!(f, "group {group} now has size {to}"),
            Self::GrowthFailed { group, code, message, pause, .. } => {
                write!(f, "group {group} failed to deliver and rests for {}: {code}: {message}", Span(*pause))
            }
            Self::MoreMachinesFailed { group, code, machines } => {
                write!(f, "group {group} failed to deliver {machines} more while it rested: {code}")
            }
            Self::OrderDropped { group, why } => write!(f, "an increase of group {group} was not sent, since {why}"),
            Self::RollBegan { roll, nodes, why } => write!(f, "{nodes} of the nodes of {roll} have drifted: {why}"),
            Self::CanaryPassed(roll) => write!(f, "the first new node of {roll} works, so the others follow"),
            Self::RollStopped { roll, why } => {
                write!(f, "the roll of {roll} has stopped, and the old nodes stay: {why}")
            }
            Self::RollEnded { roll, replaced } => {
                write!(f, "{roll} has no drifted node left, after replacing {replaced}")
            }
            Self::Interrupted { node, kind } => write!(f, "the machine of node {} {kind}", node.name),
            Self::QueueUnreadable(error) => {
                write!(f, "--interruption-queue cannot be read, so no warning is heard: {error}")
            }
            Self::SurgeBegan(pod) => write!(f, "starting a successor for pod {} before it is evicted", pod.key),
            Self::SurgeUndone(pod) => write!(f, "gave pod {} back to its ReplicaSet", pod.key),
            Self::SurgeStuck { pod, error } => {
                write!(f, "pod {} cannot be given back to its ReplicaSet: {error}", pod.key)
            }
            Self::SurgeOff(Some(namespace)) => {
                write!(f, "--surge is off in namespace {namespace}: allow `patch` on its pods")
            }
            Self::SurgeOff(None) => write!(f, "--surge is off: allow `list` and `watch` on deployments"),
            Self::Provisioned(source) => write!(f, "every pod of {source} has room on usable nodes"),
            Self::ReservationShort { source, why } => write!(f, "too little room for {source}: {why}"),
            Self::BatchGivenBack { source, machines, why } => {
                write!(f, "giving back the machines for {source}, {machines} in all: {why}")
            }
            Self::StatusUnwritable { kind, error } => write!(f, "cannot write the status of a {kind:?}: {error}"),
            Self::SlowPlan => write!(f, "a plan took longer than --scan-interval; give Ebbtide more CPU"),
            Self::LaunchesRetried { group, machines } => {
                write!(f, "waiting again for {machines} of the machines that group {group} still asks for")
            }
            Self::NodeLimitReached(limit) => {
                write!(f, "pods wait, and the cluster has the {limit} nodes that --max-nodes-total allows")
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
            Self::RemovalsHalted { group, halt: Halt { meant, taken, .. } } => write!(
                f,
                "the removal of machine {meant} seems to have hit machine {taken}, so group {group} no longer shrinks; \
                 find the cause, then run `ebbtide resume --group {group}`"
            ),
            Self::RemovalsResumed(group) => write!(f, "group {group} may shrink again"),
            Self::DrainsStopped { group, error } => {
                write!(f, "no node of group {group} is drained for now, since its deletes fail: {error}")
            }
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
            Self::CandidateTaintLifted(node) => {
                write!(f, "lifted the taint {} that a predecessor left on node {}", marks::CANDIDATE_TAINT, node.name)
            }
            Self::LeftoverLifted { node, taint } => {
                write!(f, "lifted the taint {taint} from node {}: the cloud accepted no delete of it", node.name)
            }
            Self::LeftoverKept { node, taint, why } => {
                write!(f, "node {} keeps the taint {taint}: {why}; look the machine up in the cloud", node.name)
            }
            Self::RepairWaits { group, rollout } => write!(f, "the repair of group {group} waits for {rollout}"),
            Self::UnregisteredAtMinimum { group, machine } => write!(
                f,
                "machine {machine} never joined, and stays because group {group} is at its minimum; \
                 --force-delete-unregistered-nodes would replace it"
            ),
            Self::UnregisteredInDoubt { group, machine } => write!(
                f,
                "machine {machine} of group {group} seems never to have joined, and stays because a Node with a \
                 missing or nearly matching provider id may be that machine"
            ),
            Self::KeptForStorage { leaver, hold } => write!(f, "{leaver} stays although {}: {hold}", leaver.cause),
            Self::StorageUnreadable { denied, blocks } => {
                match denied {
                    Some(what) => write!(f, "the storage layer cannot be read, since {what}")?,
                    None => write!(f, "the storage layer that --longhorn=true requires is not installed")?,
                }
                f.write_str(match blocks {
                    true => "; no node is removed until that changes",
                    false => {
                        "; until that changes, dead nodes and machines with no Node stay, and only its own disruption \
                         budgets protect the data on live nodes"
                    }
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
            Self::WouldRemove(leaver) => write!(f, "would remove {leaver}: {}", leaver.cause),
            Self::WouldResize { change: SizeChange { group, from, to, .. }, cause } => match cause {
                Some(cause) => write!(f, "would grow group {group} from {from} to {to} {cause}"),
                None => {
                    write!(f, "would lower group {group} from {from} to {to}, giving back capacity that never came")
                }
            },
            Self::WouldMove(swap) => write!(f, "would {swap}, which {}", swap.bill),
            Self::MoveBegan(swap) => write!(f, "beginning a move to {swap}, which {}", swap.bill),
            Self::MoveEnded(swap) => write!(f, "made the move to {swap}, which {}", swap.bill),
            Self::MoveCalledOff { swap, why } => write!(f, "called off the move to {swap}: {why}"),
            Self::MoveStranded { pod, pause } => write!(
                f,
                "pod {} found no room just after a move, so its workload is not moved for {}",
                pod.key,
                Span(*pause)
            ),
            Self::MovesRest => write!(
                f,
                "moves have too often failed to save what they promised, and rest until the demand changes or a day \
                 has passed"
            ),
            Self::GroupUnpriced { group, why } => {
                write!(f, "group {group} is left out of moves, since {why}; price it in --price-file, or on the group")
            }
            Self::SavingNeedsPrices => write!(
                f,
                "no move is made, since --consolidate-min-saving is an amount and no group has a price; give \
                 --price-file, or a percentage"
            ),
            Self::Compared(finding) => finding.fmt(f),
            Self::Paused { group, pause } => match pause {
                Some(Pause::Everything) => write!(f, "group {group} is paused: it neither grows nor shrinks"),
                Some(Pause::Removals) => write!(f, "the removals of group {group} are paused"),
                None => write!(f, "group {group} is no longer paused"),
            },
            Self::Resolved { leaver, is_gone } => {
                write!(
                    f,
                    "a person has found that the machine of {leaver} {}",
                    if *is_gone { "is gone" } else { "lives" }
                )
            }
            Self::BadInstruction { key, error } => {
                write!(
                    f,
                    "the key {key} of the control ConfigMap cannot be read, and if it is a pause it stops every removal: {error}"
                )
            }
            Self::NoReplacementFirst { leaver, why } => {
                write!(f, "{leaver} is replaced only after its drain, since its group cannot grow: {why}")
            }
            Self::NotRefilled { leaver, why } => {
                write!(f, "group {} is one short after the removal of {leaver}; raise its size: {why}", leaver.group)
            }
            Self::NodeLeft { leaver, error } => write!(
                f,
                "the machine of {leaver} is gone, and its Node stays tainted until something that may delete nodes does: \
                 {error}"
            ),
            Self::HandedOn { leaver, phase } => {
                write!(f, "the removal of {leaver} is {}, and the next pass resumes it", phase.name())
            }
            Self::NotReleased(what) => write!(f, "left behind: {what}"),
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
            Self::PoolsUnreadable { error } => write!(f, "cannot list the node pools: {error}"),
            Self::PoolStopped { pool, why } => write!(f, "node pool {pool} is stopped: {why}"),
            Self::ProviderRecovered { group: Some(group) } => write!(f, "group {group} can be read again"),
            Self::ProviderRecovered { group: None } => write!(f, "the groups can be listed again"),
            Self::Unreadable { kind, key, error } => write!(f, "cannot decode {kind:?} {key}: {error}"),
            Self::LedgerTrouble(what) => write!(f, "the ledger in the status ConfigMap {what}"),
            Self::BadPriorities { key, error } => write!(f, "the priorities in {key} are ignored: {error}"),
            Self::GroupsUnranked { key, groups } => {
                let groups: Vec<_> = groups.iter().map(|group| group.as_str()).collect();
                write!(f, "no pattern in {key} matches these groups, so they come last: {}", groups.join(", "))
            }
            Self::NoGroupRanked(key) => {
                write!(f, "{key} ranks none of the groups that could take some waiting pods, so any of them may grow")
            }
        }
    }
}
