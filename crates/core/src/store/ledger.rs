//! What the ledger holds, and how much of a predecessor's is believed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::group::{StoredGroup, StoredResize};
use super::launches::{self, Batch, State, StoredReplacement};
use super::record::Entry;
use super::{Illegible, SHELF_LIFE, VERSION, from_value, print, upgraded, v1};
use crate::model::{
    Backoff, Batches, Fleet, Group, GroupId, GroupMemory, Heard, Identity, InstanceId, LaunchState, MachineId, Moment,
    Moves, OwnerId, Replaced, Replacement, Resize, Roll, RollId, Timestamp,
};
use crate::settings::Settings;
use crate::view::LedgerView;

/// A ConfigMap holds 1 MiB, the status included.
const MAX_BYTES: usize = 700 << 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Memory {
    version: u32,
    owner: OwnerId,
    /// The process that has claimed the ledger.
    holder: InstanceId,
    saved_at: Timestamp,
    pub removals: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replacements: Vec<StoredReplacement>,
    groups: BTreeMap<GroupId, StoredGroup>,
    #[serde(default, skip_serializing_if = "Moves::are_unused")]
    moves: Moves,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    rolls: BTreeMap<RollId, Roll>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    interruptions: BTreeMap<MachineId, Heard>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    batches: Batches,
}

/// Why a predecessor's ledger is not taken over.
pub(crate) enum Unusable {
    /// It must stay as it is.
    NotOurs(String),
    /// What cannot be read of it is overwritten.
    Garbled(String),
}

impl Memory {
    pub fn of(identity: &Identity, now: Timestamp, fleet: &Fleet, removals: Vec<Entry>) -> Self {
        let is_worth_it =
            |group: &Group| !group.is_dormant() || group.has_lasting_memory() || group.memory.pause.is_some();
        let groups = fleet.groups.iter().filter(|(_, group)| is_worth_it(group));
        let groups = groups.map(|(id, group)| (id.clone(), group.into())).collect();
        let replacements = fleet.replacements.0.iter().map(Into::into).collect();
        let (Identity { owner, instance: holder }, moves) = (identity.clone(), fleet.moves.clone());
        let (rolls, interruptions) = (fleet.rolls.all.clone(), fleet.interruptions.clone());
        Self {
            version: VERSION,
            owner,
            holder,
            saved_at: now,
            removals,
            replacements,
            groups,
            moves,
            rolls,
            interruptions,
            batches: fleet
                .batches
                .iter()
                .filter(|(_, it)| it.is_worth_storing())
                .map(|(id, it)| (id.clone(), it.stored()))
                .collect(),
        }
    }

    /// A predecessor's ledger with only the holder changed. It keeps its age, which is what says how far it is believed.
    pub fn claimed_by(&self, identity: &Identity) -> Self {
        Self { holder: identity.instance.clone(), ..self.clone() }
    }

    /// The same, but for the clocks, which change all the time and matter only while a timer runs.
    pub fn without_clocks(mut self) -> Self {
        self.saved_at = Timestamp::default();
        self.replacements.iter_mut().for_each(|it| it.since = Timestamp::default());
        for StoredGroup { launches, memory, .. } in self.groups.values_mut() {
            let is_timed =
                |it: &Batch| matches!(it.state, State::Open { .. } | State::Bound { .. } | State::Failed { .. });
            if memory.idle.is_empty() && memory.movable.is_empty() && !launches.iter().any(is_timed) {
                memory.watched = Default::default();
            }
        }
        self
    }

