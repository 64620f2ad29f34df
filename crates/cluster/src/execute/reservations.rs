//! The calls for requests and buffers.

use ebbtide_core::model::{Kind, Moment, ObjectKey, PodTemplate, StatusEdit, Timestamp};
use ebbtide_core::protocol::ApiError;
use http::Method;
use serde_json::{Value, json};

use super::Executor;
use crate::api::{CALL_DEADLINE, Failure, escape, section};
use crate::decode::{self, Head};
use crate::discovery::served_at;
use crate::kinds::resource;
use crate::limit::Lane;

fn path(group: &str, kind: Kind, key: &ObjectKey) -> String {
    format!("{group}/namespaces/{}/{}/{}", escape(&key.namespace), resource(kind).1, escape(&key.name))
}

impl Executor {
    pub(super) async fn write_status(&self, edit: &StatusEdit) -> Result<(), ApiError> {
        let group =
            served_at(&self.api, edit.kind).await?.ok_or_else(|| ApiError::Failed("its kind is not served".into()))?;
        let path = path(&group, edit.kind, &edit.key);
        let json = self.api.find(Lane::Normal, &path).await?;
        let json =
            json.filter(|json| Head::of(json).revision().ok() == Some(edit.revision)).ok_or(ApiError::Conflict)?;
        let mut object: Value = serde_json::from_slice(&json).map_err(Failure::from)?;
        apply(edit, &mut object).ok_or_else(|| ApiError::Failed("the object is malformed".into()))?;
        Ok(self.api.write(Lane::Normal, Method::PUT, &format!("{path}/status"), &object).await.map(drop)?)
    }

    pub(super) async fn read_template(&self, kind: Kind, key: &ObjectKey) -> Result<Box<PodTemplate>, Failure> {
        let json = self.api.get(Lane::Background, &path(resource(kind).0, kind, key), CALL_DEADLINE).await?;
        Ok(decode::workload_template(&json)?.into())
    }
}

fn apply(edit: &StatusEdit, object: &mut Value) -> Option<()> {
    let generation = object["metadata"]["generation"].clone();
    let status = section(object.as_object_mut()?, "status")?;
    if let Some(buffer) = &edit.buffer {
        let template = buffer.template.as_ref();
        status.insert("podTemplateRef".into(), template.map(|(name, _)| json!({"name": name})).into());
        status.insert("podTemplateGeneration".into(), template.map(|(_, generation)| *generation).into());
        status.insert("replicas".into(), buffer.replicas.into());
        status.insert("provisioningStrategy".into(), ebbtide_core::model::CapacityBuffer::ACTIVE_CAPACITY.into());
        status.retain(|_, value| !value.is_null());
    }
    let conditions = status.entry("conditions").or_insert_with(|| json!([])).as_array_mut()?;
    for wanted in &edit.conditions {
        let (holds, now) =
            (if wanted.holds { "True" } else { "False" }, Timestamp::from_unix_seconds(wanted.since.unix_seconds()));
        let at = conditions.iter().position(|it| it["type"] == wanted.name.as_str());
        let unchanged = at.map(|at| conditions.remove(at)).filter(|it| it["status"] == holds);
        let condition = json!({
            "type": wanted.name, "status": holds, "reason": wanted.reason, "message": wanted.message,
            "observedGeneration": generation,
            "lastTransitionTime": unchanged.map_or_else(|| json!(Moment(now)), |it| it["lastTransitionTime"].clone()),
        });
        conditions.insert(at.unwrap_or(conditions.len()), condition);
    }
    Some(())
}
