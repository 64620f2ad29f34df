//! A healthy cluster, and one change to it for each finding.

mod cluster;
mod marks;
mod patient;
mod pools;
mod release;
mod rivals;

use std::collections::BTreeSet;

use self::patient::Patient;
use super::checks::defaults::{DIFFERENCES, Difference, NEWEST, OLDEST};
use super::facts::Gap;
use super::finding::Code;
use crate::show::{Exit, Page};

/// A change, the codes that it brings in their order, and words that the page then has.
type Case = (fn(&mut Patient), &'static [Code], &'static str);

fn cases() -> impl Iterator<Item = &'static Case> {
    [cluster::CASES, marks::CASES, pools::CASES, release::CASES, rivals::CASES].into_iter().flatten()
}

fn page(patient: Patient) -> String {
    let mut page = Page::default();
    patient.report().draw(&mut page);
    anstream::adapter::strip_str(&page.to_string()).to_string()
}

fn docs(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../docs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

#[test]
fn a_healthy_cluster_has_no_findings_and_a_line_for_each_check() {
    assert_eq!(Patient::healthy().report().exit(), Exit::Fine);
    let expected = "  ok  flags        `run` takes these flags
  ok  permissions  All 56 that these flags use are granted to you
  ok  provider     1 group listed, read and described on aws
  ok  matching     2 of 2 nodes matched to a machine of one group
  ok  templates    1 declared template compared with live nodes, and no empty group lacks one
  ok  marks        None stranded on 2 nodes
  ok  rivals       None seen. Nothing holds the Lease kube-system/cluster-autoscaler
  ok  pods         Every rule of 1 pod is modelled

No problems found. Nothing was changed.
";
    assert_eq!(page(Patient::healthy()), expected);
}

#[test]
fn each_fault_gives_its_findings_and_no_others() {
    let mut failures = Vec::new();
    for (change, codes, words) in cases() {
        let patient = || Patient::with(*change);
        let (found, page): (Vec<_>, _) =
            (patient().report().findings.iter().map(|it| it.finding.code).collect(), page(patient()));
        if found != *codes || !page.contains(words) {
            failures.push(format!("wanted {codes:?} and {words:?}, and got {found:?}:\n{page}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_code_has_a_case_and_a_row_in_the_docs() {
    let (tried, docs): (BTreeSet<_>, _) = (cases().flat_map(|(_, codes, _)| *codes).collect(), docs("doctor.md"));
    for code in Code::ALL {
        assert!(tried.contains(code), "no case gives {code:?}");
        assert!(docs.contains(&format!("| `{}` | {} |", code.name(), code.severity().name())), "{code:?}");
    }
}

#[test]
fn problems_come_first_and_one_gap_is_told_once_for_all_the_checks_that_it_stops() {
    let ill = || {
        Patient::with(|it| {
            it.gap = Some(Gap::new("You may not list nodes", "Ask"));
            it.denied = vec![("delete", "nodes"), ("watch", "pods")];
        })
    };
    let expected = r#"problem: A permission is missing. Nothing is decided, so nothing scales [permission.needed]
  - {apiGroups: [""], resources: [pods], verbs: [watch]} in a ClusterRole
  fix: Grant that to you

warning: A permission is missing. The Node of a machine that has gone stays until the cloud's controller deletes it [permission.optional]
  - {apiGroups: [""], resources: [nodes], verbs: [delete]} in a ClusterRole
  fix: Grant that to you, unless the cost is acceptable

unchecked: You may not list nodes [matching, templates, marks, rivals, pods]
  fix: Ask

  ok  flags     `run` takes these flags
  ok  provider  1 group listed, read and described on aws

1 problem, 1 warning, 5 checks not made in full. Nothing was changed.
"#;
    assert_eq!(page(ill()), expected);
    assert_eq!(ill().report().exit(), Exit::Attention);
    assert_eq!(Patient::with(|it| it.gap = Some(Gap::new("", ""))).report().exit(), Exit::Unknown);
    assert_eq!(Patient::with(|it| it.denied = vec![("delete", "nodes")]).report().exit(), Exit::Fine);
}

#[test]
fn a_long_list_is_cut_short_on_the_page_only_and_no_name_can_forge_a_line() {
    let crowded = || {
        Patient::with(|it| {
            for number in 10..40 {
                it.add_node(&format!("{number}\nok\u{1b}[2J"));
            }
        })
    };
    assert_eq!(crowded().report().findings[0].finding.subjects.len(), 30);
    assert!(page(crowded()).contains("  - 17\\nok\\u{1b}[2J\n  and 22 more; --output json has all\n"));
}

#[test]
fn the_migration_page_has_the_defaults_that_doctor_lists() {
    let row = |Difference { behaviour, old, new, since, keep }| {
        let since = since.map_or(format!("1.{} to 1.{NEWEST}", OLDEST + 1), |minor| format!("1.{minor}"));
        let keep = keep.map_or("No flag".into(), |(flag, value)| format!("`--{flag}={value}`"));
        format!("| {behaviour} | {old} | {new} | {since} | {keep} |\n")
    };
    let table = format!("---|\n{}\n", DIFFERENCES.map(row).concat());
    assert!(docs("migration.md").contains(&table), "docs/migration.md should have:\n{table}");
}
