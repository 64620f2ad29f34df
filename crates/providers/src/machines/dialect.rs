//! What differs between the platforms whose machines are Kubernetes objects.

use async_trait::async_trait;
use ebbtide_core::model::{
    ExpectedNode, GroupDetails, GroupId, GroupOptions, GroupReading, GroupSpec, MachineId, MachineState, RemovalId,
    Text,
};
use ebbtide_core::protocol::RemovalTarget;

use super::{Client, Family, Kind, Object};
use crate::Answer;

/// Where a group's objects are.
#[derive(Clone, Debug)]
pub struct Place {
    pub namespace: String,
    pub name: String,
    pub group: Kind,
    /// `None` for a group that owns its Machines itself.
    pub sets: Option<Kind>,
    pub machines: Kind,
}

/// What a Machine says of itself.
#[derive(Clone, Debug)]
pub struct Member {
    /// `None` until it has a provider id.
    pub id: Option<MachineId>,
    /// A Machine with a deletion timestamp is being deleted, whatever this says.
    pub state: MachineState,
    pub node: ExpectedNode,
    /// Why it must not be removed.
    pub kept: Option<Text>,
    /// The platform has a reason of its own to destroy it, so its going is no sign of a decrement that went astray.
    pub has_failed: bool,
}

/// Whether a sibling could draw the decrement that is meant for a marked Machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Claim {
    None,
    /// It has a mark that nobody stands behind, described here, which [`Dialect::clear`] removes.
    Stale(String),
    /// The removal must wait, for this reason.
    Holds(String),
}

#[async_trait]
pub trait Dialect: Send + Sync + 'static {
    /// Whether the platform's stock role may delete a Machine, so that its set makes another.
    const MAY_DELETE: bool;
    const GPU_LABEL: &'static str;

    fn machine_id(&self, provider_id: &str) -> Option<MachineId>;

    /// Reads every selected group, in a number of calls that does not depend on how many there are.
    async fn survey(&self, client: &Client) -> Answer<Vec<(GroupSpec, Answer<GroupReading>)>>;

    async fn describe(&self, client: &Client, group: &GroupId, defaults: GroupOptions) -> Answer<GroupDetails>;

    async fn locate(&self, client: &Client, group: &GroupId) -> Answer<Place>;

    fn member(&self, family: &Family, machine: &Object) -> Member;

    /// A rollout that shows in another way than by several active sets.
    fn rollout(&self, family: &Family) -> Option<Text>;

    /// Why the platform would keep a decrement waiting for a while, beyond what holds on every platform.
    fn deletes_wait(&self, _family: &Family) -> Option<String> {
        None
    }

    /// Why a higher size would bring no machine.
    fn growth_obstacle(&self, _group: &Object) -> Option<String> {
        None
    }

    /// Why the size must not be lowered now, beyond what holds on every platform.
    async fn obstacle(
        &self,
        client: &Client,
        family: &Family,
        victim: &Object,
        target: &RemovalTarget,
    ) -> Answer<Option<String>>;

    /// The key and value of the annotation that puts a Machine first in its set's order of deletion.
    fn mark(&self, removal: &RemovalId) -> (String, String);

    /// Asked of every sibling that has no mark of ours, those that are being deleted included.
    fn claim(&self, family: &Family, sibling: &Object) -> Claim;

    fn clear(&self, sibling: &mut Object);
}
