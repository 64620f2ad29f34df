//! The pieces that several answers share.

use anyhow::Result;
use ebbtide_core::model::{Directive, Instruction, Moment, Ruling};
use ebbtide_core::view::{Happening, Progress, Reason, RemovalView};
use serde::Serialize;

use super::now;
use crate::show::{Exit, Output, Page, Tone, units};

/// What has come of a command that writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// The leader has read it, and it holds or has been carried out.
    Done,
    /// The removal has begun.
    Begun,
    /// The leader has read it, and something stands in its way.
    Waiting,
    /// It was not carried out, and will not be.
    Refused,
    /// The delete has been sent.
    TooLate,
    /// It is written, and nothing has shown what came of it.
    Unconfirmed,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Receipt {
    pub outcome: Outcome,
    pub text: String,
    /// What was written, if anything was.
    pub instruction: Option<Instruction>,
    pub blockers: Vec<Reason>,
    /// The removals that it is about, or that go on in spite of it.
    pub removals: Vec<RemovalView>,
}

impl Receipt {
    pub fn new(outcome: Outcome, text: impl Into<String>) -> Self {
        Self { outcome, text: text.into(), instruction: None, blockers: Vec::new(), removals: Vec::new() }
    }

    pub fn unconfirmed(what: &str, why: &anyhow::Error) -> Self {
        Self::new(Outcome::Unconfirmed, format!("{what} is written down, but no leader has confirmed it: {why:#}"))
    }

    pub fn of(self, instruction: Instruction) -> Self {
        Self { instruction: Some(instruction), ..self }
    }

    pub fn print(&self, output: Output) -> Result<Exit> {
        let (tone, exit) = match self.outcome {
            Outcome::Done | Outcome::Begun => (Tone::Good, Exit::Fine),
            Outcome::Waiting => (Tone::Warning, Exit::Attention),
            Outcome::Refused | Outcome::TooLate => (Tone::Bad, Exit::Attention),
            Outcome::Unconfirmed => (Tone::Warning, Exit::Unknown),
        };
        output.print(self, |page| {
            page.line(tone.on(&self.text));
            self.blockers.iter().for_each(|blocker| page.reason(1, blocker, now()));
            self.removals.iter().for_each(|it| removal(page, it, now()));
        })?;
        Ok(exit)
    }
}

/// The Node's name, or else the machine's id.
pub fn name_of(removal: &RemovalView) -> &str {
    removal.node.as_ref().map_or(removal.machine.as_str(), |node| node.name.as_str())
}

/// Everything that a person needs to look the machine and the call up in the cloud.
pub fn removal(page: &mut Page, removal: &RemovalView, now: Moment) {
    let (name, phase, age) = (name_of(removal), removal.phase.name(), units::age(removal.started_at, now));
    let (tone, stuck) = if removal.stuck.is_some() { (Tone::Bad, ", stuck") } else { (Tone::Plain, "") };
    page.at(1, tone.on(format_args!("{name}: {phase}{stuck}; begun {age} ago, because {}", removal.cause.text)));
    let called = removal.called_at.map(|at| format!("{} ({} ago)", units::clock(at, now), units::age(at, now)));
    let facts = [
        ("machine", Some(format!("{} of group {}", removal.machine, removal.group))),
        ("request id", Some(removal.id.to_string())),
        ("delete", called.map(|at| format!("written down at {at}"))),
        ("provider", removal.provider_state.clone()),
        ("last error", removal.last_error.clone()),
        ("stuck", removal.stuck.as_ref().map(|why| why.text.clone())),
        (
            "fix",
            removal
                .awaits_verdict
                .then(|| format!("look the machine up, then `ebbtide resolve {name} --gone` or `--alive`")),
        ),
    ];
    let known =
        facts.into_iter().filter_map(|(label, fact)| Some([Tone::Faint.on(format_args!("  {label}")), fact?.into()]));
    page.table(["", ""], known);
}

pub fn instruction(instruction: &Instruction, progress: Option<Progress>, now: Moment) -> String {
    let what = match &instruction.directive {
        Directive::Pause { group, removals_only } => {
            let scope = group.as_ref().map_or_else(|| "every group".into(), |group| format!("group {group}"));
            format!("pause {}{scope}", if *removals_only { "the removals of " } else { "" })
        }
        Directive::Remove { node, replace } => {
            format!("{} node {}", if *replace { "replace" } else { "remove" }, node.name)
        }
        Directive::Cancel { node } => format!("keep node {}", node.name),
        Directive::Resolve { removal, verdict, .. } => {
            format!("the machine of removal {removal} {}", if *verdict == Ruling::Gone { "is gone" } else { "lives" })
        }
        Directive::LiftHalt { removal } => format!("lift the halt by removal {removal}"),
    };
    let progress = progress.map_or("", |progress| match progress {
        Progress::Waiting => ": waiting",
        Progress::InForce => ": in force",
        Progress::Failed => ": tried and undone",
        Progress::Lapsed => ": lapsed",
        Progress::Done => ": done",
    });
    let optional = |before: &str, text: &str| if text.is_empty() { String::new() } else { format!("{before}{text}") };
    let (by, note) = (optional(" by ", &instruction.by), optional(": ", &instruction.note));
    format!("{what}{progress} (asked {} ago{by}{note})", units::age(instruction.at, now))
}

pub fn history<'a>(page: &mut Page, happenings: impl IntoIterator<Item = &'a Happening>, now: Moment) {
    let row = |it: &Happening| {
        [Tone::Faint.on(units::clock(it.at, now)), if it.warning { Tone::Warning } else { Tone::Plain }.on(&it.text)]
    };
    page.table(["", ""], happenings.into_iter().map(row));
}

/// `; did you mean X?`, if one of the names is near.
pub fn suggestion<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    let nearness = |name: &str| if name.contains(wanted) { 1.0 } else { strsim::normalized_levenshtein(wanted, name) };
    let nearest =
        names.map(|name| (nearness(name), name)).max_by(|a, b| a.0.total_cmp(&b.0).then(b.1.len().cmp(&a.1.len())));
    nearest
        .filter(|(nearness, _)| *nearness >= 0.6)
        .map(|(_, name)| format!("; did you mean {name}?"))
        .unwrap_or_default()
}
