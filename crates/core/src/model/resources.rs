//! Amounts of CPU, memory and everything else that a pod asks for and a node offers.

use serde::{Deserialize, Serialize};

use super::Text;
use super::quantity::{BadQuantity, parse_millis, parse_units};

/// A set of amounts. A resource that is absent counts as zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Resources {
    /// CPU, in thousandths of a core.
    pub cpu_millis: i64,
    /// Memory, in bytes.
    pub memory_bytes: i64,
    /// Pod slots. A pod's own requests have 1 here.
    pub pods: i64,
    /// Sorted by name and free of zeros, so that equal sets compare equal.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    other: Vec<(Text, i64)>,
}

impl Resources {
    /// CPU, memory and pod slots alone.
    pub fn new(cpu_millis: i64, memory_bytes: i64, pods: i64) -> Self {
        Self { cpu_millis, memory_bytes, pods, other: Vec::new() }
    }

    /// Reads a Kubernetes resource list: names with quantities.
    pub fn parse<N: AsRef<str>, Q: AsRef<str>>(list: impl IntoIterator<Item = (N, Q)>) -> Result<Self, BadQuantity> {
        let mut resources = Self::default();
        for (name, quantity) in list {
            let parse = if name.as_ref() == "cpu" { parse_millis } else { parse_units };
            resources.set(name.as_ref(), parse(quantity.as_ref())?);
        }
        Ok(resources)
    }

    /// The amount of one resource, by its Kubernetes name.
    pub fn get(&self, name: &str) -> i64 {
        match name {
            "cpu" => self.cpu_millis,
            "memory" => self.memory_bytes,
            "pods" => self.pods,
            _ => self.other.iter().find(|(held, _)| held == name).map_or(0, |(_, amount)| *amount),
        }
    }

    /// Sets the amount of one resource, by its Kubernetes name.
    pub fn set(&mut self, name: &str, amount: i64) {
        match name {
            "cpu" => self.cpu_millis = amount,
            "memory" => self.memory_bytes = amount,
            "pods" => self.pods = amount,
            _ => match (self.other.binary_search_by(|(held, _)| held.as_str().cmp(name)), amount) {
                (Ok(at), 0) => drop(self.other.remove(at)),
                (Ok(at), _) => self.other[at].1 = amount,
                (Err(_), 0) => {}
                (Err(at), _) => self.other.insert(at, (name.into(), amount)),
            },
        }
    }

    /// Every resource whose amount is not zero.
    pub fn iter(&self) -> impl Iterator<Item = (&str, i64)> {
        let common = [("cpu", self.cpu_millis), ("memory", self.memory_bytes), ("pods", self.pods)];
        common.into_iter().filter(|(_, amount)| *amount != 0).chain(self.others())
    }

    /// Every resource but CPU, memory and pod slots.
    pub fn others(&self) -> impl Iterator<Item = (&str, i64)> {
        self.other.iter().map(|(name, amount)| (name.as_str(), *amount))
    }

    /// Extended resources: those that a device plugin advertises some time after its node starts.
    pub fn devices(&self) -> impl Iterator<Item = &str> {
        self.others().map(|(name, _)| name).filter(|name| name.contains('/'))
    }

    /// Adds `other`. It wraps rather than saturates, so that [`Self::subtract`] always undoes it exactly.
    pub fn add(&mut self, other: &Self) {
        self.combine(other, i64::wrapping_add);
    }

    /// Takes `other` away.
    pub fn subtract(&mut self, other: &Self) {
        self.combine(other, i64::wrapping_sub);
    }

    /// Takes `other` away `count` times.
    pub fn subtract_times(&mut self, other: &Self, count: i64) {
        self.combine(other, |mine, theirs| mine.saturating_sub(theirs.saturating_mul(count)));
    }

    /// Raises each amount to `other`'s, where that is larger.
    pub fn raise_to(&mut self, other: &Self) {
        self.combine(other, i64::max);
    }

    fn combine(&mut self, other: &Self, merge: impl Fn(i64, i64) -> i64) {
        self.cpu_millis = merge(self.cpu_millis, other.cpu_millis);
        self.memory_bytes = merge(self.memory_bytes, other.memory_bytes);
        self.pods = merge(self.pods, other.pods);
        for (name, amount) in other.others() {
            self.set(name, merge(self.get(name), amount));
        }
    }

    /// The first resource of which `request` asks more than there is here.
    pub fn shortage<'r>(&self, request: &'r Self) -> Option<&'r str> {
        let short = |asked: i64, free: i64| asked > 0 && asked > free;
        if short(request.cpu_millis, self.cpu_millis) {
            Some("cpu")
        } else if short(request.memory_bytes, self.memory_bytes) {
            Some("memory")
        } else if short(request.pods, self.pods) {
            Some("pods")
        } else {
            request.others().find(|(name, asked)| short(*asked, self.get(name))).map(|(name, _)| name)
        }
    }

    /// How many times `request` fits.
    pub fn times(&self, request: &Self) -> i64 {
        request.iter().map(|(name, asked)| self.get(name).max(0) / asked.max(1)).min().unwrap_or(i64::MAX)
    }
}
