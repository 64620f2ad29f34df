//! What a plan took for granted, in words.

use std::collections::{BTreeMap, BTreeSet};

use ebbtide_cluster::kind_name;
use ebbtide_core::model::{Kind, OwnerKind, Pod, Span};
use ebbtide_core::settings::{Expander, Settings};
use serde::Serialize;

use crate::flags::Options;
use crate::snapshot::{KUBECTL, Presence, Snapshot};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Assumptions {
    pub assumed: Vec<String>,
    /// The flags that bear most on a plan, with their values.
    pub settings: BTreeMap<&'static str, String>,
    /// The kinds that the file lacks, or that the role may not list.
    missing_kinds: Vec<String>,
}

impl Assumptions {
    pub fn of(snapshot: &Snapshot, options: &Options) -> Self {
        let lacking = |presence| {
            let is_wanted = move |kind: &Kind| is_wanted(*kind, presence, snapshot, options);
            Vec::from_iter(
                Kind::ALL.into_iter().filter(|kind| snapshot.facts.presence(*kind) == presence).filter(is_wanted),
            )
        };
        let (missing, forbidden) = (lacking(Presence::Missing), lacking(Presence::Forbidden));
        let mut assumed = of_groups(snapshot, options);
        assumed.extend(without("The input has no", &missing, snapshot));
        assumed.extend(without("The role may not list", &forbidden, snapshot));
        let is_optional = |kind: &Kind| {
            kind.is_of_devices()
                || Kind::RESERVATIONS.contains(kind)
                || matches!(kind, Kind::PodGroup | Kind::CapacityQuota | Kind::ResourceQuota)
        };
        if missing.iter().any(|kind| !kind.is_storage() && !is_optional(kind)) {
            assumed.push(format!("If the cluster has any of those, this saves them all: {KUBECTL}"));
        }
        if missing.iter().any(|kind| kind.is_storage() || *kind == Kind::PriorityConfig) {
            assumed.push("`ebbtide snapshot` saves Longhorn's objects and the priority ConfigMap too.".into());
        }
        if missing.iter().any(is_optional) {
            assumed.push(
                "`ebbtide snapshot` saves devices and pod groups, and with their flags requests, buffers and quotas."
                    .into(),
            );
        }
        assumed.push("Every timer starts now, and nothing else changes. More nodes may go once these have.".into());
        let missing_kinds = missing.into_iter().chain(forbidden).map(kind_name).collect();
        Self { assumed, settings: key_settings(&options.settings), missing_kinds }
    }
}

/// Whether a plan with these flags would have used the kind.
fn is_wanted(kind: Kind, presence: Presence, snapshot: &Snapshot, options: &Options) -> bool {
    let has_longhorn = || presence == Presence::Forbidden || snapshot.pods().any(|pod| pod.policy.serves_storage);
    match kind {
        Kind::PriorityConfig => options.settings.grow.expanders.contains(&Expander::Priority),
        _ if !options.settings.wants(kind) => false,
        Kind::PodGroup => snapshot.pods().any(|pod| pod.policy.group.is_some()),
        _ if kind.is_of_devices() => {
            Kind::DEVICES.contains(&kind) && snapshot.pods().any(|pod| !pod.needs.device_claims.is_empty())
        }
        Kind::Control | Kind::BaseImage => presence == Presence::Forbidden,
        _ if kind.is_storage() => options.watch_longhorn && has_longhorn(),
        _ => true,
    }
}

