//! Time as a value. The engine never reads a clock: its driver says what time it is.

use std::fmt;
use std::ops::{Add, AddAssign};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// A moment, in milliseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Timestamp(pub i64);

impl Timestamp {
    /// The moment that many seconds after the epoch.
    pub const fn from_unix_seconds(seconds: i64) -> Self {
        Self(seconds.saturating_mul(1000))
    }

    /// Whole seconds since the epoch.
    pub const fn unix_seconds(self) -> i64 {
        self.0.div_euclid(1000)
    }

    pub(crate) fn from_rfc3339(text: &str) -> Option<Self> {
        text.parse::<jiff::Timestamp>().ok().map(|time| Self(time.as_millisecond()))
    }

    /// To the second, in UTC.
    pub(crate) fn to_rfc3339(self) -> String {
        jiff::Timestamp::from_second(self.unix_seconds()).unwrap_or_default().to_string()
    }

    /// The time from `earlier` to this moment, or zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }
}

/// A moment that people and their programs read: RFC 3339, in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Moment(pub Timestamp);

impl From<Moment> for String {
    fn from(Moment(Timestamp(millis)): Moment) -> Self {
        let (earliest, latest) = (jiff::Timestamp::MIN.as_millisecond(), jiff::Timestamp::MAX.as_second() * 1000);
        jiff::Timestamp::from_millisecond(millis.clamp(earliest, latest)).unwrap_or_default().to_string()
    }
}

impl TryFrom<String> for Moment {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Timestamp::from_rfc3339(&text).map(Self).ok_or("a time must be written like 2027-01-15T08:00:00Z")
    }
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0.saturating_add(duration.as_millis().try_into().unwrap_or(i64::MAX)))
    }
}

/// A reading of a clock that runs only while both the cluster and one group can be seen.
///
/// Timers that count against a node use it, so outages, restarts and skew between replicas add nothing to them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Watched(u64);

impl Watched {
    /// The watched time from `earlier` to this reading.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0))
    }
}

impl AddAssign<Duration> for Watched {
    fn add_assign(&mut self, duration: Duration) {
        self.0 = self.0.saturating_add(duration.as_millis().try_into().unwrap_or(u64::MAX));
    }
}

/// Text that is not a duration.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a duration: write numbers with the units h, m, s or ms, such as 10m or 1h30m")]
pub struct BadDuration(String);

const NANOS_PER_UNIT: [(&str, u128); 8] = [
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("s", 1_000_000_000),
    ("m", 60_000_000_000),
    ("h", 3_600_000_000_000),
];

/// Reads a duration as Go writes it (`1h30m`, `1.5h`, `0`), refusing negative ones.
pub fn parse_duration(text: &str) -> Result<Duration, BadDuration> {
    let unsigned = text.strip_prefix('+').unwrap_or(text);
    let nanos = if unsigned == "0" { Some(0) } else { sum_of_parts(unsigned) };
    // Go's durations are signed 64-bit nanoseconds.
    let nanos = nanos.and_then(|nanos| i64::try_from(nanos).ok());
    nanos.map(|nanos| Duration::from_nanos(nanos.unsigned_abs())).ok_or_else(|| BadDuration(text.to_owned()))
}

fn sum_of_parts(mut rest: &str) -> Option<u128> {
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0u128;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        let (_, per_unit) = NANOS_PER_UNIT.iter().find(|(name, _)| *name == unit)?;
        let (digits, decimals) = super::quantity::decimal(number)?;
        total = total.checked_add(digits.checked_mul(*per_unit)? / 10u128.checked_pow(decimals)?)?;
        if tail.is_empty() {
            return Some(total);
        }
        rest = tail;
    }
}

/// Shows a duration to the millisecond, in the form that [`parse_duration`] reads: `1h30m`, `45s`, `2s500ms`.
#[derive(Clone, Copy, Debug)]
pub struct Span(pub Duration);

impl Span {
    /// To the next whole second.
    pub fn rounded_up(duration: Duration) -> Self {
        Self(Duration::from_secs(duration.as_secs().saturating_add((duration.subsec_nanos() > 0).into())))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0.as_millis();
        let mut text = String::new();
        for (unit, millis) in [("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)] {
            if rest >= millis {
                text += &format!("{}{unit}", rest / millis);
                rest %= millis;
            }
        }
        f.pad(if text.is_empty() { "0s" } else { &text })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn reads_go_durations() {
        for (text, millis) in [("0", 0), ("0h15m", 900_000), ("1.5h", 5_400_000), (".5s", 500), ("+2000\u{b5}s", 2)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn refuses_days_bare_numbers_and_negatives() {
        for text in ["", "10", "1d", "-5s", "s", "1h30", "1..5s", "1 s", "9999999999h"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn durations_round_trip(millis in 0..9_000_000_000_000u64) {
            let duration = Duration::from_millis(millis);
            prop_assert_eq!(parse_duration(&Span(duration).to_string()), Ok(duration));
        }

        #[test]
        fn any_text_is_read_or_named_in_the_error(text in "[0-9.hmsnu\u{b5}+-]{0,50}|\\PC{0,12}") {
            if let Err(error) = parse_duration(&text) {
                prop_assert_eq!(error, BadDuration(text));
            }
        }
    }
}
