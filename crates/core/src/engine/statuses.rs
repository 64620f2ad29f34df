//! Writes the status of requests and buffers.

use std::collections::BTreeMap;

use crate::model::{Kind, ObjectKey, Revision, StatusEdit};
use crate::notice::Notice;
use crate::outbox::{Outbox, RetriedRequest};
use crate::protocol::{ApiError, ClusterRequest};

/// How many writes may be on their way at once.
const MAX_WRITES: usize = 16;

#[derive(Clone, Debug, Default)]
struct Write {
    wanted: Option<StatusEdit>,
    request: RetriedRequest,
    /// The revision of the last edit that was sent. The object is past it unless that has failed.
    sent_at: Option<Revision>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Statuses {
    writes: BTreeMap<(Kind, ObjectKey), Write>,
    /// The kinds whose last write the role did not allow, with the error.
    forbidden: BTreeMap<Kind, String>,
}

impl Statuses {
    /// Takes the place of all that was wanted before.
    pub fn want(&mut self, edits: Vec<StatusEdit>, out: &mut Outbox) {
        self.writes.values_mut().for_each(|write| write.wanted = None);
        for edit in edits {
            self.writes.entry((edit.kind, edit.key.clone())).or_default().wanted.replace(edit);
        }
        self.advance(out);
    }

    pub fn trouble(&self) -> Option<Notice> {
        self.forbidden
            .first_key_value()
            .map(|(kind, error)| Notice::StatusUnwritable { kind: *kind, error: error.clone() })
    }

    pub fn advance(&mut self, out: &mut Outbox) {
        for ((kind, _), write) in &mut self.writes {
            match write.request.collect(out).map(|reply| reply.done()) {
                None => {}
                Some(Ok(()) | Err(ApiError::Conflict)) => {
                    write.request.succeeded();
                    self.forbidden.remove(kind);
                }
                Some(Err(error)) => {
                    write.sent_at = None;
                    write.request.failed(out);
                    if matches!(error, ApiError::Forbidden(_)) {
                        let error = self.forbidden.entry(*kind).or_insert_with(|| error.to_string()).clone();
                        out.remind(Notice::StatusUnwritable { kind: *kind, error });
                    }
                }
            }
        }
        self.writes.retain(|_, write| write.wanted.is_some() || write.request.is_out(out));
        let mut room = MAX_WRITES.saturating_sub(self.writes.values().filter(|it| it.request.is_out(out)).count());
        for Write { wanted, request, sent_at } in self.writes.values_mut() {
            if let Some(edit) =
                wanted.as_ref().filter(|it| room > 0 && *sent_at != Some(it.revision) && request.is_ready(out))
            {
                request.send(out, ClusterRequest::WriteStatus(edit.clone().into()));
                (*sent_at, room) = (Some(edit.revision), room - 1);
            }
        }
    }
}
