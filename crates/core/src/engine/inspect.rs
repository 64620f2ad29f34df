//! The whole cluster, for people who ask. Nothing here bears on a decision.

use hashbrown::{HashMap, HashSet};

use super::Engine;
use crate::model::{
    Directive, Group, Host, Instruction, Moment, MovePhase, NodePool, NodeUid, ReplacementStage, Resources, Start,
    Timestamp,
};
use crate::notice::{Leaver, Notice};
use crate::plan::{self, Order, Situation, Underway, is_movable, is_ready};
use crate::reason::{BudgetHold, Keep, Skip};
use crate::status::GroupStatus;
use crate::view::{
    Amount, Chronicle, Departure, GroupView, InstructionView, Load, MoveView, NodeStanding, NodeView, Overview,
    PoolView, Progress, Reason, Resize,
};

const RECENT_HAPPENINGS: usize = 200;

impl Engine {
    /// The state of things, as of the last plan. It looks at every node, and changes nothing.
    pub fn overview(&mut self, chronicle: &Chronicle) -> Overview {
        let (waiting, surge_would_free, underway) = (self.waiting_pods(), self.surge_gain(|_| true), self.underway());
        let spared = self.spared_nodes();
        let view = |host: &Host| self.node_view(host, spared.get(&host.node.uid).copied(), &underway);
        let mut nodes: Vec<_> = self.cluster.hosts().map(|(_, host)| view(host)).collect();
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        let groups = Vec::from_iter(self.status.groups.iter().filter_map(|status| self.group_view(status)));
        Overview {
            at: Moment(self.out.now),
            owner: self.identity.owner.clone(),
            dry_run: self.settings.mode.is_dry(),
            planned_at: self.status.scanned_at.map(Moment),
            troubles: self.troubles(),
            load: self.load(),
            pools: self.fleet.pools.values().map(|pool| self.pool_view(pool, &groups)).collect(),
            groups,
            nodes,
            removals: self.removals.views(&self.fleet),
            resizes: self.outlook.orders.iter().map(resize).collect(),
            departures: self.leavers(&underway).map(|leaver| self.departure(leaver)).collect(),
            moves: self.move_views(&underway),
            rolls: self.status.rolls.clone(),
            reservations: self.status.reservations.clone(),
            surge_would_free,
            waiting,
            unhelped_pods: self.outlook.unhelped.iter().map(|it| it.pods.len()).sum(),
            instructions: self.instructions().map(|it| self.instruction_view(it, &underway)).collect(),
            comparison: self.status.comparison,
            recent: chronicle.latest(RECENT_HAPPENINGS),
            timeline: chronicle.timeline(),
        }
    }

    /// The nodes against what pods ask for, now.
    pub fn load(&self) -> Load {
        let hosts = || self.cluster.hosts().map(|(_, host)| host);
        Load {
            at: Moment(self.out.now),
            nodes: hosts().count() as u32,
            allocatable: hosts().map(|host| Amount::from(&host.node.allocatable)).sum(),
            requested: hosts().map(requested).sum(),
            waiting_pods: self.cluster.waiting().count() as u32,
            waiting: self.cluster.waiting().map(|pod| Amount::from(&pod.needs.requests)).sum(),
        }
    }

    fn troubles(&self) -> Vec<String> {
        let status = &self.status;
        let unhealthy = Notice::ClusterUnhealthy { unready: status.nodes.unready, total: status.nodes.registered() };
        let general = [
            (!self.cluster.views.is_synced()).then(|| "the watches are not synced, so nothing is decided".into()),
            self.overdue_watches(),
            self.reservations.statuses.trouble().map(|notice| notice.to_string()),
            status.slow_plan.map(|_| Notice::SlowPlan.to_string()),
            (!status.provider_reachable).then(|| "the provider cannot be reached, so nothing is decided".into()),
            (status.scanned_at.is_some() && !status.healthy).then(|| unhealthy.to_string()),
            (!self.hears_people() && !self.settings.mode.is_dry()).then(|| {
                "the role does not allow reading the control ConfigMap, so no pause or request is heard".into()
            }),
        ];
        let brakes = status.brakes.iter().cloned().map(Notice::BrakeOn);
        let illegible = self.instructions.known().into_iter().flat_map(|controls| controls.illegible.iter().cloned());
        let stopped = status.stopped_pools.clone().into_iter().map(|(pool, why)| Notice::PoolStopped { pool, why });
        let notices = brakes.chain(stopped).chain(illegible.map(|(key, error)| Notice::BadInstruction { key, error }));
        let rolls = status
            .rolls
            .iter()
            .filter_map(|it| Some(Notice::RollStopped { roll: it.id.clone(), why: it.stopped.clone()? }));
        let notices = notices
            .chain(rolls)
            .chain(status.queue_error.clone().map(Notice::QueueUnreadable))
            .chain(self.surge_denials());
        general.into_iter().flatten().chain(notices.map(|notice| notice.to_string())).collect()
    }

