//! CapacityBuffers: the shape and the size of each, and what its status is to say.

use std::collections::BTreeMap;
use std::ops::Deref;

use super::workloads::Workloads;
use super::{Ask, Asked, WorkloadTemplates};
use crate::model::{
    BufferStatus, CapacityBuffer as Buffer, Cluster, Kind, ObjectKey, Pod, Source, SourceKind, StatusCondition,
    StatusEdit, Text, Timestamp, times_within,
};
use crate::settings::{MAX_RESERVED_PODS, ReservationSettings};

/// A PodTemplate's name and generation.
type TemplateRef = (Text, i64);

struct Extent {
    shape: Pod,
    template: Option<TemplateRef>,
    replicas: u32,
    /// The ResourceQuota that allows no more.
    limited_by: Option<Text>,
}

/// Works out buffers as their controller would.
struct Sizer<'a, 'w, W> {
    cluster: &'a Cluster,
    workloads: &'w W,
    earlier_templates: WorkloadTemplates,
    templates: &'w mut WorkloadTemplates,
    /// What earlier buffers have left of each ResourceQuota.
    quotas: Vec<(&'a ObjectKey, BTreeMap<Text, i64>)>,
}

pub(super) fn asks<'a>(
    cluster: &'a Cluster,
    workloads: &impl Deref<Target = Workloads<'a>>,
    templates: &mut WorkloadTemplates,
    rules: &ReservationSettings,
    now: Timestamp,
    asked: &mut Asked,
) -> Vec<Ask> {
    let quotas = cluster.objects().resource_quotas().map(|(key, quota)| (key, quota.0.clone())).collect();
    let mut sizer = Sizer { cluster, workloads, earlier_templates: std::mem::take(templates), templates, quotas };
    let mut asks = Vec::new();
    let buffers = cluster.objects().capacity_buffers().filter(|_| rules.sizes_buffers || rules.holds_buffers);
    for (key, buffer) in buffers.filter(|(_, it)| it.strategy.is_empty() || it.strategy == Buffer::ACTIVE_CAPACITY) {
        let sized =
            if rules.sizes_buffers { sizer.size(key, buffer) } else { as_its_status_says(key, buffer, cluster) };
        asked.edits.extend(edit(key, buffer, &sized, rules, now));
        match sized {
            Ok(Extent { shape, replicas, .. }) if rules.holds_buffers => {
                asks.push(Ask::spare(SourceKind::Buffer, key.clone(), shape, replicas));
            }
            Ok(_) => {}
            Err(why) => asked.unserved.push((Source { kind: SourceKind::Buffer, key: key.clone() }, why)),
        }
    }
    asks
}

fn from_template(key: &ObjectKey, name: &Text, cluster: &Cluster) -> Result<(Pod, i64), String> {
    let template = cluster.objects().pod_template(&ObjectKey::new(key.namespace.clone(), name.clone()));
    let template = template.ok_or_else(|| format!("PodTemplate {name} does not exist, or cannot be read"))?;
    Ok((cluster.scheduler.configure(template.pod.clone()), template.generation))
}

fn as_its_status_says(key: &ObjectKey, buffer: &Buffer, cluster: &Cluster) -> Result<Extent, String> {
    let BufferStatus { template, replicas } = buffer.status.clone();
    let ready = template.as_ref().zip(replicas).filter(|_| buffer.conditions.true_since(Buffer::READY).is_some());
    let ((name, _), replicas) =
        ready.ok_or("no controller has made it ready; set --capacity-buffer-controller-enabled")?;
    let (shape, _) = from_template(key, name, cluster)?;
    Ok(Extent { shape, template, replicas: replicas.min(MAX_RESERVED_PODS), limited_by: None })
}

