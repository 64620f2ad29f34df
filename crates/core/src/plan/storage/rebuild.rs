//! Finds other places for a node's copies, by the layer's own rules. A copy leaves only once its volume is whole without it.

use hashbrown::HashMap;

use super::Guard;
use crate::model::{CopyState, Disk, NodeName, ObjectKey, ReplicatedVolume, StorageNode, StorageRule, Text, marks};
use crate::reason::StorageHold;

pub(super) fn find_places(guard: Guard, node: &NodeName) -> Result<(), StorageHold> {
    let objects = guard.cluster.objects();
    let mut volumes = Vec::new();
    for key in guard.copies_to_move(node).map(|copy| &copy.volume) {
        match objects.replicated_volume(key) {
            None => return Err(StorageHold::NowhereToRebuild(key.clone())),
            Some(volume) if volume.pinned => return Err(StorageHold::Pinned(key.clone())),
            Some(volume) => volumes.push((key, volume)),
        }
    }
    volumes.sort_by_key(|(key, volume)| (std::cmp::Reverse(volume.bytes), *key));
    volumes.dedup_by_key(|(key, _)| *key);
    let mut builder = Builder::new(guard, node);
    volumes.into_iter().try_for_each(|(key, volume)| builder.make_whole(key, volume))
}

/// Places copies on trial, so that no room is counted twice.
struct Builder<'a> {
    guard: Guard<'a>,
    leaving: &'a NodeName,
    may_share_node: bool,
    may_share_zone: bool,
    promisable_percent: u32,
    taken_bytes: HashMap<(&'a Text, usize), i64>,
}

impl<'a> Builder<'a> {
    fn new(guard: Guard<'a>, leaving: &'a NodeName) -> Self {
        let (mut may_share_node, mut may_share_zone, mut promisable_percent) = (false, true, 100);
        for rule in guard.cluster.objects().storage_rules() {
            match rule {
                StorageRule::MayShareNode(may) => may_share_node = may,
                StorageRule::MayShareZone(may) => may_share_zone = may,
                StorageRule::PromisablePercent(percent) => promisable_percent = percent,
                StorageRule::ExpectsAutoscaler(_) => {}
            }
        }
        Self { guard, leaving, may_share_node, may_share_zone, promisable_percent, taken_bytes: HashMap::new() }
    }

    fn make_whole(&mut self, key: &ObjectKey, volume: &ReplicatedVolume) -> Result<(), StorageHold> {
        let objects = self.guard.cluster.objects();
        let staying = objects.copies_of(key).filter(|copy| copy.state != CopyState::Stale && !copy.leaving);
        let homes =
            staying.filter(|copy| copy.node != *self.leaving).filter_map(|copy| objects.storage_node(&copy.node));
        let mut homes: Vec<_> = homes.filter(|home| home.ready && !home.evacuating).collect();
        while homes.len() < volume.copies.max(1) as usize {
            let mut suitable = objects.storage_nodes().filter(|record| self.suits(record, volume, &homes));
            let place = suitable.find_map(|record| Some((record, self.disk_for(record, volume)?)));
            let (record, disk) = place.ok_or_else(|| StorageHold::NowhereToRebuild(key.clone()))?;
            drop(suitable);
            let taken = self.taken_bytes.entry((&record.reference.key.name, disk)).or_default();
            *taken = taken.saturating_add(volume.bytes);
            homes.push(record);
        }
        Ok(())
    }

    fn suits(&self, record: &StorageNode, volume: &ReplicatedVolume, homes: &[&StorageNode]) -> bool {
        let clashes = |home: &&StorageNode| {
            (home.reference == record.reference && !volume.may_share_node.unwrap_or(self.may_share_node))
                || (home.zone == record.zone && !volume.may_share_zone.unwrap_or(self.may_share_zone))
        };
        let node = self.guard.cluster.host_named(&record.name()).map(|host| &host.node);
        let refuses_block =
            node.and_then(|it| it.labels.get(marks::NO_BLOCK_COPIES_LABEL)).is_some_and(|it| it == "true");
        record.open
            && !(volume.needs_block && refuses_block)
            && record.name() != *self.leaving
            && has_all(&record.tags, &volume.node_tags)
            && !homes.iter().any(clashes)
            && self.guard.haven(&record.name()).is_some()
    }

    fn disk_for(&self, record: &StorageNode, volume: &ReplicatedVolume) -> Option<usize> {
        let fits = |(at, disk): &(usize, &Disk)| {
            let taken = self.taken_bytes.get(&(&record.reference.key.name, *at)).copied().unwrap_or(0);
            let wanted: i128 = [disk.promised_bytes, taken, volume.bytes].into_iter().map(i128::from).sum();
            disk.is_block == volume.needs_block
                && has_all(&disk.tags, &volume.disk_tags)
                && wanted * 100 <= i128::from(disk.usable_bytes) * i128::from(self.promisable_percent)
        };
        record.disks.iter().enumerate().find(fits).map(|(at, _)| at)
    }
}

fn has_all(tags: &[Text], wanted: &[Text]) -> bool {
    wanted.iter().all(|tag| tags.contains(tag))
}
