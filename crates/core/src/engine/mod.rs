//! Ties the model, the planner and the removal path together.

mod agenda;
mod candidates;
mod clock;
mod compare;
mod consolidate;
mod explain;
mod flaps;
mod ghosts;
mod inherit;
mod inspect;
mod interruptions;
mod karpenter;
mod leftovers;
mod membership;
mod neighbours;
mod outlook;
mod pools;
mod reader;
mod reaper;
mod release;
mod replacements;
mod requests;
mod reservations;
mod rolls;
mod scan;
mod statuses;
mod storage;
mod surges;
mod taints;
mod timers;
mod watches;

use std::time::Duration;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use self::agenda::{Agenda, Scope};
use crate::capacity::{self, Capacity};
use crate::instructions::Instructions;
use crate::ledger::Ledger;
use crate::model::{Capabilities, Change, Cluster, Fleet, Identity, Kind, Node, Object, Pod, ReplacementId, Timestamp};
use crate::notice::Notice;
use crate::outbox::Outbox;
use crate::plan::moves::Prospects;
use crate::plan::{GrowthMemory, Rechecks, Situation, Underway, is_stranded};
use crate::protocol::{Effect, NodeUpdate, Reply, StorageReply, Ticket};
use crate::removal::{Context, Removals};
use crate::replace::Notes;
use crate::settings::{Mode, Settings};
use crate::status::{Activity, Meter, Status};
use crate::store::ledger::Memory;

/// The longest that the status ConfigMap goes unwritten.
const HEARTBEAT: Duration = Duration::from_secs(60);
/// Judging every node is the costliest plan, so timers that run out one after another share a pass.
const MIN_SHRINK_PAUSE: Duration = Duration::from_secs(1);
/// How long a slow plan shows in the status.
const SLOW_PLAN_MEMORY: Duration = Duration::from_secs(300);
/// How long a group that has left the selection is remembered.
const GROUP_MEMORY: Duration = Duration::from_secs(3600);

/// What one step asks of the driver.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// Requests to start. They may run in any order, and at once.
    pub effects: Vec<Effect>,
    /// What to tell people.
    pub notices: Vec<Notice>,
    /// When to step again if nothing is observed or answered before.
    pub wake_at: Timestamp,
    /// Another process has claimed the ledger. The driver must stop.
    pub deposed: bool,
}

/// The autoscaler without its I/O. Observations, replies and the time go in; effects and the next wake-up come out.
///
/// A driver builds it once the process leads, calls [`Self::observe`] and [`Self::answer`] as things happen, and
/// [`Self::step`] after each batch of those and at [`Output::wake_at`]. The time must never go back.
#[derive(Clone, Debug)]
pub struct Engine {
    settings: Settings,
    capabilities: Capabilities,
    identity: Identity,
    rng: ChaCha8Rng,
    cluster: Cluster,
    fleet: Fleet,
    ledger: Ledger,
    /// A predecessor's ledger, until the claim has made it final and the first reads are in.
    inheritance: Option<Memory>,
    /// What the ledger was last known to need no write for.
    saved: Option<Memory>,
    reader: reader::Reader,
    /// `None` without `--node-pools`.
    pools: Option<pools::Pools>,
    capacity: Capacity,
    notes: Notes,
    /// The replacements that have asked for a plan.
    undecided: Vec<ReplacementId>,
    removals: Removals,
    reaper: reaper::Reaper,
    interruptions: interruptions::Interruptions,
    restorer: surges::Restorer,
    release: release::Release,
    soft_taints: candidates::SoftTaints,
    leftovers: leftovers::Leftovers,
    storage: storage::StorageChores,
    instructions: Instructions,
    outlook: outlook::Outlook,
    comparison: compare::Comparison,
    reservations: reservations::Reservations,
    growth: GrowthMemory,
    rechecks: Rechecks,
    prospects: Prospects,
    agenda: Agenda,
    out: Outbox,
    status: Status,
    status_is_unsaved: bool,
    next_tick: Timestamp,
    /// A tick has passed, and its chores wait for the next full plan.
    chores_are_due: bool,
    /// Nodes, readings or the time have changed, so there may be a removal to adopt.
    may_adopt: bool,
    clock: clock::Clock,
    /// Since when only the watch on a lesser kind has been behind.
    awaits_watch_since: Option<Timestamp>,
    is_acting: bool,
}

