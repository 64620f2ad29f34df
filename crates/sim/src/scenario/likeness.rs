//! A scenario that starts from a real cluster, as nearly as the simulator's small world allows.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::Duration;

use ebbtide_core::model::{
    Budget, GroupId, GroupSpec, Labels, Node, NodeName, ObjectKey, OwnerKind, Pod, Price, Role, SafeToEvict, Template,
    Text, Timestamp, marks,
};
use ebbtide_core::settings::{Mode, Settings, StorageMode};

use super::{
    Action, Cloud, Cost, Cpu, Group, Memory, Name, Scenario, Scheduler, Step, Time, Topology, Workload, WorkloadKind,
};

const MAX_NODES: usize = 500;
const MAX_PODS: usize = 5000;
const GPU: &str = "nvidia.com/gpu";
const ABOUT: &str = "A likeness of a saved cluster, left to itself. Carried over: groups and their bounds, where each pod \
    runs, its CPU, memory, GPUs and priority, which groups it may use (as the label admits/WORKLOAD), what forbids its eviction, its disruption budget, \
    and spread or anti-affinity among its own replicas. Not carried over: volumes, host ports, other resources, \
    affinity between workloads, static pods, unready and cordoned nodes, removals under way, and the cloud's capabilities and \
    options. A group's nodes all get the size of its largest and the zone of its first, and are named GROUP-NUMBER.";

/// A real cluster at one moment.
pub struct Original<'a> {
    /// That moment.
    pub at: Timestamp,
    /// Each group with its template, if it has one, and its Nodes.
    pub groups: Vec<(GroupSpec, Option<&'a Template>, Vec<&'a Node>)>,
    /// The prices that the cloud has given.
    pub prices: BTreeMap<GroupId, Price>,
    /// The Nodes in none of them.
    pub others: Vec<&'a Node>,
    /// Every pod.
    pub pods: Vec<&'a Pod>,
    /// Every disruption budget.
    pub budgets: Vec<(&'a ObjectKey, &'a Budget)>,
}

/// A group of the scenario, with the real nodes that it stands for.
struct Pool {
    group: Group,
    /// Of an empty group, its template.
    nodes: Vec<Node>,
}

impl Scenario {
    /// The cluster under these settings, for at least this long. The error says why it is too large.
    pub fn like(original: &Original, settings: Settings, duration: Duration) -> Result<Self, String> {
        let mut pools = pools(original);
        let (nodes, pods) = (pools.iter().map(|pool| pool.group.nodes as usize).sum::<usize>(), original.pods.len());
        if nodes > MAX_NODES || pods > MAX_PODS {
            let most = format!("{MAX_NODES} nodes and {MAX_PODS} pods");
            return Err(format!(
                "it has {nodes} nodes and {pods} pods, and the simulator takes {most}: use `ebbtide plan`"
            ));
        }
        let mut settings = Settings { mode: Mode::Daemon, ..settings };
        settings.shrink.storage = StorageMode::IfPresent;
        let mut workloads = workloads(original, &mut pools, &mut settings);
        let timeline = workloads.iter_mut().filter_map(defer_waiting_pods).collect();
        Ok(Self {
            seed: 0,
            about: ABOUT.into(),
            start: Timestamp::from_unix_seconds(original.at.unix_seconds()),
            duration,
            replicas: 1,
            pass_interval: None,
            cloud: Cloud::default(),
            scheduler: if settings.moves.enabled { Scheduler::Default } else { Scheduler::Emptiest },
            settings,
            is_traced: false,
            quotas: Vec::new(),
            storage: None,
            groups: pools.into_iter().map(|pool| pool.group).collect(),
            workloads,
            timeline,
            expect: Vec::new(),
        })
    }
}

/// The world settles for two hours before a run. Pods that wait must begin to when the run does.
fn defer_waiting_pods(workload: &mut Workload) -> Option<Step> {
    let (running, wanted) = (workload.start_on.len() as u32, workload.replicas);
    (running < wanted && !workload.is_daemon()).then(|| {
        workload.replicas = running;
        Step { action: Action::Scale, workload: Some(workload.name.clone()), to: Some(wanted), ..Step::default() }
    })
}

fn lasting_taints(node: &Node) -> impl Iterator<Item = &Text> {
    let keys = node.taints.iter().filter(|taint| taint.is_hard()).map(|taint| &taint.key);
    keys.filter(|key| !marks::is_our_taint(key) && !marks::is_condition_taint(key))
}

