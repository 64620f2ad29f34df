//! Chooses what to buy for the waiting pods: the tightest packing, unless the scheduler would likely spoil it.

use std::time::Duration;

use rand_chacha::ChaCha8Rng;

use super::census::Census;
use super::demand::{AlikePods, hide_leaving, reopen_returning};
use super::expander::Chooser;
use super::grow::{Growth, Unhelped};
use super::market::Market;
use super::packer::{EFFORT, Merit, Packer, Refusals};
use super::results::Expected;
use super::trickle::{Forecast, Stage};
use super::{Hints, Situation};
use crate::fit::Misfit;
use crate::model::{Cluster, Fleet, Placement, WhatIf};
use crate::notice::Notice;
use crate::reason::Skip;
use crate::status::{Activity, Meter};

/// How soon to plan again for pods that wait for the scheduler to catch up.
const CATCH_UP_PAUSE: Duration = Duration::from_secs(1);
/// How often a packing is made again because a node that it added late spoils the spread of pods placed earlier.
const MAX_REPACKS: u32 = 2;
/// How many purchases of one size are held against a packing that the scheduler would spoil.
const SIZES_TRIED: usize = 4;

/// What every purchase of one plan starts from.
#[derive(Clone, Copy)]
pub(super) struct Buyer<'a> {
    pub fleet: &'a Fleet,
    pub census: &'a Census,
    pub demand: &'a [AlikePods],
    pub earlier_hints: &'a Hints,
    pub forecast: Forecast,
    pub situation: Situation<'a>,
}

#[derive(Default)]
pub(super) struct Purchase {
    pub growth: Growth,
    pub hints: Hints,
    /// For each class of the demand.
    pub expected: Vec<Expected>,
    /// `None` if it has not been rehearsed.
    merit: Option<Merit>,
    pods_unhelped: usize,
    has_spares: bool,
    is_thrifty: bool,
}

/// Another purchase to try.
#[derive(Clone, Copy)]
struct Rival {
    /// As for [`Packer::favour_size`].
    size: usize,
    most: f64,
}

impl Buyer<'_> {
    pub fn best_purchase(self, cluster: &mut Cluster, rng: &mut ChaCha8Rng, meter: Meter) -> Purchase {
        let mut effort = EFFORT;
        let Some(mut best) = self.purchase(None, cluster, rng, &mut effort, meter) else { return Purchase::default() };
        let is_risky = best.merit.is_some_and(|merit| merit.risk > 0.0) || best.has_spares;
        let sizes = if self.forecast.stage == Stage::Part { 1 } else { SIZES_TRIED };
        for size in (0..sizes).filter(|_| is_risky) {
            let Some(most) = best.merit.map(Merit::score).filter(|_| best.is_thrifty && effort > 0) else { break };
            let Some(other) = self.purchase(Some(Rival { size, most }), cluster, rng, &mut effort, meter) else {
                break;
            };
            if other.merit.is_some_and(|merit| merit.score() < most) && other.pods_unhelped <= best.pods_unhelped {
                best = other;
            }
        }
        best
    }

    /// `None` if there is no such rival.
    fn purchase(
        self,
        rival: Option<Rival>,
        cluster: &mut Cluster,
        rng: &mut ChaCha8Rng,
        effort: &mut u64,
        meter: Meter,
    ) -> Option<Purchase> {
        let (Self { situation, forecast: forecast @ Forecast { stage, .. }, .. }, mut opened_first) =
            (self, Vec::new());
        for repacks_left in (0..=MAX_REPACKS).rev() {
            let mut world = WhatIf::new(cluster);
            hide_leaving(&mut world, situation);
            let market = Market::new(&world, self.fleet, self.census, situation);
            reopen_returning(&mut world, situation);
            let chooser = Chooser::new(&situation.settings.grow.expanders, &world, &market, rng);
            let mut packer = Packer::new(world, market, chooser, situation);
            packer.open_first(&opened_first);

            meter(Activity::Fitting);
            let (mut classes, mut purchase) = (self.demand.to_vec(), Purchase::default());
            let use_room = |class: &mut AlikePods| packer.use_what_there_is(class, self.earlier_hints);
            let mut fits = Vec::from_iter(classes.iter_mut().map(use_room));
            if packer.defer_to_scheduler(&mut classes, self.earlier_hints, &mut purchase.hints) {
                purchase.growth.look_again(Some(situation.now + CATCH_UP_PAUSE));
            }
            meter(Activity::Growing);
            if rival.is_some_and(|rival| !packer.favour_size(rival.size, &classes, &mut fits, forecast)) {
                return None;
            }
            let preferences = packer.rank(&classes, &fits, forecast);
            let mut refusals = vec![Vec::new(); classes.len()];
            // A pod that waits for another, by affinity or spread, gets a new try whenever some other class has found room.
            while packer.buy_for_all(&mut classes, &preferences, &mut refusals) {}

            let late = packer.late_domains(&classes);
            if late.is_empty() || repacks_left == 0 {
                purchase.explain(&packer, &classes, self.demand, refusals);
                packer.drop_unused();
                let (cost, most) = (packer.cost(), rival.map_or(f64::INFINITY, |rival| rival.most));
                purchase.merit = match stage {
                    Stage::Whole if !packer.has_newcomers(self.earlier_hints) => None,
                    _ if cost >= most => None,
                    // Only large nodes of one size can be expected to hold whatever is still to come.
                    Stage::Part => Some(Merit { cost, risk: f64::from(rival.is_none() && classes.len() > 1) }),
                    Stage::Whole | Stage::Rest => packer.pad(&classes, most, effort),
                };
                purchase.has_spares = purchase.merit.is_some_and(|merit| merit.cost > cost);
                purchase.is_thrifty = packer.is_thrifty();
                purchase.growth.orders = packer.finish(&mut purchase.hints);
                return Some(purchase);
            }
            opened_first.extend(late);
        }
        None
    }
}

impl Purchase {
    /// Notes what the packing counts on, and why it leaves pods without a node. `classes` are what is left of `demand`.
    fn explain(&mut self, packer: &Packer, classes: &[AlikePods], demand: &[AlikePods], refusals: Vec<Refusals>) {
        let growth = &mut self.growth;
        for (skip, groups) in refusals.iter().flatten() {
            let most = growth.ruled_out.entry(skip.clone()).or_default();
            *most = (*most).max(*groups);
        }
        growth.standing.extend(unhelped(classes, refusals).chain(packer.complaints()));
        for class in classes.iter().filter(|class| !class.pods.is_empty()) {
            let rulings = packer.rulings(class);
            let same = growth.unhelped.last().map(|last| last.groups.clone()).filter(|last| **last == *rulings);
            growth.unhelped.push(Unhelped { pods: class.pods.clone(), groups: same.unwrap_or_else(|| rulings.into()) });
            self.pods_unhelped += class.pods.len();
        }
        growth.promised = packer.promises(classes);
        self.expected.extend(classes.iter().zip(demand).map(|(class, whole)| {
            packer.expected(class, whole.pods.iter().all(|pod| pod.placement == Placement::Unschedulable))
        }));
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
