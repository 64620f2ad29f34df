//! Which nodes are not needed: little used, free of blockers, and with room elsewhere for their pods.

use std::collections::BTreeMap;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};

use super::census::{Census, NodeState};
use super::demand::is_movable;
use super::floors::{Floors, staying};
use super::hints::Hints;
use super::identity::node_objections;
use super::mover::{Mover, Vacated};
use super::slice;
use super::storage::{Guard, Stake};
use super::utilization::Utilization;
use super::{Situation, closed_window, drain_objection, pool_objection, pools, roll_hold};
use crate::model::{
    Cluster, Fleet, Group, GroupId, Host, MachineId, Node, NodeName, NodeRef, NodeUid, ObjectKey, Slot, Timestamp,
    marks,
};
use crate::notice::Leaver;
use crate::reason::{Blocker, Cause, Keep};

/// For this long after its verdict has run out, a node comes after those that have had none.
const TURN_MEMORY: Duration = Duration::from_secs(3600);

/// Nodes that were judged, and are held: until when that verdict stands, and what it was.
pub(crate) type Rechecks = HashMap<NodeUid, (Timestamp, Keep)>;

#[derive(Clone, Debug)]
pub(crate) struct Unneeded {
    pub leaver: Leaver,
    pub node: NodeRef,
    /// A pod on it must complete first.
    pub awaits: Option<ObjectKey>,
    pub needs_drain: bool,
    /// How much longer its pool wants it to have had no new pod.
    pub settling_time: Duration,
    pub stake: Stake,
}

#[derive(Debug, Default)]
pub(crate) struct Shrinkage {
    /// In the order to remove them. Each verdict assumes that those before it go.
    pub unneeded: Vec<Unneeded>,
    pub kept: BTreeMap<NodeName, Keep>,
    /// The reasons among those that nothing in the cluster shows.
    pub withheld: Vec<(GroupId, Keep)>,
}

struct Candidate<'a> {
    slot: Slot,
    group: &'a Group,
    /// A person has asked for its removal.
    is_asked: bool,
    /// A budget allows no such removal now, so it must not use up the room of a node that could go.
    is_barred: bool,
    ready: bool,
    empty: bool,
    idle: bool,
    /// When its last verdict ran out.
    judged_until: Option<Timestamp>,
    /// When it was last found to hold reserved room. That is costly to find, so such nodes take turns after the others.
    reserved_at: Option<Timestamp>,
    /// What judging it costs.
    pods: usize,
    /// With balancing on, the machines that its group has once this node has gone. Larger groups give first.
    leaves: u32,
    utilization: Utilization,
}

pub(crate) fn shrink(
    cluster: &mut Cluster,
    fleet: &Fleet,
    census: &Census,
    hints: &Hints,
    rechecks: &mut Rechecks,
    situation: Situation,
) -> Shrinkage {
    rechecks.retain(|_, (until, _)| situation.now < *until + TURN_MEMORY);
    let mut shrinkage = Shrinkage::default();
    let candidates = candidates(cluster, fleet, census, hints, rechecks, situation, &mut shrinkage);
    if candidates.is_empty() {
        return shrinkage;
    }
    let mut floors = Floors::new(cluster, fleet, &census.capacity, situation);
    let reserved = Vec::from_iter(fleet.reserved_for_moves().flat_map(|it| cluster.nodes_of(it)).map(Node::reference));
    let mut mover = Mover::new(cluster, situation);
    reserved.iter().for_each(|node| mover.reserve(node));
    let mut is_keeping = false;
    for Candidate { slot, group, is_asked, ready, .. } in candidates {
        // The nodes that people have asked for come first.
        if !is_asked && !std::mem::replace(&mut is_keeping, true) {
            mover.keep_reserved_room();
        }
        let Some(host @ Host { node, pods, .. }) = mover.world.host(slot) else { continue };
        let settling_time = pools::settling_time(host, group, situation.now);
        let (reference, capacity, pods) = (node.reference(), node.capacity.clone(), pods.clone());
        let Some(machine) = node.machine.clone() else { continue };
        let mut until = situation.now;
        let verdict = floors.check(group, &capacity).and_then(|()| {
            mover
                .vacate(slot, &reference.name, &pods)
                .inspect_err(|keep| until = until + standing_time(keep, group, situation))
        });
        // Whatever holds a node, others get their turn before it has another.
        let awaited = verdict
            .as_ref()
            .ok()
            .and_then(|it| it.awaits.clone())
            .map(|pod| Keep::Blocked(pod, Blocker::RunsToCompletion));
        match verdict.as_ref().err().cloned().or(awaited) {
            Some(Keep::NotJudgedYet) => None,
            Some(keep) => rechecks.insert(reference.uid.clone(), (until, keep)),
            None => rechecks.remove(&reference.uid),
        };
        match verdict {
            Ok(Vacated { awaits, needs_drain }) => {
                floors.take(group, &capacity);
                let cause = Cause::of_shrinking(is_asked, ready, needs_drain);
                let leaver = Leaver { group: group.spec.id.clone(), machine, node: Some(reference.clone()), cause };
                let stake = Stake::in_node(&reference.name, &mover.world);
                shrinkage.unneeded.push(Unneeded {
                    leaver,
                    node: reference,
                    awaits,
                    needs_drain,
                    settling_time,
                    stake,
                });
            }
            Err(keep) => drop(shrinkage.kept.insert(reference.name, keep)),
        }
    }
    shrinkage
}

