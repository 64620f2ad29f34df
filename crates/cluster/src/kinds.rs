//! What each kind is called in files, by kubectl and in the server's paths.

use ebbtide_core::model::Kind;

/// The name of the priority expander's ConfigMap.
pub const PRIORITY_CONFIG_MAP: &str = "cluster-autoscaler-priority-expander";
pub(crate) const LONGHORN_GROUP: &str = "longhorn.io";
pub(crate) const LONGHORN_API: &str = "/apis/longhorn.io/v1beta2";

/// Its `apiVersion` and `kind` in a file.
pub(crate) fn type_of(kind: Kind) -> (&'static str, &'static str) {
    let name = match kind {
        Kind::Node | Kind::StorageNode => "Node",
        Kind::Pod => "Pod",
        Kind::DaemonSet => "DaemonSet",
        Kind::Deployment => "Deployment",
        Kind::ReplicaSet => "ReplicaSet",
        Kind::ReplicationController => "ReplicationController",
        Kind::StatefulSet => "StatefulSet",
        Kind::Job => "Job",
        Kind::PodDisruptionBudget => "PodDisruptionBudget",
        Kind::Namespace => "Namespace",
        Kind::PersistentVolumeClaim => "PersistentVolumeClaim",
        Kind::PersistentVolume => "PersistentVolume",
        Kind::StorageClass => "StorageClass",
        Kind::CsiNode => "CSINode",
        Kind::CsiDriver => "CSIDriver",
        Kind::CsiStorageCapacity => "CSIStorageCapacity",
        Kind::VolumeAttachment => "VolumeAttachment",
        Kind::PriorityConfig => "ConfigMap",
        // Its name depends on flags, so a file tells it from other ConfigMaps by a type of its own.
        Kind::Control => return ("ebbtide.dev/v1", "Control"),
        Kind::VolumeCopy => "Replica",
        Kind::ReplicatedVolume => "Volume",
        Kind::StorageRule => "Setting",
        Kind::BaseImage => "BackingImage",
        Kind::ResourceSlice => "ResourceSlice",
        Kind::ResourceClaim => "ResourceClaim",
        Kind::ResourceClaimTemplate => "ResourceClaimTemplate",
        Kind::DeviceClass => "DeviceClass",
        Kind::DeviceTaintRule => "DeviceTaintRule",
        Kind::PodGroup => "PodGroup",
        Kind::PodTemplate => "PodTemplate",
        Kind::ProvisioningRequest => "ProvisioningRequest",
        Kind::CapacityBuffer => "CapacityBuffer",
        Kind::CapacityQuota => "CapacityQuota",
        Kind::ResourceQuota => "ResourceQuota",
    };
    (resource(kind).0.trim_start_matches("/apis/").trim_start_matches("/api/"), name)
}

/// The kind of an object in a file, whatever the version of its API group.
pub fn kind_of(api_version: &str, name: &str) -> Option<Kind> {
    fn group(api_version: &str) -> &str {
        api_version.split_once('/').map_or("", |(group, _)| group)
    }
    let is_it = |(known_version, known): (&str, &str)| known == name && group(known_version) == group(api_version);
    Kind::ALL.into_iter().find(|kind| !api_version.is_empty() && is_it(type_of(*kind)))
}

/// As `kubectl get` knows it. Each of our two ConfigMaps has a name of its own.
pub fn kind_name(kind: Kind) -> String {
    match kind {
        Kind::PriorityConfig => "priority-configmap".into(),
        Kind::Control => "control-configmap".into(),
        _ if kind.is_storage() => format!("{}.{}", resource(kind).1, LONGHORN_GROUP),
        _ => resource(kind).1.into(),
    }
}

/// The path of its API group, and its name there.
pub(crate) fn resource(kind: Kind) -> (&'static str, &'static str) {
    const CORE: &str = "/api/v1";
    const APPS: &str = "/apis/apps/v1";
    const DEVICES: &str = "/apis/resource.k8s.io/v1";
    const AUTOSCALING: &str = "/apis/autoscaling.x-k8s.io/v1beta1";
    const STORAGE: &str = "/apis/storage.k8s.io/v1";
    match kind {
        Kind::Node => (CORE, "nodes"),
        Kind::Pod => (CORE, "pods"),
        Kind::DaemonSet => (APPS, "daemonsets"),
        Kind::Deployment => (APPS, "deployments"),
        Kind::ReplicaSet => (APPS, "replicasets"),
        Kind::ReplicationController => (CORE, "replicationcontrollers"),
        Kind::StatefulSet => (APPS, "statefulsets"),
        Kind::Job => ("/apis/batch/v1", "jobs"),
        Kind::PodDisruptionBudget => ("/apis/policy/v1", "poddisruptionbudgets"),
        Kind::Namespace => (CORE, "namespaces"),
        Kind::PersistentVolumeClaim => (CORE, "persistentvolumeclaims"),
        Kind::PersistentVolume => (CORE, "persistentvolumes"),
        Kind::StorageClass => (STORAGE, "storageclasses"),
        Kind::CsiNode => (STORAGE, "csinodes"),
        Kind::CsiDriver => (STORAGE, "csidrivers"),
        Kind::CsiStorageCapacity => (STORAGE, "csistoragecapacities"),
        Kind::VolumeAttachment => (STORAGE, "volumeattachments"),
        Kind::PriorityConfig | Kind::Control => (CORE, "configmaps"),
        Kind::StorageNode => (LONGHORN_API, "nodes"),
        Kind::VolumeCopy => (LONGHORN_API, "replicas"),
        Kind::ReplicatedVolume => (LONGHORN_API, "volumes"),
        Kind::StorageRule => (LONGHORN_API, "settings"),
        Kind::BaseImage => (LONGHORN_API, "backingimages"),
        Kind::ResourceSlice => (DEVICES, "resourceslices"),
        Kind::ResourceClaim => (DEVICES, "resourceclaims"),
        Kind::ResourceClaimTemplate => (DEVICES, "resourceclaimtemplates"),
        Kind::DeviceClass => (DEVICES, "deviceclasses"),
        Kind::DeviceTaintRule => (DEVICES, "devicetaintrules"),
        Kind::PodGroup => ("/apis/scheduling.k8s.io/v1beta1", "podgroups"),
        Kind::PodTemplate => (CORE, "podtemplates"),
        Kind::ProvisioningRequest => ("/apis/autoscaling.x-k8s.io/v1", "provisioningrequests"),
        Kind::CapacityBuffer => (AUTOSCALING, "capacitybuffers"),
        Kind::CapacityQuota => (AUTOSCALING, "capacityquotas"),
        Kind::ResourceQuota => (CORE, "resourcequotas"),
    }
}

/// The other versions in which the fields that are read are the same. `None` for a kind that every server has.
pub(crate) fn other_versions(kind: Kind) -> Option<&'static [&'static str]> {
    Some(match kind {
        Kind::DeviceTaintRule => &["v1beta2", "v1alpha3"],
        Kind::PodGroup => &["v1alpha2"],
        Kind::ProvisioningRequest => &["v1beta1"],
        Kind::CapacityBuffer | Kind::CapacityQuota => &["v1alpha1"],
        _ if kind.is_of_devices() => &[],
        _ => return None,
    })
}
