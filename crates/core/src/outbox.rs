//! The one place where effects, notices and wake-ups leave the engine, and replies come back.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Duration;

use hashbrown::{HashMap, HashSet};

use crate::model::Timestamp;
use crate::notice::Notice;
use crate::protocol::{ClusterRequest, Effect, NodeEdit, NodeUpdate, Reply, Request, Ticket};

/// How often a notice about something that lasts is repeated.
const REMINDER: Duration = Duration::from_secs(300);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, Default)]
pub(crate) struct Outbox {
    pub now: Timestamp,
    pub effects: Vec<Effect>,
    pub notices: Vec<Notice>,
    pub wake_at: Option<Timestamp>,
    /// Nothing that could change anything gets out.
    is_dry: bool,
    issued: u64,
    outstanding: HashSet<Ticket>,
    /// The edits of Nodes among those, to hold against their replies.
    edits: HashMap<Ticket, NodeEdit>,
    replies: HashMap<Ticket, Reply>,
    /// When each standing notice, by its hash, was last given.
    reminded: HashMap<u64, Timestamp>,
}

impl Outbox {
    pub fn new(is_dry: bool) -> Self {
        Self { is_dry, ..Self::default() }
    }

    /// A dry engine's write is never sent and never answered. Nothing in it asks for one, so this is a second lock.
    pub fn send(&mut self, request: impl Into<Request>) -> Ticket {
        self.issued += 1;
        let (ticket, request) = (Ticket(self.issued), request.into());
        self.outstanding.insert(ticket);
        if let Request::Cluster(ClusterRequest::UpdateNode { edit, .. }) = &request {
            self.edits.insert(ticket, edit.clone());
        }
        if !(self.is_dry && request.is_write()) {
            self.effects.push(Effect { ticket, request });
        }
        ticket
    }

    /// A write counts only if its reply shows it, since admission may change it and still answer with success.
    pub fn receive(&mut self, ticket: Ticket, reply: Reply) {
        let reply = match (reply, self.edits.remove(&ticket)) {
            (Reply::Node(Ok(NodeUpdate::Written(node))), Some(edit)) if !edit.shows_on(&node) => {
                Reply::Node(Ok(NodeUpdate::Undone(node)))
            }
            (reply, _) => reply,
        };
        if self.outstanding.remove(&ticket) {
            self.replies.insert(ticket, reply);
        }
    }

    pub fn is_outstanding(&self, ticket: Ticket) -> bool {
        self.outstanding.contains(&ticket)
    }

    /// Whether the reply that has just come tells of a Node edit that was undone.
    pub fn is_undone(&self, ticket: Ticket) -> bool {
        matches!(self.replies.get(&ticket), Some(Reply::Node(Ok(NodeUpdate::Undone(_)))))
    }

    pub fn claim(&mut self, ticket: Ticket) -> Option<Reply> {
        self.replies.remove(&ticket)
    }

    /// Drops the replies that nothing claimed at once, so that no decision rests on one that has lain about.
    pub fn drop_unclaimed(&mut self) {
        self.replies.clear();
    }

    /// Whether that moment has come. If not, the engine will be woken for it.
    pub fn reached(&mut self, moment: Timestamp) -> bool {
        if self.now < moment {
            self.wake_at = Some(self.wake_at.map_or(moment, |earliest| earliest.min(moment)));
        }
        self.now >= moment
    }

    pub fn tell(&mut self, notice: Notice) {
        self.notices.push(notice);
    }

    /// Tells of something that lasts, unless that was done lately.
    pub fn remind(&mut self, notice: Notice) {
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(&notice);
        if self.reminded.get(&key).is_none_or(|at| self.now.since(*at) >= REMINDER) {
            self.reminded.insert(key, self.now);
            self.tell(notice);
        }
    }

    pub fn forget_old_reminders(&mut self) {
        self.reminded.retain(|_, at| self.now.since(*at) < REMINDER);
    }
}

/// A request that is safe to repeat: at most one is out at a time, and failures space them out.
#[derive(Clone, Debug, Default)]
pub(crate) struct RetriedRequest {
    ticket: Option<Ticket>,
    not_before: Timestamp,
    failures: u32,
}

impl RetriedRequest {
    /// Returns the reply if it has just come. Otherwise makes sure that the request is, or will be, on its way.
    pub fn run<R: Into<Request>>(&mut self, out: &mut Outbox, request: impl FnOnce() -> R) -> Option<Reply> {
        let reply = self.collect(out);
        if reply.is_none() && self.is_ready(out) {
            self.send(out, request());
        }
        reply
    }

    pub fn collect(&mut self, out: &mut Outbox) -> Option<Reply> {
        out.claim(self.ticket?)
    }

    pub fn is_out(&self, out: &Outbox) -> bool {
        self.ticket.is_some_and(|ticket| out.is_outstanding(ticket))
    }

    pub fn is_ready(&self, out: &mut Outbox) -> bool {
        !self.is_out(out) && out.reached(self.not_before)
    }

    /// As [`Self::is_ready`], but asks for no wake-up.
    pub fn is_due(&self, out: &Outbox) -> bool {
        !self.is_out(out) && out.now >= self.not_before
    }

    pub fn send(&mut self, out: &mut Outbox, request: impl Into<Request>) {
        self.ticket = Some(out.send(request));
    }

    pub fn succeeded(&mut self) {
        self.failures = 0;
    }

    pub fn failed(&mut self, out: &mut Outbox) {
        let pause = FIRST_RETRY.saturating_mul(2u32.saturating_pow(self.failures)).min(LONGEST_RETRY);
        self.failures = self.failures.saturating_add(1);
        self.rest(out, pause);
    }

    pub fn failures(&self) -> u32 {
        self.failures
    }

    pub fn rest(&mut self, out: &mut Outbox, pause: Duration) {
        self.not_before = out.now + pause;
        out.reached(self.not_before);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::protocol::CloudRequest;

    #[test]
    fn a_dry_outbox_lets_only_reads_out() {
        for (is_dry, sent) in [(false, 3), (true, 1)] {
            let mut out = Outbox::new(is_dry);
            out.send(CloudRequest::Resize { group: "a".into(), from: 0, to: 1, start_by: Timestamp(0) });
            out.send(ClusterRequest::WriteLedger { expected: None, text: String::new() });
            out.send(CloudRequest::ListGroups);
            assert_eq!(out.effects.len(), sent);
        }
    }
}
