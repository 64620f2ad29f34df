//! What a provider says of its groups and machines.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{
    AttachLimits, DeviceSet, Drift, GroupId, HostPort, Labels, MachineId, Price, RemovalId, Resources, Serial, Taint,
    Text, Timestamp,
};

/// A node group and its bounds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupSpec {
    /// Its id.
    pub id: GroupId,
    /// Its smallest size.
    pub min: u32,
    /// Its largest size.
    pub max: u32,
}

/// A change of one group's size.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SizeChange {
    /// The group.
    pub group: GroupId,
    /// Its size before.
    pub from: u32,
    /// Its size after.
    pub to: u32,
    /// Its maximum.
    pub max: u32,
}

/// Every group that is selected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupList {
    /// The groups.
    pub groups: Vec<GroupSpec>,
    /// The node label that marks GPU machines, if the provider has one.
    pub gpu_label: Option<Text>,
}

/// Why a machine could not be launched.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LaunchError {
    /// The provider's code.
    pub code: Text,
    /// The provider's message.
    pub message: String,
}

/// A machine's state in its group's listing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum MachineState {
    /// Running, or listed with no state at all.
    Running,
    /// Being launched.
    Creating,
    /// Its launch failed.
    Failed(LaunchError),
    /// Being destroyed.
    Deleting,
    /// In standby, in a warm pool, or in a state that is not known. It fills no place in the size, and is never removed.
    Aside,
}

impl MachineState {
    /// Whether it takes up one place of its group's size.
    pub fn fills_a_place(&self) -> bool {
        !matches!(self, Self::Deleting | Self::Aside)
    }
}

/// One successful read of a group's size and members.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GroupReading {
    /// The size that the cloud aims for.
    pub target: u32,
    /// Its machines. Nothing else makes a machine a member.
    pub members: BTreeMap<MachineId, MachineState>,
    /// Where ids are reused, the serial of each member that exists.
    pub serials: BTreeMap<MachineId, Serial>,
    /// Why the cloud fails to launch machines that it does not list, if it has failed since the size was last raised.
    pub launch_error: Option<LaunchError>,
    /// What is replacing the group's machines, such as "instance refresh 1f2e". Removals and repairs wait for it.
    pub rollout: Option<Text>,
    /// Why a delete would have to wait, such as "its pool is scaling". No removal begins, and those under way go on.
    pub deletes_wait: Option<Text>,
    /// The members that the provider will not remove, each with the reason, such as "its MachineDeployment is paused".
    pub kept: BTreeMap<MachineId, Text>,
    /// What the provider requires of a member's Node before it removes the machine.
    pub nodes: BTreeMap<MachineId, ExpectedNode>,
    /// The living members that carry the provider's mark for a removal.
    pub marked: BTreeMap<MachineId, RemovalId>,
    /// The members that are not what the group would launch now.
    pub drift: Box<Drift>,
    /// What a single pass, which remembers nothing, must be told.
    pub hindsight: Box<Hindsight>,
}

/// What a machine says of its Node. A Node that says otherwise may be another machine's.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExpectedNode {
    /// Its name.
    pub name: Option<Text>,
    /// Labels or annotations, each with the value that it must have if it is there at all.
    pub marks: Vec<(Text, Text)>,
}

impl ExpectedNode {
    /// How the Node with this name, labels and annotations differs, if it does.
    pub fn mismatch(&self, name: &str, labels: &Labels, annotations: &Labels) -> Option<String> {
        let by_name = self.name.as_ref().filter(|expected| **expected != name);
        by_name.map(|other| format!("its machine names another Node: {other}")).or_else(|| {
            self.marks.iter().find_map(|(key, expected)| {
                let found = labels.get(key).into_iter().chain(annotations.get(key)).find(|found| *found != expected)?;
                Some(format!("its Node has {key}={found}, where its machine has {expected}"))
            })
        })
    }
}

/// What the cloud recalls of a group's machines. Only a single pass reads it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hindsight {
    /// It is no group of the cloud's, and gathers the machines that are in none.
    pub ungrouped: bool,
    /// When each member was launched.
    pub launched: BTreeMap<MachineId, Timestamp>,
    /// The members that carry the tag of `--reap-unjoined-tag-key`, with its value.
    pub tagged: BTreeSet<MachineId>,
    /// When the cloud said all this, by its own clock.
    pub told_at: Option<Timestamp>,
    /// Machines that a Node names and that are no more. Each is told of by one group, which does not list it.
    pub gone: BTreeMap<MachineId, Absence>,
}

impl Hindsight {
    /// How long ago a member was launched. Either clock may be ahead, so the earlier one counts.
    pub(crate) fn age(&self, machine: &MachineId, now: Timestamp) -> Option<Duration> {
        Some(self.told_at.map_or(now, |theirs| theirs.min(now)).since(*self.launched.get(machine)?))
    }
}

