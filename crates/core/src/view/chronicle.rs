//! The recent past, which no decision needs and so the engine does not keep. It is bounded, and lost with the process.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Amount;
use crate::model::{Moment, NodeName, Timestamp};
use crate::notice::{Notice, Subject};

/// At about 300 bytes each.
const MAX_NOTICES: usize = 2000;
const MAX_SAMPLES: usize = 720;
const FIRST_STEP: Duration = Duration::from_secs(10);
/// With this step the samples span more than a day, and the oldest make way.
const LONGEST_STEP: Duration = Duration::from_secs(160);

/// The nodes against what pods ask for, at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Load {
    /// The moment.
    pub at: Moment,
    /// How many Nodes there are.
    pub nodes: u32,
    /// What pods may use of them.
    pub allocatable: Amount,
    /// What the pods on them ask for.
    pub requested: Amount,
    /// How many pods have no node.
    pub waiting_pods: u32,
    /// What those ask for.
    pub waiting: Amount,
}

/// A notice in words.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Happening {
    /// When.
    pub at: Moment,
    /// The notice's id, as in the log.
    pub notice: String,
    /// Whether a person should look at it.
    pub warning: bool,
    /// What happened.
    pub text: String,
}

/// What a driver remembers for people who ask.
#[derive(Clone, Debug, Default)]
pub struct Chronicle {
    notices: VecDeque<(Timestamp, Notice)>,
    samples: VecDeque<Load>,
    /// The time between samples doubles whenever there are too many.
    doublings: u32,
}

impl Chronicle {
    /// Takes in the notices of one step.
    pub fn hear(&mut self, notices: &[Notice], now: Timestamp) {
        for notice in notices.iter().filter(|notice| is_an_event(notice)) {
            // An alarm that is repeated would push out what led to it.
            if matches!(notice, Notice::RemovalStuck { .. }) && self.notices.iter().any(|(_, held)| held == notice) {
                continue;
            }
            if self.notices.len() == MAX_NOTICES {
                self.notices.pop_front();
            }
            self.notices.push_back((now, notice.clone()));
        }
    }

    /// Measures the load if that is due.
    pub fn sample(&mut self, now: Timestamp, measure: impl FnOnce() -> Load) {
        let step = FIRST_STEP * 2u32.pow(self.doublings);
        if self.samples.back().is_some_and(|last| now < last.at.0 + step) {
            return;
        }
        if self.samples.len() == MAX_SAMPLES && step < LONGEST_STEP {
            self.samples = self.samples.iter().copied().step_by(2).collect();
            self.doublings += 1;
        } else if self.samples.len() == MAX_SAMPLES {
            self.samples.pop_front();
        }
        self.samples.push_back(measure());
    }

    /// Every sample, oldest first.
    pub fn timeline(&self) -> Vec<Load> {
        self.samples.iter().copied().collect()
    }

    /// The last so many, without the steps of each removal.
    pub(crate) fn latest(&self, count: usize) -> Vec<Happening> {
        let is_a_step = |notice: &Notice| matches!(notice, Notice::Evicted { .. } | Notice::RemovalAdvanced { .. });
        let all: Vec<_> = self.notices.iter().filter(|(_, notice)| !is_a_step(notice)).collect();
        all[all.len().saturating_sub(count)..].iter().copied().map(happening).collect()
    }

    /// What has happened to the Nodes of this name.
    pub(crate) fn about(&self, name: &NodeName) -> Vec<Happening> {
        let is_about = |notice: &Notice| match (notice, notice.subject()) {
            (Notice::Evicted { node, .. }, _) | (_, Subject::Node(node)) => node.name == *name,
            (Notice::DeleteAccepted(leaver), _) => leaver.node.as_ref().is_some_and(|node| node.name == *name),
            _ => false,
        };
        self.notices.iter().filter(|(_, notice)| is_about(notice)).map(happening).collect()
    }
}

/// A burst has thousands of notices about pods, and what merely lasts is shown as it is now.
fn is_an_event(notice: &Notice) -> bool {
    match notice {
        Notice::Evicted { .. } | Notice::EvictionFailed { .. } => true,
        Notice::ReapWaits { .. } | Notice::RemovalsWait { .. } => false,
        _ => !matches!(notice.subject(), Subject::Pod(_)),
    }
}

fn happening((at, notice): &(Timestamp, Notice)) -> Happening {
    Happening { at: Moment(*at), notice: notice.name().into(), warning: notice.is_warning(), text: notice.to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_week_of_samples_and_notices_stays_bounded_and_covers_the_last_day() {
        let (mut chronicle, week) = (Chronicle::default(), 7 * 86_400);
        for now in (0..=week).step_by(10).map(Timestamp::from_unix_seconds) {
            chronicle.sample(now, || Load { at: Moment(now), ..Load::default() });
            chronicle.hear(&[Notice::RemovalsResumed("a".into())], now);
        }
        let timeline = chronicle.timeline();
        assert_eq!((timeline.len(), chronicle.notices.len()), (MAX_SAMPLES, MAX_NOTICES));
        assert!(
            timeline[0].at.0.unix_seconds() < week - 86_400
                && timeline[MAX_SAMPLES - 1].at.0.unix_seconds() > week - 161
        );
        assert_eq!(chronicle.latest(3).last().map(|it| it.at.0.unix_seconds()), Some(week));
    }
}