impl Engine {
    /// An engine that knows nothing yet. The seed breaks ties between groups.
    pub fn new(settings: Settings, capabilities: Capabilities, identity: Identity, seed: u64, now: Timestamp) -> Self {
        Self {
            capabilities,
            rng: ChaCha8Rng::seed_from_u64(seed),
            cluster: Cluster::new(settings.expendable_cutoff).with_scheduler(settings.scheduler.clone()),
            fleet: Fleet::default(),
            ledger: Ledger::new(identity.instance.clone(), settings.write_ledger && !settings.mode.is_dry()),
            inheritance: None,
            saved: None,
            reader: Default::default(),
            pools: settings.has_node_pools.then(Default::default),
            capacity: Capacity::new(identity.instance.clone()),
            notes: Notes::default(),
            undecided: Vec::new(),
            removals: Removals::default(),
            reaper: reaper::Reaper::new(now),
            interruptions: Default::default(),
            restorer: Default::default(),
            release: Default::default(),
            soft_taints: Default::default(),
            leftovers: Default::default(),
            storage: Default::default(),
            instructions: Instructions::default(),
            outlook: Default::default(),
            comparison: Default::default(),
            reservations: Default::default(),
            growth: GrowthMemory::default(),
            rechecks: Rechecks::default(),
            prospects: Prospects::default(),
            agenda: Agenda::default(),
            out: Outbox::new(settings.mode.is_dry()),
            status: Status::default(),
            status_is_unsaved: false,
            next_tick: now,
            chores_are_due: false,
            may_adopt: true,
            clock: Default::default(),
            awaits_watch_since: None,
            is_acting: false,
            settings,
            identity,
        }
    }

    /// Takes in one watch event.
    pub fn observe(&mut self, now: Timestamp, kind: Kind, change: Change) {
        if let Change::Put(_, Object::Node(node)) = &change {
            self.observe_node(node, now);
        }
        match &change {
            Change::Put(_, Object::Pod(pod)) if self.is_newly_stranded(pod) => {
                self.agenda.pod_is_stranded(pod.key.clone(), now)
            }
            _ if kind.is_storage() || self.cluster.views.is_overdue(kind) => {}
            Change::Listing | Change::Lost => self.clock.lose_sight(),
            Change::Synced => self.agenda.plan_at(Scope::Growth, now),
            _ => {}
        }
        if kind == Kind::Control {
            self.instructions.note_watch_event();
        }
        self.wake_reservations(kind, &change, now);
        self.may_adopt |= kind == Kind::Node;
        self.reaper.is_stale |= kind == Kind::Node;
        self.cluster.apply(kind, change);
    }

    /// Looks at a Node while the model still has its last version.
    fn observe_node(&mut self, node: &Node, now: Timestamp) {
        if self.settings.mode == Mode::Advisory {
            self.compare_node(node, now);
        }
        if self.settings.reap.flappy {
            self.reaper.flaps.observe(node, &self.cluster, now);
        }
        if self.settings.reap.interrupted {
            self.note_interruption_marks(node);
        }
        self.wake_replacements_for(node, now);
    }

    /// The scheduler rewrites a pod's condition at every attempt. Only the first refusal is news.
    fn is_newly_stranded(&self, pod: &Pod) -> bool {
        self.is_acting
            && self.settings.mode.scales()
            && is_stranded(pod, &self.settings.grow)
            && self.cluster.pod(&pod.key).is_none_or(|held| held.uid != pod.uid || held.placement != pod.placement)
    }

