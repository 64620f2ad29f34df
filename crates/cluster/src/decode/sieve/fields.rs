//! The fields of each kind that a snapshot keeps.

use ebbtide_core::model::{Kind, marks};

#[derive(Clone, Copy)]
pub(super) enum Sieve {
    Whole,
    /// Only these fields pass.
    Fields(&'static [(&'static str, Sieve)]),
    /// A map with keys of any name.
    Each(&'static Sieve),
}

impl Sieve {
    pub fn for_field(self, key: &str) -> Option<Self> {
        match self {
            Self::Whole => Some(Self::Whole),
            Self::Fields(fields) => fields.iter().find(|(name, _)| *name == key).map(|(_, sieve)| *sieve),
            Self::Each(sieve) => Some(*sieve),
        }
    }
}

/// A field with no sieve of its own passes whole.
macro_rules! only {
    (@) => { Sieve::Whole };
    (@ $sieve:expr) => { $sieve };
    ($($name:expr $(=> $sieve:expr)?),* $(,)?) => { Sieve::Fields(&[$(($name, only!(@ $($sieve)?))),*]) };
}

/// An object's metadata, with these annotations.
macro_rules! metadata {
    ($($annotation:expr),* $(,)?) => {
        only! {
            "name", "namespace", "uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
            "labels", "annotations" => only! { $($annotation),* },
            "ownerReferences" => only! { "apiVersion", "kind", "name", "uid", "controller" },
        }
    };
}

/// A pod's volume, or a PersistentVolume's spec: the sources, and these other fields.
macro_rules! volume {
    ($($more:tt)*) => {
        only! {
            "hostPath" => PRESENCE, "ephemeral" => PRESENCE, "emptyDir" => only! { "medium" },
            "persistentVolumeClaim" => only! { "claimName" },
            "csi" => DISK, "awsElasticBlockStore" => DISK, "gcePersistentDisk" => DISK, "azureDisk" => DISK,
            "cinder" => DISK, "portworxVolume" => DISK, "iscsi" => DISK, "rbd" => DISK,
            $($more)*
        }
    };
}

/// That it is there is all that counts.
const PRESENCE: Sieve = only! {};
const NAME: Sieve = only! { "name", "namespace" };
const CONTROLLER: Sieve = only! { "name", "namespace", "deletionTimestamp" };
const CONDITION: Sieve = only! { "type", "status", "reason" };
const RESOURCES: Sieve = only! { "requests", "limits" };
const REQUIRED: Sieve = only! { "requiredDuringSchedulingIgnoredDuringExecution" };
const ANTI_AFFINITY: Sieve =
    only! { "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution" };
const DISK: Sieve = only! {
    "volumeHandle", "volumeID", "pdName", "diskURI", "iqn", "image", "readOnly", "driver", "pool", "monitors",
};

const NODE: Sieve = only! {
    "metadata" => metadata! {
        marks::SCALE_DOWN_DISABLED, marks::REMOVAL_RECORD, marks::STANDBY, marks::STANDBY_V1, marks::UNREAPABLE,
        marks::CSI_NODE_IDS, marks::DELETE_FAILED, marks::DO_NOT_DISRUPT,
    },
    "spec" => only! { "providerID", "unschedulable", "taints" },
    "status" => only! {
        "capacity", "allocatable", "declaredFeatures", "volumesAttached" => only! { "name" },
        // The heartbeat dates a file that kubectl wrote.
        "conditions" => only! { "type", "status", "lastTransitionTime", "lastHeartbeatTime" },
    },
};

const CONTAINER: Sieve = only! {
    "name", "restartPolicy", "restartPolicyRules" => only! { "action" }, "resources" => RESOURCES,
    "ports" => only! { "hostPort", "containerPort", "protocol", "hostIP" },
};
const CONTAINER_STATUS: Sieve = only! { "name", "allocatedResources", "resources" => RESOURCES };
const POD_SPEC: Sieve = only! {
    "nodeName", "schedulerName", "priority", "terminationGracePeriodSeconds", "overhead", "hostNetwork", "nodeSelector",
    "topologySpreadConstraints", "containers" => CONTAINER, "initContainers" => CONTAINER, "resources" => RESOURCES,
    "volumes" => volume! { "name" }, "preemptionPolicy", "restartPolicy", "hostUsers",
    "resourceClaims" => only! { "name", "resourceClaimName", "resourceClaimTemplateName" },
    "schedulingGroup" => only! { "podGroupName" },
    "tolerations" => only! { "key", "operator", "value", "effect" },
    "affinity" => only! { "nodeAffinity" => REQUIRED, "podAffinity" => REQUIRED, "podAntiAffinity" => ANTI_AFFINITY },
};
const POD: Sieve = only! {
    "metadata" => metadata! {
        "kubernetes.io/config.mirror",
        "cluster-autoscaler.kubernetes.io/daemonset-pod",
        "cluster-autoscaler.kubernetes.io/safe-to-evict",
        "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes",
        "cluster-autoscaler.kubernetes.io/enable-ds-eviction",
        "cluster-autoscaler.kubernetes.io/pod-scale-up-delay",
        "batch.kubernetes.io/job-index-failure-count",
        "karpenter.sh/do-not-disrupt",
        "ebbtide.dev/surge-record",
        "autoscaling.x-k8s.io/consume-provisioning-request",
        "cluster-autoscaler.kubernetes.io/consume-provisioning-request",
    },
    "spec" => POD_SPEC,
    "status" => only! {
        "phase", "reason", "nominatedNodeName", "startTime", "conditions" => CONDITION,
        "containerStatuses" => CONTAINER_STATUS, "initContainerStatuses" => CONTAINER_STATUS,
    },
};

