//! The one test that a machine must pass before its Node is deleted, after a removal or as a ghost.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeIs {
    Ready,
    NotReady,
    Missing,
}

/// What is known of a machine that its group no longer lists.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unlisted {
    /// The provider's own word, if it can give one.
    pub exists: Option<bool>,
    /// Several listings have left it out, and the group's size shows that they are not merely short.
    pub is_borne_out: bool,
    /// The cloud has accepted a delete of it.
    pub was_deleted: bool,
    pub node: NodeIs,
}

impl Unlisted {
    /// Time proves nothing here. A Node that fails this test is left to the cloud controller or a person.
    pub fn is_gone(self) -> bool {
        match self.exists {
            Some(exists) => !exists,
            None => self.is_borne_out && (self.was_deleted || self.node != NodeIs::Ready),
        }
    }
}
