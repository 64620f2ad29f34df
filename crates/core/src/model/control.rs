//! What people ask for in the control ConfigMap. Each key holds one instruction, and the engine only reads them.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{GroupId, Moment, NodeRef, RemovalId, Text, Timestamp, stored};

/// For how long a requested removal may begin, and a cancellation keeps its node.
pub const INSTRUCTION_LIFE: Duration = Duration::from_secs(3600);

/// What the key of every pause begins with.
pub const PAUSE_KEYS: &str = "pause.";
const VERSION: u32 = 1;
/// A ConfigMap's key may have 253 characters.
const LONGEST_STEM: usize = 60;
const LONGEST_ENTRY: usize = 4096;

/// What a person has found out about a machine whose delete cannot be settled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Ruling {
    /// It no longer exists.
    Gone,
    /// It runs, and nothing is deleting it.
    Alive,
}

/// One thing that a person asks for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Directive {
    /// Begin nothing in this group, or in any, and undo the removals that can still be undone.
    Pause {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        group: Option<GroupId>,
        #[serde(default)]
        removals_only: bool,
    },
    /// Remove this node, and perhaps add another to its group first.
    Remove {
        node: NodeRef,
        #[serde(default)]
        replace: bool,
    },
    /// Undo this node's removal if no delete may have been sent, and leave the node alone.
    Cancel { node: NodeRef },
    /// End this stuck removal on a person's word. `node` is absent for a machine that has no Node.
    Resolve {
        removal: RemovalId,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        node: Option<NodeRef>,
        verdict: Ruling,
    },
    /// Let the group that this removal has halted shrink again.
    LiftHalt { removal: RemovalId },
}

impl Directive {
    /// A pause is the one that never lapses.
    pub fn is_a_pause(&self) -> bool {
        matches!(self, Self::Pause { .. })
    }

    /// Its key in the ConfigMap. Directives that supersede each other share one.
    pub fn key(&self) -> String {
        match self {
            Self::Pause { group: None, .. } => format!("{PAUSE_KEYS}all"),
            Self::Pause { group: Some(group), .. } => key(PAUSE_KEYS, group.as_str(), group.as_str()),
            Self::Remove { node, .. } | Self::Cancel { node } => key("node.", node.name.as_str(), node.uid.as_str()),
            Self::Resolve { removal, .. } => key("verdict.", removal.as_str(), removal.as_str()),
            Self::LiftHalt { removal } => key("halt.", removal.as_str(), removal.as_str()),
        }
    }
}

/// Ids have characters that a key may not, so the stem is for people and the hash tells keys apart.
fn key(prefix: &str, name: &str, id: &str) -> String {
    let tail = name.chars().skip(name.chars().count().saturating_sub(LONGEST_STEM));
    let stem: String = tail.map(|it| if it.is_ascii_alphanumeric() { it } else { '-' }).collect();
    let hash =
        id.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |sum, it| (sum ^ u64::from(it)).wrapping_mul(0x0100_0000_01b3));
    format!("{prefix}{stem}.{hash:016x}")
}

/// A directive, with when and by whom it was given.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Instruction {
    version: u32,
    /// What is asked for.
    #[serde(flatten)]
    pub directive: Directive,
    /// When. It also tells one request for a node from the next.
    pub at: Moment,
    /// Who says so, in their own words. It is shown and never believed.
    #[serde(default, skip_serializing_if = "Text::is_empty")]
    pub by: Text,
    /// Why.
    #[serde(default, skip_serializing_if = "Text::is_empty")]
    pub note: Text,
}

impl Instruction {
    /// One in this release's version.
    pub fn new(directive: Directive, at: Timestamp) -> Self {
        Self { version: VERSION, directive, at: Moment(at), by: Text::default(), note: Text::default() }
    }

    /// Reads the value of one key.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST_ENTRY {
            return Err(format!("it is longer than {LONGEST_ENTRY} bytes"));
        }
        stored::parse(text, VERSION).map_err(|illegible| illegible.to_string())
    }

    /// The value of its key.
    pub fn print(&self) -> String {
        stored::print(self)
    }

    /// When a request or a cancellation lapses.
    pub fn lapses_at(&self) -> Timestamp {
        self.at.0 + INSTRUCTION_LIFE
    }

    /// The caller's clock may be ahead, but a date far in the future would never lapse.
    pub(crate) fn is_fresh(&self, now: Timestamp) -> bool {
        now < self.lapses_at() && self.at.0 < now + INSTRUCTION_LIFE
    }
}

