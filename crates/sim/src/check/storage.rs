//! Judges what becomes of the storage layer's data and records.

use std::collections::BTreeMap;
use std::time::Duration;

use ebbtide_core::model::{CopyState, Timestamp};
use ebbtide_core::protocol::StorageRequest;

use super::Guarantee::{G1, G2, G8};
use super::debts::{Debt, is_forgetful};
use super::{Checker, is_fenced};
use crate::agenda::seconds;
use crate::world::{Life, MachineKey, Replica, World};

/// How long a survey excuses what happened after it.
const SURVEY_LIFE: Duration = seconds(10);

/// What a process's last survey could show.
#[derive(Clone, Default)]
pub struct Survey {
    at: Timestamp,
    /// For each machine and volume with a copy, whether that had no data yet, and the machines with its twins.
    copies: BTreeMap<(MachineKey, usize), (bool, Vec<MachineKey>)>,
}

impl Checker {
    fn is_doomed_by_us(&self, machine: MachineKey) -> bool {
        self.stories.get(&machine).is_some_and(|story| story.doomed_by_us)
    }

    /// The other machines that have all of the volume's data, as far as the cluster can tell, and are not ours to lose.
    fn twins(&self, world: &World, replica: &Replica) -> Vec<MachineKey> {
        let twins = world.layer.of(replica.volume).filter(|twin| {
            let looks_alive = world.node_of(twin.machine).is_some_and(|entry| entry.node.conditions.ready);
            let is_doomed = self.is_doomed_by_us(twin.machine);
            twin.machine != replica.machine && twin.copy.state == CopyState::Healthy && looks_alive && !is_doomed
        });
        twins.map(|twin| twin.machine).collect()
    }

    pub(super) fn note_survey(&mut self, world: &World, process: usize) {
        let entry =
            |it: &Replica| ((it.machine, it.volume), (it.copy.state == CopyState::Building, self.twins(world, it)));
        let copies = world.layer.replicas.iter().map(entry).collect();
        self.surveys.insert(process, Survey { at: world.now, copies });
    }

    /// Judges the destruction of these copies.
    pub(super) fn judge_loss(&mut self, world: &World, process: usize, is_lost: impl Fn(&Replica) -> bool) {
        for replica in world.layer.replicas.iter().filter(|it| is_lost(it) && it.copy.state != CopyState::Building) {
            let survey = self.surveys.get(&process).filter(|survey| world.now.since(survey.at) <= SURVEY_LIFE);
            let seen = survey.and_then(|survey| survey.copies.get(&(replica.machine, replica.volume)));
            // A twin that we have destroyed since is no excuse.
            let was_spare = seen
                .is_some_and(|(was_empty, twins)| *was_empty || twins.iter().any(|twin| !self.is_doomed_by_us(*twin)));
            let holds =
                !self.twins(world, replica).is_empty() || self.waive(was_spare, "a copy failed after the last survey");
            self.require(world, G8, holds, || {
                format!("the last copy of {} was destroyed on {}", replica.copy.volume.name, replica.copy.node)
            });
        }
    }

    pub(super) fn judge_storage_request(&mut self, world: &World, process: usize, request: &StorageRequest) {
        match request {
            StorageRequest::Rights { .. } | StorageRequest::Survey => {}
            StorageRequest::Update { node, .. } | StorageRequest::DeleteNode(node) => {
                let Some(record) = world.layer.find(node) else { return };
                let ours = world.scenario.groups[world.machines[record.machine].group].managed;
                self.require(world, G2, ours, || {
                    format!("the storage record of {} is not ours, but was written to", node.key.name)
                });
            }
            StorageRequest::DeleteCopy(copy) => {
                let Some(replica) = world.layer.replicas.iter().find(|it| it.copy.reference == *copy) else { return };
                let is_dead = world.machines[replica.machine].life.is_doomed();
                self.require(world, G1, is_dead, || {
                    format!("a copy was deleted from {}, which lives", replica.copy.node)
                });
                self.judge_loss(world, process, |it| it.copy.reference == *copy);
            }
        }
    }

    /// Each record is as its owner left it, or gone with the machine that the autoscaler destroyed.
    pub(super) fn storage_debts(&self, world: &World, excused: &[bool]) -> Vec<Debt> {
        let may_clear = world.scenario.storage.as_ref().is_some_and(|it| !it.denies_edits && !it.denies_deletes);
        let mut owed = Vec::new();
        for record in world.layer.records.values().filter(|record| !excused[world.machines[record.machine].group]) {
            let (node, story) = (&record.node, self.stories.get(&record.machine));
            let is_ours_to_clear = story.is_some_and(|it| it.doomed_by_us && it.had_visible_node && !it.record_left);
            if is_ours_to_clear
                && may_clear
                && !is_forgetful(world)
                && world.machines[record.machine].life == Life::Gone
            {
                owed.push(Debt::StorageRecord(record.machine));
            } else if node.mark.is_some() || node.evacuating || node.open != record.should_be_open {
                owed.push(Debt::StorageMarks(record.machine));
            }
        }
        owed
    }
}

/// Whether the layer gives a reason to keep the machine. Where its rules get subtle, this says yes.
pub(super) fn needs(world: &World, machine: MachineKey) -> bool {
    let Some(storage) = &world.scenario.storage else { return false };
    let has_data = |replica: &&Replica| replica.copy.state != CopyState::Building;
    let Some(entry) = world.node_of(machine) else {
        return world.layer.replicas.iter().filter(has_data).any(|it| !world.store.nodes.contains_key(&it.copy.node));
    };
    world.layer.on(&entry.node.name).any(|replica| {
        let spec = &storage.volumes[replica.volume];
        let stays = |machine| world.node_of(machine).is_some_and(|it| it.node.conditions.ready && !is_fenced(&it.node));
        let twins = world.layer.of(replica.volume).filter(|it| it.copy.state == CopyState::Healthy);
        let twins = twins.filter(|twin| twin.machine != machine && stays(twin.machine)).count();
        let places = world.layer.places_for(replica.volume, world).filter(|place| stays(place.machine)).count();
        let is_movable = replica.copy.state == CopyState::Healthy && !spec.pinned && !storage.denies_edits;
        let is_stranded = !entry.node.conditions.ready && twins == 0;
        !is_movable || is_stranded || twins + places < spec.copies as usize
    })
}
