//! Checks what came of earlier plans: whether the scheduler used the room that it had, and whether new nodes helped.

mod doubts;
mod nominations;
mod purchases;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use self::doubts::Doubts;
pub(super) use self::nominations::Nominations;
use self::purchases::{Deliveries, Purchases};
use super::Situation;
use super::census::Census;
use super::demand::AlikePods;
use crate::model::{Cluster, Fleet, GroupId, Pod, PodClass, Text, Timestamp};
use crate::reason::Skip;

/// How long the scheduler may leave a pod pending that it could place. That covers its backoff, and the default grace
/// period of the pods that it preempts.
const SCHEDULER_PATIENCE: Duration = Duration::from_secs(60);
/// How soon after a deadline to plan again.
const MOMENT: Duration = Duration::from_secs(1);

/// What one plan expects for a class of pods.
#[derive(Default)]
pub(super) struct Expected {
    /// Some of them have room on an existing node.
    pub has_room: bool,
    /// That room may depend on nodes that have yet to come, go or return.
    pub is_contingent: bool,
    /// The groups whose arriving or new nodes are for them, each with whether this plan adds one.
    pub groups: BTreeMap<GroupId, bool>,
}

/// What the results so far allow a plan to do for a class of pods.
#[derive(Clone, Default)]
pub(super) struct Restraint {
    /// The groups, by their place in the market, that must add no node for them.
    pub barred: Vec<usize>,
    /// The groups of pools that could offer them too few values of a label, each with that label.
    pub too_narrow: BTreeMap<usize, Text>,
    /// Nobody knows whether a new node helps, so only one pod is planned for.
    pub is_probe: bool,
    /// A node has just come that may yet get what it lacks, so nothing is bought before this time.
    pub paused_until: Option<Timestamp>,
}

impl Restraint {
    /// Why the offering must add no node for them.
    pub fn objection(&self, at: usize) -> Option<Skip> {
        let too_narrow = || self.too_narrow.get(&at).cloned().map(Skip::MinValues);
        self.barred.contains(&at).then_some(Skip::DidNotHelp).or_else(too_narrow)
    }
}

/// Pods have room on existing nodes, and the scheduler has yet to use it.
#[derive(Clone, Debug)]
struct UnusedRoom {
    since: Timestamp,
    due: Timestamp,
    /// When the newest node registered that the scheduler has had all that time.
    newest_node: Timestamp,
    /// A plan has found the room still there after the time was up.
    is_overdue: bool,
}

/// One class of pods, for as long as any of them needs a place.
#[derive(Clone, Debug)]
struct Record {
    sample: Arc<Pod>,
    /// How many there were at the last plan, and when the oldest was created.
    backlog: (usize, Timestamp),
    room: Option<UnusedRoom>,
    /// The scheduler has declined the nodes that registered up to this time.
    declined_up_to: Option<Timestamp>,
    /// After that happened, one of the pods was placed.
    has_been_helped: bool,
    purchases: Purchases,
}

