//! The binary's command line, and its life where no cluster answers.

mod browser;
mod longhorn;
mod moves;
mod offline;
mod report;
mod reservations;
mod saved;

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result};
use ebbtide_lab::{Port, try_until};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder with a kubeconfig and a cloud-config, both of which lead to a port where nothing listens.
struct Setup {
    folder: TempDir,
    port: Port,
}

impl Setup {
    fn new() -> Result<Self> {
        let (folder, port) = (TempDir::new()?, Port::reserve()?);
        let kubeconfig = json!({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": format!("http://{}", port.address())}}],
        });
        std::fs::write(folder.path().join("kubeconfig"), kubeconfig.to_string())?;
        std::fs::write(folder.path().join("cloud.yaml"), format!("address: {}\n", port.address()))?;
        Ok(Self { folder, port })
    }

    fn bare(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ebbtide"));
        command.current_dir(&self.folder).env_clear().env("AWS_EC2_METADATA_DISABLED", "true");
        command
    }

    fn command(&self, flags: &[&str]) -> Command {
        let mut command = self.bare();
        command.args(["--cloud-provider=externalgrpc", "--cloud-config=cloud.yaml", "--kubeconfig=kubeconfig"]);
        command.args(["--address=127.0.0.1:0", "--inspect-address=127.0.0.1:0"]).args(flags);
        command
    }

    fn refusal(&self, flags: &[&str]) -> Result<(Option<i32>, String)> {
        let output = self.command(flags).output()?;
        Ok((output.status.code(), String::from_utf8(output.stderr)?))
    }
}

#[test]
fn help_is_grouped_and_leaves_out_flags_with_no_effect() -> Result<()> {
    let setup = Setup::new()?;
    for arguments in [&["--help"][..], &["run", "--help"], &["help", "run"], &["--v=4", "-h"]] {
        let output = setup.bare().args(arguments).output()?;
        let help = String::from_utf8(output.stdout)?;
        assert!(output.status.success(), "{arguments:?}");
        assert!(help.contains("Shrinking:") && help.contains("--scan-interval=10s"), "{arguments:?}: {help}");
        assert!(!help.contains("--logtostderr"));
    }
    Ok(())
}

#[test]
fn a_wrong_start_names_its_cause_and_fix() -> Result<()> {
    let setup = Setup::new()?;
    std::fs::write(setup.folder.path().join("typo.yaml"), "address: localhost:1\ntimeout: 5s\n")?;
    std::fs::File::create(setup.folder.path().join("huge"))?.set_len(17 << 20)?;
    std::fs::write(setup.folder.path().join("deep.yaml"), format!("x: {}{}", "[".repeat(64), "]".repeat(64)))?;
    for (flag, code, words) in [
        ("--kubeconfig=huge", 1, "--kubeconfig huge: the file is larger than 16 MiB"),
        ("--cloud-config=huge", 1, "--cloud-config huge: the file is larger than 1 MiB"),
        ("--config=deep.yaml", 2, "deep.yaml:1: YAML document too large or too complex"),
        ("--scale-down-enable=false", 2, "did you mean --scale-down-enabled?"),
        ("--feature-gates=A=true", 2, "--feature-gates: \"A=true\" is not supported"),
        ("--cloud-provider=linode", 1, "\"linode\" is not supported: pass one of "),
        ("--cloud-provider=kwok", 1, "kwok has no node groups: pass --node-pools"),
        ("--cloud-config=", 1, "--cloud-config is missing"),
        ("--cloud-config=typo.yaml", 1, "typo.yaml, line 2"),
        ("--settling-window=5s", 1, "must be longer than the provider's call deadline of 5s"),
        ("--kubeconfig=absent", 1, "--kubeconfig absent"),
        ("--kubeconfig=", 1, "pass --kubeconfig=FILE"),
        ("--address=8085", 1, "--address: cannot listen"),
    ] {
        let (found_code, message) = setup.refusal(&[flag])?;
        assert!(found_code == Some(code) && message.contains(words), "{flag}: {found_code:?}: {message}");
    }
    Ok(())
}

#[test]
fn a_broken_kubeconfig_is_not_quoted() -> Result<()> {
    let setup = Setup::new()?;
    std::fs::write(setup.folder.path().join("kubeconfig"), "users:\n- user: {token: hunter2\n  name: [\n")?;
    let (code, message) = setup.refusal(&[])?;
    assert!(code == Some(1) && message.contains("line") && !message.contains("hunter2"), "{message}");
    Ok(())
}

#[test]
fn governors_command_lines_reach_reap_node_under_either_name() -> Result<()> {
    let setup = Setup::new()?;
    let governor = setup.folder.path().join("governor");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_ebbtide"), &governor)?;
    let named = || {
        let mut command = Command::new(&governor);
        command.env_clear();
        command
    };
    for (mut command, arguments) in [
        (named(), &["reap", "node", "--help"][..]),
        (named(), &["--dry-run", "reap", "node", "-h"]),
        (setup.bare(), &["governor", "reap", "node", "--help"]),
    ] {
        let help = String::from_utf8(command.args(arguments).output()?.stdout)?;
        assert!(help.contains("--reap-unready=true") && !help.contains("Shrinking:"), "{arguments:?}: {help}");
    }
    for arguments in [&["--dry-run"][..], &["reap", "pod"]] {
        let output = named().args(arguments).output()?;
        assert!(output.status.code() == Some(2) && !String::from_utf8(output.stderr)?.contains("ebbtide run"));
    }
    Ok(())
}

