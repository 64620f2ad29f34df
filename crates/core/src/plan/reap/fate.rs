//! What becomes of each pod when its node is reaped. `docs/reaping.md` has the table.

use super::context::{Grace, ReapContext};
use crate::model::{Cluster, OwnerKind, Pod, ReapClass, Role, SafeToEvict};
use crate::plan::eviction::{forbids_disruption, gang_objection, is_overdue, is_tied};
use crate::plan::{Fate, Judge};
use crate::reason::Blocker;

/// Whether a fenced node waits for a pod that holds it: the pod can end by itself, or will be evicted in the end and
/// has asked for time.
pub(crate) fn is_awaited(pod: &Pod, grace: Grace) -> bool {
    let policy = &pod.policy;
    policy.can_finish
        || policy.owner.as_ref().is_some_and(|owner| owner.kind == OwnerKind::Job)
        || policy.safe_to_evict == SafeToEvict::OnCompletion
        || ((policy.safe_to_evict == SafeToEvict::No || policy.undisrupted_until.is_some()) && grace.then_evicts)
}

/// The pod's fate. Disruption budgets are left aside.
pub(crate) fn fate(
    cluster: &Cluster,
    pod: &Pod,
    class: ReapClass,
    wait_is_over: bool,
    reap_cx @ ReapContext { now, settings, fleet, .. }: ReapContext,
) -> Fate {
    let judge = Judge::new(now, settings);
    let usual = judge.fate(cluster, pod);
    let node = pod.node().and_then(|name| Some(&cluster.host_named(name)?.node));
    let grace = reap_cx.grace(node);
    let is_forced = grace.then_evicts && (wait_is_over || !class.is_drained() || !is_awaited(pod, grace));
    let is_expendable = cluster.is_expendable(pod);
    let may_hold = !is_forced && !is_expendable && !pod.is_terminating() && pod.policy.role == Role::Workload;
    if !class.is_drained() {
        let is_protected = may_hold && pod.policy.safe_to_evict == SafeToEvict::No;
        return if is_protected { Fate::Blocks(Blocker::Protected) } else { Fate::Ignored };
    }
    match (&usual, pod.policy.role) {
        (Fate::Blocks(_), Role::Daemon) => return Fate::Daemon,
        // An expendable pod may be under a disruption budget all the same.
        (Fate::Ignored, Role::Workload) if !is_overdue(pod, now) => {}
        (Fate::Blocks(_) | Fate::Moves, _) => {}
        _ => return usual,
    }
    let for_its_job = judge.job_objection(cluster, pod);
    let learned = || fleet.groups.get(fleet.group_of(node?)?)?.memory.learned.as_ref();
    let blocker = match pod.policy.safe_to_evict {
        _ if forbids_disruption(pod, settings, now) => Some(Blocker::DoNotDisrupt),
        SafeToEvict::No => Some(Blocker::Protected),
        SafeToEvict::OnCompletion => Some(Blocker::RunsToCompletion),
        SafeToEvict::Yes => None,
        SafeToEvict::Unstated if for_its_job.is_some() => for_its_job,
        SafeToEvict::Unstated if settings.conduct().follows_governor() => None,
        // A gang gains nothing by staying on a node that is sick, or that the cloud is about to take.
        SafeToEvict::Unstated
            if matches!(class, ReapClass::Drifted | ReapClass::Expired | ReapClass::Old | ReapClass::Requested)
                && let Some(gang) = gang_objection(pod, cluster) =>
        {
            Some(gang)
        }
        SafeToEvict::Unstated if pod.policy.owner.is_none() => Some(Blocker::NoController),
        SafeToEvict::Unstated if usual == Fate::Blocks(Blocker::MissingController) => Some(Blocker::MissingController),
        SafeToEvict::Unstated if judge.controller(cluster, pod).names_a_node || is_tied(pod, cluster, learned()) => {
            Some(Blocker::TiedToNode)
        }
        SafeToEvict::Unstated => {
            let is_guarded = settings.shrink.local_storage_blocks && !settings.reap.evicts_local_storage;
            (pod.policy.local_storage && is_guarded).then_some(Blocker::LocalStorage)
        }
    };
    match blocker.filter(|_| may_hold) {
        Some(blocker) => Fate::Blocks(blocker),
        None if pod.is_terminating() => Fate::Stopping,
        None => Fate::Moves,
    }
}
