//! Judges what the engine's calls turn out to do.

use ebbtide_core::model::{Node, RemovalId, Text, marks};

use super::Guarantee::{G2, G3, G5};
use super::requests::WATCH_LAG;
use super::{Checker, Halt, NodeStory, has_record, is_fenced};
use crate::scenario::{Action, States};
use crate::world::{FAULTY_TAINT, FOREIGN_TAINT, Fact, Life, MachineKey, Origin, World, record_field};

impl Checker {
    pub fn observe(&mut self, world: &World, fact: &Fact) {
        self.evictions.observe(world, fact);
        match fact {
            Fact::Edited { before, after, machine } => {
                self.judge_ownership(world, *machine, before, after);
                self.judge_reopening(world, *machine, before, after);
                self.story(*machine).node.note_edit(world, before, after);
            }
            Fact::Meddled { machine, action } => {
                let story = self.story(*machine);
                story.was_meddled_with |= matches!(action, Action::StripMarks | Action::EraseRecord);
                story.node.our_taint &= *action != Action::StripMarks;
                story.node.fell_silent |= matches!(action, Action::NotReady | Action::Silence | Action::Degrade);
                story.node.stripped |= *action == Action::StripMarks;
                story.node.declared_faulty |= *action == Action::DeclareFaulty && story.node.is_fenced();
                story.node.erased |= *action == Action::EraseRecord;
                story.node.forged |= *action == Action::ForgeRecord && !story.node.is_fenced();
            }
            Fact::Vanished(machine) => {
                let lagged = [Action::LagWatch, Action::BreakWatch, Action::SilenceWatch]
                    .iter()
                    .any(|it| world.troubles.struck.contains_key(it));
                let is_visible =
                    |node: &Node| node.machine.is_some() && (!lagged || world.now.since(node.created) > WATCH_LAG);
                self.story(*machine).had_visible_node =
                    world.node_of(*machine).is_some_and(|entry| is_visible(&entry.node));
                let is_settled = |node: &Node| node.created < world.scenario.start && node.machine.is_some();
                let is_watched = world.elapsed() > WATCH_LAG && world.machines[*machine].omissions == 0;
                let story = self.story(*machine);
                story.was_tied = is_watched && world.node_of(*machine).is_some_and(|entry| is_settled(&entry.node));
                story.last_seen = world.now;
            }
            Fact::NodeDeleted(machine) => self.story(*machine).last_seen = world.now,
            Fact::Joined(machine) => {
                let story = self.story(*machine);
                (story.node, story.joined_at) = (NodeStory::default(), world.now);
            }
            Fact::PodsListed { node, origin } => {
                if let Some(entry) = world.store.nodes.get(node) {
                    let story = self.story(entry.machine);
                    story.node.listed.insert(origin.process, world.store.revision);
                    story.pods_listed.insert(origin.process, world.store.revision);
                }
            }
            Fact::NodesListed(origin) => drop(self.nodes_listed.insert(origin.process, world.store.revision)),
            Fact::LedgerWritten { before, after, origin } => {
                self.note_stored_tokens(world, after);
                before.iter().for_each(|before| self.judge_ledger_write(world, before, after, origin.process));
            }
            Fact::Surveyed(origin) => self.note_survey(world, origin.process),
            Fact::Decremented { machine, removal, was, origin, lowers } => {
                self.judge_decrement(world, *machine, removal, *was, *origin);
                let size_before = lowers.then(|| world.groups[world.machines[*machine].group].target + 1);
                self.note_decrement(world, *machine, size_before, *origin);
            }
            Fact::Misdirected(group) => {
                self.waive(true, "a mark that came after the decrement drew it to another machine");
                self.halts.entry(*group).or_insert(Halt::Owed);
            }
            Fact::Resized { group, read, found, origin } => {
                let fresh = read == found
                    || self.waive(origin.echo, "the network delivered a call twice")
                    || self.waive(origin.past_window, "a call landed past the settling window")
                    || self.waive(world.was_meddled_with_lately(*group), "someone else had just changed the group");
                let name = &world.scenario.groups[*group].name;
                self.require(world, G3, fresh, || {
                    format!("{name} was resized as if its size were {read}, not {found}")
                });
                self.judge_quotas(world, *group, *found, *origin);
                self.note_resize(world, *group, *read, *found, *origin);
            }
            Fact::Ordered { group, token, found, origin } => {
                self.judge_order(world, *group, token, *found, *origin);
                self.judge_quotas(world, *group, *found, *origin);
            }
            Fact::Launched(machine) => self.note_purchase(world, *machine),
            Fact::Picked { machine, excused } => {
                let (chosen, name) = (world.is_committed(*machine), &world.machines[*machine].name);
                let fair = chosen || self.waive(*excused, "someone else lowered the size that cost a machine");
                self.require(world, G3, fair, || format!("the cloud was left to pick a victim, and took {name}"));
                if chosen && !self.story(*machine).landed_late {
                    self.judge_doom(world, *machine);
                }
            }
            _ => {}
        }
    }

