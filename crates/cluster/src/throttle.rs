//! Honours `Retry-After`. It holds for the path that was refused, since one broken kind is throttled for good.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use http::{HeaderMap, header};
use tokio::time::{Instant, sleep_until};

use crate::lock;

/// One wrong header must not stop a path for longer.
const LONGEST_HOLD: Duration = Duration::from_secs(300);

#[derive(Default)]
pub(crate) struct Throttles(Mutex<HashMap<String, Instant>>);

impl Throttles {
    pub fn note(&self, url: &str, headers: &HeaderMap) {
        let seconds = headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let Some(hold) = seconds.map(Duration::from_secs) else { return };
        let (mut held, now) = (lock(&self.0), Instant::now());
        held.retain(|_, until| *until > now);
        held.insert(path(url).into(), now + hold.min(LONGEST_HOLD));
    }

    pub async fn wait(&self, url: &str) {
        let until = lock(&self.0).get(path(url)).copied();
        if let Some(until) = until {
            sleep_until(until).await;
        }
    }
}

fn path(url: &str) -> &str {
    url.split_once('?').map_or(url, |(path, _)| path)
}
