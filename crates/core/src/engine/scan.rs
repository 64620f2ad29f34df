//! One plan, from the census to its orders and the status that it publishes.

use super::Engine;
use super::agenda::Scope;
use crate::fit::{count_unmodelled, unmodelled};
use crate::model::{Aftermath, Kind, Placement, Pod};
use crate::notice::{Leaver, Notice};
use crate::plan::{self, Allowance, Census, Guard, Promises, Situation, Underway, is_stranded};
use crate::reason::{Blocker, Cause, Keep, Skip, StorageHold};
use crate::settings::Mode;
use crate::status::{BackoffStatus, GroupStatus, Meter, Stage};

impl Engine {
    pub(super) fn plan(&mut self, scope: Scope, meter: Meter) {
        meter(Stage::Census);
        super::neighbours::set_aside(&self.cluster, &mut self.fleet, &mut self.out);
        self.resizer.withdraw_blocked(&mut self.fleet, &self.removals);
        let underway = self.removals.underway(self.out.now);
        let situation = Situation { now: self.out.now, settings: &self.settings, underway: &underway };
        let mut census = Census::take(&self.cluster, &mut self.fleet, situation);
        if !self.settings.mode.scales() {
            meter(Stage::Other);
            match self.settings.mode {
                Mode::Release if scope == Scope::Everything => self.release(),
                Mode::Release => {}
                _ => self.plan_reaps(scope, &census),
            }
            return self.publish(&census, &underway);
        }
        let repairs = plan::repair(&self.cluster, &mut self.fleet, &mut census, self.manners, situation);
        self.out.notices.extend(repairs.notices);
        repairs.standing.into_iter().for_each(|notice| self.out.remind(notice));

        meter(Stage::Other);
        let is_advisory = self.settings.mode == Mode::Advisory;
        if is_advisory {
            self.compare_sizes();
        }
        if scope == Scope::Everything {
            (self.outlook.judged_at, self.outlook.due, self.outlook.unneeded) = (self.out.now, Vec::new(), Vec::new());
        }
        self.plan_reaps(scope, &census);
        let underway = self.removals.underway(self.out.now);
        let mut promised = Promises::new();
        if census.healthy {
            promised = self.grow(&census, &underway, repairs.orders, meter);
            meter(Stage::Other);
            self.remove_duds(repairs.duds, &census, &underway);
        } else {
            let own = census.own_counts;
            self.out.remind(Notice::ClusterUnhealthy { unready: own.unready, total: own.registered() });
            self.fleet.groups.values_mut().for_each(|group| group.memory.idle.clear());
            self.status.kept.clear();
            self.status.ruled_out.clear();
            self.outlook.orders.clear();
        }
        self.follow_moves(&census, &promised);
        if scope == Scope::Everything {
            if census.healthy {
                self.shrink(&census, &promised, meter);
                meter(Stage::Other);
                self.consolidate(&census, &promised);
            }
            self.count_pods();
        }
        if is_advisory {
            self.note_advice();
        }
        self.publish(&census, &underway);
    }

    /// Growth for pods comes first. It often makes a repair of the same group needless.
    fn grow(&mut self, census: &Census, underway: &Underway, repairs: Vec<plan::Order>, meter: Meter) -> Promises {
        meter(Stage::Growing);
        let now = self.out.now;
        let situation = Situation { now, settings: &self.settings, underway };
        // The same need is planned again and again while only advice comes of it, and ties must fall the same way.
        let mut rewound = (self.settings.mode == Mode::Advisory).then(|| self.rng.clone());
        let rng = rewound.as_mut().unwrap_or(&mut self.rng);
        let growth = plan::grow(&mut self.cluster, &self.fleet, census, &mut self.growth, rng, situation, meter);
        // A pod that no group can help may have waited since before any move.
        let moved_since = self.fleet.moves.underway.iter().map(|it| it.since).min().unwrap_or(now);
        let unhelped = growth.unhelped.iter().flat_map(|it| &it.pods).filter(|pod| pod.created >= moved_since);
        let stranded = growth.orders.iter().flat_map(|(_, pods)| pods).chain(unhelped);
        self.out.notices.extend(self.fleet.moves.blame(stranded.filter(|pod| pod.node().is_none()), now));
        self.outlook.unhelped = growth.unhelped;
        if let Some(limit) = self.settings.limits.max_nodes.filter(|_| growth.ruled_out.contains_key(&Skip::NodeLimit))
        {
            self.out.remind(Notice::NodeLimitReached(limit));
        }
        self.status.ruled_out = growth.ruled_out;
        growth.standing.into_iter().for_each(|notice| self.out.remind(notice));
        growth.ripe_at.inspect(|at| self.agenda.plan_at(Scope::Growth, *at));
        let mut orders = growth.orders;
        if orders.is_empty() && !repairs.is_empty() {
            let mut limits = plan::Headroom::new(&self.cluster, &self.fleet, census, situation);
            orders.extend(repairs.into_iter().filter_map(|order| Some((limits.allow(order)?, Vec::new()))));
        }
        if rewound.is_some() {
            self.advise_orders(orders.into_iter().map(|(order, _)| order).collect());
            return growth.promised;
        }
        for (order, pods) in orders {
            let waiting = pods.iter().filter(|pod| pod.node().is_none()).map(|pod| pod.reference());
            self.resizer.order(order, waiting.collect(), &mut self.fleet, now);
        }
        growth.promised
    }

