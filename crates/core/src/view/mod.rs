//! What people are shown: the engine's state with every reason put into words. These types are the JSON output.

mod chronicle;
mod explanation;
mod moves;
mod overview;

use serde::{Deserialize, Serialize};

pub use self::chronicle::*;
pub use self::explanation::*;
pub use self::moves::*;
pub use self::overview::*;
use crate::model::{Moment, Resources, Timestamp};
use crate::reason::Explained;

/// Why something is so, and what would change it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Reason {
    /// Its id, such as `blocked.budget`.
    pub code: String,
    /// In words.
    pub text: String,
    /// What a person can do about it.
    pub remedy: Option<String>,
    /// When it ends by itself.
    pub until: Option<Moment>,
}

impl Reason {
    /// One that time alone does not end.
    pub fn of(reason: &impl Explained) -> Self {
        Self { code: reason.code(), text: reason.to_string(), remedy: reason.remedy(), until: None }
    }

    pub(crate) fn until(self, end: Option<Timestamp>) -> Self {
        Self { until: end.map(Moment), ..self }
    }
}

/// CPU and memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Amount {
    /// In thousandths of a core.
    pub cpu_millis: i64,
    /// In bytes.
    pub memory_bytes: i64,
}

impl From<&Resources> for Amount {
    fn from(resources: &Resources) -> Self {
        Self { cpu_millis: resources.cpu_millis, memory_bytes: resources.memory_bytes }
    }
}

impl std::iter::Sum for Amount {
    fn sum<I: Iterator<Item = Self>>(amounts: I) -> Self {
        amounts.fold(Self::default(), |sum, it| Self {
            cpu_millis: sum.cpu_millis.saturating_add(it.cpu_millis),
            memory_bytes: sum.memory_bytes.saturating_add(it.memory_bytes),
        })
    }
}
