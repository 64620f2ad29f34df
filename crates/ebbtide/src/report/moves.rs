//! Moves, for the page and for a terminal.

use ebbtide_core::model::{Moment, MovePhase, Price};
use ebbtide_core::view::{MoveView, Overview};
use maud::{Markup, html};

use super::{digest, sections};
use crate::show::{Page, Tone, units};

fn title(overview: &Overview) -> &'static str {
    if overview.dry_run { "Would move, the best first" } else { "Moves" }
}

/// Where it stands, or when it can begin.
pub fn when(it: &MoveView, now: Moment) -> String {
    match it.phase {
        None => format!("can begin {}", digest::after_delay(it.delay.as_ref(), now)),
        Some(MovePhase::Buying) => {
            format!("{} of {} new nodes have joined", it.newcomers.len(), it.purchases.values().sum::<u32>())
        }
        Some(MovePhase::Leaving) => "the old nodes are being removed".into(),
        Some(MovePhase::Undoing) => "called off, and being undone".into(),
    }
}

/// What the moves come to, in one sentence.
pub fn sum_of_moves(Overview { moves, .. }: &Overview) -> Option<String> {
    let (count, old) = (units::count(moves.len(), "move"), moves.iter().map(|it| it.nodes.len()).sum::<usize>());
    let new: u32 = moves.iter().flat_map(|it| it.purchases.values()).sum();
    let saving = match moves.iter().map(|it| it.hourly_saving).sum::<Option<Price>>() {
        Some(saving) if saving < Price::ZERO => format!(", and cost {} more an hour", Price::ZERO - saving),
        Some(saving) => format!(", and save {saving} an hour"),
        None => String::new(),
    };
    let old = units::count(old, "node");
    moves.first().map(|_| format!("With {count} it would replace {old} with {new}{saving}."))
}

pub fn draw_moves(page: &mut Page, overview: &Overview, shown: usize) {
    if !overview.moves.is_empty() {
        page.heading(title(overview));
    }
    for it in overview.moves.iter().take(shown) {
        page.at(1, format_args!("{}: {}", it.action, it.effect));
        page.at(
            2,
            Tone::Faint.on(format_args!("{}; {} to evict", when(it, overview.at), units::count(it.evictions, "pod"))),
        );
    }
    page.more(overview.moves.len(), shown);
}

pub fn section(overview: &Overview) -> Markup {
    let rows = overview.moves.iter().map(|it| {
        html! { td { (it.action) } td { (it.effect) } td.tight { (it.evictions) } td { (when(it, overview.at)) } }
    });
    sections::section("moves", title(overview), &["Move", "Saving", "Pods to move", "When"], rows)
}