/// The content of the control ConfigMap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Controls {
    /// Oldest first.
    pub instructions: Vec<Instruction>,
    /// The keys that cannot be read, each with the reason.
    pub illegible: Vec<(Text, String)>,
}

impl Controls {
    /// Reads every key. One that cannot be read spoils no other.
    pub fn parse<K: AsRef<str>, V: AsRef<str>>(data: impl IntoIterator<Item = (K, V)>) -> Self {
        let mut controls = Self::default();
        for (key, text) in data {
            match Instruction::parse(text.as_ref()) {
                Ok(instruction) => controls.instructions.push(instruction),
                Err(why) => controls.illegible.push((key.as_ref().into(), why)),
            }
        }
        controls.instructions.sort_by_key(|instruction| instruction.at);
        controls
    }

    /// What is paused in the group. A pause that cannot be read may be meant for any, so it stops every removal.
    pub fn pause_of(&self, id: &GroupId) -> Option<Pause> {
        let pauses = self.instructions.iter().filter_map(|instruction| match &instruction.directive {
            Directive::Pause { group, removals_only } if group.as_ref().is_none_or(|group| group == id) => {
                Some(if *removals_only { Pause::Removals } else { Pause::Everything })
            }
            _ => None,
        });
        let is_garbled = self.illegible.iter().any(|(key, _)| key.starts_with(PAUSE_KEYS));
        pauses.chain(is_garbled.then_some(Pause::Removals)).max()
    }
}

/// What a pause stops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Pause {
    /// Removals, while the group still grows.
    Removals,
    /// Removals and changes of size.
    Everything,
}

#[cfg(test)]
mod tests {
    use std::collections::{BTreeMap, BTreeSet};

    use proptest::prelude::*;

    use super::*;
    use crate::testing::{assert_same_json, damaged, seeded};

    const VERSION_1: &str = include_str!("../../tests/formats/control-v1.json");
    const REMOVE: &str = r#"{"version":1,"do":"remove","node":{"name":"a","uid":"1"},"at":"2027-01-15T08:00:00Z"}"#;

    #[test]
    fn version_1_keeps_every_field_and_key() {
        let entries: BTreeMap<String, serde_json::Value> = serde_json::from_str(VERSION_1).unwrap();
        for (key, entry) in entries {
            let instruction = Instruction::parse(&entry.to_string()).unwrap();
            assert_same_json(&instruction.print(), &entry.to_string());
            assert_eq!(instruction.directive.key(), key);
        }
    }

    #[test]
    fn a_key_that_cannot_be_read_spoils_no_other_and_if_it_is_a_pause_stops_removals() {
        let controls = Controls::parse([("node.a", REMOVE), ("node.b", "{"), ("node.c", &" ".repeat(5000))]);
        assert_eq!((controls.instructions.len(), controls.illegible.len()), (1, 2));
        assert_eq!(controls.pause_of(&"a".into()), None);
        let later = Controls::parse([("pause.all", r#"{"version": 2}"#)]);
        assert_eq!(later.illegible[0].1, "it is of a later version (2)");
        assert_eq!(later.pause_of(&"a".into()), Some(Pause::Removals));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn an_instruction_is_refused_or_round_trips(text in damaged(REMOVE)) {
            if let Ok(instruction) = Instruction::parse(&text) {
                prop_assert_eq!(Instruction::parse(&instruction.print()), Ok(instruction));
            }
        }

        #[test]
        fn each_group_has_a_valid_key_of_its_own(ids in prop::collection::btree_set("[a/.é]{0,3}|\\PC{0,300}", 1..20)) {
            let pause = |id: &String| Directive::Pause { group: Some(id.as_str().into()), removals_only: false }.key();
            let keys: BTreeSet<String> = ids.iter().map(pause).collect();
            prop_assert_eq!(keys.len(), ids.len());
            let is_valid = |key: &String| key.len() < 254 && key.chars().all(|it| it.is_ascii_alphanumeric() || "-.".contains(it));
            prop_assert!(keys.iter().all(is_valid));
        }
    }
}
