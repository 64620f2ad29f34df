//! The file that `--config` names.

use ebbtide_core::model::Selector;
use ebbtide_core::settings::{BudgetCause, Commitment, Committed, NodeBudget, Quota, Settings};

use super::{Command, Invocation, Options, parse};

fn load(content: impl AsRef<[u8]>) -> Result<Vec<NodeBudget>, String> {
    settings(content).map(|it| it.budgets)
}

fn settings(content: impl AsRef<[u8]>) -> Result<Settings, String> {
    let options = with_file("config", content)?;
    let warns = options.warnings.iter().any(|warning| warning.contains("has no budgets"));
    assert_eq!(warns, options.settings.budgets.is_empty() && options.settings.commitments.is_empty());
    Ok(options.settings)
}

pub(super) fn with_file(flag: &str, content: impl AsRef<[u8]>) -> Result<Box<Options>, String> {
    let folder = tempfile::TempDir::new().unwrap();
    let path = folder.path().join("ebbtide.yaml");
    std::fs::write(&path, content).unwrap();
    match parse(Command::Run, &[format!("--{flag}={}", path.display())]) {
        Ok(Invocation::Run(options)) => Ok(options),
        Ok(Invocation::Help) => panic!("help was not asked for"),
        Err(error) => Err(error.to_string().replace(&format!("{}/", folder.path().display()), "")),
    }
}

const CLEAN: &str = "version: 1
budgets:
  - nodes: 10%
  - name: rotation
    nodes-per-group: 2
    groups: [007, kube-system/db]
    causes: [old]
    windows: [Sun 02:00-06:00 Europe/Berlin]
";

#[test]
fn budgets_are_read_and_named() {
    let rotation = NodeBudget {
        name: "rotation".into(),
        nodes: None,
        nodes_per_group: Some(Quota::Count(2)),
        groups: vec!["007".into(), "kube-system/db".into()],
        causes: vec![BudgetCause::Old],
        windows: vec!["Sun 02:00-06:00 Europe/Berlin".parse().unwrap()],
    };
    let first = NodeBudget { name: "1".into(), nodes: Some(Quota::Percent(10)), ..NodeBudget::default() };
    assert_eq!(load(CLEAN), Ok(vec![first, rotation]));
    for empty in ["", "# nothing yet\n", "version: 1", "budgets:\n#  - nodes: 1\n", "budgets: []"] {
        assert_eq!(load(empty), Ok(Vec::new()), "{empty}");
    }
}

#[test]
fn other_ways_to_write_it_read_the_same() {
    for text in [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        format!("---\n{CLEAN}...\n"),
        CLEAN.replace("version: 1\n", ""),
        CLEAN.replace(": 1\n", ": \"1\"\n").replace(": 2\n", ": ' 2'\n").replace("10%", "\"10 %\""),
        CLEAN.replace("old", "Old").replace("Sun", "sunday"),
    ] {
        assert_eq!(load(&text), load(CLEAN), "{text}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(load(utf16), load(CLEAN));
}

#[test]
fn a_mistake_is_named_with_its_line_and_its_fix() {
    for (right, wrong, line, fix) in [
        ("version: 1", "version: 2\nmoons: 3", 1, "write `version: 1`"),
        ("budgets", "budget", 2, "did you mean `budgets`?"),
        ("10%", "110%", 3, "up to 100%"),
        ("10%", "0.1", 3, "write a whole number"),
        ("10%", "-1", 3, "write a whole number"),
        (" 10%", "", 3, "write a whole number"),
        ("10%", "[1]", 3, "write a single value"),
        ("nodes: 10%", "causes: [old]", 3, "add `nodes`"),
        ("rotation", "1", 4, "rename one"),
        ("rotation", "\"a\\nb\"", 4, "on one line"),
        ("nodes-per-group", "nodesPerGroup", 5, "did you mean `nodes-per-group`?"),
        ("[007, kube-system/db]", "[]", 6, "remove the key to cover every group"),
        ("[007, kube-system/db]", "db", 6, "write a list"),
        ("[old]", "\n      - old\n      - underutilized", 9, "did you mean `underused`?"),
        ("[old]", "[ghost]", 7, "write one of empty, underused, "),
        ("causes", "groups", 7, "duplicate"),
        ("windows", "schedule", 8, "write one of name, nodes, "),
        (" [Sun 02:00-06:00 Europe/Berlin]", "", 8, "remove the key to allow any time"),
        ("Europe/Berlin", "Berlin", 8, "write Europe/Berlin"),
        ("Sun", "Sat,Sun", 8, "with spaces between days"),
    ] {
        let error = load(CLEAN.replacen(right, wrong, 1)).unwrap_err();
        assert!(error.starts_with(&format!("--config: ebbtide.yaml:{line}: ")) && error.contains(fix), "{error}");
    }
}

#[test]
fn a_file_that_is_too_large_or_not_utf8_is_refused() {
    assert!(load("#".repeat((1 << 20) + 1)).unwrap_err().contains("larger than 1 MiB"));
    assert!(load(b"# caf\xe9").unwrap_err().contains("not in UTF-8"));
    assert!(load(format!("budgets:\n{}", "- nodes: 1\n".repeat(201))).unwrap_err().contains(":202: there are more"));
    let window = "[Sun 02:00-06:00 Europe/Berlin";
    assert!(load(CLEAN.replace(window, &format!("{window}{}", ", Sat UTC".repeat(50)))).unwrap_err().contains("50"));
}

#[test]
fn commitments_are_read_in_their_order() {
    let text =
        "commitments:\n- {nodes: 3, labels: {type: m5.large, generation: 5}}\n- cpu: '64'\n- hourly-price: 12.5\n";
    let wanted = [
        (Selector::of([("generation", "5"), ("type", "m5.large")]), Committed::Nodes(3)),
        (Selector::default(), Committed::Cores(64)),
        (Selector::default(), Committed::Hourly(12.5.into())),
    ];
    assert_eq!(settings(text).unwrap().commitments, wanted.map(|(machines, amount)| Commitment { machines, amount }));
}

#[test]
fn a_commitment_that_makes_no_sense_is_refused_with_its_line() {
    for (entry, wanted) in [
        ("{labels: {a: b}}", "exactly one of"),
        ("{nodes: 1, cpu: 2}", "exactly one of"),
        ("{nodes: -1}", "a whole number of machines"),
        ("{cpu: 500m}", "a whole number of cores"),
        ("{hourly-price: $3}", "a price above zero"),
        ("{nodes: 1, labels: {}}", "`labels` is empty"),
        ("{nodes: 1, label: {a: b}}", "labels"),
    ] {
        let error = settings(format!("commitments:\n- {entry}\n")).unwrap_err();
        assert!(error.contains("ebbtide.yaml:2") && error.contains(wanted), "{error}");
    }
}
