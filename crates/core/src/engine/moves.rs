//! Sees each move through: new nodes first, then the removal of the old ones, or else of the new ones again.

use std::time::Duration;

use super::Engine;
use crate::model::{Aftermath, Backoff, GroupId, Host, Move, MovePhase, NodeRef, Placed};
use crate::notice::{Leaver, Notice};
use crate::plan::moves::{Scene, Table};
use crate::plan::{Census, NodeState, Promises, Situation, is_movable, unused_newcomer};
use crate::reason::{Blocker, BudgetHold, CalledOff, Cause, Keep, StorageHold};

/// How long a move whose new nodes have come waits for a slot, a budget or a group that cannot be read.
const TURN_PATIENCE: Duration = Duration::from_secs(300);
/// How long moves pass over a group that has failed one, doubling.
const FIRST_REST: Duration = Duration::from_secs(300);
const LONGEST_REST: Duration = Duration::from_secs(2 * 3600);

impl Engine {
    /// This goes on with `--consolidate` off, since a predecessor may have left a move.
    pub(super) fn follow_moves(&mut self, census: &Census, promised: &Promises) {
        let mut at = 0;
        while at < self.fleet.moves.underway.len() {
            self.claim_newcomers(at, census);
            let outcome = match self.fleet.moves.underway[at].phase {
                MovePhase::Buying => self.await_newcomers(at, census, promised).map(|()| false),
                MovePhase::Leaving => self.await_leavers(at),
                MovePhase::Undoing => Ok(false),
            };
            let has_ended = outcome.unwrap_or_else(|why| self.call_off(at, why));
            if has_ended || (self.fleet.moves.underway[at].phase == MovePhase::Undoing && self.undo(at, census)) {
                self.fleet.moves.underway.remove(at);
                self.ledger.touch();
            } else {
                at += 1;
            }
        }
    }

    pub(super) fn follow_moves_that_buy_nothing(&mut self, census: &Census, promised: &Promises) {
        for at in 0..self.fleet.moves.underway.len() {
            if self.fleet.moves.underway[at].swap.purchases.is_empty()
                && let Err(why) = self.await_newcomers(at, census, promised)
            {
                self.call_off(at, why);
            }
        }
    }

    fn claim_newcomers(&mut self, at: usize, census: &Census) {
        let moves = &mut self.fleet.moves.underway;
        for group in Vec::from_iter(moves[at].swap.purchases.keys().cloned()) {
            let members = census.groups.get(&group).into_iter().flat_map(|entry| &entry.nodes);
            for Host { node, .. } in members.filter_map(|(slot, _)| self.cluster.host(*slot)) {
                let is_claimed = || moves.iter().flat_map(|it| &it.newcomers).any(|held| held.node.uid == node.uid);
                if node.created > moves[at].born_after && moves[at].lacks(&group) > 0 && !is_claimed() {
                    moves[at].newcomers.push(Placed { group: group.clone(), node: node.reference() });
                    self.ledger.touch();
                }
            }
        }
    }

    /// Begins the removals, once every new node is usable and the move still holds.
    fn await_newcomers(&mut self, at: usize, census: &Census, promised: &Promises) -> Result<(), CalledOff> {
        if !self.settings.moves.enabled {
            return Err(CalledOff::TurnedOff);
        }
        if !self.has_been_delivered(at, census)? {
            return Ok(());
        }
        let now = self.out.now;
        let ready_since = *self.fleet.moves.underway[at].ready_since.get_or_insert(now);
        let swap = self.fleet.moves.underway[at].swap.clone();
        let underway = self.removals.underway(now);
        let situation = Situation { now, settings: &self.settings, underway: &underway };
        // A move evicts from one node at a time, and so takes one slot.
        let undrained =
            |it: &Move| it.swap.leavers.iter().filter(|leaver| underway.moving.contains(&leaver.node)).count();
        let shared: usize = self.fleet.moves.underway.iter().map(|it| undrained(it).saturating_sub(1)).sum();
        let has_slot = underway.draining.saturating_sub(shared as u32) < self.settings.shrink.max_drains;
        let obstacle = (!census.healthy).then_some(Keep::ClusterUnhealthy).or((!has_slot).then_some(Keep::Parallelism));
        let verdict = match obstacle.zip(swap.leavers.first()) {
            Some((keep, leaver)) => Err(CalledOff::needed(&leaver.node.name, keep)),
            None => {
                Table::new(&mut self.cluster, Scene { fleet: &self.fleet, census, promised, situation }).confirm(&swap)
            }
        };
        // Pods that were waiting may have taken our node, and the one that was bought for them is ours to use.
        let is_arriving = |id: &GroupId| census.groups.get(id).is_some_and(|it| it.awaited + it.counts.starting > 0);
        let may_pass = |keep: &Keep| {
            is_passing(keep) || (matches!(keep, Keep::NoRoom(_)) && swap.purchases.keys().any(is_arriving))
        };
        match verdict {
            Err(CalledOff::Needed(_, keep)) if may_pass(&keep) && now < ready_since + TURN_PATIENCE => Ok(()),
            other => other.map(|()| self.remove_leavers(at)),
        }
    }

