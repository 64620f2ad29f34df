//! A listing in several parts, of which one that hangs must not hold up the rest.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use ebbtide_core::protocol::CloudError;
use futures::stream::{FuturesUnordered, StreamExt};
use tokio::time::{Instant, timeout};

use crate::{Answer, lock};

/// The least time that a part is waited for after another has been answered.
const PATIENCE: Duration = Duration::from_secs(5);
/// For a part that was late the last time.
const BRIEF_PATIENCE: Duration = Duration::from_secs(1);
/// For a part whose pace is not known. One that is late gets this now and then, in case it is merely slow.
const LONG_PATIENCE: Duration = Duration::from_secs(20);
const LISTINGS_PER_CHANCE: u32 = 12;

/// How a part went the last time.
#[derive(Clone, Copy, Debug)]
enum Past {
    Took(Duration),
    /// It was given up so many times in a row.
    Late(u32),
}

/// The past of each part, by its place in the listing.
#[derive(Debug, Default)]
pub struct Stragglers(Mutex<BTreeMap<usize, Past>>);

impl Stragglers {
    /// Reads the parts side by side. Once one has been answered, those that stay far behind fail.
    pub async fn join<T>(&self, parts: impl Iterator<Item = impl Future<Output = Answer<T>>>) -> Vec<Answer<T>> {
        let mut running: FuturesUnordered<_> =
            parts.enumerate().map(|(place, part)| async move { (place, part.await) }).collect();
        let mut answers: Vec<Option<Answer<T>>> = std::iter::repeat_with(|| None).take(running.len()).collect();
        let (began, mut patience) = (Instant::now(), Duration::MAX);
        while let Ok(Some((place, answer))) = timeout(patience, running.next()).await {
            lock(&self.0).insert(place, Past::Took(began.elapsed()));
            answers[place] = Some(answer);
            if answers.iter().flatten().any(Result::is_ok) {
                let awaited = (0..answers.len()).filter(|place| answers[*place].is_none());
                patience = awaited.map(|place| self.patience_with(place)).max().unwrap_or_default();
            }
        }
        let conclude = |(place, answer): (usize, Option<_>)| answer.unwrap_or_else(|| Err(self.give_up(place)));
        answers.into_iter().enumerate().map(conclude).collect()
    }

    fn patience_with(&self, place: usize) -> Duration {
        match lock(&self.0).get(&place) {
            Some(Past::Took(usual)) => usual.saturating_mul(2).clamp(PATIENCE, LONG_PATIENCE),
            Some(Past::Late(times)) if times % LISTINGS_PER_CHANCE != 0 => BRIEF_PATIENCE,
            _ => LONG_PATIENCE,
        }
    }

    fn give_up(&self, place: usize) -> CloudError {
        let mut pasts = lock(&self.0);
        let before = if let Some(Past::Late(times)) = pasts.get(&place) { *times } else { 0 };
        pasts.insert(place, Past::Late(before.wrapping_add(1)));
        CloudError::Unknown("no answer came, long after the others".into())
    }
}
