//! The order of a move's evictions: one wave at a time, each from one node, and the largest pods first.

use std::sync::Arc;
use std::time::Duration;

use super::Context;
use super::case::Case;
use super::evictions::grace;
use crate::model::{Host, Move, Pod, Timestamp, marks};
use crate::plan::moves::next_wave;
use crate::plan::{is_movable, returns};
use crate::reason::{Cause, Phase, Undone};

/// The time for a wave's successors to be made and seen, before the next wave counts on the room that they take.
const WAVE_PAUSE: Duration = Duration::from_secs(3);

impl Case {
    pub fn is_for_a_move(&self) -> bool {
        self.progress.cause == Cause::Consolidated
    }

    /// Its move, unless that is called off.
    fn own_move<'c>(&self, cx: &'c Context) -> Option<&'c Move> {
        cx.fleet.replacements.move_of(&self.node.as_ref().filter(|_| self.is_for_a_move())?.uid)
    }

    /// The nodes of its move that have yet to be drained, its own among them.
    fn fellows<'c>(&self, cx: &'c Context) -> impl Iterator<Item = &'c Host> + use<'c> {
        let nodes = self.own_move(cx).into_iter().flat_map(|it| &it.swap.leavers).map(|leaver| &leaver.node);
        nodes.filter(|node| cx.underway.is_moving(node)).filter_map(|node| Some(cx.cluster.find(node)?.1))
    }

    /// A node that has lost pods already is emptied all the same, for as long as there is room for the rest.
    pub fn move_objection(&self, cx: &Context) -> Option<Undone> {
        let is_unharmed = !self.has_evicted && self.progress.phase() <= Phase::Draining;
        (self.is_for_a_move() && is_unharmed && self.own_move(cx).is_none()).then_some(Undone::MoveCalledOff)
    }

    /// Whether its pods could land on none of the other nodes that its move removes.
    pub fn fellows_are_fenced(&self, cx: &Context) -> bool {
        self.fellows(cx).all(|host| host.node.has_taint(marks::LEAVING_TAINT))
    }

    /// Until when the move as a whole is known to be getting on: its last wave, and the stop of that wave's pods.
    pub fn move_is_busy_until(&self, cx: &Context) -> Option<Timestamp> {
        let stopping = self.fellows(cx).flat_map(|host| &host.pods).filter(|pod| pod.is_terminating());
        Some(
            self.own_move(cx)?.last_wave?
                + stopping.map(|pod| grace(pod, &cx.settings.drain)).max().unwrap_or_default(),
        )
    }

    pub fn note_wave(&self, cx: &mut Context) {
        self.node
            .iter()
            .filter(|_| self.is_for_a_move())
            .for_each(|it| cx.fleet.replacements.note_wave(&it.uid, cx.now));
    }

    /// Which of its pods to evict now. It fails rather than evict one that would find no place.
    pub fn wave(&self, own: &[Arc<Pod>], cx: &mut Context) -> Result<Vec<Arc<Pod>>, Undone> {
        let Some(node) = self.node.as_ref().filter(|_| self.is_for_a_move()) else { return Ok(own.to_vec()) };
        let last_wave = self.own_move(cx).and_then(|it| it.last_wave);
        // Such a pod's successor comes only once it has gone, and must come before smaller ones do.
        let is_awaited = |pod: &Arc<Pod>| pod.is_terminating() && returns(pod);
        if last_wave
            .is_some_and(|at| cx.now < at + WAVE_PAUSE || self.fellows(cx).any(|it| it.pods.iter().any(is_awaited)))
        {
            return Ok(Vec::new());
        }
        let tenants = |host: &Host| match host.node.uid == node.uid {
            true => own.to_vec(),
            false => host.pods.iter().filter(|pod| is_movable(pod)).cloned().collect(),
        };
        let mut nodes = Vec::from_iter(self.fellows(cx).map(tenants).filter(|pods| !pods.is_empty()));
        if nodes.is_empty() {
            nodes.push(own.to_vec());
        }
        let is_own = |pod: &Arc<Pod>| pod.node() == Some(&node.name);
        let is_first = nodes.iter().flatten().next().is_some_and(is_own);
        match next_wave(cx.cluster, &nodes, cx.underway) {
            Ok(wave) => Ok(wave.into_iter().filter(is_own).collect()),
            Err(keep) if is_first => Err(Undone::Needed(keep)),
            Err(_) => Ok(Vec::new()),
        }
    }
}