#[test]
fn a_pass_that_cannot_work_says_why_and_ends() -> Result<()> {
    let setup = Setup::new()?;
    let endpoint = format!("http://{}", setup.port.address());
    for (flags, code, words) in [
        ("--reap-after=0", 2, "--reap-after: it must be at least 1"),
        ("--region=", 1, "--region is missing"),
        ("--region=US/East", 1, "is not a region"),
        ("--nodes=0:1:a", 1, "remove --nodes"),
        ("--kubeconfig=", 1, "HOME is not set"),
        ("--max-failing-time=0", 1, "the cluster could not be read"),
    ] {
        let mut command = setup.bare();
        command.envs([("AWS_ACCESS_KEY_ID", "a"), ("AWS_SECRET_ACCESS_KEY", "b"), ("AWS_ENDPOINT_URL", &endpoint)]);
        command.args(["reap", "node", "--local-mode", "--kubeconfig=kubeconfig", "--region=us-east-1", flags]);
        let output = command.output()?;
        let message = String::from_utf8(output.stderr)?;
        assert!(output.status.code() == Some(code) && message.contains(words), "{flags}: {message}");
    }
    Ok(())
}

struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn get(address: &str, path: &str) -> Result<String> {
    let (mut stream, mut response) = (TcpStream::connect(address)?, String::new());
    stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes())?;
    stream.read_to_string(&mut response)?;
    Ok(response)
}

/// Starts the daemon, and gives its address with the log records that came before it.
fn start(setup: &Setup, flags: &[&str]) -> Result<(Running, String, Vec<Value>)> {
    let mut daemon = Running(setup.command(flags).arg("--logging-format=json").stderr(Stdio::piped()).spawn()?);
    let mut records = Vec::new();
    for line in BufReader::new(daemon.0.stderr.as_mut().context("no pipe")?).lines() {
        let record: Value = serde_json::from_str(&line?)?;
        if let Some(address) = record["address"].as_str() {
            return Ok((daemon, address.into(), records));
        }
        records.push(record);
    }
    anyhow::bail!("it did not start: {records:?}")
}

#[tokio::test]
async fn a_standby_stays_healthy_through_an_outage_and_says_what_is_down() -> Result<()> {
    let setup = Setup::new()?;
    let (_daemon, address, records) = start(&setup, &["--logtostderr", "--logtostderr", "--max-startup-time=0"])?;
    assert_eq!(records.iter().filter(|record| record.to_string().contains("--logtostderr has no effect")).count(), 1);
    try_until(
        "the outage shows",
        async || Ok(get(&address, "/health-check")?.contains("API server cannot be reached")),
    )
    .await?;
    assert!(get(&address, "/health-check")?.starts_with("HTTP/1.0 200"));
    let metrics = get(&address, "/metrics")?;
    assert!(
        metrics.contains("\nebbtide_leader 0\n") && metrics.contains("\nebbtide_cluster_reachable 0\n"),
        "{metrics}"
    );
    Ok(())
}

#[tokio::test]
async fn a_leader_that_never_sees_the_cluster_fails_its_health_check() -> Result<()> {
    let setup = Setup::new()?;
    let flags = ["--leader-elect=false", "--max-startup-time=0", "--max-inactivity=0", "--max-failing-time=0"];
    let (_daemon, address, _) = start(&setup, &flags)?;
    try_until("the check fails and names both outages", async || {
        let health = get(&address, "/health-check")?;
        Ok(health.starts_with("HTTP/1.0 500") && health.contains("API server") && health.contains("provider"))
    })
    .await
}

#[test]
fn completions_know_the_flags_of_each_command() -> Result<()> {
    let output = Setup::new()?.bare().args(["completions", "fish"]).output()?;
    let script = String::from_utf8(output.stdout)?;
    for (command, flag) in [("run", "scan-interval"), ("release", "cloud-provider"), ("node", "local-mode")] {
        let offers = |line: &str| line.contains(command) && line.contains(&format!("-l {flag} "));
        assert!(script.lines().any(offers), "{command} has no --{flag}");
    }
    Ok(())
}

#[test]
fn the_port_of_the_providers_server_is_left_to_it() -> Result<()> {
    let setup = Setup::new()?;
    let server = setup.port.address();
    let mut command = setup.command(&[&format!("--inspect-address={server}")]);
    let mut daemon = Running(command.stderr(Stdio::piped()).spawn()?);
    let mut log = BufReader::new(daemon.0.stderr.as_mut().context("no pipe")?).lines().map_while(Result::ok);
    log.find(|line| line.contains("answering `status`") || line.contains("cannot listen")).context("it ended")?;
    drop(std::net::TcpListener::bind(server)?);

    let (code, message) = setup.refusal(&[&format!("--address={server}")])?;
    assert!(code == Some(1) && message.contains("the provider's server"), "{message}");
    Ok(())
}
