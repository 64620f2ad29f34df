//! Counts how often each node has lately become Ready: from events and, where those are hidden, from the watch.

use std::time::Duration;

use hashbrown::HashMap;

use crate::model::{Cluster, Flap, Node, NodeUid, Timestamp};
use crate::notice::Notice;
use crate::outbox::{Outbox, RetriedRequest};
use crate::protocol::{ApiError, ClusterRequest};

/// Older flaps are forgotten. It is how long Kubernetes keeps events by default.
const WINDOW: Duration = Duration::from_secs(3600);
const RELIST: Duration = Duration::from_secs(30);
/// How often a single pass tries for the list before it goes on without.
const MAX_FAILURES: u32 = 3;

#[derive(Clone, Debug, Default)]
pub(super) struct Flaps {
    listing: RetriedRequest,
    /// `None` until the first answer.
    events: Option<Vec<Flap>>,
    seen: Vec<(NodeUid, Timestamp)>,
    trouble_is_told: bool,
}

impl Flaps {
    /// Looks at a Node before the cluster takes it in.
    pub fn observe(&mut self, node: &Node, cluster: &Cluster, now: Timestamp) {
        let was_down = |held: &Node| !held.conditions.ready && held.revision < node.revision;
        if node.conditions.ready && cluster.find(&node.reference()).is_some_and(|(_, host)| was_down(&host.node)) {
            self.seen.push((node.uid.clone(), now));
        }
    }

    pub fn are_awaited(&self) -> bool {
        self.events.is_none()
    }

    /// Returns whether the first answer has just come.
    pub fn advance(&mut self, out: &mut Outbox) -> bool {
        let was_awaited = self.are_awaited();
        match self.listing.run(out, || ClusterRequest::ListFlaps).map(|reply| reply.flaps()) {
            Some(Ok(events)) => {
                self.listing.succeeded();
                self.listing.rest(out, RELIST);
                (self.events, self.trouble_is_told) = (Some(events), false);
            }
            Some(Err(error)) => {
                self.listing.failed(out);
                if matches!(error, ApiError::Forbidden(_)) || self.listing.failures() >= MAX_FAILURES {
                    self.listing.rest(out, RELIST);
                    self.events.get_or_insert_default();
                    if !std::mem::replace(&mut self.trouble_is_told, true) {
                        out.tell(Notice::FlapsUnreadable(error.to_string()));
                    }
                }
            }
            None => {}
        }
        was_awaited && !self.are_awaited()
    }

    pub fn count(&mut self, cluster: &Cluster, now: Timestamp) -> HashMap<NodeUid, u32> {
        self.seen.retain(|(_, at)| now.since(*at) < WINDOW);
        let mut told: HashMap<NodeUid, u32> = HashMap::new();
        for flap in self.events.iter().flatten().filter(|flap| now.since(flap.at) < WINDOW) {
            let Some(node) = cluster.host_named(&flap.node).map(|host| &host.node) else { continue };
            // An event that gives no UID may be about an earlier Node of the same name.
            let is_by_name = flap.uid.is_empty() || flap.uid == node.name.as_str();
            if flap.uid == node.uid.as_str() || (is_by_name && flap.at >= node.created) {
                let count = told.entry(node.uid.clone()).or_default();
                *count = count.saturating_add(flap.count);
            }
        }
        let mut counts: HashMap<NodeUid, u32> = HashMap::new();
        self.seen.iter().for_each(|(uid, _)| *counts.entry(uid.clone()).or_default() += 1);
        for (uid, count) in told {
            counts.entry(uid).and_modify(|seen| *seen = count.max(*seen)).or_insert(count);
        }
        counts
    }
}
