//! Growth: one pass that packs waiting pods onto existing, arriving and new nodes of every group.

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashSet;
use rand_chacha::ChaCha8Rng;

use super::census::Census;
use super::demand::{AlikePods, classes, counts_from, is_movable, is_stranded};
use super::pools::PoolGroups;
use super::purchase::Buyer;
use super::reservations::{Outcome, provide};
use super::results::{Nominations, Results};
use super::trickle::Trickle;
use super::{Hints, Order, Situation};
use crate::model::{Cluster, Fleet, GroupId, NodeName, ObjectKey, Pod, Reservation, Timestamp};
use crate::notice::Notice;
use crate::reason::Skip;
use crate::status::Meter;

pub(crate) type Promises = BTreeMap<NodeName, ObjectKey>;

/// Alike pods that no group can help, and why each group cannot.
#[derive(Clone, Debug)]
pub(crate) struct Unhelped {
    pub pods: Vec<Arc<Pod>>,
    /// Classes that meet the same obstacles share them.
    pub groups: Arc<[(GroupId, Skip)]>,
}

#[derive(Debug, Default)]
pub(crate) struct Growth {
    pub unhelped: Vec<Unhelped>,
    /// Each order with the pods that it is for.
    pub orders: Vec<(Order, Vec<Arc<Pod>>)>,
    /// One for each reservation.
    pub outcomes: Vec<Outcome>,
    /// Existing nodes, each with a pod that can run there once the machines that are on their way have come.
    pub promised: Promises,
    /// What is wrong for as long as it is repeated.
    pub standing: Vec<Notice>,
    /// Each reason why a pod cannot be helped, with the most groups that it rules out for one pod.
    pub ruled_out: BTreeMap<Skip, u32>,
    /// When to look again at pods that are too young, or that wait for the scheduler.
    pub ripe_at: Option<Timestamp>,
}

/// What one plan for growth leaves for the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct GrowthMemory {
    pub hints: Hints,
    nominations: Nominations,
    results: Results,
    pub trickle: Trickle,
}

pub(crate) fn grow(
    cluster: &mut Cluster,
    (fleet, census): (&Fleet, &Census),
    reservations: &[Reservation],
    GrowthMemory { hints, nominations, results, trickle }: &mut GrowthMemory,
    rng: &mut ChaCha8Rng,
    situation: Situation,
    meter: Meter,
) -> Growth {
    let settings = &situation.settings.grow;
    nominations.review(cluster, situation.now);
    let stranded = cluster.waiting().filter(|pod| is_stranded(pod, settings));
    let stranded = stranded.filter(|pod| !cluster.reserved.withheld.contains_key(&pod.uid)).cloned();
    let (young, ripe): (Vec<_>, Vec<_>) = stranded.partition(|pod| counts_from(pod, settings) > Some(situation.now));
    let mut growth =
        Growth { ripe_at: young.iter().filter_map(|pod| counts_from(pod, settings)).min(), ..Growth::default() };

    // The pods of a node that does not go never take the room, so others would, and it would be bought again.
    let lingering = Vec::from_iter(situation.underway.lingering());
    let leaving = situation.underway.leaving().filter(|node| !lingering.contains(node));
    let leaving = leaving.filter_map(|node| cluster.find(node));
    let displaced = leaving.flat_map(|(_, host)| &host.pods);
    let displaced = displaced.filter(|pod| is_movable(pod) && !situation.underway.awaits_its_wave(pod));
    let mut demand = classes(displaced.cloned().chain(ripe));
    let mut reserved: Vec<Vec<AlikePods>> = reservations.iter().map(|it| classes(it.pods.iter().cloned())).collect();
    let mut seen = HashSet::new();
    let distinct = demand
        .iter()
        .chain(reserved.iter().flatten())
        .filter(|it| reservations.is_empty() || seen.insert(it.sample.class()));
    results.review(distinct, cluster, fleet, census, situation);
    let pool_groups = PoolGroups::new(fleet, census);
    for class in demand.iter_mut().chain(reserved.iter_mut().flatten()) {
        let groups = census.groups.keys().filter(|id| fleet.groups.contains_key(*id));
        class.restraint = results.restraint(class, groups, situation.now);
        pool_groups.restrain(&class.sample, &mut class.restraint);
        growth.look_again(class.restraint.paused_until);
    }

    let earlier_hints = std::mem::take(hints);
    let (mut expected, mut bought, forecast) = (Vec::new(), Vec::new(), trickle.forecast(situation.now));
    let buyer = Buyer { fleet, census, demand: &demand, earlier_hints: &earlier_hints, forecast, situation };
    if !demand.is_empty() {
        let purchase = buyer.best_purchase(cluster, rng, meter);
        (*hints, expected, bought) = (purchase.hints, purchase.expected, purchase.nodes);
        let ripe_at = growth.ripe_at;
        growth = purchase.growth;
        growth.look_again(ripe_at);
    }
    growth.look_again(trickle.note(!growth.orders.is_empty(), hints, situation.now));
    let mut expected = Vec::from_iter(demand.iter().map(|class| class.sample.clone()).zip(expected));
    if !reservations.is_empty() {
        let provision = provide(buyer, &bought, reservations.iter().zip(reserved), cluster, rng);
        provision.add_orders(&mut growth.orders, fleet);
        hints.extend(provision.hints);
        expected.extend(provision.expected);
        growth.outcomes = provision.outcomes;
    }
    growth.look_again(results.expect(expected, cluster, fleet, census, situation));
    growth
}

impl Growth {
    pub(super) fn look_again(&mut self, at: Option<Timestamp>) {
        self.ripe_at = self.ripe_at.into_iter().chain(at).min();
    }
}
