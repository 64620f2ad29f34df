//! `ebbtide simulate` as people and scripts use it.

use std::process::{Command, Output, Stdio};

use anyhow::Result;
use serde_json::Value;

fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ebbtide"));
    command.arg("simulate").args(arguments);
    command
}

fn play(scenario: &str, arguments: &[&str]) -> Result<Output> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("test.yaml"), scenario)?;
    Ok(command(arguments).arg("test.yaml").current_dir(folder.path()).output()?)
}

const UNMET: &str = "version: 1\nabout: \"\\e[31mred\"\ngroups: [{name: a}]\nexpect: [{count: nodes, is: 1}]";

#[test]
fn another_process_replays_a_seed_exactly() -> Result<()> {
    let run = || command(&["--random", "--seed", "3", "-v", "--output", "json"]).output();
    let (first, second) = (run()?, run()?);
    assert!(first.status.success() && first.stdout == second.stdout);
    assert_eq!(serde_json::from_slice::<Value>(&first.stdout)?["outcome"]["result"], "passed");
    Ok(())
}

#[test]
fn an_unmet_expectation_fails_and_the_scenarios_text_stays_text() -> Result<()> {
    let output = play(UNMET, &[])?;
    let text = String::from_utf8(output.stdout)?;
    assert_eq!(output.status.code(), Some(1));
    assert!(text.contains("FAILED: expected nodes is 1") && !text.contains('\u{1b}'), "{text}");
    Ok(())
}

#[test]
fn a_range_that_fails_prints_the_command_that_replays_it() -> Result<()> {
    let output = play(UNMET, &["--seeds", "4..6"])?;
    let text = String::from_utf8(output.stdout)?;
    assert_eq!(output.status.code(), Some(1));
    assert!(text.contains("ebbtide simulate \"test.yaml\" --seed 5") && text.contains("2 of 2 runs"), "{text}");
    Ok(())
}

#[test]
fn a_wrong_scenario_names_its_file_and_line() -> Result<()> {
    let output = play("version: 1\ngroups: []\nmoons: 2", &[])?;
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8(output.stderr)?.starts_with(r#"error: test.yaml:3: unknown key "moons""#));
    Ok(())
}

#[test]
fn a_closed_pipe_is_no_error() -> Result<()> {
    let (reader, writer) = std::io::pipe()?;
    drop(reader);
    let output = command(&["--random"]).stdout(writer).stderr(Stdio::piped()).output()?;
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    Ok(())
}
