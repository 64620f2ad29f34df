//! What can be bought, and within which limits.

use std::cell::Cell;
use std::rc::Rc;

use super::census::{Census, GroupCensus, NodeState};
use super::commitments::Coverage;
use super::estimate::DeviceShares;
use super::pools::PoolLimits;
use super::quotas::Quotas;
use super::template::{Blueprint, Origin};
use super::{Order, Situation};
use crate::model::{
    Backoff, Cluster, Fleet, Group, GroupId, Host, LaunchState, Node, Price, Resources, RollStage, SizeChange, Slot,
    Template, Timestamp, marks,
};
use crate::reason::Skip;

/// The share of its price that a machine weighs when a commitment pays for it, so that none is larger than it need be.
pub(super) const PREPAID_WEIGHT: f64 = 1e-3;

/// One reclaim tends to take every machine of an offering, so one that has all the spot machines weighs this much more.
const CROWDING_MARKUP: f64 = 0.2;
/// Among fewer spot machines than this, no offering has them all.
const SMALLEST_CROWD: u32 = 10;

/// One kind of machine that can be launched: that of a node group, or one of a pool's.
pub(super) struct Offering<'a> {
    pub group: &'a Group,
    pub group_id: &'a GroupId,
    pub census: &'a GroupCensus,
    /// Why it cannot grow at all.
    barred: Option<Skip>,
    pub all_or_nothing: bool,
    /// Its group's size, less the overdue launches that new nodes would take over.
    base: u32,
    /// The nodes that this plan has added to it.
    pub added: u32,
    pub blueprint: Option<Blueprint>,
    pub device_shares: DeviceShares,
    pub origin: &'a Origin,
    pub declared: Option<&'a Template>,
    pub price: Option<Price>,
    /// It is offered only as far as commitments pay for it.
    pub is_prepaid: bool,
    /// The provider's own figure. It may be nothing, or for one of several types, and so is good only to choose by.
    pub quote: Option<f64>,
    /// If it is a pool's spot offering, how many machines all of those have, with what this plan has added.
    spot_machines: Option<Rc<Cell<u32>>>,
    was_reclaimed_lately: bool,
    /// The rest after its last failure, which may be over.
    backoff: Option<&'a Backoff>,
    pub nodes: &'a [(Slot, NodeState)],
    /// The machines on their way that pods may count on. Those for a move are spoken for.
    pub arriving: u32,
}

pub(super) struct Market<'a> {
    /// In the order of their groups' ids.
    pub offerings: Vec<Offering<'a>>,
    nodes_left: i64,
    capacity_left: Resources,
    pool_limits: PoolLimits<'a>,
    quotas: Quotas,
    pub coverage: Coverage,
    now: Timestamp,
}

impl<'a> Market<'a> {
    pub fn new(cluster: &Cluster, fleet: &'a Fleet, census: &'a Census, situation: Situation) -> Self {
        let Situation { now, settings, .. } = situation;
        let limits = &settings.limits;
        let mut nodes_left = limits.max_nodes.map_or(i64::MAX, i64::from) - i64::from(census.counts.registered());
        let mut capacity_left = Resources::new(*limits.cpu_millis.end(), *limits.memory_bytes.end(), 0);
        capacity_left.subtract_times(&census.capacity, 1);
        let (mut offerings, mut pool_limits) = (Vec::new(), PoolLimits::new(fleet));
        let (spot_machines, mut quotas) = (Rc::new(Cell::new(0u32)), census.quotas.clone());
        for (group, census) in census.groups.iter().filter_map(|(id, census)| Some((fleet.groups.get(id)?, census))) {
            let (awaited, group_id) = (group.awaited(now, &settings.group_defaults), &group.spec.id);
            nodes_left -= i64::from(awaited);
            if let Some(template) = &census.template {
                capacity_left.subtract_times(&template.capacity, awaited.into());
                // A machine whose Node has been deleted may register again at any moment.
                let expected = group.size().saturating_sub(group.launches.count(LaunchState::is_given_up));
                let unseen = expected.saturating_sub(census.nodes.len() as u32).max(awaited);
                quotas.count(&template.labels, &template.capacity, unseen.into());
                pool_limits.count(group, &template.capacity, group.size().into());
            } else {
                pool_limits.count_unknown(group);
            }
            let capacity_type =
                group.pool.as_ref().and_then(|_| group.declared_template()?.labels.get(marks::CAPACITY_TYPE_LABEL));
            let is_spot = capacity_type.is_some_and(|it| it == "spot");
            spot_machines.update(|count| count.saturating_add(if is_spot { group.size() } else { 0 }));
            offerings.push(Offering {
                spot_machines: is_spot.then(|| spot_machines.clone()),
                was_reclaimed_lately: group.was_reclaimed_lately(now),
                group,
                group_id,
                census,
                barred: bar(group, census, situation),
                all_or_nothing: group.options(&settings.group_defaults).all_or_nothing,
                base: group.size().saturating_sub(group.launches.overdue()),
                added: 0,
                blueprint: census.template.as_ref().map(|it| Blueprint::new(group_id, it, cluster, &settings.grow)),
                device_shares: DeviceShares::default(),
                origin: &census.origin,
                declared: group.declared_template(),
                price: census.price.and_then(Result::ok),
                is_prepaid: false,
                quote: group.details.as_ref().and_then(|it| it.hourly_price).filter(|it| it.is_finite()),
                backoff: group.memory.backoff.as_ref(),
                nodes: &census.nodes,
                arriving: awaited
                    .saturating_sub(fleet.awaited_by_moves(group) + fleet.awaited_in_vain(group, cluster, now)),
            });
        }
        let commitments = if census.prices_are_money { &settings.commitments[..] } else { &[] };
        let coverage = Coverage::new(commitments, &offerings);
        Self { offerings, nodes_left, capacity_left, pool_limits, quotas, coverage, now }
    }