fn pools(original: &Original) -> Vec<Pool> {
    let managed =
        original.groups.iter().filter_map(|(spec, template, nodes)| {
            let blank = template.filter(|_| nodes.is_empty()).cloned().map(
                |Template { labels, taints, allocatable, .. }| Node { labels, taints, allocatable, ..Node::default() },
            );
            let mut pool =
                Pool::of(spec.id.as_str(), nodes.iter().copied().cloned().chain(blank).collect(), original.at)?;
            let size = nodes.len() as u32;
            let max = spec.max.min(MAX_NODES as u32).max(size);
            let price = original.prices.get(&spec.id).copied().map(Cost);
            pool.group = Group { min: spec.min.min(max), max, nodes: size, price, managed: true, ..pool.group };
            Some(pool)
        });
    let mut alike: BTreeMap<_, Vec<Node>> = BTreeMap::new();
    for node in &original.others {
        let look =
            (node.allocatable.cpu_millis, node.labels.get(marks::ZONE_LABEL), Vec::from_iter(lasting_taints(node)));
        alike.entry(look).or_default().push((*node).clone());
    }
    let name = |number: usize| format!("ungrouped{number}");
    let others = alike.into_values().zip(1..).filter_map(|(nodes, number)| Pool::of(&name(number), nodes, original.at));
    managed.chain(others).collect()
}

impl Pool {
    /// One that nobody manages. `None` if nothing tells what its nodes are like.
    fn of(name: &str, nodes: Vec<Node>, now: Timestamp) -> Option<Self> {
        let first = nodes.first()?;
        let most = |resource| nodes.iter().map(|node| node.allocatable.get(resource)).max().unwrap_or(0);
        let is_common = |(key, value): &(&Text, &Text)| nodes.iter().all(|node| node.labels.get(key) == Some(value));
        let labels = first.labels.iter().filter(is_common).filter(|(key, _)| *key != marks::HOSTNAME_LABEL);
        let group = Group {
            name: Name(name.into()),
            zone: Name(first.labels.get(marks::ZONE_LABEL).map_or("a".into(), Text::clone)),
            max: nodes.len() as u32,
            nodes: nodes.len() as u32,
            // The youngest's, so that none is reaped for an age that it does not have.
            age: Time(nodes.iter().map(|node| now.since(node.created)).min()?.max(Group::default().age.0)),
            cpu: Cpu(most("cpu").max(1)),
            memory: Memory(most("memory").max(1)),
            gpus: most(GPU).try_into().unwrap_or(u8::MAX),
            labels: labels.map(|(key, value)| (key.clone(), value.clone())).collect(),
            taints: lasting_taints(first).filter(|key| nodes.iter().all(|node| node.has_taint(key))).cloned().collect(),
            managed: false,
            ..Group::default()
        };
        Some(Self { group, nodes })
    }
}

fn selects(pod: &Pod, name: &NodeName, labels: &Labels) -> bool {
    let terms = pod.needs.node_affinity.as_ref();
    pod.needs.node_selector.matches(labels)
        && terms.is_none_or(|terms| terms.iter().any(|it| it.matches(name.as_str(), labels)))
}

