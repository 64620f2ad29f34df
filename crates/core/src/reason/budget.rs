//! Why a budget holds a removal back.

use std::fmt;

use jiff::tz::Offset;
use strum::{IntoStaticStr, VariantNames};

use crate::model::Timestamp;

/// When a window next opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Opening {
    /// The moment.
    pub at: Timestamp,
    /// How far its zone then is from UTC.
    pub offset: Offset,
    /// The zone's name.
    pub zone: &'static str,
}

impl fmt::Display for Opening {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let moment = jiff::Timestamp::from_millisecond(self.at.0).unwrap_or(jiff::Timestamp::MAX);
        let clock = moment.to_zoned(self.offset.to_time_zone());
        write!(f, "{} ({})", clock.strftime("%a %Y-%m-%d %H:%M %:z"), self.zone)
    }
}

/// What a budget has against a removal. It reads on from the budget's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum BudgetHold {
    /// Its limit is zero.
    Forbidden,
    /// All of its windows are closed.
    Closed(Option<Opening>),
    /// Its groups together have reached this limit.
    Spent(u32),
    /// The node's group has reached this limit.
    SpentInGroup(u32),
}

impl fmt::Display for BudgetHold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Forbidden => write!(f, "allows no such removal"),
            Self::Closed(Some(opening)) => write!(f, "allows nothing until its window opens on {opening}"),
            Self::Closed(None) => write!(f, "allows nothing outside its windows"),
            Self::Spent(limit) => write!(f, "is used up: it allows {limit} at once"),
            Self::SpentInGroup(limit) => write!(f, "is used up: it allows {limit} at once in this group"),
        }
    }
}
