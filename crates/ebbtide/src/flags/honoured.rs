//! The flags that Ebbtide honours. All but `--config`, `--context`, `--dry-run`, `--inspect-address`,
//! `--settling-window`, `--machine-mark-delay`, the two for Longhorn
//! and `--clusterapi-clear-upstream-marks` are those of upstream or of Gardener's fork, with their defaults.

use ebbtide_config::Config;
use ebbtide_core::settings::StorageMode;

use super::declare::Slot::{CommaWords, Count, Custom, Share, Switch, Time, Word, Words};
use super::declare::{Topic, honour, set};
use super::value::{self, ValueType};
use super::{LogFormat, Options};

pub const DEFAULT_ADDRESS: &str = ":8085";

#[rustfmt::skip]
pub static TOPICS: [Topic; 10] = [
    Topic { title: "Cloud", flags: &[
        honour("cloud-provider", "gce", Word(|o| &mut o.cloud_provider),
            "The provider: aws, clusterapi, externalgrpc, gce, kwok, mcm or oci"),
        honour("cloud-config", "",
            Custom(ValueType::String, |o, text| set(&mut o.cloud.cloud_config, Ok((!text.is_empty()).then(|| text.into())))),
            "The provider's settings file"),
        honour("nodes", "", Words(|o| &mut o.cloud.nodes),
            "A group and its bounds, as MIN:MAX:NAME. It has no effect with clusterapi or externalgrpc"),
        honour("node-group-auto-discovery", "", Words(|o| &mut o.cloud.discovery),
            "A rule that selects groups, in the provider's own form"),
        honour("user-agent", "cluster-autoscaler", Word(|o| &mut o.cloud.user_agent),
            "How Ebbtide begins its User-Agent header in calls to a cloud"),
        honour("aws-use-static-instance-list", "false", Switch(|o| &mut o.cloud.static_instance_list),
            "On AWS, take instance types from the built-in table and not from EC2"),
        honour("regional", "false", Switch(|o| &mut o.cloud.regional),
            "On Google Cloud, discover groups in every zone of the region"),
        honour("clusterapi-cloud-config-authoritative", "false", Switch(|o| &mut o.cloud.cloud_config_authoritative),
            "On Cluster API without --cloud-config, the management cluster is the pod's own and not --kubeconfig's"),
        honour("clusterapi-clear-upstream-marks", "false", Switch(|o| &mut o.cloud.clear_upstream_marks),
            "On Cluster API, clear the delete-machine annotations that upstream left behind, and do not wait for them to go"),
        honour("control-apiserver-qps", "5",
            Custom(ValueType::Float, |o, text| set(&mut o.cloud.control_qps, value::float(text))),
            "Calls a second to the cluster that holds the machine objects. 0 or less lifts the limit"),
        honour("control-apiserver-burst", "10", Count(|o| &mut o.cloud.control_burst),
            "Calls to that cluster that may be made at once after a quiet time"),
        honour("machine-mark-delay", "3s", Time(|o| &mut o.cloud.mark_delay),
            "Time for a machine controller to notice which Machine is marked, before its group's size is lowered"),
        honour("scan-interval", "10s", Time(|o| &mut o.settings.scan_interval),
            "How often the cloud is read and nodes are judged"),
        honour("settling-window", "20s", Time(|o| &mut o.settings.settling_window),
            "How long a cloud write with no clear answer is watched. Must exceed the provider's call deadline"),
    ] },
    Topic { title: "Cluster", flags: &[
        honour("kubeconfig", "",
            Custom(ValueType::String, |o, text| set(&mut o.connection.kubeconfig, Ok(given(text)))),
            "Kubeconfig file. Without one, the pod's service account is used"),
        honour("context", "", Custom(ValueType::String, |o, text| set(&mut o.connection.context, Ok(given(text)))),
            "A context of the kubeconfig, in place of its current one"),
        honour("kubernetes", "", Custom(ValueType::String, |o, text| set(&mut o.connection.server, Ok(given(text)))),
            "URL that replaces the configured API server's"),
        honour("namespace", "kube-system", Word(|o| &mut o.namespace),
            "Namespace of the Lease, the status ConfigMap and the priority ConfigMap"),
        honour("kube-client-qps", "5",
            Custom(ValueType::Float, |o, text| set(&mut o.rate.per_second, value::float(text))),
            "API calls a second, watches and the Lease aside. 0 or less lifts the limit"),
        honour("kube-client-burst", "10", Count(|o| &mut o.rate.burst),
            "API calls that may be made at once after a quiet time"),
    ] },
    Topic { title: "Growing", flags: &[
        honour("expander", "least-waste",
            Custom(ValueType::String, |o, text| set(&mut o.settings.grow.expanders, value::expanders(text))),
            "How a group is chosen: a comma-separated chain of least-waste, most-pods, least-nodes, \
             price, priority, random"),
        honour("new-pod-scale-up-delay", "0s", Time(|o| &mut o.settings.grow.new_pod_delay),
            "Age below which a pod buys no node"),
        honour("expendable-pods-priority-cutoff", "-10",
            Custom(ValueType::Int, |o, text| set(&mut o.settings.expendable_cutoff, value::integer(text))),
            "A pod with a lower priority buys no node and keeps none"),
        honour("bypassed-scheduler-names", "", CommaWords(|o| &mut o.settings.grow.bypassed_schedulers),
            "Schedulers whose pods may buy nodes without having been refused first"),
        honour("enforce-node-group-min-size", "false", Switch(|o| &mut o.settings.grow.enforce_minimum),
            "Grow a group that is below its minimum, even if no pod waits"),
        honour("force-ds", "false", Switch(|o| &mut o.settings.grow.force_daemon_sets),
            "Charge a new node also for the DaemonSets that it has no room for"),
        honour("max-node-provision-time", "15m", Time(|o| &mut o.settings.group_defaults.max_provision_time),
            "Time that a machine gets to join before it is given up"),
        honour("force-delete-unregistered-nodes", "false", Switch(|o| &mut o.settings.grow.replace_unjoined_at_minimum),
            "Remove a machine that never joined even if its group is at its minimum"),
        honour("initial-node-group-backoff-duration", "5m", Time(|o| &mut o.settings.grow.first_backoff),
            "How long a group is passed over after it first fails to grow"),
        honour("max-node-group-backoff-duration", "30m", Time(|o| &mut o.settings.grow.longest_backoff),
            "Limit to which that time doubles"),
        honour("node-group-backoff-reset-timeout", "3h", Time(|o| &mut o.settings.grow.backoff_memory),
            "How long a group's last failure is remembered"),
    ] },
    Topic { title: "Limits", flags: &[
        honour("config", "", Custom(ValueType::String, config),
            "A file of budgets for removals, commitments, headroom and devices"),
        honour("scheduler-config-file", "", Custom(ValueType::String, scheduler),
            "A copy of the scheduler's KubeSchedulerConfiguration, if that changes its filters or its scoring"),
        honour("max-nodes-total", "0",
            Custom(ValueType::Int, |o, text| set(&mut o.settings.limits.max_nodes, value::limit(text))),
            "Most nodes in the whole cluster. 0 lifts the limit"),
        honour("cores-total", "0:320000",
            Custom(ValueType::String, |o, text| set(&mut o.settings.limits.cpu_millis, value::bounds(text, 1000))),
            "Fewest and most cores in the whole cluster, as MIN:MAX"),
        honour("memory-total", "0:6400000",
            Custom(ValueType::String, |o, text| set(&mut o.settings.limits.memory_bytes, value::bounds(text, 1 << 30))),
            "Least and most GiB of memory in the whole cluster, as MIN:MAX"),
    ] },
    Topic { title: "Balancing", flags: &[
        honour("balance-similar-node-groups", "false", Switch(|o| &mut o.settings.grow.balance),
            "Keep similar groups at similar sizes"),
        honour("balancing-label", "", CommaWords(|o| &mut o.settings.grow.similarity.only_labels),
            "Groups are similar if they agree on these labels, whatever else differs"),
        honour("balancing-ignore-label", "", CommaWords(|o| &mut o.settings.grow.similarity.ignored_labels),
            "A label on which similar groups may differ"),
        honour("memory-difference-ratio", "0.015", Share(|o| &mut o.settings.grow.similarity.memory_ratio),
            "Share by which their memory may differ"),
        honour("max-allocatable-difference-ratio", "0.05", Share(|o| &mut o.settings.grow.similarity.allocatable_ratio),
            "Share by which their allocatable resources may differ"),
        honour("max-free-difference-ratio", "0.05", Share(|o| &mut o.settings.grow.similarity.free_ratio),
            "Share by which the room left beside their daemons may differ"),
    ] },
    Topic { title: "Node health", flags: &[
        honour("max-node-startup-time", "15m", Time(|o| &mut o.settings.health.max_startup_time),
            "Age up to which a node that is not ready is taken to be starting"),
        honour("max-total-unready-percentage", "45", Share(|o| &mut o.settings.health.max_unready_percent),
            "Percentage of unready nodes above which scaling stops"),
        honour("ok-total-unready-count", "3", Count(|o| &mut o.settings.health.ok_unready_count),
            "Number of unready nodes that never stops scaling"),
        honour("startup-taint", "", CommaWords(|o| &mut o.settings.health.startup_taints),
            "Key of a taint that a node carries while it starts"),
        honour("ignore-taint", "", CommaWords(|o| &mut o.settings.health.startup_taints),
            "Older name of --startup-taint"),
        honour("startup-taint-prefix", "", CommaWords(|o| &mut o.settings.health.startup_taint_prefixes),
            "Prefix of such keys"),
        honour("status-taint", "", CommaWords(|o| &mut o.settings.health.status_taints),
            "Key of a taint that describes one node, and that new nodes will not have"),
    ] },
    Topic { title: "Shrinking", flags: &[
        honour("scale-down-enabled", "true", Switch(|o| &mut o.settings.shrink.enabled),
            "Remove nodes that are not needed"),
        honour("scale-down-unready-enabled", "true", Switch(|o| &mut o.settings.shrink.unready_enabled),
            "Remove unready ones too"),
        honour("scale-down-utilization-threshold", "0.5",
            Share(|o| &mut o.settings.group_defaults.utilization_threshold),
            "A node may go if its pods request at most this share of its CPU and memory"),
        honour("scale-down-gpu-utilization-threshold", "0.5",
            Share(|o| &mut o.settings.group_defaults.gpu_utilization_threshold),
            "A GPU node may go if its pods request at most this share of its GPUs"),
        honour("ignore-daemonsets-utilization", "false",
            Switch(|o| &mut o.settings.group_defaults.ignore_daemon_utilization),
            "Leave DaemonSet pods out of that share"),
        honour("ignore-mirror-pods-utilization", "false", Switch(|o| &mut o.settings.shrink.ignore_mirror_utilization),
            "Leave mirror pods out of that share"),
        honour("scale-down-unneeded-time", "10m", Time(|o| &mut o.settings.group_defaults.unneeded_time),
            "How long a ready node is unneeded before it goes"),
        honour("scale-down-unready-time", "20m", Time(|o| &mut o.settings.group_defaults.unready_time),
            "How long an unready node is unneeded before it goes"),
        honour("scale-down-delay-after-add", "10m", Time(|o| &mut o.settings.shrink.delay_after_add),
            "Pause in shrinking after growth"),
        honour("scale-down-delay-after-delete", "0s", Time(|o| &mut o.settings.shrink.delay_after_delete),
            "Pause in shrinking after a delete is accepted"),
        honour("scale-down-delay-after-failure", "3m", Time(|o| &mut o.settings.shrink.delay_after_failure),
            "How long a node is left alone after its removal is undone. It doubles, up to an hour"),
        honour("scale-down-delay-type-local", "false", Switch(|o| &mut o.settings.shrink.delays_are_local),
            "The pauses after growth and after a delete hold only for the group concerned"),
        honour("skip-nodes-with-system-pods", "true", Switch(|o| &mut o.settings.shrink.system_pods_block),
            "Keep a node that has a young kube-system pod with no disruption budget"),
        honour("blocking-system-pod-distruption-timeout", "1h", Time(|o| &mut o.settings.shrink.system_pod_age),
            "Age up to which such a pod is young. The spelling is upstream's"),
        honour("skip-nodes-with-local-storage", "true", Switch(|o| &mut o.settings.shrink.local_storage_blocks),
            "Keep a node whose pods use a hostPath, or an emptyDir on disk"),
        honour("skip-nodes-with-custom-controller-pods", "true",
            Switch(|o| &mut o.settings.shrink.custom_controllers_block),
            "Keep a node that has a pod whose controller is missing or of an unknown kind"),
        honour("min-replica-count", "0", Count(|o| &mut o.settings.shrink.min_replicas),
            "Keep a node that has a pod of a ReplicaSet or ReplicationController smaller than this"),
        honour("unremovable-node-recheck-timeout", "5m", Time(|o| &mut o.settings.shrink.recheck_timeout),
            "How long a node that had to stay is left before it is judged again"),
        honour("max-empty-bulk-delete", "10", Count(|o| &mut o.settings.shrink.max_removals),
            "Older name of --max-scale-down-parallelism, which wins if both are given"),
        honour("max-scale-down-parallelism", "10", Count(|o| &mut o.settings.shrink.max_removals),
            "Most removals at one time"),
        honour("max-drain-parallelism", "1", Count(|o| &mut o.settings.shrink.max_drains),
            "Most of those that evict pods"),
        honour("max-bulk-soft-taint-count", "10", Count(|o| &mut o.settings.shrink.max_soft_taints),
            "Most changes to the candidate taint in one scan. 0 turns that taint off"),
    ] },
    Topic { title: "Draining", flags: &[
        honour("cordon-node-before-terminating", "true", Switch(|o| &mut o.settings.drain.cordon),
            "Cordon a leaving node as well as tainting it"),
        honour("node-delete-delay-after-taint", "5s", Time(|o| &mut o.settings.drain.delay_after_taint),
            "Time for the scheduler to notice the taint, before the node's pods are listed"),
        honour("max-graceful-termination-sec", "600",
            Custom(ValueType::Int, |o, text| set(&mut o.settings.drain.max_grace, value::seconds_limit(text))),
            "Most seconds that an evicted pod gets to stop. 0 lifts the limit"),
        honour("drain-priority-config", "",
            Custom(ValueType::String, |o, text| set(&mut o.settings.drain.bands, value::priority_bands(text))),
            "Evict in bands of priority, the lowest first, each with its own limit of grace: PRIORITY:SECONDS,..."),
        honour("max-pod-eviction-time", "2m", Time(|o| &mut o.settings.drain.max_eviction_time),
            "How long an eviction is tried before the node is restored"),
        honour("daemonset-eviction-for-empty-nodes", "false",
            Switch(|o| &mut o.settings.drain.evict_daemons_when_empty),
            "Evict DaemonSet pods from a node that has no others"),
        honour("daemonset-eviction-for-occupied-nodes", "true",
            Switch(|o| &mut o.settings.drain.evict_daemons_when_occupied),
            "Evict DaemonSet pods from a node that has others"),
        honour("node-deletion-delay-timeout", "2m", Time(|o| &mut o.settings.drain.max_deletion_delay),
            "Longest that delay-deletion annotations can hold a drained node"),
        honour("longhorn", "auto", Custom(ValueType::String, longhorn),
            "auto guards Longhorn's data if that can be read; true removes nothing unless it can; false ignores it"),
        honour("longhorn-rebuild-timeout", "1h", Time(|o| &mut o.settings.drain.max_copy_move_time),
            "How long Longhorn gets to move the next replica off a node before the node is restored"),
    ] },
    Topic { title: "Leader election", flags: &[
        honour("leader-elect", "true", Switch(|o| &mut o.leader_elect),
            "Act only while holding the Lease"),
        honour("leader-elect-resource-name", "cluster-autoscaler", Word(|o| &mut o.lease_name),
            "Name of the Lease. With the namespace, it also names the owner of each removal"),
        honour("leader-elect-lease-duration", "15s", Time(|o| &mut o.lease_timing.duration),
            "How long a standby waits after the last renewal that it saw"),
        honour("leader-elect-renew-deadline", "10s", Time(|o| &mut o.lease_timing.renew_deadline),
            "How long the leader acts on one renewal before it exits"),
        honour("leader-elect-retry-period", "2s", Time(|o| &mut o.lease_timing.retry_period),
            "Pause between attempts to take or renew the Lease"),
    ] },
    Topic { title: "Status, metrics and logs", flags: &[
        honour("address", DEFAULT_ADDRESS, Word(|o| &mut o.address),
            "Where /metrics and /health-check are served"),
        honour("inspect-address", "127.0.0.1:8086", Word(|o| &mut o.inspect_address),
            "Where `status`, `explain` and the report are answered, which name pods. Empty turns that off"),
        honour("dry-run", "false", Switch(|o| &mut o.dry_run),
            "Say what would be done and compare it with the autoscaler in charge. Nothing is written, not even a Lease"),
        honour("write-status-configmap", "true", Switch(|o| &mut o.settings.write_ledger),
            "Write the status ConfigMap, which also holds the ledger"),
        honour("status-config-map-name", "cluster-autoscaler-status", Word(|o| &mut o.status_map_name),
            "Name of that ConfigMap"),
        honour("max-inactivity", "10m", Time(|o| &mut o.health_limits.inactivity),
            "Time without a turn of the engine after which the health check fails"),
        honour("max-failing-time", "15m", Time(|o| &mut o.health_limits.failing),
            "Time without sight of both the cluster and the cloud after which it fails"),
        honour("max-startup-time", "20m", Time(|o| &mut o.health_limits.startup),
            "Takes the place of both until the first success, if it is longer"),
        honour("emit-per-nodegroup-metrics", "false", Switch(|o| &mut o.per_group_metrics),
            "Add metrics for each group"),
        honour("record-duplicated-events", "false", Switch(|o| &mut o.record_duplicated_events),
            "Record an event even if one like it was recorded in the last five minutes"),
        honour("v", "0", Custom(ValueType::Int, |o, text| set(&mut o.verbosity, value::integer(text))),
            "Verbosity, also written -v. From 4, retries are logged; from 5, every request"),
        honour("logging-format", "text", Custom(ValueType::String, |o, text| set(&mut o.log_format, log_format(text))),
            "text or json"),
    ] },
];

