//! Leader election on a Lease, by client-go's rules, so that upstream and Ebbtide can contend for the same one.

use std::time::Duration;

use ebbtide_core::model::ObjectKey;
use http::{Method, StatusCode};
use k8s_openapi::jiff;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::api::{Api, Failure, escape, section};
use crate::connect::ConnectError;
use crate::leadership::Leadership;
use crate::limit::Lane;

const SHORTEST_ATTEMPT: Duration = Duration::from_secs(1);

/// The `--leader-elect-*` durations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LeaseTiming {
    /// How long others wait after the last change that they saw.
    pub duration: Duration,
    /// How long the leader acts on one renewal. It is shorter than `duration`.
    pub renew_deadline: Duration,
    /// The pause between attempts.
    pub retry_period: Duration,
}

/// A Lease's spec. Its times are only ever compared for equality, since the holder's clock may be far from ours.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    holder_identity: String,
    lease_duration_seconds: u32,
    acquire_time: Option<String>,
    renew_time: Option<String>,
    lease_transitions: u32,
}

/// The rules of the election, apart from any I/O.
struct Candidate {
    identity: String,
    duration: Duration,
    /// The record, and when we first saw it so.
    seen: Option<(Record, Instant)>,
}

impl Candidate {
    /// The record to write in place of `found`, unless another holder's time is still running.
    fn claim(&mut self, found: Option<&Record>, now: Instant, wall_time: &str) -> Option<Record> {
        let fresh = Record {
            holder_identity: self.identity.clone(),
            lease_duration_seconds: self.duration.as_millis().div_ceil(1000).try_into().unwrap_or(u32::MAX),
            acquire_time: Some(wall_time.into()),
            renew_time: Some(wall_time.into()),
            lease_transitions: 0,
        };
        // Deleting the Lease does not stop its holder, whose time runs on from what we last saw.
        if let Some(found) = found
            && self.seen.as_ref().is_none_or(|(seen, _)| seen != found)
        {
            self.seen = Some((found.clone(), now));
        }
        let Some((seen, since)) = &self.seen else { return Some(fresh) };
        if seen.holder_identity == self.identity {
            return Some(Record {
                acquire_time: seen.acquire_time.clone(),
                lease_transitions: seen.lease_transitions,
                ..fresh
            });
        }
        let has_expired = now - *since >= Duration::from_secs(seen.lease_duration_seconds.into());
        (has_expired || seen.holder_identity.is_empty())
            .then(|| Record { lease_transitions: seen.lease_transitions.saturating_add(1), ..fresh })
    }
}

enum Attempt {
    Won,
    HeldBy(String),
}

/// One contender for a Lease.
pub struct Elector {
    api: Api,
    lease: ObjectKey,
    timing: LeaseTiming,
    candidate: Candidate,
}

impl Elector {
    /// `identity` must differ from every other contender's.
    pub fn new(api: &Api, lease: ObjectKey, identity: String, timing: LeaseTiming) -> Result<Self, ConnectError> {
        let candidate = Candidate { identity, duration: timing.duration, seen: None };
        Ok(Self { api: api.with_own_connections()?, lease, timing, candidate })
    }

    /// Waits until this process holds the Lease, however long that takes.
    pub async fn acquire(&mut self) -> Leadership {
        let mut reported = String::new();
        loop {
            let began = Instant::now();
            match self.attempt().await {
                Ok(Attempt::Won) => return Leadership::until(began + self.timing.renew_deadline),
                Ok(Attempt::HeldBy(holder)) if holder != reported => {
                    tracing::info!(lease = %self.lease, holder, "standing by while another instance leads");
                    reported = holder;
                }
                Err(failure) if !failure.is(StatusCode::CONFLICT) && failure.to_string() != reported => {
                    tracing::warn!(lease = %self.lease, %failure, "cannot get, create or update the Lease; trying again");
                    reported = failure.to_string();
                }
                Ok(_) | Err(_) => {}
            }
            sleep(self.timing.retry_period).await;
        }
    }

    /// Renews the Lease, and returns when the leadership has ended.
    pub async fn keep(&mut self, leadership: &Leadership) {
        loop {
            sleep_until(leadership.end().min(Instant::now() + self.timing.retry_period)).await;
            if !leadership.is_held() {
                return;
            }
            // The term counts from before the call, since others may have seen the write at any time after.
            let began = Instant::now();
            match timeout(leadership.end() - began, self.attempt()).await {
                Ok(Ok(Attempt::Won)) => leadership.extend(began + self.timing.renew_deadline),
                Ok(Ok(Attempt::HeldBy(_))) | Err(_) => return leadership.resign(),
                Ok(Err(failure)) => {
                    tracing::warn!(lease = %self.lease, %failure, "cannot renew the Lease; trying again")
                }
            }
        }
    }

    /// Lets a standby take over at once. The caller must have stopped writing.
    pub async fn release(&self) {
        let vacated = match self.bounded(self.vacate()).await {
            // A renewal that the stop cut off has landed in between.
            Err(failure) if failure.is(StatusCode::CONFLICT) => self.bounded(self.vacate()).await,
            other => other,
        };
        if let Err(failure) = vacated {
            tracing::warn!(lease = %self.lease, %failure, "cannot release the Lease; it will expire");
        }
    }

    async fn vacate(&self) -> Result<(), Failure> {
        match self.read().await? {
            Some((object, record)) if record.holder_identity == self.candidate.identity => {
                self.write(Some(object), Record { holder_identity: String::new(), lease_duration_seconds: 1, ..record })
                    .await
            }
            _ => Ok(()),
        }
    }

