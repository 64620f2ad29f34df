//! Growth: one pass that packs waiting pods onto existing, arriving and new nodes of every group.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand_chacha::ChaCha8Rng;

use super::census::Census;
use super::demand::{AlikePods, classes, counts_from, hide_leaving, is_movable, is_stranded, reopen_returning};
use super::expander::Chooser;
use super::market::Market;
use super::packer::{Packer, Refusals};
use super::results::{Nominations, Results};
use super::{Hints, Order, Situation};
use crate::fit::Misfit;
use crate::model::{Cluster, Fleet, GroupId, NodeName, ObjectKey, Placement, Pod, Timestamp, WhatIf};
use crate::notice::Notice;
use crate::reason::Skip;
use crate::status::{Activity, Meter};

/// How soon to plan again for pods that wait for the scheduler to catch up.
const CATCH_UP_PAUSE: Duration = Duration::from_secs(1);

/// How often a plan is made again because a node that it added late spoils the spread of pods placed earlier.
const MAX_REPACKS: u32 = 2;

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
}

pub(crate) fn grow(
    cluster: &mut Cluster,
    fleet: &Fleet,
    census: &Census,
    GrowthMemory { hints, nominations, results }: &mut GrowthMemory,
    rng: &mut ChaCha8Rng,
    situation: Situation,
    meter: Meter,
) -> Growth {
    let settings = &situation.settings.grow;
    nominations.review(cluster, situation.now);
    let stranded = cluster.waiting().filter(|pod| is_stranded(pod, settings)).cloned();
    let (young, ripe): (Vec<_>, Vec<_>) = stranded.partition(|pod| counts_from(pod, settings) > Some(situation.now));
    let mut growth =
        Growth { ripe_at: young.iter().filter_map(|pod| counts_from(pod, settings)).min(), ..Growth::default() };

    let leaving = situation.underway.leaving().filter_map(|node| cluster.find(node));
    let displaced = leaving.flat_map(|(_, host)| &host.pods);
    let displaced = displaced.filter(|pod| is_movable(pod) && !situation.underway.awaits_its_wave(pod));
    let mut demand = classes(displaced.cloned().chain(ripe));
    results.review(&demand, cluster, fleet, census, situation);
    for class in &mut demand {
        let groups = census.groups.keys().filter(|id| fleet.groups.contains_key(*id));
        class.restraint = results.restraint(class, groups, situation.now);
        growth.look_again(class.restraint.paused_until);
    }

    let earlier_hints = std::mem::take(hints);
    let (mut opened_first, mut expected) = (Vec::new(), Vec::new());
    for repacks_left in (0..=MAX_REPACKS).rev().filter(|_| !demand.is_empty()) {
        let mut world = WhatIf::new(cluster);
        hide_leaving(&mut world, situation);
        let mut classes = demand.clone();
        let market = Market::new(&world, fleet, census, situation);
        reopen_returning(&mut world, situation);
        let chooser = Chooser::new(&settings.expanders, &world, &market, rng);
        let mut packer = Packer::new(world, market, chooser, situation);
        packer.open_first(&opened_first);

        meter(Activity::Fitting);
        let fits: Vec<_> = classes.iter_mut().map(|class| packer.use_what_there_is(class, &earlier_hints)).collect();
        if packer.defer_to_scheduler(&mut classes, &earlier_hints, hints) {
            growth.look_again(Some(situation.now + CATCH_UP_PAUSE));
        }
        meter(Activity::Growing);
        let preferences = packer.rank(&classes, &fits);
        let mut refusals = vec![Vec::new(); classes.len()];
        // A pod that waits for another, by affinity or spread, gets a new try whenever some other class has found room.
        while packer.buy_for_all(&mut classes, &preferences, &mut refusals) {}

        let late = packer.late_domains(&classes);
        if late.is_empty() || repacks_left == 0 {
            for (skip, groups) in refusals.iter().flatten() {
                let most = growth.ruled_out.entry(skip.clone()).or_default();
                *most = (*most).max(*groups);
            }
            growth.standing.extend(unhelped(&classes, refusals).chain(packer.complaints()));
            for class in classes.iter().filter(|class| !class.pods.is_empty()) {
                let rulings = packer.rulings(class);
                let same = growth.unhelped.last().map(|last| last.groups.clone()).filter(|last| **last == *rulings);
                growth
                    .unhelped
                    .push(Unhelped { pods: class.pods.clone(), groups: same.unwrap_or_else(|| rulings.into()) });
            }
            growth.promised = packer.promises(&classes);
            expected.extend(classes.iter().zip(&demand).map(|(class, whole)| {
                let has_been_refused = whole.pods.iter().all(|pod| pod.placement == Placement::Unschedulable);
                (&*whole.sample, packer.expected(class, has_been_refused))
            }));
            growth.orders = packer.finish(hints);
            break;
        }
        opened_first.extend(late);
    }
    growth.look_again(results.expect(expected, cluster, fleet, census, situation));
    growth
}

impl Growth {
    fn look_again(&mut self, at: Option<Timestamp>) {
        self.ripe_at = self.ripe_at.into_iter().chain(at).min();
    }
}

fn unhelped(classes: &[AlikePods], refusals: Vec<Refusals>) -> impl Iterator<Item = Notice> {
    // A pod that cannot be judged has a notice of its own.
    let is_judged = |reasons: &Refusals| !matches!(reasons.as_slice(), [(Skip::Misfit(Misfit::Unmodelled(_)), _)]);
    classes.iter().zip(refusals).filter(move |(_, reasons)| is_judged(reasons)).flat_map(|(class, reasons)| {
        let waiting = class.pods.iter().filter(|pod| pod.node().is_none());
        waiting.map(move |pod| Notice::PodCannotBeHelped { pod: pod.reference(), reasons: reasons.clone() })
    })
}