    /// If it is too large, what merely saves time after a restart is left out, the cheapest loss first.
    pub fn print(mut self) -> String {
        let sacrifices: [fn(&mut StoredGroup); 8] = [
            |group| group.memory.learned.iter_mut().flat_map(|it| &mut it.outdated).for_each(|it| it.machines.clear()),
            |group| group.launches.retain(|it| it.purpose.is_held() || !matches!(it.state, State::Bound { .. })),
            |group| (group.memory.idle, group.memory.movable) = Default::default(),
            |group| group.memory.roster.clear(),
            |group| group.memory.drains.forget_workloads(),
            |group| group.launches.retain(|it| it.purpose.is_held() || !matches!(it.state, State::Failed { .. })),
            |group| {
                drop(group.memory.learned.take_if(|it| it.template.devices.iter().any(|set| !set.counters.is_empty())))
            },
            |group| (group.memory.learned, group.memory.departed) = Default::default(),
        ];
        let mut text = print(&self);
        for sacrifice in sacrifices {
            if text.len() > MAX_BYTES {
                self.groups.values_mut().for_each(sacrifice);
                text = print(&self);
            }
        }
        text
    }

    fn read(text: &str) -> Result<Self, Illegible> {
        from_value(upgraded(text, v1::ledger)?)
    }

    /// Reads a predecessor's ledger. `None` is another installation's that has long been abandoned.
    pub fn parse(text: &str, identity: &Identity, now: Timestamp) -> Result<Option<Self>, Unusable> {
        let mut memory = Self::read(text).map_err(|illegible| match illegible {
            Illegible::Later(version) => Unusable::NotOurs(format!("is of a later version ({version})")),
            Illegible::Garbled(error) => Unusable::Garbled(error),
        })?;
        let is_stale = now.since(memory.saved_at) > SHELF_LIFE;
        if memory.owner != identity.owner {
            return if is_stale { Ok(None) } else { Err(Unusable::NotOurs(format!("belongs to {}", memory.owner))) };
        }
        if is_stale {
            memory.distrust();
        }
        Ok(Some(memory))
    }

    /// Keeps only what holds whatever has happened to the cluster since, or is checked before it is used.
    fn distrust(&mut self) {
        self.removals.iter_mut().for_each(|entry| entry.vouched = false);
        self.replacements.retain(|it| matches!(it.of, Replaced::Machine(_)));
        for StoredGroup { launches, memory, .. } in self.groups.values_mut() {
            launches.retain(|it| it.purpose.is_held() || it.state == State::Sent);
            *memory = GroupMemory {
                watched: memory.watched,
                learned: memory.learned.take(),
                lists_states: memory.lists_states,
                halt: memory.halt.take(),
                pause: memory.pause,
                abandoned: std::mem::take(&mut memory.abandoned),
                written_off: std::mem::take(&mut memory.written_off),
                reaps: std::mem::take(&mut memory.reaps),
                ..Default::default()
            };
        }
    }

    /// Puts the groups' memory into the fleet. No time in it is allowed to lie ahead by more than it could have.
    pub fn restore(&self, fleet: &mut Fleet, now: Timestamp, settings: &Settings) {
        let lead = self.saved_at.since(now);
        let ours =
            |theirs: Timestamp| Timestamp(theirs.0.saturating_sub(lead.as_millis().try_into().unwrap_or(i64::MAX)));
        let shift = |pause: &mut Backoff| (pause.failed_at, pause.until) = (ours(pause.failed_at), ours(pause.until));
        (fleet.rolls.all, fleet.interruptions) = (self.rolls.clone(), self.interruptions.clone());
        fleet.interruptions.values_mut().for_each(|heard| heard.at = ours(heard.at));
        fleet.batches.clone_from(&self.batches);
        for batch in fleet.batches.values_mut() {
            batch.buying_since = batch.buying_since.map(ours);
            batch.rest.iter_mut().for_each(shift);
        }
        let moves = &mut fleet.moves;
        moves.clone_from(&self.moves);
        moves.rests.values_mut().for_each(shift);
        moves.on_probation.values_mut().chain([&mut moves.streak.since]).for_each(|at| *at = ours(*at));
        let resume = |StoredReplacement { id, of, stage, since }| Replacement::new(id, of, stage, ours(since).min(now));
        fleet.replacements.0 = self.replacements.iter().cloned().map(resume).collect();
        for (id, stored) in &self.groups {
            let group = fleet.groups.entry(id.clone()).or_default();
            group.spec.id = id.clone();
            group.resize =
                stored.resize.map(|StoredResize { from, to, token }| Resize { from, to, token, is_in_doubt: true });
            group.launches = launches::launches(&stored.launches);
            group.launches.0.retain(|launch| {
                let has_owner = launch.purpose.replacement().is_none_or(|id| fleet.replacements.get(id).is_some());
                has_owner && (launch.state != LaunchState::Sent || stored.resize.is_some())
            });
            let mut memory = stored.memory.clone();
            memory.lists_states |= group.memory.lists_states;
            let pauses = [&mut memory.backoff, &mut memory.give_back_pause, &mut memory.move_rest];
            pauses.into_iter().flatten().chain(memory.holds.values_mut()).for_each(shift);
            memory.drains.pauses().for_each(shift);
            (memory.bought_at, memory.reclaimed_at) = (memory.bought_at.map(ours), memory.reclaimed_at.map(ours));
            (memory.grew_at, memory.shrank_at) = (memory.grew_at.map(ours), memory.shrank_at.map(ours));
            for reap in &mut memory.reaps {
                (reap.began_at, reap.killed_at) = (ours(reap.began_at), ours(reap.killed_at));
            }
            if let Some(expected) = &mut memory.expected {
                expected.until = ours(expected.until).min(now + settings.settling_window);
                expected.deletes_wait_until = now + settings.settling_window;
            }
            group.memory = memory;
        }
    }

