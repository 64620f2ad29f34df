//! Permissions for the restricted user.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{ControlPlane, User, try_until};

const RBAC: &str = "rbac.authorization.k8s.io";

/// Verbs on resources of one API group.
#[derive(Clone, Debug)]
pub struct Permission {
    group: String,
    resources: Vec<String>,
    verbs: Vec<String>,
    name: Option<String>,
    namespace: Option<String>,
}

impl Permission {
    /// A cluster-wide permission. Resources and verbs are separated by spaces.
    pub fn new(group: &str, resources: &str, verbs: &str) -> Self {
        let words = |text: &str| text.split_whitespace().map(String::from).collect();
        Self { group: group.into(), resources: words(resources), verbs: words(verbs), name: None, namespace: None }
    }

    /// Only for objects of this name.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Only in this namespace.
    pub fn within(self, namespace: &str) -> Self {
        Self { namespace: Some(namespace.into()), ..self }
    }

    /// What upstream's Helm chart grants in `kube-system`. Nodes can be updated, but not patched or deleted.
    pub fn upstream_chart() -> Vec<Self> {
        const READ: &str = "get list watch";
        vec![
            Self::new("", "nodes", "get list watch update"),
            Self::new("", "pods/eviction", "create"),
            Self::new("", "pods/status", "update"),
            Self::new("", "events endpoints", "create patch"),
            Self::new("", "endpoints", "get update").named("cluster-autoscaler"),
            Self::new("", "namespaces pods services replicationcontrollers podtemplates configmaps", READ),
            Self::new("", "persistentvolumeclaims persistentvolumes", READ),
            Self::new("apps", "daemonsets replicasets statefulsets", READ),
            Self::new("batch", "cronjobs", READ),
            Self::new("batch", "jobs", "get list watch patch"),
            Self::new("policy", "poddisruptionbudgets", "list watch"),
            Self::new("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities", READ),
            Self::new("storage.k8s.io", "volumeattachments", READ),
            Self::new("resource.k8s.io", "resourceslices deviceclasses resourceclaims", READ),
            Self::new("coordination.k8s.io", "leases", "create"),
            Self::new("coordination.k8s.io", "leases", "get update").named("cluster-autoscaler"),
            Self::new("", "configmaps", "create").within("kube-system"),
            Self::new("", "configmaps", "get update delete").named("cluster-autoscaler-status").within("kube-system"),
        ]
    }

    /// What upstream's older charts and examples grant: as its chart, less the kinds that it came to read later.
    pub fn upstream_narrow() -> Vec<Self> {
        const LACKING: &str =
            "volumeattachments namespaces cronjobs podtemplates configmaps resourceslices deviceclasses resourceclaims";
        let mut permissions = Self::upstream_chart();
        for permission in permissions.iter_mut().filter(|permission| permission.namespace.is_none()) {
            permission.resources.retain(|resource| !LACKING.split(' ').any(|lacking| lacking == resource));
        }
        permissions.retain(|permission| !permission.resources.is_empty());
        permissions.push(Self::new("", "configmaps", "list watch").within("kube-system"));
        permissions
    }

    /// What governor's example grants its node-reaper. Nothing can be watched, and Nodes can only be patched.
    pub fn governor() -> Vec<Self> {
        vec![
            Self::new("", "nodes pods", "get list patch"),
            Self::new("", "events", "get list create"),
            Self::new("", "pods/eviction", "create"),
            Self::new("batch", "cronjobs", "get patch"),
            Self::new("apps", "daemonsets", "get"),
        ]
    }

    fn rule(&self) -> Value {
        let names = self.name.as_slice();
        json!({"apiGroups": [self.group], "resources": self.resources, "verbs": self.verbs, "resourceNames": names})
    }

    /// Asks whether the first verb is allowed on the first resource.
    fn review(&self) -> Value {
        let first = self.resources.first().map_or("", String::as_str);
        let (resource, subresource) = first.split_once('/').unwrap_or((first, ""));
        json!({"spec": {"user": User::Restricted.name(), "resourceAttributes": {
            "group": self.group, "resource": resource, "subresource": subresource,
            "verb": self.verbs.first(), "name": self.name, "namespace": self.namespace,
        }}})
    }
}

impl ControlPlane {
    /// Adds to what [`User::Restricted`] may do, and waits until the API server honours it.
    pub async fn grant(&self, permissions: &[Permission]) -> Result<()> {
        for permission in permissions {
            self.bind(permission).await?;
        }
        for permission in permissions {
            try_until("a permission takes effect", async || {
                let path = "/apis/authorization.k8s.io/v1/subjectaccessreviews";
                Ok(self.api().post(path, permission.review()).await?["status"]["allowed"] == true)
            })
            .await?;
        }
        Ok(())
    }

    async fn bind(&self, permission: &Permission) -> Result<()> {
        let metadata = json!({"generateName": "lab-"});
        let role = json!({"metadata": metadata, "rules": [permission.rule()]});
        let role = self.api().post(&format!("/apis/{RBAC}/v1/clusterroles"), role).await?;
        let bindings = match &permission.namespace {
            Some(namespace) => format!("/apis/{RBAC}/v1/namespaces/{namespace}/rolebindings"),
            None => format!("/apis/{RBAC}/v1/clusterrolebindings"),
        };
        let binding = json!({
            "metadata": metadata,
            "subjects": [{"kind": "User", "name": User::Restricted.name()}],
            "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": role["metadata"]["name"]},
        });
        self.api().post(&bindings, binding).await.map(drop)
    }
}
