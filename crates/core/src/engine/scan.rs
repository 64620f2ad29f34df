//! One plan, from the census to its orders and the status that it publishes.

use super::agenda::Scope;
use super::{Engine, membership, timers};
use crate::capacity::Capacity;
use crate::fit::{count_unmodelled, unmodelled};
use crate::model::{Group, Kind, Placement, Pod, ReplacementStage, Unmodelled};
use crate::notice::{Leaver, Notice};
use crate::plan::{self, Allowance, Census, Guard, Promises, Situation, Underway, is_stranded};
use crate::reason::{Blocker, Cause, GrowCause, Keep, Skip, StorageHold};
use crate::replace::{self, Notes};
use crate::settings::Mode;
use crate::status::{Activity, BackoffStatus, GroupStatus, Meter};

impl Engine {
    pub(super) fn plan(&mut self, scope: Scope, meter: Meter) {
        meter(Activity::Census);
        if self.settings.mode.scales() {
            self.gather_reservations();
        }
        self.shortlist_offerings(scope);
        super::neighbours::set_aside(&self.cluster, &mut self.fleet, &mut self.out);
        let census = self.take_census();
        meter(Activity::Other);
        if self.settings.mode.scales() {
            self.scale(scope, &census, meter);
        } else {
            self.tend_without_scaling(scope, &census);
        }
        self.publish(&census, &self.underway());
    }

    /// Looks at every node and launch, and brings what is remembered of them up to date.
    fn take_census(&mut self) -> Census {
        let (now, underway) = (self.out.now, self.underway());
        let situation = Situation { now, settings: &self.settings, underway: &underway };
        self.capacity.withdraw_blocked(&mut self.fleet, &underway);
        membership::update(&self.cluster, &mut self.fleet, &self.settings.reap, now);
        let (mut census, lessons) = Census::take(&self.cluster, &self.fleet, situation);
        // A node of another size suggests that its group has been redefined.
        for (id, learned) in &lessons.templates {
            let known = self.fleet.groups.get(id).and_then(|group| group.memory.learned.as_ref());
            if known.is_some_and(|it| it.template.capacity.cpu_millis != learned.template.capacity.cpu_millis) {
                self.reader.describe_soon(id, &mut self.out);
            }
        }
        membership::learn(lessons, &mut self.fleet);
        // A backoff is about the groups' growth, which is someone else's business in a single pass.
        let failures = self.capacity.review(&self.cluster, &mut self.fleet, &census, self.capabilities, situation);
        if self.settings.mode.scales() {
            self.fleet.groups.values_mut().for_each(|group| group.forget_old(now, self.settings.grow.backoff_memory));
            self.out.notices.extend(Capacity::back_off(failures, &mut self.fleet, situation));
        }
        census.count_launches(&self.fleet, situation);
        census
    }

    /// A single pass only reaps, and a release begins nothing.
    fn tend_without_scaling(&mut self, scope: Scope, census: &Census) {
        let patience = self.settings.conduct().longest_wait();
        match patience {
            Some(_) if scope == Scope::Everything => self.plan_reaps(census),
            Some(_) => {}
            None => replace::abandon(&mut self.fleet),
        }
        self.tend_replacements(census, &Promises::new());
        match patience {
            _ if scope != Scope::Everything => {}
            Some(patience) => self.end_pass(patience),
            None => self.release(),
        }
    }

    fn tend_replacements(&mut self, census: &Census, promised: &Promises) {
        if !self.settings.mode.is_dry() {
            self.decide_replacements(census, promised);
            self.with_replacements(Notes::erase_spent);
        }
    }

