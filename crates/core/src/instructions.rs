//! Knows what the control ConfigMap says. A watch can fall silent unnoticed, so whatever destroys something has the
//! server asked first.

use std::sync::Arc;

use crate::model::{Cluster, Controls, Kind, Timestamp};
use crate::outbox::{Outbox, RetriedRequest};
use crate::protocol::{ApiError, ClusterRequest};
use crate::settings::START_GRACE;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Answer {
    #[default]
    None,
    Read,
    /// The role allows neither the watch nor the read, so there is nothing to wait for.
    Forbidden,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Instructions {
    /// As last seen. A refusal to read it, as from a server that is starting, lifts no pause and withdraws no request.
    known: Option<Arc<Controls>>,
    /// Nothing that bears on them has changed since they were last applied.
    are_applied: bool,
    /// The watch has said something that `known` may lack.
    watch_has_news: bool,
    read: RetriedRequest,
    /// When the read that is out was sent. `None` once the watch has spoken, since that may be the newer.
    sent_at: Option<Timestamp>,
    last_answer: Answer,
    /// When the last read that was answered was sent, and how late a one is waited for.
    as_of: Option<Timestamp>,
    wanted_as_of: Option<Timestamp>,
}

impl Instructions {
    pub fn known(&self) -> Option<&Arc<Controls>> {
        self.known.as_ref()
    }

    pub fn note_watch_event(&mut self) {
        (self.watch_has_news, self.sent_at) = (true, None);
    }

    pub fn apply_again(&mut self) {
        self.are_applied = false;
    }

    /// Whether they are to be applied now.
    pub fn take_due(&mut self) -> bool {
        !std::mem::replace(&mut self.are_applied, true)
    }

    /// Whether the server has been asked at that moment or later. If not, it will be.
    pub fn are_read_since(&mut self, moment: Timestamp, cluster: &Cluster) -> bool {
        let is_done = cluster.views.is_absent(Kind::Control) || self.as_of >= Some(moment);
        self.wanted_as_of = self.wanted_as_of.max((!is_done).then_some(moment));
        is_done
    }

    /// As [`Self::are_read_since`], within the time that a call has to start.
    pub fn are_recent(&mut self, now: Timestamp, cluster: &Cluster) -> bool {
        self.as_of.is_some_and(|at| now < at + START_GRACE) || self.are_read_since(now, cluster)
    }

    /// Whether neither the watch nor a read shows them.
    pub fn are_in_doubt(&self, cluster: &Cluster) -> bool {
        cluster.views.is_overdue(Kind::Control) && self.last_answer != Answer::Read
    }

    /// Has reads stand in for a watch that does not work.
    pub fn poll(&mut self, now: Timestamp, cluster: &Cluster) {
        let is_unwatched = !cluster.views.is_available(Kind::Control) && self.last_answer == Answer::Read;
        if is_unwatched || cluster.views.is_overdue(Kind::Control) {
            self.are_read_since(now, cluster);
        }
    }

    /// Takes in the watch's news and the server's answer. Returns whether the instructions have changed.
    pub fn collect(&mut self, cluster: &Cluster, out: &mut Outbox) -> bool {
        let watched = self.watch_has_news.then(|| cluster.controls()).flatten();
        self.watch_has_news &= watched.is_none();
        let seen = self.collect_read(cluster, out).or(watched);
        let is_news = seen.is_some() && seen != self.known;
        if is_news {
            (self.known, self.are_applied) = (seen, false);
        }
        is_news
    }

    fn collect_read(&mut self, cluster: &Cluster, out: &mut Outbox) -> Option<Arc<Controls>> {
        let result = self.read.collect(out)?.controls();
        self.last_answer = match result {
            Ok(_) => Answer::Read,
            Err(ApiError::Forbidden(_)) if cluster.views.is_denied(Kind::Control) => Answer::Forbidden,
            Err(_) => Answer::None,
        };
        if self.last_answer == Answer::None {
            self.read.failed(out);
            return None;
        }
        self.read.succeeded();
        self.as_of = Some(self.sent_at?);
        result.ok()
    }

    /// Sends the read, if one is waited for.
    pub fn flush(&mut self, out: &mut Outbox) {
        if self.wanted_as_of > self.as_of && self.read.is_ready(out) {
            self.sent_at = Some(out.now);
            self.read.send(out, ClusterRequest::ReadControls);
        }
    }
}