pub(super) fn given<T: for<'a> From<&'a str>>(text: &str) -> Option<T> {
    (!text.is_empty()).then(|| text.into())
}

fn config(options: &mut Options, text: &str) -> Result<(), String> {
    if !text.is_empty() {
        let config = Config::load(text.as_ref()).map_err(|error| error.to_string())?;
        if config == Config::default() {
            options.warnings.push(format!("--config: {text} has no budgets, so only the flags limit removals"));
        }
        let it = &mut options.settings;
        Config {
            budgets: it.budgets,
            commitments: it.commitments,
            headroom: it.reservations.headroom,
            devices: it.devices,
        } = config;
    }
    Ok(())
}

fn scheduler(options: &mut Options, text: &str) -> Result<(), String> {
    let config = (!text.is_empty()).then(|| ebbtide_config::scheduler::load(text.as_ref())).transpose();
    set(&mut options.settings.scheduler, config.map(Option::unwrap_or_default).map_err(|error| error.to_string()))
}

fn longhorn(options: &mut Options, text: &str) -> Result<(), String> {
    let choice = (text != "auto").then(|| value::boolean(text)).transpose();
    let choice = choice.map_err(|_| format!("{text:?} is not a choice: write auto, true or false"))?;
    options.watch_longhorn = choice != Some(false);
    options.settings.shrink.storage = if choice == Some(true) { StorageMode::Required } else { StorageMode::IfPresent };
    Ok(())
}

fn log_format(text: &str) -> Result<LogFormat, String> {
    match text {
        "text" => Ok(LogFormat::Text),
        "json" => Ok(LogFormat::Json),
        _ => Err(format!("{text:?} is not a format: write text or json")),
    }
}