    fn scale(&mut self, scope: Scope, census: &Census, meter: Meter) {
        let underway = self.underway();
        let situation = Situation { now: self.out.now, settings: &self.settings, underway: &underway };
        let repairs = plan::repair(&self.cluster, &self.fleet, census, self.capabilities, situation);
        repairs.standing.into_iter().for_each(|notice| self.out.remind(notice));
        let is_advisory = self.settings.mode == Mode::Advisory;
        if is_advisory {
            self.compare_sizes();
        }
        if scope == Scope::Everything {
            (self.outlook.judged_at, self.outlook.due, self.outlook.unneeded) = (self.out.now, Vec::new(), Vec::new());
            self.review_rolls(census);
            self.plan_reaps(census);
        }
        // After the reaps, so that growth knows which rolls they have set going.
        self.review_rolls(census);
        let underway = self.underway();
        let mut promised = Promises::new();
        if census.healthy {
            promised = self.grow(census, &underway, repairs.orders, meter);
            meter(Activity::Other);
            self.remove_unregistered(repairs.unregistered, census, &underway);
        } else {
            let own = census.own_counts;
            self.out.remind(Notice::ClusterUnhealthy { unready: own.unready, total: own.registered() });
            self.fleet.groups.values_mut().for_each(|group| group.memory.idle.clear());
            self.status.kept.clear();
            self.status.ruled_out.clear();
            self.outlook.orders.clear();
            self.settle_reservations(Vec::new());
        }
        self.tend_replacements(census, &promised);
        if scope == Scope::Everything {
            if census.healthy {
                self.shrink(census, &promised, meter);
                meter(Activity::Other);
                self.consolidate(census, &promised);
            }
            self.count_pods();
        }
        if is_advisory {
            self.note_advice();
        }
    }