    fn remove_duds(&mut self, duds: Vec<(Leaver, Aftermath)>, census: &Census, underway: &Underway) {
        if !duds.is_empty() && !self.would_keep_ledger() && !self.manners.repeat_is_safe {
            let what = "is not kept, so machines that have no Node stay: their delete could be sent twice";
            return self.out.remind(Notice::LedgerTrouble(what.into()));
        }
        let mut allowance = Allowance::new(census, Situation { now: self.out.now, settings: &self.settings, underway });
        // Each group has slots of its own, so that one which fails without end holds up no other.
        let mut uncut = underway.uncut.clone();
        for (dud, aftermath) in duds.into_iter().filter(|(dud, _)| !underway.machines.contains(&dud.machine)) {
            let guard = Guard { cluster: &self.cluster, underway };
            if dud.cause != Cause::LaunchFailed
                && let Err(hold) = guard.screen_absentee(self.settings.shrink.storage)
            {
                if hold != StorageHold::Behind {
                    self.out.remind(Notice::KeptForStorage { leaver: dud, hold });
                }
                continue;
            }
            if let Some(why) = allowance.objection(&dud.group, dud.cause) {
                self.out.remind(Notice::RemovalsWait { group: dud.group, why });
                continue;
            }
            let begun = uncut.entry(dud.group.clone()).or_default();
            if *begun < self.settings.shrink.max_removals {
                *begun += 1;
                allowance.take(&dud.group, dud.cause);
                self.begin_removal(dud, aftermath);
            }
        }
    }

    fn shrink(&mut self, census: &Census, promised: &Promises, meter: Meter) {
        meter(Stage::Judging);
        let (now, underway) = (self.out.now, self.removals.underway(self.out.now));
        let situation = Situation { now, settings: &self.settings, underway: &underway };
        let mut shrinkage =
            plan::shrink(&mut self.cluster, &self.fleet, census, &self.growth.hints, &mut self.rechecks, situation);
        for unneeded in shrinkage.unneeded.extract_if(.., |unneeded| promised.contains_key(&unneeded.node.name)) {
            let keep = Keep::Promised(promised[&unneeded.node.name].clone());
            shrinkage.kept.insert(unneeded.node.name, keep);
        }
        meter(Stage::Shrinking);
        let schedule = plan::schedule(&mut shrinkage, &mut self.fleet, census, situation);
        schedule
            .next_in
            .inspect(|wait| self.agenda.plan_at(Scope::Everything, now + (*wait).max(super::MIN_SHRINK_PAUSE)));
        self.status.kept = shrinkage.kept;
        self.report_dead_nodes_with_data();
        shrinkage.withheld.into_iter().for_each(|(group, why)| self.out.remind(Notice::RemovalsWait { group, why }));
        self.outlook.unneeded = shrinkage.unneeded.into_iter().map(|unneeded| unneeded.leaver).collect();
        schedule.due.into_iter().for_each(|leaver| self.begin_removal(leaver, Aftermath::Shrink));
    }

    fn begin_removal(&mut self, leaver: Leaver, aftermath: Aftermath) {
        match self.settings.mode {
            Mode::Advisory => self.advise_removal(leaver),
            _ => self.with_removals(|removals, cx| removals.begin(leaver, aftermath, cx)),
        }
    }

    /// Advice assumes the ledger that a real run with these settings would have.
    pub(super) fn would_keep_ledger(&self) -> bool {
        self.ledger.is_kept() || (self.settings.mode == Mode::Advisory && self.settings.write_ledger)
    }

