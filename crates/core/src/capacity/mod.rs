//! The owner of every launch. Nothing else adds one, moves one on, or changes a group's size without a delete.
//!
//! ```text
//! Wanted ─▶ Sent ─▶ Open ─▶ Bound ─▶ Joined
//!   │        │      │  ▲      │
//!   ▼        ▼      ▼  │      ▼
//!    Rejected      Overdue  Failed
//! ```
//!
//! The [`writer`] takes a launch as far as `Open`, and the [`account`] follows it from there.

mod account;
mod backoff;
pub(crate) mod batches;
mod writer;

use std::collections::BTreeMap;
use std::time::Duration;

use self::account::Account;
pub(crate) use self::writer::Context;
use self::writer::Writer;
use crate::model::{
    Capabilities, Cluster, Fleet, Group, GroupId, InstanceId, Launch, LaunchId, LaunchState, MAX_LAUNCHES, PodRef,
    Purpose, ReplacementId, Timestamp,
};
use crate::notice::Notice;
use crate::outbox::Outbox;
use crate::plan::{Census, Order, Situation, Underway};
use crate::reason::GrowCause;

#[derive(Clone, Debug)]
pub(crate) struct Capacity {
    ids: LaunchIds,
    accounts: BTreeMap<GroupId, Account>,
    /// The groups that have a change of size queued or unsettled.
    writers: BTreeMap<GroupId, Writer>,
}

#[derive(Clone, Debug)]
struct LaunchIds {
    by: InstanceId,
    issued: u64,
}

impl LaunchIds {
    fn launch(&mut self, purpose: Purpose, state: LaunchState, after: Timestamp) -> Launch {
        self.issued += 1;
        Launch { id: LaunchId { by: self.by.clone(), serial: self.issued }, purpose, state, after }
    }
}

/// A group failed to deliver some machines.
#[derive(Clone, Debug)]
pub(crate) struct LaunchFailure {
    group: GroupId,
    error: crate::model::LaunchError,
    machines: u32,
}

impl Capacity {
    pub fn new(us: InstanceId) -> Self {
        Self { ids: LaunchIds { by: us, issued: 0 }, accounts: BTreeMap::new(), writers: BTreeMap::new() }
    }

    /// Carries out what a plan has decided for pods or repairs. `pods` are those that wait for it.
    pub fn order(
        &mut self,
        Order { change, cause, batch }: Order,
        pods: Vec<PodRef>,
        fleet: &mut Fleet,
        out: &mut Outbox,
    ) {
        let Some(group) = fleet.groups.get_mut(&change.group) else { return };
        let count = change.to.abs_diff(change.from);
        let (purpose, count) = match cause {
            None => return self.writer(group, out.now).give_back(count),
            Some(GrowCause::Pods(_) | GrowCause::Batch | GrowCause::Headroom) => {
                let plain = if cause == Some(GrowCause::Headroom) { Purpose::Headroom } else { Purpose::Pods };
                let purpose = batch.map_or(plain, Purpose::Batch);
                let retried = retry_overdue(group, count, &purpose, out);
                (purpose, count - retried)
            }
            Some(GrowCause::Replacement) => (Purpose::Unregistered, count),
            Some(_) => (Purpose::Minimum, count),
        };
        if count > 0 {
            self.launch(group, purpose, count, out.now);
            self.writer(group, out.now).note_pods(cause, pods);
        }
    }

    pub fn launch(&mut self, group: &mut Group, purpose: Purpose, count: u32, now: Timestamp) {
        let wanted = |_| self.ids.launch(purpose.clone(), LaunchState::Wanted, Timestamp::default());
        group.launches.0.extend((0..count.min(MAX_LAUNCHES)).map(wanted));
        self.writer(group, now).note_order(group, now);
    }

    /// Sends a replacement's rejected launches again.
    pub fn resend(&mut self, group: &mut Group, replacement: &ReplacementId, now: Timestamp) {
        for launch in group.launches.0.iter_mut().filter(|it| it.purpose.replacement() == Some(replacement)) {
            if let LaunchState::Rejected(_) = launch.state {
                launch.state = LaunchState::Wanted;
            }
        }
        self.writer(group, now).note_order(group, now);
    }

    /// Gives a replacement's launches another purpose. Those that have not been sent are dropped.
    pub fn release(group: &mut Group, replacement: &ReplacementId, purpose: &Purpose) {
        group.launches.0.retain_mut(|launch| {
            if launch.purpose.replacement() != Some(replacement) {
                return true;
            }
            launch.purpose = purpose.clone();
            !matches!(launch.state, LaunchState::Wanted | LaunchState::Rejected(_))
        });
    }

    /// Gives one launch another purpose.
    pub fn reassign(group: &mut Group, id: &LaunchId, purpose: Purpose) {
        group
            .launches
            .0
            .iter_mut()
            .find(|launch| launch.id == *id)
            .into_iter()
            .for_each(|it| it.purpose = purpose.clone());
    }

