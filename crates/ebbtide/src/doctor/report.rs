//! The findings of every check, the worst first.

use ebbtide_core::model::Moment;
use serde::Serialize;

use super::checks;
use super::facts::{Facts, Gap};
use super::finding::{Code, Finding, Findings, Severity};
use crate::show::{Exit, Page, Tone, units};

const SUBJECTS_SHOWN: usize = 8;

#[derive(Debug, Serialize)]
pub struct Report {
    at: Moment,
    deployment: Option<Deployment>,
    pub checks: Vec<Outcome>,
    pub findings: Vec<Entry>,
    #[serde(skip)]
    is_cut_off: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
struct Deployment {
    namespace: String,
    name: String,
    image: String,
    service_account: String,
}

#[derive(Debug, Serialize)]
pub struct Outcome {
    pub check: &'static str,
    /// It was made in full, and found no more than notes.
    pub passed: bool,
    /// What it saw, if it passed.
    pub text: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Entry {
    /// Several, if one cause kept them all from being made.
    pub checks: Vec<&'static str>,
    #[serde(flatten)]
    pub finding: Finding,
}

impl Report {
    pub fn of(facts: &Facts) -> Self {
        let deployment = facts.release.as_ref().map(|release| Deployment {
            namespace: release.key.namespace.to_string(),
            name: release.key.name.to_string(),
            image: release.image.clone(),
            service_account: release.account.clone(),
        });
        let (at, is_cut_off) = (Moment(facts.now), facts.is_cut_off);
        let mut report = Self { at, deployment, checks: Vec::new(), findings: Vec::new(), is_cut_off };
        for (check, judge) in checks::for_facts(facts) {
            let mut found = Findings::default();
            let summary = judge(facts, &mut found).map_err(|Gap { why, fix }| found.add(Code::Unchecked, why, fix));
            let text = summary.ok().filter(|_| found.0.iter().all(|it| it.severity == Severity::Note));
            report.checks.push(Outcome { check, passed: text.is_some(), text });
            found.0.into_iter().for_each(|finding| report.take(check, finding));
        }
        report.findings.sort_by_key(|entry| entry.finding.severity);
        report
    }

    fn take(&mut self, check: &'static str, finding: Finding) {
        let is_same_gap = |known: &Finding| known.code == Code::Unchecked && known.text == finding.text;
        match self.findings.iter_mut().find(|known| is_same_gap(&known.finding)) {
            Some(known) if known.checks.contains(&check) => {}
            Some(known) => known.checks.push(check),
            None => self.findings.push(Entry { checks: vec![check], finding }),
        }
    }

    fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|entry| entry.finding.severity == severity).count()
    }

    pub fn exit(&self) -> Exit {
        if self.is_cut_off {
            Exit::Failed
        } else if self.count(Severity::Problem) > 0 {
            Exit::Attention
        } else if self.count(Severity::Unchecked) > 0 {
            Exit::Unknown
        } else {
            Exit::Fine
        }
    }

    pub fn draw(&self, page: &mut Page) {
        if let Some(Deployment { namespace, name, image, service_account }) = &self.deployment {
            page.line(format_args!("Deployment {namespace}/{name} runs {image} as {service_account}."));
        }
        self.findings.iter().for_each(|entry| entry.draw(page));
        page.gap();
        let passed = self.checks.iter().filter_map(|outcome| Some((outcome.check, outcome.text.as_ref()?)));
        page.table(["", "", ""], passed.map(|(check, text)| [Tone::Good.on("ok"), check.into(), text.into()]));
        page.gap();
        page.line(Tone::Strong.on(self.verdict()));
    }

    /// It comes last, where the eye is once a long report has scrolled by.
    fn verdict(&self) -> String {
        let mut parts = vec![match self.count(Severity::Problem) {
            0 if self.is_cut_off => "The cluster could not be examined".into(),
            0 => "No problems found".into(),
            count => units::count(count, "problem"),
        }];
        let warnings = self.count(Severity::Warning);
        parts.extend((warnings > 0).then(|| units::count(warnings, "warning")));
        let is_unmade = |outcome: &&Outcome| {
            self.findings.iter().any(|it| it.finding.code == Code::Unchecked && it.checks.contains(&outcome.check))
        };
        let unmade = self.checks.iter().filter(is_unmade).count();
        parts.extend((unmade > 0).then(|| format!("{} not made in full", units::count(unmade, "check"))));
        format!("{}. Nothing was changed.", parts.join(", "))
    }
}

impl Entry {
    fn draw(&self, page: &mut Page) {
        let Finding { code, severity, text, subjects, fix } = &self.finding;
        let tone = match severity {
            Severity::Problem => Tone::Bad,
            Severity::Warning | Severity::Unchecked => Tone::Warning,
            Severity::Note => Tone::Plain,
        };
        let tag = if *code == Code::Unchecked { self.checks.join(", ") } else { code.name().into() };
        page.gap();
        page.line(tone.on(format_args!("{}: {text} [{tag}]", severity.name())));
        subjects.iter().take(SUBJECTS_SHOWN).for_each(|subject| page.at(1, format_args!("- {subject}")));
        page.more(subjects.len(), SUBJECTS_SHOWN);
        page.at(1, format_args!("fix: {fix}"));
    }
}
