//! What groups, annotations and labels are called.

use std::fmt;

use ebbtide_core::model::GroupId;

use crate::machines::Object;

/// The API group, unless `CAPI_GROUP` names another.
pub const DEFAULT_GROUP: &str = "cluster.x-k8s.io";

/// The kinds of object that can be a node group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupKind {
    Deployment,
    Set,
    Pool,
}

impl GroupKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Deployment => "MachineDeployment",
            Self::Set => "MachineSet",
            Self::Pool => "MachinePool",
        }
    }

    pub fn plural(self) -> &'static str {
        match self {
            Self::Deployment => "machinedeployments",
            Self::Set => "machinesets",
            Self::Pool => "machinepools",
        }
    }

    /// Upstream's id, which the priority expander's patterns are written for.
    pub fn id(self, group: &Object) -> GroupId {
        GroupId::new(format!("{self}/{}/{}", group.namespace(), group.name()))
    }

    /// The kind, namespace and name in an id.
    pub fn split(id: &GroupId) -> Option<(Self, &str, &str)> {
        let [kind, namespace, name] = id.as_str().split('/').collect::<Vec<_>>()[..] else { return None };
        let kind = [Self::Deployment, Self::Set, Self::Pool].into_iter().find(|known| known.name() == kind)?;
        (is_name(namespace) && is_name(name)).then_some((kind, namespace, name))
    }
}

impl fmt::Display for GroupKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The keys that lie under the API group's name.
#[derive(Debug)]
pub struct Keys {
    pub min_size: String,
    pub max_size: String,
    pub option_prefix: String,
    pub delete_machine: String,
    pub paused: String,
    pub replicas_managed_by: String,
    pub cluster_name: String,
    pub deployment_name: String,
    pub control_plane: String,
    pub machine: String,
    pub cluster_namespace: String,
}

impl Keys {
    pub fn under(group: &str) -> Self {
        let key = |name: &str| format!("{group}/{name}");
        Self {
            min_size: key("cluster-api-autoscaler-node-group-min-size"),
            max_size: key("cluster-api-autoscaler-node-group-max-size"),
            option_prefix: key("autoscaling-options-"),
            delete_machine: key("delete-machine"),
            paused: key("paused"),
            replicas_managed_by: key("replicas-managed-by"),
            cluster_name: key("cluster-name"),
            deployment_name: key("deployment-name"),
            control_plane: key("control-plane"),
            machine: key("machine"),
            cluster_namespace: key("cluster-namespace"),
        }
    }

    /// The name of the Cluster that an object belongs to, or nothing.
    pub fn cluster_of<'a>(&self, object: &'a Object) -> &'a str {
        object.text("/spec/clusterName").or_else(|| object.label(&self.cluster_name)).unwrap_or_default()
    }
}

/// Whether the text could name an object, an API group or a version, and so means only itself in a path.
pub fn is_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_plain) && text.chars().all(|c| is_plain(c) || c == '-' || c == '.')
}