/// A reservation may end at any moment, and the nodes that were bought for it should then go at once.
fn standing_time(keep: &Keep, group: &Group, situation: Situation) -> Duration {
    match keep {
        Keep::Reserved(_) => Duration::ZERO,
        _ => pools::recheck_timeout(group.pool.is_some(), situation.settings),
    }
}

/// The nodes worth simulating: those asked for first, then empty ones, then earlier candidates, so that timers are not broken.
fn candidates<'a>(
    cluster: &Cluster,
    fleet: &'a Fleet,
    census: &Census,
    hints: &Hints,
    rechecks: &Rechecks,
    situation: Situation,
    Shrinkage { kept, withheld, .. }: &mut Shrinkage,
) -> Vec<Candidate<'a>> {
    // Pods that were waiting may have taken the node of a move, which then needs the one that was bought for them.
    let of_moves = fleet.replacements.moves_going_on().flat_map(|(_, it)| it.swap.purchases.keys());
    let awaited: HashSet<&GroupId> = hints.groups().chain(of_moves).collect();
    // Most nodes are kept, and a tree is built faster at once than name by name.
    let (mut all, mut keeps) = (Vec::new(), Vec::with_capacity(census.counts.registered() as usize));
    let mut keep = |host: &Host, group: &Group, keep: Keep| {
        withheld.extend(keep.is_providers().then(|| (group.spec.id.clone(), keep.clone())));
        keeps.push((host.node.name.clone(), keep));
    };
    let objection = |host, ready, utilization, group| {
        objections(host, (ready, utilization), group, cluster, fleet, situation).next()
    };
    for (group, entry) in census.groups.iter().filter_map(|(id, entry)| Some((fleet.groups.get(id)?, entry))) {
        let against_group: Vec<Keep> = group_objections(group, situation).collect();
        for &(slot, state) in entry.nodes.iter().filter(|(_, state)| *state != NodeState::Leaving) {
            let Some(host) = cluster.host(slot) else { continue };
            let ready = matches!(state, NodeState::Ready | NodeState::Starting { ready: true });
            let is_awaited = matches!(state, NodeState::Starting { .. }) && awaited.contains(&group.spec.id);
            let is_asked = fleet.requests.asks_for(&host.node, false);
            let verdict = rechecks.get(&host.node.uid);
            let standing = verdict.filter(|(until, _)| situation.now < *until).map(|(_, keep)| keep);
            let standing = standing.filter(|_| !is_asked && fleet.replacements.move_of(&host.node.uid).is_none());
            let utilization = Utilization::in_group(host, Some(group), cluster, fleet, situation);
            let plain = match against_group.iter().find(|keep| !is_asked || keep.binds_people()).or(standing) {
                Some(keep) => Some(keep.clone()),
                None if is_awaited => Some(Keep::Starting),
                None => utilization.excess().and_then(|_| objection(host, ready, utilization, group)),
            };
            if let Some(plain) = plain {
                keep(host, group, plain);
                continue;
            }
            let to_move = host.pods.iter().filter(|pod| is_movable(pod)).count();
            let empty = to_move == 0;
            let cause = Cause::of_shrinking(is_asked, ready, !empty);
            all.push(Candidate {
                slot,
                group,
                is_asked,
                is_barred: closed_window(situation.settings, group, cause, situation.now).is_some(),
                ready,
                empty,
                idle: group.memory.idle.contains_key(&host.node.uid)
                    || host.node.machine.as_ref().is_some_and(|it| group.launches.is_surplus(it)),
                judged_until: verdict.map(|(until, _)| *until),
                reserved_at: verdict.filter(|(_, keep)| matches!(keep, Keep::Reserved(_))).map(|(until, _)| *until),
                pods: to_move.max(1),
                leaves: 0,
                utilization,
            });
        }
    }
    let mut pods_left = if situation.settings.plans_at_once { usize::MAX } else { slice::MAX_PODS };
    if all.iter().map(|it| it.pods).sum::<usize>() > pods_left {
        slice::take_turns(&mut all, Candidate::claim);
    }
    all.retain(|it| {
        let Some(host) = cluster.host(it.slot) else { return false };
        // No node of such a group goes until one scan has found them all unneeded.
        let may_wait = !it.group.options(&situation.settings.group_defaults).all_or_nothing;
        let why = if pods_left == 0 && may_wait {
            Some(Keep::NotJudgedYet)
        } else {
            objection(host, it.ready, it.utilization, it.group)
        };
        pods_left = pods_left.saturating_sub(if why.is_none() { it.pods } else { 0 });
        why.map(|why| keep(host, it.group, why)).is_none()
    });
    *kept = keeps.into_iter().collect();
    all.sort_by(Candidate::order);
    if situation.settings.grow.balance {
        let mut sizes = HashMap::new();
        for Candidate { group, leaves, .. } in &mut all {
            let size = sizes.entry(&group.spec.id).or_insert_with(|| staying(group, cluster, situation.underway));
            *size = size.saturating_sub(1);
            *leaves = *size;
        }
        all.sort_by(Candidate::order);
    }
    all
}

