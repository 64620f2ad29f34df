//! Judges whether a leader keeps what its predecessor's ledger holds.

use ebbtide_core::model::MachineId;
use serde_json::Value;

use super::Checker;
use super::Guarantee::G3;
use crate::world::{Life, World};

impl Checker {
    /// The first write of each leader must carry every halt, and every delete that may have been sent.
    pub(super) fn judge_ledger_write(&mut self, world: &World, before: &str, after: &str, process: usize) {
        if self.ledger_writer.replace(process) == Some(process) {
            return;
        }
        let [before, after] = [before, after].map(|text| serde_json::from_str::<Value>(text).unwrap_or_default());
        if before["holder"] == after["holder"] {
            return;
        }
        for (group, memory) in before["groups"].as_object().into_iter().flatten() {
            let is_kept = memory["halt"].is_null() || !after["groups"][group]["halt"].is_null();
            self.require(world, G3, is_kept, || format!("the ledger was overwritten, and the halt of {group} lost"));
        }
        for entry in removals(&before).filter(|it| it["phase"] == "sending" || it["phase"] == "terminating") {
            let id = entry["machine"].as_str().unwrap_or_default();
            let exists = world.machine_with(&id.into()).is_some_and(|key| world.machines[key].life != Life::Gone);
            // One that could read the ledger long before it could write it may have settled the delete meanwhile.
            let claim = self.leaders.get(&process).and_then(|leader| leader.claims.get(&MachineId::from(id)));
            let is_doomed = world.machine_with(&id.into()).is_some_and(|key| world.machines[key].life.is_doomed());
            let has_failed = !is_doomed && claim.is_some_and(|claim| !claim.is_open);
            let is_kept = !exists || has_failed || removals(&after).any(|it| it["machine"] == id);
            self.require(world, G3, is_kept, || format!("the ledger was overwritten, and the delete of {id} lost"));
        }
    }
}

fn removals(ledger: &Value) -> impl Iterator<Item = &Value> {
    ledger["removals"].as_array().into_iter().flatten()
}
