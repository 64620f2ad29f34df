//! Pools over a cloud in memory, with manifests in a folder.

mod drift;
mod launches;
mod listing;
mod manifests;
mod requirements;
mod schedules;
mod sources;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Instant;

use async_trait::async_trait;
use ebbtide_core::model::*;
use ebbtide_core::protocol::CloudError;
use serde_json::{Value, json};

use super::labels::{ARCH, CAPACITY_TYPE, INSTANCE_TYPE, ZONE};
use super::{Source, *};
use crate::{Answer, PoolSource, lock};

const KIND: ClassKind = ClassKind { group: "test.example", version: "v1", kind: "TestClass", plural: "testclasses" };
const CORES: &str = "test.example/cores";
const GPU: &str = "test.example/gpu";
const SMALL: &str = "web:small:a:spot";

#[derive(Default)]
struct TestCloud {
    catalogue: Mutex<Arc<[CatalogueEntry]>>,
    machines: Mutex<Vec<Machine>>,
    /// The labels, annotations and taints of each call to launch.
    orders: Mutex<Vec<(Labels, Labels, Vec<Taint>)>>,
    fault: Mutex<Option<CloudError>>,
    catalogue_fault: Mutex<Option<ClassError>>,
    /// Catalogues wait for it.
    gate: tokio::sync::RwLock<()>,
}

/// Three types, each as spot in zone `a` and on demand in zone `b`.
fn catalogue() -> Vec<CatalogueEntry> {
    let entries = |(name, cores, arch): (&str, i64, &str)| {
        let mut labels: Labels =
            [(INSTANCE_TYPE, name), (ARCH, arch), (CORES, &cores.to_string())].into_iter().collect();
        if name == "large" {
            labels.insert(GPU, "t4");
        }
        let capacity = Resources::new(cores * 1000, cores << 30, 110);
        let instance_type = Arc::new(InstanceType { name: name.into(), labels, capacity, ..InstanceType::default() });
        [("a", "spot"), ("b", "on-demand")].map(|(zone, paid)| CatalogueEntry {
            instance_type: instance_type.clone(),
            labels: Arc::new([(ZONE, zone), (CAPACITY_TYPE, paid)].into_iter().collect()),
            variant: None,
            price: Price::of_machine(cores as f64),
            available: None,
        })
    };
    [("small", 2, "amd64"), ("medium", 4, "arm64"), ("large", 8, "amd64")].into_iter().flat_map(entries).collect()
}

#[async_trait]
impl Cloud for TestCloud {
    fn class_kind(&self) -> ClassKind {
        KIND
    }

    fn is_catalogue_label(&self, key: &str) -> bool {
        [CORES, GPU].contains(&key)
    }

    async fn catalogue(&self, class: &NodeClass) -> Result<Arc<[CatalogueEntry]>, ClassError> {
        let _open = self.gate.read().await;
        if class.spec.get("bad").is_some() {
            return Err(ClassError::Unusable("spec.bad: it is not honoured".into()));
        }
        lock(&self.catalogue_fault).clone().map_or_else(|| Ok(lock(&self.catalogue).clone()), Err)
    }

    async fn machines(&self) -> Answer<Vec<Machine>> {
        lock(&self.fault).clone().map_or_else(|| Ok(lock(&self.machines).clone()), Err)
    }

    async fn launch(&self, order: LaunchOrder<'_>) -> Answer<Delivery> {
        lock(&self.orders).push((order.labels.clone(), order.annotations.clone(), order.taints.into()));
        let ids: Vec<_> = (0..order.count).map(|place| MachineId::new(format!("{}-{place}", order.token))).collect();
        let mut machines = lock(&self.machines);
        machines.retain(|machine| machine.token != *order.token);
        let (group, token, state) = (order.group.clone(), order.token.clone(), MachineState::Creating);
        let machine = Machine { id: MachineId::default(), group, token, stamp: order.stamp.into(), state };
        machines.extend(ids.iter().map(|id| Machine { id: id.clone(), ..machine.clone() }));
        Ok(Delivery { machines: ids, shortfall: None })
    }

    async fn destroy(&self, id: &MachineId, group: &GroupId) -> Answer<()> {
        lock(&self.machines).retain(|machine| (&machine.id, &machine.group) != (id, group));
        Ok(())
    }

    async fn exists(&self, id: &MachineId) -> Answer<Option<bool>> {
        Ok(Some(lock(&self.machines).iter().any(|machine| machine.id == *id)))
    }
}

/// A valid pool of the class `default`, with these values at these dotted paths.
fn pool(name: &str, fields: &[(&str, Value)]) -> Value {
    let class = json!({"group": KIND.group, "kind": KIND.kind, "name": "default"});
    let spec = json!({"template": {"spec": {"nodeClassRef": class, "requirements": []}}});
    let mut pool =
        json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": spec});
    for (path, value) in fields {
        *path.split('.').fold(&mut pool, |parent, key| &mut parent[key]) = value.clone();
    }
    pool
}

fn class(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "test.example/v1", "kind": KIND.kind, "metadata": {"name": name}, "spec": spec})
}

struct Site {
    folder: tempfile::TempDir,
    cloud: Arc<TestCloud>,
    /// How far its clock is ahead.
    ahead: Mutex<Duration>,
}

impl Site {
    /// These objects, and the class `default`.
    fn new(objects: &[Value]) -> Self {
        let cloud = Arc::new(TestCloud { catalogue: Mutex::new(catalogue().into()), ..TestCloud::default() });
        let site = Self { folder: tempfile::tempdir().unwrap(), cloud, ahead: Mutex::default() };
        site.write("class.json", &class("default", json!({})).to_string());
        site.put(objects);
        site
    }

    fn put(&self, objects: &[Value]) {
        self.write("pools.json", &json!({"kind": "List", "items": objects}).to_string());
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn setup(&self) -> Setup {
        Setup { node_pools: Some(PoolSource::Files(self.folder.path().into())), ..Setup::default() }
    }

    /// A new process.
    fn start(&self) -> PoolProvider {
        let registry = Registry::new(self.cloud.clone(), Source::open(KIND, &self.setup()).unwrap());
        let conventions =
            Conventions { capabilities: Capabilities::default(), call_deadline: Duration::ZERO, machine_id: |_| None };
        PoolProvider { registry, cloud: self.cloud.clone(), groups: None, conventions }
    }

    async fn list_after(&self, provider: &PoolProvider, seconds: u64) -> Answer<BTreeMap<String, PoolListing>> {
        *lock(&self.ahead) += Duration::from_secs(seconds);
        let now = Instant::now() + *lock(&self.ahead);
        Ok(provider.registry.list(now).await?.into_iter().map(|it| (it.pool.name.to_string(), it)).collect())
    }

    /// The listing of the next scan.
    async fn list(&self, provider: &PoolProvider) -> BTreeMap<String, PoolListing> {
        self.list_after(provider, 10).await.unwrap()
    }
}

/// What the engine is told of the pool `web` with these fields.
async fn described(fields: &[(&str, Value)]) -> Arc<NodePool> {
    let site = Site::new(&[pool("web", fields)]);
    site.list(&site.start()).await["web"].pool.clone()
}

#[track_caller]
fn assert_stopped(pool: &NodePool, words: &str) {
    let reason = pool.stopped.as_deref().unwrap_or("(not stopped)");
    assert!(reason.contains(words) && pool.offerings.is_empty(), "{words:?} is not in {reason:?}");
}
