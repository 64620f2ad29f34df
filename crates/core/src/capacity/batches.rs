//! The purchase for a batch, which ends with room for all of its pods or is given back whole.

use std::time::Duration;

use super::backoff::MAX_MESSAGE_BYTES;
use crate::model::{
    Backoff, BatchId, Cluster, Fleet, GIVEN_BACK, Group, Launch, LaunchState, Purpose, Source, SourceKind, Span,
};
use crate::notice::Notice;
use crate::outbox::Outbox;
use crate::plan::{Outcome, is_movable};
use crate::settings::Settings;

/// How long a purchase may be short before it is given up. A write that is not settled bars its group for less.
const PATIENCE: Duration = Duration::from_secs(60);
/// A surplus node that something has kept for this long is a node like any other.
const SURPLUS_MEMORY: Duration = Duration::from_secs(3600);

/// Takes in what a plan has found for a batch that is not resting. Returns why it is refused, once it is.
pub(crate) fn follow(
    id: &BatchId,
    source: &Source,
    outcome: &Outcome,
    fleet: &mut Fleet,
    settings: &Settings,
    out: &mut Outbox,
) -> Option<String> {
    // That is time enough for one group to fail, and for another to deliver.
    let provision_time = |group: &Group| group.options(&settings.group_defaults).max_provision_time;
    let longest = fleet.groups.values().map(provision_time).max().unwrap_or_default() * 2 + PATIENCE;
    let (now, state) = (out.now, fleet.batches.entry(id.clone()).or_default());
    let why = match outcome {
        Outcome::Usable => {
            state.short_since = None;
            return None;
        }
        Outcome::Arriving => {
            state.short_since = None;
            let is_overdue = now > *state.buying_since.get_or_insert(now) + longest;
            is_overdue.then(|| format!("its nodes did not all become usable within {}", Span(longest)))?
        }
        Outcome::Short(shortage) => {
            let may_pass = state.buying_since.is_some() || shortage.may_pass();
            let is_lasting = !may_pass || now >= *state.short_since.get_or_insert(now) + PATIENCE;
            is_lasting.then(|| shortage.to_string())?
        }
    };
    let has_bought = state.buying_since.take().is_some();
    state.short_since = None;
    // A gang that has bought nothing is planned for like any pods that wait.
    if has_bought || source.kind == SourceKind::Request {
        let rest = Backoff::after(
            state.rest.as_ref(),
            now,
            settings.reservations.first_backoff,
            settings.reservations.longest_backoff,
        );
        let (code, message) =
            (if has_bought { GIVEN_BACK } else { "" }, &why[..why.floor_char_boundary(MAX_MESSAGE_BYTES)]);
        state.rest = Some(Backoff { code: code.into(), message: message.into(), ..rest });
    }
    let machines = give_up(fleet, |other| other == id);
    if machines > 0 {
        out.tell(Notice::BatchGivenBack { source: source.clone(), machines, why: why.clone() });
    }
    Some(why)
}

/// Lets go of the batches that are over, and of the surplus nodes that have found a use.
pub(crate) fn review(is_open: impl Fn(&BatchId) -> bool, cluster: &Cluster, fleet: &mut Fleet, out: &Outbox) {
    fleet.batches.retain(|id, _| is_open(id));
    give_up(fleet, |id| !is_open(id));
    let is_ordinary = |launch: &Launch| {
        let (Purpose::Surplus, LaunchState::Joined { machine }) = (&launch.purpose, &launch.state) else {
            return false;
        };
        let mut hosts = cluster.nodes_of(machine).filter_map(|node| cluster.host_named(&node.name));
        hosts.any(|host| {
            host.pods.iter().any(|pod| is_movable(pod)) || out.now.since(host.node.created) > SURPLUS_MEMORY
        })
    };
    fleet.groups.values_mut().for_each(|group| group.launches.0.retain(|launch| !is_ordinary(launch)));
}

/// Returns how many launches of those batches had been sent.
fn give_up(fleet: &mut Fleet, is_over: impl Fn(&BatchId) -> bool) -> u32 {
    let mut sent = 0;
    for group in fleet.groups.values_mut() {
        group.launches.0.retain_mut(|launch| match &launch.purpose {
            Purpose::Batch(id) if is_over(id) => {
                launch.purpose = Purpose::Surplus;
                sent += u32::from(launch.state != LaunchState::Wanted);
                launch.state != LaunchState::Wanted
            }
            _ => true,
        });
    }
    sent
}
