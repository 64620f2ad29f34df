//! Cluster API's own core manager, with its webhooks, and a stand-in for the infrastructure provider that it needs.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::super::FINALIZER;
use super::{CLUSTER, CONTROL_PLANE_GROUP, GROUP, INFRASTRUCTURE, KINDS, NAMESPACE};
use super::{collection, edit_definition, name, plural};
use crate::pki::Authority;
use crate::process::{Process, Task};
use crate::{Api, ControlPlane, Crd, Port, User, try_until};

/// Names the manager's binary. `EBBTIDE_CRDS` must be set with it.
const BINARY_VARIABLE: &str = "EBBTIDE_CAPI";
const STORED: &str = "v1beta2";
const PASS: Duration = Duration::from_secs(1);
/// The manager does not start without these kinds. No test makes one.
const UNUSED_KINDS: [(&str, &str); 5] = [
    (GROUP, "ClusterClass"),
    (GROUP, "MachineDrainRule"),
    (GROUP, "MachineHealthCheck"),
    ("addons.cluster.x-k8s.io", "ClusterResourceSet"),
    ("addons.cluster.x-k8s.io", "ClusterResourceSetBinding"),
];

/// A running manager. It is killed when dropped.
pub struct CoreManager {
    _process: Process,
    _infrastructure: Task,
    _ports: [Port; 2],
}

impl CoreManager {
    /// Starts the one that `EBBTIDE_CAPI` names, if that is set. The platform must be installed, and have no objects.
    pub async fn start_if_given(management: &ControlPlane, workload: &ControlPlane) -> Result<Option<Self>> {
        let Some(binary) = std::env::var_os(BINARY_VARIABLE) else { return Ok(None) };
        anyhow::ensure!(std::env::var_os("EBBTIDE_CRDS").is_some(), "{BINARY_VARIABLE} needs EBBTIDE_CRDS as well");
        let (api, workdir) = (management.api(), management.workdir());
        let unused = UNUSED_KINDS.map(|(group, kind)| Crd { group, kind, versions: &[STORED], has_status: true });
        management.install_own_crds(&unused).await?;
        describe_workload_cluster(api, workload).await?;

        let (authority, [webhooks, health]) = (Authority::new()?, [Port::reserve()?, Port::reserve()?]);
        let server = authority.issue("webhooks")?;
        workdir.write("tls.crt", server.certificate)?;
        workdir.write("tls.key", server.key)?;
        let arguments = [
            format!("--kubeconfig={}", management.kubeconfig(User::Admin).display()),
            format!("--webhook-port={}", webhooks.address().port()),
            format!("--webhook-cert-dir={}", workdir.path().display()),
            format!("--health-addr={}", health.address()),
            "--diagnostics-address=0".into(),
            "--skip-crd-migration-phases=StorageVersionMigration,CleanupManagedFields".into(),
        ];
        let process = Process::spawn(workdir, "cluster-api", Path::new(&binary), &arguments)?;
        let probe = Api::new(kube::Config::new(format!("http://{}", health.address()).parse()?))?;
        try_until("the manager serves its webhooks", async || {
            process.ensure_running()?;
            Ok(probe.client().request_text(http::Request::get("/readyz").body(Vec::new())?).await.is_ok())
        })
        .await?;
        let bundle = BASE64_STANDARD.encode(authority.certificate());
        let endpoint =
            |path: &str| json!({"url": format!("https://{}/{path}", webhooks.address()), "caBundle": bundle});
        register_webhooks(management, endpoint).await?;
        let infrastructure = Task::spawn(provide_infrastructure(api.clone()));
        Ok(Some(Self { _process: process, _infrastructure: infrastructure, _ports: [webhooks, health] }))
    }
}

