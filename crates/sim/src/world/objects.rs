//! The Kubernetes objects that a scenario's groups and workloads stand for.

use ebbtide_core::model::*;
use ebbtide_core::settings::HeadroomRule;

use crate::agenda::seconds;
use crate::scenario::{Group, Topology, Workload, WorkloadKind};

pub const NAMESPACE: &str = "default";
pub const GROUP_LABEL: &str = "group";
pub const ZONE_LABEL: &str = "topology.kubernetes.io/zone";
pub const GPU: &str = "nvidia.com/gpu";
pub const POD_SLOTS: i64 = 110;
const DRIVER: &str = "disk.csi.example.com";

pub fn template(group: &Group) -> Template {
    let mut capacity = Resources::new(group.cpu.0, group.memory.0, POD_SLOTS);
    capacity.set(GPU, group.gpus.into());
    let mut labels = Labels::from(group.labels.clone());
    labels.insert(GROUP_LABEL, group.name.as_str());
    labels.insert(ZONE_LABEL, group.zone.as_str());
    Template {
        labels,
        taints: group.taints.iter().map(|key| Taint::new(key.clone(), "", TaintEffect::NoSchedule)).collect(),
        allocatable: capacity.clone(),
        capacity,
        ..Template::default()
    }
}

/// A node of the group, fully started.
pub fn node(group: &Group, name: NodeName) -> Node {
    let Template { mut labels, taints, mut capacity, .. } = template(group);
    capacity.memory_bytes -= group.reserved_memory.0;
    labels.insert(marks::HOSTNAME_LABEL, name.as_str());
    let conditions = Conditions { ready: true, ..Conditions::default() };
    Node { name, labels, taints, allocatable: capacity.clone(), capacity, conditions, ..Node::default() }
}

/// One text field of a Node's removal record.
pub fn record_field(node: &Node, field: &str) -> Option<String> {
    let record: serde_json::Value = serde_json::from_str(node.annotations.get(marks::REMOVAL_RECORD)?).ok()?;
    record.get(field)?.as_str().map(str::to_owned)
}

pub fn phase(node: &Node) -> Option<String> {
    record_field(node, "phase")
}

pub fn topology_key(topology: Topology) -> &'static str {
    match topology {
        Topology::Zone => ZONE_LABEL,
        Topology::Host => marks::HOSTNAME_LABEL,
    }
}

pub fn selector(workload: &Workload) -> Selector {
    Selector::of([("app", workload.name.as_str())])
}

/// What every pod of the workload has in common.
pub fn pod(workload: &Workload) -> Pod {
    let labels = [("app", workload.name.as_str())].into_iter().collect();
    let kind = match workload.kind {
        WorkloadKind::Deployment => OwnerKind::ReplicaSet,
        WorkloadKind::StatefulSet => OwnerKind::StatefulSet,
        WorkloadKind::DaemonSet => OwnerKind::DaemonSet,
    };
    let policy = PodPolicy {
        role: if workload.is_daemon() { Role::Daemon } else { Role::Workload },
        owner: Some(Owner { kind, name: workload.name.0.clone() }),
        priority: Some(workload.priority),
        scheduler: "default-scheduler".into(),
        grace: workload.stop_time.0.max(seconds(30)),
        safe_to_evict: if workload.safe_to_evict { SafeToEvict::Unstated } else { SafeToEvict::No },
        can_finish: workload.can_finish,
        group: workload.gang.map(|_| workload.name.0.clone()),
        ..PodPolicy::default()
    };
    Pod {
        read_identity: None,
        refusal: Revision::default(),
        identity: PodIdentity { namespace: NAMESPACE.into(), labels }.into(),
        needs: needs(workload).into(),
        policy: policy.into(),
        ..Pod::default()
    }
}

pub fn headroom_rule(workload: &Workload) -> HeadroomRule {
    let (name, needs) = (workload.name.0.clone(), needs(workload).into());
    HeadroomRule { name, needs, replicas: workload.headroom, percent: 0, windows: Vec::new() }
}

fn needs(workload: &Workload) -> Needs {
    let mut requests = Resources::new(workload.cpu.0, workload.memory.0, 1);
    requests.set(GPU, workload.gpus.into());
    let apart = PodTerm {
        selector: selector(workload),
        namespaces: vec![NAMESPACE.into()],
        namespace_selector: None,
        topology_key: marks::HOSTNAME_LABEL.into(),
    };
    let spread = |topology: &Topology| Spread {
        selector: selector(workload),
        topology_key: topology_key(*topology).into(),
        max_skew: 1,
        min_domains: 1,
        honours_node_affinity: true,
        honours_taints: false,
    };
    let toleration = |key: &Text| Toleration { key: Some(key.clone()), ..Toleration::default() };
    Needs {
        requests,
        node_selector: Selector::of(workload.selector.clone()),
        tolerations: workload.tolerates.iter().map(toleration).collect(),
        anti_affinity: workload.one_per_node.then(|| apart.into()).into_iter().collect(),
        spread: workload.spread.iter().map(spread).collect(),
        ..Needs::default()
    }
}

/// A claim and the volume that it is bound to, both with this name.
pub fn storage(name: &Text) -> (Claim, Volume) {
    let spec = VolumeSpec { bytes: 1 << 30, modes: AccessModes::parse(["ReadWriteOnce"]), ..VolumeSpec::default() };
    let driver = Driver { name: DRIVER.into(), migrated_from: None };
    let volume = Volume {
        spec: spec.clone(),
        claimed_by: Some((ObjectKey::new(NAMESPACE, name.clone()), name.clone())),
        attachable: Some(Attachable { driver, handle: name.clone() }),
        ..Volume::default()
    };
    (Claim { uid: name.clone(), spec, volume: Some(name.clone()), bind_completed: true, ..Claim::default() }, volume)
}

pub fn attachment(node: &NodeName, volume: &Text) -> Attachment {
    Attachment { node: node.clone(), driver: DRIVER.into(), volume: Some(volume.clone()) }
}