impl<'a, W: Deref<Target = Workloads<'a>>> Sizer<'a, '_, W> {
    fn size(&mut self, key: &ObjectKey, buffer: &Buffer) -> Result<Extent, String> {
        let (shape, template, by_share) = self.shape(key, buffer)?;
        let requests = &shape.needs.requests;
        let (stated, most) = (buffer.replicas.max(by_share), times_within(&buffer.limits, requests));
        let wanted = stated.into_iter().chain(most).min();
        let wanted =
            wanted.ok_or("it has no replicas, no percentage of a workload, and no limit on what its pods request")?;
        let (mut replicas, mut limited_by) = (wanted.min(MAX_RESERVED_PODS), None);
        for (quota, left) in self.quotas.iter().filter(|(quota, _)| quota.namespace == key.namespace) {
            if let Some(allowed) = times_within(left, requests).filter(|allowed| *allowed < replicas) {
                (replicas, limited_by) = (allowed, Some(quota.name.clone()));
            }
        }
        for (name, left) in
            self.quotas.iter_mut().filter(|(quota, _)| quota.namespace == key.namespace).flat_map(|it| &mut it.1)
        {
            *left = left.saturating_sub(requests.get(name).saturating_mul(replicas.into()));
        }
        Ok(Extent { shape, template, replicas, limited_by })
    }

    /// Its pod, the PodTemplate that gives that, and its percentage of its workload.
    fn shape(&mut self, key: &ObjectKey, buffer: &Buffer) -> Result<(Pod, Option<TemplateRef>, Option<u32>), String> {
        if let Some(name) = &buffer.template {
            return from_template(key, name, self.cluster)
                .map(|(pod, generation)| (pod, Some((name.clone(), generation)), None));
        }
        let scalable = buffer.scalable.as_ref().ok_or("it names neither a PodTemplate nor a workload")?;
        let (wanted, workload) = self.workloads.of_scalable(scalable, &key.namespace, self.cluster);
        let read = || {
            let id = (scalable.kind?, ObjectKey::new(key.namespace.clone(), scalable.name.clone()));
            let known = self.earlier_templates.get(&id).cloned().flatten();
            self.templates.insert(id, known.clone());
            known.map(|template| self.cluster.scheduler.configure(template.pod))
        };
        let shape = workload.map(|it| it.shape()).or_else(read);
        let shape =
            shape.ok_or_else(|| format!("workload {} has no pod, and no template that can be read", scalable.name))?;
        Ok((shape, None, buffer.percent.map(|percent| wanted.saturating_mul(percent).div_ceil(100))))
    }
}

/// What its status lacks, if anything.
fn edit(
    key: &ObjectKey,
    buffer: &Buffer,
    sized: &Result<Extent, String>,
    rules: &ReservationSettings,
    now: Timestamp,
) -> Option<StatusEdit> {
    let (mut conditions, mut status) = (Vec::new(), None);
    let mut set =
        |name, holds, reason, message: String| conditions.push(StatusCondition::new(name, holds, reason, message, now));
    match sized {
        Ok(Extent { template, replicas, limited_by, .. }) => {
            if rules.sizes_buffers {
                status = Some(BufferStatus { template: template.clone(), replicas: Some(*replicas) });
                set(Buffer::READY, true, "AttributesSetSuccessfully", "Its shape and size are known".into());
                let limit = limited_by
                    .as_ref()
                    .map_or("No ResourceQuota limits it".into(), |it| format!("ResourceQuota {it} limits it"));
                set(Buffer::LIMITED_BY_QUOTAS, limited_by.is_some(), "ResourceQuotasAllocated", limit);
            }
            if rules.holds_buffers {
                set(Buffer::PROVISIONING, true, "FakePodsInjected", "Plans keep room for it".into());
            }
        }
        Err(why) => {
            if rules.sizes_buffers {
                status = Some(BufferStatus::default());
                set(Buffer::READY, false, "error", why.clone());
            }
            set(Buffer::PROVISIONING, false, "BufferNotReady", "It is not ready".into());
        }
    }
    let is_shown = conditions.iter().all(|it| buffer.conditions.shows(it))
        && status.as_ref().is_none_or(|it| *it == buffer.status);
    (!is_shown).then(|| StatusEdit {
        kind: Kind::CapacityBuffer,
        key: key.clone(),
        revision: buffer.revision,
        conditions,
        buffer: status,
    })
}
