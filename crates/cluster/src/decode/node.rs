//! Nodes.

use ebbtide_core::model::{Condition, Conditions, Labels, Node, NodeName, NodeUid, Taint, Text};

use super::amounts::Amounts;
use super::meta::{TimedCondition, Wire};
use super::needs::POD_FEATURES;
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
        conditions: Vec<TimedCondition>,
        volumes_attached: Vec<AttachedVolume>,
        declared_features: Option<Vec<Text>>,
    }

    struct AttachedVolume {
        name: Text,
    }
}

pub(crate) fn node(json: &[u8], machine_ids: &MachineIds) -> Result<Node, Malformed> {
    let Wire::<Spec, Status, Labels> { mut metadata, spec, status } = serde_json::from_slice(json)?;
    metadata.annotations.retain(|key| key != LAST_APPLIED);
    let created = metadata.created();
    let timed = |held: TimedCondition| Condition {
        name: held.r#type,
        status: held.status,
        since: held.last_transition_time.map_or(created, |time| time.0),
    };
    let reported: Vec<_> = status.conditions.into_iter().map(timed).collect();
    let is = |name, value| reported.iter().any(|held| held.name == name && held.status == value);
    let holds = |name| is(name, "True");
    Ok(Node {
        revision: metadata.revision()?,
        created,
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
            since: reported.iter().find(|held| held.name == "Ready").map_or(created, |held| held.since),
        },
        reported,
        capacity: status.capacity.rounded(),
        allocatable: status.allocatable.rounded(),
        attached_volumes: status.volumes_attached.into_iter().map(|volume| volume.name).collect(),
        features: status
            .declared_features
            .map(|all| all.into_iter().filter(|it| POD_FEATURES.contains(&it.as_str())).collect()),
        published_accelerators: 0,
    })
}
