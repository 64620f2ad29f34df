//! The engine: observations and the time go in, effects come out.
