//! A provider's own "doomed" taint, which upstream leaves behind. It is lifted only on the cloud's word.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::model::{Cluster, Fleet, MachineState, Node, NodeRef, NodeUid, Timestamp};
use crate::notice::Notice;
use crate::outbox::{Outbox, RetriedRequest};
use crate::plan::Situation;
use crate::protocol::{CloudRequest, ClusterRequest, NodeEdit, NodeUpdate, RemovalTarget, Reply, Step};
use crate::settings::START_GRACE;

/// The pause between inquiries about a node that keeps its taint.
const RECHECK: Duration = Duration::from_secs(300);

#[derive(Clone, Debug)]
struct Leftover {
    node: NodeRef,
    taint: &'static str,
    /// By then, reads show the call that the taint was set for, if it ever lands.
    settles_at: Timestamp,
    retried: RetriedRequest,
    /// The request is the write that lifts the taint.
    is_lifting: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Leftovers(BTreeMap<NodeUid, Leftover>);

impl Leftovers {
    /// Looks for the taint on those of our nodes that no removal follows.
    pub fn find(&mut self, taint: &'static str, cluster: &Cluster, fleet: &Fleet, situation: Situation) {
        let mut known = std::mem::take(&mut self.0);
        let settles_at = situation.now + situation.settings.inherited_window();
        for node in cluster.hosts().map(|(_, host)| &host.node).filter(|node| node.has_taint(taint)) {
            let is_free = node.machine.as_ref().is_some_and(|machine| !situation.underway.has(machine));
            if is_free && fleet.group_of(node).is_some() {
                let found = || Leftover {
                    node: node.reference(),
                    taint,
                    settles_at,
                    retried: RetriedRequest::default(),
                    is_lifting: false,
                };
                self.0.insert(node.uid.clone(), known.remove(&node.uid).unwrap_or_else(found));
            }
        }
        // The watch may show the taint lifted before our write is answered, and the answer is what gets reported.
        self.0.extend(known.into_iter().filter(|(_, leftover)| leftover.is_lifting));
    }

    pub fn advance(&mut self, cluster: &Cluster, fleet: &Fleet, out: &mut Outbox) {
        self.0.retain(|_, leftover| {
            let node = cluster.find(&leftover.node).map(|(_, host)| &host.node);
            node.is_some_and(|node| leftover.advance(node, fleet, out))
        });
    }
}

impl Leftover {
    /// Returns whether there is more to do.
    fn advance(&mut self, node: &Node, fleet: &Fleet, out: &mut Outbox) -> bool {
        let reply = self.retried.collect(out);
        self.is_lifting &= self.retried.is_out(out);
        match reply {
            Some(Reply::Node(Ok(NodeUpdate::Written(_)))) => {
                out.tell(Notice::LeftoverLifted { node: self.node.clone(), taint: self.taint });
            }
            Some(Reply::Node(_)) => self.retried.failed(out),
            Some(reply) => match reply.step().map(|report| report.committed) {
                Ok(Some(false)) if running(node, fleet).is_some() => {
                    let edit = NodeEdit { remove_taints: vec![self.taint], ..NodeEdit::default() };
                    let lift = ClusterRequest::UpdateNode { node: self.node.clone(), revision: node.revision, edit };
                    self.retried.send(out, lift);
                    self.is_lifting = true;
                }
                Ok(Some(true)) => {
                    self.keep("the cloud accepted a delete of it, and may yet carry that out".into(), out)
                }
                Ok(_) => self.keep("the cloud does not show whether it accepted a delete of it".into(), out),
                Err(error) => self.keep(format!("the cloud's record of deletes cannot be read ({error})"), out),
            },
            None if !node.has_taint(self.taint) || !out.reached(self.settles_at) || !self.retried.is_ready(out) => {}
            None => match running(node, fleet) {
                Some(target) => {
                    let (target, start_by) = (Box::new(target), out.now + START_GRACE);
                    self.retried.send(out, CloudRequest::Remove { step: Step::Inquire, target, start_by });
                }
                None => self.keep("its group does not list it as running".into(), out),
            },
        }
        node.has_taint(self.taint) || self.is_lifting
    }

    fn keep(&mut self, why: String, out: &mut Outbox) {
        out.tell(Notice::LeftoverKept { node: self.node.clone(), taint: self.taint, why });
        self.retried.rest(out, RECHECK);
    }
}

/// The node's machine, if its group lists it as running.
fn running(node: &Node, fleet: &Fleet) -> Option<RemovalTarget> {
    let (group, machine) = (fleet.group_of(node)?.clone(), node.machine.clone()?);
    let is_running = fleet.groups.get(&group)?.current()?.members.get(&machine) == Some(&MachineState::Running);
    is_running.then(|| RemovalTarget { group, machine, ..RemovalTarget::default() })
}
