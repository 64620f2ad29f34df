//! The pauses between tries of a call that fails.

use std::time::Duration;

use tokio::time::sleep;

/// A pause that doubles each time, up to a limit.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    first: Duration,
    next: Duration,
    longest: Duration,
}

impl Backoff {
    /// One that begins at `first`.
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, next: first, longest }
    }

    /// Sleeps for the next pause.
    pub async fn wait(&mut self) {
        sleep(self.next).await;
        self.next = self.longest.min(self.next * 2);
    }

    /// Begins again with the first.
    pub fn reset(&mut self) {
        self.next = self.first;
    }
}
