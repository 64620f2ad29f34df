//! The pods that need a place, gathered into classes that the scheduler cannot tell apart.

use std::cmp::Reverse;
use std::sync::Arc;

use hashbrown::HashMap;

use super::results::Restraint;
use super::{Situation, Underway};
use crate::fit::Search;
use crate::model::{Cluster, Placement, Pod, Resources, Role, Slot, Timestamp, WhatIf, marks};
use crate::settings::GrowSettings;

/// The pods of one [class](crate::model::PodClass). It is never empty when it is made.
#[derive(Clone)]
pub(super) struct AlikePods {
    pub sample: Arc<Pod>,
    /// Those that have no place yet, the next one last.
    pub pods: Vec<Arc<Pod>>,
    /// Where the others were placed.
    pub hosts: Vec<Slot>,
    /// How many of those are on nodes that earlier plans have bought.
    pub on_arriving_nodes: usize,
    /// When the oldest of them was created.
    pub waiting_since: Timestamp,
    /// The groups, by their place in the market, whose arriving nodes these pods no longer count on.
    pub despaired_of: Vec<usize>,
    pub restraint: Restraint,
}

/// Gathers pods into classes, in the order to place them: by priority, and then the largest first.
pub(super) fn classes(pods: impl IntoIterator<Item = Arc<Pod>>) -> Vec<AlikePods> {
    let mut classes: Vec<AlikePods> = Vec::new();
    let mut positions = HashMap::new();
    let mut largest = Resources::new(1, 1, 0);
    for pod in pods {
        let at = *positions.entry(pod.class()).or_insert(classes.len());
        if at == classes.len() {
            largest.raise_to(&pod.needs.requests);
            classes.push(AlikePods {
                sample: pod.clone(),
                pods: Vec::new(),
                hosts: Vec::new(),
                on_arriving_nodes: 0,
                waiting_since: pod.created,
                despaired_of: Vec::new(),
                restraint: Restraint::default(),
            });
        }
        classes[at].waiting_since = classes[at].waiting_since.min(pod.created);
        classes[at].pods.push(pod);
    }
    classes.iter_mut().for_each(|class| class.pods.reverse());
    classes.sort_by_cached_key(|AlikePods { sample, .. }| {
        let share = |(name, amount): (&str, i64)| (i128::from(amount) << 20) / i128::from(largest.get(name).max(1));
        (Reverse(sample.policy.priority.unwrap_or(0)), Reverse(sample.needs.requests.iter().map(share).sum::<i128>()))
    });
    classes
}

/// The offerings whose planned nodes a class does not count on: all of them, or those that are arriving.
pub(super) struct Shunned {
    pub barred: Vec<usize>,
    pub despaired_of: Vec<usize>,
}

impl Shunned {
    pub fn is_empty(&self) -> bool {
        self.barred.is_empty() && self.despaired_of.is_empty()
    }
}

impl AlikePods {
    pub fn shunned(&self) -> Shunned {
        Shunned { barred: self.restraint.barred.clone(), despaired_of: self.despaired_of.clone() }
    }

    /// Places as many of the pods as the search finds room for, and reports each.
    pub fn place<I: Iterator<Item = Slot>>(
        &mut self,
        search: &mut Search<I>,
        world: &mut WhatIf,
        mut placed: impl FnMut(Arc<Pod>, Slot),
    ) {
        while let Some(slot) = self.pods.last().and_then(|pod| search.place(world, pod)) {
            self.note_placed(slot).into_iter().for_each(|pod| placed(pod, slot));
        }
    }

    /// Takes off the next pod, which has been put on this host.
    pub fn note_placed(&mut self, slot: Slot) -> Option<Arc<Pod>> {
        if self.hosts.last() != Some(&slot) {
            self.hosts.push(slot);
        }
        self.pods.pop()
    }
}

/// Whether the pod is one that growth is for, once it is old enough.
pub(crate) fn is_stranded(pod: &Pod, settings: &GrowSettings) -> bool {
    let refused = match pod.placement {
        Placement::Unschedulable => true,
        Placement::Unjudged => settings.bypassed_schedulers.contains(&pod.policy.scheduler),
        Placement::Held | Placement::Nominated(_) | Placement::Bound(_) => false,
    };
    refused && is_movable(pod)
}

/// From when the pod may cause growth.
pub(crate) fn counts_from(pod: &Pod, settings: &GrowSettings) -> Option<Timestamp> {
    let delay = settings.new_pod_delay.max(pod.policy.scale_up_delay.unwrap_or_default());
    // With no delay, the API server's clock is not consulted at all.
    (!delay.is_zero()).then(|| pod.created + delay)
}

/// Whether it needs another place when its node goes. One that is stopping or surged has a successor to stand for it.
pub(crate) fn is_movable(pod: &Pod) -> bool {
    let policy = &pod.policy;
    policy.role == Role::Workload && !policy.serves_storage && !pod.is_terminating() && policy.surge.is_none()
}

/// The pods that have no node, and for which room is left wherever there is some.
pub(super) fn unbound(cluster: &Cluster) -> impl Iterator<Item = Arc<Pod>> {
    let is_coming = |pod: &&Arc<Pod>| is_movable(pod) && pod.placement != Placement::Held;
    cluster.waiting().filter(is_coming).filter(|pod| !cluster.reserved.withheld.contains_key(&pod.uid)).cloned()
}

/// A StatefulSet makes the successor only once its pod has gone, so nothing else stands for that pod while it stops.
pub(crate) fn returns(pod: &Pod) -> bool {
    pod.policy.owner.as_ref().is_some_and(|owner| owner.kind.is_stateful_set())
}

/// Hides the nodes that are leaving, and returns the pods that were on them.
pub(super) fn hide_leaving(world: &mut WhatIf, situation: Situation) -> Vec<Arc<Pod>> {
    let slots: Vec<Slot> = situation.underway.leaving().filter_map(|node| Some(world.find(node)?.0)).collect();
    let pods = slots.iter().filter_map(|slot| world.host(*slot)).flat_map(|host| host.pods.clone()).collect();
    slots.into_iter().for_each(|slot| world.hide(slot));
    shun(world, situation.underway);
    pods
}

/// Keeps pods off the nodes that they would soon have to leave again.
pub(super) fn shun(world: &mut WhatIf, underway: &Underway) {
    for node in underway.shunned.iter() {
        world.find(node).map(|(slot, _)| slot).into_iter().for_each(|slot| world.fill(slot));
    }
}

/// Lifts our marks from the nodes whose removal is being undone, so that nothing is bought for pods that they will take.
pub(super) fn reopen_returning(world: &mut WhatIf, situation: Situation) {
    for (node, cordon_is_ours) in situation.underway.returning() {
        let Some((slot, mut host)) = world.find(node).map(|(slot, host)| (slot, host.clone())) else { continue };
        host.node.cordoned &= !cordon_is_ours;
        host.node.taints.retain(|taint| !marks::is_our_taint(&taint.key) && taint.key != marks::UNSCHEDULABLE_TAINT);
        world.hide(slot);
        world.open(host);
    }
}

pub(super) fn slots(cluster: &Cluster) -> Vec<Slot> {
    cluster.hosts().map(|(slot, _)| slot).collect()
}
