//! Which nodes may take part in a move, and how many may leave at once.

use std::sync::Arc;

use super::board::largest_first;
use super::room::Yardstick;
use crate::model::{Cluster, Fleet, Group, Host, NodeRef, Placed, Pod};
use crate::plan::census::Census;
use crate::plan::eviction::{Fate, Judge};
use crate::plan::floors::Floors;
use crate::plan::shrink::{group_objections, objections};
use crate::plan::storage::{Stake, Turns};
use crate::plan::utilization::Utilization;
use crate::plan::{Allowance, Promises, Situation, is_ready, pool_objection};
use crate::reason::{Blocker, CalledOff, Cause, Keep};
use crate::settings::Settings;

/// What moves are planned from, beside the cluster.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub fleet: &'a Fleet,
    pub census: &'a Census,
    pub promised: &'a Promises,
    pub situation: Situation<'a>,
}

/// Whether moves may take nodes from the group, and add some. A pool has a policy in the place of `--consolidate`.
pub(crate) fn takes_part(group: &Group, settings: &Settings) -> bool {
    settings.moves.enabled || group.pool.is_some()
}

/// A node that may go, with what must then find another place.
pub(super) struct Tenants {
    /// The largest first. Some may be there only on trial.
    pub pods: Vec<Arc<Pod>>,
    pub evictions: u32,
    pub stake: Stake,
}

pub(super) struct Terms<'a> {
    scene: Scene<'a>,
    judge: Judge<'a>,
    /// What the moves that were chosen so far have left.
    allowance: Allowance,
    floors: Floors<'a>,
    removals_left: u32,
    /// One of them takes a node from the storage layer.
    has_stake: bool,
    /// Moves are judged for some time to come, and so need not fit the limits all at once.
    looks_ahead: bool,
}

impl<'a> Terms<'a> {
    /// `idle` are the nodes that scale-down is about to take.
    pub fn new(cluster: &Cluster, idle: &[NodeRef], scene: Scene<'a>) -> Self {
        let (Situation { now, settings, underway }, fleet) = (scene.situation, scene.fleet);
        let mut floors = Floors::new(cluster, fleet, &scene.census.capacity, scene.situation);
        for (_, Host { node, .. }) in
            idle.iter().filter(|it| !underway.is_leaving(it)).filter_map(|it| cluster.find(it))
        {
            fleet
                .group_of(node)
                .and_then(|id| fleet.groups.get(id))
                .inspect(|group| floors.take(group, &node.capacity));
        }
        Self {
            scene,
            judge: Judge::new(now, settings),
            allowance: Allowance::new(scene.census, scene.situation),
            floors,
            removals_left: settings.shrink.max_removals.saturating_sub(underway.active()),
            has_stake: false,
            looks_ahead: false,
        }
    }

    pub fn look_ahead(&mut self) {
        self.allowance = self.allowance.clone().in_time();
        (self.removals_left, self.looks_ahead) = (self.scene.situation.settings.shrink.max_removals, true);
    }

    /// The node's pods, unless something keeps it that a new node would not change.
    pub fn tenants(&self, cluster: &Cluster, leaver: &Placed) -> Result<Tenants, CalledOff> {
        let (Scene { fleet, situation, .. }, name) = (self.scene, &leaver.node.name);
        let is_well = |host: &&Host| {
            let is_ready = is_ready(&host.node, &situation.settings.health, fleet.gpu_label.as_ref());
            is_ready && host.is_open() && !host.node.conditions.suspended
        };
        let host = cluster.find(&leaver.node).map(|(_, host)| host).filter(is_well);
        let (host, group) =
            host.zip(fleet.groups.get(&leaver.group)).ok_or_else(|| CalledOff::Changed(name.clone()))?;
        let keep = |keep| CalledOff::needed(name, keep);
        self.objection(host, group, cluster).map(keep).map_or(Ok(()), Err)?;
        let (mut pods, mut evictions) = (Vec::new(), 0);
        for pod in &host.pods {
            if pod.node() == Some(name) {
                if !self.moves(cluster, pod).map_err(keep)? {
                    continue;
                }
                evictions += 1;
            }
            pods.push(pod.clone());
        }
        let pods = largest_first(pods, Yardstick::USUAL);
        Ok(Tenants { pods, evictions, stake: Stake::in_node(name, cluster) })
    }

