//! Why a pod may not run on a node.

use std::fmt;

use strum::{IntoStaticStr, VariantNames};

use crate::model::{Text, Unmodelled};

/// The filter that refused a node, with the taint, label, resource or claim that it turned on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum Misfit {
    /// The pod depends on a rule that is not modelled.
    Unmodelled(Unmodelled),
    /// The node is cordoned.
    Cordoned,
    /// The pod does not tolerate the taint with this key.
    Taint(Text),
    /// The node selector or affinity fails on this label.
    NodeAffinity(Text),
    /// This host port is taken.
    HostPort(u16),
    /// There is too little of this resource.
    Resource(Text),
    /// Another pod on the node has the same disk.
    DiskInUse,
    /// This claim is missing, lost, being deleted, or waiting to be bound at once.
    ClaimNotReady(Text),
    /// Another pod has this `ReadWriteOncePod` claim.
    ClaimInUse(Text),
    /// A bound volume's node affinity fails on this label.
    VolumeAffinity(Text),
    /// A bound volume's zone or region label, with this key, names another place.
    VolumeZone(Text),
    /// No volume can be found or made there for this claim.
    NoVolume(Text),
    /// The node can attach no more volumes of this driver.
    AttachLimit(Text),
    /// The node lacks this CSI driver, which says that pods must not come without it.
    NoCsiDriver(Text),
    /// The node does not declare this feature.
    NodeFeature(Text),
    /// This device claim is missing, being deleted, or used by as many pods as it may be.
    DeviceClaimNotReady(Text),
    /// There is no such device class.
    NoDeviceClass(Text),
    /// This claim has devices that the node cannot reach.
    DevicesElsewhere(Text),
    /// The node has too few free devices of this class that meet the request.
    NoDevice(Text),
    /// The scheduler would fail on the node, with an error like this.
    AllocationFails(Text),
    /// The pod's anti-affinity, over this topology key, objects to a pod there.
    AntiAffinity(Text),
    /// The anti-affinity of a pod there, over this topology key, objects to this one.
    Repelled(Text),
    /// The node lacks this label, which a spread constraint or an affinity uses as its topology key.
    NoTopologyLabel(Text),
    /// The spread over this topology key would be too uneven.
    Skew(Text),
    /// The pods that this one must be near, over this topology key, are not there.
    Affinity(Text),
    /// No filter that is modelled refuses the node, and yet the scheduler has not put the pod there.
    Declined,
}

impl Misfit {
    /// Whether placing more pods can lift the refusal. Every other one only hardens.
    pub fn may_lift(&self) -> bool {
        matches!(self, Self::Skew(_) | Self::Affinity(_))
    }
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unmodelled(rule) => write!(f, "it depends on {rule}"),
            Self::Cordoned => write!(f, "the node is cordoned"),
            Self::Taint(key) => write!(f, "it does not tolerate the taint {key}"),
            Self::NodeAffinity(key) => write!(f, "its node selector or affinity fails on {key}"),
            Self::HostPort(port) => write!(f, "host port {port} is taken"),
            Self::Resource(name) => write!(f, "insufficient {name}"),
            Self::DiskInUse => write!(f, "another pod there has the same disk"),
            Self::ClaimNotReady(claim) => write!(f, "claim {claim} is missing, lost or not bound yet"),
            Self::ClaimInUse(claim) => write!(f, "another pod has the ReadWriteOncePod claim {claim}"),
            Self::VolumeAffinity(key) => write!(f, "its volume's node affinity fails on the label {key}"),
            Self::VolumeZone(key) => write!(f, "its volume is in another place by the label {key}"),
            Self::NoVolume(claim) => write!(f, "no volume can be found or made there for claim {claim}"),
            Self::AttachLimit(driver) => write!(f, "the attach limit of {driver} is reached"),
            Self::NoCsiDriver(driver) => write!(f, "the node lacks the CSI driver {driver}"),
            Self::NodeFeature(feature) => write!(f, "the node does not declare the feature {feature}"),
            Self::DeviceClaimNotReady(claim) => write!(f, "device claim {claim} is missing, being deleted or full"),
            Self::NoDeviceClass(class) => write!(f, "there is no device class {class}"),
            Self::DevicesElsewhere(claim) => write!(f, "the devices of claim {claim} are on another node"),
            Self::NoDevice(class) => write!(f, "too few free devices of class {class} meet its claim"),
            Self::AllocationFails(error) => write!(f, "the scheduler would fail on its device claim: {error}"),
            Self::AntiAffinity(key) => write!(f, "its anti-affinity over {key} forbids it"),
            Self::Repelled(key) => write!(f, "another pod's anti-affinity over {key} forbids it"),
            Self::NoTopologyLabel(key) => write!(f, "the node lacks the topology label {key}"),
            Self::Skew(key) => write!(f, "its spread over {key} would be too uneven"),
            Self::Affinity(key) => write!(f, "the pods that it must share {key} with are elsewhere"),
            Self::Declined => write!(f, "the scheduler has left it pending though the node has room"),
        }
    }
}

impl fmt::Display for Unmodelled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::DeviceRule => "a device rule that Ebbtide does not know, or that takes too long to judge",
            Self::FailingSelector => "a device selector that fails on some device",
            Self::GroupRule => "a pod group with a topology, claims or a parent, which Ebbtide does not model",
            Self::UnknownOperator => "a toleration or selector operator that Ebbtide does not know",
            Self::HiddenObjects => {
                "storage objects, devices, pod groups or namespaces that Ebbtide's role may not read"
            }
        })
    }
}