    fn has_been_delivered(&self, at: usize, census: &Census) -> Result<bool, CalledOff> {
        let (moves, mut is_complete) = (&self.fleet.moves.underway, true);
        for id in moves[at].swap.purchases.keys() {
            let failed = || CalledOff::NotDelivered(id.clone());
            let entry = census.groups.get(id).ok_or_else(failed)?;
            let state = |node: &NodeRef| {
                let slot = self.cluster.find(node)?.0;
                entry.nodes.iter().find(|(held, _)| *held == slot).map(|(_, state)| *state)
            };
            let mut is_awaited = moves[at].lacks(id) > 0;
            for newcomer in moves[at].newcomers.iter().filter(|newcomer| newcomer.group == *id) {
                match state(&newcomer.node) {
                    Some(NodeState::Ready) => {}
                    Some(NodeState::Starting { .. }) => is_awaited = true,
                    _ => return Err(failed()),
                }
            }
            // Earlier moves are served first.
            let owed: u32 = moves[..=at].iter().map(|it| it.lacks(id)).sum();
            let is_readable = self.fleet.groups.get(id).is_some_and(|group| group.current().is_some());
            let is_short = moves[at].lacks(id) > 0 && is_readable && owed > entry.awaited;
            if is_short || (is_awaited && self.out.now >= moves[at].since + self.delivery_patience(id)) {
                return Err(failed());
            }
            is_complete &= !is_awaited;
        }
        Ok(is_complete)
    }

    /// The group's own timers give a machine up sooner, unless they stand still because it cannot be read.
    fn delivery_patience(&self, id: &GroupId) -> Duration {
        let defaults = &self.settings.group_defaults;
        let options = self.fleet.groups.get(id).map_or(*defaults, |group| group.options(defaults));
        options.max_provision_time.saturating_mul(2).saturating_add(self.settings.inherited_window())
    }

    fn remove_leavers(&mut self, at: usize) {
        let it = &mut self.fleet.moves.underway[at];
        (it.phase, it.since) = (MovePhase::Leaving, self.out.now);
        let swap = it.swap.clone();
        for id in swap.purchases.keys() {
            self.fleet.groups.entry(id.clone()).and_modify(|group| group.memory.move_rest = None);
        }
        self.watch_leavers(&swap.leavers);
        swap.leavers.into_iter().for_each(|leaver| self.remove_for_move(leaver, Cause::Consolidated));
    }

    fn watch_leavers(&mut self, leavers: &[Placed]) {
        let hosts = leavers.iter().filter_map(|leaver| self.cluster.find(&leaver.node));
        let pods = hosts.flat_map(|(_, host)| &host.pods).filter(|pod| is_movable(pod) || pod.is_terminating());
        self.fleet.moves.watch(pods, self.settings.grow.new_pod_delay, self.out.now);
    }

