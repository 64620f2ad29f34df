//! Kubernetes quantities (`250m`, `1.5Gi`, `1e3`), rounded up as the scheduler rounds them.

use serde::{Deserialize, Serialize};

const BILLION: i128 = 1_000_000_000;

/// The largest amount that is told apart, about 4.5 PB. Sums of thousands of them still fit 64 bits.
pub const MAX_AMOUNT: i64 = 1 << 52;

/// Text that is not a quantity.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a quantity: write a number that is not negative, such as 2, 250m or 4Gi")]
pub struct BadQuantity(String);

/// Reads a quantity in whole units, such as bytes or devices.
pub fn parse_units(text: &str) -> Result<i64, BadQuantity> {
    scaled(text, 0).ok_or_else(|| BadQuantity(text.to_owned()))
}

/// Reads a quantity in thousandths, as CPU is counted.
pub fn parse_millis(text: &str) -> Result<i64, BadQuantity> {
    scaled(text, 3).ok_or_else(|| BadQuantity(text.to_owned()))
}

/// A quantity in billionths, the finest that Kubernetes keeps. Devices are compared by these, with no rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Quantity(pub(crate) i128);

impl Quantity {
    /// So many whole units.
    pub fn of(units: i64) -> Self {
        Self(i128::from(units) * BILLION)
    }

    /// Its value, if that is a whole number of 64 bits.
    pub(crate) fn whole(self) -> Option<i64> {
        (self.0 / BILLION).try_into().ok().filter(|_| self.0 % BILLION == 0)
    }

    pub(crate) fn approximate(self) -> f64 {
        self.0 as f64 / BILLION as f64
    }
}

impl std::str::FromStr for Quantity {
    type Err = BadQuantity;

    /// Like Kubernetes, it takes nothing to be larger than 64 bits of whole units.
    fn from_str(text: &str) -> Result<Self, BadQuantity> {
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let nanos = exactly(digits, 9).ok_or_else(|| BadQuantity(text.to_owned()))?;
        Ok(Self(sign * nanos.try_into().unwrap_or(i128::MAX).min(Self::of(i64::MAX).0)))
    }
}

impl TryFrom<String> for Quantity {
    type Error = BadQuantity;

    fn try_from(text: String) -> Result<Self, BadQuantity> {
        text.parse()
    }
}

impl From<Quantity> for String {
    fn from(quantity: Quantity) -> Self {
        quantity.whole().map_or_else(|| format!("{}n", quantity.0), |units| units.to_string())
    }
}

fn scaled(text: &str, extra_power: i64) -> Option<i64> {
    Some(i64::try_from(exactly(text, extra_power)?).unwrap_or(MAX_AMOUNT).min(MAX_AMOUNT))
}

fn exactly(text: &str, extra_power: i64) -> Option<u128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let (number, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (digits, decimals) = decimal(number)?;
    let (power_of_two, power_of_ten) = suffix_powers(suffix)?;
    let digits = digits.saturating_mul(1 << power_of_two);
    let power = power_of_ten + extra_power - i64::from(decimals);
    let scale = 10u128.saturating_pow(power.unsigned_abs().try_into().unwrap_or(u32::MAX));
    Some(if power >= 0 { digits.saturating_mul(scale) } else { digits.div_ceil(scale) })
}

fn suffix_powers(suffix: &str) -> Option<(u32, i64)> {
    const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
    const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
    if let Some((_, power)) = BINARY.iter().zip((10..).step_by(10)).find(|(name, _)| **name == suffix) {
        return Some((power, 0));
    }
    if let Some((_, power)) = DECIMAL.iter().zip((-9..).step_by(3)).find(|(name, _)| **name == suffix) {
        return Some((0, power));
    }
    Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()))
}

/// The digits of `12.50` as one number, and how many of them follow the point: `(1250, 2)`.
pub(super) fn decimal(number: &str) -> Option<(u128, u32)> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let push = |sum: u128, c: char| sum.checked_mul(10)?.checked_add(c.to_digit(10)?.into());
    Some((whole.chars().chain(fraction.chars()).try_fold(0, push)?, fraction.len().try_into().ok()?))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_every_notation_and_rounds_up() {
        for (text, units) in [("1.5Gi", 3 << 29), ("129e6", 129_000_000), ("1k", 1000), ("100m", 1), ("1E", MAX_AMOUNT)]
        {
            assert_eq!(parse_units(text), Ok(units), "{text}");
        }
        for (text, millis) in [("2", 2000), ("250m", 250), (".1", 100), ("1n", 1), ("1500u", 2), ("1e-2", 10), ("0", 0)]
        {
            assert_eq!(parse_millis(text), Ok(millis), "{text}");
        }
    }

    #[test]
    fn refuses_what_kubernetes_refuses() {
        for text in ["", "Gi", "1GB", "1 Gi", "1K", "-1", "1.2.3", "1e", "."] {
            assert!(parse_units(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn amounts_round_trip(amount in 0..MAX_AMOUNT) {
            prop_assert_eq!(parse_units(&amount.to_string()), Ok(amount));
            prop_assert_eq!(parse_millis(&format!("{amount}m")), Ok(amount));
            prop_assert_eq!(parse_millis(&format!("{}.{:03}", amount / 1000, amount % 1000)), Ok(amount));
        }

        #[test]
        fn any_text_is_refused_or_in_range(text in "[0-9.]{0,45}([eE][+-]?[0-9]{1,11}|[KMGTPE]i?)?|\\PC{0,12}") {
            prop_assert!(parse_millis(&text).ok().is_none_or(|amount| (0..=MAX_AMOUNT).contains(&amount)));
        }
    }
}