    fn pool_view(&self, pool: &NodePool, groups: &[GroupView]) -> PoolView {
        let own = || groups.iter().filter(|group| group.pool.as_ref() == Some(&pool.name));
        PoolView {
            name: pool.name.clone(),
            offerings: pool.offerings.len(),
            size: own().map(|group| group.size).sum(),
            hourly_price: own().filter(|it| it.size > 0).map(|it| Some(it.hourly_price? * it.size)).sum(),
            pause: self.instructions.known().and_then(|controls| controls.pause_of(&pool.name.as_str().into())),
            stopped: pool.stopped.as_ref().map(ToString::to_string),
        }
    }

    pub(super) fn group_view(&self, status: &GroupStatus) -> Option<GroupView> {
        let (group, counts) = (self.fleet.groups.get(&status.id)?, status.nodes);
        let with = |skip: Skip, detail: String| Reason {
            text: format!("{skip}: {detail}"),
            remedy: None,
            ..Reason::of(&skip)
        };
        let backoff = status
            .backoff
            .as_ref()
            .map(|it| with(Skip::BackedOff, format!("{}: {}", it.code, it.message)).until(Some(it.until)));
        let troubles = [
            status
                .fault
                .clone()
                .map(|fault| Reason { remedy: Reason::of(&Skip::Unreadable).remedy, ..with(Skip::Unreadable, fault) }),
            (status.fault.is_none() && !status.healthy).then(|| Reason::of(&Skip::Unhealthy)),
            status.halted.then(|| Reason::of(&Keep::GroupHalted)),
            status.delete_failure.as_deref().map(|error| {
                let stop = group.memory.drains.stop(self.out.now);
                Reason::of(&Keep::DeletesFail(error.into())).until(stop.map(|stop| stop.until))
            }),
            backoff,
        ];
        Some(GroupView {
            id: status.id.clone(),
            pool: group.pool.as_ref().map(|pool| pool.name.clone()),
            min: status.min,
            max: status.max,
            size: status.target,
            ready: counts.ready,
            arriving: status.arriving,
            unready: counts.unready + counts.suspended + counts.long_unregistered,
            leaving: counts.leaving,
            unneeded: status.unneeded,
            hourly_price: status.price,
            pause: group.memory.pause,
            halted_by: group.memory.halt.as_ref().map(|halt| halt.removal.clone()),
            troubles: troubles.into_iter().flatten().collect(),
        })
    }

    /// Why the reaper leaves each node that it would otherwise take.
    pub(super) fn spared_nodes(&self) -> HashMap<&NodeUid, &Keep> {
        self.status.spared.iter().filter_map(|(leaver, keep)| Some((&leaver.node.as_ref()?.uid, keep))).collect()
    }

    pub(super) fn group_of(&self, host: &Host) -> Option<&Group> {
        self.fleet.groups.get(self.fleet.group_of(&host.node)?)
    }

    pub(super) fn node_view(&self, host: &Host, spared: Option<&Keep>, underway: &Underway) -> NodeView {
        let (node, group) = (&host.node, self.group_of(host));
        let is_leaving = node.machine.as_ref().is_some_and(|machine| underway.has(machine));
        let standing = match self.fleet.members.get(&node.uid).map(|member| member.start) {
            _ if is_leaving => NodeStanding::Leaving,
            Some(Start::Underway) => NodeStanding::Starting,
            _ if is_ready(node, &self.settings.health, self.fleet.gpu_label.as_ref()) => NodeStanding::Ready,
            _ => NodeStanding::Unready,
        };
        let general = group.map_or(Some(&Keep::NotOurs), |_| (!self.status.healthy).then_some(&Keep::ClusterUnhealthy));
        let is_due = self.outlook.due.iter().any(|leaver| Some(&leaver.machine) == node.machine.as_ref());
        let kept = spared.or(general).or(self.status.kept.get(&node.name)).filter(|_| !is_leaving && !is_due);
        let situation = Situation { now: self.out.now, settings: &self.settings, underway };
        NodeView {
            name: node.name.clone(),
            uid: node.uid.clone(),
            group: group.map(|group| group.spec.id.clone()),
            standing,
            cordoned: node.cordoned,
            allocatable: Amount::from(&node.allocatable),
            requested: requested(host),
            utilization: plan::percent_in_use(host, group, &self.cluster, &self.fleet, situation),
            pods: host.pods.len() as u32,
            unneeded: group.is_some_and(|group| group.memory.idle.contains_key(&node.uid)),
            kept: kept.map(|keep| self.dated(keep, host)),
        }
    }

    /// The reason, with when it ends if time alone ends it.
    pub(super) fn dated(&self, keep: &Keep, host: &Host) -> Reason {
        let hold = || Some(self.group_of(host)?.memory.holds.get(host.node.machine.as_ref()?)?.until);
        let until: Option<Timestamp> = match keep {
            Keep::Waiting { left, ready } => {
                let until = self.outlook.judged_at + *left;
                return Reason::of(&Keep::Waiting { left: until.since(self.out.now), ready: *ready })
                    .until(Some(until));
            }
            Keep::Cooldown => {
                self.group_of(host).and_then(|group| plan::cooldown_end(group, &self.fleet, &self.settings))
            }
            Keep::RecentlyRestored => hold(),
            Keep::MovesRest => self.outlook.moves_rest_until,
            Keep::DeletesFail(_) => self.group_of(host).and_then(|it| Some(it.memory.drains.stop(self.out.now)?.until)),
            Keep::Cancelled(until) | Keep::EvictedInVain(_, until) => Some(*until),
            Keep::Budget(_, BudgetHold::Closed(opening)) => opening.map(|opening| opening.at),
            _ => None,
        };
        Reason::of(keep).until(until.filter(|until| *until > self.out.now))
    }

