//! Asks the real scheduler where pods may run.
//!
//! The scheduler shows an extender the nodes that passed every filter. Ours notes them and refuses them all, so the
//! pod stays pending and the cluster is unchanged for the next one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use axum::extract::State;
use ebbtide_core::model::Kind;
use ebbtide_lab::devices::claim_for;
use ebbtide_lab::{Api, Components, ControlPlane, Method, try_until};
use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::case::{Case, Feasible, RESOURCES, Resource, name, namespace};
use crate::generate::{NAMESPACES, permanent_objects};
use crate::sentinels::{self, Sentinels, is_sentinel, without_sentinels};

const CONCURRENT_WRITES: usize = 8;

/// By pod UID, the nodes that passed the scheduler's filters.
#[derive(Clone, Default)]
struct Passed(Arc<Mutex<HashMap<String, Vec<String>>>>);

impl Passed {
    fn take(&self, pod: &Value) -> Option<Vec<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).remove(pod["metadata"]["uid"].as_str()?)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct FilterCall {
    pod: Value,
    node_names: Vec<String>,
}

async fn refuse_all(State(passed): State<Passed>, body: String) -> String {
    let FilterCall { pod, mut node_names } = match serde_json::from_str(&body) {
        Ok(call) => call,
        Err(error) => return json!({"Error": error.to_string()}).to_string(),
    };
    node_names.sort();
    let refused: Map<String, Value> = node_names.iter().map(|node| (node.clone(), "passed".into())).collect();
    let uid = pod["metadata"]["uid"].as_str().unwrap_or_default().to_owned();
    passed.0.lock().unwrap_or_else(PoisonError::into_inner).insert(uid, node_names);
    json!({"NodeNames": [], "FailedAndUnresolvableNodes": refused}).to_string()
}

/// A case as the API server stored it, and for each of its probes the nodes that the scheduler allows.
pub struct Ruling {
    pub stored: Case,
    pub feasible: Vec<Feasible>,
}

/// One control plane, which holds one case after another.
pub struct Oracle {
    plane: ControlPlane,
    passed: Passed,
    serial: u64,
    has_devices: bool,
    _extender: JoinSet<std::io::Result<()>>,
}

impl Oracle {
    pub async fn start(has_devices: bool) -> Result<Self> {
        let (listener, passed) = (TcpListener::bind("127.0.0.1:0").await?, Passed::default());
        let url = format!("http://{}", listener.local_addr()?);
        let routes = axum::Router::new().route("/filter", axum::routing::post(refuse_all)).with_state(passed.clone());
        let mut extender = JoinSet::new();
        extender.spawn(axum::serve(listener, routes).into_future());

        let scheduler = json!({
            "percentageOfNodesToScore": 100,
            // After a refusal, these would preempt pods and free the probe's own claims.
            "profiles": [{"plugins": {"postFilter": {"disabled": [{"name": "*"}]}}}],
            "extenders": [{"urlPrefix": url, "filterVerb": "filter", "nodeCacheCapable": true, "httpTimeout": "2m"}],
        });
        let scheduler = scheduler.as_object().cloned();
        let plane =
            ControlPlane::start(Components { scheduler, controllers: false, device_gates: has_devices }).await?;
        for (path, object) in permanent_objects() {
            plane.api().post(path, object).await?;
        }
        plane.api().post("/api/v1/namespaces", json!({"metadata": {"name": sentinels::NAMESPACE}})).await?;
        Ok(Self { plane, passed, serial: 0, has_devices, _extender: extender })
    }

