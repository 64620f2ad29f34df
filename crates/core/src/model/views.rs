//! How far each watch can be trusted.

use std::collections::BTreeSet;
use std::mem::replace;

use hashbrown::HashSet;

use super::{ByKind, Kind, ObjectKey, Sight, Text};

/// How far the view of one kind can be trusted.
#[derive(Clone, Debug, Default)]
enum View {
    #[default]
    Behind,
    /// A list is under way, and has not repeated these keys yet.
    Listing(HashSet<ObjectKey>),
    Current,
    Unavailable,
    Denied(Text),
}

/// The state of the watch on every kind.
#[derive(Clone, Debug, Default)]
pub struct Views {
    by_kind: ByKind<View>,
    /// The kinds that are behind, and no longer waited for.
    overdue: BTreeSet<Kind>,
}

/// What the watches report.
impl Views {
    pub(super) fn begin_list(&mut self, kind: Kind, known: HashSet<ObjectKey>) {
        self.by_kind[kind] = View::Listing(known);
    }

    /// Returns whether the object came as part of a list.
    pub(super) fn note_object(&mut self, kind: Kind, key: &ObjectKey) -> bool {
        let View::Listing(unseen) = &mut self.by_kind[kind] else { return false };
        unseen.remove(key);
        true
    }

    /// Returns the keys that the list has not repeated.
    pub(super) fn end_list(&mut self, kind: Kind) -> HashSet<ObjectKey> {
        self.overdue.remove(&kind);
        match replace(&mut self.by_kind[kind], View::Current) {
            View::Listing(unseen) => unseen,
            _ => HashSet::new(),
        }
    }

    pub(super) fn lose(&mut self, kind: Kind) {
        if !self.is_listing(kind) {
            self.by_kind[kind] = View::Behind;
        }
    }

    /// The server has no such kind, or the role denies this. Returns whether work goes on without it.
    pub(super) fn give_up(&mut self, kind: Kind, denied: Option<Text>) -> bool {
        self.overdue.remove(&kind);
        self.by_kind[kind] =
            if kind.is_essential() { View::Behind } else { denied.map_or(View::Unavailable, View::Denied) };
        !kind.is_essential()
    }
}

impl Views {
    /// Whether no watch is waited for. Nothing is decided otherwise.
    pub fn is_synced(&self) -> bool {
        self.awaited().next().is_none()
    }

    /// Only removals wait for the storage layer.
    fn awaited(&self) -> impl Iterator<Item = Kind> {
        let is_behind = |kind: &Kind| matches!(self.by_kind[*kind], View::Behind | View::Listing(_));
        Kind::ALL.into_iter().filter(is_behind).filter(|kind| !kind.is_storage() && !self.is_overdue(*kind))
    }

    /// Whether Nodes and pods are current.
    pub(crate) fn has_essentials(&self) -> bool {
        !self.awaited().any(Kind::is_essential)
    }

    /// Goes on without the lesser kinds that are behind, until each is current again.
    pub(crate) fn stop_waiting(&mut self) {
        let lesser: Vec<_> = self.awaited().filter(|kind| !kind.is_essential()).collect();
        self.overdue.extend(lesser);
    }

    pub(crate) fn has_overdue(&self) -> bool {
        !self.overdue.is_empty()
    }

    /// How much of the storage layer can be seen. It takes every one of its kinds.
    pub fn storage_sight(&self) -> Sight<'_> {
        let mut sight = Sight::Current;
        for kind in Kind::STORAGE {
            match &self.by_kind[kind] {
                View::Denied(what) => return Sight::Denied(what),
                View::Unavailable => sight = Sight::Absent,
                View::Behind | View::Listing(_) if sight == Sight::Current => sight = Sight::Behind,
                View::Behind | View::Listing(_) | View::Current => {}
            }
        }
        sight
    }

    /// Whether there is, or may be, a storage layer that can be read.
    pub fn has_storage_layer(&self) -> bool {
        matches!(self.storage_sight(), Sight::Current | Sight::Behind)
    }

    /// Whether the objects of this kind can be read at all.
    pub fn is_available(&self, kind: Kind) -> bool {
        !(self.is_absent(kind) || self.is_denied(kind) || self.is_overdue(kind))
    }

    pub(crate) fn is_current(&self, kind: Kind) -> bool {
        matches!(self.by_kind[kind], View::Current)
    }

    pub(crate) fn is_absent(&self, kind: Kind) -> bool {
        matches!(self.by_kind[kind], View::Unavailable)
    }

    pub(crate) fn is_denied(&self, kind: Kind) -> bool {
        matches!(self.by_kind[kind], View::Denied(_))
    }

    pub(crate) fn is_overdue(&self, kind: Kind) -> bool {
        self.overdue.contains(&kind)
    }

    pub(super) fn is_listing(&self, kind: Kind) -> bool {
        matches!(self.by_kind[kind], View::Listing(_))
    }
}
