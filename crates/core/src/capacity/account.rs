//! Holds a group's launches against its size and its members.
//!
//! A group does not say which machine answers which request. So each place in its size that no Node fills has one
//! launch, and each new member is bound once, to the oldest launch that is open.

use std::cmp::Reverse;
use std::time::Duration;

use hashbrown::{HashMap, HashSet};

use super::backoff::{provider_error, timeout};
use super::{LaunchFailure, LaunchIds, newest_node};
use crate::model::{
    Cluster, Fleet, Group, GroupId, Launch, LaunchError, LaunchState, Launches, MAX_LAUNCHES, MachineId, MachineState,
    Purpose, Reading, Registration, Span, Timestamp, Watched,
};
use crate::plan::{GroupCensus, Situation, Underway};

#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub cluster: &'a Cluster,
    pub entry: &'a GroupCensus,
    /// The machines with a Ready Node that the listing has left out. `None` where no listing is ever short.
    pub omitted: Option<&'a HashSet<MachineId>>,
    /// The members that have had a Node, and so are not new.
    pub deregistered: &'a HashMap<MachineId, Registration>,
    pub situation: Situation<'a>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Account {
    /// The members at the last review, kept only while it matters which one is new.
    known: Option<HashSet<MachineId>>,
}

/// One review of one group.
struct Review<'a> {
    facts: Facts<'a>,
    reading: &'a Reading,
    now: Watched,
    patience: Duration,
    /// What has just been given up, each with how many machines.
    failures: Vec<(LaunchError, u32)>,
}

impl Account {
    pub fn review(&mut self, group: &mut Group, ids: &mut LaunchIds, facts: Facts, failures: &mut Vec<LaunchFailure>) {
        let Situation { settings, underway, .. } = facts.situation;
        let mut launches = std::mem::take(&mut group.launches);
        // A delete of ours that may have landed explains a smaller size as well as anyone's doing would.
        let is_still = group.resize.is_none() && !underway.has_unsettled_delete(&group.spec.id);
        let size = group.settled_size();
        let has_shrunk = is_still && group.last_size.replace(size) > Some(size);
        let Some(reading) = group.current() else { return group.launches = launches };
        let patience = group.options(&settings.group_defaults).max_provision_time;
        let mut review = Review { facts, reading, now: group.memory.watched, patience, failures: Vec::new() };

        if let Some(node) = facts.entry.failed_start.as_ref().filter(|_| group.increased_at().is_some()) {
            review.failures.push((timeout(format!("node {node} joined and did not become usable")), 1));
        }
        let places = review.empty_places(group);
        if group.pool.is_some() {
            review.note_early_deaths(&launches);
        }
        review.follow_departures(&mut launches, places);
        // Until a resize is settled, nothing tells whether a new place is that of a launch which was sent.
        if group.resize.is_none() {
            self.bind(&mut launches, places, &review);
            let cancelled = cancel_excess(&mut launches, places, has_shrunk);
            if has_shrunk && cancelled > 0 {
                let message = format!("the size went back to {size} before the machines asked for had appeared");
                review.failures.push((provider_error(message), cancelled));
            }
            review.add_unknown(&mut launches, places, ids);
        }
        review.follow_machines(&mut launches);
        let launch_error = reading.launch_error.clone().filter(|_| Some(reading.as_of) >= group.increased_at());
        review.give_up_overdue(&mut launches, launch_error);

        let id = &group.spec.id;
        let name = |(error, machines)| LaunchFailure { group: id.clone(), error, machines };
        failures.extend(review.failures.into_iter().map(name));
        group.launches = launches;
        group.reading.iter_mut().for_each(|reading| reading.is_reviewed = true);
    }

    /// Binds new members to open launches. With no memory of the members, the size must show that a place was filled.
    fn bind(&mut self, launches: &mut Launches, places: u32, review: &Review) {
        let still_empty = if self.known.is_some() { 0 } else { places };
        let filled = launches.count(LaunchState::is_unfilled).saturating_sub(still_empty);
        let mut newcomers = if filled > 0 { review.newcomers(launches, self.known.as_ref()) } else { Vec::new() };
        let mut unfilled = Vec::from_iter(launches.0.iter_mut().filter(|launch| launch.state.is_unfilled()));
        unfilled.sort_by_key(|launch| launch.state == LaunchState::Overdue);
        let mut left = filled;
        for launch in unfilled {
            let fits = |(_, registered): &(_, Option<Timestamp>)| registered.is_none_or(|at| at > launch.after);
            if let Some(at) = newcomers.iter().rposition(fits).filter(|_| left > 0) {
                launch.state = LaunchState::Bound { machine: newcomers.remove(at).0.clone(), since: review.now };
                left -= 1;
            }
        }
        let matters =
            launches.iter().any(|launch| launch.purpose.outlasts_joining() && launch.state.machine().is_none());
        self.known = matters.then(|| review.members().cloned().collect());
    }
}