    async fn attempt(&mut self) -> Result<Attempt, Failure> {
        // A pause that the server has asked for is no silence.
        self.api.throttles.wait(&self.path()).await;
        let (object, found) = self.bounded(self.read()).await?.unzip();
        match self.candidate.claim(found.as_ref(), Instant::now(), &format!("{:.6}", jiff::Timestamp::now())) {
            Some(record) => self.bounded(self.write(object, record)).await.map(|()| Attempt::Won),
            None => Ok(Attempt::HeldBy(found.unwrap_or_default().holder_identity)),
        }
    }

    /// One call that hangs must leave time for another before the deadline.
    async fn bounded<T>(&self, call: impl Future<Output = Result<T, Failure>>) -> Result<T, Failure> {
        let patience = SHORTEST_ATTEMPT.max(self.timing.renew_deadline / 2);
        timeout(patience, call).await.unwrap_or_else(|_| Err(self.api.note_silence(patience)))
    }

    fn collection_path(&self) -> String {
        format!("/apis/coordination.k8s.io/v1/namespaces/{}/leases", escape(&self.lease.namespace))
    }

    fn path(&self) -> String {
        format!("{}/{}", self.collection_path(), escape(&self.lease.name))
    }

    async fn read(&self) -> Result<Option<(Value, Record)>, Failure> {
        let Some(json) = self.api.find(Lane::Free, &self.path()).await? else { return Ok(None) };
        let object: Value = serde_json::from_slice(&json)?;
        let record = Option::<Record>::deserialize(&object["spec"])?.unwrap_or_default();
        Ok(Some((object, record)))
    }

    /// `found` carries its `resourceVersion`, so the write fails if anyone else has written since.
    async fn write(&self, found: Option<Value>, record: Record) -> Result<(), Failure> {
        let (method, path) =
            if found.is_some() { (Method::PUT, self.path()) } else { (Method::POST, self.collection_path()) };
        let mut object = found.unwrap_or_else(
            || json!({"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": self.lease}),
        );
        let spec = object.as_object_mut().and_then(|object| section(object, "spec"));
        let (Some(spec), Value::Object(fields)) = (spec, json!(record)) else {
            return Err(Failure::Other("the Lease is malformed".into()));
        };
        spec.extend(fields);
        let stored: Value = serde_json::from_slice(&self.api.write(Lane::Free, method, &path, &object).await?)?;
        let stored = Option::<Record>::deserialize(&stored["spec"])?.unwrap_or_default();
        // Others go by these three.
        let shows = stored.holder_identity == record.holder_identity
            && stored.renew_time == record.renew_time
            && stored.lease_duration_seconds >= record.lease_duration_seconds;
        if shows { Ok(()) } else { Err(Failure::undone("the Lease")) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NOW: &str = "2026-01-01T00:00:00.000000Z";

    fn candidate() -> Candidate {
        Candidate { identity: "me".into(), duration: Duration::from_secs(15), seen: None }
    }

    fn held_by(holder: &str, renewed: &str) -> Record {
        Record {
            holder_identity: holder.into(),
            lease_duration_seconds: 30,
            acquire_time: Some("then".into()),
            renew_time: Some(renewed.into()),
            lease_transitions: 4,
        }
    }

    fn after(start: Instant, seconds: u64) -> Instant {
        start + Duration::from_secs(seconds)
    }

    #[test]
    fn a_holder_expires_by_its_own_duration_from_the_last_change_that_we_saw() {
        let (mut me, start) = (candidate(), Instant::now());
        let (first, second) = (held_by("other", "2001-01-01T00:00:00Z"), held_by("other", "2001-01-01T00:00:01Z"));
        assert_eq!(me.claim(Some(&first), start, NOW), None);
        assert_eq!(me.claim(Some(&second), after(start, 29), NOW), None);
        assert_eq!(me.claim(Some(&second), after(start, 58), NOW), None);
        let won = me.claim(Some(&second), after(start, 59), NOW).unwrap();
        assert_eq!((won.holder_identity.as_str(), won.lease_transitions, won.lease_duration_seconds), ("me", 5, 15));
    }

    #[test]
    fn a_missing_or_released_lease_is_taken_at_once() {
        assert!(candidate().claim(None, Instant::now(), NOW).is_some());
        assert!(candidate().claim(Some(&held_by("", NOW)), Instant::now(), NOW).is_some());
    }

    #[test]
    fn deleting_the_lease_does_not_cut_its_holders_time_short() {
        let (mut me, start) = (candidate(), Instant::now());
        me.claim(Some(&held_by("other", NOW)), start, NOW);
        assert_eq!(me.claim(None, after(start, 29), NOW), None);
        assert!(me.claim(None, after(start, 30), NOW).is_some());
    }

    #[test]
    fn a_renewal_is_not_a_transition() {
        let renewed = candidate().claim(Some(&held_by("me", "then")), Instant::now(), NOW);
        assert_eq!(renewed, Some(Record { lease_duration_seconds: 15, ..held_by("me", NOW) }));
    }

    #[test]
    fn a_term_that_ran_out_or_was_resigned_cannot_be_extended() {
        let later = after(Instant::now(), 3600);
        let (lapsed, resigned) = (Leadership::until(Instant::now()), Leadership::until(later));
        assert!(resigned.is_held());
        resigned.resign();
        for leadership in [lapsed, resigned] {
            leadership.extend(later);
            assert!(!leadership.is_held());
        }
    }
}
