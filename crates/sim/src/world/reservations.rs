//! Pod groups, buffers and quotas, and a queue that admits jobs through ProvisioningRequests as Kueue does.

use std::sync::Arc;
use std::time::Duration;

use ebbtide_core::model::{
    BatchId, CapacityBuffer, CapacityQuota, Kind, Object, ObjectKey, PodGroup, PodTemplate, ProvisioningRequest,
    Selector, Timestamp,
};

use super::objects::{self, NAMESPACE};
use super::{Event, World};
use crate::agenda::seconds;
use crate::scenario::{Provisioning, RequestClass};

/// How many requests the queue makes for one job, and how long it waits between them.
const ATTEMPTS: u32 = 3;
const RETRY_PAUSE: Duration = seconds(60);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    /// There is no job, or it has been rejected.
    #[default]
    Idle,
    AsksAt(Timestamp),
    Waiting,
    AdmitsAt(Timestamp),
    Admitted,
}

/// A workload's place in the queue.
#[derive(Clone, Default)]
pub struct Job {
    stage: Stage,
    pods: u32,
    attempts: u32,
    request: Option<ObjectKey>,
}

impl World {
    pub(super) fn start_reservations(&mut self) {
        let scenario = Arc::clone(&self.scenario);
        for (index, workload) in scenario.workloads.iter().enumerate().filter(|(_, it)| it.reserves()) {
            let key = ObjectKey::new(NAMESPACE, workload.name.as_str());
            if workload.request.is_some() || workload.buffer > 0 {
                let template = PodTemplate { pod: objects::pod(workload), generation: 1 };
                self.store.put(Kind::PodTemplate, key.clone(), Object::PodTemplate(template.into()));
            }
            if workload.buffer > 0 {
                let (template, replicas) = (Some(key.name.clone()), Some(workload.buffer));
                let buffer = CapacityBuffer { template, replicas, ..CapacityBuffer::default() };
                self.store.put(Kind::CapacityBuffer, key, Object::CapacityBuffer(buffer.into()));
            }
            self.scale(index, workload.replicas);
        }
        for quota in &scenario.quotas {
            let limits = [("nodes", quota.nodes.map(i64::from)), ("cpu", quota.cpu.map(|cpu| cpu.0))];
            let limits = limits.into_iter().filter_map(|(name, most)| Some((name.into(), most?))).collect();
            let object = CapacityQuota { selector: Selector::of(quota.selector.clone()), limits };
            self.store.put(
                Kind::CapacityQuota,
                ObjectKey::global(quota.name.as_str()),
                Object::CapacityQuota(object.into()),
            );
        }
    }

    /// A workload that has a request ends, and is submitted again with its new size.
    pub(super) fn scale(&mut self, workload: usize, to: u32) {
        let spec = &self.scenario.workloads[workload];
        let (is_queued, key) = (spec.request.is_some(), ObjectKey::new(NAMESPACE, spec.name.as_str()));
        match (spec.gang, self.store.get(Kind::PodGroup, &key)) {
            (min_count @ Some(_), None) if to > 0 => {
                let uid = BatchId::new(format!("group-{}", self.store.next_revision().0));
                let group = PodGroup { uid, created: self.now, min_count, ..PodGroup::default() };
                self.store.put(Kind::PodGroup, key, Object::PodGroup(group.into()));
            }
            (_, Some(_)) if to == 0 => self.store.remove(Kind::PodGroup, key),
            _ => {}
        }
        self.controllers[workload].scale(if is_queued { 0 } else { to });
        if is_queued {
            self.withdraw_request(workload);
            let stage = if to > 0 { Stage::AsksAt(self.now) } else { Stage::Idle };
            self.controllers[workload].job = Job { stage, pods: to, ..Job::default() };
        }
    }

    pub fn request_of(&self, workload: usize) -> Option<(&ObjectKey, &ProvisioningRequest)> {
        let key = self.controllers[workload].job.request.as_ref()?;
        let Object::ProvisioningRequest(request) = self.store.get(Kind::ProvisioningRequest, key)? else { return None };
        Some((key, request))
    }

    /// Whether the queue is about to do something by itself.
    pub fn queue_is_busy(&self) -> bool {
        self.controllers.iter().any(|it| matches!(it.job.stage, Stage::AsksAt(_) | Stage::AdmitsAt(_)))
    }

    pub(super) fn run_queue(&mut self, workload: usize, terms: &Provisioning) {
        let has = |name| self.request_of(workload).is_some_and(|(_, it)| it.conditions.true_since(name).is_some());
        let is_over = has(ProvisioningRequest::FAILED) || has(ProvisioningRequest::BOOKING_EXPIRED);
        let Job { stage, pods, attempts, .. } = self.controllers[workload].job;
        let next = match stage {
            Stage::AsksAt(at) if at <= self.now => {
                self.make_request(workload, terms);
                Stage::Waiting
            }
            Stage::Waiting | Stage::AdmitsAt(_) if is_over => {
                self.withdraw_request(workload);
                if attempts < ATTEMPTS { Stage::AsksAt(self.now + RETRY_PAUSE) } else { Stage::Idle }
            }
            Stage::Waiting if has(ProvisioningRequest::PROVISIONED) => Stage::AdmitsAt(self.now + terms.admit_time.0),
            Stage::AdmitsAt(at) if at <= self.now => {
                let request = self.controllers[workload].job.request.clone().map(|key| key.name);
                self.controllers[workload].admit(pods, request);
                Stage::Admitted
            }
            _ => return,
        };
        self.controllers[workload].job.stage = next;
        if let Stage::AsksAt(at) | Stage::AdmitsAt(at) = next {
            self.agenda.add(at, Event::ControlPlane);
        }
    }

    fn make_request(&mut self, workload: usize, terms: &Provisioning) {
        let (revision, name) = (self.store.next_revision(), &self.scenario.workloads[workload].name);
        let (key, job) =
            (ObjectKey::new(NAMESPACE, format!("{name}-r{}", revision.0)), &mut self.controllers[workload].job);
        let class = match terms.class {
            RequestClass::Atomic => ProvisioningRequest::ATOMIC_SCALE_UP,
            RequestClass::CheckCapacity => ProvisioningRequest::CHECK_CAPACITY,
        };
        let mut request = ProvisioningRequest {
            uid: BatchId::new(format!("request-{}", revision.0)),
            revision,
            created: self.now,
            class: class.into(),
            pod_sets: vec![(name.0.clone(), job.pods)],
            ..ProvisioningRequest::default()
        };
        terms.valid_for.inspect(|time| request.parameters.insert("ValidUntilSeconds", time.0.as_secs().to_string()));
        (job.attempts, job.request) = (job.attempts + 1, Some(key.clone()));
        self.store.put(Kind::ProvisioningRequest, key, Object::ProvisioningRequest(request.into()));
    }

    fn withdraw_request(&mut self, workload: usize) {
        if let Some(key) = self.controllers[workload].job.request.take() {
            self.store.remove(Kind::ProvisioningRequest, key);
        }
    }

    /// How many more of a gang's pods must get a node at once, and how many of them wait.
    pub fn gang_shortfall(&self, workload: usize) -> Option<(u32, u32)> {
        let least = self.scenario.workloads[workload].gang?;
        let pods =
            || self.store.pods.values().filter(|entry| entry.workload == workload && !entry.pod.is_terminating());
        let (all, waiting) = (pods().count() as u32, pods().filter(|entry| entry.is_pending()).count() as u32);
        Some((least.saturating_sub(all - waiting), waiting)).filter(|(missing, _)| *missing > 0)
    }
}
