//! What a pass does beside the engine: it keeps the provider told of the Nodes, and turns notices into logs, events,
//! pushes and the tally.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use ebbtide_cluster::{Event, EventSubject, Events, Reap};
use ebbtide_core::Engine;
use ebbtide_core::model::{Kind, MachineId, NodeRef, ObjectKey, PodRef, Timestamp};
use ebbtide_core::notice::{Leaver, Notice, Subject};
use ebbtide_core::protocol::{ApiError, Reply};
use ebbtide_core::status::Status;
use ebbtide_providers::Provider;
use tokio::sync::watch;
use tokio::task::JoinHandle;

use super::named::Named;
use super::tally::Tally;
use crate::run::driver::{Input, Witness};
use crate::run::pushgateway::{Pushgateway, node_name};
use crate::run::{Process, notices};

const COMPONENT: &str = "node-reaper";

pub struct Report {
    provider: Arc<dyn Provider>,
    named: Named,
    past: Vec<Reap>,
    /// `None` in a dry run.
    events: Option<Events>,
    pushgateway: Option<Pushgateway>,
    /// It gets the events about groups and the whole cluster.
    own_pod: ObjectKey,
    began: BTreeMap<MachineId, Timestamp>,
    /// The kinds of request that the role has refused.
    refused: BTreeSet<&'static str>,
    tally: watch::Sender<Tally>,
}

impl Report {
    /// The task ends once the report is dropped and its events are sent.
    pub fn start(process: &Process, past: Vec<Reap>) -> (Self, watch::Receiver<Tally>, JoinHandle<()>) {
        let (events, events_sent) = Events::start(process.api.clone(), COMPONENT, true);
        let ((tally, outcome), options) = (watch::channel(Tally::default()), &process.options);
        let report = Self {
            provider: process.provider.clone(),
            named: Named::default(),
            past,
            events: (!options.dry_run).then_some(events),
            pushgateway: Pushgateway::of(process).filter(|_| !options.dry_run),
            own_pod: options.settings.reap.own_pod.clone().unwrap_or_else(|| ObjectKey::new("default", COMPONENT)),
            began: BTreeMap::new(),
            refused: BTreeSet::new(),
            tally,
        };
        (report, outcome, events_sent)
    }

    fn events_of(&self, notice: &Notice, now: Timestamp) -> Vec<Event> {
        let stand_in = match leaver_of(notice) {
            Some(leaver) => EventSubject::Node(node_of(leaver)),
            None => EventSubject::Pod(PodRef { key: self.own_pod.clone(), uid: Default::default() }),
        };
        let Some(event) = notices::event(notice, Some(&stand_in)) else { return Vec::new() };
        match (notice, notice.subject()) {
            (Notice::DeleteAccepted(Leaver { group, machine, cause, .. }), _) => {
                let began_at = self.began.get(machine).copied().unwrap_or(now);
                let reap = cause.class().map(|class| Reap { group: group.clone(), class, began_at, killed_at: now });
                vec![Event { reap, ..event }]
            }
            // Governor's users look for this one in its own namespace, and everyone else on the Node.
            (Notice::Restored { why, .. }, Subject::Node(node))
                if why.is_failed_drain() && self.own_pod.namespace != "default" =>
            {
                let subject = EventSubject::NodeIn(self.own_pod.namespace.clone(), node.clone());
                vec![Event { subject, ..event.clone() }, event]
            }
            _ => vec![event],
        }
    }

    /// The engine tries these again for a while before it says anything.
    fn note_refusal(&mut self, reply: &Reply) {
        let (what, error) = match reply {
            Reply::Node(Err(ApiError::Forbidden(error))) => ("write Nodes", error),
            Reply::Pods(Err(ApiError::Forbidden(error))) => ("list a node's pods", error),
            Reply::Done(Err(ApiError::Forbidden(error))) if error.contains("pods/eviction") => ("evict pods", error),
            _ => return,
        };
        if self.refused.insert(what) {
            tracing::warn!("cannot {what}: {error}");
        }
    }
}

/// For the notices about one machine that may have no Node as their subject.
fn leaver_of(notice: &Notice) -> Option<&Leaver> {
    match notice {
        Notice::DeleteAccepted(leaver)
        | Notice::Removed(leaver)
        | Notice::RemovalBegan { leaver, .. }
        | Notice::Restored { leaver, .. }
        | Notice::RemovalStuck { leaver, .. }
        | Notice::ReapWaits { leaver, .. }
        | Notice::NotRefilled { leaver, .. } => Some(leaver),
        _ => None,
    }
}

/// A machine's id may hold what an event's name may not.
fn node_of(leaver: &Leaver) -> NodeRef {
    leaver.node.clone().unwrap_or_else(|| {
        let name = node_name(leaver).to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        NodeRef { name: name.as_str().into(), uid: Default::default() }
    })
}

impl Witness for Report {
    fn brief(&mut self, engine: &mut Engine) {
        for Reap { group, class, began_at, killed_at } in self.past.drain(..) {
            engine.recall_reap(group, class, began_at, killed_at);
        }
    }

    fn see(&mut self, input: &Input) {
        match input {
            Input::Observed(Kind::Node, change) => self.named.note(change),
            Input::Observed(..) | Input::Asked(_) => {}
            Input::Answered(_, reply) => self.note_refusal(reply),
        }
    }

    fn hear(&mut self, notices: &[Notice], status: &Status, now: Timestamp) {
        if let Some(machines) = self.named.take_news() {
            self.provider.note_named(machines);
        }
        self.began.extend(status.removals.iter().map(|removal| (removal.leaver.machine.clone(), removal.started_at)));
        for notice in notices {
            notices::log(notice);
            if let Some(pushgateway) = &mut self.pushgateway {
                pushgateway.report(notice);
            }
            let events = self.events_of(notice, now);
            if let Some(queue) = &mut self.events {
                events.into_iter().for_each(|event| queue.record(event));
            }
        }
        self.tally.send_modify(|tally| tally.count(notices, status));
    }
}
