//! The term for which this process may write.

use std::sync::{Arc, Mutex};

use tokio::time::Instant;

use crate::lock;

#[derive(Clone, Copy, Debug)]
enum Term {
    Unlimited,
    Until(Instant),
    Over,
}

/// The right to write. Once it has ended it never returns.
#[derive(Clone, Debug)]
pub struct Leadership(Arc<Mutex<Term>>);

impl Leadership {
    /// For a process that runs without an election.
    pub fn unelected() -> Self {
        Self(Arc::new(Mutex::new(Term::Unlimited)))
    }

    /// For a process that must write nothing.
    pub fn denied() -> Self {
        Self(Arc::new(Mutex::new(Term::Over)))
    }

    pub(crate) fn until(end: Instant) -> Self {
        Self(Arc::new(Mutex::new(Term::Until(end))))
    }

    /// It reads the clock itself, so it is right even in a process that was stopped and has only just resumed.
    pub fn is_held(&self) -> bool {
        match *lock(&self.0) {
            Term::Unlimited => true,
            Term::Until(end) => Instant::now() < end,
            Term::Over => false,
        }
    }

    /// Ends it now.
    pub fn resign(&self) {
        *lock(&self.0) = Term::Over;
    }

    pub(crate) fn end(&self) -> Instant {
        match *lock(&self.0) {
            Term::Until(end) => end,
            Term::Unlimited | Term::Over => Instant::now(),
        }
    }

    pub(crate) fn extend(&self, to: Instant) {
        if let Term::Until(end) = &mut *lock(&self.0)
            && Instant::now() < *end
        {
            *end = to;
        }
    }
}
