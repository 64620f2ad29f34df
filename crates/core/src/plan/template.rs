//! What a group's next node will look like: a copy of a live one, else a remembered copy, else the provider's word.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use super::Situation;
use super::census::{GroupCensus, NodeState};
use crate::fit::suits;
use crate::model::{
    Cluster, Conditions, Group, GroupId, Host, Learned, Member, Needs, Node, NodeName, NodeUid, ObjectKey, OwnerKind,
    Pod, PodPolicy, Resources, Role, Taint, Template, marks,
};
use crate::settings::HealthSettings;

/// With nothing to compare a node with, only age suggests that its agents have finished.
pub(super) const SETTLED_AGE: Duration = Duration::from_secs(60);

/// The older labels that kubelets still copy from the stable ones.
const BETA_LABELS: [(&str, &str); 5] = [
    ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"),
    ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"),
    ("topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"),
    ("kubernetes.io/os", "beta.kubernetes.io/os"),
    ("kubernetes.io/arch", "beta.kubernetes.io/arch"),
];

/// What a node of the group should look like once it has started, as far as was known before this census.
pub(super) fn expected(group: &Group) -> Option<&Template> {
    group.memory.learned.as_ref().map(|learned| &learned.template).or(group.declared_template())
}

/// The group's template. One that is copied from a good node is remembered.
pub(super) fn of(
    group: &mut Group,
    census: &GroupCensus,
    members: &HashMap<NodeUid, Member>,
    cluster: &Cluster,
    situation: Situation,
) -> Option<Template> {
    let health = &situation.settings.health;
    let declared = group.declared_template().map(|template| from_provider(template, health));
    let definition =
        declared.as_ref().map(|template| (template.capacity.clone(), template.taints.clone(), template.labels.clone()));
    group
        .memory
        .learned
        .take_if(|learned| learned.declared.is_some() && definition.is_some() && learned.declared != definition);
    let hosts = || census.nodes.iter().filter_map(|(slot, state)| Some((cluster.host(*slot)?, *state)));
    let comparable = expected(group).is_some();
    let good = hosts().filter(|(host, state)| {
        *state == NodeState::Ready
            && !host.node.cordoned
            && (comparable || situation.now.since(host.node.created) >= SETTLED_AGE)
    });
    if let Some(host) = most_typical(good.map(|(host, _)| host)) {
        let mut template = from_host(host, cluster, health);
        // A taint that was set by hand would otherwise keep an empty group from ever growing again.
        let first_taints = members.get(&host.node.uid).map_or(&[][..], |member| &member.first_taints);
        let is_inborn = |taint: &Taint| {
            expected(group).is_none_or(|before| before.taints.contains(taint)) || first_taints.contains(&taint.key)
        };
        // One that declares this node faulty says nothing of the next.
        let is_reaped = |taint: &Taint| situation.settings.reap.taints.iter().any(|rule| rule.matches(taint));
        template.taints.retain(|taint| is_inborn(taint) || !is_reaped(taint));
        let taints = template.taints.iter().filter(|taint| is_inborn(taint)).cloned().collect();
        let known = definition.or_else(|| group.memory.learned.take()?.declared);
        group.memory.learned = Some(Learned { template: Template { taints, ..template.clone() }, declared: known });
        return Some(with_declared(template, declared));
    }
    match (&group.memory.learned, declared) {
        (Some(learned), declared) => Some(with_declared(learned.template.clone(), declared)),
        (None, Some(declared)) => Some(declared),
        (None, None) => most_typical(hosts().map(|(host, _)| host)).map(|host| from_host(host, cluster, health)),
    }
}

/// The node least likely to have been changed by hand or by a fault, and of those the newest.
fn most_typical<'a>(hosts: impl Iterator<Item = &'a Host>) -> Option<&'a Host> {
    hosts.min_by_key(|Host { node, .. }| {
        let taints = node.taints.iter().filter(|taint| taint.is_hard()).count();
        (taints, Reverse(node.allocatable.devices().count()), Reverse(node.created), &node.name)
    })
}

fn lasting_taints<'a>(taints: impl Iterator<Item = &'a Taint>, health: &HealthSettings) -> Vec<Taint> {
    let is_passing = |key: &str| {
        marks::is_our_taint(key)
            || marks::is_condition_taint(key)
            || marks::CLOUD_TAINTS.contains(&key)
            || health.is_startup_taint(key)
            || health.is_status_taint(key)
    };
    taints.filter(|taint| !is_passing(&taint.key)).cloned().collect()
}

