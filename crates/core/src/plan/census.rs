//! Sorts every node into its group and its state.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};

use super::devices::{awaits_accelerator, lacks_device};
use super::pools::Shortages;
use super::quotas::Quotas;
use super::template::{Origin, ZoneKeys};
use super::{Situation, template};
use crate::model::{
    AttachLimits, Cluster, Fleet, Group, GroupId, Host, LaunchState, Learned, Node, NodeName, NodePool, NodeUid, Price,
    Resources, Slot, Start, Taint, TaintEffect, Template, Text, marks,
};
use crate::reason::Unpriced;
use crate::settings::{HealthSettings, Settings};
use crate::status::NodeCounts;

/// How many nodes outside every group are looked at for the labels of CSI drivers.
const UNLISTED_SAMPLES: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NodeState {
    Ready,
    /// Young, and not yet what its template promises. It counts as arriving.
    Starting {
        ready: bool,
    },
    Unready,
    Suspended,
    Leaving,
}

#[derive(Debug, Default)]
pub(crate) struct GroupCensus {
    pub nodes: Vec<(Slot, NodeState)>,
    pub counts: NodeCounts,
    pub template: Option<Template>,
    pub origin: Origin,
    /// Machines that are asked for, have no Node yet, and have not been given up.
    pub awaited: u32,
    pub healthy: bool,
    pub pool: Option<Arc<NodePool>>,
    /// Several offerings of its pool have just failed in its zone and capacity type.
    pub is_in_a_shortage: bool,
    /// A node that has just stopped counting as arriving without ever having been usable.
    pub failed_start: Option<NodeName>,
    /// Why its provider would keep a delete waiting.
    pub deletes_wait: Option<Text>,
    /// `None` if nothing goes by prices.
    pub price: Option<Result<Price, Unpriced>>,
}

/// The cluster's nodes at one moment. Its slots are good until the next watch event.
#[derive(Debug, Default)]
pub(crate) struct Census {
    pub groups: BTreeMap<GroupId, GroupCensus>,
    pub counts: NodeCounts,
    /// The nodes that `healthy` goes by. A missing GPU, or a dead node of a group out of sight, is that group's trouble.
    pub own_counts: NodeCounts,
    /// The Nodes whose machine no group lists, or more than one.
    pub unlisted: Vec<Slot>,
    /// The capacity of every Node but virtual ones.
    pub capacity: Resources,
    /// What those Nodes leave of each CapacityQuota.
    pub quotas: Quotas,
    pub healthy: bool,
    /// Otherwise the groups have notional costs.
    pub prices_are_money: bool,
}

/// What a census has seen that later ones need, and could not see for themselves.
#[derive(Debug, Default)]
pub(crate) struct Lessons {
    /// The members that have come further with starting.
    pub starts: Vec<(NodeUid, Start)>,
    pub templates: Vec<(GroupId, Learned)>,
}

impl Census {
    pub fn take(cluster: &Cluster, fleet: &Fleet, situation: Situation) -> (Self, Lessons) {
        let mut lessons = Lessons::default();
        let selected = fleet.groups.iter().filter(|(_, group)| group.selected);
        let deletes_wait = |group: &Group| group.current()?.deletes_wait.clone();
        let entry = |group: &Group| GroupCensus {
            deletes_wait: deletes_wait(group),
            pool: group.pool.clone(),
            ..GroupCensus::default()
        };
        let groups = selected.map(|(id, group)| (id.clone(), entry(group))).collect();
        let mut census = Self { groups, quotas: Quotas::new(cluster, situation.settings), ..Self::default() };
        let leaving: HashSet<_> = situation.underway.leaving().map(|node| &node.uid).collect();
        let health = &situation.settings.health;
        for (slot, host) in cluster.hosts() {
            let node = &host.node;
            let listed = node.machine.as_ref().and_then(|machine| fleet.group_listing(machine));
            census.unlisted.extend(listed.is_none().then_some(slot));
            let group = listed.or_else(|| fleet.group_of(node)).and_then(|id| fleet.groups.get(id));
            let start = fleet.members.get(&node.uid).map(|member| member.start);
            let state = if leaving.contains(&node.uid) {
                NodeState::Leaving
            } else {
                state(host, group, cluster, fleet, situation)
            };
            // Without the label, nothing asks for a GPU.
            let lacks_only_gpu = state == NodeState::Unready && is_ready(node, health, None);
            count(&mut census.counts, state, lacks_only_gpu);
            if node.labels.get("type").is_none_or(|kind| kind != "virtual-kubelet") {
                census.capacity.add(&node.capacity);
                census.quotas.count(&node.labels, &node.capacity, 1);
            }
            if let Some(entry) = group.and_then(|group| census.groups.get_mut(&group.spec.id)) {
                entry.nodes.push((slot, state));
                count(&mut entry.counts, state, lacks_only_gpu);
                let own_state = if lacks_only_gpu { NodeState::Ready } else { state };
                if own_state != NodeState::Unready || !group.is_some_and(|it| it.is_out_of_sight(situation.now)) {
                    count(&mut census.own_counts, own_state, false);
                }
                let falls_short = || {
                    state == NodeState::Ready && looks_unstarted(host, true, group, cluster, fleet, situation.settings)
                };
                if start == Some(Start::Underway) && (state == NodeState::Unready || falls_short()) {
                    entry.failed_start = Some(node.name.clone());
                }
            }
            let reached = if matches!(state, NodeState::Starting { .. }) { Start::Underway } else { Start::Over };
            lessons.starts.extend(start.is_some_and(|it| it != reached).then(|| (node.uid.clone(), reached)));
        }
        census.healthy = is_healthy(&census.own_counts, health);
        for (id, entry) in &mut census.groups {
            let Some(group) = fleet.groups.get(id) else { continue };
            // The dead Nodes of machines that have left say nothing of those that the group launches.
            let has_left =
                |slot: &Slot| cluster.host(*slot).is_some_and(|it| group.memory.departed.contains(&it.node.uid));
            let ghosts = entry.nodes.iter().filter(|(slot, state)| *state == NodeState::Unready && has_left(slot));
            let counts = NodeCounts { unready: entry.counts.unready - ghosts.count() as u32, ..entry.counts };
            entry.healthy = is_healthy(&counts, health);
            let mut learned = group.memory.learned.clone();
            if let Some((template, origin)) =
                template::of(group, &mut learned, entry, &fleet.members, cluster, situation)
            {
                (entry.template, entry.origin) = (Some(template), origin);
            }
            lessons.templates.extend(learned.map(|learned| (id.clone(), learned)));
        }
        census.add_zone_labels(cluster);
        census.correct_pools();
        if situation.settings.wants_prices() {
            census.price(cluster, fleet, &situation.settings.prices);
        }
        (census, lessons)
    }