impl<'a> Candidate<'a> {
    fn claim(&self) -> slice::Claim<&'a GroupId, impl Ord + use<>> {
        let in_use = self.utilization.share.max(0.0).to_bits();
        let rank = (!self.is_asked, self.is_barred, !self.empty, self.judged_until, !self.idle, in_use);
        slice::Claim { group: &self.group.spec.id, rank, pods: self.pods }
    }

    fn order(a: &Self, b: &Self) -> std::cmp::Ordering {
        let rank = |it: &Self| {
            (it.is_barred, !it.is_asked, !it.empty, it.reserved_at, !it.idle, it.ready, std::cmp::Reverse(it.leaves))
        };
        rank(a).cmp(&rank(b)).then(a.utilization.share.total_cmp(&b.utilization.share))
    }
}

pub(super) fn group_objections(group: &Group, situation: Situation) -> impl Iterator<Item = Keep> + use<> {
    let Situation { settings, underway, .. } = situation;
    // A delete of ours that is still being settled explains a surplus of one.
    let in_doubt = i64::from(underway.undecremented(&group.spec.id));
    let unexplained = group.current().filter(|_| !group.memory.lists_states);
    let surplus =
        unexplained.is_some_and(|reading| reading.gap(|machine| underway.is_decremented(machine)) + in_doubt < 0);
    let all = [
        group.current().is_none().then_some(Keep::GroupUnreadable),
        (!settings.shrink.enabled).then_some(Keep::ShrinkingOff),
        (surplus || underway.size_is_unknowable(&group.spec.id)).then_some(Keep::GroupUnsettled),
    ];
    all.into_iter().flatten()
}

/// What keeps the node, as far as that needs no simulation. The costly checks are made only if they are reached.
pub(super) fn objections<'a>(
    host: &'a Host,
    (ready, utilization): (bool, Utilization),
    group: &'a Group,
    cluster: &'a Cluster,
    fleet: &'a Fleet,
    situation: Situation<'a>,
) -> impl Iterator<Item = Keep> + use<'a> {
    let (node, Situation { now, settings, underway }) = (&host.node, situation);
    let is_asked = fleet.requests.asks_for(node, false);
    // The provider's reason is told to people, so it comes late: only for a node that might otherwise go.
    let (providers, own): (Vec<_>, Vec<_>) =
        node_objections(node, &group.spec.id, cluster, fleet).partition(Keep::is_providers);
    let is_reaped = underway.reaps().any(|reap| reap.node.is_some_and(|held| held.uid == node.uid));
    let is_resting = |id: &MachineId| (!is_asked && group.is_held(id, now)) || underway.has(id);
    let is_claimed = node.has_taint(marks::LEAVING_TAINT) || node.annotations.get(marks::REMOVAL_RECORD).is_some();
    let cause = || Cause::of_shrinking(is_asked, ready, host.pods.iter().any(|pod| is_movable(pod)));
    let cheap = [
        group.pool.as_ref().and_then(|_| pool_objection(group, cause())),
        is_reaped.then_some(Keep::Reaping),
        fleet
            .rolls
            .stage(group)
            .and_then(|_| roll_hold(node.machine.as_ref()?, group, cause(), fleet))
            .map(Keep::Exempt),
        fleet.replacements.move_of(&node.uid).map(|_| Keep::Replaced),
        fleet.is_reserved_for_a_move(node, group).then_some(Keep::Newcomer),
        node.machine.as_ref().is_some_and(is_resting).then_some(Keep::RecentlyRestored),
        is_claimed.then_some(Keep::ForeignRemoval),
        (!ready && !settings.shrink.unready_enabled).then_some(Keep::UnreadyShrinkingOff),
        utilization.excess().map(Keep::Utilized),
    ];
    let storage = move || Guard { cluster, underway }.screen(host, settings.shrink.storage).err().map(Keep::Storage);
    let backoff = std::iter::once_with(move || drain_objection(group, &host.pods, now)).flatten();
    let all = own.into_iter().chain(cheap.into_iter().flatten()).chain(providers).chain(backoff);
    all.chain(std::iter::once_with(storage).flatten()).filter(move |keep| !is_asked || keep.binds_people())
}
