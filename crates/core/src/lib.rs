//! Ebbtide's engine: observations and the time go in, effects come out.
//!
//! It knows nothing of I/O, clocks, Kubernetes clients or any one cloud, so the daemon and the simulator run the very
//! same code. Each module imports only from those above it:
//!
//! | Module | Its job |
//! |---|---|
//! | [`model`], [`settings`] | Ids, amounts, pods and nodes; the indexed cluster; the groups |
//! | [`fit`] | The scheduler's filters |
//! | [`reason`], [`notice`], [`status`] | Why things happen, as values |
//! | [`view`] | The same in words, as people and programs are shown it |
//! | `plan` | What to add, remove and repair |
//! | [`protocol`], `outbox`, `ledger` | Requests and replies, and the state that outlives the process |
//! | `removal` | The one path by which a machine goes |
//! | [`Engine`] | Ties them together |

mod engine;
pub mod fit;
mod instructions;
mod ledger;
pub mod model;
pub mod notice;
mod outbox;
mod plan;
pub mod protocol;
pub mod reason;
mod removal;
pub mod settings;
pub mod status;
#[cfg(test)]
mod testing;
pub mod view;

pub use engine::{Engine, Output};
pub use model::Identity;
pub use plan::eviction_refusal;
