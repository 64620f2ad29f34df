//! What becomes of each pod when its node is reaped. `docs/reaping.md` has the table.

use crate::model::{Class, Cluster, Pod, Role, SafeToEvict, Timestamp};
use crate::plan::eviction::is_overdue;
use crate::plan::{Fate, Judge};
use crate::reason::Blocker;
use crate::settings::Settings;

/// The pod's fate. If `is_forced`, no protection holds. Disruption budgets are left aside.
pub(crate) fn fate(
    cluster: &Cluster,
    pod: &Pod,
    class: Class,
    is_forced: bool,
    now: Timestamp,
    settings: &Settings,
) -> Fate {
    let usual = Judge::new(now, &settings.shrink).fate(cluster, pod);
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
    let blocker = match pod.policy.safe_to_evict {
        SafeToEvict::No => Some(Blocker::Protected),
        SafeToEvict::OnCompletion => Some(Blocker::RunsToCompletion),
        SafeToEvict::Yes => None,
        SafeToEvict::Unstated if settings.mode.is_a_pass() => None,
        SafeToEvict::Unstated if pod.policy.owner.is_none() => Some(Blocker::NoController),
        SafeToEvict::Unstated if usual == Fate::Blocks(Blocker::MissingController) => Some(Blocker::MissingController),
        SafeToEvict::Unstated => {
            (pod.policy.local_storage && settings.shrink.local_storage_blocks).then_some(Blocker::LocalStorage)
        }
    };
    match blocker.filter(|_| may_hold) {
        Some(blocker) => Fate::Blocks(blocker),
        None if pod.is_terminating() => Fate::Stopping,
        None => Fate::Moves,
    }
}
