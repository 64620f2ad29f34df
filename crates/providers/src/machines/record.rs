//! What a removal writes on the machine objects: an entry on the group, and a mark on the Machine.

use ebbtide_core::model::{RemovalId, Serial};
use ebbtide_core::protocol::CloudError;
use serde::{Deserialize, Serialize};

use super::{Dialect, Object};
use crate::Answer;

/// One key holds every entry, since controllers copy a group's annotations to its sets and may never remove them.
const REMOVALS: &str = "ebbtide.dev/removals";
const MARK: &str = "ebbtide.dev/mark";

/// A removal's intent, and once the size is lowered, its receipt.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub removal: RemovalId,
    pub machine: Serial,
    /// The write that set this lowered the size too.
    pub cut: bool,
    /// The Machines that the decrement was not meant for. Only the latest cut keeps them: a decrement waits until the last is spent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub siblings: Option<Roster>,
}

/// Names without the beginning that they share, so that a group of thousands fits in an annotation.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Roster {
    stem: String,
    endings: Vec<String>,
}

impl Roster {
    pub fn of(names: &[&str]) -> Self {
        let mut stem = names.first().copied().unwrap_or_default().to_owned();
        for name in names {
            while !name.starts_with(&stem) {
                stem.pop();
            }
        }
        Self { endings: names.iter().map(|name| name[stem.len()..].into()).collect(), stem }
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.endings.iter().map(|ending| format!("{}{ending}", self.stem))
    }
}

/// A group's entries. Those that cannot be read may hold a receipt, so they are never written over.
pub fn entries(group: &Object) -> Answer<Vec<Entry>> {
    serde_json::from_str(group.annotation(REMOVALS).unwrap_or("[]")).map_err(|error| {
        CloudError::Refused(format!("the annotation {REMOVALS} of {} cannot be read: {error}", group.name()))
    })
}

pub fn entry_of(group: &Object, removal: &RemovalId) -> Answer<Option<Entry>> {
    Ok(entries(group)?.into_iter().find(|entry| entry.removal == *removal))
}

pub fn with_entries(group: &Object, entries: &[Entry]) -> Object {
    let mut group = group.clone();
    group.annotate(REMOVALS, serde_json::to_string(entries).ok().filter(|_| !entries.is_empty()).as_deref());
    group
}

/// Says that the platform's own mark on a Machine is ours, and what it replaced.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub removal: RemovalId,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    replaced: Option<String>,
}

impl Mark {
    pub fn on(machine: &Object) -> Option<Self> {
        serde_json::from_str(machine.annotation(MARK)?).ok()
    }

    /// Whether nobody has changed the platform's mark since.
    pub fn stands(&self, dialect: &impl Dialect, machine: &Object) -> bool {
        let (key, value) = dialect.mark(&self.removal);
        machine.annotation(&key) == Some(&value)
    }
}

pub fn marked(dialect: &impl Dialect, machine: &Object, removal: &RemovalId) -> Object {
    let mut machine = unmarked(dialect, machine);
    let (key, value) = dialect.mark(removal);
    let mark = Mark { removal: removal.clone(), replaced: machine.annotation(&key).map(String::from) };
    machine.annotate(MARK, serde_json::to_string(&mark).ok().as_deref());
    machine.annotate(&key, Some(&value));
    machine
}

/// The Machine without any mark of ours. A value that someone has set since is left as it is.
pub fn unmarked(dialect: &impl Dialect, machine: &Object) -> Object {
    let mut restored = machine.clone();
    if let Some(mark) = Mark::on(machine).filter(|mark| mark.stands(dialect, machine)) {
        restored.annotate(&dialect.mark(&mark.removal).0, mark.replaced.as_deref());
    }
    restored.annotate(MARK, None);
    restored
}
