//! Backs off from an API that throttles.

use std::sync::Mutex;
use std::time::Duration;

use ebbtide_core::protocol::CloudError;
use tokio::time::{Instant, sleep_until};

use crate::{Answer, lock};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
const ATTEMPTS: u32 = 3;

/// The pause that all reads of one API observe after it has turned one away. The engine paces writes itself.
#[derive(Debug, Default)]
pub struct Pace(Mutex<Option<Pause>>);

#[derive(Clone, Copy, Debug)]
struct Pause {
    length: Duration,
    ends: Instant,
}

impl Pace {
    /// Makes a read, and repeats it a few times while it answers [`CloudError::Busy`]. Never give it a write.
    pub async fn read<T, F: Future<Output = Answer<T>>>(&self, mut attempt: impl FnMut() -> F) -> Answer<T> {
        let mut attempts_left = ATTEMPTS;
        loop {
            let observed = *lock(&self.0);
            if let Some(pause) = observed {
                sleep_until(pause.ends).await;
            }
            let answer = attempt().await;
            let is_busy = matches!(answer, Err(CloudError::Busy(_)));
            // Reads that were turned away together double the pause once, since each starts from the same one.
            let length = observed.map_or(FIRST_PAUSE, |pause| (pause.length * 2).min(LONGEST_PAUSE));
            *lock(&self.0) = is_busy.then(|| Pause { length, ends: Instant::now() + length });
            attempts_left -= 1;
            if !is_busy || attempts_left == 0 {
                return answer;
            }
        }
    }
}