fn from_provider(declared: &Template, health: &HealthSettings) -> Template {
    let mut template = Template { taints: lasting_taints(declared.taints.iter(), health), ..declared.clone() };
    template.labels.retain(|key| key != marks::HOSTNAME_LABEL);
    for (stable, beta) in BETA_LABELS {
        if let Some(value) = declared.labels.get(stable) {
            template.labels.insert(beta, value.clone());
        }
    }
    template
}

fn from_host(host: &Host, cluster: &Cluster, health: &HealthSettings) -> Template {
    let node = &host.node;
    let mut labels = node.labels.clone();
    labels.retain(|key| key != marks::HOSTNAME_LABEL);
    let (mut overhead, mut host_ports) = (Resources::default(), Vec::new());
    for pod in host.pods.iter().filter(|pod| pod.policy.role != Role::Workload && !pod.is_terminating()) {
        let mut requests = pod.needs.requests.clone();
        // Every DaemonSet is charged when the node is built. Only what admission added to its pod is left to count.
        if let Some(owner) = pod.policy.owner.as_ref().filter(|owner| owner.kind == OwnerKind::DaemonSet)
            && let Some(set) =
                cluster.objects().daemon_set(&ObjectKey::new(pod.key.namespace.clone(), owner.name.clone()))
        {
            requests.raise_to(&set.needs.requests);
            requests.subtract(&set.needs.requests);
        } else {
            host_ports.extend(pod.needs.host_ports.iter().cloned());
        }
        overhead.add(&requests);
    }
    Template {
        labels,
        taints: lasting_taints(node.taints.iter().filter(|taint| !is_late(host, taint)), health),
        capacity: node.capacity.clone(),
        allocatable: node.allocatable.clone(),
        overhead,
        host_ports,
        attach_limits: cluster.objects().attach_limits(&node.name).cloned().unwrap_or_default(),
    }
}

/// Whether a pod that does not tolerate the taint is on the node, which shows that the node was not born with it.
pub(super) fn is_late(host: &Host, taint: &Taint) -> bool {
    taint.is_hard() && host.pods.iter().any(|pod| pod.policy.role == Role::Workload && !pod.needs.tolerates(taint))
}

/// Adds the devices that only the provider knows of.
fn with_declared(mut template: Template, declared: Option<Template>) -> Template {
    let Some(declared) = declared else { return template };
    for device in declared.allocatable.devices() {
        if template.allocatable.get(device) == 0 {
            template.allocatable.set(device, declared.allocatable.get(device));
        }
    }
    template
}

/// A new node of a group, with every DaemonSet that would run on it.
#[derive(Clone, Debug)]
pub(super) struct Blueprint(pub Host);

impl Blueprint {
    pub fn new(id: &GroupId, template: &Template, cluster: &Cluster) -> Self {
        let mut host = Host::new(Node {
            // No real node's name has a space, so nothing that selects by name can match.
            name: NodeName::new(format!("new {id}")),
            labels: template.labels.clone(),
            taints: template.taints.clone(),
            conditions: Conditions { ready: true, ..Conditions::default() },
            capacity: template.capacity.clone(),
            allocatable: template.allocatable.clone(),
            ..Node::default()
        });
        host.node.labels.insert(marks::HOSTNAME_LABEL, host.node.name.as_str());
        host.planned_limits = Some(Arc::new(template.attach_limits.clone()));
        host.free.subtract(&template.overhead);
        let daemon =
            || Pod { policy: PodPolicy { role: Role::Daemon, ..PodPolicy::default() }.into(), ..Pod::default() };
        if !template.host_ports.is_empty() {
            let needs = Needs { host_ports: template.host_ports.clone(), ..Needs::default() };
            host.add(Arc::new(Pod { needs: needs.into(), ..daemon() }));
        }
        for (key, set) in cluster.objects().daemon_sets() {
            if suits(&set.needs, &host.node).is_ok() {
                host.add(Arc::new(Pod {
                    key: key.clone(),
                    identity: set.identity.clone(),
                    needs: set.needs.clone(),
                    ..daemon()
                }));
            }
        }
        Self(host)
    }

    /// A node with a host name of its own, so that it is its own topology domain.
    pub fn build(&self, serial: usize) -> Host {
        let mut host = self.0.clone();
        host.node.labels.insert(marks::HOSTNAME_LABEL, format!("{} {serial}", host.node.name));
        host
    }

    /// A node that has registered, as it will be once it has started.
    pub fn complete(&self, starting: &Host) -> Host {
        let mut host = self.0.clone();
        host.node.name = starting.node.name.clone();
        starting.node.labels.iter().for_each(|(key, value)| host.node.labels.insert(key, value.clone()));
        starting.pods.iter().filter(|pod| pod.policy.role == Role::Workload).for_each(|pod| host.add(pod.clone()));
        host
    }
}
