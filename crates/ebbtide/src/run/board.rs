//! What the engine's thread leaves for the HTTP server to read, so that a probe never waits for a plan.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use ebbtide_cluster::{Api, Leadership};
use ebbtide_core::model::{Span, Timestamp};
use ebbtide_core::notice::Notice;
use ebbtide_core::status::Status;

use super::clock::Clock;
use crate::flags::{HealthLimits, Options};

const LOOK_INTERVAL: Duration = Duration::from_millis(500);

pub struct Board {
    pub options: Arc<Options>,
    pub clock: Clock,
    api: Api,
    term: Mutex<Option<Term>>,
}

/// This process's time as the leader.
#[derive(Clone)]
pub struct Term {
    leadership: Leadership,
    began: Timestamp,
    pub status: Arc<Status>,
    provider_fault: Option<String>,
}

/// The answer to `/health-check`.
pub struct Health {
    /// Why a restart is called for.
    pub failure: Option<String>,
    /// What cannot be reached, which by itself is no reason for a restart.
    pub outages: Vec<String>,
    /// How long a recent plan took, if that was too long.
    pub slow_plan: Option<Duration>,
}

impl Board {
    pub fn new(options: Arc<Options>, api: Api) -> Self {
        Self { options, clock: Clock::start(), api, term: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Option<Term>> {
        self.term.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin_leading(&self, leadership: Leadership) {
        *self.lock() = Some(Term { leadership, began: self.clock.now(), status: Arc::default(), provider_fault: None });
    }

    /// Called at every turn, so it copies the status only when one of the fields that announce a change has moved.
    pub fn post(&self, status: &Status, notices: &[Notice]) {
        let Some(term) = &mut *self.lock() else { return };
        let signs =
            |status: &Status| (status.ticked_at, status.scanned_at, status.cluster_synced, status.provider_reachable);
        if signs(status) != signs(&term.status) || status.removals != term.status.removals || status.pass_is_over {
            term.status = Arc::new(status.clone());
        }
        for notice in notices {
            if let Notice::ProviderFailing { group: None, error } = notice {
                term.provider_fault = Some(error.clone());
            }
        }
    }

    /// `None` on a standby.
    pub fn term(&self) -> Option<Term> {
        self.lock().clone().filter(|term| term.leadership.is_held())
    }

    /// The status as last posted, even if the lead has been given up since.
    pub fn last_status(&self) -> Option<Arc<Status>> {
        self.lock().as_ref().map(|term| term.status.clone())
    }

    /// Returns, with what cannot be reached, once the cluster and the cloud have not both been in view for too long.
    pub async fn blindness(&self) -> String {
        let (patience, mut seen_at) = (self.options.health_limits.failing, Instant::now());
        loop {
            tokio::time::sleep(LOOK_INTERVAL).await;
            let outages = self.health().outages;
            if outages.is_empty() {
                seen_at = Instant::now();
            } else if seen_at.elapsed() >= patience {
                return format!("giving up after {}: {}", Span(patience), outages.join("; "));
            }
        }
    }

    pub fn cluster_outage(&self) -> Option<String> {
        let is_behind = self.term().is_some_and(|term| !term.status.cluster_synced);
        let outage = self.api.outage().map(|error| format!("the API server cannot be reached: {error}"));
        outage.or_else(|| is_behind.then(|| "the watches on the API server are not synced".into()))
    }

    pub fn health(&self) -> Health {
        let term = self.term();
        let provider_outage =
            term.as_ref().filter(|term| !term.status.provider_reachable).map(|term| match &term.provider_fault {
                Some(error) => format!("the provider cannot be reached: {error}"),
                None => "the provider has not answered yet".into(),
            });
        Health {
            slow_plan: term.as_ref().and_then(|term| term.status.slow_plan).map(|(_, took)| took),
            failure: term
                .and_then(|term| overdue(&term.status, term.began, self.options.health_limits, self.clock.now())),
            outages: self.cluster_outage().into_iter().chain(provider_outage).collect(),
        }
    }
}

/// Upstream's rule: until the first success, the longest of the three limits stands in for both.
fn overdue(status: &Status, began: Timestamp, limits: HealthLimits, now: Timestamp) -> Option<String> {
    let startup = limits.startup.max(limits.inactivity).max(limits.failing);
    let (since, limit, what) = match status.scanned_at {
        None => (began, startup, "no scan has succeeded yet, after"),
        Some(scanned) => match status.ticked_at.unwrap_or(scanned).max(scanned) {
            ticked if now.since(ticked) > limits.inactivity => {
                (ticked, limits.inactivity, "the engine has not run for")
            }
            _ => (scanned, limits.failing, "no scan has succeeded for"),
        },
    };
    (now.since(since) > limit).then(|| format!("{what} more than {}", Span(limit)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(ticked: i64, scanned: Option<i64>, now: i64) -> Option<String> {
        let [inactivity, failing, startup] = [10, 15, 20].map(Duration::from_secs);
        let at = Timestamp::from_unix_seconds;
        let status = Status { ticked_at: Some(at(ticked)), scanned_at: scanned.map(at), ..Status::default() };
        overdue(&status, at(0), HealthLimits { inactivity, failing, startup }, at(now))
    }

    #[test]
    fn each_limit_fails_the_check_only_once_it_has_passed() {
        assert_eq!([verdict(0, None, 20), verdict(5, Some(5), 15), verdict(20, Some(5), 20)], [None, None, None]);
        assert_eq!(verdict(21, None, 21).unwrap(), "no scan has succeeded yet, after more than 20s");
        assert_eq!(verdict(5, Some(5), 16).unwrap(), "the engine has not run for more than 10s");
        assert_eq!(verdict(21, Some(5), 21).unwrap(), "no scan has succeeded for more than 15s");
    }
}