fn of_groups(snapshot: &Snapshot, options: &Options) -> Vec<String> {
    let names = |mut names: Vec<&str>| match names.len() {
        ..=5 => names.join(", "),
        count => format!("{} and {} more", Vec::from_iter(names.drain(..5)).join(", "), count - 5),
    };
    let (mut lines, groups) = (Vec::new(), &snapshot.cloud.groups);
    if !snapshot.group_labels.is_empty() {
        let labels = snapshot.group_labels.join(" or ");
        lines.push(format!(
            "No cloud was asked. The label {labels} gives the groups, and a new node is like its group's others."
        ));
        let unbounded = groups.iter().filter(|group| options.look.bounds.iter().all(|spec| spec.id != group.id));
        let unbounded = Vec::from_iter(unbounded.map(|group| group.id.as_str()));
        if !unbounded.is_empty() {
            lines.push(format!(
                "The bounds of {} are made up. Give the real ones as --nodes=MIN:MAX:NAME.",
                names(unbounded)
            ));
        }
    }
    let defaults = options.settings.group_defaults;
    let own = groups.iter().filter(|group| group.options.over(defaults) != defaults).map(|group| group.id.as_str());
    let own = Vec::from_iter(own);
    if !own.is_empty() {
        lines.push(format!("Thresholds or timers that are set in the cloud outrank the flags for {}.", names(own)));
    }
    lines
}

/// A sentence for each thing that follows from a lack of kinds.
fn without(opening: &str, kinds: &[Kind], snapshot: &Snapshot) -> Vec<String> {
    let mut by_outcome: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for kind in kinds {
        let outcome = outcome(*kind, snapshot);
        by_outcome.entry((outcome.is_none(), outcome)).or_default().push(kind_name(*kind));
    }
    let sentence = |((_, outcome), names): ((bool, Option<&str>), Vec<String>)| match outcome {
        Some(outcome) => format!("{opening} {}, so {outcome}.", names.join(", ")),
        None => format!("{opening} {}, which no pod here needs.", names.join(", ")),
    };
    by_outcome.into_iter().map(sentence).collect()
}

/// What the engine assumes without the kind, unless that changes nothing for these pods.
fn outcome(kind: Kind, snapshot: &Snapshot) -> Option<&'static str> {
    let any = |holds: &dyn Fn(&Pod) -> bool| snapshot.pods().any(holds);
    let controller = |owner: OwnerKind| {
        let is_owned = |pod: &Pod| pod.policy.owner.as_ref().is_some_and(|it| it.kind == owner);
        any(&is_owned).then_some("each pod's controller is taken to exist, with enough replicas")
    };
    let with_claims = |outcome| any(&|pod| !pod.claims.is_empty()).then_some(outcome);
    let is_empty = snapshot.facts.presence(kind) == Presence::Missing && snapshot.shows_none_of(kind);
    match kind {
        Kind::Node | Kind::Pod => None,
        Kind::PodDisruptionBudget => Some("no disruption budget keeps a node"),
        Kind::DaemonSet => Some("a new node is taken to run the same daemons as its group's others"),
        Kind::Deployment => Some("no Deployment is taken to be paused or in a rollout"),
        Kind::ResourceSlice | Kind::ResourceClaim | Kind::DeviceClass => {
            Some("a pod with a device claim keeps its node, and adds none")
        }
        Kind::ResourceClaimTemplate | Kind::DeviceTaintRule => None,
        Kind::PodGroup => Some("a pod in a pod group keeps its node, and adds none"),
        Kind::PodTemplate | Kind::ProvisioningRequest | Kind::CapacityBuffer => Some("no room is kept for them"),
        Kind::CapacityQuota | Kind::ResourceQuota => Some("none is taken to set a limit"),
        Kind::ReplicaSet => controller(OwnerKind::ReplicaSet),
        Kind::ReplicationController => controller(OwnerKind::ReplicationController),
        Kind::StatefulSet => controller(OwnerKind::StatefulSet),
        Kind::Job => controller(OwnerKind::Job).and(Some("each pod's Job is taken to exist, with retries left")),
        Kind::Namespace => {
            let selects = |pod: &Pod| {
                pod.needs.affinity.iter().chain(&pod.needs.anti_affinity).any(|it| it.namespace_selector.is_some())
            };
            any(&selects).then_some("a pod that selects namespaces by label keeps its node, and adds none")
        }
        Kind::PersistentVolumeClaim | Kind::PersistentVolume | Kind::StorageClass if is_empty => None,
        Kind::CsiStorageCapacity if is_empty => with_claims("a driver that tracks capacity is taken to have none"),
        Kind::CsiNode | Kind::CsiDriver | Kind::CsiStorageCapacity if !is_empty => {
            with_claims("a pod whose volume depends on them keeps its node, and adds none")
        }
        Kind::PersistentVolumeClaim | Kind::PersistentVolume | Kind::StorageClass => {
            with_claims("a pod whose volume cannot be traced keeps its node, and adds none")
        }
        Kind::CsiNode | Kind::CsiDriver | Kind::CsiStorageCapacity | Kind::VolumeAttachment => {
            with_claims("any limit on volumes that they would show is left out")
        }
        Kind::PriorityConfig => Some("the priority expander prefers no group"),
        Kind::Control => Some("no pause or request is heard"),
        Kind::StorageNode | Kind::VolumeCopy | Kind::ReplicatedVolume | Kind::StorageRule => {
            Some("Longhorn's data may not be accounted for")
        }
        Kind::BaseImage => Some("it is not known which copies of a backing image are ready"),
    }
}