    /// As [`Self::restore`], for a fleet that has been worked on meanwhile.
    pub fn merge_into(&self, fleet: &mut Fleet, now: Timestamp, settings: &Settings) {
        let mut theirs = Fleet::default();
        self.restore(&mut theirs, now, settings);
        if fleet.moves.are_unused() {
            fleet.moves = theirs.moves;
        }
        // No node was replaced meanwhile, so what they knew of a roll still holds.
        fleet.rolls.all.extend(theirs.rolls.all);
        for (machine, heard) in theirs.interruptions {
            fleet.interruptions.entry(machine).or_insert(heard);
        }
        theirs.replacements.0.retain(|it| fleet.replacements.get(&it.id).is_none());
        for (id, earlier) in theirs.groups {
            let group = fleet.groups.entry(id.clone()).or_default();
            group.spec.id = id;
            // Whatever else they launched has been noticed by now, and any call of theirs has settled.
            for mut launch in earlier.launches.0.into_iter().filter(|launch| launch.purpose.is_held()) {
                let since = group.memory.watched;
                launch.state = match launch.state.machine().cloned() {
                    Some(machine) => LaunchState::Bound { machine, since },
                    None if launch.state == LaunchState::Wanted => continue,
                    None => LaunchState::Open { since },
                };
                if launch.purpose.replacement().is_none_or(|id| theirs.replacements.get(id).is_some()) {
                    group.launches.adopt(launch);
                }
            }
            merge_group(&mut group.memory, earlier.memory);
        }
        fleet.replacements.0.append(&mut theirs.replacements.0);
    }
}

/// Where both have a value, ours is the newer. Timers run on each leader's own clock for the group, so ours stand.
fn merge_group(ours: &mut GroupMemory, earlier: GroupMemory) {
    fn fill<T>(ours: &mut Option<T>, earlier: Option<T>) {
        *ours = ours.take().or(earlier);
    }
    fn join<K: Ord, V>(ours: &mut BTreeMap<K, V>, mut earlier: BTreeMap<K, V>) {
        earlier.append(ours);
        *ours = earlier;
    }
    fill(&mut ours.halt, earlier.halt);
    fill(&mut ours.pause, earlier.pause);
    fill(&mut ours.backoff, earlier.backoff);
    fill(&mut ours.give_back_pause, earlier.give_back_pause);
    fill(&mut ours.move_rest, earlier.move_rest);
    fill(&mut ours.grew_at, earlier.grew_at);
    fill(&mut ours.bought_at, earlier.bought_at);
    fill(&mut ours.shrank_at, earlier.shrank_at);
    fill(&mut ours.reclaimed_at, earlier.reclaimed_at);
    fill(&mut ours.learned, earlier.learned);
    join(&mut ours.holds, earlier.holds);
    join(&mut ours.abandoned, earlier.abandoned);
    join(&mut ours.failed_requests, earlier.failed_requests);
    if ours.drains.is_empty() {
        ours.drains = earlier.drains;
    }
    ours.lists_states |= earlier.lists_states;
    ours.departed.extend(earlier.departed);
    ours.roster.extend(earlier.roster);
    ours.written_off.extend(earlier.written_off);
    ours.reaps.splice(..0, earlier.reaps);
}

