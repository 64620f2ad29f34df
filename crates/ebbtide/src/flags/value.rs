//! Flag values, read as Go reads them.

use std::ops::RangeInclusive;
use std::time::Duration;

use ebbtide_core::model::parse_duration;
use ebbtide_core::settings::{Expander, PriorityBand};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    Bool,
    Int,
    Float,
    Duration,
    String,
    /// Each use adds one value.
    Repeated,
    /// Each use adds values that are separated by commas.
    List,
}

/// A value apart from its spelling, so that `1m` equals `60s`.
#[derive(Debug, PartialEq)]
pub enum Value<'a> {
    Bool(bool),
    Int(i64),
    Float(f64),
    Duration(Duration),
    String(&'a str),
}

impl ValueType {
    pub fn accumulates(self) -> bool {
        matches!(self, Self::Repeated | Self::List)
    }

    pub fn read(self, text: &str) -> Result<Value<'_>, String> {
        match self {
            Self::Bool => boolean(text).map(Value::Bool),
            Self::Int => integer(text).map(Value::Int),
            Self::Float => float(text).map(Value::Float),
            Self::Duration => duration(text).map(Value::Duration),
            Self::String | Self::Repeated | Self::List => Ok(Value::String(text)),
        }
    }
}

pub fn boolean(text: &str) -> Result<bool, String> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Ok(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Ok(false),
        _ => Err(format!("{text:?} is not a boolean: write true or false")),
    }
}

pub fn integer<T: TryFrom<i64>>(text: &str) -> Result<T, String> {
    let whole = go_integer(text).ok_or_else(|| format!("{text:?} is not a whole number: write one such as 10"))?;
    whole.try_into().map_err(|_| format!("{text} is out of range: write a number that is nearer to 0, or 0 itself"))
}

fn go_integer(text: &str) -> Option<i64> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text).to_ascii_lowercase();
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((unsigned.strip_prefix(prefix)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((&unsigned, if unsigned.starts_with('0') { 8 } else { 10 }));
    if unsigned.split('_').any(str::is_empty) || digits.contains(['+', '-']) {
        return None;
    }
    let size = i64::from_str_radix(&digits.replace('_', ""), radix).ok()?;
    Some(if text.starts_with('-') { -size } else { size })
}

pub fn float(text: &str) -> Result<f64, String> {
    let number = text.parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a number: write one such as 0.5"))
}

pub fn share(text: &str) -> Result<f64, String> {
    Some(float(text)?).filter(|share| *share >= 0.0).ok_or_else(|| format!("{text} is negative: write 0 or more"))
}

pub fn duration(text: &str) -> Result<Duration, String> {
    parse_duration(text).map_err(|error| error.to_string())
}

/// Governor takes any whole number, and a negative one acts as 0.
pub fn tally(text: &str) -> Result<u32, String> {
    integer::<i64>(text).map(|count| count.max(0).try_into().unwrap_or(u32::MAX))
}

/// From none to over a century, so that no sum of times overflows.
pub fn span(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.clamp(0.0, u32::MAX.into()))
}

/// Zero stands for no limit.
pub fn limit(text: &str) -> Result<Option<u32>, String> {
    integer(text).map(|count| (count > 0).then_some(count))
}

pub fn seconds_limit(text: &str) -> Result<Option<Duration>, String> {
    Ok(limit(text)?.map(|seconds| Duration::from_secs(seconds.into())))
}

/// `min:max`, each multiplied by `unit`.
pub fn bounds(text: &str, unit: i64) -> Result<RangeInclusive<i64>, String> {
    let scaled =
        |bound: &str| bound.parse::<i64>().ok().filter(|bound| *bound >= 0).map(|bound| bound.saturating_mul(unit));
    let range = text.split_once(':').and_then(|(min, max)| Some(scaled(min)?..=scaled(max)?));
    range
        .filter(|range| !range.is_empty())
        .ok_or_else(|| format!("{text:?} is not a range: write MIN:MAX, such as 0:1000"))
}

pub fn priority_bands(text: &str) -> Result<Vec<PriorityBand>, String> {
    let band = |pair: &str| {
        let (priority, seconds) = pair.split_once(':')?;
        Some(PriorityBand {
            priority: priority.trim().parse().ok()?,
            max_grace: Duration::from_secs(seconds.trim().parse::<u32>().ok()?.into()),
        })
    };
    let read =
        |pair| band(pair).ok_or_else(|| format!("{pair:?} is not PRIORITY:SECONDS: write pairs as in 0:60,1000:300"));
    let mut bands = text.split(',').filter(|_| !text.is_empty()).map(read).collect::<Result<Vec<_>, _>>()?;
    bands.sort();
    let twice = bands.windows(2).find(|pair| pair[0].priority == pair[1].priority).map(|pair| pair[0].priority);
    twice.map_or(Ok(bands), |priority| Err(format!("priority {priority} is there twice: remove one")))
}

pub fn expanders(text: &str) -> Result<Vec<Expander>, String> {
    let mut chain = Vec::new();
    for name in text.split(',').map(str::trim) {
        let Some((_, expander)) = Expander::ALL.into_iter().find(|(known, _)| *known == name) else {
            return Err(format!(
                "{name:?} is not supported: choose from {}",
                Expander::ALL.map(|(name, _)| name).join(", ")
            ));
        };
        if chain.contains(&expander) {
            return Err(format!("{name} appears twice: name it once"));
        }
        if chain.contains(&Expander::Random) {
            return Err(format!("random leaves {name} nothing to choose from: put random last"));
        }
        chain.push(expander);
    }
    Ok(chain)
}
