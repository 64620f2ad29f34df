//! A cluster with pods to ask about, as API objects, and Ebbtide's answers for it.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use ebbtide_cluster::{MachineIds, decode};
use ebbtide_core::fit::{Misfit, Probe};
use ebbtide_core::model::{Change, Cluster, Kind, Object, ObjectKey};
use serde_json::Value;

const CORE: &str = "/api/v1";
const STORAGE: &str = "/apis/storage.k8s.io/v1";
const DEVICES: &str = "/apis/resource.k8s.io/v1";
const ALPHA_DEVICES: &str = "/apis/resource.k8s.io/v1alpha3";

/// A kind of object that the filters read.
pub struct Resource {
    pub name: &'static str,
    pub kind: Kind,
    group: &'static str,
    plural: &'static str,
    pub namespaced: bool,
}

pub const RESOURCES: [Resource; 15] = [
    Resource::new("Namespace", Kind::Namespace, CORE, "namespaces", false),
    Resource::new("Pod", Kind::Pod, CORE, "pods", true),
    Resource::new("Node", Kind::Node, CORE, "nodes", false),
    Resource::new("PersistentVolumeClaim", Kind::PersistentVolumeClaim, CORE, "persistentvolumeclaims", true),
    Resource::new("PersistentVolume", Kind::PersistentVolume, CORE, "persistentvolumes", false),
    Resource::new("StorageClass", Kind::StorageClass, STORAGE, "storageclasses", false),
    Resource::new("CSINode", Kind::CsiNode, STORAGE, "csinodes", false),
    Resource::new("CSIDriver", Kind::CsiDriver, STORAGE, "csidrivers", false),
    Resource::new("CSIStorageCapacity", Kind::CsiStorageCapacity, STORAGE, "csistoragecapacities", true),
    Resource::new("VolumeAttachment", Kind::VolumeAttachment, STORAGE, "volumeattachments", false),
    Resource::new("DeviceClass", Kind::DeviceClass, DEVICES, "deviceclasses", false),
    Resource::new("ResourceSlice", Kind::ResourceSlice, DEVICES, "resourceslices", false),
    Resource::new("ResourceClaim", Kind::ResourceClaim, DEVICES, "resourceclaims", true),
    Resource::new("ResourceClaimTemplate", Kind::ResourceClaimTemplate, DEVICES, "resourceclaimtemplates", true),
    Resource::new("DeviceTaintRule", Kind::DeviceTaintRule, ALPHA_DEVICES, "devicetaintrules", false),
];

impl Resource {
    const fn new(name: &'static str, kind: Kind, group: &'static str, plural: &'static str, namespaced: bool) -> Self {
        Self { name, kind, group, plural, namespaced }
    }

    pub fn of(object: &Value) -> Result<&'static Self> {
        let known = RESOURCES.iter().find(|resource| object["kind"] == resource.name);
        known.with_context(|| format!("{} has the unknown kind {}", name(object), object["kind"]))
    }

    pub fn is_of_devices(&self) -> bool {
        [DEVICES, ALPHA_DEVICES].contains(&self.group)
    }

    /// The path of the collection in one namespace or, given an empty one, in all.
    pub fn path(&self, namespace: &str) -> String {
        match namespace {
            "" => format!("{}/{}", self.group, self.plural),
            _ => format!("{}/namespaces/{namespace}/{}", self.group, self.plural),
        }
    }
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}

pub fn namespace(object: &Value) -> &str {
    object["metadata"]["namespace"].as_str().unwrap_or_default()
}

/// A cluster, and pods that have no node.
#[derive(Clone, Debug, Default)]
pub struct Case {
    pub objects: Vec<Value>,
    pub probes: Vec<Value>,
}

/// Ebbtide's verdict on one pod, by node name.
pub type Verdicts = BTreeMap<String, Result<(), Misfit>>;

/// The nodes that a pod may run on. `None` if the scheduler fails on some node, and so gives it none.
pub type Feasible = Option<Vec<String>>;

pub fn feasible(verdicts: &Verdicts) -> Feasible {
    let fails = verdicts.values().any(|verdict| matches!(verdict, Err(Misfit::AllocationFails(_))));
    (!fails).then(|| verdicts.iter().filter(|(_, verdict)| verdict.is_ok()).map(|(node, _)| node.clone()).collect())
}

impl Case {
    pub fn has_devices(&self) -> bool {
        self.objects.iter().any(|object| Resource::of(object).is_ok_and(Resource::is_of_devices))
    }

    /// Judges each probe on each node, with the decoder, the model and the filters that are shipped.
    pub fn verdicts(&self) -> Result<Vec<Verdicts>> {
        let machine_ids: MachineIds = Arc::new(|_| None);
        let mut cluster = Cluster::new(i32::MIN);
        for object in self.objects.iter().chain(&self.probes) {
            let kind = Resource::of(object)?.kind;
            match decode(kind, object.to_string().as_bytes(), &machine_ids) {
                Change::Put(key, Object::Unreadable(problem)) => bail!("cannot decode {key}: {}", problem.error),
                change => cluster.apply(kind, change),
            }
        }
        let judge = |pod: &Value| {
            let pod = cluster.pod(&ObjectKey::new(namespace(pod), name(pod))).context("a probe is not in the model")?;
            let probe = Probe::new(&cluster, pod);
            Ok(cluster.hosts().map(|(_, host)| (host.node.name.to_string(), probe.check(&cluster, host))).collect())
        };
        self.probes.iter().map(judge).collect()
    }
}