/// Signs that the input is only a part of the cluster.
pub fn doubts(snapshot: &Snapshot) -> Vec<String> {
    let namespaces: BTreeSet<_> = snapshot.pods().map(|pod| pod.key.namespace.as_str()).collect();
    let nodes: BTreeSet<_> = snapshot.nodes().map(|node| &node.name).collect();
    let strays = snapshot.pods().filter(|pod| pod.node().is_some_and(|node| !nodes.contains(node))).count();
    // Only a live look knows of the control ConfigMap, and it lists every namespace.
    let is_kubectls = snapshot.facts.presence(Kind::Control) == Presence::Missing;
    let doubts = [
        namespaces.first().filter(|_| is_kubectls && namespaces.len() == 1).map(|namespace| {
            format!("every pod is in the namespace {namespace}. If kubectl ran without -A, the nodes look emptier than they are")
        }),
        (is_kubectls && strays > 0).then(|| format!("the input lacks the nodes of some of its pods ({strays})")),
    ];
    doubts.into_iter().flatten().collect()
}

fn key_settings(settings: &Settings) -> BTreeMap<&'static str, String> {
    let Settings { group_defaults: group, shrink, limits, grow, budgets, .. } = settings;
    let name = |expander: &Expander| Expander::ALL.iter().find(|(_, known)| known == expander).map(|(name, _)| *name);
    let range =
        |range: &std::ops::RangeInclusive<i64>, unit: i64| format!("{}:{}", range.start() / unit, range.end() / unit);
    let mut all = BTreeMap::from([
        ("cores-total", range(&limits.cpu_millis, 1000)),
        ("expander", Vec::from_iter(grow.expanders.iter().filter_map(name)).join(",")),
        ("ignore-daemonsets-utilization", group.ignore_daemon_utilization.to_string()),
        ("max-drain-parallelism", shrink.max_drains.to_string()),
        ("max-nodes-total", limits.max_nodes.unwrap_or(0).to_string()),
        ("max-scale-down-parallelism", shrink.max_removals.to_string()),
        ("memory-total", range(&limits.memory_bytes, 1 << 30)),
        ("scale-down-delay-after-add", Span(shrink.delay_after_add).to_string()),
        ("scale-down-unneeded-time", Span(group.unneeded_time).to_string()),
        ("scale-down-unready-time", Span(group.unready_time).to_string()),
        ("scale-down-utilization-threshold", group.utilization_threshold.to_string()),
        ("skip-nodes-with-local-storage", shrink.local_storage_blocks.to_string()),
        ("skip-nodes-with-system-pods", shrink.system_pods_block.to_string()),
    ]);
    all.extend(settings.moves.enabled.then(|| ("consolidate-min-saving", settings.moves.min_saving.to_string())));
    let names = Vec::from_iter(budgets.iter().map(|budget| budget.name.as_str()));
    all.extend((!names.is_empty()).then(|| ("config", format!("(the budgets {})", names.join(", ")))));
    all
}