    /// Offers what commitments would pay for at next to nothing, and no more of it. Returns whether there is any such.
    pub fn offer_prepaid(&mut self) -> bool {
        for (at, offering) in self.offerings.iter_mut().enumerate() {
            offering.is_prepaid = self.coverage.room(at) > 0;
        }
        self.offerings.iter().any(|offering| offering.is_prepaid)
    }

    /// Offers nothing whose roll has a canary on trial, or has stopped.
    pub fn bar_unproved(&mut self, fleet: &Fleet) {
        for offering in &mut self.offerings {
            if matches!(fleet.rolls.stage(offering.group), Some(RollStage::Trying(_) | RollStage::Stopped(_))) {
                offering.barred.get_or_insert(Skip::AwaitsTrial);
            }
        }
    }

    /// The place of a group's offering.
    pub fn position(&self, group: &GroupId) -> Option<usize> {
        self.offerings.binary_search_by(|offering| offering.group_id.cmp(group)).ok()
    }

    /// The offering's next node and how many like it may be added, or why none may.
    pub fn headroom(&self, at: usize) -> Result<(&Blueprint, u32), Skip> {
        let offering = &self.offerings[at];
        if let Some(skip) = &offering.barred {
            return Err(skip.clone());
        } else if offering.backoff.is_some_and(|backoff| self.now < backoff.until) {
            return Err(Skip::BackedOff);
        }
        let blueprint = offering.blueprint.as_ref().ok_or(Skip::NoTemplate)?;
        let capacity = &blueprint.0.node.capacity;
        let own = i64::from(offering.group.spec.max) - i64::from(offering.size());
        let own = if offering.is_prepaid { own.min(self.coverage.room(at).into()) } else { own };
        let bounds = [
            (own, Skip::AtMaximum),
            (self.nodes_left, Skip::NodeLimit),
            (self.capacity_left.cpu_millis / capacity.cpu_millis.max(1), Skip::CpuLimit),
            (self.capacity_left.memory_bytes / capacity.memory_bytes.max(1), Skip::MemoryLimit),
        ];
        let needed = if offering.all_or_nothing { own.max(1) } else { 1 };
        let mut room = own;
        for (left, skip) in bounds {
            if left < needed {
                return Err(skip);
            }
            room = room.min(left);
        }
        let room = room.min(self.pool_limits.room(offering.group, capacity)?);
        let room = room.min(self.quotas.room(&blueprint.0.node.labels, capacity)?);
        Ok((blueprint, u32::try_from(room).unwrap_or(0)))
    }

    /// Counts one more node of the offering against every limit.
    pub fn buy(&mut self, at: usize) {
        self.count(at, 1);
    }

    /// Undoes [`Self::buy`].
    pub fn take_back(&mut self, at: usize) {
        self.count(at, -1);
    }

    fn count(&mut self, at: usize, nodes: i32) {
        let Offering { group, blueprint, added, spot_machines, .. } = &mut self.offerings[at];
        spot_machines.as_ref().inspect(|all| all.update(|count| count.saturating_add_signed(nodes)));
        *added = added.saturating_add_signed(nodes);
        self.nodes_left -= i64::from(nodes);
        self.coverage.count(at, nodes.into());
        if let Some(Blueprint(host)) = blueprint {
            self.capacity_left.subtract_times(&host.node.capacity, nodes.into());
            self.pool_limits.count(group, &host.node.capacity, nodes.into());
            self.quotas.count(&host.node.labels, &host.node.capacity, nodes.into());
        }
    }
}