    fn resources(&self) -> impl Iterator<Item = &'static Resource> {
        RESOURCES.iter().filter(|resource| self.has_devices || !resource.is_of_devices())
    }

    pub async fn judge(&mut self, case: &Case) -> Result<Ruling> {
        self.clear().await?;
        self.serial += 1;
        let sentinels = Sentinels::new(self.serial, self.has_devices);
        // The scheduler keeps a set of each node's ports, not a count. A pod that finishes frees its ports there even
        // if another holds them too, and the verdict would then depend on the order of our writes.
        let (finished, others): (Vec<_>, Vec<_>) = case.objects.iter().cloned().partition(is_finished);
        self.create_all(&finished).await?;
        self.create_all(&others).await?;
        for object in sentinels.objects() {
            create(self.plane.api(), &object).await?;
        }
        // Twice, since an object may arrive halfway through the first verdict and make it right by luck.
        for _ in 0..2 {
            try_until("the scheduler has seen the whole cluster", async || self.sees(&sentinels).await).await?;
        }
        self.create_all(&case.probes).await?;
        // This pod queues behind the probes, so waiting for it saves listing them again and again.
        ensure!(self.sees(&sentinels).await?, "the scheduler lost sight of the sentinels");
        self.collect(case.probes.len()).await
    }

    /// Removes all but the namespaces. Pending pods go first, or every removal would wake them.
    async fn clear(&self) -> Result<()> {
        let api = self.plane.api();
        let namespaces = [&NAMESPACES[..], &[sentinels::NAMESPACE]].concat();
        for namespace in &namespaces {
            api.delete(&format!("/api/v1/namespaces/{namespace}/pods?fieldSelector=spec.nodeName%3D")).await?;
        }
        let paths = self.resources().filter(|resource| resource.kind != Kind::Namespace).flat_map(|resource| {
            let scopes = if resource.namespaced { &namespaces[..] } else { &[""] };
            scopes.iter().map(|namespace| resource.path(namespace))
        });
        stream::iter(paths)
            .map(Ok)
            .try_for_each_concurrent(CONCURRENT_WRITES, async |path| api.delete(&path).await)
            .await
    }

    async fn create_all(&self, objects: &[Value]) -> Result<()> {
        let objects = stream::iter(objects).map(Ok);
        objects
            .try_for_each_concurrent(CONCURRENT_WRITES, async |object| create(self.plane.api(), object).await.map(drop))
            .await
    }

    async fn sees(&mut self, sentinels: &Sentinels) -> Result<bool> {
        self.serial += 1;
        let mut pod = create(self.plane.api(), &sentinels.pod(self.serial)).await?;
        let path = path_of(&pod)?;
        try_until("the sentinel pod is judged", async || {
            self.plane.process_ids()?;
            pod = self.plane.api().get(&path).await?;
            Ok(refusal(&pod).is_some())
        })
        .await?;
        Ok(self.passed.take(&pod) == Some(vec![sentinels.open_node()]))
    }

    async fn collect(&self, expected: usize) -> Result<Ruling> {
        try_until("every probe is judged", async || {
            self.plane.process_ids()?;
            let pending = self.plane.api().get("/api/v1/pods?fieldSelector=spec.nodeName%3D").await?;
            Ok(pending["items"].as_array().into_iter().flatten().all(|probe| refusal(probe).is_some()))
        })
        .await?;
        let mut stored = Case::default();
        (stored.objects, stored.probes) = self.list().await?.into_iter().partition(|object| !is_probe(object));
        ensure!(stored.probes.len() == expected, "{} of {expected} probes are pending", stored.probes.len());
        let feasible = |probe: &mut Value| {
            let refusal = refusal(probe).context("no refusal")?;
            // A filter that fails has given no verdict, and must not count as one that refused every node.
            if refusal["reason"] != "Unschedulable" {
                let is_of_claims = refusal["message"].as_str().is_some_and(|it| it.contains("DynamicResources"));
                ensure!(is_of_claims, "the scheduler failed on {probe}");
                // We are to foresee the failure, not to read it.
                probe["status"] = json!({"phase": "Pending"});
                return Ok(None);
            }
            // When no node passes, the extender is not called.
            Ok(Some(self.passed.take(probe).into_iter().flatten().filter(|node| !is_sentinel(node)).collect()))
        };
        Ok(Ruling { feasible: stored.probes.iter_mut().map(feasible).collect::<Result<_>>()?, stored })
    }

    async fn list(&self) -> Result<Vec<Value>> {
        let mut objects = Vec::new();
        for resource in self.resources() {
            let mut list = self.plane.api().get(&resource.path("")).await?;
            for mut object in serde_json::from_value::<Vec<Value>>(list["items"].take())? {
                object["kind"] = resource.name.into();
                if resource.kind != Kind::Namespace || NAMESPACES.contains(&name(&object)) {
                    objects.push(object);
                }
            }
        }
        Ok(without_sentinels(objects))
    }
}

fn is_finished(object: &Value) -> bool {
    object["kind"] == "Pod" && matches!(object["status"]["phase"].as_str(), Some("Succeeded" | "Failed"))
}

fn is_probe(object: &Value) -> bool {
    object["kind"] == "Pod" && object["spec"]["nodeName"].is_null()
}

fn refusal(pod: &Value) -> Option<&Value> {
    let conditions = pod["status"]["conditions"].as_array()?;
    conditions.iter().find(|condition| condition["type"] == "PodScheduled" && condition["status"] == "False")
}

fn path_of(object: &Value) -> Result<String> {
    Ok(format!("{}/{}", Resource::of(object)?.path(namespace(object)), name(object)))
}

/// Creates an object, and then does what it takes to give it its status and its deletion time.
async fn create(api: &Api, object: &Value) -> Result<Value> {
    let (resource, path) = (Resource::of(object)?, path_of(object)?);
    let created = api.post(&resource.path(namespace(object)), object.clone()).await;
    let created = created.with_context(|| format!("cannot create {object}"))?;
    // Only a Node keeps the status that it is created with.
    if resource.kind != Kind::Node && object["status"].is_object() {
        api.patch(&format!("{path}/status"), json!({"status": object["status"]})).await?;
    }
    make_claims(api, &created).await?;
    if object["metadata"]["deletionTimestamp"].is_string() {
        api.call(Method::DELETE, &path, Some(json!({"gracePeriodSeconds": 600}))).await?;
    }
    Ok(created)
}

/// Does for a pod what the claim controller would. That would also free the claims that no pod uses.
async fn make_claims(api: &Api, pod: &Value) -> Result<()> {
    let (folder, mut made) = (format!("/apis/resource.k8s.io/v1/namespaces/{}", namespace(pod)), Vec::new());
    for entry in pod["spec"]["resourceClaims"].as_array().into_iter().flatten() {
        let Some((entry, template)) = entry["name"].as_str().zip(entry["resourceClaimTemplateName"].as_str()) else {
            continue;
        };
        let template = api.get(&format!("{folder}/resourceclaimtemplates/{template}")).await?;
        let claim =
            api.post(&format!("{folder}/resourceclaims"), claim_for(pod, entry, &template["spec"]["spec"])).await?;
        made.push(json!({"name": entry, "resourceClaimName": name(&claim)}));
    }
    if !made.is_empty() {
        api.patch(&format!("{}/status", path_of(pod)?), json!({"status": {"resourceClaimStatuses": made}})).await?;
    }
    Ok(())
}
