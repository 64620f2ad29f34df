//! A shoot and its seed, with the roles and the command line that Gardener gives its autoscaler.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use ebbtide_lab::cloud::Group;
use ebbtide_lab::stand_in::machines::{Controller, Gardener, Machines, NAMESPACE, Release};
use ebbtide_lab::stand_in::{Hosted, StandIn};
use ebbtide_lab::{Autoscaler, Components, ControlPlane, Lab, Peer, Permission, Port, QUICK_FLAGS, User};
use serde_json::json;

use crate::{EBBTIDE, web};

/// Names a machine-controller-manager binary, which then takes the stand-in's place.
const REAL_MANAGER: &str = "EBBTIDE_MCM";
const MANAGER: &str = "machine-controller-manager";
const LAG: Duration = Duration::from_millis(700);

/// All but the addresses and the groups.
pub const GARDENERS_FLAGS: &str = "--stderrthreshold=info --skip-nodes-with-system-pods=false \
    --skip-nodes-with-local-storage=false --expendable-pods-priority-cutoff=-10 --balance-similar-node-groups=true \
    --ignore-taint=node.gardener.cloud/critical-components-not-ready --expander=priority,least-waste \
    --max-graceful-termination-sec=600 --max-node-provision-time=20m0s --scale-down-utilization-threshold=0.500000 \
    --scale-down-unneeded-time=30m0s --scale-down-delay-after-add=1h0m0s --scale-down-delay-after-delete=0s \
    --scale-down-delay-after-failure=3m0s --scan-interval=10s --ignore-daemonsets-utilization=false --v=2 \
    --max-empty-bulk-delete=10 --new-pod-scale-up-delay=0s --max-nodes-total=0 --startup-taint=starting \
    --status-taint=status --ignore-taint=ignored --control-apiserver-qps=100 --control-apiserver-burst=120 \
    --target-apiserver-qps=100 --target-apiserver-burst=120 --min-resync-period=1h \
    --initial-node-group-backoff-duration=5m0s --max-node-group-backoff-duration=30m0s --max-drain-parallelism=1 \
    --node-group-backoff-reset-timeout=3h0m0s --max-scale-down-parallelism=10 --emit-per-nodegroup-metrics=false \
    --max-binpacking-time=5m0s";
/// The window must exceed the delay by more than ten seconds.
const TIMERS: [&str; 2] = ["--machine-mark-delay=900ms", "--settling-window=11s"];

pub struct Shoot {
    manager: Option<(Peer, Port)>,
    pub lab: Lab<Hosted<Machines<Gardener>>>,
    _seed: Option<ControlPlane>,
}

fn seed_role() -> [Permission; 2] {
    let kinds = "machineclasses machinedeployments machines machinesets";
    [
        Permission::new("machine.sapcloud.io", kinds, "create delete deletecollection get list patch update watch"),
        Permission::new("apps", "deployments", "get list watch"),
    ]
}

fn shoot_role() -> Vec<Permission> {
    const READ: &str = "get list watch";
    vec![
        Permission::new("", "events endpoints", "create patch"),
        Permission::new("", "pods/eviction", "create"),
        Permission::new("", "pods/status", "update"),
        Permission::new("", "nodes", "get list watch update"),
        Permission::new("", "namespaces pods services replicationcontrollers", READ),
        Permission::new("", "persistentvolumeclaims persistentvolumes", READ),
        Permission::new("apps", "daemonsets replicasets statefulsets", READ),
        Permission::new("policy", "poddisruptionbudgets", "list watch"),
        Permission::new("storage.k8s.io", "storageclasses csinodes csidrivers csistoragecapacities", READ),
        Permission::new("coordination.k8s.io", "leases", "create"),
        Permission::new("coordination.k8s.io", "leases", "get update").named("cluster-autoscaler"),
        Permission::new("batch", "jobs cronjobs", READ),
        Permission::new("", "configmaps", "get list watch create").within("kube-system"),
        Permission::new("", "configmaps", "update delete").named("cluster-autoscaler-status").within("kube-system"),
    ]
}

