//! Ebbtide's forecast of each eviction against the API server's dry run, over seeded pods and disruption budgets.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use ebbtide_cluster::{Api, Connection, Executor, MachineIds, Rate, decode};
use ebbtide_core::eviction_refusal;
use ebbtide_core::model::{Cluster, Kind, ObjectKey};
use ebbtide_core::protocol::{ApiError, ClusterRequest, Reply};
use ebbtide_core::reason::Blocker;
use ebbtide_lab::proxy::Proxy;
use ebbtide_lab::{Components, ControlPlane, Method, User};
use serde_json::{Map, Value, json};

use crate::case::name;
use crate::dice::Dice;
use crate::seeds;

const PODS_PER_SEED: usize = 12;
const APPS: [&str; 3] = ["web", "db", "cache"];

fn pod(dice: &Dice, index: usize) -> Value {
    let labels = json!({"app": dice.pick(&APPS), "tier": dice.pick(&["front", "back"])});
    let ready =
        dice.maybe(90, || json!([{"type": "Ready", "status": dice.pick(&["True", "True", "False", "Unknown"])}]));
    json!({
        "metadata": {
            "name": format!("pod-{index}"),
            "labels": dice.maybe(90, || labels),
            "annotations": dice.maybe(20, || json!({"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"})),
        },
        "spec": {"nodeName": "a", "containers": [{"name": "main", "image": "app"}]},
        "status": {
            "phase": dice.pick(&["Running", "Running", "Running", "Running", "Pending", "Unknown"]),
            "reason": dice.maybe(10, || "NodeLost"),
            "conditions": ready,
        },
    })
}

fn budget(dice: &Dice, index: usize) -> Value {
    let expression = |key, operator, values: Vec<&str>| json!({"matchExpressions": [{"key": key, "operator": operator, "values": values}]});
    let selector = match dice.roll(0..=9) {
        0 => Value::Null,
        1 => json!({}),
        2 => expression("app", "NotIn", dice.few(&APPS)),
        3 => expression("tier", dice.pick(&["Exists", "DoesNotExist"]), vec![]),
        4 => expression("app", "In", dice.few(&APPS)),
        _ => json!({"matchLabels": {"app": dice.pick(&APPS)}}),
    };
    let disrupted =
        (0..dice.pick(&[0, 0, 0, 0, 1, 2000, 2001])).map(|at| (at.to_string(), "2026-01-01T00:00:00Z".into()));
    json!({
        "metadata": {"name": format!("budget-{index}")},
        "spec": {
            "selector": selector,
            dice.pick(&["minAvailable", "maxUnavailable"]): dice.pick(&[json!(0), json!(1), json!("50%")]),
            "unhealthyPodEvictionPolicy": dice.maybe(50, || dice.pick(&["AlwaysAllow", "IfHealthyBudget"])),
        },
        "status": {
            "observedGeneration": u8::from(dice.percent(85)),
            "disruptionsAllowed": dice.pick(&[0, 0, 1, 3]),
            "currentHealthy": dice.roll(0..=2),
            "desiredHealthy": dice.roll(0..=2),
            "expectedPods": dice.roll(0..=4),
            "disruptedPods": disrupted.collect::<Map<_, _>>(),
        },
    })
}

struct Judges {
    plane: ControlPlane,
    executor: Executor,
    machine_ids: MachineIds,
    /// How often both agreed, by the forecast.
    tally: BTreeMap<&'static str, usize>,
}

impl Judges {
    /// Creates the object with its status, and returns it as the server has stored it.
    async fn create(&self, collection: &str, object: Value, is_stopping: bool) -> Result<Value> {
        let (api, path) = (self.plane.api(), format!("{collection}/{}", name(&object)));
        api.post(collection, object.clone()).await?;
        api.patch(&format!("{path}/status"), json!({"status": object["status"]})).await?;
        if is_stopping {
            api.call(Method::DELETE, &path, Some(json!({"gracePeriodSeconds": 600}))).await?;
        }
        api.get(&path).await
    }

    async fn compare(&mut self, seed: u64) -> Result<()> {
        let (dice, namespace, mut cluster) = (Dice::new(seed), format!("seed-{seed}"), Cluster::new(i32::MIN));
        self.plane.api().post("/api/v1/namespaces", json!({"metadata": {"name": namespace}})).await?;
        let mut take_in = |kind, object: &Value| {
            cluster.apply(kind, decode(kind, object.to_string().as_bytes(), &self.machine_ids));
        };
        let (mut budgets, mut pods) = (Vec::new(), Vec::new());
        for index in 0..dice.roll(1..=3) as usize {
            let path = format!("/apis/policy/v1/namespaces/{namespace}/poddisruptionbudgets");
            let mut stored = self.create(&path, budget(&dice, index), false).await?;
            take_in(Kind::PodDisruptionBudget, &stored);
            stored["status"]["disruptedPods"] = stored["status"]["disruptedPods"].as_object().map(Map::len).into();
            budgets.push(json!({"spec": stored["spec"], "status": stored["status"]}));
        }
        let path = format!("/api/v1/namespaces/{namespace}/pods");
        for index in 0..PODS_PER_SEED {
            pods.push(self.create(&path, pod(&dice, index), dice.percent(10)).await?);
        }
        pods.iter().for_each(|pod| take_in(Kind::Pod, pod));

        for stored in &pods {
            let pod =
                cluster.pod(&ObjectKey::new(namespace.as_str(), name(stored))).context("a pod was not decoded")?;
            let answer = self.executor.execute(ClusterRequest::DryRunEviction(pod.reference())).await;
            let outcome = match (eviction_refusal(&cluster, pod), &answer) {
                (None, Reply::Done(Ok(()))) => "allowed",
                (Some(Blocker::Budget(_)), Reply::Done(Err(ApiError::BudgetSpent(_)))) => "budget spent",
                (Some(Blocker::Budget(_)), Reply::Done(Err(ApiError::Forbidden(_)))) => "too many unconfirmed",
                (Some(Blocker::SeveralBudgets), Reply::Done(Err(ApiError::Failed(_)))) => "several budgets",
                (ours, _) => bail!("we say {ours:?} and the server {answer:?} of {stored} under {}", json!(budgets)),
            };
            *self.tally.entry(outcome).or_default() += 1;
            let after = self.plane.api().get(&format!("{path}/{}", name(stored))).await?;
            ensure!(after == *stored, "the dry run changed {stored} to {after}");
        }
        Ok(())
    }
}

#[tokio::test]
async fn our_forecast_of_an_eviction_is_the_real_api_servers_answer() -> Result<()> {
    let seeds = seeds("EBBTIDE_EVICTION_SEEDS", 0..60)?;
    let plane = ControlPlane::start(Components::API_ONLY).await?;
    let proxy = Proxy::start(&plane, User::Admin).await?;
    let connection = Connection { kubeconfig: Some(proxy.kubeconfig().into()), ..Connection::default() };
    let api = Api::new(&connection, Rate { per_second: 0.0, burst: 0 }).await?;
    let machine_ids: MachineIds = Arc::new(|_| None);
    let executor = Executor::new(api, machine_ids.clone(), ObjectKey::new("default", "status"));
    let mut judges = Judges { plane, executor, machine_ids, tally: BTreeMap::new() };
    for seed in seeds {
        judges.compare(seed).await.with_context(|| format!("in the namespace of seed {seed}"))?;
    }
    println!("no disagreement: {:?}", judges.tally);
    ensure!(judges.tally.len() == 4, "some answers were never given: {:?}", judges.tally);
    Ok(())
}
