//! Chooses what to buy for the waiting pods: the tightest packing, unless the scheduler would likely spoil it.

use std::time::Duration;

use rand_chacha::ChaCha8Rng;

use super::census::Census;
use super::demand::{AlikePods, hide_leaving, reopen_returning};
use super::expander::Chooser;
use super::grow::{Growth, Unhelped};
use super::market::Market;
use super::packer::{MOST_MARKUP, Nodes, Packer, Refusals};
use super::results::Expected;
use super::trickle::{Forecast, Stage};
use super::{Hints, Situation};
use crate::fit::Misfit;
use crate::model::{Cluster, Fleet, Placement, WhatIf};
use crate::notice::Notice;
use crate::reason::Skip;
use crate::settings::Expander;
use crate::status::{Activity, Meter};

/// How soon to plan again for pods that wait for the scheduler to catch up.
const CATCH_UP_PAUSE: Duration = Duration::from_secs(1);
/// How often a packing is made again because a node that it added late spoils the spread of pods placed earlier.
const MAX_REPACKS: u32 = 2;
/// How many purchases of one size are held against a packing that the scheduler would spoil.
const SIZES_TRIED: usize = 4;

/// A look at a packing once its pods are placed.
type Review<'r> = dyn FnMut(&mut Packer, &[AlikePods]) + 'r;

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
    pub nodes: Nodes,
    /// Of those and the arriving nodes, as the expanders see it.
    cost: f64,
    pods_unhelped: usize,
}

/// How a packing comes by its new nodes.
#[derive(Clone, Copy)]
enum Method<'a> {
    /// The expanders choose each as it is needed, after those that commitments pay for.
    Tight,
    /// As that, but with the latter on sale for next to nothing, to learn which they are.
    Prepaid,
    /// As the first, but of one size where it can be, which has this rank in [`Packer::favour_size`].
    OneSize(usize),
    /// It has these, whether it uses them or not.
    Chosen(&'a [usize]),
}

impl Buyer<'_> {
    pub fn best_purchase(self, cluster: &mut Cluster, rng: &mut ChaCha8Rng, meter: Meter) -> Purchase {
        let (stage, mut is_risky, mut is_thrifty) = (self.forecast.stage, false, false);
        let mut prepaid = Nodes::new();
        let settings = self.situation.settings;
        if !settings.commitments.is_empty() && settings.grow.expanders.contains(&Expander::Price) {
            self.purchase(Method::Prepaid, &[], cluster, rng, meter, &mut |packer, _| prepaid = packer.prepaid_nodes());
        }
        let mut pack = |method, review: &mut Review| self.purchase(method, &prepaid, cluster, rng, meter, review);
        let tight = pack(Method::Tight, &mut |packer, classes| {
            is_thrifty = packer.is_thrifty();
            is_risky = match stage {
                Stage::Part => classes.len() > 1,
                Stage::Whole if !packer.has_newcomers(self.earlier_hints) => false,
                Stage::Whole | Stage::Rest => packer.is_risky(classes),
            };
        });
        let tight = tight.unwrap_or_default();
        let helps_as_many = |other: &Purchase| other.pods_unhelped <= tight.pods_unhelped;
        let sizes = (0..SIZES_TRIED).filter(|_| is_risky && is_thrifty);
        let mut rivals = sizes.map_while(|rank| pack(Method::OneSize(rank), &mut |_, _| {})).filter(helps_as_many);
        let better = if stage == Stage::Part {
            // Only large nodes of one size can be expected to hold whatever is still to come.
            rivals.next().filter(|rival| rival.cost < tight.cost * MOST_MARKUP)
        } else if is_risky {
            let (mut rivals, mut revised) = (Vec::from_iter(rivals.map(|rival| rival.nodes)), None);
            let again = pack(Method::Tight, &mut |packer, classes| {
                revised = packer.revise(classes, std::mem::take(&mut rivals));
            });
            match &revised {
                Some(nodes) => pack(Method::Chosen(nodes), &mut |_, _| {}),
                None => again,
            }
        } else {
            None
        };
        better.filter(helps_as_many).unwrap_or(tight)
    }

    /// `None` if there is no such size, or nothing is prepaid.
    fn purchase(
        self,
        method: Method,
        prepaid: &[usize],
        cluster: &mut Cluster,
        rng: &mut ChaCha8Rng,
        meter: Meter,
        review: &mut Review,
    ) -> Option<Purchase> {
        let (Self { situation, forecast, .. }, mut opened_first) = (self, prepaid.to_vec());
        let is_chosen = matches!(method, Method::Chosen(_));
        for repacks_left in (0..=MAX_REPACKS).rev() {
            let mut world = WhatIf::new(cluster);
            hide_leaving(&mut world, situation);
            let mut market = Market::new(&world, self.fleet, self.census, situation);
            if matches!(method, Method::Prepaid) && !market.offer_prepaid() {
                return None;
            }
            reopen_returning(&mut world, situation);
            let chooser = Chooser::new(&situation.settings.grow.expanders, &world, &market, rng);
            let mut packer = Packer::new(world, market, chooser, situation);
            match method {
                Method::Chosen(nodes) => packer.open_chosen(nodes, self.demand),
                Method::Tight | Method::Prepaid | Method::OneSize(_) => packer.open_first(&opened_first),
            }

            meter(Activity::Fitting);
            let (mut classes, mut purchase) = (self.demand.to_vec(), Purchase::default());
            let use_room = |class: &mut AlikePods| packer.use_what_there_is(class, self.earlier_hints);
            let mut fits = Vec::from_iter(classes.iter_mut().map(use_room));
            if packer.defer_to_scheduler(&mut classes, self.earlier_hints, &mut purchase.hints) {
                purchase.growth.look_again(Some(situation.now + CATCH_UP_PAUSE));
            }
            meter(Activity::Growing);
            if matches!(method, Method::OneSize(rank) if !packer.favour_size(rank, &classes, &mut fits, forecast)) {
                return None;
            }
            let preferences = packer.rank(&classes, &fits, forecast);
            let mut refusals = vec![Vec::new(); classes.len()];
            // A pod that waits for another, by affinity or spread, gets a new try whenever some other class has found room.
            while packer.buy_for_all(&mut classes, &preferences, &mut refusals) {}

            let late = if is_chosen || repacks_left == 0 { Vec::new() } else { packer.late_domains(&classes) };
            if late.is_empty() {
                purchase.explain(&packer, &classes, self.demand, refusals);
                if !is_chosen {
                    packer.drop_unused();
                }
                (purchase.nodes, purchase.cost) = (packer.new_nodes(), packer.cost());
                review(&mut packer, &classes);
                purchase.growth.orders = packer.finish(&classes, &mut purchase.hints);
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
    classes.iter().zip(refusals).flat_map(|(class, reasons)| {
        let waiting = class.pods.iter().filter(|pod| pod.node().is_none());
        waiting.map(move |pod| match reasons.as_slice() {
            [(Skip::Misfit(Misfit::Unmodelled(rule)), _)] => {
                Notice::PodUnmodelled { pod: pod.reference(), rule: *rule }
            }
            _ => Notice::PodCannotBeHelped { pod: pod.reference(), reasons: reasons.clone() },
        })
    })
}