    /// Takes in the reply to an effect.
    pub fn answer(&mut self, _now: Timestamp, ticket: Ticket, mut reply: Reply) {
        if let Reply::Pods(Ok(pods)) = &mut reply {
            *pods = pods.drain(..).map(|pod| self.cluster.admit_listed(pod)).collect();
        }
        if let Reply::Node(Ok(NodeUpdate::Written(node) | NodeUpdate::Outdated(node))) = &reply {
            self.note_interruption_marks(node);
            self.cluster.refresh_node((**node).clone());
            self.may_adopt = true;
        }
        if let Reply::Storage(Ok(StorageReply::Written(record) | StorageReply::Outdated(record))) = &reply {
            self.cluster.refresh_storage_node(record.clone());
        }
        self.out.receive(ticket, reply);
    }

    /// Does whatever is due. It is cheap when nothing is.
    pub fn step(&mut self, now: Timestamp) -> Output {
        self.step_metered(now, &mut |_| {})
    }

    /// As [`Self::step`], for a driver that times its stages.
    pub fn step_metered(&mut self, now: Timestamp, meter: Meter) -> Output {
        self.advance_clocks(now);
        self.tick();
        self.limit_wait_for_watches();
        self.take_replies();
        if self.clock.is_catching_up(&self.ledger, &mut self.out) {
            self.send_reads_and_ledger();
            return self.output();
        }
        if self.may_act() {
            self.note_unread_ledger();
            self.follow_instructions();
            self.adopt_removals();
            self.tend_interruptions();
            self.tend_reaper();
            self.tend_reservations();
            self.advance_writes();
            self.plan_if_due(meter);
            self.undo_stray_surges();
            self.leftovers.advance(&self.cluster, &self.fleet, &mut self.out);
        }
        self.send_reads_and_ledger();
        self.out.drop_unclaimed();
        self.output()
    }

    /// Tells the engine when the driver finished with its last step, so that a long one is not taken for a stall, and
    /// does not crowd out the calls that it has decided.
    pub fn worked_until(&mut self, now: Timestamp) {
        let took = now.since(self.out.now);
        if took > clock::LONGEST_STEP {
            return;
        }
        self.clock.note_work(now);
        if took > self.settings.scan_interval.max(agenda::SLOW_STEP) {
            self.status.slow_plan = Some((now, took));
            self.out.remind(Notice::SlowPlan);
        }
        self.agenda.note_step(now, took);
        self.capacity.allow_for(took);
    }

    /// The state of things, as of the last plan.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Runs each group's clock for the time since the last step, if both it and the cluster were in view.
    fn advance_clocks(&mut self, now: Timestamp) {
        let elapsed = self.clock.advance(now, &mut self.ledger, &mut self.out);
        let readable = self.fleet.groups.values_mut().filter(|group| group.current().is_some());
        readable.for_each(|group| group.memory.watched += elapsed);
    }

    fn tick(&mut self) {
        let now = self.out.now;
        if now >= self.next_tick {
            self.next_tick = now + self.settings.scan_interval.max(Duration::from_millis(100));
            self.status.ticked_at = Some(now);
            self.status.slow_plan.take_if(|(ended, _)| now.since(*ended) > SLOW_PLAN_MEMORY);
            (self.chores_are_due, self.may_adopt) = (true, true);
            self.instructions.apply_again();
            self.instructions.poll(now, &self.cluster);
            self.reader.read_everything(&mut self.out);
            self.pools.iter_mut().for_each(|pools| pools.list_soon(&mut self.out));
            self.agenda.plan_at(Scope::Everything, now);
            self.out.forget_old_reminders();
        }
    }

