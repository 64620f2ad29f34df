//! Keeps the ledger in the status ConfigMap: reads it, claims it, and says when an entry is safely stored.
//!
//! Every write is conditional, so a leader whose ledger has been claimed by another can enter nothing more.

use std::time::Duration;

use serde::Deserialize;

use crate::model::{InstanceId, Revision, Timestamp};
use crate::notice::Notice;
use crate::outbox::{Outbox, RetriedRequest};
use crate::protocol::{ApiError, ClusterRequest, Reply};

/// The shortest pause between writes that nothing waits for.
const BATCHING: Duration = Duration::from_secs(1);
/// After this many failures in a row, work goes on without the ledger until a write succeeds again.
const MAX_FAILURES: u32 = 4;
/// A server that is starting refuses everything, so work waits through this many refusals of the first read: about 15 s.
const REFUSALS_DOUBTED: u32 = 5;
/// Removals wait through this many, about 5 min, since the ledger may hold a halt or a throttle. By then the role is meant.
const REFUSALS_HOLDING_REMOVALS: u32 = 16;
/// How often a forbidden ledger is tried again.
const FORBIDDEN_RETRY: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    /// Not claimed yet. Nothing may be written anywhere.
    Unclaimed,
    Kept,
    /// It cannot be written for now.
    Failing,
    /// It is turned off, or is not ours to overwrite.
    Off,
    /// Another process has claimed it since we did.
    Lost,
}

#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    us: InstanceId,
    standing: Standing,
    /// The version to write over, which is itself `None` for no ConfigMap. `None` until it has been read.
    revision: Option<Option<Revision>>,
    /// What it held when it was last read before the claim. `None` until a read has succeeded.
    inheritance: Option<Option<String>>,
    retried: RetriedRequest,
    /// Writes are numbered: the last one begun, the last one stored, and the one that something waits for.
    begun: u64,
    stored: u64,
    awaited: u64,
    touched: bool,
    last_write: Timestamp,
}

impl Ledger {
    pub fn new(us: InstanceId, enabled: bool) -> Self {
        Self {
            us,
            standing: if enabled { Standing::Unclaimed } else { Standing::Off },
            revision: None,
            inheritance: None,
            retried: RetriedRequest::default(),
            begun: 0,
            stored: 0,
            awaited: 1,
            touched: false,
            last_write: Timestamp::default(),
        }
    }

    /// Asks for the present state to be stored at once. [`Self::has`] tells from the result when it has been.
    pub fn enter(&mut self) -> u64 {
        self.awaited = self.begun + 1;
        self.awaited
    }

    /// Asks for the present state to be stored soon.
    pub fn touch(&mut self) {
        self.touched = true;
    }

    /// Whether the entry is stored, or there is no ledger to wait for.
    pub fn has(&self, entry: u64) -> bool {
        match self.standing {
            Standing::Kept => self.stored >= entry,
            Standing::Failing | Standing::Off => true,
            Standing::Unclaimed | Standing::Lost => false,
        }
    }

    pub fn is_kept(&self) -> bool {
        self.standing == Standing::Kept
    }

    pub fn is_lost(&self) -> bool {
        self.standing == Standing::Lost
    }

    /// Whether the claim is still to be made or given up.
    pub fn is_unclaimed(&self) -> bool {
        self.standing == Standing::Unclaimed
    }

    /// Whether work has begun without it, and it may yet be read.
    pub fn is_awaited(&self) -> bool {
        self.standing == Standing::Failing
            && self.inheritance.is_none()
            && self.retried.failures() < REFUSALS_HOLDING_REMOVALS
    }

    pub fn last_write(&self) -> Timestamp {
        self.last_write
    }

    /// Leaves the ledger as it is, for good.
    pub fn leave_alone(&mut self) {
        self.standing = Standing::Off;
    }

    /// Takes in a reply. Returns what someone else left there, which must be merged or left alone before the next write.
    pub fn collect(&mut self, out: &mut Outbox) -> Option<Option<&str>> {
        match self.retried.collect(out)? {
            reply @ Reply::LedgerWritten(_) => match reply.ledger_written() {
                Ok(revision) => {
                    self.retried.succeeded();
                    (self.standing, self.revision, self.stored) = (Standing::Kept, Some(Some(revision)), self.begun);
                }
                Err(error) => {
                    // It may have landed, or someone else may have written. Only a read can tell.
                    (self.revision, self.touched) = (None, true);
                    self.fail(&error, out);
                }
            },
            reply => match reply.ledger() {
                Ok(stored) => {
                    if self.inheritance.is_none() {
                        self.retried.succeeded();
                    }
                    self.revision = Some(stored.revision);
                    return self.take_in(stored.text);
                }
                Err(error) => self.fail(&error, out),
            },
        }
        None
    }

    fn take_in(&mut self, text: Option<String>) -> Option<Option<&str>> {
        #[derive(Deserialize)]
        struct Claim {
            holder: InstanceId,
        }
        let holder =
            text.as_deref().and_then(|text| serde_json::from_str::<Claim>(text).ok()).map(|claim| claim.holder);
        if holder.as_ref() == Some(&self.us) {
            return None;
        }
        if self.is_unclaimed() || self.inheritance.is_none() {
            return Some(self.inheritance.insert(text).as_deref());
        }
        // Until a write of ours has landed, the predecessor's text is expected there.
        if text.is_none() || (self.stored == 0 && self.inheritance.as_ref() == Some(&text)) {
            return None;
        }
        if holder.is_some() {
            self.standing = Standing::Lost;
            return None;
        }
        Some(self.inheritance.insert(text).as_deref())
    }

    fn fail(&mut self, error: &ApiError, out: &mut Outbox) {
        let unusable = match error {
            ApiError::Forbidden(_) if self.inheritance.is_none() => {
                self.retried.failed(out);
                self.retried.failures() > REFUSALS_DOUBTED
            }
            ApiError::Forbidden(_) => {
                self.retried.rest(out, FORBIDDEN_RETRY);
                true
            }
            // A conflict is no fault of the server's, and going on without the ledger would defeat its fence.
            ApiError::Conflict if self.retried.failures() == 0 => {
                self.retried.failed(out);
                self.retried.rest(out, Duration::ZERO);
                false
            }
            _ => {
                self.retried.failed(out);
                *error != ApiError::Conflict && self.begun > 0 && self.retried.failures() >= MAX_FAILURES
            }
        };
        if unusable && std::mem::replace(&mut self.standing, Standing::Failing) != Standing::Failing {
            out.tell(Notice::LedgerTrouble(format!(
                "cannot be kept, so timers will not survive a restart and machines with no Node stay: {error}"
            )));
        }
    }

    /// Sends the next read or write, if one is due.
    pub fn flush(&mut self, out: &mut Outbox, text: impl FnOnce() -> String) {
        if matches!(self.standing, Standing::Off | Standing::Lost) || self.retried.is_out(out) {
            return;
        }
        let due = self.awaited > self.stored || (self.touched && out.reached(self.last_write + BATCHING));
        if !due || !self.retried.is_ready(out) {
            return;
        }
        let Some(expected) = self.revision else { return self.retried.send(out, ClusterRequest::ReadLedger) };
        (self.begun, self.touched, self.last_write) = (self.begun + 1, false, out.now);
        self.retried.send(out, ClusterRequest::WriteLedger { expected, text: text() });
    }
}
