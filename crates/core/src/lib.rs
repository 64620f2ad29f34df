//! The engine: observations and the time go in, effects come out.

pub mod fit;
pub mod model;
pub mod notice;
mod plan;
pub mod protocol;
pub mod reason;
pub mod settings;
pub mod status;
#[cfg(test)]
mod testing;
