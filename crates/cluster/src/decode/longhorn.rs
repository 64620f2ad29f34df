//! Longhorn's nodes, replicas, volumes, backing images and settings, as the engine's general storage layer.

use std::collections::BTreeMap;

use ebbtide_core::model::{
    BaseImage, CopyState, Disk, ImageCopy, NodeName, Object, ObjectKey, ReplicatedVolume, StorageNode, StorageRef,
    StorageRule, Text, VolumeCopy,
};
use k8s_openapi::jiff;

use super::meta::{Condition, Meta, Skip, Wire};
use super::{Decoded, Malformed, Sifted, mirror, present};

// Go writes an empty list or map as null where the schema lets it, hence the options.
mirror! {
    struct NodeSpec {
        allow_scheduling: bool,
        eviction_requested: bool,
        tags: Option<Vec<Text>>,
        disks: Option<BTreeMap<Text, DiskSpec>>,
    }

    struct DiskSpec {
        allow_scheduling: bool,
        eviction_requested: bool,
        disk_type: Text,
        storage_reserved: i64,
        tags: Option<Vec<Text>>,
    }

    struct NodeStatus {
        conditions: Option<Vec<Condition>>,
        disk_status: Option<BTreeMap<Text, DiskStatus>>,
        zone: Text,
    }

    struct DiskStatus {
        conditions: Option<Vec<Condition>>,
        #[serde(rename = "diskUUID")]
        disk_uuid: Text,
        scheduled_backing_image: Option<BTreeMap<Text, Skip>>,
        storage_maximum: i64,
        storage_scheduled: i64,
    }

    struct NodeNotes {
        #[serde(rename = "ebbtide.dev/removal")]
        mark: Option<Text>,
    }

    struct ReplicaSpec {
        #[serde(rename = "nodeID")]
        node_id: Text,
        #[serde(rename = "diskID")]
        disk_id: Text,
        volume_name: Text,
        active: bool,
        healthy_at: Text,
        last_healthy_at: Text,
        failed_at: Text,
        last_failed_at: Text,
        eviction_requested: bool,
    }

    struct VolumeSpec {
        number_of_replicas: u32,
        size: Text,
        data_engine: Text,
        data_locality: Text,
        data_layout: Layout,
        node_selector: Option<Vec<Text>>,
        disk_selector: Option<Vec<Text>>,
        replica_soft_anti_affinity: Text,
        replica_zone_soft_anti_affinity: Text,
    }

    struct Layout {
        r#type: Text,
    }

    struct VolumeStatus {
        #[serde(rename = "currentNodeID")]
        current_node_id: Text,
    }

    struct ImageSpec {
        disk_file_spec_map: Option<BTreeMap<Text, Option<ImageFile>>>,
    }

    struct ImageStatus {
        disk_file_status_map: Option<BTreeMap<Text, Option<ImageFile>>>,
    }

    /// The spec or the status of an image on one disk.
    struct ImageFile {
        eviction_requested: bool,
        state: Text,
    }

    struct Setting {
        metadata: Meta,
        value: Text,
    }
}

pub(crate) fn node(json: &[u8]) -> Result<Box<StorageNode>, Malformed> {
    let Wire::<NodeSpec, NodeStatus, NodeNotes> { metadata, spec, status } = serde_json::from_slice(json)?;
    let disk = |(name, spec): (Text, DiskSpec)| {
        let status = status.disk_status.as_ref()?.get(&name)?;
        (spec.allow_scheduling && !spec.eviction_requested && holds(&status.conditions, "Schedulable")).then(|| Disk {
            tags: spec.tags.unwrap_or_default(),
            usable_bytes: status.storage_maximum.saturating_sub(spec.storage_reserved),
            promised_bytes: status.storage_scheduled,
            is_block: spec.disk_type == "block",
        })
    };
    let sound = status.disk_status.iter().flat_map(BTreeMap::values).filter(|disk| holds(&disk.conditions, "Ready"));
    let images = status.disk_status.iter().flat_map(BTreeMap::values).flat_map(|disk| {
        let names = disk.scheduled_backing_image.iter().flat_map(BTreeMap::keys);
        names.map(|name| ImageCopy {
            image: ObjectKey::new(metadata.namespace.clone(), name.clone()),
            disk: disk.disk_uuid.clone(),
        })
    });
    Ok(Box::new(StorageNode {
        images: images.collect(),
        reference: reference(&metadata),
        revision: metadata.revision()?,
        open: spec.allow_scheduling,
        evacuating: spec.eviction_requested,
        mark: metadata.annotations.mark,
        ready: holds(&status.conditions, "Ready"),
        tags: spec.tags.unwrap_or_default(),
        disks: spec.disks.into_iter().flatten().filter_map(disk).collect(),
        disk_ids: status.disk_status.iter().flat_map(BTreeMap::values).map(|disk| disk.disk_uuid.clone()).collect(),
        sound_disks: sound.map(|disk| disk.disk_uuid.clone()).collect(),
        zone: status.zone,
    }))
}

