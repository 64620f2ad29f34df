//! Shares the places for reads among groups, so that those which hang wait only for each other.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use ebbtide_core::model::GroupId;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use crate::{Answer, lock};

const READS_AT_ONCE_PER_GROUP: usize = 3;
/// A read that ends within this time has held up no other, whatever its outcome.
const PROMPT: Duration = Duration::from_millis(500);

/// How a group's last reads went, which decides the lane of its next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    Prompt,
    /// It answered after this long.
    Slow(Duration),
    /// It took long and failed. One such read is often chance, so it does not queue behind the groups that always do.
    FailedOnce,
    Failing,
}

impl Standing {
    fn after(self, took: Duration, is_answered: bool) -> Self {
        match self {
            _ if took <= PROMPT => Self::Prompt,
            _ if is_answered => Self::Slow(took),
            Self::Prompt | Self::Slow(_) => Self::FailedOnce,
            Self::FailedOnce | Self::Failing => Self::Failing,
        }
    }
}

struct Record {
    places: Semaphore,
    standing: Mutex<Standing>,
}

/// The queues for one kind of read. Each is first come, first served, so every read gets its turn.
pub struct Lanes {
    prompt: Semaphore,
    slow: Semaphore,
    failed_once: Semaphore,
    failing: Semaphore,
    groups: Mutex<HashMap<GroupId, Arc<Record>>>,
}

impl Lanes {
    /// Groups that answer get `width` places, and those that fail get fewer.
    pub fn new(width: usize) -> Self {
        let [prompt, slow, failed_once, failing] = [width, width, width, width.div_ceil(2)].map(Semaphore::new);
        Self { prompt, slow, failed_once, failing, groups: Mutex::default() }
    }

    pub fn keep_only(&self, is_selected: impl Fn(&GroupId) -> bool) {
        lock(&self.groups).retain(|group, record| is_selected(group) || Arc::strong_count(record) > 1);
    }

    /// Makes a read when its turn comes. The read must have a deadline of its own.
    pub async fn read<T>(&self, group: &GroupId, read: impl Future<Output = Answer<T>>) -> Answer<T> {
        let new =
            || Arc::new(Record { places: Semaphore::new(READS_AT_ONCE_PER_GROUP), standing: Standing::Prompt.into() });
        let record = lock(&self.groups).entry(group.clone()).or_insert_with(new).clone();
        // The group's place comes first, so that its queue holds none of the shared ones.
        let _own_place = record.places.acquire().await;
        let standing = *lock(&record.standing);
        let (lane, turn) = match standing {
            Standing::Prompt => (&self.prompt, PROMPT),
            Standing::Slow(usual) => (&self.slow, usual.saturating_mul(2)),
            Standing::FailedOnce => (&self.failed_once, Duration::MAX),
            Standing::Failing => (&self.failing, Duration::MAX),
        };
        let place = lane.acquire().await;
        let (began, mut read) = (Instant::now(), pin!(read));
        let in_turn = timeout(turn, &mut read).await;
        // Nothing foretells that a group will begin to hang, so a read that overruns its turn goes on without a place.
        drop(place);
        let answer = match in_turn {
            Ok(answer) => answer,
            Err(_) => read.await,
        };
        *lock(&record.standing) = standing.after(began.elapsed(), answer.is_ok());
        answer
    }
}

#[cfg(test)]
mod tests {
    use std::future::pending;

    use ebbtide_core::protocol::CloudError;
    use futures::FutureExt;

    use super::*;

    #[tokio::test]
    async fn groups_that_have_failed_wait_only_for_each_other() {
        let (lanes, [dead, also_dead, unlucky, well]) = (Lanes::new(1), ["a", "b", "c", "d"].map(GroupId::from));
        let fail = async |group, times| {
            for _ in 0..times {
                let late = async {
                    tokio::time::sleep(PROMPT * 2).await;
                    Err::<(), _>(CloudError::Unknown("late".into()))
                };
                lanes.read(group, late).await.unwrap_err();
            }
        };
        tokio::join!(fail(&dead, 2), fail(&also_dead, 2), fail(&unlucky, 1));
        let mut hanging = pin!(lanes.read(&dead, pending::<Answer<()>>()));
        assert!(hanging.as_mut().now_or_never().is_none());

        let has_its_turn = |group| lanes.read(group, async { Ok(()) }).now_or_never().is_some();
        assert_eq!([&also_dead, &unlucky, &well].map(has_its_turn), [false, true, true]);
    }
}
