//! The flags as `--help` shows them.

use super::Command;
use super::declare::{Flag, Treatment};
use super::value::ValueType;

const INTRODUCTION: &str = "\
Usage: ebbtide [run] --cloud-provider=externalgrpc --cloud-config=FILE [FLAGS]

Write --name=value or --name value; a switch is turned off only by --name=false.
Durations look like 90s or 1h30m. Each flag is shown with its default.
";

const CLOSING: &str = "
Upstream Cluster Autoscaler's other flags are known too. Each is either noted in the log as
having no effect, or refused by name; docs/configuration.md lists them.
";

const PASS_INTRODUCTION: &str = "\
Usage: ebbtide reap node --region=REGION [FLAGS]

Replaces sick, ghost and old nodes in one pass, and exits. It takes the flags of governor's node-reaper.
Write --name=value or --name value; a switch is turned off only by --name=false.
Each flag is shown with its default.
";

const PASS_CLOSING: &str = "
The exit status is 1 if a reap failed or the cluster or the cloud could not be read. See docs/governor.md.
";

const RELEASE: &str = "\
Usage: ebbtide release FLAGS

Undoes the removals that can be undone, waits for those whose delete may have been accepted, and clears
Ebbtide's marks. Stop the daemon first: this takes its Lease. Give the flags that it ran with, which
`ebbtide run --help` lists.

The exit status is 0 if nothing is left behind, and 1 otherwise. See docs/operations.md.
";

pub fn help(command: Command) -> String {
    let topic = |(title, flags): (&str, Vec<&Flag>)| {
        let honoured = flags.into_iter().filter(|flag| matches!(flag.treatment, Treatment::Honoured(_)));
        let entries: String = honoured.map(|flag| entry(flag, command.default_of(flag))).collect();
        (!entries.is_empty()).then(|| format!("\n{title}:\n{entries}"))
    };
    let topics: String = command.topics().into_iter().filter_map(topic).collect();
    match command {
        Command::Run => format!("{INTRODUCTION}{topics}{CLOSING}"),
        Command::ReapNode => format!("{PASS_INTRODUCTION}{topics}{PASS_CLOSING}"),
        Command::Release => RELEASE.into(),
    }
}

fn entry(flag: &Flag, default: &str) -> String {
    let value = match flag.value_type() {
        ValueType::Repeated => "VALUE (may be repeated)",
        ValueType::List => "VALUE,...",
        _ if default.is_empty() => "VALUE",
        _ => default,
    };
    format!("  --{}={value}\n        {}\n", flag.name, flag.about)
}
