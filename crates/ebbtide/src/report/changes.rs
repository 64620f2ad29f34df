//! Rolls, reservations, and what surges would free, for a terminal.

use std::time::Duration;

use ebbtide_core::status::{ReservationState, ReservationStatus, RollStatus};
use ebbtide_core::view::{Overview, SurgeGain};

use crate::show::{Cell, Page, Tone, units};

/// The most nodes that are named.
const NAMED: usize = 5;

pub fn draw_changes(page: &mut Page, overview: &Overview) {
    if !overview.rolls.is_empty() {
        page.heading("Drifted nodes");
        page.table(["OF", "LEFT", "REPLACING", "REPLACED", "WHY", ""], overview.rolls.iter().map(row));
    }
    draw_reservations(page, &overview.reservations);
    draw_surge_gain(page, overview.surge_would_free.as_ref());
}

fn row(roll: &RollStatus) -> [Cell; 6] {
    let outlook = match roll.seconds_left {
        _ if roll.stopped.is_some() => Tone::Bad.on("stopped"),
        _ if roll.awaits_canary => Tone::Plain.on("one goes first, as a canary"),
        Some(seconds) => Tone::Plain.on(format_args!("about {} to go", units::span(Duration::from_secs(seconds)))),
        None => Cell::default(),
    };
    [
        roll.id.as_str().into(),
        roll.left.into(),
        roll.replacing.into(),
        roll.replaced.into(),
        roll.why.as_str().into(),
        outlook,
    ]
}

fn draw_reservations(page: &mut Page, reservations: &[ReservationStatus]) {
    let row = |it: &ReservationStatus| -> [Cell; 5] {
        let tone = if it.state == ReservationState::Short { Tone::Bad } else { Tone::Plain };
        let (kind, state): (&str, &str) = (it.kind.into(), it.state.into());
        [
            it.name.as_str().into(),
            kind.into(),
            it.pods.into(),
            tone.on(state),
            it.why.as_deref().unwrap_or_default().into(),
        ]
    };
    if !reservations.is_empty() {
        page.heading("Room ahead of pods");
        page.table(["FOR", "KIND", "PODS", "ROOM", ""], reservations.iter().map(row));
    }
}

pub fn draw_surge_gain(page: &mut Page, gain: Option<&SurgeGain>) {
    let Some(SurgeGain { nodes, hourly_saving }) = gain else { return };
    let saving = hourly_saving.map(|price| format!(", and save {price} an hour")).unwrap_or_default();
    page.heading(format_args!("--surge=all would free {}{saving}", units::count(nodes.len(), "node")));
    nodes.iter().take(NAMED).for_each(|name| page.at(1, name));
    page.more(nodes.len(), NAMED);
}
