//! Each notice becomes a log line, and most become an event and move a counter.

use ebbtide_cluster::{Event, EventSubject, Events};
use ebbtide_core::model::ObjectKey;
use ebbtide_core::notice::{Notice, Subject};
use tracing::field::display;

use super::counters::NoticeCounters;
use super::pushgateway::Pushgateway;

pub struct Notices {
    events: Events,
    /// The object for events about groups and the whole cluster, unless it is not written.
    status_map: Option<ObjectKey>,
    counters: NoticeCounters,
    pushgateway: Option<Pushgateway>,
}

impl Notices {
    pub fn new(events: Events, status_map: Option<ObjectKey>, pushgateway: Option<Pushgateway>) -> Self {
        Self { events, status_map, counters: NoticeCounters::default(), pushgateway }
    }

    pub fn publish(&mut self, notice: &Notice) {
        log(notice);
        self.counters.count(notice);
        if let Some(pushgateway) = &mut self.pushgateway {
            pushgateway.report(notice);
        }
        let subject = match notice.subject() {
            Subject::Pod(pod) => Some(EventSubject::Pod(pod.clone())),
            Subject::Node(node) => Some(EventSubject::Node(node.clone())),
            Subject::ConfigMap(key) => Some(EventSubject::ConfigMap(key.clone())),
            Subject::Group(_) | Subject::Cluster => self.status_map.clone().map(EventSubject::ConfigMap),
        };
        if let (Some(subject), Some(reason)) = (subject, notice.reason()) {
            self.events.record(Event { subject, reason, message: notice.to_string(), is_warning: notice.is_warning() });
        }
    }
}

fn log(notice: &Notice) {
    let (pod, node, group) = match notice.subject() {
        Subject::Pod(pod) => (Some(display(&pod.key)), None, None),
        Subject::Node(node) => (None, Some(node.name.as_str()), None),
        Subject::Group(group) => (None, None, Some(group.as_str())),
        Subject::ConfigMap(_) | Subject::Cluster => (None, None, None),
    };
    let name = notice.name();
    match notice {
        _ if notice.is_warning() => tracing::warn!(notice = name, pod, node, group, "{notice}"),
        // A burst has thousands of these, and the line about its group says the same.
        Notice::PodTriggeredGrowth { .. } => tracing::debug!(notice = name, pod, "{notice}"),
        _ => tracing::info!(notice = name, pod, node, group, "{notice}"),
    }
}