    fn report_dead_nodes_with_data(&mut self) {
        let notices = self.status.kept.iter().filter_map(|(name, keep)| {
            let Keep::Storage(hold @ (StorageHold::LastCopy(_) | StorageHold::LastImage(_) | StorageHold::Unreadable)) =
                keep
            else {
                return None;
            };
            let node = Some(&self.cluster.host_named(name)?.node).filter(|node| !node.conditions.ready)?;
            let (group, machine) = (self.fleet.group_of(node)?.clone(), node.machine.clone()?);
            let leaver = Leaver { group, machine, node: Some(node.reference()), cause: Cause::Unready };
            Some(Notice::KeptForStorage { leaver, hold: hold.clone() })
        });
        notices.for_each(|notice| self.out.remind(notice));
    }

    fn count_pods(&mut self) {
        let (cluster, settings) = (&self.cluster, &self.settings.grow);
        let stranded = || cluster.waiting().filter(|pod| is_stranded(pod, settings));
        let count = |placement: Placement| stranded().filter(|pod| pod.placement == placement).count() as u32;
        self.status.unschedulable_pods = count(Placement::Unschedulable);
        self.status.unjudged_pods = count(Placement::Unjudged);

        let waiting = stranded().filter(|pod| unmodelled(cluster, pod).is_some());
        self.status.unmodelled_pods = (count_unmodelled(cluster) + waiting.count()) as u32;
        // A running pod is worth a warning only when it is what keeps a node.
        let keeping = self.status.kept.values().filter_map(|keep| match keep {
            Keep::Blocked(key, Blocker::Unmodelled(_)) => cluster.pod(key),
            _ => None,
        });
        let notice = |pod: &Pod| Some(Notice::PodUnmodelled { pod: pod.reference(), rule: unmodelled(cluster, pod)? });
        stranded().chain(keeping).filter_map(|pod| notice(pod)).for_each(|notice| self.out.remind(notice));

        self.status.unreadable_objects = cluster.unreadable().count() as u32;
        for (kind, key, problem) in cluster.unreadable() {
            let (key, error) = (key.clone(), problem.error.clone());
            self.out.remind(match kind {
                Kind::PriorityConfig => Notice::BadPriorities { key, error },
                kind => Notice::Unreadable { kind, key, error },
            });
        }
    }

    fn publish(&mut self, census: &Census, underway: &Underway) {
        let now = self.out.now;
        let situation = Situation { now, settings: &self.settings, underway };
        let groups = || census.groups.iter().filter_map(|(id, entry)| Some((self.fleet.groups.get(id)?, entry)));
        let statuses = groups().map(|(group, entry)| GroupStatus {
            id: group.spec.id.clone(),
            min: group.spec.min,
            max: group.spec.max,
            target: group.settled_size(),
            nodes: entry.counts,
            healthy: entry.healthy && group.fault.is_none(),
            fault: group.fault.clone(),
            halted: group.memory.halt.is_some(),
            delete_failure: group.memory.drains.alarm(now).map(|failure| failure.message.clone()),
            paused: group.memory.pause.is_some(),
            advised: self.outlook.advised_for(&group.spec.id),
            arriving: entry.awaited.saturating_add(entry.counts.starting),
            backoff: group.active_backoff(now).map(|backoff| BackoffStatus {
                code: backoff.code.clone(),
                message: backoff.message.clone(),
                until: backoff.until,
            }),
            unneeded: group.memory.idle.len() as u32,
            price: entry.price.and_then(Result::ok).filter(|_| census.prices_are_money),
            gpu: entry.template.as_ref().and_then(|template| plan::gpu_of(template, self.fleet.gpu_label.as_ref())),
        });
        let statuses: Vec<_> = statuses.collect();
        if self.status.scanned_at.is_none() {
            self.out.notices.extend(plan::unknown_groups(&self.settings, census));
        }
        let status = &mut self.status;
        if (&status.groups, status.nodes, status.healthy) != (&statuses, census.counts, census.healthy) {
            self.status_is_unsaved = true;
        }
        (status.groups, status.nodes, status.healthy) = (statuses, census.counts, census.healthy);
        status.capacity.clone_from(&census.capacity);
        for (_, host) in underway.nodes.iter().filter_map(|node| self.cluster.find(node)) {
            status.capacity.subtract(&host.node.capacity);
        }
        status.in_cooldown = groups().any(|(group, _)| plan::in_cooldown(group, &self.fleet, situation));
        status.movable_nodes = groups().map(|(group, _)| group.memory.movable.len() as u32).sum();
        status.nodes_to_search = self.prospects.nodes_left();
        status.scanned_at = Some(now);
    }
}
