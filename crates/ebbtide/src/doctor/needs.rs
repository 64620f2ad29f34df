//! What the role must allow, by the features that the flags turn on, and what it costs if it does not.

use std::collections::BTreeSet;

use ebbtide_cluster::PRIORITY_CONFIG_MAP;
use ebbtide_core::model::{Kind, ObjectKey};
use ebbtide_core::settings::{Expander, StorageMode};
use ebbtide_providers::{Env, PoolSource};

use crate::flags::Options;

const FOLLOW: &[&str] = &["list", "watch"];
const READS: [&str; 3] = ["get", "list", "watch"];
const STORAGE: &str = "storage.k8s.io";
const LONGHORN: &str = "longhorn.io";
const DEVICES: &str = "resource.k8s.io";
const AUTOSCALING: &str = "autoscaling.x-k8s.io";
const COORDINATION: &str = "coordination.k8s.io";

const NO_CONTROLLER: &str = "A pod's controller is taken to exist, with enough replicas";
const NO_CLAIMS: &str = "A pod with a claim buys no node, and keeps its own";
const NO_CLASSES: &str = "A pod with an unbound claim buys no node";
const NO_DEVICES: &str = "A pod with a resource claim buys no node, and keeps its own";

/// The kinds that decisions can do without.
#[rustfmt::skip]
const OPTIONAL_KINDS: [(Kind, &str, &str, &str); 25] = [
    (Kind::PodDisruptionBudget, "policy", "poddisruptionbudgets", "A disruption budget holds only after its node has been tainted"),
    (Kind::DaemonSet, "apps", "daemonsets", "A new node is planned with only the daemons of the node that it is copied from"),
    (Kind::ReplicaSet, "apps", "replicasets", NO_CONTROLLER),
    (Kind::StatefulSet, "apps", "statefulsets", NO_CONTROLLER),
    (Kind::Job, "batch", "jobs", "The pods of Jobs keep their nodes until they end"),
    (Kind::ReplicationController, "", "replicationcontrollers", NO_CONTROLLER),
    (Kind::Namespace, "", "namespaces", "A pod whose affinity selects namespaces by label buys no node, and keeps its own"),
    (Kind::PersistentVolumeClaim, "", "persistentvolumeclaims", NO_CLAIMS),
    (Kind::PersistentVolume, "", "persistentvolumes", NO_CLAIMS),
    (Kind::StorageClass, STORAGE, "storageclasses", NO_CLASSES),
    (Kind::CsiDriver, STORAGE, "csidrivers", NO_CLASSES),
    (Kind::CsiStorageCapacity, STORAGE, "csistoragecapacities", NO_CLASSES),
    (Kind::CsiNode, STORAGE, "csinodes", "A pod with a volume to attach buys no node, and keeps its own"),
    (Kind::VolumeAttachment, STORAGE, "volumeattachments", "A drained node waits only for the volumes in its Node's status"),
    (Kind::ResourceSlice, DEVICES, "resourceslices", NO_DEVICES),
    (Kind::ResourceClaim, DEVICES, "resourceclaims", NO_DEVICES),
    (Kind::DeviceClass, DEVICES, "deviceclasses", NO_DEVICES),
    (Kind::DeviceTaintRule, DEVICES, "devicetaintrules", "Only the taints that a driver publishes keep pods off its devices"),
    (Kind::ResourceClaimTemplate, DEVICES, "resourceclaimtemplates", "No room is kept for a template that has resource claims"),
    (Kind::PodGroup, "scheduling.k8s.io", "podgroups", "A pod in a pod group buys no node, and keeps its own"),
    (Kind::PodTemplate, "", "podtemplates", "Requests and buffers that name a template get no room"),
    (Kind::ProvisioningRequest, AUTOSCALING, "provisioningrequests", "No request is answered"),
    (Kind::CapacityBuffer, AUTOSCALING, "capacitybuffers", "No buffer is kept"),
    (Kind::CapacityQuota, AUTOSCALING, "capacityquotas", "No quota limits growth"),
    (Kind::ResourceQuota, "", "resourcequotas", "A buffer may be larger than its namespace's quota"),
];

/// The kinds that someone must install, with the flags that turn each on.
pub const CRDS: [(Kind, &str); 3] = [
    (Kind::ProvisioningRequest, "--enable-provisioning-requests"),
    (Kind::CapacityBuffer, "--capacity-buffer-controller-enabled and --capacity-buffer-pod-injection-enabled"),
    (Kind::CapacityQuota, "--capacity-quotas-enabled"),
];

/// Verbs on one resource.
#[derive(Clone, Debug, Default)]
pub struct Need {
    pub verbs: Vec<&'static str>,
    pub group: String,
    /// With its subresource, as a role writes it.
    pub resource: &'static str,
    /// Empty for all of them.
    pub namespace: String,
    pub name: String,
    pub is_essential: bool,
    /// What follows if it is denied.
    pub cost: &'static str,
    /// The kind that is hidden then.
    pub shows: Option<Kind>,
}

