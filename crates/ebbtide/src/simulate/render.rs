//! A simulation's result, as text for people.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

use ebbtide_core::model::Span;
use ebbtide_sim::{Detail, Entry, Guarantee, Outcome, Report, Source, Summary};

use super::sweep::Sweep;

/// How many of a range's failures are shown.
const SHOWN_FAILURES: usize = 10;

/// Keeps a scenario's text from moving the cursor or changing colours.
fn plain(text: &str) -> String {
    text.trim_end().replace(char::is_control, " ")
}

fn span(millis: u64) -> Span {
    Span(Duration::from_secs((millis + 500) / 1000))
}

/// The run in two sentences.
pub fn verdict(report: &Report) -> String {
    let Summary { starting_nodes, peak_nodes, final_nodes, node_hours, .. } = report.summary;
    let outcome = if report.outcome == Outcome::Passed {
        "Every guarantee held".into()
    } else {
        format!("FAILED: {}", report.outcome)
    };
    let nodes = format!("{starting_nodes} nodes at the start, {peak_nodes} at the peak and {final_nodes} at the end");
    format!("{outcome}. In {} it had {nodes}: {node_hours:.1} node-hours.", span(report.summary.duration_millis))
}

pub fn report(out: &mut dyn Write, report: &Report, detail: Detail, replay: &str) -> io::Result<()> {
    if !report.about.is_empty() {
        writeln!(out, "{}\n", plain(&report.about))?;
    }
    let mut previous: Option<&Entry> = None;
    for entry in &report.timeline {
        // In the short form, each run of the scenario's steps opens a paragraph.
        let opens = |last: &Entry| last.source != Source::Scenario && entry.at_millis - last.at_millis > 60_000;
        if detail == Detail::Story && entry.source == Source::Scenario && previous.is_some_and(opens) {
            writeln!(out)?;
        }
        line(out, entry, detail)?;
        previous = Some(entry);
    }
    summary(out, &report.summary)?;
    checks(out, &report.summary.checks)?;
    match (&report.outcome, report.summary.expectations) {
        (Outcome::Passed, 0) => writeln!(out, "\nPassed: every guarantee held.")?,
        (Outcome::Passed, _) => writeln!(out, "\nPassed: every guarantee held, and every expectation was met.")?,
        (outcome, _) => writeln!(out, "\nFAILED: {}", plain(&outcome.to_string()))?,
    }
    writeln!(out, "Replay in more detail: {}", plain(replay))
}

fn line(out: &mut dyn Write, entry: &Entry, detail: Detail) -> io::Result<()> {
    let seconds = entry.at_millis / 1000;
    write!(out, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    if detail == Detail::Calls {
        write!(out, ".{:03}", entry.at_millis % 1000)?;
    }
    let source = match entry.source {
        Source::Scenario => "scenario",
        Source::Ebbtide => "ebbtide",
        Source::Warning => "warning",
        Source::Replica => "replica",
        Source::Cluster => "cluster",
        Source::Cloud => "cloud",
        Source::Call => "call",
        Source::Checker => "CHECKER",
    };
    writeln!(out, "  {source:<8}  {}", plain(&entry.text))
}

fn summary(out: &mut dyn Write, summary: &Summary) -> io::Result<()> {
    let Summary { pods_scheduled, pods_pending, pods_evicted, node_hours, .. } = summary;
    let Summary { starting_nodes, peak_nodes, final_nodes, .. } = summary;
    let Summary { machines_launched, machines_removed, removals_undone, .. } = summary;
    let [median, p95, p99, longest] =
        [summary.median_wait_millis, summary.p95_wait_millis, summary.p99_wait_millis, summary.longest_wait_millis]
            .map(span);
    writeln!(out, "\nAfter {}", span(summary.duration_millis))?;
    writeln!(out, "  Pods        {pods_scheduled} scheduled, {pods_evicted} evicted, {pods_pending} still pending")?;
    writeln!(
        out,
        "  Waiting     {median} at the median, {p95} at the 95th percentile, {p99} at the 99th, {longest} at most"
    )?;
    writeln!(out, "  Nodes       {starting_nodes} at the start, {peak_nodes} at the peak, {final_nodes} at the end")?;
    writeln!(out, "  Node-hours  {node_hours:.1}")?;
    if let Some((cost, last)) = summary.cost.zip(summary.final_hourly_cost) {
        writeln!(out, "  Cost        {cost:.2} in all, and {last:.2} an hour at the end")?;
    }
    if summary.checks.contains_key(&Guarantee::Moves) {
        writeln!(out, "  Moves       {} made, {} called off", summary.moves_made, summary.moves_called_off)?;
    }
    writeln!(out, "  Machines    {machines_launched} launched, {machines_removed} removed")?;
    writeln!(out, "  Undone      {removals_undone} of the removals that were begun")
}

fn checks(out: &mut dyn Write, checks: &BTreeMap<Guarantee, u64>) -> io::Result<()> {
    let label = |guarantee| match guarantee {
        Guarantee::Reaping | Guarantee::Budgets | Guarantee::Moves | Guarantee::Reservations | Guarantee::Progress => {
            format!("   {}", guarantee.name())
        }
        _ => format!("{guarantee:?} {}", guarantee.name()),
    };
    let count = |guarantee| checks.get(&guarantee).copied().unwrap_or(0);
    let made = Guarantee::ALL
        .into_iter()
        .filter(|it| !matches!(it, Guarantee::Moves | Guarantee::Reservations) || count(*it) > 0);
    table(out, "Checks made", made.map(|guarantee| (label(guarantee), count(guarantee))))
}

fn table(
    out: &mut dyn Write,
    title: &str,
    rows: impl IntoIterator<Item = (impl Display, impl Display)>,
) -> io::Result<()> {
    writeln!(out, "\n{title}")?;
    rows.into_iter().try_for_each(|(label, count)| writeln!(out, "  {count:>9}  {label}"))
}

pub fn sweep(out: &mut dyn Write, sweep: &Sweep) -> io::Result<()> {
    let Sweep { runs, failed, machines_removed, removals_undone, coverage, .. } = sweep;
    let hours = sweep.simulated_millis / 3_600_000;
    writeln!(
        out,
        "{runs} runs, {hours} simulated hours, {machines_removed} machines removed, {removals_undone} removals undone"
    )?;
    table(out, "Faults that struck", &coverage.faults)?;
    table(out, "Phase transitions", &coverage.transitions)?;
    table(out, "Reaps, and what held them back", &coverage.reaping)?;
    if !coverage.moves.is_empty() {
        table(out, "Moves", &coverage.moves)?;
    }
    if !coverage.reservations.is_empty() {
        table(out, "Reservations", &coverage.reservations)?;
    }
    checks(out, &sweep.checks)?;
    table(out, "Rules waived", &coverage.waivers)?;
    for failure in sweep.failures.iter().take(SHOWN_FAILURES) {
        writeln!(out, "\nSeed {}: {}\n  {}", failure.seed, plain(&failure.problem), failure.replay)?;
    }
    if *failed == 0 {
        writeln!(out, "\nPassed: all {runs} runs.")
    } else {
        writeln!(out, "\nFAILED: {failed} of {runs} runs.")
    }
}
