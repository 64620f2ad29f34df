//! The flags of `reap node`, beside the reaper's: governor's own, and those that it borrows from `run`.

use ebbtide_core::settings::Mode;

use super::Options;
use super::declare::Slot::{Custom, Switch, Time};
use super::declare::{Flag, Topic, honour, ignore, set};
use super::honoured::{self, given};
use super::value::ValueType::{Bool, String};

#[rustfmt::skip]
pub static TOPIC: Topic = Topic { title: "The pass", flags: &[
    honour("region", "", Custom(String, |o, text| set(&mut o.settings.reap.region, Ok(given(text)))),
        "The region whose nodes are reaped. On AWS it is needed, unless AWS_REGION or AWS_DEFAULT_REGION is set"),
    honour("dry-run", "false", Switch(|o| &mut o.dry_run),
        "Say what would be reaped, and write nothing"),
    honour("local-mode", "false", Switch(|o| &mut o.local_mode),
        "Use --kubeconfig, or else ~/.kube/config, and not the pod's service account"),
    honour("max-failing-time", "2m", Time(|o| &mut o.health_limits.failing),
        "Time without sight of both the cluster and the cloud after which the pass fails"),
    ignore("kubectl", String, "/usr/local/bin/kubectl", "Nodes are drained through the API"),
    ignore("ignore-failure", Bool, "false", "A node whose drain fails is restored, as it is by governor"),
] };

/// The flags of `run` that bear on a pass.
#[rustfmt::skip]
const BORROWED: &[&str] = &[
    "cloud-provider", "cloud-config", "nodes", "node-group-auto-discovery", "user-agent", "regional",
    "clusterapi-cloud-config-authoritative", "control-apiserver-qps", "control-apiserver-burst", "machine-mark-delay",
    "scan-interval", "settling-window", "config", "kubeconfig", "kubernetes", "kube-client-qps", "kube-client-burst",
    "max-node-provision-time", "max-node-startup-time", "startup-taint", "startup-taint-prefix", "status-taint",
    "node-delete-delay-after-taint", "node-deletion-delay-timeout", "longhorn", "longhorn-rebuild-timeout",
    "v", "logging-format",
];

/// Where a flag has another default than in `run`.
pub const DEFAULTS: [(&str, &str); 7] = [
    ("cloud-provider", "aws"),
    ("reap-unready", "true"),
    ("reap-unknown", "true"),
    ("reap-flappy", "true"),
    ("reap-ghost", "true"),
    ("scan-interval", "3s"),
    ("user-agent", "node-reaper"),
];

pub fn borrowed() -> (&'static str, Vec<&'static Flag>) {
    let flags = honoured::TOPICS.iter().flat_map(|topic| topic.flags);
    ("As in `ebbtide run`", flags.filter(|flag| BORROWED.contains(&flag.name)).collect())
}

/// Sets what holds for every pass.
pub fn complete(options: &mut Options) {
    let settings = &mut options.settings;
    settings.mode = if options.dry_run { Mode::DryPass } else { Mode::OnePass };
    (settings.write_ledger, settings.drain.max_grace) = (false, None);
    if !settings.reap.is_on() {
        options.warnings.push("every class is turned off, so no reap will begin".into());
    }
    if settings.reap.unjoined && options.cloud_provider != "aws" {
        options.without_effect.insert("reap-unjoined", "Only AWS tells a single pass when a machine was launched");
    }
    // A CronJob that passes it has been reaping its own cluster, and must not turn to another.
    if !options.local_mode && options.connection.kubeconfig.take().is_some() {
        options.without_effect.insert("kubeconfig", "As in governor, it is read only with --local-mode");
    }
}
