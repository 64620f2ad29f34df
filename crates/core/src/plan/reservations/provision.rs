//! Finds room for reservations once the waiting pods have theirs, and buys what is missing.

use std::fmt;
use std::sync::Arc;

use indexmap::IndexMap;
use rand_chacha::ChaCha8Rng;

use crate::model::{BatchId, Cluster, Fleet, GroupId, Pod, Reservation, WhatIf};
use crate::plan::demand::{AlikePods, hide_leaving, reopen_returning};
use crate::plan::expander::Chooser;
use crate::plan::market::Market;
use crate::plan::packer::{Buying, Packer, Placing, Refusals};
use crate::plan::purchase::Buyer;
use crate::plan::results::Expected;
use crate::plan::{Hints, Order};
use crate::reason::GrowCause;

/// Whether the pods of a reservation have room.
#[derive(Clone, Debug)]
pub(crate) enum Outcome {
    /// All have, on nodes that they could use now.
    Usable,
    /// All will have, once the nodes have come that are on their way or ordered by this plan.
    Arriving,
    Short(Shortage),
}

#[derive(Clone, Debug)]
pub(crate) struct Shortage {
    /// Why no group adds a node, unless none was asked.
    refusals: Option<Refusals>,
}

impl Shortage {
    /// Whether it may be over within moments.
    pub fn may_pass(&self) -> bool {
        self.refusals.as_ref().is_some_and(|all| all.is_empty() || all.iter().any(|(skip, _)| skip.is_passing()))
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(refusals) = &self.refusals else { return f.write_str("the usable nodes cannot hold all of its pods") };
        f.write_str("no group can add enough nodes")?;
        let marks = [':'].into_iter().chain(std::iter::repeat(';'));
        refusals.iter().zip(marks).try_for_each(|((skip, _), mark)| write!(f, "{mark} {skip}"))
    }
}

#[derive(Default)]
pub(in crate::plan) struct Provision {
    pub outcomes: Vec<Outcome>,
    pub hints: Hints,
    pub expected: Vec<(Arc<Pod>, Expected)>,
    /// How many nodes each group adds, for each batch and for spare room.
    nodes: IndexMap<(GroupId, Option<BatchId>), u32, hashbrown::DefaultHashBuilder>,
}

/// `bought` are the nodes that the same plan adds for the waiting pods.
pub(in crate::plan) fn provide<'r>(
    Buyer { fleet, census, demand, earlier_hints, situation, .. }: Buyer,
    bought: &[usize],
    reservations: impl Iterator<Item = (&'r Reservation, Vec<AlikePods>)>,
    cluster: &mut Cluster,
    rng: &mut ChaCha8Rng,
) -> Provision {
    let mut world = WhatIf::new(cluster);
    hide_leaving(&mut world, situation);
    let (market, first_unusable) = (Market::new(&world, fleet, census, situation), world.next_slot());
    reopen_returning(&mut world, situation);
    let chooser = Chooser::new(&situation.settings.grow.expanders, &world, &market, rng);
    let mut packer = Packer::new(world, market, chooser, situation);
    packer.open_chosen(bought, demand);
    packer.reserve(&mut demand.to_vec(), Buying::Nothing, earlier_hints);
    packer.turn_to_reservations();

    let mut provision = Provision::default();
    for (Reservation { pods, may_buy, batch, .. }, whole) in reservations {
        let judge = |placing: &Placing, count: usize| match placing.last_host < Some(first_unusable) {
            true if placing.placed == count => Outcome::Usable,
            // One that buys nothing has no say in whether the nodes of others come.
            false if placing.placed == count && (*may_buy || batch.is_none()) => Outcome::Arriving,
            _ => Outcome::Short(Shortage { refusals: may_buy.then(|| placing.refusals.clone()) }),
        };
        let fewer = batch.as_ref().map(|batch| batch.least).filter(|least| *least < pods.len());
        let (mut outcome, mut whole) = (Outcome::Usable, whole);
        for count in [pods.len()].into_iter().chain(fewer) {
            let mut classes = cut_down(whole.clone(), count);
            let buying = if *may_buy { Buying::ByExpander } else { Buying::Nothing };
            let mut placing = packer.reserve(&mut classes, buying, earlier_hints);
            // The expander's favourites may use up a limit within which other nodes would hold the whole batch.
            for buying in [Buying::FewestNodes, Buying::FewestCores] {
                if batch.is_some() && placing.refusals.iter().any(|(skip, _)| skip.is_a_shared_limit()) {
                    packer.unreserve(&placing);
                    classes = cut_down(whole.clone(), count);
                    placing = packer.reserve(&mut classes, buying, earlier_hints);
                }
            }
            outcome = judge(&placing, count);
            if batch.is_some() && matches!(outcome, Outcome::Short(_)) {
                packer.unreserve(&placing);
                // If enough have found a place, the next try is without the others.
                if fewer.is_some_and(|least| placing.placed >= least) {
                    whole
                        .iter_mut()
                        .zip(&classes)
                        .for_each(|(all, left)| drop(all.pods.drain(..left.pods.len().min(all.pods.len()))));
                }
                continue;
            }
            for group in packer.keep(&placing, &mut provision.hints) {
                *provision.nodes.entry((group, batch.as_ref().map(|batch| batch.id.clone()))).or_default() += 1;
            }
            provision.expected.extend(classes.iter().map(|it| (it.sample.clone(), packer.expected(it, false))));
            break;
        }
        provision.outcomes.push(outcome);
    }
    provision
}

/// Leaves out pods of the most numerous kinds, which are likelier to be workers than a leader.
fn cut_down(mut classes: Vec<AlikePods>, count: usize) -> Vec<AlikePods> {
    for _ in count..classes.iter().map(|class| class.pods.len()).sum() {
        classes.iter_mut().max_by_key(|class| class.pods.len()).and_then(|class| class.pods.pop());
    }
    classes.retain(|class| !class.pods.is_empty());
    classes
}

impl Provision {
    /// Each order starts from the size that the one before it leaves.
    pub fn add_orders(&self, orders: &mut Vec<(Order, Vec<Arc<Pod>>)>, fleet: &Fleet) {
        for ((id, batch), count) in &self.nodes {
            let Some(group) = fleet.groups.get(id) else { continue };
            let mut change = Order::for_pods(group, *count, 0).change;
            if let Some((earlier, _)) = orders.iter().rfind(|(order, _)| order.change.group == *id) {
                (change.from, change.to) = (earlier.change.to, earlier.change.to.saturating_add(*count));
            }
            let cause = Some(if batch.is_some() { GrowCause::Batch } else { GrowCause::Headroom });
            orders.push((Order { change, cause, batch: batch.clone() }, Vec::new()));
        }
    }
}
