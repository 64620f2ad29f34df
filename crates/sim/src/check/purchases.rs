//! Finds purchases that are repeated though they cannot help the pod that they are for.

use ebbtide_core::model::{PodUid, TaintEffect, Timestamp};
use ebbtide_core::notice::Notice;

use super::Checker;
use super::Guarantee::Progress;
use super::reaping::blind_spot;
use crate::world::{NodeEntry, World};

/// A node was bought for a pod that no new node of the group could hold. Only its arrival can show that.
#[derive(Clone)]
pub struct UselessPurchase {
    process: usize,
    pod: PodUid,
    group: usize,
    at: Timestamp,
    /// A node of the group has since been launched and come into service, in plain sight.
    has_arrived: bool,
}

impl Checker {
    pub(super) fn hear_of_purchase(&mut self, world: &World, process: usize, notice: &Notice) {
        let Notice::PodTriggeredGrowth { pod, change } = notice else { return };
        let Some(((_, entry), group)) =
            world.store.find_pod(pod).zip(world.scenario.group_named(change.group.as_str()))
        else {
            return;
        };
        let is_useless = !world.new_node_could_hold(entry.workload, group);
        let mut earlier = self.useless_purchases.iter().filter(|it| it.process == process && it.group == group);
        let is_repeated = is_useless && earlier.any(|it| it.pod == pod.uid && it.has_arrived);
        self.require(world, Progress, !is_repeated, || {
            format!("{} grew again for {}, which its last node could not hold", change.group, pod.key.name)
        });
        let purchase = UselessPurchase { process, pod: pod.uid.clone(), group, at: world.now, has_arrived: false };
        self.useless_purchases.extend(is_useless.then_some(purchase));
    }

    pub(super) fn note_arrivals(&mut self, world: &World) {
        let is_in_service = |entry: &&NodeEntry| {
            entry.node.conditions.ready
                && entry.node.taints.iter().all(|taint| taint.effect == TaintEffect::PreferNoSchedule)
                && world.now.since(entry.changed_at) > blind_spot(world)
                && entry.node.machine.is_some()
                && world.machines[entry.machine].omissions == 0
                && !world.is_detached(entry.machine)
        };
        for purchase in self.useless_purchases.iter_mut().filter(|it| !it.has_arrived) {
            let mut machines = world.store.nodes.values().filter(is_in_service).map(|it| &world.machines[it.machine]);
            purchase.has_arrived = machines.any(|it| it.group == purchase.group && it.launched >= purchase.at);
        }
    }
}
