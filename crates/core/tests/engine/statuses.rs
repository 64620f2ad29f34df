//! The status subresource in the bench's API server.

use ebbtide_core::model::*;
use ebbtide_core::protocol::ApiError;

use crate::bench::*;
use crate::build::*;

impl Bench {
    pub fn write_status(&mut self, edit: StatusEdit) -> Result<(), ApiError> {
        let mut object = self.objects.get(&(edit.kind, edit.key.clone())).cloned().ok_or(ApiError::Conflict)?;
        let (revision, conditions) = match &mut object {
            Object::ProvisioningRequest(request) => (&mut request.revision, &mut request.conditions),
            Object::CapacityBuffer(buffer) => {
                edit.buffer.into_iter().for_each(|status| buffer.status = status);
                (&mut buffer.revision, &mut buffer.conditions)
            }
            other => panic!("{other:?} has no status"),
        };
        if *revision != edit.revision {
            return Err(ApiError::Conflict);
        }
        revision.0 += 1;
        for mut new in edit.conditions {
            new.since =
                conditions.get(&new.name).filter(|old| old.holds == new.holds).map_or(new.since, |old| old.since);
            conditions.0.retain(|old| old.name != new.name);
            conditions.0.push(new);
        }
        self.put(edit.kind, edit.key, object);
        Ok(())
    }

    pub fn put_template(&mut self, name: &str, replica: &Replica) {
        let template = PodTemplate { pod: replica.named(name), generation: 7 };
        self.put(Kind::PodTemplate, key(name), Object::PodTemplate(template.into()));
    }
}

/// Each as `TYPE=STATUS REASON`, in the order of their types.
pub fn spell(conditions: &StatusConditions) -> Vec<String> {
    let mut all = Vec::from_iter(conditions.0.iter().map(|it| format!("{}={} {}", it.name, it.holds, it.reason)));
    all.sort();
    all
}
