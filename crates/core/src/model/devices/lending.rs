//! What a host has of devices, and the extended resources that it gets from them.
//!
//! A pod asks for such a resource by amount, so the host's free resources show the most that its devices could give.
//! Whatever goes by sizes then works unchanged, and the allocator has the last word.

use std::sync::Arc;

use super::index::Affected;
use super::{DeviceIndex, DevicePool, Grant, Inventory};
use crate::model::{Cluster, Host, Needs, Objects, Pod, Resources, Slot, Text};

/// Each class serves the resource with its own name under this.
const CLASS_PREFIX: &str = "deviceclass.resource.kubernetes.io/";
/// How many pods a device that can be shared might serve. No node runs more.
const MOST_SHARERS: i64 = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct HostDevices {
    /// The pools of a planned node. A real one's are in its slices.
    pub planned: Option<Arc<[DevicePool]>>,
    lent: Resources,
    /// What a what-if has given each pod of the host's own pools.
    trial: Vec<(Arc<Pod>, Vec<Grant>)>,
}

impl HostDevices {
    pub(super) fn grants(&self) -> impl Iterator<Item = &Grant> {
        self.trial.iter().flat_map(|(_, grants)| grants)
    }

    pub(in crate::model) fn release(&mut self, pod: &Arc<Pod>) {
        self.trial.iter().rposition(|(held, _)| Arc::ptr_eq(held, pod)).map(|at| self.trial.remove(at));
    }
}

impl Host {
    /// Gives a planned node these pools, or with `None` those that its Node has.
    pub(crate) fn equip(&mut self, pools: Option<Arc<[DevicePool]>>, cluster: &Cluster) {
        if pools.is_some() || self.devices.is_some() {
            let devices = self.devices.get_or_insert_default();
            (devices.planned, devices.trial) = (pools, Vec::new());
        }
        self.borrow(self.offer(&cluster.devices, cluster.objects()));
    }

    /// How many devices a planned node is to have.
    pub(crate) fn planned_devices(&self) -> usize {
        let pools = self.devices.iter().flat_map(|devices| devices.planned.as_deref()).flatten();
        pools.map(|pool| pool.set.devices.len()).sum()
    }

    /// They last until the pod is taken off the host.
    pub(crate) fn grant(&mut self, pod: &Arc<Pod>, grants: Vec<Grant>) {
        if !grants.is_empty() {
            self.devices.get_or_insert_default().trial.push((pod.clone(), grants));
        }
    }

    /// A device plugin serves whatever is in the node's allocatable resources.
    fn offer(&self, index: &DeviceIndex, objects: &Objects) -> (u32, Resources) {
        let mut lent = Resources::default();
        for (name, class) in index.served.iter().filter(|(name, _)| self.node.allocatable.get(name) == 0) {
            let (inventory, matcher) =
                (Inventory::unused(&self.node, index.pools_of(self)), index.matcher(class, &[], objects));
            let devices = inventory.spots().map(|spot| (&inventory.pool(spot).set.driver, inventory.device(spot)));
            let matching =
                devices.filter(|(driver, it)| matcher.as_ref().is_some_and(|m| m.matches(driver, it) != Ok(false)));
            lent.set(name, matching.map(|(_, device)| if device.is_shareable { MOST_SHARERS } else { 1 }).sum());
        }
        let own = index.pools_of(self).filter(|pool| pool.is_local() && pool.is_complete);
        (own.map(|pool| pool.set.accelerators()).sum(), lent)
    }

    fn borrow(&mut self, (accelerators, lent): (u32, Resources)) {
        self.node.published_accelerators = accelerators;
        if self.devices.is_some() || lent != Resources::default() {
            self.free.add(&lent);
            self.free.subtract(&std::mem::replace(&mut self.devices.get_or_insert_default().lent, lent));
        }
    }
}

impl DeviceIndex {
    /// Returns whether the pod is the first to ask for some extended resource.
    pub(in crate::model) fn note_resources(&mut self, needs: &Needs) -> bool {
        let before = self.resources_asked.len();
        for name in needs.requests.devices() {
            if !self.resources_asked.contains(name) {
                self.resources_asked.insert(name.into());
            }
        }
        self.resources_asked.len() > before
    }

    fn find_served(&mut self, objects: &Objects) {
        let class_of = |name: &Text| {
            let naming = objects.device_classes().filter(|(_, it)| it.extended_resource.as_ref() == Some(name));
            let newest =
                naming.min_by_key(|(_, class)| std::cmp::Reverse(class.created)).map(|(key, _)| key.name.clone());
            newest.or_else(|| {
                name.strip_prefix(CLASS_PREFIX).filter(|it| objects.device_class(it).is_some()).map(Text::from)
            })
        };
        self.served = self.resources_asked.iter().filter_map(|name| Some((name.clone(), class_of(name)?))).collect();
    }
}

impl Cluster {
    /// Brings these hosts up to date with the slices and the classes.
    pub(in crate::model) fn lend_devices(&mut self, affected: Affected) {
        let slots = match affected {
            Affected::Nodes(names) => Vec::from_iter(names.iter().filter_map(|name| self.slot_of(name))),
            Affected::All => {
                self.devices.find_served(&self.objects);
                self.hosts().map(|(slot, _)| slot).collect()
            }
        };
        slots.into_iter().for_each(|slot| self.lend_devices_to(slot));
    }

    pub(in crate::model) fn lend_devices_to(&mut self, slot: Slot) {
        if let Some(host) = &mut self.hosts[slot.0] {
            host.borrow(host.offer(&self.devices, &self.objects));
        }
    }
}
