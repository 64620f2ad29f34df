//! The migration from version 1, which counted the machines that were asked for and did not name them.
//!
//! A launch that was a reap's or a move's takes over one of the places that its group still awaited. With none, it
//! starts open, and is bound to the group's newest node at the first review.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::VERSION;
use super::launches::{Batch, State, StoredReplacement};
use super::note::Note;
use crate::model::{
    Aftermath, GroupId, InstanceId, LaunchId, MachineId, Move, MovePhase, Node, NodeRef, OldMachine, Purpose, Replaced,
    ReplacementId, ReplacementStage as Stage, Timestamp, Watched, marks,
};
use crate::reason::{Cause, Phase};
use crate::store::record::{RecordedLaunch, RecordedReplacement};

/// Before any Node registered.
const ANY_NODE: Timestamp = Timestamp(-1);

/// The parts of a removal that tell of its replacement.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Removal {
    id: ReplacementId,
    group: GroupId,
    machine: MachineId,
    node: Option<NodeRef>,
    cause: Cause,
    phase: Phase,
    started_at: Timestamp,
    #[serde(default)]
    aftermath: Aftermath,
    spare: Option<Spare>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spare {
    timing: Timing,
    raise: Raise,
    size: u32,
    born_after: Option<Timestamp>,
    #[serde(default)]
    is_left_over: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Timing {
    BeforeTheCut,
    AfterTheCut,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Raise {
    Owed,
    SentFrom(u32),
    GrantedAt(Timestamp),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct MoveUnderway {
    #[serde(flatten)]
    it: Move,
    phase: MovePhase,
    since: Timestamp,
    born_after: Timestamp,
    newcomers: Vec<crate::model::Placed>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Waiting {
    count: Option<u32>,
    since: Watched,
    #[serde(default)]
    given_up: bool,
}

impl Removal {
    fn replacement(&self) -> Option<RecordedReplacement> {
        let spare = self.spare?;
        let (sent_from, since) = match (spare.timing, spare.raise) {
            (Timing::BeforeTheCut, Raise::Owed) | (Timing::AfterTheCut, Raise::GrantedAt(_)) => return None,
            (Timing::AfterTheCut, _) => return Some(RecordedReplacement::OldFirst { base_size: spare.size }),
            (_, Raise::SentFrom(size)) => (Some(size), self.started_at),
            (_, Raise::GrantedAt(at)) => (None, at),
        };
        // Version 1 did not say which Node was the newest, and our clock may be ahead of the API server's.
        let after = spare.born_after.filter(|_| !spare.is_left_over).unwrap_or(ANY_NODE);
        let launch = RecordedLaunch { id: first_launch_of(self.id.as_str()), after, sent_from, machine: None };
        Some(RecordedReplacement::NewFirst { since, launch })
    }
}

fn first_launch_of(owner: &str) -> LaunchId {
    LaunchId { by: InstanceId::new(owner), serial: 1 }
}

/// The annotation held the group's size with the extra machine.
pub(super) fn note(node: &Node) -> Option<Note> {
    let size: u32 = node.annotations.get(marks::STANDBY_V1)?.parse().ok()?;
    let id = first_launch_of(node.uid.as_str());
    let launch = RecordedLaunch { id, after: ANY_NODE, sent_from: None, machine: None };
    Some(Note { version: VERSION, base_size: size.checked_sub(1)?, launch })
}

pub(super) fn record(value: &mut Value) {
    let replacement = Removal::deserialize(&*value).ok().and_then(|removal| removal.replacement());
    set(value, "replacement", replacement);
    set(value, "version", VERSION);
}

pub(super) fn ledger(value: &mut Value) {
    let mut upgrade = Upgrade::default();
    let groups = value.get_mut("groups").and_then(Value::as_object_mut).map(std::mem::take).unwrap_or_default();
    groups.into_iter().for_each(|(id, group)| upgrade.add_group(GroupId::new(id), group));
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    for removal in list(&value["removals"]).iter().filter_map(|it| Removal::deserialize(it).ok()) {
        upgrade.add_removal(removal);
    }
    let moves = list(&value["moves"]["underway"]).into_iter().filter_map(|it| MoveUnderway::deserialize(it).ok());
    moves.enumerate().for_each(|(at, it)| upgrade.add_move(ReplacementId::new(format!("move-{at}")), it));

    let finish = |(id, Group { mut fields, launches })| {
        fields.insert("launches".into(), json!(launches));
        (GroupId::as_str(&id).to_owned(), Value::from(fields))
    };
    set(value, "groups", Map::from_iter(upgrade.groups.into_iter().map(finish)));
    set(value, "replacements", upgrade.replacements);
    set(value, "version", VERSION);
}

fn set(object: &mut Value, key: &str, value: impl Serialize) {
    object.as_object_mut().map(|fields| fields.insert(key.into(), json!(value)));
}

#[derive(Default)]
struct Group {
    fields: Map<String, Value>,
    launches: Vec<Batch>,
}

#[derive(Default)]
struct Upgrade {
    groups: std::collections::BTreeMap<GroupId, Group>,
    replacements: Vec<StoredReplacement>,
}

impl Upgrade {
    fn add_group(&mut self, id: GroupId, stored: Value) {
        let mut group = Group { fields: stored.as_object().cloned().unwrap_or_default(), launches: Vec::new() };
        let mut add = |count: u32, purpose, state| {
            let serial = 1 + group.launches.iter().map(|batch| u64::from(batch.count)).sum::<u64>();
            let first = LaunchId { serial, ..first_launch_of(id.as_str()) };
            group.launches.push(Batch { first, count, purpose, state, after: Timestamp::default() });
        };
        for (machine, waiting) in stored["absentees"].as_object().into_iter().flatten() {
            let Ok(Waiting { since, given_up, .. }) = Waiting::deserialize(waiting) else { continue };
            let machine = MachineId::new(machine);
            add(
                1,
                Purpose::Unknown,
                if given_up { State::Failed { machine, since } } else { State::Bound { machine, since } },
            );
        }
        for Waiting { count, since, given_up } in Vec::deserialize(&stored["unfilled"]).unwrap_or_default() {
            add(count.unwrap_or(1), Purpose::Unknown, if given_up { State::Overdue } else { State::Open { since } });
        }
        let size = |key: &str| u32::deserialize(&stored["resize"][key]).unwrap_or(0);
        add(size("to").saturating_sub(size("from")), Purpose::Pods, State::Sent);
        add((stored["owesRefill"] == true).into(), Purpose::Minimum, State::Wanted);
        group.launches.retain(|batch| batch.count > 0);
        self.groups.insert(id, group);
    }

    fn add_removal(&mut self, removal: Removal) {
        let is_accepted = matches!(removal.phase, Phase::Terminating | Phase::Cleaning);
        let (stage, since) = match (removal.replacement(), removal.phase) {
            (Some(RecordedReplacement::OldFirst { base_size }), _) => {
                if let Some(Raise::SentFrom(from)) = removal.spare.map(|spare| spare.raise) {
                    self.hold(&removal.group, &removal.id, Timestamp::default(), Some(from));
                    (Stage::Refilling { base_size }, removal.started_at)
                } else {
                    (Stage::RemovingFirst { base_size }, removal.started_at)
                }
            }
            _ if is_accepted || !removal.cause.is_replaced() => return,
            (Some(RecordedReplacement::NewFirst { since, launch }), phase) => {
                self.hold(&removal.group, &removal.id, launch.after, launch.sent_from);
                (if phase == Phase::Preparing { Stage::Launching } else { Stage::Removing }, since)
            }
            (None, _) if !removal.aftermath.shrinks() => (Stage::InPlace, removal.started_at),
            (None, _) => (Stage::Pending, removal.started_at),
        };
        let Removal { id, group, machine, node, cause, .. } = removal;
        let of = Replaced::Machine(OldMachine { group, machine, node, class: cause.class() });
        self.replacements.push(StoredReplacement { id, of, stage, since });
    }

    fn add_move(&mut self, id: ReplacementId, MoveUnderway { it, phase, since, born_after, newcomers }: MoveUnderway) {
        for (group, count) in &it.swap.purchases {
            let joined = newcomers.iter().filter(|newcomer| newcomer.group == *group).count();
            for at in 0..(*count).min(crate::model::MAX_LAUNCHES) as usize {
                if at < joined {
                    self.open(group, &id, born_after, None)
                } else {
                    self.hold(group, &id, born_after, None)
                }
            }
        }
        let stage = match phase {
            MovePhase::Buying => Stage::Launching,
            MovePhase::Leaving => Stage::Removing,
            MovePhase::Undoing => Stage::Undoing,
        };
        self.replacements.push(StoredReplacement { id, of: Replaced::Move(it), stage, since });
    }

    /// Gives the replacement the launch of its own call, or else one that its group awaits.
    fn hold(&mut self, id: &GroupId, replacement: &ReplacementId, after: Timestamp, sent_from: Option<u32>) {
        let group = self.groups.entry(id.clone()).or_default();
        if let Some(from) = sent_from {
            group.fields.insert("resize".into(), json!({"from": from, "to": from.saturating_add(1)}));
            return self.open(id, replacement, after, Some(State::Sent));
        }
        let is_awaited = |state: &State| matches!(state, State::Sent | State::Open { .. } | State::Bound { .. });
        let awaited = group.launches.iter_mut().rfind(|it| !it.purpose.is_held() && is_awaited(&it.state));
        let state = awaited.map(|batch| {
            batch.count -= 1;
            batch.state.clone()
        });
        group.launches.retain(|batch| batch.count > 0);
        self.open(id, replacement, after, state);
    }

    fn open(&mut self, id: &GroupId, replacement: &ReplacementId, after: Timestamp, state: Option<State>) {
        let group = self.groups.entry(id.clone()).or_default();
        let since = group.fields.get("watched").and_then(|it| Watched::deserialize(it).ok()).unwrap_or_default();
        let earlier = group.launches.iter().filter(|batch| batch.purpose.replacement() == Some(replacement)).count();
        let first = LaunchId { serial: 1 + earlier as u64, ..first_launch_of(replacement.as_str()) };
        let (purpose, state) = (Purpose::Replacing(replacement.clone()), state.unwrap_or(State::Open { since }));
        group.launches.insert(0, Batch { first, count: 1, purpose, state, after });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Fleet, Identity, LaunchState};
    use crate::settings::Settings;
    use crate::store::ledger::Memory;
    use crate::store::record::Record;

    /// What the binary of commit 9300fe5 had stored when it was killed at each step of one replacement.
    const STORED: &str = include_str!("../../tests/formats/replacement-v1.jsonl");

    #[test]
    fn a_replacement_is_taken_over_in_every_phase_with_its_one_launch() {
        let (sent, open) = (Some(true), Some(false));
        let expected = [
            (Some(Stage::Pending), None),
            (Some(Stage::Launching), sent),
            (Some(Stage::Removing), open),
            (Some(Stage::Removing), open),
            (None, None),
            (None, None),
        ];
        let found = STORED.lines().map(|line| {
            let stored: Value = serde_json::from_str(line).unwrap();
            let record = Record::parse(&stored["record"].to_string()).unwrap();
            let (us, now) = (Identity { owner: record.owner, instance: "later".into() }, record.progress.started_at);
            let memory = Memory::parse(&stored["ledger"].to_string(), &us, now).ok().flatten().unwrap();
            assert_eq!(Vec::from_iter(memory.removals.iter().map(|it| &it.progress.id)), [&record.progress.id]);
            let mut fleet = Fleet::default();
            memory.restore(&mut fleet, now, &Settings::default());
            let launches = &fleet.groups[&record.progress.group].launches.0;
            assert!(launches.len() <= 1, "{launches:?}");
            let stage = fleet.replacements.of_removal(&record.progress.id).map(|it| it.stage);
            (stage, launches.first().map(|it| it.state == LaunchState::Sent))
        });
        assert_eq!(Vec::from_iter(found), expected);
    }
}
