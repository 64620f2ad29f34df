//! The samples of every run, and their medians, ranges and ratios as Markdown.

use std::fmt;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

pub const OURS: &str = "Ebbtide";

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Sample {
    Exactly(f64),
    /// A wait that was given up.
    Over(f64),
    /// A ratio to one.
    Under(f64),
}

impl Sample {
    pub fn number(self) -> f64 {
        let (Self::Exactly(number) | Self::Over(number) | Self::Under(number)) = self;
        number
    }

    fn ratio_to(self, other: Self) -> Option<Self> {
        let ratio = Some(self.number() / other.number()).filter(|ratio| ratio.is_finite())?;
        match (self, other) {
            (Self::Exactly(_), Self::Exactly(_)) => Some(Self::Exactly(ratio)),
            (Self::Exactly(_), Self::Over(_)) => Some(Self::Under(ratio)),
            (Self::Over(_), Self::Exactly(_)) => Some(Self::Over(ratio)),
            _ => None,
        }
    }
}

impl From<f64> for Sample {
    fn from(number: f64) -> Self {
        Self::Exactly(number)
    }
}

impl From<usize> for Sample {
    fn from(count: usize) -> Self {
        Self::Exactly(count as f64)
    }
}

/// Three significant digits.
impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.number();
        let decimals = if number.fract() == 0.0 { 0 } else { (2.0 - number.abs().log10().floor()) as usize };
        let bound = match self {
            Self::Exactly(_) => "",
            Self::Over(_) => "over ",
            Self::Under(_) => "under ",
        };
        write!(f, "{bound}{number:.decimals$}")
    }
}

/// The upper one, if there are two.
pub fn median(samples: &[Sample]) -> Option<Sample> {
    sorted(samples).get(samples.len() / 2).copied()
}

fn sorted(samples: &[Sample]) -> Vec<Sample> {
    let mut sorted = samples.to_vec();
    sorted.sort_by(|a, b| a.number().total_cmp(&b.number()));
    sorted
}

fn with_range(samples: &[Sample]) -> String {
    match (median(samples), &sorted(samples)[..]) {
        (Some(median), [least, .., most]) if least.number() < most.number() => format!("{median} ({least} to {most})"),
        (Some(median), _) => median.to_string(),
        (None, _) => "-".into(),
    }
}

#[derive(Serialize, Deserialize)]
struct Entry {
    measure: String,
    contender: String,
    sample: Sample,
}

/// One part at one size.
#[derive(Serialize, Deserialize)]
pub struct Sheet {
    pub part: String,
    pub nodes: usize,
    entries: Vec<Entry>,
}

impl Sheet {
    pub fn measures(&self) -> Vec<&str> {
        self.distinct(|entry| &entry.measure)
    }

    pub fn contenders(&self) -> Vec<&str> {
        self.distinct(|entry| &entry.contender)
    }

    fn distinct(&self, field: fn(&Entry) -> &str) -> Vec<&str> {
        let mut seen = Vec::new();
        for value in self.entries.iter().map(field) {
            if !seen.contains(&value) {
                seen.push(value);
            }
        }
        seen
    }

    pub fn samples(&self, measure: &str, contender: &str) -> Vec<Sample> {
        let entries = self.entries.iter().filter(|entry| entry.measure == measure && entry.contender == contender);
        entries.map(|entry| entry.sample).collect()
    }

    /// Ours over the peer's, run by run. A peer that was added later is paired with our latest runs.
    fn ratios(&self, measure: &str, peer: &str) -> Vec<Sample> {
        let [ours, theirs] = [OURS, peer].map(|contender| self.samples(measure, contender).into_iter().rev());
        ours.zip(theirs).filter_map(|(ours, theirs)| ours.ratio_to(theirs)).collect()
    }
}

impl fmt::Display for Sheet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let peers: Vec<_> = self.contenders().into_iter().filter(|name| *name != OURS).collect();
        let runs = self.measures().first().map_or(0, |measure| self.samples(measure, OURS).len());
        writeln!(f, "\n`{}`, {} nodes, runs: {runs}\n", self.part, self.nodes)?;
        let heads: String = peers.iter().map(|peer| format!(" {peer} | Ratio |")).collect();
        writeln!(f, "| Measure | {OURS} |{heads}\n|---|---|{}", "---|---|".repeat(peers.len()))?;
        for measure in self.measures() {
            write!(f, "| {measure} | {} |", with_range(&self.samples(measure, OURS)))?;
            for peer in &peers {
                let (theirs, ratios) = (self.samples(measure, peer), self.ratios(measure, peer));
                write!(f, " {} | {} |", with_range(&theirs), with_range(&ratios))?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Figures {
    pub sheets: Vec<Sheet>,
    current: usize,
}

impl Figures {
    pub fn load(path: &Path) -> Result<Self> {
        let read = || anyhow::Ok(if path.exists() { serde_json::from_slice(&std::fs::read(path)?)? } else { vec![] });
        Ok(Self { sheets: read().with_context(|| format!("cannot read samples from {}", path.display()))?, current: 0 })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_string_pretty(&self.sheets)?;
        std::fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))
    }

    /// Chooses the sheet that later samples go to.
    pub fn begin(&mut self, part: &str, nodes: usize) {
        let found = self.sheets.iter().position(|sheet| sheet.part == part && sheet.nodes == nodes);
        self.current = found.unwrap_or(self.sheets.len());
        self.sheets.extend(found.is_none().then(|| Sheet { part: part.into(), nodes, entries: Vec::new() }));
    }

    pub fn add(&mut self, measure: &str, sample: impl Into<Sample>) {
        self.add_for(OURS, measure, sample);
    }

    pub fn add_for(&mut self, contender: &str, measure: &str, sample: impl Into<Sample>) {
        let entry = Entry { measure: measure.into(), contender: contender.into(), sample: sample.into() };
        eprintln!("  {contender}: {measure}: {}", entry.sample);
        self.sheets[self.current].entries.push(entry);
    }

    /// A measure at a tenth of the size and at the whole.
    pub fn add_growth(&mut self, measure: &str, [tenth, whole]: [f64; 2]) {
        self.add(measure, whole);
        self.add(&format!("{measure}, at a tenth of the size"), tenth);
        self.add(&format!("{measure}, whole over tenth"), whole / tenth);
    }
}

impl fmt::Display for Figures {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sheets.iter().try_for_each(|sheet| sheet.fmt(f))
    }
}
