//! Each group as a row of bars, one for each node, by what becomes of them and then the fullest first.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use ebbtide_core::model::{GroupId, Pause};
use ebbtide_core::view::{GroupView, NodeStanding, NodeView, Overview};
use maud::{Markup, html};

use super::{digest, percent, table};
use crate::show::units;

/// The bars that fit on a small card. A larger group takes the page's width.
const PLACES_ON_A_CARD: usize = 14;
const FEWEST_PLACES_ACROSS: usize = 60;
/// Beyond this many, a gap would be as wide as a bar.
const MOST_WITH_GAPS: usize = 160;
/// In percent of the row. Thinner bars overlap, so that a lone node at the end of thousands still shows.
const THINNEST: f64 = 0.4;
const BAR_HEIGHT: u32 = 48;

/// Each has a pattern as well as a colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Needed,
    Blocked,
    Going,
    Leaving,
    Starting,
    Unready,
}

impl Fate {
    const ALL: [Self; 6] = [Self::Needed, Self::Blocked, Self::Going, Self::Leaving, Self::Starting, Self::Unready];

    fn of(node: &NodeView, departs: bool) -> Self {
        match node.standing {
            NodeStanding::Leaving => Self::Leaving,
            _ if departs => Self::Going,
            NodeStanding::Starting => Self::Starting,
            NodeStanding::Unready => Self::Unready,
            NodeStanding::Ready if node.kept.as_ref().is_some_and(digest::is_a_blocker) => Self::Blocked,
            NodeStanding::Ready => Self::Needed,
        }
    }

    /// Its class, its name, and the path of its pattern on a square of 6.
    fn look(self) -> (&'static str, &'static str, &'static str) {
        match self {
            Self::Needed => ("needed", "staying", ""),
            Self::Blocked => ("blocked", "held", "M2 3h2"),
            Self::Going => ("going", "to go", "M-1 7l8-8M-1 1l2-2M5 7l2-2"),
            Self::Leaving => ("leaving", "being removed", "M0 3h6"),
            Self::Starting => ("starting", "starting", "M3 0v6"),
            Self::Unready => ("unready", "not ready", "M0 0l6 6M0 6l6-6"),
        }
    }

    fn badge(self, count: usize) -> Markup {
        let (class, name, _) = self.look();
        html! {
            span.badge {
                svg class=(class) width="14" height="14" aria-hidden="true" { rect.room width="14" height="14" {} }
                (count) " "
                (name)
            }
        }
    }
}

struct Member<'a> {
    node: &'a NodeView,
    fate: Fate,
    why: &'a str,
}

pub fn patterns() -> Markup {
    html! {
        svg.patterns aria-hidden="true" { defs {
            @for (class, _, path) in Fate::ALL.map(Fate::look) {
                pattern id=(class) class=(class) width="6" height="6" patternUnits="userSpaceOnUse" {
                    rect width="6" height="6" {}
                    @if !path.is_empty() { path d=(path) {} }
                }
            }
        } }
    }
}

pub fn section(overview: &Overview) -> Markup {
    let causes: HashMap<_, _> =
        overview.departures.iter().filter_map(|it| Some((it.node.as_ref()?, &it.cause))).collect();
    let mut members: HashMap<Option<&GroupId>, Vec<Member>> = HashMap::new();
    for node in &overview.nodes {
        let cause = causes.get(&node.name).copied();
        let why = cause.or(node.kept.as_ref()).map_or("", |reason| &reason.text);
        let group = node.group.as_ref().filter(|id| overview.groups.iter().any(|group| group.id == **id));
        members.entry(group).or_default().push(Member { node, fate: Fate::of(node, cause.is_some()), why });
    }
    members.values_mut().for_each(|members| members.sort_by_key(|it| (it.fate, Reverse(it.node.utilization))));
    let mut groups = Vec::from_iter(&overview.groups);
    groups.sort_by_key(|group| members.get(&Some(&group.id)).map_or(0, Vec::len) <= PLACES_ON_A_CARD);
    html! {
        section #groups {
            h2 { "Groups" }
            p.faint { "Each bar is a node, filled as far as its pods request it." }
            div.cards {
                @for group in groups {
                    (card(group.id.as_str(), &size(group, overview), members.get(&Some(&group.id)).map_or(&[], Vec::as_slice)))
                }
                @if let Some(others) = members.get(&None) { (card("In no group", &units::count(others.len(), "node"), others)) }
            }
        }
    }
}

fn size(group: &GroupView, overview: &Overview) -> String {
    let Some(afterwards) = digest::size_afterwards(group, overview) else { return "cannot be read".into() };
    let change = if afterwards == group.size { String::new() } else { format!(" → {afterwards}") };
    let arriving = if group.arriving == 0 { String::new() } else { format!(", {} arriving", group.arriving) };
    let pause = match group.pause {
        Some(Pause::Everything) => ", paused",
        Some(Pause::Removals) => ", removals paused",
        None => "",
    };
    format!("size {}{change}, bounds {} to {}{arriving}{pause}", group.size, group.min, group.max)
}

fn card(name: &str, size: &str, members: &[Member]) -> Markup {
    let mut counts = BTreeMap::new();
    members.iter().for_each(|member| *counts.entry(member.fate).or_insert(0) += 1);
    html! {
        article.group.wide[members.len() > PLACES_ON_A_CARD] {
            div.about { h3 { (name) } p.faint { (size) } }
            @if !members.is_empty() {
                (bars(members))
                p { @for (fate, count) in counts { (fate.badge(count)) } }
                (table(&["Node", "State", "Used", "CPU", "Memory", "Pods", "Why"], members.iter().map(cells), 0))
            }
        }
    }
}

fn bars(members: &[Member]) -> Markup {
    let places =
        if members.len() > PLACES_ON_A_CARD { FEWEST_PLACES_ACROSS.max(members.len()) } else { PLACES_ON_A_CARD };
    let share = 100.0 / places as f64;
    let width = if places > MOST_WITH_GAPS { (share * 1.1).max(THINNEST) } else { share * 0.84 };
    let (place, width) = ((100.0 - width) / (places - 1) as f64, format!("{width:.3}%"));
    html! {
        svg.bars width="100%" height=(BAR_HEIGHT) role="img" aria-label="The nodes by use. The list below has the figures." {
            @for (at, Member { node, fate, why }) in members.iter().enumerate() {
                @let (x, used) = (format!("{:.3}%", at as f64 * place), node.utilization.min(100) * BAR_HEIGHT / 100);
                g class=(fate.look().0) {
                    title { (node.name) ", " (node.utilization) "% used, " (fate.look().1) ": " (why) }
                    rect.room x=(x) width=(width) height=(BAR_HEIGHT) {}
                    rect.used x=(x) y=(BAR_HEIGHT - used) width=(width) height=(used) {}
                }
            }
        }
    }
}

fn cells(Member { node, fate, why }: &Member) -> Markup {
    html! {
        td.name { (node.name) }
        td.tight { (fate.look().1) @if node.cordoned { ", cordoned" } }
        td.tight { (node.utilization) "%" }
        td.tight { (percent(node.requested.cpu_millis, node.allocatable.cpu_millis)) }
        td.tight { (percent(node.requested.memory_bytes, node.allocatable.memory_bytes)) }
        td.tight { (node.pods) }
        td { (why) }
    }
}
