//! A storage layer that keeps each volume at its number of copies, and builds a new one before it gives one up.

use std::collections::BTreeMap;

use ebbtide_core::model::{
    CopyState, Disk, Kind, MissingRights, NodeName, Object, ObjectKey, ReplicatedVolume, Revision, StorageNode,
    StorageRef, Timestamp, VolumeCopy,
};
use ebbtide_core::protocol::{ApiError, StorageEdit, StorageReply, StorageRequest};

use super::{Event, Fact, MachineKey, Origin, World};
use crate::scenario::Storage;

const NAMESPACE: &str = "storage";
const DISK: &str = "disk";

#[derive(Clone)]
pub struct Record {
    pub node: StorageNode,
    /// The last machine whose Node it stood for.
    pub machine: MachineKey,
    /// Whether its owner wants it open.
    pub should_be_open: bool,
}

#[derive(Clone)]
pub struct Replica {
    pub copy: VolumeCopy,
    pub volume: usize,
    /// The machine whose disk it is on, whatever has that machine's name by now.
    pub machine: MachineKey,
    built_at: Timestamp,
}

#[derive(Clone, Default)]
pub struct Layer {
    pub records: BTreeMap<NodeName, Record>,
    pub replicas: Vec<Replica>,
}

pub fn volume_key(volume: usize) -> ObjectKey {
    ObjectKey::new(NAMESPACE, format!("v{volume}"))
}

impl Layer {
    pub fn on<'a>(&'a self, node: &'a NodeName) -> impl Iterator<Item = &'a Replica> {
        self.replicas.iter().filter(move |replica| replica.copy.node == *node)
    }

    pub fn of(&self, volume: usize) -> impl Iterator<Item = &Replica> {
        self.replicas.iter().filter(move |replica| replica.volume == volume)
    }

    pub fn find(&self, wanted: &StorageRef) -> Option<&Record> {
        self.records.values().find(|record| record.node.reference == *wanted)
    }

    /// The nodes that could take another copy of the volume.
    pub fn places_for<'a>(&'a self, volume: usize, world: &'a World) -> impl Iterator<Item = &'a Record> {
        self.records.iter().filter_map(move |(name, record)| {
            let is_cordoned = world.store.nodes.get(name).is_none_or(|entry| entry.node.cordoned);
            let is_taken = self.on(name).any(|held| held.volume == volume && held.copy.state != CopyState::Stale);
            (record.node.open && record.node.ready && !is_cordoned && !is_taken).then_some(record)
        })
    }
}

/// The layer's controller.
impl World {
    pub(super) fn start_storage(&mut self) {
        let scenario = self.scenario.clone();
        for (index, spec) in scenario.storage.iter().flat_map(|storage| &storage.volumes).enumerate() {
            let volume = ReplicatedVolume { copies: spec.copies, pinned: spec.pinned, ..ReplicatedVolume::default() };
            self.store.put(Kind::ReplicatedVolume, volume_key(index), Object::ReplicatedVolume(Box::new(volume)));
            self.add_replica(index, spec.first_on % self.machines.len(), CopyState::Healthy, self.now);
        }
    }

    pub(super) fn tend_storage(&mut self) {
        let scenario = self.scenario.clone();
        let Some(storage) = &scenario.storage else { return };
        self.tend_records(storage);
        self.tend_replicas(storage);
        (0..storage.volumes.len()).for_each(|volume| self.tend_volume(volume, storage));
        for Replica { copy, .. } in &self.layer.replicas {
            self.store.put(Kind::VolumeCopy, copy.reference.key.clone(), Object::VolumeCopy(Box::new(copy.clone())));
        }
    }

    fn tend_records(&mut self, storage: &Storage) {
        let nodes: Vec<_> = self.store.nodes.iter().map(|(name, entry)| (name.clone(), entry.machine)).collect();
        for (name, machine) in nodes {
            if !self.layer.records.contains_key(&name) {
                let open = storage.closed_by_hand != Some(machine);
                let reference = self.new_reference(name.as_str());
                let (disks, sound_disks) = (vec![Disk::default()], vec![DISK.into()]);
                let node = StorageNode { reference, open, disks, sound_disks, ..StorageNode::default() };
                self.layer.records.insert(name.clone(), Record { node, machine, should_be_open: open });
            }
            self.layer.records.entry(name).and_modify(|record| record.machine = machine);
        }
        for name in self.layer.records.keys().cloned().collect::<Vec<_>>() {
            let (was, node) = (self.layer.records[&name].node.clone(), self.store.nodes.get(&name));
            let ready = node.is_some_and(|entry| entry.node.conditions.ready);
            if storage.tidies && was.ready && self.may_delete_record(&name) {
                self.delete_record(&name);
            } else if ready != was.ready || was.revision == Revision(0) {
                self.write_record(StorageNode { ready, ..was });
            }
        }
    }

    fn tend_replicas(&mut self, storage: &Storage) {
        for Replica { copy, volume, machine, built_at } in &mut self.layer.replicas {
            let Some(record) = self.layer.records.get(&copy.node) else { continue };
            let is_found_out = copy.state == CopyState::Building || storage.volumes[*volume].in_use;
            if record.machine != *machine || (is_found_out && !record.node.ready) {
                copy.state = CopyState::Stale;
            } else if copy.state == CopyState::Building && self.now >= *built_at {
                copy.state = CopyState::Healthy;
            }
            copy.leaving = record.node.evacuating && record.node.ready;
        }
    }

