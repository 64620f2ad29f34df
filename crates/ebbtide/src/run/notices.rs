//! Each notice becomes a log line, and most become an event and move a counter.

use ebbtide_cluster::{Event, EventSubject, Events, Leadership};
use ebbtide_core::model::Timestamp;
use ebbtide_core::notice::{Notice, Subject};
use ebbtide_core::status::Status;
use tracing::field::display;

use super::Process;
use super::counters::NoticeCounters;
use super::driver::Witness;
use super::pushgateway::Pushgateway;

/// Upstream's name, which people's queries and alerts select on.
const COMPONENT: &str = "cluster-autoscaler";

pub struct Notices {
    events: Events,
    /// The object for events about groups and the whole cluster, unless it is not written.
    status_map: Option<EventSubject>,
    counters: NoticeCounters,
    pushgateway: Option<Pushgateway>,
}

impl Notices {
    pub fn start(process: &Process, leadership: Leadership) -> Self {
        let options = &process.options;
        Self {
            events: Events::start(process.api.led_by(leadership), COMPONENT, options.record_duplicated_events).0,
            status_map: options.settings.write_ledger.then(|| EventSubject::ConfigMap(options.status_map())),
            counters: NoticeCounters::default(),
            pushgateway: Pushgateway::of(process),
        }
    }
}

impl Witness for Notices {
    fn hear(&mut self, notices: &[Notice], _status: &Status, _now: Timestamp) {
        for notice in notices {
            log(notice);
            self.counters.count(notice);
            if let Some(pushgateway) = &mut self.pushgateway {
                pushgateway.report(notice);
            }
            if let Some(event) = event(notice, self.status_map.as_ref()) {
                self.events.record(event);
            }
        }
    }
}

/// `stand_in` gets the events about groups and the whole cluster, which have no object.
pub fn event(notice: &Notice, stand_in: Option<&EventSubject>) -> Option<Event> {
    let subject = match notice.subject() {
        Subject::Pod(pod) => EventSubject::Pod(pod.clone()),
        Subject::Node(node) => EventSubject::Node(node.clone()),
        Subject::ConfigMap(key) => EventSubject::ConfigMap(key.clone()),
        Subject::Group(_) | Subject::Cluster => stand_in?.clone(),
    };
    Some(Event {
        subject,
        reason: notice.reason()?,
        message: notice.to_string(),
        is_warning: notice.is_warning(),
        is_minor: matches!(notice.subject(), Subject::Pod(_)) || matches!(notice, Notice::ReapWaits { .. }),
        reap: None,
    })
}

pub fn log(notice: &Notice) {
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
