//! What the `limits` of each pool leave.

use std::collections::BTreeMap;

use crate::model::{Fleet, Group, PoolName, Resources};
use crate::plan::quotas::Remainder;
use crate::reason::Skip;

pub(in crate::plan) struct PoolLimits<'a>(BTreeMap<&'a PoolName, Remainder>);

impl<'a> PoolLimits<'a> {
    /// With no machine counted yet.
    pub fn new(fleet: &'a Fleet) -> Self {
        let limited = fleet.pools.iter().filter(|(_, pool)| !pool.limits.is_empty());
        Self(limited.map(|(name, pool)| (name, Remainder(pool.limits.clone()))).collect())
    }

    fn of(&self, group: &Group) -> Option<&Remainder> {
        self.0.get(&group.pool.as_ref()?.name)
    }

    pub fn count(&mut self, group: &Group, capacity: &Resources, nodes: i64) {
        if let Some(left) = group.pool.as_ref().and_then(|pool| self.0.get_mut(&pool.name)) {
            left.count(capacity, nodes);
        }
    }

    /// Machines that have no Node yet, of an offering that the pool no longer lists, may be as large as any.
    pub fn count_unknown(&mut self, group: &Group) {
        let Some(pool) = group.pool.as_ref().filter(|_| group.size() > 0) else { return };
        let mut largest = Resources::default();
        pool.offerings.iter().for_each(|it| largest.raise_to(&it.instance_type.capacity));
        self.count(group, &largest, group.size().into());
    }

    pub fn is_exceeded(&self, group: &Group) -> bool {
        self.of(group).is_some_and(|it| it.0.values().any(|left| *left < 0))
    }

    /// How many more such nodes the group's pool may have, unless it may have none.
    pub fn room(&self, group: &Group, capacity: &Resources) -> Result<i64, Skip> {
        self.of(group).map_or(Ok(i64::MAX), |left| left.room(capacity).map_err(|name| Skip::PoolLimit(name.clone())))
    }
}
