//! The command line, and the daemon that drives the engine.

mod completions;
mod doctor;
mod flags;
mod operate;
mod plan;
mod report;
mod run;
mod show;
mod simulate;
mod snapshot;

use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

/// A Kubernetes node autoscaler that removes only the machine it meant to remove.
#[derive(Parser)]
#[command(name = "ebbtide", version, after_help = BARE_FLAGS, after_long_help = format!("{BARE_FLAGS}\n\n{}", flags::help(flags::Command::Run)))]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const BARE_FLAGS: &str = "Flags with no command mean `ebbtide run`, so that Cluster Autoscaler's command lines work.";

#[derive(Subcommand)]
enum Command {
    /// Scale a cluster. Takes Cluster Autoscaler's flags
    #[command(disable_help_flag = true, override_help = flags::help(flags::Command::Run))]
    Run {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Replace sick, ghost and old nodes in one pass. Takes the flags of governor's node-reaper
    #[command(subcommand)]
    Reap(Reap),
    /// Leave a cluster: undo or finish every removal, and clear every mark. Takes the flags that `run` had
    #[command(disable_help_flag = true, override_help = flags::help(flags::Command::Release))]
    Release {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Say what would be added and removed, in a cluster or a saved file. Takes the flags of `run`
    #[command(disable_help_flag = true, override_help = flags::help(flags::Command::Plan))]
    Plan {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Save a cluster and its groups to a file with no secrets in it. Takes the flags of `run`
    #[command(disable_help_flag = true, override_help = flags::help(flags::Command::Snapshot))]
    Snapshot {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    /// Check permissions, the provider, nodes, marks and rivals, and change nothing. Takes the flags of `run`
    #[command(disable_help_flag = true, override_help = flags::help(flags::Command::Doctor))]
    Doctor {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
    #[command(flatten)]
    Operate(Box<operate::Command>),
    /// Play a scenario on a simulated cluster and cloud, and check the guarantees
    Simulate(Box<simulate::Args>),
    /// Print the completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
enum Reap {
    /// Make one pass over the nodes, and exit
    #[command(disable_help_flag = true, override_help = flags::help(flags::Command::ReapNode))]
    Node {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        flags: Vec<String>,
    },
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    match Cli::parse_from(with_command_first(std::env::args_os().collect())).command {
        Command::Run { flags } => run::main(flags::Command::Run, &flags),
        Command::Reap(Reap::Node { flags }) => run::main(flags::Command::ReapNode, &flags),
        Command::Release { flags } => run::main(flags::Command::Release, &flags),
        Command::Plan { flags } => run::main(flags::Command::Plan, &flags),
        Command::Snapshot { flags } => run::main(flags::Command::Snapshot, &flags),
        Command::Doctor { flags } => run::main(flags::Command::Doctor, &flags),
        Command::Operate(command) => operate::main(*command),
        Command::Completions { shell } => {
            completions::print(shell, Cli::command());
            ExitCode::SUCCESS
        }
        Command::Simulate(args) => simulate::run(&args).unwrap_or_else(|error| show::fail(&error)),
    }
}

/// Makes the command lines of upstream and of governor into ours.
fn with_command_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    let is_governor = |word: &OsString| Path::new(word).file_name().is_some_and(|name| name == "governor");
    // Governor's CronJob names the program in `args`, which an image's entry point gets as its first argument.
    if arguments.get(1).is_some_and(is_governor) {
        arguments.remove(0);
    }
    if let Some(command) = command_after_kubectls_flags(&arguments) {
        arguments[1..command.end].rotate_right(command.len());
    }
    // Through kubectl, a slip of the hand must not start an autoscaler.
    if arguments.first().is_some_and(|program| Path::new(program).file_stem().is_some_and(|it| it == "kubectl-ebbtide"))
    {
        return arguments;
    }
    let first = arguments.get(1).map(|first| first.to_string_lossy());
    if first.is_some_and(|first| first.starts_with('-') && !["-h", "--help", "-V", "--version"].contains(&&*first)) {
        match arguments[1..].windows(2).position(|words| words == ["reap", "node"]) {
            Some(flags_before) => arguments[1..flags_before + 3].rotate_right(2),
            None if arguments.first().is_some_and(is_governor) => {}
            None => arguments.insert(1, "run".into()),
        }
    }
    arguments
}

/// Where the command is, if only flags that people give kubectl first come before it.
fn command_after_kubectls_flags(arguments: &[OsString]) -> Option<Range<usize>> {
    const FLAGS: [&str; 6] = ["--kubeconfig", "--context", "--namespace", "-n", "--output", "-o"];
    let mut at = 1;
    loop {
        let word = arguments.get(at)?.to_str()?;
        match word.split_once('=') {
            Some((flag, _)) if FLAGS.contains(&flag) => at += 1,
            None if FLAGS.contains(&word) => at += 2,
            _ => {
                let words = if Cli::command().find_subcommand(word)?.has_subcommands() { 2 } else { 1 };
                return Some(at..arguments.len().min(at + words));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn no_two_arguments_of_a_command_share_a_name() {
        super::Cli::command().debug_assert();
    }
}
