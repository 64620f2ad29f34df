//! Sorts Machines, pools and Nodes by their Cluster, which goes by `NAMESPACE/NAME`.

use std::collections::BTreeMap;

use super::{ClusterApi, machine_id, status};
use crate::machines::{Object, Origin, Roll};

impl ClusterApi {
    pub(super) fn cluster_id(&self, object: &Object) -> String {
        format!("{}/{}", object.namespace(), self.keys.cluster_of(object))
    }

    /// Machines of no group count too: where every group is empty, the control plane's are all that there is.
    pub(super) fn rolls(&self, machines: &[Object], pools: &[Object]) -> BTreeMap<String, Roll> {
        let mut rolls: BTreeMap<String, Roll> = BTreeMap::new();
        for machine in machines {
            let roll = rolls.entry(self.cluster_id(machine)).or_default();
            let has_node = status::node_name(machine).is_some() && !status::has_lost_its_node(machine);
            roll.machines.extend(machine.text("/spec/providerID").and_then(machine_id));
            roll.joined += usize::from(has_node && !machine.is_deleting());
        }
        for pool in pools {
            let roll = rolls.entry(self.cluster_id(pool)).or_default();
            roll.machines.extend(pool.items("/spec/providerIDList").iter().filter_map(|id| machine_id(id.as_str()?)));
            roll.joined += pool.items("/status/nodeRefs").len();
        }
        rolls
    }

    pub(super) fn origin(&self, node: &Object) -> Origin {
        let cluster = node.annotation(&self.keys.cluster_namespace).zip(node.annotation(&self.keys.cluster_name));
        Origin {
            machine: node.text("/spec/providerID").and_then(machine_id),
            cluster: cluster.map(|(namespace, name)| format!("{namespace}/{name}")),
        }
    }
}