    fn judge_ownership(&mut self, world: &World, machine: MachineKey, before: &Node, after: &Node) {
        let (story, name) = (self.story(machine).node.clone(), &before.name);
        let ours = world.scenario.groups[world.machines[machine].group].managed || has_record(before);
        self.require(world, G2, ours, || format!("{name} is not ours, but was written to"));

        let foreign = |key: &str| !marks::is_our_taint(key) && key != marks::UNSCHEDULABLE_TAINT;
        let kept = before.taints.iter().all(|taint| !foreign(&taint.key) || after.has_taint(&taint.key));
        self.require(world, G2, kept, || format!("someone else's taint was taken off {name}"));
        if before.cordoned && !after.cordoned {
            let own = story.our_cordon || self.waive(story.forged, "a forged record claimed the cordon");
            self.require(world, G2, own, || format!("someone else's cordon was lifted from {name}"));
            let is_tainted = after.has_taint(FOREIGN_TAINT) && !story.claimed_before;
            let claimed = (is_tainted || story.is_newly_warned(after)) && !story.forged;
            self.require(world, G2, !claimed, || format!("{name} was uncordoned under another drainer"));
        }
    }

    fn judge_reopening(&mut self, world: &World, machine: MachineKey, before: &Node, after: &Node) {
        if is_fenced(before) && !is_fenced(after) {
            let story = self.story(machine);
            let doomed = story.doomed_by_us || (world.awaits_pick(machine) && !story.landed_late);
            // The call landed between the verdict and this write, so the fence and the report are owed from now.
            if story.landed_late {
                story.overrun_at.get_or_insert(world.now);
            }
            self.require(world, G5, !doomed, || format!("{} was reopened after its delete was accepted", after.name));
        }
    }

    fn judge_decrement(&mut self, world: &World, key: MachineKey, removal: &RemovalId, was: Life, origin: Origin) {
        let name = &world.machines[key].name;
        if self.waive(origin.past_window, "a call landed past the settling window") {
            let open = world.node_of(key).is_some_and(|entry| !is_fenced(&entry.node));
            self.story(key).landed_late |= !was.is_doomed();
            if open && !was.is_doomed() {
                self.story(key).overrun_at = Some(world.now);
            }
            return;
        }
        let first = self.cuts.insert(removal.clone());
        self.require(world, G3, first, || format!("the removal of {name} lowered its group's size twice"));
        if let Life::Dying(since) = was {
            let hidden = world.scenario.cloud.states == States::Hidden;
            let unknowable = hidden || world.now.since(since) <= world.scenario.settings.settling_window;
            let raced = unknowable && !self.story(key).doomed_by_us;
            let raced = self.waive(raced, "someone else's delete of the same machine could not be seen");
            self.require(world, G3, raced, || {
                format!("{name} was already being deleted, but caused another decrement")
            });
        } else if world.machines[key].life.is_doomed() {
            self.judge_doom(world, key);
        }
    }

    fn judge_doom(&mut self, world: &World, machine: MachineKey) {
        let story = self.story(machine);
        story.doomed_by_us = true;
        // A Node that was never fenced is one that registered while the call was on its way.
        let was_fenced = story.node.fenced_at.is_some();
        let open = was_fenced && world.node_of(machine).is_some_and(|entry| !is_fenced(&entry.node));
        self.require(world, G5, !open, || {
            format!("the delete of {} landed on an open node", world.machines[machine].name)
        });
    }
}

impl NodeStory {
    pub(super) fn is_fenced(&self) -> bool {
        self.fenced_at.is_some() && self.reopened_at.is_none()
    }

    /// Whether another drainer has the node, and may rely on its cordon.
    pub(super) fn is_claimed(&self, node: &Node) -> bool {
        node.has_taint(FOREIGN_TAINT)
            || self.is_newly_warned(node)
            || (node.has_taint(marks::LEAVING_TAINT) && !self.our_taint)
    }

    fn is_newly_warned(&self, node: &Node) -> bool {
        warning_taints(node).any(|key| !self.warnings_before.contains(key))
    }

    fn note_edit(&mut self, world: &World, before: &Node, after: &Node) {
        let gained = |key| !before.has_taint(key) && after.has_taint(key);
        if has_record(after) && is_fenced(after) && !self.is_fenced() {
            (self.fenced_at, self.reopened_at) = (Some(world.now), None);
        }
        // A removal that was decided afresh writes its own record over the forgery.
        self.forged = self.forged && record_field(before, "id") == record_field(after, "id");
        if !before.cordoned && after.cordoned {
            (self.our_cordon, self.claimed_before) = (true, before.has_taint(FOREIGN_TAINT));
            self.warnings_before = warning_taints(before).cloned().collect();
        }
        self.our_cordon &= after.cordoned;
        self.our_taint = (self.our_taint || gained(marks::LEAVING_TAINT)) && after.has_taint(marks::LEAVING_TAINT);
        if gained(marks::TERMINATING_TAINT) {
            self.listed.clear();
        }
        self.known_protected = after.annotations.get(marks::SCALE_DOWN_DISABLED).is_some();
        if !has_record(after) && !self.our_taint && !after.has_taint(marks::TERMINATING_TAINT) {
            // A cordon that stays behind by right is no longer the autoscaler's to lift.
            self.our_cordon &= !self.is_claimed(after) && !self.erased && !self.stripped;
            self.our_cordon &= !std::mem::take(&mut self.declared_faulty);
            self.reopened_at = self.reopened_at.or(Some(world.now));
            (self.forged, self.erased, self.stripped) = (false, false, false);
        }
    }
}

fn warning_taints(node: &Node) -> impl Iterator<Item = &Text> {
    let is_warning = |key: &str| key.starts_with("aws-node-termination-handler/") || key == FAULTY_TAINT;
    node.taints.iter().map(|taint| &taint.key).filter(move |key| is_warning(key))
}
