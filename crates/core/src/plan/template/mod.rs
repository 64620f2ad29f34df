//! What a group's next node will look like: what its live ones share, else a remembered copy, else the provider's word.

mod blueprint;
mod definition;
mod devices;
mod labels;

use std::cmp::Reverse;
use std::time::Duration;

use hashbrown::HashMap;

pub(super) use self::blueprint::Blueprint;
pub(super) use self::devices::{awaits_slices, count_published, published};
pub(super) use self::labels::ZoneKeys;
use self::labels::{GroupLabels, Witnesses};
use super::Situation;
use super::census::{GroupCensus, NodeState};
use super::devices::is_accelerator;
use crate::model::{
    Cluster, Definition, Group, Host, Labels, Learned, Member, NodeUid, ObjectKey, OwnerKind, Resources, Role, Taint,
    Template, Text, marks,
};
use crate::settings::HealthSettings;

/// With nothing to compare a node with, only age suggests that its agents have finished.
pub(crate) const SETTLED_AGE: Duration = Duration::from_secs(60);

/// The older labels that kubelets still copy from the stable ones.
pub(super) const BETA_LABELS: [(&str, &str); 5] = [
    ("node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"),
    ("topology.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/zone"),
    ("topology.kubernetes.io/region", "failure-domain.beta.kubernetes.io/region"),
    ("kubernetes.io/os", "beta.kubernetes.io/os"),
    ("kubernetes.io/arch", "beta.kubernetes.io/arch"),
];

/// Where a template comes from.
#[derive(Debug, Default)]
pub(crate) enum Origin {
    /// The provider's word, with nominal sizes and only the labels that it knows of.
    #[default]
    Declared,
    /// Nodes. `shared` has the keys of the undeclared labels on which several of them agree now.
    Measured { shared: Vec<Text> },
}

/// What a node of the group should look like once it has started, as far as was known before this census.
pub(super) fn expected(group: &Group) -> Option<&Template> {
    group.memory.learned.as_ref().map(|learned| &learned.template).or(group.declared_template())
}

/// The group's template. `learned` is what was known of it, and is brought up to date.
pub(super) fn of(
    group: &Group,
    learned: &mut Option<Learned>,
    census: &GroupCensus,
    members: &HashMap<NodeUid, Member>,
    cluster: &Cluster,
    situation: Situation,
) -> Option<(Template, Origin)> {
    let (mut template, origin) = known(group, learned, census, members, cluster, situation)?;
    devices::fill(&mut template.devices, devices::configured(group, &template.labels, situation.settings));
    Some((template, origin))
}

/// The same, as far as its nodes and its provider tell.
fn known(
    group: &Group,
    learned: &mut Option<Learned>,
    census: &GroupCensus,
    members: &HashMap<NodeUid, Member>,
    cluster: &Cluster,
    situation: Situation,
) -> Option<(Template, Origin)> {
    let Situation { now, settings, .. } = situation;
    let declared = group.declared_template().map(|template| from_provider(template, &settings.health));
    let hosts = || census.nodes.iter().filter_map(|(slot, state)| Some((cluster.host(*slot)?, *state)));
    let nodes = Vec::from_iter(hosts().map(|(host, _)| &host.node));
    if let Some((learned, declared)) = learned.as_mut().zip(declared.as_ref()) {
        definition::follow(learned, group, declared, &nodes, cluster);
    }
    let comparable = expected(group).is_some();
    let good = hosts().filter(|(host, state)| {
        *state == NodeState::Ready && !host.node.cordoned && (comparable || now.since(host.node.created) >= SETTLED_AGE)
    });
    let good = of_latest_kind(good.map(|(host, _)| host).collect(), group, learned.as_ref());
    if let Some(typical) = most_typical(good.iter().copied(), cluster) {
        let before = learned.as_ref();
        let mut outdated = (declared.as_ref())
            .and_then(|declared| definition::outdated_at_first_sight(group, declared, &typical.node, cluster))
            .or_else(|| before?.outdated.clone());
        outdated.iter_mut().filter(|it| !it.includes(&typical.node)).for_each(|it| it.definition = None);
        let former = outdated.as_ref().and_then(|it| it.definition.as_ref());

        let declared_labels = former.map(|it| &it.2).or(declared.as_ref().map(|it| &it.labels));
        let witnesses = Witnesses::new(&typical.node, good.iter().map(|host| &host.node), now);
        let GroupLabels { labels, shared, strays } = witnesses.group_labels(declared_labels, before);
        let mut template = from_host(typical, labels, cluster, &settings.health);
        template.devices = devices::measured(&typical.node, before.map(|it| &it.template), cluster);
        devices::fill(&mut template.devices, declared.iter().flat_map(|it| &it.devices));
        let is_declared = |name: &str| declared.as_ref().is_some_and(|it| it.allocatable.get(name) > 0);
        // Accelerators come with the machine type, so a node that lacks one is the faulty one.
        for name in typical.node.allocatable.devices().filter(|name| !is_declared(name) && !is_accelerator(name)) {
            if witnesses.is_stray_device(name) {
                [&mut template.capacity, &mut template.allocatable].into_iter().for_each(|it| it.set(name, 0));
            }
        }
        if let Some((former, declared)) = former.zip(declared.as_ref()) {
            definition::update(&mut template, former, declared);
        }
        let origin = if former.is_some() { Origin::Declared } else { Origin::Measured { shared } };
        let expected = before.map(|it| &it.template).or(group.declared_template());
        let copied = members.get(&typical.node.uid);
        let taints = sift_taints(&mut template, expected, before, copied, good.len() == 1, situation);
        let assumed_taints =
            Vec::from_iter(template.taints.iter().filter(|it| !taints.contains(it)).map(|it| it.key.clone()));
        *learned = Some(Learned {
            template: Template { taints, ..template.clone() },
            declared: declared.as_ref().map(Definition::of).or_else(|| before?.declared.clone()),
            source_created: Some(typical.node.created),
            stray_labels: strays,
            assumed_taints: Some(assumed_taints),
            outdated,
        });
        return Some((template, origin));
    }
    let unconfirmed = || Origin::Measured { shared: Vec::new() };
    match (learned, declared) {
        (Some(learned), _) => Some((learned.template.clone(), unconfirmed())),
        (None, Some(declared)) => Some((declared, Origin::Declared)),
        (None, None) => most_typical(hosts().map(|(host, _)| host), cluster).map(|host| {
            let labels = Witnesses::new(&host.node, nodes.iter().copied(), now).group_labels(None, None).labels;
            (from_host(host, labels, cluster, &settings.health), unconfirmed())
        }),
    }
}

