//! The end of a drain, once the workloads have stopped: volumes detach, then daemons stop, then others have their say.

use std::sync::Arc;
use std::time::Duration;

use super::case::Case;
use super::drain::{eviction, grace};
use super::muster::Muster;
use super::send::Queue;
use super::{Context, Next, Stage};
use crate::model::{Cluster, Node, ObjectKey, Pod, Text, Timestamp, marks};
use crate::notice::Notice;
use crate::protocol::Ticket;

/// How long volumes get to detach. Their pods have stopped, so going on after that risks a slow reattach and no data.
const DETACH_PATIENCE: Duration = Duration::from_secs(180);

#[derive(Clone, Debug)]
enum Wait {
    Volumes,
    /// The daemons that were asked to stop, each with its eviction until that is answered.
    Daemons(Vec<(Arc<Pod>, Option<Ticket>)>),
    Annotations,
}

#[derive(Clone, Debug)]
pub(super) struct Quiesce {
    muster: Muster,
    was_occupied: bool,
    wait: Wait,
    since: Timestamp,
}

impl Quiesce {
    pub fn new(muster: Muster, was_occupied: bool, now: Timestamp) -> Self {
        Self { muster, was_occupied, wait: Wait::Volumes, since: now }
    }

    pub fn advance(&mut self, case: &mut Case, cx: &mut Context) -> Next {
        if let Some(why) = case.objection(cx) {
            return Next::Undo(why);
        }
        case.keep_shut(cx);
        let Some(node) = case.node(cx.cluster) else { return Next::Stay };
        // A dead kubelet unmounts nothing and stops nothing.
        let is_alive = node.conditions.ready;

        if matches!(self.wait, Wait::Volumes) {
            if let Some(volume) = attached_volume(node, &self.muster.residents, cx.cluster).filter(|_| is_alive) {
                if !cx.out.reached(self.since + DETACH_PATIENCE) {
                    return Next::Stay;
                }
                cx.out.tell(Notice::VolumeStillAttached { node: node.reference(), volume });
            }
            let settings = &cx.settings.drain;
            let by_default = if self.was_occupied {
                settings.evict_daemons_when_occupied
            } else {
                settings.evict_daemons_when_empty
            };
            let daemons = self.muster.daemons().filter(|pod| pod.policy.daemon_eviction.unwrap_or(by_default));
            let requests: Vec<_> = daemons.map(|pod| (pod.clone(), eviction(pod, settings))).collect();
            self.wait =
                Wait::Daemons(requests.into_iter().map(|(pod, request)| (pod, Some(cx.out.send(request)))).collect());
            self.since = cx.now;
        }

        if let Wait::Daemons(daemons) = &mut self.wait {
            // As upstream, a daemon that cannot be evicted holds nothing up.
            daemons.retain_mut(|(pod, ticket)| {
                let answered = ticket.take_if(|ticket| !cx.out.is_outstanding(*ticket));
                let refused =
                    answered.is_some_and(|ticket| cx.out.claim(ticket).is_none_or(|reply| reply.done().is_err()));
                let is_there = cx.cluster.pod(&pod.key).is_some_and(|held| held.uid == pod.uid);
                let deadline = self.since + grace(pod, &cx.settings.drain);
                ticket.is_some() || (!refused && is_there && is_alive && !cx.out.reached(deadline))
            });
            if !daemons.is_empty() {
                return Next::Stay;
            }
            (self.wait, self.since) = (Wait::Annotations, cx.now);
        }

        let asks_for_time = node.annotations.iter().any(|(key, _)| key.starts_with(marks::DELAY_DELETION_PREFIX));
        if asks_for_time && !cx.out.reached(self.since + cx.settings.drain.max_deletion_delay) {
            return Next::Stay;
        }
        Next::Go(Stage::Queued(Queue::new(cx.now)))
    }
}

/// A volume that is still attached and that no remaining pod accounts for.
fn attached_volume(node: &Node, residents: &[Arc<Pod>], cluster: &Cluster) -> Option<Text> {
    let objects = cluster.objects();
    let claims = residents
        .iter()
        .flat_map(|pod| pod.claims.iter().map(|name| ObjectKey::new(pod.key.namespace.clone(), name.clone())));
    let in_use: Vec<&Text> = claims.filter_map(|key| objects.claim(&key)?.volume.as_ref()).collect();
    let mut attached = objects.attachments(&node.name).filter_map(|attachment| attachment.volume.as_ref());
    let by_attachment = attached.find(|volume| !in_use.contains(volume));

    let handles = || in_use.iter().filter_map(|name| objects.volume(name)?.attachable.as_ref());
    let is_in_use =
        |name: &Text| name.rsplit_once('^').is_some_and(|(_, handle)| handles().any(|held| held.handle == handle));
    // The Node's status is all there is to go by when the role hides attachments.
    by_attachment.or_else(|| node.attached_volumes.iter().find(|name| !is_in_use(name))).cloned()
}
