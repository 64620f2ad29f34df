//! The variable `device`, which notes what a selector reads of it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use cel::ExecutionError;
use cel::common::traits::{Container, Indexer, Iterable, Sizer};
use cel::common::types::{CelBool, CelInt, CelMap, CelMapKey, CelString, Type};
use cel::common::value::{CowVal, Val};

use super::functions::{Amount, Version};
use crate::model::{Attribute, Device, Text};

/// The names of attributes and capacities that have been read, without their domains.
#[derive(Debug, Default)]
pub(super) struct Reads {
    names: Vec<Text>,
    /// Some map was looked at as a whole.
    is_everything: bool,
}

impl Reads {
    /// It may take in a longer name too, which costs no more than a second evaluation.
    pub fn include(&self, name: &str) -> bool {
        self.is_everything || self.names.iter().any(|read| name.ends_with(read.as_str()))
    }

    /// Returns whether any is new.
    pub fn extend(&mut self, more: Self) -> bool {
        let before = (self.names.len(), self.is_everything);
        self.is_everything |= more.is_everything;
        for name in more.names {
            if !self.is_everything && !self.names.contains(&name) {
                self.names.push(name);
            }
        }
        before != (self.names.len(), self.is_everything)
    }
}

/// What one evaluation has read, and whether it has compared a version with a value of another type.
#[derive(Clone, Debug, Default)]
pub(super) struct Trace(Arc<Mutex<(Reads, bool)>>);

impl Trace {
    fn lock(&self) -> MutexGuard<'_, (Reads, bool)> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note_mixed_types(&self) {
        self.lock().1 = true;
    }

    pub fn finish(&self) -> (Reads, bool) {
        std::mem::take(&mut self.lock())
    }
}

/// `device.attributes` or `device.capacity`, or one domain of those.
#[derive(Clone, Debug)]
struct Table {
    entries: Arc<CelMap<'static>>,
    /// Its keys are domains, and one that it lacks is empty.
    has_domains: bool,
    trace: Trace,
}

type Entry<'a> = (&'a str, Box<dyn Val>);

fn map<'a>(entries: impl IntoIterator<Item = Entry<'a>>) -> CelMap<'static> {
    HashMap::from_iter(entries.into_iter().map(|(key, value)| (CelMapKey::from(key.to_owned()), value))).into()
}

pub(super) fn of(driver: &str, device: &Device) -> (Box<dyn Val>, Trace) {
    let trace = Trace::default();
    let text = |text: &str| Box::new(CelString::from(text.to_owned())) as Box<dyn Val>;
    let attribute = |value: &Attribute| -> Option<Box<dyn Val>> {
        Some(match value {
            Attribute::Int(number) => Box::new(CelInt::from(*number)),
            Attribute::Bool(flag) => Box::new(CelBool::from(*flag)),
            Attribute::String(value) => text(value),
            Attribute::Version(value) => Box::new(Version(value.parse().ok()?, trace.clone())),
        })
    };
    let attributes = device.attributes.iter().filter_map(|(name, value)| Some((name.as_str(), attribute(value)?)));
    let capacity = device.capacity.iter().map(|(name, it)| (name.as_str(), Box::new(Amount(it.value)) as _));
    let variable = map([
        ("driver", text(driver)),
        ("allowMultipleAllocations", Box::new(CelBool::from(device.is_shareable))),
        ("attributes", by_domain(attributes, driver, &trace)),
        ("capacity", by_domain(capacity, driver, &trace)),
    ]);
    (Box::new(variable), trace)
}

fn by_domain<'a>(entries: impl Iterator<Item = Entry<'a>>, driver: &'a str, trace: &Trace) -> Box<dyn Val> {
    let mut domains: BTreeMap<&str, Vec<Entry>> = BTreeMap::new();
    for (name, value) in entries {
        let (domain, name) = name.split_once('/').unwrap_or((driver, name));
        domains.entry(domain).or_default().push((name, value));
    }
    let table = |entries, has_domains| -> Box<dyn Val> {
        Box::new(Table { entries: Arc::new(entries), has_domains, trace: trace.clone() })
    };
    table(map(domains.into_iter().map(|(domain, entries)| (domain, table(map(entries), false)))), true)
}

impl Table {
    fn note_name(&self, key: &dyn Val) {
        self.trace.lock().0.names.extend(key.downcast_ref::<CelString>().map(|name| name.inner().into()));
    }

    fn whole(&self) -> &CelMap<'static> {
        self.trace.lock().0.is_everything = true;
        &self.entries
    }
}

impl Val for Table {
    fn get_type(&self) -> &Type {
        Self::cel_type()
    }

    fn cel_type() -> &'static Type {
        CelMap::cel_type()
    }

    fn as_container(&self) -> Option<&dyn Container> {
        Some(self)
    }

    fn as_indexer<'b, 'v>(&'b self) -> Option<&'b (dyn Indexer + 'v)>
    where
        Self: 'v,
    {
        Some(self)
    }

    fn as_iterable<'b, 'v>(&'b self) -> Option<&'b (dyn Iterable + 'v)>
    where
        Self: 'v,
    {
        Some(self.whole())
    }

    fn as_sizer(&self) -> Option<&dyn Sizer> {
        Some(self.whole())
    }

    fn equals(&self, other: &dyn Val) -> bool {
        self.whole().equals(other)
    }

    fn clone_as_boxed<'v>(&self) -> Box<dyn Val + 'v> {
        Box::new(self.clone())
    }
}

impl Container for Table {
    fn contains(&self, key: &dyn Val) -> Result<bool, ExecutionError> {
        self.note_name(key);
        if self.has_domains { self.whole() } else { &self.entries }.contains(key)
    }
}

impl Indexer for Table {
    fn get<'b, 'v>(&'b self, key: &dyn Val) -> Result<CowVal<'b, 'v>, ExecutionError>
    where
        Self: 'v,
    {
        if !self.has_domains {
            self.note_name(key);
            return Indexer::get(&*self.entries, key);
        }
        let empty =
            |_| Ok(CowVal::owned(Self { entries: map([]).into(), has_domains: false, trace: self.trace.clone() }));
        Indexer::get(&*self.entries, key).or_else(empty)
    }

    fn steal<'v>(self: Box<Self>, key: &dyn Val) -> Result<Box<dyn Val + 'v>, ExecutionError>
    where
        Self: 'v,
    {
        self.get(key).map(CowVal::into_owned)
    }
}
