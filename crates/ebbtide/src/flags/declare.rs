//! The terms in which flags are declared. One declaration drives parsing, `--help` and the table in the docs.

use std::time::Duration;

use ebbtide_core::model::Text;

use super::value::{self, ValueType};
use super::{Options, UsageError};

pub struct Topic {
    pub title: &'static str,
    pub flags: &'static [Flag],
}

pub struct Flag {
    pub name: &'static str,
    pub default: &'static str,
    /// What it does, why it has no effect, or why it is refused.
    pub about: &'static str,
    pub treatment: Treatment,
}

pub enum Treatment {
    Honoured(Slot),
    /// Accepted, and noted once in the log.
    NoEffect(ValueType),
    /// Stops the start, unless it is set to its default.
    Refused(ValueType),
}

type Place<T> = fn(&mut Options) -> &mut T;

/// Where an honoured flag's value goes.
pub enum Slot {
    Switch(Place<bool>),
    Count(Place<u32>),
    Share(Place<f64>),
    Time(Place<Duration>),
    /// A bare number of minutes, as governor writes them.
    Minutes(Place<Duration>),
    Seconds(Place<Duration>),
    Word(Place<String>),
    Words(Place<Vec<Text>>),
    CommaWords(Place<Vec<Text>>),
    Custom(ValueType, fn(&mut Options, &str) -> Result<(), String>),
}

impl Slot {
    pub fn fill(&self, options: &mut Options, text: &str) -> Result<(), String> {
        match self {
            Self::Switch(place) => *place(options) = value::boolean(text)?,
            Self::Count(place) => *place(options) = value::integer(text)?,
            Self::Share(place) => *place(options) = value::share(text)?,
            Self::Time(place) => *place(options) = value::duration(text)?,
            Self::Minutes(place) => *place(options) = value::span(value::float(text)? * 60.0),
            Self::Seconds(place) => *place(options) = value::span(value::tally(text)?.into()),
            Self::Word(place) => *place(options) = text.into(),
            Self::Words(place) => place(options).extend((!text.is_empty()).then(|| text.into())),
            Self::CommaWords(place) => {
                place(options).extend(text.split(',').filter(|word| !word.is_empty()).map(Text::from))
            }
            Self::Custom(_, fill) => fill(options, text)?,
        }
        Ok(())
    }
}

impl Flag {
    pub fn value_type(&self) -> ValueType {
        match &self.treatment {
            Treatment::Honoured(Slot::Switch(_)) => ValueType::Bool,
            Treatment::Honoured(Slot::Count(_) | Slot::Seconds(_)) => ValueType::Int,
            Treatment::Honoured(Slot::Share(_) | Slot::Minutes(_)) => ValueType::Float,
            Treatment::Honoured(Slot::Time(_)) => ValueType::Duration,
            Treatment::Honoured(Slot::Word(_)) => ValueType::String,
            Treatment::Honoured(Slot::Words(_)) => ValueType::Repeated,
            Treatment::Honoured(Slot::CommaWords(_)) => ValueType::List,
            Treatment::Honoured(Slot::Custom(value_type, _))
            | Treatment::NoEffect(value_type)
            | Treatment::Refused(value_type) => *value_type,
        }
    }

    pub fn error(&self, problem: &str) -> UsageError {
        UsageError(format!("--{}: {problem}", self.name))
    }
}

pub fn set<T>(place: &mut T, value: Result<T, String>) -> Result<(), String> {
    value.map(|value| *place = value)
}

pub const fn honour(name: &'static str, default: &'static str, slot: Slot, about: &'static str) -> Flag {
    Flag { name, default, about, treatment: Treatment::Honoured(slot) }
}

pub const fn ignore(name: &'static str, value_type: ValueType, default: &'static str, about: &'static str) -> Flag {
    Flag { name, default, about, treatment: Treatment::NoEffect(value_type) }
}

pub const fn refuse(name: &'static str, value_type: ValueType, default: &'static str, about: &'static str) -> Flag {
    Flag { name, default, about, treatment: Treatment::Refused(value_type) }
}