    fn take_replies(&mut self) {
        self.collect_ledger();
        self.collect_instructions();
        self.soft_taints.collect(&mut self.out);
        self.storage.advance(&mut self.cluster, &self.settings, &mut self.out);
        let Self { reader, pools, cluster, fleet, settings, out, .. } = self;
        let have_pools_changed = pools.as_mut().is_some_and(|pools| pools.collect(cluster, fleet, settings, out));
        if reader.collect(fleet, settings, self.capabilities, out) || have_pools_changed {
            (self.may_adopt, self.reaper.is_stale) = (true, true);
            self.instructions.apply_again();
            self.agenda.plan_soon(Scope::Growth, self.out.now);
        }
    }

    /// Nothing is written until the ledger is claimed, the cluster has synced and the groups have been read.
    fn may_act(&mut self) -> bool {
        if !self.is_acting
            && !self.ledger.is_unclaimed()
            && self.cluster.views.is_synced()
            && self.reader.is_warm(&mut self.out)
            && self.pools.as_ref().is_none_or(|pools| pools.is_warm(&mut self.out))
        {
            self.is_acting = true;
            self.inherit();
            self.recall_interruptions();
        }
        self.is_acting && !self.ledger.is_lost() && !self.status.pass_is_over
    }

    fn adopt_removals(&mut self) {
        self.may_adopt |= self.removals.has_confirmed(&self.ledger);
        if self.cluster.views.is_synced() && !self.settings.mode.is_dry() && std::mem::take(&mut self.may_adopt) {
            self.with_removals(Removals::adopt);
            if self.cluster.noted_nodes().next().is_some() {
                self.with_replacements(Notes::read);
            }
        }
    }

    /// Moves replacements, resizes and removals on until none can, since each may be waiting for another.
    fn advance_writes(&mut self) {
        if self.removals.is_empty() && self.fleet.replacements.0.is_empty() {
            while self.advance_resizes() {}
            return;
        }
        let (now, before) = (self.out.now, self.underway());
        while self.follow_replacements() | self.advance_resizes() | self.with_removals(Removals::advance) {}
        let after = self.underway();
        let has_ended = after.iter().len() < before.iter().len();
        if after.active() < before.active()
            || after.draining() < before.draining()
            || (has_ended && self.has_a_reaper())
        {
            self.agenda.plan_at(Scope::Everything, now + MIN_SHRINK_PAUSE);
        }
        // A Node that a removal has let go may have marks, or a machine, that another must now follow.
        if has_ended {
            self.with_removals(Removals::adopt);
            self.advance_writes();
        }
    }

    fn advance_resizes(&mut self) -> bool {
        if self.capacity.is_idle(&self.fleet) {
            return false;
        }
        let underway = &self.underway();
        let Self { settings, cluster, ledger, instructions, out, .. } = self;
        let mut cx = capacity::Context {
            settings,
            capabilities: self.capabilities,
            cluster,
            underway,
            ledger,
            instructions,
            out,
        };
        let has_ended = self.capacity.advance(&mut self.fleet, &mut cx);
        if has_ended {
            self.agenda.plan_soon(Scope::Growth, self.out.now);
        }
        has_ended
    }

    fn underway(&self) -> Underway {
        self.removals.underway(&self.fleet, self.out.now)
    }

    fn plan_if_due(&mut self, meter: Meter) {
        // Pools go on while the node groups cannot be listed.
        let has_only_pools = !self.reader.is_reachable() && self.pools.as_ref().is_some_and(pools::Pools::is_listed);
        if !self.cluster.views.is_synced() || !(has_only_pools || self.reader.is_warm(&mut self.out)) {
            return;
        }
        let is_writing = || !self.capacity.is_idle(&self.fleet) || self.removals.are_sending();
        let Some(scope) = self.agenda.take_due(&self.cluster, is_writing, &mut self.out) else { return };
        self.plan(scope, meter);
        self.advance_writes();
        if scope == Scope::Everything && std::mem::take(&mut self.chores_are_due) {
            self.do_chores(meter);
        }
        self.agenda.keep_waking(&mut self.out);
    }

