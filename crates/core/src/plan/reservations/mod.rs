//! Room that is asked for ahead of pods. Placeholders stand for those pods, and plans treat them as they would real ones.

mod buffers;
mod gangs;
mod headroom;
mod keeping;
mod provision;
mod replicas;
mod requests;
mod room;
mod workloads;

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;

pub(super) use self::keeping::{Keeper, Load, Shortfall};
pub(crate) use self::provision::Outcome;
pub(super) use self::provision::provide;
use self::replicas::Progress;
pub(crate) use self::requests::{Answer, answer};
pub(super) use self::room::count_only_true_room;
use self::workloads::Workloads;
use crate::model::{
    Batch, Cluster, Fleet, Kind, ObjectKey, Owner, OwnerKind, Placement, Pod, PodPolicy, PodTemplate, PodUid,
    Reservation, Source, SourceKind, StatusEdit, Timestamp,
};
use crate::settings::Settings;

/// The most placeholders in one plan for requests, and as many for spare room. The last in line wait for their turn.
const MAX_PLACEHOLDERS: u64 = 200_000;

/// The templates of workloads that have no pod to copy, as they were read from the server.
pub(crate) type WorkloadTemplates = BTreeMap<(Kind, ObjectKey), Option<PodTemplate>>;

/// What one look at the reservations leaves for the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    progress: Progress,
    /// A look adds an entry with nothing in it for each template that it wants, and drops the others.
    pub templates: WorkloadTemplates,
}

/// What a look has found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Asked {
    /// In the order in which they get room: bookings, batches, and then spare room.
    pub reservations: Vec<Reservation>,
    pub withheld: HashMap<PodUid, Source>,
    /// What objects must be told, whatever a plan finds.
    pub edits: Vec<StatusEdit>,
    /// What cannot be served, and why.
    pub unserved: Vec<(Source, String)>,
}

/// A reservation whose placeholders have yet to be made.
struct Ask {
    source: Source,
    shapes: Vec<(Pod, u32)>,
    may_buy: bool,
    batch: Option<Batch>,
}

impl Ask {
    fn spare(kind: SourceKind, key: ObjectKey, shape: Pod, count: u32) -> Self {
        Self { source: Source { kind, key }, shapes: vec![(shape, count)], may_buy: true, batch: None }
    }
}

/// The cluster is lent mutably only so that it indexes what the placeholders' rules read.
pub(crate) fn gather(
    cluster: &mut Cluster,
    fleet: &Fleet,
    memory: &mut Memory,
    settings: &Settings,
    now: Timestamp,
) -> Asked {
    let (mut asked, rules) = (Asked::default(), &settings.reservations);
    let workloads = LazyCell::new(|| Workloads::new(cluster));
    let mut asks = requests::asks(cluster, settings, now, &mut asked);
    // Bookings, purchases that have begun, and then by age. Those that have been refused come last.
    asks.sort_by_key(|ask| {
        ask.batch.as_ref().map(|batch| {
            let state = fleet.batches.get(&batch.id);
            (
                state.is_none_or(|it| it.buying_since.is_none()),
                state.is_some_and(|it| it.resting(now).is_some()),
                batch.created,
            )
        })
    });
    gangs::add(cluster, &settings.grow, now, &mut asked);
    if rules.is_proactive {
        asks.extend(memory.progress.asks(cluster, &workloads, settings, now));
    }
    asks.extend(buffers::asks(cluster, &workloads, &mut memory.templates, rules, now, &mut asked));
    asks.extend(headroom::asks(cluster, &rules.headroom, now));
    drop(workloads);

    // Spare room is always wanted, so a group counts as having failed it only for a while.
    let lately = Timestamp(now.0.saturating_sub(settings.group_defaults.max_provision_time.as_millis() as i64 * 5 / 2));
    let (mut for_requests, mut for_spare_room) = (MAX_PLACEHOLDERS, MAX_PLACEHOLDERS);
    for Ask { source, shapes, may_buy, batch } in asks {
        let left = if source.kind == SourceKind::Request { &mut for_requests } else { &mut for_spare_room };
        let Some(after) = left.checked_sub(shapes.iter().map(|(_, count)| u64::from(*count)).sum()) else {
            asked.unserved.push((source, format!("earlier reservations stand for {MAX_PLACEHOLDERS} pods already")));
            continue;
        };
        let (created, mut pods) = (batch.as_ref().map_or(lately, |batch| batch.created), Vec::new());
        for (shape, count) in shapes {
            let sample = cluster.admit(placeholder(shape, &source, created));
            let copy = |at| Pod { uid: PodUid::new(format!("{} {at}", sample.uid)), ..sample.clone() };
            pods.extend((pods.len()..pods.len() + count as usize).map(copy).map(Arc::new));
        }
        asked.reservations.extend((!pods.is_empty()).then_some(Reservation { source, pods, may_buy, batch }));
        *left = after;
    }
    let is_booking = |it: &Reservation| it.batch.is_none() && it.source.kind == SourceKind::Request;
    asked.reservations.sort_by_key(|it| (!is_booking(it), it.batch.is_none(), it.batch.as_ref().map(|it| it.created)));
    asked
}

fn placeholder(shape: Pod, source: &Source, created: Timestamp) -> Pod {
    let owner = Owner { kind: OwnerKind::Other, name: source.to_string().into() };
    Pod {
        key: ObjectKey::new(shape.key.namespace, source.key.name.clone()),
        uid: PodUid::new(owner.name.clone()),
        placement: Placement::Unschedulable,
        created,
        policy: PodPolicy { owner: Some(owner), scheduler: shape.policy.scheduler.clone(), ..PodPolicy::default() }
            .into(),
        identity: shape.identity,
        needs: shape.needs,
        claims: shape.claims,
        ..Pod::default()
    }
}
