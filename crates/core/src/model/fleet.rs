//! Every group, and which machine belongs to which.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::{
    Absence, Batches, Group, GroupId, GroupReading, Heard, MachineId, MachineState, Moves, Node, NodeName, NodePool,
    NodeUid, OperatorRequests, PoolName, Reading, Replacements, Rolls, Serial, Surges, Text, Timestamp,
};

/// No listing is short of one machine for this long. A Ready Node that is left out for longer was detached.
const LONGEST_OMISSION: Duration = Duration::from_secs(15 * 60);

/// A Node that a group has listed at some time.
#[derive(Clone, Debug)]
pub(crate) struct Member {
    pub group: GroupId,
    pub machine: Option<MachineId>,
    pub start: Start,
    /// When the Node registered or, if our clock has that in the future, when we first saw it.
    pub born_at: Timestamp,
    pub unlisted_since: Option<Timestamp>,
    /// Its machine's serial, when that was last listed.
    pub serial: Option<Serial>,
    pub registration: Registration,
    /// The keys of the taints that it had when it was first seen settled.
    pub settled_taints: Option<Vec<Text>>,
}

/// How a machine first joined the cluster. If its Node is deleted, it registers again and is no newer for that.
#[derive(Clone, Debug)]
pub(crate) struct Registration {
    pub at: Timestamp,
    /// The keys of the taints that it came with, if it was seen that early.
    pub taints: Vec<Text>,
}

/// How far a Node has been seen to get with starting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Start {
    Unseen,
    Underway,
    /// Pods could use it, or its time ran out. Whatever ails it now is not a slow start.
    Over,
}

/// One group's word on a machine.
#[derive(Clone, Debug)]
struct Listing {
    group: GroupId,
    is_running: bool,
}

type Listings = HashMap<MachineId, SmallVec<[Listing; 1]>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Fleet {
    pub groups: BTreeMap<GroupId, Group>,
    pub pools: BTreeMap<PoolName, Arc<NodePool>>,
    pub members: HashMap<NodeUid, Member>,
    /// The listed machines whose Node has gone.
    pub deregistered: HashMap<MachineId, Registration>,
    pub gpu_label: Option<Text>,
    /// As [`super::Capabilities::ids_are_unique`].
    pub ids_are_unique: bool,
    pub requests: OperatorRequests,
    pub replacements: Replacements,
    pub moves: Moves,
    pub rolls: Rolls,
    pub surges: Surges,
    pub batches: Batches,
    /// What the queue has told of listed machines.
    pub interruptions: BTreeMap<MachineId, Heard>,
    /// The marks of interruptions on Nodes, each with when it was first seen.
    pub marked: BTreeMap<NodeName, Heard>,
    listed_by: Listings,
    /// The group whose reading tells that a machine is no more.
    mourned_by: HashMap<MachineId, GroupId>,
}

impl Fleet {
    /// Takes in a reading. Returns whether it differs from the last.
    pub fn record(&mut self, id: &GroupId, as_of: Timestamp, reading: GroupReading) -> bool {
        let Some(group) = self.groups.get_mut(id) else { return false };
        let GroupReading {
            target,
            members,
            serials,
            launch_error,
            rollout,
            deletes_wait,
            kept,
            nodes,
            marked,
            drift,
            hindsight,
        } = reading;
        let believed_size = group.settled_size();
        group.memory.lists_states |= members.values().any(|state| *state != MachineState::Running);
        group.memory.expected.take_if(|expected| as_of >= expected.deletes_wait_until.max(expected.until));
        let recovered = group.fault.take().is_some();
        let last = group.reading.take();
        let same = last.as_ref().is_some_and(|last| last.target == target && last.members == members);
        let is_reviewed = same && last.as_ref().is_some_and(|last| last.is_reviewed);
        if !same {
            for machine in last.iter().flat_map(|last| last.members.keys()) {
                unlist(&mut self.listed_by, machine, id);
            }
            for (machine, state) in &members {
                // A machine may join although its launch reports an error, and then its Node can be no other's.
                let may_have_joined = self.ids_are_unique && matches!(state, MachineState::Failed(_));
                let listing =
                    Listing { group: id.clone(), is_running: *state == MachineState::Running || may_have_joined };
                self.listed_by.entry(machine.clone()).or_default().push(listing);
            }
        }
        self.mourned_by.retain(|_, group| group != id);
        self.mourned_by.extend(hindsight.gone.keys().map(|machine| (machine.clone(), id.clone())));
        let same_signals = last.is_some_and(|last| {
            last.launch_error == launch_error
                && last.rollout == rollout
                && last.deletes_wait == deletes_wait
                && last.kept == kept
                && last.drift == drift
        });
        let deleting = members.iter().filter(|(_, state)| **state == MachineState::Deleting);
        let deleting = deleting.map(|(machine, _)| machine.clone()).collect();
        group.reading = Some(Reading {
            as_of,
            target,
            is_reviewed,
            members,
            deleting,
            serials,
            launch_error,
            rollout,
            deletes_wait,
            kept,
            nodes,
            marked,
            drift,
            hindsight,
        });
        recovered || !same || !same_signals || group.settled_size() != believed_size
    }