    fn writer(&mut self, group: &Group, now: Timestamp) -> &mut Writer {
        self.writers.entry(group.spec.id.clone()).or_insert_with(|| Writer::new(group, now))
    }

    pub fn has_made(&self, launch: &LaunchId) -> bool {
        launch.by == self.ids.by
    }

    pub fn has_just_ordered(&self, now: Timestamp) -> bool {
        self.writers.values().any(|writer| writer.ordered_at == now)
    }

    /// Whether the group's launches that are marked as sent are only being written down, and can still be called off.
    pub fn is_recording(&self, group: &GroupId) -> bool {
        self.writers.get(group).is_some_and(Writer::is_recording)
    }

    pub fn is_writing(&self, group: &GroupId) -> bool {
        self.writers.contains_key(group)
    }

    pub fn is_calling(&self, group: &GroupId) -> bool {
        self.writers.get(group).is_some_and(Writer::is_calling)
    }

    /// Time that the engine has spent on a step does not count against the orders that wait.
    pub fn allow_for(&mut self, took: Duration) {
        self.writers.values_mut().for_each(|writer| writer.allow_for(took));
    }

    pub fn is_idle(&self, fleet: &Fleet) -> bool {
        self.writers.is_empty() && !fleet.groups.values().any(Group::is_resizing)
    }

    /// Takes back the orders that wait behind a delete, so that the plan about to be made decides them afresh.
    pub fn withdraw_blocked(&mut self, fleet: &mut Fleet, underway: &Underway) {
        for (id, writer) in self.writers.iter_mut().filter(|(id, _)| underway.holds_size(id)) {
            fleet.groups.get_mut(id).into_iter().for_each(|group| writer.withdraw_orders(group));
        }
    }

    /// Moves each group's change of size on. Returns whether one has ended, which calls for a new plan.
    pub fn advance(&mut self, fleet: &mut Fleet, cx: &mut Context) -> bool {
        let mut has_ended = false;
        for (id, group) in &mut fleet.groups {
            if group.is_resizing() || self.writers.contains_key(id) {
                let writer = self.writer(group, cx.out.now);
                has_ended |= writer.advance(group, &fleet.replacements, cx);
                if writer.is_idle(group) {
                    self.writers.remove(id);
                }
            }
        }
        has_ended
    }

    /// Holds each readable group's launches against its size and its members.
    pub fn review(
        &mut self,
        cluster: &Cluster,
        fleet: &mut Fleet,
        census: &Census,
        capabilities: Capabilities,
        situation: Situation,
    ) -> Vec<LaunchFailure> {
        self.accounts.retain(|id, _| fleet.groups.contains_key(id));
        let mut failures = Vec::new();
        for (id, entry) in &census.groups {
            let Some(group) = fleet.groups.get_mut(id).filter(|group| group.current().is_some()) else { continue };
            let omitted = (!capabilities.lists_all).then(|| account::omitted(group, entry, cluster));
            let deregistered = &fleet.deregistered;
            let facts = account::Facts { cluster, entry, omitted: omitted.as_ref(), deregistered, situation };
            self.accounts.entry(id.clone()).or_default().review(group, &mut self.ids, facts, &mut failures);
            account::drop_spent_standbys(fleet, id, situation.underway);
        }
        failures
    }

    /// Rests the groups that have failed to deliver, and says so.
    pub fn back_off(failures: Vec<LaunchFailure>, fleet: &mut Fleet, situation: Situation) -> Vec<Notice> {
        let rest = |failure: LaunchFailure| {
            let group = fleet.groups.get_mut(&failure.group)?;
            Some(backoff::begin(group, &failure.error, failure.machines, situation.now, &situation.settings.grow))
        };
        failures.into_iter().filter_map(rest).collect()
    }
}

/// The cloud is still trying to fill an overdue launch's place, so asking again would get two machines in the end.
fn retry_overdue(group: &mut Group, most: u32, purpose: &Purpose, out: &mut Outbox) -> u32 {
    let (since, mut count) = (group.memory.watched, 0);
    for launch in group.launches.0.iter_mut().filter(|it| it.state == LaunchState::Overdue).take(most as usize) {
        (launch.state, count) = (LaunchState::Open { since }, count + 1);
        // Pods will fill its node, which then replaces nothing.
        if launch.purpose.replacement().is_none() && (launch.purpose.outlasts_joining() || *purpose != Purpose::Pods) {
            launch.purpose = purpose.clone();
        }
    }
    if count > 0 {
        group.memory.grew_at = Some(out.now);
        out.tell(Notice::LaunchesRetried { group: group.spec.id.clone(), machines: count });
    }
    count
}

/// When the cluster's newest Node registered, by the API server's clock.
fn newest_node(cluster: &Cluster) -> Timestamp {
    cluster.hosts().map(|(_, host)| host.node.created).max().unwrap_or_default()
}
