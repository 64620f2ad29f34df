//! What the page and a plan's text both draw from an overview.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use ebbtide_core::model::{Moment, MovePhase, NodeName};
use ebbtide_core::view::{Departure, GroupView, MoveView, NodeView, Overview, Reason};

use crate::show::units;

/// The nodes that stay for one kind of reason, the emptiest first.
pub struct Staying<'a> {
    /// The first node's.
    pub reason: &'a Reason,
    pub nodes: Vec<&'a NodeView>,
}

/// Whether the reason is one that a person might wish away. The others say that the node is needed, or not ours.
pub fn is_a_blocker(reason: &Reason) -> bool {
    !matches!(
        reason.code.as_str(),
        "utilized" | "notOurs" | "groupMinimum" | "clusterMinimum" | "noRoom" | "promised" | "starting" | "newcomer"
    )
}

/// The moves whose nodes are still in service, and are to go.
fn coming_moves(overview: &Overview) -> impl Iterator<Item = &MoveView> {
    overview.moves.iter().filter(|it| matches!(it.phase, None | Some(MovePhase::Buying)))
}

pub fn departing(overview: &Overview) -> HashSet<&NodeName> {
    let moved = coming_moves(overview).flat_map(|it| &it.nodes);
    overview.departures.iter().filter_map(|departure| departure.node.as_ref()).chain(moved).collect()
}

/// Blockers first, and then the larger kinds.
pub fn staying(overview: &Overview) -> Vec<Staying<'_>> {
    let departing = departing(overview);
    let mut nodes = Vec::from_iter(overview.nodes.iter().filter(|node| !departing.contains(&node.name)));
    nodes.sort_by_key(|node| node.utilization);
    let mut by_code = BTreeMap::new();
    for (node, reason) in nodes.into_iter().filter_map(|node| Some((node, node.kept.as_ref()?))) {
        by_code.entry(&reason.code).or_insert(Staying { reason, nodes: Vec::new() }).nodes.push(node);
    }
    let mut kinds = Vec::from_iter(by_code.into_values());
    kinds.sort_by_key(|kind| Reverse((is_a_blocker(kind.reason), kind.nodes.len())));
    kinds
}

/// Everything that needs a person.
pub fn troubles(overview: &Overview) -> Vec<String> {
    let stuck = overview
        .removals
        .iter()
        .filter_map(|it| Some(format!("the removal of {} is stuck: {}", it.machine, it.stuck.as_ref()?.text)));
    let of_groups = overview
        .groups
        .iter()
        .flat_map(|group| group.troubles.iter().map(|it| format!("group {}: {}", group.id, it.text)));
    overview.troubles.iter().cloned().chain(stuck).chain(of_groups).collect()
}

/// Once its resize and its departures have been carried out. `None` if it cannot be read.
pub fn size_afterwards(group: &GroupView, overview: &Overview) -> Option<u32> {
    let resized = overview.resizes.iter().rfind(|it| it.group == group.id).map_or(group.size, |it| it.to);
    let going = overview.departures.iter().filter(|it| it.group == group.id && !it.replaced).count() as u32;
    let is_member = |name: &&NodeName| {
        let found = overview.nodes.binary_search_by(|node| node.name.cmp(name));
        found.is_ok_and(|at| overview.nodes[at].group.as_ref() == Some(&group.id))
    };
    let going = going + coming_moves(overview).flat_map(|it| &it.nodes).filter(is_member).count() as u32;
    let planned = overview.moves.iter().filter(|it| it.phase.is_none());
    let resized =
        planned.filter_map(|it| it.purchases.get(&group.id)).fold(resized, |size, more| size.saturating_add(*more));
    group.troubles.iter().all(|trouble| trouble.code != "unreadable").then_some(resized.saturating_sub(going))
}

pub fn name_of(departure: &Departure) -> &str {
    departure.node.as_ref().map_or(departure.machine.as_str(), |node| node.as_str())
}

pub fn cause_of(departure: &Departure) -> String {
    format!("{}{}", departure.cause.text, if departure.replaced { ", and is replaced" } else { "" })
}

/// When it can go, and what it waits for unless that is only its timer.
pub fn earliest(departure: &Departure, now: Moment) -> String {
    after_delay(departure.delay.as_ref(), now)
}

pub fn after_delay(delay: Option<&Reason>, now: Moment) -> String {
    match delay {
        None => "now".into(),
        Some(Reason { code, until: Some(until), .. }) if code == "waiting" => format!("in {}", units::age(now, *until)),
        Some(Reason { text, until: Some(until), .. }) => format!("in {}: {text}", units::age(now, *until)),
        Some(Reason { text, .. }) => format!("later: {text}"),
    }
}
