//! An in-memory cluster and cloud on virtual time, and a checker of the guarantees.
