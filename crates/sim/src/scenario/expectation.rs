//! What a scenario says must be so.

use std::fmt;

use ebbtide_core::model::Span;
use serde::Deserialize;

use super::values::{Name, Time, words};

words! {
    /// Something that can be counted. The first six are states, and the rest are totals since the start.
    Measure {
        Target = "target",
        Machines = "machines",
        Nodes = "nodes",
        FencedNodes = "fenced-nodes",
        CordonedNodes = "cordoned-nodes",
        PendingPods = "pending-pods",
        Launches = "launches",
        Destroyed = "destroyed",
        Restores = "restores",
        Evictions = "evictions",
        Resizes = "resizes",
        Commits = "commits",
        Notices = "notices",
    }
}

impl Measure {
    /// The keys that may narrow it.
    pub fn keys(self) -> &'static [&'static str] {
        match self {
            Self::Target | Self::Launches | Self::Resizes => &["group"],
            Self::PendingPods | Self::Evictions => &["workload"],
            Self::Notices => &["mentions"],
            _ => &["group", "node"],
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub struct Expectation {
    /// `None` is the end of the run.
    pub at: Option<Time>,
    pub count: Measure,
    pub group: Option<Name>,
    pub node: Option<Name>,
    pub workload: Option<Name>,
    pub mentions: Option<String>,
    pub is: Option<u32>,
    pub at_least: Option<u32>,
    pub at_most: Option<u32>,
}

impl Expectation {
    pub fn filters(&self) -> impl Iterator<Item = (&'static str, &str)> {
        [
            ("group", self.group.as_ref().map(Name::as_str)),
            ("node", self.node.as_ref().map(Name::as_str)),
            ("workload", self.workload.as_ref().map(Name::as_str)),
            ("mentions", self.mentions.as_deref()),
        ]
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
    }

    pub fn is_met_by(&self, found: u32) -> bool {
        self.is.is_none_or(|exact| found == exact)
            && self.at_least.is_none_or(|least| found >= least)
            && self.at_most.is_none_or(|most| found <= most)
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.count.word())?;
        for (key, value) in self.filters() {
            write!(f, " ({key} {value})")?;
        }
        for (words, bound) in [("is", self.is), ("at least", self.at_least), ("at most", self.at_most)] {
            if let Some(bound) = bound {
                write!(f, " {words} {bound}")?;
            }
        }
        match self.at {
            Some(at) => write!(f, " at {}", Span(at.0)),
            None => f.write_str(" at the end"),
        }
    }
}