const TEMPLATE: Sieve = only! { "metadata" => only! { "labels" }, "spec" => POD_SPEC };
const DAEMON_SET: Sieve = only! { "metadata" => NAME, "spec" => only! { "template" => TEMPLATE } };
const BUDGET: Sieve = only! {
    "metadata" => only! { "name", "namespace", "generation" },
    "spec" => only! { "selector", "unhealthyPodEvictionPolicy" },
    "status" => only! { "observedGeneration", "disruptionsAllowed", "currentHealthy", "desiredHealthy", "disruptedPods" },
};
const BINDING: Sieve = only! { "spec" => only! { "nodeName", "initContainers" => only! { "name", "restartPolicy" } } };
const REPLICATED: Sieve = only! { "replicas", "podManagementPolicy", "ordinals", "template" => BINDING };
const REPLICA_SET: Sieve = only! {
    "metadata" => only! {
        "name", "namespace", "deletionTimestamp",
        "ownerReferences" => only! { "apiVersion", "kind", "name", "controller" },
        "annotations" => only! {
            "ebbtide.dev/surge", "deployment.kubernetes.io/desired-replicas", "deployment.kubernetes.io/max-replicas",
        },
    },
    "spec" => REPLICATED,
};
const DEPLOYMENT: Sieve = only! {
    "metadata" => metadata! { marks::SURGE },
    "spec" => only! { "paused", "minReadySeconds", "strategy" => only! { "type", "rollingUpdate" => only! { "maxSurge" } } },
    "status" => only! { "observedGeneration", "replicas", "updatedReplicas", "conditions" => CONDITION },
};
const FAILURE_RULE: Sieve = only! {
    "action", "onExitCodes" => only! { "containerName", "operator", "values" }, "onPodConditions" => CONDITION,
};
const JOB: Sieve = only! {
    "metadata" => CONTROLLER,
    "spec" => only! {
        "template" => BINDING, "backoffLimit", "backoffLimitPerIndex", "podReplacementPolicy",
        "parallelism", "completions", "suspend",
        "podFailurePolicy" => only! { "rules" => FAILURE_RULE },
    },
    "status" => only! {
        "succeeded", "failed", "terminating", "conditions" => CONDITION, "uncountedTerminatedPods" => only! { "failed" },
    },
};

const CLAIM_OR_VOLUME: Sieve = only! {
    "metadata" => metadata! {
        "volume.beta.kubernetes.io/storage-class",
        "pv.kubernetes.io/bind-completed",
        "volume.kubernetes.io/selected-node",
    },
    "spec" => volume! {
        "storageClassName", "accessModes", "volumeMode", "volumeAttributesClassName", "volumeName", "selector",
        "capacity", "nodeAffinity", "resources" => RESOURCES, "claimRef" => only! { "namespace", "name", "uid" },
    },
    "status" => only! { "phase" },
};
const CSI_NODE: Sieve = only! {
    "metadata" => metadata! { "storage.alpha.kubernetes.io/migrated-plugins" },
    "spec" => only! { "drivers" => only! { "name", "allocatable" } },
};
const ATTACHMENT: Sieve = only! {
    "metadata" => NAME,
    "spec" => only! { "attacher", "nodeName", "source" => only! { "persistentVolumeName" } },
};

const SLICE: Sieve = only! {
    "metadata" => NAME,
    "spec" => only! { "driver", "pool", "nodeName", "nodeSelector", "perDeviceNodeSelection", "devices", "sharedCounters" },
};
/// A driver's opaque configuration stays out.
const CLAIM_SPEC: Sieve = only! { "devices" => only! { "requests", "constraints" } };
const DEVICE_CLAIM: Sieve = only! {
    "metadata" => metadata! { "resource.kubernetes.io/pod-claim-name" },
    "spec" => CLAIM_SPEC,
    "status" => only! { "reservedFor", "allocation" => only! { "nodeSelector", "devices" => only! { "results" } } },
};
const POD_GROUP: Sieve = only! {
    "metadata" => metadata! {},
    "spec" => only! {
        "schedulingPolicy", "schedulingConstraints", "resourceClaims", "parentCompositePodGroupName", "disruptionMode",
    },
};
const RESERVATION: Sieve = only! {
    "metadata" => metadata! {},
    "spec" => only! {
        "provisioningClassName", "podSets", "parameters" => only! { "noRetry", "processorInstance", "ValidUntilSeconds" },
        "provisioningStrategy", "podTemplateRef", "scalableRef", "replicas", "percentage", "limits",
    },
    "status" => only! {
        "podTemplateRef", "podTemplateGeneration", "replicas",
        "conditions" => only! { "type", "status", "reason", "lastTransitionTime" },
    },
};
const RESOURCE_QUOTA: Sieve =
    only! { "metadata" => NAME, "spec" => only! { "scopes", "scopeSelector" }, "status" => only! { "hard", "used" } };

