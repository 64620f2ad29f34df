//! Nodes.

use ebbtide_core::model::{Conditions, Labels, Node, NodeName, NodeUid, Taint, Text};

use super::amounts::Amounts;
use super::meta::{Condition, Wire};
use super::{MachineIds, Malformed, mirror};

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

mirror! {
    struct Spec {
        #[serde(rename = "providerID")]
        provider_id: Text,
        unschedulable: bool,
        taints: Vec<Taint>,
    }

    struct Status {
        capacity: Amounts,
        allocatable: Amounts,
        conditions: Vec<Condition>,
        volumes_attached: Vec<AttachedVolume>,
    }

    struct AttachedVolume {
        name: Text,
    }
}

pub(crate) fn node(json: &[u8], machine_ids: &MachineIds) -> Result<Node, Malformed> {
    let Wire::<Spec, Status, Labels> { mut metadata, spec, status } = serde_json::from_slice(json)?;
    metadata.annotations.retain(|key| key != LAST_APPLIED);
    let is = |name, value| status.conditions.iter().any(|held| held.r#type == name && held.status == value);
    let holds = |name| is(name, "True");
    Ok(Node {
        revision: metadata.revision()?,
        created: metadata.created(),
        name: NodeName::new(metadata.name),
        uid: NodeUid::new(metadata.uid),
        machine: if spec.provider_id.is_empty() { None } else { machine_ids(&spec.provider_id) },
        provider_id: spec.provider_id,
        labels: metadata.labels,
        annotations: metadata.annotations,
        taints: spec.taints,
        cordoned: spec.unschedulable,
        conditions: Conditions {
            ready: holds("Ready"),
            silent: is("Ready", "Unknown"),
            impaired: holds("DiskPressure") || holds("NetworkUnavailable"),
            suspended: holds("Suspended"),
        },
        capacity: status.capacity.rounded(),
        allocatable: status.allocatable.rounded(),
        attached_volumes: status.volumes_attached.into_iter().map(|volume| volume.name).collect(),
    })
}
