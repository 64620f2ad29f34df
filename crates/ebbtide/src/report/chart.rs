//! Nodes against demand over time.

use ebbtide_core::view::{Amount, Load};
use maud::{Markup, html};

use crate::show::units;

/// The side of the square that a plot is drawn in, before it is stretched to fit.
const SIDE: f64 = 1000.0;

pub fn section(timeline: &[Load]) -> Markup {
    let [first, .., last] = timeline else { return html! {} };
    let cores = |amount: Amount| amount.cpu_millis as f64 / 1000.0;
    let gib = |amount: Amount| amount.memory_bytes as f64 / f64::from(1 << 30);
    let against = |measure: fn(Amount) -> f64| {
        move |load: &Load| (measure(load.allocatable), Some(measure(load.requested) + measure(load.waiting)))
    };
    html! {
        section #timeline {
            h2 { "Nodes against demand" }
            p.faint {
                "From " (units::date(first.at)) ", over " (units::age(first.at, last.at))
                ". The line is what the nodes offer. The filled area is what pods request, those that wait included."
            }
            div.plots {
                (plot("Nodes", timeline, |load| (load.nodes.into(), None)))
                (plot("CPU, in cores", timeline, against(cores)))
                (plot("Memory, in GiB", timeline, against(gib)))
            }
        }
    }
}

/// `measure` gives the supply, and the demand if there is one to draw.
fn plot(title: &str, timeline: &[Load], measure: impl Fn(&Load) -> (f64, Option<f64>)) -> Markup {
    let [first, .., last] = timeline else { return html! {} };
    let peak = |value: &dyn Fn(&Load) -> Option<f64>| timeline.iter().filter_map(value).reduce(f64::max);
    let (most_offered, most_wanted) = (peak(&|it| Some(measure(it).0)).unwrap_or(0.0), peak(&|it| measure(it).1));
    let top = round_above(most_offered.max(most_wanted.unwrap_or(0.0)));
    let length = last.at.0.since(first.at.0).as_secs_f64().max(1.0);
    // Steps, and only where the value changes.
    let steps = |value: &dyn Fn(&Load) -> f64| {
        let point = |load: &Load| {
            (load.at.0.since(first.at.0).as_secs_f64() / length * SIDE, (SIDE - value(load) / top * SIDE).round())
        };
        let mut points = Vec::from_iter(timeline.iter().map(point));
        points.dedup_by_key(|(_, y)| *y);
        let moves: String = points.iter().map(|(x, y)| format!("H{x:.1}V{y}")).collect();
        format!("M0 {}{moves}H{SIDE}", point(first).1)
    };
    let caption = match most_wanted {
        Some(wanted) => format!("at most {most_offered:.0} offered and {wanted:.0} requested"),
        None => format!("{} at first, {most_offered} at most, {} at last", first.nodes, last.nodes),
    };
    html! {
        figure {
            figcaption { b { (title) } " " span.faint { (caption) } }
            div.plot {
                div.scale { span { (top) } span { (top / 2.0) } span { "0" } }
                svg viewBox="0 0 1000 1000" preserveAspectRatio="none" role="img" aria-label={ (title) ": " (caption) } {
                    path.grid d="M0 0H1000M0 500H1000M0 1000H1000" {}
                    @if most_wanted.is_some() { path.demand d={ (steps(&|it| measure(it).1.unwrap_or(0.0))) "V1000H0z" } {} }
                    path.supply d=(steps(&|it| measure(it).0)) {}
                }
                div.times {
                    @for load in [first, &timeline[timeline.len() / 2], last] { span { (units::time_of_day(load.at)) } }
                }
            }
        }
    }
}

/// An even round number above the value.
fn round_above(value: f64) -> f64 {
    let power = 10f64.powf(value.max(1.0).log10().floor());
    let step = (if value < 2.0 * power { power / 5.0 } else { power }).max(2.0);
    ((value / step).floor() + 1.0) * step
}
