//! Objects of dynamic resource allocation, shaped as NVIDIA's driver and the claim controller write them.

use serde_json::{Value, json};

/// The root of the API.
pub const API: &str = "/apis/resource.k8s.io/v1";
/// The driver of GPUs and their partitions, and the class of whole GPUs.
pub const GPU: &str = "gpu.nvidia.com";
/// The class of MIG instances.
pub const MIG: &str = "mig.nvidia.com";

/// A model of GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Model {
    product: &'static str,
    architecture: &'static str,
    compute_capability: &'static str,
    /// Its memory.
    pub gib: u32,
}

impl Model {
    /// 40 GiB, with MIG.
    pub const A100: Self = Self::new("NVIDIA A100-SXM4-40GB", "Ampere", "8.0.0", 40);
    /// 80 GiB, with MIG.
    pub const H100: Self = Self::new("NVIDIA H100 80GB HBM3", "Hopper", "9.0.0", 80);
    /// 24 GiB.
    pub const L4: Self = Self::new("NVIDIA L4", "Ada Lovelace", "8.9.0", 24);

    const fn new(
        product: &'static str,
        architecture: &'static str,
        compute_capability: &'static str,
        gib: u32,
    ) -> Self {
        Self { product, architecture, compute_capability, gib }
    }

    /// A whole GPU of this node. Each pair shares a PCIe root.
    pub fn gpu(self, node: &str, minor: u32) -> Value {
        json!({"name": format!("gpu-{minor}"), "capacity": {"memory": {"value": format!("{}Gi", self.gib)}}, "attributes": {
            "type": {"string": "gpu"},
            "uuid": {"string": format!("GPU-{node}-{minor}")},
            "productName": {"string": self.product},
            "brand": {"string": "Nvidia"},
            "architecture": {"string": self.architecture},
            "cudaComputeCapability": {"version": self.compute_capability},
            "driverVersion": {"version": "580.65.6"},
            "cudaDriverVersion": {"version": "13.0.0"},
            "resource.kubernetes.io/pciBusID": {"string": format!("0000:{:02x}:00.0", 16 + minor)},
            "resource.kubernetes.io/pcieRoot": {"string": format!("pci0000:{:02x}", minor / 2)},
        }})
    }

    /// A MIG instance of that GPU, which has so many of its seven parts from `start` on.
    pub fn instance(self, node: &str, minor: u32, (start, parts): (u32, u32)) -> Value {
        let (mut device, gib) = (self.gpu(node, minor), self.gib / 8 * parts.next_power_of_two());
        device["name"] = format!("gpu-{minor}-mig-{parts}g-{start}").into();
        let attributes = &mut device["attributes"];
        attributes["parentUUID"] = attributes["uuid"].take();
        attributes["uuid"] = json!({"string": format!("MIG-{node}-{minor}-{parts}-{start}")});
        attributes["type"] = json!({"string": "mig"});
        attributes["profile"] = json!({"string": format!("{parts}g.{gib}gb")});
        device["capacity"] =
            json!({"memory": {"value": format!("{gib}Gi")}, "multiprocessors": {"value": (14 * parts).to_string()}});
        device
    }
}

/// The only slice of a driver's pool for this node.
pub fn slice(driver: &str, node: &str, devices: impl IntoIterator<Item = Value>) -> Value {
    json!({"kind": "ResourceSlice", "metadata": {"name": format!("{node}-{driver}")}, "spec": {
        "driver": driver, "nodeName": node, "pool": {"name": node, "generation": 2, "resourceSliceCount": 1},
        "devices": Value::from_iter(devices),
    }})
}

/// CEL expressions, as the `selectors` of a class or a request.
pub fn selectors<T: AsRef<str>>(expressions: impl IntoIterator<Item = T>) -> Value {
    expressions.into_iter().map(|it| json!({"cel": {"expression": it.as_ref()}})).collect()
}

/// The class of a driver's devices, or of those that have this `type`.
pub fn class(name: &str, driver: &str, kind: Option<&str>) -> Value {
    let kind = kind.map(|kind| format!(" && device.attributes['{driver}'].type == '{kind}'")).unwrap_or_default();
    let selectors = selectors([format!("device.driver == '{driver}'{kind}")]);
    json!({"kind": "DeviceClass", "metadata": {"name": name}, "spec": {"selectors": selectors}})
}

/// The spec of a claim for so many devices of a class.
pub fn asking(class: &str, count: u32) -> Value {
    let exactly = json!({"deviceClassName": class, "allocationMode": "ExactCount", "count": count});
    json!({"devices": {"requests": [{"name": "r0", "exactly": exactly}]}})
}

/// The claim that is made from a template for one entry of a pod, which must have its UID.
pub fn claim_for(pod: &Value, entry: &str, spec: &Value) -> Value {
    let pod = &pod["metadata"];
    let owner = json!({"apiVersion": "v1", "kind": "Pod", "name": pod["name"], "uid": pod["uid"], "controller": true});
    json!({"kind": "ResourceClaim", "spec": spec, "metadata": {
        "name": format!("{}-{entry}", pod["name"].as_str().unwrap_or_default()), "namespace": pod["namespace"],
        "annotations": {"resource.kubernetes.io/pod-claim-name": entry}, "ownerReferences": [owner],
    }})
}

/// The `status.allocation` of a claim from [`asking`] that has these devices of a slice.
pub fn allocation<'a>(slice: &Value, devices: impl IntoIterator<Item = &'a Value>) -> Value {
    let spec = &slice["spec"];
    let result = |device: &Value| json!({"request": "r0", "driver": spec["driver"], "pool": spec["pool"]["name"], "device": device["name"]});
    let by_name = |node| json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]});
    json!({
        "devices": {"results": Value::from_iter(devices.into_iter().map(result))},
        "nodeSelector": spec["nodeName"].as_str().map_or_else(|| spec["nodeSelector"].clone(), by_name),
    })
}
