//! How far each group's size is filled with nodes that serve, and whether it holds a spare that no reap has used.

use super::Exam;
use crate::model::{Class, Cluster, Fill, Fleet, Group, GroupId, MachineId, MachineState, Node, NodeUid, marks};
use crate::plan::census::{Census, GroupCensus, NodeState};
use crate::plan::{Headroom, Situation, Underway};

/// Each group's fill, unless it cannot be read.
pub(crate) fn fills(
    cluster: &Cluster,
    census: &Census,
    exam: Exam,
    situation: Situation,
) -> Vec<(GroupId, Option<Fill>)> {
    let headroom = Headroom::new(cluster, exam.fleet, census, situation);
    let measure = |(id, entry): (&GroupId, &GroupCensus)| {
        let group = exam.fleet.groups.get(id)?;
        let is_whole = group.options(&situation.settings.group_defaults).all_or_nothing;
        // Below its minimum, a group could not give the extra machine back.
        let has_room = group.size() >= group.spec.min && !is_whole && headroom.has_room_in(id);
        Some(Fill { has_room, ..fill(group, entry, cluster, exam, situation.underway)? })
    };
    census.groups.iter().map(|group| (group.0.clone(), measure(group))).collect()
}

fn fill(group: &Group, entry: &GroupCensus, cluster: &Cluster, exam: Exam, underway: &Underway) -> Option<Fill> {
    let reading = group.current()?;
    let patience = group.options(&exam.settings.group_defaults).max_provision_time;
    let is_lost = |machine: &MachineId, state: &MachineState| {
        matches!(state, MachineState::Failed(_))
            || group.memory.absentees.get(machine).is_some_and(|absentee| absentee.given_up)
            || reading.hindsight.launched.get(machine).is_some_and(|at| exam.now.since(*at) > patience)
    };
    // Machines that die while they are listed as running do not fill a place that was asked for since.
    let gap =
        reading.gap(|machine| underway.is_cut(machine)).max(0) + i64::from(group.size()) - i64::from(reading.target);
    let gap = u32::try_from(gap).unwrap_or(0);
    let lost =
        group.memory.unfilled.iter().filter(|batch| batch.given_up).map(|batch| batch.count).sum::<u32>().min(gap);
    let mut fill = Fill { at: exam.now, size: group.size(), arriving: gap - lost, lost, ..Fill::default() };
    for (machine, state) in &reading.members {
        if state.fills_a_place() && !underway.doomed.contains(machine) && !cluster.has_node_of(machine) {
            *(if is_lost(machine, state) { &mut fill.lost } else { &mut fill.arriving }) += 1;
        }
    }
    let mut newest = None;
    for (node, state) in entry.nodes.iter().filter_map(|(slot, state)| Some((&cluster.host(*slot)?.node, state))) {
        fill.arriving += u32::from(exam.is_booting(node));
        fill.youngest = fill.youngest.max(node.created);
        fill.has_left_spare |= matches!(noted_spare(node, exam.fleet, underway), Some(NotedSpare::Free(_)));
        let is_sick = exam.is_unhealthy(node) || exam.fits(Class::Tainted, node);
        if *state != NodeState::Leaving && !node.has_taint(marks::LEAVING_TAINT) {
            newest = newest.max(Some((node.created, !is_sick)));
            fill.youngest_sick = fill.youngest_sick.max(is_sick.then_some(node.created));
        }
        if is_sick || node.cordoned || *state != NodeState::Ready {
            fill.youngest_unfit = fill.youngest_unfit.max(Some(node.created));
        }
    }
    Some(Fill { newest_is_sick: newest.is_some_and(|(_, is_well)| !is_well), ..fill })
}

/// The group's size once the cuts that are under way have been made.
pub(crate) fn lasting_size(group: &Group, underway: &Underway) -> u32 {
    group.settled_size().saturating_sub(underway.uncut.get(&group.spec.id).copied().unwrap_or(0))
}

impl Exam<'_> {
    /// Whether a reap needs its spare first, since the cut alone would take the group below its minimum.
    pub fn needs_room(self, group: &Group, underway: &Underway) -> bool {
        let size = lasting_size(group, underway);
        self.vitals.must_cut && size <= group.spec.min && size < group.spec.max
    }
}

/// What has become of the spare of an undone reap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NotedSpare {
    /// The group still has this size with it.
    Free(u32),
    /// A removal under way will take it unless that is undone, or has yet to restore the size.
    Doubtful,
    Spent,
}

/// The spare of an undone reap, which another has taken for its own.
#[derive(Clone, Debug)]
pub(crate) struct TakenSpare {
    pub group: GroupId,
    /// The group's size with it.
    pub size: u32,
    /// The Nodes that told of it, if they are known. A later note of the same size tells of another spare.
    pub noted_on: Option<Vec<NodeUid>>,
    /// The taker's Node is fenced, so its record would tell a successor of the spare.
    pub is_recorded: bool,
}

pub(crate) fn noted_spare(node: &Node, fleet: &Fleet, underway: &Underway) -> Option<NotedSpare> {
    let size = node.annotations.get(marks::SPARE)?.parse().unwrap_or(u32::MAX);
    let group = fleet.groups.get(fleet.group_of(node)?).filter(|group| group.current().is_some())?;
    // Once the group has grown, its size no longer shows that a reap has used the spare.
    let taker = underway.spares.iter().find(|taken| {
        let is_this_note = taken.noted_on.as_ref().is_none_or(|nodes| nodes.contains(&node.uid));
        taken.group == group.spec.id && taken.size == size && is_this_note
    });
    let owed = underway.dips.get(&group.spec.id).copied().unwrap_or(0);
    Some(if taker.is_some_and(|it| it.is_recorded) || group.settled_size() + owed < size || size <= group.spec.min {
        NotedSpare::Spent
    } else if taker.is_some() || lasting_size(group, underway) < size {
        NotedSpare::Doubtful
    } else {
        NotedSpare::Free(size)
    })
}
