//! The soft taint that steers new pods away from unneeded nodes. Timers never depend on it.

use hashbrown::HashMap;

use crate::model::{Cluster, Fleet, NodeUid, Taint, TaintEffect, marks};
use crate::outbox::Outbox;
use crate::plan::Situation;
use crate::protocol::{ClusterRequest, NodeEdit, Ticket};

#[derive(Clone, Debug, Default)]
pub(super) struct SoftTaints {
    /// The last write to each node that still needed one at the last scan.
    writes: HashMap<NodeUid, Ticket>,
}

impl SoftTaints {
    /// Brings a bounded number of our own nodes into line with the timers.
    pub fn update(&mut self, cluster: &Cluster, fleet: &Fleet, situation: Situation, out: &mut Outbox) {
        let mut wrong = Vec::new();
        for node in cluster.hosts().map(|(_, host)| &host.node) {
            let Some(group) = fleet.group_of(node).and_then(|id| fleet.groups.get(id)) else { continue };
            let wanted = group.memory.idle.contains_key(&node.uid);
            let is_leaving = node.machine.as_ref().is_some_and(|machine| situation.underway.machines.contains(machine));
            if wanted != node.has_taint(marks::CANDIDATE_TAINT) && !is_leaving {
                wrong.push((self.writes.get(&node.uid).copied(), wanted, node));
            }
        }
        // Nodes that were not tried yet come first, so that some which cannot be written starve no others.
        wrong.sort_by_key(|(last_write, wanted, _)| (*last_write, *wanted));
        self.writes.clear();
        let mut budget = situation.settings.shrink.max_soft_taints;
        for (mut last_write, wanted, node) in wrong {
            if budget > 0 && !last_write.is_some_and(|ticket| out.is_outstanding(ticket)) {
                budget -= 1;
                let mut edit = NodeEdit::default();
                if wanted {
                    let since = situation.now.unix_seconds().to_string();
                    edit.add_taints.push(Taint::new(marks::CANDIDATE_TAINT, since, TaintEffect::PreferNoSchedule));
                } else {
                    edit.remove_taints.push(marks::CANDIDATE_TAINT);
                }
                last_write = Some(out.send(ClusterRequest::UpdateNode {
                    node: node.reference(),
                    revision: node.revision,
                    edit,
                }));
            }
            self.writes.extend(last_write.map(|ticket| (node.uid.clone(), ticket)));
        }
    }
}
