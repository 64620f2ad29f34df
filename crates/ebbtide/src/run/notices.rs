//! Each notice becomes a log line, and most become an event and move a counter.

use std::time::Instant;

use ebbtide_cluster::{Event, EventSubject, Events, Leadership};
use ebbtide_core::model::{Kind, Timestamp};
use ebbtide_core::notice::{Notice, Subject};
use ebbtide_core::status::Status;
use tracing::field::display;

use super::driver::{Input, Witness};
use super::pushgateway::Pushgateway;
use super::waits::{PENDING_TO_REQUEST, Waits};
use super::{Process, counters};

/// Upstream's name, which people's queries and alerts select on.
const COMPONENT: &str = "cluster-autoscaler";

pub struct Notices {
    /// A dry run has none.
    events: Option<Events>,
    /// The object for events about groups and the whole cluster, unless it is not written.
    status_map: Option<EventSubject>,
    counted_tick: Option<Timestamp>,
    waits: Waits,
    pushgateway: Option<Pushgateway>,
}

impl Notices {
    pub fn start(process: &Process, leadership: Leadership) -> Self {
        let options = &process.options;
        Self {
            events: (!options.dry_run)
                .then(|| Events::start(process.api.led_by(leadership), COMPONENT, options.record_duplicated_events).0),
            status_map: options.settings.write_ledger.then(|| EventSubject::ConfigMap(options.status_map())),
            counted_tick: None,
            waits: Waits::new(options.settings.grow.bypassed_schedulers.clone()),
            pushgateway: Pushgateway::of(process),
        }
    }
}

impl Witness for Notices {
    fn see(&mut self, input: &Input) {
        if let Input::Observed(Kind::Pod, change) = input {
            self.waits.see(change, Instant::now);
        }
    }

    fn hear(&mut self, notices: &[Notice], status: &Status, _now: Timestamp) {
        counters::count_skips(status, &mut self.counted_tick);
        for notice in notices {
            log(notice);
            counters::count(notice, status);
            if let Notice::PodTriggeredGrowth { pod, .. } = notice
                && let Some(waited) = self.waits.end(&pod.key, Instant::now())
            {
                metrics::histogram!(PENDING_TO_REQUEST).record(waited);
            }
            if let Some(pushgateway) = &mut self.pushgateway {
                pushgateway.report(notice);
            }
            if let Some((events, event)) = self.events.as_mut().zip(event(notice, self.status_map.as_ref())) {
                events.record(event);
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
