//! Core `v1` events, sent in the background. When there are too many they are dropped: nothing waits for an event.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use ebbtide_core::model::{NodeRef, ObjectKey, PodRef, Text};
use http::{Method, StatusCode};
use k8s_openapi::jiff;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use crate::api::{Api, escape};
use crate::decode::Head;
use crate::kinds::PRIORITY_CONFIG_MAP;
use crate::limit::Lane;
use crate::reaps::{self, Reap};

const SUPPRESSION: Duration = Duration::from_secs(5 * 60);
/// How long a ConfigMap is taken not to have been replaced.
const UID_LIFETIME: Duration = Duration::from_secs(60);
const QUEUE_LENGTH: usize = 512;
const LONGEST_MESSAGE: usize = 1024;
/// Leaves room for a suffix within the 253 bytes that a name may have.
const LONGEST_NAME_STEM: usize = 230;

/// The object that an event is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "the variants are Kubernetes' own names")]
pub enum EventSubject {
    Pod(PodRef),
    Node(NodeRef),
    ConfigMap(ObjectKey),
    /// A Node, with the event in this namespace and not in `default`.
    NodeIn(Text, NodeRef),
}

/// Something that happened.
#[derive(Clone, Debug)]
pub struct Event {
    /// What it happened to.
    pub subject: EventSubject,
    /// Its reason, in upper camel case.
    pub reason: &'static str,
    /// One sentence.
    pub message: String,
    /// Whether its type is `Warning`.
    pub is_warning: bool,
    /// Whether there may be a flood of its kind, as there may of events about pods.
    pub is_minor: bool,
    /// The reap that it records for later passes.
    pub reap: Option<Reap>,
}

/// The way in to the queue of events.
pub struct Events {
    /// These have their own queue, so that a backlog of them cannot push out what happens to nodes.
    minor: mpsc::Sender<(Event, jiff::Timestamp)>,
    others: mpsc::Sender<(Event, jiff::Timestamp)>,
    recent: Option<Recent>,
}

impl Events {
    /// Starts the task that sends them, which ends when this value is dropped and the queues are empty.
    pub fn start(api: Api, component: &'static str, record_duplicates: bool) -> (Self, JoinHandle<()>) {
        let ((minor, minor_queue), (others, other_queue)) = (mpsc::channel(QUEUE_LENGTH), mpsc::channel(QUEUE_LENGTH));
        let sending = tokio::spawn(send_all(api, component, other_queue, minor_queue));
        (Self { minor, others, recent: (!record_duplicates).then(|| Recent::new(Instant::now())) }, sending)
    }

    /// Queues an event, unless one like it was queued in the last five minutes or the queue is full.
    pub fn record(&mut self, event: Event) {
        let queue = if event.is_minor { &self.minor } else { &self.others };
        let Ok(place) = queue.try_reserve() else { return };
        if self.recent.as_mut().is_none_or(|recent| recent.admits(&event, Instant::now())) {
            place.send((event, jiff::Timestamp::now()));
        }
    }
}

/// Holds only what was queued lately, so the rate limit bounds its size.
struct Recent {
    hasher: RandomState,
    queued_at: HashMap<u64, Instant>,
    swept_at: Instant,
}

impl Recent {
    fn new(now: Instant) -> Self {
        Self { hasher: RandomState::new(), queued_at: HashMap::new(), swept_at: now }
    }

    fn admits(&mut self, event: &Event, now: Instant) -> bool {
        if now - self.swept_at >= SUPPRESSION {
            self.queued_at.retain(|_, at| now - *at < SUPPRESSION);
            self.swept_at = now;
        }
        // The status ConfigMap's events are about many groups and nodes, so there the message counts too.
        let is_status_map = matches!(&event.subject, EventSubject::ConfigMap(key) if key.name != PRIORITY_CONFIG_MAP);
        let message = is_status_map.then_some(&event.message);
        let key = self.hasher.hash_one((&event.subject, event.reason, message));
        let is_new = self.queued_at.get(&key).is_none_or(|at| now - *at >= SUPPRESSION);
        if is_new {
            self.queued_at.insert(key, now);
        }
        is_new
    }
}

/// `kubectl describe` shows only the events that have the object's UID.
#[derive(Default)]
struct MapUids(HashMap<ObjectKey, (Text, Instant)>);

