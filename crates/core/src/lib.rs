//! Ebbtide's engine: observations and the time go in, effects come out.
//!
//! It knows nothing of I/O, clocks, Kubernetes clients or any one cloud, so the daemon and the simulator run the very
//! same code. Each module imports only from those above it:
//!
//! | Module | Its job |
//! |---|---|
//! | [`model`] | Ids, amounts, pods and nodes; the indexed cluster; groups, launches and replacements |
//! | [`fit`] | The scheduler's filters |
//! | [`reason`], [`settings`], [`notice`], [`status`] | What an operator can tune, and why things happen, as values |
//! | [`view`] | The same in words, as people and programs are shown it |
//! | `plan` | Decides what to add, remove and repair. It only reads |
//! | `store` | The stored formats and their migration |
//! | [`protocol`], `outbox`, `ledger`, `instructions` | Requests and replies |
//! | `capacity` | The one path by which a machine comes |
//! | `removal` | The one path by which a machine goes |
//! | `replace` | The one procedure that joins the two |
//! | [`Engine`] | Ties them together, and applies what plans decide |

mod capacity;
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
mod replace;
pub mod settings;
pub mod status;
mod store;
#[cfg(test)]
mod testing;
pub mod view;

pub use engine::{Engine, Output};
pub use model::Identity;
pub use plan::eviction_refusal;