/// The ledger without the removals, moves and fields of groups that cannot be read.
pub(crate) fn legible_part(text: &str) -> Option<String> {
    let Value::Object(mut ledger) = upgraded(text, v1::ledger).ok()? else { return None };
    if let Some(all) = ledger.get_mut("replacements").and_then(Value::as_array_mut) {
        all.retain(|it| StoredReplacement::deserialize(it).is_ok());
    }
    ledger.retain(|key, value| match key.as_str() {
        "moves" => Moves::deserialize(&*value).is_ok(),
        "batches" => Batches::deserialize(&*value).is_ok(),
        "rolls" => BTreeMap::<RollId, Roll>::deserialize(&*value).is_ok(),
        "interruptions" => BTreeMap::<MachineId, Heard>::deserialize(&*value).is_ok(),
        _ => true,
    });
    ledger.get_mut("removals")?.as_array_mut()?.retain(|entry| Entry::deserialize(entry).is_ok());
    for group in ledger.get_mut("groups")?.as_object_mut()?.values_mut() {
        let mut fields = group.as_object().cloned().unwrap_or_default();
        fields.retain(|key, value| StoredGroup::deserialize(json!({key: value})).is_ok());
        *group = fields.into();
    }
    Some(print(&ledger))
}

impl LedgerView {
    /// Reads the ledger for a person, whoever wrote it and however long ago.
    pub fn parse(text: &str) -> Result<Self, String> {
        let Memory { owner, holder, saved_at, removals, groups, .. } =
            Memory::read(text).map_err(|why| why.to_string())?;
        Ok(Self {
            owner,
            holder,
            saved_at: Moment(saved_at),
            removals: removals.into_iter().map(Into::into).collect(),
            groups: groups.into_iter().map(|(id, group)| (id, group.memory.halt.map(|halt| halt.removal))).collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::{NodeUid, Watched};
    use crate::testing::{assert_same_json, damaged, seeded};

    const VERSION_1: &str = include_str!("../../tests/formats/ledger-v1.json");
    const VERSION_2: &str = include_str!("../../tests/formats/ledger-v2.json");
    const NOW: Timestamp = Timestamp::from_unix_seconds(1_800_000_000);

    fn parse(text: &str) -> Option<Memory> {
        Memory::parse(text, &Identity { owner: "kube-system/lease".into(), instance: "later".into() }, NOW).ok()?
    }

    #[test]
    fn version_2_keeps_every_field_and_version_1_becomes_it() {
        for stored in [VERSION_2, VERSION_1] {
            assert_same_json(&parse(stored).unwrap().print(), VERSION_2);
        }
    }

    #[test]
    fn an_oversized_ledger_gives_up_timers_and_keeps_removals() {
        let mut memory = parse(VERSION_1).unwrap();
        let timers = (0..20_000).map(|at| (NodeUid::new(format!("{at:036}")), Watched::default()));
        memory.groups.values_mut().next().unwrap().memory.idle.extend(timers);
        let text = memory.clone().print();
        assert!(text.len() <= MAX_BYTES);
        assert_eq!(parse(&text).unwrap().removals, memory.removals);
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_ledger_is_refused_or_round_trips_and_can_be_restored(text in prop_oneof![damaged(VERSION_1), damaged(VERSION_2)]) {
            if let Some(memory) = parse(&text) {
                let mut fleet = Fleet::default();
                memory.restore(&mut fleet, NOW, &Settings::default());
                prop_assert_eq!(fleet.groups.len(), memory.groups.len());
                prop_assert_eq!(parse(&memory.clone().print()), Some(memory));
            }
        }
    }
}
