//! Planned nodes, built from a template.

use std::sync::Arc;

use crate::fit::{grant_to_daemon, suits};
use crate::model::{
    Cluster, Conditions, DevicePool, GroupId, Host, Needs, Node, NodeName, Pod, PodPolicy, Role, Template, Text, marks,
};
use crate::settings::GrowSettings;

/// A new node of a group, with every DaemonSet that would run on it.
#[derive(Clone, Debug)]
pub(in crate::plan) struct Blueprint(pub Host);

impl Blueprint {
    pub fn new(id: &GroupId, template: &Template, cluster: &Cluster, settings: &GrowSettings) -> Self {
        let mut host = Host::new(Node {
            // No real node's name has a space, so nothing that selects by name can match.
            name: NodeName::new(format!("new {id}")),
            labels: template.labels.clone(),
            taints: template.taints.clone(),
            conditions: Conditions { ready: true, ..Conditions::default() },
            capacity: template.capacity.clone(),
            allocatable: template.allocatable.clone(),
            features: template.features.clone(),
            ..Node::default()
        });
        host.node.labels.insert(marks::HOSTNAME_LABEL, host.node.name.as_str());
        host.node.labels.insert(marks::TEMPLATE_NODE_LABEL, "true");
        host.planned_limits = Some(Arc::new(template.attach_limits.clone()));
        host.free.subtract(&template.overhead);
        host.equip((!template.devices.is_empty()).then(|| DevicePool::planned(&template.devices)), cluster);
        let daemon =
            || Pod { policy: PodPolicy { role: Role::Daemon, ..PodPolicy::default() }.into(), ..Pod::default() };
        if !template.host_ports.is_empty() {
            let needs = Needs { host_ports: template.host_ports.clone(), ..Needs::default() };
            host.add(Arc::new(Pod { needs: needs.into(), ..daemon() }));
        }
        for (key, set) in cluster.objects().daemon_sets() {
            // A daemon that the node has no room for stays pending, and takes none.
            let is_charged = settings.force_daemon_sets || host.free.shortage(&set.needs.requests).is_none();
            if is_charged && suits(&set.needs, &host.node).is_ok() {
                let pod = Arc::new(Pod {
                    key: key.clone(),
                    identity: set.identity.clone(),
                    needs: set.needs.clone(),
                    ..daemon()
                });
                host.add(pod.clone());
                grant_to_daemon(cluster, &mut host, &pod);
            }
        }
        Self(host)
    }

    /// A node with a host name of its own, so that it is its own topology domain.
    pub fn build(&self, serial: usize) -> Host {
        self.named(&format!("{} {serial}", self.0.node.name))
    }

    /// A node that has registered, as it will be once it has started.
    pub fn complete(&self, starting: &Host, cluster: &Cluster) -> Host {
        let mut host = self.named(starting.node.name.as_str());
        host.node.name = starting.node.name.clone();
        starting.node.labels.iter().for_each(|(key, value)| host.node.labels.insert(key, value.clone()));
        // Claims may have some of the devices that it has published.
        if host.planned_devices() <= super::count_published(&starting.node, cluster) {
            host.equip(None, cluster);
        }
        starting.pods.iter().filter(|pod| pod.policy.role == Role::Workload).for_each(|pod| host.add(pod.clone()));
        host
    }

    fn named(&self, name: &str) -> Host {
        let mut host = self.0.clone();
        host.node.labels.insert(marks::HOSTNAME_LABEL, name);
        for (key, _) in self.0.node.labels.iter().filter(|(_, value)| marks::is_per_node(value)) {
            host.node.labels.insert(key, Text::from(format!("{} {name}", marks::PER_NODE_VALUE)));
        }
        host
    }
}
