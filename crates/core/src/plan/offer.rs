//! What each group can add, within its own bounds and the cluster's.

use super::census::{Census, GroupCensus};
use super::template::Blueprint;
use super::{Order, Situation};
use crate::model::{Cluster, Fleet, Group, GroupId, Host, Node, Resources, SizeChange, Timestamp};
use crate::reason::Skip;

/// One group during one plan.
pub(super) struct Offer<'a> {
    pub group: &'a Group,
    pub census: &'a GroupCensus,
    pub blueprint: Option<Blueprint>,
    /// Why it cannot grow at all.
    barred: Option<Skip>,
    pub all_or_nothing: bool,
    /// The machines on their way that pods may count on. Those for a move are spoken for.
    pub arriving: u32,
    /// Its size, less the overdue launches that new nodes would take over.
    base: u32,
    /// The nodes that this plan has added to it.
    pub added: u32,
}

/// Every group's offer, and what the cluster's limits leave.
pub(super) struct Market<'a> {
    pub offers: Vec<Offer<'a>>,
    nodes_left: i64,
    capacity_left: Resources,
}

impl<'a> Market<'a> {
    pub fn new(cluster: &Cluster, fleet: &'a Fleet, census: &'a Census, situation: Situation) -> Self {
        let limits = &situation.settings.limits;
        let mut nodes_left = limits.max_nodes.map_or(i64::MAX, i64::from) - i64::from(census.counts.registered());
        let mut capacity_left = Resources::new(*limits.cpu_millis.end(), *limits.memory_bytes.end(), 0);
        capacity_left.subtract_times(&census.capacity, 1);
        let mut offers = Vec::new();
        for (group, census) in census.groups.iter().filter_map(|(id, census)| Some((fleet.groups.get(id)?, census))) {
            let awaited = group.awaited(situation.now, &situation.settings.group_defaults);
            nodes_left -= i64::from(awaited);
            if let Some(template) = &census.template {
                capacity_left.subtract_times(&template.capacity, awaited.into());
            }
            offers.push(Offer {
                group,
                census,
                blueprint: census
                    .template
                    .as_ref()
                    .map(|template| Blueprint::new(&group.spec.id, template, cluster, &situation.settings.grow)),
                barred: bar(group, census, situation),
                all_or_nothing: group.options(&situation.settings.group_defaults).all_or_nothing,
                arriving: awaited.saturating_sub(fleet.awaited_by_moves(group)),
                base: group.size().saturating_sub(group.launches.overdue()),
                added: 0,
            });
        }
        Self { offers, nodes_left, capacity_left }
    }

    /// The group's next node and how many like it may be added, or why none may.
    pub fn headroom(&self, at: usize) -> Result<(&Blueprint, u32), Skip> {
        let offer = &self.offers[at];
        if let Some(skip) = &offer.barred {
            return Err(skip.clone());
        }
        let blueprint = offer.blueprint.as_ref().ok_or(Skip::NoTemplate)?;
        let capacity = &blueprint.0.node.capacity;
        let own = i64::from(offer.group.spec.max) - i64::from(offer.size());
        let bounds = [
            (own, Skip::AtMaximum),
            (self.nodes_left, Skip::NodeLimit),
            (self.capacity_left.cpu_millis / capacity.cpu_millis.max(1), Skip::CpuLimit),
            (self.capacity_left.memory_bytes / capacity.memory_bytes.max(1), Skip::MemoryLimit),
        ];
        let needed = if offer.all_or_nothing { own.max(1) } else { 1 };
        let mut room = own;
        for (left, skip) in bounds {
            if left < needed {
                return Err(skip);
            }
            room = room.min(left);
        }
        Ok((blueprint, u32::try_from(room).unwrap_or(0)))
    }

    /// Counts one more node of the group against every limit.
    pub fn buy(&mut self, at: usize) {
        let offer = &mut self.offers[at];
        offer.added += 1;
        self.nodes_left -= 1;
        if let Some(blueprint) = &offer.blueprint {
            self.capacity_left.subtract_times(&blueprint.0.node.capacity, 1);
        }
    }

    /// Undoes [`Self::buy`].
    pub fn take_back(&mut self, at: usize) {
        let offer = &mut self.offers[at];
        offer.added -= 1;
        self.nodes_left += 1;
        if let Some(blueprint) = &offer.blueprint {
            self.capacity_left.subtract_times(&blueprint.0.node.capacity, -1);
        }
    }
}

impl Offer<'_> {
    /// Its size with what this plan has added.
    pub fn size(&self) -> u32 {
        self.base.saturating_add(self.added)
    }

    /// When it last failed, if pods that have waited since `since` saw it fail.
    pub fn failed_since(&self, since: Timestamp) -> Option<Timestamp> {
        self.group.memory.backoff.as_ref().map(|backoff| backoff.failed_at).filter(|failed_at| *failed_at >= since)
    }
}

fn bar(group: &Group, census: &GroupCensus, situation: Situation) -> Option<Skip> {
    let resizing = group.resize.is_some_and(|resize| resize.to < resize.from || resize.is_in_doubt);
    if group.current().is_none() {
        Some(Skip::Unreadable)
    } else if group.is_frozen() {
        Some(Skip::Paused)
    } else if resizing || situation.underway.size_is_unknowable(&group.spec.id) {
        Some(Skip::Unsettled)
    } else if group.is_busy(situation.now) {
        Some(Skip::Busy)
    } else if !census.healthy {
        Some(Skip::Unhealthy)
    } else {
        group.active_backoff(situation.now).map(|_| Skip::BackedOff)
    }
}

/// Cuts repairs that add nodes down to what the cluster's limits allow.
pub(crate) struct Headroom<'a>(Market<'a>, &'a Fleet);

impl<'a> Headroom<'a> {
    pub fn new(cluster: &Cluster, fleet: &'a Fleet, census: &'a Census, situation: Situation) -> Self {
        let mut market = Market::new(cluster, fleet, census, situation);
        // A repair has weighed the group's own state already, and needs no template.
        for offer in &mut market.offers {
            (offer.barred, offer.base) = (None, offer.group.size());
            offer.blueprint.get_or_insert_with(|| Blueprint(Host::new(Node::default())));
        }
        Self(market, fleet)
    }

    pub fn allow(&mut self, mut order: Order) -> Option<Order> {
        let SizeChange { group, from, to, .. } = &mut order.change;
        let at = self.position(group)?;
        if to > from {
            *to = (*to).min(from.saturating_add(self.0.headroom(at).ok()?.1));
            (*from..*to).for_each(|_| self.0.buy(at));
        }
        Some(order)
    }

    /// Whether the group may have one more node, and could give one back afterwards.
    pub fn has_room_to_replace_in(&self, group: &Group) -> bool {
        // The places that deletes have freed are owed to the replacements that made them.
        let owed = self.1.replacements.refills(&group.spec.id);
        let has_room =
            |at: usize| !self.0.offers[at].all_or_nothing && self.0.headroom(at).is_ok_and(|(_, it)| it > owed);
        group.size() >= group.spec.min && self.position(&group.spec.id).is_some_and(has_room)
    }

    fn position(&self, group: &GroupId) -> Option<usize> {
        self.0.offers.iter().position(|offer| offer.group.spec.id == *group)
    }
}