impl Need {
    fn optional(verbs: &[&'static str], group: &str, resource: &'static str, cost: &'static str) -> Self {
        Self { verbs: verbs.into(), group: group.into(), resource, cost, ..Self::default() }
    }

    fn essential(verbs: &[&'static str], group: &str, resource: &'static str, cost: &'static str) -> Self {
        Self { is_essential: true, ..Self::optional(verbs, group, resource, cost) }
    }

    fn within(self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self }
    }

    fn on(self, key: &ObjectKey) -> Self {
        Self { name: key.name.to_string(), ..self.within(&key.namespace) }
    }

    /// The rule that would grant these verbs, and where it belongs.
    pub fn rule(&self, verbs: &[&str]) -> String {
        let Self { group, resource, namespace, name, .. } = self;
        let names = if name.is_empty() { String::new() } else { format!(", resourceNames: [{name}]") };
        let home = if namespace.is_empty() { "a ClusterRole".into() } else { format!("a Role in {namespace}") };
        format!("{{apiGroups: [{group:?}], resources: [{resource}]{names}, verbs: [{}]}} in {home}", verbs.join(", "))
    }
}

/// `longhorn` is Longhorn's namespace, if it is installed.
pub fn of(options: &Options, env: &Env, longhorn: Option<&str>) -> Vec<Need> {
    let mut needs =
        [scaling(options), reservations(options), own_objects(options), machines(options, env), pools(options)]
            .concat();
    needs.extend(longhorn.filter(|_| options.watch_longhorn).into_iter().flat_map(|it| storage(options, it)));
    if options.dry_run {
        needs.iter_mut().for_each(|need| need.verbs.retain(|verb| READS.contains(verb)));
        needs.retain(|need| !need.verbs.is_empty());
    }
    needs
}

fn scaling(options: &Options) -> Vec<Need> {
    const BLIND: &str = "Nothing is decided, so nothing scales";
    let settings = &options.settings;
    let mut needs = vec![Need::essential(FOLLOW, "", "nodes", BLIND), Need::essential(FOLLOW, "", "pods", BLIND)];
    let shown =
        |(kind, group, resource, cost)| Need { shows: Some(kind), ..Need::optional(FOLLOW, group, resource, cost) };
    needs.extend(OPTIONAL_KINDS.into_iter().filter(|(kind, ..)| settings.wants(*kind)).map(shown));
    if settings.reap.flappy {
        needs.push(Need::essential(&["list"], "", "events", "--reap-flappy finds no node"));
    }
    if settings.surge.is_on() {
        needs.push(Need {
            shows: Some(Kind::Deployment),
            ..Need::optional(FOLLOW, "apps", "deployments", "--surge is off")
        });
        needs.push(Need::optional(&["patch"], "", "pods", "--surge is off, but in the namespaces that allow it"));
    }
    if options.dry_run {
        return needs;
    }
    // With neither, only a person's request removes a node.
    let is_essential = settings.shrink.enabled || settings.reap.is_on();
    needs.extend([
        Need {
            is_essential,
            ..Need::optional(&["get", "update"], "", "nodes", "No node can be tainted, so none is removed")
        },
        Need { is_essential, ..Need::optional(&["create"], "", "pods/eviction", "No node with pods can be drained") },
        Need::optional(&["get"], "", "pods", "An eviction that fails cannot be told from a pod that has gone"),
        Need::optional(&["create"], "", "events", "Nothing shows in `kubectl get events`"),
    ]);
    // Gardener's controller deletes the Nodes.
    if options.cloud_provider != "mcm" {
        let cost = "The Node of a machine that has gone stays until the cloud's controller deletes it";
        needs.push(Need { is_essential: settings.reap.ghost, ..Need::optional(&["delete"], "", "nodes", cost) });
    }
    needs
}

fn reservations(options: &Options) -> Vec<Need> {
    let settings = &options.settings;
    let mut needs = Vec::new();
    if settings.wants(Kind::ProvisioningRequest) {
        let cost = "No request is answered";
        needs.push(Need::essential(&["get"], AUTOSCALING, "provisioningrequests", cost));
        needs.push(Need::essential(&["update"], AUTOSCALING, "provisioningrequests/status", cost));
    }
    if settings.wants(Kind::CapacityBuffer) {
        let (cost, no_template) =
            ("A buffer's status does not say what it holds", "A buffer for a workload with no pod is not kept");
        needs.push(Need::optional(&["get"], AUTOSCALING, "capacitybuffers", cost));
        needs.push(Need::optional(&["update"], AUTOSCALING, "capacitybuffers/status", cost));
        let workloads = [("apps", "deployments"), ("apps", "replicasets"), ("apps", "statefulsets"), ("batch", "jobs")];
        needs.extend(workloads.map(|(group, resource)| Need::optional(&["get"], group, resource, no_template)));
    }
    needs
}

fn own_objects(options: &Options) -> Vec<Need> {
    let namespace = &options.namespace;
    let unheard = "`pause`, `remove`, `cancel` and `resolve` are not heard";
    let mut needs = vec![Need::optional(FOLLOW, "", "configmaps", unheard).on(&options.control_map())];
    if options.settings.grow.expanders.contains(&Expander::Priority) {
        let key = ObjectKey::new(namespace, PRIORITY_CONFIG_MAP);
        needs.push(Need::optional(FOLLOW, "", "configmaps", "The priority expander prefers no group").on(&key));
        needs.push(Need::optional(&["get"], "", "configmaps", "`kubectl describe` shows no event about it").on(&key));
    }
    if options.leader_elect && !options.dry_run {
        let cost = "It never leads, so nothing scales";
        needs.push(Need::essential(&["get", "update"], COORDINATION, "leases", cost).on(&options.lease()));
        needs.push(Need::essential(&["create"], COORDINATION, "leases", cost).within(namespace));
    }
    if options.settings.write_ledger && !options.dry_run {
        let cost = "There is no status and no ledger, so a restart forgets timers and undoes scale-downs";
        needs.push(Need::optional(&["get", "update"], "", "configmaps", cost).on(&options.status_map()));
        needs.push(Need::optional(&["create"], "", "configmaps", cost).within(namespace));
    }
    needs
}

fn storage(options: &Options, namespace: &str) -> Vec<Need> {
    let read = |resource| match options.settings.shrink.storage {
        StorageMode::Required => {
            Need::essential(FOLLOW, LONGHORN, resource, "With --longhorn=true, no node is removed")
        }
        _ => Need::optional(
            FOLLOW,
            LONGHORN,
            resource,
            "Dead nodes stay, and on live ones only Longhorn's disruption budgets protect its data",
        ),
    };
    let images = Need::optional(FOLLOW, LONGHORN, "backingimages", "Dead nodes that hold a backing image stay");
    let left = "Longhorn keeps its record of a machine that was removed";
    let writes = [
        Need::optional(&["get", "update"], LONGHORN, "nodes", "Live nodes with Longhorn replicas are never removed"),
        Need::optional(&["delete"], LONGHORN, "nodes", left),
        Need::optional(&["delete"], LONGHORN, "replicas", left),
    ];
    let writes = writes.map(|need| need.within(namespace)).into_iter().filter(|_| !options.dry_run);
    ["nodes", "replicas", "volumes", "settings"].map(read).into_iter().chain([images]).chain(writes).collect()
}

fn pools(options: &Options) -> Vec<Need> {
    let is_kwok = options.cloud_provider == "kwok";
    let class =
        if is_kwok { ("karpenter.kwok.sh", "kwoknodeclasses") } else { ("karpenter.k8s.aws", "ec2nodeclasses") };
    let is_read = matches!(options.cloud.node_pools, Some(PoolSource::Cluster));
    let kinds = [("karpenter.sh", "nodepools"), class].into_iter().filter(|_| is_read);
    let reads = kinds.map(|(group, resource)| Need::essential(&["list"], group, resource, "No pool launches"));
    let launch = Need::essential(&["create", "delete"], "", "nodes", "kwok can neither launch nor remove a machine");
    reads.chain((is_kwok && !options.dry_run).then_some(launch)).collect()
}

/// Cluster API's objects, where the cluster manages itself.
fn machines(options: &Options, env: &Env) -> Vec<Need> {
    const VERBS: &[&str] = &["get", "list", "update"];
    let cloud = &options.cloud;
    let is_elsewhere =
        cloud.cloud_config.is_some() || (cloud.cloud_config_authoritative && options.connection.kubeconfig.is_some());
    if options.cloud_provider != "clusterapi" || is_elsewhere {
        return Vec::new();
    }
    let named = cloud.discovery.iter().map(|rule| rule.split([':', ',']).find_map(|it| it.strip_prefix("namespace=")));
    let namespaces = named.collect::<Option<BTreeSet<_>>>().filter(|all| !all.is_empty());
    let group = env.get("CAPI_GROUP").unwrap_or("cluster.x-k8s.io");
    let in_one = |namespace: &str| {
        let core = |resource| Need::essential(VERBS, group, resource, "No group can be read or resized");
        let others = [
            Need::optional(VERBS, group, "machinepools", "MachinePools are left out"),
            Need::optional(
                &["get", "list"],
                group,
                "clusters",
                "Before Cluster API v1.9, a paused Cluster is not noticed",
            ),
        ];
        let all = ["machinedeployments", "machinesets", "machines"].map(core).into_iter().chain(others);
        all.map(|need| need.within(namespace)).collect::<Vec<_>>()
    };
    namespaces.unwrap_or_else(|| [""].into()).into_iter().flat_map(in_one).collect()
}
