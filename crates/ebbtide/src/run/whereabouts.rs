//! The pod and the node that this process runs on, which the reaper takes last.

use ebbtide_core::model::{NodeName, ObjectKey};
use ebbtide_core::settings::ReapSettings;
use ebbtide_providers::Env;

const ACCOUNT_NAMESPACE: &str = "/var/run/secrets/kubernetes.io/serviceaccount/namespace";

/// Governor's manifest sets the three variables. Upstream's sets none, but a pod's host name is its own name.
pub fn fill(reap: &mut ReapSettings, env: &Env) {
    let name = env.get("POD_NAME").or_else(|| env.get("HOSTNAME"));
    let namespace = env.get("POD_NAMESPACE").map(String::from);
    let namespace = namespace.or_else(|| std::fs::read_to_string(ACCOUNT_NAMESPACE).ok());
    reap.own_pod = namespace.zip(name).map(|(namespace, name)| ObjectKey::new(namespace.trim(), name));
    reap.own_node = env.get("NODE_NAME").map(NodeName::new);
}
