//! ProvisioningRequests: which are ours, where each stands, and what it is told.

use std::cell::LazyCell;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use super::{Ask, Asked};
use crate::model::{
    Batch, Cluster, Kind, ObjectKey, Pod, ProvisioningRequest as Request, Source, SourceKind, StatusCondition,
    StatusEdit, Timestamp,
};
use crate::settings::{MAX_RESERVED_PODS, RemovalPolicy, ReservationSettings, Settings};

/// How long room is held for a request that has been provisioned.
const BOOKING: Duration = Duration::from_secs(600);
/// How long one is tried for, unless it says otherwise.
const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);
/// Its templates are separate objects, which may be made or seen a little later.
const TEMPLATE_PATIENCE: Duration = Duration::from_secs(60);

/// What a plan has to say to a request.
pub(crate) enum Answer {
    Provisioned,
    Arriving,
    Refused(String),
}

/// Whether it is of the class that buys, unless it is not ours at all.
fn may_buy(request: &Request, rules: &ReservationSettings) -> Option<bool> {
    let addressee = request.parameters.get("processorInstance").filter(|it| !it.is_empty());
    let ours = rules.processor_instance.as_ref();
    match request.class.as_str() {
        Request::ATOMIC_SCALE_UP => ours.is_none().then_some(true),
        Request::CHECK_CAPACITY => (addressee == ours).then_some(false),
        class => (addressee.is_none() && class.strip_prefix(ours?.as_str()) == Some(Request::CHECK_CAPACITY))
            .then_some(false),
    }
}

fn edit(key: &ObjectKey, request: &Request, condition: StatusCondition) -> Option<StatusEdit> {
    (!request.conditions.shows(&condition)).then(|| StatusEdit {
        kind: Kind::ProvisioningRequest,
        key: key.clone(),
        revision: request.revision,
        conditions: vec![condition],
        buffer: None,
    })
}

pub(super) fn asks(cluster: &Cluster, settings: &Settings, now: Timestamp, asked: &mut Asked) -> Vec<Ask> {
    let (rules, can_answer) = (&settings.reservations, settings.conduct().removals != RemovalPolicy::Forecast);
    let consumers = LazyCell::new(|| {
        let mut all: HashMap<ObjectKey, Vec<&Arc<Pod>>> = HashMap::new();
        for (pod, name) in cluster.pods().filter_map(|pod| Some((pod, pod.policy.consumes.as_ref()?))) {
            all.entry(pod.beside(name)).or_default().push(pod);
        }
        all.values_mut().for_each(|pods| pods.sort_by_key(|pod| &pod.key));
        all
    });
    let mut asks = Vec::new();
    for (key, request) in cluster.objects().provisioning_requests().filter(|_| rules.requests) {
        let since = |name| request.conditions.true_since(name);
        let source = Source { kind: SourceKind::Request, key: key.clone() };
        let consumers = || consumers.get(key).map_or(&[][..], Vec::as_slice);
        if since(Request::PROVISIONED).is_none() && cluster.waiting().next().is_some() {
            asked.withheld.extend(consumers().iter().map(|pod| (pod.uid.clone(), source.clone())));
        }
        let is_over = since(Request::FAILED).or(since(Request::BOOKING_EXPIRED)).is_some();
        let Some(may_buy) = may_buy(request, rules).filter(|_| !is_over) else { continue };
        let mut tell = |name, reason, message: &str| {
            asked.edits.extend(edit(key, request, StatusCondition::new(name, true, reason, message, now)));
        };
        let lifetime = request.parameters.get("ValidUntilSeconds").and_then(|it| it.parse().ok());
        match (since(Request::PROVISIONED), shapes(key, request, cluster)) {
            (Some(at), _) if now >= at + BOOKING => {
                tell(Request::BOOKING_EXPIRED, "CapacityReservationTimeExpired", "Its room is no longer held")
            }
            (Some(_), Ok(shapes)) => match unconsumed(shapes, consumers()) {
                left if left.is_empty() && consumers().iter().all(|pod| pod.node().is_some()) => {
                    tell(Request::BOOKING_EXPIRED, "CapacityBookingConsumed", "All of its pods have a node")
                }
                // If others take its room, its own pods cause growth when they come.
                shapes => asks.push(Ask { source, shapes, may_buy: false, batch: None }),
            },
            (Some(_), Err(_)) => {}
            // Nothing is bought until this write has shown that the answer can be given too.
            (None, _) if since(Request::ACCEPTED).is_none() && can_answer => {
                tell(Request::ACCEPTED, "Accepted", "Ebbtide has taken it up")
            }
            (None, _) if now > request.created + lifetime.map_or(LIFETIME, Duration::from_secs) => {
                tell(Request::FAILED, "Expired", "It was not provisioned in time")
            }
            (None, Ok(shapes)) => {
                let least = shapes.iter().map(|(_, count)| *count as usize).sum();
                let batch = Some(Batch { id: request.uid.clone(), created: request.created, least });
                asks.push(Ask { source, shapes, may_buy, batch });
            }
            (None, Err(Unusable::TooLarge)) => {
                tell(Request::FAILED, "FailedToCreatePods", &format!("It asks for more than {MAX_RESERVED_PODS} pods"))
            }
            (None, Err(Unusable::NoTemplate(name))) => {
                let why = format!("PodTemplate {name} does not exist, or cannot be read");
                if cluster.views.is_current(Kind::PodTemplate) && now > request.created + TEMPLATE_PATIENCE {
                    tell(Request::FAILED, "FailedToCreatePods", &why);
                }
                asked.unserved.push((source, why));
            }
        }
    }
    asks
}

