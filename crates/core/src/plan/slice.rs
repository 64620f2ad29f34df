//! Bounds the work of one scan, so that a pod that is refused meanwhile waits for little.

use std::collections::BTreeMap;

/// One scan looks for other places for about this many pods. That takes about a tenth of a second.
pub(super) const MAX_PODS: usize = 8_000;

/// A node that a scan could judge.
pub(super) struct Claim<Group, Rank> {
    pub group: Group,
    /// The lowest of a group come first.
    pub rank: Rank,
    pub pods: usize,
}

/// Puts nodes in the order to judge them. Groups take turns, so that one whose nodes cannot go yet keeps no other waiting.
pub(super) fn take_turns<T, Group: Ord, Rank: Ord>(nodes: &mut [T], claim: impl Fn(&T) -> Claim<Group, Rank>) {
    nodes.sort_by_key(|node| claim(node).rank);
    let mut shares = BTreeMap::<Group, usize>::new();
    nodes.sort_by_cached_key(|node| {
        let Claim { group, pods, .. } = claim(node);
        let share = shares.entry(group).or_default();
        std::mem::replace(share, *share + pods)
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_take_turns_by_the_work_that_their_nodes_are() {
        let mut nodes = [("a", 3, 10), ("a", 1, 10), ("a", 2, 10), ("a", 4, 10), ("b", 8, 25), ("b", 9, 1)];
        take_turns(&mut nodes, |&(group, rank, pods)| Claim { group, rank, pods });
        assert_eq!(nodes.map(|(_, rank, _)| rank), [1, 8, 2, 3, 9, 4]);
    }
}