impl<'a> Review<'a> {
    /// The members that take up a place, and will go on doing so.
    fn members(&self) -> impl Iterator<Item = &'a MachineId> {
        let underway = self.facts.situation.underway;
        let staying =
            self.reading.members.iter().filter(|(id, state)| state.fills_a_place() && !underway.is_doomed(id));
        staying.map(|(id, _)| id)
    }

    fn is_unlisted(&self, machine: &MachineId) -> bool {
        let Facts { omitted, situation, .. } = self.facts;
        omitted.is_some() && !self.reading.members.contains_key(machine) && !situation.underway.is_doomed(machine)
    }

    /// A listing that may be short does not outweigh a Ready Node.
    fn is_omitted(&self, machine: &MachineId) -> bool {
        self.is_unlisted(machine) && self.facts.cluster.nodes_of(machine).any(|node| node.conditions.ready)
    }

    /// A listing that is short of the size may only have left the machine out, whatever its Node reports.
    fn may_be_omitted(&self, machine: &MachineId) -> bool {
        self.is_unlisted(machine)
            && self.facts.cluster.has_node_of(machine)
            && self.reading.gap(|other| self.facts.situation.underway.is_decremented(other)) > 0
    }

    fn empty_places(&self, group: &Group) -> u32 {
        let omitted =
            self.facts.omitted.into_iter().flatten().filter(|machine| self.is_omitted(machine)).count() as i64;
        let unseen_change = i64::from(group.settled_size()) - i64::from(self.reading.target);
        let gap = self.reading.gap(|machine| self.facts.situation.underway.is_decremented(machine));
        (gap + unseen_change - omitted).clamp(0, MAX_LAUNCHES.into()) as u32
    }

    /// The members that no launch has had, each with when its Node registered. The likeliest to be new come last.
    fn newcomers(
        &self,
        launches: &Launches,
        known: Option<&HashSet<MachineId>>,
    ) -> Vec<(&'a MachineId, Option<Timestamp>)> {
        let bound = HashSet::<_>::from_iter(launches.iter().filter_map(|launch| launch.state.machine()));
        let new = self.members().filter(|id| !bound.contains(*id) && known.is_none_or(|known| !known.contains(*id)));
        let mut new = Vec::from_iter(new.map(|id| (id, self.facts.cluster.nodes_of(id).map(|it| it.created).min())));
        new.sort_by_key(|(id, registered)| {
            (
                registered.is_some() || self.fault(id, self.now).is_none(),
                registered.is_none() && !self.facts.deregistered.contains_key(*id),
                *registered,
                self.reading.hindsight.launched.get(*id).copied(),
                Reverse(*id),
            )
        });
        new
    }

    /// Nothing launches another machine for a pool, and nothing else would tell that its machines die as they start.
    fn note_early_deaths(&mut self, launches: &Launches) {
        let bound = launches.iter().filter(|launch| matches!(launch.state, LaunchState::Bound { .. }));
        let has_died = |machine: &&MachineId| {
            !self.reading.members.get(*machine).is_some_and(MachineState::fills_a_place)
                && !self.facts.situation.underway.has(machine)
        };
        let dead = Vec::from_iter(bound.filter_map(|launch| launch.state.machine()).filter(has_died));
        let error = dead.first().map(|machine| provider_error(format!("machine {machine} ended before it joined")));
        self.failures.extend(error.map(|error| (error, dead.len() as u32)));
    }

    /// A cloud may start a successor while it still lists the machine that it replaces, and then leaves no place empty.
    fn follow_departures(&self, launches: &mut Launches, places: u32) {
        let unfilled = |launches: &Launches| launches.count(LaunchState::is_unfilled);
        let mut reopened = Vec::new();
        launches.0.retain_mut(|launch| {
            let (had_machine, stays) = (launch.state.machine().is_some(), self.keeps_its_machine(launch));
            reopened.extend((stays && had_machine && launch.state.is_unfilled()).then(|| launch.id.clone()));
            stays
        });
        let is_unclaimed =
            |it: &Launch| it.purpose == Purpose::Unknown && matches!(it.state, LaunchState::Bound { .. });
        for id in reopened {
            let Some(at) = launches.0.iter().rposition(is_unclaimed).filter(|_| unfilled(launches) > places) else {
                break;
            };
            let successor = launches.0.remove(at).state;
            launches.0.iter_mut().filter(|it| it.id == id).for_each(|it| it.state = successor.clone());
        }
    }

    /// Whether the launch goes on. One that is held waits for another machine, unless we have deleted its own.
    fn keeps_its_machine(&self, launch: &mut Launch) -> bool {
        let Some(machine) = launch.state.machine() else { return true };
        let is_doomed = self.facts.situation.underway.is_doomed(machine);
        let is_listed = self.reading.members.get(machine).is_some_and(MachineState::fills_a_place);
        let is_left_out = self.is_omitted(machine) || (launch.purpose.is_held() && self.may_be_omitted(machine));
        if (is_listed && !is_doomed) || is_left_out {
            // A standby may wait for long. No Node that registers while its machine is listed can be a successor.
            if is_listed && matches!(launch.purpose, Purpose::Standby(_)) {
                launch.after = newest_node(self.facts.cluster);
            }
            return true;
        }
        launch.state = LaunchState::Open { since: self.now };
        match launch.purpose {
            Purpose::Replacing(_) => !is_doomed,
            ref purpose => purpose.is_held(),
        }
    }

    /// Gives a launch to each empty place, and each member with no Node, that has none.
    fn add_unknown(&self, launches: &mut Launches, places: u32, ids: &mut LaunchIds) {
        let cluster = self.facts.cluster;
        let bound = HashSet::<_>::from_iter(launches.iter().filter_map(|launch| launch.state.machine()));
        let unregistered = self.members().filter(|id| !cluster.has_node_of(id) && !bound.contains(*id));
        let members = unregistered.map(|id| LaunchState::Bound { machine: id.clone(), since: self.now });
        let places = (launches.count(LaunchState::is_unfilled)..places).map(|_| LaunchState::Open { since: self.now });
        let after = std::cell::LazyCell::new(|| newest_node(cluster));
        let found = Vec::from_iter(members.chain(places).map(|state| ids.launch(Purpose::Unknown, state, *after)));
        drop(bound);
        launches.0.extend(found);
    }

    /// Why a member with no Node is no longer waited for.
    fn fault(&self, machine: &MachineId, since: Watched) -> Option<LaunchError> {
        let waited = self.reading.hindsight.age(machine, self.facts.situation.now).unwrap_or(self.now.since(since));
        match self.reading.members.get(machine) {
            Some(MachineState::Failed(error)) => Some(error.clone()),
            _ => (waited > self.patience)
                .then(|| timeout(format!("machine {machine} did not join within {}", Span(self.patience)))),
        }
    }

    /// Follows each bound machine to its Node, or gives up on it.
    fn follow_machines(&mut self, launches: &mut Launches) {
        let mut faults = Vec::new();
        launches.0.retain_mut(|launch| {
            let (machine, since) = match &launch.state {
                LaunchState::Bound { machine, since } | LaunchState::Failed { machine, since } => (machine, *since),
                LaunchState::Joined { machine } => (machine, self.now),
                _ => return true,
            };
            let machine = machine.clone();
            if self.facts.cluster.has_node_of(&machine) {
                launch.state = LaunchState::Joined { machine };
                return launch.purpose.outlasts_joining();
            }
            let (was_given_up, fault) = (launch.state.is_given_up(), self.fault(&machine, since));
            launch.state = match fault {
                Some(_) => LaunchState::Failed { machine, since },
                None => LaunchState::Bound { machine, since },
            };
            faults.extend(fault.filter(|_| !was_given_up));
            true
        });
        self.failures.extend(faults.first().map(|first| (first.clone(), faults.len() as u32)));
    }

    fn give_up_overdue(&mut self, launches: &mut Launches, error: Option<LaunchError>) {
        let mut count = 0;
        for launch in &mut launches.0 {
            if let LaunchState::Open { since } = launch.state
                && (error.is_some() || self.now.since(since) > self.patience)
            {
                (launch.state, count) = (LaunchState::Overdue, count + 1);
            }
        }
        let late =
            || timeout(format!("{count} of the machines asked for did not appear within {}", Span(self.patience)));
        self.failures.extend((count > 0).then(|| (error.unwrap_or_else(late), count)));
    }
}

