//! The client-side rate limit. Every lane has a bound, and none can use up another's tokens but the background's.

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

/// The free and the urgent lane may each make this many times as many calls as the flags say.
const HEADROOM: u32 = 10;
/// A delete must be written down and sent within seconds, however low the flags are set.
const LEAST_WITH_HEADROOM: Rate = Rate { per_second: 50.0, burst: 100 };

impl Rate {
    fn with_headroom(self) -> Self {
        let per_second = (self.per_second * f64::from(HEADROOM)).max(LEAST_WITH_HEADROOM.per_second);
        let burst = self.burst.saturating_mul(HEADROOM).max(LEAST_WITH_HEADROOM.burst);
        if self.per_second > 0.0 { Self { per_second, burst } } else { self }
    }
}

/// How long a call can afford to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Free of every removal's calls: watches and their lists, the Lease, the ledger and the control ConfigMap. Each
    /// makes one call at a time.
    Free,
    /// A removal's record, and the fresh lists that it checks.
    Urgent,
    /// Evictions and the like.
    Normal,
    /// Leaves half the burst to the normal lane: events and soft taints.
    Background,
}

struct Bucket {
    rate: Rate,
    tokens: f64,
    at: Instant,
}

impl Bucket {
    fn full(rate: Rate) -> Self {
        Self { rate, tokens: f64::from(rate.burst.max(1)), at: Instant::now() }
    }

    /// Takes a token, or says when to try again.
    fn take(&mut self, lane: Lane, now: Instant) -> Option<Duration> {
        if self.rate.per_second <= 0.0 {
            return None;
        }
        let burst = f64::from(self.rate.burst.max(1));
        self.tokens = burst.min(self.tokens + (now - self.at).as_secs_f64() * self.rate.per_second);
        self.at = now;
        let needed = if lane == Lane::Background { (burst + 1.0) / 2.0 } else { 1.0 };
        if self.tokens < needed {
            return Some(Duration::from_secs_f64(((needed - self.tokens) / self.rate.per_second).clamp(0.001, 60.0)));
        }
        self.tokens -= 1.0;
        None
    }
}

pub(crate) struct Limiter {
    free: Mutex<Bucket>,
    urgent: Mutex<Bucket>,
    shared: Mutex<Bucket>,
    /// One for each lane, which serves its calls in order.
    queues: [tokio::sync::Mutex<()>; 4],
}

impl Limiter {
    pub fn new(rate: Rate) -> Self {
        let [free, urgent, shared] =
            [rate.with_headroom(), rate.with_headroom(), rate].map(|rate| Mutex::new(Bucket::full(rate)));
        Self { free, urgent, shared, queues: Default::default() }
    }

    fn take(&self, lane: Lane, now: Instant) -> Option<Duration> {
        let bucket = match lane {
            Lane::Free => &self.free,
            Lane::Urgent => &self.urgent,
            Lane::Normal | Lane::Background => &self.shared,
        };
        lock(bucket).take(lane, now)
    }

    pub async fn admit(&self, lane: Lane) {
        let _head_of_queue = self.queues[lane as usize].lock().await;
        while let Some(wait) = self.take(lane, Instant::now()) {
            sleep(wait).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_lane_is_bounded_and_a_busy_one_leaves_the_others_their_share() {
        let (limiter, start) = (Limiter::new(Rate { per_second: 5.0, burst: 10 }), Instant::now());
        let admitted = |now| {
            let lanes = [Lane::Urgent, Lane::Free, Lane::Background, Lane::Normal];
            lanes.map(|lane| (0..1000).take_while(|_| limiter.take(lane, now).is_none()).count())
        };
        assert_eq!(admitted(start), [100, 100, 5, 5]);
        assert_eq!(admitted(start + Duration::from_secs(1)), [50, 50, 0, 5]);
    }
}