    /// Counts the machines that have no Node, once their launches have been reviewed.
    pub fn count_launches(&mut self, fleet: &Fleet, Situation { now, settings, .. }: Situation) {
        let shortages = Shortages::find(fleet, now);
        for (group, entry) in self.groups.iter_mut().filter_map(|(id, entry)| Some((fleet.groups.get(id)?, entry))) {
            let place = group.pool.as_ref().zip(group.declared_template());
            entry.is_in_a_shortage = place.is_some_and(|(pool, it)| shortages.include(&pool.name, &it.labels));
            entry.awaited = group.awaited(now, &settings.group_defaults);
            entry.counts.unregistered = group.launches.count(|it| matches!(it, LaunchState::Bound { .. }));
            entry.counts.long_unregistered = group.launches.count(|it| matches!(it, LaunchState::Failed { .. }));
            self.counts.unregistered += entry.counts.unregistered;
            self.counts.long_unregistered += entry.counts.long_unregistered;
        }
    }

    /// What the nodes of one offering have shown of their size holds for every offering of that type in their pool.
    fn correct_pools(&mut self) {
        let (mut measured, mut declared) = (HashMap::new(), Vec::new());
        for GroupCensus { pool, template, origin, .. } in self.groups.values_mut() {
            let Some((pool, template)) = pool.as_ref().zip(template.as_mut()) else { continue };
            template.taints.retain(|taint| pool.taints.contains(taint) || !pool.startup_taints.contains(&taint.key));
            let kind = (&pool.name, template.labels.get(marks::INSTANCE_TYPE_LABEL).cloned());
            match origin {
                _ if kind.1.is_none() => {}
                Origin::Measured { .. } => drop(measured.insert(kind, &*template)),
                Origin::Declared => declared.push((kind, template)),
            }
        }
        for (kind, template) in declared {
            if let Some(&real) = measured.get(&kind) {
                let (labels, taints) = (std::mem::take(&mut template.labels), std::mem::take(&mut template.taints));
                *template = Template { labels, taints, ..real.clone() };
            }
        }
    }

    fn add_zone_labels(&mut self, cluster: &Cluster) {
        let in_service =
            |entry: &GroupCensus| entry.nodes.iter().find(|(_, state)| *state == NodeState::Ready).copied();
        let ours = self.groups.values().filter_map(in_service).map(|(slot, _)| slot);
        let samples = ours.chain(self.unlisted.iter().copied().take(UNLISTED_SAMPLES));
        let keys = ZoneKeys::on(samples.filter_map(|slot| Some(&cluster.host(slot)?.node)));
        let declared = self.groups.values_mut().filter(|entry| matches!(entry.origin, Origin::Declared));
        declared.filter_map(|entry| entry.template.as_mut()).for_each(|template| keys.add_to(&mut template.labels));
    }
}

