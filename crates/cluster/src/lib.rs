//! The API server's side of the engine: watches turned into model values, conditional writes, events and the Lease.

mod api;
mod backoff;
mod connect;
mod decode;
mod discovery;
mod doubt;
mod events;
mod execute;
mod follow;
mod forward;
mod kinds;
mod leadership;
mod lease;
mod limit;
mod link;
mod list;
mod longhorn;
mod objects;
mod poll;
mod proxy;
mod reaps;
mod status_map;
mod surge;
mod survey;
mod throttle;
mod watch;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use api::Api;
pub use backoff::Backoff;
pub use connect::{ConnectError, Connection};
pub use decode::{MachineIds, Saved, decode, sift};
pub use events::{Event, EventSubject, Events};
pub use execute::Executor;
pub use kinds::{PRIORITY_CONFIG_MAP, kind_name, kind_of};
pub use leadership::Leadership;
pub use lease::{Elector, LeaseTiming};
pub use limit::Rate;
pub use objects::{ObjectError, Objects, collection_path};
pub use reaps::{Reap, past_reaps};
pub use status_map::StatusText;
pub use survey::Listed;
pub use watch::Watches;

/// Every lock here guards a value that is replaced whole, so a panic elsewhere cannot leave it half written.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
