//! The number of each field that the mirrors of a pod read, from Kubernetes' `generated.proto` files.

use Form::{Flag, Inline, Integer, List, Map, Object, Quantity, Text, Time};

/// A field's number, its name in JSON, and its form.
pub(super) struct Field(pub u64, pub &'static str, pub Form);

pub(super) enum Form {
    Text,
    Integer,
    Flag,
    Time,
    Quantity,
    Object(&'static [Field]),
    /// A message whose fields are its parent's in JSON.
    Inline(&'static [Field]),
    List(&'static Form),
    Map(&'static Form),
}

impl Form {
    /// What encloses the entries of a field that has many.
    pub fn brackets(&self) -> Option<[u8; 2]> {
        match self {
            List(_) => Some(*b"[]"),
            Map(_) => Some(*b"{}"),
            _ => None,
        }
    }
}

/// Only its presence matters.
const UNREAD: Form = Object(&[]);
const TEXTS: Form = List(&Text);
const LABELS: Form = Map(&Text);
const AMOUNTS: Form = Map(&Quantity);
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

pub(super) const POD: &[Field] = &[Field(1, "metadata", META), Field(2, "spec", SPEC), Field(3, "status", STATUS)];

const META: Form = Object(&[
    Field(1, "name", Text),
    Field(3, "namespace", Text),
    Field(5, "uid", Text),
    Field(6, "resourceVersion", Text),
    Field(7, "generation", Integer),
    Field(8, "creationTimestamp", Time),
    Field(9, "deletionTimestamp", Time),
    Field(11, "labels", LABELS),
    Field(12, "annotations", LABELS),
    Field(13, "ownerReferences", List(&OWNER)),
]);

const OWNER: Form = Object(&[
    Field(1, "kind", Text),
    Field(3, "name", Text),
    Field(4, "uid", Text),
    Field(5, "apiVersion", Text),
    Field(6, "controller", Flag),
]);

const SPEC: Form = Object(&[
    Field(1, "volumes", List(&Object(&[Field(1, "name", Text), Field(2, "volumeSource", SOURCE)]))),
    Field(2, "containers", List(&CONTAINER)),
    Field(3, "restartPolicy", Text),
    Field(4, "terminationGracePeriodSeconds", Integer),
    Field(7, "nodeSelector", LABELS),
    Field(10, "nodeName", Text),
    Field(11, "hostNetwork", Flag),
    Field(18, "affinity", AFFINITY),
    Field(19, "schedulerName", Text),
    Field(20, "initContainers", List(&CONTAINER)),
    Field(22, "tolerations", List(&TOLERATION)),
    Field(25, "priority", Integer),
    Field(31, "preemptionPolicy", Text),
    Field(32, "overhead", AMOUNTS),
    Field(33, "topologySpreadConstraints", List(&CONSTRAINT)),
    Field(37, "hostUsers", Flag),
    Field(39, "resourceClaims", List(&CLAIM)),
    Field(40, "resources", REQUIREMENTS),
    Field(43, "schedulingGroup", Object(&[Field(1, "podGroupName", Text)])),
]);

const CLAIM: Form =
    Object(&[Field(1, "name", Text), Field(3, "resourceClaimName", Text), Field(4, "resourceClaimTemplateName", Text)]);

const SOURCE: Form = Inline(&[
    Field(1, "hostPath", UNREAD),
    Field(2, "emptyDir", Object(&[Field(1, "medium", Text)])),
    Field(3, "gcePersistentDisk", Object(&[Field(1, "pdName", Text), Field(4, "readOnly", Flag)])),
    Field(4, "awsElasticBlockStore", Object(&[Field(1, "volumeID", Text), Field(4, "readOnly", Flag)])),
    Field(8, "iscsi", Object(&[Field(2, "iqn", Text), Field(6, "readOnly", Flag)])),
    Field(10, "persistentVolumeClaim", Object(&[Field(1, "claimName", Text)])),
    Field(11, "rbd", RBD),
    Field(13, "cinder", Object(&[Field(1, "volumeID", Text), Field(3, "readOnly", Flag)])),
    Field(22, "azureDisk", Object(&[Field(2, "diskURI", Text), Field(5, "readOnly", Flag)])),
    Field(24, "portworxVolume", Object(&[Field(1, "volumeID", Text), Field(3, "readOnly", Flag)])),
    Field(28, "csi", Object(&[Field(1, "driver", Text), Field(2, "readOnly", Flag)])),
    Field(29, "ephemeral", UNREAD),
]);

const RBD: Form =
    Object(&[Field(1, "monitors", TEXTS), Field(2, "image", Text), Field(4, "pool", Text), Field(8, "readOnly", Flag)]);

const CONTAINER: Form = Object(&[
    Field(1, "name", Text),
    Field(6, "ports", List(&PORT)),
    Field(8, "resources", REQUIREMENTS),
    Field(24, "restartPolicy", Text),
    Field(25, "restartPolicyRules", List(&Object(&[Field(1, "action", Text)]))),
]);

const PORT: Form = Object(&[
    Field(2, "hostPort", Integer),
    Field(3, "containerPort", Integer),
    Field(4, "protocol", Text),
    Field(5, "hostIP", Text),
]);

const REQUIREMENTS: Form = Object(&[Field(1, "limits", AMOUNTS), Field(2, "requests", AMOUNTS)]);

const TOLERATION: Form =
    Object(&[Field(1, "key", Text), Field(2, "operator", Text), Field(3, "value", Text), Field(4, "effect", Text)]);

const AFFINITY: Form = Object(&[
    Field(1, "nodeAffinity", Object(&[Field(1, REQUIRED, NODE_SELECTOR)])),
    Field(2, "podAffinity", Object(&[Field(1, REQUIRED, List(&POD_TERM))])),
    Field(3, "podAntiAffinity", Object(&[Field(1, REQUIRED, List(&POD_TERM)), Field(2, PREFERRED, List(&PREFERENCE))])),
]);

const PREFERENCE: Form = Object(&[Field(2, "podAffinityTerm", POD_TERM)]);

const NODE_SELECTOR: Form = Object(&[Field(1, "nodeSelectorTerms", List(&NODE_TERM))]);
const NODE_TERM: Form = Object(&[Field(1, "matchExpressions", EXPRESSIONS), Field(2, "matchFields", EXPRESSIONS)]);
const SELECTOR: Form = Object(&[Field(1, "matchLabels", LABELS), Field(2, "matchExpressions", EXPRESSIONS)]);
const EXPRESSIONS: Form =
    List(&Object(&[Field(1, "key", Text), Field(2, "operator", Text), Field(3, "values", TEXTS)]));

const POD_TERM: Form = Object(&[
    Field(1, "labelSelector", SELECTOR),
    Field(2, "namespaces", TEXTS),
    Field(3, "topologyKey", Text),
    Field(4, "namespaceSelector", SELECTOR),
    Field(5, "matchLabelKeys", TEXTS),
    Field(6, "mismatchLabelKeys", TEXTS),
]);

const CONSTRAINT: Form = Object(&[
    Field(1, "maxSkew", Integer),
    Field(2, "topologyKey", Text),
    Field(3, "whenUnsatisfiable", Text),
    Field(4, "labelSelector", SELECTOR),
    Field(5, "minDomains", Integer),
    Field(6, "nodeAffinityPolicy", Text),
    Field(7, "nodeTaintsPolicy", Text),
    Field(8, "matchLabelKeys", TEXTS),
]);

const STATUS: Form = Object(&[
    Field(1, "phase", Text),
    Field(2, "conditions", List(&CONDITION)),
    Field(4, "reason", Text),
    Field(7, "startTime", Time),
    Field(8, "containerStatuses", List(&CONTAINER_STATUS)),
    Field(10, "initContainerStatuses", List(&CONTAINER_STATUS)),
    Field(11, "nominatedNodeName", Text),
]);

const CONDITION: Form = Object(&[Field(1, "type", Text), Field(2, "status", Text), Field(5, "reason", Text)]);

const CONTAINER_STATUS: Form =
    Object(&[Field(1, "name", Text), Field(10, "allocatedResources", AMOUNTS), Field(11, "resources", REQUIREMENTS)]);
