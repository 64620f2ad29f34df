//! Claims, volumes, classes and the CSI objects.

use ebbtide_core::model::{
    AccessModes, AttachLimits, Attachment, Claim, CsiDriver, NodeName, Object, ObjectKey, Requirement, Selector,
    StorageCapacity, StorageClass, Test, Text, Volume, VolumeSpec,
};

use super::amounts::{Amounts, Quantity};
use super::meta::{Meta, Skip, Wire};
use super::migration::{self, Source};
use super::selector::{self, LabelSelector, NodeSelector};
use super::{Decoded, mirror, present};

mirror! {
    struct Notes {
        #[serde(rename = "volume.beta.kubernetes.io/storage-class")]
        class: Option<Text>,
        #[serde(rename = "pv.kubernetes.io/bind-completed")]
        bind_completed: Option<Skip>,
        #[serde(rename = "volume.kubernetes.io/selected-node")]
        selected_node: Option<NodeName>,
        #[serde(rename = "storage.alpha.kubernetes.io/migrated-plugins")]
        migrated_plugins: Text,
    }

    /// The spec of a claim or a volume, which have most fields in common.
    struct Spec {
        storage_class_name: Text,
        access_modes: Vec<Text>,
        volume_mode: Text,
        volume_attributes_class_name: Text,
        resources: ClaimResources,
        volume_name: Text,
        selector: Option<LabelSelector>,
        capacity: Amounts,
        node_affinity: VolumeAffinity,
        claim_ref: Option<ClaimRef>,
    }

    struct ClaimResources {
        requests: Amounts,
    }

    struct VolumeAffinity {
        required: Option<NodeSelector>,
    }

    struct ClaimRef {
        namespace: Text,
        name: Text,
        uid: Text,
    }

    struct Status {
        phase: Text,
    }

    struct Class {
        metadata: Meta,
        provisioner: Text,
        volume_binding_mode: Text,
        allowed_topologies: Vec<Topology>,
    }

    struct Topology {
        match_label_expressions: Vec<TopologyValues>,
    }

    struct TopologyValues {
        key: Text,
        values: Vec<Text>,
    }

    struct CsiNodeSpec {
        drivers: Option<Vec<NodeDriver>>,
    }

    struct NodeDriver {
        name: Text,
        allocatable: Allocatable,
    }

    struct Allocatable {
        count: Option<u32>,
    }

    struct CsiDriverSpec {
        storage_capacity: bool,
        prevent_pod_scheduling_if_missing: bool,
    }

    struct Capacity {
        metadata: Meta,
        storage_class_name: Text,
        node_topology: Option<LabelSelector>,
        capacity: Option<Quantity>,
        maximum_volume_size: Option<Quantity>,
    }

    struct AttachmentSpec {
        attacher: Text,
        node_name: NodeName,
        source: AttachmentSource,
    }

    struct AttachmentSource {
        persistent_volume_name: Option<Text>,
    }
}

impl Spec {
    fn common(&self, notes: &Notes, sizes: &Amounts) -> VolumeSpec {
        VolumeSpec {
            class: notes.class.as_ref().unwrap_or(&self.storage_class_name).clone(),
            bytes: sizes.get("storage").map_or(0, Quantity::units),
            modes: AccessModes::parse(self.access_modes.iter().map(Text::as_str)),
            block: self.volume_mode == "Block",
            attributes_class: self.volume_attributes_class_name.clone(),
        }
    }
}

pub(super) fn claim(json: &[u8]) -> Decoded {
    let Wire::<Spec, Status, Notes> { metadata, spec, status } = serde_json::from_slice(json)?;
    let key = metadata.key();
    let claim = Claim {
        uid: metadata.uid,
        spec: spec.common(&metadata.annotations, &spec.resources.requests),
        volume: present(spec.volume_name),
        bind_completed: metadata.annotations.bind_completed.is_some(),
        unusable: metadata.deletion_timestamp.is_some() || status.phase == "Lost",
        is_ephemeral: metadata.owner_references.iter().any(|owner| owner.controller && owner.kind == "Pod"),
        selected_node: metadata.annotations.selected_node,
        selector: selector::or_nothing(Some(&spec.selector.unwrap_or_default())),
    };
    Ok((key, Object::Claim(Box::new(claim))))
}

