//! The instructions about single nodes and removals that are in force, indexed for plans.

use std::collections::BTreeMap;

use super::{Controls, Directive, Node, NodeRef, NodeUid, RemovalId, Ruling, Timestamp};

/// A person's request to remove a node.
#[derive(Clone, Debug)]
pub(crate) struct RemovalRequest {
    pub node: NodeRef,
    pub at: Timestamp,
    pub replace: bool,
    /// It may begin a removal: it has not lapsed, and has had no try that failed.
    pub is_open: bool,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OperatorRequests {
    pub removal_requests: BTreeMap<NodeUid, RemovalRequest>,
    /// The nodes that are to be left alone, and until when.
    pub cancelled: BTreeMap<NodeUid, Timestamp>,
    /// The control ConfigMap cannot be seen, so there may be more.
    pub are_in_doubt: bool,
    rulings: BTreeMap<RemovalId, (Option<NodeUid>, Ruling)>,
}

impl OperatorRequests {
    /// `has_failed` tells whether the request for that node, of that time, has had its try.
    pub fn of(controls: &Controls, now: Timestamp, has_failed: impl Fn(&NodeUid, Timestamp) -> bool) -> Self {
        let mut requests = Self::default();
        for instruction in &controls.instructions {
            let (at, is_fresh) = (instruction.at.0, instruction.is_fresh(now));
            match &instruction.directive {
                Directive::Remove { node, replace } => {
                    let is_open = is_fresh && !has_failed(&node.uid, at);
                    requests.removal_requests.insert(
                        node.uid.clone(),
                        RemovalRequest { node: node.clone(), at, replace: *replace, is_open },
                    );
                }
                Directive::Cancel { node } => {
                    requests.removal_requests.remove(&node.uid);
                    requests.cancelled.extend(is_fresh.then(|| (node.uid.clone(), instruction.lapses_at())));
                }
                // What a person saw in the cloud long ago says nothing of a removal that gets stuck again.
                Directive::Resolve { removal, node, verdict } if is_fresh => {
                    requests.rulings.insert(removal.clone(), (node.as_ref().map(|node| node.uid.clone()), *verdict));
                }
                Directive::Resolve { .. } | Directive::Pause { .. } | Directive::LiftHalt { .. } => {}
            }
        }
        requests
    }

    /// The request that stands for this very Node, whether or not it may still begin a removal.
    pub fn removal_request(&self, node: &Node, replace: bool) -> Option<&RemovalRequest> {
        self.removal_requests.get(&node.uid).filter(|it| it.replace == replace && it.node.name == node.name)
    }

    /// Whether a removal of the Node is to begin.
    pub fn asks_for(&self, node: &Node, replace: bool) -> bool {
        self.removal_request(node, replace).is_some_and(|removal_request| removal_request.is_open)
    }

    /// A verdict holds for one removal, and only while that is about the Node that the person looked at.
    pub fn ruling(&self, removal: &RemovalId, node: Option<&NodeRef>) -> Option<Ruling> {
        let (meant, ruling) = self.rulings.get(removal)?;
        (meant.as_ref() == node.map(|node| &node.uid)).then_some(*ruling)
    }
}
