//! Carries out what the engine asks of the storage layer.

use ebbtide_core::model::{Change, Kind, MissingRights, Revision, StorageRef, Text, marks};
use ebbtide_core::protocol::{StorageEdit, StorageReply, StorageRequest};
use http::{Method, StatusCode};
use serde_json::{Value, json};

use super::Executor;
use crate::api::{Failure, escape, section};
use crate::decode::{self, decode};
use crate::kinds::{LONGHORN_API as API, LONGHORN_GROUP as GROUP, resource};
use crate::limit::Lane;
use crate::list::Collection;
use crate::longhorn::{Presence, needs};

const ACCESS_REVIEWS: &str = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";

fn path(kind: Kind, object: &StorageRef) -> String {
    format!("{API}/namespaces/{}/{}/{}", escape(&object.key.namespace), resource(kind).1, escape(&object.key.name))
}

impl Executor {
    pub(super) async fn serve_storage(&self, request: StorageRequest) -> Result<StorageReply, Failure> {
        match request {
            StorageRequest::Rights { namespace } => Ok(StorageReply::Rights(MissingRights {
                to_edit: self.denied(&namespace, [("get", "nodes"), ("update", "nodes")]).await?,
                to_delete: self.denied(&namespace, [("delete", "nodes"), ("delete", "replicas")]).await?,
            })),
            StorageRequest::Survey => self.survey().await,
            StorageRequest::Update { node, revision, edit } => self.update_record(&node, revision, &edit).await,
            StorageRequest::DeleteCopy(copy) => self.delete_record(Kind::VolumeCopy, &copy).await,
            StorageRequest::DeleteNode(node) => self.delete_record(Kind::StorageNode, &node).await,
        }
    }

    /// The server is asked outright, since Longhorn's webhook answers 403 too, and means "try again".
    async fn denied(&self, namespace: &str, rights: [(&str, &str); 2]) -> Result<Vec<Text>, Failure> {
        let mut denied = Vec::new();
        for (verb, resource) in rights {
            let attributes = json!({"namespace": namespace, "group": GROUP, "resource": resource, "verb": verb});
            let review = json!({"spec": {"resourceAttributes": attributes}});
            let answer = self.api.write(Lane::Normal, Method::POST, ACCESS_REVIEWS, &review).await?;
            if serde_json::from_slice::<Value>(&answer)?["status"]["allowed"] != true {
                denied.push(format!("{verb} on {resource}.{GROUP}").into());
            }
        }
        Ok(denied)
    }

    async fn survey(&self) -> Result<StorageReply, Failure> {
        let list = async |kind| {
            let (group, resource) = resource(kind);
            let all = Collection { path: format!("{group}/{resource}"), fields: String::new() };
            all.collect(&self.api, Lane::Urgent, |json| Ok(Some((kind, decode(kind, json, &self.machine_ids))))).await
        };
        let (nodes, records, copies) =
            tokio::try_join!(list(Kind::Node), list(Kind::StorageNode), list(Kind::VolumeCopy))?;
        let kind = Kind::BaseImage;
        let images = match list(kind).await {
            Ok(images) => images.into_iter().chain([(kind, Change::Synced)]).collect(),
            Err(failure) if failure.is(StatusCode::FORBIDDEN) || failure.is(StatusCode::NOT_FOUND) => {
                let presence = Presence::discover(&self.api).await?;
                vec![(kind, presence.instead_of(kind).unwrap_or_else(|| Change::Denied(needs("list", kind))))]
            }
            Err(failure) => return Err(failure),
        };
        Ok(StorageReply::Survey([nodes, records, copies, images].concat()))
    }

    async fn update_record(
        &self,
        node: &StorageRef,
        revision: Revision,
        edit: &StorageEdit,
    ) -> Result<StorageReply, Failure> {
        let path = path(Kind::StorageNode, node);
        let Some(json) = self.find_exactly(Lane::Urgent, &path, &node.uid).await? else {
            return Ok(StorageReply::Gone);
        };
        let record = decode::storage_node(&json)?;
        if record.revision != revision {
            return Ok(StorageReply::Outdated(record));
        }
        if StorageEdit::none(&record) == *edit {
            return Ok(StorageReply::Written(record));
        }
        let mut object: Value = serde_json::from_slice(&json)?;
        apply(edit, &mut object).ok_or_else(|| Failure::Other("the Longhorn node is malformed".into()))?;
        match self.api.write(Lane::Urgent, Method::PUT, &path, &object).await {
            Err(failure) if failure.is_object_missing() => Ok(StorageReply::Gone),
            written => match decode::storage_node(&written?)? {
                stored if StorageEdit::none(&stored) == *edit => Ok(StorageReply::Written(stored)),
                _ => Err(Failure::undone("the Longhorn node")),
            },
        }
    }

    async fn delete_record(&self, kind: Kind, object: &StorageRef) -> Result<StorageReply, Failure> {
        let options = json!({"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": object.uid}});
        match self.api.write(Lane::Normal, Method::DELETE, &path(kind, object), &options).await {
            // The engine's next survey shows whether a 409 was a namesake or a lost race.
            Err(failure) if !failure.is_object_missing() && !failure.is(StatusCode::CONFLICT) => Err(failure),
            _ => Ok(StorageReply::Gone),
        }
    }
}

/// Edits the JSON itself, so that fields from a later Longhorn survive the write.
fn apply(edit: &StorageEdit, node: &mut Value) -> Option<()> {
    let node = node.as_object_mut()?;
    let spec = section(node, "spec")?;
    spec.insert("allowScheduling".into(), edit.open.into());
    spec.insert("evictionRequested".into(), edit.evacuating.into());
    let annotations = section(section(node, "metadata")?, "annotations")?;
    match &edit.mark {
        Some(mark) => annotations.insert(marks::REMOVAL_RECORD.into(), mark.as_str().into()),
        None => annotations.remove(marks::REMOVAL_RECORD),
    };
    Some(())
}