pub(super) fn volume(json: &[u8]) -> Decoded {
    let Wire::<Spec, Status, Notes> { metadata, spec, status } = serde_json::from_slice(json)?;
    // The source's fields lie among the spec's. A second pass costs less than `flatten`, which buffers them all.
    let source = serde_json::from_slice::<Wire<Source>>(json)?.spec;
    let key = metadata.key();
    let node_affinity = spec.node_affinity.required.as_ref().map(NodeSelector::on_labels);
    let volume = Volume {
        spec: spec.common(&metadata.annotations, &spec.capacity),
        attachable: source.attachable(&metadata.labels),
        migrated_affinity: source.migrated_affinity(spec.node_affinity.required, &metadata.labels),
        labels: metadata.labels,
        node_affinity,
        claimed_by: spec.claim_ref.map(|claim| (ObjectKey::new(claim.namespace, claim.name), claim.uid)),
        available: status.phase == "Available",
        deleting: metadata.deletion_timestamp.is_some(),
    };
    Ok((key, Object::Volume(Box::new(volume))))
}

pub(super) fn class(json: &[u8]) -> Decoded {
    let wire: Class = serde_json::from_slice(json)?;
    let provisioner = present(wire.provisioner).filter(|name| name != "kubernetes.io/no-provisioner");
    let class = StorageClass {
        driver: provisioner.map(|name| migration::driver(&name)),
        waits_for_consumer: wire.volume_binding_mode == "WaitForFirstConsumer",
        topologies: wire.allowed_topologies.into_iter().map(topology).collect(),
    };
    Ok((wire.metadata.key(), Object::StorageClass(class)))
}

fn topology(term: Topology) -> Selector {
    if term.match_label_expressions.is_empty() {
        return Selector::nothing();
    }
    let one_of = |TopologyValues { key, values }| Requirement { key, test: Test::In(values) };
    Selector(term.match_label_expressions.into_iter().map(one_of).collect())
}

pub(super) fn csi_node(json: &[u8]) -> Decoded {
    let Wire::<CsiNodeSpec, Skip, Notes> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let drivers = || spec.drivers.iter().flatten();
    let limits = AttachLimits {
        limits: drivers().filter_map(|driver| Some((driver.name.clone(), driver.allocatable.count?))).collect(),
        unlimited: drivers().filter(|it| it.allocatable.count.is_none()).map(|it| it.name.clone()).collect(),
        migrated: metadata.annotations.migrated_plugins.split(',').map(Text::from).filter_map(present).collect(),
    };
    Ok((metadata.key(), Object::CsiNode(limits)))
}

pub(super) fn csi_driver(json: &[u8]) -> Decoded {
    let wire: Wire<CsiDriverSpec> = serde_json::from_slice(json)?;
    let driver = CsiDriver {
        tracks_capacity: wire.spec.storage_capacity,
        is_required: wire.spec.prevent_pod_scheduling_if_missing,
    };
    Ok((wire.metadata.key(), Object::CsiDriver(driver)))
}

pub(super) fn capacity(json: &[u8]) -> Decoded {
    let wire: Capacity = serde_json::from_slice(json)?;
    let capacity = StorageCapacity {
        class: wire.storage_class_name,
        nodes: selector::or_nothing(wire.node_topology.as_ref()),
        largest_bytes: wire.maximum_volume_size.or(wire.capacity).map(Quantity::units),
    };
    Ok((wire.metadata.key(), Object::StorageCapacity(capacity)))
}

pub(super) fn attachment(json: &[u8]) -> Decoded {
    let Wire::<AttachmentSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let attachment =
        Attachment { node: spec.node_name, driver: spec.attacher, volume: spec.source.persistent_volume_name };
    Ok((metadata.key(), Object::Attachment(attachment)))
}