    /// The machines that will go and have no removal yet, each once.
    pub(super) fn leavers<'a>(&'a self, underway: &'a Underway) -> impl Iterator<Item = &'a Leaver> {
        let mut seen = HashSet::new();
        let is_there = |leaver: &&Leaver| leaver.node.as_ref().is_none_or(|node| self.cluster.find(node).is_some());
        let all = self.outlook.due.iter().chain(&self.outlook.unneeded).filter(is_there);
        all.filter(move |leaver| !underway.has(&leaver.machine) && seen.insert(&leaver.machine))
    }

    pub(super) fn departure(&self, leaver: &Leaver) -> Departure {
        let host = leaver.node.as_ref().and_then(|node| self.cluster.find(node)).map(|(_, host)| host);
        let waits = host.filter(|_| !self.outlook.due.contains(leaver));
        Departure {
            group: leaver.group.clone(),
            machine: leaver.machine.clone(),
            node: host.map(|host| host.node.name.clone()),
            cause: Reason::of(&leaver.cause),
            replaced: leaver.cause.is_replaced(),
            capacity: host.map(|host| Amount::from(&host.node.capacity)).unwrap_or_default(),
            evictions: host.iter().flat_map(|host| &host.pods).filter(|pod| is_movable(pod)).count() as u32,
            delay: waits.and_then(|host| Some(self.dated(self.status.kept.get(&host.node.name)?, host))),
        }
    }

    pub(super) fn move_views(&self, underway: &Underway) -> Vec<MoveView> {
        let situation = Situation { now: self.out.now, settings: &self.settings, underway };
        let begun = self.fleet.replacements.moves().map(|(replacement, it)| {
            let machines = self.fleet.launches_of(replacement).filter_map(|(_, launch)| launch.state.machine());
            let newcomers = machines.flat_map(|it| self.cluster.nodes_of(it)).map(|node| node.name.clone()).collect();
            let phase = match replacement.stage {
                ReplacementStage::Removing => MovePhase::Leaving,
                ReplacementStage::Undoing => MovePhase::Undoing,
                _ => MovePhase::Buying,
            };
            MoveView { phase: Some(phase), newcomers, ..MoveView::from(&it.swap) }
        });
        let planned = self.prospects.shortlist.iter().filter_map(|swap| {
            let (_, host) = self.cluster.find(&swap.leavers.first()?.node)?;
            let delay = self.move_delay(swap, situation).map(|keep| match keep {
                Keep::Waiting { left, .. } => Reason::of(&keep).until(Some(self.out.now + left)),
                _ => self.dated(&keep, host),
            });
            Some(MoveView { delay, ..MoveView::from(swap) })
        });
        begun.chain(planned).collect()
    }

    pub(super) fn instructions(&self) -> impl DoubleEndedIterator<Item = &Instruction> {
        self.instructions.known().into_iter().flat_map(|controls| &controls.instructions)
    }

    pub(super) fn instruction_view(&self, instruction: &Instruction, underway: &Underway) -> InstructionView {
        let unless_stale = |progress| if instruction.is_fresh(self.out.now) { progress } else { Progress::Lapsed };
        let progress = match &instruction.directive {
            Directive::Pause { .. } => Progress::InForce,
            Directive::Remove { node, .. } => match self.cluster.find(node).map(|(_, host)| host) {
                None => Progress::Done,
                Some(host)
                    if self
                        .group_of(host)
                        .is_some_and(|it| it.memory.failed_requests.get(&node.uid) == Some(&instruction.at.0)) =>
                {
                    Progress::Failed
                }
                Some(host) if host.node.machine.as_ref().is_some_and(|it| underway.has(it)) => Progress::InForce,
                Some(_) => unless_stale(Progress::Waiting),
            },
            Directive::Cancel { node } => {
                self.cluster.find(node).map_or(Progress::Done, |_| unless_stale(Progress::InForce))
            }
            Directive::Resolve { removal, .. } if self.removals.is_watching(removal) => unless_stale(Progress::Waiting),
            Directive::Resolve { .. } | Directive::LiftHalt { .. } => Progress::Done,
        };
        InstructionView { instruction: instruction.clone(), progress }
    }
}

fn requested(host: &Host) -> Amount {
    let mut requested: Resources = host.node.allocatable.clone();
    requested.subtract(&host.free);
    Amount::from(&requested)
}

fn resize(Order { change, cause, .. }: &Order) -> Resize {
    let why = cause.map_or_else(|| "to give back capacity that never came".into(), |cause| cause.to_string());
    Resize { group: change.group.clone(), from: change.from, to: change.to, why }
}
