//! Why the engine acts, and why it does not. Logs, events, metrics and status only render these values.

mod budget;
mod keep;
mod reap;
mod removal;
mod skip;
mod storage;

pub use budget::*;
pub use keep::*;
pub use reap::*;
pub use removal::*;
pub use skip::*;
pub use storage::*;
