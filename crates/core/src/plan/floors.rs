//! The minimums of groups and of the cluster. They count machines, and not capacity that was only asked for.

use std::rc::Rc;

use hashbrown::HashMap;

use super::{Situation, Underway};
use crate::model::{Cluster, Fleet, Group, GroupId, MachineId, Resources};
use crate::reason::Keep;

/// The group's machines that have joined the cluster and are not on their way out.
pub(crate) fn staying(group: &Group, cluster: &Cluster, underway: &Underway) -> u32 {
    let is_returning = |machine: &MachineId| {
        cluster.nodes_of(machine).any(|node| underway.returning().any(|(it, _)| it.uid == node.uid))
    };
    let members = group.reading.iter().flat_map(|reading| &reading.members);
    let joined = members.filter(|(machine, state)| state.fills_a_place() && cluster.has_node_of(machine));
    joined.filter(|(machine, _)| !underway.has(machine) || is_returning(machine)).count() as u32
}

/// What may still go before a group or the cluster is at its minimum.
#[derive(Clone)]
pub(super) struct Floors<'a> {
    situation: Situation<'a>,
    /// How many machines each group could give before this plan took any.
    spare: Rc<HashMap<GroupId, u32>>,
    taken: HashMap<GroupId, u32>,
    spare_capacity: Resources,
}

impl<'a> Floors<'a> {
    pub fn new(cluster: &Cluster, fleet: &Fleet, capacity: &Resources, situation: Situation<'a>) -> Self {
        let (limits, underway) = (&situation.settings.limits, situation.underway);
        let mut spare_capacity = capacity.clone();
        spare_capacity.subtract_times(&Resources::new(*limits.cpu_millis.start(), *limits.memory_bytes.start(), 0), 1);
        for (_, leaving) in underway.leaving().filter_map(|node| cluster.find(node)) {
            spare_capacity.subtract_times(&leaving.node.capacity, 1);
        }
        let spare = |(id, group): (&GroupId, &Group)| {
            // A provider holds the size to the minimum too.
            let size = underway.lasting_size(group);
            let count = if group.spec.min == 0 { size } else { size.min(staying(group, cluster, underway)) };
            (id.clone(), count.saturating_sub(group.spec.min))
        };
        Self {
            situation,
            spare: Rc::new(fleet.groups.iter().map(spare).collect()),
            taken: HashMap::new(),
            spare_capacity,
        }
    }

    pub fn check(&self, group: &Group, capacity: &Resources) -> Result<(), Keep> {
        let limits = &self.situation.settings.limits;
        let breaches = |minimum: i64, spare: i64, going: i64| minimum > 0 && spare < going;
        let count = |counts: &HashMap<GroupId, u32>| counts.get(&group.spec.id).copied().unwrap_or(0);
        if count(&self.taken) >= count(&self.spare) {
            Err(Keep::GroupMinimum)
        } else if breaches(*limits.cpu_millis.start(), self.spare_capacity.cpu_millis, capacity.cpu_millis)
            || breaches(*limits.memory_bytes.start(), self.spare_capacity.memory_bytes, capacity.memory_bytes)
        {
            Err(Keep::ClusterMinimum)
        } else {
            Ok(())
        }
    }

    pub fn take(&mut self, group: &Group, capacity: &Resources) {
        *self.taken.entry(group.spec.id.clone()).or_default() += 1;
        self.spare_capacity.subtract_times(capacity, 1);
    }
}
