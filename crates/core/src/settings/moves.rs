//! Replacing nodes with cheaper ones.

use std::str::FromStr;

use crate::model::Price;

/// The settings of `--consolidate`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MoveSettings {
    /// `--consolidate`.
    pub enabled: bool,
    /// `--consolidate-min-saving`.
    pub min_saving: MinSaving,
    /// `--consolidate-ignore-preferences`.
    pub ignores_preferences: bool,
}

/// The least that a move must save.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MinSaving {
    /// Of the price of the nodes that go.
    Percent(f64),
    /// In money.
    Hourly(Price),
}

impl Default for MinSaving {
    fn default() -> Self {
        Self::Percent(10.0)
    }
}

impl MinSaving {
    /// The most that may be bought in the place of nodes that cost this. Negative if not even nothing may.
    pub(crate) fn allows(self, before: Price, is_money: bool) -> Price {
        let saving = match self {
            Self::Percent(percent) => Price::from(f64::from(before) * percent / 100.0),
            Self::Hourly(amount) => amount,
        };
        // Equal prices differ by their rounding, and notional costs by the memory that a kernel keeps for itself.
        let noise = Price::from(f64::from(before) * if is_money { 1e-4 } else { 0.03 }) + Price::LEAST;
        before - saving.max(noise)
    }
}

impl FromStr for MinSaving {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let number = |text: &str| text.trim().parse::<f64>().ok().filter(|it| it.is_finite() && *it >= 0.0);
        if let Some(amount) = text.strip_suffix("/h").and_then(number) {
            return Ok(Self::Hourly(amount.into()));
        }
        match number(text.strip_suffix('%').unwrap_or(text)) {
            Some(percent) if percent.fract() != 0.0 && !text.ends_with('%') => {
                Err(format!("{text} could be a percentage or an amount: write {text}% or {text}/h"))
            }
            Some(percent) if percent <= 100.0 => Ok(Self::Percent(percent)),
            _ => Err(format!("{text:?} is not a saving: write 0% to 100%, or an amount an hour such as 0.05/h")),
        }
    }
}

impl std::fmt::Display for MinSaving {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Percent(percent) => write!(f, "{percent}%"),
            Self::Hourly(amount) => write!(f, "{amount}/h"),
        }
    }
}
