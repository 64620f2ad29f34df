//! Sets aside the groups of other clusters, which a selection that is too wide takes in. Their machines never show as
//! Nodes here, so they would be removed for failing to join.

use std::collections::BTreeSet;

use crate::model::{Cluster, Fleet, Group, MachineState, Text};
use crate::notice::Notice;
use crate::outbox::Outbox;

/// Gives each such group a fault, so that it gets no write. It must come before every plan, since a reading clears it.
pub(super) fn set_aside(cluster: &Cluster, fleet: &mut Fleet, out: &mut Outbox) {
    let clusters_of = |is_wanted: &dyn Fn(&Group) -> bool| -> BTreeSet<Text> {
        let groups = fleet.groups.values().filter(|group| group.selected && is_wanted(group));
        groups.filter_map(cluster_of).cloned().collect()
    };
    let named = clusters_of(&|_| true);
    if named.len() < 2 {
        return;
    }
    let ours = clusters_of(&|group| {
        group.reading.iter().flat_map(|reading| reading.members.keys()).any(|machine| cluster.has_node_of(machine))
    });
    // While all of our own groups are empty, only machines that run elsewhere tell a cluster from ours.
    let foreign = if ours.is_empty() { clusters_of(&has_running_machines) } else { &named - &ours };
    for (id, group) in fleet.groups.iter_mut().filter(|(_, group)| group.current().is_some()) {
        let Some(name) = cluster_of(group).filter(|name| foreign.contains(*name)) else { continue };
        let error = format!("it is of cluster {name}, which has no Node here: select only this cluster's groups");
        group.fault = Some(error.clone());
        out.remind(Notice::ProviderFailing { group: Some(id.clone()), error });
    }
}

fn cluster_of(group: &Group) -> Option<&Text> {
    group.details.as_ref()?.cluster.as_ref()
}

fn has_running_machines(group: &Group) -> bool {
    group.reading.iter().flat_map(|reading| reading.members.values()).any(|state| *state == MachineState::Running)
}
