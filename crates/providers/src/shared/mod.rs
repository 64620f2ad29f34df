//! What several providers have in common.

mod blueprint;
#[cfg(feature = "web")]
mod files;
#[cfg(feature = "web")]
mod ini_file;
mod pace;
mod price;
#[cfg(feature = "rsa")]
mod rsa;
mod settings;
#[cfg(feature = "signing")]
mod signing;
mod stragglers;
#[cfg(test)]
#[cfg(feature = "web")]
mod tests;
mod warnings;
#[cfg(feature = "web")]
mod web;

pub use blueprint::{Blueprint, GPU, parse_taint, with_options};
#[cfg(feature = "web")]
pub use files::read_secret;
#[cfg(feature = "web")]
pub use ini_file::{ini_value, last_value, load_ini, read_escaped_ini, read_ini};
pub use pace::Pace;
#[cfg(any(feature = "gce", feature = "oci"))]
pub use price::PLAIN_PRICE_KEY;
#[cfg(any(feature = "aws", feature = "machines"))]
pub use price::PRICE_KEY;
pub use price::declared_price;
#[cfg(feature = "rsa")]
pub use rsa::RsaKey;
pub use settings::static_groups;
#[cfg(feature = "signing")]
pub use signing::signing_context;
pub use stragglers::Stragglers;
pub use warnings::Warnings;
#[cfg(feature = "web")]
pub use web::{CALL_DEADLINE, Web};
