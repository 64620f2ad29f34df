//! Carries out the engine's requests. Objects are written with PUT, which is all that upstream's role allows, and
//! Nodes with PATCH where governor's role is to be enough.

mod longhorn;
mod pod_lists;
mod reservations;
mod surge;

use std::sync::Arc;

use bytes::Bytes;
use ebbtide_core::model::{Controls, Flap, Node, NodeName, NodeRef, ObjectKey, Pod, PodRef, Revision, marks};
use ebbtide_core::protocol::{ClusterRequest, Freshness, NodeEdit, NodeUpdate, RecordEdit, Reply};
use http::{Method, StatusCode};
use serde_json::{Map, Value, json};

use self::pod_lists::PodLists;
use crate::api::{Api, CALL_DEADLINE, Failure, escape, section};
use crate::decode::{self, Head, MachineIds};
use crate::limit::Lane;
use crate::list::{Collection, Page};
use crate::status_map::{StatusMap, StatusText};

/// Answers each [`ClusterRequest`] within a bounded time.
pub struct Executor {
    pub(crate) api: Api,
    pub(crate) machine_ids: MachineIds,
    status_map: StatusMap,
    control_map: Option<ObjectKey>,
    patches_nodes: bool,
    pod_lists: PodLists,
}

impl Executor {
    /// `status_map` names the status ConfigMap.
    pub fn new(api: Api, machine_ids: MachineIds, status_map: ObjectKey) -> Self {
        Self {
            status_map: StatusMap::new(api.clone(), status_map),
            api,
            machine_ids,
            control_map: None,
            patches_nodes: false,
            pod_lists: PodLists::default(),
        }
    }

    /// One that reads instructions from this ConfigMap.
    pub fn obeying(self, control_map: ObjectKey) -> Self {
        Self { control_map: Some(control_map), ..self }
    }

    /// One that writes Nodes with PATCH, and with PUT only if that is forbidden.
    pub fn patching(self) -> Self {
        Self { patches_nodes: true, ..self }
    }

    /// Sets the status that the next write of the ledger carries.
    pub fn set_status(&self, status: StatusText) {
        self.status_map.set_status(status);
    }

    /// Makes the calls that the request stands for, each of them once.
    pub async fn execute(&self, request: ClusterRequest) -> Reply {
        match request {
            ClusterRequest::UpdateNode { node, revision, edit } => {
                Reply::Node(self.update_node(&node, revision, &edit).await.map_err(Into::into))
            }
            ClusterRequest::DeleteNode(node) => Reply::Done(self.delete_node(&node).await.map_err(Into::into)),
            ClusterRequest::ListPods(node, freshness) => {
                Reply::Pods(self.list_pods(&node, freshness).await.map_err(Into::into))
            }
            ClusterRequest::ListNodes => Reply::Nodes(self.list_nodes().await.map_err(Into::into)),
            ClusterRequest::ListFlaps => Reply::Flaps(self.list_flaps().await.map_err(Into::into)),
            ClusterRequest::Evict { pod, grace } => {
                let options = json!({"gracePeriodSeconds": grace.as_secs()});
                Reply::Done(self.evict(&pod, options).await.map_err(Into::into))
            }
            ClusterRequest::DryRunEviction(pod) => {
                Reply::Done(self.evict(&pod, json!({"dryRun": ["All"]})).await.map_err(Into::into))
            }
            ClusterRequest::Reparent { pod, deployment, mark } => {
                Reply::Done(self.reparent(&pod, &deployment, mark).await.map_err(Into::into))
            }
            ClusterRequest::RestoreParent(pod, mark) => {
                Reply::Done(self.restore_parent(&pod, &mark).await.map_err(Into::into))
            }
            ClusterRequest::Storage(request) => Reply::Storage(self.serve_storage(request).await.map_err(Into::into)),
            ClusterRequest::WriteStatus(edit) => Reply::Done(self.write_status(&edit).await),
            ClusterRequest::ReadTemplate(kind, key) => {
                Reply::Template(self.read_template(kind, &key).await.map_err(Into::into))
            }
            ClusterRequest::ReadControls => Reply::Controls(self.read_controls().await.map_err(Into::into)),
            ClusterRequest::ReadLedger => Reply::Ledger(self.status_map.read().await.map_err(Into::into)),
            ClusterRequest::WriteLedger { expected, text } => {
                Reply::LedgerWritten(self.status_map.write(expected, text).await)
            }
        }
    }

