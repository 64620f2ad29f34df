//! Launches and replacements as the ledger holds them.

use serde::{Deserialize, Serialize};

use crate::model::{
    Launch, LaunchId, LaunchState, Launches, MAX_LAUNCHES, MachineId, Purpose, Replaced, Replacement, ReplacementId,
    ReplacementStage, Timestamp, Watched,
};

/// Launches that differ only in their serials, which follow one another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Batch {
    pub first: LaunchId,
    pub count: u32,
    pub purpose: Purpose,
    pub state: State,
    pub after: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum State {
    Wanted,
    Sent,
    Open { since: Watched },
    Overdue,
    Bound { machine: MachineId, since: Watched },
    Failed { machine: MachineId, since: Watched },
    Joined { machine: MachineId },
}

impl From<LaunchState> for State {
    fn from(state: LaunchState) -> Self {
        match state {
            LaunchState::Wanted | LaunchState::Rejected(_) => Self::Wanted,
            LaunchState::Sent => Self::Sent,
            LaunchState::Open { since } => Self::Open { since },
            LaunchState::Overdue => Self::Overdue,
            LaunchState::Bound { machine, since } => Self::Bound { machine, since },
            LaunchState::Failed { machine, since } => Self::Failed { machine, since },
            LaunchState::Joined { machine } => Self::Joined { machine },
        }
    }
}

impl From<State> for LaunchState {
    fn from(state: State) -> Self {
        match state {
            State::Wanted => Self::Wanted,
            State::Sent => Self::Sent,
            State::Open { since } => Self::Open { since },
            State::Overdue => Self::Overdue,
            State::Bound { machine, since } => Self::Bound { machine, since },
            State::Failed { machine, since } => Self::Failed { machine, since },
            State::Joined { machine } => Self::Joined { machine },
        }
    }
}

/// Leaves out what has not been sent and a successor's first plan decides again.
pub(super) fn batches(launches: &Launches) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    for Launch { id, purpose, state, after } in launches.iter().cloned() {
        if state == LaunchState::Wanted && !purpose.is_held() {
            continue;
        }
        let next = Batch { first: id, count: 1, purpose, state: state.into(), after };
        match batches.last_mut() {
            Some(last) if last.is_followed_by(&next) => last.count += 1,
            _ => batches.push(next),
        }
    }
    batches
}

pub(super) fn launches(batches: &[Batch]) -> Launches {
    let all = batches.iter().flat_map(|batch| {
        (0..batch.count).map(move |at| Launch {
            id: LaunchId { by: batch.first.by.clone(), serial: batch.first.serial.wrapping_add(at.into()) },
            purpose: batch.purpose.clone(),
            state: batch.state.clone().into(),
            after: batch.after,
        })
    });
    // A group may have that many empty places, and as many members with no Node.
    Launches(all.take(2 * MAX_LAUNCHES as usize).collect())
}

impl Batch {
    fn is_followed_by(&self, next: &Self) -> bool {
        (&self.first.by, self.first.serial.wrapping_add(self.count.into())) == (&next.first.by, next.first.serial)
            && (&self.purpose, &self.state, self.after) == (&next.purpose, &next.state, next.after)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StoredReplacement {
    pub id: ReplacementId,
    pub of: Replaced,
    pub stage: ReplacementStage,
    pub since: Timestamp,
}

impl From<&Replacement> for StoredReplacement {
    fn from(Replacement { id, of, stage, since, .. }: &Replacement) -> Self {
        Self { id: id.clone(), of: of.clone(), stage: *stage, since: *since }
    }
}
