//! Objects that show when the scheduler has seen a whole cluster.
//!
//! The scheduler follows each kind with a watch of its own, and each watch is in order. The sentinels are written
//! last, one of every kind, and their pod fits exactly one of their nodes only once all have been seen. Those
//! nodes have none of the labels that other pods use as topology keys, so they change no other verdict.

use serde_json::{Value, json};

use crate::case::name;

pub const NAMESPACE: &str = "sentinel";

pub fn is_sentinel(name: &str) -> bool {
    name.starts_with("sentinel")
}

/// One cluster's sentinels. Their names are new, so those of an earlier cluster prove nothing.
pub struct Sentinels {
    id: String,
    has_devices: bool,
}

impl Sentinels {
    pub fn new(serial: u64, has_devices: bool) -> Self {
        Self { id: format!("sentinel-{serial}"), has_devices }
    }

    fn named(&self, role: &str) -> String {
        format!("{}-{role}", self.id)
    }

    /// The node that their pod fits. Of the others, one has no storage capacity, one can attach no more, and one
    /// has a tainted device.
    pub fn open_node(&self) -> String {
        self.named("open")
    }

    /// In the order to create them: the open node is the last node.
    pub fn objects(&self) -> Vec<Value> {
        let (id, full) = (&self.id, self.named("full"));
        let node = |role, storage| {
            json!({"kind": "Node", "metadata": {"name": self.named(role), "labels": {"sentinel": id, "storage": storage}},
                "status": {"allocatable": {"pods": "9"}}})
        };
        let limits = json!({"drivers": [{"name": id, "nodeID": id, "allocatable": {"count": 1}}]});
        let resident = json!({"nodeName": self.open_node(), "containers": [{"name": "c", "image": "none"}]});
        let claim = json!({"storageClassName": id, "accessModes": ["ReadWriteOnce"],
            "resources": {"requests": {"storage": "1Gi"}}});
        let volume = json!({"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"],
            "csi": {"driver": id, "volumeHandle": id}});
        let (global, local) = (json!({"name": id}), json!({"name": id, "namespace": NAMESPACE}));
        let mut objects = Vec::new();
        if self.has_devices {
            let device = |role| json!({"name": role, "nodeName": self.named(role)});
            let taint = json!({"key": "sentinel", "effect": "NoSchedule"});
            objects.extend([
                node("tainted", "yes"),
                json!({"kind": "DeviceClass", "metadata": global,
                    "spec": {"selectors": [{"cel": {"expression": format!("device.driver == '{id}'")}}]}}),
                json!({"kind": "ResourceSlice", "metadata": global, "spec": {"driver": id, "perDeviceNodeSelection": true,
                    "pool": {"name": id, "resourceSliceCount": 1},
                    "devices": (["bare", "full", "tainted", "open"].map(device))}}),
                json!({"kind": "DeviceTaintRule", "metadata": global,
                    "spec": {"deviceSelector": {"driver": id, "device": "tainted"}, "taint": taint}}),
                json!({"kind": "ResourceClaim", "metadata": local,
                    "spec": {"devices": {"requests": [{"name": "r", "exactly": {"deviceClassName": id}}]}}}),
            ]);
        }
        objects.extend([
            node("bare", "no"),
            node("full", "yes"),
            node("open", "yes"),
            json!({"kind": "Pod", "metadata": {"name": id, "namespace": NAMESPACE, "labels": {"sentinel": id}},
                "spec": resident}),
            json!({"kind": "PersistentVolumeClaim", "metadata": local, "spec": claim}),
            json!({"kind": "PersistentVolume", "metadata": global, "spec": volume}),
            json!({"kind": "StorageClass", "metadata": global, "provisioner": id,
                "volumeBindingMode": "WaitForFirstConsumer"}),
            json!({"kind": "CSIDriver", "metadata": global, "spec": {"storageCapacity": true}}),
            json!({"kind": "CSIStorageCapacity", "metadata": local, "storageClassName": id, "capacity": "1Gi",
                "nodeTopology": {"matchLabels": {"storage": "yes"}}}),
            json!({"kind": "CSINode", "metadata": {"name": full}, "spec": limits}),
            json!({"kind": "VolumeAttachment", "metadata": global,
                "spec": {"attacher": id, "nodeName": full, "source": {"persistentVolumeName": id}}}),
        ]);
        objects
    }

    /// A pod that depends on every one of the objects, and on the labels of their namespace.
    pub fn pod(&self, serial: u64) -> Value {
        let id = &self.id;
        let term = json!({"labelSelector": {"matchLabels": {"sentinel": id}}, "topologyKey": "sentinel",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}}});
        json!({"kind": "Pod", "metadata": {"name": self.named(&serial.to_string()), "namespace": NAMESPACE}, "spec": {
            "containers": [{"name": "c", "image": "none"}],
            "resourceClaims": self.has_devices.then(|| json!([{"name": "d", "resourceClaimName": id}])),
            "volumes": [{"name": "v", "persistentVolumeClaim": {"claimName": id}}],
            "affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
        }})
    }
}

pub fn without_sentinels(mut objects: Vec<Value>) -> Vec<Value> {
    objects.retain(|object| !is_sentinel(name(object)));
    objects
}