impl Shoot {
    /// Without a seed of its own, the shoot holds the machine objects too.
    pub async fn start(release: Release, has_seed: bool, groups: Vec<Group>) -> Result<Self> {
        let seed =
            async { if has_seed { ControlPlane::start(Components::API_ONLY).await.map(Some) } else { Ok(None) } };
        let (target, seed) = tokio::try_join!(ControlPlane::start(Components::default()), seed)?;
        let control = seed.as_ref().unwrap_or(&target);
        let (seed_role, shoot_role) = (seed_role(), shoot_role());
        tokio::try_join!(
            control.install_crds("gardener", &Gardener::CRDS),
            control.grant(&seed_role),
            target.grant(&shoot_role)
        )?;

        let binary = std::env::var_os(REAL_MANAGER);
        let controller = if binary.is_some() { Controller::Real } else { Controller::StandIn };
        let machines = Machines::on(control, Gardener(release), &groups, controller).await?;
        let manager = binary.map(|binary| start_manager(binary.as_ref(), control, &target)).transpose()?;
        if manager.is_none() {
            machines.set_lag(LAG).await?;
        }
        if let Some(seed) = &seed {
            let deployments = format!("/apis/apps/v1/namespaces/{NAMESPACE}/deployments");
            let mut deployment = web().controller(Some(1));
            deployment["metadata"]["name"] = MANAGER.into();
            seed.api().post(&deployments, deployment).await?;
            let status = json!({"status": {"replicas": 1, "readyReplicas": 1, "availableReplicas": 1}});
            seed.api().patch(&format!("{deployments}/{MANAGER}/status"), status).await?;
        }
        Ok(Self { manager, lab: Hosted::around(target, machines, groups)?, _seed: seed })
    }

    /// Only `TARGET_KUBECONFIG` leads to the shoot, unless `--kubeconfig` is asked for as well.
    pub fn run(&self, name: &str, with_flag: bool) -> Result<Autoscaler> {
        let mut access = self.lab.cloud.access();
        let kubeconfig = self.lab.plane.kubeconfig(User::Restricted).display().to_string();
        let mut flags = access.flags();
        flags.extend(GARDENERS_FLAGS.split_whitespace().chain(QUICK_FLAGS).chain(TIMERS).map(String::from));
        flags.extend(with_flag.then(|| format!("--kubeconfig={kubeconfig}")));
        access.env.push(("TARGET_KUBECONFIG".into(), kubeconfig));
        Autoscaler::start_with(self.lab.plane.workdir(), name, EBBTIDE.as_ref(), flags, &access.env)
    }

    /// Stops the controller, or lets it go on.
    pub async fn halt(&self, is_halted: bool) -> Result<()> {
        match &self.manager {
            Some((manager, _)) => manager.halt(is_halted),
            None => self.lab.cloud.halt(is_halted).await,
        }
    }

    /// Whether the shoot has an event for this reason whose message has these words.
    pub async fn has_event(&self, reason: &str, words: &str) -> bool {
        let events = self.lab.api().get(&format!("/api/v1/events?fieldSelector=reason={reason}")).await;
        let has_words = |event: &serde_json::Value| event["message"].as_str().is_some_and(|it| it.contains(words));
        events.is_ok_and(|list| list["items"].as_array().is_some_and(|events| events.iter().any(has_words)))
    }
}

fn start_manager(binary: &Path, control: &ControlPlane, target: &ControlPlane) -> Result<(Peer, Port)> {
    let port = Port::reserve()?;
    let flags = [
        format!("--control-kubeconfig={}", control.kubeconfig(User::Admin).display()),
        format!("--target-kubeconfig={}", target.kubeconfig(User::Admin).display()),
        format!("--namespace={NAMESPACE}"),
        "--leader-elect=false".into(),
        "--address=127.0.0.1".into(),
        format!("--port={}", port.address().port()),
    ];
    Ok((Peer::start(target, MANAGER, binary, &flags)?, port))
}