    fn remove_for_move(&mut self, Placed { group, node }: Placed, cause: Cause) {
        if let Some(machine) = self.cluster.find(&node).and_then(|(_, host)| host.node.machine.clone()) {
            let leaver = Leaver { group, machine, node: Some(node), cause };
            self.with_removals(|removals, cx| removals.begin(leaver, Aftermath::Shrink, cx));
        }
    }

    /// Returns whether every delete is on its way. One that then hangs is its removal's business, and holds up no move.
    fn await_leavers(&mut self, at: usize) -> Result<bool, CalledOff> {
        let Move { swap, is_broken, .. } = self.fleet.moves.underway[at].clone();
        let (underway, mut is_done) = (self.removals.underway(self.out.now), true);
        self.watch_leavers(&swap.leavers);
        for (_, Host { node, .. }) in swap.leavers.iter().filter_map(|leaver| self.cluster.find(&leaver.node)) {
            let is_sent =
                node.machine.as_ref().is_some_and(|it| underway.called.contains(it) || underway.doomed.contains(it));
            if is_broken || !(is_sent || underway.nodes.contains(&node.reference())) {
                return Err(CalledOff::RemovalUndone);
            }
            is_done &= is_sent;
        }
        if is_done {
            self.out.tell(Notice::MoveEnded(swap));
        }
        Ok(is_done)
    }

    /// Returns that the move has not ended.
    fn call_off(&mut self, at: usize, why: CalledOff) -> bool {
        let (now, moves) = (self.out.now, &mut self.fleet.moves);
        (moves.underway[at].phase, moves.underway[at].since) = (MovePhase::Undoing, now);
        let swap = moves.underway[at].swap.clone();
        match &why {
            // Only trying shows that a group has capacity again, and it evicts nothing.
            CalledOff::NotDelivered(id) => {
                moves.streak.aim = None;
                if let Some(rest) = self.fleet.groups.get_mut(id).map(|group| &mut group.memory.move_rest) {
                    *rest = Some(Backoff::after(rest.as_ref(), now, FIRST_REST, LONGEST_REST));
                }
            }
            _ => moves.note_setback(),
        }
        for Placed { group, node } in &swap.leavers {
            self.fleet.groups.get_mut(group).and_then(|group| group.memory.movable.remove(&node.uid));
        }
        self.out.tell(Notice::MoveCalledOff { swap, why });
        self.ledger.touch();
        false
    }

    /// Removes the new nodes that no pod uses, with no timer. Returns whether none is left, or still to come.
    fn undo(&mut self, at: usize, census: &Census) -> bool {
        let it = self.fleet.moves.underway[at].clone();
        let is_awaited =
            |id: &GroupId| it.lacks(id) > 0 && census.groups.get(id).is_some_and(|entry| entry.awaited > 0);
        let mut is_done = !it.swap.purchases.keys().any(is_awaited);
        for newcomer in &it.newcomers {
            let underway = self.removals.underway(self.out.now);
            let situation = Situation { now: self.out.now, settings: &self.settings, underway: &underway };
            // Pods that are waiting, or that a drain has evicted, may be about to use it.
            let is_wanted = self.growth.hints.groups().any(|id| *id == newcomer.group) || !underway.moving.is_empty();
            match unused_newcomer(newcomer, &self.cluster, &self.fleet, census, situation) {
                Some(Ok(())) if !is_wanted => self.remove_for_move(newcomer.clone(), Cause::UnusedSpare),
                Some(_) => is_done = false,
                None => {}
            }
        }
        let patience = it.swap.purchases.keys().map(|id| self.delivery_patience(id)).max().unwrap_or_default();
        is_done || self.out.now >= it.since + patience
    }
}

/// Whether the reason tends to go by itself within minutes.
fn is_passing(keep: &Keep) -> bool {
    matches!(
        keep,
        Keep::Parallelism
            | Keep::GroupUnreadable
            | Keep::GroupUnsettled
            | Keep::GroupBusy(_)
            | Keep::ClusterUnhealthy
            | Keep::Blocked(_, Blocker::Budget(_))
            | Keep::Budget(_, BudgetHold::Spent(_) | BudgetHold::SpentInGroup(_))
            | Keep::Storage(StorageHold::Turn(_) | StorageHold::Behind)
    )
}
