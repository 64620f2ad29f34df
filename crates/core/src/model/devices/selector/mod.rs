//! CEL selectors, in the environment that Kubernetes gives them.

mod functions;
mod nesting;
#[cfg(test)]
mod tests;
mod variable;

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use cel::{Context, ExecutionError, Program, Value};
use hashbrown::{DefaultHashBuilder, HashTable};
use smallvec::SmallVec;

use self::variable::Reads;
use super::{Attribute, Device, DeviceSet};
use crate::model::{Quantity, Text};

/// The API server's own limit.
const MAX_BYTES: usize = 10 << 10;
/// What a stack of 2 MiB holds. Frames are many times larger where the interpreter is not optimized.
const MAX_DEPTH: usize = if cfg!(debug_assertions) { 48 } else { 128 };
/// Loops are charged in rounds of so many iterations, so the short ones of an ordinary selector are free.
const ROUND: u64 = 100;
/// How many rounds a selector gets, over all the devices that it is ever tried on.
const MAX_ROUNDS: u32 = 2000;
/// With more verdicts than this, a selector forgets them all.
const MAX_VERDICTS: usize = 1 << 14;

/// Why a selector gave no verdict.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum SelectorFault {
    /// It uses something that is not known here, or runs for too long. The scheduler may well have a verdict.
    Unmodelled,
    /// The scheduler fails on it too, with an error like this.
    Fails(Text),
}

type Verdict = Result<bool, SelectorFault>;

/// The selectors that a device must pass, in order.
#[derive(Clone, Debug)]
pub(crate) struct Matcher(pub(super) SmallVec<[Arc<DeviceSelector>; 2]>);

/// Each expression is compiled once, so its address stands for it.
impl PartialEq for Matcher {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(Arc::as_ptr).eq(other.0.iter().map(Arc::as_ptr))
    }
}

impl Eq for Matcher {}

impl Hash for Matcher {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().for_each(|selector| Arc::as_ptr(selector).hash(state));
    }
}

impl Matcher {
    pub fn matches(&self, driver: &Text, device: &Device) -> Verdict {
        for selector in &self.0 {
            match selector.matches(driver, device) {
                Ok(true) => {}
                Err(_) if device.is_unmodelled => return Err(SelectorFault::Unmodelled),
                verdict => return verdict,
            }
        }
        if device.is_unmodelled { Err(SelectorFault::Unmodelled) } else { Ok(true) }
    }

    pub fn first_fault(&self, set: &DeviceSet) -> Option<SelectorFault> {
        set.devices.iter().find_map(|device| self.matches(&set.driver, device).err())
    }

    /// Whether it can give no verdict, whatever the device.
    pub fn is_unmodelled(&self) -> bool {
        self.0.iter().any(|selector| selector.is_unmodelled())
    }
}

pub(super) struct DeviceSelector {
    program: Option<Program>,
    rounds: AtomicU32,
    verdicts: Mutex<Verdicts>,
}

/// Every device has ids of its own, which few selectors read. Two that agree in all that was read get one verdict.
#[derive(Default)]
struct Verdicts {
    reads: Reads,
    hasher: DefaultHashBuilder,
    known: HashTable<(u64, Text, Device, Verdict)>,
}

#[derive(PartialEq, Hash)]
enum Fact<'a> {
    Attribute(&'a Text, &'a Attribute),
    Capacity(&'a Text, Quantity),
    Shareable(bool),
}

impl Verdicts {
    fn facts<'a>(&'a self, device: &'a Device) -> impl Iterator<Item = Fact<'a>> {
        let attributes = device.attributes.iter().filter(|(name, _)| self.reads.include(name));
        let capacity = device.capacity.iter().filter(|(name, _)| self.reads.include(name));
        (attributes.map(|(name, value)| Fact::Attribute(name, value)))
            .chain(capacity.map(|(name, capacity)| Fact::Capacity(name, capacity.value)))
            .chain([Fact::Shareable(device.is_shareable)])
    }

    fn hash(&self, driver: &Text, device: &Device) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        driver.hash(&mut hasher);
        self.facts(device).for_each(|fact| fact.hash(&mut hasher));
        hasher.finish()
    }

    fn get(&self, driver: &Text, device: &Device) -> Option<&Verdict> {
        let is_alike =
            |(_, theirs, other, _): &(_, Text, Device, _)| theirs == driver && self.facts(other).eq(self.facts(device));
        self.known.find(self.hash(driver, device), is_alike).map(|(.., verdict)| verdict)
    }

    fn insert(&mut self, driver: &Text, device: &Device, reads: Reads, verdict: Verdict) {
        if self.reads.extend(reads) || self.known.len() >= MAX_VERDICTS {
            self.known.clear();
        }
        let mut read = Device { is_shareable: device.is_shareable, ..Device::default() };
        read.attributes.extend(device.attributes.iter().filter(|(name, _)| self.reads.include(name)).cloned());
        read.capacity.extend(device.capacity.iter().filter(|(name, _)| self.reads.include(name)).cloned());
        let hash = self.hash(driver, device);
        self.known.insert_unique(hash, (hash, driver.clone(), read, verdict), |(hash, ..)| *hash);
    }
}

impl DeviceSelector {
    pub fn new(source: &str) -> Self {
        let compile = || functions::environment()?.compile(source).ok();
        let program = (source.len() <= MAX_BYTES && nesting::depth(source) <= MAX_DEPTH).then(compile).flatten();
        Self { program, rounds: AtomicU32::new(0), verdicts: Mutex::default() }
    }

    fn is_unmodelled(&self) -> bool {
        self.program.is_none() || self.rounds.load(Ordering::Relaxed) > MAX_ROUNDS
    }

    fn matches(&self, driver: &Text, device: &Device) -> Verdict {
        let program = self.program.as_ref().filter(|_| !self.is_unmodelled());
        let (program, environment) = program.zip(functions::environment()).ok_or(SelectorFault::Unmodelled)?;
        let mut verdicts = self.verdicts.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = verdicts.get(driver, device) {
            return known.clone();
        }
        let (variable, trace) = variable::of(driver, device);
        let is_spent = || self.rounds.fetch_add(1, Ordering::Relaxed) >= MAX_ROUNDS;
        let mut context = Context::with_env(environment.clone());
        context.add_variable_as_val("device", variable);
        context.set_interrupt(&is_spent);
        let result = program.execute(&context);
        let (reads, has_mixed_types) = trace.finish();
        let verdict = match result {
            _ if self.is_unmodelled() => Err(SelectorFault::Unmodelled),
            _ if has_mixed_types => Err(SelectorFault::Fails("a version is compared with something else".into())),
            Ok(Value::Bool(verdict)) => Ok(verdict),
            Ok(_) => Err(SelectorFault::Fails("its result is neither true nor false".into())),
            Err(ExecutionError::UndeclaredReference(_)) => {
                // Giving it up for every device is what gets its pods reported.
                self.rounds.store(MAX_ROUNDS + 1, Ordering::Relaxed);
                Err(SelectorFault::Unmodelled)
            }
            Err(error) => Err(SelectorFault::Fails(error.to_string().chars().take(200).collect())),
        };
        verdicts.insert(driver, device, reads, verdict.clone());
        verdict
    }
}

impl fmt::Debug for DeviceSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceSelector").finish_non_exhaustive()
    }
}
