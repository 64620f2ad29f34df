//! Waiting on conditions.

use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use tokio::time::{Instant, sleep, timeout};

/// How long a wait lasts before it fails. Only a failing test spends it, so it allows for a very busy machine.
pub const PATIENCE: Duration = Duration::from_secs(120);
pub(crate) const POLL: Duration = Duration::from_millis(50);

/// Waits for a condition. `what` completes the sentence "waited until ...".
pub async fn until(what: &str, mut condition: impl AsyncFnMut() -> bool) -> Result<()> {
    try_until(what, async || Ok(condition().await)).await
}

/// Like [`until`], but an error ends the wait at once.
pub async fn try_until(what: &str, mut condition: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let poll = async {
        while !condition().await.map_err(|error| error.context(format!("while waiting until {what}")))? {
            sleep(POLL).await;
        }
        Ok(())
    };
    timeout(PATIENCE, poll).await.map_err(|_| anyhow!("waited {PATIENCE:?} in vain until {what}"))?
}

/// Fails if a condition stops holding within the period. `what` states the condition.
pub async fn throughout(period: Duration, what: &str, mut condition: impl AsyncFnMut() -> bool) -> Result<()> {
    let end = Instant::now() + period;
    loop {
        ensure!(condition().await, "it stopped being true that {what}");
        if Instant::now() >= end {
            return Ok(());
        }
        sleep(POLL).await;
    }
}
