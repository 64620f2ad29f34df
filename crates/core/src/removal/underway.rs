//! Sums up the removals under way for the plans that must allow for them.

use std::collections::BTreeSet;

use super::record::Progress;
use super::{Removal, Removals, Stage, vigil};
use crate::model::Timestamp;
use crate::plan::reap::TakenSpare;
use crate::plan::{Disruption, Underway};
use crate::reason::Phase;

impl Removals {
    pub fn underway(&self, now: Timestamp) -> Underway {
        let mut underway = Underway::default();
        let is_failing = |removal: &&Removal| match &removal.stage {
            Stage::Queued(queue) => queue.is_overdue(now),
            Stage::Watching(_) => removal.holds_size(),
            _ => false,
        };
        let failing: BTreeSet<_> =
            self.all.iter().filter(is_failing).map(|removal| &removal.case.progress.group).collect();
        for removal @ Removal { case, stage } in &self.all {
            let Progress { group, machine, phase, cause, started_at, .. } = &case.progress;
            underway.machines.insert(machine.clone());
            // A wait that the cloud intends is never called stuck, and may have no end either.
            let called_at = case.progress.call.map_or(*started_at, |call| call.at.max(*started_at));
            let waiting_since = case.inherited_at.map_or(called_at, |at| at.max(called_at));
            let is_slow = matches!(stage, Stage::Watching(_)) && now.since(waiting_since) > vigil::TERMINATION_PATIENCE;
            let lingers = case.stuck.is_some() || is_slow;
            underway.reaps.extend(removal.reaping(lingers));
            // One with no Node could not pass the note on if it were undone, so the note must stay where it is.
            let spare =
                case.raised_spare().filter(|it| it.is_left_over && *phase != Phase::Restoring && case.node.is_some());
            let is_recorded = case.shut_since.is_some();
            let taken =
                |size| TakenSpare { group: group.clone(), size, noted_on: case.spare_noted_on.clone(), is_recorded };
            underway.spares.extend(spare.map(|spare| taken(spare.size)));
            if case.owes_refill() {
                *underway.dips.entry(group.clone()).or_default() += 1;
            }
            if case.owes_refill() && *phase >= Phase::Terminating && *phase != Phase::Restoring {
                *underway.refills.entry(group.clone()).or_default() += 1;
            }
            if matches!(stage, Stage::Calling(_) | Stage::Watching(_)) {
                underway.called.insert(machine.clone());
            }
            if *phase != Phase::Cleaning {
                underway.disruptions.push(Disruption { group: group.clone(), cause: *cause, lingers });
            }
            match phase {
                Phase::Restoring => {
                    let node = case.node.clone().filter(|_| case.stuck.is_none());
                    underway.returning.extend(node.map(|node| (node, case.progress.cordoned)));
                    continue;
                }
                Phase::Terminating | Phase::Cleaning => drop(underway.doomed.insert(machine.clone())),
                Phase::Preparing | Phase::Draining | Phase::Sending if !case.has_yet_to_cut() => {}
                Phase::Preparing | Phase::Draining | Phase::Sending => {
                    *underway.uncut.entry(group.clone()).or_default() += 1;
                    let has_spare = case.progress.spare.is_some_and(|spare| spare.granted_at().is_some());
                    if has_spare && case.stuck.is_none() {
                        *underway.renewing.entry(group.clone()).or_default() += 1;
                    }
                }
            }
            let cut_seen = case.progress.call.is_some_and(|call| call.cut_seen);
            if *phase == Phase::Terminating && !cut_seen && matches!(stage, Stage::Watching(vigil) if vigil.has_read())
            {
                underway.unheeded.insert(machine.clone());
            }
            // Marks alone are no reason to buy room for a node's pods.
            underway.nodes.extend(case.node.clone().filter(|_| (case.vouched || cut_seen) && case.displaces_pods()));
            // A removal that only waits for the cloud takes no slot, so a stuck one starves no other.
            match stage {
                Stage::Watching(_) | Stage::Cleaning(_) => {}
                // Reaps have a limit of their own.
                _ if cause.class().is_some() => {}
                Stage::Queued(_) | Stage::Entering(_) | Stage::Calling(_) if failing.contains(group) => {
                    *underway.held_up.entry(group.clone()).or_default() += 1;
                }
                _ => underway.active += 1,
            }
            if case.storage.had_copies && !matches!(stage, Stage::Watching(_) | Stage::Cleaning(_)) {
                underway.storage_turn = case.node.as_ref().map(|node| node.name.clone());
            }
            underway.draining += u32::from(matches!(stage, Stage::Draining(_)) && cause.takes_a_drain_slot());
            let is_moving = case.is_for_a_move() && matches!(stage, Stage::Preparing(_) | Stage::Draining(_));
            underway.moving.extend(case.node.clone().filter(|_| is_moving));
            let is_in_doubt = match stage {
                Stage::Queued(queue) => queue.obstacle().is_some(),
                Stage::Entering(entering) => entering.is_a_retry(),
                Stage::Calling(calling) => calling.is_a_retry(),
                Stage::Watching(vigil) => case.vouched && *phase == Phase::Sending && vigil.holds_group(case),
                _ => false,
            };
            if is_in_doubt {
                underway.deletes_in_doubt.insert(group.clone());
            }
            if matches!(stage, Stage::Watching(vigil) if vigil.size_is_unknowable(case)) {
                underway.unsettled.insert(group.clone());
            }
        }
        underway
    }
}
