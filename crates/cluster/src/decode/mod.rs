//! JSON to model values. Each kind has a slim mirror of the few fields that decisions use; the rest is skipped unread.

mod amounts;
mod control;
mod deployment;
mod devices;
mod flap;
mod job;
mod longhorn;
mod meta;
mod migration;
mod needs;
mod node;
mod pod;
mod priorities;
mod protobuf;
mod requests;
mod reservations;
mod selector;
mod sieve;
mod storage;
#[cfg(test)]
mod tests;
mod workload;

use std::sync::Arc;

use ebbtide_core::model::{Change, Kind, MachineId, NodeName, Object, ObjectKey, Text, Unreadable};
use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) use control::controls;
pub(crate) use flap::flap;
pub(crate) use longhorn::node as storage_node;
pub(crate) use meta::Head;
pub(crate) use node::node;
pub(crate) use pod::pod;
pub(crate) use protobuf::PodList;
pub use sieve::{Saved, sift};
pub(crate) use workload::workload_template;

/// The provider's reading of a Node's `spec.providerID`.
pub type MachineIds = Arc<dyn Fn(&str) -> Option<MachineId> + Send + Sync>;

/// What is wrong with an object, in words that quote none of it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Malformed(String);

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        // Serde quotes the value that it found ahead of what it expected, and that value may be a secret.
        let text = error.to_string();
        Self(text.rsplit_once(", expected ").map_or_else(|| text.clone(), |(_, wanted)| format!("expected {wanted}")))
    }
}

type Decoded = Result<(ObjectKey, Object), Malformed>;
/// `None` is an object that has no bearing on decisions.
type Sifted = Result<Option<(ObjectKey, Object)>, Malformed>;

/// Reads one object as the API server sends it.
///
/// The result is [`Change::Put`], with [`Object::Unreadable`] if the object is malformed, or [`Change::Removed`] for a
/// pod that has finished and anything else that has no bearing on decisions.
pub fn decode(kind: Kind, json: &[u8], machine_ids: &MachineIds) -> Change {
    let decoded = match kind {
        Kind::Node => {
            node(json, machine_ids).map(|node| (ObjectKey::global(node.name.as_str()), Object::Node(Box::new(node))))
        }
        Kind::Pod => {
            return change(
                kind,
                json,
                pod(json).map(|pod| pod.map(|pod| (pod.key.clone(), Object::Pod(Box::new(pod))))),
            );
        }
        Kind::DaemonSet => workload::daemon_set(json),
        Kind::ReplicaSet | Kind::ReplicationController => workload::replicated(json),
        Kind::Deployment => deployment::deployment(json),
        Kind::StatefulSet => workload::stateful_set(json),
        Kind::Job => job::job(json),
        Kind::PodDisruptionBudget => workload::budget(json),
        Kind::Namespace => workload::namespace(json),
        Kind::PriorityConfig => priorities::config(json),
        Kind::Control => controls(json).map(|(key, controls)| (key, Object::Control(controls))),
        Kind::PersistentVolumeClaim => storage::claim(json),
        Kind::PersistentVolume => storage::volume(json),
        Kind::StorageClass => storage::class(json),
        Kind::CsiNode => storage::csi_node(json),
        Kind::CsiDriver => storage::csi_driver(json),
        Kind::CsiStorageCapacity => storage::capacity(json),
        Kind::VolumeAttachment => storage::attachment(json),
        Kind::StorageNode => storage_node(json).map(|node| (node.reference.key.clone(), Object::StorageNode(node))),
        Kind::ReplicatedVolume => longhorn::volume(json),
        Kind::BaseImage => longhorn::backing_image(json),
        Kind::ResourceSlice => devices::slice(json),
        Kind::ResourceClaim => devices::claim(json),
        Kind::ResourceClaimTemplate => devices::claim_template(json),
        Kind::DeviceClass => devices::class(json),
        Kind::PodGroup => reservations::pod_group(json),
        Kind::PodTemplate => workload::pod_template(json),
        Kind::ProvisioningRequest => reservations::request(json),
        Kind::CapacityBuffer => reservations::buffer(json),
        Kind::CapacityQuota => reservations::capacity_quota(json),
        Kind::ResourceQuota => return change(kind, json, reservations::resource_quota(json)),
        Kind::DeviceTaintRule => return change(kind, json, devices::taint_rule(json)),
        Kind::VolumeCopy => return change(kind, json, longhorn::replica(json)),
        Kind::StorageRule => return change(kind, json, longhorn::setting(json)),
    };
    change(kind, json, decoded.map(Some))
}

fn change(kind: Kind, json: &[u8], sifted: Sifted) -> Change {
    match sifted.unwrap_or_else(|error| Some(unreadable(kind, json, error))) {
        Some((key, object)) => Change::Put(key, object),
        None => Change::Removed(Head::of(json).key()),
    }
}

fn unreadable(kind: Kind, json: &[u8], error: Malformed) -> (ObjectKey, Object) {
    let key = Head::of(json).key();
    let node = match kind {
        Kind::Node | Kind::CsiNode | Kind::StorageNode => Some(NodeName::new(key.name.clone())),
        Kind::Pod | Kind::VolumeAttachment | Kind::VolumeCopy => bound_node(json),
        _ => None,
    };
    (key, Object::Unreadable(Unreadable { node, error: error.0 }))
}

fn bound_node(json: &[u8]) -> Option<NodeName> {
    #[derive(Deserialize)]
    struct Outer<'a> {
        #[serde(borrow)]
        spec: &'a RawValue,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Spec {
        #[serde(alias = "nodeID")]
        node_name: Text,
    }
    let spec = serde_json::from_slice::<Outer>(json).ok()?.spec;
    present(serde_json::from_str::<Spec>(spec.get()).ok()?.node_name).map(NodeName::new)
}

/// Go writes an absent string as an empty one.
fn present(text: Text) -> Option<Text> {
    (!text.is_empty()).then_some(text)
}

/// Declares mirrors of API types, whose fields are in camel case and may all be absent. Each field needs its place
/// in `sieve/fields.rs` too.
macro_rules! mirror {
    ($($item:item)*) => {$(
        #[derive(Default, serde::Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        $item
    )*};
}
use mirror;
