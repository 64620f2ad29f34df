//! Why the engine acts, and why it does not. Logs, events, metrics and status only render these values.

mod keep;
mod reap;
mod removal;
mod skip;
mod storage;

pub use keep::*;
pub use reap::*;
pub use removal::*;
pub use skip::*;
pub use storage::*;
