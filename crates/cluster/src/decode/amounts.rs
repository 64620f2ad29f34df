//! Resource lists before rounding. The scheduler sums exact quantities and rounds once, and it tells zero from absent.

use std::fmt;

use ebbtide_core::model::{MAX_AMOUNT, Resources, Text, parse_millis, parse_units};
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// A quantity in thousandths, the finest that the API server stores for a resource.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Quantity(u128);

impl Quantity {
    fn parse(text: &str) -> Option<Self> {
        let millis = parse_millis(text).ok()?;
        let (amount, scale) = if millis < MAX_AMOUNT { (millis, 1) } else { (parse_units(text).ok()?, 1000) };
        Some(Self(u128::from(amount.unsigned_abs()) * scale))
    }

    pub fn units(self) -> i64 {
        capped(self.0.div_ceil(1000))
    }
}

fn capped(amount: u128) -> i64 {
    i64::try_from(amount).unwrap_or(MAX_AMOUNT).min(MAX_AMOUNT)
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Text::deserialize(deserializer)?).ok_or_else(|| D::Error::custom("expected a quantity"))
    }
}

#[derive(Clone, Default)]
pub(super) struct Amounts(Vec<(Text, Quantity)>);

impl Amounts {
    pub fn get(&self, name: &str) -> Option<Quantity> {
        self.0.iter().find(|(held, _)| held == name).map(|(_, amount)| *amount)
    }

    pub fn add(&mut self, other: &Self) {
        self.merge(other, |mine, theirs| Quantity(mine.0.saturating_add(theirs.0)));
    }

    pub fn raise_to(&mut self, other: &Self) {
        self.merge(other, Ord::max);
    }

    pub fn replace_with(&mut self, other: &Self) {
        self.merge(other, |_, theirs| theirs);
    }

    /// Takes from `other` only the resources that are absent here.
    pub fn fill_from(&mut self, other: &Self) {
        self.merge(other, |mine, _| mine);
    }

    fn merge(&mut self, other: &Self, both: impl Fn(Quantity, Quantity) -> Quantity) {
        for (name, theirs) in &other.0 {
            match self.0.iter_mut().find(|(held, _)| held == name) {
                Some((_, mine)) => *mine = both(*mine, *theirs),
                None => self.0.push((name.clone(), *theirs)),
            }
        }
    }

    pub fn rounded(&self) -> Resources {
        let mut resources = Resources::default();
        for (name, amount) in &self.0 {
            resources.set(name, if name == "cpu" { capped(amount.0) } else { amount.units() });
        }
        resources
    }
}

impl<'de> Deserialize<'de> for Amounts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries;
        impl<'de> Visitor<'de> for Entries {
            type Value = Amounts;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a resource list")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Amounts, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Amounts)
            }
        }
        deserializer.deserialize_map(Entries)
    }
}