impl Record {
    fn new(sample: Arc<Pod>) -> Self {
        let (backlog, purchases) = Default::default();
        Self { sample, backlog, room: None, declined_up_to: None, has_been_helped: false, purchases }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Results {
    records: HashMap<PodClass, Record>,
    doubts: Doubts,
    /// As [`Cluster::labels_read`], when the classes were last worked out.
    labels_read: usize,
}

impl Results {
    /// Compares the last plan with what has happened. The cluster learns which nodes the scheduler has declined for
    /// which pods, so that no kind of plan counts on those.
    pub fn review<'c>(
        &mut self,
        classes: impl Iterator<Item = &'c AlikePods>,
        cluster: &mut Cluster,
        fleet: &Fleet,
        census: &Census,
        at: Situation,
    ) {
        let mut earlier = std::mem::take(&mut self.records);
        if std::mem::replace(&mut self.labels_read, cluster.labels_read()) != self.labels_read {
            earlier = earlier.into_values().map(|record| (cluster.class_now(&record.sample), record)).collect();
            self.doubts.reclassify(cluster);
        }
        let mut served_since = Vec::new();
        let mut deliveries = Deliveries::new(cluster, fleet, census);
        for class in classes {
            let key = class.sample.class();
            let mut record = earlier.remove(&key).unwrap_or_else(|| Record::new(class.sample.clone()));
            let (count, oldest) = std::mem::replace(&mut record.backlog, (class.pods.len(), class.waiting_since));
            if class.pods.len() < count || (count > 0 && class.waiting_since > oldest) {
                served_since.extend(record.room.take().map(|room| room.since));
                record.has_been_helped |= record.declined_up_to.take().is_some();
                record.purchases.pod_was_placed();
            }
            record.purchases.review(&class.sample, &mut deliveries, at);
            if let Some(room) = record.room.take_if(|room| room.is_overdue) {
                record.purchases.room_was_declined(&class.sample, room.newest_node, &mut deliveries, at.now);
                record.declined_up_to = Some(room.newest_node);
            }
            self.records.insert(key, record);
        }
        self.doubts.review(&mut deliveries, at);
        drop(deliveries);
        // A scheduler that places pods which have waited as long is only working through its queue.
        served_since.extend(earlier.into_values().filter_map(|record| Some(record.room?.since)));
        if let Some(served_since) = served_since.into_iter().min() {
            let rooms = self.records.values_mut().filter_map(|record| record.room.as_mut());
            rooms.filter(|room| room.since >= served_since).for_each(|room| room.due = at.now + SCHEDULER_PATIENCE);
        }
        let mut declined = Vec::from_iter(self.doubts.confirmed());
        declined.extend(self.records.iter().filter_map(|(key, it)| Some((key.clone(), it.declined_up_to?))));
        declined.sort_by_key(|(_, up_to)| *up_to);
        cluster.declined = declined.into_iter().collect();
    }

    /// `groups` are those of the market, in its order.
    pub fn restraint<'a>(
        &self,
        class: &AlikePods,
        groups: impl Iterator<Item = &'a GroupId>,
        now: Timestamp,
    ) -> Restraint {
        let Some(record) = self.records.get(&class.sample.class()) else { return Restraint::default() };
        let mut barred = Vec::new();
        if record.declined_up_to.is_some() || record.purchases.has_failures() {
            let (own, shared) =
                (record.purchases.bars(), record.declined_up_to.map(|_| self.doubts.bars(&class.sample)));
            let is_barred = |id| own(id) || shared.as_ref().is_some_and(|bars| bars(id));
            barred.extend(groups.enumerate().filter(|(_, id)| is_barred(id)).map(|(at, _)| at));
        }
        Restraint {
            barred,
            too_narrow: BTreeMap::new(),
            is_probe: record.declined_up_to.is_some() && !record.has_been_helped,
            paused_until: record.purchases.paused_until().filter(|until| now < *until),
        }
    }

    /// Notes what a plan expects of each class. Returns when that should next be looked at.
    pub fn expect(
        &mut self,
        expected: Vec<(Arc<Pod>, Expected)>,
        cluster: &Cluster,
        fleet: &Fleet,
        census: &Census,
        Situation { now, settings, .. }: Situation,
    ) -> Option<Timestamp> {
        let (mut deliveries, mut next) = (Deliveries::new(cluster, fleet, census), None::<Timestamp>);
        let open = || cluster.hosts().filter(|(_, host)| host.is_open());
        let newest_node = std::cell::LazyCell::new(|| open().map(|(_, host)| host.node.created).max());
        for (pod, expected) in expected {
            let Some(record) = self.records.get_mut(&pod.class()) else { continue };
            for (id, is_new) in expected.groups {
                record
                    .declined_up_to
                    .into_iter()
                    .for_each(|up_to| self.doubts.note(&id, &record.sample, up_to, &mut deliveries, now));
                record.purchases.note(id, is_new, &mut deliveries);
            }
            if !expected.has_room {
                record.room = None;
                continue;
            }
            let room = record.room.get_or_insert_with(|| UnusedRoom {
                since: now,
                due: now + SCHEDULER_PATIENCE,
                newest_node: newest_node.unwrap_or_default(),
                is_overdue: false,
            });
            if expected.is_contingent {
                let latest = room.since + settings.group_defaults.max_provision_time;
                room.due = room.due.max(latest.min(now + SCHEDULER_PATIENCE));
            }
            room.is_overdue = now > room.due;
            next = next.into_iter().chain([room.due.max(now) + MOMENT]).min();
        }
        next
    }
}
