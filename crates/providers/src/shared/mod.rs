//! What the providers that speak HTTP have in common.

mod blueprint;
mod pace;
#[cfg(feature = "rsa")]
mod rsa;
mod settings;
#[cfg(feature = "signing")]
mod signing;
#[cfg(test)]
mod tests;
mod warnings;
mod web;

pub use blueprint::{Blueprint, GPU, parse_taint, with_options};
pub use pace::Pace;
#[cfg(feature = "rsa")]
pub use rsa::RsaKey;
pub use settings::{read_escaped_ini, read_ini, static_groups};
#[cfg(feature = "signing")]
pub use signing::signing_context;
pub use warnings::Warnings;
pub use web::{CALL_DEADLINE, Web};