    async fn update_node(&self, node: &NodeRef, revision: Revision, edit: &NodeEdit) -> Result<NodeUpdate, Failure> {
        let is_soft = edit.record == RecordEdit::Keep
            && edit.cordon.is_none()
            && edit.add_taints.iter().all(|taint| !taint.is_hard());
        let lane = if is_soft { Lane::Background } else { Lane::Urgent };
        let path = node_path(&node.name);
        let Some(json) = self.find_exactly(lane, &path, node.uid.as_str()).await? else { return Ok(NodeUpdate::Gone) };
        if Head::of(&json).revision()? != revision {
            return self.node(&json).map(NodeUpdate::Outdated);
        }
        let mut object: Value = serde_json::from_slice(&json)?;
        apply(edit, &mut object).ok_or_else(|| Failure::Other("the Node is malformed".into()))?;
        match self.write_node(lane, &path, edit, &object).await {
            Ok(written) => self.node(&written).map(NodeUpdate::Written),
            Err(failure) if failure.is_object_missing() => Ok(NodeUpdate::Gone),
            Err(failure) if failure.is(StatusCode::CONFLICT) => {
                let current = self.find_exactly(lane, &path, node.uid.as_str()).await?;
                current.map_or(Ok(NodeUpdate::Gone), |json| self.node(&json).map(NodeUpdate::Outdated))
            }
            Err(failure) => Err(failure),
        }
    }

    async fn write_node(&self, lane: Lane, path: &str, edit: &NodeEdit, edited: &Value) -> Result<Bytes, Failure> {
        let put = self.api.write(lane, Method::PUT, path, edited);
        if !self.patches_nodes {
            return put.await;
        }
        match self.api.write(lane, Method::PATCH, path, &merge_patch(edit, edited)).await {
            Err(refusal) if refusal.is(StatusCode::FORBIDDEN) => {
                put.await.map_err(|failure| if failure.is(StatusCode::FORBIDDEN) { refusal } else { failure })
            }
            answer => answer,
        }
    }

    fn node(&self, json: &[u8]) -> Result<Box<Node>, Failure> {
        Ok(Box::new(decode::node(json, &self.machine_ids)?))
    }

    /// The object at `path`, unless it is gone or another has taken its name.
    pub(crate) async fn find_exactly(&self, lane: Lane, path: &str, uid: &str) -> Result<Option<Bytes>, Failure> {
        let Some(json) = self.api.find(lane, path).await? else { return Ok(None) };
        match Head::of(&json).uid.as_str() {
            "" => Err(Failure::Other("the answer names no UID".into())),
            found => Ok((found == uid).then_some(json)),
        }
    }

    async fn delete_node(&self, node: &NodeRef) -> Result<(), Failure> {
        let path = node_path(&node.name);
        let options = json!({"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": {"uid": node.uid}});
        let result = self.api.write(Lane::Normal, Method::DELETE, &path, &options).await;
        self.gone_is_success(result.map(drop), &path, node.uid.as_str()).await
    }

    async fn evict(&self, pod: &PodRef, mut options: Value) -> Result<(), Failure> {
        let path = pod_path(pod);
        // Admission webhooks learn of a dry run only from the query.
        let query = if options.get("dryRun").is_some() { "?dryRun=All" } else { "" };
        options["preconditions"] = json!({"uid": pod.uid});
        let eviction =
            json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": pod.key, "deleteOptions": options});
        let result = self.api.write(Lane::Normal, Method::POST, &format!("{path}/eviction{query}"), &eviction).await;
        self.gone_is_success(result.map(drop), &path, pod.uid.as_str()).await
    }

    /// A failed UID precondition answers 409, but so does a lost race, so a read tells them apart.
    async fn gone_is_success(&self, result: Result<(), Failure>, path: &str, uid: &str) -> Result<(), Failure> {
        match result {
            Err(failure) if failure.is_object_missing() => Ok(()),
            Err(failure) if failure.is(StatusCode::CONFLICT) => {
                self.find_exactly(Lane::Normal, path, uid).await?.map_or(Ok(()), |_| Err(failure))
            }
            other => other,
        }
    }

    async fn list_pods(&self, NodeRef { name, uid }: &NodeRef, freshness: Freshness) -> Result<Vec<Pod>, Failure> {
        let pods = self.pod_lists.on(name, freshness, &self.api).await?;
        let node = self.find_exactly(Lane::Urgent, &node_path(name), uid.as_str()).await?;
        node.map(|_| pods).ok_or_else(|| Failure::Other("the Node is gone, or another has taken its name".into()))
    }

    async fn list_nodes(&self) -> Result<Vec<Node>, Failure> {
        let nodes = Collection { path: "/api/v1/nodes".into(), fields: String::new() };
        nodes.collect(&self.api, Lane::Urgent, |json| Ok(Some(decode::node(json, &self.machine_ids)?))).await
    }

    /// By a list, which the watch needs too, so that no role has to allow more.
    async fn read_controls(&self) -> Result<Arc<Controls>, Failure> {
        let Some(key) = &self.control_map else { return Ok(Arc::default()) };
        let url = Collection::config_map(&key.namespace, &key.name).url("limit=1");
        let bytes = self.api.get(Lane::Free, &url, CALL_DEADLINE).await?;
        let page: Page = serde_json::from_slice(&bytes)?;
        let found = page.items().next().map(decode::controls).transpose()?;
        Ok(found.map(|(_, controls)| controls).unwrap_or_default())
    }