impl MapUids {
    /// Empty if the ConfigMap cannot be read.
    async fn of(&mut self, api: &Api, key: &ObjectKey) -> Text {
        self.0.retain(|_, (_, read_at)| read_at.elapsed() < UID_LIFETIME);
        let path = format!("/api/v1/namespaces/{}/configmaps/{}", escape(&key.namespace), escape(&key.name));
        if !self.0.contains_key(key)
            && let Ok(Some(json)) = api.find(Lane::Background, &path).await
        {
            self.0.insert(key.clone(), (Head::of(&json).uid, Instant::now()));
        }
        self.0.get(key).map(|(uid, _)| uid.clone()).unwrap_or_default()
    }
}

type Queue = mpsc::Receiver<(Event, jiff::Timestamp)>;

async fn send_all(api: Api, component: &str, mut first: Queue, mut second: Queue) {
    let (mut warned, mut map_uids) = (false, MapUids::default());
    loop {
        let (event, at) = tokio::select! {
            biased;
            Some(next) = first.recv() => next,
            Some(next) = second.recv() => next,
            else => return,
        };
        let (namespace, mut body) = render(&event, component, at);
        if let EventSubject::ConfigMap(key) = &event.subject {
            body["involvedObject"]["uid"] = map_uids.of(&api, key).await.as_str().into();
        }
        let path = format!("/api/v1/namespaces/{}/events", escape(namespace));
        match api.write(Lane::Background, Method::POST, &path, &body).await {
            Ok(_) => {}
            Err(failure) if failure.is(StatusCode::FORBIDDEN) && !warned => {
                warned = true;
                tracing::warn!(%failure, "cannot create events; going on without them");
            }
            Err(failure) => tracing::debug!(%failure, reason = event.reason, "an event was not recorded"),
        }
    }
}

fn render<'a>(event: &'a Event, component: &str, at: jiff::Timestamp) -> (&'a str, Value) {
    let (kind, namespace, name, uid) = match &event.subject {
        EventSubject::Pod(pod) => ("Pod", pod.key.namespace.as_str(), pod.key.name.as_str(), pod.uid.as_str()),
        EventSubject::Node(node) => ("Node", "", node.name.as_str(), node.uid.as_str()),
        EventSubject::NodeIn(namespace, node) => ("Node", namespace.as_str(), node.name.as_str(), node.uid.as_str()),
        EventSubject::ConfigMap(key) => ("ConfigMap", key.namespace.as_str(), key.name.as_str(), ""),
    };
    let stem = name[..name.floor_char_boundary(LONGEST_NAME_STEM)].trim_end_matches(['.', '-']);
    let time = format!("{at:.0}");
    let annotations = event.reap.as_ref().map(|reap| json!({reaps::ANNOTATION: json!(reap).to_string()}));
    let body = json!({
        "apiVersion": "v1",
        "kind": "Event",
        "metadata": {"name": format!("{stem}.{:x}", at.as_nanosecond()), "annotations": annotations},
        "involvedObject": {"apiVersion": "v1", "kind": kind, "namespace": namespace, "name": name, "uid": uid},
        "reason": event.reason,
        "message": event.message[..event.message.floor_char_boundary(LONGEST_MESSAGE)],
        "type": if event.is_warning { "Warning" } else { "Normal" },
        "source": {"component": component},
        "reportingComponent": component,
        "firstTimestamp": time,
        "lastTimestamp": time,
        "count": 1,
    });
    (if namespace.is_empty() { "default" } else { namespace }, body)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn event(subject: &EventSubject, message: &str) -> Event {
        Event {
            subject: subject.clone(),
            reason: "ScaleDown",
            message: message.into(),
            is_warning: false,
            is_minor: false,
            reap: None,
        }
    }

    #[test]
    fn a_reason_is_recorded_once_in_five_minutes_for_a_node() {
        let node = EventSubject::Node(NodeRef { name: "a".into(), uid: "1".into() });
        let start = Instant::now();
        let mut recent = Recent::new(start);
        let admitted = [(0, "one"), (299, "two"), (300, "two"), (301, "two")]
            .map(|(seconds, message)| recent.admits(&event(&node, message), start + Duration::from_secs(seconds)));
        assert_eq!(admitted, [true, false, true, false]);
    }

    #[test]
    fn only_the_status_config_map_gets_each_different_message() {
        let admitted = |name| {
            let (map, now) = (EventSubject::ConfigMap(ObjectKey::new("kube-system", name)), Instant::now());
            let mut recent = Recent::new(now);
            ["one", "two", "one"].map(|message| recent.admits(&event(&map, message), now))
        };
        assert_eq!(["status", PRIORITY_CONFIG_MAP].map(admitted), [[true, true, false], [true, false, false]]);
    }
}
