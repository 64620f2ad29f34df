//! The client-side rate limit: one token bucket, drawn on by three lanes.

use std::sync::Mutex;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::lock;

/// `--kube-client-qps` and `--kube-client-burst`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rate {
    /// Calls a second, sustained. Zero or less lifts the limit.
    pub per_second: f64,
    /// Calls that may be made at once after a quiet time.
    pub burst: u32,
}

/// How long a call can afford to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Not counted: watches, their lists and the Lease, which each make one call at a time.
    Free,
    /// Never waits, and borrows what the other lanes then wait for: the ledger and a removal's record.
    Urgent,
    /// Evictions and the like.
    Normal,
    /// Leaves half the burst to the other lanes: events and soft taints.
    Background,
}

struct Bucket {
    rate: Rate,
    tokens: f64,
    at: Instant,
}

impl Bucket {
    /// Takes a token, or says when to try again.
    fn take(&mut self, lane: Lane, now: Instant) -> Option<Duration> {
        if self.rate.per_second <= 0.0 {
            return None;
        }
        let burst = f64::from(self.rate.burst.max(1));
        self.tokens = burst.min(self.tokens + (now - self.at).as_secs_f64() * self.rate.per_second);
        self.at = now;
        let needed = match lane {
            Lane::Free => return None,
            Lane::Urgent => f64::NEG_INFINITY,
            Lane::Normal => 1.0,
            Lane::Background => (burst + 1.0) / 2.0,
        };
        if self.tokens < needed {
            return Some(Duration::from_secs_f64(((needed - self.tokens) / self.rate.per_second).clamp(0.001, 60.0)));
        }
        self.tokens = (self.tokens - 1.0).max(-burst);
        None
    }
}

pub(crate) struct Limiter {
    bucket: Mutex<Bucket>,
    normal_queue: tokio::sync::Mutex<()>,
    background_queue: tokio::sync::Mutex<()>,
}

impl Limiter {
    pub fn new(rate: Rate) -> Self {
        let bucket = Mutex::new(Bucket { rate, tokens: f64::from(rate.burst.max(1)), at: Instant::now() });
        Self { bucket, normal_queue: Default::default(), background_queue: Default::default() }
    }

    pub async fn admit(&self, lane: Lane) {
        let _head_of_queue = match lane {
            Lane::Free | Lane::Urgent => None,
            Lane::Normal => Some(self.normal_queue.lock().await),
            Lane::Background => Some(self.background_queue.lock().await),
        };
        loop {
            let Some(wait) = lock(&self.bucket).take(lane, Instant::now()) else { return };
            sleep(wait).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn full_bucket() -> Bucket {
        Bucket { rate: Rate { per_second: 5.0, burst: 10 }, tokens: 10.0, at: Instant::now() }
    }

    fn admitted(bucket: &mut Bucket, lane: Lane, now: Instant) -> usize {
        (0..100).take_while(|_| bucket.take(lane, now).is_none()).count()
    }

    #[test]
    fn events_leave_room_for_evictions_and_nothing_holds_up_the_ledger() {
        let mut bucket = full_bucket();
        let now = bucket.at;
        let counts = [Lane::Background, Lane::Normal, Lane::Urgent].map(|lane| admitted(&mut bucket, lane, now));
        assert_eq!(counts, [5, 5, 100]);
    }

    #[test]
    fn what_urgent_calls_borrow_is_paid_back_within_one_burst() {
        let mut bucket = full_bucket();
        let start = bucket.at;
        admitted(&mut bucket, Lane::Urgent, start);
        assert_eq!(admitted(&mut bucket, Lane::Normal, start + Duration::from_secs(2)), 0);
        assert_eq!(admitted(&mut bucket, Lane::Normal, start + Duration::from_secs(3)), 5);
    }
}