/// Leaves out the nodes of an earlier definition, unless nothing else has been seen of the group.
fn of_latest_kind<'a>(mut hosts: Vec<&'a Host>, group: &Group, learned: Option<&Learned>) -> Vec<&'a Host> {
    let Some(learned) = learned else { return hosts };
    if let Some(outdated) = &learned.outdated
        && (outdated.definition.is_none() || hosts.iter().any(|host| !outdated.includes(&host.node)))
    {
        hosts.retain(|host| !outdated.includes(&host.node));
    }
    // A later node of another size shows a redefinition that was not seen, unless the provider says otherwise.
    let is_undisputed = learned.declared.as_ref().is_none_or(|Definition(capacity, ..)| {
        learned.outdated.is_none() && capacity.cpu_millis == learned.template.capacity.cpu_millis
    });
    if is_undisputed && group.details.as_ref().is_none_or(|it| !it.is_mixed) {
        hosts.retain(|Host { node, .. }| {
            Some(node.created) >= learned.source_created
                || node.capacity.cpu_millis == learned.template.capacity.cpu_millis
        });
    }
    hosts
}

/// The node least likely to have been changed by hand or by a fault, and of those the newest.
fn most_typical<'a>(hosts: impl Iterator<Item = &'a Host>, cluster: &Cluster) -> Option<&'a Host> {
    hosts.min_by_key(|Host { node, .. }| {
        let taints = node.taints.iter().filter(|taint| taint.is_hard()).count();
        let devices = node.allocatable.devices().map(|name| node.allocatable.get(name));
        let devices = devices.fold((0, 0), |(kinds, units), more| (kinds + 1, more.saturating_add(units)));
        (taints, Reverse((devices, count_published(node, cluster))), Reverse(node.created), &node.name)
    })
}

/// Takes the taints of the copied node alone off the template. Returns those that nodes are known to register with.
///
/// Only those are remembered, or a taint that was set by hand would keep an empty group from ever growing again.
fn sift_taints(
    template: &mut Template,
    expected: Option<&Template>,
    learned: Option<&Learned>,
    copied: Option<&Member>,
    is_only_node: bool,
    situation: Situation,
) -> Vec<Taint> {
    // One that declares this node faulty says nothing of the next.
    let is_reaped = |taint: &Taint| situation.settings.reap.taints.iter().any(|rule| rule.matches(taint));
    let is_inborn = |taint: &Taint| {
        let came_with_it =
            expected.is_none() || copied.is_some_and(|member| member.registration.taints.contains(&taint.key));
        expected.is_some_and(|before| before.taints.contains(taint)) || (came_with_it && !is_reaped(taint))
    };
    let settled_with = copied.filter(|_| is_only_node).and_then(|member| member.settled_taints.as_ref());
    // What was learned of the group outlasts a restart, and a Node that registers again.
    let assumed = learned.and_then(|it| it.assumed_taints.as_ref());
    let is_new_to_group = |taint: &Taint| assumed.is_some_and(|keys| !keys.contains(&taint.key));
    let came_later =
        |taint: &Taint| settled_with.is_some_and(|keys| !keys.contains(&taint.key) || is_new_to_group(taint));
    template.taints.retain(|taint| is_inborn(taint) || !(is_reaped(taint) || came_later(taint)));
    template.taints.iter().filter(|taint| is_inborn(taint)).cloned().collect()
}

fn lasting_taints<'a>(taints: impl Iterator<Item = &'a Taint>, health: &HealthSettings) -> Vec<Taint> {
    let is_passing = |key: &str| {
        marks::is_our_taint(key)
            || marks::is_condition_taint(key)
            || marks::is_clouds_taint(key)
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

fn from_host(host: &Host, labels: Labels, cluster: &Cluster, health: &HealthSettings) -> Template {
    let node = &host.node;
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
        devices: published(node, cluster),
        features: node.features.clone().or_else(|| cluster.declares_features.then(Vec::new)),
    }
}

/// Whether a pod that does not tolerate the taint is on the node, which shows that the node was not born with it.
pub(super) fn is_late(host: &Host, taint: &Taint) -> bool {
    taint.is_hard() && host.pods.iter().any(|pod| pod.policy.role == Role::Workload && !pod.needs.tolerates(taint))
}