pub(super) fn replica(json: &[u8]) -> Sifted {
    let Wire::<ReplicaSpec> { metadata, spec, .. } = serde_json::from_slice(json)?;
    let Some(node) = present(spec.node_id.clone()).filter(|_| metadata.deletion_timestamp.is_none()) else {
        return Ok(None);
    };
    let state = match (spec.healthy_at.is_empty(), spec.failed_at.is_empty()) {
        (false, true) if spec.active && has_recovered(&spec) => CopyState::Healthy,
        // A failed replica that is being rebuilt in place has neither time, yet still has its old data.
        (true, true) if spec.last_healthy_at.is_empty() => CopyState::Building,
        _ => CopyState::Stale,
    };
    let copy = VolumeCopy {
        reference: reference(&metadata),
        volume: ObjectKey::new(metadata.namespace.clone(), spec.volume_name),
        node: NodeName::new(node),
        disk: spec.disk_id,
        state,
        leaving: spec.eviction_requested,
    };
    Ok(Some((metadata.key(), Object::VolumeCopy(Box::new(copy)))))
}

/// A salvage clears `failedAt` of a replica that may be corrupt. As for Longhorn's `isSafeAsLastReplica`, one that has
/// failed counts only once an engine has used it again.
fn has_recovered(spec: &ReplicaSpec) -> bool {
    let time = |text: &Text| text.parse::<jiff::Timestamp>().ok();
    let times = time(&spec.last_healthy_at).zip(time(&spec.last_failed_at));
    spec.last_failed_at.is_empty() || times.is_some_and(|(healthy, failed)| healthy > failed)
}

pub(super) fn backing_image(json: &[u8]) -> Decoded {
    let Wire::<ImageSpec, ImageStatus> { metadata, spec, status } = serde_json::from_slice(json)?;
    let is_leaving = |disk: &Text| {
        spec.disk_file_spec_map
            .as_ref()
            .and_then(|files| files.get(disk)?.as_ref())
            .is_some_and(|it| it.eviction_requested)
    };
    let placed_on = status.disk_file_status_map.iter().flat_map(BTreeMap::keys).cloned().collect();
    let files = status.disk_file_status_map.into_iter().flatten();
    let ready = files.filter(|(disk, file)| file.as_ref().is_some_and(|it| it.state == "ready") && !is_leaving(disk));
    Ok((metadata.key(), Object::BaseImage(BaseImage { placed_on, whole_on: ready.map(|(disk, _)| disk).collect() })))
}

pub(super) fn volume(json: &[u8]) -> Decoded {
    let Wire::<VolumeSpec, VolumeStatus> { metadata, spec, status } = serde_json::from_slice(json)?;
    if !matches!(spec.data_layout.r#type.as_str(), "" | "replicated") {
        return Err(Malformed("expected a volume that keeps its data in replicas, not shards".into()));
    }
    let bytes = present(spec.size).map_or(Ok(0), |size| size.parse());
    let choice = |text: &str| matches!(text, "enabled" | "disabled").then(|| text == "enabled");
    let volume = ReplicatedVolume {
        copies: spec.number_of_replicas,
        bytes: bytes.map_err(|_| Malformed("expected a number of bytes as size".into()))?,
        pinned: spec.data_locality == "strict-local",
        needs_block: spec.data_engine == "v2",
        attached_to: present(status.current_node_id).map(NodeName::new),
        node_tags: spec.node_selector.unwrap_or_default(),
        disk_tags: spec.disk_selector.unwrap_or_default(),
        may_share_node: choice(&spec.replica_soft_anti_affinity),
        may_share_zone: choice(&spec.replica_zone_soft_anti_affinity),
    };
    Ok((metadata.key(), Object::ReplicatedVolume(Box::new(volume))))
}

/// A value that cannot be read leaves the default in force.
pub(super) fn setting(json: &[u8]) -> Sifted {
    let Setting { metadata, value } = serde_json::from_slice(json)?;
    let rule = match metadata.name.as_str() {
        "kubernetes-cluster-autoscaler-enabled" => value.parse().ok().map(StorageRule::ExpectsAutoscaler),
        "replica-soft-anti-affinity" => value.parse().ok().map(StorageRule::MayShareNode),
        "replica-zone-soft-anti-affinity" => value.parse().ok().map(StorageRule::MayShareZone),
        "storage-over-provisioning-percentage" => value.parse().ok().map(StorageRule::PromisablePercent),
        _ => None,
    };
    Ok(rule.map(|rule| (metadata.key(), Object::StorageRule(rule))))
}

fn reference<Notes: Default>(metadata: &Meta<Notes>) -> StorageRef {
    StorageRef { key: metadata.key(), uid: metadata.uid.clone() }
}

