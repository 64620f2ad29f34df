//! The engine: observations and the time go in, effects come out.

pub mod model;
pub mod protocol;
pub mod settings;
#[cfg(test)]
mod testing;
