//! Judges purchases against CapacityQuotas.

use super::Checker;
use super::Guarantee::Reservations;
use super::demand::{Limit, nodes_in};
use super::reaping::blind_spot;
use crate::scenario::Action;
use crate::world::{MachineKey, Origin, World};

impl Checker {
    /// A call has found the group at the size `found`.
    pub(super) fn judge_quotas(&mut self, world: &World, group: usize, found: u32, origin: Origin) {
        let (spec, added) = (&world.scenario.groups[group], world.groups[group].target.saturating_sub(found));
        // A place that the cloud has not filled in time is given up, and its machine may come all the same.
        let was_held_up =
            [Action::StockOut, Action::PauseController].iter().any(|it| world.troubles.struck.contains_key(it));
        let is_known = |key: &MachineKey| {
            let age = world.node_of(*key).map(|entry| world.now.since(entry.node.created));
            age > Some(blind_spot(world) + world.scenario.settings.settling_window)
                && !world.machines[*key].life.is_doomed()
        };
        let counted = |at: usize| match was_held_up {
            true => nodes_in(world, at).filter(is_known).count() as u32 + if at == group { added } else { 0 },
            false => world.groups[at].target.saturating_sub(
                world.living(at).filter(|key| world.has_fallen_short(*key) && world.node_of(*key).is_none()).count()
                    as u32,
            ),
        };
        for limit in Limit::all(world).filter(|limit| added > 0 && limit.share(spec) > 0) {
            let is_news = |at: usize| limit.share(&world.scenario.groups[at]) > 0 && world.was_meddled_with_lately(at);
            let holds = limit.left(world, counted) >= 0
                || self.waive(origin.echo, "the network delivered a call twice")
                || self.waive(origin.past_window, "a call landed past the settling window")
                || self.waive((0..world.groups.len()).any(is_news), "someone else had just changed the group");
            self.require(world, Reservations, holds, || {
                format!("{} grew beyond quota {}", spec.name, limit.quota.name)
            });
        }
    }
}
