//! The commands for a person on call. They ask the leader, and write only to the control ConfigMap.

mod control;
mod explain;
mod installation;
mod leader;
mod parts;
mod pause;
mod remove;
mod resolve;
mod sighting;
mod status;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use ebbtide_core::model::{Moment, Timestamp};
use reqwest::Url;

use crate::show::{self, Exit, Output};

/// How often a wait looks again.
const LOOK_INTERVAL: Duration = Duration::from_millis(500);
/// How long the leader gets to show that it has read an instruction.
const HEARING_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show the groups, the removals under way, and what needs a person
    Status(Target),
    /// Say why a node is still here, or why a pod waits
    #[command(subcommand)]
    Explain(explain::Subject),
    /// Have a node drained and removed, with every protection
    Remove(remove::Removal),
    /// Undo a node's removal if its delete has not been sent, and keep the node for an hour
    Cancel(remove::Cancellation),
    /// Stop scaling a group, or all of them. Removals past the point of no return finish
    Pause(pause::Pause),
    /// End a pause, or let a halted group shrink again
    Resume(pause::Resume),
    /// End a stuck removal, on your word of what became of its machine
    Resolve(resolve::Verdict),
}

/// Which installation a command is about, and how to reach it.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Reaching Ebbtide")]
pub struct Target {
    /// The kubeconfig file. Without one, it is found as kubectl finds it
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// A context of the kubeconfig
    #[arg(long, value_name = "NAME")]
    context: Option<String>,
    /// The namespace that Ebbtide runs in
    #[arg(short, long, default_value = "kube-system")]
    namespace: String,
    /// Which installation, where a namespace has several
    #[arg(long, value_name = "NAME", default_value = "cluster-autoscaler-status")]
    status_config_map_name: String,
    /// The Lease, if the status ConfigMap is not written and so cannot name it
    #[arg(long, value_name = "NAME")]
    leader_elect_resource_name: Option<String>,
    /// Ask this pod and not the leader, as for a dry run
    #[arg(long, value_name = "NAME", conflicts_with = "server")]
    pod: Option<String>,
    /// The port of the pod's --inspect-address. By default 8086, or 8087 where the provider's server has that
    #[arg(long, conflicts_with = "server")]
    port: Option<u16>,
    /// Ask this --inspect-address directly, such as http://127.0.0.1:8086
    #[arg(long, value_name = "URL", value_parser = parse_server)]
    server: Option<Url>,
    /// The form of the answer
    #[arg(short, long, value_enum, default_value_t, help_heading = None)]
    output: Output,
}

fn parse_server(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("write a URL, such as http://127.0.0.1:8086")
}

pub fn main(command: Command) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let outcome = runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(carry_out(command)));
    outcome.map_or_else(|error| show::fail(&error), Into::into)
}

async fn carry_out(command: Command) -> Result<Exit> {
    match command {
        Command::Status(target) => status::show(&target).await,
        Command::Explain(subject) => explain::show(subject).await,
        Command::Remove(removal) => removal.ask().await,
        Command::Cancel(cancellation) => cancellation.ask().await,
        Command::Pause(pause) => pause.ask().await,
        Command::Resume(resume) => resume.ask().await,
        Command::Resolve(verdict) => verdict.give().await,
    }
}

fn now() -> Moment {
    Moment(Timestamp(jiff::Timestamp::now().as_millisecond()))
}
