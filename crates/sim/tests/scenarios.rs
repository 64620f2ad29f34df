//! Every scenario file passes, and a wrong one says what to fix.

use std::fs;
use std::path::Path;

use ebbtide_sim::{Detail, Outcome, Scenario, play};

/// Plays each file of the folder on several seeds.
fn play_all(folder: &str, has_expectations: bool) {
    let mut failures = Vec::new();
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).expect("the folder exists");
    let paths: Vec<_> = folder.flatten().map(|entry| entry.path()).collect();
    assert!(!paths.is_empty());
    for (path, seed) in paths.iter().flat_map(|path| (0..3).map(move |seed| (path, seed))) {
        let report = play(Scenario::load(path).expect("the file is valid"), seed, Detail::Silent);
        assert!(report.summary.expectations > 0 || !has_expectations, "{} expects nothing", path.display());
        if report.outcome != Outcome::Passed {
            failures.push(format!("{} --seed {seed}: {:?}", path.display(), report.outcome));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn every_fixture_meets_its_expectations() {
    play_all("tests/scenarios", true);
}

#[test]
fn every_storm_that_once_broke_a_guarantee_holds_them_all() {
    play_all("tests/regressions", false);
}

#[test]
fn the_built_in_day_grows_shrinks_and_passes() {
    let report = play(Scenario::day().unwrap(), 0, Detail::Story);
    assert_eq!(report.outcome, Outcome::Passed);
    assert!(report.summary.peak_nodes > report.summary.final_nodes);
    assert!(report.timeline.len() < 120, "the timeline has {} lines", report.timeline.len());
}

#[test]
fn an_expectation_that_is_not_met_fails_the_run() {
    let text = "version: 1\ngroups: [{name: a, nodes: 1, min: 1}]\nexpect: [{count: nodes, is: 2}]";
    let outcome = play(Scenario::parse("test.yaml", text).unwrap(), 0, Detail::Silent).outcome;
    let Outcome::Unmet { expectations } = outcome else { panic!("{outcome:?}") };
    assert!(expectations[0].starts_with("expected nodes is 2 at the end, but found 1"), "{expectations:?}");
}

#[test]
fn a_mistake_is_named_with_its_line_and_its_fix() {
    let start = "version: 1\ngroups:\n  - {name: a, nodes: 1}\n";
    let cases = [
        ("  - {name: b, node: 1}", "4", "nodes"),
        ("  - {name: a}", "4", "rename"),
        ("  - {name: b, cpu: lots}", "4", "such as 2, 250m or 4Gi"),
        ("  - {name: b, min: 11}", "4", "raise `max`"),
        ("  - {name: b, max: 4000000000}", "4", "lower `max`"),
        ("  - {name: b, min: -1}", "4", "write a whole number"),
        ("duration: 10", "4", "such as 10m"),
        ("duration: 99999h", "4", "168h or less"),
        ("settings:\n  scan-interval: 0s", "5", "1s to 10m"),
        ("settings:\n  scale-down-unneded-time: 1m", "5", "scale-down-unneeded-time"),
        ("workloads:\n  - {name: w, start-on: [a-2]}", "5", "raise its group's `nodes`"),
        ("timeline:\n  - {do: explode}", "5", "crash"),
        ("timeline:\n  - {do: scale, to: 2}", "5", "needs `workload`"),
        ("timeline:\n  - {do: crash, to: 2}", "5", "takes no `to`"),
        ("timeline:\n  - {do: stock-out, group: z}", "5", "write one of [a]"),
        ("storage: {volumes: [{copies: 0}]}", "4", "1 to 5"),
        ("quotas:\n  - {name: cap}", "5", "add `nodes` or `cpu`"),
        ("workloads:\n  - {name: w, gang: 2, spread: [zone]}", "5", "no `spread`"),
        ("expect:\n  - {count: nodes}", "5", "add `is`"),
    ];
    for (mistake, line, fix) in cases {
        let error = Scenario::parse("test.yaml", &format!("{start}{mistake}\n")).unwrap_err().to_string();
        assert!(error.starts_with(&format!("test.yaml:{line}: ")) && error.contains(fix), "{mistake}: {error}");
    }
}

#[test]
fn a_later_or_missing_version_is_refused_before_its_keys_are_read() {
    let error = |text| Scenario::parse("test.yaml", text).unwrap_err().to_string();
    assert!(error("moons: 3\nversion: 2").starts_with("test.yaml:2: version 2 is unknown"));
    assert!(error("").contains("`version: 1`"));
}