    fn objection(&self, host: &Host, group: &Group, cluster: &Cluster) -> Option<Keep> {
        let Scene { fleet, situation, promised, .. } = self.scene;
        let utilization = Utilization::in_group(host, Some(group), cluster, fleet, situation);
        let own = objections(host, (true, utilization), group, cluster, fleet, situation);
        let goes_whole = group.options(&situation.settings.group_defaults).all_or_nothing;
        let is_asked = [false, true].into_iter().any(|replace| fleet.requests.asks_for(&host.node, replace));
        group_objections(group, situation)
            .chain(own.filter(|keep| !matches!(keep, Keep::Utilized(_) | Keep::Replaced)))
            .chain(pool_objection(group, Cause::Consolidated))
            .chain((!takes_part(group, situation.settings)).then_some(Keep::ShrinkingOff))
            .chain(goes_whole.then_some(Keep::RestOfGroup))
            .chain(is_asked.then_some(Keep::Parallelism))
            .chain(promised.get(&host.node.name).cloned().map(Keep::Promised))
            .next()
    }

    /// Whether the pod needs another place, unless it keeps its node.
    fn moves(&self, cluster: &Cluster, pod: &Pod) -> Result<bool, Keep> {
        let (rests, now) = (&self.scene.fleet.moves.rests, self.scene.situation.now);
        let blocker = match self.judge.fate(cluster, pod) {
            Fate::Ignored | Fate::Daemon | Fate::Agent | Fate::Stopping => return Ok(false),
            Fate::Blocks(blocker) => Some(blocker),
            Fate::Moves => self.judge.availability_objection(cluster, pod),
        };
        let is_resting = !rests.is_empty() && rests.get(&pod.workload()).is_some_and(|rest| now < rest.until);
        let keep = blocker.map(|blocker| Keep::Blocked(pod.key.clone(), blocker));
        keep.or(is_resting.then(|| Keep::MoveFailed(pod.key.clone()))).map_or(Ok(true), Err)
    }

    /// What keeps these pods from all being evicted, though those of each node could be.
    pub fn together(&self, cluster: &Cluster, pods: &[Arc<Pod>]) -> Option<Keep> {
        self.judge.first_to_fail_its_job(cluster, pods).map(|pod| Keep::Blocked(pod.key.clone(), Blocker::LastRetry))
    }

    /// The groups' minimums, the budgets and the limit on removals, with these nodes taken from them.
    ///
    /// A move's nodes are all fenced at once, or the pods of one would land on the next. So each limit must allow them all.
    pub fn without<'n>(
        &self,
        cluster: &Cluster,
        leavers: impl Iterator<Item = (&'n Placed, Stake)>,
    ) -> Result<Left<'a>, (&'n NodeRef, Keep)> {
        let Self { removals_left, has_stake, .. } = *self;
        let mut left =
            Left { allowance: self.allowance.clone(), floors: self.floors.clone(), removals_left, has_stake };
        for (Placed { group, node }, stake) in leavers {
            let found = self.scene.fleet.groups.get(group).zip(cluster.find(node));
            let Some((state, (_, host))) = found else { return Err((node, Keep::IdentityInDoubt)) };
            let has_stake = stake != Stake::Nothing;
            let objection = (left.floors.check(state, &host.node.capacity).err())
                .or_else(|| left.allowance.objection(group, Cause::Consolidated))
                .or_else(|| Turns::new(self.scene.situation.underway).objection(stake).map(Keep::Storage))
                .or((left.removals_left == 0 || (has_stake && left.has_stake)).then_some(Keep::Parallelism));
            objection.map_or(Ok(()), |keep| Err((node, keep)))?;
            left.floors.take(state, &host.node.capacity);
            left.allowance.take(group, Cause::Consolidated);
            (left.removals_left, left.has_stake) = (left.removals_left - 1, left.has_stake || has_stake);
        }
        Ok(left)
    }

    /// Counts a move that was chosen against the next.
    pub fn settle_for(&mut self, left: Left<'a>) {
        let Left { allowance, floors, removals_left, has_stake } = left;
        self.floors = floors;
        if !self.looks_ahead {
            (self.allowance, self.removals_left, self.has_stake) = (allowance, removals_left, has_stake);
        }
    }
}

pub(super) struct Left<'a> {
    allowance: Allowance,
    floors: Floors<'a>,
    removals_left: u32,
    has_stake: bool,
}