const LONGHORN_NODE: Sieve = only! {
    "metadata" => metadata! { marks::REMOVAL_RECORD },
    "spec" => only! {
        "allowScheduling", "evictionRequested", "tags",
        "disks" => Sieve::Each(&only! { "allowScheduling", "evictionRequested", "diskType", "storageReserved", "tags" }),
    },
    "status" => only! {
        "zone", "conditions" => CONDITION,
        "diskStatus" => Sieve::Each(&only! {
            "diskUUID", "storageMaximum", "storageScheduled", "scheduledBackingImage", "conditions" => CONDITION,
        }),
    },
};
const LONGHORN_REPLICA: Sieve = only! {
    "metadata" => only! { "name", "namespace", "uid", "deletionTimestamp" },
    "spec" => only! {
        "nodeID", "diskID", "volumeName", "active", "healthyAt", "lastHealthyAt", "failedAt", "lastFailedAt",
        "evictionRequested",
    },
};
const LONGHORN_VOLUME: Sieve = only! {
    "metadata" => NAME,
    "spec" => only! {
        "numberOfReplicas", "size", "dataEngine", "dataLocality", "dataLayout", "nodeSelector", "diskSelector",
        "replicaSoftAntiAffinity", "replicaZoneSoftAntiAffinity",
    },
    "status" => only! { "currentNodeID" },
};
const LONGHORN_IMAGE: Sieve = only! {
    "metadata" => NAME,
    "spec" => only! { "diskFileSpecMap" => Sieve::Each(&only! { "evictionRequested" }) },
    "status" => only! { "diskFileStatusMap" => Sieve::Each(&only! { "state" }) },
};

pub(super) fn of(kind: Kind) -> Sieve {
    match kind {
        Kind::Node => NODE,
        Kind::Pod => POD,
        Kind::DaemonSet => DAEMON_SET,
        Kind::Deployment => DEPLOYMENT,
        Kind::ReplicaSet => REPLICA_SET,
        Kind::ReplicationController | Kind::StatefulSet => only! { "metadata" => CONTROLLER, "spec" => REPLICATED },
        Kind::Job => JOB,
        Kind::PodDisruptionBudget => BUDGET,
        Kind::Namespace => only! { "metadata" => only! { "name", "labels" } },
        Kind::PersistentVolumeClaim | Kind::PersistentVolume => CLAIM_OR_VOLUME,
        Kind::StorageClass => only! { "metadata" => NAME, "provisioner", "volumeBindingMode", "allowedTopologies" },
        Kind::CsiNode => CSI_NODE,
        Kind::CsiDriver => {
            only! { "metadata" => NAME, "spec" => only! { "storageCapacity", "preventPodSchedulingIfMissing" } }
        }
        Kind::CsiStorageCapacity => {
            only! { "metadata" => NAME, "storageClassName", "nodeTopology", "capacity", "maximumVolumeSize" }
        }
        Kind::VolumeAttachment => ATTACHMENT,
        Kind::PriorityConfig => only! { "metadata" => NAME, "data" => only! { "priorities" } },
        Kind::Control => only! { "metadata" => NAME, "data" },
        Kind::StorageNode => LONGHORN_NODE,
        Kind::VolumeCopy => LONGHORN_REPLICA,
        Kind::ReplicatedVolume => LONGHORN_VOLUME,
        Kind::BaseImage => LONGHORN_IMAGE,
        Kind::ResourceSlice => SLICE,
        Kind::ResourceClaim => DEVICE_CLAIM,
        Kind::ResourceClaimTemplate => only! { "metadata" => NAME, "spec" => only! { "spec" => CLAIM_SPEC } },
        Kind::DeviceClass => {
            only! { "metadata" => metadata! {}, "spec" => only! { "selectors", "extendedResourceName" } }
        }
        Kind::DeviceTaintRule => only! { "metadata" => NAME, "spec" => only! { "deviceSelector", "taint" } },
        Kind::PodGroup => POD_GROUP,
        Kind::PodTemplate => only! { "metadata" => metadata! {}, "template" => TEMPLATE },
        Kind::ProvisioningRequest | Kind::CapacityBuffer => RESERVATION,
        Kind::CapacityQuota => only! { "metadata" => NAME, "spec" => only! { "selector", "limits" } },
        Kind::ResourceQuota => RESOURCE_QUOTA,
        Kind::StorageRule => only! { "metadata" => NAME, "value" },
    }
}