/// Ends the launches for which the size has no place. Returns how many of those were still awaited.
///
/// A dying machine that is listed as running hides a place, so a launch that is held stays unless the size fell.
fn cancel_excess(launches: &mut Launches, places: u32, has_shrunk: bool) -> u32 {
    let excess = launches.count(LaunchState::is_unfilled).saturating_sub(places) as usize;
    let rank = |launch: &Launch| match (&launch.state, &launch.purpose) {
        // A short listing makes places look empty for a while.
        (LaunchState::Open { .. }, Purpose::Unknown) if !has_shrunk => Some(0),
        (LaunchState::Overdue, _) => Some(1),
        (LaunchState::Open { .. }, purpose) if purpose.is_held() => has_shrunk.then_some(3),
        (LaunchState::Open { .. }, _) => Some(2),
        _ => None,
    };
    let ranked = launches.iter().enumerate().filter_map(|(at, launch)| Some((rank(launch)?, Reverse(at))));
    let mut ranked = Vec::from_iter(ranked.filter(|_| excess > 0));
    ranked.sort();
    let cancelled = HashSet::<_>::from_iter(ranked.into_iter().take(excess).map(|(_, Reverse(at))| at));
    let awaited = cancelled.iter().filter(|at| launches.0[**at].state.is_awaited()).count() as u32;
    let mut places = 0..;
    launches.0.retain(|_| places.next().is_some_and(|at| !cancelled.contains(&at)));
    awaited
}

