//! Devices reduced to a few counts, by which a search passes over hosts without running the allocator.

use std::array::from_fn;

use super::{Inventory, PodClaim};
use crate::model::{Cluster, Host, ObjectKey, Pod};

/// How many classes are counted. Requests for further ones are left to the allocator.
pub(super) const CLASSES: usize = 8;

/// For each class that claims ask for, the most devices that a host could give or the fewest that a pod needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DeviceRoom([u8; CLASSES]);

impl DeviceRoom {
    pub fn on(host: &Host, cluster: &Cluster) -> Self {
        let (classes, mut room) = (&cluster.devices.classes_asked, Self::default());
        if classes.is_empty() {
            return room;
        }
        let inventory = Inventory::of(host, cluster);
        let free =
            Vec::from_iter(inventory.spots().filter(|it| !inventory.is_held(*it) && inventory.has_counters(*it)));
        for (count, class) in room.0.iter_mut().zip(classes).filter(|_| !free.is_empty()) {
            let Some(matcher) = cluster.devices.matcher(class, &[], cluster.objects()) else { continue };
            let mut passes = inventory.judge(&matcher);
            for spot in free.iter().filter(|spot| passes(**spot) != Ok(false)) {
                *count = count.saturating_add(if inventory.device(*spot).is_shareable { u8::MAX } else { 1 });
            }
        }
        room
    }

    pub fn asked_by(pod: &Pod, cluster: &Cluster) -> Self {
        let (devices, namespace, mut room) = (&cluster.devices, &pod.key.namespace, Self::default());
        // A claim that has its devices takes no more.
        let is_new = |claim: &&PodClaim| match claim {
            PodClaim::Own { .. } => true,
            PodClaim::Named(name) => {
                let key = ObjectKey::new(namespace.clone(), name.clone());
                !devices.trial.contains_key(&key)
                    && cluster.objects().device_claim(&key).is_some_and(|claim| claim.allocation.is_none())
            }
        };
        let specs = pod.needs.device_claims.iter().filter(is_new);
        let specs = specs.filter_map(|claim| devices.spec_of(claim, namespace, cluster.objects()));
        for request in specs.flat_map(|spec| spec.firm_requests()) {
            if let Some(at) = devices.classes_asked.iter().position(|class| *class == request.class) {
                room.0[at] = room.0[at].saturating_add(request.count.unwrap_or(1).try_into().unwrap_or(u8::MAX));
            }
        }
        room
    }

    pub fn holds(self, asked: Self) -> bool {
        self.0.iter().zip(asked.0).all(|(free, asked)| *free >= asked)
    }

    pub fn most(self, other: Self) -> Self {
        Self(from_fn(|at| self.0[at].max(other.0[at])))
    }

    pub fn total(self) -> i64 {
        self.0.into_iter().map(i64::from).sum()
    }
}
