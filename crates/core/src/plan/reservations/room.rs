//! Where the room that reservations count on differs from that for waiting pods.

use crate::model::{NodeRef, Slot, WhatIf};

/// Returns the hosts that it has changed.
///
/// The nodes that a roll has plans shun do count, or each node that was bought in their place would be shunned and
/// removed in its turn. One with a pod that cannot be decoded does not, since nobody knows what is free there.
pub(in crate::plan) fn count_only_true_room(world: &mut WhatIf, shunned: &[NodeRef]) -> Vec<Slot> {
    let mut changed = Vec::from_iter(shunned.iter().filter_map(|node| Some(world.find(node)?.0)));
    changed.iter().for_each(|slot| world.unfill(*slot));
    let hosts = world.unreadable().filter_map(|(.., problem)| world.host_named(problem.node.as_ref()?));
    let unknown = Vec::from_iter(hosts.filter_map(|host| Some(world.find(&host.node.reference())?.0)));
    unknown.iter().for_each(|slot| world.fill(*slot));
    changed.extend(unknown);
    changed
}
