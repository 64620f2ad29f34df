//! Completion scripts. The flags of some commands are not clap's to parse, so they are added to its picture here.

use std::io::Write;

use clap::Arg;
use clap_complete::Shell;

use crate::flags::{self, Command};

pub fn print(shell: Shell, cli: clap::Command) {
    let with_flags = |command: Command| {
        move |bare: clap::Command| {
            let flags = flags::honoured(command).map(|(name, about)| Arg::new(name).long(name).help(about));
            bare.args(flags)
        }
    };
    let mut cli = cli
        .mut_subcommand("run", with_flags(Command::Run))
        .mut_subcommand("release", with_flags(Command::Release))
        .mut_subcommand("plan", with_flags(Command::Plan))
        .mut_subcommand("snapshot", with_flags(Command::Snapshot))
        .mut_subcommand("doctor", with_flags(Command::Doctor))
        .mut_subcommand("reap", |reap| reap.mut_subcommand("node", with_flags(Command::ReapNode)));
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut cli, "ebbtide", &mut script);
    // A reader that has seen enough may close the pipe.
    let _ = std::io::stdout().write_all(&script);
}