    fn tend_volume(&mut self, volume: usize, storage: &Storage) {
        let spec = &storage.volumes[volume];
        let is_up = |replica: &Replica| self.layer.records.get(&replica.copy.node).is_some_and(|it| it.node.ready);
        let serving: Vec<_> =
            self.layer.of(volume).filter(|it| is_up(it) && it.copy.state != CopyState::Stale).collect();
        let staying = || serving.iter().filter(|replica| !replica.copy.leaving);
        let is_healthy = |replica: &&&Replica| replica.copy.state == CopyState::Healthy;
        if staying().filter(is_healthy).count() >= spec.copies as usize {
            let is_spare = |it: &&Replica| it.copy.leaving || (it.copy.state == CopyState::Stale && is_up(it));
            let spare: Vec<_> = self.layer.of(volume).filter(is_spare).map(|it| it.copy.reference.clone()).collect();
            spare.iter().for_each(|copy| self.delete_replica(copy));
        } else if staying().count() < spec.copies as usize && serving.iter().any(|it| is_healthy(&it)) && !spec.pinned {
            let places: Vec<_> = self.layer.places_for(volume, self).map(|record| record.machine).collect();
            if let Some(machine) = self.dice.pick(&places) {
                self.add_replica(volume, *machine, CopyState::Building, self.now + storage.rebuild_time.0);
                self.after(storage.rebuild_time.0, Event::ControlPlane);
                self.stir();
            }
        }
    }

    fn new_reference(&mut self, name: &str) -> StorageRef {
        StorageRef { key: ObjectKey::new(NAMESPACE, name), uid: self.store.next_revision().0.to_string().into() }
    }

    fn add_replica(&mut self, volume: usize, machine: MachineKey, state: CopyState, built_at: Timestamp) {
        let reference = self.new_reference(&format!("v{volume}-r{}", self.store.revision.0));
        let node = self.machines[machine].name.clone();
        let copy = VolumeCopy { reference, volume: volume_key(volume), node, disk: DISK.into(), state, leaving: false };
        self.layer.replicas.push(Replica { copy, volume, machine, built_at });
    }

    fn delete_replica(&mut self, copy: &StorageRef) {
        for gone in self.layer.replicas.extract_if(.., |replica| replica.copy.reference == *copy) {
            self.store.remove(Kind::VolumeCopy, gone.copy.reference.key);
        }
    }

    fn write_record(&mut self, node: StorageNode) -> Box<StorageNode> {
        let node = Box::new(StorageNode { revision: self.store.next_revision(), ..node });
        self.layer.records.entry(node.name()).and_modify(|record| record.node = (*node).clone());
        self.store.put(Kind::StorageNode, node.reference.key.clone(), Object::StorageNode(node.clone()));
        node
    }

    fn may_delete_record(&self, name: &NodeName) -> bool {
        !self.store.nodes.contains_key(name) && !self.layer.records[name].node.open && self.layer.on(name).count() == 0
    }

    fn delete_record(&mut self, name: &NodeName) {
        if let Some(record) = self.layer.records.remove(name) {
            self.store.remove(Kind::StorageNode, record.node.reference.key);
        }
    }
}

/// How the API server, with the layer's webhook, answers the autoscaler.
impl World {
    pub(super) fn serve_storage(&mut self, request: &StorageRequest, origin: Origin) -> Result<StorageReply, ApiError> {
        let scenario = self.scenario.clone();
        let storage = scenario.storage.as_ref().ok_or_else(|| ApiError::Failed("no such resource".into()))?;
        let forbidden = || Err(ApiError::Forbidden("the role does not allow it".into()));
        match request {
            StorageRequest::Rights { .. } => Ok(StorageReply::Rights(MissingRights {
                to_edit: storage.denies_edits.then(|| "update".into()).into_iter().collect(),
                to_delete: storage.denies_deletes.then(|| "delete".into()).into_iter().collect(),
            })),
            StorageRequest::Survey => {
                self.facts.push(Fact::Surveyed(origin));
                let list = |kind| self.store.list(kind).into_iter().map(move |change| (kind, change));
                Ok(StorageReply::Survey(
                    [Kind::Node, Kind::StorageNode, Kind::VolumeCopy].into_iter().flat_map(list).collect(),
                ))
            }
            StorageRequest::Update { .. } if storage.denies_edits => forbidden(),
            StorageRequest::Update { node, revision, edit } => self.update_record(node, *revision, edit),
            StorageRequest::DeleteCopy(_) | StorageRequest::DeleteNode(_) if storage.denies_deletes => forbidden(),
            StorageRequest::DeleteCopy(copy) => {
                self.delete_replica(copy);
                self.stir();
                Ok(StorageReply::Gone)
            }
            StorageRequest::DeleteNode(node) => {
                match self.layer.find(node).map(|record| record.node.name()) {
                    Some(name) if self.may_delete_record(&name) => self.delete_record(&name),
                    Some(_) => return Err(ApiError::Failed("the record is open, has copies or has a Node".into())),
                    None => {}
                }
                Ok(StorageReply::Gone)
            }
        }
    }

    fn update_record(
        &mut self,
        node: &StorageRef,
        revision: Revision,
        edit: &StorageEdit,
    ) -> Result<StorageReply, ApiError> {
        let Some(held) = self.layer.find(node).map(|record| record.node.clone()) else { return Ok(StorageReply::Gone) };
        let StorageEdit { open, evacuating, mark } = edit.clone();
        if held.revision != revision {
            Ok(StorageReply::Outdated(Box::new(held)))
        } else if StorageEdit::none(&held) == *edit {
            Ok(StorageReply::Written(Box::new(held)))
        } else if open && evacuating {
            Err(ApiError::Failed("an open node cannot be evacuated".into()))
        } else {
            self.stir();
            Ok(StorageReply::Written(self.write_record(StorageNode { open, evacuating, mark, ..held })))
        }
    }
}