fn state(host: &Host, group: Option<&Group>, cluster: &Cluster, fleet: &Fleet, situation: Situation) -> NodeState {
    let (node, settings) = (&host.node, situation.settings);
    let ready = is_ready(node, &settings.health, fleet.gpu_label.as_ref());
    let age = fleet.age_of(node, situation.now);
    let may_be_starting = age < start_patience(group, settings)
        && fleet.members.get(&node.uid).is_none_or(|member| member.start != Start::Over);
    match (node.conditions.suspended, ready) {
        (true, _) => NodeState::Suspended,
        _ if may_be_starting && looks_unstarted(host, ready, group, cluster, fleet, settings) => {
            NodeState::Starting { ready }
        }
        (_, true) if may_be_starting && awaits_driver(node, age, group, cluster) => NodeState::Starting { ready },
        (_, true) => NodeState::Ready,
        (_, false) => NodeState::Unready,
    }
}

/// Whether a driver of the template has yet to register, to label its topology or to publish its last devices. It may
/// also have been uninstalled, so the wait is short and its end is no failure.
fn awaits_driver(node: &Node, age: Duration, group: Option<&Group>, cluster: &Cluster) -> bool {
    let is_young = age < template::SETTLED_AGE;
    let Some(learned) = group.and_then(|group| group.memory.learned.as_ref()).filter(|_| is_young) else {
        return false;
    };
    let limits = cluster.objects().attach_limits(&node.name);
    let AttachLimits { limits: limited, unlimited, .. } = &learned.template.attach_limits;
    let required = unlimited.iter().filter(|driver| cluster.objects().csi_driver(driver).is_required);
    let devices: usize = learned.template.devices.iter().map(|set| set.devices.len()).sum();
    let mut topology = learned.template.labels.iter().filter(|(key, _)| key.starts_with("topology."));
    limited.keys().any(|driver| limits.is_none_or(|held| !held.limits.contains_key(driver)))
        || required.into_iter().any(|driver| limits.is_none_or(|held| !held.has_driver(driver)))
        || (1..devices).contains(&template::count_published(node, cluster))
        || topology.any(|(key, _)| node.labels.get(key).is_none())
}

fn start_patience(group: Option<&Group>, settings: &Settings) -> Duration {
    let options = group.map_or(settings.group_defaults, |group| group.options(&settings.group_defaults));
    options.max_startup_time.unwrap_or(settings.health.max_startup_time).min(options.max_provision_time)
}

/// Whether the node is short of what its template promises, with no sign that it has been in service.
fn looks_unstarted(
    host: &Host,
    ready: bool,
    group: Option<&Group>,
    cluster: &Cluster,
    fleet: &Fleet,
    settings: &Settings,
) -> bool {
    let node = &host.node;
    // Pods that keep off a node until it is ready show that it has been.
    let not_ready = || Taint::new(marks::NOT_READY_TAINTS[0], "", TaintEffect::NoSchedule);
    let broke_down = node.conditions.silent || (!node.conditions.ready && template::is_late(host, &not_ready()));
    let falls_short = |group| {
        falls_short(host, group, fleet.gpu_label.as_ref(), &settings.health)
            || template::awaits_slices(node, group, cluster, settings)
    };
    !node.cordoned && !broke_down && (!ready || group.is_some_and(falls_short))
}

/// Readiness by upstream's rules, which go beyond the `Ready` condition.
pub(crate) fn is_ready(node: &Node, health: &HealthSettings, gpu_label: Option<&Text>) -> bool {
    let holds_back =
        |taint: &Taint| marks::NOT_READY_TAINTS.contains(&&*taint.key) || health.is_startup_taint(&taint.key);
    let lacks_gpu = awaits_accelerator(node, gpu_label);
    node.conditions.ready && !node.conditions.impaired && !lacks_gpu && !node.taints.iter().any(holds_back)
}

/// Whether the node lacks a device of its template, or has a taint that an agent has yet to lift.
fn falls_short(host: &Host, group: &Group, gpu_label: Option<&Text>, health: &HealthSettings) -> bool {
    let Some(template) = template::expected(group) else { return false };
    let is_passing = |taint: &&Taint| {
        taint.is_hard()
            && !template.taints.iter().any(|lasting| lasting.key == taint.key)
            && !marks::is_our_taint(&taint.key)
            && !health.is_status_taint(&taint.key)
    };
    lacks_device(&host.node, template, group.declared_template(), gpu_label)
        || host.node.taints.iter().filter(is_passing).any(|taint| !template::is_late(host, taint))
}

fn count(counts: &mut NodeCounts, state: NodeState, lacks_only_gpu: bool) {
    counts.resource_unready += u32::from(lacks_only_gpu);
    *match state {
        NodeState::Ready => &mut counts.ready,
        NodeState::Starting { .. } => &mut counts.starting,
        NodeState::Unready => &mut counts.unready,
        NodeState::Suspended => &mut counts.suspended,
        NodeState::Leaving => &mut counts.leaving,
    } += 1;
}

fn is_healthy(counts: &NodeCounts, health: &HealthSettings) -> bool {
    counts.unready <= health.ok_unready_count
        || f64::from(counts.unready) * 100.0 <= health.max_unready_percent * f64::from(counts.registered())
}
