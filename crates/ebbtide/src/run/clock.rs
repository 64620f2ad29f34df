//! The engine's time.

use std::time::{Instant, SystemTime};

use ebbtide_core::model::Timestamp;

/// The wall clock at the start, plus the time that has passed since. Setting the system's clock moves no timer.
#[derive(Clone, Copy)]
pub struct Clock {
    wall_at_start: Timestamp,
    started: Instant,
}

impl Clock {
    pub fn start() -> Self {
        let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self { wall_at_start: Timestamp::default() + since_epoch, started: Instant::now() }
    }

    pub fn now(&self) -> Timestamp {
        self.wall_at_start + self.started.elapsed()
    }
}