enum Unusable {
    TooLarge,
    NoTemplate(ObjectKey),
}

fn shapes(key: &ObjectKey, request: &Request, cluster: &Cluster) -> Result<Vec<(Pod, u32)>, Unusable> {
    if request.pod_sets.iter().map(|(_, count)| u64::from(*count)).sum::<u64>() > MAX_RESERVED_PODS.into() {
        return Err(Unusable::TooLarge);
    }
    let shape = |(name, count): &(_, u32)| {
        let key = ObjectKey { name: Clone::clone(name), ..key.clone() };
        let template = cluster.objects().pod_template(&key).ok_or(Unusable::NoTemplate(key))?;
        Ok((cluster.scheduler.configure(template.pod.clone()), *count))
    };
    request.pod_sets.iter().map(shape).collect()
}

/// A pod that exists stands for itself. Admission may have added to it, so it need not be just like its set.
fn unconsumed(mut shapes: Vec<(Pod, u32)>, consumers: &[&Arc<Pod>]) -> Vec<(Pod, u32)> {
    for pod in consumers {
        let distance = |shape: &Pod| {
            let (ours, theirs) = (&shape.needs.requests, &pod.needs.requests);
            let (a, b) = (&shape.needs, &pod.needs);
            let differences = [
                !shape.identity.labels.iter().all(|(key, value)| pod.identity.labels.get(key) == Some(value)),
                !a.node_selector.0.iter().all(|it| b.node_selector.0.contains(it)),
                a.node_affinity != b.node_affinity,
                a.device_claims.len() != b.device_claims.len(),
                ours.devices().chain(theirs.devices()).any(|name| ours.get(name) != theirs.get(name)),
            ];
            (
                differences.into_iter().filter(|it| *it).count(),
                ours.cpu_millis.abs_diff(theirs.cpu_millis),
                ours.memory_bytes.abs_diff(theirs.memory_bytes),
            )
        };
        if let Some((_, count)) = shapes.iter_mut().filter(|(_, count)| *count > 0).min_by_key(|(it, _)| distance(it)) {
            *count -= 1;
        }
    }
    shapes.retain(|(_, count)| *count > 0);
    shapes
}

/// The edit that gives a request this answer, unless it has it.
pub(crate) fn answer(key: &ObjectKey, answer: Answer, cluster: &Cluster, now: Timestamp) -> Option<StatusEdit> {
    let request = cluster.objects().provisioning_request(key)?;
    let only_checks = request.class != Request::ATOMIC_SCALE_UP;
    let is_last_try = only_checks && request.parameters.get("noRetry").is_some_and(|it| it == "true");
    let (name, holds, reason, message) = match answer {
        Answer::Provisioned => {
            let reason = if only_checks { "CapacityIsFound" } else { "CapacityIsProvisioned" };
            (Request::PROVISIONED, true, reason, "Every pod has room on a usable node".into())
        }
        Answer::Arriving => (Request::PROVISIONED, false, "NodesAreArriving", "Its nodes are on their way".into()),
        Answer::Refused(why) if is_last_try => (Request::FAILED, true, "CapacityIsNotFound", why),
        Answer::Refused(why) => (Request::PROVISIONED, false, "CapacityIsNotFound", why),
    };
    edit(key, request, StatusCondition::new(name, holds, reason, message, now))
}