impl Offering<'_> {
    /// Its group's size with what this plan has added.
    pub fn size(&self) -> u32 {
        self.base.saturating_add(self.added)
    }

    /// What one more machine weighs in a choice.
    pub fn asking_price(&self) -> Option<Price> {
        let token = |price| Price::from(f64::from(price) * PREPAID_WEIGHT).max(Price::LEAST);
        let share = |all: &Cell<u32>| f64::from(self.size()) / f64::from(all.get().max(SMALLEST_CROWD));
        self.price.map(|price| match &self.spot_machines {
            _ if self.is_prepaid => token(price),
            Some(all) => Price::from(f64::from(price) * (1.0 + CROWDING_MARKUP * share(all))),
            None => price,
        })
    }

    /// What comes before every expander: its pool's weight, and then that the cloud has not lately wanted its machines back.
    pub fn weight(&self) -> (u32, bool) {
        (self.group.pool.as_ref().map_or(0, |pool| pool.weight), !self.was_reclaimed_lately)
    }

    /// When it last failed, if pods that have waited since `since` saw it fail.
    pub fn failed_since(&self, since: Timestamp) -> Option<Timestamp> {
        self.backoff.map(|backoff| backoff.failed_at).filter(|failed_at| *failed_at >= since)
    }

    /// Its nodes that have registered, and do not serve pods yet.
    pub fn starting(&self) -> impl Iterator<Item = Slot> {
        self.nodes.iter().filter(|(_, state)| matches!(state, NodeState::Starting { .. })).map(|(slot, _)| *slot)
    }
}

fn bar(group: &Group, census: &GroupCensus, situation: Situation) -> Option<Skip> {
    let resizing = group.resize.is_some_and(|resize| resize.to < resize.from || resize.is_in_doubt);
    if group.current().is_none() {
        Some(Skip::Unreadable)
    } else if group.is_frozen() {
        Some(Skip::Paused)
    } else if group.pool.as_ref().is_some_and(|pool| pool.stopped.is_some()) {
        Some(Skip::PoolStopped)
    } else if resizing || situation.underway.size_is_unknowable(&group.spec.id) {
        Some(Skip::Unsettled)
    } else if group.is_busy(situation.now) {
        Some(Skip::Busy)
    } else if census.is_in_a_shortage {
        Some(Skip::BackedOff)
    } else {
        (!census.healthy).then_some(Skip::Unhealthy)
    }
}

/// Cuts repairs that add nodes down to what the cluster's limits allow.
pub(crate) struct Headroom<'a>(Market<'a>, &'a Fleet);

impl<'a> Headroom<'a> {
    pub fn new(cluster: &Cluster, fleet: &'a Fleet, census: &'a Census, situation: Situation) -> Self {
        let mut market = Market::new(cluster, fleet, census, situation);
        // A repair has weighed the group's own state already, and needs no template.
        for offering in &mut market.offerings {
            offering.barred.take_if(|skip| *skip != Skip::PoolStopped);
            (offering.backoff, offering.base) = (None, offering.group.size());
            offering.blueprint.get_or_insert_with(|| Blueprint(Host::new(Node::default())));
        }
        Self(market, fleet)
    }

    pub fn allow(&mut self, mut order: Order) -> Option<Order> {
        let SizeChange { group, from, to, .. } = &mut order.change;
        let at = self.0.position(group)?;
        if to > from {
            *to = (*to).min(from.saturating_add(self.0.headroom(at).ok()?.1));
            (*from..*to).for_each(|_| self.0.buy(at));
        }
        Some(order)
    }

    /// Counts one more node like this one against the limits, if they allow it. A pool's may be of any offering.
    pub fn take_for_a_successor(&mut self, group: &Group, node: &Node) -> bool {
        if group.pool.is_none() {
            let at = self.0.position(&group.spec.id).filter(|_| self.has_room_to_replace_in(group));
            return at.map(|at| self.0.buy(at)).is_some();
        }
        let Market { pool_limits, quotas, nodes_left, .. } = &mut self.0;
        let has_room = *nodes_left > 0
            && pool_limits.room(group, &node.capacity).and(quotas.room(&node.labels, &node.capacity)).is_ok();
        quotas.count(&node.labels, &node.capacity, has_room.into());
        pool_limits.count(group, &node.capacity, has_room.into());
        *nodes_left -= i64::from(has_room);
        has_room
    }

    /// Whether its pool has more than its limits allow, so that no machine of it is made up for.
    pub fn is_over_limits(&self, group: &Group) -> bool {
        self.0.pool_limits.is_exceeded(group)
    }

    /// Whether the group may have one more node, and could give one back afterwards.
    pub fn has_room_to_replace_in(&self, group: &Group) -> bool {
        // The places that deletes have freed are owed to the replacements that made them.
        let owed = self.1.replacements.refills(&group.spec.id);
        let has_room =
            |at: usize| !self.0.offerings[at].all_or_nothing && self.0.headroom(at).is_ok_and(|(_, it)| it > owed);
        group.size() >= group.spec.min && self.0.position(&group.spec.id).is_some_and(has_room)
    }
}
