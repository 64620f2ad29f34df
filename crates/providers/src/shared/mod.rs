//! What the providers that speak HTTP have in common.

mod blueprint;
mod pace;
mod settings;
mod warnings;
mod web;

pub use blueprint::{Blueprint, GPU, parse_taint, with_options};
pub use pace::Pace;
pub use settings::{read_ini, static_groups};
pub use warnings::Warnings;
pub use web::{CALL_DEADLINE, Web};
