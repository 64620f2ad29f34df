//! The status subresource of requests and buffers, and the templates of workloads.

use ebbtide_core::model::{Kind, Object, ObjectKey, PodTemplate, StatusCondition, StatusConditions, StatusEdit};
use ebbtide_core::protocol::ApiError;

use super::{World, objects};

fn set(conditions: &mut StatusConditions, new: &StatusCondition) {
    match conditions.0.iter_mut().find(|old| old.name == new.name) {
        Some(old) if old.holds == new.holds => *old = StatusCondition { since: old.since, ..new.clone() },
        Some(old) => *old = new.clone(),
        None => conditions.0.push(new.clone()),
    }
}

impl World {
    pub(super) fn write_status(&mut self, edit: &StatusEdit) -> Result<(), ApiError> {
        let mut object = self.store.get(edit.kind, &edit.key).cloned().ok_or(ApiError::Conflict)?;
        let (revision, conditions) = match &mut object {
            Object::ProvisioningRequest(request) => (&mut request.revision, &mut request.conditions),
            Object::CapacityBuffer(buffer) => {
                edit.buffer.iter().for_each(|status| buffer.status = status.clone());
                (&mut buffer.revision, &mut buffer.conditions)
            }
            _ => return Err(ApiError::Failed("it has no status".into())),
        };
        if *revision != edit.revision {
            return Err(ApiError::Conflict);
        }
        *revision = self.store.next_revision();
        edit.conditions.iter().for_each(|new| set(conditions, new));
        self.store.put(edit.kind, edit.key.clone(), object);
        self.stir();
        Ok(())
    }

    pub(super) fn read_template(&self, kind: Kind, key: &ObjectKey) -> Result<Box<PodTemplate>, ApiError> {
        let workload = self.scenario.workloads.iter().find(|workload| workload.name.0 == key.name);
        let workload = workload.ok_or_else(|| ApiError::Failed(format!("there is no {kind:?} {key}")))?;
        Ok(Box::new(PodTemplate { pod: objects::pod(workload), generation: 1 }))
    }
}
