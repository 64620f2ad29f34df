//! What machines cost.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

use super::Text;

const UNIT: f64 = 1e6;
/// Room for any currency, and for a whole cluster's sum.
const HIGHEST: f64 = 1e8;

/// A price for one hour, in millionths of whatever currency the operator uses. A difference may be negative.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "f64", into = "f64")]
pub struct Price(i64);

/// Prices by the whole name of a group or of an instance type.
pub type PriceList = BTreeMap<Text, Price>;

impl Price {
    /// Nothing.
    pub const ZERO: Self = Self(0);
    /// The smallest difference between two prices.
    pub const LEAST: Self = Self(1);
    /// More than any cluster costs.
    pub const ANY: Self = Self(i64::MAX / 2);

    /// A machine's price, unless no machine can cost that.
    pub fn of_machine(amount: f64) -> Option<Self> {
        Some(Self::from(amount)).filter(|price| amount <= HIGHEST && *price > Self::ZERO)
    }

    /// Reads a machine's price, written with a decimal point.
    pub fn parse(text: &str) -> Option<Self> {
        Self::of_machine(text.trim().parse().ok()?)
    }
}

impl From<f64> for Price {
    fn from(amount: f64) -> Self {
        Self((amount.clamp(-HIGHEST, HIGHEST) * UNIT).round() as i64)
    }
}

impl From<Price> for f64 {
    fn from(price: Price) -> Self {
        price.0 as f64 / UNIT
    }
}

impl Add for Price {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Price {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Mul<u32> for Price {
    type Output = Self;

    fn mul(self, count: u32) -> Self {
        Self(self.0.saturating_mul(count.into()))
    }
}

impl std::iter::Sum for Price {
    fn sum<I: Iterator<Item = Self>>(prices: I) -> Self {
        prices.fold(Self::ZERO, Add::add)
    }
}

impl fmt::Display for Price {
    /// With two decimals, or as many more as it has.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let amount = f64::from(*self);
        f.pad(&if self.0 % 10_000 == 0 { format!("{amount:.2}") } else { amount.to_string() })
    }
}

/// What some nodes cost, and what would take their place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bill {
    /// The nodes that go.
    pub before: Price,
    /// Those that come.
    pub after: Price,
    /// Otherwise both are notional costs, of which only the ratio means anything.
    pub is_money: bool,
}

impl Bill {
    pub(crate) fn saving(self) -> Price {
        self.before - self.after
    }

    /// The saving in money, if the prices are that.
    pub fn hourly_saving(self) -> Option<Price> {
        self.is_money.then(|| self.saving())
    }

    /// The saving as a percentage of what goes.
    pub fn percent(self) -> f64 {
        f64::from(self.saving()) * 100.0 / f64::from(self.before.max(Price::LEAST))
    }
}

impl fmt::Display for Bill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = self.percent().abs();
        match (self.is_money, self.after > self.before) {
            (true, false) => write!(f, "saves {} an hour ({percent:.0}%)", self.saving()),
            (true, true) => write!(f, "costs {} more an hour ({percent:.0}%)", self.after - self.before),
            (false, false) => write!(f, "saves {percent:.0}% in cores, memory and GPUs"),
            (false, true) => write!(f, "takes {percent:.0}% more in cores, memory and GPUs"),
        }
    }
}
