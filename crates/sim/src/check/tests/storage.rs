//! Bad histories in a world with a storage layer.

use ebbtide_core::model::NodeName;
use ebbtide_core::protocol::{StorageEdit, StorageRequest};

use super::{G1, G2, G6, G8, Rogue};
use crate::agenda::seconds;
use crate::scenario::{Storage, StoredVolume};

/// The only copy of a volume is on `a-3`, and a person has closed `a-1` to new ones.
fn rogue() -> Rogue {
    let volumes = vec![StoredVolume { copies: 1, first_on: 2, ..StoredVolume::default() }];
    let storage = Storage {
        volumes,
        rebuild_time: crate::scenario::Time(seconds(5)),
        closed_by_hand: Some(0),
        ..Storage::default()
    };
    Rogue::with_storage("", Some(storage))
}

impl Rogue {
    fn set_record(&mut self, name: &str, open: bool, evacuating: bool) -> &mut Self {
        let held = &self.world.layer.records[&NodeName::new(name)].node;
        let edit = StorageEdit { open, evacuating, mark: None };
        self.call(StorageRequest::Update { node: held.reference.clone(), revision: held.revision, edit }.into())
    }

    fn delete_the_copy(&mut self) -> &mut Self {
        self.call(StorageRequest::DeleteCopy(self.world.layer.replicas[0].copy.reference.clone()).into())
    }

    fn empty_and_remove(&mut self, name: &str) -> &mut Self {
        self.set_record(name, false, true).wait(20).remove(name).wait(60).delete_node(name)
    }
}

#[test]
fn a_proper_removal_of_a_storage_node_passes_and_comes_to_rest() {
    let mut rogue = rogue();
    let record = rogue.world.layer.records[&NodeName::new("a-3")].node.reference.clone();
    rogue.empty_and_remove("a-3").call(StorageRequest::DeleteNode(record).into()).wait(60);
    assert!(rogue.checker.audit(&rogue.world));
    assert_eq!(rogue.checker.violation, None);
}

#[test]
fn the_last_healthy_copy_is_never_destroyed() {
    rogue().call(StorageRequest::Survey.into()).remove("a-3").breaks(G8, "the last copy of v0");
    rogue().set_record("a-3", false, true).remove("a-3").breaks(G8, "the last copy of v0");
    rogue().someone("{do: not-ready, node: a-3}").wait(60).remove("a-3").breaks(G8, "the last copy of v0");
    rogue().someone("{do: preempt, node: a-3}").delete_the_copy().breaks(G8, "the last copy of v0");
    rogue().delete_the_copy().breaks(G1, "which lives");
}

#[test]
fn a_survey_excuses_a_twin_that_fails_and_not_one_that_we_destroy() {
    let surveyed = || {
        let volumes = vec![StoredVolume { copies: 2, first_on: 2, ..StoredVolume::default() }];
        // The twin must not land on `theirs-1`.
        let storage = Storage {
            volumes,
            rebuild_time: crate::scenario::Time(seconds(5)),
            closed_by_hand: Some(3),
            ..Storage::default()
        };
        let mut rogue = Rogue::with_storage("", Some(storage));
        rogue.wait(20).call(StorageRequest::Survey.into());
        let twin = rogue.world.layer.replicas[1].copy.node.to_string();
        (rogue, twin)
    };
    let (mut rogue, twin) = surveyed();
    let twin = rogue.entry(&twin).machine;
    rogue.world.layer.replicas.retain(|replica| replica.machine != twin);
    assert_eq!(rogue.remove("a-3").checker.violation, None);

    let (mut rogue, twin) = surveyed();
    rogue.remove("a-3").commit(&twin).breaks(G8, "the last copy of v0");
}

#[test]
fn a_storage_record_ends_gone_or_restored() {
    rogue().empty_and_remove("a-3").wait(3600).breaks(G6, "its storage record is left");
    rogue().set_record("a-3", false, true).set_record("a-3", false, false).wait(3600).breaks(G6, "nor restored");
    rogue().set_record("a-1", false, true).set_record("a-1", true, false).wait(3600).breaks(G6, "nor restored");
    rogue().set_record("theirs-1", false, true).breaks(G2, "not ours");
}