/// The control plane is one that somebody else runs, so no Machine stands for it.
async fn describe_workload_cluster(api: &Api, workload: &ControlPlane) -> Result<()> {
    api.post("/api/v1/namespaces", json!({"metadata": {"name": NAMESPACE}})).await?;
    let metadata =
        json!({"name": format!("{CLUSTER}-kubeconfig"), "labels": {"cluster.x-k8s.io/cluster-name": CLUSTER}});
    let kubeconfig = std::fs::read_to_string(workload.kubeconfig(User::Admin))?;
    let secret = json!({"metadata": metadata, "stringData": {"value": kubeconfig}});
    api.post(&format!("/api/v1/namespaces/{NAMESPACE}/secrets"), secret).await?;
    let api_version = format!("{CONTROL_PLANE_GROUP}/v1alpha1");
    let control_plane = json!({
        "apiVersion": api_version,
        "kind": "LabControlPlane",
        "metadata": {"name": CLUSTER},
        "status": {"externalManagedControlPlane": true, "initialization": {"controlPlaneInitialized": true}},
    });
    api.post(&collection(&api_version, "LabControlPlane"), control_plane).await.map(drop)
}

async fn register_webhooks(plane: &ControlPlane, endpoint: impl Fn(&str) -> Value) -> Result<()> {
    for kind in KINDS {
        let webhook = json!({"clientConfig": endpoint("convert"), "conversionReviewVersions": ["v1"]});
        edit_definition(plane, kind, |spec| {
            spec["conversion"] = json!({"strategy": "Webhook", "webhook": webhook});
            super::store_in(spec, STORED);
        })
        .await?;
    }
    for (verb, configurations) in
        [("mutate", "mutatingwebhookconfigurations"), ("validate", "validatingwebhookconfigurations")]
    {
        let webhook = |kind: &str| {
            let rule = json!({"apiGroups": [GROUP], "apiVersions": [STORED], "operations": ["CREATE", "UPDATE"], "resources": [plural(kind)]});
            json!({
                "name": format!("{verb}.{}.{GROUP}", plural(kind)),
                "clientConfig": endpoint(&format!("{verb}-cluster-x-k8s-io-{STORED}-{}", kind.to_lowercase())),
                "rules": [rule],
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
                "timeoutSeconds": 30,
            })
        };
        let configuration = json!({"metadata": {"name": "cluster-api"}, "webhooks": KINDS.map(webhook)});
        plane.api().post(&format!("/apis/admissionregistration.k8s.io/v1/{configurations}"), configuration).await?;
    }
    // The server takes up new webhooks a moment later. A Cluster that refers to nothing shows when it has.
    let api_version = format!("{GROUP}/{STORED}");
    let trial =
        json!({"apiVersion": api_version, "kind": "Cluster", "metadata": {"name": "trial"}, "spec": {"paused": true}});
    let path = collection(&api_version, "Cluster") + "?dryRun=All";
    crate::until("the webhooks are in force", async || {
        plane
            .api()
            .post(&path, trial.clone())
            .await
            .is_err_and(|error| format!("{error:#}").contains("denied the request"))
    })
    .await
}

async fn provide_infrastructure(api: Api) {
    loop {
        tokio::time::sleep(PASS).await;
        if let Err(error) = follow_machines(&api).await {
            eprintln!("the stand-in infrastructure tries again: {error:#}");
        }
    }
}

/// Each LabMachine is provisioned when the lab boots its Machine, and lasts until the lab lets go of that.
async fn follow_machines(api: &Api) -> Result<()> {
    let servers_path = collection(INFRASTRUCTURE, "LabMachine");
    let (servers, machines) =
        (api.get(&servers_path).await?, api.get(&collection(&format!("{GROUP}/{STORED}"), "Machine")).await?);
    let items = |list: &Value| list["items"].as_array().cloned().unwrap_or_default();
    let is_held =
        |object: &Value| object["metadata"]["finalizers"].as_array().is_some_and(|all| all.contains(&FINALIZER.into()));
    let machines = items(&machines);
    for server in items(&servers) {
        let machine = machines.iter().find(|machine| machine["spec"]["infrastructureRef"]["name"] == name(&server));
        let id = machine.filter(|machine| is_held(machine)).and_then(|machine| machine["spec"]["providerID"].as_str());
        let patch = match (id, is_held(&server)) {
            (Some(id), false) if !super::is_deleting(&server) => json!({
                "metadata": {"finalizers": [FINALIZER]},
                "spec": {"providerID": id},
                "status": {"initialization": {"provisioned": true}},
            }),
            (None, true) => json!({"metadata": {"finalizers": null}}),
            _ => continue,
        };
        api.patch(&format!("{servers_path}/{}", name(&server)), patch).await?;
    }
    Ok(())
}