    /// Growth for pods comes first. It often makes a repair of the same group needless.
    fn grow(&mut self, census: &Census, underway: &Underway, repairs: Vec<plan::Order>, meter: Meter) -> Promises {
        meter(Activity::Growing);
        let now = self.out.now;
        let situation = Situation { now, settings: &self.settings, underway };
        // The same need is planned again and again while only advice comes of it, and ties must fall the same way.
        let mut rewound = (self.settings.mode == Mode::Advisory).then(|| self.rng.clone());
        let rng = rewound.as_mut().unwrap_or(&mut self.rng);
        self.growth.trickle.more_are_coming = self.agenda.has_cut_a_burst;
        let growth = plan::grow(
            &mut self.cluster,
            (&self.fleet, census),
            &self.reservations.asked.reservations,
            &mut self.growth,
            rng,
            situation,
            meter,
        );
        // A pod that no group can help may have waited since before any move.
        let moved_since = self.fleet.replacements.moves().map(|(it, _)| it.since).min().unwrap_or(now);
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
            self.advise_orders(orders.drain(..).map(|(order, _)| order).collect());
        }
        self.watch_for_buy_backs(orders.iter().any(|(order, _)| order.cause == Some(GrowCause::Headroom)), underway);
        for (order, pods) in orders {
            let waiting = pods.iter().filter(|pod| pod.node().is_none()).map(|pod| pod.reference());
            self.capacity.order(order, waiting.collect(), &mut self.fleet, &mut self.out);
        }
        self.settle_reservations(growth.outcomes);
        growth.promised
    }

    fn remove_unregistered(
        &mut self,
        unregistered: Vec<(Leaver, Option<ReplacementStage>)>,
        census: &Census,
        underway: &Underway,
    ) {
        if !unregistered.is_empty() && !self.would_keep_ledger() && !self.capabilities.repeat_is_safe {
            let what = "is not kept, so machines that have no Node stay: their delete could be sent twice";
            return self.out.remind(Notice::LedgerTrouble(what.into()));
        }
        let mut allowance = Allowance::new(census, Situation { now: self.out.now, settings: &self.settings, underway });
        // Each group has slots of its own, so that one which fails without end holds up no other.
        let mut undecremented = std::collections::BTreeMap::new();
        for (leaver, replacement) in unregistered.into_iter().filter(|(leaver, _)| !underway.has(&leaver.machine)) {
            let guard = Guard { cluster: &self.cluster, underway };
            if leaver.cause != Cause::LaunchFailed
                && let Err(hold) = guard.screen_unregistered(self.settings.shrink.storage)
            {
                if hold != StorageHold::Behind {
                    self.out.remind(Notice::KeptForStorage { leaver, hold });
                }
                continue;
            }
            if let Some(why) = allowance.objection(&leaver.group, leaver.cause) {
                self.out.remind(Notice::RemovalsWait { group: leaver.group, why });
                continue;
            }
            let begun =
                undecremented.entry(leaver.group.clone()).or_insert_with(|| underway.undecremented(&leaver.group));
            if *begun < self.settings.shrink.max_removals {
                *begun += 1;
                allowance.take(&leaver.group, leaver.cause);
                self.begin_removal(leaver, replacement);
            }
        }
    }

    fn shrink(&mut self, census: &Census, promised: &Promises, meter: Meter) {
        meter(Activity::Judging);
        let (now, underway) = (self.out.now, self.underway());
        let situation = Situation { now, settings: &self.settings, underway: &underway };
        let mut shrinkage =
            plan::shrink(&mut self.cluster, &self.fleet, census, &self.growth.hints, &mut self.rechecks, situation);
        for unneeded in shrinkage.unneeded.extract_if(.., |unneeded| promised.contains_key(&unneeded.node.name)) {
            let keep = Keep::Promised(promised[&unneeded.node.name].clone());
            shrinkage.kept.insert(unneeded.node.name, keep);
        }
        meter(Activity::Shrinking);
        let unneeded = shrinkage.unneeded.iter().map(|it| (&it.leaver.group, &it.node.uid));
        let unjudged = shrinkage.kept.iter().filter(|(_, keep)| **keep == Keep::NotJudgedYet);
        let unjudged = unjudged.filter_map(|(name, _)| Some(&self.cluster.host_named(name)?.node.uid));
        timers::run(timers::UNNEEDED, unneeded, unjudged, &mut self.fleet);
        let schedule = plan::schedule(&mut shrinkage, &self.fleet, census, situation);
        schedule
            .next_in
            .inspect(|wait| self.agenda.plan_at(Scope::Everything, now + (*wait).max(super::MIN_SHRINK_PAUSE)));
        self.status.kept = shrinkage.kept;
        self.report_dead_nodes_with_data();
        shrinkage.withheld.into_iter().for_each(|(group, why)| self.out.remind(Notice::RemovalsWait { group, why }));
        self.outlook.unneeded = shrinkage.unneeded.into_iter().map(|unneeded| unneeded.leaver).collect();
        schedule.due.into_iter().for_each(|leaver| self.begin_removal(leaver, None));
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

        // The scheduler fails on such a pod, and so never calls it unschedulable.
        let failing = cluster.waiting().filter(|pod| pod.placement == Placement::Held);
        let failing =
            Vec::from_iter(failing.filter(|pod| unmodelled(cluster, pod) == Some(Unmodelled::FailingSelector)));
        let waiting = stranded().filter(|pod| unmodelled(cluster, pod).is_some());
        self.status.unmodelled_pods = (count_unmodelled(cluster) + waiting.count() + failing.len()) as u32;
        // A running pod is worth a warning only when it is what keeps a node.
        let keeping = self.status.kept.values().filter_map(|keep| match keep {
            Keep::Blocked(key, Blocker::Unmodelled(_)) => cluster.pod(key),
            _ => None,
        });
        let notice = |pod: &Pod| Some(Notice::PodUnmodelled { pod: pod.reference(), rule: unmodelled(cluster, pod)? });
        stranded()
            .chain(failing)
            .chain(keeping)
            .filter_map(|pod| notice(pod))
            .for_each(|notice| self.out.remind(notice));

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
        let is_shown = |group: &Group| {
            !group.is_dormant() || group.active_backoff(now).is_some() || self.outlook.advised_for(&group.spec.id) > 0
        };
        let statuses = groups().filter(|(group, _)| is_shown(group)).map(|(group, entry)| GroupStatus {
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
            arriving: group.awaited(now, &self.settings.group_defaults).saturating_add(entry.counts.starting),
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
        for (_, host) in underway.leaving().filter_map(|node| self.cluster.find(node)) {
            status.capacity.subtract(&host.node.capacity);
        }
        status.in_cooldown = groups().any(|(group, _)| plan::in_cooldown(group, &self.fleet, situation));
        status.movable_nodes = groups().map(|(group, _)| group.memory.movable.len() as u32).sum();
        let stopped = self.fleet.pools.values().filter_map(|pool| Some((pool.name.clone(), pool.stopped.clone()?)));
        status.stopped_pools = stopped.collect();
        status.nodes_to_search = self.prospects.nodes_left();
        status.scanned_at = Some(now);
    }
}