fn workloads(original: &Original, pools: &mut [Pool], settings: &mut Settings) -> Vec<Workload> {
    // Each real node's pool, and its name in the scenario.
    let mut places = HashMap::new();
    let mut pinned = Vec::new();
    for (index, Pool { group, nodes }) in pools.iter().enumerate() {
        for (node, number) in nodes.iter().zip(1..=group.nodes) {
            let name = Name(format!("{}-{number}", group.name).into());
            let is_pinned = node.annotations.get(marks::SCALE_DOWN_DISABLED).is_some_and(|value| value == "true");
            pinned.extend(is_pinned.then(|| name.clone()));
            places.insert(node.name.clone(), (index, name));
        }
    }
    let mut replicas: BTreeMap<_, Vec<&Pod>> = BTreeMap::new();
    for pod in original.pods.iter().filter(|pod| pod.policy.role != Role::Mirror && !pod.is_terminating()) {
        let (owner, requests) = (pod.policy.owner.as_ref().map_or(&pod.key.name, |it| &it.name), &pod.needs.requests);
        let kind = (requests.cpu_millis, requests.memory_bytes, may_be_evicted(pod, settings));
        replicas.entry((format!("{}.{owner}", pod.key.namespace), kind)).or_default().push(pod);
    }
    let (mut workloads, mut names) = (Vec::new(), BTreeSet::new());
    for ((mut name, (.., safe_to_evict)), pods) in replicas {
        while !names.insert(name.clone()) {
            name.push('+');
        }
        let Some(pod) = pods.first() else { continue };
        let (homes, start_on): (BTreeSet<usize>, _) =
            pods.iter().filter_map(|it| places.get(it.node()?).cloned()).unzip();
        let mut workload = Workload { safe_to_evict, ..workload(&name, pod, pods.len() as u32, original) };
        // A label of its own stands for whatever selectors, affinity and tolerations let it into a group.
        let label = Text::from(format!("admits/{name}"));
        for (index, Pool { group, nodes }) in pools.iter_mut().enumerate() {
            let admits = |node: &Node| {
                let taints = node.taints.iter().filter(|taint| group.taints.contains(&taint.key));
                selects(pod, &node.name, &node.labels) && taints.into_iter().all(|taint| pod.needs.tolerates(taint))
            };
            // A running daemon's pod no longer shows its affinity, so its neighbours tell where it runs.
            let is_told_by_homes = workload.is_daemon() && group.nodes > 0;
            if homes.contains(&index) || (!is_told_by_homes && nodes.iter().any(admits)) {
                group.labels.insert(label.clone(), "true".into());
                workload.tolerates.extend(group.taints.iter().cloned());
            }
        }
        settings.grow.similarity.ignored_labels.push(label.clone());
        workload.selector.insert(label, "true".into());
        workloads.push(if workload.is_daemon() { workload } else { Workload { start_on, ..workload } });
    }
    workloads.extend((!pinned.is_empty()).then(|| Workload {
        name: Name("scale-down-disabled".into()),
        replicas: pinned.len() as u32,
        cpu: Cpu(0),
        memory: Memory(0),
        safe_to_evict: false,
        start_on: pinned,
        ..Workload::default()
    }));
    workloads
}

/// The simulator knows one way for a pod to keep its node, which stands for them all.
fn may_be_evicted(pod: &Pod, Settings { shrink, .. }: &Settings) -> bool {
    match (pod.policy.safe_to_evict, pod.policy.owner.as_ref().map(|owner| owner.kind)) {
        _ if pod.policy.role == Role::Daemon => true,
        (SafeToEvict::Yes, _) => true,
        (SafeToEvict::No | SafeToEvict::OnCompletion, _) | (_, None) => false,
        (_, Some(OwnerKind::Other)) if shrink.custom_controllers_block => false,
        _ => !(pod.policy.local_storage && shrink.local_storage_blocks),
    }
}

fn workload(name: &str, pod: &Pod, replicas: u32, original: &Original) -> Workload {
    let (needs, labels) = (&pod.needs, &pod.identity.labels);
    let topology = |key: &Text| match key.as_str() {
        marks::ZONE_LABEL => Some(Topology::Zone),
        marks::HOSTNAME_LABEL => Some(Topology::Host),
        _ => None,
    };
    let kind = match (pod.policy.role, pod.policy.owner.as_ref().map(|owner| owner.kind)) {
        (Role::Daemon, _) => WorkloadKind::DaemonSet,
        (_, Some(kind)) if kind.is_stateful_set() => WorkloadKind::StatefulSet,
        _ => WorkloadKind::Deployment,
    };
    let covers = |(key, budget): &&(&ObjectKey, &Budget)| {
        kind != WorkloadKind::DaemonSet && key.namespace == pod.key.namespace && budget.selector.matches(labels)
    };
    Workload {
        name: Name(name.into()),
        kind,
        replicas,
        cpu: Cpu(needs.requests.cpu_millis),
        memory: Memory(needs.requests.memory_bytes),
        gpus: needs.requests.get(GPU).try_into().unwrap_or(u8::MAX),
        priority: pod.policy.priority.unwrap_or(0),
        can_finish: pod.policy.can_finish || pod.policy.safe_to_evict == SafeToEvict::OnCompletion,
        one_per_node: needs
            .anti_affinity
            .iter()
            .any(|it| it.topology_key == marks::HOSTNAME_LABEL && it.selector.matches(labels)),
        spread: needs.spread.iter().filter_map(|rule| topology(&rule.topology_key)).collect(),
        max_unavailable: original.budgets.iter().filter(covers).map(|(_, budget)| budget.disruptions_allowed).min(),
        ..Workload::default()
    }
}
