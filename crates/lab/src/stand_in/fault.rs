//! What can go wrong with a call, in terms that fit every cloud.

use super::Response;
use crate::faults::{EVERY_TURN, Turns};

/// What a call is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Fetches credentials.
    Auth,
    /// Reads groups, sizes or members.
    Read,
    /// Reads what a template or a group's options are made from.
    Describe,
    /// Reads evidence that a provider must be able to do without.
    Probe,
    /// Changes a group's size, and names no machine to destroy.
    Resize,
    /// Writes or withdraws a mark, and changes no size.
    Mark,
    /// Destroys a machine.
    Destroy,
}

/// A way to turn a call down. Each cloud words it in its own way, and applies nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rebuff {
    /// The request is not valid in the present state.
    Refuse,
    /// There are too many requests.
    Throttle,
    /// The caller lacks the permission.
    Deny,
}

/// What becomes of a call.
#[derive(Clone, Debug)]
pub enum Fault {
    /// It is turned down.
    Rebuff(Rebuff),
    /// It gets this answer, and nothing is applied.
    Answer(Response),
    /// The connection drops, and nothing is applied.
    LoseRequest,
    /// It is applied, and then the connection drops.
    LoseReply,
    /// The connection drops, and [`super::Gate::land`] applies it.
    LandLate,
    /// It is applied when the fault is lifted, even if the caller has given up.
    Hold,
    /// It is applied, and the reply is held until the fault is lifted.
    HoldReply,
    /// It gets the last answer that the same request had, if there was one.
    Stale,
}

/// Which calls a fault strikes.
#[derive(Clone, Debug)]
pub struct Calls {
    class: Option<Class>,
    name: Option<String>,
    pub(super) turns: Turns,
}

impl Calls {
    /// Every call of a class.
    pub fn of(class: Class) -> Self {
        Self { class: Some(class), name: None, turns: EVERY_TURN }
    }

    /// Every call that the API knows by this name.
    pub fn named(name: &str) -> Self {
        Self { class: None, name: Some(name.into()), turns: EVERY_TURN }
    }

    /// Only the first so many.
    pub fn first(self, count: usize) -> Self {
        Self { turns: 1..count + 1, ..self }
    }

    /// Only that one, counted from 1.
    pub fn nth(self, turn: usize) -> Self {
        Self { turns: turn..turn + 1, ..self }
    }

    pub(super) fn include(&self, class: Class, name: &str) -> bool {
        self.class.is_none_or(|wanted| wanted == class) && self.name.as_ref().is_none_or(|wanted| wanted == name)
    }
}
