//! The cluster that holds the machine objects, and what its answers prove.

use ebbtide_cluster::{Api, Connection, ObjectError, Objects, Rate};
use ebbtide_core::protocol::CloudError;
use futures::FutureExt;
use serde_json::Value;

use super::{Kind, Object};
use crate::{Answer, Setup, SetupError};

pub struct Client(Objects);

/// The way to the cluster with the Nodes, which must be the one that the engine watches.
pub(crate) fn served_cluster(setup: &Setup) -> Connection {
    let (kubeconfig, context) = (setup.kubeconfig.clone(), setup.context.clone());
    Connection { kubeconfig, context, is_a_persons: setup.is_a_persons, server: None }
}

impl Client {
    /// With no file, the pod's service account is used. `setting` is the flag or variable that would give one.
    pub fn connect(connection: &Connection, setting: &str, setup: &Setup) -> Result<Self, SetupError> {
        let rate = Rate { per_second: setup.control_qps, burst: setup.control_burst };
        // Loading credentials reads files, and waits for nothing.
        let api = Api::set_by(setting, connection, rate).now_or_never();
        let api = api.ok_or_else(|| SetupError(format!("{setting}: the credentials cannot be loaded at once")))?;
        Ok(Self(Objects::new(api.map_err(|error| SetupError(error.to_string()))?)))
    }

    /// A client for the calls of a write, which has a deadline to meet and must not queue behind a scan.
    pub(super) fn urgent(&self) -> Self {
        Self(self.0.urgent())
    }

    /// The objects of one namespace, or of all.
    pub async fn list(&self, kind: &Kind, namespace: Option<&str>) -> Answer<Vec<Object>> {
        self.select(kind, namespace, "").await
    }

    /// Every object of a kind, each made into a `T` as its page arrives.
    pub(super) async fn list_as<T>(&self, kind: &Kind, shrink: impl Fn(&Object) -> T) -> Answer<Vec<T>> {
        self.0.list(&kind.path(None), "", |json| shrink(&Object::new(kind, json))).await.map_err(meaning)
    }

    /// Those that pass a label selector.
    pub async fn select(&self, kind: &Kind, namespace: Option<&str>, labels: &str) -> Answer<Vec<Object>> {
        self.0.list(&kind.path(namespace), labels, |json| Object::new(kind, json)).await.map_err(meaning)
    }

    pub async fn find(&self, kind: &Kind, namespace: &str, name: &str) -> Answer<Option<Object>> {
        let found = self.0.find(&kind.path(Some(namespace)), name).await.map_err(meaning)?;
        Ok(found.map(|json| Object::new(kind, json)))
    }

    /// One of the server's discovery documents, unless it serves none at that path.
    #[cfg_attr(not(feature = "clusterapi"), expect(dead_code, reason = "only Cluster API has several versions"))]
    pub async fn document(&self, path: &str) -> Answer<Option<Value>> {
        match self.0.get(path).await {
            Err(ObjectError { status: Some(404), .. }) => Ok(None),
            other => other.map(Some).map_err(meaning),
        }
    }

    /// Writes an object back, unless it has changed since it was read.
    pub(super) async fn update(&self, object: &Object) -> Answer<()> {
        let collection = object.kind.path(Some(object.namespace()));
        self.0.replace(&collection, object.name(), &object.json).await.map(drop).map_err(meaning)
    }

    pub(super) async fn delete(&self, object: &Object) -> Answer<()> {
        let collection = object.kind.path(Some(object.namespace()));
        self.0.delete(&collection, object.name(), object.uid()).await.map_err(meaning)
    }
}

/// The API server gives these statuses before it stores anything. A 404 may be a proxy's, or an object that has gone.
fn meaning(error: ObjectError) -> CloudError {
    match error.status {
        Some(401 | 409 | 429) => CloudError::Busy(error.to_string()),
        Some(400 | 403 | 405 | 413 | 422) => CloudError::Refused(error.to_string()),
        _ => CloudError::Unknown(error.to_string()),
    }
}