/// How the cloud says that a machine is no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Absence {
    /// It shows the machine as destroyed.
    Destroyed,
    /// It does not know the id, and shows the machines of other Nodes to the same credentials.
    NotFound,
}

/// What a new node of a group looks like.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Template {
    /// Its labels.
    pub labels: Labels,
    /// Its taints.
    pub taints: Vec<Taint>,
    /// What the machine has.
    pub capacity: Resources,
    /// What pods may use.
    pub allocatable: Resources,
    /// What its static pods, and daemons that no DaemonSet explains, take of that.
    pub overhead: Resources,
    /// The host ports that those take.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub host_ports: Vec<HostPort>,
    /// Its attach limits, where they are known.
    pub attach_limits: AttachLimits,
    /// The devices that its drivers publish in ResourceSlices.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub devices: Vec<Arc<DeviceSet>>,
    /// As [`super::Node::features`]. `None` where no node has told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub features: Option<Vec<Text>>,
}

/// The settings that a group may override.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GroupOptions {
    /// The highest share of CPU or memory at which a node may go.
    pub utilization_threshold: f64,
    /// The highest share of GPUs at which a GPU node may go.
    pub gpu_utilization_threshold: f64,
    /// How long a ready node must be unneeded.
    pub unneeded_time: Duration,
    /// How long an unready node must be unneeded.
    pub unready_time: Duration,
    /// How long a machine may take to join.
    pub max_provision_time: Duration,
    /// How long a Node may take to become usable, in place of `--max-node-startup-time`.
    pub max_startup_time: Option<Duration>,
    /// Whether DaemonSet pods are left out of utilisation.
    pub ignore_daemon_utilization: bool,
    /// Whether the group must be empty or full, and never in between.
    pub all_or_nothing: bool,
}

/// What changes rarely about a group.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GroupDetails {
    /// The provider's template, if it has one.
    pub template: Option<Template>,
    /// The group's options, if it has its own.
    pub options: Option<GroupOptions>,
    /// The price of one machine for an hour, if it was asked for and is known.
    pub hourly_price: Option<f64>,
    /// The same, as a tag or annotation on the group states it.
    pub declared_price: Option<Price>,
    /// It mixes machine types or buys spot capacity.
    pub is_mixed: bool,
    /// The cluster that its machines are meant to join, where the cloud records one.
    pub cluster: Option<Text>,
}

/// What a provider promises about its own behaviour. The default promises nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Capabilities {
    /// Listings always show a machine that is being deleted as such. Otherwise a group earns that trust by showing
    /// some state other than running.
    pub lists_states: bool,
    /// Sending the same delete again never lowers the size again.
    pub repeat_is_safe: bool,
    /// Lowering the size to give back unfilled capacity cannot cost a machine.
    pub cancels_safely: bool,
    /// Preparing a removal changes nothing, so there is never a mark to withdraw.
    pub leaves_no_marks: bool,
    /// A listing never leaves out a member, so a machine that it does not show has left the group.
    pub lists_all: bool,
    /// No machine ever gets the id of another.
    pub ids_are_unique: bool,
    /// It can destroy a machine and keep the size, so that the cloud launches another.
    pub can_replace: bool,
    /// Such a replacement has the old machine's name, and so takes over its Node, with its age, taints and pods.
    pub replaces_in_place: bool,
    /// The cloud may carry out an accepted delete at any later time, so nothing proves that its machine will live.
    pub delete_is_final: bool,
    /// Whatever carries out a delete may match Node names by substring, and so take down a sibling's Node.
    pub may_confuse_names: bool,
    /// The key of a taint that upstream puts on nodes that it believes doomed, and never lifts.
    pub predecessor_taint: Option<&'static str>,
}

impl Capabilities {
    /// Whether it can keep the size, and have a machine come that is a new Node.
    pub(crate) fn replaces_afresh(self) -> bool {
        self.can_replace && !self.replaces_in_place
    }

    /// Whether a delete can do no harm if it is sent again. One that keeps the size can only hit the same id again.
    pub(crate) fn may_repeat(self, aftermath: Aftermath) -> bool {
        self.repeat_is_safe || (!aftermath.shrinks() && self.can_replace && self.ids_are_unique)
    }
}

/// What a removal does to its group's size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Aftermath {
    /// It falls by one.
    #[default]
    Shrink,
    /// It stays, and the cloud launches another machine.
    Replace,
}

impl Aftermath {
    /// Whether the size falls.
    pub fn shrinks(&self) -> bool {
        *self == Self::Shrink
    }
}