fn holds(conditions: &Option<Vec<Condition>>, name: &str) -> bool {
    conditions.iter().flatten().any(|condition| condition.r#type == name && condition.status == "True")
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn object(name: &str, spec: Value) -> Value {
        json!({"metadata": {"namespace": "lh", "name": name, "uid": "u", "resourceVersion": "7"}, "spec": spec})
    }

    fn bytes(object: &Value) -> Vec<u8> {
        object.to_string().into_bytes()
    }

    #[test]
    fn only_an_active_replica_that_has_not_failed_is_healthy() {
        const THEN: &str = "2026-01-01T00:00:00Z";
        let state = |object: &Value| match replica(&bytes(object)).unwrap() {
            Some((_, Object::VolumeCopy(copy))) => Some(copy.state),
            _ => None,
        };
        let salvaged = |failed: &str, healthy: &str| json!({"nodeID": "a", "active": true, "healthyAt": THEN, "lastFailedAt": failed, "lastHealthyAt": healthy});
        for (spec, expected) in [
            (json!({"nodeID": "a", "active": true, "healthyAt": THEN, "failedAt": ""}), Some(CopyState::Healthy)),
            (json!({"nodeID": "a", "active": true, "healthyAt": THEN, "failedAt": THEN}), Some(CopyState::Stale)),
            (salvaged(THEN, "2026-01-01T00:00:01Z"), Some(CopyState::Healthy)),
            (salvaged(THEN, THEN), Some(CopyState::Stale)),
            (salvaged(THEN, "2026-01-01T00:30:00+01:00"), Some(CopyState::Stale)),
            (salvaged(THEN, ""), Some(CopyState::Stale)),
            (json!({"nodeID": "a", "healthyAt": THEN}), Some(CopyState::Stale)),
            (json!({"nodeID": "a", "active": true, "lastHealthyAt": THEN}), Some(CopyState::Stale)),
            (json!({"nodeID": "a", "active": true}), Some(CopyState::Building)),
            (json!({"nodeID": "", "active": true}), None),
        ] {
            let mut object = object("r", spec);
            assert_eq!(state(&object), expected, "{object}");
            object["metadata"]["deletionTimestamp"] = THEN.into();
            assert_eq!(state(&object), None);
        }
    }

    #[test]
    fn a_node_offers_only_the_disks_that_take_replicas() {
        let open = json!({"allowScheduling": true, "storageReserved": 30, "tags": null});
        let disks = json!({"good": open, "full": open, "unseen": open, "closed": {"allowScheduling": false}});
        let mut object = object("a", json!({"allowScheduling": true, "disks": disks}));
        let status = |takes: &str| json!({"conditions": [{"type": "Schedulable", "status": takes}], "storageMaximum": 100, "storageScheduled": 5});
        let statuses = json!({"good": status("True"), "full": status("False"), "closed": status("True")});
        object["status"] = json!({"conditions": null, "diskStatus": statuses});
        let node = node(&bytes(&object)).unwrap();
        assert_eq!(node.disks, [Disk { tags: Vec::new(), usable_bytes: 70, promised_bytes: 5, is_block: false }]);
        assert!(node.open && !node.ready);
    }

    #[test]
    fn a_replica_names_its_disk_and_a_node_those_that_are_ready() {
        let status =
            |id: &str, ready: &str| json!({"diskUUID": id, "conditions": [{"type": "Ready", "status": ready}]});
        let mut record = object("a", json!({}));
        record["status"] = json!({"diskStatus": {"closed": status("d1", "True"), "replaced": status("d2", "False")}});
        assert_eq!(node(&bytes(&record)).unwrap().sound_disks, [Text::from("d1")]);

        let copy = replica(&bytes(&object("r", json!({"nodeID": "a", "diskID": "d2"})))).unwrap();
        assert!(matches!(copy, Some((_, Object::VolumeCopy(copy))) if copy.disk == "d2"));
    }

    #[test]
    fn a_volume_gives_its_rules_unless_its_data_is_not_in_replicas() {
        let spec = json!({
            "numberOfReplicas": 2, "size": "1024", "dataLocality": "strict-local", "nodeSelector": ["ssd"],
            "replicaSoftAntiAffinity": "ignored", "replicaZoneSoftAntiAffinity": "disabled",
        });
        let expected = ReplicatedVolume {
            copies: 2,
            bytes: 1024,
            pinned: true,
            node_tags: vec!["ssd".into()],
            may_share_zone: Some(false),
            ..ReplicatedVolume::default()
        };
        assert_eq!(volume(&bytes(&object("v", spec))).unwrap().1, Object::ReplicatedVolume(Box::new(expected)));
        assert!(volume(&bytes(&object("v", json!({"dataLayout": {"type": "sharded"}})))).is_err());
    }
}
