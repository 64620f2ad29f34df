//! Notes which group lists each Node, and which Nodes were members once.

use std::collections::BTreeMap;
use std::mem::take;

use hashbrown::HashSet;

use super::{Situation, template};
use crate::model::{Cluster, Fleet, GroupId, Member, Node, NodeUid, Start, Timestamp};

/// One pass over every Node. It goes node by node so that the census can use what it has just looked up.
pub(super) struct RollCall {
    now: Timestamp,
    keeps_roll: bool,
    departed: BTreeMap<NodeUid, GroupId>,
    rolled: BTreeMap<NodeUid, GroupId>,
    present: usize,
}

impl RollCall {
    pub fn begin(fleet: &mut Fleet, Situation { now, settings, .. }: Situation) -> Self {
        let (mut departed, mut rolled) = (BTreeMap::new(), BTreeMap::new());
        for (id, group) in &mut fleet.groups {
            departed.extend(take(&mut group.memory.departed).into_iter().map(|uid| (uid, id.clone())));
            // Once members are known, they say all that the stored roll does.
            let roll = take(&mut group.memory.roll).into_iter().filter(|_| fleet.members.is_empty());
            rolled.extend(roll.map(|uid| (uid, id.clone())));
        }
        let keeps_roll = settings.reap.ghost || settings.reap.unready || settings.reap.unknown;
        Self { now, keeps_roll, departed, rolled, present: 0 }
    }

    /// Returns whether exactly one group lists the Node's machine.
    pub fn call(&mut self, node: &Node, fleet: &mut Fleet) -> bool {
        let listing = node.machine.as_ref().and_then(|machine| {
            let group = fleet.group_listing(machine)?;
            Some((group.clone(), fleet.serial_of(group, machine)))
        });
        let member = match fleet.members.get_mut(&node.uid) {
            Some(member) => member,
            None => {
                let Some(member) = self.newcomer(node, listing.as_ref().map(|(group, _)| group)) else { return false };
                fleet.members.entry(node.uid.clone()).or_insert(member)
            }
        };
        self.present += 1;
        if member.settled_taints.is_none() && self.now.since(node.created) >= template::SETTLED_AGE {
            member.settled_taints = Some(node.taints.iter().map(|taint| taint.key.clone()).collect());
        }
        let is_listed = listing.map(|listing| (member.group, member.serial) = listing).is_some();
        match fleet.groups.get_mut(&member.group) {
            Some(group) if is_listed => group.memory.roll.extend(self.keeps_roll.then(|| node.uid.clone())),
            Some(group) if group.selected => drop(group.memory.departed.insert(node.uid.clone())),
            _ => {}
        }
        is_listed
    }

    fn newcomer(&mut self, node: &Node, listed_by: Option<&GroupId>) -> Option<Member> {
        let (group, start) = match self.departed.remove(&node.uid) {
            Some(group) => (group, Start::Over),
            None => (listed_by.cloned().or_else(|| self.rolled.remove(&node.uid))?, Start::Unseen),
        };
        let taints = node.taints.iter().filter(|_| self.now.since(node.created) < template::SETTLED_AGE);
        let first_taints = taints.map(|taint| taint.key.clone()).collect();
        Some(Member { group, start, serial: None, first_taints, settled_taints: None })
    }

    /// Forgets the members whose Nodes have gone.
    pub fn end(self, cluster: &Cluster, fleet: &mut Fleet) {
        if self.present != fleet.members.len() {
            let uids: HashSet<_> = cluster.hosts().map(|(_, host)| &host.node.uid).collect();
            fleet.members.retain(|uid, _| uids.contains(uid));
        }
    }
}
