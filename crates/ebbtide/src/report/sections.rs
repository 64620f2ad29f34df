//! The parts of the page that are lists and tables. One with nothing to say is left out.

use ebbtide_core::reason::Phase;
use ebbtide_core::status::ReservationStatus;
use ebbtide_core::view::{Overview, Reason, RemovalView};
use maud::{Markup, html};

use super::digest::{self, Staying};
use super::{percent, table};
use crate::show::units;

/// The rows of a table that are not folded away.
const SHOWN: usize = 10;

pub fn section(id: &str, title: &str, titles: &[&str], rows: impl ExactSizeIterator<Item = Markup>) -> Markup {
    html! { @if rows.len() > 0 { section id=(id) { h2 { (title) } (table(titles, rows, SHOWN)) } } }
}

pub fn list(class: &str, title: &str, lines: &[String]) -> Markup {
    let (first, rest) = lines.split_at(SHOWN.min(lines.len()));
    let items = |lines: &[String]| html! { ul { @for line in lines { li { (line) } } } };
    html! {
        @if !lines.is_empty() {
            section class=(class) {
                h2 { (title) }
                (items(first))
                @if !rest.is_empty() { details { summary { (rest.len()) " more" } (items(rest)) } }
            }
        }
    }
}

pub fn settings(flags: &[String]) -> Markup {
    html! { @if !flags.is_empty() { section { h2 { "Settings" } ul.flags { @for flag in flags { li { code { (flag) } } } } } } }
}

pub fn figures(overview: &Overview) -> Markup {
    let load = overview.load;
    let held: usize =
        digest::staying(overview).iter().filter(|it| digest::is_a_blocker(it.reason)).map(|it| it.nodes.len()).sum();
    let figures = [
        ("Nodes", load.nodes.to_string()),
        ("CPU requested", percent(load.requested.cpu_millis, load.allocatable.cpu_millis)),
        ("Memory requested", percent(load.requested.memory_bytes, load.allocatable.memory_bytes)),
        (
            "Nodes to go",
            (digest::departing(overview).len().max(overview.departures.len()) + overview.removals.len()).to_string(),
        ),
        ("Nodes held", held.to_string()),
        ("Pods waiting", load.waiting_pods.to_string()),
    ];
    html! { dl.figures { @for (name, value) in figures { div { dt { (name) } dd { (value) } } } } }
}

fn fix(reason: &Reason) -> Markup {
    html! { @if let Some(remedy) = &reason.remedy { p.faint { "Fix: " (remedy) } } }
}

pub fn reservations(overview: &Overview) -> Markup {
    let row = |it: &ReservationStatus| {
        let (kind, state): (&str, &str) = (it.kind.into(), it.state.into());
        html! {
            td.name { (it.name) }
            td { (kind) }
            td.tight { (it.pods) }
            td { (state) @if let Some(why) = &it.why { p.faint { (why) } } }
        }
    };
    section(
        "reservations",
        "Room ahead of pods",
        &["For", "Kind", "Pods", "Room"],
        overview.reservations.iter().map(row),
    )
}

pub fn removals(overview: &Overview) -> Markup {
    let row = |it: &RemovalView| {
        html! {
            td.name { (it.node.as_ref().map_or(it.machine.as_str(), |node| node.name.as_str())) }
            td { (phases(it.phase)) }
            td.tight { (units::age(it.started_at, overview.at)) }
            td {
                (it.cause.text)
                @if let Some(stuck) = &it.stuck { p { b { "Stuck: " } (stuck.text) } (fix(stuck)) }
                @if let Some(error) = &it.last_error { p.faint { "Last error: " (error) } }
            }
        }
    };
    section("removals", "Being removed", &["Node", "Phase", "For", "Why"], overview.removals.iter().map(row))
}

/// The way to the end, with the present phase picked out.
fn phases(present: Phase) -> Markup {
    let is_on_the_way = |phase: &Phase| (*phase == Phase::Restoring) == (present == Phase::Restoring);
    html! {
        ol.phases {
            @for phase in Phase::ALL.into_iter().filter(is_on_the_way) {
                li.done[phase < present] aria-current=[(phase == present).then_some("step")] { (phase.name()) }
            }
        }
    }
}

pub fn resizes(overview: &Overview) -> Markup {
    let rows = overview
        .resizes
        .iter()
        .map(|it| html! { td.name { (it.group) } td.tight { (it.from) " → " (it.to) } td { (it.why) } });
    section("resizes", "Would resize", &["Group", "Size", "Why"], rows)
}

pub fn departures(overview: &Overview) -> Markup {
    let rows = overview.departures.iter().enumerate().map(|(at, it)| {
        html! {
            td.tight { (at + 1) }
            td.name { (digest::name_of(it)) }
            td { (it.group) }
            td.tight { (units::amount(it.capacity)) }
            td.tight { (it.evictions) }
            td { (digest::cause_of(it)) }
            td { (digest::earliest(it, overview.at)) }
        }
    });
    let title = if overview.dry_run { "Would go, in this order" } else { "Next to go" };
    section("departures", title, &["#", "Node", "Group", "Has", "Pods to move", "Why", "Earliest"], rows)
}

pub fn waiting(overview: &Overview) -> Markup {
    let mut waiting = Vec::from_iter(&overview.waiting);
    waiting.sort_by_key(|it| it.ruled_out.is_empty());
    let rows = waiting.into_iter().map(|it| {
        html! {
            td.tight { (it.count) }
            td.name { (it.example) }
            td.tight { (units::amount(it.requests)) }
            td.tight { (units::age(it.since, overview.at)) }
            td {
                (units::dated(&it.reason, overview.at))
                (fix(&it.reason))
                @for ruled in &it.ruled_out {
                    p.next { b { (Vec::from_iter(ruled.groups.iter().map(|id| id.as_str())).join(", ")) } ": " (ruled.reason.text) }
                    (fix(&ruled.reason))
                }
            }
        }
    });
    section("waiting", "Waiting pods", &["Pods", "Such as", "Each asks for", "For", "Why"], rows)
}

pub fn staying(overview: &Overview) -> Markup {
    let kinds = digest::staying(overview);
    let row = |Staying { reason, nodes }: &Staying| {
        let each =
            nodes.iter().filter_map(|node| Some(html! { td.name { (node.name) } td { (node.kept.as_ref()?.text) } }));
        let is_a_blocker = digest::is_a_blocker(reason);
        html! {
            td.tight { (nodes.len()) }
            td.tight { @if is_a_blocker { b { "held" } } @else { "staying" } }
            td.name { @if let Some(first) = nodes.first() { (first.name) } }
            td {
                (units::dated(reason, overview.at))
                (fix(reason))
                @if is_a_blocker && nodes.len() > 1 { (table(&["Node", "Why"], each, 0)) }
            }
        }
    };
    section("staying", "What keeps the others", &["Nodes", "State", "Such as", "Why"], kinds.iter().map(row))
}

pub fn recent(overview: &Overview) -> Markup {
    let rows = overview.recent.iter().rev().map(|it| {
        html! { td.tight { (units::clock(it.at, overview.at)) } td { @if it.warning { b { "Warning: " } } (it.text) } }
    });
    section("recent", "Lately", &["When", "What"], rows)
}
