//! What events tell of a node's readiness.

use super::{NodeName, Text, Timestamp};

/// A `NodeReady` event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flap {
    /// The name of the Node that it is about.
    pub node: NodeName,
    /// The UID that it gives for that Node. Kubelets have long given the name instead.
    pub uid: Text,
    /// How often it has happened.
    pub count: u32,
    /// When it last did.
    pub at: Timestamp,
}