    /// Takes a group out of the selection. What is remembered of it stays, in case it comes back.
    pub fn deselect(&mut self, id: &GroupId) {
        let Some(group) = self.groups.get_mut(id) else { return };
        group.selected = false;
        for machine in group.reading.take().iter().flat_map(|last| last.members.keys()) {
            unlist(&mut self.listed_by, machine, id);
        }
    }

    /// The group that lists the machine. A machine that two groups list belongs to neither.
    pub fn group_listing(&self, machine: &MachineId) -> Option<&GroupId> {
        self.only_listing(machine).map(|listing| &listing.group)
    }

    /// The same, if it lists the machine as running.
    pub fn group_running(&self, machine: &MachineId) -> Option<&GroupId> {
        self.only_listing(machine).filter(|listing| listing.is_running).map(|listing| &listing.group)
    }

    fn only_listing(&self, machine: &MachineId) -> Option<&Listing> {
        match self.listed_by.get(machine)?.as_slice() {
            [only] => Some(only),
            _ => None,
        }
    }

    /// Whether any group lists the machine.
    pub fn is_listed(&self, machine: &MachineId) -> bool {
        self.listed_by.contains_key(machine)
    }

    /// Whether a listing that leaves out the Node's machine may be short for that reason.
    pub fn is_missed(&self, node: &Node, now: Timestamp) -> bool {
        let since = || self.members.get(&node.uid)?.unlisted_since;
        node.conditions.ready && since().is_none_or(|since| now.since(since) < LONGEST_OMISSION)
    }

    /// How the cloud has told a single pass that the machine is no more, if it has.
    pub fn absence(&self, machine: &MachineId) -> Option<Absence> {
        let reading = self.groups.get(self.mourned_by.get(machine)?)?.current()?;
        reading.hindsight.gone.get(machine).copied().filter(|_| !self.is_listed(machine))
    }

    /// When the Node's machine first joined the cluster, by the API server's clock.
    pub fn joined_at(&self, node: &Node) -> Timestamp {
        self.members.get(&node.uid).map_or(node.created, |member| member.registration.at)
    }

    /// The Node's age, which runs even if our clock is behind the API server's.
    pub fn age_of(&self, node: &Node, now: Timestamp) -> Duration {
        now.since(self.members.get(&node.uid).map_or(node.created, |member| member.born_at))
    }

    /// The serial that the group last listed for the machine.
    pub fn serial_of(&self, group: &GroupId, machine: &MachineId) -> Option<Serial> {
        self.groups.get(group)?.reading.as_ref()?.serials.get(machine).cloned()
    }

    /// The pool that the Node is in.
    pub fn pool_of(&self, node: &Node) -> Option<&NodePool> {
        self.pools.first_key_value()?;
        self.groups.get(self.group_of(node)?)?.pool.as_deref()
    }

    /// The selected group that the Node is in, or is known to have been in.
    pub fn group_of(&self, node: &Node) -> Option<&GroupId> {
        let listed = node.machine.as_ref().and_then(|machine| self.group_listing(machine));
        let remembered = || self.members.get(&node.uid).map(|member| &member.group);
        let mourned = || self.mourned_by.get(node.machine.as_ref()?);
        listed
            .or_else(remembered)
            .or_else(mourned)
            .filter(|id| self.groups.get(*id).is_some_and(|group| group.selected))
    }
}

fn unlist(listed_by: &mut Listings, machine: &MachineId, id: &GroupId) {
    if let Some(listings) = listed_by.get_mut(machine) {
        listings.retain(|listing| listing.group != *id);
        if listings.is_empty() {
            listed_by.remove(machine);
        }
    }
}