    /// An event that cannot be decoded is no reason to reap, and is left out.
    async fn list_flaps(&self) -> Result<Vec<Flap>, Failure> {
        let fields = "involvedObject.kind=Node,reason=NodeReady".into();
        let events = Collection { path: "/api/v1/events".into(), fields };
        events.collect(&self.api, Lane::Background, |json| Ok(decode::flap(json).ok())).await
    }
}

fn pod_path(pod: &PodRef) -> String {
    format!("/api/v1/namespaces/{}/pods/{}", escape(&pod.key.namespace), escape(&pod.key.name))
}

fn node_path(name: &NodeName) -> String {
    format!("/api/v1/nodes/{}", escape(name.as_str()))
}

/// Edits the JSON itself, so that fields from a later Kubernetes survive the write.
fn apply(edit: &NodeEdit, node: &mut Value) -> Option<()> {
    let node = node.as_object_mut()?;
    let spec = section(node, "spec")?;
    let taints = spec.entry("taints").or_insert_with(|| json!([])).as_array_mut()?;
    taints.retain(|taint| !edit.remove_taints.iter().any(|key| taint["key"] == *key));
    taints.extend(edit.add_taints.iter().map(|taint| json!(taint)));
    if let Some(cordon) = edit.cordon {
        spec.insert("unschedulable".into(), cordon.into());
    }
    let annotations = section(section(node, "metadata")?, "annotations")?;
    match &edit.record {
        RecordEdit::Keep => None,
        RecordEdit::Set(record) => annotations.insert(marks::REMOVAL_RECORD.into(), record.as_str().into()),
        RecordEdit::Clear => annotations.remove(marks::REMOVAL_RECORD),
    };
    for (key, value) in &edit.annotate {
        match value {
            Some(value) => annotations.insert((*key).into(), value.as_str().into()),
            None => annotations.remove(*key),
        };
    }
    Some(())
}

/// What turns the Node that was read into `edited`, and fits no other version. A merge patch replaces a list whole, so it
/// repeats every taint; an annotation that is not in `edited` becomes null, which removes it.
fn merge_patch(edit: &NodeEdit, edited: &Value) -> Value {
    let (metadata, spec) = (&edited["metadata"], &edited["spec"]);
    let keys = edit.annotate.iter().map(|(key, _)| *key).chain([marks::REMOVAL_RECORD]);
    let annotations: Map<_, _> = keys.map(|key| (key.into(), metadata["annotations"][key].clone())).collect();
    json!({
        "metadata": {"uid": metadata["uid"], "resourceVersion": metadata["resourceVersion"], "annotations": annotations},
        "spec": {"taints": spec["taints"], "unschedulable": spec["unschedulable"]},
    })
}

#[cfg(test)]
mod tests {
    use ebbtide_core::model::{Taint, TaintEffect};

    use super::*;

    #[test]
    fn an_edit_changes_only_what_it_names() {
        let foreign = json!({"key": "other", "effect": "NoExecute", "timeAdded": "2026-01-01T00:00:00Z"});
        let mut node = json!({
            "metadata": {"uid": "u", "resourceVersion": "7", "annotations": {"old": "1"}},
            "spec": {"future": [1], "taints": [{"key": marks::CANDIDATE_TAINT, "effect": "PreferNoSchedule"}, foreign]},
        });
        let edit = NodeEdit {
            add_taints: vec![Taint::new(marks::LEAVING_TAINT, "1", TaintEffect::NoSchedule)],
            remove_taints: vec![marks::CANDIDATE_TAINT],
            cordon: Some(true),
            record: RecordEdit::Set("{}".into()),
            annotate: vec![("new", Some("1".into())), ("old", None)],
        };
        apply(&edit, &mut node).unwrap();
        let leaving = json!({"key": marks::LEAVING_TAINT, "value": "1", "effect": "NoSchedule"});
        let expected = json!({
            "metadata": {"uid": "u", "resourceVersion": "7", "annotations": {marks::REMOVAL_RECORD: "{}", "new": "1"}},
            "spec": {"future": [1], "unschedulable": true, "taints": [foreign, leaving]},
        });
        assert_eq!(node, expected);
        let annotations = json!({marks::REMOVAL_RECORD: "{}", "new": "1", "old": null});
        let patch = json!({
            "metadata": {"uid": "u", "resourceVersion": "7", "annotations": annotations},
            "spec": {"unschedulable": true, "taints": [foreign, leaving]},
        });
        assert_eq!(merge_patch(&edit, &node), patch);
    }
}
