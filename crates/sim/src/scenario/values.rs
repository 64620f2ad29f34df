//! The scalars of a scenario file. Each refuses what would make a run meaningless or endless.

use std::fmt;
use std::time::Duration;

use ebbtide_core::model::{Price, Span, Text, Timestamp, parse_duration, parse_millis, parse_units};
use serde::{Deserialize, Serialize};

/// The longest time that a scenario may name.
const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Time(pub Duration);

impl TryFrom<String> for Time {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let duration = parse_duration(text.trim()).map_err(|error| error.to_string())?;
        if duration > LONGEST { Err(format!("{text:?} is too long: write 168h or less")) } else { Ok(Self(duration)) }
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Moment(pub Timestamp);

impl TryFrom<String> for Moment {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let in_range = |at: &jiff::Timestamp| (2000..2100).contains(&jiff::tz::Offset::UTC.to_datetime(*at).year());
        let moment = text.trim().parse().ok().filter(in_range).map(|at| Self(Timestamp(at.as_millisecond())));
        moment.ok_or_else(|| format!("{text:?} is not a time of this century: write one such as 2027-03-28T00:30:00Z"))
    }
}

/// Thousandths of a core.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cpu(pub i64);

impl TryFrom<String> for Cpu {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse_millis(text.trim()).map(Self).map_err(|error| error.to_string())
    }
}

/// Bytes.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Memory(pub i64);

impl TryFrom<String> for Memory {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        parse_units(text.trim()).map(Self).map_err(|error| error.to_string())
    }
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Cost(pub Price);

impl TryFrom<String> for Cost {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Price::parse(&text)
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a price: write one above zero, such as 0.096"))
    }
}

/// The name of a group, zone, node or workload.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Name(pub Text);

impl TryFrom<String> for Name {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if (1..=50).contains(&text.len()) && text.chars().all(allowed) {
            Ok(Self(text.into()))
        } else {
            Err(format!("{text:?} is not a name: write 1 to 50 lower-case letters, digits or hyphens"))
        }
    }
}

impl Name {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Spells each scalar as it is read.
macro_rules! spell {
    ($($name:ident: $spell:expr),* $(,)?) => {
        $(impl From<$name> for String {
            fn from(value: $name) -> Self {
                $spell(value.0)
            }
        })*
    };
}

spell! {
    Time: |time| Span(time).to_string(),
    Moment: |at| ebbtide_core::model::Moment(at).into(),
    Cpu: |millis| format!("{millis}m"),
    Memory: |bytes: i64| if bytes % (1 << 20) == 0 { format!("{}Mi", bytes >> 20) } else { bytes.to_string() },
    Cost: |price| f64::from(price).to_string(),
    Name: |name: Text| name.to_string(),
}

/// Declares an enum of plain words, each spelled once for both reading and showing.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal),* $(,)? }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize, serde::Serialize)]
        pub enum $name { $($(#[$doc])* #[serde(rename = $word)] $variant),* }

        impl $name {
            pub fn word(self) -> &'static str {
                match self { $(Self::$variant => $word),* }
            }
        }
    };
}
pub(super) use words;
