//! The command line, and the daemon that drives the engine.

mod flags;
mod run;
mod simulate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A Kubernetes node autoscaler that removes only the machine it meant to remove.
#[derive(Parser)]
#[command(name = "ebbtide", version, after_help = BARE_FLAGS, after_long_help = format!("{BARE_FLAGS}\n\n{}", flags::help()))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const BARE_FLAGS: &str = "Flags with no command mean `ebbtide run`, so that Cluster Autoscaler's command lines work.";

#[derive(Subcommand)]
enum Command {
    /// Scale a cluster. Takes Cluster Autoscaler's flags
    #[command(disable_help_flag = true, override_help = flags::help())]
    Run {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Play a scenario on a simulated cluster and cloud, and check the guarantees
    Simulate(simulate::Args),
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match Cli::parse_from(with_default_command(std::env::args_os().collect())).command {
        Command::Run { flags } => run::main(&flags),
        Command::Simulate(args) => simulate::run(&args).unwrap_or_else(|error| {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }),
    }
}

fn with_default_command(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let first = arguments.get(1).map(|first| first.to_string_lossy());
    if first.is_some_and(|first| first.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&&*first)) {
        arguments.insert(1, "run".into());
    }
    arguments
}
