//! A real Kueue, whose one queue admits a Job only once a ProvisioningRequest for it has been met.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::crds::read_folder;
use crate::{App, ControlPlane, Peer, Port, User};

const API: &str = "/apis/kueue.x-k8s.io/v1beta2";
const NAME: &str = "batch";

/// Kueue's controller. Its admission webhooks are not called, so a Job must start out suspended.
pub struct Kueue {
    _controller: Peer,
    _webhook: Port,
}

impl Kueue {
    /// Starts the binary in `EBBTIDE_KUEUE`, with the definitions in the folder `EBBTIDE_KUEUE_CRDS`.
    pub async fn start(plane: &ControlPlane, request_class: &str) -> Result<Self> {
        let path = |name| std::env::var_os(name).map(PathBuf::from).with_context(|| format!("{name} is not set"));
        let (workdir, webhook) = (plane.workdir(), Port::reserve()?);
        // It starts only once it has found a place for its authority in every webhook that it expects.
        let hook = json!({"url": format!("https://{}/convert", webhook.address())});
        let mut definitions = read_folder(&path("EBBTIDE_KUEUE_CRDS")?)?;
        for definition in &mut definitions {
            definition["spec"]["conversion"] =
                json!({"strategy": "Webhook", "webhook": {"clientConfig": hook, "conversionReviewVersions": ["v1"]}});
        }
        plane.define(definitions).await?;
        let secret = json!({"metadata": {"name": "kueue-webhook-server-cert"}});
        plane.api().post("/api/v1/namespaces/kube-system/secrets", secret).await?;
        let credentials = plane.certify(User::Admin)?;
        workdir.write("tls.crt", credentials.certificate)?;
        workdir.write("tls.key", credentials.key)?;

        let config = json!({
            "apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", "namespace": "kube-system",
            "health": {"healthProbeBindAddress": "0"}, "metrics": {"bindAddress": "0"},
            "webhook": {"host": "127.0.0.1", "port": webhook.address().port(), "certDir": workdir.path()},
            "leaderElection": {"leaderElect": false},
            "integrations": {"frameworks": ["batch/job"]},
            "featureGates": {"VisibilityOnDemand": false},
        });
        let flags = [
            format!("--config={}", workdir.write("kueue.json", config.to_string())?.display()),
            format!("--kubeconfig={}", plane.kubeconfig(User::Admin).display()),
        ];
        let controller = Peer::start(plane, "kueue", &path("EBBTIDE_KUEUE")?, &flags)?;
        for (collection, kind, spec) in queue(request_class) {
            let object =
                json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": NAME}, "spec": spec});
            plane.api().post(&format!("{API}/{collection}"), object).await?;
        }
        Ok(Self { _controller: controller, _webhook: webhook })
    }

    /// A Job in the queue, whose pods all run at once.
    pub fn job(name: &str, cpu_millis: u32, pods: u32) -> Value {
        let mut template = App::new(name, cpu_millis).spec("restartPolicy", "Never".into()).pod();
        template["metadata"] = json!({"labels": {"app": name}});
        json!({
            "metadata": {"name": name, "labels": {"kueue.x-k8s.io/queue-name": NAME}},
            "spec": {"suspend": true, "parallelism": pods, "completions": pods, "template": template},
        })
    }
}

fn queue(request_class: &str) -> [(&'static str, &'static str, Value); 5] {
    let quotas = json!([{"name": "cpu", "nominalQuota": 1000}, {"name": "memory", "nominalQuota": "1Ti"}]);
    let parameters = json!({"apiGroup": "kueue.x-k8s.io", "kind": "ProvisioningRequestConfig", "name": NAME});
    let cluster_queue = json!({
        "namespaceSelector": {},
        "resourceGroups": [{"coveredResources": ["cpu", "memory"], "flavors": [{"name": NAME, "resources": quotas}]}],
        "admissionChecksStrategy": {"admissionChecks": [{"name": NAME}]},
    });
    [
        ("resourceflavors", "ResourceFlavor", json!({})),
        ("provisioningrequestconfigs", "ProvisioningRequestConfig", json!({"provisioningClassName": request_class})),
        (
            "admissionchecks",
            "AdmissionCheck",
            json!({"controllerName": "kueue.x-k8s.io/provisioning-request", "parameters": parameters}),
        ),
        ("clusterqueues", "ClusterQueue", cluster_queue),
        ("namespaces/default/localqueues", "LocalQueue", json!({"clusterQueue": NAME})),
    ]
}