    /// What is done once a scan interval, however often plans are made.
    fn do_chores(&mut self, meter: Meter) {
        let (now, underway) = (self.out.now, self.underway());
        let situation = Situation { now, settings: &self.settings, underway: &underway };
        let (is_dry, is_a_pass) = (self.settings.mode.is_dry(), self.settings.mode.is_a_pass());
        if !is_dry {
            self.storage.clear_strays(&self.cluster, &self.removals, &self.identity, &mut self.out);
        }
        if is_a_pass {
            return;
        }
        if !is_dry {
            meter(Activity::Marking);
            self.soft_taints.update(&self.cluster, &self.fleet, situation, &mut self.out);
            meter(Activity::Other);
        }
        let denials = Vec::from_iter(self.surge_denials());
        self.status.surge_is_denied = !denials.is_empty();
        denials.into_iter().for_each(|notice| self.out.remind(notice));
        self.status.taints = taints::count(&self.cluster, &self.settings.health);
        if let Some(taint) = self.capabilities.predecessor_taint.filter(|_| !is_dry) {
            self.leftovers.find(taint, &self.cluster, &self.fleet, situation);
        }
        self.fleet
            .groups
            .retain(|_, group| group.selected || now.since(*group.deselected_at.get_or_insert(now)) < GROUP_MEMORY);

        let memory =
            Some(Memory::of(&self.identity, now, &self.fleet, self.removals.entries(&self.fleet)).without_clocks());
        if std::mem::take(&mut self.status_is_unsaved) || memory != self.saved {
            self.saved = memory;
            self.ledger.touch();
        }
    }

    fn send_reads_and_ledger(&mut self) {
        self.reader.ask(&mut self.fleet, &mut self.out);
        // Karpenter's machines are known by their Nodes, and a listing that lacked some would make them look new.
        if self.cluster.views.is_synced() || !self.settings.compares() {
            self.pools.iter_mut().for_each(|pools| pools.ask(&mut self.fleet, &mut self.out));
        }
        self.instructions.flush(&mut self.out);
        let now = self.out.now;
        if self.is_acting && now.since(self.ledger.last_write()) >= HEARTBEAT {
            self.ledger.touch();
        }
        let Self { identity, fleet, removals, inheritance, .. } = self;
        self.ledger.flush(&mut self.out, || match inheritance {
            Some(memory) => memory.claimed_by(identity).print(),
            None => Memory::of(identity, now, fleet, removals.entries(fleet)).print(),
        });
    }

    fn output(&mut self) -> Output {
        let wake_at = self.out.wake_at.take().map_or(self.next_tick, |at| at.min(self.next_tick));
        if self.is_acting {
            self.clock.expect_step(wake_at, self.cluster.views.is_synced());
        }
        self.status.cluster_synced = self.cluster.views.is_synced() && !self.cluster.views.has_overdue();
        self.status.provider_reachable =
            self.reader.is_reachable() && self.pools.as_ref().is_none_or(pools::Pools::is_listed);
        self.status.removals = self.removals.statuses();
        let (effects, notices) = (std::mem::take(&mut self.out.effects), std::mem::take(&mut self.out.notices));
        Output { effects, notices, wake_at, deposed: self.ledger.is_lost() }
    }

    fn with_removals<T>(&mut self, work: impl FnOnce(&mut Removals, &mut Context) -> T) -> T {
        let underway = self.underway();
        let Self { settings, identity, cluster, fleet, ledger, instructions, out, .. } = self;
        let (now, capabilities, underway, node_health) =
            (out.now, self.capabilities, &underway, &self.reaper.node_health);
        let mut cx = Context {
            now,
            settings,
            identity,
            capabilities,
            cluster,
            fleet,
            ledger,
            instructions,
            out,
            underway,
            node_health,
            turn_is_free: false,
            has_admitted: false,
        };
        work(&mut self.removals, &mut cx)
    }
}