/// A standby is one machine more than the group needs. Once something else has made the group smaller, it is needed.
pub(super) fn drop_spent_standbys(fleet: &mut Fleet, id: &GroupId, underway: &Underway) {
    while let Some(group) = fleet.groups.get(id).filter(|group| group.launches.standbys().next().is_some()) {
        let base_size = fleet.base_size(group);
        let is_spent = |launch: &Launch| matches!(launch.purpose, Purpose::Standby(least) if base_size < least.max(group.spec.min));
        let spent = group.launches.iter().enumerate().filter(|(_, launch)| is_spent(launch));
        let first = spent.min_by_key(|(_, launch)| matches!(launch.state, LaunchState::Joined { .. }));
        let Some((at, _)) = first.filter(|_| !underway.has_unsettled_delete(id)) else { return };
        fleet.groups.entry(id.clone()).and_modify(|group| group.launches.0[at].purpose = Purpose::Unknown);
    }
}

/// The machines with a Ready Node that the group's reading leaves out.
pub(super) fn omitted(group: &Group, entry: &GroupCensus, cluster: &Cluster) -> HashSet<MachineId> {
    let Some(reading) = group.current().filter(|_| !group.memory.departed.is_empty()) else { return HashSet::new() };
    let nodes = entry.nodes.iter().filter_map(|(slot, _)| Some(&cluster.host(*slot)?.node));
    let machines = nodes.filter(|node| node.conditions.ready).filter_map(|node| node.machine.as_ref());
    machines.filter(|machine| !reading.members.contains_key(*machine)).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_launches_that_matter_least_give_up_their_places_first() {
        let open = LaunchState::Open { since: Watched::default() };
        let all = [
            (Purpose::Unknown, open.clone()),
            (Purpose::Pods, LaunchState::Overdue),
            (Purpose::Pods, open.clone()),
            (Purpose::Standby(1), open),
        ];
        let mut ids = LaunchIds { by: "us".into(), issued: 0 };
        let all = Launches(all.map(|(purpose, state)| ids.launch(purpose, state, Timestamp::default())).into());
        let cases: [(u32, bool, &[u64], u32); 7] = [
            (3, false, &[2, 3, 4], 1),
            (2, false, &[3, 4], 1),
            (0, false, &[4], 2),
            (3, true, &[1, 3, 4], 0),
            (2, true, &[1, 4], 1),
            (1, true, &[4], 2),
            (0, true, &[], 3),
        ];
        for (places, has_shrunk, serials, awaited) in cases {
            let mut launches = all.clone();
            assert_eq!(cancel_excess(&mut launches, places, has_shrunk), awaited);
            assert_eq!(Vec::from_iter(launches.iter().map(|launch| launch.id.serial)), serials);
        }
    }
}
